"""What generated readers call for anything but a usual value.

`kept` is one node's extras in the making. `at` is the keys that lead to a nested object.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

from ..._contract.fields import Fields
from ..._contract.read_context import ReadContext
from ..._model.errors import InvalidInputError, join_path
from ..._model.messages import Message
from ..._model.node import NOTHING

Kept = dict[str, Any]


def _shelf(kept: Kept, at: tuple[str, ...], name: str) -> dict[str, Any]:
    for step in at:
        kept = kept.setdefault("inner", {}).setdefault(step, {})
    shelf: dict[str, Any] = kept.setdefault(name, {})
    return shelf


def leftovers(
    kept: Kept, at: tuple[str, ...], data: Any, known: Collection[str], is_odd: bool
) -> bool:
    """Keep the keys that the row doesn't have, and say whether the object says more than it."""
    fields = None
    for key in data:
        if key not in known:
            fields = fields or _shelf(kept, at, "fields")
            fields[key] = value = data[key]
            if value is not None:
                is_odd = True
    return is_odd


def unusual(
    read: Callable[[Fields], Any], kept: Kept, at: tuple[str, ...], data: Any, context: ReadContext
) -> tuple[Any, Kept]:
    """The value that `read` takes from the object, and `kept` with what it notes on spelling."""
    fields = Fields(data, context)
    try:
        value = read(fields)
    except InvalidInputError as error:
        error.path = join_path(".".join(at), error.path)
        raise
    fields.ignore(*data)
    return value, _merged(kept, at, fields.extras().get(context.format, NOTHING))


def amended(
    amend: Callable[[Any, Fields], Any] | None,
    node: Any,
    data: dict[str, Any],
    taken: Collection[str],
    context: ReadContext,
) -> Any:
    """The node once `amend` has seen the keys that its row didn't take."""
    format = context.format
    fields = Fields(data, context)
    fields.ignore(*taken, *node.extras.get(format, NOTHING).get("blank", ()))
    if amend:
        node = amend(node, fields)
    if isinstance(node, Message):
        fields.refuse_strays()
    if not amend:
        return node
    kept = dict(node.extras.get(format, NOTHING))
    if earlier := {k: v for k, v in kept.pop("fields", NOTHING).items() if k not in data}:
        kept["fields"] = earlier
    whole = _merged(kept, (), fields.extras().get(format, NOTHING))
    # The node is new, and a notice may be on it already, so it isn't replaced by a copy.
    object.__setattr__(node, "extras", {format: whole} if whole else NOTHING)
    return node


def _merged(kept: Kept, at: tuple[str, ...], more: Mapping[str, Any]) -> Kept:
    for shelf, values in more.items():
        for key, value in values.items():
            if shelf == "inner":
                kept = _merged(kept, (*at, key), value)
            else:
                _shelf(kept, () if shelf == "hints" else at, shelf)[key] = value
    return kept
