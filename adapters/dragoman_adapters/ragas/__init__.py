"""ragas' messages, samples and datasets."""

from collections.abc import Sequence
from typing import Any

import dragoman
from dragoman import Match
from dragoman.toolkit import Document, Lazy

from ..common import EVALUATION_CODES
from . import detect

__all__ = ["Ragas"]

own = Lazy(__name__)


class Ragas(dragoman.Adapter):
    name = "ragas"
    description = "ragas' messages, samples and datasets"
    documents: Sequence[Document] = (
        Document(
            "sample",
            own("documents.read_samples"),
            keys=["user_input"],
            when=lambda sample: sample.items[0].get("user_input") is not None,
            match=detect.judge_sample,
        ),
        Document(
            "sample with ragas 0.1's columns",
            own("documents.read_older_samples"),
            keys=["contexts"],
            when=detect.is_older_sample,
            match=Match.MARKED,
        ),
        Document(
            "messages",
            own("documents.read_history"),
            keys=["type"],
            match=detect.judge_messages,
            lines=detect.is_message,
        ),
    )
    shapes: tuple[str, ...] = ("messages", "sample", "single-turn")
    holds: frozenset[str] = frozenset({"tool-calls"})
    options: dict[str, Any] = {"metadata": False}
    codes = EVALUATION_CODES
    packages: tuple[str, ...] = ("ragas",)
    generality = 10

    steps = own("rules.STEPS")
    write = own("documents.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Ragas()]
