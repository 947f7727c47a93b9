"""OpenAI's Swarm: Chat Completions messages with `sender` and `tool_name`."""

from typing import TYPE_CHECKING

import dragoman
from dragoman import Match, Sample
from dragoman.toolkit import Document, Lazy

from ..openai_chat import OpenAIChat

if TYPE_CHECKING:
    from .to_ragas import convert_to_ragas_messages

__all__ = ["Swarm", "convert_to_ragas_messages"]

own = Lazy(__name__)
__getattr__ = own.names("to_ragas")


def _judge(sample: Sample) -> Match | None:
    history = sample.history("messages")
    if "role" not in history.keys:
        return None
    if "context_variables" in sample.top:
        return Match(Match.MARKED, "messages beside context_variables")
    if "sender" in history.keys and "assistant" in history.values("role"):
        return Match(Match.MARKED, "sender on its messages")
    # Ollama has `tool_name` too, mostly without ids. Its adapter outranks this on arguments.
    if "tool_name" in history.keys and "tool_call_id" in history.keys:
        return Match(Match.MARKED, "tool_name beside tool_call_id")
    return None


class Swarm(OpenAIChat):
    name = "swarm"
    description = "OpenAI Swarm's messages and responses"
    documents = (
        Document(
            "history",
            own("messages.read_history"),
            keys=["context_variables", "sender", "tool_name"],
            under="messages",
            match=_judge,
        ),
    )
    shapes: tuple[str, ...] = ("messages",)
    holds: frozenset[str] = OpenAIChat.holds - {"tools", "strict-tools", "settings"}
    packages: tuple[str, ...] = ("swarm",)
    generality = 0

    steps = own("messages.STEPS")
    encoder = None
    unpack = own("messages.unpack")
    build = dragoman.Adapter.build  # Its objects are its dicts.
    read_message = own("messages.read_message")
    write_message = own("messages.write_message")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Swarm()]
