"""Filters that leave out turns or parts."""

from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    Settings,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
)
from dragoman.toolkit import answered_calls, extras_for

_KINDS = ("reasoning", "media", "system")
# What a record expects is expected of the whole run, not of its earlier turns.
_REFERENCES = ("reference", "reference_tool_calls", "reference_contexts", "retrieved_contexts")


def kind(text: str) -> str:
    if text not in _KINDS:
        raise ValueError(f"expected one of {', '.join(_KINDS)}, found {text!r}")
    return text


def count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ValueError(f"expected a whole number from 1 up, found {text!r}")
    return int(text)


def drop(conversation: Conversation, kind: str) -> Conversation:
    if kind == "system":
        messages = [each for each in conversation.messages if not isinstance(each, SystemMessage)]
    else:
        cls = Reasoning if kind == "reasoning" else Media
        messages = _without(conversation.messages, lambda part: isinstance(part, cls))
    return _left_with(messages, conversation)


def drop_calls(conversation: Conversation, glob: str) -> Conversation:
    def matches(name: str | None) -> bool:
        return name is not None and fnmatchcase(name, glob)

    calls = answered_calls(conversation.messages)
    parts = [part for message in conversation.messages for part in message.parts]
    served = {part.id for part in parts if isinstance(part, ServerToolCall) and matches(part.name)}

    def is_dropped(part: Part) -> bool:
        if isinstance(part, ServerToolResult):
            return matches(part.name) or bool(part.tool_call_id and part.tool_call_id in served)
        return isinstance(part, ToolCall | ServerToolCall) and matches(part.name)

    messages = [
        message
        for index, message in enumerate(conversation.messages)
        if not (isinstance(message, ToolMessage) and matches(calls.get(index, message).name))
    ]
    tools = [tool for tool in conversation.tools if not matches(tool.name)]
    settings = conversation.settings
    if settings and len(tools) < len(conversation.tools):
        settings = _choosing_among([tool.name for tool in tools], settings)
    left = _left_with(_without(messages, is_dropped), conversation)
    return attrs.evolve(left, tools=tools, settings=settings)


def _choosing_among(names: list[str], settings: Settings) -> Settings:
    """A request can't demand a tool that it no longer has."""
    allowed = [name for name in settings.allowed_tools or names if name in names]
    if not allowed:
        parallel = settings.parallel_calls if names else None
        return attrs.evolve(settings, tool_choice=None, allowed_tools=None, parallel_calls=parallel)
    return attrs.evolve(settings, allowed_tools=settings.allowed_tools and allowed)


def agent(conversation: Conversation, name: str) -> Conversation | None:
    """A turn without a name is that of the agent that `metadata` names."""
    default = conversation.metadata.get("agent")
    own = [
        message
        for message in conversation.messages
        if isinstance(message, AIMessage | SystemMessage) and (message.name or default) == name
    ]
    if not own:
        return None
    kept = {id(node) for message in own for node in (message, *message.parts)}
    calls = answered_calls(conversation.messages)
    messages = [
        message
        for index, message in enumerate(conversation.messages)
        if isinstance(message, HumanMessage) or id(calls.get(index, message)) in kept
    ]
    return _left_with(messages, conversation)


def last_turns(conversation: Conversation, number: int) -> Conversation:
    messages, starts = conversation.messages, _user_turns(conversation.messages)
    start = starts[-number] if number <= len(starts) else 0
    system = [message for message in messages[:start] if isinstance(message, SystemMessage)]
    return attrs.evolve(conversation, messages=[*system, *messages[start:]])


def split_turns(conversation: Conversation) -> Iterator[Conversation]:
    messages, starts = conversation.messages, _user_turns(conversation.messages)
    spans = zip(starts, [*starts[1:], len(messages)], strict=False)
    ends = [end for start, end in spans if AIMessage in map(type, messages[start:end])]
    earlier = {k: v for k, v in conversation.metadata.items() if k not in _REFERENCES}
    for number, end in enumerate(ends, 1):
        metadata = conversation.metadata if end == ends[-1] else earlier
        while isinstance(messages[end - 1], SystemMessage):
            end -= 1
        extras = dict(conversation.extras)
        if len(ends) > 1:  # They share the record's id, so a writer may need to tell them apart.
            extras["split-turns"] = {"hints": {"turn": number}}
        yield attrs.evolve(conversation, messages=messages[:end], metadata=metadata, extras=extras)


def _user_turns(messages: Sequence[Message]) -> list[int]:
    """Where each starts. Messages in a row are one turn, and none parts a call from its result."""
    places = {id(part): index for index, each in enumerate(messages) for part in each.parts}
    calls = answered_calls(messages)
    waiting = {at for end, call in calls.items() for at in range(places[id(call)], end)}
    starts, before = [], None
    for index, message in enumerate(messages):
        if isinstance(message, HumanMessage) and before != "user" and index not in waiting:
            starts.append(index)
        if not isinstance(message, SystemMessage):
            before = message.role
    return starts


def _left_with(messages: Sequence[Message], conversation: Conversation) -> Conversation:
    """If one side's turns now meet, even the run's own format may have to join them."""
    extras = conversation.extras
    if conversation.source and _meetings(messages) > _meetings(conversation.messages):
        extras = extras_for(conversation.source, extras, hints={"derived": True})
    return attrs.evolve(conversation, messages=messages, extras=extras)


def _meetings(messages: Sequence[Message]) -> int:
    return sum(one.role == other.role in ("user", "assistant") for one, other in pairwise(messages))


def _without(messages: Sequence[Message], is_dropped: Callable[[Part], bool]) -> list[Message]:
    """A turn with nothing left to say goes too. A result stays, since its call needs it."""
    kept = []
    for message in messages:
        parts = [part for part in message.parts if not is_dropped(part)]
        if len(parts) == len(message.parts):
            kept.append(message)
        elif isinstance(message, ToolMessage) or any(map(_says_something, parts)):
            while parts and isinstance(parts[-1], Reasoning) and is_dropped(message.parts[-1]):
                parts.pop()  # It led to what is gone, and services refuse it alone.
            kept.append(attrs.evolve(message, parts=parts))
    return kept


def _says_something(part: Part) -> bool:
    return bool(part.text.strip()) if isinstance(part, Text) else not isinstance(part, Reasoning)
