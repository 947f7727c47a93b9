"""Requests and lists of items, both ways."""

from typing import Any

from dragoman import (
    Conversation,
    HumanMessage,
    Message,
    ReadContext,
    SystemMessage,
    Text,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, with_tools

from ..common import issuer_of
from ..common.batches import BatchLine
from .kinds import KEYWORDS
from .replies import write_response
from .settings import SETTINGS, binding_keys, with_custom_choice
from .tools import read_definitions, write_definitions
from .turns import read_items, write_items

_LINE = BatchLine(
    "custom_id", "body", KEYWORDS, "(?s).+", needs_model=True, endpoint="/v1/responses"
)


def read_list(data: Any, context: ReadContext) -> Conversation:
    return Conversation(read_items(context.each(data)))


def read_page(data: Any, context: ReadContext) -> Conversation:
    """One page of the items of a stored conversation or response."""
    page = Fields(data, context)
    messages = read_items(page.each("data"))
    page.ignore("object")
    if page.take("has_more", bool):
        context.note("problem", "content-missing", "this is one page of a longer list")
    return Conversation(messages, extras=page.extras(page.rest(), derived=True))


def read_request(data: Any, context: ReadContext) -> Conversation:
    if type(data) is not dict:  # References to stored items have neither a type nor a role.
        return read_list(data, context)
    request = Fields(data, context)
    messages: list[Message] = []
    if instructions := request.take("instructions", str):
        hinted = extras_for(context.format, hints={"instructions": True})
        messages.append(SystemMessage(instructions, extras=hinted))
    continued = is_continued(data)
    if data.get("input") is None and not (continued or instructions):
        request.need("input", list)
    messages += read_input(request, "input", issuer_of(data.get("model"), "openai"))
    request.absent(input=[])
    tools, places = read_definitions(request)
    settings = SETTINGS.read(request)
    metadata = request.columns(KEYWORDS)
    extras = request.extras(
        tool_places=places,
        text_input=type(data.get("input")) is str,
        continued=continued,
        binding=binding_keys(data, settings),
    )
    return Conversation(messages, tools=tools, metadata=metadata, settings=settings, extras=extras)


def is_continued(request: dict[str, Any]) -> bool:
    """Whether the server holds a part of the conversation. A `prompt` that is text is a column."""
    has_prompt = type(request.get("prompt")) is dict and request["prompt"]
    return bool(request.get("previous_response_id") or request.get("conversation") or has_prompt)


def read_input(owner: Fields, key: str, issuer: str) -> list[Message]:
    """The messages under a key that holds a list of items, or a string for the user's words."""
    if type(owner.data.get(key)) is str:
        text = owner.take(key, str)
        return [HumanMessage(text)] if text else []
    return read_items(owner.each(key), issuer)


def write(conversation: Conversation, context: WriteContext) -> Any:
    messages = conversation.messages
    if context.shape == "messages":
        return write_items(messages, context)
    if context.shape == "response":
        return write_response(conversation, context)
    request: dict[str, Any] = {}
    if messages and _is_instructions(messages[0], context):
        request["instructions"] = context.text(messages[0])
        messages = messages[1:]
    items = request["input"] = write_items(messages, context)
    hints = context.hints(conversation)
    if hints.get("text_input") and len(items) == 1:
        text = items[0].get("content")
        if type(text) is str and items[0] == {"role": "user", "content": text}:
            request["input"] = text
    context.restore(conversation, request)
    SETTINGS.write(conversation, request, context)
    tools = write_definitions(conversation.tools, context)
    request = with_custom_choice(with_tools(request, tools, hints.get("tool_places", ())))
    return _LINE.write(conversation, request, context) if context.shape == "batch" else request


def _is_instructions(message: Message, context: WriteContext) -> bool:
    is_marked = context.hints(message).get("instructions") and message.role == "system"
    return bool(is_marked) and all(type(part) is Text for part in message.parts)
