"""Requests, data sets' records and lists of messages, both ways."""

from typing import Any

import attrs

from dragoman import (
    Conversation,
    Message,
    OptionError,
    ReadContext,
    SystemMessage,
    Tool,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    dump_json,
    extras_for,
    json_layout,
    parse_if_text,
    read_tools,
    with_tools,
    without_nulls,
)

from ..common.batches import BatchLine
from ..common.fine_tuning import TRAINING_SHAPES
from ..common.training import with_answer
from .calls import read_tool, write_tool
from .messages import read_message, table
from .reasoning import REASONING_KEYS
from .response import read_response, write_response
from .settings import binding_keys, type_choice
from .signatures import pack_results, with_ids_unpacked
from .training import write_record

# A request's other keys are a dataset's columns, or a vendor's settings that we can't tell apart
# from them.
_SETTINGS = frozenset(
    """audio frequency_penalty function_call logit_bias logprobs max_completion_tokens max_tokens
    metadata modalities model moderation n parallel_tool_calls prediction presence_penalty
    prompt_cache_key prompt_cache_options prompt_cache_retention reasoning_effort response_format
    safety_identifier seed service_tier stop store stream stream_options temperature tool_choice
    top_logprobs top_p user verbosity web_search_options""".split()
)
# What the SDK's `chat.completions.create` takes by name.
KEYWORDS = _SETTINGS | {"messages", "tools", "functions"}
_LINE = BatchLine(
    "custom_id", "body", KEYWORDS, "(?s).+", needs_model=True, endpoint="/v1/chat/completions"
)


def read_history(data: Any, context: ReadContext) -> Conversation:
    """A list of messages, a lone one, or a request."""
    if type(data) is list:
        return Conversation(_read_messages(data, context, ""))
    body = context.each(data)[0]
    if body.data.get("messages") is None:
        if body.data.get("choices") is not None:
            return read_response(data, context)
        if body.data.get("role") is not None:
            return Conversation([_dialect(context).read_message(body)])
    messages = _read_messages(body.need("messages", list), context, "messages")
    return _read_request(body, messages)


def read_pair(data: Any, context: ReadContext) -> Conversation:
    """A preference pair is its prompt and the preferred answer. The other becomes a column."""
    pair = Fields(data, context)
    request = pair.one("input")
    prompt = _read_messages(request.need("messages", list), context, "input.messages")
    answer = _read_messages(pair.need("preferred_output", list), context, "preferred_output")
    rejected = pair.need("non_preferred_output", list)
    conversation = _read_request(request, with_answer(prompt, answer))
    columns = {**without_nulls(pair.rest()), **conversation.metadata, "rejected": rejected}
    return attrs.evolve(conversation, metadata=columns)


def _dialect(context: ReadContext | WriteContext) -> Any:
    """The adapter, which may override its settings, and how one message is read or written."""
    return context.adapter


def _read_messages(items: list[Any], context: ReadContext, key: str) -> list[Message]:
    if (read := _dialect(context).read_message) is read_message:
        messages = list(table().read_all(items, context, key))
    else:
        messages = [read(Fields(item, context, key, index)) for index, item in enumerate(items)]
    return with_ids_unpacked(messages, context.format)


def _read_request(request: Fields, messages: list[Message]) -> Conversation:
    """The conversation of a request whose `messages` have been read.

    Data sets also keep system text in a column, and their tools as JSON text.
    """
    if type(request.data.get("system")) is str and (system := request.take("system", str)):
        extras = extras_for(request.context.format, hints={"column": True})
        messages = [SystemMessage(system, extras=extras), *messages]
    elif type(blocks := request.data.get("system")) is list and any(map(_is_text, blocks)):
        request.fail("system blocks are another format's; put them in a system message", "system")
    tools, hints = _read_tools(request) if "tools" in request.data else ([], {})
    for item in request.each("functions"):
        tools += filter(None, [read_tool(item, legacy=True)])
    settings = _dialect(request.context).settings.read(request)
    metadata = request.columns(_SETTINGS)
    extras = request.extras(**hints, binding=binding_keys(request.data))
    return Conversation(messages, tools=tools, metadata=metadata, settings=settings, extras=extras)


def _is_text(block: Any) -> bool:
    return type(block) is dict and bool(block.get("text"))


def _read_tools(request: Fields) -> tuple[list[Tool], dict[str, Any]]:
    text = request.data["tools"]
    if text in ("", "[]"):
        request.spelling("tools")
        return [], {}
    listed = parse_if_text(text)
    if (type(listed) in (dict, type(None)) and text) or (
        type(listed) is list and str in map(type, listed)
    ):
        return [], {}  # A column of that name, such as the tools' names.
    if listed is text or type(listed) is not list:
        tools, places = read_tools(request, _read_tool)
        return tools, {"tool_places": places}
    request.ignore("tools")
    holder = Fields({"tools": listed}, request)
    tools, places = read_tools(holder, _read_tool)
    if others := holder.rest():
        request.leave("tools", others["tools"])
    return tools, {"tool_places": places, "tools_text": json_layout(text, listed) or {}}


def _read_tool(tool: Fields) -> Tool | None:
    is_bare = "function" not in tool.data and "type" not in tool.data and "parameters" in tool.data
    return read_tool(tool, bare=is_bare)


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.options.get("reasoning", "") not in ("", *REASONING_KEYS):
        raise OptionError(f"the option 'reasoning' is one of {REASONING_KEYS}")
    if context.shape == "response":
        return write_response(conversation, context)
    write_message = _dialect(context).write_message
    messages = [write_message(message, context) for message in conversation.messages]
    if context.checking:
        pack_results(conversation.messages, messages, context)
    if context.shape == "messages":
        return messages
    request = _write_request(conversation, messages, context)
    if context.shape == "batch":
        return _LINE.write(conversation, request, context)
    return write_record(request, context) if context.shape in TRAINING_SHAPES else request


def _write_request(
    conversation: Conversation, messages: list[Any], context: WriteContext
) -> dict[str, Any]:
    request: dict[str, Any] = {"messages": messages}
    # Neither an SDK nor a service takes a data set's columns.
    is_for_service = context.objects or context.shape in ("batch", *TRAINING_SHAPES)
    as_it_came = context.checking and not is_for_service
    if as_it_came and messages and context.hints(conversation.messages[0]).get("column"):
        request = {"system": messages[0]["content"], "messages": messages[1:]}
    context.restore(conversation, request)
    _dialect(context).settings.write(conversation, request, context)
    tools: list[Any] = []
    functions: list[Any] = []
    for tool in conversation.tools:
        if context.hints(tool).get("legacy"):
            functions.append(write_tool(tool, context, True))
        else:
            is_bare = as_it_came and context.hints(tool).get("bare", False)
            tools.append(write_tool(tool, context, is_bare))
    hints = context.hints(conversation)
    request = with_tools(request, tools, hints.get("tool_places", ()))
    if not context.checking:
        type_choice(request)
    if as_it_came and "tools_text" in hints and type(request.get("tools")) is list:
        request["tools"] = dump_json(request["tools"], hints["tools_text"])
    elif not as_it_came and type(request.get("tools")) is str:
        del request["tools"]
        context.omit(conversation, "metadata.tools")
    return request | {"functions": functions} if functions else request
