"""Reads a chat: a tree of nodes, of which the person last saw the path to `current_node`."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, derived_extras

from ..common.agent_logs import Thread
from .messages import read_message


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    return map(_read_chat, context.each(data))


def _read_chat(chat: Fields) -> Conversation:
    thread, mapping = Thread(chat.context), chat.one("mapping")
    nodes = {id: Fields(node, mapping, str(id)) for id, node in mapping.data.items() if node}
    shown = _path(nodes, chat, thread)
    for node in shown:
        if node.data.get("message") is not None:
            read_message(node.one("message"), thread)
    others = [node.data.get("message") for node in nodes.values() if node not in shown]
    thread.abandon([message for message in others if message])
    ids = chat.take("conversation_id", str), chat.take("id", str)
    thread.describe(session_id=ids[0] or ids[1], title=chat.take("title", str))
    return Conversation(
        thread.messages(),
        metadata=thread.metadata,
        notices=thread.notices,
        extras=derived_extras(
            chat.context, {key: value for key, value in chat.rest().items() if value}
        ),
    )


def _path(nodes: dict[str, Fields], chat: Fields, thread: Thread) -> dict[Fields, None]:
    """The nodes from the root to the current one, as an ordered set."""
    id = chat.take("current_node", str)
    if id not in nodes:
        parents = {node.take("parent", str) for node in nodes.values()}
        leaves = [key for key in nodes if key not in parents]
        if len(leaves) > 1:
            chat.fail("the chat has several branches, and this names none of them", "current_node")
        id = leaves[0] if leaves else next(iter(nodes), None)
    path: dict[Fields, None] = {}
    while id:
        if id not in nodes:
            thread.note("problem", "content-missing", "the chat's first turns are missing", id)
            break
        if nodes[id] in path:
            nodes[id].fail("this node is its own ancestor", "parent")
        path[nodes[id]] = None
        id = nodes[id].take("parent", str)
    return dict.fromkeys(reversed(path))
