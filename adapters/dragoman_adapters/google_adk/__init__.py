"""The events, sessions and eval sets of Google's Agent Development Kit. Contents are Gemini's."""

from typing import Any

import dragoman
from dragoman import Message, Part, WriteContext
from dragoman.toolkit import Document, Lazy

from ..gemini import Gemini
from . import detect

__all__ = ["GoogleADK"]

own = Lazy(__name__)


class GoogleADK(Gemini):
    name = "google-adk"
    description = "Google ADK's events, sessions and eval sets"
    documents = (
        Document(
            "eval set",
            own("evals.read_evals"),
            keys=detect.EVAL_KEYS,
            when=detect.has_evals,
            match=detect.judge,
        ),
        Document(
            "session",
            own("read.read_sessions"),
            keys=["events"],
            when=detect.has_sessions,
            match=detect.judge,
        ),
        Document(
            "events",
            decoder=own("live.EventDecoder"),
            keys=detect.KEYS,
            match=detect.judge,
            lines=detect.is_event,
        ),
    )
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = (Gemini.holds - {"system", "tools", "settings"}) | {
        "ids",
        "names",
        "usage",
        "token-details",
        "time",
        "model",
        "finish-reason",
    }
    options: dict[str, Any] = {"agent": detect.DEFAULT_AGENT}
    codes = {
        "events-superseded": (
            "change",
            "Rewound events or replaced results weren't read.",
        ),
    }
    generality = 0

    steps = own("rules.STEPS")
    write = own("write.write_events")
    encoder = None
    unpack = own("objects.unpack")
    build = own("objects.build")

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if context.hints(part).get("grounding") and context.hints(message).get("cited"):
            return True  # The event's metadata holds it.
        return bool(super().accepts(part, message, context))


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [GoogleADK()]
