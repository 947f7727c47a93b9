"""Google's Interactions API. A history is a flat list of steps, and keys are in snake_case."""

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.unread import unsupported
from . import detect

__all__ = ["GeminiInteractions"]

own = Lazy(__name__)


class GeminiInteractions(dragoman.Adapter):
    name = "gemini-interactions"
    description = "Google's Interactions API"
    documents = (
        unsupported(
            "in the Interactions API's earlier form, which has outputs in place of steps",
            ["outputs", "event_type"],
            detect.is_earlier_form,
        ),
        Document(
            "stream",
            decoder=own("stream.StepDecoder"),
            keys=["event_type"],
            when=detect.is_stream,
            lines=detect.is_event,
        ),
        Document(
            "response",
            own("response.read_response"),
            keys=["steps", "status"],
            when=detect.is_response,
        ),
        Document(
            "request or list of steps",
            own("request.read_request"),
            keys=["input", "type"],
            match=detect.judge_request,
            lines=detect.is_step,
        ),
    )
    shapes: tuple[str, ...] = ("request", "messages", "response", "stream")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "tools", "reasoning", "signatures"}
        | {"images", "audio", "video", "documents", "citations", "settings"}
    )
    packages: tuple[str, ...] = ("google",)

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("request.write")
    encoder = own("stream.StepEncoder")
    unpack = own("request.unpack")
    build = own("request.build")

    def issuer(self, conversation: dragoman.Conversation) -> str | None:
        return detect.ISSUER


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [GeminiInteractions()]
