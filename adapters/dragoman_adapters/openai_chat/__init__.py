"""OpenAI's Chat Completions, and the vendors that copy it.

Other adapters build on the names in `__all__`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..common.unread import unsupported
from . import detect
from .detect import BLOCK_TYPES

if TYPE_CHECKING:
    from .blocks import read_block, write_block
    from .calls import read_tool, write_tool
    from .messages import read_message, write_message
    from .settings import budget_as_effort

__all__ = [
    "BLOCK_TYPES",
    "OpenAIChat",
    "budget_as_effort",
    "read_block",
    "read_message",
    "read_tool",
    "write_block",
    "write_message",
    "write_tool",
]

own = Lazy(__name__)
__getattr__ = own.names("blocks", "calls", "messages", "settings")


class OpenAIChat(dragoman.Adapter):
    name = "openai-chat"
    description = "OpenAI Chat Completions, and compatible vendors"
    documents: Sequence[Document] = (
        unsupported(
            "from Ollama's own stream: join its chunks, or use Ollama's endpoint /v1",
            ["done"],
            detect.is_ollama_stream,
            dragoman.Match.PLAIN,  # An adapter for Ollama must win.
        ),
        Document(
            "stream",
            decoder=own("stream.ChunkDecoder"),
            keys=["choices"],
            when=detect.is_stream,
            match=detect.judge_stream,
            lines=detect.is_chunk,
        ),
        Document(
            "response", own("response.read_response"), keys=["choices"], when=detect.is_response
        ),
        Document(
            "preference pair",
            own("request.read_pair"),
            keys=["preferred_output"],
            when=lambda sample: "input" in sample.top,
        ),
        Document("empty list", own("request.read_history"), match=detect.judge_history),
        Document(
            "history",
            own("request.read_history"),
            keys=["role", "messages"],
            match=detect.judge_history,
            lines=detect.is_message,
        ),
    )
    shapes: tuple[str, ...] = (
        "request",
        "messages",
        "response",
        "stream",
        "batch",
        "training",
        "preference",
    )
    holds: frozenset[str] = frozenset(
        {"system", "developer", "names", "tool-calls", "call-ids", "tools", "refusals", "settings"}
        | {"images", "audio", "documents", "filenames", "strict-tools"}
    )
    options: dict[str, Any] = {"reasoning": ""}
    packages: tuple[str, ...] = ("openai", "litellm", "groq", "mistralai")
    generality = 100

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("request.write")
    encoder: Any = own("encoder.ChunkEncoder")
    unpack = Lazy("dragoman_adapters.common")("keywords.sent_fields")
    build = own("objects.build")
    # A dialect overrides these three.
    settings = own("settings.SETTINGS")
    read_message = own("messages.read_message")
    write_message = own("messages.write_message")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OpenAIChat()]
