"""A content's list of parts, both ways."""

from typing import Any

import attrs

from dragoman import (
    Message,
    Part,
    Text,
    WriteContext,
)
from dragoman.toolkit import (
    Content,
    Fields,
    Table,
    extras_for,
)

from .blocks import BLOCKS, ROWS, Block, kind_of, read_block, read_rare
from .chunks import split_chunks
from .detect import ISSUER
from .results import is_result, read_result
from .spelling import Spelling, both


def read_parts(content: Fields) -> list[Any]:
    """A content's parts in any spelling. Each result among them is a message."""
    given = content.take("parts", object)
    if given is None:
        content.absent(parts=[])
        return []
    if type(given) not in (list, dict, str):
        content.fail("expected a list of parts", "parts")
    parts: list[Any] = []
    for index, item in enumerate(given) if isinstance(given, list) else [(None, given)]:
        if type(item) is str:
            parts.append(
                Text(item, extras=extras_for(content.context.format, hints={"bare": True}))
            )
        else:
            parts += _with_transcript(Fields(item, content, "parts", index))
    return parts


def _with_transcript(block: Fields) -> list[Part]:
    """A part, and as text the transcript that a part of media may have."""
    if len(block.data) == 1 or _kind(block.data) not in ("inlineData", "fileData"):
        return [_TABLE.read(block, ISSUER)]
    key = Spelling().find(block, "audioTranscription")
    if type(given := block.data.get(key)) is not dict or not given.get("text"):
        return [read_block(block)]
    text = read_block(Fields({key: block.take(key, dict)}, block))
    extras = extras_for(block.context.format, text.extras, hints={"beside": True})
    return [read_rare(block, ISSUER), attrs.evolve(text, extras=extras)]


def _kind(data: Block) -> str | None:
    if len(data) == 1 and "text" in data:
        return "text"
    return "functionResponse" if is_result(data) else kind_of(data)


def _read_other(block: Fields, issuer: str) -> Part | Message:
    return read_result(block) if is_result(block.data) else read_rare(block, issuer)


def _is_one_to_one(items: list[Any]) -> bool:
    """Whether each item is an object that gives one part."""
    for item in items:
        if type(item) is not dict or "audioTranscription" in item or "audio_transcription" in item:
            return False
    return True


def _read_respelt(content: Fields) -> list[Any]:
    content.hint(lone=type(content.data.get("parts")) in (dict, str))
    return read_parts(content)


_TABLE = Table(*ROWS, tag=_kind, otherwise=_read_other)
PARTS = Content(_TABLE, strings=False, is_blocks=_is_one_to_one, otherwise=_read_respelt)


def write_parts(message: Message, context: WriteContext) -> list[Any]:
    context.take(message)
    parts: list[Any] = []
    for part in message.parts:
        if (block := BLOCKS.write(part, context)) is None:
            continue
        if (
            part.extras
            and context.hints(part).get("beside")
            and parts
            and _is_bare_media(parts[-1])
        ):
            parts[-1] |= block
            continue
        if not (part.extras and context.checking):
            parts.append(block)
            continue
        for chunk in split_chunks(part, context.format):
            own: Any = block if chunk is part else BLOCKS.write(chunk, context)
            is_bare = context.hints(chunk).get("bare") and is_verbatim(context)
            parts.append(own["text"] if is_bare else own)
    return parts


def _is_bare_media(block: Any) -> bool:
    is_media = type(block) is dict and kind_of(block) in ("inlineData", "fileData")
    return is_media and not any(map(block.get, both("audioTranscription")))


def is_verbatim(context: WriteContext) -> bool:
    """Whether to keep spellings that the REST service or an older SDK takes, but not this SDK."""
    return context.checking and not context.objects
