"""Parses server-sent events, or JSON a line, from text or bytes that are cut anywhere."""

import codecs
import re
from typing import Any

from .._model.errors import InvalidInputError, LimitError
from .._model.json_text import MAX_BYTES, from_text
from .json_documents import TextError, documents

_LINE_END = re.compile(r"\r\n|\r|\n")
_FIELD = re.compile(r"(event|id|retry)?:|\s*data:\s*\[DONE\]").match


class EventParser:
    """Gives each event's payload as soon as it is whole.

    A last event that stops short is left out: the reader sees a stream without its end, and
    says so.
    """

    def __init__(self, max_bytes: int = MAX_BYTES) -> None:
        self._max_bytes = max_bytes
        self._decode = codecs.getincrementaldecoder("utf-8-sig")().decode
        self._line: list[str] = []
        self._size = 0
        self._number = 0
        self._is_body = False
        self._data: list[str] = []  # An event's lines, while they aren't yet a whole document.

    def feed(self, piece: str | bytes) -> list[Any]:
        try:
            text = piece if isinstance(piece, str) else self._decode(piece)
        except UnicodeDecodeError:
            raise InvalidInputError(f"line {self._number + 1} of the stream isn't UTF-8") from None
        # HTTP clients' `iter_lines` gives lines without their ends.
        is_next_line = text.startswith(("data:", "event:")) and _FIELD("".join(self._line[:9]))
        *lines, rest = _LINE_END.split("\n" + text if is_next_line else text)
        payloads = []
        for line in lines:
            payloads += self._take("".join([*self._line, line]))
            self._line, self._size = [], 0
        if rest:
            self._line.append(rest)
            self._size += len(rest)
            if self._size > self._max_bytes:
                raise LimitError(f"an event is over {self._max_bytes} bytes; raise max_bytes")
            if len(self._line) == 1 and rest[-1] == "}" and from_text(rest.removeprefix("data:")):
                payloads += self._take(self._line.pop())
                self._size = 0
        return payloads

    def close(self) -> list[Any]:
        line, self._line = "".join(self._line), []
        return self._take(line, is_last=True)

    def _take(self, line: str, is_last: bool = False) -> list[Any]:
        self._number += 1
        field, _, value = line.lstrip(" \t\ufeff").partition(":")
        if self._is_body and self._data:  # It goes on until a line closes it.
            self._data.append(line)
            return self._parsed(may_go_on=True) if line[:1] in ("}", "]") or is_last else []
        self._is_body = field[:1] in ("{", "[")  # Such as an error, in place of an event.
        if self._is_body:
            field, value = "data", line.lstrip("\ufeff")
        if is_data := field == "data" and value.strip() not in ("", "[DONE]"):
            self._data.append(value)
        if not self._data or (len(self._data) > 1 and is_data and not is_last):
            return []
        return self._parsed(may_go_on=is_data or is_last)

    def _parsed(self, may_go_on: bool) -> list[Any]:
        try:
            payloads = [payload for payload, _, _ in documents("\n".join(self._data))]
        except TextError as error:
            error.line = self._number
            if error.cut_off and may_go_on:
                return []
            raise
        self._data = []
        return payloads


def events(text: str) -> list[Any]:
    """The payloads in the whole text of a stream."""
    parser = EventParser(len(text))
    return parser.feed(text.rstrip()) + parser.close()
