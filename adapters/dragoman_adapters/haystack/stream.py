"""Decodes the `StreamingChunk`s that a generator or an agent gives its callback."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Message, ReadContext, Reasoning, Refusal, Text
from dragoman.toolkit import (
    CallFragment,
    Decoder,
    Delta,
    Event,
    Fields,
    TurnEnd,
    TurnStart,
    WholeMessage,
    extras_for,
    take_if_string,
    without_nulls,
)

from ..common.repeats import merge_repeats, values_by_key
from .messages import read_messages

_PROSE = ("content", "reasoning")


class ChunkDecoder(Decoder):
    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._metas: list[dict[str, Any]] = []
        self._left: list[dict[str, Any]] = []
        self._finish_reason: str | None = None
        self._blocks: set[tuple[str, int | None]] = set()
        self._started: set[int | None] = set()
        self._refusal = Refusal("", extras=extras_for(context.format, hints={"in_meta": True}))

    def decode(self, chunk: Fields) -> Iterator[Event]:
        data = chunk.data
        if data.get("role") or data.get("_role") or data.keys().isdisjoint(("content", "start")):
            chunk.fail("expected a streaming chunk; convert messages on their own")
        if self._ends_before(chunk):
            yield from self.close()
        if data.get("tool_call_result"):
            yield WholeMessage(_read_result(chunk))
        elif self._metas or data.get("finish_reason") != "tool_call_results":
            yield from self._deltas(chunk)

    def close(self) -> Iterator[Event]:
        if not self._metas:
            return
        meta = _joined_meta(self._metas) | without_nulls({"finish_reason": self._finish_reason})
        shell = Fields(
            {"role": "assistant", "content": [], "meta": meta, "name": None}, self.context
        )
        (turn,) = read_messages([shell])
        turn = attrs.evolve(turn, extras=shell.extras(merge_repeats(self._left)))
        yield TurnEnd(turn, is_cut=self._finish_reason is None)
        self._metas, self._left, self._finish_reason = [], [], None
        self._blocks, self._started = set(), set()

    def _ends_before(self, chunk: Fields) -> bool:
        """A block that starts a second time belongs to another answer, such as a retry."""
        data = chunk.data
        kinds = [key for key in (*_PROSE, "tool_calls") if data.get(key)]
        if data.get("tool_call_result") or (kinds and self._finish_reason):
            return True
        index = chunk.take("index", int)
        is_again = bool(data.get("start")) and index in self._started
        return is_again and any((kind, index) in self._blocks for kind in kinds or _PROSE)

    def _deltas(self, chunk: Fields) -> Iterator[Event]:
        meta = Fields(chunk.take("meta", dict) or {}, chunk, "meta")
        if not self._metas:
            yield TurnStart(AIMessage(model=take_if_string(Fields(meta.data, chunk), "model")))
        thought = chunk.child("reasoning").take("reasoning_text", str)
        yield Delta("reasoning", thought or "", Reasoning(""))
        yield Delta("text", chunk.take("content", str) or "", Text(""))
        yield Delta("refusal", take_if_string(meta, "refusal") or "", self._refusal)
        for call in chunk.each("tool_calls"):
            index, id = call.need("index", int), call.take("id", str)
            name, text = call.take("tool_name", str), call.take("arguments", str) or ""
            extras = call.extras(without_nulls(call.rest()))
            yield CallFragment(index, id or None, name, text, extras=extras)
        self._metas.append(without_nulls(meta.rest()))
        self._finish_reason = chunk.take("finish_reason", str) or self._finish_reason
        block = chunk.take("index", int)
        self._blocks |= {(key, block) for key in _PROSE if chunk.data.get(key)}
        if chunk.take("start", bool) and not chunk.data.get("tool_calls"):
            self._started.add(block)
        self._left.append(chunk.rest())


def _joined_meta(metas: list[dict[str, Any]]) -> dict[str, Any]:
    meta, values = merge_repeats(metas), values_by_key(metas)
    meta.pop("tool_calls", None)  # OpenAI's generator repeats the raw deltas of calls here.
    meta |= {key: values[key][-1] for key in ("model", "finish_reason", "index") if key in values}
    if (usages := values.get("usage")) and all(type(usage) is dict for usage in usages):
        # Anthropic counts the input at the start, and the output at the end.
        meta["usage"] = {k: v[-1] for k, v in values_by_key(map(without_nulls, usages)).items()}
    return meta


def _read_result(chunk: Fields) -> Message:
    result = chunk.need("tool_call_result", dict)
    shell = {"role": "tool", "content": [{"tool_call_result": result}]}
    message = read_messages([Fields(shell, chunk)])[0]
    chunk.ignore("index", "start", "finish_reason")
    aside = {key: value for key, value in chunk.rest().items() if value}
    return attrs.evolve(
        message, extras=extras_for(chunk.context.format, message.extras, aside=aside)
    )
