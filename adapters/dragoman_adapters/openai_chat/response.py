"""Reads a response as the one turn that it holds."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, ReadContext, Usage
from dragoman.toolkit import Fields, hints_of, leftovers_of, merged

from ..common import read_usage
from .blocks import read_block
from .citations import add_sources
from .messages import read_message

_APART = ("images", "thinking_blocks")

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


def read_response(data: Any, context: ReadContext) -> Conversation:
    return read_answer(Fields(data, context))


def read_answer(response: Fields) -> Conversation:
    context = response.context
    choices = response.each("choices")
    if not choices:
        response.fail("expected at least one choice", "choices")
    choice = choices[0]
    choice.ignore("index")
    response.ignore("object")
    message = choice.one("message")
    message.ignore("role")
    own = {key: value for key, value in message.data.items() if key not in _APART}
    said = read_message(Fields({**own, "role": "assistant"}, message))
    message.ignore(*own)
    parts = list(said.parts)
    add_sources(response, parts)
    if type(images := message.data.get("images")) is list and all(type(i) is dict for i in images):
        parts += map(read_block, message.each("images"))
    reason = choice.take("finish_reason", str)
    finish_reason = _FINISH_REASONS.get(reason, "other")
    error = response.take("error", object) or choice.take("error", object)
    turn = AIMessage(
        parts,
        name=said.name or None,
        id=response.take("id", str) or None,
        model=response.take("model", str) or None,
        usage=_usage(response, choice),
        finish_reason="error" if error else finish_reason,
    )
    aside = merged(
        response.rest(),
        choice.rest(),
        message.rest(),
        leftovers_of(said, context.format, nested=True),
    )
    if finish_reason == "other":
        aside["finish_reason"] = reason
    turn = attrs.evolve(
        turn, extras=message.extras(aside, echoes=hints_of(said, context.format).get("echoes"))
    )
    if error:
        context.note("problem", "stream-error", "the service reported an error", error, at=turn)
    if others := [other.data for other in choices[1:]]:
        context.note(
            "content", "choices-dropped", "only the first choice was read", others, at=turn
        )
    return Conversation([turn], extras=response.extras(derived=True))


def _usage(response: Fields, choice: Fields) -> Usage | None:
    """In a stream, Moonshot puts the counts on the choice, and Groq under a key of its own."""
    owner = response
    if not response.data.get("usage"):
        if type(choice.data.get("usage")) is dict:
            owner = choice
        elif type(response.data.get("x_groq")) is dict:
            owner = response.child("x_groq")
    return read_usage(owner.child("usage"), "prompt_tokens", "completion_tokens")
