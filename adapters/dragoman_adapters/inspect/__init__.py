"""Inspect's messages, samples and logs."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common import EVALUATION_CODES
from . import detect

__all__ = ["Inspect"]

own = Lazy(__name__)


class Inspect(dragoman.Adapter):
    name = "inspect"
    description = "Inspect's messages, samples and logs"
    documents: Sequence[Document] = (
        Document(
            "messages",
            own("documents.read_history"),
            keys=["role", "content"],
            when=detect.is_messages,
            match=detect.judge_messages,
        ),
        Document(
            "log, sample or model output",
            own("documents.read_records"),
            keys=["eval", "messages", "input", "choices"],
            match=detect.judge_record,
        ),
    )
    shapes: tuple[str, ...] = ("messages", "sample", "log")
    holds: frozenset[str] = frozenset(
        {"system", "ids", "tool-calls", "call-ids", "tool-errors", "reasoning", "refusals"}
        | {"citations", "images", "audio", "video", "documents", "filenames", "model"}
    )
    codes = {
        "answer-differs": ("problem", "A sample's output isn't the answer in its messages."),
        **EVALUATION_CODES,
    }
    packages: tuple[str, ...] = ("inspect_ai",)
    magic: tuple[bytes, ...] = (b"PK\x03\x04",)

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("documents.write")
    unpack = own("objects.unpack")
    build = own("objects.build")
    open = own("archive.read_archive")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Inspect()]
