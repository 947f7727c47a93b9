"""The data export of claude.ai, `conversations.json`."""

import dragoman
from dragoman import Match
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["ClaudeAI"]

own = Lazy(__name__)


def _is_chat(sample: dragoman.Sample) -> bool:
    turns = sample.inner("chat_messages")
    return "sender" in turns.keys or (not turns.keys and "uuid" in sample.keys)


class ClaudeAI(dragoman.Adapter):
    name = "claude-ai"
    description = "The data export of claude.ai"
    documents = (
        Document(
            "chat",
            own("documents.read"),
            keys=["chat_messages"],
            when=_is_chat,
            match=Match.CERTAIN,
        ),
    )
    codes = LOG_CODES


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [ClaudeAI()]
