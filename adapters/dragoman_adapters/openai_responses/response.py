"""Reads a response."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, ReadContext, SystemMessage, Text
from dragoman.toolkit import Fields, extras_for, to_time

from ..common import issuer_of, read_usage, refuse_history
from .documents import is_continued, read_input
from .kinds import INCOMPLETE, KEYWORDS
from .tools import read_definitions
from .turns import read_items


def read_response(data: Any, context: ReadContext) -> Conversation:
    """Its output, after its input if a log has put that beside it.

    Its echo of the instructions and tools counts only where its input is there too.
    """
    response = Fields(data, context)
    tools = read_definitions(response)[0] if data.get("input") else ()
    issuer = issuer_of(data.get("model"), "openai")
    refuse_history(response)
    given: list[Message] = read_input(response, "input", issuer)
    if given and type(instructions := data.get("instructions")) is str and instructions:
        given.insert(0, SystemMessage(response.need("instructions", str)))
    messages = read_items(response.each("output"), issuer, one_turn=True)
    turns = [(index, turn) for index, turn in enumerate(messages) if isinstance(turn, AIMessage)]
    index, turn = turns[-1] if turns else (len(messages), AIMessage())
    error, status = response.take("error", object), data.get("status")
    turn = with_outcome(turn, response, bool(turn.tool_calls))
    messages[index : index + 1] = [turn]
    if turn.finish_reason == "error":
        context.note("problem", "stream-error", "the service reported an error", error, at=turn)
    elif status in ("queued", "in_progress"):
        context.note("problem", "content-missing", "the response isn't finished", status, at=turn)
    if given and is_continued(data):
        context.note("problem", "content-missing", "the server holds what came before this input")
    return Conversation(given + messages, tools=tools, extras=response.extras(derived=True))


def with_outcome(turn: AIMessage, response: Fields, has_calls: bool) -> AIMessage:
    """The turn with all that the response says beside its output.

    What is left of it, mostly an echo of the request's settings, is set aside.
    """
    response.ignore("object")
    joined = "".join([part.text for part in turn.parts if isinstance(part, Text)])
    if (said := response.data.get("output_text")) in (turn.text, joined):
        response.ignore("output_text")
    elif type(said) is str and not joined:  # A log that kept the answer only there.
        turn = attrs.evolve(turn, parts=[*turn.parts, Text(response.need("output_text", str))])
    time = to_time(response.data.get("created_at") or None)
    if time or not response.data.get("created_at"):
        response.ignore("created_at")
    turn = attrs.evolve(
        turn,
        id=response.take("id", str) or None,
        model=response.take("model", str) or None,
        time=time,
        usage=read_usage(response.child("usage"), "input_tokens", "output_tokens"),
        finish_reason="error"
        if response.data.get("error")
        else _finish_reason(response, has_calls),
    )
    if aside := response.rest():
        hints = {"request_keys": sorted(KEYWORDS & aside.keys())}
        extras = extras_for(response.context.format, turn.extras, hints=hints, aside=aside)
        turn = attrs.evolve(turn, extras=extras)
    return turn


def _finish_reason(response: Fields, has_calls: bool) -> Any:
    status = response.take("status", str)
    if status == "completed":
        return "tool_calls" if has_calls else "stop"
    if status == "failed":
        return "error"
    if status == "incomplete":
        details = response.child("incomplete_details")
        if reason := INCOMPLETE.get(str(details.data.get("reason"))):
            details.ignore("reason")
            return reason
    if status in (None, "", "queued", "in_progress"):
        return None
    response.leave("status", status)
    return "other"
