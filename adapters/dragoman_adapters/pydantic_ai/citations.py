"""Citations, both ways. Pydantic AI's has several sources, and a canonical one has one."""

from typing import Any

from dragoman import Citation, Text, WriteContext
from dragoman.toolkit import Fields, without_nulls

_ENCLOSING = "enclosing_citation"
_NAMING = ("url", "title", "excerpts", "document_id")


def read_citations(text: Fields) -> list[Citation]:
    given = text.data.get("citations")
    if type(given) is not list or not all(type(c) is dict and c.get("sources") for c in given):
        return []
    citations = []
    for citation in text.each("citations"):
        sources, start, end = citation.each("sources"), None, None
        anchor = citation.data.get("anchor")
        # The other kind of anchor spans a mark such as "[1]", not the words that are supported.
        if type(anchor) is dict and anchor.get("kind") == "content" and not _is_empty(anchor):
            span = citation.child("anchor")
            span.ignore("kind")
            start, end = span.need("start", int), span.need("end", int)
        sources[0].leave(_ENCLOSING, citation.rest())
        citations += [_read_source(source, start, end) for source in sources]
    return citations


def _is_empty(span: dict[str, Any]) -> bool:
    start, end = span.get("start"), span.get("end")
    return type(start) is int and type(end) is int and not 0 <= start < end


def _read_source(source: Fields, start: int | None, end: int | None) -> Citation:
    source.spelling("kind")
    excerpts, text = source.data.get("excerpts"), None
    if type(excerpts) is list and excerpts and type(excerpts[0]) is str:
        text = excerpts[0]
        source.leave("excerpts", excerpts[1:])
    url, title = source.take("url", str), source.take("title", str)
    return Citation(url, title=title, text=text, start=start, end=end, extras=source.extras())


def write_citations(text: Text, context: WriteContext) -> list[dict[str, Any]]:
    written: list[dict[str, Any]] = []
    for citation in text.citations:
        known = {"url": citation.url, "title": citation.title}
        source = context.restore(citation, without_nulls(known))
        if citation.text is not None:
            source["excerpts"] = [citation.text, *source.get("excerpts", ())]
        is_own = context.format in citation.extras
        if not is_own:
            source["kind"] = "web" if citation.url else "document"
        if not (is_own and context.checking) and not any(map(source.get, _NAMING)):
            note = f"{context.format} has no place for a citation that names no source"
            context.note("content", "citations-dropped", note, citation, at=text)
            continue
        if _ENCLOSING in source or not is_own or not written:
            outer = {**source.pop(_ENCLOSING, {}), "sources": []}
            span = without_nulls({"start": citation.start, "end": citation.end})
            if len(span) == 2 and not _is_empty(span):
                outer["anchor"] = {**(outer.get("anchor") or {}), **span, "kind": "content"}
            elif span:
                note = f"{context.format} has no place for a citation's span that covers no text"
                context.note("detail", "extras-dropped", note, span, at=text)
            written.append(outer)
        written[-1]["sources"].append(source)
    return written
