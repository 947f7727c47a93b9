"""LLaMA-Factory's rules on turns. It skips a record that breaks one."""

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Step,
    SystemMessage,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import answered_calls, steps, with_messages

from ..common.data_sets import one_system_turn

_in_call_order = steps.pair_results(in_call_order=True, orphans="keep")


def results_by_position(conversation: Conversation, context: WriteContext) -> Conversation:
    """A reader gives the first result to the first call, and so on. That must come out right."""
    rounds: list[list[Message]] = []
    for message in conversation.messages:
        if rounds and message.role == "tool":
            rounds[-1].append(message)
        else:
            rounds.append([message])
    placed = [m for turn, *rest in rounds for m in _aligned(conversation, turn, rest, context)]
    return with_messages(conversation, placed, context)


def _aligned(
    conversation: Conversation, turn: Message, results: list[Message], context: WriteContext
) -> list[Message]:
    messages = [turn, *results]
    if not (results and isinstance(turn, AIMessage) and turn.tool_calls):
        return messages
    if len(turn.tool_calls) == len(results) == 1 and answered_calls(messages):
        return messages
    messages = list(
        _in_call_order(context.evolve(conversation, messages=messages), context).messages
    )
    answered = answered_calls(messages)
    if len(answered) == len(turn.tool_calls):
        return messages
    # Calls without a result go last. A result without a call would be read as theirs, so it is
    # left out, and the core reports it.
    closed = {id(call) for call in answered.values()}
    parts = sorted(turn.parts, key=lambda p: isinstance(p, ToolCall) and id(p) not in closed)
    return [context.evolve(turn, parts=parts), *[messages[index] for index in answered]]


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


STEPS: tuple[Step, ...] = (
    steps.known_roles(),
    steps.hoist_system(),
    one_system_turn,
    # A record may well end with the call that the model is to learn.
    steps.pair_results(unanswered="keep"),
    steps.alternate(),
    results_by_position,
    steps.user_first(),
    model_replies,
)
