"""Joins the `StreamingChunk`s that a callback recorded into the messages that they spell."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, Part, ReadContext, Reasoning, Text, ToolCall
from dragoman.toolkit import Fields, by_key, derived, extras_for, gathered, without_nulls

from .messages import read_messages

_PROSE = ("content", "reasoning")


class _Turn:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self.thoughts: list[str] = []
        self.calls: list[dict[str, Any]] = []
        self.metas: list[dict[str, Any]] = []
        self.left: list[dict[str, Any]] = []
        self.finish_reason: str | None = None
        self._by_index: dict[int, dict[str, Any]] = {}
        self._blocks: set[tuple[str, int | None]] = set()
        self._started: set[int | None] = set()

    def ends_before(self, chunk: Fields) -> bool:
        """A block that starts a second time belongs to another answer, such as a retry."""
        data = chunk.data
        kinds = [key for key in (*_PROSE, "tool_calls") if data.get(key)]
        if data.get("tool_call_result") or (kinds and self.finish_reason):
            return True
        index = chunk.take("index", int)
        is_again = bool(data.get("start")) and index in self._started
        return is_again and any((kind, index) in self._blocks for kind in kinds or _PROSE)

    def add(self, chunk: Fields) -> None:
        self.texts.append(chunk.take("content", str) or "")
        self.thoughts.append(chunk.child("reasoning").take("reasoning_text", str) or "")
        for delta in chunk.each("tool_calls"):
            call = self._call(delta)
            call["id"] = call["id"] or delta.take("id", str)
            if (name := delta.take("tool_name", str)) and name != call["tool_name"]:
                call["tool_name"] += name
            call["arguments"].append(delta.take("arguments", str) or "")
            call["left"].append(delta.rest())
        self.metas.append(without_nulls(chunk.take("meta", dict) or {}))
        self.finish_reason = chunk.take("finish_reason", str) or self.finish_reason
        index = chunk.take("index", int)
        self._blocks |= {(key, index) for key in _PROSE if chunk.data.get(key)}
        if chunk.take("start", bool) and not chunk.data.get("tool_calls"):
            self._started.add(index)
        self.left.append(chunk.rest())

    def _call(self, delta: Fields) -> dict[str, Any]:
        """Another id at the same index is another call."""
        index, id = delta.need("index", int), delta.take("id", str)
        call = self._by_index.get(index)
        if call is None or (id and call["id"] and id != call["id"]):
            call = self._by_index[index] = {
                "id": None,
                "tool_name": "",
                "arguments": [],
                "left": [],
            }
            self.calls.append(call)
        return call

    def message(self, context: ReadContext) -> Message:
        thought, text = "".join(self.thoughts), "".join(self.texts)
        parts: list[Part] = [Reasoning(thought)] if thought else []
        parts += [Text(text)] if text else []
        for call in self.calls:
            name, arguments = call["tool_name"], "".join(call["arguments"])
            extras = Fields({}, context).extras(gathered(call["left"]))
            parts.append(ToolCall.from_json(name, arguments, id=call["id"], extras=extras))
        meta = _joined_meta(self.metas)
        meta |= {"finish_reason": self.finish_reason} if self.finish_reason else {}
        shell = Fields({"role": "assistant", "content": [], "meta": meta, "name": None}, context)
        (turn,) = read_messages([shell])
        assert isinstance(turn, AIMessage)
        turn = AIMessage(
            [*parts, *turn.parts],
            model=turn.model,
            usage=turn.usage,
            finish_reason=turn.finish_reason,
            extras=shell.extras(gathered(self.left)),
        )
        if self.finish_reason is None:
            problem = "this turn's chunks end without a finish reason"
            context.note("problem", "stream-cut-off", problem, at=turn)
        return turn


def _joined_meta(metas: list[dict[str, Any]]) -> dict[str, Any]:
    meta, values = gathered(metas), by_key(metas)
    meta.pop("tool_calls", None)  # OpenAI's generator repeats the raw deltas of calls here.
    meta |= {key: values[key][-1] for key in ("model", "finish_reason", "index") if key in values}
    if (usages := values.get("usage")) and all(type(usage) is dict for usage in usages):
        # Anthropic counts the input at the start, and the output at the end.
        meta["usage"] = {k: v[-1] for k, v in by_key(map(without_nulls, usages)).items()}
    if (pieces := values.get("refusal")) and all(type(piece) is str for piece in pieces):
        meta["refusal"] = "".join(pieces)
    return meta


def read_stream(document: Any, context: ReadContext) -> Conversation:
    messages: list[Message] = []
    turn: _Turn | None = None
    for chunk in context.each(document):
        data = chunk.data
        if data.get("role") or data.get("_role") or data.keys().isdisjoint(("content", "start")):
            chunk.fail("expected a streaming chunk; convert messages on their own")
        if turn and turn.ends_before(chunk):
            messages.append(turn.message(context))
            turn = None
        if data.get("tool_call_result"):
            messages.append(_read_result(chunk))
        elif turn or data.get("finish_reason") != "tool_call_results":
            turn = turn or _Turn()
            turn.add(chunk)
    messages += [turn.message(context)] if turn else []
    return Conversation(messages, extras=derived(context))


def _read_result(chunk: Fields) -> Message:
    result = chunk.need("tool_call_result", dict)
    shell = {"role": "tool", "content": [{"tool_call_result": result}]}
    message = read_messages([Fields(shell, chunk)])[0]
    chunk.ignore("index", "start", "finish_reason")
    aside = {key: value for key, value in chunk.rest().items() if value}
    return attrs.evolve(
        message, extras=extras_for(chunk.context.format, message.extras, aside=aside)
    )
