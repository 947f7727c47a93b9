"""A run's token counts, both ways. The protocol counts as `Usage` does."""

from typing import Any

from dragoman import AIMessage, Usage, WriteContext
from dragoman.toolkit import Fields

from .keys import found

_COUNTS = {
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cached_tokens": "cachedInputTokens",
    "cache_write_tokens": "cacheWriteInputTokens",
    "reasoning_tokens": "reasoningTokens",
}


def read_usage(event: Fields) -> dict[str, Any]:
    """The fields of the run's last turn. Several models' entries also stay in the event."""
    entries = event.each("usage")
    counts: dict[str, Any] = {}
    for entry in entries:
        for field, key in _COUNTS.items():
            if (count := entry.take(found(entry, key), int)) is not None:
                counts[field] = counts.get(field, 0) + count
        entry.ignore(found(entry, "totalTokens"))
    model = entries[0].take("model", str) if len(entries) == 1 else None
    if len(entries) > 1:
        event.leave("usage", event.data["usage"])
    elif entries and (rest := {k: v for k, v in entries[0].rest().items() if v is not None}):
        event.leave("usage", [rest])
    return {"usage": Usage(**counts) if counts else None, "model": model}


def write_usage(turns: list[AIMessage], context: WriteContext) -> list[dict[str, Any]]:
    """An entry for each model."""
    entries: dict[str | None, dict[str, Any]] = {}
    for turn in turns:
        if turn.usage is None:
            continue
        context.take(turn, "usage", "model")
        context.take(turn.usage, *_COUNTS)
        entry = entries.setdefault(turn.model, {"model": turn.model} if turn.model else {})
        for field, key in _COUNTS.items():
            if (count := getattr(turn.usage, field)) is not None:
                entry[key] = entry.get(key, 0) + count
        if "inputTokens" in entry and "outputTokens" in entry:
            entry["totalTokens"] = entry["inputTokens"] + entry["outputTokens"]
    return list(entries.values())
