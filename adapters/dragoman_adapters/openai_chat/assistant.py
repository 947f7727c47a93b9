"""What the model's turn holds beside its content and its calls, both ways."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for

from . import executed
from .blocks import BLOCKS, is_bare, tidy_content
from .calls import CALLS, LEGACY_CALLS, is_repeated
from .citations import add_annotations, write_annotations, write_references
from .reasoning import fill_reasoning_content, read_reasoning, write_reasoning
from .signatures import details_as_they_came, with_signatures_in_place


def read_further_keys(turn: Message, message: Fields) -> Message:
    """The turn with the reasoning before its content, and with what belongs before its calls."""
    hints: dict[str, Any] = {}
    calls = [part for part in turn.parts if isinstance(part, ToolCall)]
    parts = executed.read_executed(message) + read_reasoning(message, hints)
    parts += turn.parts[: len(turn.parts) - len(calls)]
    add_annotations(message, parts)
    if refusal := message.take("refusal", str):
        parts.append(Refusal(refusal))
    parts += _read_audio(message) + _read_legacy_call(message)
    if not calls:
        hints["empty_calls"] = message.take("tool_calls", list) == []
    message.hint(**hints)
    parts += calls
    if message.data.get("reasoning_details"):
        parts = with_signatures_in_place(parts, message.context.format)
    return attrs.evolve(turn, parts=parts)


def _read_legacy_call(message: Fields) -> list[Part]:
    call, calls = message.data.get("function_call"), message.data.get("tool_calls")
    if type(call) is not dict or not call.get("name"):
        if not call or (type(call) is dict and not any(call.values())):
            message.spelling("function_call")
        return []
    if not is_repeated(call, calls):
        return [LEGACY_CALLS.read(message.one("function_call"))]
    message.ignore("function_call")
    is_first = call == message.data["tool_calls"][0].get("function")
    message.hint(repeated_call=is_first, legacy_copy=None if is_first else call)
    return []


def _read_audio(message: Fields) -> list[Part]:
    """A spoken answer. Its id stays in the extras, since a later request refers to it by that."""
    if type(message.data.get("audio")) is not dict:
        return []
    audio = message.child("audio")
    parts: list[Part] = []
    hinted = extras_for(message.context.format, hints={"key": "audio"})
    if transcript := audio.take("transcript", str):
        parts.append(Text(transcript, extras=hinted))
    if data := audio.take("data", str):
        parts.append(Media("audio", data=data, extras=hinted))
    if not parts and audio.data.get("id"):
        message.hint(continued=True)
    return parts


def write_assistant(message: AIMessage, context: WriteContext, references: bool) -> dict[str, Any]:
    """Deals a turn's parts out to the keys that hold them."""
    out: dict[str, Any] = {"role": "assistant", "content": None}
    ran: list[Part] = []
    content: list[Part] = []
    thoughts: list[Part] = []
    for part in message.parts:
        hints = context.hints(part)
        if isinstance(part, ToolCall):
            if hints.get("legacy") and context.native and "function_call" not in out:
                out["function_call"] = LEGACY_CALLS.write(part, context)
            else:
                out.setdefault("tool_calls", []).append(CALLS.write(part, context))
        elif type(part) is Text and not hints:
            content.append(part)
        elif hints.get("beside"):
            continue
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
        out["content"] = _content(content, message, context, references or context.checking)
        if not context.native and _is_cut_at_citations(content, out["content"]):
            out["content"] = AIMessage(content).text
    if ran and context.checking and (tools := executed.write_executed(ran, context)):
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
    if details := details_as_they_came(message.parts, context):
        out["reasoning_details"] = [*out.get("reasoning_details", ()), *details]
    if "tool_calls" in out and context.options.get("reasoning") == "reasoning_content":
        fill_reasoning_content(message, out, context)
    if out["content"] is None:
        if hints.get("no_content") and context.native:
            del out["content"]
        elif "tool_calls" not in out and "function_call" not in out and not hints.get("null"):
            out["content"] = ""
    return out


def _is_cut_at_citations(parts: list[Part], blocks: Any) -> bool:
    """Once their citations are gone, nothing would show that these blocks are one text."""
    is_cited = any(isinstance(part, Text) and part.citations for part in parts)
    return is_cited and type(blocks) is list and all(map(is_bare, blocks))


def _write_audio(part: Part, audio: dict[str, Any], context: WriteContext) -> None:
    context.take(part)
    if isinstance(part, Media):
        audio["data"] = part.data
    elif isinstance(part, Text):
        audio["transcript"] = part.text


def _content(parts: list[Part], message: Message, context: WriteContext, references: bool) -> Any:
    only = parts[0]
    if (
        len(parts) == 1
        and type(only) is Text
        and not (only.extras or only.citations or message.extras)
    ):
        context.take(only)
        return only.text
    blocks = []
    for part in parts:
        if (block := BLOCKS.write(part, context)) is not None:
            blocks.append(block)
            if references and isinstance(part, Text) and part.citations:
                blocks += write_references(part, context)
    return tidy_content(blocks, message, context) if blocks else None
