"""A table's rows, and the reader and writer that each becomes."""

from collections.abc import Callable, Mapping
from typing import Any

import attrs

from ..._contract.fields import Fields
from ..._contract.read_context import ReadContext
from ..._contract.write_context import WriteContext
from ..._model.construct import unfrozen
from ..._model.messages import Message
from ..._model.node import NOTHING
from ._keys import Default, Extra, Tag
from ._source import Source
from ._spec import Place, Spec, shelving

Reader = Callable[[Any, ReadContext, str], Any]
Writer = Callable[[Any, WriteContext], Any]
Restore = Callable[[Any, dict[str, Any], WriteContext], dict[str, Any]]

# A row that has no key for one of these doesn't write it, whatever the adapter `holds`.
_ITEMISED = ("citations", "filename")


class Shape:
    """One kind of object, and the class of node that it is.

    `keys` maps each key to a constant that tells the object apart, to what it holds, such as a
    `Key`, or to a dict for a nested object. Without constants, the first key tells it apart.
    If that is an `Extra`, the row reads any object.

    `fixed` has the fields, and `hints` the hints, that each such node gets. A value may be a
    function of the object and the issuer. A node is written by this row if it has the fixed values
    and `when(node, context)` agrees. `only` keeps the row to "reading" or "writing".

    Two functions say what the keys can't. `read(node, fields)` returns the node, amended for an
    object with further keys or unusual values. `write(node, out, context)` amends what is written.
    """

    def __init__(
        self,
        cls: type[Any],
        keys: Mapping[str, Any],
        *,
        fixed: Mapping[str, Any] = NOTHING,
        hints: Mapping[str, Any] = NOTHING,
        when: Callable[[Any, WriteContext], object] | None = None,
        only: str = "",
        read: Callable[[Any, Fields], Any] | None = None,
        write: Callable[[Any, dict[str, Any], WriteContext], object] | None = None,
    ) -> None:
        self.cls: type[Any] | None = None if only == "reading" else cls
        self.keys: Mapping[str, Any] | None = None if only == "writing" else keys
        self._cls, self._keys = cls, keys
        self._fixed, self._hints, self._when = fixed, hints, when
        self._read, self._write = read, write

    def reader(self, following: Reader, known: str | None) -> Reader:
        """`known` is a key whose constant the table has compared already."""
        source = Source(f"reader of {self._cls.__name__}", "data, context, issuer", following)
        fields = {field.name: field for field in attrs.fields(self._cls)}
        values = {
            name: source.name(None if field.default is attrs.NOTHING else field.default)
            for name, field in fields.items()
        }
        values |= {name: _given(source, value) for name, value in self._fixed.items()}
        source.add("kept = {}; is_odd = False")
        for name in _filled(self._keys):
            source.add(f"{name}_ = {values.get(name)}")
        first = next(iter(self._keys))
        if not (_has_constants(self._keys) or isinstance(self._keys[first], Extra)):
            source.guards.append(f"data.get({first!r}) is not None")
        _read_object(source, self._keys, "data", (), known)
        for name, hint in self._hints.items():
            source.add(f"if hint := {_given(source, hint)}:")
            source.add(shelving("hints", name, "hint"), 1)
        for name in _filled(self._keys):
            if not callable(self._fixed.get(name)) and name in fields:
                values[name] = f"bool({name}_)" if fields[name].default is False else f"{name}_"
        values["extras"] = "{context.format: kept} if kept else NOTHING"
        source.add(f"node = {source.name(unfrozen(self._cls))}()")
        source.add("; ".join(f"node.{name} = {value}" for name, value in values.items()))
        source.add(f"node.__class__ = {source.name(self._cls)}")
        if self._read or issubclass(self._cls, Message):
            taken = [key for key, spec in self._keys.items() if not isinstance(spec, Extra)]
            arguments = f"{source.name(self._read)}, node, data, {source.name(taken)}, context"
            source.add(f"if is_odd: return amended({arguments})")
        source.add("return node")
        return source.compiled()

    def writer(self, following: Writer, restore: Restore) -> Writer:
        source = Source(f"writer of {self._cls.__name__}", "node, context", following)
        fixed = {name: value for name, value in self._fixed.items() if not callable(value)}
        source.guards += [f"node.{name} == {source.name(value)}" for name, value in fixed.items()]
        _write_object(source, self._keys, "out")
        if self._when:
            source.guards.append(f"{source.name(self._when)}(node, context)")
        source.add("context._taken.add(id(node))")
        for name in attrs.fields_dict(self._cls).keys() & _ITEMISED:
            keys = [key for key, spec in self._keys.items() if name in _filled({key: spec})]
            record = f"(context.take if {keys[0]!r} in out else context.omit)" if keys else None
            source.add(f"if node.{name}: {record or 'context.omit'}(node, {name!r})")
        if self._write:
            source.add(f"{source.name(self._write)}(node, out, context)")
        source.add(f"""
            if node.extras and context.format in node.extras:
                return {source.name(restore)}(node, out, context)
            return out""")
        return source.compiled()


class Custom:
    """A row that functions read and write, for what no `Shape` can say.

    `keys` has the constants that tell the object apart, and `cls` is the class that is written.
    `read(fields, issuer)` and `write(node, context)` may return None, to pass to the next row.
    """

    def __init__(
        self,
        cls: type[Any] | None,
        keys: Mapping[str, str] = NOTHING,
        *,
        read: Callable[[Fields, str], Any] | None = None,
        write: Callable[[Any, WriteContext], dict[str, Any] | None] | None = None,
    ) -> None:
        self.cls: type[Any] | None = cls if write else None
        self.keys: Mapping[str, Any] | None = keys if read else None
        self._read, self._write = read, write

    def reader(self, following: Reader, known: str | None) -> Reader:
        by_hand, constants = self._read, self.keys
        assert by_hand is not None and constants is not None

        def read(data: dict[str, Any], context: ReadContext, issuer: str) -> Any:
            if constants.items() <= data.items():
                fields = Fields(data, context)
                fields.ignore(*constants)
                if (node := by_hand(fields, issuer)) is not None:
                    return node
            return following(data, context, issuer)

        return read

    def writer(self, following: Writer, restore: Restore) -> Writer:
        by_hand = self._write
        assert by_hand is not None

        def write(node: Any, context: WriteContext) -> Any:
            out = by_hand(node, context)
            return following(node, context) if out is None else restore(node, out, context)

        return write


def _given(source: Source, value: Any) -> str:
    return source.name(value) + ("(data, issuer)" if callable(value) else "")


def _has_constants(keys: Mapping[str, Any]) -> bool:
    return any(isinstance(spec, str | Tag | Default) for spec in keys.values())


def _filled(keys: Mapping[str, Any]) -> dict[str, None]:
    """The fields that the keys fill."""
    found: dict[str, None] = {}
    for spec in keys.values():
        if isinstance(spec, Mapping):
            found |= _filled(spec)
        elif isinstance(spec, Spec):
            found |= dict.fromkeys(spec.fields)
    return found


def _read_object(
    source: Source, keys: Mapping[str, Any], owner: str, at: tuple[str, ...], known: str | None
) -> None:
    """`unseen` counts the keys that weren't taken, so that a usual object needs no second look."""
    unseen = f"unseen_{len(at)}"
    source.add(f"{unseen} = len({owner}) - {sum(not isinstance(s, Spec) for s in keys.values())}")
    for key, spec in keys.items():
        place = Place(owner, at, key)
        if isinstance(spec, Mapping):
            nested = f"object_{len(source.guards)}"
            source.guards.append(f"type({nested} := {place.value}) is dict")
            _read_object(source, spec, nested, (*at, key), None)
        elif not isinstance(spec, Spec):
            source.guards += [] if key == known else [f"{place.value} == {spec!r}"]
        elif spec.is_always_read:
            source.add(f"if {key!r} in {owner}: {unseen} -= 1")
            source.add(spec.reading(source, place))
        else:
            source.add(f"""
                if {unseen} and {key!r} in {owner}:
                    {unseen} -= 1
                    if {owner}[{key!r}] is None:
                        {place.shelve("blank", "None")}
                    else:""")
            source.add(spec.reading(source, place), 2)
    arguments = f"kept, {at}, {owner}, {source.name(frozenset(keys))}, is_odd"
    source.add(f"if {unseen}: is_odd = leftovers({arguments})")


def _write_object(source: Source, keys: Mapping[str, Any], out: str) -> None:
    """Keys come in the row's order. Those that are always there and come first make a literal."""
    literal: list[str] = []
    later: list[str] = []
    for number, (key, spec) in enumerate(keys.items()):
        if isinstance(spec, Mapping):
            value, test = f"{out}_{number}", ""
            _write_object(source, spec, value)
        elif isinstance(spec, Spec):
            value, test = spec.writing(source, Place(out, (), key))
        else:
            value, test = repr(spec), ""
        if test or (value and later):
            later.append(f"if {test or True}: {out}[{key!r}] = {value}")
        elif value:
            literal.append(f"{key!r}: {value}")
    source.add("\n".join([f"{out} = {{{', '.join(literal)}}}", *later]))
