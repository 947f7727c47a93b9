"""`toolResult` blocks, both ways."""

from typing import Any

from dragoman import Media, Part, Refusal, Text, ToolMessage, Unknown, WriteContext
from dragoman.toolkit import Fields, from_text, to_text

from ..common.block_turns import Block, read_id
from .blocks import failure, kind_of, read_block, write_block


def is_result(data: Block) -> bool:
    """Whether this block is a result. In a user's turn it is that of the application's call."""
    return data.get("toolResult") is not None


def read_result(block: Fields, **hints: Any) -> ToolMessage:
    """The message for a `toolResult`. `hints` join its own."""
    result = block.child(kind_of(block))
    id, failed = read_id(result, "toolUseId"), failure(result)
    parts = [_read_item(item) for item in result.each("content")]
    result.absent(content=[])
    return ToolMessage(parts, tool_call_id=id, is_error=failed, extras=block.extras(**hints))


def _read_item(item: Fields) -> Part:
    if (value := item.data.get("json")) is None or kind_of(item):
        return read_block(item)
    item.ignore("json")
    spelling = "string" if type(value) is str else "value"
    return Text(to_text(value), extras=item.extras(json=spelling))


def _write_item(part: Part, context: WriteContext) -> Block | None:
    if isinstance(part, Text) and (spelling := context.hints(part).get("json")):
        value = part.text if spelling == "string" else from_text(part.text)
        if value is not None:
            return context.restore(part, {"json": value})
    return write_block(part, context)


def write_result(message: ToolMessage, context: WriteContext) -> Block:
    """The `toolResult` for a message. Only a failure gets a `status`, as few models take one."""
    written = [
        _write_item(part, context)
        for part in message.parts
        if isinstance(part, Text | Refusal | Unknown)
        or (isinstance(part, Media) and part.kind != "audio")
        or (context.checking and context.format in part.extras)
    ]
    content = [block for block in written if block is not None]
    result = {"toolUseId": message.tool_call_id or "", "content": content}
    if message.is_error:
        result["status"] = "error"
    return context.restore(message, {"toolResult": result})
