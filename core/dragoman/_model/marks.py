"""What a data set says about learning an answer. It stays where data sets put it.

A turn's weight is a key that its reader left in the extras. A label and a rejected answer are
columns of `metadata`.
"""

from collections.abc import Mapping
from typing import Any

from .messages import AIMessage
from .node import NOTHING, Node

_WEIGHTS = ("weight", "loss_weight", "loss", "train", "training")
_LABELS = ("label", "kto_tag")
_REJECTED = ("rejected", "rejected_response", "rejected_messages")


def turn_weights(turn: Node) -> dict[str, float]:
    """The weights on a model's turn, each under its name for `WriteContext.take`."""
    if not isinstance(turn, AIMessage):
        return {}
    return {
        f"{format}.{key}": int(value) if value in (0, 1) else value
        for format, kept in turn.extras.items()
        for key in _WEIGHTS
        if isinstance(value := kept.get("fields", NOTHING).get(key), int | float)
    }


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
