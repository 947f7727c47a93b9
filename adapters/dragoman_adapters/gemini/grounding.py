"""Reads what a candidate's metadata tells of Google's own tools: their calls, and citations."""

from collections.abc import Iterator, Sequence
from typing import Any

from dragoman import Part, Reasoning, ServerToolCall, ServerToolResult
from dragoman.toolkit import Fields, extras_for

from .citations import add_citations

GROUNDING_KEYS = ("groundingMetadata", "citationMetadata", "urlContextMetadata")

# Each tool, the keys of its queries and of its sources, and how its `toolCall` part's type starts.
_SEARCHES = (
    (
        "google_search",
        ("webSearchQueries", "imageSearchQueries"),
        ("web", "image"),
        "GOOGLE_SEARCH",
    ),
    ("retrieval", ("retrievalQueries",), ("retrievedContext",), "FILE_SEARCH"),
    ("google_maps", (), ("maps",), "GOOGLE_MAPS"),
)


def add_grounding(parts: Sequence[Part], candidate: Fields) -> Sequence[Part]:
    """The parts with their citations, after the calls that only the metadata records.

    `candidate` is in camelCase. The parts that are added have the hint `grounding`.
    """
    if candidate.data.keys().isdisjoint(GROUNDING_KEYS):
        return parts
    recorded = {part.name for part in parts if isinstance(part, ServerToolCall)}
    extras = extras_for(candidate.context.format, hints={"grounding": True})
    calls: list[Part] = []
    for name, tool_type, arguments, output in (*_searches(candidate), *_fetches(candidate)):
        if not any(other.startswith(tool_type) for other in recorded):
            calls.append(ServerToolCall(name, arguments=arguments, extras=extras))
            calls.append(ServerToolResult(output, name=name, extras=extras))
    return with_calls(add_citations(parts, candidate), calls)


def with_calls(parts: Sequence[Part], calls: Sequence[Part]) -> Sequence[Part]:
    """Google's tools ran after the thoughts and before the answer."""
    place = next((i for i, part in enumerate(parts) if not isinstance(part, Reasoning)), len(parts))
    return [*parts[:place], *calls, *parts[place:]]


def _searches(candidate: Fields) -> Iterator[tuple[str, str, Any, Any]]:
    grounding = candidate.child("groundingMetadata")
    chunks = grounding.data.get("groundingChunks")
    chunks = [chunk for chunk in chunks if type(chunk) is dict] if type(chunks) is list else []
    for name, query_keys, source_keys, tool_type in _SEARCHES:
        queries = [query for key in query_keys for query in grounding.take(key, list) or ()]
        sources = [chunk for chunk in chunks if not chunk.keys().isdisjoint(source_keys)]
        if queries or sources:
            yield name, tool_type, {"queries": queries} if queries else {}, sources


def _fetches(candidate: Fields) -> Iterator[tuple[str, str, Any, Any]]:
    if pages := candidate.child("urlContextMetadata").each("urlMetadata"):
        urls = [url for page in pages if (url := page.take("retrievedUrl", str))]
        yield "url_context", "URL_CONTEXT", {"urls": urls}, [page.data for page in pages]
