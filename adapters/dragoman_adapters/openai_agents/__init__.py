"""The OpenAI Agents SDK: results, states and stream events around items of the Responses API."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, ReadContext, Sample
from dragoman.toolkit import steps

from ..openai_responses import OpenAIResponses, is_block
from .objects import unpack
from .read import ITEM_LISTS, read_run, read_run_items
from .stream import EVENT_TYPES, read_stream

__all__ = ["OpenAIAgents"]


class OpenAIAgents(OpenAIResponses):
    name = "openai-agents"
    description = "The OpenAI Agents SDK's results, states and histories"
    dialect_of = OpenAIResponses.name
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = OpenAIResponses.holds - {"tools"}
    packages: tuple[str, ...] = ("agents",)
    generality = 0
    build = dragoman.Adapter.build  # Its objects are its dicts.
    # The SDK removes its own fields before it sends, and needs them until then. Of two calls
    # with one id it sends only the later.
    steps: tuple[Any, ...] = (
        *OpenAIResponses.history_steps,
        steps.call_ids(max_length=64, unique=True),
        steps.tool_names("a-zA-Z0-9_-", max_length=64),
    )

    def detect(self, sample: Sample) -> Match | None:
        keys = sample.keys
        if not sample.top.isdisjoint(ITEM_LISTS) and keys & {"original_input", "raw_responses"}:
            return Match(Match.CERTAIN, "a run's result or state")
        if "type" not in keys:
            return None
        if "raw_item" in keys:
            return Match(Match.CERTAIN, "items around a raw_item")
        if sample.values("type") & EVENT_TYPES:
            return Match(Match.CERTAIN, "events of a streamed run")
        if "provider_data" in keys and (
            any(map(is_block, sample.items)) or any(map(is_block, sample.inner("content").items))
        ):
            return Match(Match.CERTAIN, "provider_data on items of the Responses API")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return record.get("raw_item") is not None or str(record.get("type")) in EVENT_TYPES

    def unpack(self, value: Any) -> Any:
        return unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if type(data) is dict and any(data.get(key) is not None for key in ITEM_LISTS):
            yield read_run(items[0])
        elif any(str(item.data.get("type")) in EVENT_TYPES for item in items):
            yield read_stream(items, context)
        elif any(item.data.get("raw_item") is not None for item in items):
            yield read_run_items(items, context)
        else:
            yield from super().read(data, context)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OpenAIAgents()]
