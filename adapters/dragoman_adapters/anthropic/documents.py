"""Requests, lists of turns, responses and logs."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import Conversation, ReadContext, Tool, WriteContext
from dragoman.toolkit import Fields, Key, Shape, Table, read_tools, with_tools, without_nulls

from ..common import issuer_of
from ..common.batches import BatchLine
from ..common.block_turns import History, object_schema
from .blocks import BLOCKS, USER_BLOCKS
from .detect import ISSUER, SETTINGS, is_response
from .response import answered, read_response, write_response
from .settings import SETTINGS as TABLE

# No canonical setting says where a request may run, or that it may use a remote server's tools.
_BINDING = ("inference_geo", "mcp_servers")

# The id's pattern is from the API reference, "Create a Message Batch".
_LINE = BatchLine("custom_id", "params", SETTINGS, "[a-zA-Z0-9_-]{1,64}", needs_model=True)

_HISTORY = History(
    BLOCKS,
    USER_BLOCKS,
    strings=True,
    read_whole=lambda item: read_response(item) if is_response(item.data) else None,
)


def _note_type(tool: Tool, fields: Fields) -> Tool:
    if fields.data.get("type") == "custom":
        fields.spelling("type")
    return tool


_TOOLS = Table(
    Shape(
        Tool,
        {
            "name": Key("name", need=True),
            "description": Key("description"),
            "input_schema": Key("parameters", dict, need=True, write=object_schema),
            "strict": Key("strict", bool),
        },
        read=_note_type,
    ),
    otherwise=lambda tool, issuer: tool.need("name", str),
)


def read_history(data: Any, context: ReadContext) -> Conversation:
    if type(data) is dict and data.get("messages") is not None:
        return _read_request(Fields(data, context))
    items = [item.data for item in context.each(data)]
    messages = _HISTORY.read(items, context, "", ISSUER)
    return answered(messages, context) if any(map(is_response, items)) else Conversation(messages)


def read_line(data: Any, context: ReadContext) -> Conversation:
    """A line of a batch. Its `params` alone may look like Chat Completions'."""
    line = Fields(data, context)
    asked = _read_request(line.one("params"))
    return attrs.evolve(asked, metadata={**asked.metadata, **without_nulls(line.rest())})


def read_responses(data: Any, context: ReadContext) -> Iterator[Conversation]:
    for item in context.each(data):
        yield answered([read_response(item)], context)


def _read_request(request: Fields) -> Conversation:
    turns, path = request.need("messages", list), f"{request.path}.messages".lstrip(".")
    issuer = issuer_of(request.data.get("model"), ISSUER)
    messages = _HISTORY.read_system(request, ISSUER) + _HISTORY.read(
        turns, request.context, path, issuer
    )
    tools, places = read_tools(request, _read_tool)
    settings = TABLE.read(request)
    metadata = request.columns(SETTINGS)
    thread = request.data.get("thread")
    is_continued = type(thread) is dict and thread.get("type") == "continue"
    extras = request.extras(
        tool_places=places,
        issuer=issuer if issuer != ISSUER else None,
        binding=[key for key in _BINDING if request.data.get(key)] or None,
        continues=is_continued,
        continued=is_continued,
    )
    return Conversation(messages, tools=tools, metadata=metadata, settings=settings, extras=extras)


def _read_tool(tool: Fields) -> Tool | None:
    """None for a tool that Anthropic defines, which has a type in place of a schema."""
    return None if tool.data.get("input_schema") is None else _TOOLS.read(tool)


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "response":
        return write_response(conversation, context)
    system, turns = _HISTORY.write(conversation.messages, context)
    if context.shape == "messages":
        return turns
    text = _HISTORY.write_system(system, context)
    request = {"system": text, "messages": turns} if text else {"messages": turns}
    tools = _TOOLS.write_all(conversation.tools, context)
    places = context.hints(conversation).get("tool_places", ())
    TABLE.write(conversation, context.restore(conversation, request), context)
    request = with_tools(request, tools, places)
    return _LINE.write(conversation, request, context) if context.shape == "batch" else request
