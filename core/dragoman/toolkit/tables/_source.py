"""The text of one generated function, with the objects that it refers to."""

import linecache
from collections.abc import Callable
from textwrap import dedent, indent
from typing import Any

from ..._model.node import NOTHING
from . import _leftovers


class Source:
    """A function whose `body` runs if all `guards` hold, and which else hands over to the next."""

    def __init__(self, title: str, parameters: str, following: Callable[..., Any]) -> None:
        self._title = title
        self._parameters = parameters
        self._scope: dict[str, Any] = {**vars(_leftovers), "NOTHING": NOTHING}
        self._scope["following"] = following
        self._body = ""
        self.guards: list[str] = []

    def name(self, value: Any) -> str:
        """An expression for `value`."""
        if value is None or type(value) in (str, bool) or value == ():
            return repr(value)
        self._scope[name := f"_{len(self._scope)}"] = value
        return name

    def add(self, lines: str, depth: int = 0) -> None:
        self._body += indent(dedent(lines).strip("\n"), "    " * depth) + "\n"

    def compiled(self) -> Callable[..., Any]:
        guard = f"if not ({' and '.join(self.guards)}):\n    return following({self._parameters})\n"
        body = indent((guard if self.guards else "") + self._body, "    ")
        text = f"def row({self._parameters}):\n{body}"
        file = f"<{self._title} {id(self):x}>"
        linecache.cache[file] = len(text), None, text.splitlines(True), file  # For tracebacks.
        exec(compile(text, file, "exec"), self._scope)
        function: Callable[..., Any] = self._scope["row"]
        return function
