"""Turns the calls that frameworks use for structured output into the model's answer."""

import re
from collections.abc import Collection
from typing import Any

import attrs

from dragoman import AIMessage, HumanMessage, Message, Part, Text, ToolCall, ToolMessage
from dragoman.toolkit import answered_calls, to_text

from .absent import UNRECORDED

# What pydantic-ai, Strands and LangChain reply to an answer.
_RECEIPT = re.compile(
    r"Final result processed\.$"
    r"|Output tool not used - a final result was already processed\.$"
    r"|Successfully validated \S+ structured output$"
    r"|Returning structured response: "
)
_REJECTION = re.compile(r"Validation failed for \S+\. Please fix the following errors:")
# smolagents ends a run with this tool, whose one argument is the answer.
FINAL_ANSWER = "final_answer"


def is_receipt(text: str) -> bool:
    """Whether this is what a framework replies to structured output that it accepts."""
    return bool(_RECEIPT.match(text))


def with_answers(messages: list[Message], names: set[str]) -> tuple[list[Message], list[Any]]:
    """Rewrite calls of the output tools `names` as text, and feedback on them as the user's turns.

    Returns the messages, and the receipts that were taken out of them.
    """
    results = {i: m for i, m in enumerate(messages) if isinstance(m, ToolMessage)}
    receipts = {index for index, result in results.items() if _RECEIPT.match(result.text)}
    verdicts = receipts | {i for i, result in results.items() if _REJECTION.match(result.text)}
    if not names and not verdicts:
        return messages, []
    answered = answered_calls(messages)
    names = names | {answered[index].name for index in verdicts if index in answered}
    turns: list[Message] = []
    left = []
    for index, message in enumerate(messages):
        if isinstance(message, AIMessage) and any(c.name in names for c in message.tool_calls):
            parts = [new for part in message.parts for new in _as_answer(part, names)]
            turns.append(attrs.evolve(message, parts=parts))
        elif index not in answered or answered[index].name not in names:
            turns.append(message)
        elif index in receipts or _is_echo(results[index], answered[index]):
            left.append({"name": answered[index].name, "content": message.text})
        elif message.parts:
            turns.append(HumanMessage(message.parts, extras=message.extras))
    return turns, left


def _is_echo(result: ToolMessage, call: ToolCall) -> bool:
    return call.name == FINAL_ANSWER and not result.is_error


def _as_answer(part: Part, names: Collection[str]) -> list[Part]:
    if not isinstance(part, ToolCall) or part.name not in names:
        return [part]
    text = part.raw_arguments or to_text(part.arguments)
    if part.name == FINAL_ANSWER and part.arguments and part.arguments.keys() == {"answer"}:
        text = to_text(part.arguments["answer"])
    return [] if text == UNRECORDED else [Text(text, signature=part.signature)]
