"""A candidate's grounding and recitations as the citations of its text, and the reverse."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

import attrs

from dragoman import Citation, Part, Text, WriteContext
from dragoman.toolkit import Fields, extras_for, without_nulls

from .chunks import split_chunks

_SOURCES = ("web", "retrievedContext", "maps", "image")
_SEGMENT_KEYS = ("startIndex", "endIndex", "partIndex", "text")
_CITATION_KEYS = ("uri", "sourceUri", "title", "text", "startIndex", "endIndex")
# How many parts are tried for a segment that doesn't name its own. The limit keeps reading linear.
_MAX_TRIES = 16

_Source = tuple[Fields, dict[str, Any]]
"""A source, and the keys that stand beside it."""


def add_citations(parts: Sequence[Part], candidate: Fields) -> Sequence[Part]:
    texts = {index: part for index, part in enumerate(parts) if isinstance(part, Text)}
    if not texts or candidate.data.keys().isdisjoint(("groundingMetadata", "citationMetadata")):
        return parts
    format = candidate.context.format
    answer = _Answer(parts, format)
    found: dict[int, list[Citation]] = {}
    for segment, sources in (*_grounded(candidate), *_recited(candidate)):
        index, start, end = answer.place(segment)
        for source, beside in sources:
            citation = Citation(
                source.take("uri", str) or source.take("sourceUri", str),
                title=source.take("title", str),
                text=source.take("text", str),
                start=start,
                end=end,
                extras=extras_for(format, aside=beside | _without(source.data, _CITATION_KEYS)),
            )
            found.setdefault(index, []).append(citation)
    cited = list(parts)
    for index, citations in found.items():
        cited[index] = attrs.evolve(texts[index], citations=citations)
    return cited


def write_grounding(
    parts: Sequence[Part], context: WriteContext, *, by_part: bool
) -> dict[str, Any]:
    """A candidate's keys for the citations. Bytes count from each part's start, or the answer's."""
    sources: list[Any] = []
    supports, origin = [], 0
    for index, part in enumerate(parts):
        if not isinstance(part, Text):
            continue
        if all(citation.url for citation in part.citations):
            context.take(part, "citations")
            for cited in part.citations:
                start = origin + _size(part.text[: cited.start or 0])
                text = part.text[cited.start : cited.end]
                segment = {"startIndex": start, "endIndex": start + _size(text), "text": text}
                segment |= {"partIndex": index} if by_part else {}
                supports.append({"segment": segment, "groundingChunkIndices": [len(sources)]})
                source = without_nulls({"uri": cited.url, "title": cited.title, "text": cited.text})
                sources.append({"retrievedContext" if cited.text else "web": source})
        origin += 0 if by_part else _size(part.text)
    grounding = {"groundingChunks": sources, "groundingSupports": supports}
    return {"groundingMetadata": grounding} if sources else {}


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _without(data: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in data.items() if key not in keys}


def _source(chunk: Fields) -> _Source:
    key = next((key for key in _SOURCES if key in chunk.data), None)
    return (chunk.one(key), _without(chunk.data, [key])) if key else (chunk, {})


def _grounded(candidate: Fields) -> Iterator[tuple[Fields | None, list[_Source]]]:
    grounding = candidate.child("groundingMetadata")
    sources = list(map(_source, grounding.each("groundingChunks")))
    unused, left = dict(enumerate(sources)), []
    for support in grounding.each("groundingSupports"):
        segment = Fields(support.take("segment", dict) or {}, support, "segment")
        numbers = support.take("groundingChunkIndices", list) or []
        if any(type(number) is not int for number in numbers):
            support.fail("expected whole numbers", "groundingChunkIndices")
        known = [number for number in numbers if 0 <= number < len(sources)]
        for number in known:
            unused.pop(number, None)
        yield segment, [sources[number] for number in known]
        has_more = support.rest() or _without(segment.data, _SEGMENT_KEYS)
        if has_more or not numbers or known != numbers:
            left.append(support.data)
    grounding.leave("groundingSupports", left)
    yield None, list(unused.values())


def _recited(candidate: Fields) -> Iterator[tuple[Fields | None, list[_Source]]]:
    recited = candidate.child("citationMetadata")
    for source in (*recited.each("citations"), *recited.each("citationSources")):
        yield source, [(source, {})]


class _Answer:
    """A turn's texts end to end, indexed to turn Gemini's byte offsets into characters."""

    def __init__(self, parts: Sequence[Part], format: str) -> None:
        texts = {index: part.text for index, part in enumerate(parts) if isinstance(part, Text)}
        self._text = "".join(texts.values())
        self._indexes = list(texts)
        self._starts = list(accumulate(map(len, texts.values()), initial=0))
        self._bytes = list(accumulate(map(_size, self._text), initial=0))
        self._origins: dict[int, int] = {}  # The byte at which each of Gemini's own parts starts.
        position = 0
        for number, chunk in enumerate(c for part in parts for c in split_chunks(part, format)):
            if isinstance(chunk, Text):
                self._origins[number] = self._bytes[position]
                position += len(chunk.text)
        self._likely = list(self._origins.values())[:_MAX_TRIES]

    def place(self, segment: Fields | None) -> tuple[int, int | None, int | None]:
        """The part that a segment is in, and its span in characters.

        Gemini counts from the start of a part, or in a stream from that of the whole answer.
        """
        if segment is not None and (end := segment.take("endIndex", int)) is not None:
            start, quoted = segment.take("startIndex", int) or 0, segment.take("text", str)
            named = self._origins.get(segment.take("partIndex", int) or 0, 0)
            for origin in (named, *self._likely) if 0 <= start <= end else ():
                if span := self._span(origin + start, origin + end, quoted):
                    return span
        return self._indexes[-1], None, None

    def _span(self, start: int, end: int, quoted: str | None) -> tuple[int, int, int] | None:
        if end > self._bytes[-1]:
            return None
        start, end = bisect_right(self._bytes, start) - 1, bisect_right(self._bytes, end) - 1
        if quoted is not None and (len(quoted) != end - start or self._text[start:end] != quoted):
            return None
        number = min(bisect_right(self._starts, start), len(self._indexes)) - 1
        if end > self._starts[number + 1]:
            return None
        return self._indexes[number], start - self._starts[number], end - self._starts[number]
