"""What Hugging Face's chat templates and TRL take, with ms-swift's and LLaMA-Factory's forms."""

from collections.abc import Sequence
from typing import Any

import dragoman
from dragoman import Match
from dragoman.toolkit import Document, Lazy

from ..common.unread import KEYS, cause, refuse
from . import detect

__all__ = ["HuggingFace"]

own = Lazy(__name__)


class HuggingFace(dragoman.Adapter):
    name = "huggingface"
    description = "Hugging Face chat templates, and TRL's data sets"
    documents: Sequence[Document] = (
        Document(
            "data set that isn't read",
            refuse,
            keys=KEYS,
            when=cause,
            match=Match.CERTAIN,
        ),
        Document(
            "preference pair",
            own("documents.read_pair"),
            keys=["chosen", "chosen_messages"],
            when=detect.is_pair,
            match=detect.OWN,
        ),
        Document(
            "prompt and completion",
            own("documents.read_completion"),
            keys=["completion"],
            when=detect.is_completion,
            match=detect.OWN,
        ),
        Document(
            "messages",
            own("documents.read_messages"),
            keys=["messages", "role"],
            match=detect.judge_messages,
        ),
    )
    shapes: tuple[str, ...] = ("record", "messages", "prompt-completion", "preference")
    holds: frozenset[str] = frozenset(
        {"system", "names", "tool-calls", "call-ids", "tools", "reasoning", "metadata"}
        | {"images", "audio", "video"}
    )
    options: dict[str, Any] = {"reasoning_key": "reasoning_content"}
    codes = {"weight-ignored": ("problem", "A turn's weight was written, but TRL doesn't read it.")}

    steps = own("rules.STEPS")
    accepts = Lazy("dragoman_adapters.common")("data_sets.accepts")
    write = own("documents.write")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [HuggingFace()]
