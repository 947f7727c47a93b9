"""Collects one agent's turns as a log's records arrive."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any

import attrs

from dragoman import (
    AIMessage,
    HumanMessage,
    Message,
    Notice,
    Part,
    ReadContext,
    SystemMessage,
    Text,
    Tool,
    ToolCall,
    Usage,
)
from dragoman.toolkit import Fields, extras_for

from .injected import Injected
from .values import kept


@dataclass(slots=True)
class Reply:
    """A model's turn that later records may add to. Set `usage` anew, so that it counts once."""

    id: str | None = None
    time: datetime | None = None
    model: str | None = None
    usage: Usage | None = None
    finish_reason: Any = None
    parts: list[Part] = field(default_factory=list)
    aside: dict[str, Any] = field(default_factory=dict)

    def add_cost(self, cost: float) -> None:
        """Add US dollars to `usage`. Call it after the tokens are set."""
        usage = self.usage or Usage()
        self.usage = attrs.evolve(usage, cost=(usage.cost or 0) + cost)

    def keep(self, record: Fields) -> None:
        """Keep all that wasn't taken of a record. Call it last."""
        for key, value in record.rest().items():
            if type(value) is dict and type(before := self.aside.get(key)) is dict:
                value = before | value
            self.aside[key] = value


class Thread:
    """One conversation of a log: the main agent's, or a sub-agent's."""

    def __init__(self, context: ReadContext, parent: "Thread | None" = None) -> None:
        self.context = context
        self.parent = parent
        self.turns: list[Message | Reply] = []
        self.tools: list[Tool] = []
        self.metadata: dict[str, Any] = {}
        self.notices: list[Notice] = []
        self.model: str | None = None
        """The model of the replies that follow, for logs that name it only when it changes."""
        self.last_reply: Reply | None = None
        """The latest reply since the user's last turn. Set it to None to end that reply."""
        self._running_cost = 0.0

    def describe(self, **metadata: Any) -> None:
        """Add texts to `metadata`, where the first value of each name stays.

        The shared names are `session_id`, `cwd`, `git_branch`, `agent_version` and `title`, and
        for a sub-agent `agent` and `parent_call_id`.
        """
        for name, value in metadata.items():
            if value and type(value) is str:
                self.metadata.setdefault(name, value)

    def add(self, message: Message) -> None:
        """Add a finished message, such as a result."""
        self.turns.append(message)
        if type(message) is HumanMessage:
            self.last_reply = None

    def system(
        self, parts: str | Iterable[Part], time: datetime | None, record: Fields | None = None
    ) -> None:
        """Add text that nobody typed. What is left of `record` goes to its extras."""
        if parts:
            self.add(SystemMessage(parts, time=time, extras=kept(record) if record else {}))

    def user(
        self,
        parts: str | Iterable[Part],
        time: datetime | None,
        record: Fields | None = None,
        injected: Injected | None = None,
    ) -> None:
        """Add the user's turn. What `injected` finds in it becomes system messages."""
        listed = [Text(parts)] if isinstance(parts, str) else parts
        pieces = injected.split(listed) if injected else [(False, part) for part in listed]
        for is_injected, group in groupby(pieces, key=lambda piece: piece[0]):
            extras: Mapping[str, Any] = kept(record) if record else {}
            cls = SystemMessage if is_injected else HumanMessage
            self.add(cls([part for _, part in group], time=time, extras=extras))

    def reply(self, id: str | None, time: datetime | None) -> Reply:
        """The latest reply if it has this id, also across results, and else a new one."""
        if id is None or self.last_reply is None or self.last_reply.id != id:
            self.last_reply = Reply(id, time, self.model)
            self.turns.append(self.last_reply)
        return self.last_reply

    def open_reply(self, time: datetime | None) -> Reply:
        """For logs without replies' ids: the last turn if it is a reply, and else a new one."""
        last = self.last_reply
        return last if last and last is self.turns[-1] else self.reply(None, time)

    def add_parts(self, parts: Sequence[Part], time: datetime | None) -> Reply:
        """Add to the reply that `open_reply` gives, and return it. Two texts in a row are two."""
        reply = self.open_reply(time)
        if parts and reply.parts and type(parts[0]) is Text and type(reply.parts[-1]) is Text:
            reply = self.reply(None, time)
        reply.parts += parts
        return reply

    def charge(self, total: object, reply: Reply | None, *, anew: bool = False) -> None:
        """Take a running total of the cost, and put what it grew by on `reply`.

        The replies' costs thus add up to the run's. `anew` says that the count started again from
        zero, which a total that fell also shows.
        """
        if not isinstance(total, int | float) or not total > 0:
            return
        more = (
            total if anew or total < self._running_cost else round(total - self._running_cost, 12)
        )
        self._running_cost = total
        self.metadata["total_cost_usd"] = round(self.metadata.get("total_cost_usd", 0) + more, 12)
        if reply and more:
            reply.add_cost(more)

    def calls(self) -> list[ToolCall]:
        """All calls so far."""
        return [part for turn in self.turns for part in turn.parts if type(part) is ToolCall]

    def rewind(self, prompts: int) -> None:
        """Take back the user's last `prompts` turns, with all that followed them."""
        starts = [index for index, turn in enumerate(self.turns) if type(turn) is HumanMessage]
        if starts and prompts > 0:
            start = starts[-min(prompts, len(starts))]
            self.abandon([turn.text for turn in self.messages(start)])
            del self.turns[start:]
            self.last_reply = None

    def abandon(self, records: list[Any]) -> None:
        """Report records that the user took back, and that are left out."""
        if records:
            message = f"{len(records)} of the log's records were rewound, and are left out"
            self.note("change", "branch-dropped", message, records)

    def note(self, kind: Any, code: str, message: str, value: Any = None) -> None:
        """Put a notice on this conversation."""
        self.notices.append(Notice(code, kind=kind, message=message, value=value))

    def messages(self, start: int = 0) -> list[Message]:
        """The turns as messages."""
        format = self.context.format
        return [
            AIMessage(
                turn.parts,
                id=turn.id,
                time=turn.time,
                model=turn.model,
                usage=turn.usage,
                finish_reason=turn.finish_reason,
                extras=extras_for(format, aside=turn.aside) if turn.aside else {},
            )
            if isinstance(turn, Reply)
            else turn
            for turn in self.turns[start:]
        ]
