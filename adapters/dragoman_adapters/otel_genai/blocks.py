"""Writes the convention's parts."""

from collections.abc import Callable
from typing import Any

from dragoman import (
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import from_text, order_keys, without_nulls

from ..traces import UNRECORDED
from ..traces.spans import MEDIA, PART_KEYS, RESPONSE

Block = dict[str, Any]


def write_parts(message: Message, context: WriteContext) -> list[Any]:
    return context.blocks(message, _WRITERS)


def write_result(result: ToolMessage, context: WriteContext) -> Block:
    hints = context.hints(result)
    form, blocks = hints.get("form"), write_parts(result, context)
    value: Any = blocks
    if form != "parts" and len(blocks) < 2 and all(type(part) is Text for part in result.parts):
        value = from_text(result.text, result.text) if form == "data" else result.text
    out = _filled(type=RESPONSE, id=result.tool_call_id)
    if result.name and (hints.get("named") or not result.tool_call_id):
        context.take(result, "name")
        out["name"] = result.name
    if form != "none" or (value and not (context.checking and value == "null")):
        out[hints.get("key", "response")] = value
    if result.is_error and hints.get("flagged"):
        context.take(result, "is_error")
        out["is_error"] = True
    return out


def _filled(**fields: Any) -> Block:
    return without_nulls(fields)


def _text(part: Text | Refusal | Reasoning, context: WriteContext) -> Block | None:
    hints = context.hints(part)
    if isinstance(part, Reasoning) and not part.text and context.format not in part.extras:
        return None
    if context.checking and (call := hints.get("call")):  # Structured output, as it was recorded.
        is_text = hints.get("form") == "text"
        return {**call, "arguments": part.text if is_text else from_text(part.text, part.text)}
    kind = hints.get("type", "reasoning" if isinstance(part, Reasoning) else "text")
    return {"type": kind, hints.get("key", "content"): part.text}


def _call(call: ToolCall, context: WriteContext) -> Block:
    hints = context.hints(call)
    form = hints.get("form")
    arguments: Any = call.arguments
    if form == "none" and context.checking and call.raw_arguments == UNRECORDED:
        arguments = None
    elif arguments is None or form == "text":  # Broken arguments stay the model's own text.
        arguments = context.arguments_text(call)
        arguments = from_text(arguments, arguments) if form == "data" else arguments
    elif form == "none" and not arguments:
        arguments = None
    key = hints.get("key", "arguments") if context.checking else "arguments"
    return _filled(type="tool_call", id=call.id, name=call.name, **{key: arguments})


def _server_call(call: ServerToolCall, context: WriteContext) -> Block:
    form = context.hints(call).get("form")
    out = _filled(type="tool_call" if form == "arguments" else _CALL, id=call.id, name=call.name)
    if form:
        return out | _filled(**{form: call.arguments})
    return out | {_CALL: {"type": call.name, "arguments": call.arguments}}


def _server_result(result: ServerToolResult, context: WriteContext) -> Block:
    form = context.hints(result).get("form")
    out = _filled(type=RESPONSE if form in ("response", "result") else _RESULT)
    out |= _filled(id=result.tool_call_id)
    if result.is_error:
        text = f"{context.format} has no place for the mark of a failed result"
        context.note("content", "error-flag-dropped", text, True, at=result)
    if form:
        return out | _filled(name=result.name, **{form: result.output})
    return out | {_RESULT: {"type": result.name or "server_tool", "response": result.output}}


def _media(media: Media, context: WriteContext) -> Block | None:
    hints = context.hints(media)
    for kind in (hints.get("type", "blob"), "blob", "uri", "file"):
        key, field, type_key = MEDIA[kind]
        if (value := getattr(media, field)) is not None:
            value = context.base64(media) if field == "data" else value
            modality = None if hints.get("no_modality") and context.checking else media.kind
            return _filled(type=kind, modality=modality, **{type_key: media.media_type, key: value})
    return None


def _ordered(write: Callable[[Any, WriteContext], Block | None]) -> Any:
    """The parts end up in JSON text, where the order of keys shows."""

    def writer(part: Part, context: WriteContext) -> Block | None:
        block = write(part, context)
        if block is None or context.format not in part.extras:
            return block
        return order_keys(context.restore(part, block), context.hints(part).get("order", PART_KEYS))

    return writer


_CALL, _RESULT = "server_tool_call", "server_tool_call_response"
_WRITERS: dict[type, Any] = {
    **dict.fromkeys((Text, Refusal, Reasoning), _ordered(_text)),
    ToolCall: _ordered(_call),
    ServerToolCall: _ordered(_server_call),
    ServerToolResult: _ordered(_server_result),
    Media: _ordered(_media),
}
