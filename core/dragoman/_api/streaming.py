"""A live stream, translated as it arrives."""

from collections.abc import (
    AsyncGenerator,
    AsyncIterable,
    AsyncIterator,
    Generator,
    Iterable,
    Iterator,
    Mapping,
    Sized,
)
from typing import Any, Self

from .._model.errors import DragomanError, InvalidInputError, one_line
from .._model.events import Event, StreamError
from .._model.messages import Conversation
from .._model.notices import Notice
from .._reading.live import LiveReader
from .._writing.encoding import Encoding
from .._writing.options import WriteOptions
from .._writing.writer import blame, context_for, settled, whole_stream


class ConvertedStream:
    """The target's events. Iterate it once: with `async for` if its input is asynchronous.

    Closing it, or leaving its `with` block, closes the input. Once it has ended it has the
    `notices`, the `conversation` that was read, and the `error` that its input raised, if any.
    """

    def __init__(self, items: Any, reader: LiveReader, chosen: WriteOptions, sse: bool) -> None:
        self.notices: tuple[Notice, ...] = ()
        self.conversation: Conversation | None = None
        self.error: Exception | None = None
        self._items = items
        self._reader = reader
        self._chosen = chosen
        self._sse = sse
        self._context = context_for(chosen)
        self._encoding: Encoding | None = None
        self._input: Any = None
        self._output: Any = None

    def __iter__(self) -> Iterator[Any]:
        if self._output is None:
            if not isinstance(self._items, Iterable):
                raise InvalidInputError("this stream's input is asynchronous; use `async for`")
            self._output = self._events()
        output: Iterator[Any] = iter(self._output)
        return output

    def __next__(self) -> Any:
        return next(self._output or iter(self))

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        if self._output is None:
            self._output = self._async_events()
        return await anext(self._output)

    def close(self) -> None:
        """Stop early, and close the input."""
        if isinstance(self._output, Generator):
            self._output.close()
        self._output = iter(())
        self._close_input()

    async def aclose(self) -> None:
        """`close`, for an asynchronous input."""
        if isinstance(self._output, AsyncGenerator):
            await self._output.aclose()
        await self._aclose_input()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def _events(self) -> Iterator[Any]:
        try:
            self._input = items = iter(self._items)
            while True:
                try:
                    written = self._translated(self._reader.feed(next(items)))
                except StopIteration:
                    break
                except Exception as error:
                    yield from self._failed(error)
                    break
                yield from written
            yield from self._last()
            self._settle()
        finally:
            self._close_input()

    async def _async_events(self) -> AsyncIterator[Any]:
        if not isinstance(self._items, AsyncIterable):
            for event in self._events():
                yield event
            return
        try:
            self._input = items = aiter(self._items)
            while True:
                try:
                    written = self._translated(self._reader.feed(await anext(items)))
                except StopAsyncIteration:
                    break
                except Exception as error:
                    for event in self._failed(error):
                        yield event
                    break
                for event in written:
                    yield event
            for event in self._last():
                yield event
            self._settle()
        finally:
            await self._aclose_input()

    def _translated(self, events: list[Event]) -> list[Any]:
        if not events:
            return events
        if self._encoding is None:
            self._encoding = Encoding(self._chosen.reply_to, self._context, self._reader.runs_tools)
        try:
            written = self._encoding.write(events)
            return self._framed(written) if self._sse else written
        except (Exception, SystemExit) as error:
            raise blame(self._chosen.adapter, error)  # noqa: B904

    def _framed(self, events: list[Any]) -> list[Any]:
        assert self._encoding is not None
        return list(map(self._encoding.encoder.frame, events)) if self._sse else events

    def _failed(self, error: Exception) -> list[Any]:
        """Once the caller has had events, an error must reach it as one of them."""
        if self._encoding is None:
            raise error
        self.error = error
        return self._framed(self._encoding.fail(StreamError(_report(error))))

    def _last(self) -> list[Any]:
        reader = self._reader
        try:
            written = self._translated(reader.stop() if self.error else reader.close())
        except DragomanError as error:
            written = self._failed(error) + self._translated(reader.stop())
        if self._encoding is None:
            self._encoding = Encoding(self._chosen.reply_to, self._context)
            whole = reader.conversation()[0]
            written = self._framed(whole_stream(whole, self._encoding))
        else:
            written += self._framed(self._encoding.end())
        last_frame = self._encoding.encoder.last_frame
        is_complete = self._sse and last_frame and not self._encoding.has_failed
        return [*written, last_frame] if is_complete else written

    def _settle(self) -> None:
        folded, self.conversation = self._reader.conversation()
        if self.error is not None:
            message = f"the stream failed ({_report(self.error)})"
            self._context.note("problem", "stream-error", message)
        try:
            self.notices = settled(folded, None, self._context, self._chosen, None).notices
        except DragomanError as error:
            self.notices = getattr(error, "notices", ())
            raise

    def _closers(self, *names: str) -> Iterator[Any]:
        owners, self._items, self._input = (self._input, self._items), (), None
        for owner in owners[owners[0] is owners[1] :]:
            if close := next(filter(None, (getattr(owner, name, None) for name in names)), None):
                yield close

    def _close_input(self) -> None:
        for close in self._closers("close"):
            close()

    async def _aclose_input(self) -> None:
        for close in self._closers("aclose", "close"):
            if (closing := close()) is not None:
                await closing


def items_of(events: Any) -> Any:
    """A whole reply, or a stream's whole text, is a stream of one item."""
    if isinstance(events, Mapping):  # An SDK's response may hold its stream beside its headers.
        lazy = [
            v
            for v in events.values()
            if isinstance(v, Iterable | AsyncIterable) and not isinstance(v, Sized)
        ]
        if len(lazy) == 1:
            return lazy[0]
    is_model = hasattr(events, "model_fields_set")  # It iterates over its fields.
    is_whole = is_model or isinstance(events, Mapping | str | bytes | bytearray | memoryview)
    return [events] if is_whole or not isinstance(events, Iterable | AsyncIterable) else events


def _report(error: Exception) -> str:
    return str(error) if isinstance(error, DragomanError) else one_line(error)
