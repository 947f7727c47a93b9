"""A list of messages, both ways.

A message whose blocks hold results is read as several. One that a later message removes or
replaces, as LangGraph's `add_messages` has it, is kept in the conversation's extras.
"""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import attrs

from dragoman import Conversation, Message, ToolMessage, WriteContext
from dragoman.toolkit import Fields

from . import providers
from .blocks import read_item
from .forms import WRAPPER, Entry
from .keys import hinted
from .messages import read_message, refuse_calls, wrap, write_message
from .structured_output import unfold
from .write_blocks import write_blocks

HOST = "(message)"

REMOVE_ALL = "__remove_all__"


def read_messages(entries: list[Entry]) -> list[Message]:
    messages: list[Message] = []
    for index, entry in enumerate(entries):
        content = entry.body.data.get("content")
        if type(content) is list and entry.kind != "ai" and any(map(providers.is_result, content)):
            messages += _read_with_results(entry)
        else:
            messages.append(read_message(entry, entries, index + 1))
    return messages


def _read_with_results(entry: Entry) -> list[Message]:
    """A message whose blocks hold results, as Anthropic's do, is read as several.

    The first of them keeps the message's other fields, and each later one is a `sequel`.
    """
    body, format = entry.body, entry.body.context.format
    content = body.data["content"]
    wrapper = {key: value for key, value in body.rest().items() if key == WRAPPER}
    messages: list[Message] = []
    for are_results, run in groupby(enumerate(content), lambda item: providers.is_result(item[1])):
        if not are_results:
            parts = {index: read_item(item, body, index) for index, item in run}
            refuse_calls(parts.items(), body)
            data = {**body.data, **wrapper} if not messages else _speaker(body.data)
            shell = Fields({**data, "content": []}, body.context, body.path)
            empty = read_message(Entry(entry.type, shell, entry.wrapped, entry.cut_off))
            message = attrs.evolve(empty, parts=parts.values())
            messages.append(hinted(message, format, list=True, sequel=bool(messages)))
            continue
        for index, item in run:
            block = Fields(item, body, "content", index)
            hints: dict[str, Any] = {"sequel": True}
            if not messages:
                spelt = {"type": body.data["type"]} if "type" in body.data else {}
                others = {k: v for k, v in body.data.items() if k not in ("type", "content")}
                block.leave(HOST, {**others, **wrapper})
                hints = {"host": {"type": entry.type, "wrapped": entry.wrapped, "data": spelt}}
            messages.append(hinted(providers.read_result(block), format, **hints))
    return messages


def _speaker(data: dict[str, Any]) -> dict[str, Any]:
    return {key: data[key] for key in ("role", "tool_call_id") if key in data}


def write_messages(conversation: Conversation, context: WriteContext) -> list[dict[str, Any]]:
    written: list[dict[str, Any]] = []
    host: list[Any] | None = None  # The blocks of the message that a sequel was read from.
    feedback: dict[int, ToolMessage] = {}
    for index, message in enumerate(conversation.messages):
        hints = context.hints(message)
        if "answers" in hints:
            calls, receipts, feedback = unfold(conversation.messages, index, context)
            written.append(write_message(message, context, calls))
            written += [wrap("tool", data, context.native and exact) for data, exact in receipts]
            host = None
        elif feedback and id(message) in feedback:
            written.append(write_message(feedback[id(message)], context))
        elif "provider" in hints and context.checking and isinstance(message, ToolMessage):
            block = providers.write_result(message, context)
            if host is None or "host" in hints:
                written.append(_host(hints.get("host", {}), block.pop(HOST, {})))
                host = written[-1]["data"]["content"]
            host.append(block)
        elif host is not None and hints.get("sequel") and context.checking:
            context.take(message)
            host += write_blocks(message.parts, context)
        else:
            written.append(write_message(message, context))
            content = written[-1]["data"]["content"]
            host = content if hints.get("sequel") is False and type(content) is list else None
    if not context.native:
        _drop_repeated_ids(written, context)
    return put_back(written, conversation, context)


def _drop_repeated_ids(written: list[dict[str, Any]], context: WriteContext) -> None:
    """A graph would keep only the last of the messages that share an id."""
    seen = set()
    for message in written:
        if (id := message["data"].get("id")) and id in seen:
            message["data"]["id"] = None
            context.note("detail", "id-dropped", "an earlier message has this id", id)
        seen.add(id)


def _host(hints: Mapping[str, Any], kept: dict[str, Any]) -> dict[str, Any]:
    data = {"content": [], **hints.get("data", {}), **kept}
    return wrap(hints.get("type", "human"), data, hints.get("wrapped", False))


class Revised(NamedTuple):
    turns: list[int]
    """The indexes of the messages that stand, in the conversation's order."""
    doubtful: list[Entry]
    """Messages that have an earlier one's id, and may be either its revision or a new turn."""


def revise(entries: Sequence[Entry], is_update: bool) -> Revised:
    """`is_update` says that `add_messages` is known to take these, so that no id is in doubt."""
    slots: dict[int, int] = {}  # From where a message first stood to its latest version.
    first: dict[str | None, int] = {}
    doubtful: list[Entry] = []
    asked = -1  # The latest message that the model may be answering.
    for index, entry in enumerate(entries):
        id = entry.id
        if entry.type == "remove":
            if entry.body.need("id", str) == REMOVE_ALL:
                slots, first = {}, {}
            elif id in first:
                del slots[first.pop(id)]
            continue
        if id in first:
            slot = first[id]
            if is_update or _is_revision(entries[slots[slot]], entry, was_answered=slot < asked):
                slots[slot] = index
                asked = asked if entry.kind == "ai" else slot
                continue
            doubtful.append(entry)
        slots[index] = index
        if id:
            first[id] = index
        if entry.kind != "ai":
            asked = index
    return Revised(list(slots.values()), doubtful)


def _is_revision(old: Entry, new: Entry, was_answered: bool) -> bool:
    """Some models and servers give every turn the same id."""
    if old.kind != new.kind or (new.kind == "ai" and was_answered):
        return False
    return old.body.data.get("tool_call_id") == new.body.data.get("tool_call_id")


def set_aside(entries: Sequence[Entry], turns: list[int]) -> tuple[list[Any], dict[str, Any]]:
    """The entries that are no turns, as they are saved, and the hints for `put_back`."""
    standing = set(turns)
    places = [index for index in range(len(entries)) if index not in standing]
    removed = {entry.id: index for index, entry in enumerate(entries) if entry.type == "remove"}
    cleared = removed.get(REMOVE_ALL, -1)
    replaced = [
        index for index in places if index > max(cleared, removed.get(entries[index].id, -1))
    ]
    latest = {entries[index].id: index for index in turns}
    revisions = [[index, latest[entries[index].id]] for index in replaced]
    hints = {"removal_places": places or None, "revisions": revisions or None}
    return [_saved(entries[index]) for index in places], hints


def _saved(entry: Entry) -> dict[str, Any]:
    return {"type": entry.type, "data": entry.body.data, **entry.body.rest().get(WRAPPER, {})}


def put_back(written: list[Any], conversation: Conversation, context: WriteContext) -> list[Any]:
    """The written messages with what `set_aside` took out, each where it stood."""
    hints = context.hints(conversation)
    if not (places := hints.get("removal_places")):
        return written
    waiting = dict(zip(places, context.restore(conversation, {})["removals"], strict=True))
    by_id = {message["data"].get("id"): message for message in reversed(written)}
    moved = set()
    for old, new in hints.get("revisions", ()):
        if revision := by_id.get(waiting[old]["data"]["id"]):
            waiting[new] = revision
            moved.add(id(revision))
        else:  # An edit removed the revision, and its old version mustn't return.
            del waiting[old]
    written = [message for message in written if id(message) not in moved]
    for place in sorted(waiting):
        written.insert(place, waiting[place])
    return written
