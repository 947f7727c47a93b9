"""Small moves that several steps make."""

from collections.abc import Callable, Mapping, Sequence
from operator import is_

from ..._contract.adapter import Step
from ..._contract.write_context import WriteContext
from ..._model.messages import Conversation, Message
from ..._model.parts import Part, Text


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
    changed = cls(parts, name=message.name, id=message.id, time=message.time, extras=message.extras)  # type: ignore[call-arg]
    context.replace(message, changed)
    return changed


def with_changes(
    conversation: Conversation, changes: Mapping[int, Message], context: WriteContext
) -> Conversation:
    """The conversation with the messages at some indexes replaced."""
    old = conversation.messages
    for index, message in changes.items():
        if message is not old[index]:
            break
    else:
        return conversation
    messages = list(old)
    for index, message in changes.items():
        messages[index] = message
    return context.evolve(conversation, messages=messages)


def with_parts(
    conversation: Conversation, change: Callable[[Part], Part], context: WriteContext
) -> Conversation:
    """The conversation with each part replaced by what `change` gives for it."""
    changes = {}
    for index, message in enumerate(conversation.messages):
        parts = [change(part) for part in message.parts]
        if not all(map(is_, parts, message.parts)):
            changes[index] = context.evolve(message, parts=parts)
    return with_changes(conversation, changes, context)


def tolerated(step: Step) -> Step:
    """For a rule that only some models have. The format's own requests may break it."""

    def guarded(conversation: Conversation, context: WriteContext) -> Conversation:
        return conversation if context.native else step(conversation, context)

    return guarded
