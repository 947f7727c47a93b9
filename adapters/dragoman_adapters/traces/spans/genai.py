"""Reads one span of OpenTelemetry's GenAI convention."""

from typing import Any

from dragoman import AIMessage, Message, SystemMessage, Text
from dragoman.toolkit import Fields, first_value, from_text, parse_if_text, to_text, tool_call

from ..absent import HOLLOW, UNRECORDED
from ..observation import Kind
from . import genai_older as older
from .bodies import fall_back
from .calls import (
    FINISH_REASONS,
    Call,
    Memory,
    definition,
    fingerprint,
    first_choice,
    take_first,
)
from .export import Span
from .finishing import finish
from .genai_messages import RESPONSE, MessageReader

INPUT, OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"
SYSTEM, TOOLS = "gen_ai.system_instructions", "gen_ai.tool.definitions"

_ANY_AGENT = "gen_ai.output"
_ADK = "gcp.vertex.agent."
_DETAILS = "gen_ai.client.inference.operation.details"
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "call_llm"), "model"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow"), "agent"),
    "execute_tool": "tool",
}
_CONTENT = frozenset(
    {INPUT, OUTPUT, "gen_ai.prompt", "gen_ai.completion", "gcp.vertex.agent.llm_request"}
    | {f"gen_ai.{side}.0.{key}" for side in ("prompt", "completion") for key in ("role", "content")}
)
_EVENTS = frozenset({_DETAILS, older.CHOICE, *older.EVENT_ROLES})


def kind_of(span: Span) -> Kind:
    data = span.attributes.data
    operation = data.get("gen_ai.operation.name")
    if type(operation) is str and operation in _KINDS:
        return _KINDS[operation]
    if "gen_ai.tool.name" in data or data.get("traceloop.span.kind") == "tool":
        return "tool"
    if "pydantic_ai.all_messages" in data or "all_messages_events" in data:
        return "agent"
    if operation == "embeddings" or data.get("llm.request.type") == "embedding":
        return "other"
    if not _CONTENT.isdisjoint(data):
        return "model"
    has_events = any(name in _EVENTS for name, _ in span.events)
    return (
        "model" if operation is None and (has_events or "gen_ai.request.model" in data) else "other"
    )


def passages(span: Span) -> list[str] | None:
    """What a retriever returned, and None for any other span."""
    documents = parse_if_text(span.attributes.data.get("gen_ai.retrieval.documents"))
    if type(documents) is not list:
        return None
    texts = [first_value(d, "content", "text") if type(d) is dict else d for d in documents]
    return [text for text in texts if text and type(text) is str]


def read_call(call: Call, memory: Memory) -> None:
    span, attributes = call.span, call.span.attributes
    events = older.events_of(span)
    holders = [attributes, *[event for name, event in events if name == _DETAILS]]
    reader = MessageReader()
    if whole := _listed("pydantic_ai.all_messages", holders, call):
        call.input = reader.messages(whole)
    if call.input:  # An agent's whole run, in which the model's last turn is the reply.
        last = max((i for i, m in enumerate(call.input) if m.role != "tool"), default=0)
        if isinstance(call.input[last], AIMessage):
            call.input, call.output = call.input[:last], call.input[last:]
    else:
        call.input = _history(_listed(INPUT, holders, call), reader, memory)
        call.output = reader.messages(_listed(OUTPUT, holders, call))
    if not call.output and call.kind == "model" and attributes.data.get(_ANY_AGENT) is not None:
        call.output, call.omits_request = [_any_agents_reply(attributes)], True
    if not call.has_content:
        older.read_events(call, events)
    if not call.has_content:
        older.read_indexed(call)
    if not call.input or not call.output:
        fall_back(call, input=not call.input, output=not call.output)
    _add_instructions(call, _instructions(holders, reader))
    if reader.is_hollow:
        call.lacks(HOLLOW)
    _read_tools(call)
    _finish(call)


def _any_agents_reply(attributes: Fields) -> Message:
    """any-agent records a reply as text, or as a list of calls without ids."""
    given = attributes.need(_ANY_AGENT, object)
    calls = parse_if_text(given)
    if type(calls) is list and calls and all(type(c) is dict and "tool.name" in c for c in calls):
        return AIMessage(
            [tool_call(str(c["tool.name"]), None, c.get("tool.args", UNRECORDED)) for c in calls]
        )
    return AIMessage(to_text(given) or ())


def _history(items: list[Fields], reader: MessageReader, memory: Memory) -> list[Message]:
    history: list[Message] = []
    for item in items:
        if (messages := memory.get(key := fingerprint(item.data))) is None:
            messages = reader.messages([item])
            if not reader.is_hollow:
                memory[key] = messages
        history += messages
    return history


def _listed(key: str, holders: list[Fields], call: Call) -> list[Fields]:
    items: list[Fields] = []
    for holder in holders:
        if (given := holder.data.get(key)) is None or given == "":
            continue
        holder.ignore(key)
        value = parse_if_text(given)
        if value is None:
            call.lacks(f"{key} is no JSON; a limit on its length may have cut it", given)
        elif type(value) is not list:
            holder.fail("expected a list of messages", key)
        else:
            items += [Fields(item, holder, key, index) for index, item in enumerate(value)]
            if holder is holders[0]:  # An event would only repeat the attribute.
                break
    return items


def _instructions(holders: list[Fields], reader: MessageReader) -> Message | None:
    holder = next((holder for holder in holders if holder.data.get(SYSTEM)), None)
    if holder is None:
        return None
    holder.ignore(SYSTEM)
    given = holder.data[SYSTEM]
    blocks = parse_if_text(given)
    if type(blocks) is not list or not all(type(b) is dict and "type" in b for b in blocks):
        return SystemMessage(to_text(given))
    parts = [reader.part(Fields(block, holder, SYSTEM, i)) for i, block in enumerate(blocks)]
    return SystemMessage(parts) if parts else None


def _add_instructions(call: Call, system: Message | None) -> None:
    said = [message.text for message in call.input[:2] if isinstance(message, SystemMessage)]
    if system and system.text not in said:
        call.input.insert(0, system)


def _read_tools(call: Call) -> None:
    attributes = call.span.attributes
    listed = parse_if_text(attributes.data.get(TOOLS))
    if type(listed) is list:
        tools = [definition(item, attributes) for item in listed]
        call.tools = [tool for tool in tools if tool]
        if all(tools):
            attributes.ignore(TOOLS)


def _finish(call: Call) -> None:
    attributes = call.span.attributes
    given = attributes.data.get("gen_ai.response.finish_reasons")
    reasons = from_text(given, [given]) if type(given) is str else given
    reasons = reasons if type(reasons) is list else []
    if kind_of(call.span) != "agent" and _are_choices(call, len(reasons)):
        first_choice(call)
    reason = FINISH_REASONS.get(str(reasons[0]).lower()) if reasons else None
    attributes.ignore("gen_ai.operation.name", *["gen_ai.response.finish_reasons"] * bool(reason))
    call.response_id = take_first(attributes, "gen_ai.response.id")
    model = take_first(attributes, "gen_ai.response.model", "gen_ai.request.model")
    finish(call, {"id": call.response_id, "model": model, "finish_reason": reason})


def _are_choices(call: Call, reasons: int) -> bool:
    """Output messages are alternatives by the convention, but items of one reply in practice."""
    replies = [message for message in call.output if isinstance(message, AIMessage)]
    if len(call.output) < 2 or len(replies) < len(call.output):
        return False
    asked = call.span.attributes.data.get("gen_ai.request.choice.count")
    if count := asked if type(asked) is int else reasons:
        return count > 1
    if replies[-1].finish_reason and not replies[0].finish_reason:  # Chunks of a stream.
        return False
    are_texts = all(type(part) is Text for reply in replies for part in reply.parts)
    return are_texts or all(reply.finish_reason for reply in replies)


def read_tool_run(run: Call) -> None:
    span = run.span
    data = span.attributes.data
    name = take_first(span.attributes, "gen_ai.tool.name", "traceloop.entity.name")
    id = take_first(span.attributes, "gen_ai.tool.call.id")
    arguments = first_value(
        data, "gen_ai.tool.call.arguments", "gen_ai.tool.args", "tool_arguments", "input.value"
    )
    result = first_value(
        data, "gen_ai.tool.call.result", _ANY_AGENT, "tool_response", "output.value"
    )
    if _ADK + "event_id" in data or _ADK + "tool_response" in data:
        id = None if id == "<not specified>" else id
        arguments, result = _of_adk(data, arguments, result)
    for event, fields in span.events:
        if event == "gen_ai.tool.message" and arguments is None:
            arguments = fields.data.get("content")
        elif event == older.CHOICE and result is None:
            result = _plain(fields.data.get("message"))
        elif event == _DETAILS and result is None:
            result = _response(fields.data.get(OUTPUT))
    if run.error is None and data.get("error.type"):
        run.error = str(data["error.type"])
    name = name or span.name.removeprefix("execute_tool ")
    text = None if result is None else to_text(result)
    arguments = UNRECORDED if arguments is None else arguments
    if name:
        run.call, run.result = tool_call(name, id, arguments), text


def _of_adk(data: dict[str, Any], arguments: Any, result: Any) -> tuple[Any, Any]:
    """Google ADK wraps a result, and with capture off has `{}` in both of its own attributes."""
    own = data.get(_ADK + "tool_call_args"), data.get(_ADK + "tool_response")
    if arguments is None and result is None and own != ("{}", "{}"):
        arguments, result = own
    body = parse_if_text(result)
    if type(body) is dict and body.keys() == {"result"}:
        result = None if body["result"] == "<not specified>" else to_text(body["result"])
    return arguments, result


def _plain(result: Any) -> Any:
    """A result that is a list of text blocks, as its text."""
    blocks = parse_if_text(result)
    if type(blocks) is list and all(type(b) is dict and type(b.get("text")) is str for b in blocks):
        return "\n".join([block["text"] for block in blocks])
    return result


def _response(given: Any) -> Any:
    match parse_if_text(given):
        case [{"parts": [{"type": kind, "response": response}]}] if kind == RESPONSE:
            return _plain(response)
    return None
