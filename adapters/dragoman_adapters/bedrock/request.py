"""Requests and their tool definitions, both ways."""

from typing import Any

from dragoman import Conversation, Message, Tool, WriteContext
from dragoman.toolkit import Fields, read_tools, with_tools

from .._turns.adapter import Block, TurnsAdapter
from ..common import issuer_of, split_off
from ..common.block_turns import object_schema
from .blocks import UNNAMED
from .response import read_response
from .stream import EVENTS, read_stream

# A request's other keys are a dataset's columns.
SETTINGS = frozenset(
    """additionalModelRequestFields additionalModelResponseFieldPaths guardrailConfig
    inferenceConfig modelId outputConfig performanceConfig promptVariables requestMetadata
    serviceTier toolConfig""".split()
)
_ANSWER_KEYS = """output stopReason usage metrics trace additionalModelResponseFields
    ResponseMetadata""".split()


def has_stored_prompt(request: dict[str, Any]) -> bool:
    """Whether `modelId` names a prompt of Prompt management, which the messages only add to."""
    model = request.get("modelId")
    return type(model) is str and model.startswith("arn:") and ":prompt/" in model


def read_request(request: Fields, adapter: TurnsAdapter) -> Conversation:
    if is_continued := has_stored_prompt(request.data):
        request.absent(messages=[])
    else:
        request.need("messages", list)
    issuer = issuer_of(request.data.get("modelId"), UNNAMED)
    messages = adapter._read_system(request) + adapter._read_history(
        request.each("messages"), issuer
    )
    answer = _read_answer(request, issuer)
    tools, places = read_tools(request.child("toolConfig"), _read_tool)
    metadata = request.columns(SETTINGS)
    extras = request.extras(
        tool_places=places,
        issuer=issuer if issuer != UNNAMED else None,
        derived=bool(answer),
        continued=is_continued,
    )
    return Conversation(messages + answer, tools=tools, metadata=metadata, extras=extras)


def _read_answer(request: Fields, issuer: str) -> list[Message]:
    """The response that a log has put beside its request. A dataset's `output` is a column."""
    output, stream = request.data.get("output"), request.data.get("stream")
    if type(output) is dict and type(output.get("message")) is dict:
        return [read_response(split_off(request, _ANSWER_KEYS), issuer=issuer)]
    if type(stream) is list and any(type(e) is dict and not EVENTS.isdisjoint(e) for e in stream):
        return read_stream(request.each("stream"), request.context, issuer)
    return []


def _read_tool(tool: Fields) -> Tool | None:
    """None for a cache point, or for a tool that Bedrock runs."""
    if tool.data.get("toolSpec") is None:
        return None
    spec = tool.child("toolSpec")
    spec.need("inputSchema", dict)
    return Tool(
        spec.need("name", str),
        description=spec.take("description", str),
        parameters=spec.child("inputSchema").need("json", dict),
        extras=tool.extras(),
    )


def write_request(
    conversation: Conversation, system: object, turns: list[Block], context: WriteContext
) -> Block:
    request: Block = {"system": system, "messages": turns} if system else {"messages": turns}
    context.restore(conversation, request)
    if tools := [_write_tool(tool, context) for tool in conversation.tools]:
        places = context.hints(conversation).get("tool_places", ())
        request["toolConfig"] = with_tools(request.get("toolConfig") or {}, tools, places)
    return request


def _write_tool(tool: Tool, context: WriteContext) -> Block:
    spec: Block = {"name": tool.name}
    if tool.description:
        spec["description"] = tool.description
    spec["inputSchema"] = {"json": object_schema(tool, context)}
    return context.restore(tool, {"toolSpec": spec})
