"""Finds the conversations in what is no format's document: lists, columns, halves and rows."""

from __future__ import annotations

import contextlib
import re
from typing import Any

from .._contract.match import Match
from .._model.errors import DetectionError, DragomanError, InvalidInputError, join_path
from . import rows
from .cells import is_broken, is_message, is_reference, is_unattributed, unquoted
from .chat_history import with_latest_turns
from .detection import unrecognised
from .formats import Formats, Found
from .frames import are_ids
from .halves import (
    Halves,
    are_texts,
    beside,
    failed,
    failure_in,
    halves_of,
    joined,
    text_as_turns,
    unread,
    without_secrets,
)

_WRAPPERS = 4  # How many records and lists deep a conversation is looked for.
_INDEX = re.compile(r"^\[(\d+)\]")


class Records:
    """Takes an input apart until each piece is a document that one of `formats` knows."""

    __slots__ = ("_formats",)

    def __init__(self, formats: Formats) -> None:
        self._formats = formats

    def read(self, data: Any, key: str | None = None, path: str = "") -> list[Found]:
        """`key` picks a column, and `path` is where `data` stands, for errors."""
        try:
            return self._document(data) if key is None else self._column(data, key)
        except DragomanError as error:
            if path:
                error.path = join_path(path, error.path)
            raise

    def whole(self, data: Any, are_rows: bool = False) -> list[Found] | None:
        """What `data` holds as a whole, or None for a list or a record that holds documents.

        `are_rows` says that it is a file's rows of one conversation id.
        """
        formats = self._formats
        sample = formats.sample(data)
        if not rows.SIGNS.isdisjoint(sample.keys) and (found := self._rows(data, are_rows)):
            return found
        if sample.items and (two := halves_of(first := sample.items[0])) and self._is_split(two):
            if first is data and (found := self._exchange(data, two)):
                return found
            if first is not data and formats.confidence(data) < Match.CERTAIN:
                return None
        if formats.source is not None:
            try:
                return formats.run(formats.source, data, [])
            except InvalidInputError:
                is_own = formats.confidence(data) or self._is_own_key(data)
                if is_own or not self._is_container(data):
                    raise
                return None
        if (read := formats.read(data)) is not None or self._is_container(data):
            return read
        raise self._unreadable(data)

    def _document(self, data: Any) -> list[Found]:
        if (found := self.whole(data)) is not None:
            return found
        if type(data) is list:
            return self._items(data, None)
        keys = self._columns(data)
        if len(keys) == 1:
            found = self._column(data, keys[0])
            is_chain = keys == ["chat_history"] and len(found) == 1
            return [with_latest_turns(found[0])] if is_chain else found
        if len(keys) == sum(map(bool, data.values())) and are_ids(keys):
            return [
                found.changed(metadata={"id": key, **found.conversation.metadata})
                for key in keys
                for found in self.read(unquoted(data[key]), path=str(key))
            ]
        raise DetectionError(
            f"the keys {', '.join(map(repr, keys))} each hold a conversation; "
            "choose one (key=, or --key)"
        )

    def _unreadable(self, data: Any) -> DragomanError:
        first = data[0] if type(data) is list and data else data
        if reason := failure_in(first):
            return InvalidInputError(f"this request failed, and holds no conversation: {reason}")
        for key in first if type(first) is dict else ():
            if is_broken(first[key]):
                return _broken(key)
        return unrecognised(data, self._formats.ask(data))

    # Lists and columns

    def _is_container(self, data: Any) -> bool:
        if type(data) is list:
            return not any(map(is_message, data)) and any(map(self._holds_any, data[:1000]))
        return bool(self._columns(data))

    def _is_own_key(self, data: Any) -> bool:
        """Whether the named format keeps its history under this record's column.

        Then the record is a document of that format with a fault elsewhere, and no container.
        """
        source = self._formats.source
        for key in self._columns(data):
            with contextlib.suppress(DragomanError):
                return bool(source and self._formats.run(source, {key: data[key]}, []))
        return False

    def _items(self, data: list[Any], key: str | None) -> list[Found]:
        return [
            found
            for index, item in enumerate(data)
            for found in self.read(unquoted(item), key, f"[{index}]")
        ]

    def _holds_any(self, data: Any, depth: int = 0) -> bool:
        data = unquoted(data)
        if depth > _WRAPPERS or type(data) not in (list, dict):
            return False
        if self._formats.confidence(data):
            return True
        if type(data) is list:
            return bool(data) and self._holds_any(data[0], depth + 1)
        return bool(self._columns(data, depth + 1)) or are_texts(halves_of(data))

    def _columns(self, data: Any, depth: int = 0) -> list[str]:
        """The keys that hold conversations. A reference counts only if nothing else does."""
        if type(data) is not dict or is_message(data):
            return []
        cells = ((key, unquoted(value)) for key, value in data.items())
        cells = ((key, value) for key, value in cells if not is_unattributed(value))
        keys = [key for key, value in cells if value and self._holds_any(value, depth)]
        return [key for key in keys if not is_reference(key)] or keys

    def _column(self, data: Any, key: str) -> list[Found]:
        if type(data) is list and data:
            return self._items(data, key)
        if type(data) is not dict or data.get(key) is None:
            has = f"has {', '.join(map(repr, data))}" if type(data) is dict else "is no object"
            raise InvalidInputError(f"nothing is under the key {key!r}; the record {has}")
        cell = unquoted(data[key])
        if whole := self._as_document({**data, key: cell}, key):
            return whole
        others = _others(data, key)
        return [
            found.changed(metadata=beside(others, found.conversation.metadata, key))
            for found in self.read(cell, path=str(key))
        ]

    def _as_document(self, record: dict[str, Any], key: str) -> list[Found]:
        """A record whose column is a format's own key may have system text and tools beside it."""
        if type(record[key]) is list and self._formats.confidence({key: record[key]}):
            with contextlib.suppress(DragomanError):
                found = self._formats.read(record) or []
                if all(key not in each.conversation.metadata for each in found):
                    return found
        return []

    # Rows that are one message each

    def _rows(self, data: Any, are_rows: bool) -> list[Found]:
        items = data if type(data) is list else [data]
        if rows.message_in(items[0]) is None or self._formats.confidence(data) == Match.CERTAIN:
            return []
        groups = rows.grouped(items)
        is_wrapped = rows.message_in(items[0]) is not items[0]
        if not groups or (groups == [list(range(len(items)))] and not (are_rows or is_wrapped)):
            return []
        return [found for group in groups for found in self._group(items, group)]

    def _group(self, items: list[Any], numbers: list[int]) -> list[Found]:
        group = [items[number] for number in numbers]
        messages, shared = list(map(rows.bare_message, group)), rows.shared_columns(group)
        try:
            source = self._formats.source
            read = self._formats.run(source, messages, []) if source else None
            if (read := read or self._formats.read(messages)) is None:
                raise self._unreadable(messages)
        except DragomanError as error:
            error.path = _INDEX.sub(lambda at: f"[{numbers[int(at[1])]}]", error.path or "[0]")
            raise
        return [each.changed(metadata={**shared, **each.conversation.metadata}) for each in read]

    # Halves

    def _is_split(self, two: Halves) -> bool:
        """Whether these are a conversation's halves, and not a tool's input and output."""
        free = self._free()
        return are_texts(two) or free._holds_any(two.rest[two.first]) or free._holds_any(two.answer)

    def _exchange(self, record: dict[str, Any], two: Halves) -> list[Found]:
        """A format that knows the whole record keeps it, unless it misses some of the turns."""
        confidence = self._formats.confidence(record)
        if confidence == Match.CERTAIN:
            return []
        own: list[Found] = []
        if two.second and confidence > Match.PLAIN:
            with contextlib.suppress(DragomanError):
                own = self._formats.read(record) or []
        if own and not {two.first, two.second}.isdisjoint(own[0].conversation.metadata):
            own = []
        try:
            both = self._both(record, two)
        except DragomanError:
            if own:
                return own
            raise
        turns = sum(len(found.conversation.messages) for found in own)
        return [without_secrets(both)] if both and len(both.conversation.messages) > turns else own

    def _both(self, record: dict[str, Any], two: Halves) -> Found | None:
        """None if the record is better read as a document with columns."""
        rest, first, second, answer = two
        # A named format need not be that of both halves.
        asking, answering = (
            self if self._holds_any(half) else self._free() for half in (rest[first], answer)
        )
        has_turns = answering._holds_any(answer)
        if asking._holds_any(rest[first]):
            asked = asking._column(rest, first) if asking is self or has_turns else []
        elif asking._columns(rest):
            return None
        elif not (asked := asking._from_text(rest, first, "user", first != "prompt")) and has_turns:
            said = answering._column(record, second)
            return unread(said[0], first) if len(said) == 1 else None
        if len(asked) != 1:
            return None
        (found,), failure = asked, None if has_turns else failure_in(record)
        if has_turns:
            said = answering.read(unquoted(answer), path=second)
        elif answer and not (failure and type(unquoted(answer)) is dict):
            # The model's own JSON stays as it is, unless the log has quoted both halves.
            is_quoted = unquoted(rest[first]) is not rest[first] and first != "prompt"
            said = answering._from_text({second: answer}, second, "assistant", is_quoted)
        else:
            said = []
        if len(said) == 1:
            adapter = self._formats.catalogue.get(found.format)
            format = adapter.dialect_of or adapter.name
            both = joined(found.conversation, said[0].conversation, second, format)
            if not has_turns and both.messages == found.conversation.messages:
                return None  # The column only repeats the last turn.
            found = found._replace(conversation=both)
        elif second:
            found = found.changed(metadata={**found.conversation.metadata, second: answer})
            found = found if failure else unread(found, second)
        return failed(found, failure) if failure else found

    def _from_text(
        self, record: dict[str, Any], key: str, role: str, may_be_data: bool
    ) -> list[Found]:
        """The turn in a column that holds no messages, with the other columns."""
        cell = record[key]
        if may_be_data and role == "user" and is_broken(cell):
            raise _broken(key)
        half = text_as_turns(unquoted(cell), role) if may_be_data else None
        half = half or text_as_turns(cell, role)
        if half is None:
            return []
        turns = self.read(half.pop("messages"), path=key)
        return [found.changed(metadata=beside(_others(record, key), half, key)) for found in turns]

    def _free(self) -> Records:
        return Records(self._formats.unnamed()) if self._formats.source else self


def _others(record: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name != key and value is not None}


def _broken(key: str) -> InvalidInputError:
    message = "this is neither JSON nor a Python literal: it is cut off, or holds objects"
    return InvalidInputError(f"{message}; save the column with json.dumps", path=str(key))
