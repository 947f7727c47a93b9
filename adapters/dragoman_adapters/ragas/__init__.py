"""ragas' messages, samples and datasets."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, ReadContext, Sample, WriteContext
from dragoman.toolkit import require, steps

from ..common import EVALUATION_CODES, RAGAS_TYPES, is_tool_listing, may_be_ragas
from .read import read_message, read_sample
from .write import write_message, write_sample

__all__ = ["Ragas"]

_CLASSES = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}


class Ragas(dragoman.Adapter):
    name = "ragas"
    description = "ragas' messages, samples and datasets"
    shapes: tuple[str, ...] = ("messages", "sample")
    holds: frozenset[str] = frozenset({"tool-calls"})
    options: dict[str, Any] = {"metadata": False}
    codes = EVALUATION_CODES
    packages: tuple[str, ...] = ("ragas",)
    generality = 10
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        steps.server_calls(exempt=is_tool_listing),
        steps.drop_emptied(),
        # An unanswered call is something to score, and ragas takes it.
        steps.pair_results(in_call_order=True, unanswered="keep"),
    )

    def detect(self, sample: Sample) -> Match | None:
        if "user_input" in sample.top:
            turns = sample.inner("user_input")
            if turns.values("type") & RAGAS_TYPES or "response" in sample.top:
                return Match(Match.CERTAIN, "a sample with user_input")
            if not turns.data and type(sample.data["user_input"]) is list:
                return Match(Match.MARKED, "a sample with user_input")
        types = sample.values("type")
        if not types or not types <= RAGAS_TYPES or "content" not in sample.keys:
            return None
        if "ragas" in sample.packages:
            return Match(Match.CERTAIN, "its message classes")
        if may_be_ragas(sample):
            return Match(Match.LIKELY, "the types human, ai and tool, and no ids")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return (
            type(record.get("type")) is str
            and record["type"] in RAGAS_TYPES
            and "content" in record
        )

    def unpack(self, value: Any) -> Any:
        samples = getattr(value, "samples", None)
        return samples if isinstance(samples, list) else NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if items[0].data.get("user_input") is not None:
            yield from map(read_sample, items)
        else:
            yield Conversation([read_message(item) for item in items])

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        messages = [
            write_message(message, context)
            for message in conversation.messages
            if not isinstance(message, dragoman.SystemMessage)
        ]
        if context.shape == "sample":
            return write_sample(conversation, messages, context)
        return messages

    def build(self, data: Any, context: WriteContext) -> Any:
        classes = require("ragas.messages", "ragas")
        items = data["user_input"] if context.shape == "sample" else data
        messages = [getattr(classes, _CLASSES[item["type"]])(**item) for item in items]
        if context.shape == "messages":
            return messages
        sample = require("ragas.dataset_schema", "ragas").MultiTurnSample
        return sample(**{**data, "user_input": messages})


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Ragas()]
