"""An answer whose chunks were stored as events of their own, without the mark `partial`.

They read as the last of those events, with all their parts. The others wait in its extras.
"""

from typing import Any

from dragoman.toolkit import Fields

from .history import Event, found, parts_of

_EARLIER = "earlier_events"
_ENDINGS = ("finishReason", "turnComplete", "interrupted", "errorCode", "groundingMetadata")


def is_cut_between(before: Event, after: Event) -> bool:
    """An agent may answer twice in a row, so this takes a cut in the text and no sign of an end."""
    if before.get("author") in (None, "user") or before.get("partial") or after.get("partial"):
        return False
    if any(found(before, key) != found(after, key) for key in ("author", "invocationId", "branch")):
        return False
    if any(found(before, key) for key in _ENDINGS) or found(before.get("actions"), "stateDelta"):
        return False
    if found(found(before, "usageMetadata"), "candidatesTokenCount"):
        return False
    head, tail = _texts(before), _texts(after)
    if not (head and tail and all(head)):
        return False
    end, start = head[-1][-1], tail[0][:1]
    is_in_word = start.islower() or (end + start).isdigit() or (end + start).isupper()
    has_no_spaces = end.isalpha() and end.lower() == end.upper()  # As in Chinese.
    return (
        end.isspace() or start in " \n.,;:!?)'" or (end.isalnum() and is_in_word) or has_no_spaces
    )


def _texts(event: Event) -> list[Any]:
    """The texts of a model's event that opens with text, and has no results."""
    content = event.get("content")
    if found(content, "role") != "model" or type(found(content, "parts")) is not list:
        return []
    parts = parts_of(event)
    if not parts or type(parts[0].get("text")) is not str:
        return []
    if any(found(part, "functionResponse") for part in parts):
        return []
    return [text if type(text := part.get("text")) is str else "" for part in parts]


def joined(earlier: list[Event], last: Fields) -> Fields:
    """`last`, opening with the parts of the `earlier` events."""
    parts = [part for event in (*earlier, last.data) for part in event["content"]["parts"]]
    event = Fields({**last.data, "content": {**last.data["content"], "parts": parts}}, last)
    event.take("author", str)
    event.take("partial", bool)
    event.leave(_EARLIER, [{**e, "content": {**e["content"], "parts": []}} for e in earlier])
    return event


def split(event: Event, sizes: list[int]) -> list[Event]:
    """The events that `joined` made this of. If an edit moved the cuts, the last has all parts."""
    earlier, parts = event.pop(_EARLIER, []), event["content"]["parts"]
    if sum(sizes) != len(parts):
        return [*({k: v for k, v in e.items() if k != "content"} for e in earlier), event]
    rest = iter(parts)
    return [
        {**chunk, "content": {**chunk["content"], "parts": [next(rest) for _ in range(size)]}}
        for chunk, size in zip([*earlier, event], sizes, strict=True)
    ]
