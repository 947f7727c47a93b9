"""For formats whose one message may hold several results, or results among other parts."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._contract.write_context import WriteContext
from .._model.construct import changed, set_field
from .._model.messages import Message, ToolMessage
from .._model.node import NOTHING, Extras
from ._kept import extras_for, extras_without, hints_of
from ._roles import message_class

_EMPTY_TURNS = {role: message_class(role)(role=role) for role in ("user", "assistant", "system")}


class Turns:
    """Splits such a turn into canonical messages, and joins them again.

    A turn is a message whose `parts` may also be `ToolMessage`s, so a format reads and writes it
    like any other. Its first message keeps its extras. A result keeps them nested under `outer`.

    `together` has the pairs of classes that share a turn when they are neighbours. Where an input
    differs from that, the later message has the hint `joined` or `apart`. A result that opens a
    turn gives it the role `role`.
    """

    def __init__(
        self,
        *,
        together: Iterable[tuple[type[Message], type[Message]]] = (),
        role: str = "user",
        outer: str = "enclosing message",
    ) -> None:
        self.together: frozenset[tuple[type[Message], type[Message]]] = frozenset(together)
        self.role: str = role
        self.outer: str = outer

    def split(self, turns: Iterable[Message], format: str) -> list[Message]:
        """A message for each result, and for each run of other parts."""
        messages: list[Message] = []
        for turn in turns:
            for part in turn.parts:
                if type(part) is ToolMessage:  # type: ignore[comparison-overlap]
                    self._split(turn, format, messages)
                    break
            else:
                if messages and (type(messages[-1]), type(turn)) in self.together:
                    turn = _hinted(turn, format, self.marks(turn, turn, messages[-1], True))
                messages.append(turn)
        return messages

    def join(self, messages: Iterable[Message], context: WriteContext) -> list[Message]:
        """The turns to write. Each message's place in notices and accounts is kept."""
        turns, groups = self._grouped(messages, context)
        for index, group in groups.items():
            turns[index] = self._turn(group, context)
        return turns

    def groups(self, messages: Iterable[Message], context: WriteContext) -> list[list[Message]]:
        """The messages of each turn, for a writer that needs them as they are."""
        firsts, groups = self._grouped(messages, context)
        return [groups.get(index) or [first] for index, first in enumerate(firsts)]

    def marks(
        self, turn: Message, message: Message, before: Message | None, is_first: bool
    ) -> Mapping[str, Any]:
        """The hints for one `message` of a `turn`. A format with its own overrides this."""
        if is_first == ((type(before), type(message)) in self.together):
            return {"apart" if is_first else "joined": True}
        return NOTHING

    def joins(self, group: list[Message], message: Message, context: WriteContext) -> bool:
        """Whether a message joins the one before it. Asked if either has the format's extras."""
        hints = context.hints(message)
        if context.native and (hints.get("joined") or hints.get("apart")):
            return not hints.get("apart")
        return (type(group[-1]), type(message)) in self.together

    def role_of(self, result: Message, context: WriteContext) -> str:
        """The role of the turn that a result opens."""
        return self.role

    def _split(self, turn: Message, format: str, messages: list[Message]) -> None:
        runs: list[Any] = []
        for part in turn.parts:
            if type(part) is ToolMessage:  # type: ignore[comparison-overlap]
                runs.append(part)
            elif runs and type(runs[-1]) is list:
                runs[-1].append(part)
            else:
                runs.append([part])
        for run in runs:
            is_first = run is runs[0]
            if type(run) is not list:
                message = _enclosed(run, turn, format, self.outer) if is_first else run
            elif is_first:
                message = changed(turn, parts=run)
            else:
                message = type(turn)(run, role=turn.role)
            marks = self.marks(turn, message, messages[-1] if messages else None, is_first)
            messages.append(_hinted(message, format, marks))

    def _grouped(
        self, messages: Iterable[Message], context: WriteContext
    ) -> tuple[list[Message], dict[int, list[Message]]]:
        turns: list[Any] = []
        groups: dict[int, list[Message]] = {}  # For each turn that isn't one message as it is.
        together, format, before = self.together, context.format, None
        was_own = False
        for message in messages:
            cls = type(message)
            is_own = bool(message.extras) and format in message.extras
            if was_own or (is_own and turns):
                joins = self.joins(groups.get(len(turns) - 1) or turns[-1:], message, context)
            else:
                joins = (before, cls) in together
            if joins:
                groups.setdefault(len(turns) - 1, turns[-1:]).append(message)
            else:
                if cls is ToolMessage:
                    groups[len(turns)] = [message]
                turns.append(message)
            before, was_own = cls, is_own
        return turns, groups

    def _turn(self, group: list[Message], context: WriteContext) -> Message:
        format = context.format
        parts: list[Any] = []
        extras: Extras = NOTHING
        for message in group:
            if type(message) is not ToolMessage:
                parts += message.parts
                context.take(message)
                if format in message.extras:
                    extras = _with(extras, message.extras[format], message, context)
                    context.restore(message, {})
            elif format in message.extras:
                message, enclosing = self._released(message, context)
                extras = _with(extras, enclosing, message, context)
                parts.append(message)
            else:
                parts.append(message)
        first = group[0]
        if type(first) is not ToolMessage:
            return context.evolve(first, parts=parts, extras=extras)
        role = self.role_of(first, context)
        turn: Message = changed(_EMPTY_TURNS.get(role) or Message(role=role))
        set_field(turn, "parts", tuple(parts))
        if extras:
            set_field(turn, "extras", extras)
        return turn

    def _released(self, result: Message, context: WriteContext) -> tuple[Message, Any]:
        """A result without the extras of the turn that it opened, and those extras."""
        kept = result.extras[context.format]
        enclosing = kept.get("inner", NOTHING).get(self.outer, NOTHING)
        if keys := kept.get("fields", NOTHING).get(self.outer):  # As version 1 stored them.
            enclosing = {"fields": keys}
        if enclosing:
            extras = extras_without(context.format, result.extras, self.outer.__eq__)
            result = context.evolve(result, extras=extras)
        return result, enclosing


def _enclosed(result: Message, turn: Message, format: str, outer: str) -> Message:
    if format not in turn.extras:
        return result
    kept = {shelf: held for shelf, held in turn.extras[format].items() if shelf != "hints"}
    inner = {outer: {format: kept}} if kept else NOTHING
    extras = extras_for(format, result.extras, inner=inner, hints=hints_of(turn, format))
    return changed(result, extras=extras)


def _hinted(message: Message, format: str, hints: Mapping[str, Any]) -> Message:
    if not hints:
        return message
    return changed(message, extras=extras_for(format, message.extras, hints=hints))


def _with(extras: Extras, more: Mapping[str, Any], at: Message, context: WriteContext) -> Extras:
    """A turn's extras with those of one more of its messages. The earlier message's win."""
    format = context.format
    kept = extras.get(format, NOTHING)
    if kept and "fields" in more:
        given = kept.get("fields", NOTHING)
        if lost := {k: v for k, v in more["fields"].items() if given.get(k, v) != v}:
            text = f"this message joins a turn that has its own {', '.join(map(str, lost))}"
            context.note("detail", "extras-dropped", text, lost, at=at)
    merged = {**kept, **{shelf: {**held, **kept.get(shelf, {})} for shelf, held in more.items()}}
    return {format: merged} if merged else extras
