"""One walk through the messages that all steps share, so that a rule that holds costs little."""

from __future__ import annotations

from collections import deque

from .messages import AIMessage, Message, ToolMessage
from .pairing import Pairs, Place, pair
from .parts import Refusal, Text, ToolCall, Unknown


class Survey:
    """Facts about a conversation. A call's place is its message's index and its part's."""

    __slots__ = (
        "blank",
        "calls",
        "cut",
        "guarded",
        "in_order",
        "kinds",
        "messages",
        "pairs",
        "rich",
    )

    def __init__(self, messages: tuple[Message, ...]) -> None:
        self.messages: tuple[Message, ...] = messages
        self.kinds: set[type] = set(map(type, messages))
        """The classes of all messages and parts."""
        self.calls: dict[Place, ToolCall] = {}
        """The model's calls, in order."""
        self.rich: dict[int, None] = {}
        """The indexes of the messages with a part that isn't `Text`."""
        self.guarded: bool = False
        """Some part has a signature, or is `Unknown`."""
        self.blank: bool = False
        """Some text is blank, or some message but a result has no parts."""
        self.cut: bool = False
        """Some text may be a piece of a longer one: it is cited, or blank beside other parts."""
        self.in_order: bool = True
        """Each turn's calls are all answered at once and in order, and nothing else is."""
        self.pairs: Pairs = {}
        self._walk()
        if not self.in_order:
            self.pairs = pair(messages)

    def follow(self, messages: tuple[Message, ...], calls: dict[Place, ToolCall]) -> None:
        """Go on to `messages`, in which only the ids of these calls and their results differ."""
        self.messages = messages
        self.calls |= calls

    def _walk(self) -> None:
        waiting: deque[Place] = deque()  # The calls that have no result yet.
        has_text, index = False, -1
        for message in self.messages:
            index += 1
            parts = message.parts
            if type(message) is not ToolMessage:
                if waiting:
                    self.in_order = False
                if not parts:
                    self.blank = True
            elif waiting:
                place = self.pairs[index] = waiting.popleft()
                call = self.calls[place]
                if call.id != message.tool_call_id or (message.name and message.name != call.name):
                    self.in_order = False
            else:
                self.in_order = False
            position = -1
            for part in parts:
                position += 1
                if part.signature is not None:
                    self.guarded = True
                if type(part) is Text:
                    has_text = True
                    if not part.text or part.text.isspace():
                        self.blank = True
                        self.cut = self.cut or len(parts) > 1
                    elif part.citations:
                        self.cut = True
                    continue
                self.rich[index] = None
                self.kinds.add(type(part))
                if type(part) is ToolCall:
                    if type(message) is AIMessage:
                        waiting.append(place := (index, position))
                        self.calls[place] = part
                elif type(part) is Unknown:
                    self.guarded = True
                elif type(part) is Refusal and not part.text.strip():
                    self.blank = True
        if waiting:
            self.in_order = False
        if has_text:
            self.kinds.add(Text)
