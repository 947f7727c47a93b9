"""What generators record in an answer's `meta`, both ways: model, finish reason and usage."""

from typing import Any

from dragoman import AIMessage, Part, Refusal, ToolMessage, Usage, WriteContext
from dragoman.toolkit import Fields

from ..common import Counts

_FINISH_REASONS: dict[str, Any] = {
    "stop": "stop",
    "end_turn": "stop",
    "length": "length",
    "max_tokens": "length",
    "tool_calls": "tool_calls",
    "tool_use": "tool_calls",
    "content_filter": "content_filter",
    "error": "error",
}
# Each generator passes on its provider's names.
_COUNTS = Counts(
    cached_tokens="""prompt_tokens_details.cached_tokens input_tokens_details.cached_tokens
        cache_read_input_tokens cached_content_token_count""",
    cache_write_tokens="""prompt_tokens_details.cache_write_tokens cache_creation_input_tokens
        input_tokens_details.cache_write_tokens cache_write_input_tokens""",
    reasoning_tokens="""completion_tokens_details.reasoning_tokens thoughts_token_count
        output_tokens_details.reasoning_tokens""",
    cost="cost",
)
_INPUT_APART = (
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "cache_write_input_tokens",
    "tool_use_prompt_token_count",
)


def read_meta(meta: Fields, items: list[Part | ToolMessage]) -> dict[str, Any]:
    """`meta` is the user's own too, so a known key may hold anything."""
    if not meta.data:
        return {}
    meta.spelling("index")
    fields: dict[str, Any] = {}
    if type(meta.data.get("model")) is str:
        fields["model"] = meta.take("model", str)
    if type(reason := meta.data.get("finish_reason")) is str and reason:
        fields["finish_reason"] = _FINISH_REASONS.get(reason, "other")
        if reason == fields["finish_reason"]:
            meta.ignore("finish_reason")
    if type(meta.data.get("usage")) is dict:
        fields["usage"] = _read_usage(meta.child("usage"))
    if type(refusal := meta.data.get("refusal")) is str and refusal:
        meta.ignore("refusal")
        items.append(Refusal(refusal, extras=Fields({}, meta).extras(in_meta=True)))
    return fields


def write_meta(message: AIMessage, context: WriteContext) -> dict[str, Any]:
    meta: dict[str, Any] = {"model": message.model} if message.model else {}
    if usage := message.usage:
        is_new = context.hints(usage).get("input_output")
        keys = ("input", "output") if is_new else ("prompt", "completion")
        apart = context.hints(usage).get("apart", (0, 0))
        counts = zip(keys, (usage.input_tokens, usage.output_tokens), apart, strict=True)
        meta["usage"] = {f"{key}_tokens": n - less for key, n, less in counts if n is not None}
        _COUNTS.write(usage, meta["usage"], context)
    for part in message.parts:
        if isinstance(part, Refusal) and context.hints(part).get("in_meta"):
            context.take(part)
            meta["refusal"] = part.text
    return meta


def add_finish_reason(reason: str, out: dict[str, Any]) -> None:
    """A provider's own word stays as long as it still means the same."""
    meta = out["meta"] = dict(out.get("meta") or {})
    spelt = meta.get("finish_reason")
    if type(spelt) is not str or _FINISH_REASONS.get(spelt, "other") != reason:
        meta["finish_reason"] = reason


def _read_usage(usage: Fields) -> Usage | None:
    is_new = type(usage.data.get("input_tokens")) is int
    keys = ("input_tokens", "output_tokens") if is_new else ("prompt_tokens", "completion_tokens")
    asked, answered = (usage.take(k, int) if type(usage.data.get(k)) is int else None for k in keys)
    if asked is None and answered is None:
        return None
    usage.spelling("total_tokens")
    apart = None
    if asked is not None and answered is not None:
        apart = _counted_apart(usage.data, asked + answered)
        asked, answered = (asked + apart[0], answered + apart[1]) if apart else (asked, answered)
    counts, places = _COUNTS.read(usage)
    extras = Fields({}, usage).extras(input_output=is_new, apart=apart, counts=places)
    return Usage(asked, output_tokens=answered, **counts, extras=extras)


def _counted_apart(usage: dict[str, Any], counted: int) -> list[int] | None:
    """The input and output tokens that a provider's two counts leave out. A total shows which."""

    def count(owner: Any, *keys: str) -> int:
        values = map(owner.get, keys) if type(owner) is dict else ()
        return sum(value for value in values if type(value) is int)

    asked = count(usage, *_INPUT_APART)
    thought = count(usage, "thoughts_token_count")
    options = [[asked, thought]]
    if total := count(usage, "total_tokens"):
        thought = thought or count(usage.get("completion_tokens_details"), "reasoning_tokens")
        options = [[asked, thought], [0, thought], [asked, 0]]
        options = [option for option in options if counted + sum(option) == total]
    return next(filter(any, options), None)
