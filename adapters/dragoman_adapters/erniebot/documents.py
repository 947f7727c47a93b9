"""Lists of messages, requests, and an agent's response or memory."""

from typing import Any

from dragoman import Conversation, Message, ReadContext, SystemMessage, ToolMessage, WriteContext
from dragoman.toolkit import Fields, read_definition, write_definition

from .settings import SETTINGS
from .turns import read_message, write_message

KEYWORDS = frozenset(
    """_config_ disable_search enable_citation extra_data extra_params headers max_output_tokens
    model penalty_score plugins request_timeout response_format stop stream temperature
    tool_choice top_p user_id validate_functions""".split()
)


def read_history(data: Any, context: ReadContext) -> Conversation:
    if type(data) is dict and data.get("role") is None and data.get("_role") is None:
        return _read_request(Fields(data, context))
    return Conversation([read_message(item) for item in context.each(data)])


def _read_request(request: Fields) -> Conversation:
    system = request.take("system", str)
    messages: list[Message] = [SystemMessage(system)] if system else []
    request.need("messages", list)
    messages += [read_message(item, in_request=True) for item in request.each("messages")]
    tools = [read_definition(function) for function in request.each("functions")]
    settings = SETTINGS.read(request)
    metadata = request.columns(KEYWORDS)
    return Conversation(
        messages, tools=tools, metadata=metadata, settings=settings, extras=request.extras()
    )


def read_agent_response(data: Any, context: ReadContext) -> Conversation:
    response = Fields(data, context)
    response.need("chat_history", list)
    messages = [read_message(item) for item in response.each("chat_history")]
    if messages and response.data.get("text") == messages[-1].text:
        response.ignore("text")
    return Conversation(messages, extras=response.extras(response.rest(), derived=True))


def read_memory(data: Any, context: ReadContext) -> Conversation:
    memory = Fields(data, context)
    messages = [read_message(item) for item in memory.each("_memory")]
    if not any(isinstance(message, ToolMessage) for message in messages):
        problem = (
            "an agent's memory keeps only questions and answers; "
            "any calls are in the response's chat_history"
        )
        context.note("problem", "calls-missing", problem)
    return Conversation(messages, extras=memory.extras(derived=True))


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "request":
        return _write_request(conversation, context)
    return [write_message(message, context) for message in conversation.messages]


def _write_request(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    system, turns = [], list[Any]()
    for message in conversation.messages:
        stays = context.checking and (turns or context.hints(message).get("among_turns"))
        if isinstance(message, SystemMessage) and not stays:
            system.append(context.text(message))
        else:
            turns.append(write_message(message, context))
    request: dict[str, Any] = {"messages": turns}
    if any(system):
        request["system"] = "\n".join(filter(None, system))
    for tool in conversation.tools:
        function = write_definition(tool)
        if not context.checking:
            function.setdefault("description", "")
            # The SDK's own check wants "no parameters" spelt in full.
            if tool.parameters in (None, {}, {"type": "object"}):
                function["parameters"] = {"type": "object", "properties": {}}
        request.setdefault("functions", []).append(context.restore(tool, function))
    SETTINGS.write(conversation, context.restore(conversation, request), context)
    return request
