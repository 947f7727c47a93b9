"""The parts of a content, both ways. Results are messages, and have a module of their own."""

import re
from collections.abc import Callable
from typing import Any

import attrs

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
    WriteContext,
)
from dragoman.toolkit import (
    Custom,
    Extra,
    Fields,
    Key,
    Shape,
    Signed,
    Table,
    hints_of,
    media_kind,
    media_type_of,
)

from .detect import ISSUER
from .spelling import Spelling, respell, snake

Block = dict[str, Any]

_CODE = "code_execution"
_SUCCESS = "OUTCOME_OK"
VIDEO_SITES = ("https://www.youtube.com/", "https://youtube.com/", "https://youtu.be/")
_SCHEMES = ("https://", "http://", "gs://")
_UPLOADED = re.compile(r"(https://generativelanguage\.googleapis\.com/([^/]+/){1,2})?files/[^/]+")


def is_block(data: dict[str, Any]) -> bool:
    """Whether this is a Gemini part other than a result. Parts have no `type`."""
    return data.get("type") is None and kind_of(data) is not None


def read_block(block: Fields) -> Part:
    """The canonical part for one of Gemini's, in either spelling."""
    part: Part = BLOCKS.read(block, ISSUER)
    return part


def write_block(part: Part, context: WriteContext) -> Block | None:
    """The Gemini part for a canonical one, with its extras restored, or None if there is none."""
    return BLOCKS.write(part, context)


def kind_of(data: dict[str, Any]) -> str | None:
    """The key that says what a part is, in camelCase."""
    if len(data) > 1 or "text" not in data:
        for key, kind in _KINDS:
            if key in data and data[key] is not None:
                return kind
    return None if data.get("text") is None else "text"


def read_rare(block: Fields, issuer: str) -> Part:
    """A part that is neither text nor a call."""
    if (kind := kind_of(block.data)) is None:
        return block.unknown()
    spelling = Spelling()
    if kind == "functionCall":
        block.need(spelling.find(block, kind), dict)  # No row fits, so this fails.
    return _READERS[kind](block, spelling, _signature(block, spelling))


def _signature(block: Fields, spelling: Spelling) -> Signature | None:
    value = block.take(spelling.find(block, "thoughtSignature"), str)
    return Signature(ISSUER, value=value) if value else None


def _read_unusual(part: Part, block: Fields) -> Part:
    """Text or a call with an empty id, `"thought": false`, or a signature in snake_case."""
    if not isinstance(part, ToolCall):
        block.take("thought", bool)
    elif part.id == "":
        part = attrs.evolve(part, id=None)
    spelling = Spelling()
    signature = _signature(block, spelling)
    if not spelling.snake:
        return part
    block.hint(snake=[*spelling.snake, *hints_of(part, block.context.format).get("snake", ())])
    return attrs.evolve(part, signature=signature)


def _transcript(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
    text = block.child(spelling.find(block, "audioTranscription")).take("text", str) or ""
    return Text(text, signature=signature, extras=block.extras(snake=spelling.snake, spoken=True))


def _lone_signature(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
    unmarked = not block.take("thought", bool)
    extras = block.extras(snake=spelling.snake, no_text=True, unmarked=unmarked)
    return Reasoning(redacted=True, signature=signature, extras=extras)


def _media(kind: str) -> Callable[[Fields, Spelling, Signature | None], Part]:
    def read(block: Fields, spelling: Spelling, signature: Signature | None) -> Part:
        source = block.child(spelling.find(block, kind))
        media_type = source.take(spelling.find(source, "mimeType"), str) or None
        filename = source.take(spelling.find(source, "displayName"), str) or None
        data = source.need("data", str) if kind == "inlineData" else None
        url = source.need(spelling.find(source, "fileUri"), str) if data is None else None
        shown = media_type or media_type_of(Media("document", data=data, url=url))
        return Media(
            "video" if url and url.startswith(VIDEO_SITES) else media_kind(shown),
            media_type=media_type,
            filename=filename,
            data=data,
            url=None if is_uploaded(url) else url,
            file_id=url if is_uploaded(url) else None,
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
    "inlineData": _media("inlineData"),
    "fileData": _media("fileData"),
    "executableCode": _code,
    "codeExecutionResult": _code_result,
    "toolCall": _server("toolCall"),
    "toolResponse": _server("toolResponse"),
    "audioTranscription": _transcript,
    "thoughtSignature": _lone_signature,
}
# If a part has the keys of several kinds, the earliest here counts.
_ORDER = ("functionCall", *list(_READERS)[:-2], "text", "audioTranscription", "thoughtSignature")
_KINDS = tuple({key: kind for kind in _ORDER for key in (kind, snake(kind))}.items())


def kind_read(part: Part) -> str | None:
    """The kind of Gemini part that this was read from, whichever format's envelope held it."""
    for format in part.extras:
        if type(kind := hints_of(part, format).get("gemini_part")) is str:
            return kind
    return None


def is_uploaded(uri: str | None) -> bool:
    """Whether this names a file of Google's Files API, which only its owner's key can read."""
    return bool(uri and _UPLOADED.fullmatch(uri))


def takes_media(media: Media) -> bool:
    """Whether Gemini can get at this media. Another provider's file id means nothing to it."""
    if media.data is not None or is_uploaded(media.file_id):
        return True
    return media.url is not None and (media.url.startswith(_SCHEMES) or bool(kind_read(media)))


def _write_transcript(part: Text, context: WriteContext) -> Block:
    return {"audioTranscription": {"text": part.text} if part.text else {}}


def _write_reasoning(part: Reasoning, context: WriteContext) -> Block | None:
    hints = context.hints(part)
    if not part.text and hints.get("no_text"):
        return {} if hints.get("unmarked") else {"thought": True}
    if part.text or part.signature or context.format in part.extras:
        return {"text": part.text, "thought": True}
    return None


def _read_arguments(call: Fields) -> dict[str, Any]:
    call.absent(args={})
    return call.take("args", dict) or {}


def _write_id(call: ToolCall, context: WriteContext) -> str | None:
    if call.id and context.options.get("call_ids", True):
        return call.id
    context.omit(call, "id")
    return None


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
        kind, body["fileUri"] = "fileData", media.url or media.file_id
    else:
        kind, body["data"] = "inlineData", context.base64(media)
    # Only Vertex AI is known to take a name, so only a part that had one gets it.
    if media.filename and kind_read(media):
        body["displayName"] = media.filename
        context.take(media, "filename")
    return {kind: _given(body, hints)}


def _write_server_call(call: ServerToolCall, context: WriteContext) -> Block | None:
    kind, hints = kind_read(call), context.hints(call)
    if kind == "executableCode" and type(call.arguments) is dict:
        body = {**call.arguments, "id": call.id}
    elif kind == "toolCall":
        name = None if hints.get("untyped") else call.name
        body = {"toolType": name, "args": call.arguments, "id": call.id}
    else:
        return None
    return {kind: _given(body, hints)}


def _write_server_result(result: ServerToolResult, context: WriteContext) -> Block | None:
    kind, hints = kind_read(result), context.hints(result)
    if kind == "codeExecutionResult" and type(result.output) is dict:
        body = {**result.output, "id": result.tool_call_id}
    elif kind == "toolResponse":
        body = {"toolType": result.name, "response": result.output, "id": result.tool_call_id}
    else:
        return None
    return {kind: _given(body, hints)}


def _given(body: Block, hints: Any = None) -> Block:
    return {Spelling.key(hints or {}, k): value for k, value in body.items() if value is not None}


def _by_hand(cls: type[Part], write: Callable[[Any, WriteContext], Block | None]) -> Custom:
    """A row that writes a part with its signature, in the spelling that it came in."""

    def signed(part: Part, context: WriteContext) -> Block | None:
        if (block := write(part, context)) is not None:
            if signature := context.signature(part):
                block["thoughtSignature"] = signature
            respell(part, block, context)
        return block

    return Custom(cls, write=signed)


def _call(key: str) -> Shape:
    arguments = Key(
        "arguments", dict, write=lambda call, to: to.arguments(call), otherwise=_read_arguments
    )
    call = {"name": Key("name", need=True), "args": arguments, "id": Key("id", write=_write_id)}
    hints = {
        "snake": lambda data, issuer: key != "functionCall" and ["functionCall"],
        "no_id": lambda data, issuer: not data[key].get("id"),
    }
    return Shape(ToolCall, {key: call, **_SIGNED}, hints=hints, read=_read_unusual, write=respell)


_TEXT, _SIGNED = {"text": Key("text", need=True)}, {"thoughtSignature": Signed()}
ROWS = (
    _call("functionCall"),
    _call("function_call"),
    Shape(Reasoning, {**_TEXT, "thought": True, **_SIGNED}, read=_read_unusual, only="reading"),
    Shape(
        Text,
        {**_TEXT, "thought": Extra(), **_SIGNED},
        when=lambda text, context: not (text.extras and context.hints(text).get("spoken")),
        read=_read_unusual,
        write=respell,
    ),
    Shape(Refusal, {**_TEXT, **_SIGNED}, only="writing"),
    _by_hand(Text, _write_transcript),
    _by_hand(Reasoning, _write_reasoning),
    _by_hand(Media, _write_media),
    _by_hand(ServerToolCall, _write_server_call),
    _by_hand(ServerToolResult, _write_server_result),
)
BLOCKS = Table(*ROWS, tag=kind_of, otherwise=read_rare)
