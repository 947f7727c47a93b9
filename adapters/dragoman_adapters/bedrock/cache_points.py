"""A cache point is a block, but says nothing: it travels in the extras of its neighbour."""

from dragoman.toolkit import Fields

from ..common.block_turns import Block, filled
from .media import KINDS

_BEFORE, _AFTER = "cachePoint before", "cachePoint after"


def fold(blocks: list[Fields]) -> list[Fields]:
    """The blocks without the cache points that a neighbour can carry."""
    if not any("cachePoint" in block.data for block in blocks):
        return blocks
    kept: list[Fields] = []
    for index, block in enumerate(blocks):
        if filled(block.data) != ["cachePoint"]:
            kept.append(block)
        elif index and _can_carry(blocks[index - 1]):
            blocks[index - 1].leave(_AFTER, block.data)
        elif index + 1 < len(blocks) and _can_carry(blocks[index + 1]):
            blocks[index + 1].leave(_BEFORE, block.data)
        else:
            kept.append(block)
    return kept


def _can_carry(block: Fields) -> bool:
    """Only a block that is sure to be understood: an unknown one has no extras."""
    keys = filled(block.data)
    if len(keys) == 1 and keys[0] in KINDS:
        media = block.data[keys[0]]
        source = media.get("source") if type(media) is dict else None
        return type(source) is dict and filled(source) in (["bytes"], ["s3Location"], ["text"])
    return not {"text", "toolUse", "toolResult"}.isdisjoint(keys)


def unfold(blocks: list[Block]) -> list[Block]:
    spread: list[Block] = []
    for block in blocks:
        if _BEFORE in block:
            spread.append(block.pop(_BEFORE))
        spread.append(block)
        if _AFTER in block:
            spread.append(block.pop(_AFTER))
    return spread
