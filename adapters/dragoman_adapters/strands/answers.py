"""Structured output, which Strands asks for as a call, though it is the model's answer.

The call reads as JSON text. Its receipt is no message, and a rejection is feedback from the user.
The text's extras keep what is needed to write the call and its result again.
"""

from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import extras_for, hints_of, leftovers_of, to_text

_FORMAT = "strands"
_KEY = "structured_output"
_RECEIPT = "Successfully validated {} structured output"
_REJECTION = "Validation failed for {}. Please fix the following errors:"


def read_answers(messages: list[Message]) -> list[Message]:
    read: list[Message] = []
    index = 0
    while index < len(messages):
        turn, results = messages[index], _results_after(messages, index)
        index += 1 + len(results)
        read += _fold(turn, results) if results and turn.role == "assistant" else [turn, *results]
    return read


def _results_after(messages: Sequence[Message], index: int) -> list[ToolMessage]:
    results: list[ToolMessage] = []
    for after in range(index + 1, len(messages)):
        if not isinstance(result := messages[after], ToolMessage):
            break
        results.append(result)
    return results


def _fold(turn: Message, results: list[ToolMessage]) -> list[Message]:
    parts = list(turn.parts)
    calls = {part.id: (n, part) for n, part in enumerate(parts) if isinstance(part, ToolCall)}
    others: list[Message] = []
    feedback: list[Message] = []
    for place, result in enumerate(results):
        index, call = calls.pop(result.tool_call_id, (0, None))
        if call is None or call.arguments is None or not _is_verdict(result, call.name):
            others.append(result)
            continue
        kept: dict[str, Any] = {"name": call.name, "id": call.id, "extras": dict(call.extras)}
        kept["result"] = {"place": place, "extras": dict(result.extras)}
        if result.is_error:
            hints = extras_for(_FORMAT, hints={"rejects": call.id})
            feedback.append(HumanMessage(result.parts, id=result.id, extras=hints))
        else:
            kept["receipt"] = {"id": result.id, "extras": dict(result.parts[0].extras)}
        extras = extras_for(_FORMAT, leftovers={_KEY: kept})
        parts[index] = Text(to_text(call.arguments), signature=call.signature, extras=extras)
    if len(others) < len(results):
        turn = attrs.evolve(turn, parts=parts)
    return [turn, *others, *feedback]


def _is_verdict(result: ToolMessage, name: str) -> bool:
    if result.is_error:
        return result.text.startswith(_REJECTION.format(name))
    return len(result.parts) == 1 and result.text == _RECEIPT.format(name)


def with_calls(messages: Sequence[Message], context: WriteContext) -> list[Message]:
    """The messages as they were before `read_answers`."""
    written: list[Message] = []
    index = 0
    while index < len(messages):
        turn, index = messages[index], index + 1
        if not (isinstance(turn, AIMessage) and any(map(_kept, turn.parts))):
            written.append(turn)
            continue
        results: list[Message] = [*_results_after(messages, index - 1)]
        index += len(results)
        feedback = {}
        while index < len(messages) and (id := hints_of(messages[index], _FORMAT).get("rejects")):
            if id in feedback:
                break
            feedback[id], index = messages[index], index + 1
        verdicts: list[tuple[int, Message]] = []
        parts = [_unfold(part, feedback, verdicts, context) for part in turn.parts]
        for place, verdict in sorted(verdicts, key=lambda pair: pair[0]):
            results.insert(place, verdict)
        context.restore(turn, {})
        written += [attrs.evolve(turn, parts=parts), *results, *feedback.values()]
    return written


def _kept(part: Part) -> Any:
    return _FORMAT in part.extras and leftovers_of(part, _FORMAT).get(_KEY)


def _unfold(
    part: Part,
    feedback: dict[str, Message],
    verdicts: list[tuple[int, Message]],
    context: WriteContext,
) -> Part:
    if not (isinstance(part, Text) and (kept := _kept(part))):
        return part
    name, id, receipt = kept["name"], kept["id"], kept.get("receipt")
    call = ToolCall.from_json(name, part.text, id=id, extras=kept["extras"])
    if call.arguments is None or not (receipt or id in feedback):  # It has been edited.
        context.take(part)
        return Text(part.text)
    known = {"tool_call_id": id, "extras": kept["result"]["extras"]}
    if receipt:
        text = Text(_RECEIPT.format(name), extras=receipt["extras"])
        result = ToolMessage([text], id=receipt["id"], **known)
    else:
        rejection = feedback.pop(id)
        context.take(rejection)
        result = ToolMessage(rejection.parts, id=rejection.id, is_error=True, **known)
    verdicts.append((kept["result"]["place"], result))
    context.restore(part, {})
    if part.signature and part.signature.issuer == "google":
        context.signature(part)
    return attrs.evolve(call, signature=part.signature)
