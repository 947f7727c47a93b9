"""Messages that a later one removes or replaces, as LangGraph's `add_messages` has it.

What is no longer a turn waits among the conversation's extras, so that a list comes back whole.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from dragoman import Conversation, WriteContext

from .forms import WRAPPER, Entry

REMOVE_ALL = "__remove_all__"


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
