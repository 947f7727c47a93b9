"""The messages of `autogen_core.models`, which make a model's context, both ways."""

from collections.abc import Sequence
from typing import Any

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    Reasoning,
    SystemMessage,
    Text,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, called_names

from . import blocks
from .blocks import Block
from .detect import MODEL_TYPES

_RESULTS = "FunctionExecutionResultMessage"

_FINISH_REASONS: dict[str | None, Any] = {
    "stop": "stop",
    "length": "length",
    "function_calls": "tool_calls",
    "content_filter": "content_filter",
}


def read_model_message(message: Fields) -> list[Message]:
    kind = message.need("type", str)
    if kind == _RESULTS:
        return blocks.read_results(message, "content")
    if kind == "SystemMessage":
        text = message.need("content", str)
        message.refuse_strays()
        return [SystemMessage(text or (), extras=message.extras())]
    if kind not in MODEL_TYPES:
        message.fail(f"expected one of {', '.join(sorted(MODEL_TYPES))}, found {kind!r}", "type")
    source = message.need("source", str)
    is_user = kind == "UserMessage"
    parts = blocks.read_content(message) if is_user else _read_said(message)
    name = None if source == ("user" if is_user else "assistant") else source
    message.refuse_strays()
    extras = message.extras(list=is_user and type(message.data["content"]) is list)
    return [(HumanMessage if is_user else AIMessage)(parts, name=name, extras=extras)]


def _read_said(message: Fields) -> list[Part]:
    """Beside calls, `thought` is the model's text, and AutoGen sends it back as such."""
    thought = message.take("thought", str)
    if type(message.data.get("content")) is list:
        calls = blocks.read_calls(message, "content")
        if calls:
            return [Text(thought), *calls] if thought else calls
        text = ""
    else:
        text = message.need("content", str)
    return [*([Reasoning(thought)] if thought else []), *([Text(text)] if text else [])]


def read_create_result(result: Fields) -> Message:
    parts, usage = _read_said(result), blocks.read_usage(result, "usage")
    reason = _FINISH_REASONS.get(result.take("finish_reason", str), "other")
    return AIMessage(parts, usage=usage, finish_reason=reason, extras=result.extras(result.rest()))


def write_context(messages: Sequence[Message], context: WriteContext) -> list[Block]:
    written: list[Block] = []
    called = called_names(messages)
    for index, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            blocks.add_result(message, called.get(index, ""), written, {"type": _RESULTS}, context)
        else:
            written.append(blocks.restore(message, _write_message(message, context), context))
    return written


def _write_message(message: Message, context: WriteContext) -> Block:
    if isinstance(message, SystemMessage):
        context.omit(message, "name")
        return {"content": context.text(message), "type": "SystemMessage"}
    if not isinstance(message, AIMessage):
        content = blocks.write_content(message, context)
        return {"content": content, "source": _source(message, "user"), "type": "UserMessage"}
    out: Block = {"content": context.text(message)}
    if calls := message.tool_calls:
        thought, out["content"] = out["content"], blocks.write_calls(calls, context)
    else:
        thought = blocks.write_reasoning(message, context)
    if thought:
        out["thought"] = thought
    return out | {"source": _source(message, "assistant"), "type": "AssistantMessage"}


def _source(message: Message, default: str) -> str:
    return default if message.name is None else message.name
