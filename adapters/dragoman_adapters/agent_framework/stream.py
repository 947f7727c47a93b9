"""Joins streamed updates into the response that they spell."""

from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields

from .read import read_response

_GROWING = {"text": "text", "text_reasoning": "text", "function_call": "arguments"}
_OF_MESSAGES = ("role", "author_name", "message_id")


def read_stream(updates: list[Fields], context: ReadContext) -> Conversation:
    response: dict[str, Any] = {}
    messages: list[_Message] = []
    usage: dict[str, int] = {}
    is_open = False
    for update in updates:
        head = {key: value for key in _OF_MESSAGES if (value := update.take(key, str))}
        contents = update.each("contents")
        if head or contents:
            if not (messages and messages[-1].continues(head)):
                messages.append(_Message())
            messages[-1].head |= head
        if update.take("merge_mode", str) == "replace" and messages:
            messages[-1].clear()
        for content in contents:
            if content.need("type", str) == "usage":
                _count(content, usage)
            else:
                messages[-1].add(content)
                is_open = messages[-1].head["role"] == "assistant"
        is_open = is_open and not update.data.get("finish_reason")
        response |= {key: value for key, value in update.rest().items() if value}
    response |= {"messages": [message.whole() for message in messages], "usage_details": usage}
    conversation = read_response(Fields(response, context))
    if is_open:
        problem = "the updates end without a finish reason"
        context.note("problem", "stream-cut-off", problem, at=conversation.messages[-1])
    return conversation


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

    def clear(self) -> None:
        self._items, self._calls = [], {}

    def continues(self, head: dict[str, str]) -> bool:
        return all(self.head.get(key, value) == value for key, value in head.items())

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
            elif type(value) is type(item.get(name)) and name in ("annotations", "arguments"):
                item[name] = item[name] | value if type(value) is dict else item[name] + value
            elif name != "merge_mode" and (value or name not in item):
                item[name] = value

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


def _output_kind(content: dict[str, Any]) -> Any:
    properties = content.get("additional_properties")
    return properties.get("model_output_kind") if type(properties) is dict else None
