"""Logs put requests and messages beside a provider's responses. None may be passed over."""

from collections.abc import Iterable

from dragoman.toolkit import Fields

AMONG_EVENTS = "a message stands among a stream's events; convert each on their own"
_HISTORIES = ("messages", "contents")
_BODIES = ("parts", "content", *_HISTORIES)


def refuse_messages(events: Iterable[Fields]) -> None:
    """Refuse a message or a request among a stream's events."""
    for event in events:
        if event.data.get("role") or (
            event.data.get("type") is None and any(map(event.data.get, _BODIES))
        ):
            event.fail(AMONG_EVENTS)


def refuse_history(response: Fields) -> None:
    """Refuse a response that has another format's history beside it."""
    for key in _HISTORIES:
        if type(history := response.data.get(key)) is list and history:
            response.fail(
                f"{key!r} holds a history that is no part of a response of "
                f"{response.context.format}; convert each on their own",
                key,
            )


def split_off(record: Fields, keys: Iterable[str]) -> Fields:
    """The response's keys, taken out of a record that holds its request too."""
    answer = {key: record.data[key] for key in keys if key in record.data}
    record.ignore(*answer)
    return Fields(answer, record)
