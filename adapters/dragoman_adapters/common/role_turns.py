"""Turns for frameworks in which a message of any role may hold results."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeGuard

from dragoman import Message, ToolMessage, WriteContext
from dragoman.toolkit import Turns


class RoleTurns(Turns):
    """Keeps a turn's role in hints: `role` on a result that opens it, `joined` on later messages.

    A turn of the role `tool` may hold other parts than results. These make a `ToolMessage` with
    the hint `no_result`, which the reader must set itself if the turn opens with them.
    """

    def __init__(self, *, together: Iterable[tuple[type[Message], type[Message]]] = ()) -> None:
        super().__init__(together=together, role="tool", outer="carrier")

    def marks(
        self, turn: Message, message: Message, before: Message | None, is_first: bool
    ) -> Mapping[str, Any]:
        parts: tuple[object, ...] = turn.parts
        if is_first:
            return {"role": turn.role} if parts and type(parts[0]) is ToolMessage else {}
        if turn.role == "tool" and not any(part is message for part in parts):
            return {"joined": "tool", "no_result": True}
        return {"joined": turn.role}

    def joins(self, group: list[Message], message: Message, context: WriteContext) -> bool:
        role = context.hints(message).get("joined")
        is_kept = context.native or role == message.role == "tool"
        return is_kept and role == self.role_of(group[0], context)

    def role_of(self, result: Message, context: WriteContext) -> str:
        """The role of the turn that a message opens, be it a result or not."""
        is_kept = context.native and type(result) is ToolMessage
        role: str = context.hints(result).get("role", "tool") if is_kept else result.role
        return role

    def is_result(self, message: Message, context: WriteContext) -> TypeGuard[ToolMessage]:
        return isinstance(message, ToolMessage) and "no_result" not in context.hints(message)
