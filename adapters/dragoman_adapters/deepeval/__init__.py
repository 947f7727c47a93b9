"""DeepEval's test cases, turns and datasets."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common import EVALUATION_CODES
from . import detect

__all__ = ["DeepEval"]

own = Lazy(__name__)


class DeepEval(dragoman.Adapter):
    name = "deepeval"
    description = "DeepEval's test cases, turns and datasets"
    documents: Sequence[Document] = (
        Document(
            "test case",
            own("read.read_cases"),
            keys=detect.CASE_BODIES,
            when=detect.is_case,
            match=detect.judge_case,
        ),
        Document("turns", own("read.read_history"), keys=["role"], match=detect.judge_turns),
    )
    shapes: tuple[str, ...] = ("conversational", "single-turn", "messages")
    holds: frozenset[str] = frozenset({"system", "names", "tool-calls", "audio", "metadata"})
    codes = EVALUATION_CODES
    packages: tuple[str, ...] = ("deepeval",)

    steps = own("rules.STEPS")
    write = own("write.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [DeepEval()]
