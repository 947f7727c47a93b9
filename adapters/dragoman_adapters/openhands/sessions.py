"""Splits a log into conversations, and leaves out the branches that V1 went back from."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import dig

from ..common.agent_logs import Log, off_path
from .v0 import V0
from .v1 import V1, apply_state

_ROOT = "__root__"


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    log = Log(context)
    for index, (state, events) in enumerate(_conversations(data)):
        # Only a folder has states, and there each one after the first is a sub-agent's.
        thread = log.sub_agent(index) if state and index else log.new_session()
        if state or any(dig(event, "kind") for event in events):
            thread.model = (
                model if type(model := dig(state, "agent", "llm", "model")) is str else None
            )
            skip = _abandoned(events, dig(state, "leaf_event_id"))
            thread.abandon([events[at] for at in sorted(skip)])
            log.read_into(thread, events, V1().types, type_of=lambda e: e.get("kind"), skip=skip)
            apply_state(state, thread)
        else:
            V0(log).read(events)
    log.link("prompt", "tasks")
    return log.conversations()


def _conversations(data: Any) -> list[tuple[Any, list[Any]]]:
    """Each conversation's state, where it has one, with its events."""
    found: list[tuple[Any, list[Any]]] = []
    is_under_way = False
    for record in data if type(data) is list else [data]:
        if type(dig(record, "agent")) is dict and not record.get("source"):
            found.append((record, []))
            continue
        for event in page if type(page := dig(record, "items")) is list else [record]:
            if not found or (is_under_way and not found[-1][0] and _is_first(event)):
                found.append((None, []))
                is_under_way = False
            found[-1][1].append(event)
            is_under_way = is_under_way or dig(event, "source") == "user"
    return found


def _is_first(event: Any) -> bool:
    is_prompt = dig(event, "kind") == "SystemPromptEvent" and not event.get("parent_id")
    return is_prompt or dig(event, "id") == 0


def _abandoned(events: list[Any], leaf: Any) -> set[int]:
    """An event without a `parent_id` follows the one before it. State updates are in no branch."""
    if not any(dig(event, "parent_id") for event in events):
        return set()
    places: dict[str, int] = {}
    parents: dict[str, str | None] = {}
    last = None
    for index, event in enumerate(events):
        if type(id := dig(event, "id")) is str:
            parent = str(event.get("parent_id") or "") or last
            places[id], parents[id] = index, None if parent == _ROOT else parent
            last = last if event.get("kind") == "ConversationStateUpdateEvent" else id
    parents[_ROOT] = leaf if type(leaf) is str and leaf in places else last
    return {
        places[id]
        for id in off_path(parents)
        if id in places and events[places[id]].get("kind") != "ConversationStateUpdateEvent"
    }
