"""Numbers and times as people read them."""

from datetime import datetime


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def moment(time: datetime) -> str:
    """In the zone that the source gave."""
    return time.isoformat(" ", "seconds").replace("+00:00", " UTC")


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{round(seconds, 1):g} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def dollars(cost: float) -> str:
    return f"${cost:,.2f}" if cost >= 1 or not cost else f"${cost:.6f}".rstrip("0").ljust(5, "0")
