"""Decodes streamed updates."""

from collections.abc import Iterable, Iterator
from typing import Any

from dragoman import AIMessage, Conversation, Message, ReadContext, ServerToolCall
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
    take_if_string,
)

from .blocks import read_block
from .detect import UPDATES
from .documents import enveloped, read_ending
from .messages import read_groups, read_item

Data = dict[str, Any]

_GROWING = {"text": "text", "text_reasoning": "text", "function_call": "arguments"}
_ADDING = {"annotations": list, "arguments": dict}
_OF_MESSAGES = ("role", "author_name", "message_id")
_OF_TURNS = ("model", "finish_reason", "created_at")


def read_stream(data: Any, context: ReadContext) -> Iterable[Conversation]:
    """Agents that run side by side interleave their responses, so each is brought together."""
    responses: list[list[Data]] = []
    unfinished: dict[str | None, list[Data]] = {}
    id = None
    for update in context.each(data):
        id = take_if_string(update, "response_id") or id
        if id not in unfinished:
            responses.append(unfinished.setdefault(id, []))
        unfinished[id].append(update.data)
        if update.data.get("finish_reason"):
            del unfinished[id]
    return UpdateDecoder.read([update for each in responses for update in each], context)


class UpdateDecoder(Decoder):
    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._response: Data = {}
        self._hosted: set[str | None] = set()
        self._turn: Data = {}  # The open turn's fields, as updates spell them.
        self._usage: dict[str, int] = {}
        self._items: dict[Any, Data] = {}  # The open parts, without their text.
        self._last: Any = None

    def decode(self, update: Fields) -> Iterator[Event]:
        if update.data.get("type") not in UPDATES:
            update.fail("expected a streamed update; convert messages on their own", "type")
        update.ignore("type")
        head = {key: value for key in _OF_MESSAGES if (value := update.take(key, str))}
        contents, id = (
            update.each("contents"),
            take_if_string(Fields(update.data, update), "response_id"),
        )
        if self._turn and not self._continues(head, id, contents):
            yield from self.close()
        if head.get("role", "assistant") != "assistant":
            whole = Fields({**head, "contents": [content.data for content in contents]}, update)
            yield from map(WholeMessage, read_groups([whole])[0] if contents else ())
        elif self._turn or contents:
            fields = {key: given for key in _OF_TURNS if (given := update.take(key, object))}
            is_first = not self._turn
            self._turn |= {"role": "assistant", **head, **fields, **({"id": id} if id else {})}
            if is_first:
                yield TurnStart(self._read_turn(Fields(self._turn, update)))
            yield from self._contents(contents, update.take("merge_mode", str) == "replace")
        for key, value in update.rest().items():
            if value:
                _replace(self._response, key, value)

    def close(self) -> Iterator[Event]:
        if not self._turn:
            return
        has_parts = self._last is not None
        for key in list(self._items):
            yield self._end(key)
        fields = Fields(self._turn | {"usage_details": self._usage}, self.context)
        turn = self._read_turn(fields)
        fields.ignore("role", "id")
        for key, value in fields.rest().items():
            _replace(self._response, key, value)
        yield TurnEnd(turn, is_cut=has_parts and not turn.finish_reason)
        self._turn, self._usage, self._last = {}, {}, None

    def conversation(self, messages: list[Message]) -> Conversation:
        return enveloped(messages, Fields(self._response, self.context))

    def _continues(self, head: dict[str, str], id: str | None, contents: list[Fields]) -> bool:
        """After a finish reason, only an id ties more words or calls to the same turn."""
        turn = self._turn
        if any(turn.get(key, value) != value for key, value in head.items()):
            return False
        if "message_id" in head and "message_id" in turn:
            return True
        if id and "id" in turn:
            return bool(id == turn["id"])
        return "finish_reason" not in turn or not any(map(_says, contents))

    def _read_turn(self, turn: Fields) -> AIMessage:
        name, id = turn.take("author_name", str), turn.take("message_id", str)
        return AIMessage(name=name, id=id, model=turn.take("model", str), **read_ending(turn, True))

    def _contents(self, contents: list[Fields], replaces: bool) -> Iterator[Event]:
        """With `replaces`, they are all of the message so far."""
        for content in contents:
            kind = content.need("type", str)
            if kind == "usage":
                _count(content, self._usage)
            elif kind == "error":
                yield StreamError(take_if_string(content, "message") or "error", content.data)
            elif kind in _GROWING:
                yield from self._piece(content, replaces)
            else:
                item = read_item(Fields(content.data, content), self._hosted)
                if isinstance(item, Message):
                    self._turn.setdefault("finish_reason", "tool_calls")
                    yield from self.close()
                    yield WholeMessage(item)
                else:
                    yield from self._turn_to(object())
                    yield PartEnd(self._last, item)

    def _piece(self, content: Fields, replaces: bool) -> Iterator[Event]:
        new, growing = content.data, _GROWING[content.data["type"]]
        key = content.take("call_id", str) or self._last
        if not _goes_on(self._items.get(key), new):
            key = content.take("call_id", str) or object()
        yield from self._turn_to(key)
        is_first, text = key not in self._items, new.get(growing)
        item = self._items.setdefault(key, {})
        for name, value in new.items():
            if name == growing and type(value) is str:
                item.setdefault(name, "")
            elif _ADDING.get(name) is type(value) is type(item.get(name)):
                item[name] = item[name] | value if type(value) is dict else item[name] + value
            elif name != "merge_mode" and (value or name not in item):
                _replace(item, name, value)
        if is_first:
            part = read_block(Fields(item, content))
            self._hosted |= {part.id} if isinstance(part, ServerToolCall) else set()
            yield PartStart(key, part)
        if type(text) is str:
            yield Delta(key, text, replaces=replaces or new.get("merge_mode") == "replace")

    def _turn_to(self, key: Any) -> Iterator[Event]:
        """Words end where another part starts. A call's pieces may come at any time."""
        last, self._last = self._last, key
        if last != key and last in self._items and self._items[last]["type"] != "function_call":
            yield self._end(last)

    def _end(self, key: Any) -> PartEnd:
        return PartEnd(key, read_block(Fields(self._items.pop(key), self.context)))


def _goes_on(old: Data | None, new: Data) -> bool:
    if old is None or (old.get("id") and new.get("id") and old["id"] != new["id"]):
        return False
    return bool(old["type"] == new["type"] and _output_kind(old) == _output_kind(new))


def _replace(owner: dict[str, Any], key: str, value: Any) -> None:
    """The last value counts. Earlier ones stay beside it, so that their loss is reported."""
    if owner.get(key) and owner[key] != value and key != "finish_reason":
        owner.setdefault("earlier_values", []).append({key: owner[key]})
    owner[key] = value


def _count(content: Fields, usage: dict[str, int]) -> None:
    if content.data.get("merge_mode") == "replace":
        usage.clear()
    for key, count in (content.take("usage_details", dict) or {}).items():
        if type(count) is int:
            usage[key] = usage.get(key, 0) + count


def _says(content: Fields) -> bool:
    kind = content.need("type", str)
    return kind in _GROWING and (kind == "function_call" or bool(content.data.get("text")))


def _output_kind(content: dict[str, Any]) -> Any:
    properties = content.get("additional_properties")
    return properties.get("model_output_kind") if type(properties) is dict else None
