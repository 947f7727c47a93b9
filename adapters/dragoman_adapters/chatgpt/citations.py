"""Turns the markers in an answer's text into citations, as the page turns them into links."""

import re

from dragoman import Citation, Text
from dragoman.toolkit import Fields

# Markers are in private-use characters, and were once spelt as in 【7†source】.
_MARKER = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue203\ue204\ue206]|【[^【】†]*†[^【】]*】")


def with_citations(text: str, metadata: Fields) -> Text:
    """A marker with no source shows as its `alt`, such as a name or an image. Unknown ones stay."""
    known: dict[str | None, Fields] = {}
    for entry in metadata.each("citations"):
        marker = text[entry.take("start_ix", int) : entry.take("end_ix", int)]
        known[marker] = entry.child("metadata")
    for entry in metadata.each("content_references"):
        known[entry.take("matched_text", str)] = entry
    shown, citations, position = "", list[Citation](), 0
    for match in _MARKER.finditer(text):
        if (reference := known.get(match[0])) is None:
            continue
        shown, position = shown + text[position : match.start()], match.end()
        if sources := _sources(reference, len(shown)):
            citations += sources
        else:
            shown += reference.take("alt", str) or ""
    return Text(shown + text[position:], citations=citations)


def _sources(reference: Fields, at: int) -> list[Citation]:
    is_file = reference.data.get("type") == "file"
    return [
        Citation(
            source.take("url", str),
            title=source.take("title", str) or source.take("name", str),
            text=source.take("snippet", str) or source.take("text", str),
            start=at,
            end=at,
        )
        for source in reference.each("items") or [reference]
        if is_file or source.data.get("url")
    ]
