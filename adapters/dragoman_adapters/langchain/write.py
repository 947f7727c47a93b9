"""Writes messages as `messages_to_dict` does."""

from collections.abc import Mapping
from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import from_text, without_nulls

from . import providers
from .answers import unfold
from .forms import KIND_OF_TYPE, ROLE_KEY, WRAPPER
from .keys import copied, put, value_at
from .kwargs import write_kwargs
from .metadata import issuer_for, provider_of, write_metadata
from .read import HOST, role_of
from .revisions import put_back
from .write_blocks import add_block, write_blocks
from .write_calls import write_copies, write_lists

Data = dict[str, Any]
Answers = Mapping[int, ToolCall] | None

_TYPES = {
    "user": "human",
    "assistant": "ai",
    "system": "system",
    "developer": "system",
    "tool": "tool",
}


def write_messages(conversation: Conversation, context: WriteContext) -> list[Data]:
    written: list[Data] = []
    host: list[Any] | None = None  # The blocks of the message that a sequel was read from.
    feedback: dict[int, ToolMessage] = {}
    for index, message in enumerate(conversation.messages):
        hints = context.hints(message)
        if "answers" in hints:
            calls, receipts, feedback = unfold(conversation.messages, index, context)
            written.append(_write_message(message, context, calls))
            written += [_wrap("tool", data, context.native and exact) for data, exact in receipts]
            host = None
        elif feedback and id(message) in feedback:
            written.append(_write_message(feedback[id(message)], context))
        elif "provider" in hints and context.checking and isinstance(message, ToolMessage):
            block = providers.write_result(message, context)
            if host is None or "host" in hints:
                written.append(_host(hints.get("host", {}), block.pop(HOST, {})))
                host = written[-1]["data"]["content"]
            host.append(block)
        elif host is not None and hints.get("sequel") and context.checking:
            context.take(message)
            host += write_blocks(message.parts, context)
        else:
            written.append(_write_message(message, context))
            content = written[-1]["data"]["content"]
            host = content if hints.get("sequel") is False and type(content) is list else None
    if not context.native:
        _drop_repeated_ids(written, context)
    return put_back(written, conversation, context)


def _drop_repeated_ids(written: list[Data], context: WriteContext) -> None:
    """A graph would keep only the last of the messages that share an id."""
    seen = set()
    for message in written:
        if (id := message["data"].get("id")) and id in seen:
            message["data"]["id"] = None
            context.note("detail", "id-dropped", "an earlier message has this id", id)
        seen.add(id)


def _host(hints: Mapping[str, Any], kept: Data) -> Data:
    data = {"content": [], **hints.get("data", {}), **kept}
    return _wrap(hints.get("type", "human"), data, hints.get("wrapped", False))


def _write_message(message: Message, context: WriteContext, answers: Answers = None) -> Data:
    hints = context.hints(message)
    if "provider" in hints:  # Its extras are those of a block.
        context.take(message)
        data, hints = {}, {}
    else:
        data = context.restore(message, {})
    exact = context.native and bool(hints.get("wrapped"))
    if isinstance(message, AIMessage):
        write_metadata(message, data, context)
    if (text := context.bare_text(message)) is not None:
        data["content"] = text
    elif blocks := _write_parts(message, data, exact, context, answers):
        data["content"] = _content(blocks, hints)
    elif data.get("content") is None and not (exact and "content" in data):
        data["content"] = ""
    if message.name:
        data["name"] = message.name
        context.take(message, "name")
    if message.id:
        data["id"] = message.id
    if isinstance(message, ToolMessage):
        if message.tool_call_id:
            data["tool_call_id"] = message.tool_call_id
        if message.is_error:
            data["status"] = "error"
    kind = _type(message, hints, data)
    if KIND_OF_TYPE[kind] == "chat":
        is_same = role_of(hints.get("role", "")) == message.role
        data["role"] = hints["role"] if is_same else message.role
    elif message.role == "developer":
        put(data, f"additional_kwargs.{ROLE_KEY}", message.role)
    return _wrap(kind, data, exact and kind == hints.get("type", kind))


def _type(message: Message, hints: Mapping[str, Any], data: Data) -> str:
    """The type that the message was read with, as long as that can hold it."""
    usual = _TYPES.get(message.role, "chat")
    read: str = hints.get("type", usual)
    kind = KIND_OF_TYPE.get(read)
    if kind == "chat":
        return usual if any(map(data.get, ("tool_calls", "tool_call_id"))) else read
    if kind == "function":
        return read if usual == "tool" and not data.get("tool_call_id") else usual
    return read if kind == usual else usual


def _blank(kind: str) -> Data:
    """The dump of an empty message."""
    fields: Data = {
        "content": "",
        "additional_kwargs": {},
        "response_metadata": {},
        "type": kind,
        "name": None,
        "id": None,
    }
    if KIND_OF_TYPE[kind] == "ai":
        fields.update(tool_calls=[], invalid_tool_calls=[], usage_metadata=None)
        if kind != "ai":
            fields.update(tool_call_chunks=[], chunk_position=None)
    elif KIND_OF_TYPE[kind] == "tool":
        fields.update(tool_call_id="", artifact=None, status="success")
    return fields


def _wrap(kind: str, data: Data, exact: bool) -> Data:
    """Unless `exact`, every field of the class is there, as in a dump."""
    fields = _blank(kind)
    wrapper = data.pop(WRAPPER, {})
    if exact:
        fields = {key: data[key] for key in fields if key in data} | data
    else:
        fields |= without_nulls(data)
        fields["type"] = kind
    return {"type": kind, "data": fields, **wrapper}


def _content(blocks: list[Any], hints: Mapping[str, Any]) -> Any:
    only = blocks[0]
    if hints.get("list") or len(blocks) > 1 or type(only) is not dict:
        return blocks
    if len(only) != 2 or only.get("type") != "text" or "text" not in only:
        return blocks
    return from_text(only["text"], only["text"]) if hints.get("parsed") else only["text"]


def _write_parts(
    message: Message, data: Data, exact: bool, context: WriteContext, answers: Answers
) -> list[Any]:
    """Returns the blocks of `content`, and puts into `data` what goes elsewhere."""
    if not isinstance(message, AIMessage):
        return write_blocks(message.parts, context)
    is_own = context.format in message.extras
    parts = write_kwargs(message, data, context) if is_own else list(message.parts)
    if answers:
        parts = [answers.get(id(part), part) for part in parts]
    if any(part.signature for part in parts):
        parts = _with_issuer_named(parts, message, data, context)
    # Standard blocks are marked so, or an integration would send them on as its provider's.
    is_standard = not is_own and not _is_simple(parts, context)
    if is_standard:
        put(data, "response_metadata.output_version", "v1")
    has_new = any(isinstance(part, ToolCall) and not context.hints(part) for part in parts)
    blocks: list[Any] = []
    calls = []
    for part in parts:
        if not isinstance(part, ToolCall) or (context.native and "provider" in context.hints(part)):
            add_block(part, blocks, context)
            continue
        calls.append((part, copies := write_copies(part, context, exact, has_new)))
        if "block" in copies:
            blocks.append(copies["block"])
        elif is_standard:
            (listed,) = copies.values()
            blocks.append({**listed, "args": copied(listed["args"])})
            if signature := context.signature(part):
                blocks[-1]["extras"] = {"signature": signature}
    if calls:
        write_lists(calls, context.hints(message).get("orders", {}), data, context)
    return blocks


def _is_simple(parts: list[Part], context: WriteContext) -> bool:
    """Whether a turn needs no standard blocks: it is text, then calls, then broken calls."""
    ranks = []
    for part in parts:
        if context.format in part.extras:
            return True
        if isinstance(part, ToolCall):
            if part.signature and part.signature.issuer != "google":
                return False
            ranks.append(1 if part.arguments is not None else 2)
        elif isinstance(part, Text) and not (part.citations or part.signature):
            ranks.append(0)
        else:
            return False
    return ranks == sorted(ranks)


def _with_issuer_named(
    parts: list[Part], message: AIMessage, data: Data, context: WriteContext
) -> list[Part]:
    """Another format's signature is kept only if the message will name its issuer."""
    key, kept = "response_metadata.model_provider", []
    for part in parts:
        if part.signature and context.format not in part.extras:
            provider = value_at(data, key) or provider_of(part.signature.issuer)
            if issuer_for(provider, message.model) == part.signature.issuer:
                put(data, key, provider)
            else:
                part = context.evolve(part, signature=None)
        kept.append(part)
    return kept
