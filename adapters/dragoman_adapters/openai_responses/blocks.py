"""One block or one of the model's items at a time, for formats that keep them in their messages."""

from dragoman import Part, Reasoning, ServerToolCall, ServerToolResult, ToolCall, WriteContext
from dragoman.toolkit import Custom, Fields, Table

from .builtin import read_builtin, read_server_result, write_builtin, write_server_result
from .calls import CALLS
from .content import CONTENT, write_content
from .kinds import BUILTIN_CALLS, BUILTIN_RESULTS, OPAQUE_TYPES, Item
from .reasoning import read_reasoning, write_reasoning

# The others stay opaque, unless `read_items` finds that a request for approval is the call.
READABLE_CALLS = frozenset(BUILTIN_CALLS) - OPAQUE_TYPES


def _read_whole(item: Fields, issuer: str) -> Part:
    return read_builtin(item, split=False)[0]


BLOCKS = Table(
    *CALLS.rows,
    Custom(None, {"type": "reasoning"}, read=read_reasoning),
    *[Custom(None, {"type": kind}, read=_read_whole) for kind in READABLE_CALLS],
    *[Custom(None, {"type": kind}, read=read_server_result) for kind in BUILTIN_RESULTS],
    *CONTENT.rows,
)


def read_block(block: Fields, *, issuer: str = "openai") -> Part:
    """The part for a block or an item. `issuer` is whose encrypted reasoning it would be.

    A hosted tool's item that also holds the outcome is one call, with the outcome in its extras.
    `read_items` gives that as a result.
    """
    part: Part = BLOCKS.read(block, issuer)
    return part


def write_block(part: Part, context: WriteContext) -> Item | None:
    """The block or item for a part, with its extras restored, or None if there is none for it."""
    if isinstance(part, ToolCall) and context.hints(part).get("type") not in BUILTIN_CALLS:
        return CALLS.write(part, context)
    if isinstance(part, ToolCall | ServerToolCall):
        return write_builtin(part, context)
    if isinstance(part, ServerToolResult):
        return write_server_result(part, context)
    if isinstance(part, Reasoning):
        return write_reasoning(part, context)
    return write_content(part, context)
