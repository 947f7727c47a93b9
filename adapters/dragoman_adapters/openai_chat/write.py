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

from .blocks import write_block
from .calls import write_call, write_function
from .reasoning import write_reasoning


def write_message(
    message: Message, context: WriteContext, *, name_key: str = "name"
) -> dict[str, Any]:
    """One Chat Completions message, with its extras restored."""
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
        _write_assistant(message, parts, out, context)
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


def _content(parts: list[Part], message: Message, context: WriteContext) -> Any:
    if len(parts) == 1 and type(only := parts[0]) is Text and not (only.extras or message.extras):
        context.take(only)
        return only.text
    blocks = []
    for part in parts:
        if isinstance(part, Media) and message.role != "user" and not context.native:
            continue
        if isinstance(part, Refusal) and message.role != "assistant" and not context.checking:
            context.take(part)
            blocks.append({"type": "text", "text": part.text})
        elif (block := write_block(part, context)) is not None:
            blocks.append(block)
    is_bare = len(blocks) == 1 and blocks[0] == {"type": "text", "text": blocks[0].get("text")}
    if is_bare and not context.hints(message).get("list"):
        return blocks[0]["text"]
    return blocks or None


def _write_assistant(
    message: AIMessage, parts: list[Part], out: dict[str, Any], context: WriteContext
) -> None:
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
        out["content"] = _content(content, message, context)
    if context.native:
        _write_citations(content, out, context)
    hints = context.hints(message)
    if hints.get("repeated_call") and context.checking and "tool_calls" in out:
        out["function_call"] = dict(out["tool_calls"][0].get("function", ()))
    if thoughts:
        write_reasoning(thoughts, hints.get("echoes", []), out, context)
    if out["content"] is None:
        if hints.get("no_content") and context.native:
            del out["content"]
        elif "tool_calls" not in out and "function_call" not in out and not hints.get("null"):
            out["content"] = ""


def _write_audio(part: Part, audio: dict[str, Any], context: WriteContext) -> None:
    context.take(part)
    if isinstance(part, Media):
        audio["data"] = part.data
    elif isinstance(part, Text):
        audio["transcript"] = part.text


def _write_citations(content: list[Part], out: dict[str, Any], context: WriteContext) -> None:
    """Only a history that already had them gets them: they are no field of a request."""
    for part in content:
        if isinstance(part, Text) and any(context.format in c.extras for c in part.citations):
            context.take(part, "citations")
            for citation in part.citations:
                cited = {
                    "url": citation.url,
                    "title": citation.title,
                    "content": citation.text,
                    "start_index": citation.start,
                    "end_index": citation.end,
                }
                cited = {key: value for key, value in cited.items() if value is not None}
                item = {"type": "url_citation", **({"url_citation": cited} if cited else {})}
                out.setdefault("annotations", []).append(context.restore(citation, item))
