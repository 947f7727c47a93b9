"""A response and the turn that it holds, both ways."""

from collections.abc import Mapping
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, ReadContext, ToolCall, Usage, WriteContext
from dragoman.toolkit import Fields, derived_extras, merge_objects, to_time, without_nulls

from ..common import refuse_history
from .blocks import Block, write_block
from .citations import write_grounding
from .contents import TURNS, history_of, read_content
from .detect import ISSUER
from .grounding import add_grounding
from .spelling import Spelling, in_camel_case

HISTORY = "automaticFunctionCallingHistory"

_FILTERED = """SAFETY RECITATION BLOCKLIST PROHIBITED_CONTENT SPII IMAGE_SAFETY IMAGE_RECITATION
    IMAGE_PROHIBITED_CONTENT MODEL_ARMOR""".split()
_FAILED = """MALFORMED_FUNCTION_CALL MALFORMED_RESPONSE MISSING_THOUGHT_SIGNATURE
    TOO_MANY_TOOL_CALLS UNEXPECTED_TOOL_CALL""".split()
# The numbers are how the older SDKs spell the first few.
_FINISH_REASONS: dict[Any, str | None] = {
    **dict.fromkeys((None, "", 0, "FINISH_REASON_UNSPECIFIED")),
    **dict.fromkeys(("STOP", 1), "stop"),
    **dict.fromkeys(("MAX_TOKENS", 2), "length"),
    **dict.fromkeys((*_FILTERED, 3, 4), "content_filter"),
    **dict.fromkeys(_FAILED, "error"),
}
_WRITTEN_REASONS: dict[str | None, str] = {
    "stop": "STOP",
    "tool_calls": "STOP",
    "length": "MAX_TOKENS",
    "content_filter": "SAFETY",
    "other": "OTHER",
}


def read_outcome(response: Fields, candidate: Fields, spelling: Spelling) -> dict[str, Any]:
    """An `AIMessage`'s `model`, `usage` and `finish_reason`, which for `STOP` is always `stop`.

    A reason that says more than the canonical one is left in `candidate`. The count of
    tools' results is left in `response`, although `usage` includes it.
    """
    key = spelling.find(candidate, "finishReason")
    reason = candidate.data.get(key)
    if reason is not None and type(reason) not in (str, int):
        candidate.fail("expected a string", key)
    if reason in ("STOP", "MAX_TOKENS"):
        candidate.ignore(key)
    counts = response.child(spelling.find(response, "usageMetadata"))
    given = counts.take(spelling.find(counts, "promptTokenCount"), int)
    made = counts.take(spelling.find(counts, "candidatesTokenCount"), int)
    cached = counts.take(spelling.find(counts, "cachedContentTokenCount"), int)
    if (thought := counts.take(spelling.find(counts, "thoughtsTokenCount"), int)) is not None:
        made = (made or 0) + thought
    key = spelling.find(counts, "toolUsePromptTokenCount")
    if (fetched := counts.take(key, int)) is not None:
        counts.leave(key, fetched)
        given = (given or 0) + fetched
    usage = Usage(given, output_tokens=made, cached_tokens=cached, reasoning_tokens=thought)
    return {
        "model": response.take(spelling.find(response, "modelVersion"), str) or None,
        "usage": None if (given, made, cached) == (None, None, None) else usage,
        "finish_reason": _FINISH_REASONS.get(reason, "other"),
    }


def read_whole_response(data: Any, context: ReadContext) -> Conversation:
    return read_response(Fields(in_camel_case(data), context))


def read_response(response: Fields) -> Conversation:
    """`response` is in camelCase."""
    context = response.context
    refuse_history(response)
    history, messages = read_earlier(response), read_answer(response)
    if error := failure_of(response.data):
        context.note(
            "problem", "stream-error", "the service reported an error", error, at=messages[0]
        )
    return Conversation([*history, *messages], extras=derived_extras(context))


def read_earlier(response: Fields) -> list[Message]:
    """The calls that the SDK ran itself on the way to this answer, and what came before them."""
    turns = [TURNS.read(item, ISSUER) for item in response.each(HISTORY)]
    return history_of(turns, response.context.format)


def failure_of(response: Block) -> Any:
    """The error that a response reports, if any. Its candidates have been checked."""
    first = (response.get("candidates") or [{}])[0]
    has_failed = first.get("finishReason") in _FAILED
    return response.get("error") or (
        has_failed and (first.get("finishMessage") or first["finishReason"])
    )


def read_answer(response: Fields, *, has_calls: bool = False) -> list[Message]:
    """The first candidate's turn, and any results that follow it there.

    `has_calls` is for a stream, whose parts aren't in `response`.
    """
    context = response.context
    first, *others = response.each("candidates") or [Fields({}, response, "candidates", 0)]
    content = Fields(first.take("content", dict) or {}, first, "content")
    content.data = {**content.data, "role": "model"}
    messages: list[Message] = read_content(content)
    if not isinstance(turn := messages[0], AIMessage):
        content.fail("expected the model's turn, found a function's response", "parts")
    outcome = read_outcome(response, first, Spelling())
    if response.take("error", object):
        outcome["finish_reason"] = "error"
    elif response.child("promptFeedback").data.get("blockReason"):
        outcome["finish_reason"] = "content_filter"
    elif outcome["finish_reason"] == "stop" and (has_calls or ToolCall in map(type, turn.parts)):
        outcome["finish_reason"] = "tool_calls"
    parts, id = add_grounding(turn.parts, first), response.take("responseId", str)
    if time := to_time(response.data.get("createTime")):
        outcome["time"] = time
        response.ignore("createTime")
    first.ignore("index")
    response.ignore("parsed", "sdkHttpResponse")  # A copy of the text, and the transport's headers.
    response.child("usageMetadata").ignore("totalTokenCount")
    extras = content.extras(merge_objects(response.rest(), first.rest()))
    messages[0] = turn = attrs.evolve(turn, parts=parts, id=id or None, **outcome, extras=extras)
    if others:
        note, value = "only the first candidate was read", [other.data for other in others]
        context.note("content", "choices-dropped", note, value, at=turn)
    return messages


def write_outcome(turn: AIMessage, context: WriteContext) -> Block:
    """The reverse of `read_outcome`, in camelCase. It takes what it writes."""
    context.take(turn, "model", "usage")
    if reason := _WRITTEN_REASONS.get(turn.finish_reason):
        context.take(turn, "finish_reason")
    else:
        context.omit(turn, "finish_reason")
    counts = turn.usage and _write_counts(turn.usage, context.hints(turn), context)
    return without_nulls(
        {"modelVersion": turn.model, "finishReason": reason, "usageMetadata": counts}
    )


def _write_counts(usage: Usage, hints: Mapping[str, Any], context: WriteContext) -> Block:
    """Thoughts and tools' results are counted apart. The hints give counts that extras hold."""
    context.take(usage, "cached_tokens", "reasoning_tokens")
    context.omit(usage, "cache_write_tokens")
    given, made, thought = usage.input_tokens, usage.output_tokens, usage.reasoning_tokens
    if made is not None and thought is not None:
        thought = min(thought, made)
    apart = hints.get("thoughts") if thought is None else thought
    if made is not None and apart is not None:
        made = max(made - apart, 0) or (0 if hints.get("zero") else None)
    if given is not None and hints.get("fetched") is not None:
        given = max(given - hints["fetched"], 0) or (None if hints.get("no_prompt") else 0)
    counts = {
        "promptTokenCount": given,
        "cachedContentTokenCount": usage.cached_tokens,
        "candidatesTokenCount": made,
        "thoughtsTokenCount": thought,
    }
    return without_nulls(counts)


def write_response(turn: AIMessage, context: WriteContext) -> Block:
    blocks = [(part, write_block(part, context)) for part in turn.parts]
    written = [(part, block) for part, block in blocks if block is not None]
    grounding = write_grounding([part for part, _ in written], context, by_part=True)
    return with_ending(chunk_of(turn, [block for _, block in written]), turn, grounding, context)


def chunk_of(turn: AIMessage, parts: list[Block]) -> Block:
    """A response with these parts. The SDK's chat forgets a turn that has a chunk without any."""
    content = {"role": "model", "parts": parts or [{"text": ""}]}
    time = turn.time and turn.time.isoformat().replace("+00:00", "Z")
    head = {"modelVersion": turn.model, "responseId": turn.id, "createTime": time}
    return {"candidates": [{"content": content, "index": 0}], **without_nulls(head)}


def with_ending(response: Block, turn: AIMessage, grounding: Block, context: WriteContext) -> Block:
    """A whole response or a stream's last chunk, with all that only the end of a turn tells."""
    context.take(turn, "id", "time")
    outcome = write_outcome(turn, context)
    reason = outcome.pop("finishReason", "OTHER" if turn.finish_reason else "STOP")
    response["candidates"][0] |= {"finishReason": reason, **grounding}
    if usage := turn.usage:
        total = (usage.input_tokens or 0) + (usage.output_tokens or 0)
        outcome["usageMetadata"]["totalTokenCount"] = total
    return response | outcome
