"""Reads UI messages. An assistant's holds a whole run: each step is a turn and its results."""

from itertools import groupby
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    ServerToolCall,
    ServerToolResult,
    SystemMessage,
    Text,
    ToolMessage,
    Unknown,
)
from dragoman.toolkit import Fields, extras_for

from ..common.cut_text import join_pieces
from .blocks import read_call, read_signature, read_value, read_words
from .media import read_media
from .version4 import upgraded

# The key of the extras for what a turn's `step-start` parts hold, by their places.
STEP_KEYS = "step_start_fields"

_ANSWERED = ("output-available", "output-error", "output-denied")


def is_ui_message(data: dict[str, Any]) -> bool:
    return data.get("parts") is not None or bool(
        data.get("toolInvocations") or data.get("experimental_attachments")
    )


def read_ui_message(message: Fields, role: str) -> list[Message]:
    parts, id = upgraded(message), message.take("id", str)
    message.refuse_strays()
    if role != "assistant":
        cls = {"user": HumanMessage, "system": SystemMessage}.get(role)
        if cls is None:
            message.fail(f"expected 'system', 'user' or 'assistant', found {role!r}", "role")
        said = [read_part(part) for part in parts]
        return [cls(said, id=id, extras=message.extras(ui=True, no_id=not id))]
    messages: list[Message] = []
    for step in _steps(parts):
        if step and step[0].data.get("type") == "steering-message":
            if not messages:
                messages += _read_step([], message, id)
            messages.append(read_steering(step[0]))
        else:
            messages += _read_step(step, None if messages else message, id)
    unfinished = [part.data for part in parts if _is_unfinished(part)]
    if unfinished:
        problem = "the stream ends before its message does"
        last = next(turn for turn in reversed(messages) if isinstance(turn, AIMessage))
        message.context.note("problem", "stream-cut-off", problem, unfinished, at=last)
    return messages


def _is_unfinished(part: Fields) -> bool:
    kind, state = part.data["type"], part.data.get("state")
    if not _is_tool(kind):
        return state == "streaming" and kind in ("text", "reasoning")
    return state == "input-streaming" or (
        state == "output-available" and part.data.get("preliminary") is True
    )


def _is_tool(kind: str) -> bool:
    return kind == "dynamic-tool" or kind.startswith("tool-")


def _steps(parts: list[Fields]) -> list[list[Fields]]:
    """A step in which the model says and does nothing stays with its neighbour."""
    kinds = [part.need("type", str) for part in parts]
    is_marked = "step-start" in kinds
    steps: list[list[Fields]] = [[]]
    waiting: list[Fields] = []
    has_begun = has_results = False
    for part, kind in zip(parts, kinds, strict=True):
        if kind == "steering-message":
            steps[-1] += waiting
            steps += [[part], []]
            waiting, has_begun, has_results = [], False, False
        elif _is_tool(kind) or kind in ("text", "reasoning", "file"):
            # Without marks, words after a result can only be the next step's.
            if has_begun and (waiting or (has_results and not is_marked and not _is_tool(kind))):
                steps.append([])
                has_results = False
            steps[-1] += [*waiting, part]
            waiting, has_begun = [], True
            has_results |= part.data.get("state") in _ANSWERED and not _is_servers(part)
        elif kind == "step-start" or waiting:
            waiting.append(part)
        else:
            steps[-1].append(part)
    steps[-1] += waiting
    return [step for step in steps if step] or [[]]


def _is_servers(part: Fields) -> bool:
    return part.data.get("providerExecuted") is True


def _read_step(step: list[Fields], message: Fields | None, id: str | None) -> list[Message]:
    """`message` is the UI message, if this step is its first."""
    parts: list[Part] = []
    results: list[Message] = []
    marks = []
    owner = Fields({}, step[0]) if message is None else message
    own_keys = {}
    for place, part in enumerate(step):
        if part.data["type"] == "step-start":
            marks.append([place, {"type": "step-start"}])
            if rest := part.rest():
                own_keys[str(place)] = rest
        elif _is_tool(part.data["type"]):
            made, answers = read_tool(part)
            parts += made
            results += answers
        else:
            parts.append(read_part(part))
    parts = joined(parts, owner.context.format)
    if own_keys:
        owner.leave(STEP_KEYS, own_keys)
    if message is None:
        extras = owner.extras(ui=True, step_starts=marks, continues=True)
        return [AIMessage(parts, extras=extras), *results]
    extras = message.extras(ui=True, step_starts=marks, no_id=not id)
    return [AIMessage(parts, id=id, extras=extras), *results]


def joined(parts: list[Part], format: str) -> list[Part]:
    """A step's parts, with the pieces of its text as one."""
    return join_pieces(_sources_last(parts), format, lambda text: True)


def _is_source(part: Part) -> bool:
    return isinstance(part, Unknown) and part.data["type"].startswith("source")


def _sources_last(parts: list[Part]) -> list[Part]:
    """A source may arrive in mid-sentence. Its hint `before` counts the texts that followed it."""
    ordered: list[Part] = []
    for _, group in groupby(parts, lambda part: isinstance(part, Text) or _is_source(part)):
        sources: list[Part] = []
        others: list[Part] = []
        for part in reversed(list(group)):
            if not (isinstance(part, Unknown) and _is_source(part)):
                others.append(part)
                continue
            hints = {"before": len(others)} if others else {}
            extras = extras_for(part.format, part.extras, hints=hints)
            sources.append(attrs.evolve(part, extras=extras))
        ordered += [*reversed(others), *reversed(sources)]
    return ordered


def read_steering(part: Fields) -> Message:
    """What the user put in while the agent ran."""
    parts = [read_part(item) for item in part.each("parts")]
    return HumanMessage(parts, id=part.need("id", str), extras=part.extras(ui=True, steering=True))


def read_part(part: Fields) -> Part:
    kind = part.need("type", str)
    if kind == "file":
        return read_media(part, kind, "url", ui=True)
    if kind not in ("text", "reasoning"):
        return part.unknown(ui=True)
    hints: dict[str, Any] = {"ui": True}
    if part.data.get("state") == "done":
        part.spelling("state")
    signature = read_signature(part, "providerMetadata", hints)
    return read_words(part, signature, hints)


def read_tool(part: Fields) -> tuple[list[Part], list[Message]]:
    """What a tool's part adds to its turn, and its result."""
    parts: list[Part] = []
    results: list[Message] = []
    kind, state = part.data["type"], part.need("state", str)
    hints: dict[str, Any] = {"ui": True, "dynamic": kind == "dynamic-tool"}
    name = part.need("toolName", str) if hints["dynamic"] else kind.removeprefix("tool-")
    id, is_error = part.need("toolCallId", str), state != "output-available"
    if state == "input-streaming" and not (part.data.get("input") or part.data.get("rawInput")):
        # Nothing is known of its arguments, and as a call it would claim to have none.
        format = part.context.format
        parts.append(Unknown(format, data=part.data, extras=Fields({}, part).extras(ui=True)))
        return parts, results
    value: Any = ""
    is_answered = state in _ANSWERED and not _is_unfinished(part)
    if not is_answered:  # A preliminary output is progress, which the model is never shown.
        if state != "input-available":
            part.leave("state", state)
    elif state == "output-available":
        value = part.take("output", object)
        part.absent(output=None)
    elif state == "output-error":
        value = part.need("errorText", str)
    else:
        value = part.child("approval").take("reason", str) or ""
    answer: dict[str, Any] = {"ui": True, "denied": state == "output-denied"}
    if part.take("providerExecuted", bool):
        arguments = part.take("input", object)
        parts.append(ServerToolCall(name, id=id, arguments=arguments, extras=part.extras(**hints)))
        if is_answered:
            extras = Fields({}, part).extras(**answer)
            known: dict[str, Any] = {"name": name, "tool_call_id": id, "is_error": is_error}
            parts.append(ServerToolResult(value, **known, extras=extras))
        return parts, results
    is_raw = part.data.get("input") is None and part.data.get("rawInput") is not None
    parts.append(
        read_call(part, name, "rawInput" if is_raw else "input", "callProviderMetadata", hints)
    )
    if is_answered:
        said = read_value(value, answer)
        extras = Fields({}, part).extras(**answer)
        results.append(
            ToolMessage(
                said, name=name or None, tool_call_id=id or None, is_error=is_error, extras=extras
            )
        )
    return parts, results
