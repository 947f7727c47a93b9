"""Writes test cases and turns. Calls and their results fold into the answer that follows them."""

from collections.abc import Mapping, Sequence
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Reasoning,
    SystemMessage,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import answered_calls, media_type_of

from ..common import result_value, write_answer, write_joined
from .columns import with_columns
from .measures import latency, totals
from .read import ALIASES

Data = dict[str, Any]


def write(conversation: Conversation, context: WriteContext) -> Any:
    for message in conversation.messages:
        if message.name:  # Only an answer's turn has a place for one.
            context.omit(message, "name")
    if context.shape == "conversational":
        return _write_conversational(conversation, context)
    if context.shape == "single-turn":
        return _write_single_turn(conversation, context)
    context.omit(conversation, *[f"metadata.{key}" for key in conversation.metadata])
    return _write_turns(conversation.messages, context)


def _write_conversational(conversation: Conversation, context: WriteContext) -> Data:
    case: Data = {"turns": _write_turns(conversation.messages, context)}
    system = [m for m in conversation.messages if isinstance(m, SystemMessage)]
    if role := write_joined(system, context):
        case[_key("chatbot_role", context.hints(conversation))] = role
    return with_columns(conversation, case, context)


def _write_single_turn(conversation: Conversation, context: WriteContext) -> Data:
    """All that the user said, all the calls, and the model's answer."""
    messages = conversation.messages
    hints = context.hints(conversation) if context.hints(conversation).get("single") else {}
    calls = _Calls(messages, context)
    case: Data = {
        "input": write_joined([m for m in messages if isinstance(m, HumanMessage)], context)
    }
    turns = [message for message in messages if isinstance(message, AIMessage)]
    if (answer := write_answer(messages, context)) is not None:
        case[_key("actual_output", hints)] = answer
    elif turns and turns[-1] is messages[-1] and not turns[-1].tool_calls:  # A blank reply.
        case[_key("actual_output", hints)] = context.text(turns[-1])
    for turn in turns:
        calls.add(turn)
    # Tool correctness refuses a case without the list, and scores an empty one.
    case |= calls.flush(hints) or {"tools_called": []}
    case = with_columns(conversation, case, context)
    if not hints:
        case |= {key: n for key, n in totals(messages).items() if case.get(key) is None}
        if turns and turns[-1].name:
            case["metadata"] = {"agent": turns[-1].name, **(case.get("metadata") or {})}
    return case


def _write_turns(messages: Sequence[Message], context: WriteContext) -> list[Data]:
    turns: list[Data] = []
    calls = _Calls(messages, context)
    caller: Message | None = None  # A user's turn that had the calls after it.

    question: Message | None = None

    def close(message: Message | None = None) -> None:
        if called := calls.flush(context.hints(message) if message else {}):
            turn = {"role": "assistant", "content": "", **called}
            turns.append(context.restore(message, turn) if message else turn)

    for message in messages:
        if isinstance(message, SystemMessage | ToolMessage):
            continue
        hints = context.hints(message)
        if not isinstance(message, AIMessage):
            close()
            question = message
            turns.append(context.restore(message, _turn("user", message, context)))
            caller = message if hints.get("called") else None
            continue
        turn = _turn("assistant", message, context)
        if turn["content"] or "audio" in turn or not message.tool_calls:
            turn |= calls.flush(hints)
            if message.name:
                context.take(message, "name")
                turn["metadata"] = {"agent": message.name}
            if seconds := latency(question, message):
                turn["latency_ms"] = seconds * 1000
            turns.append(turn if hints.get("closed") else context.restore(message, turn))
        calls.add(message)
        if hints.get("closed"):
            close(message)
        elif caller:
            turns[-1] |= calls.flush(context.hints(caller))
        caller = None
    close()
    return turns


def _turn(role: str, message: Message, context: WriteContext) -> Data:
    turn: Data = {"role": role, "content": context.text(message)}
    for part in message.parts:
        if isinstance(part, Media) and part.kind == "audio" and (audio := _audio(part, context)):
            return {**turn, "audio": audio}
    return turn


def _audio(media: Media, context: WriteContext) -> Data | None:
    """DeepEval's class opens a `url` that is a path, so objects get none."""
    if media.data and (media_type := media_type_of(media)):
        audio = context.restore(
            media, {"dataBase64": context.base64(media), "mimeType": media_type}
        )
        if context.objects and (url := audio.pop("url", None)):
            context.note("detail", "extras-dropped", "inline sound lost its url", url, at=media)
        return audio
    is_own = context.format in media.extras and not context.objects
    if media.url and (is_own or media.url.startswith(("https://", "http://"))):
        typed = {"mimeType": media.media_type} if media.media_type else {}
        return context.restore(media, {"url": media.url, **typed})
    return None


def _key(key: str, hints: Mapping[str, Any]) -> str:
    return ALIASES[key] if key in hints.get("aliased", ()) else key


class _Calls:
    """The calls that wait for the turn that will hold them."""

    def __init__(self, messages: Sequence[Message], context: WriteContext) -> None:
        self._context = context
        self._results: dict[int, list[Message]] = {}
        for index, call in answered_calls(messages).items():
            self._results.setdefault(id(call), []).append(messages[index])
        self._waiting: dict[str, list[Data]] = {}

    def add(self, turn: AIMessage) -> None:
        context, why = self._context, None
        if turn.tool_calls and self._waiting:
            note = "these calls are listed with the earlier ones, as if all were made at once"
            context.note("change", "turns-folded", note, len(turn.tool_calls), at=turn)
        for part in turn.parts:
            if isinstance(part, ToolCall):
                context.take(turn)
                key = "mcp_tools_called" if context.hints(part).get("mcp") else "tools_called"
                self._waiting.setdefault(key, []).append(self._call(part, why))
            why = (
                part if isinstance(part, Reasoning) and context.hints(part).get("of_call") else None
            )

    def flush(self, hints: Mapping[str, Any]) -> Data:
        waiting, self._waiting = self._waiting, {}
        return {_key(key, hints): calls for key, calls in waiting.items()}

    def _call(self, call: ToolCall, why: Reasoning | None) -> Data:
        context, hints = self._context, self._context.hints(call)
        is_mcp = hints.get("mcp")
        key = "args" if is_mcp else _key("input_parameters", hints)
        out: Data = {"name": call.name, key: context.arguments(call)}
        if why:
            context.take(why)
            out["reasoning"] = why.text
        context.restore(call, out)
        if results := self._results.get(id(call)):
            result = results.pop(0)
            out["result" if is_mcp else "output"] = result_value(result, context)
            if context.hints(result).get("failed"):
                context.take(result, "is_error")
        if context.native and call.id == hints.get("link"):  # The reader gave it this id.
            context.take(call, "id")
        return out
