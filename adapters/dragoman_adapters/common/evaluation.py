"""What every evaluator asks of a run: its answer, its calls and their results."""

from collections.abc import Sequence
from typing import Any

from dragoman import AIMessage, Message, ServerToolCall, SystemMessage, WriteContext
from dragoman.toolkit import from_text, hints_of

_FORM_HINTS = ("form", "document")

EVALUATION_CODES = {
    "turns-folded": ("change", "Several turns, or several rounds of calls, became one."),
    "reference-rewritten": ("change", "A reference was rewritten in the target's form."),
    "output-as-answer": ("change", "A call that only gives structured output became the answer."),
    "reference-unusable": (
        "problem",
        "The target can't score against a reference; it is left out.",
    ),
    "answer-missing": ("problem", "The run ends without an answer to the user's last turn."),
}


def final_answer(messages: Sequence[Message]) -> list[AIMessage]:
    """The turns with text that end the run, after its last question, call and result.

    Where several agents speak in a row, the answer is the last one's.
    """
    turns: list[AIMessage] = []
    for message in reversed(messages):
        if isinstance(message, SystemMessage):
            continue
        if not isinstance(message, AIMessage) or message.tool_calls:
            break
        if turns and message.name != turns[0].name:
            break
        if message.text.strip():
            turns.append(message)
    return turns[::-1]


def write_answer(messages: Sequence[Message], context: WriteContext) -> str | None:
    """Take the whole answer, for a shape with a field for it. A run without one is a problem."""
    turns = final_answer(messages)
    if not turns and not context.checking:
        text = "the run ends without an answer to the user's last turn"
        context.note("problem", "answer-missing", text, at=messages[-1] if messages else None)
    return "\n\n".join([context.text(turn) for turn in turns]) or None


def write_joined(messages: Sequence[Message], context: WriteContext) -> str:
    """Take several turns' text, for a shape with one field for them."""
    for message in messages[1:]:
        note = f"there is room for one {message.role!r} text, so this is joined to the one before"
        context.note("change", "turns-folded", note, message.role, at=message)
    return "\n\n".join([context.text(message) for message in messages])


def is_tool_listing(call: ServerToolCall, context: WriteContext) -> bool:
    """OpenAI records that it listed an MCP server's tools as a call, which the model never made."""
    return call.name == "mcp_list_tools"


def result_value(result: Message, context: WriteContext) -> Any:
    """Take a result: as JSON data if its source held data, and otherwise as text.

    A reader marks such a result, or its one part, with the hint `parsed` or `json`, or says that
    its `form` or `document` is `"data"`.
    """
    text = context.text(result)
    for node in (result, *result.parts):
        for format in node.extras:
            hints = hints_of(node, format)
            if hints.get("parsed") or "json" in hints or "data" in map(hints.get, _FORM_HINTS):
                return from_text(text, text)
    return text
