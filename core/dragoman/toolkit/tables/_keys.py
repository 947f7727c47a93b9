"""The keys that hold one plain value, or nothing that a node has a field for."""

from collections.abc import Callable
from typing import Any

from ..._contract.fields import Fields
from ..._contract.write_context import WriteContext
from ..._model.parts import Signature
from ._source import Source
from ._spec import Place, Spec, shelving


class Key(Spec):
    """A key that holds one field of the node, a `kind`. `object` stands for any type.

    It must be there if `need`ed, and not empty either if `filled`. `write(node, context)` gives
    the value to write in place of the field's.
    """

    def __init__(
        self,
        field: str,
        kind: type = str,
        *,
        need: bool = False,
        filled: bool = False,
        write: Callable[[Any, WriteContext], Any] | None = None,
        otherwise: Callable[[Fields], Any] | None = None,
    ) -> None:
        self.fields: tuple[str, ...] = (field,)
        self.is_always_read: bool = need or filled or bool(otherwise)
        self._kind = kind
        self._need = need or filled
        self._filled = filled
        self._write = write
        self._otherwise = otherwise

    def reading(self, source: Source, place: Place) -> str:
        def read(fields: Fields) -> Any:
            value = (fields.need if self._need else fields.take)(place.key, self._kind)
            if self._filled and not value:
                fields.fail("expected an id, found an empty string", place.key)
            return value

        target = f"{self.fields[0]}_"
        wrong = (
            "" if self._kind is object else f"type({target}) is not {source.name(self._kind)} or "
        )
        return f"""
            {target} = {place.value}
            if {wrong}not {target}:
                {place.unusual(source, target, self._otherwise or read)}"""

    def writing(self, source: Source, place: Place) -> tuple[str, str]:
        write = self._write
        value = f"{source.name(write)}(node, context)" if write else f"node.{self.fields[0]}"
        if self._need:
            return value, ""
        return "value", f"(value := {value})" + ("" if self._kind is bool else " is not None")


class Signed(Key):
    """A key that holds the part's signature, from the `issuer` that the table is given."""

    def __init__(self, *, need: bool = False) -> None:
        super().__init__("signature", need=need, write=lambda part, to: to.signature(part))

    def reading(self, source: Source, place: Place) -> str:
        signature = f"{source.name(Signature)}(issuer, value=signature_)"
        return f"""{super().reading(source, place)}
            signature_ = {signature} if signature_ or {self._need} else None"""


class Tag(Spec):
    """A key that says which of several like objects this is. Its value is kept as a `hint`.

    The row is for values that pass `test`. `write(node, context)` gives the value, if not the hint.
    """

    is_always_read: bool = True

    def __init__(
        self,
        hint: str,
        test: Callable[[str], object] = bool,
        *,
        write: Callable[[Any, WriteContext], str | None] | None = None,
    ) -> None:
        self._hint = hint
        self._test = test
        self._write = write or (lambda node, context: context.hints(node).get(hint))

    def reading(self, source: Source, place: Place) -> str:
        source.guards.append(
            f"type(tag := {place.value}) is str and {source.name(self._test)}(tag)"
        )
        return shelving("hints", self._hint, place.value)

    def writing(self, source: Source, place: Place) -> tuple[str, str]:
        write, test = source.name(self._write), source.name(self._test)
        source.guards.append(f"(tag := {write}(node, context)) and {test}(tag)")
        return "tag", ""


class Default(Spec):
    """A key that is written as `value`, and that an input may leave out."""

    is_always_read: bool = True

    def __init__(self, value: str) -> None:
        self._value = value

    def reading(self, source: Source, place: Place) -> str:
        def read(fields: Fields) -> None:
            if given := fields.take(place.key, str):
                fields.fail(f"expected {self._value!r}, found {given!r}", place.key)
            fields.absent(**{place.key: self._value})

        return f"""
            if {place.value} != {self._value!r}:
                {place.unusual(source, "_", read)}"""

    def writing(self, source: Source, place: Place) -> tuple[str, str]:
        return repr(self._value), ""


class Redundant(Spec):
    """A key that says nothing new. It is put back, or with `keep=False` left to the writer.

    With a `value`, the row is only for objects that have it.
    """

    def __init__(self, value: str | None = None, *, keep: bool = True) -> None:
        self._value = value
        self._keep = keep

    def reading(self, source: Source, place: Place) -> str:
        if self._value is not None:
            source.guards.append(f"{place.value} == {self._value!r}")
        return place.shelve("blank", place.value) if self._keep else "pass"


class Extra(Spec):
    """A key that only the extras hold, such as an item's id.

    Name the values to expect: the `usual` ones, which say nothing new, or else any of a `kind`.
    Other values, except null, go to the row's `read`.
    """

    def __init__(self, *usual: object, kind: type | None = None) -> None:
        self.is_always_read: bool = bool(usual or kind)
        self._usual = usual
        self._kind = kind

    def reading(self, source: Source, place: Place) -> str:
        if not self.is_always_read:
            return "is_odd = True\n" + place.shelve("fields", place.value)
        is_odd = "value is not None" + (
            "" if self._usual else f" and type(value) is not {source.name(self._kind)}"
        )
        return f"""
            if {place.key!r} in {place.owner}:
                if (value := {place.value}) in {source.name(self._usual)}:
                    {place.shelve("blank", "value")}
                else:
                    {place.shelve("fields", "value")}
                    is_odd = is_odd or {is_odd}"""
