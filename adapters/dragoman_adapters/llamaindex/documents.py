"""Histories, chat stores, memories, a workflow's context and a model's responses."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    ReadContext,
    Reasoning,
    Text,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import Decoder, Event, Fields, from_text, merge_objects, take_if_string

from .. import openai_responses
from ..common import Echo
from ..common.repeats import merge_repeats
from .messages import read_message, read_messages, write_message

_NO_MESSAGES = "this memory keeps its messages in a database; convert `memory.get_all()` instead"


def read_history(data: Any, context: ReadContext) -> Conversation:
    return Conversation(read_messages(context.each(data)))


def write(conversation: Conversation, context: WriteContext) -> Any:
    return [write_message(message, context) for message in conversation.messages]


def read_store(data: Any, context: ReadContext) -> Iterator[Conversation]:
    store = Fields(data, context)
    store.ignore("class_name")
    histories = store.one("store")
    extras = store.extras(store.rest(), derived=True)
    for key in histories.data:
        messages = read_messages(histories.each(key))
        yield Conversation(messages, metadata={"chat_store_key": key}, extras=extras)
    if not histories.data:
        yield Conversation(extras=extras)


def read_memory(data: Any, context: ReadContext) -> Conversation:
    buffer = Fields(data, context)
    messages = read_messages(_buffered(buffer))
    return Conversation(messages, extras=buffer.extras(buffer.rest(), derived=True))


def _buffered(buffer: Fields) -> list[Fields]:
    if buffer.data.get("chat_store") is None:
        buffer.fail(_NO_MESSAGES)
    store, key = buffer.child("chat_store"), buffer.need("chat_store_key", str)
    store.need("store", dict)
    store.ignore("class_name")
    buffer.ignore("class_name")
    return store.child("store").each(key)


def read_context(data: Any, context: ReadContext) -> Conversation:
    """A context keeps each value of its state as JSON text."""
    saved = Fields(data, context)
    state = saved.child("state").child("state_data").child("_data")
    if state.data.get("memory") is None:
        advice = "a `Memory` is never saved with it, so convert `memory.get_all()` instead"
        state.fail(f"this context holds no messages; {advice}", "memory")
    memory = Fields(_unwrapped(state.take("memory", object)), state, "memory")
    items = _buffered(memory)
    # The turns of a run that hasn't ended aren't in the memory yet.
    pending = _unwrapped(state.take("scratchpad", object))
    if type(pending) is list:
        items += [
            Fields(_unwrapped(item), state, "scratchpad", i) for i, item in enumerate(pending)
        ]
    elif pending is not None:
        state.fail("expected a list of messages", "scratchpad")
    messages = read_messages(items)
    aside = merge_objects(saved.rest(), {"memory": memory.rest()})
    return Conversation(messages, extras=saved.extras(aside, derived=True))


def _unwrapped(value: Any) -> Any:
    value = from_text(value, value) if type(value) is str else value
    return (
        value["value"]
        if type(value) is dict and {"value", "qualified_name"} <= value.keys()
        else value
    )


def read_responses(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """Each streamed response holds all that has arrived, so a stream's last is its whole."""
    responses = context.each(data)
    is_stream = any(response.data.get("delta") is not None for response in responses)
    turns = [read_message(response.one("message")) for response in responses]
    left: list[dict[str, Any]] = []
    for place, (response, turn) in enumerate(zip(responses, turns, strict=True), 1):
        response.ignore("delta")
        turn = _with_hosted_calls(turn, response.child("additional_kwargs"))
        left.append(response.rest())
        if is_stream and place < len(turns) and _grows(turn, turns[place], responses[place]):
            continue
        yield Conversation([turn], extras=response.extras(merge_repeats(left), derived=True))
        left = []


class ResponseDecoder(Decoder):
    """For `stream_chat`. Nothing marks its last response, so a cut stream can't be told."""

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._echo = Echo()
        self._last: Any = None

    def decode(self, response: Fields) -> Iterator[Event]:
        self._last = response.data
        thought = take_if_string(response.child("additional_kwargs"), "thinking_delta")
        yield from self._echo.start(AIMessage())
        yield from self._echo.add(Reasoning(thought or ""))
        yield from self._echo.add(Text(response.take("delta", str) or ""))

    def close(self) -> Iterator[Event]:
        (whole,) = read_responses(self._last, self.context)
        return self._echo.end(whole.messages[0])


def _with_hosted_calls(turn: Message, kwargs: Fields) -> Message:
    """The Responses API's plugin lists the calls that OpenAI ran beside the message."""
    if not (items := kwargs.each("built_in_tool_calls")):
        return turn
    hosted = [p for message in openai_responses.read_items(items) for p in message.parts]
    return attrs.evolve(turn, parts=[*hosted, *turn.parts])


def _grows(old: Message, new: Message, response: Fields) -> bool:
    """Whether `new` is a later state of `old`, and not the start of another stream."""
    if old.text and (new.text == response.data.get("delta") or not new.text.startswith(old.text)):
        return False
    later = {part.id for part in new.parts if isinstance(part, ToolCall)}
    return all(p.id in later for p in old.parts if isinstance(p, ToolCall) and p.id)
