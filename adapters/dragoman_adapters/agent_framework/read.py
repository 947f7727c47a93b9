"""Reads messages, responses and sessions."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    ServerToolCall,
    Tool,
    ToolCall,
    ToolMessage,
    Usage,
)
from dragoman.toolkit import Fields, extras_for, read_role

from .._carriers import split
from ..common import counted_apart
from .blocks import read_block, read_hosted_function_result
from .results import read_result

_ROLES = frozenset({"system", "developer", "user", "assistant", "tool"})
_FINISH_REASONS = frozenset({"stop", "length", "tool_calls", "content_filter"})
_TOOLS_KEY = "agent_framework.evaluation"


def read_messages(items: list[Fields]) -> list[Message]:
    """Bare approvals are no turn. They wait in the extras of the message before, or the first."""
    messages: list[Message] = []
    approvals: dict[int, list[Any]] = {}
    groups = read_groups(items)
    parts = [part for group in groups for message in group for part in message.parts]
    called = {part.name for part in parts if isinstance(part, ToolCall | ServerToolCall)}
    are_bare = [_only_approves(item.data, called) for item in items]
    has_turns = not all(are_bare)
    for item, group, is_bare in zip(items, groups, are_bare, strict=True):
        if is_bare and (messages or has_turns):
            approvals.setdefault(len(messages) - 1, []).append(item.data)
        else:
            messages += group
    for place, replies in approvals.items():
        key, place = ("approvals", place) if place >= 0 else ("earlier_approvals", 0)
        context, message = items[0].context, messages[place]
        inner = {key: Fields({"messages": replies}, context).extras()}
        extras = extras_for(context.format, message.extras, inner=inner, hints={"approved": True})
        messages[place] = attrs.evolve(message, extras=extras)
    return messages


def _only_approves(message: dict[str, Any], called: set[str]) -> bool:
    contents = message.get("contents")
    return bool(contents) and all(_is_approval(content, called) for content in contents or ())


def _is_approval(content: dict[str, Any], called: set[str]) -> bool:
    """A request counts only where it isn't all that tells of its tool."""
    match content:
        case {"type": "function_approval_request", "function_call": {"name": str(name)}}:
            return name in called
    return content.get("type") == "function_approval_response"


def read_groups(items: list[Fields]) -> list[list[Message]]:
    """The messages that each item holds."""
    hosted: set[str | None] = set()
    return [_read_message(item, hosted) for item in items]


def _read_message(message: Fields, hosted: set[str | None]) -> list[Message]:
    role = read_role(message, _ROLES)
    if message.data.get("type") == "message":
        message.ignore("type")
    elif message.data.get("type") is not None:
        message.fail(f"expected 'message', found {message.data['type']!r}", "type")
    message.absent(type="message", contents=[], additional_properties={})
    items = [_read_item(content, hosted) for content in message.each("contents")]
    fields: dict[str, Any] = {}
    # On a result the author is the agent, which is no name of the tool's.
    if role != "tool" and not (items and isinstance(items[0], ToolMessage)):
        fields = {"name": message.take("author_name", str), "id": message.take("message_id", str)}
    message.refuse_strays()
    return split(message, role, items, **fields)


def _read_item(content: Fields, hosted: set[str | None]) -> Part | ToolMessage:
    if content.data.get("type") not in ("function_result", "computer_tool_result"):
        part = read_block(content)
        if isinstance(part, ServerToolCall) and part.id:
            hosted.add(part.id)
        return part
    if (id := content.take("call_id", str)) in hosted:
        hosted.remove(id)
        return read_hosted_function_result(content)
    return read_result(content)


def read_response(response: Fields) -> Conversation:
    response.need("messages", list)
    return with_response(read_messages(response.each("messages")), response)


def with_response(messages: list[Message], response: Fields) -> Conversation:
    response.ignore("type")
    turns = [index for index, message in enumerate(messages) if isinstance(message, AIMessage)]
    if turns:
        model = response.take("model", str)
        for index in turns:
            ending = _ending(response, len(turns) == 1) if index == turns[-1] else {}
            messages[index] = attrs.evolve(messages[index], model=model, **ending)  # type: ignore[call-arg]
    tools = _read_tools(response.child("additional_properties"))
    extras = response.extras(response.rest(), derived=True)
    return Conversation(messages, tools=tools, extras=extras)


def _ending(response: Fields, is_only_turn: bool) -> dict[str, Any]:
    """The token counts are a whole run's, and so a turn's only if there is no other."""
    ending: dict[str, Any] = {}
    if reason := response.data.get("finish_reason"):
        is_known = type(reason) is str and reason in _FINISH_REASONS
        ending["finish_reason"] = response.take("finish_reason", str) if is_known else "other"
    if is_only_turn and (usage := response.child("usage_details")).data:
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
    return Usage(asked, output_tokens=answered)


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


def read_session(session: Fields) -> Iterator[Conversation]:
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
