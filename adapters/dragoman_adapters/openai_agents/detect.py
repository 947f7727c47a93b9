"""Tells the SDK's documents apart, and from plain items of the Responses API."""

from dragoman import Match, Sample

from ..openai_responses import is_block

# The first of these that has items is read. `generated_items` is only what the model is still
# shown, which a hand-off may have cut down.
ITEM_LISTS = ("new_items", "session_items", "generated_items")
EVENT_TYPES = frozenset(
    {"raw_response_event", "run_item_stream_event", "agent_updated_stream_event"}
)


def is_run(sample: Sample) -> bool:
    return bool(sample.top)


def is_stream(sample: Sample) -> bool:
    return not EVENT_TYPES.isdisjoint(sample.values("type"))


def judge_run(sample: Sample) -> Match | None:
    if "original_input" in sample.top or "raw_responses" in sample.top:
        return Match(Match.CERTAIN, "a run's result or state")
    return None


def judge_run_items(sample: Sample) -> Match | None:
    return Match(Match.CERTAIN, "items around a raw_item") if "type" in sample.keys else None


def judge_history(sample: Sample) -> Match | None:
    if "type" in sample.keys and any(map(is_block, sample.items + sample.inner("content").items)):
        return Match(Match.CERTAIN, "provider_data on items of the Responses API")
    return None
