"""Puts together a call whose arguments come as `partialArgs`."""

import re
from typing import Any

from dragoman.toolkit import Fields

from ..common.growing_text import Pieces

_STEP = re.compile(r"""\.([^.\[]+)|\[(\d{1,9})\]|\['([^']*)'\]|\["([^"]*)"\]""")
_MAX_STEPS = 100


class StreamedCall:
    """Vertex AI can send a call's arguments value by value, each with its JSON path."""

    def __init__(self, name: str) -> None:
        self.body: dict[str, Any] = {"name": name, "args": {}}
        self.part: dict[str, Any] = {"functionCall": self.body}
        self.goes_on = False

    def add(self, piece: Fields) -> None:
        self.goes_on = bool(piece.take("willContinue", bool))
        self.body["args"] |= piece.take("args", dict) or {}
        for argument in piece.each("partialArgs"):
            holder, key = self._slot(argument)
            if (text := argument.take("stringValue", str)) is not None:
                if type(holder[key]) is not Pieces:
                    holder[key] = Pieces()
                holder[key].append(text)
            elif (number := argument.data.get("numberValue")) is not None:
                # The SDK makes a float of each number, and the service spells 3.0 as 3.
                is_whole = type(number) is float and number.is_integer()
                holder[key] = int(number) if is_whole else number
            else:
                holder[key] = argument.take("boolValue", bool)

    def _slot(self, argument: Fields) -> tuple[Any, Any]:
        path = argument.need("jsonPath", str)
        steps = list(_STEP.finditer(path))
        if not 0 < len(steps) <= _MAX_STEPS or "$" + "".join(step[0] for step in steps) != path:
            argument.fail("expected a path such as '$.a[0].b'", "jsonPath")
        holder: Any = self.body
        key: Any = "args"
        for step in steps:
            kind: Any = dict if step[2] is None else list
            if holder[key] is None:
                holder[key] = kind()
            holder, key = holder[key], int(step[2]) if step[2] else step[step.lastindex or 0]
            if type(holder) is not kind or (kind is list and key > len(holder)):
                argument.fail(f"{path!r} doesn't fit the arguments so far", "jsonPath")
            if kind is dict:
                holder.setdefault(key, None)
            elif key == len(holder):
                holder.append(None)
        return holder, key
