"""The rules that both services have, where the toolkit's steps alone don't fit."""

from dragoman import (
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    ServerToolCall,
    SystemMessage,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import steps

from .history import is_own

_known_roles = steps.known_roles()
_drop_unheld = steps.drop_unheld()
_drop_blank = steps.drop_blank()


def known_roles(conversation: Conversation, context: WriteContext) -> Conversation:
    """A role such as `bot` was read as the assistant's. The writer mends it."""
    for message in conversation.messages if context.native else ():
        if message.extras and (role := context.hints(message).get("role")):
            problem = f"{context.format} has no role {role!r}"
            context.fault("role-changed", problem, "make it 'assistant'", role, at=message)
    return _known_roles(conversation, context)


def place_system(conversation: Conversation, context: WriteContext) -> Conversation:
    """System text stands beside the history. Some models also take it after a user's turn.

    Only a history that came with system text in such a place keeps it there.
    """
    messages = conversation.messages
    is_inline = messages and messages[0].extras and context.hints(messages[0]).get("inline")
    if not is_inline and SystemMessage not in map(type, messages[1:]):
        return conversation
    front: list[Message] = []
    rest: list[Message] = []
    for message in conversation.messages:
        if not isinstance(message, SystemMessage):
            rest.append(message)
        elif not context.hints(message).get("inline"):
            problem = "system text stands in mid-conversation"
            if rest and not context.checking and context.shape != "messages":
                context.fault("system-misplaced", problem, _HOIST, message, at=message)
            front.append(message)
        elif rest and isinstance(rest[-1], HumanMessage | ToolMessage | SystemMessage):
            rest.append(message)
        else:
            problem = "a system turn is taken only after a user's turn"
            context.fault("system-misplaced", problem, _HOIST, message, at=message)
            front.append(message)
    return context.evolve(conversation, messages=front + rest) if front else conversation


_HOIST = "move it to the request's `system`"


def drop_refused(conversation: Conversation, context: WriteContext) -> Conversation:
    """Remove what the adapter doesn't accept. In the format's own request, that is a fault."""
    for message in conversation.messages if context.native else ():
        for part in message.parts:
            if type(part) is Text or not is_own(part, context):
                continue
            if not context.adapter.accepts(part, message, context):
                problem = f"{context.format} refuses {_refused(part, message)}"
                context.fault("block-refused", problem, "remove it", part, at=part, invasive=True)
            elif isinstance(part, ToolCall) and context.hints(part).get("input"):
                problem = f"the input of {part.name!r} is no object"
                context.fault("arguments-illegal", problem, "make it one", part, at=part)
    return conversation if context.checking else _drop_unheld(conversation, context)


def _refused(part: Part, message: Message) -> str:
    place = "a result" if isinstance(message, ToolMessage) else f"a turn of {message.role!r}"
    if isinstance(part, Media):
        return f"this {part.kind} ({part.media_type or 'of no given type'}) in {place}"
    if isinstance(part, Reasoning) and message.role == "assistant":
        return "reasoning without its signature"
    return "another format's block" if isinstance(part, Unknown) else f"this block in {place}"


def no_blanks(conversation: Conversation, context: WriteContext) -> Conversation:
    """Blank text is never written. A check passes the white space that is known to be accepted."""
    if context.checking:
        messages = [
            _without_tolerated(message, context)
            for message in conversation.messages
            # A system turn may be there only to carry settings.
            if message.parts or not isinstance(message, SystemMessage)
        ]
        conversation = context.evolve(conversation, messages=messages)
    return _drop_blank(conversation, context)


def _without_tolerated(message: Message, context: WriteContext) -> Message:
    parts = [p for p in message.parts if not (isinstance(p, Text) and p.text.isspace())]
    if len(parts) == len(message.parts):
        return message
    has_calls = any(isinstance(part, ToolCall | ServerToolCall) for part in parts)
    if isinstance(message, ToolMessage) or has_calls or message.text.strip():
        return context.evolve(message, parts=parts)
    return message
