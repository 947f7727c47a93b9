"""Reads the events of a streamed run."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import Conversation, Message, Notice, ReadContext
from dragoman.toolkit import Fields, derived

from .detect import EVENT_TYPES
from .documents import read_generated

_RESULTS = ("tool_call_output_item", "handoff_output_item")


def read_stream(data: Any, context: ReadContext) -> Conversation:
    """The runs' items. A turn that hasn't all become items is read from its raw events."""
    messages: list[Message] = []
    notices: list[Notice] = []
    aside: dict[str, Any] = {}
    for items, raw in _by_response(context.each(data)):
        if not raw or _are_complete(items, raw[-1]):
            messages += read_generated(items, aside)
            continue
        (streamed,) = context.read(raw, "openai-responses")
        messages += streamed.messages
        path = f"messages[{len(messages) - 1}]"
        notices += [attrs.evolve(notice, path=path) for notice in streamed.notices]
    return Conversation(messages, notices=notices, extras=derived(context, aside))


def _by_response(events: list[Fields]) -> Iterator[tuple[list[Fields], list[Any]]]:
    """The items and the raw events of each response. A run opens by naming its agent."""
    items: list[Fields] = []
    raw: list[Any] = []
    for event in events:
        kind = event.need("type", str)
        if kind == "run_item_stream_event":
            items.append(event.one("item"))
        elif kind == "raw_response_event":
            data = event.need("data", dict)
            has_ended = raw and raw[-1].get("type") == "response.completed"
            if has_ended or data.get("type") == "response.created":
                yield items, raw
                items, raw = [], []
            raw.append(data)
        elif kind in EVENT_TYPES:
            yield items, raw
            items, raw = [], []
        else:
            event.fail(f"expected an event of a streamed run, found {kind!r}", "type")
    yield items, raw


def _are_complete(items: list[Fields], last_event: dict[str, Any]) -> bool:
    """Whether a response is over, and its items have all come or have been answered."""
    if any(item.data.get("type") in _RESULTS for item in items):
        return True
    response = (
        last_event.get("response") if last_event.get("type") == "response.completed" else None
    )
    output = response.get("output") if type(response) is dict else None
    return type(output) is list and len(items) >= max(len(output), 1)
