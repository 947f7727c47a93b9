"""The messages that a client holds once a thread's events have been played."""

from collections.abc import Callable
from functools import partial
from typing import Any

import attrs

from dragoman import Message, ReadContext
from dragoman.toolkit import Fields

from .history import Draft, left_out, merge_histories, without_replays
from .messages import read_messages


class Thread:
    """A snapshot or a run's input may replace what was streamed.

    They are compared by their text, so each change is noted now and made when the text is whole.
    """

    def __init__(self) -> None:
        self._changes: list[Callable[[], None]] = []
        self._drafts: list[Draft] = []
        self._replaced: list[tuple[str, Draft]] = []
        self._labels: dict[str | None, list[dict[str, Any]]] = {}
        self._run: str | None = None
        self._ends: dict[str | None, tuple[list[Draft], int]] = {}  # What each run left.

    def add(self, draft: Draft) -> dict[str, Any]:
        """Gives a dict for the fields that the message has no keys for, such as its time."""
        self._changes.append(lambda: self._drafts.append(draft))
        labels: dict[str, Any] = {}
        if draft["role"] != "reasoning":
            self._labels.setdefault(draft.get("id"), []).append(labels)
        return labels

    def snapshot(self, drafts: list[Draft]) -> None:
        self._changes.append(partial(self._replace, drafts, "a snapshot"))

    def run(self, id: str | None, parent: str | None, given: list[Draft], resumes: bool) -> None:
        self._changes.append(partial(self._start, id, parent, given, resumes))

    def messages(self, context: ReadContext) -> list[Message]:
        for change in self._changes:
            change()
        for cause, draft in self._replaced:
            problem = f"{cause} changed this message or left it out"
            context.note("content", "copy-dropped", problem, draft)
        items = [Fields(draft, context) for draft in without_replays(self._drafts)]
        return [self._labelled(message) for message in read_messages(items)[::-1]][::-1]

    def _labelled(self, message: Message) -> Message:
        given = self._labels.get(message.id) if message.id else None
        labels = given.pop() if given else {}
        known = {key: value for key, value in labels.items() if value and hasattr(message, key)}
        return attrs.evolve(message, **known) if known else message

    def _start(self, id: str | None, parent: str | None, given: list[Draft], resumes: bool) -> None:
        self._ends[self._run] = self._drafts, len(self._drafts)
        if parent and parent != self._run and parent in self._ends:
            drafts, length = self._ends[parent]
            self._replace(drafts[:length], "a branch from an earlier run")
        self._run = id
        held = {id for draft in (self._drafts if given else ()) if (id := _id_in(draft))}
        if any(draft["role"] == "assistant" or _id_in(draft) in held for draft in given):
            self._replace(
                merge_histories(self._drafts, given, resumes=resumes), "a later run's input"
            )
        else:
            self._drafts += given

    def _replace(self, drafts: list[Draft], cause: str) -> None:
        kept = set(map(id, drafts))
        if gone := [draft for draft in self._drafts if id(draft) not in kept]:
            old = set(map(id, self._drafts))
            new = [draft for draft in drafts if id(draft) not in old]
            self._replaced += [(cause, draft) for draft in left_out(gone, new)]
        self._drafts = drafts


def _id_in(draft: Draft) -> str:
    return given if type(given := draft.get("id")) is str else ""
