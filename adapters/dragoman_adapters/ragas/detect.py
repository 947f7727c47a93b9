"""Recognises the format's documents."""

from typing import Any

from dragoman import Match, Sample

from ..common import RAGAS_TYPES, may_be_ragas


def judge_sample(sample: Sample) -> Match | None:
    if not sample.top:
        return None
    turns = sample.inner("user_input")
    if turns.values("type") & RAGAS_TYPES or "response" in sample.top:
        return Match(Match.CERTAIN, "a sample with user_input")
    if turns.data == []:
        return Match(Match.MARKED, "a sample with user_input")
    return None


def is_older_sample(sample: Sample) -> bool:
    return bool(sample.top) and all(type(sample.data.get(k)) is str for k in ("question", "answer"))


def judge_messages(sample: Sample) -> Match | None:
    types = sample.values("type")
    if not types or not types <= RAGAS_TYPES or "content" not in sample.keys:
        return None
    if "ragas" in sample.packages:
        return Match(Match.CERTAIN, "its message classes")
    if may_be_ragas(sample):
        return Match(Match.LIKELY, "the types human, ai and tool, and no ids")
    return None


def is_message(record: dict[str, Any]) -> bool:
    return type(record.get("type")) is str and record["type"] in RAGAS_TYPES and "content" in record
