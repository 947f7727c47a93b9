"""A drop-in for `langchain_core.messages.convert_to_openai_messages`.

The adapter reads each message, and the canonical one is written in the original's own dialect of
Chat Completions. Blocks that the original passes on go past the adapter, untouched.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, overload

import dragoman
from dragoman import Media, Part, Refusal, Text, ToolCall

from .keys import value_at
from .likes import Like, like_of
from .objects import class_names
from .sorting import NO_FILENAME, Fate, fate_of

Data = dict[str, Any]
TextFormat = Literal["string", "block"]


@overload
def convert_to_openai_messages(
    messages: str | Data,
    *,
    text_format: TextFormat = ...,
    include_id: bool = ...,
    pass_through_unknown_blocks: bool = ...,
) -> Data: ...
@overload
def convert_to_openai_messages(
    messages: Sequence[Any],
    *,
    text_format: TextFormat = ...,
    include_id: bool = ...,
    pass_through_unknown_blocks: bool = ...,
) -> list[Data]: ...
@overload
def convert_to_openai_messages(
    messages: object,
    *,
    text_format: TextFormat = ...,
    include_id: bool = ...,
    pass_through_unknown_blocks: bool = ...,
) -> Any: ...
def convert_to_openai_messages(
    messages: Any,
    *,
    text_format: TextFormat = "string",
    include_id: bool = False,
    pass_through_unknown_blocks: bool = True,
) -> Any:
    """Convert LangChain's messages to OpenAI's. It needs no LangChain for dicts and tuples.

    `messages` is a message object, a dict or a string, which gives one dict, or a sequence of
    these and of `(role, content)` pairs, which gives a list. Blocks may be OpenAI's, Anthropic's,
    Bedrock Converse's, Vertex AI's or LangChain's standard ones.

    `text_format="string"` joins content that is all text with newlines, and `"block"` makes a
    string one text block. `include_id` keeps messages' ids. Without `pass_through_unknown_blocks`
    an unknown block raises `ValueError`, as a malformed one always does.
    """
    if text_format not in ("string", "block"):
        raise ValueError(f"text_format is 'string' or 'block', not {text_format!r}")
    names = class_names(messages)
    alone = "BaseMessage" in names or isinstance(messages, str | dict)
    given = [messages] if alone else messages.to_messages() if "PromptValue" in names else messages
    likes = [like_of(value, f"messages[{index}]") for index, value in enumerate(given)]
    drafts = [draft for like in likes for draft in _drafts(like, pass_through_unknown_blocks)]
    converted = []
    for draft in drafts:
        out = _write(draft, text_format)
        if include_id and draft.like.id:
            out["id"] = draft.like.id
        # A message that only carried results gives way to them.
        if out["content"] or not any(fate.result for fate in draft.fates):
            converted.append(out)
    return converted[0] if alone else converted


class _Draft(NamedTuple):
    like: Like
    fates: list[Fate]


def _drafts(like: Like, passes_unknown: bool) -> Iterator[_Draft]:
    """One message, and after it the results that are among its blocks."""
    blocks = like.content if isinstance(like.content, list) else filter(None, [like.content])
    ids = [call["id"] for call in like.calls]
    fates = []
    for index, block in enumerate(blocks):
        try:
            fates.append(fate_of(block, ids, passes_unknown))
        except ValueError as error:
            raise ValueError(f"{like.place}.content[{index}]: {error}") from None
    yield _Draft(like, fates)
    for index, fate in enumerate(fates):
        if block := fate.result:
            result = {"role": "tool", "tool_call_id": block["tool_use_id"]}
            content = block["content"]
            result["content"] = content if isinstance(content, list | tuple) else str(content)
            yield from _drafts(like_of(result, f"{like.place}.content[{index}]"), True)


def _read(draft: _Draft) -> list[Part]:
    """The parts for the blocks that are read, and then the listed calls.

    They are read apart, since the original joins no copies of a call and replaces no message.
    """
    like, fates = draft
    kind = like.kind if like.kind in ("ai", "tool") else "human"
    content = like.content if isinstance(like.content, str) else [f.read for f in fates if f.read]
    documents: list[Data] = [{"type": kind, "content": content, "name": like.name, "id": like.id}]
    if like.kind == "ai" and like.calls:
        documents.append({"type": "ai", "content": "", "tool_calls": like.calls})
    try:
        messages = dragoman.read(documents, source="langchain").messages
    except dragoman.InvalidInputError as error:
        raise ValueError(f"{like.place}: {error.message}") from error
    return [part for message in messages for part in message.parts]


def _write(draft: _Draft, text_format: TextFormat) -> Data:
    like, parts = draft.like, iter(_read(draft))
    blocks, calls = [], []
    for index, fate in enumerate(draft.fates):
        if fate.read and isinstance(part := next(parts), ToolCall):
            calls.append(_write_call(part, part.id))
        elif fate.read:
            if (block := _write_part(part, fate.read)) is None:
                raise ValueError(f"{like.place}.content[{index}]: OpenAI has no block for this")
            blocks.append(block)
        if fate.passed is not None:
            blocks.append(fate.passed)
    calls[:0] = [_write_call(p, call["id"]) for p, call in zip(parts, like.calls, strict=True)]
    out: Data = {"role": like.role}
    for key, value in (("name", like.name), ("tool_calls", calls), ("refusal", like.refusal)):
        if value:
            out[key] = value
    if like.kind == "tool":
        out["tool_call_id"] = like.tool_call_id
    texts = [block["text"] for block in blocks if block.get("type") == "text"]
    is_text = text_format == "string" and len(texts) == len(blocks)
    out["content"] = "\n".join(texts) if is_text else blocks
    return out


def _write_call(call: Any, id: str | None) -> Data:
    text = call.raw_arguments
    if text is None:
        text = json.dumps(call.arguments, ensure_ascii=False)
    return {"type": "function", "id": id, "function": {"name": call.name, "arguments": text}}


def _write_part(part: Part, source: Data) -> Data | None:
    if isinstance(part, Refusal):
        return {"type": "refusal", "refusal": part.text}
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    return _write_media(part, source) if isinstance(part, Media) else None


def _write_media(media: Media, source: Data) -> Data | None:
    is_inline = media.data is not None and media.media_type is not None
    url = f"data:{media.media_type};base64,{media.data}" if is_inline else None
    if (kind := source["type"]) == "file":
        if media.data is not None:
            file = {"file_data": url, "filename": media.filename or NO_FILENAME}
            return {"type": "file", "file": file} if url else None
        file = {"file_id": media.file_id, "filename": NO_FILENAME}
        return {"type": "file", "file": file} if media.file_id else None
    if kind == "audio" and is_inline:
        audio = {"data": media.data, "format": str(media.media_type).rpartition("/")[2]}
        return {"type": "input_audio", "input_audio": audio}
    if kind in ("image", "media") and media.kind == "image" and (url := media.url or url):
        detail = value_at(source, "extras.detail")
        return {
            "type": "image_url",
            "image_url": {"url": url} | ({"detail": detail} if detail else {}),
        }
    return None
