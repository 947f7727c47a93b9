"""From canonical events to a format's own."""

from collections.abc import Iterable
from typing import Any

from ..._contract.write_context import WriteContext
from ..._model.events import (
    Delta,
    PartEnd,
    PartStart,
    StreamError,
    TurnEnd,
    TurnStart,
    WholeMessage,
)
from ..._model.json_text import to_line

Written = Iterable[dict[str, Any]]


class Encoder:
    """Writes one stream. Each method is given an event, and gives the format's own for it.

    As in any writer, what isn't taken is reported as lost: take each part at its end, and the turn
    at its end. Only text, reasoning, refusals and calls have deltas; other parts are whole at
    their end. A stream that fails or is cut off ends with `error`, and its open parts never end.
    """

    one_turn: bool = True
    """The format streams one reply. Several turns are run together, and results are left out."""
    one_part: bool = False
    """A part must end before the next one starts."""
    names_events: bool = False
    """Server-sent events need an `event:` line, with the event's `type`."""
    names_issuers: bool = False
    """A reply says whose each signature is, so it may carry any issuer's."""
    last_frame: str = ""
    """What follows the last server-sent event of a stream that is complete."""

    def __init__(self, context: WriteContext) -> None:
        self.context: WriteContext = context

    def turn_start(self, event: TurnStart) -> Written:
        return ()

    def part_start(self, event: PartStart) -> Written:
        return ()

    def delta(self, event: Delta) -> Written:
        return ()

    def part_end(self, event: PartEnd) -> Written:
        return ()

    def turn_end(self, event: TurnEnd) -> Written:
        return ()

    def message(self, event: WholeMessage) -> Written:
        """A message that isn't the model's. A format with `one_turn` gets none."""
        return ()

    def error(self, event: StreamError) -> Written:
        raise NotImplementedError

    def close(self) -> Written:
        """What follows the last turn of a stream that is complete."""
        return ()

    def frame(self, event: dict[str, Any]) -> str:
        """One event as server-sent text."""
        name = f"event: {event['type']}\n" if self.names_events else ""
        return f"{name}data: {to_line(event).decode()}\n\n"
