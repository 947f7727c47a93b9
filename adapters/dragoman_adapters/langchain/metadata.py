"""A turn's model, finish reason and token counts, both ways."""

from collections.abc import Mapping
from typing import Any

from dragoman import AIMessage, Usage, WriteContext
from dragoman.toolkit import Fields, without_nulls

from ..common import Counts, issuer_of
from .keys import first_text, put, value_at

_CONVERSE = "bedrock_converse"
_COUNTS = Counts(
    cached_tokens="input_token_details.cache_read",
    cache_write_tokens="input_token_details.cache_creation",
    reasoning_tokens="output_token_details.reasoning",
)
MODEL_KEYS = ("model_name", "model", "model_id")

# LangChain's own word first, and then each provider's.
FINISH_KEYS = (
    "normalized_finish_reason",
    "finish_reason",
    "stop_reason",
    "stopReason",
    "done_reason",
)
_FINISH_WORDS = {
    "stop": "stop end_turn stop_sequence completed complete eos",
    "length": "length max_tokens max_output_tokens model_length model_context_window_exceeded",
    "tool_calls": "tool_calls tool_call tool_use function_call",
    "content_filter": """content_filter content_filtered guardrail_intervened refusal safety
        recitation blocklist prohibited_content spii""",
    "error": "error failed malformed_function_call",
    "other": "other",
}
_FINISH_REASONS: dict[str, Any] = {
    word: reason for reason, words in _FINISH_WORDS.items() for word in words.split()
}


def issuer_for(provider: Any, model: str | None, by_form: str = "unknown") -> str:
    """Who signed a part. Integrations borrow each other's blocks, so `by_form` counts last.

    A provider that is no maker, such as a gateway, is named only if nothing else is known.
    """
    if by_form == "unknown" and provider and type(provider) is str:
        by_form = "bedrock" if provider == _CONVERSE else provider
    return issuer_of(model, issuer_of(provider, by_form))


def provider_of(issuer: str) -> str:
    return {"google": "google_genai", "bedrock": _CONVERSE}.get(issuer, issuer)


def _finish_reason(words: Mapping[str, str]) -> Any:
    reasons = [_FINISH_REASONS.get(words[key].lower()) for key in FINISH_KEYS if key in words]
    return next(filter(None, reasons), "other" if words else None)


def read_metadata(body: Fields, hints: dict[str, Any]) -> dict[str, Any]:
    """The fields of an `AIMessage`, by name."""
    known: dict[str, Any] = {}
    if body.take("usage_metadata", dict):
        known["usage"] = _read_usage(body.one("usage_metadata"))
    if not body.take("response_metadata", dict):
        return known
    metadata = body.child("response_metadata")
    if key := first_text(metadata.data, MODEL_KEYS):
        known["model"] = metadata.data[key]
        keys = [key for key in MODEL_KEYS if metadata.data.get(key) == known["model"]]
        metadata.ignore(*keys)
        hints["model_keys"] = keys if keys != ["model_name"] else None
    words = {key: w for key in FINISH_KEYS if type(w := metadata.data.get(key)) is str and w}
    if words:
        known["finish_reason"] = _finish_reason(words)
        hints["finish_words"] = words
        # A word that we don't know says more than "other", so its loss is reported.
        metadata.ignore(*[key for key in words if words[key].lower() in _FINISH_REASONS])
    metadata.spelling("output_version")
    return known


def _read_usage(usage: Fields) -> Usage:
    counts = usage.take("input_tokens", int), usage.take("output_tokens", int)
    is_sum = None not in counts and usage.data.get("total_tokens") == sum(filter(None, counts))
    if is_sum:
        usage.ignore("total_tokens")
    apart = None if is_sum else _counted_apart(usage.data, counts)
    if apart:
        counts = (counts[0] or 0) + apart[0], (counts[1] or 0) + apart[1]
    finer, _ = _COUNTS.read(usage)
    extras = usage.extras(own_total=not is_sum, apart=apart)
    return Usage(counts[0], output_tokens=counts[1], **finer, extras=extras)


def _counted_apart(usage: dict[str, Any], counts: tuple[Any, Any]) -> list[int] | None:
    """The cached and the reasoning tokens that only the total includes, as some integrations'."""

    def count(*keys: str) -> int:
        return sum(value for key in keys if type(value := value_at(usage, key)) is int)

    if None in counts:
        return None
    cached = count("input_token_details.cache_read", "input_token_details.cache_creation")
    reasoning = count("output_token_details.reasoning")
    missing = count("total_tokens") - sum(counts)
    options = [0, reasoning], [cached, 0], [cached, reasoning]
    return next((option for option in options if sum(option) == missing), None)


def write_metadata(message: AIMessage, data: dict[str, Any], context: WriteContext) -> None:
    hints = context.hints(message)
    if message.model:
        for key in hints.get("model_keys", ["model_name"]):
            put(data, f"response_metadata.{key}", message.model)
    if message.finish_reason:
        words = hints.get("finish_words", {})
        if _finish_reason(words) != message.finish_reason:
            words = dict.fromkeys(words or ["finish_reason"], message.finish_reason)
        for key, word in words.items():
            put(data, f"response_metadata.{key}", word)
    if usage := message.usage:
        counts = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens}
        apart = dict(zip(counts, context.hints(usage).get("apart", (0, 0)), strict=True))
        given = {key: count - apart[key] for key, count in without_nulls(counts).items()}
        if context.hints(usage).get("own_total"):
            data["usage_metadata"] = context.restore(usage, _COUNTS.write(usage, given, context))
        elif len(given) == len(counts):
            given["total_tokens"] = sum(given.values())
            data["usage_metadata"] = context.restore(usage, _COUNTS.write(usage, given, context))
        else:  # LangChain needs both counts, and a zero would be invented.
            context.omit(message, "usage")
