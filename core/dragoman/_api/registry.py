"""The operations that users call, over one set of adapters."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Never

from .._contract.adapter import Adapter
from .._contract.filter import Filter
from .._model.candidates import Detection
from .._model.errors import DragomanError, InvalidInputError, OptionError, unknown_name
from .._model.json_text import MAX_BYTES
from .._model.messages import Conversation, Message
from .._model.notices import Notice
from .._model.settings import Settings
from .._plugins.catalogue import Catalogue, FormatInfo
from .._reading.detection import candidates
from .._reading.dispatch import Dispatcher
from .._reading.live import LiveReader
from .._reading.text import is_open_file
from .._writing import writer
from .._writing.conversion import Conversion, request_of
from .._writing.filtering import Filters, Given
from .._writing.options import WriteOptions, check_limit, write_options
from .._writing.validate import validated
from .streaming import ConvertedStream, items_of

_OPTIONS = (
    "shape",
    "objects",
    "repair",
    "fail_on",
    "allow",
    "options",
    "settings",
    "reply_to",
    "filters",
)


class Registry:
    """A set of adapters, isolated from any other. The module's functions use a default one.

    `prefer` maps a format's name to the distribution that is to have it. With
    `entry_points=False` it starts empty. Nothing is scanned or imported until it is needed.
    """

    def __init__(
        self, *, prefer: Mapping[str, str] | None = None, entry_points: bool = True
    ) -> None:
        self._catalogue = Catalogue(prefer, entry_points)

    def formats(self) -> list[str]:
        """The formats' names, sorted. No adapter is imported."""
        return self._catalogue.names()

    def describe(self) -> list[FormatInfo]:
        """Each format's package and abilities, or why it didn't load."""
        return [self._catalogue.describe(name) for name in self.formats()]

    def get_adapter(self, name: str) -> Adapter:
        """The adapter of that name. Only its plugin is imported."""
        return self._catalogue.get(name)

    def register(self, adapter: Adapter | Filter, *, replace: bool = False) -> None:
        """Add an adapter or a filter for this process. A name in use needs `replace=True`."""
        if isinstance(adapter, Filter):
            self._catalogue.filters.register(adapter, replace)
        else:
            self._catalogue.register(adapter, replace)

    def convert(
        self,
        data: Any,
        to: str,
        *,
        source: str | None = None,
        key: str | None = None,
        shape: str | None = None,
        objects: bool = False,
        repair: bool = False,
        fail_on: str | Iterable[str] | None = None,
        allow: str | Iterable[str] | None = None,
        options: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | Settings | None = None,
        reply_to: Conversion | None = None,
        filters: Given | Iterable[Given] = (),
        max_bytes: int = MAX_BYTES,
        **others: Never,
    ) -> Conversion:
        """Read one conversation as `read` does, and write it as `write` does."""
        if others:
            raise OptionError(unknown_name("option of convert and write", min(others), _OPTIONS))
        chosen = self._options(
            to,
            shape=shape,
            objects=objects,
            repair=repair,
            fail_on=fail_on,
            allow=allow,
            options=options,
            settings=settings,
            reply_to=reply_to,
        )
        run = Filters(filters, self._catalogue) if filters else None
        if (given := _canonical(data := _listed(data))) is not None:
            conversation, format = validated(given), given.source
        else:
            conversation, format, _ = self._dispatcher(source, to, max_bytes).read_one(data, key)
        if run is not None:
            if len(left := run(conversation)) != 1:
                raise InvalidInputError(
                    f"the filters left {len(left)} conversations, and one can be written; "
                    "use filtered, and write each that it gives"
                )
            conversation = left[0]
        return writer.write(conversation, chosen, format)

    def filtered(
        self, conversations: Conversation | Iterable[Conversation], filters: Given | Iterable[Given]
    ) -> Iterator[Conversation]:
        """What the filters make of each conversation. A filter is a name or a function."""
        run = Filters(filters, self._catalogue)
        given = [conversations] if isinstance(conversations, Conversation) else conversations
        return (left for each in given for left in run(validated(each)))

    def write(
        self,
        conversation: Conversation,
        to: str,
        *,
        shape: str | None = None,
        objects: bool = False,
        repair: bool = False,
        fail_on: str | Iterable[str] | None = None,
        allow: str | Iterable[str] | None = None,
        options: Mapping[str, Any] | None = None,
        settings: Mapping[str, Any] | Settings | None = None,
        reply_to: Conversion | None = None,
        filters: Given | Iterable[Given] = (),
        **others: Never,
    ) -> Conversion:
        """Write a conversation in the format `to`.

        `shape` picks one of the format's forms, and `options` are its adapter's own. `objects`
        gives the target's objects in place of JSON data. `repair` also makes the changes that
        invent or remove something so that the target takes the output. Notices whose kind or
        code is in `fail_on`, and not in `allow`, raise `LossError`.

        `settings` add to or replace a request's, and None removes one. For a reply, `reply_to` is
        the request's conversion: tools that it renamed get their names back. `filters`
        run first, and must leave one conversation.
        """
        if _canonical(conversation) is None:
            raise InvalidInputError(
                f"write takes a Conversation, not a {type(conversation).__name__}; use convert"
            )
        return self.convert(
            conversation,
            to,
            shape=shape,
            objects=objects,
            repair=repair,
            fail_on=fail_on,
            allow=allow,
            options=options,
            settings=settings,
            reply_to=reply_to,
            filters=filters,
            **others,
        )

    def convert_stream(
        self,
        events: Any,
        to: str,
        *,
        source: str | None = None,
        reply_to: Conversion | None = None,
        sse: bool = False,
        fail_on: str | Iterable[str] | None = None,
        allow: str | Iterable[str] | None = None,
        options: Mapping[str, Any] | None = None,
        max_bytes: int = MAX_BYTES,
    ) -> ConvertedStream:
        """Translate a live stream, and yield each of the target's events as soon as it can.

        `events` are JSON data, an SDK's objects, or server-sent text or bytes cut anywhere. They
        may be asynchronous, or one whole reply. `sse` gives frames of text in place of JSON data.
        """
        check_limit(max_bytes)
        if self.get_adapter(to).encoder is None:
            names = ", ".join(each.name for each in self._catalogue.working() if each.encoder)
            raise OptionError(f"the format {to!r} has no streams to write; these do: {names}")
        chosen = self._options(to, fail_on=fail_on, allow=allow, options=options)
        chosen = chosen._replace(shape="stream", reply_to=request_of(reply_to))
        reader = LiveReader(self._catalogue, source, chosen.adapter, max_bytes)
        if (given := _canonical(events)) is not None:
            reader.whole, events = validated(given), ()
        return ConvertedStream(items_of(events), reader, chosen, sse)

    def read(
        self,
        data: Any,
        source: str | None = None,
        *,
        key: str | None = None,
        max_bytes: int = MAX_BYTES,
    ) -> Conversation:
        """Read the one conversation in `data`: live objects, JSON data or text, or an open file.

        `source` names the format and skips detection. `key` picks the column of a record.
        """
        if (given := _canonical(data := _listed(data))) is not None:
            return given
        return self._dispatcher(source, None, max_bytes).read_one(data, key).conversation

    def read_all(
        self,
        data: Any,
        source: str | None = None,
        *,
        key: str | None = None,
        max_bytes: int = MAX_BYTES,
    ) -> Iterator[Conversation]:
        """Like `read`, for a document that may hold several conversations."""
        data = _listed(data)
        if isinstance(data, list | tuple) and data and isinstance(data[0], Conversation):
            return iter([self.read(each) for each in data])
        if (given := _canonical(data)) is not None:
            return iter([given])
        found = self._dispatcher(source, None, max_bytes).read(data, key)
        return iter([each.conversation for each in found])

    def read_file(
        self,
        path: str | os.PathLike[str],
        source: str | None = None,
        key: str | None = None,
        on_error: Callable[[DragomanError], object] | None = None,
        *,
        max_bytes: int = MAX_BYTES,
    ) -> Iterator[Conversation]:
        """Stream the conversations in a file or a folder, each with its `location`.

        `on_error` is given each bad record's error, and reading goes on; without it the error
        is raised. `max_bytes` limits one document's size after decompression.
        """
        from .._files import read_file
        from .._files.reader import Reader

        if not isinstance(path, str | bytes | os.PathLike):
            kind = type(path).__name__
            raise InvalidInputError(f"read_file takes a path, not a {kind}; use read_all")
        if on_error is not None and not callable(on_error):
            raise OptionError(f"on_error is a function that is given each error, not {on_error!r}")
        check_limit(max_bytes)
        if source is not None:
            self.get_adapter(source)
        reader = Reader(catalogue=self._catalogue, source=source, key=key, max_bytes=max_bytes)
        return read_file(reader, os.fsdecode(path), on_error)

    def detect(self, data: Any, *, key: str | None = None, max_bytes: int = MAX_BYTES) -> Detection:
        """The format that `read` would take `data` for, with every candidate and its reason."""
        if _canonical(data := _listed(data)) is not None:
            raise InvalidInputError("canonical messages are in no format; see their `source`")
        found = self._dispatcher(None, None, max_bytes).read(data, key)[0]
        return Detection(found.format, candidates=candidates(found.answers))

    def check(
        self,
        data: Any,
        source: str | None = None,
        *,
        key: str | None = None,
        max_bytes: int = MAX_BYTES,
    ) -> list[Notice]:
        """What the format's service or framework would refuse, as `problem` notices."""
        if (given := _canonical(data := _listed(data))) is not None:
            conversation, format = validated(given), source or given.source
        else:
            conversation, read_as, _ = self._dispatcher(source, None, max_bytes).read_one(data, key)
            format = conversation.source or read_as
        if format is None:
            raise OptionError("this conversation came from no format; name one with source=")
        return writer.check(conversation, self.get_adapter(format))

    def _options(self, to: str, **given: Any) -> WriteOptions:
        return write_options(self._catalogue.get(to), self._catalogue.working, **given)

    def _dispatcher(self, source: str | None, target: str | None, max_bytes: int) -> Dispatcher:
        check_limit(max_bytes)
        return Dispatcher(self._catalogue, source, target, max_bytes)


DEFAULT = Registry()


def _listed(data: Any) -> Any:
    if type(data) in (list, dict) or is_open_file(data):
        return data
    return list(data) if isinstance(data, Iterator) else data


def _canonical(data: Any) -> Conversation | None:
    if isinstance(data, Conversation):
        return data
    if isinstance(data, Message):
        return Conversation([data])
    if isinstance(data, list | tuple) and data and isinstance(data[0], Message):
        return validated(Conversation(data))
    if isinstance(data, Conversion):
        raise InvalidInputError("this is a Conversion; give its `data`")
    return None
