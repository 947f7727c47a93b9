"""Replays a log's updates, which replace, patch and take back the messages before them."""

from typing import Any

from dragoman.toolkit import dig

_SUMMARY = "<state_snapshot>"


class History:
    """One session: its header, its messages as they stand at the end, and those taken back."""

    def __init__(self) -> None:
        self.header: dict[str, Any] = {}
        self.messages: dict[object, Any] = {}
        self.rewound: list[Any] = []

    def apply(self, record: Any) -> None:
        if type(update := dig(record, "$set")) is dict:
            self._set(update)
        elif _is_header(record):
            self._set(record)
        elif type(patch := dig(record, "$patch")) is dict:
            self._patch(patch)
        elif type(target := dig(record, "$rewindTo")) is str and target in self.messages:
            keys = list(self.messages)
            self.rewound += map(self.messages.pop, keys[keys.index(target) :])
        else:
            self.messages[_key(record)] = record

    def _set(self, update: dict[str, Any]) -> None:
        self.header |= update
        if type(messages := update.get("messages")) is list:
            listed = {_key(message): message for message in messages}
            for key, message in listed.items():
                self._amend(key, message)
            self._remove([key for key in self.messages if type(key) is str and key not in listed])
        elif messages is not None:
            self.messages[object()] = messages

    def _patch(self, patch: dict[str, Any]) -> None:
        for update in (patch, *_items(patch, "updates")):
            if (key := _key(update)) in self.messages:
                self._amend(key, update)
        self._remove([key for key in _items(patch, "removeIds") if type(key) is str])

    def _amend(self, key: object, update: Any) -> None:
        if key not in self.messages:
            self.messages[key] = update
            return
        old = self.messages[key]
        calls: dict[object, Any] = {}
        for call in (*_items(old, "toolCalls"), *_items(update, "toolCalls")):
            id = _key(call)
            calls[id] = calls[id] | call if id in calls else call
        self.messages[key] = old | update | ({"toolCalls": list(calls.values())} if calls else {})

    def _remove(self, keys: list[Any]) -> None:
        """What stands before a summary was compacted, and stays."""
        gone = set(keys)
        removed = []
        for key, message in reversed(self.messages.items()) if gone else ():
            if key in gone:
                removed.append(key)
            elif dig(message, "type") == "user" and _SUMMARY in str(message.get("content")):
                break
        self.rewound += map(self.messages.pop, reversed(removed))


def histories(records: list[Any]) -> list[History]:
    """The sessions among these records. A header with another id starts the next."""
    found = [History()]
    for record in records:
        known = found[-1].header.get("sessionId")
        if known and _is_header(record) and record["sessionId"] != known:
            found.append(History())
        found[-1].apply(record)
    return found


def _is_header(record: Any) -> bool:
    return bool(dig(record, "sessionId")) and not record.get("type")


def _key(record: Any) -> object:
    return id if type(id := dig(record, "id")) is str else object()


def _items(record: Any, key: str) -> list[Any]:
    return items if type(items := dig(record, key)) is list else []
