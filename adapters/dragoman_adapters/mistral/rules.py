"""Mistral's rules on turns and tools, as its own validator in mistral-common has them."""

from itertools import pairwise

from dragoman import (
    AIMessage,
    Conversation,
    Media,
    Message,
    Part,
    Reasoning,
    SystemMessage,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import extras_for, leftovers_of, steps, with_messages, without_nulls

from ..common.fine_tuning import TrainingRecord, by_shape, end_at, opens_with_user, results_or_end
from ..common.training import weight_of
from ..openai_chat import OpenAIChat
from . import spelling
from .messages import takes_media
from .settings import SETTINGS, own_model

_move_result_media = steps.move_result_media()
_drop_unheld = steps.drop_unheld()
_drop_empty = steps.drop_blank(text=False)
_drop_blank = steps.drop_blank()
_any_turn = steps.user_first(always=False)
_user_first = steps.user_first()
_user_last = steps.user_last()


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    is_own = context.format in part.extras
    if isinstance(part, Media):
        is_known = takes_media(part) or (is_own and context.checking)
        return is_known and (message.role == "user" or context.checking)
    if isinstance(part, Reasoning):
        is_wanted = bool(part.text and context.options["thinking"])
        is_spelt = is_own and (context.checking or context.hints(part).get("block"))
        return bool(is_spelt) or (is_wanted and message.role == "assistant")
    return bool(OpenAIChat.accepts(part, message, context))


def result_media(conversation: Conversation, context: WriteContext) -> Conversation:
    """Media can move to a user turn only if a stand-in reply may be put before that turn."""
    return _move_result_media(conversation, context) if context.repair else conversation


def held_parts(conversation: Conversation, context: WriteContext) -> Conversation:
    return conversation if context.checking else _drop_unheld(conversation, context)


def no_empty_turns(conversation: Conversation, context: WriteContext) -> Conversation:
    """A turn whose only text is empty is refused too, but blank text as such is no fault."""
    return (_drop_empty if context.checking else _drop_blank)(conversation, context)


def system_placement(conversation: Conversation, context: WriteContext) -> Conversation:
    """System text may follow the user, but neither the model nor a result."""
    front: list[Message] = []
    rest: list[Message] = []
    problem, remedy = "system text follows the model or a result", "move it to the front"
    for message in conversation.messages:
        if isinstance(message, SystemMessage) and (
            not rest
            or (
                isinstance(rest[-1], AIMessage | ToolMessage)
                and context.fault("system-misplaced", problem, remedy, message, at=message)
            )
        ):
            front.append(message)
        else:
            rest.append(message)
    return with_messages(conversation, front + rest, context)


def text_apart_from_calls(conversation: Conversation, context: WriteContext) -> Conversation:
    """Older models refuse a message with both. Newer ones take it, so it is no fault."""
    if context.native:
        return conversation
    messages: list[Message] = []
    for message in conversation.messages:
        calls = message.tool_calls if isinstance(message, AIMessage) else ()
        if calls and len(calls) < len(message.parts):
            said = [part for part in message.parts if not isinstance(part, ToolCall)]
            text = "older models refuse text beside calls, so each has a message of its own"
            context.note("change", "text-beside-calls", text, at=message)
            weight = without_nulls({"weight": weight_of(message)})
            called = AIMessage(calls, extras=extras_for(context.format, leftovers=weight))
            messages += [context.evolve(message, parts=said), called]
        else:
            messages.append(message)
    return with_messages(conversation, messages, context)


def reply_or_end(conversation: Conversation, context: WriteContext) -> Conversation:
    """The user may not follow a result, and a training record gets no stand-in between them."""
    turn = 0
    for index, (before, message) in enumerate(pairwise(conversation.messages)):
        if isinstance(before, AIMessage):
            turn = index
        elif turn and isinstance(before, ToolMessage) and message.role == "user":
            problem = "the user speaks straight after this turn's results"
            return end_at(conversation, turn, "reply-missing", problem, context)
    return conversation


def first_turn(conversation: Conversation, context: WriteContext) -> Conversation:
    """The model may speak first, but not alone, and calls in the first message aren't counted."""
    messages = conversation.messages
    if not messages:
        return _any_turn(conversation, context)
    first = messages[0]
    if isinstance(first, AIMessage) and (first.tool_calls or _is_prefix(first, context)):
        return _user_first(conversation, context)
    return conversation


def last_turn(conversation: Conversation, context: WriteContext) -> Conversation:
    """The model may speak last if it is to go on from there. A system message may stand alone."""
    messages = conversation.messages
    if len(messages) == 1 and isinstance(messages[0], SystemMessage):
        return conversation
    if messages and isinstance(messages[-1], AIMessage):
        is_continued = context.shape == "request" and conversation.metadata.get(
            "continue_final_message"
        )
        if is_continued or _is_prefix(messages[-1], context):
            return conversation
    return _user_last(conversation, context)


def _is_prefix(message: Message, context: WriteContext) -> bool:
    return bool(leftovers_of(message, context.format).get("prefix"))


def tool_schemas(conversation: Conversation, context: WriteContext) -> Conversation:
    """`parameters` is required, also of a tool that takes nothing."""
    if context.shape == "messages" or all(t.parameters is not None for t in conversation.tools):
        return conversation
    tools = list(conversation.tools)
    for index, tool in enumerate(tools):
        problem = f"the tool {tool.name!r} has no parameters"
        if tool.parameters is None and context.fault(
            "schema-missing", problem, "give it an empty schema", tool.name, at=tool
        ):
            tools[index] = context.evolve(tool, parameters={"type": "object", "properties": {}})
    return context.evolve(conversation, tools=tools)


STEPS = (
    # As the validator has it in its mode `finetuning`, which knows no documents.
    TrainingRecord(weights=True, media=("image", "audio")),
    steps.tolerated(steps.true_media_types()),
    spelling.known_fields,
    spelling.known_settings,
    own_model,
    SETTINGS,
    steps.known_roles(),
    by_shape(steps.pair_results(), results_or_end()),
    by_shape(result_media),
    held_parts,
    no_empty_turns,
    system_placement,
    text_apart_from_calls,
    by_shape(steps.reply_after_results("OK."), reply_or_end),
    by_shape(first_turn, opens_with_user(always=False)),
    by_shape(last_turn),
    steps.call_ids("a-zA-Z0-9", min_length=9, max_length=9),
    steps.tolerated(steps.choice_among_tools()),
    steps.tool_names("a-zA-Z0-9_-", max_length=64),
    tool_schemas,
)
