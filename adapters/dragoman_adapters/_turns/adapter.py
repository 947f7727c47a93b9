"""Splits turns into canonical messages, and groups them again."""

from collections.abc import Iterable, Sequence
from typing import Any

import dragoman
from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Part,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, usual_role

Block = dict[str, Any]

ROLES = frozenset({"user", "assistant", "system"})
_CLASSES: dict[str, type[Message]] = {
    "user": HumanMessage,
    "assistant": AIMessage,
    "system": SystemMessage,
}
_FOREIGN_ROLES = frozenset({"tool", "function", "developer"})
# A turn that opens with a result has no node of its own, so that result keeps the turn's keys.
_TURN = "enclosing message"


class TurnsAdapter(dragoman.Adapter):
    """A format gives its blocks, and this class makes turns of them."""

    _takes_strings = False
    """Content may be a string in place of a list."""
    _alternates = False
    """The service refuses two user turns in a row."""

    def _is_result(self, block: Block) -> bool:
        raise NotImplementedError

    def _read_block(self, block: Fields, issuer: str) -> Part:
        raise NotImplementedError

    def _read_result(self, block: Fields, **hints: Any) -> ToolMessage:
        raise NotImplementedError

    def _write_block(self, part: Part, context: WriteContext) -> Block | None:
        raise NotImplementedError

    def _write_result(self, message: ToolMessage, context: WriteContext) -> Block:
        raise NotImplementedError

    def _blocks_of(self, owner: Fields, key: str) -> list[Fields]:
        """The blocks under `key` that become nodes of their own."""
        return owner.each(key)

    def _content_of(self, blocks: list[Block], first: Message, context: WriteContext) -> Any:
        """The content that spells `blocks`, in a turn that opens with `first`."""
        return blocks

    def _read_usual(self, turn: dict[str, Any], before: Message | None) -> Message | None:
        """A short way to what `_read_turn` would give for a common turn, or None."""
        return None

    def _write_usual(self, message: Message, context: WriteContext) -> Block | None:
        """A short way to what `_write_turn` would give for one common message, or None."""
        return None

    def _read_history(self, turns: Iterable[Fields], issuer: str) -> list[Message]:
        messages: list[Message] = []
        for turn in turns:
            before = messages[-1] if messages else None
            if usual := self._read_usual(turn.data, before):
                messages.append(usual)
            else:
                messages += self._read_turn(turn, issuer, before)
        return messages

    def _read_turn(self, turn: Fields, issuer: str, before: Message | None) -> list[Message]:
        """One message, or for a user's turn one for each result and each run of other blocks."""
        role = turn.word("role", ROLES)
        if role in _FOREIGN_ROLES:
            turn.fail(
                f"the role {role!r} belongs to another format than {turn.context.format}; "
                "convert each format's messages on their own",
                "role",
            )
        hints: dict[str, Any] = {}
        if role not in ROLES and usual_role(role) == "assistant":
            hints["role"], role = role, "assistant"
        if role == "system":
            hints["inline"] = True
        elif role == "user" and isinstance(before, ToolMessage):
            hints["apart"] = True
        parts: list[Part]
        if self._takes_strings and type(turn.data.get("content")) is str:
            parts = [Text(text)] if (text := turn.take("content", str)) else []
            turn.refuse_strays()
        else:
            blocks = self._blocks_of(turn, "content")
            turn.absent(content="" if self._takes_strings else [])
            turn.refuse_strays()
            if role == "user" and any(self._is_result(block.data) for block in blocks):
                return self._split(turn, blocks, issuer, before)
            parts = [self._read_block(block, issuer) for block in blocks]
            if self._takes_strings and len(parts) == 1 and type(parts[0]) is Text:
                hints["list"] = True
        return [_CLASSES.get(role, Message)(parts, role=role, extras=turn.extras(**hints))]

    def _split(
        self, turn: Fields, blocks: list[Fields], issuer: str, before: Message | None
    ) -> list[Message]:
        messages: list[Message] = []
        parts: list[Part] = []
        for block in blocks:
            if not self._is_result(block.data):
                parts.append(self._read_block(block, issuer))
            elif messages or parts:
                if parts:
                    apart = isinstance(before, ToolMessage)
                    extras = {} if messages else turn.extras(apart=apart)
                    messages.append(HumanMessage(parts, extras=extras))
                    parts = []
                messages.append(self._read_result(block))
            else:
                if left := turn.rest():
                    block.leave(_TURN, left)
                apart = isinstance(before, HumanMessage | ToolMessage)
                messages.append(self._read_result(block, apart=apart))
        return [*messages, HumanMessage(parts)] if parts else messages

    def _read_system(self, request: Fields, key: str = "system") -> list[Message]:
        """The system text that stands beside the history."""
        if self._takes_strings and type(request.data.get(key)) is str:
            return [SystemMessage(text)] if (text := request.take(key, str)) else []
        parts = [self._read_block(block, self.name) for block in self._blocks_of(request, key)]
        extras = (
            extras_for(request.context.format, hints={"list": True}) if self._takes_strings else {}
        )
        return [SystemMessage(parts, extras=extras)] if parts else []

    def _write_history(
        self, messages: Sequence[Message], context: WriteContext
    ) -> tuple[list[Message], list[Block]]:
        """The system messages that belong beside the history, unwritten, and the turns."""
        system: list[Message] = []
        groups: list[list[Message]] = []
        keeps_apart = context.checking if self._alternates else context.native
        before: type | None = None
        for message in messages:
            cls = type(message)
            if cls is SystemMessage and not (
                context.hints(message).get("inline") and (groups or context.checking)
            ):
                system.append(message)
                if groups and context.shape != "messages":  # It was added to a native history.
                    moved = "system text stands in mid-conversation, and was moved to the front"
                    context.note("change", "system-misplaced", moved, message, at=message)
                continue
            if (
                (cls is ToolMessage and (before is ToolMessage or before is HumanMessage))
                or (cls is HumanMessage and before is ToolMessage)
            ) and not (keeps_apart and context.hints(message).get("apart")):
                groups[-1].append(message)
            else:
                groups.append([message])
            before = cls
        turns, write_usual = [], self._write_usual
        for group in groups:
            usual = write_usual(group[0], context) if len(group) == 1 else None
            if turn := usual or self._write_turn(group, context):
                turns.append(turn)
        return system, turns

    def _write_turn(self, group: list[Message], context: WriteContext) -> Block | None:
        """The turn that holds these messages, or None if nothing of theirs can be written."""
        first = group[0]
        blocks: list[Block] = []
        turn: Block = {"role": "user" if isinstance(first, ToolMessage) else first.role}
        if context.checking:
            turn["role"] = context.hints(first).get("role", turn["role"])
        for message in group:
            if isinstance(message, ToolMessage):
                blocks.append(self._write_result(message, context))
                turn = turn | blocks[-1].pop(_TURN, {})
            else:
                blocks += self._write_parts(message, context)
        if not blocks and first.parts:
            return None
        turn["content"] = self._content_of(blocks, first, context)
        for message in group:
            if isinstance(message, ToolMessage):
                context.take(message)
            else:
                context.restore(message, turn)
        return turn

    def _write_system(self, messages: list[Message], context: WriteContext) -> Any:
        """The value of the request's `system`, or None."""
        blocks = []
        for message in messages:
            context.take(message)
            blocks += self._write_parts(message, context)
        return self._content_of(blocks, messages[0], context) if blocks else None

    def _write_parts(self, message: Message, context: WriteContext) -> list[Block]:
        blocks = [
            self._write_block(part, context)
            for part in message.parts
            if type(part) is Text
            or self.accepts(part, message, context)
            or (context.checking and is_own(part, context))
        ]
        return [block for block in blocks if block is not None]


def is_own(part: Part, context: WriteContext) -> bool:
    """Whether a part of a native conversation goes back as it came, even where it is refused."""
    if isinstance(part, dragoman.Unknown):
        return part.format == context.format
    return context.format in part.extras or isinstance(part, ToolCall) or bool(part.signature)
