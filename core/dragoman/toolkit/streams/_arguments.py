"""A call's arguments, from servers that send pieces, or all so far, or all of it again."""

import itertools

from ..._model.json_text import from_text


class ArgumentText:
    """Passes each piece on at once, until one could also be a fresh start.

    From then on it holds them back. Pieces that are valid when simply joined are always joined.
    """

    __slots__ = ("_held", "_sent", "_size")

    def __init__(self) -> None:
        self._sent: list[str] = []
        self._held: list[str] = []
        self._size = 0

    @property
    def is_empty(self) -> bool:
        return not self._held and not any(map(str.strip, self._sent))

    @property
    def is_complete(self) -> bool:
        last = next((piece for piece in reversed(self._held or self._sent) if piece.strip()), "")
        return last.rstrip().endswith("}") and _is_object(self._best())

    def add(self, piece: str) -> str:
        """What may be passed on now."""
        if self._held or ("{" in piece and self._may_restart(piece)):
            self._held.append(piece)
            return ""
        self._sent.append(piece)
        self._size += len(piece)
        return piece

    def finish(self, whole: str | None) -> tuple[str, str]:
        """The arguments, and what of them wasn't passed on. `whole` is the closing event's."""
        sent, text = "".join(self._sent), self._best()
        if whole is not None and (not text.strip() or (not _is_object(text) and _is_object(whole))):
            text = whole
        if text.startswith(sent):
            return text, text[len(sent) :]
        return text, "" if sent.strip() else text

    def _may_restart(self, piece: str) -> bool:
        if not piece.lstrip().startswith("{"):
            return False
        if not self._size:
            return piece.strip() == "{}"  # Some servers open every call with it.
        if len(piece) >= self._size and piece.startswith("".join(self._sent)):
            return True
        return self.is_complete

    def _best(self) -> str:
        sent = "".join(self._sent)
        joined = sent + "".join(self._held)
        if not self._held or _is_object(joined):
            return joined
        # The last fresh start counts, if it gives all that came before it once more.
        pieces = [sent, *self._held] if sent else self._held
        starts = [at for at in range(1, len(pieces)) if pieces[at].lstrip()[:1] == "{"]
        for at in [*starts[:-9:-1], *starts[:1]]:
            again = "".join(pieces[at:])
            if _repeats(again, "".join(pieces[:at])) or _grows([*pieces[:at], again]):
                return again
        return joined


def _is_object(text: str) -> bool:
    return type(from_text(text)) is dict


def _repeats(again: str, earlier: str) -> bool:
    value = from_text(again)
    return type(value) is dict and from_text(earlier) in (value, {})


def _grows(pieces: list[str]) -> bool:
    return all(b.startswith(a) or a == "{}" for a, b in itertools.pairwise(pieces))
