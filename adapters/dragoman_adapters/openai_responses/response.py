"""Reads a response as the turn that it holds."""

from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import AIMessage, Message, SystemMessage, Text
from dragoman.toolkit import Fields, extras_for

from ..common import issuer_of, read_usage, refuse_history
from .read import is_continued, read_input, read_items

_INCOMPLETE: dict[str, Any] = {"max_output_tokens": "length", "content_filter": "content_filter"}


def read_response(
    response: Fields, *, cut_off: bool = False, later: Sequence[Any] = ()
) -> list[Message]:
    """Its output, after its input if a log has put that beside it.

    What is left of it, mostly an echo of the request's settings, is set aside on the last turn.
    """
    context = response.context
    model = response.take("model", str) or None
    issuer = issuer_of(model, "openai")
    refuse_history(response)
    given = read_input(response, "input", issuer)
    if given and type(instructions := response.data.get("instructions")) is str and instructions:
        given.insert(0, SystemMessage(response.need("instructions", str)))
    messages = read_items(response.each("output"), issuer, one_turn=True, later=later)
    turns = [(index, turn) for index, turn in enumerate(messages) if isinstance(turn, AIMessage)]
    index, turn = turns[-1] if turns else (len(messages), AIMessage())
    response.ignore("object")
    joined = "".join([part.text for part in turn.parts if isinstance(part, Text)])
    if (said := response.data.get("output_text")) in (turn.text, joined):
        response.ignore("output_text")
    elif type(said) is str and not joined:  # A log that kept the answer only there.
        turn = attrs.evolve(turn, parts=[*turn.parts, Text(response.need("output_text", str))])
    error, status = response.take("error", object), response.data.get("status")
    turn = attrs.evolve(
        turn,
        id=response.take("id", str) or None,
        model=model,
        usage=read_usage(response.child("usage"), "input_tokens", "output_tokens"),
        finish_reason="error" if error else _finish_reason(response, turn),
    )
    if aside := response.rest():
        turn = attrs.evolve(turn, extras=extras_for(context.format, turn.extras, aside=aside))
    messages[index : index + 1] = [turn]
    if turn.finish_reason == "error":
        context.note("problem", "stream-error", "the service reported an error", error, at=turn)
    elif cut_off:
        context.note("problem", "stream-cut-off", "the stream ends before its response", at=turn)
    elif status in ("queued", "in_progress"):
        context.note("problem", "content-missing", "the response isn't finished", status, at=turn)
    if given and is_continued(response.data):
        context.note("problem", "content-missing", "the server holds what came before this input")
    return given + messages


def _finish_reason(response: Fields, turn: AIMessage) -> Any:
    status = response.take("status", str)
    if status == "completed":
        return "tool_calls" if turn.tool_calls else "stop"
    if status == "failed":
        return "error"
    if status == "incomplete":
        details = response.child("incomplete_details")
        if reason := _INCOMPLETE.get(str(details.data.get("reason"))):
            details.ignore("reason")
            return reason
    if status in (None, "", "queued", "in_progress"):
        return None
    response.leave("status", status)
    return "other"
