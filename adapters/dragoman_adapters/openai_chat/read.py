"""Reads messages."""

from typing import Any

from dragoman import (
    AIMessage,
    HumanMessage,
    Media,
    Message,
    Part,
    Refusal,
    SystemMessage,
    Text,
    ToolMessage,
    Unknown,
)
from dragoman.toolkit import Fields, extras_for, to_text

from .._values import read_role
from . import executed, reasoning
from .blocks import BLOCK_TYPES, read_block
from .calls import is_repeated, read_call, read_function
from .citations import add_annotations, with_references

_ROLES = frozenset({"system", "developer", "user", "assistant", "tool", "function"})
# What relatives of the format keep beside the content. It was said, so its loss is no detail.
_BESIDE = ("images", "thinking_blocks")
_RESULT_BLOCKS = BLOCK_TYPES | {"image"}
_RARE_KEYS = reasoning.KEYS | {"refusal", "annotations", "audio", "function_call", executed.KEY}


def read_message(message: Fields, *, name_key: str = "name") -> Message:
    """The canonical message for one of Chat Completions'. A dialect may name speakers otherwise."""
    role = read_role(message, _ROLES)
    name = message.take(name_key, str)
    hints: dict[str, Any] = {}
    if role == "assistant":
        parts = read_assistant(message, hints) + _read_beside(message)
        message.refuse_strays()
        return AIMessage(parts, name=name, extras=message.extras(**hints))
    is_result = role in ("tool", "function")
    parts = _read_content(message, hints, is_result) + _read_beside(message)
    message.absent(content="")
    hints["lacking"] = message.data.get("content") is None and role != "function"
    if is_result:
        id = message.take("tool_call_id", str)
        if role == "function":
            hints["legacy"], hints["with_id"] = True, bool(id)
        elif name and name_key == "name":
            hints["named"] = True
        elif not id:
            hints["no_id"] = True
        if failed := message.data.get("is_error") is True:
            message.ignore("is_error")
        message.refuse_strays()
        extras = message.extras(**hints, flagged=failed)
        return ToolMessage(parts, name=name, tool_call_id=id, is_error=failed, extras=extras)
    message.refuse_strays()
    if role == "user":
        return HumanMessage(parts, name=name, extras=message.extras(**hints))
    cls = SystemMessage if role in _ROLES else Message
    return cls(parts, role=role, name=name, extras=message.extras(**hints))


def _read_content(message: Fields, hints: dict[str, Any], is_result: bool = False) -> list[Part]:
    content = message.take("content", object)
    if type(content) is str:
        return [Text(content)] if content else []
    if content is None or content == []:
        return []
    if type(content) is list and (not is_result or _are_blocks(content)):
        hints["list"] = True
        return [read_block(Fields(item, message, "content", i)) for i, item in enumerate(content)]
    if not is_result:
        message.fail("expected a string or a list of blocks", "content")
    hints["parsed"] = True
    return [Text(to_text(content))]


def _are_blocks(items: list[Any]) -> bool:
    """A tool's own list of objects may have `type` keys too."""
    if not all(type(item) is dict and type(item.get("type")) is str for item in items):
        return False
    return any(item["type"] in _RESULT_BLOCKS and item["type"] in item for item in items)


def _read_beside(message: Fields) -> list[Part]:
    format = message.context.format
    return [
        Unknown(
            format, data=message.take(key, object), extras=extras_for(format, hints={"beside": key})
        )
        for key in _BESIDE
        if message.data.get(key)
    ]


def read_assistant(message: Fields, hints: dict[str, Any]) -> list[Part]:
    is_rich = not _RARE_KEYS.isdisjoint(message.data)
    parts: list[Part] = []
    if is_rich:
        parts = executed.read_executed(message) + reasoning.read_reasoning(message, hints)
    if message.data.get("content", "") is None and message.data.get("tool_calls"):
        message.ignore("content")  # The writer's own spelling, and the commonest.
    else:
        parts += with_references(_read_content(message, hints), message)
        if "content" not in message.data:
            hints["no_content"] = True
        if not message.data.get("content") and message.data.get("content") != "":
            hints["null"] = True
    if is_rich:
        add_annotations(message, parts)
        if refusal := message.take("refusal", str):
            parts.append(Refusal(refusal))
        parts += _read_audio(message, hints)
        if type(call := message.data.get("function_call")) is dict and call.get("name"):
            if not is_repeated(call, message.data.get("tool_calls")):
                function = message.one("function_call")
                parts.append(read_function(function, function, legacy=True))
            elif call == message.each("tool_calls")[0].data.get("function"):
                message.ignore("function_call")
                hints["repeated_call"] = True
            else:
                message.ignore("function_call")
                hints["legacy_copy"] = call
        elif not call or (type(call) is dict and not any(call.values())):
            message.spelling("function_call")
    if "tool_calls" in message.data:
        parts += map(read_call, message.each("tool_calls"))
        if message.data["tool_calls"] == []:
            hints["empty_calls"] = True
    return parts


def _read_audio(message: Fields, hints: dict[str, Any]) -> list[Part]:
    """A spoken answer. Its id stays in the extras, since a later request refers to it by that."""
    if type(message.data.get("audio")) is not dict:
        return []
    audio, parts = message.child("audio"), list[Part]()
    hinted = extras_for(message.context.format, hints={"key": "audio"})
    if transcript := audio.take("transcript", str):
        parts.append(Text(transcript, extras=hinted))
    if data := audio.take("data", str):
        parts.append(Media("audio", data=data, extras=hinted))
    if not parts and audio.data.get("id"):
        hints["continued"] = True
    return parts
