"""What Cohere takes, and the steps that make a conversation fit."""

from dragoman import (
    Conversation,
    Media,
    Message,
    Part,
    Reasoning,
    Refusal,
    Text,
    ToolCall,
    Unknown,
    WriteContext,
)
from dragoman.toolkit import media_text, steps

from .settings import SETTINGS


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        if part.kind != "image":
            is_text = media_text(part) is not None
            return is_text and message.role == "user" and context.shape == "request"
        is_sent = part.data is not None or (part.url or "").startswith(("http://", "https://"))
        return (is_sent and message.role == "user") or "block" in context.hints(part)
    if isinstance(part, Reasoning):
        return message.role == "assistant" and bool(part.text or context.checking)
    if isinstance(part, Unknown):
        return part.format == context.format
    return isinstance(part, Text | Refusal | ToolCall)


def allowed_tools(conversation: Conversation, context: WriteContext) -> Conversation:
    """The tool choice can't name tools, so only those that it allows are offered."""
    settings = conversation.settings
    if context.shape != "request" or not (settings and settings.allowed_tools):
        return conversation
    allowed = [tool for tool in conversation.tools if tool.name in settings.allowed_tools]
    if not allowed or context.checking:
        return conversation
    context.take(settings, "allowed_tools")
    for tool in conversation.tools:
        if tool.name not in settings.allowed_tools:
            message = f"tool_choice can't name a tool, so {tool.name!r} isn't offered"
            context.note("change", "tools-narrowed", message, tool, at=tool)
            context.discard(tool)
    return context.evolve(conversation, tools=allowed)


def parameters(conversation: Conversation, context: WriteContext) -> Conversation:
    """A definition needs a schema, and an empty one says the same as none."""
    empty = {"type": "object", "properties": {}}
    tools = [
        context.evolve(tool, parameters=dict(empty)) if tool.parameters is None else tool
        for tool in conversation.tools
    ]
    return context.evolve(conversation, tools=tools) if tools else conversation


STEPS = (
    steps.tolerated(steps.true_media_types()),
    steps.known_roles(),
    steps.server_calls(),
    steps.drop_emptied(),
    steps.pair_results(),
    steps.move_result_media(),
    steps.call_ids(),
    steps.root_unions(),
    steps.tool_names("a-zA-Z0-9_", first="a-zA-Z_"),
    steps.tolerated(steps.choice_among_tools()),
    allowed_tools,
    parameters,
    SETTINGS,
)
