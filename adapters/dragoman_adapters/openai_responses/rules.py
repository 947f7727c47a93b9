"""What the Responses API takes, and the steps that make a conversation fit."""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    ToolMessage,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import extras_without, leftovers_of, steps, with_messages

from ..common import is_continued, issuer_of
from ..openai_chat import budget_as_effort
from .content import takes_media
from .kinds import PLACEHOLDER_ID
from .messages import ENVELOPE
from .reasoning import takes_reasoning
from .settings import SETTINGS

N = TypeVar("N", Message, Part)

# What the SDKs add to an item or a block, or the service puts only in its output.
_NOT_INPUT = frozenset({"async_", "created_by", "parsed", "parsed_arguments", "provider_data"})
_ID_PREFIXES = {"function_call": "fc", "custom_tool_call": "ctc", ENVELOPE: "msg"}

_PAIRINGS = {
    (adjacent, keep): steps.pair_results(adjacent=adjacent, orphans="keep" if keep else "fault")
    for adjacent in (False, True)
    for keep in (False, True)
}


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    is_own = context.format in part.extras
    if isinstance(part, Media):
        return is_own or (message.role in ("user", "tool") and takes_media(part))
    if isinstance(part, Text | Refusal):
        return True
    if isinstance(part, Unknown):
        return part.format == context.format
    if isinstance(part, Reasoning):
        return message.role == "assistant" and takes_reasoning(part, context)
    return message.role == "assistant" and (is_own or isinstance(part, ToolCall))


def issuer(conversation: Conversation, format: str) -> str | None:
    model = conversation.settings and conversation.settings.model
    return issuer_of(model or leftovers_of(conversation, format).get("model"), "openai")


def results_follow_calls(conversation: Conversation, context: WriteContext) -> Conversation:
    """A result may stand anywhere after its call, and that call may be on the server."""
    keep = context.native and (
        is_continued(conversation, context)
        or any(_stands_alone(m, context) for m in conversation.messages)
    )
    return _PAIRINGS[not context.native, keep](conversation, context)


def _stands_alone(message: Message, context: WriteContext) -> bool:
    """A reference to a stored item, which may be a call; or an output that claims no call."""
    if isinstance(message, ToolMessage):
        return message.tool_call_id is None and "type" in context.hints(message)
    return any(
        isinstance(part, Unknown) and part.data.get("type") in (None, "item_reference")
        for part in message.parts
        if context.hints(part).get("item")
    )


def needs_input(conversation: Conversation, context: WriteContext) -> Conversation:
    """`input` may be empty only where the server has the rest."""
    messages = conversation.messages
    is_empty = all(context.hints(message).get("instructions") for message in messages)
    if is_empty and not is_continued(conversation, context):
        problem, text = "a request needs some input", "(The conversation starts here.)"
        if context.fault("no-messages", problem, "add a stand-in user turn", text, invasive=True):
            return context.evolve(conversation, messages=[*messages, HumanMessage(text)])
    return conversation


def text_types(conversation: Conversation, context: WriteContext) -> Conversation:
    """The model's text is `output_text`, and anyone else's `input_text`. The writer mends it."""
    for message in conversation.messages:
        for part in message.parts:
            if context.format not in part.extras:
                continue
            kind = context.hints(part).get("type")
            wanted = "output_text" if isinstance(message, AIMessage) else "input_text"
            if kind != wanted and kind in ("text", "input_text", "output_text"):
                problem = f"a block of the type {kind!r} is refused under the role {message.role!r}"
                context.fault("block-illegal", problem, f"make it {wanted!r}", kind, at=part)
    return conversation


def input_fields(conversation: Conversation, context: WriteContext) -> Conversation:
    """An item may have no field that the service doesn't know, and no id of another's making."""

    def cleaned(node: N) -> N:
        format = context.format
        if format not in node.extras:
            return node
        in_item = _refused(leftovers_of(node, format), context.hints(node).get("type"))
        if origin := leftovers_of(node, format, "provider_data"):
            in_item["provider_data"] = origin
        in_envelope = _refused(leftovers_of(node, format, ENVELOPE), ENVELOPE)
        if not (refused := in_item | in_envelope):
            return node
        if context.checking or any(value is not None for value in refused.values()):
            problem = f"the service refuses this item's {', '.join(map(repr, refused))}"
            if not context.fault("field-illegal", problem, "remove that", refused, at=node):
                return node
        extras = extras_without(format, node.extras, lambda key: key in in_item)
        extras = extras_without(format, extras, lambda key: key in in_envelope, ENVELOPE)
        node = context.evolve(node, extras=extras)
        return _as_foreign(node, context) if "provider_data" in refused else node

    def clean(message: Message) -> Message:
        parts = [cleaned(part) for part in message.parts]
        return cleaned(_with_parts(message, parts, context))

    return _each_message(conversation, clean, context)


def _refused(fields: Mapping[str, Any], kind: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if _is_refused(kind, key, value)}


def _is_refused(kind: Any, key: str, value: Any) -> bool:
    if key == "id" and type(value) is str:
        return value == PLACEHOLDER_ID or not value.startswith(_ID_PREFIXES.get(kind, ""))
    return key in _NOT_INPUT or (key == "status" and value is None and kind == "reasoning")


def _as_foreign(node: N, context: WriteContext) -> N:
    """What the Agents SDK got from another vendor's model only looks like one of these items."""
    if not isinstance(node, Part):
        return node
    if node.signature and node.signature.issuer != (context.options.get("issuer") or "openai"):
        node = context.evolve(node, signature=None)
    if isinstance(node, Reasoning) and not _stored_id(node, context):
        node = context.evolve(node, extras={})
    return node


def reasoning_leads(conversation: Conversation, context: WriteContext) -> Conversation:
    """Stored reasoning must be followed by the item that it led to."""

    def trimmed(message: Message) -> Message:
        parts = list(message.parts)
        while parts and type(last := parts[-1]) is Reasoning:
            problem = "this reasoning isn't followed by the item that it led to"
            if not str(_stored_id(last, context)).startswith("rs_") or not context.fault(
                "dangling-reasoning", problem, "remove it", last, at=last, invasive=True
            ):
                break
            context.discard(parts.pop())
        return _with_parts(message, parts, context)

    is_stored = leftovers_of(conversation, context.format).get("store") is not False
    if not is_stored or Reasoning not in context.kinds(conversation):
        return conversation
    return _each_message(conversation, trimmed, context)


def _stored_id(part: Part, context: WriteContext) -> Any:
    return leftovers_of(part, context.format).get("id")


def _with_parts(message: Message, parts: list[Part], context: WriteContext) -> Message:
    old = message.parts
    is_same = len(old) == len(parts) and all(a is b for a, b in zip(old, parts, strict=True))
    return message if is_same else context.evolve(message, parts=parts)


def _each_message(
    conversation: Conversation, change: Callable[[Message], Message], context: WriteContext
) -> Conversation:
    """Change the messages that came from this format: no other can break these rules."""
    format, messages = context.format, list(conversation.messages)
    for index, message in enumerate(messages):
        is_own = format in message.extras
        for part in message.parts:
            is_own = is_own or format in part.extras
        if is_own:
            messages[index] = change(message)
    return with_messages(conversation, messages, context)


HISTORY_STEPS = (steps.known_roles(), results_follow_calls, text_types)
STEPS = (
    steps.tolerated(steps.true_media_types()),
    *HISTORY_STEPS,
    input_fields,
    reasoning_leads,
    needs_input,
    steps.call_ids(max_length=64),
    steps.root_unions(),
    steps.object_properties(),
    steps.tolerated(steps.strict_schemas()),
    steps.tool_names("a-zA-Z0-9_-", max_length=64),
    steps.tolerated(steps.choice_among_tools()),  # A stored prompt may have the tools.
    budget_as_effort,
    SETTINGS,
)
