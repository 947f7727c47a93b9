"""Turns, and the cache points among their blocks."""

from collections.abc import Callable, Iterable
from typing import Any

from dragoman import Message, ReadContext, WriteContext
from dragoman.toolkit import Custom, Fields, Shape, Table

from ..common.block_turns import Block
from ..common.block_turns import History as SharedHistory
from ..common.block_turns.caching import AFTER, BEFORE
from .blocks import BLOCKS, USER_BLOCKS, filled, read_other
from .media import MEDIA_KINDS


class TurnBlocks(Table):
    """A turn's blocks. A cache point says nothing, so it is kept in a neighbour's extras.

    `amend(node, block, context)` may change each written block, once its extras are restored.
    """

    def __init__(
        self, *rows: Shape | Custom, amend: Callable[[Any, Block, WriteContext], None] | None = None
    ) -> None:
        super().__init__(*rows, otherwise=read_other)
        self._amend = amend

    def read_all(
        self, items: Iterable[Any], context: ReadContext, path: str = "", issuer: str = ""
    ) -> tuple[Any, ...]:
        for item in items:
            if type(item) is dict and "cachePoint" in item:
                blocks = [Fields(block, context, path, n) for n, block in enumerate(items)]
                return tuple(self.read(block, issuer) for block in _fold(blocks))
        return Table.read_all(self, items, context, path, issuer)

    def write_all(
        self,
        nodes: Iterable[Any],
        context: WriteContext,
        takes: Callable[[Any, Any, WriteContext], object] | None = None,
        message: Any = None,
    ) -> list[Any]:
        if self._amend is None:
            blocks = Table.write_all(self, nodes, context, takes, message)
        else:
            blocks = []
            for node in nodes:
                for block in Table.write_all(self, [node], context, takes, message):
                    self._amend(node, block, context)
                    blocks.append(block)
        for node in nodes:
            if node.extras:
                return with_cache_points(blocks)
        return blocks


class History(SharedHistory):
    """Converse refuses two user turns in a row, so they stay apart only in an unrepaired copy."""

    def __init__(self, blocks: TurnBlocks, user_blocks: TurnBlocks) -> None:
        super().__init__(blocks, user_blocks, strings=False)

    def joins(self, group: list[Message], message: Message, context: WriteContext) -> bool:
        if context.checking and context.hints(message).get("apart"):
            return False
        return (type(group[-1]), type(message)) in self.together


HISTORY = History(TurnBlocks(*BLOCKS.rows), TurnBlocks(*USER_BLOCKS.rows))


def _fold(blocks: list[Fields]) -> list[Fields]:
    """The blocks without the cache points that a neighbour can carry."""
    kept: list[Fields] = []
    for index, block in enumerate(blocks):
        if filled(block.data) != ["cachePoint"]:
            kept.append(block)
        elif index and _can_carry(blocks[index - 1]):
            blocks[index - 1].leave(AFTER, block.data)
        elif index + 1 < len(blocks) and _can_carry(blocks[index + 1]):
            blocks[index + 1].leave(BEFORE, block.data)
        else:
            kept.append(block)
    return kept


def _can_carry(block: Fields) -> bool:
    """Only a block that is sure to be understood: an unknown one has no extras."""
    keys = filled(block.data)
    if len(keys) == 1 and keys[0] in MEDIA_KINDS:
        media = block.data[keys[0]]
        source = media.get("source") if type(media) is dict else None
        return type(source) is dict and filled(source) in (["bytes"], ["s3Location"], ["text"])
    return not {"text", "toolUse", "toolResult"}.isdisjoint(keys)


def with_cache_points(blocks: list[Block]) -> list[Block]:
    spread: list[Block] = []
    for block in blocks:
        if BEFORE in block:
            spread.append(block.pop(BEFORE))
        spread.append(block)
        if AFTER in block:
            spread.append(block.pop(AFTER))
    return spread
