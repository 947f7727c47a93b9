"""The step that gives ids, and rewrites those that a target forbids."""

from collections import Counter

from ..._adapter import Step
from ..._messages import Conversation, Message, ToolMessage
from ..._node import Node
from ..._pairing import Place, call_at
from ..._parts import ToolCall
from ..._write_context import WriteContext
from ._edit import calls_in, with_messages
from ._spelling import Spelling


def call_ids(
    characters: str | None = None,
    *,
    max_length: int | None = None,
    min_length: int = 1,
    tolerated_length: int | None = None,
    unique: bool = False,
) -> Step:
    """Give every call a legal id, and its result the same one.

    `characters` is the inside of a regular expression's class, and has the letters and digits.
    Ids always differ within a turn, and with `unique` over the whole conversation.
    `tolerated_length` replaces `max_length` when checking, where reports on the limit conflict.
    """
    return _CallIds(
        Spelling(characters, max_length, min_length),
        Spelling(characters, tolerated_length or max_length, min_length),
        unique,
    )


class _CallIds:
    def __init__(self, written: Spelling, checked: Spelling, unique: bool) -> None:
        self._written = written
        self._checked = checked
        self._unique = unique

    def __call__(self, conversation: Conversation, context: WriteContext) -> Conversation:
        legal = (self._checked if context.checking else self._written).legal
        seen: set[str] = set()
        wrong: dict[Place, ToolCall] = {}
        last_turn = -1
        for place, call in calls_in(conversation.messages):
            if place[0] != last_turn and not self._unique:
                seen, last_turn = set(), place[0]
            if call.id and legal(call.id) and call.id not in seen:
                seen.add(call.id)
            elif call.id or not _is_own(call, context):
                wrong[place] = call
        return self._assign(conversation, wrong, context)

    def complete(self, conversation: Conversation, context: WriteContext) -> Conversation:
        """Give ids to the calls that were added to a native conversation, and change no other."""
        added = {
            place: call
            for place, call in calls_in(conversation.messages)
            if not call.id and not _is_own(call, context)
        }
        notes = context._ledger.notes
        notes[:] = [note for note in notes if note.code != "id-missing"]
        context.checking = False
        try:
            return self._assign(conversation, added, context, orphans=False)
        finally:
            context.checking = True

    def _assign(
        self,
        conversation: Conversation,
        wrong: dict[Place, ToolCall],
        context: WriteContext,
        orphans: bool = True,
    ) -> Conversation:
        messages = list(conversation.messages)
        pairs = context._pairs(conversation.messages)
        given: dict[Place, str] = {}
        if wrong:
            used, uses = _ids(messages), Counter[str]()
            for place, call in wrong.items():
                old = call.id or "call"
                uses[old] += 1
                # A legal id is here for being used twice, so its numbers start at 2.
                count = uses[old] + bool(call.id and self._written.legal(old))
                new = self._written.respell(
                    old if call.id else f"call_{count}", used, count if call.id else 1
                )
                used.add(new)
                if _mend_id(call, call.id, new, context):
                    given[place] = new
            for turn in dict.fromkeys(turn for turn, _ in given):
                parts = [
                    context.evolve(part, id=given[turn, i]) if (turn, i) in given else part
                    for i, part in enumerate(messages[turn].parts)
                ]
                messages[turn] = context.evolve(messages[turn], parts=parts)
        for index, result in enumerate(messages):
            if not isinstance(result, ToolMessage):
                continue
            if index in pairs:
                place = pairs[index]
                if place not in given and not result.tool_call_id and _is_own(result, context):
                    continue
                wanted = call_at(messages, place).id
                if result.tool_call_id != wanted and (
                    (place in given and (not result.tool_call_id or wrong[place].id))
                    or (wanted and _mend_id(result, result.tool_call_id, wanted, context))
                ):
                    messages[index] = context.evolve(result, tool_call_id=wanted)
            elif orphans and not _is_own(result, context):
                messages[index] = self._orphan(result, index, context)
        return with_messages(conversation, messages, context)

    def _orphan(self, result: ToolMessage, index: int, context: WriteContext) -> Message:
        old = result.tool_call_id
        if old and (self._checked if context.checking else self._written).legal(old):
            return result
        new = self._written.respell(f"{old or 'result'}_{index}", ())
        if _mend_id(result, old, new, context):
            return context.evolve(result, tool_call_id=new)
        return result


def _is_own(node: Node, context: WriteContext) -> bool:
    """Whether the format's own reader took this without an id, as in a legacy form."""
    return context.native and context.format in node.extras


def _mend_id(node: Node, old: str | None, new: str, context: WriteContext) -> bool:
    if not old:
        return context.fault("id-missing", "this needs an id", f"give it {new!r}", new, at=node)
    problem = f"the id {old!r} is illegal in {context.adapter.name}, or is used twice"
    value = {"old": old, "new": new}
    return context.fault("id-illegal", problem, f"rewrite it as {new!r}", value, at=node)


def _ids(messages: list[Message]) -> set[str]:
    results = [message.tool_call_id for message in messages if isinstance(message, ToolMessage)]
    return {id for id in (*results, *[call.id for _, call in calls_in(messages)]) if id}
