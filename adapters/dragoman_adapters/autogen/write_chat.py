"""Writes the messages and events of `autogen_agentchat`."""

from collections.abc import Sequence

from dragoman import (
    AIMessage,
    Message,
    ServerToolCall,
    ServerToolResult,
    SystemMessage,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import called_names, from_text, usual_role

from ..common import write_time
from . import blocks
from .blocks import AFTER, BEFORE, CALLS, RESULTS, Block
from .copies import Originals


def write_chat(messages: Sequence[Message], context: WriteContext) -> list[Block]:
    written: list[Block] = []
    called, agent = called_names(messages), "assistant"
    for index, message in enumerate(messages):
        if isinstance(message, ToolMessage):
            head = {"source": agent, "type": RESULTS}
            blocks.add_result(message, called.get(index, ""), written, head, context)
            owner = written[-1]["content"][-1]
            written[-1:-1] = owner.pop(BEFORE, ())
            written += owner.pop(AFTER, ())
        elif not isinstance(message, SystemMessage):
            source = _source(message, context)
            agent = source if isinstance(message, AIMessage) else agent
            events = _write_turn(message, source, context)
            written += [*events[-1].pop(BEFORE, ()), *events, *events[-1].pop(AFTER, ())]
    return _with_copies(written, context)


def _with_copies(events: list[Block], context: WriteContext) -> list[Block]:
    originals, written = Originals(), []
    for event in events:
        if (whole := originals.resolved(event)) is None:
            problem = "this message repeats calls or results that are gone, and was left out"
            context.note("content", "message-dropped", problem, event)
        else:
            originals.add(whole)
            written.append(whole)
    return written


def _source(message: Message, context: WriteContext) -> str:
    """Only the source tells a person from an agent."""
    source = message.name if message.name and "person" in context.hints(message) else "user"
    if isinstance(message, AIMessage):
        source = message.name or "assistant"
        is_model = message.name != "user" and (message.usage or message.tool_calls)
        if usual_role(source) == "user" and not is_model:
            source = "assistant"
    if source != message.name:
        context.omit(message, "name")
    return source


def _code_result(message: Message) -> ServerToolResult | None:
    return next((part for part in message.parts if isinstance(part, ServerToolResult)), None)


def _write_turn(message: Message, source: str, context: WriteContext) -> list[Block]:
    events, hints = [], context.hints(message)
    for part in message.parts:
        if isinstance(part, Unknown) and "event" in context.hints(part):
            context.take(part)
            events.append(part.data)
    out: Block = {"source": source}
    if isinstance(message, AIMessage) and (calls := message.tool_calls):
        thought = context.text(message)
        out |= {"content": blocks.write_calls(calls, context), "type": CALLS}
    elif hints.get("type") == "CodeExecutionEvent" and (ran := _code_result(message)):
        context.take(ran)
        for part in message.parts:
            if isinstance(part, ServerToolCall):  # The event before has its code.
                context.take(part)
        thought = ""
        out |= {"result": ran.output, "type": "CodeExecutionEvent"}
    else:
        is_model = isinstance(message, AIMessage)
        thought = blocks.write_reasoning(message, context) if is_model else ""
        content = blocks.write_content(message, context)
        if type(content) is str:
            out["content"] = from_text(content, content) if "parsed" in hints else content
            out["type"] = hints.get("type", "TextMessage")
        else:
            out |= {"content": content, "type": "MultiModalMessage"}
    if thought:
        event = {"source": source, "content": thought, "type": "ThoughtEvent"}
        for part in message.parts:
            if not isinstance(part, Unknown) and "event" in context.hints(part):
                context.restore(part, event)
        events.append(event)
    if message.id:
        out["id"] = message.id
        context.take(message, "id")
    usage = message.usage if isinstance(message, AIMessage) else None
    if usage and usage.input_tokens is not None and usage.output_tokens is not None:
        counts = {"prompt_tokens": usage.input_tokens, "completion_tokens": usage.output_tokens}
        out["models_usage"] = context.restore(usage, counts)
        context.take(message, "usage")
    return [
        *events,
        write_time(message, blocks.restore(message, out, context), "created_at", context),
    ]
