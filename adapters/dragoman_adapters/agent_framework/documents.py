"""Histories, responses and sessions."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, ReadContext, Tool, Usage, WriteContext
from dragoman.toolkit import Fields

from ..common import Counts, counted_apart, read_time
from .messages import read_messages, write_messages

_FINISH_REASONS = frozenset({"stop", "length", "tool_calls", "content_filter"})
_COUNTS = Counts(
    cached_tokens="cache_read_input_token_count",
    cache_write_tokens="cache_creation_input_token_count",
    reasoning_tokens="reasoning_output_token_count",
)
_TOOLS_KEY = "agent_framework.evaluation"


def read_history(data: Any, context: ReadContext) -> Conversation:
    return Conversation(read_messages(context.each(data)))


def write(conversation: Conversation, context: WriteContext) -> Any:
    return write_messages(conversation.messages, context)


def read_responses(data: Any, context: ReadContext) -> Iterator[Conversation]:
    for response in context.each(data):
        response.need("messages", list)
        yield with_response(read_messages(response.each("messages")), response)


def with_response(messages: list[Message], response: Fields) -> Conversation:
    response.ignore("type")
    turns = [index for index, message in enumerate(messages) if isinstance(message, AIMessage)]
    if turns:
        model = response.take("model", str)
        for index in turns:
            ending = read_ending(response, len(turns) == 1) if index == turns[-1] else {}
            messages[index] = attrs.evolve(messages[index], model=model, **ending)  # type: ignore[call-arg]
    return enveloped(messages, response)


def enveloped(messages: list[Message], response: Fields) -> Conversation:
    tools = _read_tools(response.child("additional_properties"))
    extras = response.extras(response.rest(), derived=True)
    return Conversation(messages, tools=tools, extras=extras)


def read_ending(response: Fields, has_usage: bool) -> dict[str, Any]:
    """A response's token counts are a whole run's, so only a run's one turn `has_usage`."""
    ending: dict[str, Any] = {"time": read_time(response, "created_at")}
    if reason := response.data.get("finish_reason"):
        is_known = type(reason) is str and reason in _FINISH_REASONS
        ending["finish_reason"] = response.take("finish_reason", str) if is_known else "other"
    if has_usage and (usage := response.child("usage_details")).data:
        ending["usage"] = _read_usage(usage)
    return ending


def _read_usage(usage: Fields) -> Usage:
    """Each client passes on its provider's counts, which may leave out the cache or reasoning."""
    asked, answered = (usage.take(f"{key}_token_count", int) for key in ("input", "output"))
    counts = {key: count for key, count in usage.data.items() if type(count) is int}
    total = counts.get("total_token_count")
    cached = sum(counts.get(f"cache_{key}_input_token_count", 0) for key in ("creation", "read"))
    if asked is not None and (cached > asked or counted_apart(total, asked, answered, cached)):
        asked += cached
    if answered is not None:
        answered += counted_apart(
            total, asked, answered, counts.get("reasoning_output_token_count")
        )
    if total in (None, (asked or 0) + (answered or 0)):
        usage.ignore("total_token_count")
    return Usage(asked, output_tokens=answered, **_COUNTS.read(usage)[0])


def _read_tools(properties: Fields) -> list[Tool]:
    """An agent records the tools that were called, for evaluators."""
    recorded = properties.data.get(_TOOLS_KEY)
    if type(recorded) is not dict or not all(type(tool) is dict for tool in recorded.values()):
        return []
    by_name = properties.one(_TOOLS_KEY)
    return [
        Tool(
            str(name),
            description=tool.take("description", str),
            parameters=tool.take("input_schema", dict),
            extras=tool.extras(),
        )
        for name in recorded
        for tool in [by_name.one(name)]
    ]


def read_sessions(data: Any, context: ReadContext) -> Iterator[Conversation]:
    for session in context.each(data):
        yield from _read_session(session)


def _read_session(session: Fields) -> Iterator[Conversation]:
    """Each history provider keeps its messages in the state, under its own id."""
    session.ignore("type")
    state = session.child("state")
    histories = {
        str(key): state.child(key).each("messages")
        for key, value in state.data.items()
        if type(value) is dict and type(value.get("messages")) is list
    }
    on_server = session.data.get("service_session_id")
    if on_server and not any(histories.values()):
        session.fail(
            "this session's messages are kept by the service; convert the agent's responses",
            "service_session_id",
        )
    metadata = {"session_id": id} if (id := session.take("session_id", str)) else {}
    extras = session.extras(session.rest(), derived=True)
    for key, items in (histories or {"": []}).items():
        if on_server:
            problem = (
                "the service keeps this session's history, and may have turns that aren't here"
            )
            session.context.note("problem", "content-missing", problem, on_server)
        source = {"source_id": key} if len(histories) > 1 else {}
        yield Conversation(read_messages(items), metadata=metadata | source, extras=extras)
