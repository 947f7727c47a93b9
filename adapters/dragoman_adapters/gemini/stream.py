"""Reads a stream's chunks."""

from collections.abc import Iterator
from itertools import groupby, takewhile
from typing import Any, Literal

import attrs

from dragoman import (
    AIMessage,
    Conversation,
    Message,
    Part,
    ReadContext,
    Reasoning,
    Text,
    ToolCall,
)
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
    first_value,
    hints_of,
    leftovers_of,
    take_if_string,
    to_text,
    to_time,
)

from ..common import refuse_messages
from ..common.growing_text import with_pieces_joined
from .blocks import Block, kind_of, read_block
from .grounding import GROUNDING_KEYS, add_grounding, with_calls
from .partial_args import StreamedCall
from .response import HISTORY, failure_of, read_answer, read_earlier
from .results import is_result, read_result
from .spelling import in_camel_case, snake

_TEXT = Text("")


class ChunkDecoder(Decoder):
    """Passes on the parts. The other keys are gathered, and read as a response at the end."""

    joins_responses = False

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._history: Any = None
        self._earlier: list[Message] = []
        self._given = self._repeated = 0  # The messages so far, and those that the history has.
        self._reset()

    def _reset(self) -> None:
        self._head: Block = {}
        self._candidate: Block = {}
        self._content: Block = {}
        self._others: list[Block] = []
        # Each piece with its part's index. Citations come last, and count the answer's bytes.
        self._pieces: list[tuple[int, Any]] = []
        self._open: Text | Reasoning | None = None
        self._index = 0
        self._is_signed = self._has_started = False
        self._call: StreamedCall | None = None

    @staticmethod
    def stream_of(event: Block) -> str | None:
        id = first_value(event, "responseId", "response_id")
        return id if type(id) is str and not _history_in(event) else None

    def response_for(self, event: Block, has_new_id: bool) -> Literal["this", "next", "parallel"]:
        if has_new_id:  # An id never changes within a response.
            return "next" if self._has_ended() else "parallel"
        if not self._has_ended() or self._others or self._is_repeated_in(event):
            return "this"
        ids = self._head.get("responseId"), first_value(event, "responseId", "response_id")
        is_next = ids[0] != ids[1] if all(ids) else _says_more(event)
        return "next" if is_next else "this"

    def _has_ended(self) -> bool:
        feedback = self._head.get("promptFeedback")
        is_blocked = type(feedback) is dict and "blockReason" in feedback
        return is_blocked or "finishReason" in self._candidate or "error" in self._head

    def _is_repeated_in(self, event: Block) -> bool:
        """When the SDK runs the calls itself, its next response has them again, with results."""
        if not (history := _history_in(event)) or in_camel_case(history) == self._history:
            return False
        return any(type(part) is ToolCall for _, part in self._pieces)

    def decode(self, event: Fields) -> Iterator[Event]:
        refuse_messages([event])
        chunk = Fields(in_camel_case(event.data), event)
        # The SDK may run a call itself, which only its next response shows.
        self.runs_tools = self.runs_tools or bool(chunk.data.get("sdkHttpResponse"))
        is_repeated = self._is_repeated_in(chunk.data)
        if (history := chunk.data.get(HISTORY)) and history != self._history:
            self._history, self._earlier = history, read_earlier(chunk)
        if is_repeated:
            yield from self._end(is_cut=False)
            results = [*takewhile(lambda message: message.role == "tool", self._earlier[::-1])]
            yield from (WholeMessage(attrs.evolve(result)) for result in reversed(results))
            self._repeated = self._given = self._given + len(results)
        chunk.ignore(HISTORY)
        had_failed = self._failure()
        candidates = chunk.each("candidates")
        for candidate in candidates:
            if candidate.take("index", int):
                self._others.append(candidate.data)
                continue
            content = Fields(candidate.take("content", dict) or {}, candidate, "content")
            for part in content.each("parts"):
                yield from self._part(part, chunk.data)
            self._content |= content.rest()
            self._gather(candidate.rest())
        self._head |= {key: value for key, value in chunk.rest().items() if value}
        if not had_failed and (error := self._failure()):
            yield from self._start(chunk.data)
            message = error.get("message") if type(error) is dict else error
            yield StreamError(to_text(message or error), error)

    def close(self) -> Iterator[Event]:
        if self._has_started or not self._given:
            yield from self._end(is_cut=not self._has_ended())

    def conversation(self, messages: list[Message]) -> Conversation:
        return super().conversation(
            [*self._earlier, *map(self._ordered, messages[self._repeated :])]
        )

    def _ordered(self, turn: Message) -> Message:
        """The calls that the grounding tells of came last, but weren't made last."""
        calls = [p for p in turn.parts if hints_of(p, self.context.format).get("grounding")]
        parts = with_calls(turn.parts[: -len(calls)], calls) if calls else None
        return attrs.evolve(turn, parts=parts) if parts else turn

    def _failure(self) -> Any:
        return failure_of(self._head | {"candidates": [self._candidate]})

    def _gather(self, candidate: Block) -> None:
        for key, value in candidate.items():
            old = self._candidate.get(key)
            if type(value) is dict and type(old) is dict:
                value = {**old, **{k: _extended(key, old.get(k), v) for k, v in value.items()}}
            if value:
                self._candidate[key] = value

    def _start(self, chunk: Block) -> Iterator[Event]:
        if not self._has_started:
            self._has_started, head = True, Fields(chunk, self.context)
            id, model = take_if_string(head, "responseId"), take_if_string(head, "modelVersion")
            time = to_time(chunk.get("createTime"))
            yield TurnStart(AIMessage(id=id or None, model=model or None, time=time))

    def _part(self, part: Fields, chunk: Block) -> Iterator[Event]:
        if is_result(part.data):
            if self._has_started:
                yield from self._end(is_cut=False)
            self._given += 1
            yield WholeMessage(read_result(part))
            return
        yield from self._start(chunk)
        if "functionCall" in part.data:
            yield from self._call_piece(part)
        elif "text" in part.data and kind_of(part.data) == "text":
            yield from self._text(read_block(part))
        else:
            yield from self._whole(read_block(part))

    def _text(self, piece: Any) -> Iterator[Event]:
        """Pieces make one part, as they do in a whole response. Its signature may be on any."""
        keys = piece.extras and leftovers_of(piece, self.context.format)
        if not (piece.text or piece.signature or keys):
            return
        if (
            self._open is None
            or type(self._open) is not type(piece)
            or (piece.signature and self._is_signed)
            or (keys and not keys.items() <= leftovers_of(self._open, self.context.format).items())
        ):
            yield from self._next()
            self._open = type(piece)("", extras=piece.extras if keys else {})
            yield PartStart(self._index, self._open)
        self._is_signed = self._is_signed or bool(piece.signature)
        self._pieces.append((self._index, piece))
        yield Delta(self._index, piece.text, None, piece.signature)

    def _call_piece(self, part: Fields) -> Iterator[Event]:
        piece, call = part.one("functionCall"), self._call
        name, id = piece.take("name", str), piece.take("id", str)
        if name and not (id and call and call.goes_on and call.body.get("id") == id):
            yield from self._next()
            call = StreamedCall(name)
        elif call is None:
            if piece.data:
                piece.fail("this piece of a call comes before the call's name")
            return
        if id:
            call.body["id"] = id
        call.add(piece)
        call.part |= part.rest()
        call.body |= piece.rest()
        self._call = call
        if name and not call.goes_on and "partialArgs" not in piece.data:
            yield from self._next()

    def _whole(self, part: Part) -> Iterator[Event]:
        yield from self._next()
        self._pieces.append((self._index, part))
        yield PartEnd(self._index, part)

    def _next(self) -> Iterator[Event]:
        """Ends the part in the making. A text stays open for its citations."""
        if call := self._call:
            self._call = None
            yield from self._whole(read_block(Fields(with_pieces_joined(call.part), self.context)))
        elif type(self._open) is Reasoning:
            yield PartEnd(self._index)
        self._index, self._open, self._is_signed = self._index + 1, None, False

    def _end(self, is_cut: bool) -> Iterator[Event]:
        yield from self._next()
        candidate = Fields(self._candidate, self.context, "candidates", 0)
        if not candidate.data.keys().isdisjoint(GROUNDING_KEYS):
            yield from self._grounding(candidate)
        first = candidate.rest() | {"content": self._content}
        response = Fields(self._head | {"candidates": [first, *self._others]}, self.context)
        has_calls = any(type(part) is ToolCall for _, part in self._pieces)
        yield TurnEnd(read_answer(response, has_calls=has_calls)[0], is_cut)
        self._given += 1
        self._reset()

    def _grounding(self, candidate: Fields) -> Iterator[Event]:
        parts: dict[int, Part] = {}
        for index, pairs in groupby(self._pieces, lambda pair: pair[0]):
            first, *more = pieces = [piece for _, piece in pairs]
            text = "".join([piece.text for piece in pieces]) if more else None
            parts[index] = first if text is None else type(first)(text)
        indexes = iter(parts)
        for part in add_grounding(list(parts.values()), candidate):
            if hints_of(part, self.context.format).get("grounding"):
                yield PartEnd(object(), part)
            elif (index := next(indexes)) and isinstance(part, Text) and part.citations:
                yield Delta(index, "", _TEXT, citations=part.citations)


def _history_in(event: Block) -> Any:
    return first_value(event, HISTORY, snake(HISTORY))


def _says_more(event: Block) -> bool:
    for candidate in _objects(event, "candidates"):
        if any(part.get("text") != "" for part in _objects(candidate.get("content"), "parts")):
            return True
    return False


def _objects(owner: Any, key: str) -> list[Block]:
    items = owner.get(key) if type(owner) is dict else None
    return [item for item in items if type(item) is dict] if type(items) is list else []


def _extended(key: str, old: Any, new: Any) -> Any:
    """A chunk lists only the sources that earlier ones didn't."""
    is_listed = key in ("groundingMetadata", "citationMetadata") and type(old) is type(new) is list
    if not is_listed or new[: len(old)] == old:
        return new
    old += new  # In place, to stay linear. The chunks are a copy of the input.
    return old
