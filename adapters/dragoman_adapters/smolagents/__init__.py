"""smolagents' steps, run results and chat messages."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import steps

from ..common import PIL_PACKAGE
from . import objects
from .blocks import is_image, takes_media
from .chat import read_chat, write_message
from .read import read_result, read_steps
from .rules import give_ids
from .write import write_steps

__all__ = ["Smolagents"]

_MESSAGE_KEYS = frozenset({"role", "content", "tool_calls", "raw", "token_usage"})
_OF_ACTIONS = frozenset({"is_final_answer", "model_output_message", "model_output", "observations"})


class Smolagents(dragoman.Adapter):
    name = "smolagents"
    description = "smolagents' steps, run results and chat messages"
    shapes: tuple[str, ...] = ("messages", "steps")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "images", "usage"}
    )
    codes = {
        "results-split": ("problem", "One text was read as several calls' results, a line each."),
        "results-joined": ("rule", "A smolagents step holds several calls' results as one text."),
    }
    packages: tuple[str, ...] = ("smolagents", PIL_PACKAGE)
    steps: tuple[Any, ...] = (steps.known_roles(), steps.pair_results(in_call_order=True), give_ids)

    def detect(self, sample: Sample) -> Match | None:
        keys = sample.keys
        if "role" in keys:
            if not sample.values("role").isdisjoint(("tool-call", "tool-response")):
                return Match(Match.MARKED, "the roles tool-call and tool-response")
            if "smolagents" in sample.packages:
                return Match(Match.CERTAIN, "its message class")
            if keys <= _MESSAGE_KEYS and _has_own_fields(sample):
                return Match(Match.MARKED, "raw or token_usage on its messages")
            if keys <= _MESSAGE_KEYS and _has_both_images(sample.inner("content")):
                return Match(Match.MARKED, "an inline image beside an image_url")
            return None
        if _has_steps(sample.inner("steps") if "steps" in sample.top else sample):
            return Match(Match.CERTAIN, "its steps")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        keys = {key for key, value in record.items() if value is not None}
        is_plan = "plan" in keys and "token_usage" in record
        return keys == {"system_prompt"} or is_plan or _has_steps(Sample(record, {}))

    def unpack(self, value: Any) -> Any:
        return objects.unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if any(item.data.get("role") is not None for item in items):
            yield read_chat(items)
        elif type(data) is dict and data.get("steps") is not None:
            yield read_result(items[0])
        else:
            yield read_steps(items, context)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if context.shape == "steps":
            return write_steps(conversation.messages, context)
        return [write_message(message, context) for message in conversation.messages]

    def build(self, data: Any, context: WriteContext) -> Any:
        return (objects.build_steps if context.shape == "steps" else objects.build_messages)(data)

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Media):
            return takes_media(part, context)
        return super().accepts(part, message, context)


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
        return not keys.isdisjoint(_OF_ACTIONS)
    if "plan" in keys and {"timing", "model_output_message"} <= keys:
        return True
    is_bare = keys <= {"task", "task_images", "system_prompt"}
    return "task" in keys and is_bare and any("task_images" in item for item in sample.items)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Smolagents()]
