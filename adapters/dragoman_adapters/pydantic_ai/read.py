"""Reads a history. A response is one message, and a request is one for each of its parts."""

from collections.abc import Collection
from itertools import groupby
from typing import Any

import attrs

from dragoman import AIMessage, HumanMessage, Message, Part, SystemMessage, ToolMessage, Usage
from dragoman.toolkit import Fields, first_value, hints_of, join_pieces, one_of

from ..common import counted_apart
from .answers import is_output, is_receipt, output_tools, passed_over
from .blocks import read_answer, read_outcome, read_parts
from .content import is_feedback, read_prompt, read_returned

KINDS = frozenset({"request", "response"})
# Keys of the extras: on a request's first message, the request's own fields; on a response, a
# request after it in which nothing is said.
ENCLOSING, NEXT = "enclosing_request", "next_request"
FINISH_REASONS: dict[str, Any] = {
    "stop": "stop",
    "length": "length",
    "tool_call": "tool_calls",
    "content_filter": "content_filter",
    "error": "error",
}

RETRIES = ("retry-prompt", "retry-feedback")

_THOUGHTS = ("thoughts_tokens", "reasoning_tokens")
_RESULTS = ("tool-return", "retry-prompt")
_SPOKEN = ("system-prompt", "user-prompt", "retry-feedback", "speech", *_RESULTS)


def read_messages(items: list[Fields]) -> list[Message]:
    messages: list[Message] = []
    response: Fields | None = None  # It waits, in case the next request joins its extras.
    instructions: str | None = None
    outputs = output_tools(items)
    for item in items:
        kind = one_of(item, "kind", KINDS)
        item.need("parts", list)
        if item.data.get("state") == "complete" and kind == "response":
            item.spelling("state")
        request = _Request(item, instructions, outputs) if kind == "request" else None
        if response is not None:
            unused = passed_over(item)
            if request and request.is_silent:
                response.leave(NEXT, request.leftovers)
                hints = {"next_uninstructed": request.uninstructed}
                messages.append(_read_response(response, outputs, unused, **hints))
                response = None
                continue
            messages.append(_read_response(response, outputs, unused))
        if request:
            messages += request.messages()
            instructions = request.new_instructions or instructions
        response = None if request else item
    return [*messages, _read_response(response, outputs, ())] if response else messages


class _Request:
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
        strange: list[Fields] = []
        for part in self._parts:
            if part.need("part_kind", str) in _SPOKEN:
                spoken.append((part, [each.unknown(beside="before") for each in strange]))
                strange = []
            else:
                strange.append(part)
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
        if strange:
            after = [each.unknown(beside="after") for each in strange]
            messages[-1] = attrs.evolve(messages[-1], parts=(*messages[-1].parts, *after))
        return messages

    def _message(self, part: Fields, is_first: bool) -> Message:
        kind, hints = part.need("part_kind", str), dict[str, Any]()
        kept = Fields({}, part) if kind == "speech" else part
        if is_first:
            kept.leave(ENCLOSING, self.leftovers)
            hints["uninstructed"] = self.uninstructed
        if kind == "user-prompt":
            return HumanMessage(read_prompt(part, hints), extras=part.extras(**hints))
        if kind in ("system-prompt", "instructions"):
            text = part.need("content", str)
            extras = part.extras(instructions=kind == "instructions", **hints)
            return SystemMessage(text or (), extras=extras)
        if kind in ("speech", "nothing"):
            parts = read_parts(part, None) if kind == "speech" else []
            return HumanMessage(parts, extras=kept.extras(loose=True, **hints))
        parts = read_returned(part, hints)
        hints["misfit"] = kind in RETRIES and not is_feedback(part.data["content"])
        if not self._is_result(part):  # Feedback on an answer, which the model gets as a prompt.
            return HumanMessage(parts, extras=part.extras(part_kind=kind, **hints))
        name, id = part.need("tool_name", str), part.take("tool_call_id", str)
        is_retry = kind == "retry-prompt"
        is_error = is_retry or read_outcome(part)
        extras = part.extras(retry=is_retry, no_id=not id, **hints)
        return ToolMessage(parts, name=name, tool_call_id=id, is_error=is_error, extras=extras)

    def _is_result(self, part: Fields) -> bool:
        kind = part.data.get("part_kind")
        if kind == "retry-prompt" and part.data.get("tool_name") is None:
            return False
        return kind in _RESULTS and not is_output(part.data, self._outputs)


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


def _read_response(
    response: Fields, outputs: set[str], unused: Collection[Any], **hints: Any
) -> AIMessage:
    model = response.take("model_name", str)
    parts = _read_said(response, model, outputs, unused)
    reason = response.data.get("finish_reason")
    finish_reason = FINISH_REASONS.get(reason) if type(reason) is str else None
    if finish_reason:
        response.ignore("finish_reason")
    usage = _read_usage(response.one("usage")) if response.data.get("usage") else None
    response.refuse_strays()
    extras = response.extras(**hints)
    return AIMessage(parts, model=model, usage=usage, finish_reason=finish_reason, extras=extras)


def _read_usage(usage: Fields) -> Usage:
    is_old = usage.data.get("request_tokens") is not None and usage.data.get("input_tokens") is None
    given = usage.take("request_tokens" if is_old else "input_tokens", int)
    made = usage.take("response_tokens" if is_old else "output_tokens", int)
    usage.spelling(*[key for key, value in usage.data.items() if value == 0])
    details = usage.data.get("details")
    thoughts = first_value(details, *_THOUGHTS) if type(details) is dict else None
    if apart := counted_apart(usage.data.get("total_tokens"), given, made, thoughts):
        made = (made or 0) + apart
    extras = usage.extras(old_names=is_old, reasoning_apart=apart or None)
    return Usage(given, output_tokens=made, extras=extras)
