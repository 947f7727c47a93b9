"""Writes messages."""

from typing import Any

from dragoman import (
    AIMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import from_text

from . import executed
from .blocks import write_block
from .calls import is_repeated, write_call, write_function
from .citations import write_annotations, write_references
from .reasoning import write_reasoning


def write_message(
    message: Message, context: WriteContext, *, name_key: str = "name", references: bool = False
) -> dict[str, Any]:
    """One Chat Completions message, with its extras restored.

    `references` says that the target takes Mistral's blocks of that type.
    """
    out: dict[str, Any] = {"role": message.role}
    hints = context.hints(message)
    name, parts = message.name, []
    for part in message.parts:
        if isinstance(part, Unknown) and (key := context.hints(part).get("beside")):
            context.take(part)
            out[key] = part.data
        else:
            parts.append(part)
    if isinstance(message, AIMessage):
        _write_assistant(message, parts, out, context, references or context.checking)
    else:
        out["content"] = _content(parts, message, context) or ""
    if isinstance(message, ToolMessage):
        if context.native and _is_legacy_result(message, context):
            out["role"] = "function"
        elif name_key == "name" and not hints.get("named"):
            name = None
            context.omit(message, "name")
        if message.tool_call_id:
            out["tool_call_id"] = message.tool_call_id
        if hints.get("flagged") and message.is_error and context.checking:
            out["is_error"] = True
            context.take(message, "is_error")
        if hints.get("parsed") and context.checking and type(out["content"]) is str:
            out["content"] = from_text(out["content"], out["content"])
    if name:
        out[name_key] = name
        context.take(message, "name")
    context.restore(message, out)
    if context.repair:
        _tidy(out)
    return out


def _is_legacy_result(result: ToolMessage, context: WriteContext) -> bool:
    """After an edit it goes by its call: only one that is in the legacy form has no id."""
    hints = context.hints(result)
    if result.tool_call_id:
        return bool(hints.get("with_id"))
    return bool(hints.get("legacy") or (result.name and context.format not in result.extras))


def _tidy(out: dict[str, Any]) -> None:
    """Spelling that a round trip keeps, but that the service refuses."""
    if out.get("tool_calls") == []:
        del out["tool_calls"]
    for call in out.get("tool_calls") or ():
        if "custom" not in call:
            call["type"], call["function"] = "function", {"arguments": "{}", **call["function"]}
    if out.get("function_call"):
        out["function_call"] = {"arguments": "{}", **out["function_call"]}
    if not any(map(out.get, ("content", "tool_calls", "function_call", "refusal", "audio"))):
        out["content"] = ""


def _content(
    parts: list[Part], message: Message, context: WriteContext, references: bool = False
) -> Any:
    if (
        len(parts) == 1
        and type(only := parts[0]) is Text
        and not (only.extras or only.citations or message.extras)
    ):
        context.take(only)
        return only.text
    blocks: list[dict[str, Any]] = []
    for part in parts:
        if isinstance(part, Media) and message.role != "user" and not context.native:
            continue
        if isinstance(part, Refusal) and message.role != "assistant" and not context.checking:
            context.take(part)
            blocks.append({"type": "text", "text": part.text})
        elif (block := write_block(part, context)) is not None:
            blocks.append(block)
            if references and isinstance(part, Text) and part.citations:
                blocks += write_references(part, context)
    if not context.native:
        blocks = _without_blank_blocks(blocks)
    if len(blocks) == 1 and _is_bare(blocks[0]) and not context.hints(message).get("list"):
        return blocks[0]["text"]
    return blocks or None


def _without_blank_blocks(blocks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """White space joins the text before it, since gateways to Claude refuse it as a block."""
    kept: list[dict[str, Any]] = []
    for block in blocks:
        if kept and _is_bare(block) and _is_bare(kept[-1]) and not block["text"].strip():
            kept[-1] = {"type": "text", "text": kept[-1]["text"] + block["text"]}
        else:
            kept.append(block)
    return kept


def _is_bare(block: dict[str, Any]) -> bool:
    return type(text := block.get("text")) is str and block == {"type": "text", "text": text}


def _write_assistant(
    message: AIMessage,
    parts: list[Part],
    out: dict[str, Any],
    context: WriteContext,
    references: bool,
) -> None:
    ran: list[Part] = []
    content: list[Part] = []
    thoughts: list[Part] = []
    out["content"] = None
    for part in parts:
        hints = context.hints(part)
        if isinstance(part, ToolCall):
            if hints.get("legacy") and context.native and "function_call" not in out:
                out["function_call"] = context.restore(part, write_function(part, context))
            else:
                out.setdefault("tool_calls", []).append(write_call(part, context))
        elif hints.get("key") == executed.KEY:
            ran.append(part)
        elif hints.get("block"):
            content.append(part)
        elif isinstance(part, Reasoning) or hints.get("key") == "reasoning_details":
            thoughts.append(part)
        elif hints.get("key") == "audio" and context.native:
            _write_audio(part, out.setdefault("audio", {}), context)
        elif isinstance(part, Refusal) and context.native and "refusal" not in out:
            context.take(part)
            out["refusal"] = part.text
        elif not isinstance(part, Media) or (context.native and hints.get("key") != "audio"):
            content.append(part)
    if content:
        out["content"] = _content(content, message, context, references)
        if not context.native and _is_cut_at_citations(content, out["content"]):
            out["content"] = AIMessage(content).text
    if context.checking and (tools := executed.write_executed(ran, context)):
        out[executed.KEY] = tools
    if context.native:
        write_annotations(content, out, context)
    hints = context.hints(message)
    if hints.get("repeated_call") and context.checking and "tool_calls" in out:
        out["function_call"] = dict(out["tool_calls"][0].get("function", ()))
    copy = hints.get("legacy_copy")
    if copy and context.checking and is_repeated(copy, out.get("tool_calls")):  # And so unedited.
        out["function_call"] = dict(copy)
    if thoughts:
        write_reasoning(thoughts, hints.get("echoes", []), out, context)
    if out["content"] is None:
        if hints.get("no_content") and context.native:
            del out["content"]
        elif "tool_calls" not in out and "function_call" not in out and not hints.get("null"):
            out["content"] = ""


def _is_cut_at_citations(parts: list[Part], blocks: Any) -> bool:
    """Once their citations are gone, nothing would show that these blocks are one text."""
    is_cited = any(isinstance(part, Text) and part.citations for part in parts)
    return is_cited and type(blocks) is list and all(map(_is_bare, blocks))


def _write_audio(part: Part, audio: dict[str, Any], context: WriteContext) -> None:
    context.take(part)
    if isinstance(part, Media):
        audio["data"] = part.data
    elif isinstance(part, Text):
        audio["transcript"] = part.text
