"""Steps on who speaks when."""

from ..._contract.adapter import Step
from ..._contract.write_context import WriteContext
from ..._model.messages import (
    CLASS_OF_ROLE,
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    SystemMessage,
    ToolMessage,
)
from ..._model.parts import Part, ToolCall
from ._edit import recast, with_messages


def known_roles() -> Step:
    """Give a turn whose role is the user's own invention to the user."""

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        if Message not in context.kinds(conversation):
            return conversation
        messages = [
            message if message.role in CLASS_OF_ROLE else as_user(message, context)
            for message in conversation.messages
        ]
        return with_messages(conversation, messages, context)

    def as_user(message: Message, context: WriteContext) -> Message:
        problem = f"{context.adapter.name} has no role {message.role!r}"
        if context.fault("role-changed", problem, "make it 'user'", message.role, at=message):
            return recast(message, HumanMessage, context)
        return message

    return step


def hoist_system() -> Step:
    """Move system messages to the front, for a target that keeps them beside the history."""

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        front: list[Message] = []
        rest: list[Message] = []
        problem, remedy = "system text stands in mid-conversation", "move it to the front"
        for message in conversation.messages:
            if isinstance(message, SystemMessage) and (
                not rest or context.fault("system-misplaced", problem, remedy, message, at=message)
            ):
                front.append(message)
            else:
                rest.append(message)
        return with_messages(conversation, front + rest, context)

    return step


def one_call_a_turn() -> Step:
    """Split a turn with several calls into one a call, each followed by its result."""

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        messages = conversation.messages
        answers = {place: index for index, place in context.survey(conversation).pairs.items()}
        split: list[Message] = []
        moved: set[int] = set()
        for turn, message in enumerate(messages):
            if turn in moved:
                continue
            calls = [i for i, part in enumerate(message.parts) if isinstance(part, ToolCall)]
            problem, remedy = f"this turn makes {len(calls)} calls", "give each a turn of its own"
            if len(calls) < 2 or not context.fault(
                "parallel-calls", problem, remedy, len(calls), at=message
            ):
                split.append(message)
                continue
            later = set(calls[1:])
            first = [part for i, part in enumerate(message.parts) if i not in later]
            for position in calls:
                if position in later:
                    split.append(AIMessage(message.parts[position], name=message.name))
                else:
                    split.append(context.evolve(message, parts=first))
                if (index := answers.get((turn, position))) is not None:
                    split.append(messages[index])
                    moved.add(index)
        return with_messages(conversation, split, context)

    return step


def alternate() -> Step:
    """Join the user's turns in a row into one, and the model's likewise.

    Results stay messages of their own: a writer that puts them in a user turn groups them itself.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        joined: list[Message] = []
        added: dict[int, list[Part]] = {}
        for message in conversation.messages:
            if (
                joined
                and joined[-1].role == message.role
                and isinstance(message, HumanMessage | AIMessage)
                and context.fault(
                    "turns-not-alternating",
                    f"this is a second {message.role!r} turn in a row",
                    "join it to the one before",
                    message.role,
                    at=message,
                )
            ):
                added.setdefault(len(joined) - 1, []).extend(message.parts)
                context.take(message)
                context.omit(message, "id", "usage", "model", "finish_reason")
                if message.name != joined[-1].name:
                    context.omit(message, "name")
            else:
                joined.append(message)
        for index, parts in added.items():
            joined[index] = context.evolve(joined[index], parts=(*joined[index].parts, *parts))
        return with_messages(conversation, joined, context)

    return step


def user_first(*, always: bool = True) -> Step:
    """Want at least one turn after the system messages, and with `always` the user's first.

    With `repair`, a stand-in user turn is added.
    """

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        messages = conversation.messages
        turns = (i for i, message in enumerate(messages) if not isinstance(message, SystemMessage))
        index = next(turns, len(messages))
        if index == len(messages):
            code, problem, first = (
                "no-messages",
                f"{context.adapter.name} needs at least one turn",
                None,
            )
        elif always and isinstance(first := messages[index], AIMessage):
            code, problem = "first-turn-not-user", f"{context.adapter.name} needs a user turn first"
        else:
            return conversation
        text = "(The conversation starts here.)"
        if not context.fault(code, problem, "add a stand-in one", text, at=first, invasive=True):
            return conversation
        padded = (*messages[:index], HumanMessage(text), *messages[index:])
        return with_messages(conversation, padded, context)

    return step


def user_last() -> Step:
    """Want the user's turn or a result last. With `repair`, a stand-in user turn is added."""

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        messages = conversation.messages
        if not messages or isinstance(messages[-1], HumanMessage | ToolMessage):
            return conversation
        problem = f"{context.adapter.name} needs a user turn or a result last"
        remedy, text = "add a stand-in user turn", "Continue."
        if context.fault(
            "last-turn-not-user", problem, remedy, text, at=messages[-1], invasive=True
        ):
            return with_messages(conversation, (*messages, HumanMessage(text)), context)
        return conversation

    return step
