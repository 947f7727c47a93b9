"""Strings that a stream sends in pieces. Joining each only once keeps a long stream linear."""

from typing import Any

__all__ = ["Pieces", "with_pieces_joined"]


class Pieces(list[str]):
    """The pieces of one string so far."""


def with_pieces_joined(value: Any) -> Any:
    """JSON data, with all the `Pieces` in it joined."""
    if type(value) is Pieces:
        return "".join(value)
    if type(value) is dict:
        return {key: with_pieces_joined(item) for key, item in value.items()}
    return [with_pieces_joined(item) for item in value] if type(value) is list else value
