"""The blocks of a turn's content, both ways. A block's one key is its type."""

from collections.abc import Callable
from functools import partial
from typing import Any

from dragoman import (
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import (
    Arguments,
    Content,
    Custom,
    Fields,
    Key,
    Redundant,
    Shape,
    Table,
    from_text,
    to_text,
)

from ..common.block_turns import ID, Block
from .detect import BLOCK_KEYS, KINDS, UNNAMED
from .media import MEDIA_KINDS, read_media, write_media
from .reasoning import read_reasoning, write_reasoning
from .text import read_cited, read_guarded, read_search_result, write_text

_BY_HAND: dict[str, Callable[[Fields], Part | None]] = {
    "guardContent": read_guarded,
    "citationsContent": read_cited,
    "searchResult": read_search_result,
    **{kind: partial(read_media, kind=kind) for kind in MEDIA_KINDS},
}


def filled(data: dict[str, Any]) -> list[str]:
    """The keys that aren't null."""
    return [key for key, value in data.items() if value is not None]


def is_block(data: Block) -> bool:
    """Whether `read_block` knows this block. A `toolResult` is for `read_result`."""
    return data.get("type") is None and any(
        type(value) is (str if key == "text" else dict)
        for key, value in data.items()
        if key in BLOCK_KEYS and key != "toolResult"
    )


def is_result(data: Block) -> bool:
    """Whether this block is a result. In a user's turn it is that of the application's call."""
    return data.get("toolResult") is not None


def _kind_of(block: Fields) -> str:
    """A block's type, or "" for one that has no canonical part."""
    kinds = [key for key, value in block.data.items() if value is not None and key in KINDS]
    if len(kinds) > 1:
        block.fail(f"a block is one thing, but this has both {kinds[0]!r} and {kinds[1]!r}")
    return kinds[0] if kinds else ""


def _of_one_kind(node: Any, block: Fields) -> Any:
    _kind_of(block)
    return node


def read_other(block: Fields, issuer: str) -> Part:
    """The part for a block that no row reads."""
    if kind := _kind_of(block):
        block.child(kind)  # Fails if the value is no object.
    if kind == "reasoningContent":
        return read_reasoning(block, issuer) or block.unknown()
    reader = _BY_HAND.get(kind)
    return (reader and reader(block)) or block.unknown()


def _read_item(item: Fields, issuer: str) -> Part:
    """A result may also hold JSON, which is read as text."""
    if (value := item.data.get("json")) is None or _kind_of(item):
        return read_other(item, UNNAMED)
    item.ignore("json")
    spelling = "string" if type(value) is str else "value"
    return Text(to_text(value), extras=item.extras(json=spelling))


def _write_item(text: Text, context: WriteContext) -> Block | None:
    if not (spelling := context.hints(text).get("json")):
        return None
    value = text.text if spelling == "string" else from_text(text.text)
    return None if value is None else {"json": value}


def _is_in_result(part: Part, result: Message, context: WriteContext) -> bool:
    return (
        isinstance(part, Refusal | Unknown)
        or (isinstance(part, Media) and part.kind != "audio")
        or (context.checking and context.format in part.extras)
    )


def _is_served(part: Part, context: WriteContext) -> object:
    return context.hints(part).get("served")


def _results(cls: type[Any], content: Key | Content, **options: Any) -> tuple[Shape, ...]:
    """Only a failure is written with a `status`, as few models take one."""
    id = Key("tool_call_id", filled=True, write=lambda result, _: result.tool_call_id or "")
    keys = {"toolUseId": id, "content": content}
    options["read"] = _of_one_kind
    return (
        Shape(
            cls, {"toolResult": {**keys, "status": "error"}}, fixed={"is_error": True}, **options
        ),
        Shape(
            cls, {"toolResult": {**keys, "status": Redundant("success")}}, only="reading", **options
        ),
        Shape(cls, {"toolResult": keys}, **options),
    )


_WORDS = {"text": Key("text", need=True)}
_CALL = {"toolUseId": ID, "name": Key("name", need=True)}
_SERVER_CALL = {**_CALL, "input": Key("arguments", object), "type": Redundant("server_tool_use")}
_SERVED: dict[str, Any] = {"hints": {"served": True}, "when": _is_served}

_TEXT = Shape(
    Text,
    _WORDS,
    when=lambda text, context: not (text.extras and context.hints(text)),
    read=_of_one_kind,
)
_OTHERS: tuple[Shape | Custom, ...] = (
    Custom(Text, write=write_text),
    Shape(Refusal, _WORDS, only="writing"),
    Custom(Media, write=write_media),
    Custom(Reasoning, write=write_reasoning),
    Shape(ServerToolCall, {"toolUse": _SERVER_CALL}, read=_of_one_kind, **_SERVED),
    Shape(
        ToolCall,
        {"toolUse": {**_CALL, "input": Arguments(), "type": Redundant()}},
        read=_of_one_kind,
    ),
    # Outside a user's turn, a result is that of a tool which Bedrock ran.
    *_results(ServerToolResult, Key("output", list), **_SERVED),
)
_ITEMS = Table(_TEXT, Custom(Text, write=_write_item), *_OTHERS, otherwise=_read_item)
_RESULTS = _results(ToolMessage, Content(_ITEMS, strings=False, takes=_is_in_result))

BLOCKS = Table(_TEXT, *_OTHERS, otherwise=read_other)
USER_BLOCKS = Table(_TEXT, *_RESULTS, *_OTHERS, otherwise=read_other)


def read_block(block: Fields, issuer: str = UNNAMED) -> Part:
    """The part for one block. `issuer` is the maker of the model that signed it."""
    has_row = _kind_of(block) in ("text", "toolUse", "toolResult")
    part: Part = BLOCKS.read(block, issuer) if has_row else read_other(block, issuer)
    return part


def write_block(part: Part, context: WriteContext) -> Block | None:
    """The block for a part, with its extras restored, or None if there is none for it."""
    return BLOCKS.write(part, context)


def read_result(block: Fields) -> ToolMessage:
    """The message for a `toolResult`."""
    result: ToolMessage = USER_BLOCKS.read(block, UNNAMED)
    return result


def write_result(message: ToolMessage, context: WriteContext) -> Block:
    """The `toolResult` for a message, with its extras restored."""
    return USER_BLOCKS.write(message, context) or {}
