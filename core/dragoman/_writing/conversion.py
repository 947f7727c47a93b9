"""The result of writing."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

from .._model.errors import OptionError
from .._model.messages import Conversation
from .._model.notes import Note, notices_from
from .._model.notices import Notice
from .replies import NO_REQUEST, Request

Code = tuple[str, str, tuple[Any, ...]]  # A notice's kind and code, and the keys that were dropped.

_KEYED = frozenset({"metadata-dropped", "extras-dropped", "setting-dropped"})


class Pending(NamedTuple):
    """Notices that nobody has asked for yet."""

    conversation: Conversation
    notes: Callable[[], list[Note]]


class Conversion:
    """The output in `data`, the format that was read in `source`, and the `notices`."""

    __slots__ = ("_data", "_notices", "_request", "_source")

    def __init__(
        self,
        data: Any,
        source: str | None,
        notices: tuple[Notice, ...] | Pending,
        request: Request = NO_REQUEST,
    ) -> None:
        self._request = request
        self._data = data
        self._source = source
        self._notices = notices

    @property
    def data(self) -> Any:
        """JSON data, or with `objects=True` the target's own objects."""
        return self._data

    @property
    def source(self) -> str | None:
        """The format that the input was in. None for a conversation that was built by hand."""
        return self._source

    @property
    def notices(self) -> tuple[Notice, ...]:
        """The notices from reading, then those from writing. They are worked out on first use."""
        notices = self._notices
        if not isinstance(notices, Pending):
            return notices
        conversation, notes = notices.conversation, notices.notes()
        self._notices = made = (*conversation.notices, *notices_from(notes, conversation))
        return made

    def _codes(self) -> list[Code]:
        """What a summary needs of each notice, without the work of its path and value."""
        notices = self._notices
        if not isinstance(notices, Pending):
            return list(map(_code, notices))
        return [*map(_code, notices.conversation.notices), *map(_code, notices.notes())]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Conversion):
            return NotImplemented
        return (self.data, self.source, self.notices) == (other.data, other.source, other.notices)

    __hash__: ClassVar[None] = None  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return Conversion, (self.data, self.source, self.notices, self._request)

    def __repr__(self) -> str:
        return f"Conversion(data={self.data!r}, source={self.source!r}, notices={self.notices!r})"


def _code(notice: Notice | Note) -> Code:
    code, value = notice.code, notice.value
    if code == "setting-dropped" and value is True:  # A tool's, whose value has no key.
        return notice.kind, code, ("strict",)
    return notice.kind, code, tuple(value) if code in _KEYED and type(value) is dict else ()


def request_of(sent: Conversion | None) -> Request:
    if sent is None:
        return NO_REQUEST
    if not isinstance(sent, Conversion):
        raise OptionError(f"reply_to is what convert returned, not a {type(sent).__name__}")
    return sent._request
