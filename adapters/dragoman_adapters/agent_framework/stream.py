"""Joins streamed updates into the response that they spell."""

from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields

from .detect import UPDATES
from .documents import with_response
from .messages import read_groups

_GROWING = {"text": "text", "text_reasoning": "text", "function_call": "arguments"}
_ADDING = {"annotations": list, "arguments": dict}
_OF_MESSAGES = ("role", "author_name", "message_id")


def read_stream(data: Any, context: ReadContext) -> Conversation:
    response: dict[str, Any] = {}
    stream = _Stream()
    for update in context.each(data):
        if update.data.get("type") not in UPDATES:
            update.fail("expected a streamed update; convert messages on their own", "type")
        stream.add(update)
        for key, value in update.rest().items():
            if value:
                _replace(response, key, value)
    if stream.messages and stream.messages[-1].is_open:
        stream.messages[-1].is_left = True
        response.pop("finish_reason", None)  # An earlier turn's.
    wholes = [message.whole() for message in stream.messages]
    groups = read_groups(Fields({"messages": wholes}, context).each("messages"))
    envelope = Fields(response | {"usage_details": stream.usage}, context)
    conversation = with_response([message for group in groups for message in group], envelope)
    end = 0
    for message, group in zip(stream.messages, groups, strict=True):
        end += len(group)
        if message.is_open and message.is_left:
            problem = "this turn's updates end without a finish reason"
            context.note("problem", "stream-cut-off", problem, at=conversation.messages[end - 1])
    return conversation


class _Stream:
    def __init__(self) -> None:
        self.messages: list[_Message] = []
        self.usage: dict[str, int] = {}
        self._current: _Message | None = None
        self._by_response: dict[str, _Message] = {}

    def add(self, update: Fields) -> None:
        head = {key: value for key in _OF_MESSAGES if (value := update.take(key, str))}
        contents = update.each("contents")
        id = update.data.get("response_id")
        id = id if type(id) is str and id else None
        message = self._turn_to(id, head)
        if head or contents:
            if message is None or not message.continues(head, id, contents):
                message = _Message()
                self.messages.append(message)
            message.head |= head
        if message is None:
            return
        self._current = message
        if id and message.response_id in (None, id):
            message.response_id, self._by_response[id] = id, message
        if update.take("merge_mode", str) == "replace":
            message.clear()
        for content in contents:
            if content.need("type", str) == "usage":
                _count(content, self.usage)
            else:
                message.add(content)
        if update.data.get("finish_reason"):
            message.is_finished = True

    def _turn_to(self, id: str | None, head: dict[str, str]) -> "_Message | None":
        """The message that an update may go on with. Responses can be interleaved."""
        current = self._current
        if current is None or id is None or current.response_id in (None, id):
            return current
        if "message_id" in head and head["message_id"] == current.head.get("message_id"):
            return current
        current.is_left = current.is_left or head.get("role", "assistant") == "assistant"
        self._current = self._by_response.get(id)
        return self._current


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


class _Message:
    def __init__(self) -> None:
        self.head = {"role": "assistant"}
        self._items: list[tuple[dict[str, Any], list[str]]] = []
        self._calls: dict[str, int] = {}
        self.response_id: str | None = None
        self.is_finished = False
        self.is_left = False  # For another response, or at the end of the stream.

    @property
    def is_open(self) -> bool:
        return bool(self._items) and self.head["role"] == "assistant" and not self.is_finished

    def clear(self) -> None:
        self._items, self._calls = [], {}

    def continues(self, head: dict[str, str], id: str | None, contents: list[Fields]) -> bool:
        """After a finish reason, only an id ties more words or calls to the same turn."""
        if any(self.head.get(key, value) != value for key, value in head.items()):
            return False
        is_tied = ("message_id" in head and "message_id" in self.head) or (
            id is not None and id == self.response_id
        )
        return is_tied or not self.is_finished or not any(map(_says, contents))

    def add(self, content: Fields) -> None:
        new, key = content.data, _GROWING.get(content.data["type"], "")
        call_id = content.take("call_id", str)
        index = self._earlier(new, call_id) if key else None
        if index is None:
            index = len(self._items)
            self._items.append(({}, []))
            if key == "arguments" and call_id:
                self._calls[call_id] = index
        item, pieces = self._items[index]
        if content.take("merge_mode", str) == "replace":
            pieces.clear()
        for name, value in new.items():
            if name == key and type(value) is str:
                pieces.append(value)
            elif _ADDING.get(name) is type(value) is type(item.get(name)):
                item[name] = item[name] | value if type(value) is dict else item[name] + value
            elif name != "merge_mode" and (value or name not in item):
                _replace(item, name, value)

    def _earlier(self, new: dict[str, Any], call_id: str | None) -> int | None:
        """The item that a piece goes on with."""
        index = self._calls.get(call_id) if call_id else len(self._items) - 1
        if index is None or index < 0:
            return None
        old = self._items[index][0]
        is_other = old.get("id") and new.get("id") and old["id"] != new["id"]
        if old["type"] != new["type"] or is_other or _output_kind(old) != _output_kind(new):
            return None
        return index

    def whole(self) -> dict[str, Any]:
        contents = [
            item | {_GROWING[item["type"]]: "".join(pieces)}
            if pieces and not item.get(_GROWING[item["type"]])
            else item
            for item, pieces in self._items
        ]
        return {"type": "message", **self.head, "contents": contents, "additional_properties": {}}


def _says(content: Fields) -> bool:
    kind = content.need("type", str)
    return kind in _GROWING and (kind == "function_call" or bool(content.data.get("text")))


def _output_kind(content: dict[str, Any]) -> Any:
    properties = content.get("additional_properties")
    return properties.get("model_output_kind") if type(properties) is dict else None
