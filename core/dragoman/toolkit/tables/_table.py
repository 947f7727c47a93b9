"""Picks the row for an object, or for a node."""

from collections.abc import Callable, Iterable
from typing import Any

from ..._contract.fields import Fields
from ..._contract.read_context import ReadContext
from ..._contract.write_context import WriteContext
from ..._model.errors import InvalidInputError, join_path
from ..._model.parts import Text, Unknown
from ._rows import Custom, Reader, Shape, Writer

_REMEMBERED = 256  # Values of the tag. A format has few, but an input may have any.


class Table:
    """Rows, of which the first that fits reads an object or writes a node.

    `tag` is the key in which most rows differ. If objects have none, it is a function that
    names an object's kind by its keys. An object that fits no row is read by
    `otherwise(fields, issuer)`, by default as an `Unknown` part, which is written back as it is.
    `drops_nulls` is for a service that refuses the nulls of its own SDK's dumps.
    """

    def __init__(
        self,
        *rows: Shape | Custom,
        tag: str | Callable[[Any], str | None] = "type",
        otherwise: Callable[[Fields, str], Any] | None = None,
        drops_nulls: bool = False,
    ) -> None:
        self.rows: tuple[Shape | Custom, ...] = rows
        self._tag = tag if isinstance(tag, str) else ""
        self._kind_of = None if isinstance(tag, str) else tag
        self._otherwise = otherwise
        self._drops_nulls = drops_nulls
        self._words = {None, *map(self._word, rows)}
        self._readers: dict[str | None, Reader] = {}
        self._writers: dict[type, Writer] = {}

    def read(self, fields: Fields, issuer: str = "") -> Any:
        """The node for one object, without the keys that were taken from `fields` already.

        What `fields` remembers as spelling joins the node's extras.
        """
        spelling = fields._more and fields._more.get("blank")
        data, left = fields.data, fields.rest()
        if len(left) != len(data) or left != data:
            own = {key for row in self.rows for key in row.keys or ()}
            data = {key: value for key, value in data.items() if key in own} | left
        try:
            node = self._reader(data)(data, fields.context, issuer)
        except InvalidInputError as error:
            error.path = join_path(fields.path, error.path)
            raise
        if spelling:
            _add_spelling(node, spelling, data, fields.context.format)
        return node

    def read_all(
        self, items: Iterable[Any], context: ReadContext, path: str = "", issuer: str = ""
    ) -> tuple[Any, ...]:
        """The nodes for a list's objects. `path` leads to the list, for errors."""
        nodes: list[Any] = []
        readers, tag, kind_of = self._readers, self._tag, self._kind_of
        try:
            for item in items:
                try:
                    read = readers[kind_of(item) if kind_of else item.get(tag)]
                except (AttributeError, KeyError, TypeError):
                    read = self._reader(Fields(item, context).data)
                nodes.append(read(item, context, issuer))
        except InvalidInputError as error:
            error.path = join_path(f"{path}[{len(nodes)}]", error.path)
            raise
        return tuple(nodes)

    def write(self, node: Any, context: WriteContext) -> dict[str, Any] | None:
        """Take a node and give its object, with its extras restored. None if no row fits it."""
        write = self._writers.get(type(node)) or self._writer(type(node))
        written: dict[str, Any] | None = write(node, context)
        return written

    def write_all(
        self,
        nodes: Iterable[Any],
        context: WriteContext,
        takes: Callable[[Any, Any, WriteContext], object] | None = None,
        message: Any = None,
    ) -> list[Any]:
        """The objects for the nodes that a row fits. `takes` is as in `Content`."""
        written, writers = [], self._writers
        for node in nodes:
            cls = type(node)
            if takes and cls is not Text and not takes(node, message, context):
                continue
            if (out := (writers.get(cls) or self._writer(cls))(node, context)) is not None:
                written.append(out)
        return written

    def _word(self, row: Shape | Custom) -> str | None:
        keys = row.keys or {}
        word = self._kind_of(keys) if self._kind_of else keys.get(self._tag)
        return word if type(word) is str else None

    def _reader(self, data: dict[str, Any]) -> Reader:
        given = self._kind_of(data) if self._kind_of else data.get(self._tag)
        if type(given) is str and given in self._readers:
            return self._readers[given]
        word = given if type(given) is str and given in self._words else None
        if word not in self._readers:
            read: Reader = self._read_other
            for row in reversed(self.rows):
                if row.keys is not None and self._word(row) in (word, None):
                    read = row.reader(read, self._tag if word else None)
            self._readers[word] = read
        if type(given) is str and len(self._readers) < _REMEMBERED:
            self._readers[given] = self._readers[word]
        return self._readers[word]

    def _writer(self, cls: type) -> Writer:
        write: Writer = _write_unknown if cls is Unknown else lambda node, context: None
        for row in reversed(self.rows):
            if row.cls is cls:
                write = row.writer(write, self._restore)
        return self._writers.setdefault(cls, write)

    def _read_other(self, data: dict[str, Any], context: ReadContext, issuer: str) -> Any:
        fields = Fields(data, context)
        if self._otherwise:
            return self._otherwise(fields, issuer)
        fields.take(self._tag, str)
        return fields.unknown()

    def _restore(self, node: Any, out: dict[str, Any], context: WriteContext) -> dict[str, Any]:
        context.restore(node, out)
        if self._drops_nulls and node.extras and not context.checking:
            return {key: value for key, value in out.items() if value is not None}
        return out


def _add_spelling(node: Any, spelling: dict[str, Any], data: dict[str, Any], format: str) -> None:
    """The node is new, and a notice may be on it already, so it isn't replaced by a copy."""
    if type(node) is Unknown and node.data is data:
        object.__setattr__(node, "data", {**data, **spelling})
    else:
        kept = node.extras.get(format, {})
        kept = {**kept, "blank": {**spelling, **kept.get("blank", {})}}
        object.__setattr__(node, "extras", {**node.extras, format: kept})


def _write_unknown(part: Unknown, context: WriteContext) -> Any:
    return context.restore(part, part.data) if part.format == context.format else None
