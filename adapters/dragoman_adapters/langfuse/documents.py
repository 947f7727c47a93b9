"""Maps Langfuse's traces and observations to steps."""

import re
from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, first_value, parse_if_text, without_nulls

from ..traces.platforms import Step, first_text, nanoseconds, object_of, read_steps, unquoted
from ..traces.spans import declared_output_tools
from .usage import read_usage

_KINDS: dict[str, Any] = {"GENERATION": "model", "TOOL": "tool", "AGENT": "agent"}
_MESSAGE_TYPES = {"system": "system", "user": "human", "assistant": "ai", "tool": "tool"}
_SNAKE = re.compile(r"(?<=[a-z])_([a-z])")


def read_export(data: Any, context: ReadContext) -> Iterator[Conversation]:
    steps = [step for record in context.each(data) for step in _steps(record, context)]
    # The pages of an export may overlap.
    return read_steps({(step.trace, step.id): step for step in steps}.values(), context)


def _steps(record: Fields, context: ReadContext) -> list[Step]:
    if record.data.get("data") is not None:
        steps = [step for item in record.each("data") for step in _steps(item, context)]
        for step in steps[:1]:
            step.extra |= record.rest()
        return steps
    if first_value(record.data, "traceId", "trace_id") is not None:
        return [_observation(record, {}, context)]
    return _trace(record, context)


def _trace(record: Fields, context: ReadContext) -> list[Step]:
    """The UI's download has the trace under a key, and mostly its observations twice."""
    owner = record.one("trace") if record.data.get("trace") is not None else record
    trace = _camel_case(record.data) | _camel_case(owner.data)
    if not first_text(trace.get("id")):
        owner.fail("expected a trace with an id", "id")
    holder = record if record.data.get("observations") else owner
    listed = holder.data.get("observations")
    has_only_ids = type(listed) is list and all(type(item) is str for item in listed)
    rows = [] if has_only_ids else holder.each("observations")
    steps = [_observation(row, trace, context) for row in rows]
    rest = {key: value for key, value in trace.items() if key not in ("trace", "observations")}
    if all(step.parent for step in steps):  # Then only the trace has the root's input and output.
        root = rest | {"traceId": trace["id"], "startTime": trace.get("timestamp"), "type": "SPAN"}
        return [_observation(Fields(root, context), trace, context), *steps]
    # Notices mask credentials under these names, and take an `input` for what was said.
    rest = {f"{key}s" if key in ("input", "output") else key: rest[key] for key in rest}
    for step in steps:
        step.resource = rest
    return steps


def _observation(fields: Fields, trace: dict[str, Any], context: ReadContext) -> Step:
    row = _camel_case(fields.data)
    type_ = fields.need("type", str).upper()
    metadata = object_of(row.get("metadata"))
    attributes = object_of(metadata.get("attributes"))  # Of a span that came by OpenTelemetry.
    given, returned = unquoted(row.pop("input", None)), unquoted(row.pop("output", None))
    tool = first_text(*map(attributes.get, ("gen_ai.tool.name", "tool.name", "ai.toolCall.name")))
    kind = _KINDS.get(type_, "other")
    if type_ == "SPAN" and (tool or object_of(returned).get("type") == "tool"):
        kind = "tool"
    definitions = first_value(attributes, "gen_ai.tool.definitions", "ai.prompt.tools")
    if kind == "model":
        given, listed = _request(given)
        definitions = listed or definitions or metadata.get("tools")
        if _is_langchain(reply := parse_if_text(returned)):
            returned = _as_langchain([reply])
    return Step(
        kind,
        context=context,
        name=first_text(row.get("name")),
        trace=first_text(row.get("traceId"), trace.get("id")),
        id=first_text(row.get("id")) or fields.fail("expected an observation with an id", "id"),
        parent=first_text(row.get("parentObservationId")),
        start=nanoseconds(row.get("startTime")),
        end=nanoseconds(row.get("endTime")),
        error=first_text(row.get("statusMessage")) if row.get("level") == "ERROR" else None,
        session=first_text(row.get("sessionId"), trace.get("sessionId")),
        agent_name=first_text(attributes.get("gen_ai.agent.name"), metadata.get("lc_agent_name")),
        scope=first_text(object_of(metadata.get("scope")).get("name")),
        given=given,
        returned=returned,
        is_retriever=type_ == "RETRIEVER",
        model=first_text(row.get("model"), row.get("providedModelName")),
        usage=read_usage(row),
        definitions=definitions,
        output_tools=declared_output_tools(attributes),
        tool_name=tool,
        call_id=first_text(attributes.get("gen_ai.tool.call.id"), attributes.get("ai.toolCall.id")),
        columns={
            "user_id": first_text(row.get("userId"), trace.get("userId")),
            "tags": row.get("tags") or trace.get("tags"),
        },
        extra=row,
    )


def _request(given: Any) -> tuple[Any, list[Any]]:
    """The handler for LangChain lists the tools' definitions among the messages."""
    items = parse_if_text(given)
    if type(items) is not list:
        return given, []
    definitions = [item["content"] for item in items if _is_definition(item)]
    return _as_langchain([item for item in items if not _is_definition(item)]), definitions


def _is_definition(item: Any) -> bool:
    match item:
        case {"role": "tool", "content": {"function": dict()} | {"input_schema": dict()}}:
            return item.get("tool_call_id") is None
    return False


def _as_langchain(messages: list[Any]) -> list[Any]:
    """That handler also gives each message a `role` in place of its `type`."""
    if not any(map(_is_langchain, messages)) or any(type(item) is not dict for item in messages):
        return messages
    return [
        {key: value for key, value in item.items() if key != "role"} | {"type": type_}
        if (type_ := _MESSAGE_TYPES.get(first_text(item.get("role"))))
        else item
        for item in messages
    ]


def _is_langchain(message: Any) -> bool:
    match message:
        case {"role": str(), "tool_calls": [{"args": dict()}, *_]}:
            return True
        case {"role": str(), "additional_kwargs": dict(), "content": _}:
            return message.get("blocks") is None  # Those are LlamaIndex's.
    return False


def _camel_case(row: dict[str, Any]) -> dict[str, Any]:
    """The Python SDK dumps most keys in snake case."""
    filled = without_nulls(row).items()
    return {_SNAKE.sub(lambda match: match[1].upper(), str(key)): value for key, value in filled}
