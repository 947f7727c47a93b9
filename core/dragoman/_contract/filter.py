"""A filter that users can name."""

from collections.abc import Callable, Iterable
from typing import Any

import attrs

from .._model.messages import Conversation

Filtered = Conversation | Iterable[Conversation] | None


@attrs.frozen
class Filter:
    """A function from a `Conversation` to one, several or None, under a `name`.

    With an `argument`, such as "GLOB", it is named as `name=text`, and the function is also given
    `parse(text)`. `parse` raises `ValueError` for bad text. `default` is the text if none is given.
    `masks` says that it hides text, so that it is also run on errors that quote the input.
    """

    name: str
    function: Callable[..., Filtered]
    description: str = attrs.field(default="", kw_only=True)
    argument: str = attrs.field(default="", kw_only=True)
    parse: Callable[[str], Any] = attrs.field(default=str, kw_only=True)
    default: str | None = attrs.field(default=None, kw_only=True)
    masks: bool = attrs.field(default=False, kw_only=True)

    @property
    def usage(self) -> str:
        """How it is named, as in `redact[=REGEX]`."""
        argument = self.argument and f"={self.argument}"
        return self.name + (argument if self.default is None else f"[{argument}]")
