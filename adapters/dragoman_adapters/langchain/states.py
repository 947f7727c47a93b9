"""What LangGraph keeps a graph's state in: a snapshot, a checkpoint, and a saver's tuple."""

from typing import Any

from .keys import value_at


def state_key(document: dict[str, Any]) -> str | None:
    """The dotted key of the state in one of those."""
    if type(document.get("values")) is dict and document.get("next") is not None:
        return "values"
    for outer in ("", "checkpoint."):
        keys = f"{outer}channel_values", f"{outer}channel_versions"
        if all(type(value_at(document, key)) is dict for key in keys):
            return keys[0]
    return None


def is_internal(channel: Any) -> bool:
    """Whether a checkpoint's channel is the graph's bookkeeping, and no key of the user's."""
    return str(channel).startswith(("__", "branch:"))


def is_unstarted(document: dict[str, Any], key: str) -> bool:
    """Whether this is of a thread that is unknown, or whose first step has yet to run."""
    if key == "values":
        return not document[key] and "config" in document
    return all(map(is_internal, value_at(document, key.replace("values", "versions"))))
