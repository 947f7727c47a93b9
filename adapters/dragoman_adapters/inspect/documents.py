"""Chooses the reader of each record, and the writer of each shape."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext, WriteContext

from .logs import read_log, read_output, read_sample
from .messages import read_message, write_message
from .write import write_log, write_sample


def read_history(data: Any, context: ReadContext) -> Conversation:
    return Conversation([read_message(item) for item in context.each(data)])


def read_records(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """One list may mix logs, samples and a model's outputs."""
    for item in context.each(data):
        if item.data.get("eval") is not None:
            yield from read_log(item)
        elif item.data.get("messages") is None and item.data.get("input") is None:
            yield read_output(item)
        else:
            yield read_sample(item)


def write(conversation: Conversation, context: WriteContext) -> Any:
    messages = [write_message(message, context) for message in conversation.messages]
    if context.shape == "messages":
        return messages
    sample = write_sample(conversation, messages, context)
    return sample if context.shape == "sample" else write_log(conversation, sample, context)
