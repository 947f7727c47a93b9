"""Reads the events of `Agent.run_stream_events` and of an `event_stream_handler`."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, Message, ReadContext
from dragoman.toolkit import Fields, derived, without_nulls

from .documents import read_messages

_DELTAS = {
    "content_delta": "content",
    "signature_delta": "signature",
    "tool_name_delta": "tool_name",
    "args_delta": "args",
    "transcript_delta": "transcript",
}
# Events that only announce what the parts hold too.
_ECHOES = frozenset({"final_result", "function_tool_call", "output_tool_call"})


def read_stream(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """A conversation for each run, unless the next one goes on from its history."""
    run = _Run()
    history: list[Message] | None = None
    for event in context.each(data):
        kind = event.need("event_kind", str)
        if kind != "agent_run_result":
            run.add(kind, event)
            continue
        # The result has the whole history, with the user's turn.
        items = event.one("result").each("messages")
        messages = read_messages(items)
        if history is not None and messages[: len(history)] != history:
            yield Conversation(history, extras=derived(context))
        if lost := run.parts_not_in([item.data for item in items]):
            why = "the stream has parts that the run's result lacks, as from an attempt that failed"
            context.note("content", "copy-dropped", why, lost)
        history, run = messages, _Run()
    if history is not None:
        yield Conversation(history, extras=derived(context))
        if not (run.history or run.others):
            return
    run.settle()
    if run.unfinished:
        context.note("problem", "stream-cut-off", "the stream ends inside a part")
    elif run.was_cut:
        context.note("problem", "stream-cut-off", "a response starts inside a part of the last")
    elif history is not None:
        context.note("problem", "stream-cut-off", "the stream ends before its last run's result")
    messages = read_messages([Fields(message, context) for message in run.history])
    yield Conversation(messages, extras=derived(context, {"events": run.others}))


def _identity(part: dict[str, Any]) -> str:
    return str(part.get("tool_call_id") or part.get("content") or "")


class _Run:
    def __init__(self) -> None:
        self.history: list[dict[str, Any]] = []
        self.others: list[dict[str, Any]] = []
        self.unfinished: set[int] = set()
        self.was_cut = False
        self._parts: dict[int, dict[str, Any]] = {}
        self._pieces: dict[int, dict[str, list[str]]] = {}

    def add(self, kind: str, event: Fields) -> None:
        if kind in ("part_start", "part_end"):
            self._set(event.need("index", int), event.need("part", dict), kind == "part_end")
        elif kind == "part_delta":
            self._extend(event)
        elif kind in ("function_tool_result", "output_tool_result"):
            self.settle()
            self._parts, self.unfinished = {}, set()
            parts = self._last("request")
            parts.append(event.need("result" if event.data.get("result") else "part", dict))
            if content := event.take("content", object):
                parts.append({"part_kind": "user-prompt", "content": content})
        elif kind not in _ECHOES:
            self.others.append(event.data)

    def settle(self) -> None:
        for index, pieces in self._pieces.items():
            self._parts[index].update({key: "".join(texts) for key, texts in pieces.items()})
        self._pieces = {}

    def parts_not_in(self, messages: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The texts and calls that were streamed, and are in none of these messages."""
        self.settle()
        held = {"", *[_identity(part) for message in messages for part in message["parts"]]}
        return [
            part
            for message in self.history
            for part in message["parts"]
            if part.get("part_kind") in ("text", "thinking", "tool-call")
            and _identity(part) not in held
        ]

    def _last(self, kind: str, new: bool = False) -> list[dict[str, Any]]:
        if new or not self.history or self.history[-1]["kind"] != kind:
            self.history.append({"kind": kind, "parts": []})
        parts: list[dict[str, Any]] = self.history[-1]["parts"]
        return parts

    def _set(self, index: int, part: dict[str, Any], is_end: bool) -> None:
        # An index that starts again belongs to the next response, unless it only updates its part.
        is_next = False
        if not is_end and index in self._parts:
            self.settle()
            is_update = _identity(part).startswith(_identity(self._parts[index]))
            is_next = index not in self.unfinished or not is_update
        if is_next:
            self.was_cut |= bool(self.unfinished)
            self._parts, self.unfinished = {}, set()
        self._pieces.pop(index, None)
        if index in self._parts:
            self._parts[index].clear()
        else:
            self._parts[index] = {}
            self._last("response", is_next).append(self._parts[index])
        self._parts[index].update(part)
        if is_end:
            self.unfinished.discard(index)
        elif part.get("part_kind") not in ("file", "builtin-tool-return", "compaction"):
            self.unfinished.add(index)

    def _extend(self, event: Fields) -> None:
        index, delta = event.need("index", int), event.one("delta")
        if index not in self._parts:
            event.fail("no part_start has opened this part", "index")
        self.unfinished.add(index)
        part, pieces = self._parts[index], self._pieces.setdefault(index, {})
        for source, key in _DELTAS.items():
            piece, old = delta.data.get(source), part.get(key)
            if type(piece) is dict:
                delta.ignore(source)
                part[key] = {**old, **piece} if type(old) is dict else piece
            elif piece := delta.take(source, str):
                pieces.setdefault(key, [old] if type(old) is str else []).append(piece)
        delta.ignore("part_delta_kind")
        for key, value in without_nulls(delta.rest()).items():
            old = part.get(key)
            if type(old) is dict and type(value) is dict:
                if replaced := {k: old[k] for k in value if old.get(k) not in (None, value[k])}:
                    self.others.append({"index": index, key: replaced})
                value = old | value
            elif old not in (None, value):
                self.others.append({"index": index, key: old})
            part[key] = value
