"""A response and the one turn that it holds, both ways."""

from typing import Any

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    ReadContext,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    Usage,
    WriteContext,
)
from dragoman.toolkit import (
    Fields,
    derived_extras,
    hints_of,
    leftovers_of,
    merge_objects,
    to_time,
    without_nulls,
)

from ..common import read_usage, write_usage
from .blocks import read_block
from .calls import CALLS
from .citations import add_sources
from .messages import read_message
from .signatures import detail_of, is_in_call, signed_beside, with_ids_unpacked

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
    return Conversation([read_answer(Fields(data, context))], extras=derived_extras(context))


def read_answer(response: Fields) -> AIMessage:
    context = response.context
    choices = _whole_choices(response)
    if not choices:
        response.fail("expected at least one choice", "choices")
    choice = choices[0]
    choice.ignore("index")
    response.ignore("object")
    message = choice.one("message")
    message.ignore("role")
    own = {key: value for key, value in message.data.items() if key not in _APART}
    said = read_message(Fields({**own, "role": "assistant"}, message))
    (said,) = with_ids_unpacked([said], context.format)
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
        time=to_time(response.take("created", object)),
        usage=_usage(response, choice),
        finish_reason="error" if error else finish_reason,
    )
    aside = merge_objects(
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
    return turn


def _whole_choices(response: Fields) -> list[Fields]:
    """Some gateways spread one turn over choices that have no distinct `index`."""
    choices = response.each("choices")
    if len(choices) < 2 or len({str(choice.data.get("index")) for choice in choices}) > 1:
        return choices
    whole: dict[str, Any] = {}
    for message in [choice.one("message").data for choice in choices]:
        for key, value in message.items():
            earlier = whole.get(key)
            if key != "role" and earlier and type(earlier) is type(value) in (str, list):
                value = earlier + "\n" + value if type(value) is str and value else earlier + value
            whole[key] = value or earlier
    given = {key: value for choice in choices for key, value in without_nulls(choice.data).items()}
    return [Fields(given | {"message": whole}, response, "choices", 0)]


def _usage(response: Fields, choice: Fields) -> Usage | None:
    """In a stream, Moonshot puts the counts on the choice, and Groq under a key of its own."""
    owner = response
    if not response.data.get("usage"):
        if type(choice.data.get("usage")) is dict:
            owner = choice
        elif type(response.data.get("x_groq")) is dict:
            owner = response.child("x_groq")
    return read_usage(owner.child("usage"), "prompt_tokens", "completion_tokens")


def write_response(conversation: Conversation, context: WriteContext) -> dict[str, Any]:
    """A reply also has the keys in which gateways give reasoning and signatures."""
    (turn,) = conversation.messages
    assert isinstance(turn, AIMessage)
    context.take(turn, "id", "model", "time")
    context.omit(turn, "name")
    of: dict[type, list[Any]] = {
        cls: [part for part in turn.parts if type(part) is cls] for cls in _WRITTEN
    }
    for part in (*of[Text], *of[Refusal], *[each for each in of[Reasoning] if each.text]):
        context.take(part)
    detailed = signed_beside(turn.parts)
    if detailed or any(thought.signature for thought in of[Reasoning]):
        detailed = [*of[Reasoning], *detailed]  # All, so that `reasoning_content` only echoes.
    further = {
        "annotations": annotations_of(turn, context),
        "reasoning_content": "".join([thought.text for thought in of[Reasoning]]),
        "reasoning_details": [detail_of(part, n, context) for n, part in enumerate(detailed)],
        "tool_calls": [_call(call, context) for call in of[ToolCall]],
    }
    message = {
        "role": "assistant",
        "content": _said(turn) or None,
        "refusal": AIMessage(of[Refusal]).text or None,
        **{key: value for key, value in further.items() if value},
    }
    choice = {"index": 0, "message": message, "finish_reason": finish_reason_of(turn, context)}
    usage = without_nulls({"usage": usage_of(turn, context)})
    return {**head_of(turn, "chat.completion"), "choices": [choice], **usage}


_WRITTEN: tuple[Any, ...] = (Text, Refusal, Reasoning, ToolCall)


def _said(turn: AIMessage) -> str:
    return AIMessage([part for part in turn.parts if not isinstance(part, Refusal)]).text


def _call(call: ToolCall, context: WriteContext) -> dict[str, Any]:
    out = CALLS.write(call, context) or {}
    if is_in_call(call):
        out["extra_content"] = {"google": {"thought_signature": context.signature(call)}}
    return out


def annotations_of(turn: AIMessage, context: WriteContext) -> list[dict[str, Any]]:
    """The texts' sources that have an address, with their places in the joined text."""
    annotations, whole, end = [], _said(turn), 0
    for text in [part for part in turn.parts if isinstance(part, Text)]:
        start = max(whole.find(text.text, end), 0)
        end = start + len(text.text)
        if text.citations and all(citation.url for citation in text.citations):
            context.take(text, "citations")
            for citation in text.citations:
                cited = {
                    "url": citation.url,
                    "title": citation.title or "",
                    "content": citation.text,
                    "start_index": start + (citation.start or 0),
                    "end_index": end if citation.end is None else start + citation.end,
                }
                annotations.append({"type": "url_citation", "url_citation": without_nulls(cited)})
    return annotations


def head_of(turn: AIMessage, kind: str) -> dict[str, Any]:
    created = int(turn.time.timestamp()) if turn.time else 0
    return {
        "id": turn.id or "chatcmpl-0",
        "object": kind,
        "created": created,
        "model": turn.model or "",
    }


def finish_reason_of(turn: AIMessage, context: WriteContext) -> str:
    reason = turn.finish_reason
    if reason in ("length", "content_filter", "stop", "tool_calls"):
        context.take(turn, "finish_reason")
    if reason in ("length", "content_filter"):
        return str(reason)
    if reason == "error":  # No reason says so, and this one at least says that it is unfinished.
        return "length"
    return "tool_calls" if turn.tool_calls else "stop"


def usage_of(turn: AIMessage, context: WriteContext) -> dict[str, Any] | None:
    if turn.usage is None:
        return None
    context.take(turn, "usage")
    return write_usage(turn.usage, "prompt_tokens", "completion_tokens", context)
