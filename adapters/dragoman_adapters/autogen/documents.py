"""Lists of messages, the results of runs and of model clients, and saved states."""

from collections.abc import Collection, Iterator
from typing import Any

from dragoman import Conversation, ReadContext, WriteContext
from dragoman.toolkit import Fields, derived_extras, merge_objects, to_text

from .chunks import CHUNK
from .detect import MODEL_TYPES
from .messages import read_create_result, read_model_message, write_context
from .read_chat import Thread
from .write_chat import write_chat


def read_history(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """A model's context, or the messages of runs with or without their results."""
    items = context.each(data)
    if any(is_result(item.data) for item in items):
        yield from _read_runs(items, context)
    elif all(type(kind := item.data.get("type")) is str and kind in MODEL_TYPES for item in items):
        yield Conversation([message for item in items for message in read_model_message(item)])
    else:
        yield _read_thread(items, context, {})


def read_response(data: Any, context: ReadContext) -> Conversation:
    return Conversation([read_create_result(Fields(data, context))], extras=derived_extras(context))


def read_state(data: Any, context: ReadContext) -> Iterator[Conversation]:
    return _read_state(Fields(data, context), {})


def write(conversation: Conversation, context: WriteContext) -> Any:
    if context.shape == "chat":
        return write_chat(conversation.messages, context)
    messages = write_context(conversation.messages, context)
    if context.shape == "messages":
        return messages
    state = {"messages": messages}
    return {"type": "AssistantAgentState", "version": "1.0.0", "llm_context": state}


def is_result(data: dict[str, Any]) -> bool:
    is_message = data.get("source") is not None and data.get("type") is not None
    has_messages = data.get("messages") is not None or data.get("chat_message") is not None
    return has_messages and not is_message


def _read_runs(items: list[Fields], context: ReadContext) -> Iterator[Conversation]:
    """A run's stream ends with its result, which repeats all of it but the chunks."""
    streamed: list[Fields] = []
    for item in items:
        if not is_result(item.data):
            streamed.append(item)
            continue
        if item.data.get("chat_message") is None:
            held = item.each("messages")
            known = {_identity(message) for message in held}
            starts = (n for n, message in enumerate(streamed) if _identity(message) in known)
            earlier = streamed[: next(starts, len(streamed))]
            if _count_whole(earlier):
                yield _read_unfinished(earlier, context)
        else:  # A response may leave out what was streamed.
            inner = item.each("inner_messages")
            held = streamed if _count_whole(streamed) > len(inner) else inner
            held.append(item.one("chat_message"))
        metadata = item.columns({"stop_reason"})
        yield _read_thread(held, context, item.rest(), metadata=metadata)
        streamed = []
    if streamed:
        yield _read_unfinished(streamed, context)


def _identity(message: Fields) -> str:
    data = message.data
    return to_text(data.get("id") or [data.get(key) for key in ("type", "source", "content")])


def _count_whole(items: list[Fields]) -> int:
    return sum(item.data.get("type") != CHUNK for item in items)


def _read_unfinished(items: list[Fields], context: ReadContext) -> Conversation:
    context.note("problem", "stream-cut-off", "this run's stream ends before its result")
    return _read_thread(items, context, {})


def _read_thread(
    items: list[Fields],
    context: ReadContext,
    aside: dict[str, Any],
    humans: Collection[str] = (),
    **known: Any,
) -> Conversation:
    thread = Thread(context, humans)
    messages = thread.read(items)
    aside = merge_objects(aside, {"events": thread.unplaced}) if thread.unplaced else aside
    return Conversation(messages, extras=derived_extras(context, aside), **known)


def _read_state(
    state: Fields, aside: dict[str, Any], humans: Collection[str] = ()
) -> Iterator[Conversation]:
    state.ignore("type", "version")
    if state.data.get("message_thread") is not None:
        items = state.each("message_thread")
        yield _read_thread(items, state.context, merge_objects(aside, state.rest()), humans)
    elif state.data.get("llm_context") is not None:
        items = state.child("llm_context").each("messages")
        yield _read_thread(items, state.context, merge_objects(aside, state.rest()))
    elif state.data.get("agent_states") is not None:
        yield from _read_team(state, aside)
    else:
        if state.data.get("inner_team_state") is not None:
            _note_inner_team("this agent", state.context)
        for key in ("agent_state", "inner_team_state"):
            if state.data.get(key) is not None:
                inner = state.one(key)
                yield from _read_state(inner, merge_objects(aside, state.rest()))


def _read_team(team: Fields, aside: dict[str, Any]) -> Iterator[Conversation]:
    """The manager's thread is the team's conversation, and each agent's context is a view of it."""
    members = team.one("agent_states")
    states = {name: members.one(name) for name in members.data}
    aside = merge_objects(aside, team.rest())
    for name, state in states.items():
        if thread := state.data.get("message_thread"):
            said = {_said(item) for item in thread} if type(thread) is list else set()
            others = {key: _unsaid(s.data, said) for key, s in states.items() if key != name}
            humans = _check_speakers(team, thread) if type(thread) is list else ()
            yield from _read_state(state, {**aside, "agent_states": others}, humans)
            return
    agents = [state for state in states.values() if state.data.get("message_thread") is None]
    for state in agents:
        yield from _read_state(state, aside)


def _check_speakers(team: Fields, thread: list[Any]) -> list[str]:
    """Report what the thread doesn't tell of its speakers, and name those who seem to be people."""
    humans = []
    for name, state in _members(team.data):
        said = [item for item in thread if type(item) is dict and item.get("source") == name]
        if not said or name == "user":
            continue
        if state.get("inner_team_state") is not None:
            _note_inner_team(repr(name), team.context)
        elif state.get("type") == "BaseState" and all(map(_could_be_typed, said)):
            humans.append(name)
            why = (
                f"{name!r} has no state and used no model, and was read as a person; "
                "only the run's result tells a UserProxyAgent from other such agents"
            )
            team.context.note("problem", "role-guessed", why, name)
    return humans


def _members(team: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each agent's name and own state, also in a team that is a member."""
    members = team.get("agent_states")
    for name, member in members.items() if type(members) is dict else ():
        if type(member) is dict and type(state := member.get("agent_state")) is dict:
            yield name.partition("/")[0], state  # Early saves add the team's id.
            yield from _members(state)


def _could_be_typed(message: dict[str, Any]) -> bool:
    is_text = message.get("type") in ("TextMessage", "HandoffMessage")
    return is_text and not message.get("models_usage")


def _note_inner_team(who: str, context: ReadContext) -> None:
    why = f"{who} resets its inner team after each reply, so only `run_stream` has its calls"
    context.note("problem", "calls-missing", why)


def _said(message: Any) -> str | None:
    return to_text(message.get("content")) if type(message) is dict else None


def _unsaid(state: Any, said: set[str | None]) -> Any:
    """A member's state without the messages that the team's thread has too."""
    if type(state) is list:
        return [item for item in state if _said(item) not in said]
    if type(state) is dict:
        return {k: _unsaid(v, said) for k, v in state.items() if k not in ("type", "version")}
    return state
