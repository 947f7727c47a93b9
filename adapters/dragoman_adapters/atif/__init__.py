"""The Agent Trajectory Interchange Format, up to version 1.8."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Media, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import derived, require, steps, unpack_model

from ..common import is_tool_listing
from .blocks import takes_media
from .read import read_steps, read_trajectory
from .rules import is_own_result, linked_results, numbered_steps, object_arguments
from .write import write_trajectory

__all__ = ["Atif"]


class Atif(dragoman.Adapter):
    name = "atif"
    description = "Agent Trajectory Interchange Format (ATIF) trajectories"
    shapes: tuple[str, ...] = ("trajectory",)
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "tools", "reasoning"}
        | {"images", "audio", "usage", "model", "metadata"}
    )
    options: dict[str, Any] = {"agent": "", "version": ""}
    codes = {
        "agent-unknown": ("change", "ATIF needs the agent's name and version; they are `unknown`."),
        "result-unlinked": ("problem", "A step doesn't show which call a result answers."),
        "step-misnumbered": ("rule", "Steps don't count up from 1; they are numbered anew."),
    }
    packages: tuple[str, ...] = ("atif", "harbor")
    steps: tuple[Any, ...] = (
        numbered_steps,
        object_arguments,
        steps.known_roles(),
        steps.server_calls(exempt=is_tool_listing),
        steps.drop_emptied(),
        # A trajectory records what happened, so either half of a pair may stand alone.
        steps.pair_results(unanswered="keep", orphans="keep"),
        steps.call_ids(exempt=is_own_result),
        linked_results,
    )

    def detect(self, sample: Sample) -> Match | None:
        if "steps" in sample.top and str(sample.data.get("schema_version")).startswith("ATIF"):
            return Match(Match.CERTAIN, "an ATIF schema_version")
        if {"step_id", "source", "message"} <= sample.history("steps").keys:
            return Match(Match.MARKED, "steps with step_id, source and message")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return record.get("step_id") is not None and record.get("source") is not None

    def unpack(self, value: Any) -> Any:
        return unpack_model(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if items[0].data.get("source") is None or items[0].data.get("steps") is not None:
            for item in items:
                yield from read_trajectory(item)
        else:
            messages = read_steps(items, None)
            yield Conversation(messages, extras=derived(context))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return write_trajectory(conversation, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        return require("atif", "atif").Trajectory.model_validate(data)

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, Media):
            return takes_media(part, context)
        if isinstance(part, dragoman.ToolCall | dragoman.Reasoning):
            return message.role == "assistant"
        return super().accepts(part, message, context)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Atif()]
