"""The rules of Chat Completions that no step of the toolkit covers."""

from dragoman import Conversation, HumanMessage, Media, WriteContext

from .blocks import takes_media


def needs_content(conversation: Conversation, context: WriteContext) -> Conversation:
    """An assistant's message needs content, if only `""`, unless it has a call.

    Only a request in this format can break the rule, and the writer mends it.
    """
    if context.native:
        for message in conversation.messages:
            if not message.parts and context.hints(message).get("null"):
                problem = "this assistant turn has neither content nor a call"
                context.fault("empty-message", problem, "give it empty content", at=message)
    return conversation


def no_empty_call_list(conversation: Conversation, context: WriteContext) -> Conversation:
    """`tool_calls` may be absent but not empty. The writer mends it, as it does content."""
    if context.native:
        for message in conversation.messages:
            if context.hints(message).get("empty_calls") and not getattr(message, "tool_calls", ()):
                context.fault("empty-call-list", "tool_calls is empty", "remove it", at=message)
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
