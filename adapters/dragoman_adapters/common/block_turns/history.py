"""A history of turns, and the system text beside it, both ways."""

from collections.abc import Callable, Sequence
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
    Unknown,
    WriteContext,
)
from dragoman.toolkit import (
    Content,
    Custom,
    Fields,
    Key,
    Shape,
    Table,
    Turns,
    extras_for,
    usual_role,
)

Block = dict[str, Any]

_ROLES = frozenset({"user", "assistant", "system"})
_FOREIGN_ROLES = frozenset({"tool", "function", "developer"})


class History(Turns):
    """A format gives its tables of blocks, and this class makes turns of them.

    `user_blocks` also has the row for results. `strings` says that content may be a string.
    `read_whole` gives the message for an item that is more than a turn, such as a response.
    """

    def __init__(
        self,
        blocks: Table,
        user_blocks: Table,
        *,
        strings: bool,
        read_whole: Callable[[Fields], Message | None] = lambda item: None,
    ) -> None:
        results = ToolMessage
        super().__init__(
            together=[(results, results), (HumanMessage, results), (results, HumanMessage)]
        )
        self._blocks, self._strings, self._read_whole = blocks, strings, read_whole
        self._content = content = Content(blocks, strings=strings, takes=_takes)
        from_user = Content(user_blocks, strings=strings, takes=_takes)
        self._turns = Table(
            Shape(HumanMessage, {"role": "user", "content": from_user}),
            Shape(
                AIMessage,
                {"role": "assistant", "content": content},
                read=self._whole,
                write=_respell,
            ),
            Shape(
                SystemMessage,
                {"role": "system", "content": content},
                fixed={"role": "system"},
                hints={"inline": True},
            ),
            Shape(
                SystemMessage, {"role": Key("role", need=True), "content": content}, only="writing"
            ),
            Custom(None, read=self._respelt),
            Shape(Message, {"role": Key("role", need=True), "content": content}),
            tag="role",
        )

    def read(self, turns: list[Any], context: ReadContext, path: str, issuer: str) -> list[Message]:
        return self.split(self._turns.read_all(turns, context, path, issuer), context.format)

    def read_turn(self, turn: Fields, issuer: str) -> Message:
        """One turn, without the keys that were taken from it already. It is yet to be `split`."""
        message: Message = self._turns.read(turn, issuer)
        return message

    def read_system(self, request: Fields, issuer: str, key: str = "system") -> list[Message]:
        if self._strings and type(request.data.get(key)) is str:
            return [SystemMessage(text)] if (text := request.take(key, str)) else []
        if not (items := request.take(key, list)):
            return []
        path = f"{request.path}.{key}".lstrip(".")
        parts = self._blocks.read_all(items, request.context, path, issuer)
        hints = {"list": True} if self._strings else {}
        return [SystemMessage(parts, extras=extras_for(request.context.format, hints=hints))]

    def write(
        self, messages: Sequence[Message], context: WriteContext
    ) -> tuple[list[Message], list[Block]]:
        """The system messages that belong beside the history, unwritten, and the turns."""
        system: list[Message] = []
        others: list[Message] = []
        for message in messages:
            if type(message) is not SystemMessage or (
                context.hints(message).get("inline") and (others or context.checking)
            ):
                others.append(message)
                continue
            system.append(message)
            if others and context.shape != "messages":  # It was added to a native history.
                moved = "system text stands in mid-conversation, and was moved to the front"
                context.note("change", "system-misplaced", moved, message, at=message)
        turns = self.join(others, context)
        written = self.write_turns(turns, context)
        if all(out.get("content") for out in written):
            return system, written
        return system, [
            out
            for turn, out in zip(turns, written, strict=True)
            if out.get("content") or not turn.parts or Text in map(type, turn.parts)
        ]

    def write_turns(self, turns: list[Message], context: WriteContext) -> list[Block]:
        """One object for each joined turn. A format with further keys overrides this."""
        return self._turns.write_all(turns, context)

    def write_system(self, messages: list[Message], context: WriteContext) -> Any:
        """The value of the request's `system`, which is empty if there is none."""
        for message in messages:
            context.take(message)
        if len(messages) > 1:
            parts = [part for message in messages for part in message.parts]
            messages = [attrs.evolve(messages[0], parts=parts)]
        return messages and self._content.write(messages[0], context)

    def _whole(self, turn: Message, item: Fields) -> Message:
        if (whole := self._read_whole(Fields(item.data, item.context))) is None:
            return turn
        item.ignore(*item.data)
        return whole

    def _respelt(self, item: Fields, issuer: str) -> Message | None:
        """A turn whose role is spelt in another way. None leaves it a role of the user's own."""
        if (whole := self._read_whole(Fields(item.data, item.context))) is not None:
            return whole
        role, format = item.word("role", _ROLES), item.context.format
        if role in _FOREIGN_ROLES:
            item.fail(
                f"the role {role!r} belongs to another format than {format}; "
                "convert each format's messages on their own",
                "role",
            )
        is_alias = role not in _ROLES and usual_role(role) == "assistant"
        if not is_alias and role not in _ROLES:
            return None
        data = {**item.data, "role": "assistant" if is_alias else role}
        turn = self.read_turn(Fields(data, item), issuer)
        hints = {"role": role} if is_alias else {}
        return attrs.evolve(turn, extras=extras_for(format, turn.extras, hints=hints))


def is_own(part: Part, context: WriteContext) -> bool:
    """Whether a part of a native conversation goes back as it came, even where it is refused."""
    if isinstance(part, Unknown):
        return part.format == context.format
    return context.format in part.extras or isinstance(part, ToolCall) or bool(part.signature)


def _takes(part: Any, turn: Message, context: WriteContext) -> bool:
    """Unless it only checks, a step has removed what the service refuses."""
    return (
        not context.checking
        or type(part) is ToolMessage
        or is_own(part, context)
        or context.adapter.accepts(part, turn, context)
    )


def _respell(turn: Message, out: Block, context: WriteContext) -> None:
    if context.checking:
        out["role"] = context.hints(turn).get("role", "assistant")
