"""Reads a response as the turn that it holds."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, ToolCall, Usage
from dragoman.toolkit import Fields, merged

from ..common import refuse_history
from .contents import TURNS, history_of, read_content
from .detect import ISSUER
from .grounding import add_grounding
from .spelling import Spelling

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


def read_outcome(response: Fields, candidate: Fields, spelling: Spelling) -> dict[str, Any]:
    """An `AIMessage`'s `model`, `usage` and `finish_reason`, which for `STOP` is always `stop`.

    A reason that says more than the canonical one is left in `candidate`. The counts of
    thoughts and of tools' results are left in `response`, although `usage` includes them.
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
    key = spelling.find(counts, "thoughtsTokenCount")
    if (thought := counts.take(key, int)) is not None:
        counts.leave(key, thought)
        made = (made or 0) + thought
    key = spelling.find(counts, "toolUsePromptTokenCount")
    if (fetched := counts.take(key, int)) is not None:
        counts.leave(key, fetched)
        given = (given or 0) + fetched
    return {
        "model": response.take(spelling.find(response, "modelVersion"), str) or None,
        "usage": None if given is None and made is None else Usage(given, output_tokens=made),
        "finish_reason": _FINISH_REASONS.get(reason, "other"),
    }


def read_response(response: Fields) -> Conversation:
    """`response` is in camelCase."""
    context = response.context
    refuse_history(response)
    # The SDK ran these calls itself, on the way to this answer.
    history = history_of(
        [TURNS.read(item, ISSUER) for item in response.each(HISTORY)], context.format
    )
    first, *others = response.each("candidates") or [Fields({}, response, "candidates", 0)]
    content = Fields(first.take("content", dict) or {}, first, "content")
    content.data = {**content.data, "role": "model"}
    messages: list[Message] = read_content(content)
    if not isinstance(turn := messages[0], AIMessage):
        content.fail("expected the model's turn, found a function's response", "parts")
    outcome = read_outcome(response, first, Spelling())
    error = response.take("error", object)
    if outcome["finish_reason"] == "error":
        error = error or first.data.get("finishMessage") or first.data["finishReason"]
    if error:
        outcome["finish_reason"] = "error"
    elif response.child("promptFeedback").data.get("blockReason"):
        outcome["finish_reason"] = "content_filter"
    elif outcome["finish_reason"] == "stop" and any(type(p) is ToolCall for p in turn.parts):
        outcome["finish_reason"] = "tool_calls"
    parts, id = add_grounding(turn.parts, first), response.take("responseId", str)
    first.ignore("index")
    response.ignore("parsed", "sdkHttpResponse")  # A copy of the text, and the transport's headers.
    response.child("usageMetadata").ignore("totalTokenCount")
    extras = content.extras(merged(response.rest(), first.rest()))
    messages[0] = turn = attrs.evolve(turn, parts=parts, id=id or None, **outcome, extras=extras)
    if error:
        context.note("problem", "stream-error", "the service reported an error", error, at=turn)
    if others:
        note, value = "only the first candidate was read", [other.data for other in others]
        context.note("content", "choices-dropped", note, value, at=turn)
    return Conversation([*history, *messages], extras=response.extras(derived=True))
