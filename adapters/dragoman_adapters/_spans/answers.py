"""Structured output travels as a call, but it is the model's answer and no tool's work."""

import re
from collections.abc import Collection
from typing import Any

import attrs

from dragoman import AIMessage, HumanMessage, Message, Part, Text, ToolCall, ToolMessage
from dragoman.toolkit import answered_calls, to_text

from .._values import parsed
from .absent import UNRECORDED
from .calls import Call

# What pydantic-ai, Strands and LangChain reply to an answer.
_RECEIPT = re.compile(
    r"Final result processed\.$"
    r"|Output tool not used - a final result was already processed\.$"
    r"|Successfully validated \S+ structured output$"
    r"|Returning structured response: "
)
_REJECTION = re.compile(r"Validation failed for \S+\. Please fix the following errors:")
# smolagents ends a run with this tool, whose one argument is the answer.
_FINAL_ANSWER, _FINAL_DESCRIPTION = "final_answer", "Provides a final answer to the given problem."
_PARAMETERS = "model_request_parameters"
_USUAL_NAME = re.compile(r"final_result(_|$)")
_USUAL_DESCRIPTION = "The final response which ends this conversation"


def is_receipt(text: str) -> bool:
    """Whether this is what a framework replies to structured output that it accepts."""
    return bool(_RECEIPT.match(text))


def declared(attributes: dict[str, Any]) -> set[str]:
    """The output tools that a span of pydantic-ai's lists."""
    match parsed(attributes.get(_PARAMETERS)):
        case {"output_tools": list(tools)}:
            return {str(tool.get("name")) for tool in tools if type(tool) is dict}
    return set()


def output_tools(calls: list[Call]) -> set[str]:
    names: set[str] = set()
    for call in calls:
        data = call.span.attributes.data
        names |= declared(data)
        if "smolagents" in call.span.scope or any(
            (tool.name, tool.description) == (_FINAL_ANSWER, _FINAL_DESCRIPTION)
            for tool in call.tools
        ):
            names.add(_FINAL_ANSWER)
        is_unlisted = _PARAMETERS not in data and (
            call.span.scope == "pydantic-ai" or "pydantic_ai.all_messages" in data
        )
        names.update(
            tool.name
            for tool in call.tools
            if _USUAL_NAME.match(tool.name)
            and (is_unlisted or (tool.description or "").endswith(_USUAL_DESCRIPTION))
        )
    return names


def with_answers(messages: list[Message], names: set[str]) -> tuple[list[Message], list[Any]]:
    """Answers as JSON text and feedback on them as the user's turns; and the receipts, left out."""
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
    return call.name == _FINAL_ANSWER and not result.is_error


def _as_answer(part: Part, names: Collection[str]) -> list[Part]:
    if not isinstance(part, ToolCall) or part.name not in names:
        return [part]
    text = part.raw_arguments or to_text(part.arguments)
    if part.name == _FINAL_ANSWER and part.arguments and part.arguments.keys() == {"answer"}:
        text = to_text(part.arguments["answer"])
    return [] if text == UNRECORDED else [Text(text, signature=part.signature)]
