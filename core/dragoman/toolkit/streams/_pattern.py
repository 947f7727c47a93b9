"""Most of a stream's events differ from the one before in their text alone."""

import copy
from collections.abc import Callable, Iterable
from typing import Any

from ..._contract.fields import Fields
from ..._model.events import Event


class Pattern:
    """An event that was decoded, with a gap for its text and for the keys that always vary."""

    __slots__ = ("_event", "_event_for", "_key", "_owner", "_path", "_varying")

    def __init__(
        self, owner: Fields, key: str, event_for: Callable[[str], Event], varying: Iterable[str]
    ) -> None:
        steps: list[Any] = []
        while isinstance(owner._parent, Fields):
            steps[:0] = [owner._key] if owner._index is None else [owner._key, owner._index]
            owner = owner._parent
        # The gaps are filled in a copy, since the decoder may have kept some of the event.
        self._event = inner = dict(owner.data)
        for step in steps:
            inner[step] = inner = copy.copy(inner[step])
        self._owner, self._key, self._path = inner, key, (*steps, key)
        self._varying = [name for name in varying if name in owner.data]
        self._event_for = event_for

    def decode(self, event: Any) -> Event | None:
        """The canonical event, if `event` fits. Only its text is kept, so it needs no copy."""
        try:
            text = event
            for step in self._path:
                text = text[step]
            self._owner[self._key] = text
            for name in self._varying:
                self._event[name] = event[name]
            if type(text) is not str or not text or self._event != event:
                return None
        except (LookupError, TypeError, ValueError):
            return None
        return self._event_for(text)
