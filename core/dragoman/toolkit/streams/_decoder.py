"""From a format's own events to canonical ones, and through them to messages."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Literal

from ..._contract.fields import Fields
from ..._contract.read_context import ReadContext
from ..._model.events import Event
from ..._model.messages import Conversation, Message
from .._values import derived_extras
from ._mend import Mender
from ._pattern import Pattern


class Decoder:
    """Turns one stream's events into canonical ones. It keeps no text: that is folded for it.

    Name the class in the stream's `Document`. Each stream gets an instance of its own.
    """

    runs_tools: bool = False
    """The stream is an agent's, so a call's result may follow in it."""
    joins_responses: bool = True
    """Responses in a row are turns of one conversation. If not, each is a conversation."""
    varying: tuple[str, ...] = ()
    """The keys that differ in each event and bring nothing, such as padding. See `expect_more`."""
    _pattern: Pattern | None = None
    _is_live = False

    def __init__(self, context: ReadContext) -> None:
        self.context: ReadContext = context

    def decode(self, event: Fields) -> Iterable[Event]:
        """The canonical events for one of the format's own."""
        raise NotImplementedError

    def expect_more(self, owner: Fields, key: str, event_for: Callable[[str], Event]) -> None:
        """Say that this event brings nothing but the text under `key` of `owner`.

        In a live stream, the next events that differ from it only in that text and in the
        `varying` keys skip `decode`. Each gives `event_for(text)`, which is much faster.
        """
        if self._is_live:
            self._pattern = Pattern(owner, key, event_for, self.varying)

    def close(self) -> Iterable[Event]:
        """Whatever the end of the input brings. A turn that is still open after it is cut off."""
        return ()

    def conversation(self, messages: list[Message]) -> Conversation:
        """The conversation of the folded messages."""
        return Conversation(messages, extras=derived_extras(self.context))

    @staticmethod
    def as_object(item: Any) -> Any:
        """The event for a live stream's item, where that may be something else, such as a pair."""
        return item

    @staticmethod
    def stream_of(event: dict[str, Any]) -> Hashable | None:
        """The id of the response that an event belongs to, if a log may hold several."""
        return None

    def response_for(
        self, event: dict[str, Any], has_new_id: bool
    ) -> Literal["this", "next", "parallel"]:
        """Whether an event is of this response, starts the next, or starts one that runs beside it.

        `has_new_id` says that `stream_of` has given both an id, and that the two differ.
        """
        return "this"

    @classmethod
    def read(cls, data: Any, context: ReadContext) -> Iterator[Conversation]:
        """A recording. Streams in a row are one conversation, and streams side by side are not."""
        events, earlier = context.each(data), context._notes
        uses = Counter([cls.stream_of(event.data) for event in events])
        streams = Streams(cls, context, lambda id: uses[id] > 1)
        spans: dict[Stream, _Span] = {}
        for place, event in enumerate(events):
            stream = streams.of(event.data)
            span = spans.get(stream) or spans.setdefault(stream, _Span(place))
            span.end, context._notes = place, span.notes
            stream.feed(event)
        groups: list[list[Stream]] = []
        end = -1
        for stream, span in spans.items():
            context._notes = span.notes
            stream.close()
            if not groups or span.start < end or not cls.joins_responses:
                groups.append([])
            groups[-1].append(stream)
            end = max(end, span.end)
        for group in groups:
            context._notes = earlier + [note for stream in group for note in spans[stream].notes]
            earlier = []  # What the reader noted before it came here is for the first.
            messages = [message for stream in group for message in stream.mender.messages]
            yield group[-1].decoder.conversation(messages)


class _Span:
    """Where a stream's events are in a recording, and the notices that they gave."""

    def __init__(self, start: int) -> None:
        self.start = self.end = start
        self.notes: list[Any] = []


class Stream:
    """One response's decoder, with the stage that mends and folds its events."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder
        self.mender = Mender(decoder.context)

    def feed(self, event: Fields) -> list[Event]:
        return self._mended(self.decoder.decode(event))

    def close(self) -> list[Event]:
        return self._mended(self.decoder.close()) + self.mender.close()

    def _mended(self, events: Iterable[Event]) -> list[Event]:
        mended: list[Event] = []
        for event in events:
            mended += self.mender.feed(event)
        return mended


class Streams:
    """Tells apart the responses in one log. Some servers give every event an id of its own.

    `recurs(id)` says that a later event has that id too, which only a recording can know.
    """

    def __init__(
        self,
        decoder: type[Decoder],
        context: ReadContext,
        recurs: Callable[[Hashable], bool] = lambda id: False,
    ) -> None:
        self.as_object = decoder.as_object
        self._decoder = decoder
        self._recurs = recurs
        self._context = context
        self._by_id: dict[Hashable, Stream] = {}
        self._last = Stream(decoder(context))
        self._is_recurring = False

    def of(self, event: dict[str, Any]) -> Stream:
        if (id := self._decoder.stream_of(event)) and id in self._by_id:
            self._last = self._by_id[id]
            return self._last
        has_new_id, recurs = bool(id and self._by_id), bool(id and self._recurs(id))
        is_another = self._last.decoder.response_for(event, has_new_id) != "this"
        if is_another or (recurs and self._is_recurring):
            self._last = Stream(self._decoder(self._context))
        if id:
            self._by_id[id], self._is_recurring = self._last, recurs
        return self._last
