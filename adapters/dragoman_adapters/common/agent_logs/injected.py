"""Tells what a person typed from what the agent's program put in the user's turn."""

import re
from collections.abc import Iterable, Iterator

from dragoman import Part, Text


class Injected:
    """An agent's marks of injected text.

    `tags` name elements such as `<system-reminder>`, which may stand before or after a prompt.
    `openings` are the first words of a text that is injected as a whole. `preamble` is a
    regular expression for what an editor puts before the prompt.
    """

    def __init__(
        self, tags: Iterable[str] = (), openings: Iterable[str] = (), preamble: str = ""
    ) -> None:
        self._tags = tuple(tags)
        self._openings = tuple(openings)
        names = "|".join(map(re.escape, self._tags)) or "(?!)"
        self._preamble = re.compile(preamble).match
        self._opens = re.compile(rf"\s*<({names})(?:\s[^<>]*)?>").match

    def split(self, parts: Iterable[Part]) -> Iterator[tuple[bool, Part]]:
        """Each part or piece of a text, after whether it was injected."""
        for part in parts:
            if not isinstance(part, Text):
                yield False, part
                continue
            start, end = self._typed(text := part.text)
            if (start, end) == (0, len(text)):
                yield False, part
            elif not text[start:end].strip():
                yield True, part
            else:
                if start:
                    yield True, Text(text[:start])
                yield False, Text(text[start:end].strip(), extras=part.extras)
                if end < len(text):
                    yield True, Text(text[end:].strip())

    def is_all(self, text: str) -> bool:
        """Whether nobody typed any of this text."""
        start, end = self._typed(text)
        return not text[start:end].strip()

    def _typed(self, text: str) -> tuple[int, int]:
        """Where the typed text starts and ends. A tag inside a sentence is only quoted."""
        start, end = 0, len(text)
        if text.startswith(self._openings):
            return end, end
        if preamble := self._preamble(text):
            start = preamble.end()
        while (tag := self._opens(text, start)) and (
            close := text.find(f"</{tag[1]}>", tag.end())
        ) >= 0:
            start = close + len(tag[1]) + 3
        while (rest := text[start:end].rstrip()).endswith(">"):
            name = rest[rest.rfind("</") + 2 : -1]
            if name not in self._tags or (opening := rest.rfind(f"\n<{name}>")) < 0:
                break
            end = start + opening
        return start, end
