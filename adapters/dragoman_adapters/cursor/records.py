"""Cursor's records. Their blocks are Anthropic's, but calls mostly lack ids and results."""

import re
from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, Part, ReadContext, Text
from dragoman.toolkit import Fields, tool_call

from ..anthropic import is_result, read_block, read_result
from ..common import issuer_of
from ..common.agent_logs import Injected, Log, RecordTypes, Thread, kept, take_time

_QUERY = re.compile(r"(?ms)(?:^|(?<=>))<user_query>(.*)</user_query>")
# For a line without a query, which is either plain text or all injected.
_INJECTED = Injected(
    tags=("system_reminder", "system_notification", "timestamp", "user_info", "attached_files")
)


def read(data: Any, context: ReadContext) -> Iterator[Conversation]:
    log = Log(context)
    threads = [log.main]

    def header(record: Fields, thread: Thread) -> None:
        """The claim puts one before each file's lines."""
        is_session = record.data["type"] == "session"
        threads.append(log.new_session() if is_session else log.sub_agent(object()))
        threads[-1].describe(session_id=record.take("id", str))

    log.read(
        data,
        {**_TYPES, "session": header, "sub_agent": header},
        type_of=lambda record: record.get("role") or record.get("type"),
        thread_of=lambda _: threads[-1],
    )
    log.link("prompt")
    return log.conversations()


def _content(record: Fields, model: str | None = None) -> tuple[list[Part], list[Fields]]:
    """The parts of a record's message, and its blocks that are results."""
    record.ignore("role")
    message, issuer = record.child("message"), issuer_of(model, "anthropic")
    if type(content := message.need("content", object)) is str:
        return [Text(content)], []
    blocks = message.each("content")
    parts = [_part(block, issuer) for block in blocks if not is_result(block.data)]
    return parts, [block for block in blocks if is_result(block.data)]


def _part(block: Fields, issuer: str) -> Part:
    if block.data.get("type") != "tool_use":
        return read_block(block, issuer)
    block.ignore("type")
    name, id, arguments = (
        block.need("name", str),
        block.take("id", str),
        block.take("input", object),
    )
    return tool_call(name, id, arguments, extras=kept(block))


def _user(record: Fields, thread: Thread) -> None:
    (parts, results), time = _content(record), take_time(record)
    for block in results:
        thread.add(read_result(block))
    typed, before, after = list[Part](), list[Part](), list[Part]()
    has_query = any(type(part) is Text and _QUERY.search(part.text) for part in parts)
    for part in parts:
        if not (has_query and type(part) is Text):
            typed.append(part)
        elif query := _QUERY.search(part.text):
            before += _text(part.text[: query.start()])
            typed.append(Text(query[1].strip(), extras=part.extras))
            after += _text(part.text[query.end() :])
        else:
            (after if typed else before).append(part)
    thread.system(before, time)
    thread.user(typed, time, record, None if has_query else _INJECTED)
    thread.system(after, time)


def _text(text: str) -> list[Part]:
    return [Text(text.strip())] if text.strip() else []


def _assistant(record: Fields, thread: Thread) -> None:
    """Each line is a reply of its own. The results between two lines aren't logged."""
    model = record.child("message").take("model", str)
    parts, results = _content(record, model)
    reply = thread.reply(record.take("id", str), take_time(record))
    reply.parts += parts
    reply.model = model
    reply.keep(record)
    for block in results:
        thread.add(read_result(block))


def _turn_ended(record: Fields, thread: Thread) -> None:
    if record.data.get("status") not in ("success", None):
        thread.note("problem", "stream-error", "a turn was aborted, or failed", record.data)


_TYPES: RecordTypes = {"user": _user, "assistant": _assistant, "turn_ended": _turn_ended}
