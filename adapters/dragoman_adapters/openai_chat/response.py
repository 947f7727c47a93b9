"""Reads a response as the one turn that it holds."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Part, ServerToolCall, ServerToolResult, Usage
from dragoman.toolkit import Fields, from_text

from .._values import merged
from .read import read_assistant

_FINISH_REASONS: dict[str | None, Any] = {
    None: None,
    "": None,
    "stop": "stop",
    "eos": "stop",
    "length": "length",
    "model_length": "length",
    "tool_calls": "tool_calls",
    "function_call": "tool_calls",
    "content_filter": "content_filter",
    "error": "error",
}


def read_response(response: Fields) -> Conversation:
    context = response.context
    choices = response.each("choices")
    if not choices:
        response.fail("expected at least one choice", "choices")
    choice = choices[0]
    choice.ignore("index")
    response.ignore("object")
    message = choice.one("message")
    message.ignore("role")
    hints: dict[str, Any] = {}
    parts = [*_executed_tools(message), *read_assistant(message, hints)]
    message.refuse_strays()
    reason = choice.take("finish_reason", str)
    finish_reason = _FINISH_REASONS.get(reason, "other")
    error = response.take("error", object) or choice.take("error", object)
    turn = AIMessage(
        parts,
        name=message.take("name", str) or None,
        id=response.take("id", str) or None,
        model=response.take("model", str) or None,
        usage=_usage(response),
        finish_reason="error" if error else finish_reason,
    )
    aside = merged(response.rest(), choice.rest(), message.rest())
    if finish_reason == "other":
        aside["finish_reason"] = reason
    turn = attrs.evolve(turn, extras=message.extras(aside, echoes=hints.get("echoes")))
    if error:
        context.note("problem", "stream-error", "the service reported an error", error, at=turn)
    if others := [other.data for other in choices[1:]]:
        context.note(
            "content", "choices-dropped", "only the first choice was read", others, at=turn
        )
    return Conversation([turn], extras=response.extras(derived=True))


def _usage(response: Fields) -> Usage | None:
    usage = response.child("usage")
    usage.ignore("total_tokens")
    counted = Usage(
        usage.take("prompt_tokens", int), output_tokens=usage.take("completion_tokens", int)
    )
    return counted if counted != Usage() else None


def _executed_tools(message: Fields) -> list[Part]:
    """Groq's record of the tools that it ran itself."""
    parts: list[Part] = []
    for index, tool in enumerate(message.each("executed_tools")):
        tool.ignore("index")
        id, name = f"executed_{index}", tool.take("type", str) or "tool"
        text = tool.take("arguments", str) or "{}"
        parts.append(ServerToolCall(name, id=id, arguments=from_text(text, text)))
        parts.append(ServerToolResult(tool.rest(), tool_call_id=id, name=name))
    return parts
