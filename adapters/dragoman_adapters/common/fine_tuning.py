"""The steps that make a conversation a record for a provider's fine-tuning service.

A model learns whatever the record holds, so `repair` cuts where it would otherwise add a stand-in.
"""

from collections.abc import Container, Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    InvalidInputError,
    Media,
    Message,
    Refusal,
    Settings,
    Step,
    SystemMessage,
    Text,
    ToolCall,
    WriteContext,
)
from dragoman.toolkit import extras_for, leftovers_of, steps

from .training import refuse_bad, split_answer, take_rejected, take_weight, weight_of

__all__ = [
    "TRAINING_SHAPES",
    "TrainingRecord",
    "by_shape",
    "end_at",
    "only_keys",
    "opens_with_user",
    "results_or_end",
]

TRAINING_SHAPES = ("training", "preference")


def by_shape(for_inference: Step, for_training: Step | None = None) -> Step:
    """One step for the shapes that train a model, or none, and another for all other shapes."""

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        chosen = for_training if context.shape in TRAINING_SHAPES else for_inference
        return chosen(conversation, context) if chosen else conversation

    return step


@attrs.frozen
class TrainingRecord:
    """The first step, which leaves only what a record holds, also of the format's own request.

    `weights` says that the service takes a turn's weight of 0 or 1, and `parallel_calls` that it
    takes that one setting. `media` are the kinds that it trains on, and None stands for all.
    In the shape `preference` the rejected turn follows the chosen one, so that later steps treat
    both alike.
    """

    weights: bool = False
    parallel_calls: bool = False
    media: Container[str] | None = None

    def __call__(self, conversation: Conversation, context: WriteContext) -> Conversation:
        return conversation if context.checking else self.complete(conversation, context)

    def complete(self, conversation: Conversation, context: WriteContext) -> Conversation:
        if context.shape not in TRAINING_SHAPES:
            return conversation
        refuse_bad(conversation, context, weights=self.weights)
        is_pair = context.shape == "preference"
        messages = (_with_rejected if is_pair else _up_to_the_answer)(conversation, context)
        # Extras that are kept count as written, so only those with nothing but spelling stay.
        is_spelling = not (
            leftovers_of(conversation, context.format, nested=True)
            or context.hints(conversation).get("continued")
        )
        return context.evolve(
            conversation,
            messages=[self._turn(n, message, context) for n, message in enumerate(messages)],
            settings=self._settings(conversation, context),
            metadata={},
            extras=conversation.extras if is_spelling else {},
        )

    def _settings(self, conversation: Conversation, context: WriteContext) -> Settings | None:
        given = conversation.settings
        if not (given and self.parallel_calls and (conversation.tools or context.native)):
            return None
        context.replace(given, kept := Settings(parallel_calls=given.parallel_calls))
        return kept

    def _turn(self, index: int, message: Message, context: WriteContext) -> Message:
        """The message with its weight in the target's spelling, and without signatures."""
        weight, extras = take_weight(message, context), message.extras
        if weight not in (None, 0, 1):
            problem = f"this turn has the weight {weight}, which {context.adapter.name} can't hold"
            raise InvalidInputError(problem, path=f"messages[{index}]")
        if weight is not None and self.weights:
            extras = extras_for(context.format, extras, leftovers={"weight": weight})
        media = () if context.shape == "preference" else self.media
        parts = [
            context.evolve(part, signature=None) if part.signature else part
            for part in message.parts
            if not isinstance(part, Media) or media is None or part.kind in media
        ]
        return context.evolve(message, parts=parts, extras=extras)


def _is_answer(message: Message) -> bool:
    return isinstance(message, AIMessage) and any(
        isinstance(part, ToolCall) or (isinstance(part, Text | Refusal) and part.text.strip())
        for part in message.parts
    )


def _up_to_the_answer(conversation: Conversation, context: WriteContext) -> Sequence[Message]:
    messages = conversation.messages
    end = max((n + 1 for n, message in enumerate(messages) if _is_answer(message)), default=0)
    if not end:
        raise InvalidInputError("a training record needs a turn of the model's, and this has none")
    for message in messages[end:]:
        text = "a training record ends with the model's text or call, and this comes after it"
        context.note("content", "message-dropped", text, message, at=message)
        context.discard(message)
    return messages[:end]


def _with_rejected(conversation: Conversation, context: WriteContext) -> Sequence[Message]:
    rejected = take_rejected(conversation, context)
    chosen = split_answer(conversation.messages)[1]
    for name, answer in (("chosen", chosen), ("rejected", rejected)):
        if len(answer) != 1 or not isinstance(answer[0], AIMessage):
            target = context.adapter.name
            raise InvalidInputError(f"{target} takes one turn of the model's as the {name} answer")
    if weight_of(chosen[0]) == 0:
        raise InvalidInputError("the chosen answer has the weight 0, and a pair would teach it")
    return [*conversation.messages, *rejected]


def end_at(
    conversation: Conversation, turn: int, code: str, problem: str, context: WriteContext
) -> Conversation:
    """Report a rule that is broken after the model's `turn`. `repair` ends the record there."""
    messages = conversation.messages
    if context.shape == "preference":  # A cut would take both answers.
        context.note("problem", code, problem, at=messages[turn])
    elif context.fault(code, problem, "end the record here", at=messages[turn], invasive=True):
        return context.evolve(conversation, messages=messages[: turn + 1])
    return conversation


def results_or_end(*, in_call_order: bool = False) -> Step:
    """`pair_results` for a record, whose last turn may be calls that nothing has answered."""
    pair = steps.pair_results(in_call_order=in_call_order, unanswered="keep")

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        answered = set(map(id, context.answered(conversation).values()))
        answers = 2 if context.shape == "preference" else 1
        for index, turn in enumerate(conversation.messages[:-answers]):
            if any(isinstance(p, ToolCall) and id(p) not in answered for p in turn.parts):
                problem = "a call of this turn has no result"
                conversation = end_at(conversation, index, "unanswered-call", problem, context)
                break
        return pair(conversation, context)

    return step


def opens_with_user(*, always: bool = True) -> Step:
    """`user_first` for a record. Without `always`, the model may greet, but not call a tool."""

    def step(conversation: Conversation, context: WriteContext) -> Conversation:
        messages = conversation.messages
        first = next((n for n, m in enumerate(messages) if isinstance(m, HumanMessage)), None)
        opening = [message for message in messages[:first] if message.role != "system"]
        has_calls = any(isinstance(m, AIMessage) and m.tool_calls for m in opening)
        problem, remedy = "the record must open with the user's turn", "remove the turns before it"
        if first is None:
            context.note("problem", "first-turn-not-user", "the record has no turn of the user's")
        elif (has_calls or (always and opening)) and context.fault(
            "first-turn-not-user", problem, remedy, at=opening[0], invasive=True
        ):
            system = [m for m in messages[:first] if isinstance(m, SystemMessage)]
            return context.evolve(conversation, messages=[*system, *messages[first:]])
        return conversation

    return step


def only_keys(data: dict[str, Any], keys: Container[str], context: WriteContext) -> dict[str, Any]:
    """A record, or one of its turns, without the keys that the service doesn't know."""
    if left := {key: value for key, value in data.items() if key not in keys and value}:
        message = f"a training record has no place for {', '.join(map(str, left))}"
        context.note("detail", "extras-dropped", message, left)
    return {key: value for key, value in data.items() if key in keys}
