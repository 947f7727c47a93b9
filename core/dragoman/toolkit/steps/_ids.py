"""The step that gives ids, and rewrites those that a target forbids."""

from collections.abc import Callable
from typing import Any

from ..._contract.adapter import Step
from ..._contract.write_context import WriteContext
from ..._model.messages import Conversation, Message, ToolMessage
from ..._model.node import Node
from ..._model.pairing import Place
from ..._model.parts import ToolCall
from ..._model.survey import Survey
from ._edit import with_changes
from ._spelling import NameRule

_Mend = Callable[..., bool]


def call_ids(
    characters: str | None = None,
    *,
    max_length: int | None = None,
    min_length: int = 1,
    tolerated_length: int | None = None,
    unique: bool = False,
    exempt: Callable[[Node, WriteContext], bool] | None = None,
) -> Step:
    """Give every call a legal id, and its result the same one.

    `characters` is the inside of a regular expression's class, and has the letters and digits.
    Ids always differ within a turn, and with `unique` over the whole conversation.
    `tolerated_length` replaces `max_length` when checking, where reports on the limit conflict.
    `exempt` says which calls and results need no id. By default they are those that the format's
    own reader took without one.
    """
    return _CallIds(
        NameRule(characters, max_length, min_length),
        NameRule(characters, tolerated_length or max_length, min_length),
        unique,
        exempt or _is_own,
    )


class _CallIds:
    def __init__(
        self,
        written: NameRule,
        checked: NameRule,
        unique: bool,
        exempt: Callable[[Node, WriteContext], bool],
    ) -> None:
        self._exempt = exempt
        self._written = written
        self._checked = checked
        self._unique = unique

    def __call__(self, conversation: Conversation, context: WriteContext) -> Conversation:
        legal = (self._checked if context.checking else self._written).legal
        seen: set[str] = set()
        wrong: dict[Place, ToolCall] = {}
        last_turn = -1
        for place, call in context.survey(conversation).calls.items():
            if not self._unique and place[0] != last_turn:
                seen, last_turn = set(), place[0]
            if call.id and call.id not in seen and legal(call.id):
                seen.add(call.id)
            elif call.id or not self._exempt(call, context):
                wrong[place] = call
        return self._assign(conversation, wrong, context)

    def complete(self, conversation: Conversation, context: WriteContext) -> Conversation:
        """Give ids to the calls that were added to a native conversation, and change no other."""
        added = {
            place: call
            for place, call in context.survey(conversation).calls.items()
            if not call.id and not _is_own(call, context)
        }
        return self._assign(conversation, added, context, completing=True)

    def _assign(
        self,
        conversation: Conversation,
        wrong: dict[Place, ToolCall],
        context: WriteContext,
        completing: bool = False,
    ) -> Conversation:
        survey, messages = context.survey(conversation), conversation.messages
        if not wrong and survey.in_order:
            return conversation
        exempt = _is_own if completing else self._exempt
        mend = _completer(context) if completing else context.fault
        mended = self._new_calls(wrong, survey, mend, context)
        changes: dict[int, Message] = {}
        for turn in {turn for turn, _ in mended}:
            parts = [mended.get((turn, i), part) for i, part in enumerate(messages[turn].parts)]
            changes[turn] = context.evolve(messages[turn], parts=parts)
        for index in survey.pairs if survey.in_order else range(len(messages)):
            result, place = messages[index], survey.pairs.get(index)
            if not isinstance(result, ToolMessage):
                continue
            if place is None:
                if not completing and not exempt(result, context):
                    changes[index] = self._orphan(result, index, context)
            elif place in mended:
                if result.tool_call_id and not wrong[place].id:
                    _mend_id(result, result.tool_call_id, mended[place].id or "", mend, context)
                changes[index] = context.evolve(result, tool_call_id=mended[place].id)
            elif not result.tool_call_id and not exempt(result, context):
                wanted = survey.calls[place].id
                if wanted and _mend_id(result, None, wanted, mend, context):
                    changes[index] = context.evolve(result, tool_call_id=wanted)
        conversation = with_changes(conversation, changes, context)
        if survey.in_order:  # Only ids differ, so the next step needn't walk it all again.
            survey.follow(conversation.messages, mended)
        return conversation

    def _new_calls(
        self, wrong: dict[Place, ToolCall], survey: Survey, mend: _Mend, context: WriteContext
    ) -> dict[Place, ToolCall]:
        used = {call.id or "" for call in survey.calls.values()}
        if not survey.in_order:
            used |= {m.tool_call_id or "" for m in survey.messages if isinstance(m, ToolMessage)}
        mended: dict[Place, ToolCall] = {}
        uses: dict[str, int] = {}
        for place, call in wrong.items():
            old = call.id or ""
            count = uses[old] = uses.get(old, 0) + 1
            if not old:
                new = self._written.respell(f"call_{count}", used)
            else:  # A legal id is here for being used twice, so its numbers start at 2.
                new = self._written.respell(old, used, count + bool(self._written.legal(old)))
            used.add(new)
            if _mend_id(call, old, new, mend, context):
                mended[place] = context.evolve(call, id=new)
        return mended

    def _orphan(self, result: ToolMessage, index: int, context: WriteContext) -> Message:
        old = result.tool_call_id
        if old and (self._checked if context.checking else self._written).legal(old):
            return result
        new = self._written.respell(f"{old or 'result'}_{index}", ())
        if _mend_id(result, old, new, context.fault, context):
            return context.evolve(result, tool_call_id=new)
        return result


def _is_own(node: Node, context: WriteContext) -> bool:
    """Whether the format's own reader took this without an id, as in a legacy form."""
    return context.native and context.format in node.extras


def _completer(context: WriteContext) -> _Mend:
    """Like `context.fault`, but it always mends."""

    def mend(code: str, problem: str, remedy: str, value: Any, *, at: Node) -> bool:
        context.note("change", code, f"{problem}; dragoman had to {remedy}", value, at=at)
        return True

    return mend


def _mend_id(node: Node, old: str | None, new: str, mend: _Mend, context: WriteContext) -> bool:
    if not old:
        return mend("id-missing", "this needs an id", f"give it {new!r}", new, at=node)
    problem = f"the id {old!r} is illegal in {context.adapter.name}, or is used twice"
    value = {"old": old, "new": new}
    return mend("id-illegal", problem, f"rewrite it as {new!r}", value, at=node)
