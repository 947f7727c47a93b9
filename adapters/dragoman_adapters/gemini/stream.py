"""Joins a recorded stream's chunks into the response that they spell."""

import re
from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, Pieces, finished

from ..common import refuse_messages
from .blocks import kind_of, read_block
from .response import HISTORY, read_response
from .results import is_result

_STEP = re.compile(r"""\.([^.\[]+)|\[(\d{1,9})\]|\['([^']*)'\]|\["([^"]*)"\]""")
_MAX_STEPS = 100


def read_stream(chunks: list[Fields], context: ReadContext) -> Iterator[Conversation]:
    """`chunks` are in camelCase. They may be those of several responses, even interleaved."""
    refuse_messages(chunks)
    answer = _Answer()
    answers, by_id = [answer], dict[str, _Answer]()
    for index, chunk in enumerate(chunks):
        id = str(chunk.data.get("responseId") or "")
        if index and answer.is_over(chunk):
            earlier = by_id.get(id) if id else None
            if earlier and not (earlier.has_ended() and _says_more(chunk)):
                answer = earlier
            else:
                answers.append(answer := _Answer())
        by_id[id] = answer
        answer.add(chunk)
    for answer, following in zip(answers, [*answers[1:], None], strict=True):
        if following and answer.is_repeated_in(following):
            continue
        conversation = read_response(Fields(answer.response(), context))
        if not answer.has_ended():
            message = "the stream ends without a finish reason"
            context.note("problem", "stream-cut-off", message, at=conversation.messages[-1])
        yield conversation


class _Answer:
    def __init__(self) -> None:
        self._fields: dict[str, Any] = {}
        self._candidates: dict[int, _Candidate] = {}

    def is_over(self, chunk: Fields) -> bool:
        old, new = self._fields.get("responseId"), chunk.data.get("responseId")
        if old and new:
            return bool(old != new)
        return self.has_ended() and len(self._candidates) == 1 and _says_more(chunk)

    def is_repeated_in(self, following: "_Answer") -> bool:
        """When the SDK runs the calls itself, its next response has them again, with results."""
        history, parts = following._fields.get(HISTORY), self._candidates.get(0)
        has_calls = parts is not None and any("functionCall" in part for part in parts.parts)
        return has_calls and bool(history) and history != self._fields.get(HISTORY)

    def has_ended(self) -> bool:
        if self._candidates and self._candidates[min(self._candidates)].fields.get("finishReason"):
            return True
        feedback = self._fields.get("promptFeedback")
        return "error" in self._fields or (type(feedback) is dict and "blockReason" in feedback)

    def add(self, chunk: Fields) -> None:
        for candidate in chunk.each("candidates"):
            index = candidate.take("index", int) or 0
            self._candidates.setdefault(index, _Candidate()).add(candidate)
        self._fields |= {key: value for key, value in chunk.rest().items() if value}

    def response(self) -> dict[str, Any]:
        candidates = [self._candidates[index].joined() for index in sorted(self._candidates)]
        return {**self._fields, "candidates": candidates}


def _says_more(chunk: Fields) -> bool:
    return any(_says(candidate.data.get("content")) for candidate in chunk.each("candidates"))


def _says(content: Any) -> bool:
    parts = content.get("parts") if type(content) is dict else None
    return type(parts) is list and any(
        type(part) is dict and part.get("text") != "" for part in parts
    )


class _Candidate:
    def __init__(self) -> None:
        self.fields: dict[str, Any] = {}
        self.parts: list[dict[str, Any]] = []
        self._content: dict[str, Any] = {}
        self._texts: dict[int, list[str]] = {}
        self._call: _Call | None = None

    def add(self, candidate: Fields) -> None:
        content = Fields(candidate.take("content", dict) or {}, candidate, "content")
        for part in content.each("parts"):
            if "functionCall" in part.data:
                self._add_call(part)
            elif "text" in part.data and kind_of(part.data) == "text":
                self._add_text(part)
            else:
                if not is_result(part.data):
                    read_block(part)  # Once it is joined, an error can't name its chunk.
                self.parts.append(part.data)
        self._content |= content.rest()
        for key, value in candidate.rest().items():
            old = self.fields.get(key)
            if type(value) is dict and type(old) is dict:
                value = {**old, **{k: _extended(key, old.get(k), v) for k, v in value.items()}}
            if value:
                self.fields[key] = value

    def _add_text(self, part: Fields) -> None:
        """Pieces make one part, as they do in a whole response. Its signature may be on any."""
        text, thought = part.need("text", str), bool(part.take("thought", bool))
        signature, last = part.take("thoughtSignature", str), len(self.parts) - 1
        rest = part.rest()
        if not (text or signature or rest):
            return
        if (
            last not in self._texts
            or ("thought" in self.parts[last]) != thought
            or (signature and "thoughtSignature" in self.parts[last])
            or any(self.parts[last].get(key, value) != value for key, value in rest.items())
        ):
            self.parts.append({"thought": True} if thought else {})
            last += 1
        self._texts.setdefault(last, []).append(text)
        self.parts[last] |= rest
        if signature:
            self.parts[last]["thoughtSignature"] = signature

    def _add_call(self, part: Fields) -> None:
        piece = part.one("functionCall")
        name, id = piece.take("name", str), piece.take("id", str)
        if name and not (
            id and self._call and self._call.goes_on and self._call.body.get("id") == id
        ):
            self._call = _Call(name)
            self.parts.append(self._call.part)
        elif self._call is None:
            if piece.data:
                piece.fail("this piece of a call comes before the call's name")
            return
        if id:
            self._call.body["id"] = id
        self._call.add(piece)
        self._call.part |= part.rest()
        self._call.body |= piece.rest()

    def joined(self) -> dict[str, Any]:
        for index, pieces in self._texts.items():
            self.parts[index]["text"] = "".join(pieces)
        parts = [finished(part) for part in self.parts]
        return {**self.fields, "content": {**self._content, "parts": parts}}


def _extended(key: str, old: Any, new: Any) -> Any:
    """A chunk lists only the sources that earlier ones didn't."""
    is_listed = key in ("groundingMetadata", "citationMetadata") and type(old) is type(new) is list
    if not is_listed or new[: len(old)] == old:
        return new
    old += new  # In place, to stay linear. The chunks are a copy of the input.
    return old


class _Call:
    """Vertex AI can send a call's arguments value by value, each with its JSON path."""

    def __init__(self, name: str) -> None:
        self.body: dict[str, Any] = {"name": name, "args": {}}
        self.part: dict[str, Any] = {"functionCall": self.body}
        self.goes_on = False

    def add(self, piece: Fields) -> None:
        self.goes_on = bool(piece.take("willContinue", bool))
        self.body["args"] |= piece.take("args", dict) or {}
        for argument in piece.each("partialArgs"):
            holder, key = self._slot(argument)
            if (text := argument.take("stringValue", str)) is not None:
                if type(holder[key]) is not Pieces:
                    holder[key] = Pieces()
                holder[key].append(text)
            elif (number := argument.data.get("numberValue")) is not None:
                # The SDK makes a float of each number, and the service spells 3.0 as 3.
                is_whole = type(number) is float and number.is_integer()
                holder[key] = int(number) if is_whole else number
            else:
                holder[key] = argument.take("boolValue", bool)

    def _slot(self, argument: Fields) -> tuple[Any, Any]:
        path = argument.need("jsonPath", str)
        steps = list(_STEP.finditer(path))
        if not 0 < len(steps) <= _MAX_STEPS or "$" + "".join(step[0] for step in steps) != path:
            argument.fail(f"expected a path such as '$.a[0].b', found {path[:60]!r}", "jsonPath")
        holder: Any = self.body
        key: Any = "args"
        for step in steps:
            kind: Any = dict if step[2] is None else list
            if holder[key] is None:
                holder[key] = kind()
            holder, key = holder[key], int(step[2]) if step[2] else step[step.lastindex or 0]
            if type(holder) is not kind or (kind is list and key > len(holder)):
                argument.fail(f"{path!r} doesn't fit the arguments so far", "jsonPath")
            if kind is dict:
                holder.setdefault(key, None)
            elif key == len(holder):
                holder.append(None)
        return holder, key
