"""What a reader is given beside the data."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._model.errors import InvalidInputError
from .._model.json_text import kind_of
from .._model.messages import Conversation
from .._model.node import Node
from .._model.notes import Note
from .._model.notices import NoticeKind
from .fields import Fields
from .sample import Sample

if TYPE_CHECKING:
    from .adapter import Adapter


class ReadContext:
    """Takes a reader's notices. `format` is the name under which its extras are kept."""

    __slots__ = ("_nodes", "_notes", "_read", "_sample", "adapter", "format")

    def __init__(
        self,
        adapter: Adapter,
        read: Callable[[Any, str | None], list[Conversation]],
        sample: Sample | None = None,
    ) -> None:
        self.adapter: Adapter = adapter
        self.format: str = adapter.dialect_of or adapter.name
        self._sample = sample
        self._read = read
        self._notes: list[Note] = []
        self._nodes: list[Node | None] = []  # An id is unique only while its object lives.

    def each(self, data: Any) -> list[Fields]:
        """The objects of a document that is a list. A lone object counts as a list of one."""
        if type(data) is dict:
            return [Fields(data, self)]
        if type(data) is not list:
            raise InvalidInputError(f"expected a list or an object, found {kind_of(data)}")
        return [Fields(item, self, "", index) for index, item in enumerate(data)]

    def sample(self, data: Any) -> Sample:
        """What detectors see of `data`. For the whole input it is the one that they shared."""
        known = self._sample
        return known if known is not None and known.data is data else Sample(data, {})

    def note(
        self,
        kind: NoticeKind,
        code: str,
        message: str,
        value: Any = None,
        *,
        at: Node | None = None,
    ) -> None:
        """Put a notice on the conversation that is yielded next. `at` is its message or part."""
        self._nodes.append(at)
        self._notes.append(Note(kind, code, message, value, None if at is None else id(at)))

    def read(self, data: Any, source: str | None = None) -> list[Conversation]:
        """Hand data or JSON text that an envelope holds to the adapter `source`, or detect it.

        What comes back has that format's extras and its own notices.
        """
        return self._read(data, source)
