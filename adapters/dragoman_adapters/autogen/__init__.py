"""AutoGen's model contexts, chat messages, task results and saved states."""

from collections.abc import Sequence

import dragoman
from dragoman.toolkit import Document, Lazy

from . import detect

__all__ = ["AutoGen"]

own = Lazy(__name__)


class AutoGen(dragoman.Adapter):
    name = "autogen"
    description = "AutoGen's model contexts, chat messages, task results and states"
    documents: Sequence[Document] = (
        Document(
            "state",
            own("documents.read_state"),
            keys=[
                "llm_context",
                "agent_states",
                "agent_state",
                "inner_team_state",
                "message_thread",
            ],
            when=lambda sample: sample.top,
            match=detect.judge_state,
        ),
        Document(
            "model client's result",
            own("documents.read_response"),
            keys=["cached"],
            when=detect.is_response,
            match=detect.judge_response,
        ),
        Document(
            "stream",
            own("documents.read_history"),
            decoder=own("stream.RunDecoder"),
            keys=["type"],
            when=lambda sample: detect.is_chat_message(sample.items[0]),
            match=detect.judge_history,
            lines=detect.is_chat_message,
        ),
        Document(
            "history",
            own("documents.read_history"),
            keys=["type", "chat_message"],
            under="messages",
            match=detect.judge_history,
            lines=detect.is_message,
        ),
    )
    shapes: tuple[str, ...] = ("messages", "state", "chat")
    holds: frozenset[str] = frozenset(
        {"system", "names", "tool-calls", "call-ids", "tool-errors", "reasoning", "images"}
    )
    codes = {"role-guessed": ("problem", "The save doesn't say whether a speaker is a person.")}
    packages: tuple[str, ...] = ("autogen_agentchat", "autogen_core")

    steps = own("rules.STEPS")
    accepts = own("rules.accepts")
    write = own("documents.write")
    unpack = own("objects.unpack")
    build = own("objects.build")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [AutoGen()]
