"""CrewAI's outputs, around messages of Chat Completions."""

from typing import Any

import dragoman
from dragoman.toolkit import Document, Lazy

from ..openai_chat import OpenAIChat
from . import detect

__all__ = ["CrewAI"]

own = Lazy(__name__)


class CrewAI(OpenAIChat):
    name = "crewai"
    description = "CrewAI's outputs of crews, tasks and agents"
    documents = (
        Document(
            "output",
            own("documents.read_outputs"),
            keys=["raw"],
            when=detect.is_output,
            match=detect.judge_output,
        ),
        Document(
            "messages", own("documents.read_list"), keys=["role"], match=detect.judge_messages
        ),
    )
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = OpenAIChat.holds - {"tools", "strict-tools", "settings", "developer"}
    options: dict[str, Any] = {}
    packages: tuple[str, ...] = ("crewai",)
    generality = 0

    encoder = None
    unpack = own("documents.unpack")
    build = dragoman.Adapter.build  # Its objects are its dicts.
    write_message = own("messages.write_message")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [CrewAI()]
