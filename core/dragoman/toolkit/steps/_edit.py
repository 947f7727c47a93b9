"""Small moves that several steps make."""

from collections.abc import Iterator, Sequence
from operator import is_

from ..._messages import AIMessage, Conversation, Message
from ..._pairing import Place
from ..._parts import Text, ToolCall
from ..._write_context import WriteContext


def with_messages(
    conversation: Conversation, messages: Sequence[Message], context: WriteContext
) -> Conversation:
    """The same conversation if nothing changed, so that its pairing needn't be redone."""
    old = conversation.messages
    if len(old) == len(messages) and all(map(is_, old, messages)):
        return conversation
    return context.evolve(conversation, messages=messages)


def recast(message: Message, cls: type[Message], context: WriteContext, lead: str = "") -> Message:
    """The message as another class, with `lead` as its first text."""
    parts = (Text(lead), *message.parts) if lead else message.parts
    changed = cls(parts, name=message.name, id=message.id, extras=message.extras)  # type: ignore[call-arg]
    context._descend(message, changed)
    return changed


def calls_in(messages: Sequence[Message]) -> Iterator[tuple[Place, ToolCall]]:
    for turn, message in enumerate(messages):
        if isinstance(message, AIMessage):
            for position, part in enumerate(message.parts):
                if isinstance(part, ToolCall):
                    yield (turn, position), part
