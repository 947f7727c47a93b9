"""The lines that attach files to a user's text: `<file>id</file>`, perhaps with `<url>`."""

import re

from dragoman import Media, Part, ReadContext, Text, WriteContext
from dragoman.toolkit import Fields, media_kind, media_type_of

from .detect import TAG

FILE_ID = re.compile(r"file-(?:local-[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9]{15})")


def read_attached(text: str, context: ReadContext) -> list[Part]:
    """The text before the closing lines of tags, and then their files."""
    lines = text.split("\n")
    files: list[Part] = []
    while lines and (tag := TAG.fullmatch(lines[-1])):
        lines.pop()
        files.append(_read_file(tag[1], tag[2], context))
    said = "\n".join(lines)
    return [Text(said), *reversed(files)] if said else files[::-1]


def _read_file(id: str, url: str | None, context: ReadContext) -> Media:
    if url is None:
        return Media("document", file_id=id, extras=Fields({}, context).extras(tagged=True))
    # Only the URL means anything elsewhere, so it is the media's source.
    kind = media_kind(media_type_of(Media("document", url=url)))
    return Media(kind, url=url, extras=Fields({"file_id": id}, context).extras(tagged=True))


def has_tag(media: Media, context: WriteContext) -> bool:
    if context.hints(media).get("tagged"):
        return media.data is None
    return bool(FILE_ID.fullmatch(media.file_id or ""))


def write_tag(media: Media, context: WriteContext) -> str:
    id = context.restore(media, {"file_id": media.file_id})["file_id"]
    return f"<file>{id}</file>" + (f"<url>{media.url}</url>" if media.url else "")
