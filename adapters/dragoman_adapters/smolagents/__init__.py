"""smolagents' steps, run results and chat messages."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common import PIL_PACKAGE
from . import detect

__all__ = ["Smolagents"]

own = Lazy(__name__)


class Smolagents(dragoman.Adapter):
    name = "smolagents"
    description = "smolagents' steps, run results and chat messages"
    documents: Sequence[Document] = (
        Document(
            "chat messages",
            own("messages.read_messages"),
            keys=["role"],
            match=detect.judge_messages,
        ),
        Document(
            "run result",
            own("read.read_result"),
            keys=["steps"],
            when=lambda sample: sample.top,
            match=detect.judge_steps,
        ),
        Document(
            "steps",
            own("read.read_steps"),
            keys=["step_number", "plan", "task", "system_prompt"],
            match=detect.judge_steps,
            lines=detect.is_step,
        ),
    )
    shapes: tuple[str, ...] = ("messages", "steps")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "images", "usage"}
    )
    codes = {
        "results-split": ("problem", "One text was read as several calls' results, a line each."),
        "results-joined": ("rule", "A smolagents step holds several calls' results as one text."),
    }
    packages: tuple[str, ...] = ("smolagents", PIL_PACKAGE)

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("write.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Smolagents()]
