"""Messages, and the blocks that Mistral spells otherwise than OpenAI does, both ways."""

from collections.abc import Iterable
from typing import Any

import attrs

from dragoman import (
    Conversation,
    Media,
    Message,
    OptionError,
    Part,
    ReadContext,
    Reasoning,
    Refusal,
    Text,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    extras_for,
    media_from_url,
    media_text,
    media_url,
    with_messages,
)

from .. import openai_chat
from ..common.fine_tuning import only_keys

Block = dict[str, Any]


# Not among the extras that are shared with Chat Completions, to which such media is foreign.
_OWN = "mistral"

_DEFINITION_KEYS = ("name", "description", "parameters")
_CHAT = openai_chat.OpenAIChat()


def read(data: Any, context: ReadContext) -> Iterable[Conversation]:
    return _CHAT.read(data, context)


def write(conversation: Conversation, context: WriteContext) -> Any:
    if type(context.options["thinking"]) is not bool:
        raise OptionError("the option 'thinking' is true or false")
    messages = [in_own_blocks(message, context) for message in conversation.messages]
    written = _CHAT.write(with_messages(conversation, messages, context), context)
    for tool in written.get("tools") or () if context.shape == "training" else ():
        if "function" in tool:  # The service takes `strict`, but mistral-common refuses it.
            tool["function"] = only_keys(tool["function"], _DEFINITION_KEYS, context)
    return written


def read_message(fields: Fields) -> Message:
    message = openai_chat.read_message(fields)
    blocks = fields.data.get("content")
    if message.role != "user" or type(blocks) is not list:
        return message
    pairs = zip(blocks, message.parts, strict=True)
    return attrs.evolve(message, parts=[_read_own_block(block) or part for block, part in pairs])


def write_message(message: Message, context: WriteContext) -> dict[str, Any]:
    out = openai_chat.write_message(message, context, references=True)
    if message.name and message.role != "tool" and not context.checking:
        del out["name"]
        context.omit(message, "name")
    if message.role == "developer" and not context.checking:
        out["role"] = "system"
    return out


def _read_own_block(block: Block) -> Media | None:
    """The media for a block that only Mistral spells so."""
    if not all(type(value) is str and value for value in block.values()):
        return None
    extras = extras_for(_OWN, hints={"own": True})
    match block.get("type"), sorted(block.keys() - {"type"}):
        case "file", ["file_id"]:
            return Media("document", file_id=block["file_id"], extras=extras)
        case "document_url", ["document_name", "document_url"]:
            name = block["document_name"]
            return media_from_url(block["document_url"], "document", filename=name, extras=extras)
        case "input_audio", ["input_audio"] if ":" in block["input_audio"][:6]:
            return media_from_url(block["input_audio"], "audio", extras=extras)
        case "input_audio", ["input_audio"]:
            return Media("audio", data=block["input_audio"], extras=extras)
    return None


def takes_media(media: Media) -> bool:
    """Whether Mistral takes this media in a user's message."""
    is_linked = (media.url or "").startswith(("http://", "https://", "data:"))
    return _OWN in media.extras or (media.kind != "video" and (media.data is not None or is_linked))


def in_own_blocks(message: Message, context: WriteContext) -> Message:
    """The message with finished blocks, which pass through Chat Completions' writer unchanged."""
    if not any(isinstance(part, Media | Reasoning | Refusal) for part in message.parts):
        return message
    parts: list[Part] = []
    for part in message.parts:
        if isinstance(part, Refusal) and not context.checking:
            context.take(part)
            parts.append(Text(part.text))
        elif not isinstance(part, Media | Reasoning) or _is_spelt_as_in_chat(part, context):
            parts.append(part)
        elif context.adapter.accepts(part, message, context):
            block = _thinking(part) if isinstance(part, Reasoning) else _media(part, context)
            parts.append(Unknown(context.format, data=context.restore(part, block)))
    return context.evolve(message, parts=parts)


def _is_spelt_as_in_chat(part: Part, context: WriteContext) -> bool:
    return context.format in part.extras or (isinstance(part, Media) and part.kind == "image")


def _thinking(part: Reasoning) -> Block:
    return {"type": "thinking", "thinking": [{"type": "text", "text": part.text}]}


def _media(media: Media, context: WriteContext) -> Block:
    is_own = _OWN in media.extras
    if is_own and media.data is None and media.url is None:
        return {"type": "file", "file_id": media.file_id}
    if media.kind == "audio":
        context.omit(media, "filename")
        is_bare = media.data is not None and not (is_own and media.media_type)
        audio = context.base64(media) if is_bare else media_url(media, context)
        return {"type": "input_audio", "input_audio": audio}
    if not is_own and (text := media_text(media)):
        context.omit(media, "filename")
        message = "a text file is no document to Mistral, so it is given as text"
        context.note("change", "media-as-text", message, media.media_type, at=media)
        return {"type": "text", "text": text}
    block = {"type": "document_url", "document_url": media_url(media, context)}
    if media.filename:
        block["document_name"] = media.filename
    return block
