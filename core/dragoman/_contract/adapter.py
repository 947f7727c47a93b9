"""The class that a format's adapter derives from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from .._model.errors import InvalidInputError, OptionError
from .._model.messages import Conversation, Message
from .._model.node import NOTHING
from .._model.parts import (
    Media,
    Part,
    Reasoning,
    ServerToolCall,
    ServerToolResult,
    ToolCall,
    Unknown,
)
from .claim import Claim
from .documents import Document, document_for, match_among, with_keys_of
from .match import Match
from .read_context import ReadContext
from .sample import Sample

if TYPE_CHECKING:
    from .write_context import WriteContext

Step = Callable[[Conversation, "WriteContext"], Conversation]

# What a format may say that it holds. Every format holds the user's and the model's text.
ABILITIES: dict[str, str] = {
    "system": "system messages",
    "developer": "the role `developer`, apart from `system`",
    "custom-roles": "roles of the user's own",
    "names": "speakers' names",
    "ids": "messages' ids",
    "tool-calls": "tool calls and their results",
    "call-ids": "the ids that link results to calls",
    "tool-errors": "the mark on a failed result",
    "tools": "tool definitions",
    "server-tools": "calls and results of tools that the provider ran",
    "reasoning": "reasoning",
    "signatures": "signatures and encrypted reasoning",
    "refusals": "refusals, apart from text",
    "citations": "citations",
    "images": "images",
    "audio": "sound",
    "video": "video",
    "documents": "documents",
    "filenames": "the file names of media",
    "usage": "token counts",
    "token-details": "the counts of cached and of reasoning tokens",
    "cost": "what a turn cost",
    "time": "messages' times",
    "settings": "a request's settings",
    "strict-tools": "the mark on a tool whose arguments must match its schema",
    "model": "the model's name",
    "finish-reason": "why a turn ended",
    "metadata": "the conversation's `metadata`",
    "extras": "every format's extras and unknown blocks, and so everything",
}

_MEDIA_ABILITY = {"image": "images", "audio": "audio", "video": "video", "document": "documents"}
_PART_ABILITY: dict[type, str] = {
    ToolCall: "tool-calls",
    Reasoning: "reasoning",
    ServerToolCall: "server-tools",
    ServerToolResult: "server-tools",
}


def ability_for(part: Part) -> str | None:
    if isinstance(part, Media):
        return _MEDIA_ABILITY.get(part.kind, part.kind)
    return _PART_ABILITY.get(type(part))


class Adapter:
    """Reads one format into canonical messages, and writes it from them.

    It needs a `name`, and `documents` or a `read`. An adapter keeps no state, as threads share it.
    """

    name: str = ""
    description: str = ""

    documents: Sequence[Document] = ()
    """The kinds of document that it reads. The first that fits counts; the last is the default."""

    shapes: Sequence[str] = ()
    """The forms that `write` gives. The first is the default, and none means read-only."""

    columns: Mapping[str, type] = NOTHING
    """For a format that writes a list of flat rows: each column's type, for CSV and Parquet."""

    encoder: Callable[[WriteContext], Any] | None = None
    """The `toolkit.Encoder` that writes the format's streams."""

    steps: Sequence[Step] = ()
    """The target's rules, in order. They serve writing, `repair=True` and `check`."""

    holds: Collection[str] = frozenset({"system"})
    """What arrives, besides text, when a conversation from elsewhere is written in this format."""

    options: Mapping[str, Any] = NOTHING
    """The writer's own options, each with its default."""

    codes: Mapping[str, tuple[str, str]] = NOTHING
    """The notice codes that only this adapter gives, each with its kind and its meaning."""

    packages: Collection[str] = ()
    """The top-level packages whose live objects `unpack` knows."""

    magic: Collection[bytes] = ()
    """The first bytes of the binary files that `open` knows."""

    suffixes: Collection[str] = ()
    """Its own endings of file names, such as `.traj`, which are then read in a folder."""

    dialect_of: str = ""
    """The format whose messages this one holds unchanged. They share extras and blocks."""

    generality: int = 0
    """Among formats that fit an input equally and read it alike, the most general is named."""

    def detect(self, sample: Sample) -> Match | None:
        """Say how well the input fits this format. By default `documents` decide."""
        return match_among(with_keys_of(sample, self.documents), sample)

    def read(self, data: Any, context: ReadContext) -> Iterable[Conversation]:
        """Yield the conversations in `data`, which is plain JSON data. Don't change it."""
        if not self.documents:
            raise InvalidInputError(f"the format {self.name!r} can be written but not read")
        document = document_for(context.sample(data), self.documents) or self.documents[-1]
        found = document.read(data, context)
        return (found,) if isinstance(found, Conversation) else found

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        """Return the conversation as JSON data in the shape `context.shape`."""
        raise OptionError(f"the format {self.name!r} can be read but not written")

    def unpack(self, value: Any) -> Any:
        """Turn a live object of one of `packages` into the data that its framework would save.

        The result may hold further live objects. `NotImplemented` leaves the object to the
        general rules, which take the fields of pydantic models, dataclasses and attrs classes.
        """
        return NotImplemented

    def build(self, data: Any, context: WriteContext) -> Any:
        """Turn what `write` gave into the target's own objects, for `objects=True`.

        Import the framework here, with `toolkit.require`. A format whose own objects are
        dicts needs no `build`.
        """
        return data

    def open(self, file: BinaryIO, max_bytes: int) -> Iterator[Any]:
        """Yield the documents in a seekable file that starts with one of `magic`.

        Raise `LimitError` for a document that unpacks to more than `max_bytes`.
        """
        raise InvalidInputError(f"the format {self.name!r} has no binary files")

    def claim(self, path: Path) -> Claim | None:
        """The files that make this folder one document, or that belong to this log.

        It is asked about every file and folder of the input, so go by names first.
        """
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        """Whether a line of a file is only a piece of a document: a message, an event, a span.

        Such lines in a row are read together, as a list. By default `documents` decide.
        """
        document = document_for(Sample(record, {}), self.documents)
        if document is None:
            return False
        return bool(document.lines(record) if callable(document.lines) else document.lines)

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        """Whether `write` would take this part in this message. By default `holds` decides."""
        if isinstance(part, Unknown):
            return part.format == context.format
        ability = ability_for(part)
        return ability is None or ability in self.holds

    def issuer(self, conversation: Conversation) -> str | None:
        """Whose signatures the output may carry, where `holds` has `signatures`.

        None means anyone's, for a format that stores each signature's issuer beside it.
        """
        return self.name
