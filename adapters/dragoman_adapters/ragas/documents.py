"""Reads and writes samples, and a bare list of messages."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import AIMessage, Conversation, HumanMessage, Message, ReadContext, WriteContext
from dragoman.toolkit import Fields, without_nulls

from ..common import SHARED_NAMES, References
from .messages import read_message, write_message

_CONTEXTS = ("reference_contexts", "retrieved_contexts")
_LISTS = {"reference_topics": list, "rubrics": dict}
_FIELDS = frozenset({*SHARED_NAMES, *_LISTS})


def read_history(data: Any, context: ReadContext) -> Conversation:
    return Conversation([read_message(item) for item in context.each(data)])


def read_samples(data: Any, context: ReadContext) -> Iterator[Conversation]:
    return map(_read_sample, context.each(data))


def _read_sample(sample: Fields) -> Conversation:
    if type(sample.data.get("user_input")) is str:  # A single-turn sample.
        messages: list[Message] = [HumanMessage(sample.need("user_input", str))]
        if (response := sample.take("response", str)) is not None:
            messages.append(AIMessage(response))
    else:
        sample.need("user_input", list)
        messages = [read_message(item) for item in sample.each("user_input")]
    return Conversation(messages, metadata=sample.columns(), extras=sample.extras())


def write(conversation: Conversation, context: WriteContext) -> Any:
    messages = [
        write_message(message, context)
        for message in conversation.messages
        if not isinstance(message, dragoman.SystemMessage)
    ]
    if context.shape == "sample":
        return _write_sample(conversation, messages, context)
    return messages


def _write_sample(
    conversation: Conversation, messages: list[Any], context: WriteContext
) -> dict[str, Any]:
    """A column that ragas would refuse is left behind, and so reported."""
    columns = dict(conversation.metadata)
    if conversation.source == context.format and not context.objects:
        # Its other columns go back under the names that they had.
        columns = {key: value for key, value in columns.items() if key in _FIELDS}
    references = References(conversation, columns, context)
    fields: dict[str, Any] = {
        "reference": references.text(),
        "reference_tool_calls": references.calls(
            lambda call: {"name": call.name, "args": call.arguments or {}}
        ),
    }
    if not context.objects:  # `MultiTurnSample` has no field for these.
        fields |= {name: references.contexts(name) for name in _CONTEXTS}
    for key, container in _LISTS.items():
        if _holds_strings(columns.get(key), container):
            fields[key] = columns[key]
            context.take(conversation, f"metadata.{key}")
    sample = {"user_input": messages, **without_nulls(fields)}
    return sample if context.objects else context.restore(conversation, sample)


def _holds_strings(value: Any, container: type) -> bool:
    items = value.values() if type(value) is dict else value
    return type(value) is container and all(type(item) is str for item in items)
