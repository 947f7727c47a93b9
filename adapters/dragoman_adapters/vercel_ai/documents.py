"""Reads and writes a bare list of messages, and a call's settings around one."""

from typing import Any

from dragoman import Conversation, HumanMessage, Message, ReadContext, SystemMessage, WriteContext
from dragoman.toolkit import Fields

from .blocks import Block
from .messages import read_messages, write_messages
from .settings import SETTINGS
from .write_ui import write_ui_messages

_STORED_HISTORY = ("previousResponseId", "previousInteractionId", "conversation")
# Other keys are a dataset's columns.
_SETTINGS = frozenset(
    """activeTools allowSystemInMessages frequencyPenalty headers maxOutputTokens maxRetries
    maxTokens messageId model presencePenalty providerOptions seed stopSequences temperature
    toolChoice tools topK topP trigger""".split()
)


def read_history(data: Any, context: ReadContext) -> Conversation:
    items = context.each(data)
    if type(data) is dict and data.get("role") is None:
        return _read_request(items[0])
    messages, is_ui = read_messages(items)
    return Conversation(messages, extras=Fields({}, context).extras(derived=is_ui))


def _read_request(request: Fields) -> Conversation:
    """The arguments of `generateText`, or the body that `useChat` posts."""
    messages: list[Message] = []
    for key in ("instructions", "system"):
        if type(request.data.get(key)) is str:
            if text := request.need(key, str):
                messages.append(SystemMessage(text, extras=Fields({}, request).extras(key=key)))
        elif request.data.get(key):
            given = request.each(key) if type(request.data[key]) is list else [request.one(key)]
            messages += read_messages(given)[0]
    is_prompt = request.data.get("messages") is None and request.data.get("prompt") is not None
    key, is_ui = "prompt" if is_prompt else "messages", False
    if is_prompt and type(request.data[key]) is str:
        messages.append(HumanMessage(request.need(key, str)))
    else:
        request.need(key, list)
        history, is_ui = read_messages(request.each(key))
        messages += history
    continued = _is_continued(request.data.get("providerOptions"))
    settings = SETTINGS.read(request)
    metadata = request.columns(_SETTINGS)
    extras = request.extras(derived=is_ui, prompt=is_prompt, request=True, continued=continued)
    return Conversation(messages, metadata=metadata, settings=settings, extras=extras)


def _is_continued(options: Any) -> bool:
    """Whether `providerOptions` name earlier turns that only the provider has."""
    owns = options.values() if type(options) is dict else ()
    return any(own.get(key) for own in owns if type(own) is dict for key in _STORED_HISTORY)


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "request":
        return _write_request(conversation, context)
    writer = write_ui_messages if context.shape == "ui" else write_messages
    return writer(conversation.messages, context)


def _write_request(conversation: Conversation, context: WriteContext) -> Block:
    """The leading system text goes beside the messages, where version 7 insists on it."""
    messages, hints = conversation.messages, context.hints(conversation)
    keeps_places = "request" in hints and not context.repair
    request: Block = {}
    count = 0
    for message in messages:
        key = context.hints(message).get("key")
        if not isinstance(message, SystemMessage) or (keeps_places and not key):
            break
        key, text = key or "system", context.text(message)
        request[key] = f"{request[key]}\n{text}" if key in request else text
        count += 1
    request["prompt" if "prompt" in hints else "messages"] = write_messages(
        messages[count:], context
    )
    SETTINGS.write(conversation, context.restore(conversation, request), context)
    return request
