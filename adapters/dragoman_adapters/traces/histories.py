"""Compares histories by what was said, whichever way it was grouped into messages.

Each prefix of a history is a number in one shared trie, so that the work is linear in the size of
the export.
"""

import json
import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from dragoman import (
    AIMessage,
    Media,
    Message,
    Refusal,
    SystemMessage,
    Text,
    ToolCall,
    Unknown,
)

from .absent import UNRECORDED
from .observation import Observation
from .turns import is_cut

_TOKEN = re.compile(r"[A-Za-z0-9]{8,}")
_canonical = json.JSONEncoder(ensure_ascii=False, sort_keys=True, skipkeys=True).encode


def atoms(message: Message) -> list[Hashable]:
    """What a message says that the next request would repeat. Reasoning often isn't sent back."""
    found: list[Hashable] = []
    text = ""  # The pieces so far of a model's text that was cut at its citations.
    for part in message.parts:
        if isinstance(part, Text | Refusal):
            if message.role == "assistant" and text.strip() and is_cut(text, part.text):
                found.pop()
                text += part.text
            else:
                text = part.text
            if text.strip():
                found.append((message.role, text.strip()))
            continue
        text = ""
        if isinstance(part, ToolCall):
            found.append(("call", part.name, arguments_key(part)))
        elif isinstance(part, Media):
            found.append(("media", part.kind, part.url or part.data or part.file_id))
        elif isinstance(part, Unknown) and message.role != "assistant":
            found.append(("unknown", "", repr(part.data)))
    return found or [(message.role, "")]


def arguments_key(call: ToolCall) -> str | None:
    if call.raw_arguments == UNRECORDED:  # Another span may have taken their absence for none.
        return "{}"
    try:
        return call.raw_arguments if call.arguments is None else _canonical(call.arguments)
    except TypeError:  # Keys of several types have no order.
        return repr(call.arguments)


def is_random_id(call: ToolCall) -> bool:
    """Whether a call's id is its alone, unlike the `call_0` of models that number their calls."""
    tokens = _TOKEN.findall((call.id or "").replace(call.name, ""))
    return any(not (token.isalpha() and token.islower()) for token in tokens)


def instructions(messages: Sequence[Message]) -> int:
    """How many system messages a request opens with. They may change in the course of a run."""
    for index, message in enumerate(messages):
        if not isinstance(message, SystemMessage):
            return index
    return len(messages)


class Point(NamedTuple):
    """A history up to the request's message `cut`, and the id of the latest tool call in it."""

    history: int
    call_id: str | None
    cut: int


class Trie:
    """Numbers histories, so that those which say the same have one number. The empty one has 0."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, Hashable], int] = {}
        self._atoms: dict[int, list[Hashable]] = {}  # Requests share their messages.

    def after(self, history: int, message: Message) -> int:
        if (said := self._atoms.get(id(message))) is None:
            said = self._atoms[id(message)] = atoms(message)
        for atom in said:
            history = self._numbers.setdefault((history, atom), len(self._numbers) + 1)
        return history


class Link:
    """A call in its chain. Of its request, the messages from `cut` on are new."""

    __slots__ = ("before", "call", "cut", "end", "is_exact", "next", "points", "replied", "system")

    def __init__(self, call: Observation, trie: Trie) -> None:
        self.call = call
        self.before: Link | None = None
        self.next: Link | None = None
        self.cut = 0
        self.is_exact = True
        self.replied = 0  # Where the request's last turn of the model's ends.
        start = instructions(call.input)
        self.system = tuple([message.text for message in call.input[:start]])
        history, call_id, points = 0, None, [Point(0, None, start)]
        for cut, message in enumerate((*call.input[start:], *call.output), start + 1):
            history = trie.after(history, message)
            if isinstance(message, AIMessage):
                for part in message.parts:
                    if isinstance(part, ToolCall):
                        call_id = part.id
                if cut <= len(call.input):
                    self.replied = cut
            points.append(Point(history, call_id, cut))
        self.end = points[-1]
        self.points = points[1 : len(call.input) - start + 1]
