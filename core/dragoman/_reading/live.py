"""Reads a stream while it arrives."""

from typing import Any

from .._contract.adapter import Adapter
from .._contract.documents import document_for
from .._contract.fields import Fields
from .._contract.read_context import ReadContext
from .._contract.sample import Sample
from .._model.construct import changed
from .._model.errors import InvalidInputError
from .._model.events import Event
from .._model.json_text import to_text
from .._model.messages import Conversation, Message
from .._plugins.catalogue import Catalogue
from ..toolkit.streams._decoder import Stream, Streams
from ..toolkit.streams._think import ThinkSplitter
from .detection import ask, best
from .dispatch import Dispatcher
from .json_documents import TextError
from .reader import blamed, finished
from .server_sent import EventParser
from .to_json import Copier

_PATIENCE = 8  # The events among which a stream must show its format. More are read as a whole.


class LiveReader:
    """Takes a stream's items one by one, and gives mended events for each.

    Items are held only until their format shows. What never shows itself a stream, such as a whole
    reply, is read at the end: `whole` then has it. A `<think>` block becomes reasoning, unless the
    stream is in the format of its `target`.
    """

    def __init__(
        self, catalogue: Catalogue, source: str | None, target: Adapter, max_bytes: int
    ) -> None:
        self.whole: Conversation | None = None
        self.adapter: Adapter | None = None
        self._catalogue = catalogue
        self._source = source
        self._target = target.dialect_of or target.name
        self._splitter = ThinkSplitter()
        self._max_bytes = max_bytes
        self._dispatcher = Dispatcher(catalogue, source, None, max_bytes)
        self._copier = Copier(catalogue.working)
        self._parser = EventParser(max_bytes)
        self._held: list[Any] = []
        self._number = 0
        self._context: Any = None
        self._streams: Streams | None = None
        self._stream: Stream | None = None
        self._ended: list[Message] = []
        self._strays: list[Any] = []
        self._passed: set[Stream] = set()  # Streams that ran beside the one that is translated.
        self._decoder: Any = None

    @property
    def runs_tools(self) -> bool:
        """A decoder may learn this from its first event."""
        decoder = self._stream.decoder if self._stream else self._decoder
        return bool(decoder and decoder.runs_tools)

    def feed(self, item: Any) -> list[Event]:
        if type(item) is dict and (events := self._more(item)) is not None:
            return events
        if isinstance(item, str | bytes | bytearray | memoryview):
            piece = item if isinstance(item, str) else bytes(item)
            return self._parsed(lambda: self._parser.feed(piece))
        return self._payload(self._copier.copy(item))

    def close(self) -> list[Event]:
        events = self._parsed(self._parser.close)
        if self._streams is None and self.whole is None:
            if not self._held:
                raise InvalidInputError("the stream is empty")
            data = self._held[0] if len(self._held) == 1 else self._held
            if self._source and type(data) is dict and list(data) == ["error"]:
                raise InvalidInputError(f"the request failed: {to_text(data['error'])}")
            self.whole = self._dispatcher.read_one(data).conversation
        return events + self.stop()

    def stop(self) -> list[Event]:
        """Ends the stream where it stands."""
        return self._end_stream() if self._stream else []

    def conversation(self) -> tuple[Conversation, Conversation]:
        """The messages as they were passed on, and the conversation that the decoder makes."""
        if self.whole is not None:
            return self.whole, self.whole
        assert self.adapter is not None
        if self._strays:
            message = "another response's events stood among these, and weren't translated"
            self._context.note("content", "unknown-dropped", message, self._strays)
        notes = self._context._notes
        folded = finished(Conversation(self._ended), notes, self.adapter)
        folded = changed(folded, messages=tuple(map(self._splitter.as_sent, folded.messages)))
        whole = self._decoder.conversation(self._ended)
        return folded, finished(whole, notes, self.adapter, self._held)

    def _parsed(self, parse: Any) -> list[Event]:
        try:
            payloads = parse()
        except TextError as error:
            raise InvalidInputError(f"line {error.line}: {error.message}") from None
        items = [item for each in payloads for item in (each if type(each) is list else [each])]
        return [event for item in items for event in self._payload(item)]

    def _more(self, payload: Any) -> list[Event] | None:
        """The events for a payload that only brings more of the text that the decoder expects."""
        stream = self._stream
        pattern = stream and stream.decoder._pattern
        if not stream or not pattern or (event := pattern.decode(payload)) is None:
            return None
        self._number += 1
        return self._split(stream.mender.feed(event))

    def _split(self, events: list[Event]) -> list[Event]:
        return events if self._context.format == self._target else self._splitter.feed(events)

    def _payload(self, payload: Any) -> list[Event]:
        if (events := self._more(payload)) is not None:
            return events
        if self._streams is not None:
            return self._decoded(payload, self._streams)
        self._held.append(payload)
        if len(self._held) > _PATIENCE or (streams := self._choose()) is None:
            return []
        return [event for held in self._held for event in self._decoded(held, streams)]

    def _choose(self) -> Streams | None:
        sample = Sample(list(self._held), self._copier.origins)
        if self._source is None:
            adapters = best(ask(self._catalogue.index().detectors(sample), sample), None)
        else:
            adapters = [self._catalogue.get(self._source)]
        for adapter in adapters:
            document = document_for(sample, adapter.documents)
            if document is not None and document.decoder is not None:
                self.adapter = adapter
                self._context = ReadContext(adapter, self._dispatcher.nested)
                self._streams = Streams(document.decoder, self._context)
                return self._streams
        return None

    def _decoded(self, payload: Any, streams: Streams) -> list[Event]:
        self._number += 1
        if self._stream:
            self._stream.decoder._pattern = None
        payload = streams.as_object(payload)
        event = Fields(payload, self._context, "", self._number - 1)
        try:
            stream, events = streams.of(payload), []
            if stream is not self._stream and self._stream is not None:
                follows = self._stream.decoder.response_for(payload, has_new_id=True) == "next"
                if not follows or stream in self._passed:
                    self._passed.add(stream)
                    self._strays.append(payload)
                    return []
                events = self._end_stream()
            self._stream = stream
            stream.mender.is_live = stream.decoder._is_live = True
            return events + self._split(stream.feed(event))
        except (Exception, SystemExit) as error:
            raise blamed(self._context.adapter, error)  # noqa: B904

    def _end_stream(self) -> list[Event]:
        assert self._stream is not None
        stream, self._stream = self._stream, None
        try:
            events = self._split(stream.close())
        except (Exception, SystemExit) as error:
            raise blamed(self._context.adapter, error)  # noqa: B904
        self._ended += stream.mender.messages
        self._decoder = stream.decoder
        return events
