"""Decodes the chunks in which one agent's message arrives."""

from collections.abc import Iterator

from dragoman import AIMessage, ReadContext, Reasoning, Text
from dragoman.toolkit import Decoder, Event, Fields

from ..common import Echo

CHUNK = "ModelClientStreamingChunkEvent"


class ChunkDecoder(Decoder):
    """Model clients stream reasoning as text between `<think>` and `</think>`."""

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self.echo = Echo()
        self._is_thinking = False

    def decode(self, event: Fields) -> Iterator[Event]:
        source, text = event.need("source", str), event.need("content", str)
        if not self.echo.is_open:
            self._is_thinking, text = text.startswith("<think>"), text.removeprefix("<think>")
        yield from self.echo.start(AIMessage(name=None if source == "assistant" else source))
        if self._is_thinking:
            thought, end, text = text.partition("</think>")
            self._is_thinking = not end
            yield from self.echo.add(Reasoning(thought))
        yield from self.echo.add(Text(text))
