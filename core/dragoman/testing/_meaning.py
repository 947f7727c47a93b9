"""Checks that inputs are read as saying what the adapter's author knows they say."""

from collections.abc import Iterator
from typing import Any

from .._model.messages import Message
from ._data import content, difference
from ._subject import Subject


def unexpected_messages(subject: Subject) -> Iterator[str]:
    for label, messages in subject.expected.items():
        wanted, got = list(map(_said, messages)), _messages(subject, label)
        # `content` leaves out None, so a field that the author didn't give isn't compared.
        for index, (ours, theirs) in enumerate(zip(wanted, got, strict=False)):
            got[index] = {key: value for key, value in theirs.items() if key in ours}
        if found := difference({"messages": wanted}, {"messages": got}):
            yield f"{label} is misread: {found}"


def streams_unlike_responses(subject: Subject) -> Iterator[str]:
    for stream, response in subject.streams.items():
        wanted, got = _messages(subject, response), _messages(subject, stream)
        if not any(message["parts"] for message in wanted):
            yield f"{response} reads as nothing"
        elif found := difference({"messages": wanted}, {"messages": got}):
            yield f"{stream} doesn't read as its response does: {found}"


def _messages(subject: Subject, label: str) -> list[dict[str, Any]]:
    conversations = subject.read(subject.inputs[label])
    return [_said(message) for each in conversations for message in each.messages]


def _said(message: Message) -> dict[str, Any]:
    found: dict[str, Any] = content(message)
    for part in found["parts"]:
        if "arguments" in part:  # Whether they came as JSON text is only spelling.
            part.pop("raw_arguments", None)
    return found
