"""Joins the text that a stream cut into several blocks, and cuts it again."""

from collections.abc import Iterator
from typing import Any, NamedTuple

# The blocks that a stream may cut. Each has its words under the key that is its type.
PROSE = ("text", "reasoning", "thinking")


class Joined(NamedTuple):
    place: int
    """The index of the piece that gives the block its other keys."""
    item: Any
    pieces: list[dict[str, Any]] | None = None
    """Each piece's `length` and form, for `cut_again`."""


def join_pieces(content: list[Any], is_streamed: bool) -> Iterator[Joined]:
    """`is_streamed` says that blocks without an `index` are pieces, as bare strings always are."""
    run: list[int] = []
    main: int | None = None  # At most one piece may have more than words, such as a signature.
    for index, item in enumerate(content):
        is_plain = _is_plain(item)
        if run and not (
            _continues(content[run[-1]], item, is_streamed) and (is_plain or main is None)
        ):
            yield _joined(content, run, main)
            run, main = [], None
        run.append(index)
        main = main if is_plain else index
    if run:
        yield _joined(content, run, main)


def _prose_kind(item: Any) -> str | None:
    if type(item) is str:
        return "text"
    kind = item.get("type") if type(item) is dict else None
    return kind if kind in PROSE and type(item.get(kind)) is str else None


def _is_plain(item: Any) -> bool:
    if type(item) is not dict:
        return True
    return all(key in ("type", "index", item.get("type")) for key in item if item[key] is not None)


def _continues(before: Any, item: Any, is_streamed: bool) -> bool:
    if _prose_kind(item) is None or _prose_kind(item) != _prose_kind(before):
        return False
    blocks = [piece for piece in (before, item) if type(piece) is dict]
    if any(block.get("annotations") or block.get("citations") for block in blocks):
        return False  # Citations vouch for their own block's words.
    if len(blocks) < 2:
        return True
    indexes = before.get("index"), item.get("index")
    return is_streamed if None in indexes else bool(indexes[0] == indexes[1])


def _joined(content: list[Any], run: list[int], main: int | None) -> Joined:
    if len(run) == 1:
        return Joined(run[0], content[run[0]])
    if main is None:
        main = next((index for index in run if type(content[index]) is dict), run[0])
    key = _prose_kind(content[main]) or ""
    texts, pieces = [], []
    for index in run:
        item = content[index]
        texts.append(item if type(item) is str else item[key])
        piece: dict[str, Any] = {"length": len(texts[-1])}
        if index == main:
            piece["main"] = True
        elif type(item) is dict:
            piece["block"] = {**item, key: ""}
        pieces.append(piece)
    return Joined(main, _with_words(content[main], "".join(texts)), pieces)


def _with_words(item: Any, words: str) -> Any:
    return words if type(item) is str else {**item, item["type"]: words}


def cut_again(block: Any, pieces: list[dict[str, Any]]) -> list[Any]:
    """The pieces that a block was read from, or the whole block if an edit changed its length."""
    if (key := _prose_kind(block)) is None:
        return [block]
    words = block if type(block) is str else block[key]
    if len(words) != sum(piece["length"] for piece in pieces):
        return [block]
    items, start = [], 0
    for piece in pieces:
        form = block if piece.get("main") else piece.get("block", "")
        items.append(_with_words(form, words[start : start + piece["length"]]))
        start += piece["length"]
    return items
