"""Values that both formats spell alike: a call's input, text in pieces, and tools' schemas."""

from collections.abc import Sequence
from typing import Any

from dragoman import Media, Reasoning, Tool, WriteContext
from dragoman.toolkit import Key, media_type_of

ID = Key("id", filled=True)


def bare_texts(items: Any, **tag: str) -> list[str] | None:
    """The texts of a list of blocks that hold only `text` and `tag`, or None for anything else."""
    if type(items) is not list:
        return None
    texts = [item.get("text") if type(item) is dict else None for item in items]
    strings = [text for text in texts if type(text) is str]
    return strings if items == [{**tag, "text": text} for text in strings] else None


def split_text(text: str, lengths: Sequence[int], gap: int = 0) -> list[str]:
    """The pieces that `text` was joined from, `gap` characters apart, unless it was edited."""
    if sum(lengths) + gap * max(len(lengths) - 1, 0) != len(text):
        return [text]
    pieces, start = [], 0
    for length in lengths:
        pieces.append(text[start : start + length])
        start += length + gap
    return pieces


def text_bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def plain_type(media: Media) -> str:
    """The media type in its usual spelling, without parameters, or "" if it is unknown."""
    media_type = (media_type_of(media) or "").partition(";")[0].strip().lower()
    return "image/jpeg" if media_type == "image/jpg" else media_type


def is_redacted(reasoning: Reasoning, context: WriteContext) -> bool:
    """Whether to write a redacted block, which has no place for any text beside it."""
    if reasoning.redacted and reasoning.text:
        message = "redacted reasoning has no place for text"
        context.note("content", "reasoning-dropped", message, reasoning.text, at=reasoning)
    return reasoning.redacted


def object_schema(tool: Tool, context: WriteContext) -> dict[str, Any]:
    """Both services want a schema, and want it to say that it is an object's."""
    if tool.parameters is None:
        return {"type": "object", "properties": {}}
    return tool.parameters if context.checking else {"type": "object", **tool.parameters}
