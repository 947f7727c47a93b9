"""Reads messages."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Citation,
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
from dragoman.toolkit import Fields, extras_for, to_text, usual_role

from . import reasoning
from .blocks import BLOCK_TYPES, read_block
from .calls import read_call, read_function

_ROLES = frozenset({"system", "developer", "user", "assistant", "tool", "function"})
# What relatives of the format keep beside the content. It was said, so its loss is no detail.
_BESIDE = ("images", "thinking_blocks")
_RESULT_BLOCKS = BLOCK_TYPES | {"image"}
_RARE_KEYS = reasoning.KEYS | {"refusal", "annotations", "audio", "function_call"}


def read_message(message: Fields, *, name_key: str = "name") -> Message:
    """The canonical message for one of Chat Completions'. A dialect may name speakers otherwise."""
    role = message.word("role", _ROLES)
    if role not in _ROLES and (usual := usual_role(role)):
        message.context.note("change", "role-respelt", f"{role!r} was read as {usual!r}", role)
        role = usual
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
    parts = reasoning.read_reasoning(message, hints) if is_rich else []
    if message.data.get("content", "") is None and message.data.get("tool_calls"):
        message.ignore("content")  # The writer's own spelling, and the commonest.
    else:
        parts += _read_content(message, hints)
        if "content" not in message.data:
            hints["no_content"] = True
        if not message.data.get("content") and message.data.get("content") != "":
            hints["null"] = True
    if is_rich:
        _add_citations(message, parts)
        if refusal := message.take("refusal", str):
            parts.append(Refusal(refusal))
        parts += _read_audio(message)
        if type(call := message.data.get("function_call")) is dict and call.get("name"):
            if _repeats_a_call(call, message.data.get("tool_calls")):
                message.ignore("function_call")
                hints["repeated_call"] = True
            else:
                function = message.one("function_call")
                parts.append(read_function(function, function, legacy=True))
        elif not call or (type(call) is dict and not any(call.values())):
            message.spelling("function_call")
    if "tool_calls" in message.data:
        parts += map(read_call, message.each("tool_calls"))
        if message.data["tool_calls"] == []:
            hints["empty_calls"] = True
    return parts


def _repeats_a_call(function: dict[str, Any], calls: Any) -> bool:
    """Some gateways also put the first call under the legacy key."""
    first = calls[0] if type(calls) is list and calls else None
    return type(first) is dict and first.get("function") == function


def _add_citations(message: Fields, parts: list[Part]) -> None:
    given = message.data.get("annotations")
    index = next((i for i, part in enumerate(parts) if isinstance(part, Text)), None)
    if index is None or type(given) is not list:
        return
    if all(type(item) is dict and item.get("type") == "url_citation" for item in given):
        citations = [_read_citation(item) for item in message.each("annotations")]
        parts[index] = attrs.evolve(parts[index], citations=citations)  # type: ignore[call-arg]


def _read_citation(item: Fields) -> Citation:
    item.spelling("type")
    cited = item.child("url_citation")
    return Citation(
        cited.take("url", str),
        title=cited.take("title", str),
        text=cited.take("content", str),
        start=cited.take("start_index", int),
        end=cited.take("end_index", int),
        extras=item.extras(),
    )


def _read_audio(message: Fields) -> list[Part]:
    """A spoken answer. Its id stays in the extras, since a later request refers to it by that."""
    if type(message.data.get("audio")) is not dict:
        return []
    audio, parts = message.child("audio"), list[Part]()
    hinted = extras_for(message.context.format, hints={"key": "audio"})
    if transcript := audio.take("transcript", str):
        parts.append(Text(transcript, extras=hinted))
    if data := audio.take("data", str):
        parts.append(Media("audio", data=data, extras=hinted))
    return parts
