"""The kinds of document that a format comes in: a request, a response, a stream, a log."""

from collections.abc import Callable, Iterable
from typing import Any

from .._model.messages import Conversation
from .lazy import Deferred
from .match import Match
from .read_context import ReadContext
from .sample import Sample


class Document:
    """One kind of document. Detection, `is_fragment` and the choice of reader follow from it.

    An input is this kind if it has one of `keys`, and `when` agrees. The keys are looked for in
    a lone object or a list's items, and in the list `under` a key such as `messages`. A kind
    without keys is for input that has none, such as a list of strings.

    `match` is how sure that makes the format: a level of `Match`, or a function that judges the
    sample. `read(data, context)` gives one conversation or several. `lines` says that a file
    may have this document's items one a line; it can be a function that judges a line.

    `log` judges a line too, and stands for `when` and `lines`. A file that has such a line near
    its start is one document, whatever its other lines are. Those that are no JSON give notices.

    A stream of deltas has a `decoder` in place of `read`, and can then be translated live.
    """

    __slots__ = ("_decoder", "keys", "lines", "log", "match", "name", "read", "under", "when")

    def __init__(
        self,
        name: str,
        read: Callable[[Any, ReadContext], Conversation | Iterable[Conversation]] | None = None,
        *,
        decoder: Any = None,
        keys: Iterable[str] = (),
        under: str = "",
        when: Callable[[Sample], object] | None = None,
        match: float | Callable[[Sample], Match | None] = Match.MARKED,
        lines: bool | Callable[[dict[str, Any]], object] = False,
        log: Callable[[dict[str, Any]], object] | None = None,
    ) -> None:
        if isinstance(keys, str):
            raise TypeError(f"keys is a collection of keys, such as [{keys!r}]")
        if read is None and decoder is None:
            raise TypeError("a document needs a `read` or a `decoder`")
        if log is not None:
            when, lines = when or (lambda sample: any(map(log, sample.items))), log
            match = Match.CERTAIN if match == Match.MARKED else match
        self.log: Callable[[dict[str, Any]], object] | None = log
        self.name: str = name
        self.read: Callable[[Any, ReadContext], Conversation | Iterable[Conversation]] = (
            read or self._read_stream
        )
        self._decoder = decoder
        self.keys: frozenset[str] = frozenset(keys)
        self.under: str = under
        self.when: Callable[[Sample], object] | None = when
        self.match: Match | Callable[[Sample], Match | None] = (
            match if callable(match) else Match(match, f"its {name}")
        )
        self.lines: bool | Callable[[dict[str, Any]], object] = lines

    @property
    def decoder(self) -> Any:
        """A stream's `Decoder` class, or None."""
        return self._decoder.load() if isinstance(self._decoder, Deferred) else self._decoder

    def _read_stream(self, data: Any, context: ReadContext) -> Iterable[Conversation]:
        found: Iterable[Conversation] = self.decoder.read(data, context)
        return found

    def __repr__(self) -> str:
        return f"Document({self.name!r}, keys={sorted(self.keys)})"


def with_keys_of(sample: Sample, documents: Iterable[Document]) -> list[Document]:
    """The kinds that the input may be, going by its keys alone."""
    return [document for document in documents if _has_keys(sample, document)]


def document_for(sample: Sample, documents: Iterable[Document]) -> Document | None:
    """The first kind that the input is."""
    for document in documents:
        if _has_keys(sample, document) and (document.when is None or document.when(sample)):
            return document
    return None


def match_among(documents: Iterable[Document], sample: Sample) -> Match | None:
    """The answer of the first kind that the input is, among those that have its keys."""
    for document in documents:
        if document.when is None or document.when(sample):
            return document.match if isinstance(document.match, Match) else document.match(sample)
    return None


def _has_keys(sample: Sample, document: Document) -> bool:
    keys, under = document.keys, document.under
    if not keys:
        return not sample.keys
    return not keys.isdisjoint(sample.keys) or (
        under in sample.top and not keys.isdisjoint(sample.inner(under).keys)
    )
