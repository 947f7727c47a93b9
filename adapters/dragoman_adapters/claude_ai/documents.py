"""Reads a chat, whose messages come in any order and may hold several branches."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, derived_extras, one_of, to_time

from ..common.agent_logs import Thread, off_path, take_time
from .blocks import read_files, read_parts

_ROOT = "00000000-0000-4000-8000-000000000000"  # The parent of a chat's first message.


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    return map(_read_chat, context.each(data))


def _read_chat(chat: Fields) -> Conversation:
    thread = Thread(chat.context)
    chat.need("chat_messages", list)
    messages = _in_order(chat.each("chat_messages"))
    hidden = _hidden(messages, chat.take("current_leaf_message_uuid", str))
    for message in messages:
        if message.take("uuid", str) not in hidden:
            _read_message(message, thread)
    thread.abandon([message.data for message in messages if message.data.get("uuid") in hidden])
    thread.describe(session_id=chat.take("uuid", str), title=chat.take("name", str))
    return Conversation(
        thread.messages(),
        metadata=thread.metadata,
        notices=thread.notices,
        extras=derived_extras(
            chat.context, {key: value for key, value in chat.rest().items() if value}
        ),
    )


def _in_order(messages: list[Fields]) -> list[Fields]:
    """A prompt and its answer may have one time."""
    times: dict[Fields, Any] = {each: to_time(each.data.get("created_at")) for each in messages}
    if not all(times.values()):
        return messages
    return sorted(messages, key=lambda each: (times[each], each.data.get("sender") != "human"))


def _hidden(messages: list[Fields], leaf: str | None) -> set[str]:
    """The ids off the path to `leaf`, or else to the latest message. Old exports have no tree."""
    parents = {each.take("uuid", str): each.take("parent_message_uuid", str) for each in messages}
    if not any(parents.values()):
        return set()
    tree = {id: None if parent == _ROOT else parent for id, parent in parents.items() if id}
    ids = list(tree)
    later = ids[ids.index(leaf) + 1 :] if leaf in tree else []
    for id in later:
        del tree[id]
    return off_path(tree) | set(later)


def _read_message(message: Fields, thread: Thread) -> None:
    is_human = one_of(message, "sender", ("human", "assistant")) == "human"
    time = take_time(message, "created_at")
    message.ignore("updated_at")
    parts = [*read_parts(message, is_human=is_human), *read_files(message)]
    if is_human:
        return thread.user(parts, time, message)
    reply = thread.reply(message.take("uuid", str), time)
    reply.parts += parts
    reply.keep(message)
