"""Microsoft Agent Framework's messages, responses, sessions and streamed updates."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["AgentFramework"]

own = Lazy(__name__)


class AgentFramework(dragoman.Adapter):
    name = "agent-framework"
    description = "Microsoft Agent Framework's messages, responses and sessions"
    documents: Sequence[Document] = (
        Document(
            "stream",
            own("stream.read_stream"),
            decoder=own("stream.UpdateDecoder"),
            keys=["type"],
            when=detect.is_stream,
            match=detect.judge_stream,
            lines=True,
        ),
        Document(
            "response",
            own("documents.read_responses"),
            keys=["type"],
            when=detect.is_response,
            match=detect.judge_response,
        ),
        Document(
            "session",
            own("documents.read_sessions"),
            keys=["type"],
            when=detect.is_session,
            match=detect.judge_session,
        ),
        Document(
            "history", own("documents.read_history"), keys=["contents"], match=detect.judge_history
        ),
    )
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "developer", "custom-roles", "names", "ids", "tool-calls", "call-ids"}
        | {"tool-errors", "reasoning", "refusals", "citations"}
        | {"images", "audio", "video", "documents", "filenames"}
    )
    packages: tuple[str, ...] = ("agent_framework",)

    steps = own("messages.STEPS")
    write = own("documents.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [AgentFramework()]
