"""Recognises the format's documents."""

from typing import Any

from dragoman import Match, Sample


def is_steps(sample: Sample) -> bool:
    return sample.items[0].get("source") is not None and sample.items[0].get("steps") is None


def is_step(record: dict[str, Any]) -> bool:
    return record.get("step_id") is not None and record.get("source") is not None


def judge(sample: Sample) -> Match | None:
    if "steps" in sample.top and str(sample.data.get("schema_version")).startswith("ATIF"):
        return Match(Match.CERTAIN, "an ATIF schema_version")
    if {"step_id", "source", "message"} <= sample.history("steps").keys:
        return Match(Match.MARKED, "steps with step_id, source and message")
    return None
