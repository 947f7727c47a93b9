"""Makes and reads extras where there is no `Fields` or `WriteContext` to do it."""

from collections.abc import Callable, Mapping
from typing import Any

from .._model.node import NOTHING, Extras, Node

_BY_KEY = ("fields", "blank", "absent", "inner", "columns")


def extras_for(
    format: str,
    base: Extras = NOTHING,
    *,
    hints: Mapping[str, Any] = NOTHING,
    leftovers: Mapping[str, Any] = NOTHING,
    aside: Mapping[str, Any] = NOTHING,
    inner: Mapping[str, Extras] = NOTHING,
) -> Extras:
    """Extras that hold what `base` does, and more for `format`.

    `hints` and `aside` are as in `Fields.extras`. `WriteContext.restore` writes `leftovers` back
    as keys of the node's object, and each of `inner`, another object's extras, under its key.
    """
    kept = dict(base.get(format, NOTHING))
    if inner:
        inner = {key: extras[format] for key, extras in inner.items() if format in extras}
    shelves = (("fields", leftovers), ("inner", inner), ("aside", aside), ("hints", hints))
    for shelf, more in shelves:
        if more:
            kept[shelf] = {**kept.get(shelf, NOTHING), **more}
    return {**base, format: kept} if kept else base


def hints_of(node: Node, format: str) -> Mapping[str, Any]:
    """The hints that the reader of `format` left on a node."""
    hints: Mapping[str, Any] = node.extras.get(format, NOTHING).get("hints", NOTHING)
    return hints


def leftovers_of(
    node: Node, format: str, *inside: str, aside: bool = False, nested: bool = False
) -> Mapping[str, Any]:
    """The keys that the reader of `format` didn't take, and with `aside` those it set aside too.

    `inside` leads to a nested object's, and `nested` includes those under their keys.
    """
    kept = node.extras.get(format, NOTHING)
    for key in inside:
        kept = kept.get("inner", NOTHING).get(key, NOTHING)
    leftovers: Mapping[str, Any] = kept.get("fields", NOTHING)
    for key in kept.get("inner", ()) if nested else ():
        if left := leftovers_of(node, format, *inside, key, nested=True):
            leftovers = {**leftovers, key: left}
    return {**leftovers, **kept.get("aside", NOTHING)} if aside else leftovers


def extras_without(
    format: str, base: Extras, is_unwanted: Callable[[str], bool], *inside: str
) -> Extras:
    """Extras that no longer write back the unwanted keys. `inside` leads to a nested object's.

    The removal isn't reported: that is up to the step that asks for it.
    """
    if format not in base:
        return base
    return {**base, format: _without(base[format], is_unwanted, inside)}


def _without(
    kept: Mapping[str, Any], is_unwanted: Callable[[str], bool], inside: tuple[str, ...]
) -> Mapping[str, Any]:
    if not inside:
        return {
            shelf: {k: v for k, v in held.items() if not (shelf in _BY_KEY and is_unwanted(k))}
            for shelf, held in kept.items()
        }
    key, inner = inside[0], kept.get("inner", NOTHING)
    if key not in inner:
        return kept
    return {**kept, "inner": {**inner, key: _without(inner[key], is_unwanted, inside[1:])}}
