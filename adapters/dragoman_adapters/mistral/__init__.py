"""Mistral's chat API: Chat Completions, with stricter rules and a few blocks of its own."""

from typing import Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..openai_chat import OpenAIChat

__all__ = ["Mistral"]

own = Lazy(__name__)


class Mistral(OpenAIChat):
    name = "mistral"
    description = "Mistral's chat API"
    dialect_of = OpenAIChat.name
    # A request that was detected as Mistral's would be written back as it is, without these
    # rules. So openai-chat claims them all, and this format is read only by name.
    documents = (
        Document(
            "stream",
            decoder=Lazy(OpenAIChat.__module__)("stream.ChunkDecoder"),
            keys=["choices"],
            when=lambda sample: "delta" in sample.inner("choices").keys,
            match=lambda sample: None,
        ),
        Document("chat", own("messages.read"), match=lambda sample: None),
    )
    shapes: tuple[str, ...] = ("request", "messages", "training")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tools", "images", "audio", "documents", "filenames"}
        | {"settings", "strict-tools"}
    )
    options: dict[str, Any] = {"thinking": False}
    codes = {
        "text-beside-calls": ("change", "A turn's text and its calls became two messages."),
        "schema-missing": ("rule", "A tool's definition has no parameters; it gets empty ones."),
    }
    packages: tuple[str, ...] = ("mistralai", "mistral_common")
    generality = 0

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("messages.write")
    encoder = None
    settings = own("settings.SETTINGS")
    unpack = own("objects.unpack")
    build = own("objects.build")
    read_message = own("messages.read_message")
    write_message = own("messages.write_message")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Mistral()]
