"""For frameworks that store a model's text in the pieces in which it came, and show it joined.

The pieces read as one `Text`. Its hint `cuts` has their lengths, and its extras have each one's.
"""

from collections.abc import Callable, Sequence
from typing import Any

from dragoman import Part, Text, WriteContext
from dragoman.toolkit import extras_for

__all__ = ["join_pieces", "write_pieces"]

Block = dict[str, Any]


def join_pieces(parts: Sequence[Part], format: str, is_piece: Callable[[Text], bool]) -> list[Part]:
    """`parts`, with each row of pieces as one text. Signed and cited texts keep their bounds."""
    rows: list[list[Text] | Part] = []
    for part in parts:
        if not isinstance(part, Text) or part.signature or part.citations or not is_piece(part):
            rows.append(part)
        elif rows and isinstance(rows[-1], list) and not _is_new_paragraph(rows[-1][-1], part):
            rows[-1].append(part)
        else:
            rows.append([part])
    return [_joined(row, format) if isinstance(row, list) else row for row in rows]


def _is_new_paragraph(before: Text, after: Text) -> bool:
    """A cut between two sentences would have left their space in one of the pieces."""
    return before.text.endswith((".", "!", "?", ":")) and after.text[:1].isupper()


def _joined(row: list[Text], format: str) -> Text:
    if len(row) == 1:
        return row[0]
    inner = {f"piece_{place}": piece.extras for place, piece in enumerate(row) if place}
    hints = {"cuts": [len(piece.text) for piece in row]}
    extras = extras_for(format, row[0].extras, inner=inner, hints=hints)
    return Text("".join([piece.text for piece in row]), extras=extras)


def write_pieces(
    part: Part,
    block: Block,
    key: str,
    context: WriteContext,
    restore: Callable[[Part, Block], object],
) -> list[Block]:
    """Restore `block`, and cut its text under `key` as it was. An edited text stays whole."""
    cuts = context.hints(part).get("cuts", ())
    if not cuts or not isinstance(part, Text):
        restore(part, block)
        return [block]
    later = {f"piece_{place}": dict(block) for place in range(1, len(cuts))}
    block |= later
    restore(part, block)
    pieces = [block, *[block.pop(name) for name in later]]
    if sum(cuts) != len(part.text) or part.citations or part.signature:
        return [block]
    start = 0
    for piece, length in zip(pieces, cuts, strict=True):
        piece[key] = part.text[start : start + length]
        start += length
    return pieces
