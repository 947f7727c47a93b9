"""ChatGPT's data export, `conversations.json`."""

from typing import Any

import dragoman
from dragoman import Match
from dragoman.toolkit import Document, Lazy

from ..common.agent_logs import LOG_CODES

__all__ = ["ChatGPT"]

own = Lazy(__name__)


def _is_chat(chat: dict[str, Any]) -> bool:
    nodes = chat.get("mapping")
    return type(nodes) is dict and (
        "current_node" in chat
        or any(type(node) is dict and "message" in node for node in nodes.values())
    )


class ChatGPT(dragoman.Adapter):
    name = "chatgpt"
    description = "ChatGPT's data export"
    documents = (
        Document(
            "chat",
            own("documents.read"),
            keys=["mapping"],
            when=lambda sample: _is_chat(sample.items[0]),
            match=Match.CERTAIN,
        ),
    )
    codes = LOG_CODES


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [ChatGPT()]
