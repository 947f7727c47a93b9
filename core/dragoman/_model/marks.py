"""What a data set says about learning an answer. It stays where data sets put it.

A turn's weight is a key that its reader left in the extras. A label and a rejected answer are
columns of `metadata`.
"""

from collections.abc import Mapping
from typing import Any

from .json_text import from_text
from .messages import AIMessage
from .node import NOTHING, Node

_WEIGHTS = ("weight", "loss_weight", "loss", "train", "training", "label")
_LABELS = ("label", "kto_tag", "weight")
_REJECTED = ("rejected", "rejected_response", "rejected_messages")


def turn_weights(turn: Node) -> dict[str, float]:
    """The weights on a model's turn, each under its name for `WriteContext.take`."""
    if not isinstance(turn, AIMessage):
        return {}
    return {
        f"{format}.{key}": int(value) if value in (0, 1) else value
        for format, kept in turn.extras.items()
        for key, given in kept.get("fields", NOTHING).items()
        if key in _WEIGHTS and (value := _weight(key, given)) is not None
    }


def _weight(key: str, given: Any) -> float | None:
    """A CSV file's cell is text. A turn's label counts only as false: a number may be a class."""
    value = from_text(given.strip().lower()) if type(given) is str else given
    if key == "label":
        return 0 if value is False else None
    return value if isinstance(value, int | float) else None


def bad_label(metadata: Mapping[str, Any]) -> str | None:
    """The column that labels the answer as bad, if any does."""
    return next((key for key in _LABELS if is_false(metadata.get(key))), None)


def is_false(value: Any) -> bool:
    """Whether this is false, as data or as a spreadsheet's cell spells it."""
    return value.strip().lower() in ("false", "0", "0.0") if type(value) is str else value == 0


def rejected_column(metadata: Mapping[str, Any]) -> str | None:
    """The column that holds a rejected answer, if any does."""
    for key in _REJECTED:
        if type(value := metadata.get(key)) in (str, list, dict) and value:
            return key
    return None
