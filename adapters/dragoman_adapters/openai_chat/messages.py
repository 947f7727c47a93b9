"""Messages, both ways."""

from functools import cache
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
    Unknown,
    WriteContext,
)
from dragoman.toolkit import (
    Content,
    Custom,
    Extra,
    Fields,
    Items,
    Key,
    Shape,
    Table,
    extras_for,
    from_text,
    read_role,
    to_text,
)

from .assistant import read_further_keys, write_assistant
from .blocks import BLOCKS, tidy_content
from .calls import CALLS
from .citations import REFERENCES, with_references
from .detect import BLOCK_TYPES

_ROLES = frozenset({"system", "developer", "user", "assistant", "tool", "function"})
# What relatives of the format keep beside the content. It was said, so its loss is no detail.
_BESIDE = ("images", "thinking_blocks")
_RESULT_BLOCKS = BLOCK_TYPES | {"image"}
_RARE = dict.fromkeys(("refusal", "function_call", "reasoning_details", "executed_tools"), Extra())


def read_message(message: Fields, *, name_key: str = "name") -> Message:
    """The canonical message for one of Chat Completions'. A dialect may name speakers otherwise."""
    found: Message = table(name_key).read(message)
    return found


def write_message(
    message: Message, context: WriteContext, *, name_key: str = "name", references: bool = False
) -> dict[str, Any]:
    """One Chat Completions message, with its extras restored.

    `references` says that the target takes Mistral's blocks of that type.
    """
    out = table(name_key, references).write(message, context) or {}
    if context.repair:
        _tidy(out)
    return out


@cache
def table(name_key: str = "name", references: bool = False) -> Table:
    def respelt(message: Fields, issuer: str) -> Message | None:
        role = read_role(message, _ROLES)
        data = {**message.data, "role": role}
        return read_message(Fields(data, message), name_key=name_key) if role in _ROLES else None

    def write_turn(turn: AIMessage, context: WriteContext) -> dict[str, Any]:
        out = write_assistant(turn, context, references)
        if turn.name:
            out[name_key] = _name(turn, context)
        _write_beside(turn, out, context)
        return out

    is_named = name_key == "name"
    named = {name_key: Key("name", write=_name)}
    spoken = {"content": _CONTENT, **named}
    answer = {"content": _RESULT, "tool_call_id": Key("tool_call_id")}
    general: dict[str, Any] = {"read": _read_beside, "write": _respell}
    results: dict[str, Any] = {"read": _read_result, "write": _respell_result}
    turns: dict[str, Any] = {"read": _read_turn, "only": "reading"}
    calls = {"content": _turn_content(None), "tool_calls": Items("parts", CALLS, need=True)}
    no_calls = {"content": _turn_content(""), "tool_calls": Extra()}
    return Table(
        Shape(HumanMessage, {"role": "user", **spoken}, **general),
        Shape(SystemMessage, {"role": "system", **spoken}, fixed={"role": "system"}, **general),
        Shape(
            SystemMessage, {"role": "developer", **spoken}, fixed={"role": "developer"}, **general
        ),
        Shape(AIMessage, {"role": "assistant", **calls, **named, **_RARE}, **turns),
        Shape(AIMessage, {"role": "assistant", **no_calls, **named, **_RARE}, **turns),
        Custom(AIMessage, write=write_turn),
        Shape(
            ToolMessage,
            {"role": "function", **answer, **named},
            hints={"legacy": True, "with_id": lambda data, _: bool(data.get("tool_call_id"))},
            when=lambda result, context: context.native and _is_legacy_result(result, context),
            **results,
        ),
        Shape(
            ToolMessage,
            {
                "role": "tool",
                **answer,
                name_key: Key("name", write=_tool_name if is_named else _name),
            },
            hints={
                "named": lambda data, _: is_named and bool(data.get("name")),
                "no_id": lambda data, _: (
                    not (data.get("tool_call_id") or (is_named and data.get("name")))
                ),
            },
            **results,
        ),
        Custom(None, read=respelt),
        Shape(Message, {"role": Key("role", need=True), **spoken}, **general),
        tag="role",
    )


def _odd_content(message: Fields) -> list[Part]:
    """Content that is empty or missing, or a tool's output that wasn't made text."""
    content, role = message.take("content", object), message.data["role"]
    message.absent(content="")
    message.hint(lacking=content is None and role != "function")
    if content in (None, "", []):
        return []
    if role not in ("tool", "function"):
        message.fail("expected a string or a list of blocks", "content")
    message.hint(parsed=True)
    return [Text(to_text(content))]


def _odd_turn_content(message: Fields) -> list[Part]:
    """Content that is empty or missing, or that has references among its blocks."""
    content = message.take("content", object)
    message.hint(no_content="content" not in message.data, null=content in (None, []))
    if content in (None, "", []):
        return []
    if type(content) is not list:
        message.fail("expected a string or a list of blocks", "content")
    message.hint(list=True)
    return with_references(list(BLOCKS.read_all(content, message.context, "content")), message)


def _has_no_references(items: list[Any]) -> bool:
    return not any(type(item) is dict and item.get("type") in REFERENCES for item in items)


def _are_blocks(items: list[Any]) -> bool:
    """A tool's own list of objects may have `type` keys too."""
    if not all(type(item) is dict and type(item.get("type")) is str for item in items):
        return False
    return any(item["type"] in _RESULT_BLOCKS and item["type"] in item for item in items)


def _is_in_content(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        return message.role == "user" or context.native
    return not context.hints(part).get("beside")


def _content(**how: Any) -> Content:
    return Content(BLOCKS, hints_lists=True, takes=_is_in_content, **how)


def _turn_content(empty: str | None) -> Content:
    return _content(empty=empty, is_blocks=_has_no_references, otherwise=_odd_turn_content)


_CONTENT = _content(otherwise=_odd_content)
_RESULT = _content(otherwise=_odd_content, is_blocks=_are_blocks)


def _read_beside(message: Message, fields: Fields) -> Message:
    format = fields.context.format
    beside = [
        Unknown(
            format, data=fields.take(key, object), extras=extras_for(format, hints={"beside": key})
        )
        for key in _BESIDE
        if fields.data.get(key)
    ]
    return attrs.evolve(message, parts=(*message.parts, *beside)) if beside else message


def _read_turn(turn: Message, fields: Fields) -> Message:
    return _read_beside(read_further_keys(turn, fields), fields)


def _read_result(result: ToolMessage, fields: Fields) -> Message:
    if fields.data.get("is_error") is True:
        fields.ignore("is_error")
        fields.hint(flagged=True)
        result = attrs.evolve(result, is_error=True)
    return _read_beside(result, fields)


def _name(message: Message, context: WriteContext) -> str | None:
    if message.name:
        context.take(message, "name")
    return message.name or None


def _tool_name(result: Message, context: WriteContext) -> str | None:
    """A result's `name` is no longer a field, so only one that came with it has it."""
    return _name(result, context) if context.hints(result).get("named") else None


def _write_beside(message: Message, out: dict[str, Any], context: WriteContext) -> None:
    for part in message.parts:
        if type(part) is Unknown and (key := context.hints(part).get("beside")):
            context.take(part)
            out[key] = part.data


def _respell(message: Message, out: dict[str, Any], context: WriteContext) -> None:
    _write_beside(message, out, context)
    if type(blocks := out["content"]) is list:
        if not context.checking:  # Only the model's turn can hold a refusal.
            blocks = [
                {"type": "text", "text": block["refusal"]} if block.get("refusal") else block
                for block in blocks
            ]
        out["content"] = tidy_content(blocks, message, context)


def _respell_result(result: ToolMessage, out: dict[str, Any], context: WriteContext) -> None:
    _respell(result, out, context)
    if context.checking:
        hints = context.hints(result)
        if hints.get("flagged") and result.is_error:
            out["is_error"] = True
            context.take(result, "is_error")
        if hints.get("parsed") and type(out["content"]) is str:
            out["content"] = from_text(out["content"], out["content"])


def _is_legacy_result(result: ToolMessage, context: WriteContext) -> bool:
    """After an edit it goes by its call: only one that is in the legacy form has no id."""
    hints = context.hints(result)
    if result.tool_call_id:
        return bool(hints.get("with_id"))
    return bool(hints.get("legacy") or (result.name and context.format not in result.extras))


def _tidy(out: dict[str, Any]) -> None:
    """Spelling that a round trip keeps, but that the service refuses."""
    if out.get("tool_calls") == []:
        del out["tool_calls"]
    for call in out.get("tool_calls") or ():
        if "custom" not in call:
            call["type"], call["function"] = "function", {"arguments": "{}", **call["function"]}
    if out.get("function_call"):
        out["function_call"] = {"arguments": "{}", **out["function_call"]}
    if not any(map(out.get, ("content", "tool_calls", "function_call", "refusal", "audio"))):
        out["content"] = ""
