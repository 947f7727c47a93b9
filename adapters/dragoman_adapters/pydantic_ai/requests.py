"""A `ModelRequest`, both ways. It is one message for each of its parts."""

from collections.abc import Mapping
from typing import Any

import attrs

from dragoman import (
    HumanMessage,
    Media,
    Message,
    Part,
    SystemMessage,
    Text,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, text_of

from ..common import read_time, write_time
from .answers import is_output, is_receipt
from .blocks import Block, read_outcome, read_parts, write_outcome, write_parts
from .content import is_feedback, read_prompt, read_returned, write_content
from .server_tools import linked

# The key under which a request's first message keeps the request's own fields.
ENCLOSING = "enclosing_request"

_RETRIES = ("retry-prompt", "retry-feedback")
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
