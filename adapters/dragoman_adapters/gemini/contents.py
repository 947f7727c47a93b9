"""Contents, both ways. One content may be several messages, since each result is a message.

The hints that put a history together again as it was:

    role     the role as it was spelt, where the writer would give another
    joined   this message shared a content with the one before
    apart    this result began a content
    cuts     this turn was spread over several contents, which began at these parts
    size     how many parts those contents had in all
    lone     `parts` was one part, and no list
    bare     on a text: it was a string, and no object
    beside   on a text: it was the transcript in the part before
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import accumulate
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    ReadContext,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    Shape,
    Table,
    Turns,
    answered_calls,
    extras_for,
    hints_of,
    usual_role,
)

from .blocks import Block
from .chunks import join_chunks, split_chunks, stand_apart
from .detect import ISSUER
from .parts import PARTS, is_verbatim, read_parts, write_parts
from .results import is_result, result_part

_CLASSES: dict[str, type[Message]] = {
    "user": HumanMessage,
    "model": AIMessage,
    # The service takes none of these, but older SDKs and other people's code write them.
    "function": HumanMessage,
    "tool": HumanMessage,
    "assistant": AIMessage,
    "system": SystemMessage,
}
_ROLES = {"assistant": "model", "tool": "user"}
# A result's extras are those of its part. Where it begins a content, that one's are nested here.
_OUTER = "(content)"


class _Contents(Turns):
    """Results in a row share a content, unless each has its own envelope."""

    def __init__(self, *, has_envelopes: bool = False) -> None:
        super().__init__(together=[(ToolMessage, ToolMessage)], outer=_OUTER)
        self._has_envelopes = has_envelopes

    def marks(
        self, turn: Message, message: Message, before: Message | None, is_first: bool
    ) -> Mapping[str, Any]:
        if not is_first:
            return {"joined": True}
        return {"apart": True} if type(message) is ToolMessage else {}

    def joins(self, group: list[Message], message: Message, context: WriteContext) -> bool:
        hints, is_result = context.hints(message), isinstance(message, ToolMessage)
        if hints.get("joined") and (context.checking or not is_result):
            return context.native and self.role_of(group[0], context) == self.role_of(
                message, context
            )
        if hints.get("apart") and (context.checking or self._has_envelopes):
            return False
        return is_result and isinstance(group[-1], ToolMessage)

    def role_of(self, result: Message, context: WriteContext) -> str:
        role = _ROLES.get(result.role, result.role)
        return context.hints(result).get("role", role) if context.checking else role


_CONTENTS, _ENVELOPED = _Contents(), _Contents(has_envelopes=True)


def read_content(
    content: Fields, owner: Fields | None = None, *, role: str = "user", **hints: Any
) -> list[Message]:
    """The messages in a content, at least one. `role` stands in where it has none.

    The first gets `hints`, and the extras of `owner`: an envelope whose `child` the content is.
    """
    return _split(_read_turn(content, owner, role, hints), content.context.format)


def _read_turn(content: Fields, owner: Fields | None, role: str, hints: dict[str, Any]) -> Message:
    spelt = content.data.get("role")
    role = content.word("role", _CLASSES) if spelt else content.take("role", str) or role
    parts = read_parts(content)
    content.refuse_strays()
    cls: Any = _CLASSES.get(usual_role(role) or role)
    extras = (owner or content).extras(
        **hints,
        lone=type(content.data.get("parts")) in (dict, str),
        role=None if spelt == _usual_role(cls) else spelt or "",
    )
    turn: Message = cls(parts, extras=extras) if cls else Message(parts, role=role, extras=extras)
    return turn


def _usual_role(cls: type | None) -> str:
    return "model" if cls is AIMessage else "user"


def _split(turn: Message, format: str) -> list[Message]:
    """A content's messages. Parts among which there is a call are the model's, under any role."""
    if len(turn.parts) == 1:  # Most contents have one part, and little or nothing to do.
        cls: type = type(turn.parts[0])
        if cls is Text or (cls is ToolCall and type(turn) is AIMessage):
            return [turn]
        if cls is ToolMessage and type(turn) is HumanMessage:
            return _CONTENTS.split((turn,), format)
    messages = _CONTENTS.split((turn,), format)
    spelt = hints_of(turn, format).get("role", _usual_role(type(turn)))
    for index, message in enumerate(messages):
        has_calls = type(message) is not ToolMessage and ToolCall in map(type, message.parts)
        if has_calls or type(message) is AIMessage:
            message = AIMessage(join_chunks(message.parts, format), extras=message.extras)
        if spelt != _usual_role(type(message)):
            extras = extras_for(format, message.extras, hints={"role": spelt})
            message = attrs.evolve(message, extras=extras)
        messages[index] = message
    return messages


def _read_listed(content: Fields, issuer: str) -> Message:
    if not content.data.get("role"):
        content.need("parts", object)
    return _read_turn(content, None, "user", {})


TURNS = Table(
    Shape(HumanMessage, {"role": "user", "parts": PARTS}),
    Shape(AIMessage, {"role": "model", "parts": PARTS}),
    tag="role",
    otherwise=_read_listed,
)


def read_contents(items: list[Any], context: ReadContext, path: str = "") -> list[Message]:
    return history_of(TURNS.read_all(items, context, path, ISSUER), context.format)


def history_of(contents: Sequence[Message], format: str) -> list[Message]:
    """The model's contents in a row are one turn, as a chat stores each chunk apart."""
    messages: list[Message] = []
    more: dict[int, list[Message]] = {}
    last: Part | None = None  # The end of the model's turn, if more may follow.
    has_calls = False
    for content in contents:
        found = _split(content, format)
        first = found[0]
        if type(first) is not AIMessage or first.extras or len(found) > 1 or not first.parts:
            messages += found
            last = None
            continue
        if last and (has_calls or not stand_apart(last, first.parts[0])):
            more.setdefault(len(messages) - 1, []).append(first)
        else:
            messages.append(first)
            has_calls = False
        last, has_calls = first.parts[-1], has_calls or ToolCall in map(type, first.parts)
    for index, later in more.items():
        turns = [messages[index], *later]
        *cuts, size = accumulate(_size(turn, format) for turn in turns)
        parts = join_chunks([part for turn in turns for part in turn.parts], format)
        extras = extras_for(format, hints={"cuts": cuts, "size": size})
        messages[index] = AIMessage(parts, extras=extras)
    return messages


def _size(turn: Message, format: str) -> int:
    """How many of Gemini's parts this turn was read from."""
    own = [part for part in turn.parts if not hints_of(part, format).get("beside")]
    return sum(len(split_chunks(part, format)) for part in own)


def write_contents(
    messages: Sequence[Message],
    context: WriteContext,
    envelope: Callable[[Message, Block], Block] | None = None,
    *,
    wrapper: str = "output",
) -> list[Block]:
    """The contents for a history, with results in a row as one.

    `envelope` puts each in its owner, given its first message. `wrapper` is as in `write_result`.
    """
    names: dict[int, str] | None = None
    written: list[Block] = []
    turns = _ENVELOPED if envelope else _CONTENTS
    for group in turns.groups(messages, context):
        parts: list[Any] = []
        has_extras = False
        for message in group:
            has_extras = has_extras or context.format in message.extras
            if not isinstance(message, ToolMessage):
                parts += write_parts(message, context)
                continue
            if names is None:
                names = _missing_names(messages, context)
            parts.append(
                result_part(message, names.get(id(message), message.name), context, wrapper)
            )
        role = turns.role_of(group[0], context)
        content: Block = {"role": role, "parts": parts} if role else {"parts": parts}
        outer = envelope(group[0], content) if envelope else content
        written += _restored(group, outer, content, context) if has_extras else (outer,)
    return written


def _restored(
    group: list[Message], outer: Block, content: Block, context: WriteContext
) -> list[Block]:
    parts, hints = content["parts"], context.hints(group[0])
    if hints.get("lone") and len(parts) == 1 and is_verbatim(context):
        content["parts"] = parts[0]
    results = (part for part in parts if type(part) is dict and is_result(part))
    for message in group:
        if not isinstance(message, ToolMessage):
            # A result that was made the user's text has a part's extras, which don't belong here.
            if "wrapper" not in context.hints(message):
                context.restore(message, outer)
        elif message.extras:
            part = next(results)
            part[_OUTER] = outer
            outer = context.restore(message, part).pop(_OUTER)
        else:
            next(results)
    cuts = [cut for cut in hints.get("cuts", ()) if cut < len(parts)] if context.native else []
    if not cuts or hints.get("size", len(parts)) != len(parts):
        return [outer]
    return [{**outer, "parts": parts[a:b]} for a, b in zip([0, *cuts], [*cuts, None], strict=True)]


def _missing_names(messages: Sequence[Message], context: WriteContext) -> dict[int, str]:
    """A result needs its tool's name, which one that was made by hand may leave to its call."""
    unnamed = [
        index
        for index, message in enumerate(messages)
        if isinstance(message, ToolMessage)
        and not message.name
        and not (context.checking and context.hints(message).get("no_name"))
    ]
    calls = answered_calls(messages) if unnamed else {}
    return {id(messages[index]): calls[index].name for index in unnamed if index in calls}
