"""Finds the restored keys that a framework's classes ignored when its objects were built."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._contract.write_context import WriteContext
from .._model.errors import DragomanError
from .._model.extras import said
from .._model.messages import Conversation
from .._model.node import NOTHING, Node
from .._reading.to_json import Copier


def report_ignored(
    conversation: Conversation, data: Any, built: Any, context: WriteContext
) -> None:
    """`built` was made of `data`. A key is lost if the objects show neither it nor its text."""
    leftovers = [
        (node, found)
        for node in _nodes(conversation)
        if (kept := node.extras.get(context.format, NOTHING))
        and (found := said({**kept, "aside": NOTHING}, written=False))
    ]
    if not leftovers:
        return
    copier = Copier(lambda: [context.adapter])
    try:
        shown = copier.copy(built)
    except DragomanError:
        return
    if not copier.origins:  # Keyword arguments, whose adapter says what it leaves out.
        return
    gone = set(_words(data)) - set(_words(shown))
    for node, found in leftovers:
        if lost := said({"fields": dict(_lost(found, gone))}, written=False):
            message = f"{context.adapter.name}'s classes have no place for {', '.join(lost)}"
            at = None if node is conversation else node
            context.note("detail", "extras-dropped", message, lost, at=at)


def _lost(found: dict[Any, Any], gone: set[tuple[str, str]]) -> Iterator[tuple[str, Any]]:
    for key, value in found.items():
        texts = [word for word in _words(value) if word[0] == "text"]
        if _key(key) in gone and (not texts or not gone.isdisjoint(texts)):
            yield str(key), value
        elif type(value) is dict and (inner := dict(_lost(value, gone))):
            yield str(key), inner


def _nodes(conversation: Conversation) -> Iterator[Node]:
    yield conversation
    yield from conversation.tools
    for message in conversation.messages:
        yield message
        yield from message.parts


def _key(key: Any) -> tuple[str, str]:
    """An object may spell in snake_case what its JSON has in camelCase."""
    return "key", str(key).replace("_", "").lower()


def _words(value: Any) -> Iterator[tuple[str, str]]:
    if type(value) is str:
        yield "text", value
    elif type(value) is dict:
        for key, item in value.items():
            yield _key(key)
            yield from _words(item)
    elif type(value) is list:
        for item in value:
            yield from _words(item)
