"""Works out what a writer didn't take, so that no loss depends on being remembered."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ._adapter import Adapter, ability_for
from ._extras import said
from ._messages import CLASS_OF_ROLE, AIMessage, Conversation, Message, SystemMessage, ToolMessage
from ._node import Node
from ._notices import NoticeKind
from ._pairing import answered_calls
from ._parts import (
    Media,
    Part,
    Reasoning,
    Refusal,
    ServerToolCall,
    ServerToolResult,
    Text,
    ToolCall,
    Unknown,
)
from ._paths import Note
from ._write_context import Ledger

_LOST_PART: dict[type, tuple[str, str]] = {
    Text: ("text-dropped", "this text"),
    Refusal: ("text-dropped", "this refusal"),
    Reasoning: ("reasoning-dropped", "this reasoning"),
    Media: ("media-dropped", "this media"),
    ToolCall: ("call-dropped", "this tool call"),
    ServerToolCall: ("server-tool-dropped", "this call of a provider's own tool"),
    ServerToolResult: ("server-tool-dropped", "this result of a provider's own tool"),
    Unknown: ("unknown-dropped", "this block of another format"),
}

# For a field: the ability that covers it, and the notice for its loss.
_Loss = tuple[str, NoticeKind, str, str]
_LOST_FIELD: dict[str, _Loss] = {
    "name": ("names", "detail", "name-dropped", "the name"),
    "id": ("ids", "detail", "id-dropped", "the message's id"),
    "usage": ("usage", "detail", "usage-dropped", "the token counts"),
    "model": ("model", "detail", "model-dropped", "the model's name"),
    "finish_reason": ("finish-reason", "detail", "finish-reason-dropped", "the finish reason"),
    "is_error": ("tool-errors", "content", "error-flag-dropped", "the mark of a failed result"),
    "tool_call_id": ("call-ids", "detail", "id-dropped", "the call's id"),
    "citations": ("citations", "content", "citations-dropped", "the citations"),
    "filename": ("filenames", "detail", "filename-dropped", "the file name"),
}


def notes_for(conversation: Conversation, adapter: Adapter, ledger: Ledger) -> list[Note]:
    """What the steps and the writer noted, then what was lost."""
    notes = list(ledger.notes)
    if "extras" not in adapter.holds:
        notes += _Account(conversation, adapter, ledger).losses()
    return notes


class _Account:
    def __init__(self, conversation: Conversation, adapter: Adapter, ledger: Ledger) -> None:
        origin = ledger.origins.get
        self.conversation = conversation
        self.format = adapter.name
        self.own_extras = adapter.dialect_of or adapter.name
        self.holds = adapter.holds
        self.tracked = bool(ledger.taken)
        self.taken = {origin(node, node) for node in ledger.taken}
        self.restored = {origin(node, node) for node in ledger.restored}
        self.settled = {origin(node, node) for node in ledger.settled}
        self.fields = {(origin(n, n), field): done for (n, field), done in ledger.fields.items()}
        self.calls = answered_calls(conversation.messages)

    def losses(self) -> Iterator[Note]:
        conversation = self.conversation
        for index, message in enumerate(conversation.messages):
            if id(message) not in self.settled:
                yield from self._message(message, self.calls.get(index))
        for tool in conversation.tools:
            if self._arrived(tool, "tools"):
                yield from self._extras(tool, tool)
            elif id(tool) not in self.settled:
                yield self._lost("detail", "tool-dropped", f"the tool {tool.name!r}", tool, tool)
        for key, value in conversation.metadata.items():
            if not self.fields.get((id(conversation), f"metadata.{key}"), "metadata" in self.holds):
                what = f"the column {key!r}"
                yield self._lost("detail", "metadata-dropped", what, {key: value}, None)
        yield from self._extras(conversation, None)

    def _message(self, message: Message, call: ToolCall | None) -> Iterator[Note]:
        whole = self._arrived(message, _ability_for_role(message))
        if not whole and not any(id(part) in self.taken for part in message.parts):
            yield self._lost_message(message)
            return
        if message.role == "developer" and "developer" not in self.holds:
            text = f"{self.format} has no role 'developer'; it is system text there"
            yield Note("change", "role-changed", text, message.role, id(message))
        fields = ["name", "id"]
        if isinstance(message, AIMessage):
            fields += ["usage", "model", "finish_reason"]
        elif isinstance(message, ToolMessage):
            fields = ["id", "is_error"]
            # What a result only repeats from its call is accounted for on the call.
            if call is None or message.tool_call_id != call.id:
                fields.append("tool_call_id")
            if message.name and (call is None or message.name != call.name):
                yield from self._field(message, "name", _LOST_FIELD["name"], covered=False)
        for field in fields:
            yield from self._field(message, field, _LOST_FIELD[field], covered=whole)
        yield from self._extras(message, message)
        for part in message.parts:
            if id(part) not in self.settled:
                yield from self._part(part)

    def _part(self, part: Part) -> Iterator[Note]:
        if not self._arrived(part, "extras" if isinstance(part, Unknown) else ability_for(part)):
            if part != Text(""):
                code, what = _LOST_PART.get(type(part), ("unknown-dropped", "this part"))
                yield self._lost("content", code, what, part, part)
            else:
                yield from self._extras(part, part)
            return
        if isinstance(part, Text):
            yield from self._field(part, "citations", _LOST_FIELD["citations"])
        elif isinstance(part, ToolCall):
            yield from self._field(part, "id", _LOST_FIELD["tool_call_id"])
        elif isinstance(part, Media):
            yield from self._field(part, "filename", _LOST_FIELD["filename"])
        elif isinstance(part, Refusal) and "refusals" not in self.holds:
            text = f"{self.format} can't mark a refusal; it is ordinary text there"
            yield Note("change", "refusal-as-text", text, part.text, id(part))
        if part.signature and not self.fields.get((id(part), "signature")):
            what = f"a signature issued by {part.signature.issuer!r}"
            yield self._lost("detail", "signature-dropped", what, part.signature, part)
        yield from self._extras(part, part)

    def _field(self, node: Node, field: str, loss: _Loss, covered: bool = True) -> Iterator[Note]:
        if not (value := getattr(node, field)):
            return
        ability, kind, code, what = loss
        if not self.fields.get((id(node), field), covered and ability in self.holds):
            yield self._lost(kind, code, what, value, node)
            return
        for inner in value if isinstance(value, tuple) else (value,):
            if isinstance(inner, Node):
                yield from self._extras(inner, node)

    def _extras(self, node: Node, at: Node | None) -> Iterator[Note]:
        for format, kept in node.extras.items():
            written = format == self.own_extras and id(node) in self.restored
            if lost := said(kept, written=written):
                what = f"{format}'s {', '.join(map(str, lost))}"
                yield self._lost("detail", "extras-dropped", what, lost, at)

    def _lost_message(self, message: Message) -> Note:
        if isinstance(message, SystemMessage):
            return self._lost("content", "system-dropped", "this system message", message, message)
        if isinstance(message, ToolMessage):
            return self._lost("content", "result-dropped", "this result", message, message)
        what = f"this {message.role!r} message"
        return self._lost("content", "message-dropped", what, message, message)

    def _arrived(self, node: Node, ability: str | None) -> bool:
        if self.tracked:
            return id(node) in self.taken
        return ability is None or ability in self.holds

    def _lost(self, kind: NoticeKind, code: str, what: str, value: Any, at: Node | None) -> Note:
        place = None if at is None else id(at)
        return Note(kind, code, f"{self.format} has no place for {what}", value, place)


def _ability_for_role(message: Message) -> str | None:
    if message.role not in CLASS_OF_ROLE:
        return "custom-roles"
    if isinstance(message, SystemMessage):
        return "system"
    return "tool-calls" if isinstance(message, ToolMessage) else None
