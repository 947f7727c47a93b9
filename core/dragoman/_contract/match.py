"""A detector's answer."""

from typing import ClassVar

import attrs


@attrs.frozen
class Match:
    """A detector's answer. The highest `confidence`, from 0 to 1, wins; use the named levels."""

    PLAIN: ClassVar[float] = 0.2
    """Nothing but roles and text, which every format that takes it reads alike."""
    LIKELY: ClassVar[float] = 0.5
    """This format's structure, which dialects and relatives share."""
    MARKED: ClassVar[float] = 0.8
    """A marker that only this format has."""
    CERTAIN: ClassVar[float] = 1.0
    """This format's own envelope or classes, which may hold another format's messages."""

    confidence: float
    reason: str = ""
