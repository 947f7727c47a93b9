"""Decodes what `run_stream` and `on_messages_stream` yield."""

from collections.abc import Iterator

from dragoman import Message, ReadContext
from dragoman.toolkit import Event, Fields

from .chunks import CHUNK, ChunkDecoder
from .documents import is_result
from .read_chat import Thread
from .subruns import Subruns


class RunDecoder(ChunkDecoder):
    """One agent is heard at a time. What others say meanwhile follows its turn, whole."""

    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._thread = Thread(context)
        self._subruns = Subruns()
        self._speaker: str | None = None
        self._unheard: set[str] = set()  # Those whose message began while another was heard.
        self._waiting: list[Message] = []

    def decode(self, event: Fields) -> Iterator[Event]:
        if is_result(event.data):  # It repeats the stream, but for a response's last message.
            if event.data.get("chat_message") is None:
                return
            event = event.one("chat_message")
        if self._subruns.takes(event.data):
            return
        source = event.take("source", str) or ""
        if event.data.get("type") == CHUNK:
            if self._speaker in (None, source) and source not in self._unheard:
                self._speaker = source
                yield from super().decode(event)
            else:
                self._unheard.add(source)
        elif messages := self._thread.add(event):
            self._unheard.discard(source)
            if self._speaker not in (None, source):
                self._waiting += messages
                return
            for message in messages + self._waiting:
                yield from self.echo.end(message)
            self._speaker, self._waiting = None, []

    def close(self) -> Iterator[Event]:
        self._subruns.report(self.context)
        if self._waiting:
            why = "these messages waited for a turn that never ended"
            self.context.note("content", "message-dropped", why, [m.text for m in self._waiting])
        return iter(())
