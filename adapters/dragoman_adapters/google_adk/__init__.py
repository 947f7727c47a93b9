"""The events, sessions and eval sets of Google's Agent Development Kit. Contents are Gemini's."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import require, steps, unpack_model

from ..gemini import Gemini
from . import rules
from .evals import EVAL_KEYS, SET_KEYS, read_evals
from .read import read_events, read_session
from .write import DEFAULT_AGENT, write_events

__all__ = ["GoogleADK"]

_SESSION_KEYS = frozenset({"appName", "app_name"})
_EVENT_KEYS = frozenset({"invocationId", "invocation_id"})
_ANSWER_KEYS = frozenset(
    """finishReason finish_reason usageMetadata usage_metadata modelVersion model_version
    partial""".split()
)
_KEYS = EVAL_KEYS | _SESSION_KEYS | _ANSWER_KEYS | {"author"}


class GoogleADK(Gemini):
    name = "google-adk"
    description = "Google ADK's events, sessions and eval sets"
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = (Gemini.holds - {"system", "tools"}) | {
        "ids",
        "names",
        "usage",
        "model",
        "finish-reason",
    }
    options: dict[str, Any] = {"agent": DEFAULT_AGENT}
    codes = {
        "events-superseded": (
            "change",
            "Events or results that a rewind or a later result undid weren't read.",
        ),
    }
    generality = 0
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        rules.results_after_calls,
        steps.move_result_media(),
        steps.drop_unheld(),
        rules.no_blanks,
        steps.call_ids(),
    )

    def detect(self, sample: Sample) -> Match | None:
        if sample.keys.isdisjoint(_KEYS):
            return None
        if sample.top & _SESSION_KEYS and "events" in sample.top:
            return Match(Match.CERTAIN, "a session with events")
        if sample.keys & {"userContent", "user_content"} or sample.top & SET_KEYS:
            return Match(Match.CERTAIN, "an eval set, its results or its invocations")
        if sample.top & {"evalId", "eval_id"} and sample.inner("conversation").keys & EVAL_KEYS:
            return Match(Match.CERTAIN, "an eval case")
        content = sample.inner("content")
        has_parts = "role" in content.keys and "parts" in content.keys
        if "author" in sample.keys and (has_parts or sample.keys & _EVENT_KEYS):
            return Match(Match.CERTAIN, "events with an author")
        if has_parts and sample.keys & _ANSWER_KEYS:
            return Match(Match.MARKED, "a model's response with Gemini's content")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        content = record.get("content")
        has_parts = type(content) is dict and "parts" in content
        return type(record.get("author")) is str and (
            has_parts or not _EVENT_KEYS.isdisjoint(record)
        )

    def unpack(self, value: Any) -> Any:
        is_own = any(cls.__module__.startswith("google.adk.") for cls in type(value).__mro__)
        return unpack_model(value, by_alias=True) if is_own else NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if any(items[0].data.get(key) is not None for key in EVAL_KEYS):
            yield from read_evals(items)
        elif items[0].data.get("events") is not None:
            yield from map(read_session, items)
        else:
            yield read_events(items, context)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return write_events(conversation, context)

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        is_in_metadata = context.hints(part).get("grounding") and context.hints(message).get(
            "cited"
        )
        return bool(is_in_metadata) or super().accepts(part, message, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        event = require("google.adk.events", "google-adk").Event
        return [event.model_validate(item) for item in data]


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [GoogleADK()]
