"""Where a saved list breaks LangChain's rules. The writer does the mending."""

from dragoman import Conversation, ToolCall, WriteContext

from .write_calls import is_misspelt


def loadable_arguments(conversation: Conversation, context: WriteContext) -> Conversation:
    """Only the wrapped form is written as it came, and only as data."""
    for message in conversation.messages if context.native and not context.objects else ():
        for part in message.parts if context.hints(message).get("wrapped") else ():
            if isinstance(part, ToolCall) and is_misspelt(part, context):
                problem = f"LangChain won't load the `args` of {part.name!r} as they are saved"
                remedy = "list the call with an object, or as invalid with its text"
                context.fault("arguments-illegal", problem, remedy, part.raw_arguments, at=part)
    return conversation
