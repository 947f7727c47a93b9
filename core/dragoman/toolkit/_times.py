"""Times as logs spell them."""

from datetime import UTC, datetime
from typing import Any


def to_time(value: Any) -> datetime | None:
    """An aware time for ISO 8601 text or a Unix time, and None for anything else.

    Text without a zone is in UTC. A number's size tells seconds from milliseconds and finer units.
    """
    try:
        if type(value) is str:
            time = datetime.fromisoformat(value)
            return time if time.tzinfo else time.replace(tzinfo=UTC)
        if type(value) in (int, float) and value > 0:
            unit = next(unit for unit in (1, 10**3, 10**6, 10**9) if value < 1e11 * unit)
            return datetime.fromtimestamp(value / unit, UTC)
    except (ValueError, OverflowError, OSError, StopIteration):
        pass
    return None
