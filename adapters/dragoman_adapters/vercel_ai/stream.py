"""Decodes a UI message stream, a `fullStream`, and a result's steps. Each step is a turn."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, Part, ReadContext
from dragoman.toolkit import (
    Decoder,
    Delta,
    Event,
    Fields,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
    derived_extras,
    hints_of,
    merge_objects,
    to_text,
)

from ..common import with_output_as_answer
from .blocks import Block
from .detect import TEXT_CHUNKS
from .outcome import read_finish_reason, read_outcome
from .read_ui import joined, read_part, read_steering, read_tool

_WHOLE = ("text", "reasoning", "reasoning-file", "custom", "file")
_CALLS = ("tool-input-start", "tool-input-available", "tool-input-error", "tool-call")
_FAILURES = ("tool-input-error", "tool-output-error", "tool-error")
_UNREAD = ("tool-approval-request", "tool-approval-response", "tool-input-end")
_SOME = "."  # It stands for the text that has been passed on.

_Key = tuple[str, str | None]  # A part's kind and id.
_MESSAGE: _Key = ("message", None)


@attrs.define
class _Step:
    """A turn in the making. Its results wait for its end, since its calls may not all be there."""

    is_first: bool
    size: int = 0  # In the parts of a UI message.
    has_spoken: bool = False
    marks: list[Any] = attrs.Factory(list)
    fields: dict[str, Any] = attrs.Factory(dict)
    heads: dict[_Key, Block] = attrs.Factory(dict)  # The open parts, without their text.
    results: dict[str, list[Message]] = attrs.Factory(dict)  # By id, in the order of the calls.


class ChunkDecoder(Decoder):
    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._id: str | None = None
        self._is_first = True
        self._marks = 0  # The starts of steps that nothing has followed yet.
        self._step: _Step | None = None
        self._open: set[_Key] = set()
        self._calls: dict[str, Block] = {}
        self._others: list[Block] = []
        self._aside: Block = {}

    @classmethod
    def read(cls, data: Any, context: ReadContext) -> Iterator[Conversation]:
        return super().read(_with_resets(data) if type(data) is list else data, context)

    def decode(self, chunk: Fields) -> Iterator[Event]:
        kind = chunk.need("type", str)
        if kind in TEXT_CHUNKS:
            yield from self._text(chunk, *kind.split("-"))
        elif kind.startswith("tool-") and kind not in _UNREAD:
            yield from self._tool(chunk, kind)
        elif kind in _WHOLE or kind.startswith(("source", "data-")):
            yield from self._whole(chunk, kind)
        else:
            yield from self._control(chunk, kind)
        if rest := chunk.rest():
            self._others.append({"type": kind, **rest})

    def close(self) -> Iterator[Event]:
        if self._is_first:
            yield from self._begin()
        yield from self._end(is_cut=bool(self._open))

    def conversation(self, messages: list[Message]) -> Conversation:
        """A step in which the model says and does nothing stays with the one before."""
        format = self.context.format
        kept: list[Message] = []
        last = None
        for message in messages:
            if not isinstance(message, AIMessage):
                kept.append(message)
            elif last is None or not hints_of(message, format).get("silent"):
                parts = tuple(joined(list(message.parts), format))
                last = len(kept)
                is_same = parts == message.parts
                kept.append(message if is_same else attrs.evolve(message, parts=parts))
            elif message.parts:
                kept[last] = attrs.evolve(kept[last], parts=kept[last].parts + message.parts)
        aside = merge_objects(self._aside, {"chunks": self._others})
        return Conversation(with_output_as_answer(kept), extras=derived_extras(self.context, aside))

    def _control(self, chunk: Fields, kind: str) -> Iterator[Event]:
        step = self._step
        if kind == "start":  # Merged streams may each send a start of their own.
            yield from self._end(is_cut=bool(self._open) and not self._is_first)
            self._id, self._is_first = chunk.take("messageId", str), True
            self._open, self._marks = {_MESSAGE}, 0
        elif kind == "finish":
            self._open.discard(_MESSAGE)
            if step and (reason := read_finish_reason(chunk)):
                step.fields["finish_reason"] = reason
        elif kind == "start-step":
            self._marks += 1
        elif kind == "finish-step" and step:
            step.fields |= read_outcome(chunk)
            if any(step.results.values()):
                yield from self._next_step()
        elif kind == "abort" or (kind == "reset-step" and step and not self._marks):
            # What a live stream has passed on can't be taken back.
            yield from self._end(is_cut=True)
            self._open = set()
        elif kind == "steering-message":
            yield from self._begin() if self._is_first else ()
            yield from self._end()
            yield WholeMessage(read_steering(Fields(chunk.rest(), chunk)))
        elif kind == "error":
            yield from self._begin()
            error = chunk.rest()
            yield StreamError(to_text(error.get("errorText") or error.get("error") or ""), error)

    def _begin(self) -> Iterator[Event]:
        if self._step is None:
            self._step = _Step(self._is_first)
            yield TurnStart(AIMessage(id=self._id if self._is_first else None))
            self._is_first = False

    def _next_step(self) -> Iterator[Event]:
        if self._step and not any(kind == "tool" for kind, _ in self._step.heads):
            marks, self._marks = self._marks, 0
            yield from self._end()
            self._marks = marks

    def _add(self, kind: str) -> Iterator[Event]:
        """Makes room for a part. Without marks, words after a result are the next step's."""
        is_said = kind in ("text", "reasoning", "file")
        if (step := self._step) and step.has_spoken:
            follows_result = is_said and not step.marks and any(step.results.values())
            if self._marks or follows_result:
                yield from self._next_step()
        yield from self._begin()
        step = self._marked()
        step.size += 1
        step.has_spoken |= is_said or kind == "tool"

    def _marked(self) -> _Step:
        step = self._step
        assert step is not None
        step.marks += [[step.size + n, {"type": "step-start"}] for n in range(self._marks)]
        step.size, self._marks = step.size + self._marks, 0
        return step

    def _end(self, *, is_cut: bool = False) -> Iterator[Event]:
        if is_cut:
            yield from self._begin()
        if self._step is None:
            return
        step, self._step = self._marked(), None
        for key, head in step.heads.items():
            yield PartEnd(key, self._part(head))
        extras = Fields({}, self.context).extras(
            ui=True,
            step_starts=step.marks,
            no_id=step.is_first and not self._id,
            continues=not step.is_first,
            silent=not (step.is_first or step.has_spoken or step.fields),
        )
        yield TurnEnd(AIMessage(**step.fields, extras=extras), is_cut)
        yield from (WholeMessage(result) for each in step.results.values() for result in each)

    def _part(self, head: Block) -> Part:
        """An open part, as its chunks have described it so far."""
        if "toolCallId" in head:
            return read_tool(Fields(head, self.context))[0][0]
        part: Any = read_part(Fields(head, self.context))
        return attrs.evolve(part, text="")  # type: ignore[no-any-return]

    def _whole(self, chunk: Fields, kind: str) -> Iterator[Event]:
        if chunk.data.get("transient"):
            return
        if kind == "file" and type(file := chunk.data.get("file")) is dict:
            data = file.get("base64Data") or file.get("base64")
            url = data and f"data:{file.get('mediaType')};base64,{data}"
            chunk.ignore(*["file"] if url else [])
            block = {"mediaType": file.get("mediaType"), "url": url}
        else:
            block = chunk.rest()
        yield from self._add(kind)
        yield PartEnd(object(), read_part(Fields({"type": kind, **block}, chunk)))

    def _set_metadata(self, head: Block, key: str, chunk: Fields) -> None:
        """The client keeps only the last, so an earlier one goes with the other chunks."""
        if metadata := chunk.take("providerMetadata", dict):
            if head.get(key, metadata) != metadata:
                self._others.append({"type": head["type"], key: head[key]})
            head[key] = metadata

    def _start(self, key: _Key, head: Block) -> Iterator[Event]:
        if key in self._open and (self._step is None or key in self._step.heads):
            marks, self._marks = self._marks, 0  # It broke off, and is sent again.
            yield from self._end(is_cut=True)
            self._marks = marks
        yield from self._add(key[0])
        self._marked().heads[key] = head

    def _text(self, chunk: Fields, kind: str, phase: str) -> Iterator[Event]:
        key = kind, chunk.take("id", str)
        text = "".join([chunk.take(name, str) or "" for name in ("delta", "text", "textDelta")])
        if phase == "end":
            self._open.discard(key)
        head = self._step.heads.get(key) if self._step else None
        if head is None and phase == "end":
            return
        if head is None or phase == "start" or (self._marks and key not in self._open):
            yield from self._start(key, head := {"type": kind, "text": ""})
            yield PartStart(key, self._part(head))
        self._set_metadata(head, "providerMetadata", chunk)
        if text:
            head["text"] = _SOME
            yield Delta(key, text)
        if phase == "start":
            self._open.add(key)
        elif phase == "end" and self._step:
            yield PartEnd(key, self._part(self._step.heads.pop(key)))

    def _tool(self, chunk: Fields, kind: str) -> Iterator[Event]:
        id = chunk.take("toolCallId", str) or chunk.need("id", str)
        key, head = ("tool", id), self._calls.get(id)
        is_open = self._step is not None and key in self._step.heads
        is_new = kind == "tool-input-start" or (kind in _CALLS and not is_open)
        if head is None and (kind == "tool-input-delta" or chunk.data.get("toolName")):
            is_new = True
        if is_new or head is None:  # After an approval, a result's call is in an earlier stream.
            name = chunk.need("toolName", str) if is_new else ""
            head = {"type": f"tool-{name}", "toolCallId": id, "state": "input-streaming"}
            self._calls[id] = head
        if chunk.take("dynamic", bool) and head["type"] != "dynamic-tool":
            head |= {"type": "dynamic-tool", "toolName": head["type"].removeprefix("tool-")}
        if chunk.take("providerExecuted", bool):
            head["providerExecuted"] = True
        chunk.ignore("toolName")
        if kind in _CALLS:
            self._set_metadata(head, "callProviderMetadata", chunk)
        if is_new:
            yield from self._start(key, head)
            self._marked().results.setdefault(id, [])
            yield PartStart(key, self._part(head | {"state": "input-available", "input": {}}))
        if kind in ("tool-input-start", "tool-input-delta"):
            if is_new or is_open:
                self._open.add(key)
                yield from self._arguments(chunk, key, head)
            return
        self._open.discard(key)
        if self._step and self._step.heads.pop(key, None):
            head["state"] = "input-available"
            given = {"input": chunk.data["input"]} if "input" in chunk.data else {}
            if given.get("input") is not None:
                head.pop("rawInput", None)
            yield PartEnd(key, self._part(head | given))
        chunk.ignore("input")
        if kind in _FAILURES or kind not in _CALLS:
            yield from self._result(chunk, kind, head)

    def _arguments(self, chunk: Fields, key: _Key, head: Block) -> Iterator[Event]:
        if text := chunk.take("inputTextDelta", str) or chunk.take("delta", str):
            head["rawInput"] = _SOME
            yield Delta(key, text)

    def _result(self, chunk: Fields, kind: str, head: Block) -> Iterator[Event]:
        id = head["toolCallId"]
        if chunk.data.get("preliminary"):  # Progress, which the model is never shown.
            chunk.leave("toolCallId", id)
            self._open.add(("progress", id))
            return
        self._open.discard(("progress", id))
        chunk.ignore("preliminary")
        if kind in _FAILURES:
            error = chunk.take("errorText", str) or chunk.take("error", object) or ""
            answer: Block = {"state": "output-error", "errorText": to_text(error)}
        elif kind in ("tool-output-available", "tool-result"):
            answer = {"state": "output-available", "output": chunk.take("output", object)}
        elif kind == "tool-output-denied":
            answer = {"state": "output-denied"}
        else:
            return
        parts, results = read_tool(Fields(head | answer, chunk))
        if served := parts[1:]:
            yield from self._begin()
            yield PartEnd(object(), served[0])
        elif self._step is None:
            yield from map(WholeMessage, results)
        else:
            self._step.results[id] = results


class ResultDecoder(ChunkDecoder):
    """What `generateText` returns. Its other keys are views of the steps."""

    def decode(self, result: Fields) -> Iterator[Event]:
        details = []
        for step in result.each("steps"):
            self._marks += 1
            for part in step.each("content"):
                yield from super().decode(part)
            yield from self._begin()
            self._marked().fields |= read_outcome(step)
            yield from self._end()
            details.append(step.rest())
        self._aside = {**result.rest(), "steps": details}


def read_result(data: Any, context: ReadContext) -> Iterator[Conversation]:
    return ResultDecoder.read(data, context)


def _with_resets(chunks: list[Any]) -> list[Any]:
    """The client forgets a step that is tried again, so its chunks only go to the extras."""
    kept = list(chunks)
    start = 0
    for place, chunk in enumerate(chunks):
        kind = chunk.get("type") if type(chunk) is dict else None
        if kind in ("start", "start-step"):
            start = place + 1
        elif kind == "reset-step":
            kept[start:place] = [{"type": "forgotten", "chunk": c} for c in chunks[start:place]]
            start = place + 1
    return kept
