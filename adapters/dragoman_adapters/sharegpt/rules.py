"""LLaMA-Factory's rules on turns. It skips a record that breaks one."""

from dragoman import AIMessage, Conversation, Message, SystemMessage, WriteContext
from dragoman.toolkit import with_messages


def one_system_turn(conversation: Conversation, context: WriteContext) -> Conversation:
    messages = conversation.messages
    count = next((i for i, m in enumerate(messages) if not isinstance(m, SystemMessage)), None)
    first, *later = messages[:count] or [SystemMessage()]
    problem, remedy = "there are several system turns", "join them"
    if not later or not context.fault("turns-not-alternating", problem, remedy, at=later[0]):
        return conversation
    for message in later:
        context.take(message)
    joined = context.evolve(first, parts=[part for m in (first, *later) for part in m.parts])
    return context.evolve(conversation, messages=(joined, *messages[len(later) + 1 :]))


def model_replies(conversation: Conversation, context: WriteContext) -> Conversation:
    """The model speaks between a result and the user's next turn, and speaks last."""
    messages = _ended(list(conversation.messages), context)
    padded: list[Message] = []
    for message in messages:
        if padded and {padded[-1].role, message.role} == {"tool", "user"}:
            padded += _stand_in("a result and the user's turn have none between", message, context)
        padded.append(message)
    return with_messages(conversation, padded, context)


def _ended(messages: list[Message], context: WriteContext) -> list[Message]:
    if not messages or isinstance(messages[-1], AIMessage | SystemMessage):
        return messages
    replies = [index for index, message in enumerate(messages) if isinstance(message, AIMessage)]
    if not replies:
        return messages + _stand_in("there is none", messages[-1], context)
    # A stand-in here would be the very reply that a model is trained on.
    kept, rest = messages[: replies[-1] + 1], messages[replies[-1] + 1 :]
    problem, remedy = "the record doesn't end with the model's turn", "remove what follows that"
    is_mended = context.fault("reply-missing", problem, remedy, rest, at=rest[0], invasive=True)
    return kept if is_mended else messages


def _stand_in(lack: str, at: Message, context: WriteContext) -> list[Message]:
    problem, remedy = f"the model's turn is needed, and {lack}", "add an empty one"
    is_mended = context.fault("reply-missing", problem, remedy, at=at, invasive=True)
    return [AIMessage()] if is_mended else []
