"""The parts of a response, both ways."""

from collections.abc import Callable, Iterable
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
from dragoman.toolkit import Fields, from_text, to_text, tool_call

from ..common import issuer_of
from ..common.cut_text import write_pieces
from .citations import read_citations, write_citations
from .content import is_file, read_file, write_file
from .server_tools import (
    linked,
    read_server_call,
    read_server_result,
    write_server_call,
    write_server_result,
)

Block = dict[str, Any]

_FAILURES = ("failed", "retried", "denied", "interrupted")
_REDACTED_IDS = {"anthropic": "redacted_thinking", "bedrock": "redacted_content"}


def read_parts(part: Fields, model: str | None) -> list[Part]:
    kind = part.need("part_kind", str)
    if kind == "speech":
        return _read_speech(part)
    reader = _READERS.get(kind)
    return [(reader and reader(part, model)) or part.unknown()]


def read_outcome(part: Fields) -> bool:
    """Whether a result is a failure. The finer outcomes stay in the extras."""
    outcome = part.data.get("outcome")
    if outcome in ("success", "failed"):
        part.spelling("outcome")
    return outcome in _FAILURES


def write_outcome(block: Block, is_error: bool) -> None:
    if (block.get("outcome") in _FAILURES) != is_error:
        block["outcome"] = "failed" if is_error else "success"


def _read_signature(part: Fields, model: str | None) -> tuple[Signature | None, str | None]:
    """The part's signature, and the key under which it was."""
    details = part.data.get("provider_details")
    if part.data["part_kind"] == "thinking" and (value := part.take("signature", str)):
        provider = part.data.get("provider_name")
        named = provider if type(provider) is str and provider else part.context.format
        issuer = issuer_of(model, "openai" if named == "azure" else issuer_of(named, named))
        return Signature(issuer, value=value), "signature"
    if type(details) is dict and details.get("thought_signature"):
        value = part.child("provider_details").need("thought_signature", str)
        return Signature("google", value=value), "provider_details"
    return None, None


def _read_text(part: Fields, model: str | None) -> Part:
    signature, key = _read_signature(part, model)
    text, citations = part.need("content", str), read_citations(part)
    return Text(text, citations=citations, signature=signature, extras=part.extras(signed=key))


def _read_thinking(part: Fields, model: str | None) -> Part:
    signature, key = _read_signature(part, model)
    text, is_marked = part.need("content", str), part.data.get("id") in _REDACTED_IDS.values()
    is_encrypted = signature is not None and signature.issuer == "openai" and not text
    if is_marked:
        part.spelling("id")
    redacted = is_marked or is_encrypted
    return Reasoning(text, redacted=redacted, signature=signature, extras=part.extras(signed=key))


def _read_args(part: Fields) -> Any:
    args = part.take("args", object)
    if args is not None and type(args) not in (str, dict):
        part.fail("expected an object or JSON text", "args")
    part.absent(args={})
    return args


def read_answer(part: Fields, model: str | None) -> Part:
    """Structured output arrives as a call, but it is the model's answer and no tool is run."""
    signature, key = _read_signature(part, model)
    args = _read_args(part)
    part.ignore("part_kind")
    extras = part.extras(answer=True, parsed=type(args) is not str, signed=key)
    return Text(to_text({} if args is None else args), signature=signature, extras=extras)


def _read_call(part: Fields, model: str | None) -> Part:
    signature, key = _read_signature(part, model)
    args = _read_args(part)
    name, id = part.need("tool_name", str), part.take("tool_call_id", str)
    extras = part.extras(text=type(args) is str, signed=key, no_id=not id)
    return tool_call(name, id, args, signature=signature, extras=extras)


def _is_inline(value: Any) -> bool:
    return is_file(value) and value["kind"] == "binary"


def _read_file(part: Fields, model: str | None) -> Part | None:
    return read_file(part.child("content"), part) if _is_inline(part.data.get("content")) else None


def _read_speech(part: Fields) -> list[Part]:
    audio = []
    if _is_inline(part.data.get("audio")):
        audio.append(read_file(part.one("audio"), speech=True))
    part.absent(transcript="")
    part.spelling("speaker")
    return [Text(part.take("transcript", str) or "", extras=part.extras(speech=True)), *audio]


_READERS: dict[str, Callable[[Fields, str | None], Part | None]] = {
    "text": _read_text,
    "thinking": _read_thinking,
    "tool-call": _read_call,
    "builtin-tool-call": lambda part, model: read_server_call(part),
    "builtin-tool-return": lambda part, model: read_server_result(part, read_outcome(part)),
    "file": _read_file,
}


def write_parts(parts: Iterable[Part], context: WriteContext) -> list[Block]:
    blocks: list[Block] = []
    server_tools: dict[str | None, str] = {}
    for part in parts:
        if isinstance(part, Unknown):
            context.take(part)
            blocks.append(part.data)
        elif isinstance(part, Media) and _is_sound_of(part, blocks, context):
            blocks[-1]["audio"] = context.restore(part, write_file(part, context) or {})
        elif (writer := _WRITERS.get(type(part))) and (block := writer(part, context)):
            if part.signature is not None:
                _sign(block, part, part.signature.issuer, context)
            blocks += write_pieces(part, block, "content", context, context.restore)
            if isinstance(part, ServerToolCall):
                server_tools[part.id] = part.name
            elif isinstance(part, ServerToolResult):
                block.setdefault("tool_name", part.name or server_tools.get(part.tool_call_id, ""))
                write_outcome(block, part.is_error and "failed_inside" not in context.hints(part))
    return blocks


def _is_sound_of(media: Media, blocks: list[Block], context: WriteContext) -> bool:
    follows_speech = bool(blocks) and blocks[-1].get("part_kind") == "speech"
    return follows_speech and "speech" in context.hints(media)


def _sign(block: Block, part: Part, issuer: str, context: WriteContext) -> None:
    key = context.hints(part).get("signed")
    if key is None:
        if issuer != "google" and not isinstance(part, Reasoning):
            return
        key = "provider_details" if issuer == "google" else "signature"
        block["provider_name"] = issuer
        if isinstance(part, Reasoning) and part.redacted and issuer in _REDACTED_IDS:
            block["id"] = _REDACTED_IDS[issuer]
    value = context.signature(part)
    block[key] = value if key == "signature" else {"thought_signature": value}


def _write_text(part: Text | Refusal, context: WriteContext) -> Block:
    hints = context.hints(part)
    if "answer" in hints:
        args = from_text(part.text) if "parsed" in hints else None
        return {"args": args if type(args) is dict else part.text, "part_kind": "tool-call"}
    if "speech" in hints:
        return {"transcript": part.text, "part_kind": "speech"}
    block: Block = {"content": part.text, "part_kind": "text"}
    if isinstance(part, Text) and part.citations:
        block["citations"] = write_citations(part, context)
    return block


def _write_thinking(part: Reasoning, context: WriteContext) -> Block:
    return {"content": part.text, "part_kind": "thinking"}


def _write_call(call: ToolCall, context: WriteContext) -> Block:
    as_text = call.raw_arguments is not None or "text" in context.hints(call)
    args = context.arguments_text(call) if as_text else context.arguments(call)
    return linked({"tool_name": call.name, "args": args, "part_kind": "tool-call"}, call.id)


def _write_file(media: Media, context: WriteContext) -> Block | None:
    if media.data is None:
        return None
    return {"content": write_file(media, context), "part_kind": "file"}


_WRITERS: dict[type, Callable[[Any, WriteContext], Block | None]] = {
    Text: _write_text,
    Refusal: _write_text,
    Reasoning: _write_thinking,
    ToolCall: _write_call,
    ServerToolCall: write_server_call,
    ServerToolResult: write_server_result,
    Media: _write_file,
}
