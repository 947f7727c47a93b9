"""The result of writing."""

from collections.abc import Callable, Iterable
from typing import Any

from ._notices import Notice


class Conversion:
    """The output in `data`, the format that was read in `source`, and the `notices`."""

    __slots__ = ("_data", "_notices", "_source")

    def __init__(
        self,
        data: Any,
        source: str | None,
        notices: tuple[Notice, ...] | Callable[[], Iterable[Notice]],
    ) -> None:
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
        if callable(notices):
            notices = self._notices = tuple(notices())
        return notices

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Conversion):
            return NotImplemented
        return (self.data, self.source, self.notices) == (other.data, other.source, other.notices)

    __hash__ = None  # type: ignore[assignment]

    def __reduce__(self) -> tuple[Any, ...]:
        return Conversion, (self.data, self.source, self.notices)

    def __repr__(self) -> str:
        return f"Conversion(data={self.data!r}, source={self.source!r}, notices={self.notices!r})"
