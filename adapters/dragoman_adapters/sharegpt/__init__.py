"""ShareGPT records, with LLaMA-Factory's tool turns, media lists and preference pairs."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Media, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import Fields, steps

from ..common import PIL_PACKAGE, unpack_image
from .media import MEDIA_KEYS, takes_media
from .read import read_record
from .rules import model_replies, one_system_turn, results_by_position
from .write import write_record

__all__ = ["ShareGPT"]

_TURN_KEYS = frozenset({"from", "value"})
_TOOL_ROLES = frozenset({"function_call", "observation"})


class ShareGPT(dragoman.Adapter):
    name = "sharegpt"
    description = "ShareGPT records, with LLaMA-Factory's additions"
    shapes: tuple[str, ...] = ("record",)
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "tools", "reasoning", "images", "audio", "video", "metadata"}
    )
    codes = {
        "media-mismatch": ("problem", "A record's media and its placeholders differ in number."),
        "markup-in-text": ("problem", "Text holds markup that a reader of ShareGPT acts on."),
    }
    # A data set from Hugging Face has its images decoded.
    packages: tuple[str, ...] = (PIL_PACKAGE,)
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        steps.hoist_system(),
        one_system_turn,
        # A record may well end with the call that the model is to learn.
        steps.pair_results(unanswered="keep"),
        steps.alternate(),
        results_by_position,
        steps.user_first(),
        model_replies,
    )

    def detect(self, sample: Sample) -> Match | None:
        if "conversations" in sample.top:
            turns = sample.inner("conversations")
            if turns.keys >= _TURN_KEYS:
                return Match(Match.CERTAIN, "conversations with from and value")
            if turns.data == [] or _is_role_and_text(turns):
                return Match(Match.MARKED, "turns under the key conversations")
        elif "messages" in sample.top:
            if "message" in sample.inner("choices").keys:  # A log of Chat Completions.
                return None
            turns = sample.inner("messages")
            if turns.keys >= _TURN_KEYS:
                return Match(Match.MARKED, "turns with from and value")
            if _has_own_columns(sample) or not _TOOL_ROLES.isdisjoint(turns.values("role")):
                reason = "messages with LLaMA-Factory's roles or columns"
                return Match(Match.MARKED, reason) if _is_role_and_text(turns) else None
        elif "from" in sample.keys and "value" in sample.keys and sample.values("from"):
            return Match(Match.LIKELY, "turns with from and value")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return type(record.get("from")) is str and type(record.get("value")) is str

    def unpack(self, value: Any) -> Any:
        return unpack_image(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if any(items[0].data.get(key) is not None for key in ("from", "role")):
            yield read_record(Fields({}, context), items)
        else:
            yield from map(read_record, items)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return write_record(conversation, context)

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, Media):
            return takes_media(part)
        if isinstance(part, dragoman.ToolCall | dragoman.Reasoning):
            return message.role == "assistant"
        return super().accepts(part, message, context)


def _is_role_and_text(turns: Sample) -> bool:
    if "role" not in turns.keys or turns.keys & {"tool_calls", "tool_call_id", "function_call"}:
        return False
    return all(type(turn.get("content")) is str for turn in turns.items)


def _has_own_columns(sample: Sample) -> bool:
    record = sample.data
    if type(record.get("tools")) is str:
        return True
    if "rejected" in sample.top and type(record.get("chosen")) is dict:
        return True
    if sample.top.isdisjoint(MEDIA_KEYS):
        return False
    return any(type(record.get(key)) is list and record[key] for key in MEDIA_KEYS)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [ShareGPT()]
