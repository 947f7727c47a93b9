"""What `graph.stream` yields, in each of its modes and versions."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from .detect import dumped_type, is_message, is_pair
from .forms import RESPONSE_KEY
from .keys import value_at

_ID_KEYS = ("id", "data.id", "kwargs.id")
_MODES = frozenset(
    {"values", "updates", "messages", "custom", "checkpoints", "tasks", "debug", "tools"}
)


class Event(NamedTuple):
    mode: str
    payload: Any
    path: str
    nested: bool = False
    """It comes from a subgraph."""


class Write(NamedTuple):
    """Messages that an event gives, and what it holds beside them."""

    messages: Any
    path: str
    rest: Any
    overwrites: bool = False
    response: Any = None
    """An agent's structured output."""


def events_of(data: Any) -> list[Event] | None:
    """The events of a recorded stream, or None if `data` is something else."""
    if type(data) is not list or not data:
        return None
    if _is_one_thread(data):
        return [Event("values", state, f"[{index}]") for index, state in enumerate(data)]
    events = []
    for index, item in enumerate(data):
        if (event := _event(item, f"[{index}]")) is None:
            return None
        events.append(event)
    return None if _is_dataset(data, events) else events


def is_stream(data: Any) -> bool:
    """Whether this is a recorded stream with a message in it."""
    return any(is_message(item) for event in events_of(data) or () for item in _messages_in(event))


def is_stream_line(record: dict[str, Any]) -> bool:
    if "ns" in record:
        return events_of([record]) is not None
    if not _is_update(record):
        return False
    node, update = next(iter(record.items()))
    if len(record) == 1 and (not update or node == "__interrupt__"):
        return "Middleware" in node or node == "__interrupt__"
    return is_stream([record])


def is_token_event(item: Any) -> bool:
    return any(event.mode == "messages" for event in events_of([item]) or ())


def _is_one_thread(states: list[Any]) -> bool:
    """Whether these are one graph's growing states, and not a data set's records.

    A graph gives each message an id, and each of its states starts with the one before.
    """
    histories = []
    for state in states:
        if type(state) is not dict or type(state.get("messages")) is not list:
            return False
        histories.append(state["messages"])
    if len(histories[0]) >= len(histories[-1]) or not all(map(_has_id, histories[-1])):
        return False
    return all(later[: len(earlier)] == earlier for earlier, later in pairwise(histories))


def _has_id(item: Any) -> bool:
    return type(item) is dict and any(type(value_at(item, key)) is str for key in _ID_KEYS)


def _is_dataset(data: list[Any], events: list[Event]) -> bool:
    """Records with one column look like one node's updates, but start with the user's turn."""
    if not all(type(item) is dict and _is_update(item) for item in data):
        return False
    firsts = [next(_messages_in(event), None) for event in events]
    return len({tuple(_nodes(item)) for item in data}) == 1 and all(map(_opens_a_run, firsts))


def _opens_a_run(item: Any) -> bool:
    word = item[0] if is_pair(item) else None
    if type(item) is dict:
        word = dumped_type(item) or item.get("type") or item.get("role")
    return word in ("human", "user", "system", "developer")


def _event(item: Any, path: str) -> Event | None:
    if type(item) is dict:
        if _is_mode(item.get("type")) and type(item.get("ns")) is list:
            return Event(item["type"], item.get("data"), f"{path}.data", bool(item["ns"]))
        return Event("updates", item, path) if _is_update(item) else None
    if type(item) is not list or len(item) not in (2, 3):
        return None
    if is_token(item):
        return Event("messages", item, path)
    *head, payload = item
    path = f"{path}[{len(head)}]"
    nested = False
    if type(head[0]) is list and all(type(name) is str for name in head[0]):
        nested = bool(head.pop(0))
    if head:
        return Event(head[0], payload, path, nested) if _is_mode(*head) else None
    if is_token(payload):
        return Event("messages", payload, path, nested)
    if type(payload) is not dict:
        return None
    return Event("updates" if _is_update(payload) else "values", payload, path, nested)


def _is_mode(word: Any, *more: Any) -> bool:
    return not more and type(word) is str and word in _MODES


def is_token(item: Any) -> bool:
    is_two = type(item) is list and len(item) == 2
    return is_two and type(item[1]) is dict and "langgraph_node" in item[1]


def _is_update(item: dict[str, Any]) -> bool:
    """Whether this maps one node's name to what the node returned."""
    if len(nodes := _nodes(item)) != 1:
        return bool(item) and not nodes  # A node may return nothing.
    node, update = nodes[0], item[nodes[0]]
    if type(node) is not str or node == "messages":
        return False
    if type(update) is list:
        return node == "__interrupt__" or any(type(u) is dict and "messages" in u for u in update)
    return type(update) is dict


def _nodes(item: dict[str, Any]) -> list[str]:
    return [key for key, value in item.items() if value is not None and key != "__metadata__"]


def writes_in(event: Event) -> Iterator[Write]:
    payload, path = event.payload, event.path
    if event.mode == "messages" and type(payload) is list and len(payload) == 2:
        yield Write(payload[0], f"{path}[0]", payload[1])
    elif event.mode == "values" and type(payload) is dict:
        yield _write(payload, path)
    elif event.mode == "updates" and type(payload) is dict:
        for node, update in payload.items():
            many = type(update) is list
            for index, state in enumerate(update if many else [update]):
                write = _write(state, f"{path}.{node}[{index}]" if many else f"{path}.{node}")
                yield write._replace(rest={node: write.rest}) if write.rest else write
    else:
        yield Write(None, path, payload)


def _write(state: Any, path: str) -> Write:
    if type(state) is not dict:
        return Write(None, path, state)
    messages, path = state.get("messages"), f"{path}.messages"
    rest = {key: value for key, value in state.items() if key != "messages"}
    if type(messages) is dict:
        key = "value" if messages.get("type") == "__overwrite__" else "__overwrite__"
        if key in messages:
            return Write(messages[key], f"{path}.{key}", rest, overwrites=True)
    return Write(messages, path, rest, response=state.get(RESPONSE_KEY))


def _messages_in(event: Event) -> Iterator[Any]:
    for write in writes_in(event):
        if type(write.messages) is list and not is_pair(write.messages):
            yield from write.messages
        elif write.messages is not None:
            yield write.messages
