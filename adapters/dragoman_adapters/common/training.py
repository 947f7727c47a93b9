"""How a conversation carries a rejected answer, a bad label and its turns' weights.

A reader has nothing to do: it leaves a turn's `weight` in the extras, and `label` and `rejected`
in `metadata`. A writer takes what it writes with the functions here, and the core reports the
rest as `content`.
"""

from collections.abc import Sequence

import attrs

import dragoman
from dragoman import AIMessage, Conversation, InvalidInputError, Message, WriteContext
from dragoman.toolkit import (
    bad_label,
    extras_for,
    hints_of,
    rejected_column,
    turn_weights,
    write_markup,
)

__all__ = [
    "is_bad",
    "refuse_bad",
    "split_answer",
    "take_rejected",
    "take_weight",
    "weight_of",
    "with_answer",
    "without_rejected",
]

_SHARED = "training"  # The name of the extras that no one format owns.


def with_answer(prompt: Sequence[Message], answer: Sequence[Message]) -> list[Message]:
    """For a reader: both in one list, which `split_answer` will cut at the same place."""
    messages = [*prompt, *answer]
    if answer and len(split_answer(messages)[0]) != len(prompt):
        extras = extras_for(_SHARED, answer[0].extras, hints={"answer": True})
        messages[len(prompt)] = attrs.evolve(answer[0], extras=extras)
    return messages


def split_answer(messages: Sequence[Message]) -> tuple[Sequence[Message], Sequence[Message]]:
    """The prompt and the answer. Unless a reader said otherwise, that is a model's last turn."""
    for index, message in enumerate(messages):
        if hints_of(message, _SHARED).get("answer"):
            return messages[:index], messages[index:]
    cut = len(messages) - bool(messages and isinstance(messages[-1], AIMessage))
    return messages[:cut], messages[cut:]


def weight_of(turn: Message) -> float | None:
    """The weight of a model's turn, where 0 means that it is not to be learnt."""
    return min(turn_weights(turn).values(), default=None)


def take_weight(turn: Message, context: WriteContext) -> float | None:
    """`weight_of`, for a writer that writes the weight."""
    if weights := turn_weights(turn):
        context.take(turn, *weights)
    return weight_of(turn)


def is_bad(conversation: Conversation) -> bool:
    """Whether the record labels its answer as bad."""
    return bad_label(conversation.metadata) is not None


def refuse_bad(conversation: Conversation, context: WriteContext, *, weights: bool = False) -> None:
    """For a shape that teaches its answers: refuse a record with one that is marked as bad.

    `weights` says that the shape holds them, so that a turn of weight 0 can stay.
    """
    target = f"{context.adapter.name}'s shape {context.shape!r}"
    if key := bad_label(conversation.metadata):
        raise InvalidInputError(f"{key!r} marks this answer as bad, and {target} would teach it")
    for index, turn in enumerate(() if weights else conversation.messages):
        if weight_of(turn) == 0:
            message = f"this turn has the weight 0, and {target} would teach it"
            raise InvalidInputError(message, path=f"messages[{index}]")


def take_rejected(conversation: Conversation, context: WriteContext) -> Sequence[Message]:
    """The rejected answer, for a writer of preference pairs. A record without one is refused.

    The column holds text, or messages in any format. Write them like the conversation's own:
    what you don't take of them is reported.
    """
    key = rejected_column(conversation.metadata)
    prompt, chosen = split_answer(conversation.messages)
    if key is None or not chosen:
        lack = "chosen answer at its end" if key else "column 'rejected'"
        raise InvalidInputError(f"a preference pair needs two answers, and this has no {lack}")
    given = conversation.metadata[key]
    if type(given) is str:
        given = {"role": "assistant", "content": given}
    try:
        messages = dragoman.read({"messages": given if type(given) is list else [given]}).messages
    except dragoman.DragomanError as error:
        raise InvalidInputError(f"the rejected answer can't be read ({error})", path=key) from error
    if messages and not isinstance(messages[0], AIMessage):  # It repeats the prompt.
        if [m.text for m in messages[: len(prompt)]] != [m.text for m in prompt]:
            raise InvalidInputError("the rejected answer follows another prompt", path=key)
        messages = messages[len(prompt) :]
    context.take(conversation, f"metadata.{key}")
    context.expect(messages)
    if conversation.source == context.adapter.name:
        return write_markup(Conversation(messages), context).messages
    return messages


def without_rejected(conversation: Conversation, context: WriteContext) -> Conversation:
    """For a writer that holds other columns too: the conversation without the one it took."""
    key = rejected_column(conversation.metadata)
    columns = {name: value for name, value in conversation.metadata.items() if name != key}
    return context.evolve(conversation, metadata=columns)
