"""A run's time, tokens and cost, in the fields that DeepEval has for them."""

from collections.abc import Sequence
from typing import Any

from dragoman import AIMessage, HumanMessage, Message
from dragoman.toolkit import total_usage, without_nulls


def totals(messages: Sequence[Message]) -> dict[str, Any]:
    """For a single-turn case. A cost that only some turns have is no total, and is left out."""
    fields: dict[str, Any] = {"completion_time": _completion_time(messages)}
    turns = [message for message in messages if isinstance(message, AIMessage)]
    if total := total_usage(turns):
        fields["input_token_count"] = total.input_tokens
        fields["output_token_count"] = total.output_tokens
        if all(turn.usage.cost is not None for turn in turns if turn.usage):
            fields["token_cost"] = total.cost
    return without_nulls(fields)


def _completion_time(messages: Sequence[Message]) -> float | None:
    """The seconds from each question to the end of its answer, without the user's own pauses."""
    exchanges: list[list[Message]] = []
    for message in messages:
        if isinstance(message, HumanMessage):
            exchanges.append([message, message])
        elif isinstance(message, AIMessage) and exchanges:
            exchanges[-1][1] = message
    waits = [latency(asked, said) for asked, said in exchanges if said is not asked]
    return None if None in waits else sum(filter(None, waits)) or None


def latency(question: Message | None, answer: Message) -> float | None:
    """In seconds. Some sources give both turns one time, which says nothing."""
    if not (question and question.time and answer.time) or answer.time <= question.time:
        return None
    return (answer.time - question.time).total_seconds()
