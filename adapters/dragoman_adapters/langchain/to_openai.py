"""A drop-in for `langchain_core.messages.convert_to_openai_messages`.

The adapter reads each message, and the canonical one is written in the original's own dialect of
Chat Completions. Blocks that the original passes on go past the adapter, untouched.
"""

import json
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, overload

import dragoman
from dragoman import Media, Part, Refusal, Text, ToolCall, ToolMessage

from .forms import ROLE_KEY
from .keys import value_at
from .likes import fields_of, result_content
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
    is_single = isinstance(messages, str | dict) or "BaseMessage" in class_names(messages)
    if "PromptValue" in class_names(messages):
        messages = messages.to_messages()
    likes = [messages] if is_single else messages
    given = [fields_of(like, f"messages[{index}]") for index, like in enumerate(likes)]
    options = _Options(text_format, include_id, pass_through_unknown_blocks)
    converted = [
        message
        for index, fields in enumerate(given)
        for message in _convert(fields, options, f"messages[{index}]")
    ]
    return converted[0] if is_single else converted


class _Options(NamedTuple):
    text_format: TextFormat
    include_id: bool = False
    pass_through: bool = True


def _convert(fields: Data, options: _Options, place: str) -> list[Data]:
    """One message, and after it the results that were among its blocks."""
    if fields["type"] == "remove":
        raise ValueError(f"{place} is a RemoveMessage, which OpenAI has no role for")
    listed = fields["tool_calls"] if fields["type"] == "ai" else []
    fates = _fates(fields["content"], [call["id"] for call in listed], options, place)
    message = _read(fields, [fate.translated for fate in fates if fate.translated], place)
    parts = iter(message.parts)
    blocks, calls, results = [], [], []
    for index, fate in enumerate(fates):
        if fate.translated and isinstance(part := next(parts), ToolCall):
            calls.append(_write_call(part, part.id))
        elif fate.translated:
            blocks.append(_write_part(part, fate.translated, f"{place}.content[{index}]"))
        if fate.passed is not None:
            blocks.append(fate.passed)
        if fate.result:
            results += _convert_result(fate.result, options, f"{place}.content[{index}]")
    # The parts that are left are the listed calls, which go first.
    calls[:0] = [_write_call(p, call["id"]) for p, call in zip(parts, listed, strict=True)]
    refusal = fields["additional_kwargs"].get("refusal")
    optional = {"name": message.name, "tool_calls": calls, "refusal": refusal}
    out: Data = {"role": _role(fields, message), **{k: v for k, v in optional.items() if v}}
    if fields["type"] == "tool" and isinstance(message, ToolMessage):
        out["tool_call_id"] = message.tool_call_id
    if options.include_id and message.id:
        out["id"] = message.id
    joins = options.text_format == "string" and all(b.get("type") == "text" for b in blocks)
    out["content"] = "\n".join([block["text"] for block in blocks]) if joins else blocks
    return [out, *results] if out["content"] or not results else results


def _fates(content: Any, listed_ids: list[Any], options: _Options, place: str) -> list[Fate]:
    fates = []
    for index, block in enumerate(content if isinstance(content, list) else [content]):
        try:
            fates += [fate_of(block, listed_ids, options.pass_through)] if content else []
        except ValueError as error:
            raise ValueError(f"{place}.content[{index}] can't be converted: {error}") from None
    return fates


def _convert_result(block: Data, options: _Options, place: str) -> list[Data]:
    content = result_content(block["content"])
    like = {"role": "tool", "content": content, "tool_call_id": block["tool_use_id"]}
    return _convert(fields_of(like, place), _Options(options.text_format), place)


def _read(fields: Data, blocks: list[Data], place: str) -> dragoman.Message:
    kind = "human" if fields["type"] == "chat" else fields["type"]
    essentials = {"type": kind, "content": blocks, "name": fields["name"], "id": fields["id"]}
    if key := {"ai": "tool_calls", "tool": "tool_call_id"}.get(kind):
        essentials[key] = fields[key]
    try:
        return dragoman.read([essentials], source="langchain").messages[0]
    except dragoman.InvalidInputError as error:
        raise ValueError(f"{place} is malformed: {error.message}") from error


def _role(fields: Data, message: dragoman.Message) -> Any:
    if fields["type"] in ("chat", "function"):
        return fields["role"] if fields["type"] == "chat" else "function"
    if fields["type"] != "system":
        return message.role
    if not isinstance(role := fields["additional_kwargs"].get(ROLE_KEY, "system"), str):
        raise TypeError(f"{ROLE_KEY} must be a string, got {type(role).__name__}")
    return role


def _write_call(call: Any, id: str | None) -> Data:
    text = call.raw_arguments
    if text is None:
        text = json.dumps(call.arguments, ensure_ascii=False)
    return {"type": "function", "id": id, "function": {"name": call.name, "arguments": text}}


def _write_part(part: Part, source: Data, place: str) -> Data:
    if isinstance(part, Refusal):
        return {"type": "refusal", "refusal": part.text}
    if isinstance(part, Text):
        return {"type": "text", "text": part.text}
    if isinstance(part, Media) and (block := _write_media(part, source)):
        return block
    raise ValueError(f"{place} is malformed, or is media in a form that OpenAI doesn't take")


def _write_media(media: Media, source: Data) -> Data | None:
    is_inline = media.data is not None and media.media_type is not None
    url = f"data:{media.media_type};base64,{media.data}" if is_inline else None
    if source.get("type") == "file":
        if media.data is not None:
            file = {"file_data": url, "filename": media.filename or NO_FILENAME}
            return {"type": "file", "file": file} if url else None
        file = {"file_id": media.file_id, "filename": NO_FILENAME}
        return {"type": "file", "file": file} if media.file_id else None
    if media.kind == "audio" and is_inline:
        audio = {"data": media.data, "format": str(media.media_type).rpartition("/")[2]}
        return {"type": "input_audio", "input_audio": audio}
    if media.kind == "image" and (url := media.url or url):
        detail = value_at(source, "extras.detail")
        return {
            "type": "image_url",
            "image_url": {"url": url} | ({"detail": detail} if detail else {}),
        }
    return None
