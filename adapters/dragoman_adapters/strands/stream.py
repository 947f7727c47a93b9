"""The events of `stream_async`, while they arrive."""

from collections.abc import Iterator

import attrs

from dragoman import AIMessage, ReadContext, Reasoning, Text
from dragoman.toolkit import (
    Decoder,
    Delta,
    Event,
    Fields,
    PartEnd,
    StreamError,
    TurnEnd,
    WholeMessage,
)

from .blocks import UNTAGGED
from .documents import FINISH_REASONS
from .messages import HISTORY


class AgentDecoder(Decoder):
    """Words come from the model's chunks. All else comes from the whole message that follows."""

    runs_tools = True

    def __init__(self, context: ReadContext) -> None:
        super().__init__(context)
        self._keys: list[tuple[int, type]] = []  # Those of the parts that were streamed.
        self._block = 0
        self._reason: str | None = None
        self._has_result = False

    def decode(self, event: Fields) -> Iterator[Event]:
        if event.data.get("role") is not None:
            event.fail("expected an event of stream_async, found a message")
        self._has_result = event.data.get("result") is not None
        if event.data.get("message") is not None:
            yield from self._message(event.one("message"))
        elif event.data.get("event") is not None:
            yield from self._chunk(event.child("event"))
        elif event.data.get("force_stop"):
            reason = event.data.get("force_stop_reason")
            yield StreamError(f"the agent was stopped: {reason}", reason)

    def close(self) -> Iterator[Event]:
        if not self._has_result:
            yield TurnEnd(AIMessage(), is_cut=True)

    def _chunk(self, chunk: Fields) -> Iterator[Event]:
        if chunk.data.get("messageStart") and self._keys:  # The agent asks the model again.
            self._keys = []
            yield TurnEnd()
        self._block += "contentBlockStop" in chunk.data
        self._reason = chunk.child("messageStop").take("stopReason", str) or self._reason
        delta = chunk.child("contentBlockDelta").child("delta")
        for cls, owner in ((Reasoning, delta.child("reasoningContent")), (Text, delta)):
            if text := owner.take("text", str):
                if (key := (self._block, cls)) not in self._keys[-2:]:
                    self._keys.append(key)
                yield Delta(key, text, cls(""))

    def _message(self, given: Fields) -> Iterator[Event]:
        turn = HISTORY.read_turn(given, UNTAGGED)
        if not isinstance(turn, AIMessage):
            yield from map(WholeMessage, HISTORY.split([turn], self.context.format))
            return
        for part in turn.parts:
            has_words = isinstance(part, Text | Reasoning) and part.text
            key = next((key for key in self._keys if key[1] is type(part) and has_words), None)
            if key:
                self._keys.remove(key)
            yield PartEnd(key or object(), part)
        reason = FINISH_REASONS.get(self._reason, "other")
        self._keys, self._reason = [], None
        yield TurnEnd(attrs.evolve(turn, finish_reason=reason))
