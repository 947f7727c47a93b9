"""Requests with their tool definitions, lists of turns, responses and streams."""

from typing import Any

from dragoman import Conversation, Message, ReadContext, Tool, WriteContext
from dragoman.toolkit import Fields, extras_for, read_tools, with_tools

from ..common import issuer_of, refuse_history, split_off
from ..common.batches import BatchLine
from ..common.block_turns import Block, object_schema
from ..common.fine_tuning import only_keys
from .detect import EVENTS, RECORD_VERSION, SETTINGS, UNNAMED, has_stored_prompt
from .messages import HISTORY, with_cache_points
from .response import read_response, write_response
from .rules import with_stand_in_tools
from .settings import SETTINGS as TABLE
from .stream import EventDecoder, read_stream

_ANSWER_KEYS = """output stopReason usage metrics trace additionalModelResponseFields
    ResponseMetadata""".split()
# The user guide's "Format and upload your batch inference data", for a job of the type `Converse`.
_LINE = BatchLine("recordId", "modelInput", SETTINGS - {"modelId"} | {"system", "messages"})


def read_output(data: Any, context: ReadContext) -> Conversation:
    response = Fields(data, context)
    return Conversation([read_response(response)], extras=response.extras(derived=True))


def read_events(data: Any, context: ReadContext) -> Conversation:
    if type(data) is not dict or type(data.get("stream")) is not list:
        return next(EventDecoder.read(data, context))
    response = Fields(data, context)
    refuse_history(response)
    turns = read_stream(response)
    return Conversation(turns, extras=response.extras(response.rest(), derived=True))


def read_history(data: Any, context: ReadContext) -> Conversation:
    if type(data) is list:
        messages = HISTORY.read(data, context, "", UNNAMED)
    elif (item := context.each(data)[0]).data.get("role") is None:
        return _read_request(item)
    else:
        messages = HISTORY.split([HISTORY.read_turn(item, UNNAMED)], context.format)
    return Conversation(messages, extras=extras_for(context.format, hints={"bare": True}))


def _read_request(request: Fields) -> Conversation:
    if is_continued := has_stored_prompt(request.data):
        request.absent(messages=[])
    else:
        request.need("messages", list)
    issuer = issuer_of(request.data.get("modelId"), UNNAMED)
    messages = HISTORY.read_system(request, UNNAMED)
    messages += HISTORY.read(
        request.take("messages", list) or [], request.context, "messages", issuer
    )
    answer = _read_answer(request, issuer)
    tools, places = read_tools(request.child("toolConfig"), _read_tool)
    settings = TABLE.read(request)
    metadata = request.columns(SETTINGS)
    extras = request.extras(
        tool_places=places,
        issuer=issuer if issuer != UNNAMED else None,
        binding=["guardrailConfig"] if request.data.get("guardrailConfig") else None,
        derived=bool(answer),
        continued=is_continued,
    )
    return Conversation(
        messages + answer, tools=tools, metadata=metadata, settings=settings, extras=extras
    )


def _read_answer(request: Fields, issuer: str) -> list[Message]:
    """The response that a log has put beside its request. A dataset's `output` is a column."""
    output, stream = request.data.get("output"), request.data.get("stream")
    if type(output) is dict and type(output.get("message")) is dict:
        return [read_response(split_off(request, _ANSWER_KEYS), issuer=issuer)]
    if type(stream) is list and any(type(e) is dict and not EVENTS.isdisjoint(e) for e in stream):
        return read_stream(request, issuer)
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
        strict=spec.take("strict", bool),
        extras=tool.extras(),
    )


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "response":
        return write_response(conversation, context)
    instructions, turns = HISTORY.write(conversation.messages, context)
    if context.shape == "messages":
        return turns
    is_request = context.shape != "training"
    if context.checking and context.hints(conversation).get("bare") and is_request:
        with_stand_in_tools(conversation, context)  # As a request, it now needs tools: report that.
    system = HISTORY.write_system(instructions, context)
    request: Block = {"system": system, "messages": turns} if system else {"messages": turns}
    context.restore(conversation, request)
    if tools := [_write_tool(tool, context) for tool in conversation.tools]:
        places = context.hints(conversation).get("tool_places", ())
        request["toolConfig"] = with_tools(
            request.get("toolConfig") or {}, with_cache_points(tools), places
        )
    TABLE.write(conversation, request, context)
    if context.shape == "training":
        context.take(conversation, "metadata.schemaVersion")
        return _as_record(request, context)
    return _LINE.write(conversation, request, context) if context.shape == "batch" else request


def _as_record(request: Block, context: WriteContext) -> Block:
    record = only_keys(request, ("system", "messages", "toolConfig"), context)
    record["messages"] = [only_keys(m, ("role", "content"), context) for m in record["messages"]]
    places = [(record, "system"), (record.get("toolConfig") or {}, "tools")]
    for owner, key in places + [(turn, "content") for turn in record["messages"]]:
        if type(blocks := owner.get(key)) is list:
            owner[key] = [block for block in blocks if not _is_cache_point(block, context)]
    return {"schemaVersion": RECORD_VERSION, **record}


def _is_cache_point(block: Any, context: WriteContext) -> bool:
    if is_point := type(block) is dict and "cachePoint" in block:
        context.note("detail", "extras-dropped", "a training record has no cache points", block)
    return is_point


def _write_tool(tool: Tool, context: WriteContext) -> Block:
    spec: Block = {"name": tool.name}
    if tool.description:
        spec["description"] = tool.description
    spec["inputSchema"] = {"json": object_schema(tool, context)}
    if tool.strict is not None:
        spec["strict"] = tool.strict
    return context.restore(tool, {"toolSpec": spec})
