"""Joins the `StreamingChunk`s that a callback recorded into the messages that they spell."""

from typing import Any

from dragoman import AIMessage, Conversation, Message, Part, ReadContext, Reasoning, Text, ToolCall
from dragoman.toolkit import Fields

from .._values import without_nulls
from .read import read_messages


class _Turn:
    def __init__(self) -> None:
        self.texts: list[str] = []
        self.thoughts: list[str] = []
        self.calls: dict[int, dict[str, Any]] = {}
        self.meta: dict[str, Any] = {}
        self.left: dict[str, Any] = {}
        self.finish_reason: str | None = None

    def add(self, chunk: Fields) -> None:
        self.texts.append(chunk.take("content", str) or "")
        self.thoughts.append(chunk.child("reasoning").take("reasoning_text", str) or "")
        for delta in chunk.each("tool_calls"):
            call = self.calls.setdefault(delta.need("index", int), {"arguments": []})
            for key in ("id", "tool_name"):
                call[key] = call.get(key) or delta.take(key, str)
                delta.ignore(key)
            call["arguments"].append(delta.take("arguments", str) or "")
            call["left"] = call.get("left", {}) | without_nulls(delta.rest())
        self.meta |= without_nulls(chunk.take("meta", dict) or {})
        self.finish_reason = chunk.take("finish_reason", str) or self.finish_reason
        chunk.ignore("index", "start")
        self.left |= without_nulls(chunk.rest())

    def message(self, context: ReadContext) -> Message:
        thought, text = "".join(self.thoughts), "".join(self.texts)
        parts: list[Part] = [Reasoning(thought)] if thought else []
        parts += [Text(text)] if text else []
        for call in self.calls.values():
            name, arguments = call["tool_name"] or "", "".join(call["arguments"])
            extras = Fields({}, context).extras(call["left"])
            parts.append(ToolCall.from_json(name, arguments, id=call["id"], extras=extras))
        # OpenAI's generator repeats the raw deltas of calls here.
        meta = {key: value for key, value in self.meta.items() if key != "tool_calls"}
        meta |= {"finish_reason": self.finish_reason} if self.finish_reason else {}
        shell = Fields({"role": "assistant", "content": [], "meta": meta, "name": None}, context)
        (turn,) = read_messages([shell])
        assert isinstance(turn, AIMessage)
        turn = AIMessage(
            parts,
            model=turn.model,
            usage=turn.usage,
            finish_reason=turn.finish_reason,
            extras=shell.extras(self.left),
        )
        if self.finish_reason is None:
            problem = "this turn's chunks end without a finish reason"
            context.note("problem", "stream-cut-off", problem, at=turn)
        return turn


def read_stream(chunks: list[Fields], context: ReadContext) -> Conversation:
    messages: list[Message] = []
    turn: _Turn | None = None
    for chunk in chunks:
        data = chunk.data
        says = any(data.get(key) for key in ("content", "tool_calls", "reasoning"))
        if turn and (data.get("tool_call_result") or (says and turn.finish_reason)):
            messages.append(turn.message(context))
            turn = None
        if data.get("tool_call_result"):
            messages.append(_read_result(chunk))
        elif turn or data.get("finish_reason") != "tool_call_results":
            turn = turn or _Turn()
            turn.add(chunk)
    messages += [turn.message(context)] if turn else []
    return Conversation(messages, extras=Fields({}, context).extras(derived=True))


def _read_result(chunk: Fields) -> Message:
    result = chunk.need("tool_call_result", dict)
    shell = {"role": "tool", "content": [{"tool_call_result": result}]}
    return read_messages([Fields(shell, chunk)])[0]
