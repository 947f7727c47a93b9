"""ERNIE Bot's messages, requests and responses. `.messages` has drop-ins for its classes."""

from collections.abc import Sequence
from typing import Any

import dragoman
from dragoman import Match
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["ErnieBot"]

own = Lazy(__name__)


class ErnieBot(dragoman.Adapter):
    name = "erniebot"
    description = "ERNIE Bot's messages, requests and responses"
    documents: Sequence[Document] = (
        Document(
            "chunk objects",
            decoder=own("response.PieceDecoder"),
            keys=["_chunk"],
            when=lambda sample: all(item.get("_chunk") for item in sample.items),
            match=Match.CERTAIN,
            lines=True,
        ),
        Document(
            "message objects",
            own("documents.read_history"),
            keys=["_to_dict_keys"],
            match=Match.CERTAIN,
            lines=True,
        ),
        Document(
            "stream",
            decoder=own("response.PieceDecoder"),
            keys=["sentence_id"],
            when=detect.is_stream,
            match=detect.judge_response,
            lines=True,
        ),
        Document(
            "agent's memory",
            own("documents.read_memory"),
            keys=["_memory"],
            when=detect.is_envelope,
            match=Match.CERTAIN,
        ),
        Document(
            "agent's response",
            own("documents.read_agent_response"),
            keys=["chat_history"],
            when=detect.is_envelope,
            match=detect.judge_agent_response,
        ),
        Document(
            "response",
            decoder=own("response.PieceDecoder"),
            keys=["result", "error_code"],
            when=lambda sample: (
                detect.is_envelope(sample) and ("result" in sample.top or sample.data["error_code"])
            ),
            match=detect.judge_response,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["role"],
            under="messages",
            match=detect.judge_history,
        ),
    )
    shapes: tuple[str, ...] = ("messages", "request")
    holds: frozenset[str] = frozenset({"system", "tool-calls", "settings"})
    options: dict[str, Any] = {"drop_in": False}
    packages: tuple[str, ...] = ("erniebot_agent", "dragoman_adapters")

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("documents.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [ErnieBot()]
