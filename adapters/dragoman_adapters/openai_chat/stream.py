"""Reads a stream's chunks."""

from collections.abc import Iterator
from functools import partial
from typing import Any, Literal

import attrs

from dragoman import AIMessage, ReadContext, Reasoning, Refusal, Text
from dragoman.toolkit import (
    CallFragment,
    Decoder,
    Delta,
    Event,
    Fields,
    PartEnd,
    StreamError,
    TurnEnd,
    TurnStart,
    extras_for,
    hints_of,
    to_text,
    to_time,
    without_nulls,
)

from ..common import unpacked
from ..common.repeats import merge_repeats
from . import executed
from .blocks import BLOCKS
from .calls import google_signature
from .citations import with_references
from .reasoning import read_reasoning
from .response import (
    read_answer,
)
from .signatures import signed_by

Chunk = dict[str, Any]

# What describes one chunk alone, and means nothing for the whole.
_PER_CHUNK = ("obfuscation", "object", "token_id", "index")
_REPEATED = ("role", "index", "type")
_TEXT, _REFUSAL = Text(""), Refusal("")


class ChunkDecoder(Decoder):
    """Passes on what comes in pieces. The rest is gathered, and read as a response at the end."""

    varying = _PER_CHUNK

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._head: Chunk = {}
        self._choice: Chunk = {}
        self._rare: list[Chunk] = []
        self._others: list[Chunk] = []  # The deltas of further choices.
        self._tools: dict[Any, Chunk] = {}  # Those that Groq ran.
        self._tools_given = 0
        self._sound: list[str] = []
        self._text: int | None = None  # Mistral's text is cut at each reference.
        self._thought: tuple[Any, int] = None, 0  # The plain reasoning's index and length.
        self._call_ids: set[str | None] = set()
        self._length = 0  # Of the text so far.
        self._has_started = self._has_deltas = False

    @staticmethod
    def stream_of(event: Chunk) -> str | None:
        id = event.get("id")
        return id if type(id) is str and event.get("choices") else None

    def response_for(self, event: Chunk, has_new_id: bool) -> Literal["this", "next", "parallel"]:
        if not has_new_id:
            return "this"
        if self._has_ended():
            return "next"
        # Some servers give each chunk an id of its own.
        return "parallel" if _is_opening(event) else "this"

    def _has_ended(self) -> bool:
        return bool(self._choice.get("finish_reason"))

    def decode(self, chunk: Fields) -> Iterator[Event]:
        if chunk.data.get("role") is not None:
            chunk.fail("a message stands among a stream's chunks; convert each on their own")
        choices = chunk.each("choices")
        if choices and not self._has_started:
            self._has_started = True
            id, model = chunk.take("id", str), chunk.take("model", str)
            self._head |= without_nulls({"id": id, "model": model})
            yield TurnStart(
                AIMessage(
                    id=id or None, model=model or None, time=to_time(chunk.data.get("created"))
                )
            )
        for choice in choices:
            if choice.take("index", int):
                self._others.append(choice.data)
                continue
            key, delta = self._delta_of(choice)
            if delta:
                is_alone = len(choices) == 1 and "error" not in chunk.data
                is_alone = is_alone and _filled(choice) == ["delta"]
                yield from self._delta(Fields(delta, choice, key), is_alone)
            choice.ignore("text", "message")  # Some vendors repeat the delta there.
            self._gather(choice.rest())
        chunk.ignore(*_PER_CHUNK)
        for key, value in chunk.rest().items():
            if value:
                self._head[key] = value
        if error := self._head.pop("error", None) or self._choice.pop("error", None):
            message = error.get("message") if type(error) is dict else None
            yield StreamError(message if type(message) is str else to_text(error), error)

    def close(self) -> Iterator[Event]:
        yield from self._executed()
        message = merge_repeats(self._rare)
        for key in ("annotations", "images"):
            if lists := [rare[key] for rare in self._rare if type(rare.get(key)) is list]:
                message[key] = [item for items in lists for item in items]
        if self._sound:
            message["audio"] = {**(message.get("audio") or {}), "data": "".join(self._sound)}
        if self._text is not None:
            message["content"] = "."  # It stands for the text, to get that text's citations.
        response = self._head | {"choices": [self._choice | {"message": message}]}
        turn = read_answer(Fields(response, self.context))
        for number, part in enumerate(turn.parts):
            if isinstance(part, Text):
                yield Delta(("text", self._text), citations=part.citations)
            else:
                yield PartEnd(("last", number), part)
        if self._others:
            said = "only the first choice was read"
            self.context.note("content", "choices-dropped", said, self._others, at=turn)
        yield TurnEnd(turn, is_cut=not self._has_ended())

    def _delta_of(self, choice: Fields) -> tuple[str, Chunk | None]:
        """Some vendors call a delta `message`. Others give the whole message in the last chunk."""
        delta, whole = choice.take("delta", dict), choice.data.get("message")
        self._has_deltas = self._has_deltas or bool(delta)
        is_last = self._has_deltas and choice.data.get("finish_reason")
        if (
            is_last
            and type(whole) is dict
            and type(text := whole.get("content")) is str
            and not (delta or {}).get("content")
        ):
            given = whole if delta is None else delta
            return "message", {**given, "content": text[self._length :]}
        return ("message", choice.take("message", dict)) if delta is None else ("delta", delta)

    def _gather(self, choice: Chunk) -> None:
        for key, value in choice.items():
            if key == "logprobs" and type(value) is dict:
                whole = self._choice.setdefault(key, {})
                for kind, tokens in value.items():
                    whole.setdefault(kind, []).extend(tokens if type(tokens) is list else ())
            elif value:
                self._choice[key] = value

    def _delta(self, delta: Fields, is_alone: bool) -> Iterator[Event]:
        """`is_alone` says that the chunk brings nothing beside this delta."""
        content, brought = delta.take("content", object), is_alone and _filled(delta)
        if brought == ["content"] and type(content) is str:
            self.expect_more(delta, "content", self._more_text)
        if len(delta.data) > 1 or content is None:
            yield from self._reasoning(delta)
        if content:
            yield from self._content(content, delta)
        if len(delta.data) == 1 and content is not None:
            return
        if refusal := delta.take("refusal", str):
            yield Delta("refusal", refusal, _REFUSAL)
        calls = delta.each("tool_calls")
        for fragment in map(_fragment, calls):
            self._call_ids.add(fragment.id)
            if brought == ["tool_calls"] and len(calls) == 1 and _filled(calls[0]) == ["function"]:
                more = partial(CallFragment, fragment.index, None, fragment.name)
                if not fragment.extras and "custom" not in calls[0].data:
                    self.expect_more(calls[0].one("function"), "arguments", more)
            yield fragment
        if delta.take("function_call", dict) and not calls:
            function = delta.child("function_call")
            yield CallFragment("legacy", None, function.take("name", str), _arguments(function))
        for tool in delta.each(executed.KEY):
            self._tools.setdefault(to_text(tool.data.get("index")), {}).update(tool.data)
        if delta.data.get("audio"):
            audio = delta.child("audio")
            self._sound += filter(None, [audio.take("data", str)])
            yield Delta("transcript", audio.take("transcript", str) or "", _TEXT)
        delta.ignore("role", *_PER_CHUNK)
        if rare := {key: value for key, value in delta.rest().items() if value}:
            self._rare.append(rare)

    def _more_text(self, text: str) -> Delta:
        self._text = self._text or 0
        self._length += len(text)
        return Delta(("text", self._text), text, _TEXT)

    def _content(self, content: Any, delta: Fields) -> Iterator[Event]:
        if len(self._tools) > self._tools_given:
            yield from self._executed()
        if type(content) is str:
            yield self._more_text(content)
            return
        if type(content) is not list:
            delta.fail("expected a string or a list of blocks", "content")
        blocks = [_TEXT, *BLOCKS.read_all(content, self.context, f"{delta.path}.content")]
        listed = Fields({"content": [{}, *content]}, self.context)
        for part in with_references(blocks, listed):
            if isinstance(part, Text):
                self._text = self._text or 0
                yield Delta(("text", self._text), part.text, _TEXT, citations=part.citations)
                self._length += len(part.text)
                self._text += bool(part.citations)
            elif isinstance(part, Reasoning):
                yield Delta("thinking", part.text, attrs.evolve(part, text=""))
            else:
                yield PartEnd(object(), part)

    def _reasoning(self, delta: Fields) -> Iterator[Event]:
        format, parts = self.context.format, read_reasoning(delta, {})
        details = [p for p in parts if hints_of(p, format)["key"] == "reasoning_details"]
        length = sum(len(part.text) for part in details if isinstance(part, Reasoning))
        repeats = 0 < length == self._thought[1]  # The plain reasoning again, now signed.
        for part in parts:
            hints = hints_of(part, format)
            if (signs := signed_by(part, format)) == "content" and self._text is not None:
                yield Delta(("text", self._text), signature=part.signature)
            elif type(signs) is str and signs in self._call_ids:
                yield CallFragment(None, signs, signature=part.signature)
            elif (
                not isinstance(part, Reasoning) or part.redacted or hints["key"] == "extra_content"
            ):
                yield PartEnd(object(), part)
            elif hints["key"] != "reasoning_details":
                self._thought = hints["key"], self._thought[1] + len(part.text)
                yield Delta(hints["key"], part.text, attrs.evolve(part, text=""))
            elif repeats:
                yield PartEnd(self._thought[0] if part.text else object(), part)
                self._thought = self._thought[0], 0
            else:
                place = part.extras[format].get("blank", {}).get("index")
                opens = attrs.evolve(part, text="", signature=None)
                yield Delta((hints["type"], to_text(place)), part.text, opens, part.signature)

    def _executed(self) -> Iterator[Event]:
        tools = list(self._tools.values())
        given, parts = (
            executed.read_executed(Fields({executed.KEY: items}, self.context))
            for items in (tools[: self._tools_given], tools)
        )
        yield from (PartEnd(object(), part) for part in parts[len(given) :])
        self._tools_given = len(self._tools)


def _is_opening(chunk: Chunk) -> bool:
    """Only a response's first chunk brings the role and nothing else."""
    choices = chunk.get("choices")
    choice = choices[0] if choices and type(choices) is list else None
    delta = choice.get("delta") if type(choice) is dict else None
    return type(delta) is dict and [key for key, value in delta.items() if value] == ["role"]


def _filled(fields: Fields) -> list[str]:
    """The keys that bring something, apart from those that servers repeat in each chunk."""
    return [key for key, value in fields.data.items() if value and key not in _REPEATED]


def _fragment(call: Fields) -> CallFragment:
    index, (id, signature) = call.take("index", int), unpacked(call.take("id", str))
    signature = google_signature(call) or signature
    is_custom = call.data.get("custom") is not None
    function = call.child("custom" if is_custom else "function")
    name = function.take("name", str)
    text = function.take("input", str) or "" if is_custom else _arguments(function)
    call.ignore("type")
    format, hints = call.context.format, {"custom": is_custom, "signed": bool(signature)}
    leftovers = {key: value for key, value in call.rest().items() if value}
    hints = {key: hint for key, hint in hints.items() if hint}
    extras = extras_for(format, leftovers=leftovers, hints=hints)
    return CallFragment(index, id or None, name, text, signature, extras)


def _arguments(function: Fields) -> str:
    given = function.take("arguments", object)
    return "" if given is None else to_text(given)
