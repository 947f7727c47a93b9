"""OpenHands' events: V1's have a `kind`, and V0's an `action` or an `observation`."""

from typing import Any

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["OpenHands"]

own = Lazy(__name__)

# Each kind of event that marks a log, with a key that it has.
_MARKS = {
    "SystemPromptEvent": "system_prompt",
    "MessageEvent": "llm_message",
    "ActionEvent": "tool_name",
    "ObservationEvent": "observation",
    "ConversationStateUpdateEvent": "key",
}


def _is_event(record: dict[str, Any]) -> bool:
    if type(kind := record.get("kind")) is str:
        return kind in _MARKS and record.get(_MARKS[kind]) is not None
    return record.get("source") in ("user", "agent", "environment") and any(
        type(record.get(tag)) is str and type(record.get(body)) is dict
        for tag, body in (("action", "args"), ("observation", "extras"))
    )


def _is_page(sample: Sample) -> bool:
    return any(map(_is_event, sample.inner("items").items))


class OpenHands(dragoman.Adapter):
    name = "openhands"
    description = "The events of OpenHands, V0 and V1"
    codes = LOG_CODES
    documents = (
        Document("page", own("sessions.read"), keys=["items"], when=_is_page, match=Match.CERTAIN),
        Document("log", own("sessions.read"), keys=["kind", "source"], log=_is_event),
    )

    claim = own("files.claim")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OpenHands()]
