"""Works out what a writer didn't take, so that no loss depends on being remembered."""

from __future__ import annotations

from functools import cached_property
from operator import attrgetter
from typing import Any

from .._contract.adapter import ability_for
from .._contract.write_context import WriteContext
from .._model.extras import is_silent, said
from .._model.marks import bad_label, rejected_column, turn_weights
from .._model.messages import (
    CLASS_OF_ROLE,
    AIMessage,
    Conversation,
    Message,
    SystemMessage,
    ToolMessage,
    Usage,
)
from .._model.node import Node
from .._model.notes import Note
from .._model.notices import NoticeKind
from .._model.pairing import answered_calls
from .._model.parts import (
    Media,
    Part,
    Refusal,
    ServerToolCall,
    Text,
    ToolCall,
    Unknown,
)
from .._model.settings import BINDING, SETTINGS, Settings
from .arguments import lost_in_parsing
from .losses import (
    LOST_COLUMN,
    LOST_CONSTRAINT,
    LOST_EXTRAS,
    LOST_FIELD,
    LOST_MARK,
    LOST_PART,
    LOST_REJECTED,
    LOST_SETTING,
    LOST_WORDS,
    FieldLoss,
)
from .words import Spoken, is_label, is_turn, strings_in, turns_in, words_in

# Every service does so unasked, so these bind nothing.
_DEFAULTS = (("tool_choice", "auto"), ("parallel_calls", True), ("stop", ()))
_COUNTS = {
    **dict.fromkeys(("cached_tokens", "cache_write_tokens", "reasoning_tokens"), "token-details"),
    "cost": "cost",
}
_EMPTY_TEXT = Text("")
_values_of = attrgetter(*SETTINGS)
_WORDY = (str, list, dict)


def notes_for(conversation: Conversation, context: WriteContext) -> list[Note]:
    """What the steps and the writer noted, then what was lost."""
    if "extras" in context.adapter.holds:
        return list(context._ledger.notes)
    account = _Account(conversation, context)
    account.settle()
    if further := context._ledger.expected:
        account.settle_further(further)
    return account.notes


class _Account:
    def __init__(self, conversation: Conversation, context: WriteContext) -> None:
        adapter, ledger = context.adapter, context._ledger
        self.conversation = conversation
        self.format = adapter.name
        self.own_extras = adapter.dialect_of or adapter.name
        self.holds = adapter.holds
        self.is_request = "settings" in self.holds and context.shape in ("request", "batch")
        self.is_reply = context.shape in ("response", "stream")
        self.output = ledger.output
        self.checking = context.checking
        self.notes = ledger.notes.copy()
        self.tracked = ledger.itemised
        self.taken, self.restored, self.settled = ledger.taken, ledger.restored, ledger.settled
        self.fields = ledger.fields
        if origins := ledger.origins:  # What was done to a step's copy counts for the original.
            for nodes in (self.taken, self.restored, self.settled):
                for copy in origins.keys() & nodes if nodes else ():
                    nodes.add(origins[copy])
            if self.fields:
                self.fields = {(origins.get(n, n), f): v for (n, f), v in self.fields.items()}

    @cached_property
    def answered(self) -> dict[int, ToolCall]:
        return answered_calls(self.conversation.messages)

    def settle(self) -> None:
        conversation = self.conversation
        self._messages()
        for tool in conversation.tools:
            if self._arrived(tool, "tools"):
                if tool.strict:
                    self._field(tool, "strict", LOST_FIELD["strict"])
                self._extras(tool, tool)
            elif id(tool) not in self.settled:
                self._lose("detail", "tool-dropped", f"the tool {tool.name!r}", tool, tool)
        for key, value in conversation.metadata.items():
            if not self.fields.get((id(conversation), f"metadata.{key}"), "metadata" in self.holds):
                self._column(key, value)
        if conversation.settings is not None:
            self._settings(conversation.settings)
        self._extras(conversation, None)

    def settle_further(self, messages: tuple[Message, ...]) -> None:
        self.conversation, self.answered = Conversation(messages), answered_calls(messages)
        self._messages()

    def _column(self, key: str, value: Any) -> None:
        column = {key: value}
        if bad_label(column):
            self._lose(
                *LOST_MARK, f"the column {key!r}, which marks the answer as bad", column, None
            )
        elif rejected_column(column):
            self._lose(*LOST_REJECTED, "the rejected answer", column, None)
        else:
            is_said = self._is_said(self.conversation, key, value)
            self._lose(
                *(LOST_WORDS if is_said else LOST_COLUMN), f"the column {key!r}", column, None
            )

    def _messages(self) -> None:
        """Skips nodes that were written whole, which are most."""
        taken, settled = self.taken, self.settled
        keeps_ids = "call-ids" in self.holds and all(self.fields.values())
        names: dict[str | None, str] = {}
        labelled: object
        for index, message in enumerate(self.conversation.messages):
            if type(message) is AIMessage:
                labelled = message.name or message.usage or message.model or message.finish_reason
            elif type(message) is ToolMessage:
                called = names.pop(message.tool_call_id, None)
                labelled = message.is_error or called is None or message.name not in (called, None)
            else:
                labelled = message.name or message.role == "developer"
            if labelled or message.id or message.time or id(message) not in taken:
                if id(message) in settled or not self._message(message, index):
                    continue
            elif message.extras:
                for kept in message.extras.values():
                    if not is_silent(kept):
                        self._extras(message, message)
                        break
            for part in message.parts:
                if type(part) is Text:
                    is_bare = not part.citations
                elif type(part) is ToolCall:
                    names[part.id] = part.name
                    is_bare = keeps_ids
                    if part.raw_arguments and part.arguments and id(part) in taken:
                        self._arguments(part, part.raw_arguments, part.arguments)
                else:
                    is_bare = False
                if not is_bare or part.signature or id(part) not in taken:
                    if id(part) not in settled:
                        self._part(part)
                elif part.extras:
                    self._extras(part, part)

    def _message(self, message: Message, index: int) -> bool:
        """Accounts for all but its parts, and says whether anything of it arrived."""
        whole = self._arrived(message, _ability_for_role(message))
        if not whole and not any(id(part) in self.taken for part in message.parts):
            self._lose_message(message)
            return False
        if message.role == "developer" and "developer" not in self.holds and not self.checking:
            text = f"{self.format} has no role 'developer'; it is system text there"
            self.notes.append(Note("change", "role-changed", text, message.role, id(message)))
        fields = ["name", "id", "time"]
        if isinstance(message, AIMessage):
            fields += ["usage", "model", "finish_reason"]
        elif isinstance(message, ToolMessage):
            fields, call = ["id", "time", "is_error"], self.answered.get(index)
            # What a result only repeats from its call is accounted for on the call.
            if call is None or message.tool_call_id != call.id:
                fields.append("tool_call_id")
            if message.name and (call is None or message.name != call.name):
                self._field(message, "name", LOST_FIELD["name"], covered=False)
        for field in fields:
            if getattr(message, field):
                self._field(message, field, LOST_FIELD[field], covered=whole)
        self._extras(message, message)
        return True

    def _part(self, part: Part) -> None:
        if id(part) not in self.taken and not self._arrived(part, _ability_for_part(part)):
            if part != _EMPTY_TEXT:
                code, what = LOST_PART.get(type(part), ("unknown-dropped", "this part"))
                self._lose("content", code, what, part, part)
                self._server_history(part, part)
                return
        elif isinstance(part, ToolCall | ServerToolCall):
            self._field(part, "id", LOST_FIELD["tool_call_id"])
        elif isinstance(part, Text):
            self._field(part, "citations", LOST_FIELD["citations"])
        elif isinstance(part, Media):
            self._field(part, "filename", LOST_FIELD["filename"])
        elif isinstance(part, Refusal) and "refusals" not in self.holds:
            text = f"{self.format} can't mark a refusal; it is ordinary text there"
            self.notes.append(Note("change", "refusal-as-text", text, part.text, id(part)))
        if part.signature and not self.fields.get((id(part), "signature")):
            what = f"a signature issued by {part.signature.issuer!r}"
            self._lose("detail", "signature-dropped", what, part.signature, part)
        if part.extras:
            self._extras(part, part)

    def _arguments(self, call: ToolCall, text: str, arguments: dict[str, Any]) -> None:
        if (lost := lost_in_parsing(text, arguments)) and text not in self.written:
            self.notes += [Note(*notice, text, id(call)) for notice in lost]

    @cached_property
    def written(self) -> set[str]:
        return set(strings_in(self.output))

    def _field(self, node: Node, field: str, loss: FieldLoss, covered: bool = True) -> None:
        if not (value := getattr(node, field)):
            return
        ability, kind, code, what = loss
        if not self.fields.get((id(node), field), covered and ability in self.holds):
            self._lose(kind, code, what, value, node)
        elif type(value) is not str:
            for inner in value if isinstance(value, tuple) else (value,):
                if isinstance(inner, Node):
                    self._extras(inner, node)
            if type(value) is Usage:
                self._counts(value, node)

    def _counts(self, usage: Usage, turn: Node) -> None:
        lost = {
            name: count
            for name, ability in _COUNTS.items()
            if (count := getattr(usage, name))
            and not self.fields.get((id(usage), name), ability in self.holds)
        }
        if lost:
            self._lose("detail", "usage-dropped", " and ".join(lost), lost, turn)

    def _settings(self, settings: Settings) -> None:
        for name, value in zip(SETTINGS, _values_of(settings), strict=True):
            if value is None or self.fields.get((id(settings), name)):
                continue
            is_binding = name in BINDING and self.is_request and (name, value) not in _DEFAULTS
            note = LOST_CONSTRAINT if is_binding else LOST_SETTING
            message = f"{self.format} has no setting {name!r}"
            if name == "model" and self.is_request:
                message = f"the model {value!r} is another format's; name one with settings="
            elif "settings" in self.holds and not self.is_request:
                message = f"this shape of {self.format} has no settings, such as {name!r}"
            self.notes.append(Note(*note, message, {name: value}, id(settings)))

    def _server_history(self, node: Node, at: Node | None) -> None:
        """The hint `continued` marks extras that stand for content which only a server holds."""
        for format, kept in node.extras.items():
            is_continued = "hints" in kept and kept["hints"].get("continued")
            if is_continued and not (format == self.own_extras and id(node) in self.restored):
                text = f"a part of this conversation is on the server, where only {format} finds it"
                origin = None if at is None else id(at)
                self.notes.append(Note("problem", "content-missing", text, None, origin))

    def _extras(self, node: Node, at: Node | None) -> None:
        if not node.extras:
            return
        self._server_history(node, at)
        for format, kept in node.extras.items():
            written = format == self.own_extras and id(node) in self.restored
            if not is_silent(kept) and (lost := said(kept, written=written)):
                for key in [key for key in lost if self.fields.get((id(node), f"{format}.{key}"))]:
                    del lost[key]
                for key in kept.get("hints", {}).get("binding", ()) if self.is_request else ():
                    if key in lost:
                        self._lose(*LOST_CONSTRAINT, f"{format}'s {key}", {key: lost.pop(key)}, at)
                if lost and (marks := _marks(node, format, lost)):
                    self._lose(*LOST_MARK, f"the training mark {', '.join(marks)}", marks, at)
                # A reply's caller has the request that a response echoes.
                echo = kept.get("hints", {}).get("request_keys", ()) if self.is_reply else ()
                if words := self._words(node, lost, echo):
                    self._lose(*LOST_WORDS, f"{format}'s {', '.join(map(str, words))}", words, at)
                if lost:
                    self._lose(*LOST_EXTRAS, f"{format}'s {', '.join(map(str, lost))}", lost, at)

    def _words(self, node: Node, lost: dict[Any, Any], exempt: Any) -> dict[Any, Any]:
        """Take out of `lost` the keys that hold words."""
        keys = []
        for key, value in lost.items():
            if type(value) in _WORDY and not is_label(key) and self._is_said(node, key, value):
                keys += [] if key in exempt else [key]
        return {key: lost.pop(key) for key in keys} if keys else {}

    def _is_said(self, node: Node, key: Any, value: Any) -> bool:
        """Whether a leftover key holds words that a reader of the conversation would miss."""
        if isinstance(node, Conversation):
            if is_turn(key, value):
                return value not in self.spoken
            return turns_in(value) and self._has_new_words(value, key)
        if not isinstance(node, (Message, Part)):
            return False
        is_reply = isinstance(node, AIMessage) and (node.model or node.finish_reason or node.usage)
        is_all = isinstance(node, Message) and not (node.parts or is_reply)
        return self._has_new_words(value, key, is_all)

    def _has_new_words(self, value: Any, key: Any, is_all: bool = False) -> bool:
        return any(text not in self.spoken for text in words_in({key: value}, is_all=is_all))

    @cached_property
    def spoken(self) -> Spoken:
        return Spoken(self.conversation)

    def _lose_message(self, message: Message) -> None:
        if isinstance(message, SystemMessage):
            code, what = "system-dropped", "this system message"
        elif isinstance(message, ToolMessage):
            code, what = "result-dropped", "this result"
        else:
            code, what = "message-dropped", f"this {message.role!r} message"
        self._lose("content", code, what, message, message)

    def _arrived(self, node: Node, ability: str | None) -> bool:
        if self.tracked:
            return id(node) in self.taken
        return ability is None or ability in self.holds

    def _lose(self, kind: NoticeKind, code: str, what: str, value: Any, at: Node | None) -> None:
        message = f"{self.format} has no place for {what}"
        self.notes.append(Note(kind, code, message, value, None if at is None else id(at)))


def _marks(node: Node, format: str, lost: dict[Any, Any]) -> dict[str, Any]:
    """Take out of `lost` the keys that say how much of an answer is to be learnt."""
    if isinstance(node, Conversation):
        keys = [bad_label(lost), rejected_column(lost)]
    else:
        weights = turn_weights(node)
        keys = [key for key in lost if weights.get(f"{format}.{key}", 1) != 1]
    return {key: lost.pop(key) for key in keys if key}


def _ability_for_part(part: Part) -> str | None:
    return "extras" if isinstance(part, Unknown) else ability_for(part)


def _ability_for_role(message: Message) -> str | None:
    if message.role not in CLASS_OF_ROLE:
        return "custom-roles"
    if isinstance(message, SystemMessage):
        return "system"
    return "tool-calls" if isinstance(message, ToolMessage) else None
