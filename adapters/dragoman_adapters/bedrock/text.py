"""The blocks that wrap text: citations, search results and guarded content."""

from typing import Any

from dragoman import Citation, Part, Text, WriteContext
from dragoman.toolkit import Fields

from ..common.block_turns import Block, bare_texts, split_text
from .media import read_media


def read_guarded(block: Fields) -> Part | None:
    guarded = block.child("guardContent")
    if guarded.data.get("image") is not None:
        return read_media(block, "image", guarded, guarded=True)
    if guarded.data.get("text") is None:
        return None
    return Text(guarded.child("text").need("text", str), extras=block.extras(guarded=True))


def read_search_result(block: Fields) -> Part | None:
    """A retrieved passage is text with its source, so that every target gets the words."""
    found = block.child("searchResult")
    if not (texts := bare_texts(found.data.get("content"))):
        return None
    found.ignore("content")
    source = Citation(found.need("source", str), title=found.need("title", str))
    extras = block.extras(search_result=list(map(len, texts)))
    return Text("\n".join(texts), citations=[source], extras=extras)


def read_cited(block: Fields) -> Part | None:
    cited = block.child("citationsContent")
    if not (texts := bare_texts(cited.data.get("content"))):
        return None
    cited.ignore("content")
    citations = list(map(read_citation, cited.each("citations")))
    extras = block.extras(cited=list(map(len, texts)))
    return Text("".join(texts), citations=citations, extras=extras)


def read_citation(item: Fields) -> Citation:
    if texts := bare_texts(item.data.get("sourceContent")) or []:
        item.ignore("sourceContent")
    url, title = item.child("location").child("web").take("url", str), item.take("title", str)
    extras = item.extras(quoted=list(map(len, texts)))
    return Citation(url, title=title, text="".join(texts) if texts else None, extras=extras)


def write_text(text: Text, context: WriteContext) -> Block:
    hints, citations = context.hints(text), text.citations
    if "search_result" in hints and len(citations) == 1:
        context.take(text, "citations")
        content = _pieces(text.text, hints["search_result"], 1)
        source = {"source": citations[0].url, "title": citations[0].title}
        return {"searchResult": {**source, "content": content}}
    if "cited" in hints:
        context.take(text, "citations")
        cited: Block = {"content": _pieces(text.text, hints["cited"])}
        if citations:
            cited["citations"] = [_write_citation(citation, context) for citation in citations]
        return {"citationsContent": cited}
    context.omit(text, "citations")
    if hints.get("guarded"):
        return {"guardContent": {"text": {"text": text.text}}}
    return {"text": text.text}


def _write_citation(citation: Citation, context: WriteContext) -> Block:
    item: Block = {} if citation.title is None else {"title": citation.title}
    if citation.text is not None:
        item["sourceContent"] = _pieces(citation.text, context.hints(citation).get("quoted", [-1]))
    if citation.url is not None:
        item["location"] = {"web": {"url": citation.url}}
    return context.restore(citation, item)


def _pieces(text: str, lengths: list[int], gap: int = 0) -> list[Any]:
    return [{"text": piece} for piece in split_text(text, lengths, gap)]
