"""Canonical messages, and the conversation that holds them."""

from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any, Literal, Self

import attrs

from .construct import fast_init
from .location import Location
from .node import NOTHING, Node
from .notices import Notice
from .parts import Part, Refusal, Text, ToolCall
from .settings import Settings
from .text_map import TextMap

FinishReason = Literal["stop", "length", "tool_calls", "content_filter", "error", "other"]

VISIBLE = (Text, Refusal)


def visible_text(message: "Message", separator: str) -> str:
    pieces: list[str] = []
    before = None
    for part in message.parts:
        if isinstance(part, VISIBLE):
            if pieces and not (message.role == "assistant" and runs_on(before, part)):
                pieces.append(separator)
            pieces.append(part.text)
        before = part
    return "".join(pieces)


def runs_on(before: Part | None, after: Part) -> bool:
    """Whether two neighbours in a model's turn are one text, cut at a citation or a chunk.

    A citation without offsets is for its whole block, which was cut out for that purpose.
    """
    if not (isinstance(before, Text) and isinstance(after, Text)):
        return False
    return (
        any(citation.start is None for citation in (*before.citations, *after.citations))
        or before.text[-1:].isspace()
        or after.text[:1].isspace()
        or after.text[:1] in ".,;:?)。、，"
        or not before.text
    )


def _parts(value: str | Part | Iterable[str | Part]) -> tuple[Part, ...]:
    if type(value) is str:
        return (Text(value),)
    if type(value) is not list:
        if isinstance(value, str):
            return (Text(value),)
        if isinstance(value, Part):
            return (value,)
    parts: tuple[Any, ...] = tuple(value)
    for part in parts:
        if type(part) is not Text and isinstance(part, str):
            return tuple([Text(part) if isinstance(part, str) else part for part in parts])
    return parts


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Message(Node):
    """One turn. Use this class itself for a role of your own. A string stands for a `Text`."""

    parts: tuple[Part, ...] = attrs.field(default=(), converter=_parts)
    role: str = attrs.field(kw_only=True)
    name: str | None = attrs.field(default=None, kw_only=True)
    id: str | None = attrs.field(default=None, kw_only=True)
    time: datetime | None = attrs.field(default=None, kw_only=True, eq=False)

    @property
    def text(self) -> str:
        """The visible text. Reasoning isn't in it.

        Parts are joined by a newline, except where a provider cut the model's text in pieces.
        """
        return visible_text(self, "\n")

    def with_text(self, text: str) -> Self:
        """A copy with `text` in place of all visible text, and the other parts as they were."""
        parts = [part for part in self.parts if not isinstance(part, VISIBLE)]
        for index, part in enumerate(self.parts):
            if isinstance(part, VISIBLE):
                if part.text != text:  # Signatures and citations vouch for the old words.
                    part = type(part)(text, extras=part.extras)
                parts.insert(index, part)
                break
        else:
            calls = (index for index, part in enumerate(parts) if isinstance(part, ToolCall))
            parts.insert(next(calls, len(parts)), Text(text))
        return attrs.evolve(self, parts=parts)


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class SystemMessage(Message):
    """Instructions, under the role `system` or `developer`."""

    role: str = attrs.field(default="system", kw_only=True)


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class HumanMessage(Message):
    """The user's turn."""

    role: str = attrs.field(default="user", kw_only=True)


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Usage(Node):
    """What a turn took.

    `cached_tokens` and `cache_write_tokens` are within `input_tokens`, and `reasoning_tokens` are
    within `output_tokens`. `cost` is in US dollars, as the source gave it.
    """

    input_tokens: int | None = None
    output_tokens: int | None = attrs.field(default=None, kw_only=True)
    cached_tokens: int | None = attrs.field(default=None, kw_only=True)
    cache_write_tokens: int | None = attrs.field(default=None, kw_only=True)
    reasoning_tokens: int | None = attrs.field(default=None, kw_only=True)
    cost: float | None = attrs.field(default=None, kw_only=True)


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class AIMessage(Message):
    """The model's turn."""

    role: str = attrs.field(default="assistant", kw_only=True)
    usage: Usage | None = attrs.field(default=None, kw_only=True)
    model: str | None = attrs.field(default=None, kw_only=True)
    finish_reason: FinishReason | None = attrs.field(default=None, kw_only=True)

    @property
    def tool_calls(self) -> tuple[ToolCall, ...]:
        """The calls that the application runs, in order."""
        return tuple([part for part in self.parts if isinstance(part, ToolCall)])


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class ToolMessage(Message):
    """The result of one call. `name` is the tool's, and a structured result is JSON text."""

    role: str = attrs.field(default="tool", kw_only=True)
    tool_call_id: str | None = attrs.field(default=None, kw_only=True)
    is_error: bool = attrs.field(default=False, kw_only=True)


CLASS_OF_ROLE: dict[str, type[Message]] = {
    "system": SystemMessage,
    "developer": SystemMessage,
    "user": HumanMessage,
    "assistant": AIMessage,
    "tool": ToolMessage,
}


@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Tool(Node):
    """A tool that the model was offered. `parameters` is a JSON Schema, binding if `strict`."""

    name: str
    description: str | None = attrs.field(default=None, kw_only=True)
    parameters: dict[str, Any] | None = attrs.field(default=None, kw_only=True)
    strict: bool | None = attrs.field(default=None, kw_only=True)


def _messages(value: Iterable[Message]) -> tuple[Message, ...]:
    return tuple(value)


def _tools(value: Iterable[Tool]) -> tuple[Tool, ...]:
    return tuple(value)


def _notices(value: Iterable[Notice]) -> tuple[Notice, ...]:
    return tuple(value)


@fast_init
@attrs.frozen(unsafe_hash=False, weakref_slot=False, repr=False)
class Conversation(Node):
    """Messages, with the tools on offer and, in `metadata`, a dataset record's other columns.

    `notices` come from reading, `source` is the format read, and `location` the file and line.
    """

    messages: tuple[Message, ...] = attrs.field(default=(), converter=_messages)
    tools: tuple[Tool, ...] = attrs.field(default=(), kw_only=True, converter=_tools)
    metadata: Mapping[str, Any] = attrs.field(default=NOTHING, kw_only=True)
    settings: Settings | None = attrs.field(default=None, kw_only=True, eq=False)
    notices: tuple[Notice, ...] = attrs.field(
        default=(), kw_only=True, eq=False, converter=_notices
    )
    source: str | None = attrs.field(default=None, kw_only=True, eq=False)
    location: Location | None = attrs.field(default=None, kw_only=True, eq=False)

    def map_text(self, function: Callable[[str], str], *, thorough: bool = False) -> Self:
        """A copy with `function` applied to every string that can hold what was said.

        Roles, ids and tools' names stay, and a part that changes loses its signature. `thorough`
        also reaches keys and numbers in data, speakers' names, addresses and tools' definitions.
        """
        mapped: Self = TextMap(function, thorough).conversation(self)
        return mapped

    def _repr_html_(self) -> str:
        from .._show.html import fragment

        return fragment(self)
