"""Reads the events of `Agent.run_stream_events` and of an `event_stream_handler`."""

from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields

from .read import read_messages

_DELTAS = {
    "content_delta": "content",
    "signature_delta": "signature",
    "tool_name_delta": "tool_name",
    "args_delta": "args",
    "transcript_delta": "transcript",
}
# Events that only announce what the parts hold too.
_ECHOES = frozenset({"final_result", "function_tool_call", "output_tool_call"})


def read_stream(events: list[Fields], context: ReadContext) -> Conversation:
    run = _Run()
    for event in events:
        kind = event.need("event_kind", str)
        if kind == "agent_run_result":  # It has the whole history, with the user's turn.
            messages = read_messages(event.one("result").each("messages"))
            return Conversation(messages, extras=Fields({}, context).extras(derived=True))
        run.add(kind, event)
    if run.unfinished:
        run.settle()
        context.note("problem", "stream-cut-off", "the stream ends inside a part")
    extras = Fields({}, context).extras({"events": run.others}, derived=True)
    return Conversation(read_messages([Fields(m, context) for m in run.history]), extras=extras)


class _Run:
    def __init__(self) -> None:
        self.history: list[dict[str, Any]] = []
        self.others: list[dict[str, Any]] = []
        self.unfinished: set[int] = set()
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

    def _last(self, kind: str, new: bool = False) -> list[dict[str, Any]]:
        if new or not self.history or self.history[-1]["kind"] != kind:
            self.history.append({"kind": kind, "parts": []})
        parts: list[dict[str, Any]] = self.history[-1]["parts"]
        return parts

    def _set(self, index: int, part: dict[str, Any], is_end: bool) -> None:
        # An index that starts again after its end belongs to the next response.
        is_next = not is_end and index in self._parts and index not in self.unfinished
        if is_next:
            self.settle()
            self._parts = {}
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
                part[key] = {**old, **piece} if type(old) is dict else piece
            elif piece := delta.take(source, str):
                pieces.setdefault(key, [old] if type(old) is str else []).append(piece)
