"""The blocks of a step's content, both ways."""

from typing import Any

import attrs

from dragoman import Citation, Media, Part, Refusal, Text, WriteContext
from dragoman.toolkit import Custom, Extra, Fields, Key, Shape, Table, media_type_of, without_nulls

from ..gemini import is_uploaded
from .detect import CONTENT_TYPES

Block = dict[str, Any]

# For each kind of citation, the key of each canonical field.
_CITATIONS = {
    "url_citation": {"url": "url", "title": "title"},
    "place_citation": {"url": "url", "title": "name"},
    "file_citation": {"url": "document_uri", "title": "file_name", "text": "source"},
}


def read_citations(owner: Fields, text: str) -> tuple[Citation, ...]:
    """Annotations of other kinds, such as words' timings, keep the whole list in the extras."""
    items = owner.each("annotations")
    if any(str(item.data.get("type")) not in _CITATIONS for item in items):
        owner.leave("annotations", owner.data["annotations"])
        return ()
    encoded = text.encode(errors="replace")
    return tuple([_read_citation(item, encoded) for item in items])


def _read_citation(item: Fields, text: bytes) -> Citation:
    kind = item.need("type", str)
    known: Block = {field: item.take(key, str) for field, key in _CITATIONS[kind].items()}
    start, end = item.data.get("start_index") or 0, item.data.get("end_index")
    # The offsets count bytes. Those that don't fit the text stay in the extras.
    if _is_boundary(text, start) and _is_boundary(text, end):
        item.absent(start_index=0)
        item.take("start_index", int)
        known["start"] = len(text[:start].decode())
        known["end"] = len(text[: item.take("end_index", int)].decode())
    return Citation(**known, extras=item.extras(kind=kind))


def _is_boundary(text: bytes, at: Any) -> bool:
    return type(at) is int and 0 <= at <= len(text) and not b"\x80" <= text[at : at + 1] < b"\xc0"


def _read_cited(text: Text, block: Fields) -> Text:
    return attrs.evolve(text, citations=read_citations(block, text.text))


def _write_cited(text: Text, out: Block, context: WriteContext) -> None:
    if not all(cited.url or context.hints(cited) for cited in text.citations):
        context.omit(text, "citations")
    elif text.citations:
        context.take(text, "citations")
        out["annotations"] = [_write_citation(each, text.text, context) for each in text.citations]


def _write_citation(cited: Citation, text: str, context: WriteContext) -> Block:
    kind = context.hints(cited).get("kind", "url_citation")
    out = {"type": kind} | {key: getattr(cited, field) for field, key in _CITATIONS[kind].items()}
    for key, at in (("start_index", cited.start), ("end_index", cited.end)):
        out[key] = None if at is None else len(text[:at].encode(errors="replace"))
    if cited.text and "text" not in _CITATIONS[kind]:
        said = "a citation of a web page has no place for the words that it quotes"
        context.note("content", "citations-dropped", said, cited)
    return context.restore(cited, without_nulls(out))


def _read_other(block: Fields, issuer: str) -> Part:
    kind: Any = block.need("type", str)
    if kind not in CONTENT_TYPES or not (block.data.get("data") or block.data.get("uri")):
        return block.unknown()
    data = block.take("data", str) or None
    uri = None if data else block.take("uri", str)
    source: Block = {"file_id" if is_uploaded(uri) else "url": uri}
    media_type = block.take("mime_type", str) or None
    return Media(kind, data=data, media_type=media_type, **source, extras=block.extras())


def takes_media(media: Media) -> bool:
    return media.data is not None or media.url is not None or is_uploaded(media.file_id)


def _write_media(media: Media, context: WriteContext) -> Block | None:
    if not takes_media(media):
        return None
    media_type = media.media_type if context.checking else media_type_of(media)
    uri = media.url or media.file_id
    source = {"uri": uri} if media.data is None else {"data": context.base64(media)}
    return without_nulls({"type": media.kind, **source, "mime_type": media_type})


TEXT = {"type": "text", "text": Key("text", need=True)}
BLOCKS = Table(
    Shape(Text, {**TEXT, "annotations": Extra()}, read=_read_cited, write=_write_cited),
    Shape(Refusal, TEXT, only="writing"),
    Custom(Media, write=_write_media),
    otherwise=_read_other,
)
