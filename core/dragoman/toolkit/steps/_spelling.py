"""Finds a legal spelling for an id or a name, the same in every process."""

import re
from collections.abc import Container


class NameRule:
    """Legal text is `characters`, a regular expression's class, within the given lengths."""

    def __init__(
        self,
        characters: str | None,
        max_length: int | None,
        min_length: int = 1,
        first: str | None = None,
    ) -> None:
        characters = characters or r"\s\S"
        start = f"(?=[{first}])" if first else ""
        lengths = f"{min_length},{max_length or ''}"
        self.legal = re.compile(f"{start}[{characters}]{{{lengths}}}").fullmatch
        self._illegal = re.compile(f"[^{characters}]")
        self._max_length = max_length
        self._filler = "" if self._illegal.match("_") else "_"

    def respell(self, text: str, used: Container[str], count: int = 1) -> str:
        """Legal text near `text` that isn't `used`. `count` numbers the uses of one text."""
        near = self._illegal.sub(self._filler, text)
        if near.strip("_"):
            near += f"{self._filler}{count}" if count > 1 else ""
            for candidate in (near, self._filler + near):
                if self.legal(candidate) and candidate not in used:
                    return candidate
        import hashlib

        while True:
            seed = f"{count} {text}".encode(errors="surrogatepass")
            digest = hashlib.sha256(seed).hexdigest()[:8]
            stem = near.strip("_") if self.legal(f"{near.strip('_')[:1]}{digest}") else ""
            stem = (stem or "x") + self._filler
            candidate = stem[: (self._max_length or len(stem) + 8) - 8] + digest
            if candidate not in used:
                return candidate
            count += 1
