"""An interaction, which is a response, both ways."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, HumanMessage, ReadContext, Usage, WriteContext
from dragoman.toolkit import Fields, derived_extras, to_time, without_nulls

from .blocks import Block
from .steps import read_history, read_input, write_parts

_UNFINISHED = ("in_progress", "queued")
_FINISH_REASONS: dict[str | None, Any] = {
    **dict.fromkeys((None, *_UNFINISHED)),
    "completed": "stop",
    "requires_action": "tool_calls",
    "incomplete": "length",
    "failed": "error",
}
_STATUSES: dict[str | None, str] = {
    "length": "incomplete",
    "content_filter": "incomplete",
    "error": "failed",
}


def read_response(data: Any, context: ReadContext) -> Conversation:
    response = Fields(data, context)
    messages = read_history(step for step in response.each("steps") if not is_empty(step.data))
    if data.get("input") and not (messages and isinstance(messages[0], HumanMessage)):
        messages[:0] = read_input(response)
    last = messages.pop() if messages and isinstance(messages[-1], AIMessage) else AIMessage()
    turn = attrs.evolve(read_outcome(response), parts=last.parts)
    if turn.finish_reason == "error":
        said = "the service reported an error"
        context.note("problem", "stream-error", said, response.take("errors", object), at=turn)
    elif data.get("status") in _UNFINISHED:
        context.note("problem", "stream-cut-off", "this interaction hasn't ended yet", at=turn)
    return Conversation([*messages, turn], extras=derived_extras(context, response.rest()))


def is_empty(step: Block) -> bool:
    return [key for key, value in step.items() if value] == ["type"]


def read_outcome(response: Fields) -> AIMessage:
    """The model's turn, without its parts."""
    # The SDK adds these copies of what the steps hold.
    response.ignore("object", "output_text", "output_image", "output_audio", "output_video")
    reason = _FINISH_REASONS.get(status := response.take("status", str), "other")
    if reason == "other":
        response.leave("status", status)
    if time := to_time(response.data.get("created")):
        response.ignore("created")
    id, model = response.take("id", str), response.take("model", str)
    usage = _read_usage(response.child("usage"))
    return AIMessage(
        id=id or None, model=model or None, time=time, usage=usage, finish_reason=reason
    )


def _read_usage(usage: Fields) -> Usage | None:
    """Thoughts are counted apart from the output, and what tools fetched apart from the input."""
    usage.ignore("total_tokens")
    given, fetched, made, thought, cached = (
        usage.take(f"total_{kind}_tokens", int)
        for kind in ("input", "tool_use", "output", "thought", "cached")
    )
    if given is None and made is None:
        return None
    if fetched:
        usage.leave("total_tool_use_tokens", fetched)
    return Usage(
        (given or 0) + fetched if fetched else given,
        output_tokens=(made or 0) + thought if thought else made,
        cached_tokens=cached,
        reasoning_tokens=thought,
    )


def write_response(turn: AIMessage, context: WriteContext) -> Block:
    return write_outcome(turn, context) | {"steps": write_parts(turn.parts, context)}


def head_of(turn: AIMessage, status: str) -> Block:
    created = turn.time and turn.time.isoformat().replace("+00:00", "Z")
    head = {"id": turn.id or "", "object": "interaction", "status": status}
    return head | without_nulls({"model": turn.model, "created": created})


def write_outcome(turn: AIMessage, context: WriteContext) -> Block:
    context.take(turn, "id", "model", "time", "usage")
    status = _STATUSES.get(
        turn.finish_reason, "requires_action" if turn.tool_calls else "completed"
    )
    if _FINISH_REASONS[status] == turn.finish_reason:
        context.take(turn, "finish_reason")
    if (usage := turn.usage) is None:
        return head_of(turn, status)
    context.take(usage, "cached_tokens", "reasoning_tokens")
    given, made = usage.input_tokens, usage.output_tokens
    counts = {
        "total_input_tokens": given,
        "total_cached_tokens": usage.cached_tokens,
        "total_output_tokens": made and max(made - (usage.reasoning_tokens or 0), 0),
        "total_thought_tokens": usage.reasoning_tokens,
        "total_tokens": (given or 0) + (made or 0),
    }
    return head_of(turn, status) | {"usage": without_nulls(counts)}
