"""`tool_result` blocks, both ways."""

from typing import Any

from dragoman import Media, Message, Part, Refusal, Text, ToolMessage, Unknown, WriteContext
from dragoman.toolkit import Fields

from .._turns.adapter import Block
from .._turns.values import read_id
from .blocks import read_block, restored, write_block


def is_result(data: Block) -> bool:
    """Whether this block is the result of a call that the application ran."""
    return data.get("type") == "tool_result"


def read_result(block: Fields, **hints: Any) -> ToolMessage:
    """The message for a `tool_result`. `hints` join its own."""
    block.ignore("type")
    id = read_id(block, "tool_use_id")
    parts: list[Part]
    if type(block.data.get("content")) is str:
        parts = [Text(text)] if (text := block.take("content", str)) else []
    else:
        parts = [read_block(item) for item in block.each("content")]
        block.absent(content="")
        hints["list"] = bool(parts)
    failed, status = bool(block.take("is_error", bool)), block.data.get("status")
    if status == "running":
        hints["running"] = True
    elif status in ("completed", "failed") and not failed:
        block.ignore("status")
        hints["status"], failed = True, status == "failed"
    return ToolMessage(parts, tool_call_id=id, is_error=failed, extras=block.extras(**hints))


def write_result(message: ToolMessage, context: WriteContext) -> Block:
    """The `tool_result` for a message, with its extras restored."""
    written = [
        write_block(part, context)
        for part in message.parts
        if isinstance(part, Text | Refusal | Media | Unknown)
        or (context.checking and context.format in part.extras)
    ]
    content = content_of([block for block in written if block is not None], message, context)
    block = {"type": "tool_result", "tool_use_id": message.tool_call_id or "", "content": content}
    if context.hints(message).get("status"):
        block["status"] = "failed" if message.is_error else "completed"
    elif message.is_error:
        block["is_error"] = True
    return restored(message, block, context)


def content_of(blocks: list[Block], message: Message, context: WriteContext) -> Any:
    """A lone text is written as a string, unless it came as a list."""
    if len(blocks) == 1 and len(only := blocks[0]) == 2 and only.get("type") == "text":
        return blocks if context.hints(message).get("list") else only["text"]
    return blocks or ""
