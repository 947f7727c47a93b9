"""Recognises the format's documents."""

from typing import Any

from dragoman import Match, Sample

_MESSAGE_KEYS = frozenset({"role", "content", "tool_calls", "raw", "token_usage"})
_ACTION_KEYS = frozenset(
    {"is_final_answer", "model_output_message", "model_output", "observations"}
)


def judge_messages(sample: Sample) -> Match | None:
    if not sample.values("role").isdisjoint(("tool-call", "tool-response")):
        return Match(Match.MARKED, "the roles tool-call and tool-response")
    if "smolagents" in sample.packages:
        return Match(Match.CERTAIN, "its message class")
    if not sample.keys <= _MESSAGE_KEYS:
        return None
    if _has_own_fields(sample):
        return Match(Match.MARKED, "raw or token_usage on its messages")
    if _has_both_images(sample.inner("content")):
        return Match(Match.MARKED, "an inline image beside an image_url")
    return None


def judge_steps(sample: Sample) -> Match | None:
    return Match(Match.CERTAIN, "its steps") if _has_steps(sample.history("steps")) else None


def is_step(record: dict[str, Any]) -> bool:
    keys = {key for key, value in record.items() if value is not None}
    is_plan = "plan" in keys and "token_usage" in record
    return keys == {"system_prompt"} or is_plan or _has_steps(Sample(record, {}))


def is_image(value: Any) -> bool:
    """As data, a PIL image is a data URL."""
    return type(value) is str and value.startswith("data:") and ";base64," in value[:100]


def _has_own_fields(sample: Sample) -> bool:
    return "input_tokens" in sample.inner("token_usage").keys or "none" in sample.values("raw")


def _has_both_images(blocks: Sample) -> bool:
    """Each of the two blocks is another format's too, but no other has both."""
    if "image" not in blocks.keys or "image_url" not in blocks.keys:
        return False
    return any(is_image(block.get("image")) for block in blocks.items)


def _has_steps(sample: Sample) -> bool:
    keys = sample.keys
    if "step_number" in keys:
        return not keys.isdisjoint(_ACTION_KEYS)
    if "plan" in keys and {"timing", "model_output_message"} <= keys:
        return True
    is_bare = keys <= {"task", "task_images", "system_prompt"}
    return "task" in keys and is_bare and any("task_images" in item for item in sample.items)
