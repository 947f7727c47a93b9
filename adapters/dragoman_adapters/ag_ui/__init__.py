"""The AG-UI protocol's messages, run inputs and event streams."""

from collections.abc import Sequence
from typing import Any

import dragoman
from dragoman import Match
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["AgUi"]

own = Lazy(__name__)


class AgUi(dragoman.Adapter):
    name = "ag-ui"
    description = "The AG-UI protocol's messages, run inputs and event streams"
    documents: Sequence[Document] = (
        Document(
            "event stream",
            decoder=own("stream.EventDecoder"),
            keys=["type"],
            when=detect.is_stream,
            lines=True,
        ),
        Document(
            "run input",
            own("documents.read_history"),
            keys=["threadId", "thread_id"],
            when=detect.is_run_input,
            match=Match.CERTAIN,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["id"],
            under="messages",
            match=detect.judge_history,
        ),
    )
    shapes: tuple[str, ...] = ("messages", "request", "stream")
    holds: frozenset[str] = frozenset(
        {"system", "developer", "names", "ids", "tool-calls", "call-ids", "tool-errors"}
        | {"reasoning", "signatures", "images", "audio", "video", "documents"}
    )
    options: dict[str, Any] = {"thread_id": "", "run_id": ""}
    packages: tuple[str, ...] = ("ag_ui",)

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("documents.write")
    encoder = own("encoder.EventEncoder")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [AgUi()]
