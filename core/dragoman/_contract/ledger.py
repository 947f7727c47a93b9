"""The record that a `WriteContext` keeps, and that the accounting reads."""

from .._model.messages import Message
from .._model.node import Node
from .._model.notes import Note
from .renaming import Renaming


class Ledger:
    """What happened to the nodes of one conversation while it was written. Nodes go by id."""

    __slots__ = (
        "expected",
        "fields",
        "itemised",
        "kept",
        "mendable",
        "notes",
        "origins",
        "output",
        "renamings",
        "restored",
        "settled",
        "taken",
    )

    def __init__(self) -> None:
        self.taken: set[int] = set()
        self.restored: set[int] = set()
        self.settled: set[int] = set()  # Removed, with a notice that holds them whole.
        self.fields: dict[tuple[int, str], bool] = {}
        self.origins: dict[int, int] = {}
        self.kept: list[Node] = []  # An id is unique only while its object lives.
        self.notes: list[Note] = []
        self.output: object = None  # What the writer gave.
        self.expected: tuple[Message, ...] = ()  # Messages beside the conversation's own.
        self.renamings: tuple[Renaming, ...] = ()
        self.mendable = False  # Some problem would go away with repair=True.
        self.itemised = True  # Only what was taken arrived. Otherwise `holds` says what did.
