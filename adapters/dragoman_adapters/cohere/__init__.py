"""Cohere's chat API, version 2."""

import dragoman
from dragoman.toolkit import Document, Lazy, unpack_model

from ..common.unread import unsupported
from . import detect

__all__ = ["Cohere"]

own = Lazy(__name__)


class Cohere(dragoman.Adapter):
    name = "cohere"
    description = "Cohere's chat API, version 2"
    documents = (
        unsupported(
            "from version 1 of Cohere's chat API: give its turns as version 2's messages",
            ["chat_history"],
            detect.is_version_1,
        ),
        Document(
            "stream",
            decoder=own("stream.EventDecoder"),
            keys=["type"],
            when=detect.is_stream,
            lines=True,
        ),
        Document(
            "response",
            own("response.read_response"),
            keys=["message"],
            when=detect.is_response,
            match=detect.judge_response,
        ),
        Document(
            "history", own("request.read"), keys=["messages", "role"], match=detect.judge_history
        ),
    )
    shapes: tuple[str, ...] = ("request", "messages", "response", "stream")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tools", "strict-tools", "settings"}
        | {"reasoning", "images"}
    )
    codes = {"tools-narrowed": ("change", "Only the tools that the tool choice allows are sent.")}
    packages: tuple[str, ...] = ("cohere",)

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("request.write")
    encoder = own("stream.EventEncoder")
    unpack = staticmethod(unpack_model)
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Cohere()]
