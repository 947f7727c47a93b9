"""A cache point is a block, but says nothing: it travels in the extras of its neighbour."""

from dragoman.toolkit import Fields

from .._turns.adapter import Block

_BEFORE, _AFTER = "cachePoint before", "cachePoint after"


def fold(blocks: list[Fields]) -> list[Fields]:
    """The blocks without the cache points that a neighbour can carry."""
    if not any("cachePoint" in block.data for block in blocks):
        return blocks
    kept: list[Fields] = []
    for index, block in enumerate(blocks):
        if list(block.data) != ["cachePoint"]:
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
    if len(block.data) != 1:
        return False
    ((key, value),) = block.data.items()
    if key in ("image", "document", "video", "audio"):
        source = value.get("source") if type(value) is dict else None
        return (
            type(source) is dict
            and len(source) == 1
            and bool(source.get("bytes") or source.get("s3Location"))
        )
    return key in ("text", "toolUse", "toolResult") and value is not None


def unfold(blocks: list[Block]) -> list[Block]:
    spread: list[Block] = []
    for block in blocks:
        if _BEFORE in block:
            spread.append(block.pop(_BEFORE))
        spread.append(block)
        if _AFTER in block:
            spread.append(block.pop(_AFTER))
    return spread
