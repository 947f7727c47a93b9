"""Requests, responses and lists of items. Only requests and lists are written."""

from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    ReadContext,
    SystemMessage,
    Text,
    WriteContext,
)
from dragoman.toolkit import Fields, extras_for, read_tools, with_tools

from ..common import issuer_of, read_usage, refuse_history
from .calls import TOOLS
from .kinds import SETTINGS
from .turns import read_items, write_items

_INCOMPLETE: dict[str, Any] = {"max_output_tokens": "length", "content_filter": "content_filter"}


def read_list(data: Any, context: ReadContext) -> Conversation:
    return Conversation(read_items(context.each(data)))


def read_page(data: Any, context: ReadContext) -> Conversation:
    """One page of the items of a stored conversation or response."""
    page = Fields(data, context)
    messages = read_items(page.each("data"))
    page.ignore("object")
    if page.take("has_more", bool):
        context.note("problem", "content-missing", "this is one page of a longer list")
    return Conversation(messages, extras=page.extras(page.rest(), derived=True))


def read_request(data: Any, context: ReadContext) -> Conversation:
    if type(data) is not dict:  # References to stored items have neither a type nor a role.
        return read_list(data, context)
    request = Fields(data, context)
    messages: list[Message] = []
    if instructions := request.take("instructions", str):
        hinted = extras_for(context.format, hints={"instructions": True})
        messages.append(SystemMessage(instructions, extras=hinted))
    continued = _is_continued(data)
    if data.get("input") is None and not (continued or instructions):
        request.need("input", list)
    messages += _read_input(request, "input", issuer_of(data.get("model"), "openai"))
    request.absent(input=[])
    tools, places = read_tools(request, TOOLS.read)
    metadata = request.columns(SETTINGS)
    extras = request.extras(
        tool_places=places,
        text_input=type(data.get("input")) is str,
        continued=continued,
    )
    return Conversation(messages, tools=tools, metadata=metadata, extras=extras)


def _is_continued(request: dict[str, Any]) -> bool:
    """Whether the server holds a part of the conversation. A `prompt` that is text is a column."""
    has_prompt = type(request.get("prompt")) is dict and request["prompt"]
    return bool(request.get("previous_response_id") or request.get("conversation") or has_prompt)


def _read_input(owner: Fields, key: str, issuer: str) -> list[Message]:
    """The messages under a key that holds a list of items, or a string for the user's words."""
    if type(owner.data.get(key)) is str:
        text = owner.take(key, str)
        return [HumanMessage(text)] if text else []
    return read_items(owner.each(key), issuer)


def write(conversation: Conversation, context: WriteContext) -> Any:
    messages = conversation.messages
    if context.shape == "messages":
        return write_items(messages, context)
    request: dict[str, Any] = {}
    if messages and _is_instructions(messages[0], context):
        request["instructions"] = context.text(messages[0])
        messages = messages[1:]
    items = request["input"] = write_items(messages, context)
    hints = context.hints(conversation)
    if hints.get("text_input") and len(items) == 1:
        text = items[0].get("content")
        if type(text) is str and items[0] == {"role": "user", "content": text}:
            request["input"] = text
    context.restore(conversation, request)
    tools = TOOLS.write_all(conversation.tools, context)
    return with_tools(request, tools, hints.get("tool_places", ()))


def _is_instructions(message: Message, context: WriteContext) -> bool:
    is_marked = context.hints(message).get("instructions") and message.role == "system"
    return bool(is_marked) and all(type(part) is Text for part in message.parts)


def read_answer(data: Any, context: ReadContext) -> Conversation:
    """A response on its own. Its echo of the tools counts only where its input is there too."""
    response = Fields(data, context)
    tools = read_tools(response, TOOLS.read)[0] if data.get("input") else ()
    return Conversation(read_response(response), tools=tools, extras=response.extras(derived=True))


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
    given = _read_input(response, "input", issuer)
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
    if given and _is_continued(response.data):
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
