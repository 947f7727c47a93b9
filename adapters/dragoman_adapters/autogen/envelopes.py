"""Finds the messages in a list, a result, a response or a saved state."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, to_text

from .model import MODEL_TYPES, read_create_result, read_model_message
from .read_chat import Thread

STATE_KEYS = frozenset(
    {"llm_context", "agent_states", "agent_state", "inner_team_state", "message_thread"}
)


def read_document(data: Any, context: ReadContext) -> Iterator[Conversation]:
    items = context.each(data)
    last = items[-1]
    if type(data) is dict and any(data.get(key) is not None for key in STATE_KEYS):
        yield from _read_state(last, {})
    elif _is_result(last.data):
        # A stream ends with the result, which holds all that came before it but the chunks.
        yield from (_read_result(item) for item in items if _is_result(item.data))
    elif type(data) is dict and data.get("type") is None and data.get("cached") is not None:
        yield Conversation([read_create_result(last)], extras=_derived(context, {}))
    elif all(type(kind := item.data.get("type")) is str and kind in MODEL_TYPES for item in items):
        yield Conversation([message for item in items for message in read_model_message(item)])
    else:
        yield _read_thread(items, context, {})


def _is_result(data: dict[str, Any]) -> bool:
    return data.get("messages") is not None or data.get("chat_message") is not None


def _derived(context: ReadContext, aside: dict[str, Any]) -> Any:
    return Fields({}, context).extras(aside, derived=True)


def _read_thread(
    items: list[Fields], context: ReadContext, aside: dict[str, Any], **known: Any
) -> Conversation:
    thread = Thread(context)
    messages = thread.read(items)
    aside = {**aside, "events": thread.bookkeeping} if thread.bookkeeping else aside
    return Conversation(messages, extras=_derived(context, aside), **known)


def _read_result(result: Fields) -> Conversation:
    if result.data.get("chat_message") is None:
        items = result.each("messages")
    else:
        items = [*result.each("inner_messages"), result.one("chat_message")]
    metadata = result.columns({"stop_reason"})
    return _read_thread(items, result.context, result.rest(), metadata=metadata)


def _read_state(state: Fields, aside: dict[str, Any]) -> Iterator[Conversation]:
    state.ignore("type", "version")
    if state.data.get("message_thread") is not None:
        items = state.each("message_thread")
        yield _read_thread(items, state.context, aside | state.rest())
    elif state.data.get("llm_context") is not None:
        items = state.child("llm_context").each("messages")
        yield _read_thread(items, state.context, aside | state.rest())
    elif state.data.get("agent_states") is not None:
        yield from _read_team(state, aside)
    else:
        for key in ("agent_state", "inner_team_state"):
            if state.data.get(key) is not None:
                inner = state.one(key)
                yield from _read_state(inner, aside | state.rest())


def _read_team(team: Fields, aside: dict[str, Any]) -> Iterator[Conversation]:
    """The manager's thread is the team's conversation, and each agent's context is a view of it."""
    members = team.one("agent_states")
    states = {name: members.one(name) for name in members.data}
    aside = aside | team.rest()
    for name, state in states.items():
        if thread := state.data.get("message_thread"):
            said = {_said(item) for item in thread} if type(thread) is list else set()
            others = {key: _unsaid(s.data, said) for key, s in states.items() if key != name}
            yield from _read_state(state, {**aside, "agent_states": others})
            return
    agents = [state for state in states.values() if state.data.get("message_thread") is None]
    for state in agents:
        yield from _read_state(state, aside)


def _said(message: Any) -> str | None:
    return to_text(message.get("content")) if type(message) is dict else None


def _unsaid(state: Any, said: set[str | None]) -> Any:
    """A member's state without the messages that the team's thread has too."""
    if type(state) is list:
        return [item for item in state if _said(item) not in said]
    if type(state) is dict:
        return {k: _unsaid(v, said) for k, v in state.items() if k not in ("type", "version")}
    return state
