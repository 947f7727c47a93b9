"""Reads test cases and turns. A turn with calls is three things: calls, results, and the answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    ReadContext,
    Reasoning,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import Fields, extras_for, from_text, hints_of, one_of, to_text

from ..common import shared_names

# Each key that is read may also have this spelling.
ALIASES = {
    "actual_output": "actualOutput",
    "chatbot_role": "chatbotRole",
    "input_parameters": "inputParameters",
    "mcp_tools_called": "mcpToolsCalled",
    "tools_called": "toolsCalled",
}
_SHARED_NAMES = {
    "expected_output": "reference",
    "expectedOutput": "reference",
    "expected_outcome": "reference",
    "expectedOutcome": "reference",
    "expected_tools": "reference_tool_calls",
    "expectedTools": "reference_tool_calls",
    "context": "reference_contexts",
    "retrieval_context": "retrieved_contexts",
    "retrievalContext": "retrieved_contexts",
}
_ROLES = ("user", "assistant")
_FLAGS = ("flaky", "multimodal", "voice")


def read_cases(data: Any, context: ReadContext) -> Iterator[Conversation]:
    return map(_read_case, context.each(data))


def read_history(data: Any, context: ReadContext) -> Conversation:
    return Conversation(_read_turns(context.each(data)))


def _key(fields: Fields, key: str, hints: dict[str, Any]) -> str:
    if fields.data.get(key) is None and fields.data.get(ALIASES[key]) is not None:
        hints.setdefault("aliased", []).append(key)
        return ALIASES[key]
    return key


def _read_case(case: Fields) -> Conversation:
    hints: dict[str, Any] = {}
    messages: list[Message]
    if case.data.get("turns") is None and case.data.get("input") is not None:
        hints["single"] = True
        question = case.need("input", str)
        messages = [
            HumanMessage(question or ()),
            *_linked(_read_calls(case, hints), case.context.format),
        ]
        if (answer := case.take(_key(case, "actual_output", hints), str)) is not None:
            messages.append(AIMessage(answer or ()))
        case.absent(tools_called=[])
    else:
        role = case.take(_key(case, "chatbot_role", hints), str)
        if case.data.get("scenario") is None:
            case.need("turns", object)
        turns = _read_turns(_listed(case, "turns"))
        messages = [SystemMessage(role), *turns] if role else turns
        if not turns:
            case.context.note("problem", "content-missing", "this test case has no turns")
    case.spelling(*[flag for flag in _FLAGS if case.data.get(flag) is False])
    for message in messages:
        if "[DEEPEVAL:IMAGE:" in message.text:
            text = "this text points at an image that only the process which made it held"
            case.context.note("problem", "content-missing", text, at=message)
    metadata, hints["renamed"] = shared_names(case.columns(_FLAGS), _SHARED_NAMES)
    return Conversation(messages, metadata=metadata, extras=case.extras(**hints))


def _listed(fields: Fields, key: str) -> list[Fields]:
    """A dataset that was saved as a table has its lists as JSON text."""
    text = fields.data.get(key)
    if type(text) is str and type(items := from_text(text)) is list:
        fields.ignore(key)
        return [Fields(item, fields, key, index) for index, item in enumerate(items)]
    return fields.each(key)


def _read_turns(turns: list[Fields]) -> list[Message]:
    messages = [message for turn in turns for message in _read_turn(turn)]
    return _linked(messages, turns[0].context.format) if turns else []


def _read_turn(turn: Fields) -> list[Message]:
    role = one_of(turn, "role", _ROLES)
    hints: dict[str, Any] = {}
    text = turn.need("content", str)
    parts: list[Part] = [Text(text)] if text else []
    parts += _read_audio(turn)
    if role == "user" and not any(turn.data.get(key) for pair in ALIASES.items() for key in pair):
        turn.refuse_strays()
        return [HumanMessage(parts, extras=turn.extras())]
    steps = _read_calls(turn, hints)
    turn.refuse_strays()
    if role == "user":  # DeepEval lets any turn have calls. They are still the model's.
        hints["called"] = bool(steps)
        return [HumanMessage(parts, extras=turn.extras(**hints)), *steps]
    if steps and not parts:
        return [attrs.evolve(steps[0], extras=turn.extras(**hints, closed=True)), *steps[1:]]
    name = None
    match turn.data.get("metadata"):
        case {"agent": str(agent)} if agent:
            name = turn.child("metadata").need("agent", str)
    return [*steps, AIMessage(parts, name=name, extras=turn.extras(**hints))]


def _read_audio(turn: Fields) -> list[Part]:
    if turn.data.get("audio") is None:
        return []
    audio = turn.one("audio")
    data = audio.take("dataBase64", str) or None
    url = None if data else audio.need("url", str)
    media_type = audio.take("mimeType", str) or None
    extras = audio.extras(own=True)
    return [Media("audio", data=data, url=url, media_type=media_type, extras=extras)]


def _read_calls(owner: Fields, hints: dict[str, Any]) -> list[Message]:
    """One message with all the calls, and a result for each that has an output."""
    parts: list[Part] = []
    results: list[Message] = []
    for item in _listed(owner, _key(owner, "tools_called", hints)):
        own: dict[str, Any] = {}
        if why := item.take("reasoning", str):
            parts.append(Reasoning(why, extras=Fields({}, item).extras(of_call=True)))
        if item.data.get("type") == "FUNCTION":
            item.spelling("type")
        parts.append(_read_call(item, _key(item, "input_parameters", own), "output", own, results))
    key = _key(owner, "mcp_tools_called", hints)
    known = [(part.name, part.arguments) for part in parts if isinstance(part, ToolCall)]
    served = _listed(owner, key)
    if served and all((item.data.get("name"), item.data.get("args")) in known for item in served):
        owner.leave(key, owner.data[key])  # The same calls again, with the server's own results.
    else:
        parts += [_read_call(item, "args", "result", {"mcp": True}, results) for item in served]
    return [AIMessage(parts), *results] if parts else []


def _read_call(
    item: Fields, key: str, result_key: str, hints: dict[str, Any], results: list[Message]
) -> ToolCall:
    name, arguments = item.need("name", str), item.take(key, dict)
    item.absent(**{key: {}})
    if (output := item.data.get(result_key)) is None:
        item.spelling(result_key)
    else:
        item.ignore(result_key)  # Even an empty one is the result's, and goes with it.
        flags = output if hints.get("mcp") and type(output) is dict else {}
        failed = flags.get("isError") is True or flags.get("is_error") is True
        extras = Fields({}, item).extras(parsed=type(output) is not str, failed=failed)
        results.append(
            ToolMessage(to_text(output) or (), name=name, is_error=failed, extras=extras)
        )
    extras = item.extras(**hints, unanswered=output is None)
    return ToolCall(name, arguments=arguments, extras=extras)


def _linked(messages: Sequence[Message], format: str) -> list[Message]:
    """Results pair by name and order, which misleads where only some calls of a tool have one.

    Those calls get ids.
    """
    calls = [part for message in messages for part in message.parts if isinstance(part, ToolCall)]
    doubtful = {call.name for call in calls if _is_unanswered(call)}
    if not doubtful:  # Order alone pairs them, and without a name each follows a renamed call.
        return [attrs.evolve(m, name=None) if isinstance(m, ToolMessage) else m for m in messages]
    given, used = Counter[str](), Counter[str | None]()

    def with_id(part: Part) -> Part:
        if not isinstance(part, ToolCall) or part.name not in doubtful or _is_unanswered(part):
            return part
        given[part.name] += 1
        id = f"{part.name}_{given[part.name]}"
        return attrs.evolve(part, id=id, extras=extras_for(format, part.extras, hints={"link": id}))

    linked: list[Message] = []
    for message in messages:
        if isinstance(message, ToolMessage) and message.name in doubtful:
            used[message.name] += 1
            linked.append(
                attrs.evolve(message, tool_call_id=f"{message.name}_{used[message.name]}")
            )
        else:
            linked.append(attrs.evolve(message, parts=[with_id(part) for part in message.parts]))
    return linked


def _is_unanswered(call: ToolCall) -> bool:
    return any("unanswered" in hints_of(call, format) for format in call.extras)
