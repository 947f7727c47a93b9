"""Reads and writes a run's input, and a bare list of messages."""

from typing import Any

from dragoman import Conversation, ReadContext, Tool, WriteContext
from dragoman.toolkit import Fields, read_definition

from .blocks import Block
from .messages import read_messages, write_messages

# Other keys are a dataset's columns.
_SETTINGS = frozenset(
    """context forwardedProps forwarded_props parentRunId parent_run_id protocolVersion
    protocol_version resume runId run_id state threadId thread_id""".split()
)


def read_history(data: Any, context: ReadContext) -> Conversation:
    items = context.each(data)
    if type(data) is dict and data.get("role") is None:
        return _read_request(items[0])
    return Conversation(read_messages(items))


def _read_request(request: Fields) -> Conversation:
    request.need("messages", list)
    messages, tools = read_messages(request.each("messages")), read_tools(request)
    metadata = request.columns(_SETTINGS)
    return Conversation(messages, tools=tools, metadata=metadata, extras=request.extras())


def read_tools(request: Fields) -> list[Tool]:
    tools = request.each("tools")
    for tool in tools:
        tool.absent(description="")
    return [read_definition(tool) for tool in tools]


def write(conversation: Conversation, context: WriteContext) -> Any:
    messages = write_messages(conversation.messages, context)
    if context.shape == "messages":
        return messages
    return _write_request(conversation, messages, context)


def _write_request(
    conversation: Conversation, messages: list[Block], context: WriteContext
) -> Block:
    request: Block = {"messages": messages}
    tools = []
    for tool in conversation.tools:
        out: Block = {"name": tool.name, "description": tool.description or ""}
        if tool.parameters is not None:
            out["parameters"] = tool.parameters
        tools.append(context.restore(tool, out))
        if not context.checking:  # It may have been read without one.
            out["description"] = tool.description or ""
    if tools:
        request["tools"] = tools
    context.restore(conversation, request)
    for option, key in (("thread_id", "threadId"), ("run_id", "runId")):
        if context.options[option]:
            request[option if option in request else key] = context.options[option]
    return request
