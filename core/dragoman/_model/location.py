"""A place in a file."""

import attrs


@attrs.frozen
class Location:
    """Where in a file a conversation, or an error, was found. `item` counts within a list."""

    file: str
    line: int | None = attrs.field(default=None, kw_only=True)
    item: int | None = attrs.field(default=None, kw_only=True, eq=False, repr=False)

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"
