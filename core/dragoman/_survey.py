"""One walk through the messages that all steps share, so that a rule that holds costs little."""

from __future__ import annotations

from ._messages import AIMessage, Message, ToolMessage
from ._pairing import Pairs, Place, pair
from ._parts import Refusal, Text, ToolCall, Unknown


class Survey:
    __slots__ = ("blank", "calls", "guarded", "in_order", "kinds", "messages", "pairs", "rich")

    def __init__(self, messages: tuple[Message, ...]) -> None:
        self.messages = messages
        self.kinds: set[type] = set(map(type, messages))
        """The classes of all messages and parts."""
        self.calls: dict[Place, ToolCall] = {}
        """The model's calls, in order."""
        self.rich: list[int] = []
        """The messages with a part that isn't `Text`, once for each such part."""
        self.guarded = False
        """Some part has a signature, or is `Unknown`."""
        self.blank = False
        """Some text is blank, or some message but a result has no parts."""
        self.in_order = True
        """Each turn's calls are all answered at once and in order, and nothing else is."""
        self.pairs: Pairs = {}
        self._walk()
        if not self.in_order:
            self.pairs = pair(messages)

    def _walk(self) -> None:
        waiting: list[tuple[Place, ToolCall]] = []  # The next to be answered is last.
        has_text = False
        for index, message in enumerate(self.messages):
            if type(message) is ToolMessage:
                place, call = waiting.pop() if waiting else (None, None)
                if (
                    place is not None
                    and call is not None
                    and call.id == message.tool_call_id
                    and (call.id or message.name in (None, call.name))
                ):
                    self.pairs[index] = place
                else:
                    self.in_order = False
            elif waiting or not message.parts:
                self.in_order = self.in_order and not waiting
                self.blank = self.blank or not message.parts
                waiting.clear()
            position = -1
            for part in message.parts:
                position += 1
                if part.signature is not None:
                    self.guarded = True
                if type(part) is Text:
                    has_text = True
                    if not part.text or part.text.isspace():
                        self.blank = True
                    continue
                self.rich.append(index)
                self.kinds.add(type(part))
                if type(part) is ToolCall:
                    if type(message) is AIMessage:
                        self.calls[index, position] = part
                        waiting.append(((index, position), part))
                elif type(part) is Unknown:
                    self.guarded = True
                elif type(part) is Refusal and not part.text.strip():
                    self.blank = True
            if len(waiting) > 1 and type(message) is AIMessage:
                waiting.reverse()
        self.in_order = self.in_order and not waiting
        if has_text:
            self.kinds.add(Text)
