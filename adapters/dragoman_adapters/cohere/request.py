"""Requests and lists of messages, both ways."""

from typing import Any

import attrs

from dragoman import Conversation, HumanMessage, Media, Message, ReadContext, Tool, WriteContext
from dragoman.toolkit import (
    Default,
    Fields,
    Key,
    Shape,
    Table,
    extras_for,
    from_text,
    media_text,
    to_text,
)

from .messages import MESSAGES, Object
from .response import write_response
from .settings import KEYWORDS, SETTINGS

_FUNCTION = {
    "name": Key("name", need=True),
    "description": Key("description"),
    "parameters": Key("parameters", dict),
}
_TOOLS = Table(
    Shape(Tool, {"type": Default("function"), "function": _FUNCTION}),
    otherwise=lambda tool, issuer: tool.need("function", dict),
)


def read(data: Any, context: ReadContext) -> Conversation:
    if type(data) is not dict or data.get("role"):
        return Conversation([MESSAGES.read(message) for message in context.each(data)])
    request = Fields(data, context)
    messages = list(MESSAGES.read_all(request.need("messages", list), context, "messages"))
    asked = [place for place, message in enumerate(messages) if type(message) is HumanMessage]
    documents: list[Any] | None = request.take("documents", list) if asked else None
    if documents:
        question = messages[asked[-1]]
        parts = [_read_document(document, request, n) for n, document in enumerate(documents)]
        messages[asked[-1]] = attrs.evolve(question, parts=[*question.parts, *parts])
    tools = [_TOOLS.read(tool) for tool in request.each("tools")]
    is_strict = request.take("strict_tools", bool) if tools else None
    if is_strict:
        tools = [attrs.evolve(tool, strict=True) for tool in tools]
    settings, metadata = SETTINGS.read(request), request.columns(KEYWORDS | {"stream"})
    extras = request.extras()
    return Conversation(messages, tools=tools, settings=settings, metadata=metadata, extras=extras)


def _read_document(given: Any, request: Fields, index: int) -> Media:
    """What the answer is to rest on. Other formats have such documents in the user's turn."""
    format = request.context.format
    data: object
    if type(given) is str:
        data, extras = given, extras_for(format, hints={"form": "text"})
    elif (document := Fields(given, request, "documents", index)).data.get("data") is None:
        data, extras = given, extras_for(format, hints={"form": "bare"})
    else:
        data, extras = document.need("data", object), document.extras(form="data")
    media_type = "text/plain" if type(data) is str else "application/json"
    content = to_text(data).encode(errors="replace")
    return Media("document", data=content, media_type=media_type, extras=extras)


def _write_documents(messages: tuple[Message, ...], context: WriteContext) -> list[Any]:
    documents: list[Any] = []
    for message in messages:
        for part in message.parts if message.role == "user" else ():
            if not isinstance(part, Media) or (text := media_text(part)) is None:
                continue
            form = context.hints(part).get("form")
            data = from_text(text, text) if form and part.media_type != "text/plain" else text
            whole = context.restore(part, {"data": data if form else {"text": text}})
            documents.append(data if form in ("text", "bare") else whole)
    return documents


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "response":
        return write_response(conversation, context)
    said = [_without_documents(message, context) for message in conversation.messages]
    messages = MESSAGES.write_all(said, context)
    if context.shape == "messages":
        return messages
    tools = conversation.tools
    is_strict = bool(tools) and all(tool.strict for tool in tools)
    for tool in () if is_strict else tools:  # One setting covers them all.
        context.omit(tool, "strict")
    further = {
        "documents": _write_documents(conversation.messages, context),
        "tools": _TOOLS.write_all(tools, context),
        "strict_tools": is_strict,
    }
    request: Object = {"messages": messages} | {k: value for k, value in further.items() if value}
    SETTINGS.write(conversation, context.restore(conversation, request), context)
    return request


def _without_documents(message: Message, context: WriteContext) -> Message:
    parts = [part for part in message.parts if not isinstance(part, Media) or part.kind == "image"]
    return message if len(parts) == len(message.parts) else context.evolve(message, parts=parts)
