"""Requests and responses, both ways. A request is one message for each of its parts."""

from collections.abc import Collection, Mapping
from itertools import groupby
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Media,
    Message,
    Part,
    SystemMessage,
    Text,
    ToolMessage,
    Usage,
    WriteContext,
)
from dragoman.toolkit import Fields, first_value, hints_of, parsed, text_of

from ..common import Counts, counted_apart, read_time, write_time
from ..common.cut_text import join_pieces
from .answers import is_output, is_receipt
from .blocks import Block, read_answer, read_outcome, read_parts, write_outcome, write_parts
from .content import is_feedback, read_prompt, read_returned, write_content
from .server_tools import linked

# The key under which a request's first message keeps the request's own fields.
ENCLOSING = "enclosing_request"
# The key under which a response keeps the next request, if nothing is said in that.
NEXT = "next_request"

_FINISH_REASONS: dict[str, Any] = {
    "stop": "stop",
    "length": "length",
    "tool_call": "tool_calls",
    "content_filter": "content_filter",
    "error": "error",
}
_FINISH_WORDS = {reason: word for word, reason in _FINISH_REASONS.items()}
_RETRIES = ("retry-prompt", "retry-feedback")
_THOUGHTS = ("thoughts_tokens", "reasoning_tokens")
_COUNTS = Counts(
    cached_tokens="cache_read_tokens",
    cache_write_tokens="cache_write_tokens",
    reasoning_tokens="output_reasoning_tokens details.reasoning_tokens details.thoughts_tokens",
)
_RESULTS = ("tool-return", "retry-prompt")
_SPOKEN = ("system-prompt", "user-prompt", "retry-feedback", "speech", *_RESULTS)


class Request:
    def __init__(self, request: Fields, instructions: str | None, outputs: set[str]) -> None:
        self._request, self._outputs = request, outputs
        # Every request repeats the instructions. They are a message only where they change.
        given = request.take("instructions", str) if request.data.get("instructions") else None
        self.new_instructions = given if given != instructions else None
        self.uninstructed = bool(instructions) and not given
        self._parts: list[Fields] = []
        receipts = []
        for index, part in enumerate(request.each("parts")):
            if is_receipt(part.data, outputs):
                receipts.append([index, part.data])
            else:
                self._parts.append(part)
        request.refuse_strays()
        self.leftovers = request.rest()
        if receipts:
            self.leftovers["parts"] = receipts
        self.is_silent = not self._parts and not self.new_instructions

    def messages(self) -> list[Message]:
        spoken: list[tuple[Fields, list[Part]]] = []
        unknown: list[Fields] = []
        for part in self._parts:
            if part.need("part_kind", str) in _SPOKEN:
                spoken.append((part, [each.unknown(beside="before") for each in unknown]))
                unknown = []
            else:
                unknown.append(part)
        if self.new_instructions:
            # After any results, so that these stay next to their calls.
            others = (i for i, (part, _) in enumerate(spoken) if not self._is_result(part))
            data = {"part_kind": "instructions", "content": self.new_instructions}
            spoken.insert(next(others, len(spoken)), (Fields(data, self._request), []))
        spoken = spoken or [(Fields({"part_kind": "nothing"}, self._request), [])]
        messages = [self._message(part, index == 0) for index, (part, _) in enumerate(spoken)]
        for index, (_, before) in enumerate(spoken):
            if before:
                parts = (*before, *messages[index].parts)
                messages[index] = attrs.evolve(messages[index], parts=parts)
        if unknown:
            after = [each.unknown(beside="after") for each in unknown]
            messages[-1] = attrs.evolve(messages[-1], parts=(*messages[-1].parts, *after))
        return messages

    def _message(self, part: Fields, is_first: bool) -> Message:
        kind, hints = part.need("part_kind", str), dict[str, Any]()
        kept = Fields({}, part) if kind == "speech" else part
        time = read_time(kept, "timestamp")
        if is_first:
            kept.leave(ENCLOSING, self.leftovers)
            hints["uninstructed"] = self.uninstructed
        if kind == "user-prompt":
            return HumanMessage(read_prompt(part, hints), time=time, extras=part.extras(**hints))
        if kind in ("system-prompt", "instructions"):
            text = part.need("content", str)
            extras = part.extras(instructions=kind == "instructions", **hints)
            return SystemMessage(text or (), time=time, extras=extras)
        if kind in ("speech", "nothing"):
            parts = read_parts(part, None) if kind == "speech" else []
            return HumanMessage(parts, extras=kept.extras(loose=True, **hints))
        parts = read_returned(part, hints)
        hints["misfit"] = kind in _RETRIES and not is_feedback(part.data["content"])
        if not self._is_result(part):  # Feedback on an answer, which the model gets as a prompt.
            return HumanMessage(parts, time=time, extras=part.extras(part_kind=kind, **hints))
        name, id = part.need("tool_name", str), part.take("tool_call_id", str)
        is_retry = kind == "retry-prompt"
        is_error = is_retry or read_outcome(part)
        extras = part.extras(retry=is_retry, no_id=not id, **hints)
        return ToolMessage(
            parts, name=name, tool_call_id=id, is_error=is_error, time=time, extras=extras
        )

    def _is_result(self, part: Fields) -> bool:
        kind = part.data.get("part_kind")
        if kind == "retry-prompt" and part.data.get("tool_name") is None:
            return False
        return kind in _RESULTS and not is_output(part.data, self._outputs)


def write_request_parts(
    message: Message, called: str, context: WriteContext
) -> tuple[Block, list[Block]]:
    """The block that has the message's extras, and the parts that go into the request."""
    hints = context.hints(message)
    own, before, after = _sort_parts(message, context)
    if hints.get("part_kind") in _RETRIES and not _keeps_invalid(hints, context):
        own, shown = _without_files(own, context)
        after = [*shown, *after]
    block = _write_request_part(message, own, called, context)
    if "instructions" in hints and isinstance(message, SystemMessage):
        context.omit(message, "time")
        return block, [*before, *after]
    if "loose" in hints:
        context.omit(message, "time")
        return block, [*before, *_write_loose(own, context), *after]
    return block, [*before, write_time(message, block, "timestamp", context), *after]


def _sort_parts(
    message: Message, context: WriteContext
) -> tuple[list[Part], list[Block], list[Block]]:
    """The message's content, and the request's unknown parts that stood before and after it."""
    if not any(part.extras for part in message.parts):
        return list(message.parts), [], []
    places: dict[str | None, list[Part]] = {None: [], "before": [], "after": []}
    for part in message.parts:
        places[context.hints(part).get("beside")].append(part)
    before, after = write_parts(places["before"], context), write_parts(places["after"], context)
    return places[None], before, after


def _write_loose(parts: list[Part], context: WriteContext) -> list[Block]:
    """Speech is a request's part by itself. Whatever an edit has added is the user's prompt."""
    speech = [part for part in parts if "speech" in context.hints(part)]
    if speech and not isinstance(speech[0], Text):  # A sound can't stand without its transcript.
        speech = []
    blocks = write_parts(speech, context)
    if added := [part for part in parts if not any(part is spoken for spoken in speech)]:
        content = write_content(added, {}, context, is_result=False)
        blocks.append({"content": content, "part_kind": "user-prompt"})
    return blocks


def _keeps_invalid(hints: Mapping[str, Any], context: WriteContext) -> bool:
    """Whether this retry was read with invalid content, and goes back unrepaired."""
    return "misfit" in hints and context.checking


def _without_files(parts: list[Part], context: WriteContext) -> tuple[list[Part], list[Block]]:
    """Feedback on an answer is only text. Files that an edit has added follow it as a prompt."""
    files = write_content([p for p in parts if isinstance(p, Media)], {}, context, is_result=False)
    prompts = [{"content": files, "part_kind": "user-prompt"}] if files else []
    return [part for part in parts if not isinstance(part, Media)], prompts


def _write_request_part(
    message: Message, parts: list[Part], called: str, context: WriteContext
) -> Block:
    hints = context.hints(message)
    if "loose" in hints:
        return context.restore(message, {})
    if isinstance(message, SystemMessage):
        for part in parts:
            if isinstance(part, Text) and part.citations:
                context.omit(part, "citations")
        block = {"content": context.text(message), "part_kind": "system-prompt"}
        return context.restore(message, block)
    if isinstance(message, ToolMessage):
        return _write_result(message, parts, called, context)
    kind = hints.get("part_kind", "user-prompt")
    content = write_content(parts, hints, context, is_result=kind != "user-prompt")
    if kind in _RETRIES and not (is_feedback(content) or _keeps_invalid(hints, context)):
        content = text_of(parts)
    return context.restore(message, {"content": content, "part_kind": kind})


def _write_result(
    result: ToolMessage, parts: list[Part], called: str, context: WriteContext
) -> Block:
    hints = context.hints(result)
    content = write_content(parts, hints, context, is_result=True)
    block = {"tool_name": result.name or called, "content": content, "part_kind": "tool-return"}
    context.take(result, "name")
    context.restore(result, linked(block, result.tool_call_id))
    if "retry" not in hints or not result.is_error:
        write_outcome(block, result.is_error)
    elif is_feedback(content) or _keeps_invalid(hints, context):
        block["part_kind"] = "retry-prompt"
    else:  # What Pydantic AI loads a tool's retry as, which holds files and data too.
        block["outcome"] = "retried"
    return block


def read_response(
    response: Fields, outputs: set[str], unused: Collection[Any], **hints: Any
) -> AIMessage:
    model = response.take("model_name", str)
    parts = _read_said(response, model, outputs, unused)
    reason = response.data.get("finish_reason")
    finish_reason = _FINISH_REASONS.get(reason) if type(reason) is str else None
    if finish_reason:
        response.ignore("finish_reason")
    usage = _read_usage(response.one("usage")) if response.data.get("usage") else None
    response.refuse_strays()
    time = read_time(response, "timestamp")
    extras = response.extras(**hints)
    return AIMessage(
        parts, model=model, usage=usage, finish_reason=finish_reason, time=time, extras=extras
    )


def _read_said(
    response: Fields, model: str | None, outputs: set[str], unused: Collection[Any]
) -> list[Part]:
    format = response.context.format
    said: list[Part] = []
    # Texts with different ids were separate messages of the provider's.
    for _, items in groupby(response.each("parts"), lambda item: item.data.get("id")):
        parts: list[Part] = []
        for item in items:
            if item.data.get("part_kind") != "tool-call" or not is_output(item.data, outputs):
                parts += read_parts(item, model)
            elif (id := item.data.get("tool_call_id")) and id in unused:
                parts.append(item.unknown())
            else:
                parts.append(read_answer(item, model))
        said += join_pieces(parts, format, lambda text: not hints_of(text, format))
    return said


def write_response(message: AIMessage, context: WriteContext) -> Block:
    response: Block = {"parts": write_parts(message.parts, context), "kind": "response"}
    if message.usage is not None:
        response["usage"] = _write_usage(message.usage, context)
    if message.model:
        response["model_name"] = message.model
    if message.finish_reason in _FINISH_WORDS:
        response["finish_reason"] = _FINISH_WORDS[message.finish_reason]
    else:
        context.omit(message, "finish_reason")
    return write_time(message, context.restore(message, response), "timestamp", context)


def _read_usage(usage: Fields) -> Usage:
    is_old = usage.data.get("request_tokens") is not None and usage.data.get("input_tokens") is None
    given = usage.take("request_tokens" if is_old else "input_tokens", int)
    made = usage.take("response_tokens" if is_old else "output_tokens", int)
    usage.spelling(*[key for key, value in usage.data.items() if value == 0])
    details = usage.data.get("details")
    thoughts = first_value(details, *_THOUGHTS) if type(details) is dict else None
    if apart := counted_apart(usage.data.get("total_tokens"), given, made, thoughts):
        made = (made or 0) + apart
    counts, places = _COUNTS.read(usage, least=1)  # Zero is the default of every count.
    if (cost := _cost(usage.data)) is not None:
        usage.spelling("cost")
    extras = usage.extras(old_names=is_old, reasoning_apart=apart or None, counts=places)
    return Usage(given, output_tokens=made, **counts, cost=cost, extras=extras)


def _cost(usage: Block) -> float | None:
    """A `Decimal`, which is saved as text."""
    cost = parsed(usage.get("cost"))
    return cost if type(cost) in (int, float) else None


def _write_usage(usage: Usage, context: WriteContext) -> Block:
    is_old = "old_names" in context.hints(usage)
    keys = ("request_tokens", "response_tokens") if is_old else ("input_tokens", "output_tokens")
    made = usage.output_tokens
    if made is not None:
        made = max(made - context.hints(usage).get("reasoning_apart", 0), 0)
    counts: Any = zip(keys, (usage.input_tokens, made), strict=True)
    out = _COUNTS.write(usage, {key: count for key, count in counts if count is not None}, context)
    if usage.cost not in (None, _cost(context.restore(usage, out))):
        out["cost"] = str(usage.cost)
    return out
