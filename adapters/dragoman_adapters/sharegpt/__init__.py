"""ShareGPT records, with LLaMA-Factory's tool turns, media lists and preference pairs."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["ShareGPT"]

own = Lazy(__name__)


class ShareGPT(dragoman.Adapter):
    name = "sharegpt"
    description = "ShareGPT records, with LLaMA-Factory's additions"
    documents: Sequence[Document] = (
        Document(
            "turns",
            own("documents.read"),
            keys=["from"],
            when=lambda sample: sample.top.isdisjoint(("conversations", "messages")),
            match=detect.judge_turns,
            lines=lambda turn: type(turn["from"]) is str and type(turn.get("value")) is str,
        ),
        Document(
            "record",
            own("documents.read"),
            keys=["conversations", "messages"],
            match=detect.judge_record,
        ),
    )
    shapes: tuple[str, ...] = ("record", "preference")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "tools", "reasoning", "images", "audio", "video", "metadata"}
    )
    codes = {
        "media-mismatch": ("problem", "A record's media and its placeholders differ in number."),
        "markup-in-text": ("problem", "Text holds markup that a reader of ShareGPT acts on."),
    }
    # A data set from Hugging Face has its images decoded.
    packages: tuple[str, ...] = ("PIL",)

    steps = own("rules.STEPS")
    accepts = Lazy("dragoman_adapters.common")("data_sets.accepts")
    write = own("documents.write")
    unpack = Lazy("dragoman_adapters")("common.unpack_image")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [ShareGPT()]
