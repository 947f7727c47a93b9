"""DeepEval's test cases, turns and datasets."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, ReadContext, Sample, WriteContext
from dragoman.toolkit import steps

from ..common import EVALUATION_CODES, is_tool_listing
from . import objects
from .read import is_case, read_case, read_turns
from .write import write_conversational, write_single_turn, write_turns

__all__ = ["DeepEval"]

_CALLS = frozenset({"tools_called", "toolsCalled", "mcp_tools_called", "mcpToolsCalled"})
_CASE_KEYS = _CALLS | {"actual_output", "actualOutput", "expected_tools", "expectedTools"}
_TURN_KEYS = _CALLS | {"retrieval_context", "retrievalContext", "provider_transcript"}
_GOLDEN_KEYS = frozenset({"additional_metadata", "custom_column_key_values"})
_KEYS = _CASE_KEYS | _TURN_KEYS | {"turns", "scenario", "input", "audio"}
_EMPTY_KEYS = frozenset(
    """turns chatbot_role chatbotRole comments context expected_outcome expectedOutcome flaky
    metadata multimodal name scenario tags user_description userDescription voice""".split()
)
_ROLES = frozenset({"user", "assistant"})
_OTHERS_KEYS = frozenset({"tool_calls", "toolCalls", "function_call", "parts", "reasoning_content"})


class DeepEval(dragoman.Adapter):
    name = "deepeval"
    description = "DeepEval's test cases, turns and datasets"
    shapes: tuple[str, ...] = ("conversational", "single-turn", "messages")
    holds: frozenset[str] = frozenset({"system", "tool-calls", "audio", "metadata"})
    codes = {
        "turns-folded": ("change", "Several turns, or several rounds of calls, became one."),
        **EVALUATION_CODES,
    }
    packages: tuple[str, ...] = ("deepeval",)
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        steps.hoist_system(),
        steps.server_calls(exempt=is_tool_listing),
        steps.drop_emptied(keep_questions=("single-turn",)),
        # A call without a result is something to score, and DeepEval takes it.
        steps.pair_results(unanswered="keep"),
        steps.user_first(always=False),
    )

    def detect(self, sample: Sample) -> Match | None:
        if "deepeval" in sample.packages:
            return Match(Match.CERTAIN, "its classes")
        if sample.keys.isdisjoint(_KEYS):
            return None
        if sample.top and type(sample.data.get("input")) is str and sample.top & _CASE_KEYS:
            return Match(Match.CERTAIN, "a test case with an input")
        # A golden that is yet to be run has nothing but nulls to show.
        if sample.top & {"input", "scenario"} and sample.data.keys() >= _GOLDEN_KEYS:
            return Match(Match.MARKED, "a golden")
        if "turns" in sample.top and sample.data["turns"] == [] and sample.top <= _EMPTY_KEYS:
            return Match(Match.LIKELY, "a test case without turns")
        turns = sample.history("turns")
        roles = turns.values("role")
        if not roles or not roles <= _ROLES or turns.keys & _OTHERS_KEYS:
            return None
        if turns.keys & _TURN_KEYS:
            return Match(Match.MARKED, "turns with tools_called or retrieval_context")
        if "audio" in turns.keys and "mimeType" in turns.inner("audio").keys:
            return Match(Match.MARKED, "turns with audio that has a mimeType")
        if turns is not sample and all(type(turn.get("content")) is str for turn in turns.items):
            return Match(Match.MARKED, "turns of the user and the assistant")
        return None

    def unpack(self, value: Any) -> Any:
        return objects.unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if is_case(items[0].data):
            yield from map(read_case, items)
        else:
            yield Conversation(read_turns(items))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if context.shape == "conversational":
            return write_conversational(conversation, context)
        if context.shape == "single-turn":
            return write_single_turn(conversation, context)
        context.omit(conversation, *[f"metadata.{key}" for key in conversation.metadata])
        return write_turns(conversation.messages, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        return objects.build(data, context.shape)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [DeepEval()]
