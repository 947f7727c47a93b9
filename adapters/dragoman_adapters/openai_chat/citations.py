"""A text's sources, both ways: OpenAI's annotations, Mistral's references, Perplexity's lists."""

from typing import Any

import attrs

from dragoman import Citation, Part, Text, Unknown, WriteContext
from dragoman.toolkit import Fields, without_nulls

REFERENCES = ("reference", "tool_reference")


def add_annotations(message: Fields, parts: list[Part]) -> None:
    given = message.data.get("annotations")
    index = next((i for i, part in enumerate(parts) if isinstance(part, Text)), None)
    if index is None or type(given) is not list:
        return
    if all(type(item) is dict and item.get("type") == "url_citation" for item in given):
        citations = [_read_citation(item) for item in message.each("annotations")]
        if isinstance(text := parts[index], Text):
            parts[index] = attrs.evolve(text, citations=[*text.citations, *citations])


def _read_citation(item: Fields) -> Citation:
    item.spelling("type")
    cited = item.child("url_citation")
    return Citation(
        cited.take("url", str),
        title=cited.take("title", str),
        text=cited.take("content", str),
        start=cited.take("start_index", int),
        end=cited.take("end_index", int),
        extras=item.extras(),
    )


def add_sources(response: Fields, parts: list[Part]) -> None:
    """Perplexity and xAI list an answer's sources beside the choices."""
    urls = response.data.get("citations")
    index = next((i for i, part in enumerate(parts) if isinstance(part, Text)), None)
    if index is None or type(urls) is not list or not all(type(url) is str for url in urls):
        return
    text = parts[index]
    if isinstance(text, Text) and not text.citations:
        response.ignore("citations")
        parts[index] = attrs.evolve(text, citations=[Citation(url) for url in urls])


def with_references(parts: list[Part], message: Fields) -> list[Part]:
    """Mistral cuts its text at each reference, which is a source of the piece before it."""
    kept: list[Part] = []
    cited: dict[int, list[Citation]] = {}
    for index, part in enumerate(parts):
        is_reference = isinstance(part, Unknown) and part.data.get("type") in REFERENCES
        if is_reference and kept and isinstance(kept[-1], Text):
            block = Fields(message.data["content"][index], message, "content", index)
            url, title = block.take("url", str), block.take("title", str)
            citation = Citation(url, title=title, extras=block.extras(block=True))
            cited.setdefault(len(kept) - 1, []).append(citation)
        else:
            kept.append(part)
    for index, citations in cited.items():
        kept[index] = attrs.evolve(kept[index], citations=citations)  # type: ignore[call-arg]
    return kept


def write_references(text: Text, context: WriteContext) -> list[dict[str, Any]]:
    """The blocks that follow a text's own."""
    blocks = []
    for citation in text.citations:
        if context.hints(citation).get("block"):
            block = without_nulls({"url": citation.url, "title": citation.title})
            blocks.append(context.restore(citation, block))
    if len(blocks) == len(text.citations):
        context.take(text, "citations")
    return blocks


def write_annotations(content: list[Part], out: dict[str, Any], context: WriteContext) -> None:
    """Only a history that already had them gets them: they are no field of a request."""
    for part in content:
        if not isinstance(part, Text):
            continue
        citations = [c for c in part.citations if not context.hints(c).get("block")]
        if any(context.format in citation.extras for citation in citations):
            if context.checking or len(citations) == len(part.citations):
                context.take(part, "citations")
            for citation in citations:
                cited = {
                    "url": citation.url,
                    "title": citation.title,
                    "content": citation.text,
                    "start_index": citation.start,
                    "end_index": citation.end,
                }
                cited = without_nulls(cited)
                item = {"type": "url_citation", **({"url_citation": cited} if cited else {})}
                out.setdefault("annotations", []).append(context.restore(citation, item))
