"""LangChain's messages, and LangGraph's states and streams.

The two functions here replace langchain-core's and ragas' own, under the same names.
"""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, ReadContext, Sample, WriteContext
from dragoman.toolkit import steps

from .detect import detect, is_fragment
from .envelopes import read_document
from .objects import build, unpack
from .rules import loadable_arguments
from .to_openai import convert_to_openai_messages
from .to_ragas import convert_to_ragas_messages
from .write import write_messages

__all__ = ["LangChain", "convert_to_openai_messages", "convert_to_ragas_messages"]


class LangChain(dragoman.Adapter):
    name = "langchain"
    description = "LangChain's messages, and LangGraph's states and streams"
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "developer", "custom-roles", "names", "ids", "usage", "model", "finish-reason"}
        | {"tool-calls", "call-ids", "tool-errors", "server-tools"}
        | {"reasoning", "signatures", "refusals", "citations"}
        | {"images", "audio", "video", "documents", "filenames"}
    )
    packages: tuple[str, ...] = ("langchain_core", "langgraph")
    steps: tuple[Any, ...] = (loadable_arguments, steps.pair_results(), steps.call_ids())
    codes: dict[str, Any] = {
        "message-superseded": (
            "change",
            "A message that a later one removes or replaces is no turn.",
        ),
        "id-reused": ("problem", "Two turns share an id, so one may be a revision of the other."),
        "removal-unclear": (
            "problem",
            "A stream clears its history, and doesn't say what it kept.",
        ),
    }

    def detect(self, sample: Sample) -> Match | None:
        return detect(sample)

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return is_fragment(record)

    def unpack(self, value: Any) -> Any:
        return unpack(value)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        yield read_document(data, context)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        return write_messages(conversation, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        return build(data)

    def issuer(self, conversation: Conversation) -> str | None:
        return None  # Each message names its provider.


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [LangChain()]
