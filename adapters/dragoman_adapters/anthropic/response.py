"""A response, which holds one turn, both ways."""

from typing import Any

from dragoman import (
    AIMessage,
    Conversation,
    Media,
    Message,
    Part,
    ReadContext,
    Reasoning,
    Usage,
    WriteContext,
)
from dragoman.toolkit import Fields, derived_extras, extras_for, leftovers_of

from ..common import issuer_of
from ..common.block_turns import Block
from ..common.block_turns.replies import input_counts, is_empty, stop_reason
from .blocks import BLOCKS
from .detect import ISSUER

_FINISH_REASONS: dict[str | None, Any] = {
    None: None,
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "tool_use": "tool_calls",
    "refusal": "content_filter",
    "schema_enforcement_failed": "error",
    "server_timeout": "error",
}
_INPUT = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_COUNTS = (*_INPUT, "output_tokens")
_SAID_AT_THE_END = ("stop_sequence", "stop_details", "container")
INCOMPLETE = "the service marked these blocks as unfinished, and they weren't read"


def read_response(response: Fields) -> AIMessage:
    response.ignore("type", "role")
    model = response.take("model", str)
    issuer = issuer_of(model, ISSUER)
    path = f"{response.path}.content".lstrip(".")
    parts = BLOCKS.read_all(response.need("content", list), response.context, path, issuer)
    incomplete = response.take("incomplete_content", list)
    reason = response.take("stop_reason", str)
    finish_reason = finish_reason_of(reason)
    id, usage = response.take("id", str), read_usage(response.child("usage"))
    response.refuse_strays()
    aside = response.rest()
    if finish_reason in ("other", "error"):
        aside["stop_reason"] = reason
    turn = AIMessage(
        parts,
        id=id,
        model=model,
        usage=usage,
        finish_reason=finish_reason,
        extras=response.extras(aside),
    )
    if incomplete:
        response.context.note("content", "incomplete-dropped", INCOMPLETE, incomplete, at=turn)
    return turn


def answered(messages: list[Message], context: ReadContext) -> Conversation:
    """A conversation made of responses. Its signatures are from whoever made the last."""
    models = [message.model for message in messages if isinstance(message, AIMessage)]
    issuer = issuer_of(next(filter(None, reversed(models)), None), ISSUER)
    hints = {"issuer": issuer} if issuer != ISSUER else {}
    return Conversation(
        messages, extras=extras_for(context.format, derived_extras(context), hints=hints)
    )


def finish_reason_of(stop_reason: str | None) -> Any:
    """The `finish_reason` for a message's `stop_reason`."""
    return _FINISH_REASONS.get(stop_reason, "other")


def read_usage(usage: Fields) -> Usage | None:
    """The counts in a message's `usage`, with the cache's tokens as part of the input."""
    counts = [usage.take(key, int) for key in _COUNTS]
    # The totals leave out what it took to summarise the history.
    if type(steps := usage.data.get("iterations")) is list:
        compactions = [s for s in steps if type(s) is dict and s.get("type") == "compaction"]
        for at, key in enumerate(_COUNTS):
            if more := [count for step in compactions if type(count := step.get(key)) is int]:
                counts[at] = (counts[at] or 0) + sum(more)
    fresh, cached, stored, written = counts
    if fresh is None and written is None:
        return None
    details = (
        usage.child("output_tokens_details") if "output_tokens_details" in usage.data else None
    )
    return Usage(
        None if fresh is None else fresh + (cached or 0) + (stored or 0),
        output_tokens=written,
        cached_tokens=cached,
        cache_write_tokens=stored,
        reasoning_tokens=details.take("thinking_tokens", int) if details else None,
    )


def write_response(conversation: Conversation, context: WriteContext) -> Block:
    (turn,) = conversation.messages
    assert isinstance(turn, AIMessage)
    context.take(turn, "id", "model")
    content = [block for part in turn.parts if (block := reply_block(part, context))]
    usage = usage_of(turn, context)
    return {**head_of(turn), "content": content, **ending(turn, context), "usage": usage}


def reply_block(part: Part, context: WriteContext) -> Block | None:
    """A reply holds no media. Unlike a request, it may hold thinking that isn't signed."""
    if isinstance(part, Media) or is_empty(part):
        return None
    if isinstance(part, Reasoning) and not part.signature:
        return context.restore(
            part, {"type": "thinking", "thinking": part.text, "signature": ""}
        ) | {"signature": ""}
    return BLOCKS.write(part, context)


def head_of(turn: AIMessage) -> Block:
    return {
        "id": turn.id or "msg_0",
        "type": "message",
        "role": "assistant",
        "model": turn.model or "",
    }


def ending(turn: AIMessage, context: WriteContext) -> Block:
    reason = stop_reason(turn, "stop_reason", _FINISH_REASONS, context)
    given = leftovers_of(turn, context.format, aside=True)
    if _FINISH_REASONS.get(reason) == "error" and reason != given.get("stop_reason"):
        context.omit(turn, "finish_reason")  # No reason stands for errors at large.
        reason = None
    said = {key: given[key] for key in _SAID_AT_THE_END if given.get(key)}
    context.take(turn, *[f"{context.format}.{key}" for key in said])
    if reason == "end_turn" and "stop_sequence" in said:
        reason = "stop_sequence"
    return {"stop_reason": reason, "stop_sequence": None, **said}


def usage_of(turn: AIMessage, context: WriteContext) -> Block:
    """Clients need both counts, so those that the source didn't give are 0."""
    if (usage := turn.usage) is None:
        return {"input_tokens": 0, "output_tokens": 0}
    context.take(turn, "usage")
    context.take(usage, "reasoning_tokens")
    counts = input_counts(usage, _INPUT, context) | {"output_tokens": usage.output_tokens or 0}
    if usage.reasoning_tokens is not None:
        counts["output_tokens_details"] = {"thinking_tokens": usage.reasoning_tokens}
    return counts
