"""The parts of a content, both ways. Results are messages, and have a module of their own."""

from collections.abc import Callable
from typing import Any

from dragoman import (
    Media,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Signature,
    Text,
    ToolCall,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import Fields, hints_of, media_kind, media_type_of

from .spelling import Spelling, snake

Block = dict[str, Any]

ISSUER = "google"

_CODE = "code_execution"
_SUCCESS = "OUTCOME_OK"
_VIDEO_SITES = ("https://www.youtube.com/", "https://youtube.com/", "https://youtu.be/")
_SCHEMES = ("https://", "http://", "gs://")


def is_block(data: dict[str, Any]) -> bool:
    """Whether this is a Gemini part other than a result. Parts have no `type`."""
    return data.get("type") is None and kind_of(data) is not None


def read_block(block: Fields) -> Part:
    """The canonical part for one of Gemini's, in either spelling."""
    kind = kind_of(block.data)
    if kind is None:
        return block.unknown()
    spelling, signature = Spelling(), None
    if len(block.data) > 1 or kind == "thoughtSignature":
        value = block.take(spelling.find(block, "thoughtSignature"), str)
        signature = Signature(ISSUER, value=value) if value else None
    return _READERS[kind](block, spelling, signature)


def kind_of(data: dict[str, Any]) -> str | None:
    if len(data) == 1 and type(data.get("text")) is str:
        return "text"
    for key, kind in _KINDS:
        if data.get(key) is not None:
            return kind
    return None


def _text(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
    cls = Reasoning if block.take("thought", bool) else Text
    text = block.need("text", str)
    return cls(text, signature=signature, extras=block.extras(snake=spelling.snake))


def _transcript(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
    text = block.child(spelling.find(block, "audioTranscription")).take("text", str) or ""
    return Text(text, signature=signature, extras=block.extras(snake=spelling.snake, spoken=True))


def _lone_signature(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
    unmarked = not block.take("thought", bool)
    extras = block.extras(snake=spelling.snake, no_text=True, unmarked=unmarked)
    return Reasoning(redacted=True, signature=signature, extras=extras)


def _call(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
    call = block.child(spelling.find(block, "functionCall"))
    name, id, arguments = call.need("name", str), call.take("id", str), call.take("args", dict)
    call.absent(args={})
    extras = block.extras(snake=spelling.snake, no_id=not id)
    return ToolCall(name, id=id or None, arguments=arguments, signature=signature, extras=extras)


def _media(kind: str) -> Callable[[Fields, Spelling, Signature | None], Part]:
    def read(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
        source = block.child(spelling.find(block, kind))
        media_type = source.take(spelling.find(source, "mimeType"), str) or None
        filename = source.take(spelling.find(source, "displayName"), str) or None
        data = source.need("data", str) if kind == "inlineData" else None
        url = source.need(spelling.find(source, "fileUri"), str) if data is None else None
        shown = media_type or media_type_of(Media("document", data=data, url=url))
        return Media(
            "video" if url and url.startswith(_VIDEO_SITES) else media_kind(shown),
            media_type=media_type,
            filename=filename,
            data=data,
            url=url,
            signature=signature,
            extras=block.extras(snake=spelling.snake, gemini_part=kind, untyped=not media_type),
        )

    return read


def _code(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
    code = block.child(spelling.find(block, "executableCode"))
    id = code.take("id", str) or None
    arguments = {"language": code.take("language", object), "code": code.take("code", str)}
    extras = block.extras(snake=spelling.snake, gemini_part="executableCode")
    return ServerToolCall(
        _CODE, id=id, arguments=_given(arguments), signature=signature, extras=extras
    )


def _code_result(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
    result = block.child(spelling.find(block, "codeExecutionResult"))
    outcome = result.take("outcome", object)
    return ServerToolResult(
        _given({"outcome": outcome, "output": result.take("output", str)}),
        tool_call_id=result.take("id", str) or None,
        name=_CODE,
        is_error=outcome not in (_SUCCESS, 1, None),
        signature=signature,
        extras=block.extras(snake=spelling.snake, gemini_part="codeExecutionResult"),
    )


def _server(kind: str) -> Callable[[Fields, Spelling, Signature | None], Part]:
    def read(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
        tool = block.child(spelling.find(block, kind))
        name, id = tool.take(spelling.find(tool, "toolType"), str), tool.take("id", str) or None
        body = tool.take("args" if kind == "toolCall" else "response", dict)
        extras = block.extras(snake=spelling.snake, gemini_part=kind, untyped=not name)
        known: dict[str, Any] = {"signature": signature, "extras": extras}
        if kind == "toolCall":
            return ServerToolCall(name or "tool", id=id, arguments=body, **known)
        return ServerToolResult(body, tool_call_id=id, name=name or None, **known)

    return read


_READERS: dict[str, Callable[[Fields, Spelling, Signature | None], Part]] = {
    "functionCall": _call,
    "inlineData": _media("inlineData"),
    "fileData": _media("fileData"),
    "executableCode": _code,
    "codeExecutionResult": _code_result,
    "toolCall": _server("toolCall"),
    "toolResponse": _server("toolResponse"),
    "text": _text,
    "audioTranscription": _transcript,
    "thoughtSignature": _lone_signature,
}
_KINDS = tuple({key: kind for kind in _READERS for key in (kind, snake(kind))}.items())


def kind_read(part: Part) -> str | None:
    """The kind of Gemini part that this was read from, whichever format's envelope held it."""
    for format in part.extras:
        if type(kind := hints_of(part, format).get("gemini_part")) is str:
            return kind
    return None


def takes_media(media: Media) -> bool:
    """Whether Gemini can get at this media. Another provider's file id means nothing to it."""
    if media.data is not None:
        return True
    return media.url is not None and (media.url.startswith(_SCHEMES) or bool(kind_read(media)))


def write_block(part: Part, context: WriteContext) -> Block | None:
    """The Gemini part for a canonical one, with its extras restored, or None if there is none."""
    if isinstance(part, Unknown):
        return context.restore(part, part.data) if part.format == context.format else None
    writer = _WRITERS.get(type(part))
    if writer is None or (block := writer(part, context)) is None:
        return None
    if part.signature and (signature := context.signature(part)):
        block[Spelling.key(context.hints(part), "thoughtSignature")] = signature
    return context.restore(part, block)


def _write_text(part: Text | Refusal, context: WriteContext) -> Block:
    if part.extras and (hints := context.hints(part)).get("spoken"):
        return {Spelling.key(hints, "audioTranscription"): {"text": part.text} if part.text else {}}
    return {"text": part.text}


def _write_reasoning(part: Reasoning, context: WriteContext) -> Block | None:
    hints = context.hints(part)
    if not part.text and hints.get("no_text"):
        return {} if hints.get("unmarked") else {"thought": True}
    if part.text or part.signature or context.format in part.extras:
        return {"text": part.text, "thought": True}
    return None


def _write_call(call: ToolCall, context: WriteContext) -> Block:
    body: Block = {"name": call.name, "args": context.arguments(call)}
    if call.id and context.options.get("call_ids", True):
        body["id"] = call.id
    else:
        context.omit(call, "id")
    return {Spelling.key(context.hints(call), "functionCall"): body}


def _write_media(media: Media, context: WriteContext) -> Block | None:
    if not takes_media(media):
        return None
    hints = context.hints(media)
    media_type = media.media_type
    if not (hints.get("untyped") and context.checking):
        unknown = None if media.data is None else "application/octet-stream"
        media_type = media_type_of(media) or unknown
    body = {"mimeType": media_type}
    if media.data is None:
        kind, body["fileUri"] = "fileData", media.url
    else:
        kind, body["data"] = "inlineData", context.base64(media)
    # Only Vertex AI is known to take a name, so only a part that had one gets it.
    if media.filename and kind_read(media):
        body["displayName"] = media.filename
        context.take(media, "filename")
    return {Spelling.key(hints, kind): _given(body, hints)}


def _write_server_call(call: ServerToolCall, context: WriteContext) -> Block | None:
    kind, hints = kind_read(call), context.hints(call)
    if kind == "executableCode" and type(call.arguments) is dict:
        body = {**call.arguments, "id": call.id}
    elif kind == "toolCall":
        name = None if hints.get("untyped") else call.name
        body = {"toolType": name, "args": call.arguments, "id": call.id}
    else:
        return None
    return {Spelling.key(hints, kind): _given(body, hints)}


def _write_server_result(result: ServerToolResult, context: WriteContext) -> Block | None:
    kind, hints = kind_read(result), context.hints(result)
    if kind == "codeExecutionResult" and type(result.output) is dict:
        body = {**result.output, "id": result.tool_call_id}
    elif kind == "toolResponse":
        body = {"toolType": result.name, "response": result.output, "id": result.tool_call_id}
    else:
        return None
    return {Spelling.key(hints, kind): _given(body, hints)}


def _given(body: Block, hints: Any = None) -> Block:
    return {Spelling.key(hints or {}, k): value for k, value in body.items() if value is not None}


_WRITERS: dict[type, Callable[[Any, WriteContext], Block | None]] = {
    Text: _write_text,
    Refusal: _write_text,
    Reasoning: _write_reasoning,
    ToolCall: _write_call,
    Media: _write_media,
    ServerToolCall: _write_server_call,
    ServerToolResult: _write_server_result,
}
