"""Reads a candidate's grounding and its recitations as the citations of its text."""

from collections.abc import Iterator, Sequence
from typing import Any

import attrs

from dragoman import Citation, Part, Text
from dragoman.toolkit import Fields, extras_for

_SOURCES = ("web", "retrievedContext", "maps", "image")


def add_citations(parts: Sequence[Part], candidate: Fields) -> Sequence[Part]:
    texts = {index: part for index, part in enumerate(parts) if isinstance(part, Text)}
    if not texts or candidate.data.keys().isdisjoint(("groundingMetadata", "citationMetadata")):
        return parts
    encoded = {index: part.text.encode(errors="replace") for index, part in texts.items()}
    found: dict[int, list[Citation]] = {}
    for segment, source in (*_grounded(candidate), *_recited(candidate)):
        index, start, end = _place(encoded, segment)
        citation = Citation(
            source.take("uri", str) or source.take("sourceUri", str),
            title=source.take("title", str),
            text=source.take("text", str),
            start=start,
            end=end,
            extras=extras_for(source.context.format, aside=_besides(source.data)),
        )
        found.setdefault(index, []).append(citation)
    cited = list(parts)
    for index, citations in found.items():
        cited[index] = attrs.evolve(texts[index], citations=citations)
    return cited


def _besides(source: dict[str, Any]) -> dict[str, Any]:
    known = ("uri", "sourceUri", "title", "text", "startIndex", "endIndex")
    return {key: value for key, value in source.items() if key not in known}


def _grounded(candidate: Fields) -> Iterator[tuple[Fields | None, Fields]]:
    grounding = candidate.child("groundingMetadata")
    sources = [
        next((chunk.one(key) for key in _SOURCES if key in chunk.data), chunk)
        for chunk in grounding.each("groundingChunks")
    ]
    unused, left = dict(enumerate(sources)), []
    for support in grounding.each("groundingSupports"):
        segment = Fields(support.take("segment", dict) or {}, support, "segment")
        numbers = support.take("groundingChunkIndices", list) or []
        for number in numbers:
            if type(number) is not int:
                support.fail("expected whole numbers", "groundingChunkIndices")
            if 0 <= number < len(sources):
                unused.pop(number, None)
                yield segment, sources[number]
        if support.rest() or not numbers or not 0 <= min(numbers) <= max(numbers) < len(sources):
            left.append(support.data)
    grounding.leave("groundingSupports", left)
    for source in unused.values():
        yield None, source


def _recited(candidate: Fields) -> Iterator[tuple[Fields | None, Fields]]:
    recited = candidate.child("citationMetadata")
    for source in (*recited.each("citations"), *recited.each("citationSources")):
        yield source, source


def _place(texts: dict[int, bytes], segment: Fields | None) -> tuple[int, int | None, int | None]:
    """The text that a segment is in, and its span in characters. Gemini counts bytes.

    In a stream it counts from the start of the whole answer, so each text is tried both ways.
    """
    last = next(reversed(texts))
    if segment is None or (end := segment.take("endIndex", int)) is None:
        return last, None, None
    start, quoted = segment.take("startIndex", int) or 0, segment.take("text", str)
    before = 0
    for index, text in texts.items():
        for a, b in ((start - before, end - before), (start, end)):
            fits = 0 <= a <= b <= len(text)
            if fits and quoted in (None, text[a:b].decode(errors="ignore")):
                return index, _characters(text[:a]), _characters(text[:b])
        before += len(text)
    return last, None, None


def _characters(data: bytes) -> int:
    return len(data.decode(errors="ignore"))
