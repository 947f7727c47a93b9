"""Adds up conversations, in memory that doesn't grow with their number."""

from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from ._model.messages import AIMessage, Conversation, Message, ToolMessage
from ._model.pairing import answered_calls
from ._model.parts import ServerToolCall, ServerToolResult, ToolCall

_TOKENS = ("input", "output", "cached", "cache_write", "reasoning")


class Stats:
    """What no source recorded stays unknown: a cost is never worked out from tokens."""

    def __init__(self, conversations: Iterable[Conversation]) -> None:
        self.conversations = 0
        self.sub_agents = 0
        self.formats = Counter[str]()
        self.roles = Counter[str]()
        self.models = Counter[str]()
        self.calls = Counter[str]()
        self.errors = Counter[str]()
        self.problems = Counter[str]()
        self.tokens = Counter[str]()
        self.cost: float | None = None
        self.replies_with_tokens = 0
        self.replies_with_cost = 0
        self.first: datetime | None = None
        self.last: datetime | None = None
        self.seconds: float | None = None
        # How many conversations have each length.
        self._lengths = {"messages": Counter[int](), "characters": Counter[int]()}
        for conversation in conversations:
            self._add(conversation)

    def to_json(self) -> dict[str, Any]:
        return {
            "conversations": self.conversations,
            "sub_agents": self.sub_agents,
            "messages": self.roles.total(),
            "roles": dict(self.roles.most_common()),
            "lengths": {unit: _spread(counts) for unit, counts in self._lengths.items()},
            "formats": dict(self.formats.most_common()),
            "models": dict(self.models.most_common()),
            "tokens": {kind: self.tokens.get(kind) for kind in _TOKENS},
            "replies_with_tokens": self.replies_with_tokens,
            "cost": self.cost and round(self.cost, 10),
            "replies_with_cost": self.replies_with_cost,
            "time": {
                "first": self.first and self.first.isoformat(),
                "last": self.last and self.last.isoformat(),
                "seconds": self.seconds and round(self.seconds, 6),
            },
            "problems": dict(self.problems.most_common()),
            "tools": {
                name: {"calls": calls, "errors": self.errors[name]}
                for name, calls in self.calls.most_common()
            },
        }

    def _add(self, conversation: Conversation) -> None:
        messages = conversation.messages
        self.conversations += 1
        self.sub_agents += bool(parent_call_id(conversation))
        self.formats[conversation.source or "unknown"] += 1
        self.roles.update([message.role for message in messages])
        self._lengths["messages"][len(messages)] += 1
        self._lengths["characters"][sum(len(message.text) for message in messages)] += 1
        self.problems.update([n.code for n in conversation.notices if n.kind == "problem"])
        for message in messages:
            if isinstance(message, AIMessage):
                self._add_reply(message)
        self._add_tools(conversation)
        self._add_times(conversation)

    def _add_reply(self, reply: AIMessage) -> None:
        if reply.model:
            self.models[reply.model] += 1
        if reply.usage is None:
            return
        counts = {kind: getattr(reply.usage, f"{kind}_tokens") for kind in _TOKENS}
        if known := {kind: count for kind, count in counts.items() if count is not None}:
            self.tokens.update(known)
            self.replies_with_tokens += 1
        if reply.usage.cost is not None:
            self.cost = (self.cost or 0) + reply.usage.cost
            self.replies_with_cost += 1

    def _add_tools(self, conversation: Conversation) -> None:
        answered = answered_calls(conversation.messages)
        unanswered = -len(answered)
        server_calls: dict[str | None, str] = {}
        for index, message in enumerate(conversation.messages):
            if isinstance(message, ToolMessage):
                if index not in answered:
                    self.problems["orphan-result"] += 1
                elif message.is_error:
                    self.errors[answered[index].name] += 1
            for part in message.parts:
                if isinstance(part, ToolCall):
                    self.calls[part.name] += 1
                    unanswered += 1
                    if part.arguments is None:
                        self.problems["arguments-illegal"] += 1
                elif isinstance(part, ServerToolCall):
                    self.calls[part.name] += 1
                    server_calls[part.id] = part.name
                elif isinstance(part, ServerToolResult) and part.is_error:
                    self.errors[server_calls.get(part.tool_call_id, part.name or "")] += 1
        if unanswered:
            self.problems["unanswered-call"] += unanswered

    def _add_times(self, conversation: Conversation) -> None:
        if not (times := list(times_of(conversation.messages))):
            return
        first, last = min(times), max(times)
        self.first, self.last = min(first, self.first or first), max(last, self.last or last)
        if len(times) > 1 and not parent_call_id(conversation):  # That is within its parent's time.
            self.seconds = (self.seconds or 0) + (last - first).total_seconds()


def parent_call_id(conversation: Conversation) -> str | None:
    """For a sub-agent, the id of the call that started it."""
    id = conversation.metadata.get("parent_call_id")
    return id if isinstance(id, str) else None


def times_of(messages: Iterable[Message]) -> Iterator[datetime]:
    """The times that are known. One without a zone is in UTC, so that all can be compared."""
    for message in messages:
        if time := message.time:
            yield time if time.tzinfo else time.replace(tzinfo=UTC)


def _spread(counts: Counter[int]) -> dict[str, float] | None:
    if not (total := counts.total()):
        return None
    median = (_nth(counts, (total - 1) // 2) + _nth(counts, total // 2)) / 2
    mean = sum(length * count for length, count in counts.items()) / total
    return {"min": min(counts), "median": median, "mean": round(mean, 1), "max": max(counts)}


def _nth(counts: Counter[int], place: int) -> int:
    for length in sorted(counts):
        if (place := place - counts[length]) < 0:
            break
    return length
