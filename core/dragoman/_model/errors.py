"""The errors that dragoman raises. Each also derives from the built-in that fits it."""

import re
from collections.abc import Collection
from typing import Any

from .candidates import Candidate
from .location import Location
from .notices import Notice

_NAMES_LISTED = 12
_LAST_WORD = re.compile(r"[\w.@+/=~-]+\Z", re.ASCII)


class DragomanError(Exception):
    """The base of every error that dragoman raises.

    `message` says what is wrong. `location` is the file and line, where the input came from a
    file, and `path` is the place inside the document, where there is one.
    """

    location: Location | None = None
    path: str | None = None

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.message = message

    def __str__(self) -> str:
        return ": ".join(str(piece) for piece in (self.location, self.path, self.message) if piece)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.message,), self.__dict__


class UnknownFormatError(DragomanError, LookupError):
    """No adapter has the name that was asked for."""


class OptionError(DragomanError, ValueError):
    """The call asks for a shape, an option or a notice code that doesn't exist."""


class DetectionError(DragomanError, ValueError):
    """The input is in no known format, or formats that fit it equally disagree on what it says."""

    def __init__(self, message: str, *, candidates: tuple[Candidate, ...] = ()) -> None:
        super().__init__(message)
        self.candidates = candidates


class InvalidInputError(DragomanError, ValueError):
    """The input breaks its format at `path`, which is `""` for the document as a whole."""

    path: str

    def __init__(self, message: str, *, path: str = "") -> None:
        super().__init__(message)
        self.path = path


class LossError(DragomanError, ValueError):
    """The conversion gave `notices` that `fail_on` forbids."""

    def __init__(self, message: str, *, notices: tuple[Notice, ...] = ()) -> None:
        super().__init__(message)
        self.notices = notices


class PluginError(DragomanError, RuntimeError):
    """An adapter didn't load, or broke its contract."""


class MissingDependencyError(DragomanError, ImportError):
    """The work needs `package`, which isn't installed."""

    def __init__(self, message: str, *, package: str = "") -> None:
        super().__init__(message)
        self.package = package


class LimitError(DragomanError, ValueError):
    """The input is nested too deeply, contains itself, or is too large."""


def join_path(outer: str, inner: str | None) -> str:
    if not outer or not inner:
        return outer or inner or ""
    return outer + inner if inner.startswith("[") else f"{outer}.{inner}"


def excerpt(text: str, limit: int) -> str:
    """The start of a text, cut between words: `redact` wouldn't recognise half of a secret."""
    return text if len(text) <= limit else _LAST_WORD.sub("", text[: limit + 1])[:limit]


def one_line(error: BaseException) -> str:
    """Another library's exception, short enough to quote."""
    text = " ".join(str(error).split())
    return f"{type(error).__name__}: {excerpt(text, 300)}" if text else type(error).__name__


def is_system_fault(error: Exception) -> bool:
    """Whether reading failed for want of memory or a working disk, and not for what was read."""
    return isinstance(error, MemoryError) or bool(getattr(error, "errno", None))


def unknown_name(what: str, name: object, known: Collection[str], advice: str = "") -> str:
    """The message for a name that isn't among the known ones. `advice` replaces a long list."""
    import difflib

    near = difflib.get_close_matches(str(name).lower(), known, n=3, cutoff=0.6)
    hint = f" Did you mean {' or '.join(map(repr, near))}?" if near else ""
    listed = f"Known: {', '.join(known)}." if known else "There are none."
    if advice and len(known) > _NAMES_LISTED:
        listed = advice
    return f"{name!r} is no {what}.{hint} {listed}"
