"""Small values that logs' records have in common."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from dragoman import Media, Part, Text, Usage
from dragoman.toolkit import Fields, media_kind, to_time


def take_time(record: Fields, key: str = "timestamp") -> datetime | None:
    """The time under `key`. A value that is no time stays in the record."""
    if (time := to_time(record.data.get(key))) is not None:
        record.ignore(key)
    return time


def kept(record: Fields) -> Mapping[str, Any]:
    """Extras with all that wasn't taken of a record and its children. Call it last."""
    return record.extras(record.rest())


def read_mcp_block(block: Fields) -> Part:
    """The part for a block of text, image or sound as MCP spells them, or else an unknown one."""
    kind = block.take("type", str)
    if kind == "text":
        return Text(block.need("text", str), extras=kept(block))
    if kind not in ("image", "audio"):
        return block.unknown()
    media_type, data = block.need("mimeType", str), block.need("data", str)
    return Media(media_kind(media_type), media_type=media_type, data=data, extras=kept(block))


def token_usage(
    asked: int | None,
    answered: int | None,
    *,
    cached: int | None = None,
    cache_write: int | None = None,
    reasoning: int | None = None,
    cost: float | None = None,
    cache_apart: bool = False,
) -> Usage | None:
    """A `Usage`, or None without counts. With `cache_apart`, `asked` leaves out the cache's."""
    if asked is None and answered is None and cost is None:
        return None
    if cache_apart and asked is not None:
        asked += (cached or 0) + (cache_write or 0)
    return Usage(
        asked,
        output_tokens=answered,
        cached_tokens=cached,
        cache_write_tokens=cache_write,
        reasoning_tokens=reasoning,
        cost=cost,
    )
