"""ERNIE's rules. Those on pairing always bind, and the service's own only what is to be sent."""

from dragoman import (
    Adapter,
    AIMessage,
    Conversation,
    Media,
    Message,
    Part,
    Reasoning,
    Step,
    SystemMessage,
    WriteContext,
)
from dragoman.toolkit import answered_calls, extras_for, leftovers_of, steps, with_messages

from .files import has_tag
from .settings import SETTINGS


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Reasoning):
        return isinstance(message, AIMessage) and bool(message.tool_calls)
    if isinstance(part, Media):
        return message.role == "user" and has_tag(part, context)
    return Adapter.accepts(context.adapter, part, message, context)


def in_requests(step: Step) -> Step:
    def guarded(conversation: Conversation, context: WriteContext) -> Conversation:
        return step(conversation, context) if context.shape == "request" else conversation

    return guarded


def for_sending(step: Step) -> Step:
    """A list of messages is a record of a run, unless `repair` asks for one that can be sent."""

    def guarded(conversation: Conversation, context: WriteContext) -> Conversation:
        is_sent = context.repair or context.shape == "request"
        return step(conversation, context) if is_sent else conversation

    return guarded


class OneCallATurn:
    """The format can't spell parallel calls, so a turn that was added to it is split as well."""

    _split = staticmethod(steps.one_call_a_turn())

    def __call__(self, conversation: Conversation, context: WriteContext) -> Conversation:
        if context.checking and conversation.source == context.format:
            return conversation
        return self._split(conversation, context)

    def complete(self, conversation: Conversation, context: WriteContext) -> Conversation:
        context.checking = False
        try:
            return self._split(conversation, context)
        finally:
            context.checking = True


def name_results(conversation: Conversation, context: WriteContext) -> Conversation:
    """A result's only link to its call is the name."""
    messages = list(conversation.messages)
    for index, call in answered_calls(messages).items():
        result = messages[index]
        if (had_none := context.hints(result).get("no_name")) or result.name != call.name:
            problem, remedy = "this result lacks its call's name", f"name it {call.name!r}"
            value = {"old": None if had_none else result.name, "new": call.name}
            if context.fault("name-illegal", problem, remedy, value, at=result):
                extras = result.extras
                if had_none:  # Its hints would have the name left out again.
                    leftovers = leftovers_of(result, context.format)
                    extras = extras_for(context.format, leftovers=leftovers)
                messages[index] = context.evolve(result, name=call.name, extras=extras)
    return with_messages(conversation, messages, context)


def system_apart(conversation: Conversation, context: WriteContext) -> Conversation:
    """System text is an argument of its own. The writer moves it there."""
    for message in conversation.messages:
        if not isinstance(message, SystemMessage):
            break
        if context.hints(message).get("among_turns"):
            problem, remedy = "ERNIE has no role 'system'", "move the text to `system`"
            context.fault("system-misplaced", problem, remedy, message, at=message)
    return conversation


def system_or_functions(conversation: Conversation, context: WriteContext) -> Conversation:
    """`system` can't be set together with `functions`."""
    system = [message for message in conversation.messages if isinstance(message, SystemMessage)]
    if not (conversation.tools and any(message.text for message in system)):
        return conversation
    problem = "ERNIE refuses system text together with functions"
    remedy = "put the text at the head of the first user turn"
    if not context.fault("system-misplaced", problem, remedy, system, at=system[0], invasive=True):
        return conversation
    # The repairs before this one have left a user turn first.
    first, *rest = [m for m in conversation.messages if not isinstance(m, SystemMessage)]
    parts = [part for message in (*system, first) for part in message.parts]
    return context.evolve(conversation, messages=[context.evolve(first, parts=parts), *rest])


STEPS: tuple[Step, ...] = (
    SETTINGS,
    steps.known_roles(),
    in_requests(system_apart),
    for_sending(steps.hoist_system()),
    steps.pair_results(),
    for_sending(steps.drop_unheld()),
    for_sending(steps.drop_blank(text=False)),
    # Before the split, whose unanswered calls it would join again.
    for_sending(steps.alternate()),
    OneCallATurn(),
    name_results,
    # Results stand in the user's places.
    for_sending(steps.reply_after_results("Understood.")),
    for_sending(steps.user_first()),
    for_sending(steps.user_last()),
    in_requests(system_or_functions),
    steps.tolerated(steps.choice_among_tools()),
    steps.tool_names(r"\s\S", first=r"\S"),
)
