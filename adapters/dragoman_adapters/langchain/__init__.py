"""LangChain's messages, and LangGraph's states and streams.

The two functions here replace langchain-core's and ragas' own, under the same names.
"""

from typing import TYPE_CHECKING, Any

import dragoman
from dragoman import Conversation, Match, Sample
from dragoman.toolkit import Document, Lazy

from . import detect

if TYPE_CHECKING:
    from .to_openai import convert_to_openai_messages
    from .to_ragas import convert_to_ragas_messages

__all__ = ["LangChain", "convert_to_openai_messages", "convert_to_ragas_messages"]

own = Lazy(__name__)
__getattr__ = own.names("to_openai", "to_ragas")
_READ, _DECODER = own("documents.read_document"), own("live.TokenDecoder")


class LangChain(dragoman.Adapter):
    name = "langchain"
    description = "LangChain's messages, and LangGraph's states and streams"
    documents: tuple[Document, ...] = (
        Document(
            "model's stream", _READ, decoder=_DECODER, keys=["type", "lc"], when=detect.is_live
        ),
        Document("graph's stream", _READ, decoder=_DECODER, when=detect.is_live),
        Document("messages", _READ),
    )
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = frozenset(
        {"system", "developer", "custom-roles", "names", "ids", "usage", "model"}
        | {"finish-reason", "token-details", "tool-calls", "call-ids", "tool-errors"}
        | {"server-tools", "reasoning", "signatures", "refusals", "citations", "images", "audio"}
        | {"video", "documents", "filenames"}
    )
    packages: tuple[str, ...] = ("langchain_core", "langgraph")
    codes: dict[str, Any] = {
        "message-superseded": (
            "change",
            "A removed or replaced message was left out.",
        ),
        "id-reused": ("problem", "Two turns share an id, so one may be a revision of the other."),
        "removal-unclear": (
            "problem",
            "A stream clears its history, and doesn't say what it kept.",
        ),
    }

    steps = own("calls.STEPS")
    write = own("history.write_messages")
    unpack = own("objects.unpack")
    build = own("objects.build")

    # A stream's updates have the names of the user's nodes as keys, so no `Document` can list them.
    def detect(self, sample: Sample) -> Match | None:
        return detect.detect(sample)

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return detect.is_fragment(record)

    def issuer(self, conversation: Conversation) -> str | None:
        return None  # Each message names its provider.


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [LangChain()]
