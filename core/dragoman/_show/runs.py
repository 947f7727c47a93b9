"""Gathers conversations into runs: an agent's conversation, with those of its sub-agents."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._model.errors import DragomanError
from .._model.messages import Conversation
from .._model.pairing import Place
from .._model.parts import ToolCall
from .._stats import parent_call_id

_DEEPEST = 10  # A sub-agent below this is a run of its own.


class Run(NamedTuple):
    """`sub_agents` are filed under the place of the call that started them."""

    conversation: Conversation
    sub_agents: dict[Place, list[Run]]

    def conversations(self) -> Iterator[Conversation]:
        yield self.conversation
        for started in self.sub_agents.values():
            for run in started:
                yield from run.conversations()


def runs(conversations: Iterable[Conversation]) -> Iterator[Run]:
    """A sub-agent joins the run before it if its call is there, so only one run is held."""
    held: list[Run] = []
    calls: dict[str | None, tuple[Run, Place, int]] = {}
    try:
        for conversation in conversations:
            run, depth = Run(conversation, {}), 0
            if caller := calls.get(parent_call_id(conversation)):
                parent, place, depth = caller
                parent.sub_agents.setdefault(place, []).append(run)
            else:
                yield from held
                held, calls = [run], {}
            for index, message in enumerate(conversation.messages if depth < _DEEPEST else ()):
                for position, part in enumerate(message.parts):
                    if isinstance(part, ToolCall) and part.id:
                        calls[part.id] = run, (index, position), depth + 1
    except DragomanError:
        yield from held  # It is whole, and may be the last that was asked for.
        raise
    yield from held
