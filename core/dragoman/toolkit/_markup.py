"""Turns open models' markup into reasoning, calls and results, and back into the text it was.

The hints are kept under the name `markup`. A message's say which format it came in. A part's say
which `text` of the message it was cut from, and how its tags were spaced.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from .._contract.write_context import WriteContext
from .._model.construct import changed
from .._model.messages import AIMessage, Conversation, HumanMessage, Message, ToolMessage
from .._model.parts import Part, Reasoning, Text, ToolCall
from ._kept import extras_for, hints_of
from ._tagged_arguments import read_tagged_call
from ._tags import (
    Tagged,
    call_blocks,
    leading_think,
    read_call_text,
    response_blocks,
    write_call_text,
    write_tagged,
)

_NAME = "markup"
_OPENING = re.compile("<t(?:hink>|ool_)").search


def has_markup(message: Message) -> bool:
    """Whether this message was read from markup."""
    return _NAME in message.extras


def may_hold_markup(messages: Sequence[Message]) -> bool:
    for message in messages:
        if type(message) is not ToolMessage:
            for part in message.parts:
                if type(part) is Text and "<" in part.text and _OPENING(part.text):
                    return True
    return False


def read_markup(
    conversation: Conversation, format: str, is_record: bool
) -> tuple[tuple[Message, ...], list[int]]:
    """The messages with their markup read, and the indexes of turns whose calls can't be read."""
    given, declared = (
        conversation.messages,
        {tool.name: tool.parameters for tool in conversation.tools},
    )
    messages: list[Message] = []
    unread: list[int] = []
    caller: Message | None = None  # The turn whose results may follow.
    for message, after in zip(given, (*given[1:], None), strict=True):
        if isinstance(message, AIMessage):
            is_answered = isinstance(after, ToolMessage) or bool(after and _responses(after))
            turn = _Turn(message, is_answered, is_record, declared)
            if turn.has_unread_calls:
                unread.append(len(messages))
            messages.append(read := turn.read(format))
            caller = read if read.tool_calls else None
        elif caller and (message.role == "user" or has_markup(caller)) and _responses(message):
            messages += _results(message, format)
        else:
            messages.append(message)
            caller = caller if isinstance(message, ToolMessage) else None
    return tuple(messages), unread


def _hinted(node: Any, **hints: Any) -> Any:
    return changed(node, extras=extras_for(_NAME, node.extras, hints=hints))


def _is_plain(part: Part) -> bool:
    """A signature or a citation vouches for the text as a whole."""
    return type(part) is Text and not (part.signature or part.citations)


class _Turn:
    """Cuts the texts of a model's turn at their tags."""

    def __init__(
        self, turn: AIMessage, is_answered: bool, is_record: bool, declared: dict[str, Any]
    ) -> None:
        self._turn, self._is_answered = turn, is_answered
        self._is_record, self._declared = is_record, declared
        self.has_unread_calls = False
        self._parts: list[Part] = []
        for index, part in enumerate(turn.parts):
            is_cut = isinstance(part, Text) and _is_plain(part) and not has_markup(turn)
            self._parts += self._pieces(part, index) if is_cut else [part]

    def read(self, format: str) -> AIMessage:
        if not any(_NAME in part.extras for part in self._parts):
            return self._turn
        turn: AIMessage = _hinted(changed(self._turn, parts=self._parts), format=format)
        return turn

    def _pieces(self, part: Any, index: int) -> list[Part]:
        is_first = all(isinstance(before, Reasoning) for before in self._turn.parts[:index])
        think = leading_think(part.text, self._turn.finish_reason == "length") if is_first else None
        text = part.text[think.end :] if think else part.text
        calls = self._calls(text)
        if not (think or calls):
            return [part]
        pieces: list[Any] = []
        position = 0
        for block, call in calls:
            pieces += [Text(text[position : block.start])] if block.start > position else []
            pieces.append(call)
            position = block.end
        pieces += [Text(text[position:])] if text[position:] else []
        if think and think.body:
            pieces.insert(0, _hinted(Reasoning(think.body), spaces=think.spaces))
        elif think:
            pieces[:1] = [_hinted(pieces[0] if pieces else Text(""), no_thought=think.spaces)]
        heir = next((i for i, piece in enumerate(pieces) if type(piece) is Text), 0)
        pieces[heir] = changed(pieces[heir], extras={**part.extras, **pieces[heir].extras})
        return [_hinted(piece, text=index) for piece in pieces]

    def _calls(self, text: str) -> list[tuple[Tagged, ToolCall]]:
        """All of a text's calls or none, since results find theirs by position."""
        if "<tool_call>" not in text or self._turn.tool_calls:
            return []
        blocks = call_blocks(text)
        calls = [
            (block, _hinted(read[0], spaces=block.spaces, spelling=read[1]))
            for block in blocks or ()
            if (read := read_call_text(block.body) or read_tagged_call(block.body, self._declared))
        ]
        if blocks is None or len(calls) < len(blocks):
            self.has_unread_calls |= self._is_answered or self._is_record or bool(self._declared)
            return []
        is_expected = self._is_record or any(call.name in self._declared for _, call in calls)
        is_meant = is_expected and not any(_is_in_a_sentence(block, text) for block, _ in calls)
        return calls if self._is_answered or is_meant else []


def _is_in_a_sentence(block: Tagged, text: str) -> bool:
    before, after = block.spaces[0], block.spaces[3]
    is_last = "\n" in after or block.end == len(text) or text.startswith("<tool_call>", block.end)
    return not is_last or (text[: block.start].endswith(":") and "\n" not in before)


def _responses(message: Message) -> list[Tagged]:
    parts: Any = message.parts
    if message.role not in ("user", "tool") or len(parts) != 1 or not _is_plain(parts[0]):
        return []
    return [] if has_markup(message) else response_blocks(parts[0].text)


def _results(message: Message, format: str) -> list[Message]:
    """The first result has all else that the message had."""
    first, *others = _responses(message)
    parts = [changed(message.parts[0], text=first.body)]
    if isinstance(message, ToolMessage):
        head = changed(message, parts=parts)
    else:
        head = ToolMessage(parts, id=message.id, time=message.time, extras=message.extras)
        head = _hinted(head, speaker=message.name) if message.name else head
    return [
        _hinted(head, format=format, role=message.role, spaces=first.spaces, opens=True),
        *[
            _hinted(ToolMessage(block.body), format=format, role=message.role, spaces=block.spaces)
            for block in others
        ],
    ]


def write_markup(conversation: Conversation, context: WriteContext) -> Conversation:
    """What was read from this format's markup becomes that text again, with any edits."""
    for message in conversation.messages:
        if message.extras and _NAME in message.extras:
            break
    else:
        return conversation
    runs: list[list[Message]] = []
    for message in conversation.messages:
        hints = hints_of(message, _NAME)
        follows = runs and "role" in hints and "role" in hints_of(runs[-1][0], _NAME)
        if follows and not hints.get("opens") and hints["format"] == context.format:
            runs[-1].append(message)
        else:
            runs.append([message])
    return context.evolve(conversation, messages=[_as_it_was(run, context) for run in runs])


def _as_it_was(run: list[Message], context: WriteContext) -> Message:
    message = run[0]
    if hints_of(message, _NAME).get("format") != context.format:
        return message
    if isinstance(message, ToolMessage):
        return _joined_results(message, run, context)
    parts: list[Part] = []
    for index, group in groupby(message.parts, lambda part: hints_of(part, _NAME).get("text")):
        pieces = list(group)
        parts += pieces if index is None else [_joined_parts(pieces, context)]
    return context.evolve(message, parts=parts)


def _joined_parts(pieces: list[Any], context: WriteContext) -> Text:
    texts = []
    for piece in pieces:
        hints = hints_of(piece, _NAME)
        if "no_thought" in hints:
            texts.append(write_tagged("think", "", hints["no_thought"]))
        if isinstance(piece, ToolCall):
            body = write_call_text(piece, hints["spelling"], context)
            texts.append(write_tagged("tool_call", body, hints["spaces"]))
        else:
            context.take(piece)
            is_thought = isinstance(piece, Reasoning)
            texts.append(
                write_tagged("think", piece.text, hints["spaces"]) if is_thought else piece.text
            )
    heir = next((piece for piece in pieces if len(piece.extras) > 1), pieces[0])
    text = Text("".join(texts), extras={k: v for k, v in heir.extras.items() if k != _NAME})
    context.replace(heir, text)
    return text


def _joined_results(first: ToolMessage, results: list[Message], context: WriteContext) -> Message:
    hints = hints_of(first, _NAME)
    blocks = [
        write_tagged("tool_response", context.text(result), hints_of(result, _NAME)["spaces"])
        for result in results
    ]
    joined = first.with_text("".join(blocks))
    for old, new in zip(first.parts, joined.parts, strict=False):
        context.replace(old, new)
    message: Message
    if hints["role"] == "user":
        fields: dict[str, Any] = {"id": first.id, "time": first.time, "extras": first.extras}
        message = HumanMessage(joined.parts, name=hints.get("speaker"), **fields)
    else:
        message = joined
    context.replace(first, message)
    for result in results:
        context.take(result, "tool_call_id")
        if result is not first or message is not joined:
            context.omit(result, "is_error")
    return message
