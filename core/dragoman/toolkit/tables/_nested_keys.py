"""The keys that hold objects or lists: a call's arguments, items, and a message's content."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..._contract.fields import Fields
from ..._contract.write_context import WriteContext
from ..._model.construct import unfrozen
from ..._model.json_text import from_text, to_text
from ..._model.parts import Text, ToolCall, parse_arguments
from ._source import Source
from ._spec import Place, Spec, shelving

if TYPE_CHECKING:
    from ._table import Table


class Arguments(Spec):
    """A call's arguments: an object, or with `text` JSON text.

    Anything else there is the model's mistake. It is read as data, and comes back as it was.
    `otherwise` gives the arguments in any form, and `write(call, context)` the value to write.
    """

    fields: tuple[str, ...] = ("arguments", "raw_arguments")
    is_always_read: bool = True

    def __init__(
        self,
        *,
        text: bool = False,
        write: Callable[[ToolCall, WriteContext], Any] | None = None,
        otherwise: Callable[[Fields], Any] | None = None,
    ) -> None:
        self._text = text
        self._write = write
        self._otherwise = otherwise

    def reading(self, source: Source, place: Place) -> str:
        def noted(fields: Fields) -> Any:
            given = fields.data.get(place.key)
            spelling = "string" if type(given) is str else "value"
            if given is None:
                spelling = "null" if place.key in fields.data else "absent"
            fields.hint(**{place.key: None if self._text and spelling == "string" else spelling})
            return given

        def read(fields: Fields) -> tuple[Any, str | None]:
            given = (self._otherwise or noted)(fields)
            if given is None or type(given) is dict:
                return given or {}, None
            return parse_arguments(text := to_text(given)), text

        if self._text:
            usual = f"""
            if type(raw_arguments_ := {place.value}) is str and raw_arguments_:
                arguments_ = {source.name(parse_arguments)}(raw_arguments_)"""
        else:
            usual = f"""
            if type(arguments_ := {place.value}) is dict:
                raw_arguments_ = None"""
        return f"""{usual}
            else:
                {place.unusual(source, "(arguments_, raw_arguments_)", read)}"""

    def writing(self, source: Source, place: Place) -> tuple[str, str]:
        def write(call: ToolCall, context: WriteContext) -> Any:
            spelling = context.hints(call).get(place.key) if context.checking else None
            if spelling == "string":
                return context.arguments_text(call)
            if spelling == "value" and (self._text or call.arguments is None):
                return from_text(text := context.arguments_text(call), text)
            if spelling in ("null", "absent") and call.arguments == {}:
                return None if spelling == "null" else ...
            return context.arguments_text(call) if self._text else context.arguments(call)

        field = "raw_arguments" if self._text else "arguments"
        test = f"(not node.extras and (value := node.{field}) is not None)"
        written = f"{source.name(self._write or write)}(node, context)"
        return "value", f"{test} or (value := {written}) is not ..."


class Items(Spec):
    """A list of objects, which `table` reads into the node's `field`. It is written if all can be.

    With `need`, the row is only for objects whose list isn't empty.
    """

    def __init__(self, field: str, table: Table, *, need: bool = False) -> None:
        self.fields: tuple[str, ...] = (field,)
        self.is_always_read: bool = need
        self._table = table
        self._need = need

    def reading(self, source: Source, place: Place) -> str:
        usual = f"type(items := {place.value}) is list and items"
        if self._need:
            source.guards.append(usual)
        path = ".".join((*place.at, place.key))
        read = f"{source.name(self._table.read_all)}(items, context, {path!r}, issuer)"
        return f"""
            if {usual}:
                {self.fields[0]}_ += {read}
            else:
                {place.unusual(source, "_", lambda fields: fields.take(place.key, list))}"""

    def writing(self, source: Source, place: Place) -> tuple[str, str]:
        nodes = f"node.{self.fields[0]}"
        written = f"{source.name(self._table.write_all)}({nodes}, context)"
        return "value", f"{nodes} and len(value := {written}) == len({nodes})"


class Content(Spec):
    """A message's parts: a list of `table`'s blocks or, with `strings`, a string for plain text.

    `empty` is written for no parts. A list of one text gets the hint `list`, and so does any list
    if `hints_lists`. With None no list does, for blocks whose own hints show that they were one.
    `takes(part, message, context)` picks the parts other than text to write.
    `is_blocks(items)` says whether a list holds blocks; if not, it goes to `otherwise`.
    """

    fields: tuple[str, ...] = ("parts",)
    is_always_read: bool = True

    def __init__(
        self,
        table: Table,
        *,
        strings: bool = True,
        empty: Any = "",
        hints_lists: bool | None = False,
        takes: Callable[[Any, Any, WriteContext], object] | None = None,
        is_blocks: Callable[[list[Any]], object] | None = None,
        otherwise: Callable[[Fields], Any] | None = None,
    ) -> None:
        self._table = table
        self._strings = strings
        self._empty = empty if strings else []
        self._hints_lists = hints_lists
        self._takes = takes
        self._is_blocks = is_blocks
        self._otherwise = otherwise

    def reading(self, source: Source, place: Place) -> str:
        def noted(fields: Fields) -> None:
            is_text = self._strings and type(fields.data.get(place.key)) is str
            fields.take(place.key, str if is_text else list)
            fields.absent(**{place.key: self._empty})

        def read(fields: Fields) -> tuple[Any, ...]:
            return tuple((self._otherwise or noted)(fields) or ())

        path, text = ".".join((*place.at, place.key)), source.name(Text)
        is_blocks = f" and {source.name(self._is_blocks)}(items)" if self._is_blocks else ""
        is_one_text = f"len(parts_) == 1 and type(parts_[0]) is {text}"
        hints = self._strings and self._hints_lists is not None
        is_hinted = hints and (self._hints_lists or is_one_text)
        is_empty = f"items is None and {place.key!r} in {place.owner}" if self._empty is None else 0
        return f"""
            if type(items := {place.value}) is str and items and {self._strings}:
                part = {source.name(unfrozen(Text))}()
                part.text = items; part.citations = (); part.signature = None; part.extras = NOTHING
                part.__class__ = {text}
                parts_ = (part,)
            elif type(items) is list and items{is_blocks}:
                parts_ = {source.name(self._table.read_all)}(items, context, {path!r}, issuer)
                if {is_hinted}:
                    {shelving("hints", "list", "True")}
            elif not ({is_empty}):
                {place.unusual(source, "parts_", read)}"""

    def writing(self, source: Source, place: Place) -> tuple[str, str]:
        written = f"{source.name(self.write)}(node, context)"
        if not self._strings:
            return written, ""
        source.add(f"""
            if (
                len(parts := node.parts) == 1 and type(part := parts[0]) is {source.name(Text)}
                and not (part.extras or part.citations or part.signature)
                and not (node.extras and context.format in node.extras)
            ):
                context._taken.add(id(part)); content = part.text
            else:
                content = {written}""")
        return "content", ""

    def write(self, message: Any, context: WriteContext) -> Any:
        """The content for a message's parts. It takes the parts that it writes, not the message."""
        as_string = self._strings and not (message.extras and context.hints(message).get("list"))
        blocks = self._table.write_all(message.parts, context, self._takes, message)
        if (
            as_string
            and len(blocks) == 1
            and len(blocks[0]) == 2
            and blocks[0].get("type") == "text"
        ):
            return blocks[0]["text"]
        return blocks or (self._empty if self._strings else [])
