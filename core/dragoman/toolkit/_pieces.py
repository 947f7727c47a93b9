"""Strings that a stream sends in pieces. Joining each only once keeps a long stream linear."""

from typing import Any


class Pieces(list[str]):
    """A string in the making."""


def append(owner: dict[Any, Any], key: Any, piece: str) -> None:
    """Add a piece to the string under `key`, which may have come whole or not at all."""
    old = owner.get(key)
    if type(old) is not Pieces:
        old = owner[key] = Pieces([old] if type(old) is str else [])
    old.append(piece)


def finished(value: Any) -> Any:
    """JSON data, with all the `Pieces` in it joined."""
    if type(value) is Pieces:
        return "".join(value)
    if type(value) is dict:
        return {key: finished(item) for key, item in value.items()}
    return [finished(item) for item in value] if type(value) is list else value
