"""A message's time as ISO 8601 text, both ways."""

from datetime import datetime
from typing import Any

from dragoman import Message, WriteContext
from dragoman.toolkit import Fields, to_time


def read_time(owner: Fields, key: str) -> datetime | None:
    """Take the time under `key`. What is no time stays in the extras."""
    if time := to_time(owner.data.get(key)):
        owner.spelling(key)
    return time


def write_time(
    message: Message, out: dict[str, Any], key: str, context: WriteContext
) -> dict[str, Any]:
    """Call it after `restore`, so that a time that wasn't edited stays as it was spelt."""
    if message.time:
        context.take(message, "time")
        if to_time(out.get(key)) != message.time:
            out[key] = message.time.isoformat()
    return out
