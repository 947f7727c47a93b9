"""A response and the one turn that it holds, both ways."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, ReadContext, Usage, WriteContext
from dragoman.toolkit import Fields, derived_extras, extras_for, without_nulls

from .messages import Object, read_turn, write_turn

_WORDS = {"stop": "COMPLETE", "length": "MAX_TOKENS", "tool_calls": "TOOL_CALL", "error": "ERROR"}
_REASONS: dict[str | None, Any] = {word: reason for reason, word in _WORDS.items()}
_REASONS |= {"STOP_SEQUENCE": "stop", "TIMEOUT": "error", None: None}


def read_response(data: Any, context: ReadContext) -> Conversation:
    response = Fields(data, context)
    turn = attrs.evolve(read_turn(response.one("message")), id=response.take("id", str) or None)
    turn = with_outcome(turn, response)
    if turn.finish_reason == "error":
        reason = data["finish_reason"]
        context.note("problem", "stream-error", "the service reported an error", reason, at=turn)
    return Conversation([turn], extras=derived_extras(context))


def with_outcome(turn: AIMessage, outcome: Fields) -> AIMessage:
    """`tokens` is what the model saw. `billed_units` leaves out what Cohere added."""
    word = outcome.take("finish_reason", str)
    if word not in _REASONS:
        outcome.leave("finish_reason", word)
    usage = outcome.child("usage")
    tokens = usage.child("tokens" if usage.data.get("tokens") else "billed_units")
    counts = Usage(
        _count(tokens, "input_tokens"),
        output_tokens=_count(tokens, "output_tokens"),
        cached_tokens=_count(usage, "cached_tokens"),
    )
    return attrs.evolve(
        turn,
        finish_reason=_REASONS.get(word, "other"),
        usage=None if counts == Usage() else counts,
        extras=extras_for(outcome.context.format, turn.extras, aside=outcome.rest()),
    )


def _count(owner: Fields, key: str) -> int | None:
    """The SDK's objects have them as floats."""
    count = owner.data.get(key)
    if type(count) is float and count.is_integer():
        owner.ignore(key)
        return int(count)
    return owner.take(key, int)


def write_response(conversation: Conversation, context: WriteContext) -> Object:
    (turn,) = conversation.messages
    assert isinstance(turn, AIMessage)
    return {"id": turn.id or "", "message": write_turn(turn, context), **outcome_of(turn, context)}


def outcome_of(turn: AIMessage, context: WriteContext) -> Object:
    context.take(turn, "id", "usage")
    reason = turn.finish_reason
    if reason in _WORDS:
        context.take(turn, "finish_reason")
    if reason not in ("length", "error"):
        reason = "tool_calls" if turn.tool_calls else "stop"
    outcome: Object = {"finish_reason": _WORDS[str(reason)]}
    if usage := turn.usage:
        context.take(usage, "cached_tokens")
        tokens = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        counts = {"tokens": without_nulls(tokens), "cached_tokens": usage.cached_tokens}
        outcome["usage"] = without_nulls(counts)
    return outcome
