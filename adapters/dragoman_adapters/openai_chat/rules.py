"""What Chat Completions takes."""

from typing import Any

from dragoman import (
    Adapter,
    Conversation,
    HumanMessage,
    Media,
    Message,
    Part,
    Reasoning,
    ToolCall,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import steps

from ..common import issuer_of
from ..common.fine_tuning import TrainingRecord, by_shape, results_or_end
from .blocks import takes_media
from .settings import SETTINGS, budget_as_effort
from .signatures import packed_id

_NAME = "a-zA-Z0-9_-"
_LONGEST_ID = 64
_choice_among_tools = steps.choice_among_tools()


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, ToolCall):
        return message.role == "assistant"
    if isinstance(part, Media):
        return message.role == "user" and (context.format in part.extras or takes_media(part))
    if isinstance(part, Reasoning):
        is_wanted = bool(part.text and context.options.get("reasoning"))
        return message.role == "assistant" and (context.format in part.extras or is_wanted)
    return Adapter.accepts(context.adapter, part, message, context)


def needs_content(conversation: Conversation, context: WriteContext) -> Conversation:
    """An assistant's message needs content, if only `""`, unless it has a call.

    Only a request in this format can break the rule, and the writer mends it.
    """
    if context.native:
        for message in conversation.messages:
            hints = context.hints(message)
            if not message.parts and hints.get("null") and not hints.get("continued"):
                problem = "this assistant turn has neither content nor a call"
                context.fault("empty-message", problem, "give it empty content", at=message)
    return conversation


def no_empty_call_list(conversation: Conversation, context: WriteContext) -> Conversation:
    """`tool_calls` may be absent but not empty. The writer mends it, as it does content."""
    if context.native:
        for message in conversation.messages:
            if context.hints(message).get("empty_calls") and not getattr(message, "tool_calls", ()):
                context.fault("field-illegal", "tool_calls is empty", "remove it", at=message)
    return conversation


def media_from_the_user(conversation: Conversation, context: WriteContext) -> Conversation:
    """Only the user's messages hold media blocks. From elsewhere, the writer takes no others."""
    if not context.native or Media not in context.kinds(conversation):
        return conversation
    problem = "only the user's messages may hold media"
    messages = []
    for message in conversation.messages:
        parts = [
            part
            for part in message.parts
            if not isinstance(part, Media)
            or message.role == "user"
            or (message.role == "tool" and context.checking and takes_media(part))  # Moved instead.
            or context.hints(part).get("key") == "audio"
            or not context.fault("media-illegal", problem, "remove it", part.kind, at=part)
        ]
        is_same = len(parts) == len(message.parts)
        messages.append(message if is_same else context.evolve(message, parts=parts))
    return context.evolve(conversation, messages=messages)


def well_formed(conversation: Conversation, context: WriteContext) -> Conversation:
    """Spellings that are read and that come back, but that the service refuses."""
    for message in conversation.messages if context.native else ():
        for node in (message, *message.parts):
            hints = context.hints(node)
            is_call = isinstance(node, ToolCall)
            if hints.get("parsed") or hints.get("lacking"):
                what = "its arguments as text, and its type" if is_call else "text as its content"
                problem = f"a {'call' if is_call else 'message'} needs {what}"
                context.fault("field-illegal", problem, "write it so", at=node)
            if isinstance(node, ToolCall) and len(packed_id(node, context) or "") > _LONGEST_ID:
                problem = "this call's id is too long, since a signature is packed into it"
                context.fault("id-illegal", problem, "unpack it", node.id, at=node)
    return conversation


def known_blocks(conversation: Conversation, context: WriteContext) -> Conversation:
    """A block that the reader doesn't know is one that the service doesn't."""
    if not context.native or Unknown not in context.kinds(conversation):
        return conversation
    problem = f"{context.adapter.name} has no such block"
    messages = [
        context.evolve(
            message,
            parts=[
                part
                for part in message.parts
                if not isinstance(part, Unknown)
                or context.hints(part).get("key")
                or not context.fault(
                    "block-refused", problem, "remove it", part, at=part, invasive=True
                )
            ],
        )
        for message in conversation.messages
    ]
    return context.evolve(conversation, messages=messages)


def is_legacy(node: Any, context: WriteContext) -> bool:
    """`function_call` and the role `function` have no ids."""
    return context.native and bool(context.hints(node).get("legacy"))


def needs_a_message(conversation: Conversation, context: WriteContext) -> Conversation:
    """`messages` may not be empty. System messages alone are enough."""
    problem, text = (
        f"{context.adapter.name} needs at least one message",
        "(The conversation starts here.)",
    )
    if not conversation.messages and context.fault(
        "no-messages", problem, "add a stand-in user turn", text, invasive=True
    ):
        return context.evolve(conversation, messages=[HumanMessage(text)])
    return conversation


def choice_among_tools(conversation: Conversation, context: WriteContext) -> Conversation:
    """Other makers' services, such as Mistral's, take a tool choice without tools."""
    model = conversation.settings and conversation.settings.model
    if context.native and issuer_of(model, "openai") != "openai":
        return conversation
    return _choice_among_tools(conversation, context)


STEPS = (
    # OpenAI's API specification, `FineTuneChatRequestInput`: text and images, and weights of 0 or
    # 1. Its guide "Direct preference optimization" allows only text in a pair.
    TrainingRecord(weights=True, parallel_calls=True, media=("image",)),
    steps.tolerated(steps.true_media_types()),
    SETTINGS,
    budget_as_effort,
    steps.known_roles(),
    by_shape(steps.pair_results(), results_or_end()),
    steps.move_result_media(),
    media_from_the_user,
    needs_content,
    no_empty_call_list,
    well_formed,
    known_blocks,
    needs_a_message,
    steps.call_ids(max_length=40, tolerated_length=_LONGEST_ID, exempt=is_legacy),
    steps.root_unions(),
    steps.object_properties(),
    steps.tolerated(steps.strict_schemas()),
    choice_among_tools,
    steps.tool_names(_NAME, max_length=64),
    steps.speaker_names(_NAME, max_length=64),
)
