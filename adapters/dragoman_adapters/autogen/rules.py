"""What AutoGen's messages must be like, and what they can hold."""

from dragoman import Adapter, AIMessage, Media, Message, Part, Reasoning, WriteContext
from dragoman.toolkit import steps

from .blocks import takes_media

STEPS = (
    steps.known_roles(),
    steps.pair_results(),
    steps.move_result_media(),
    steps.call_ids(),
    steps.speaker_names("a-zA-Z0-9_-", max_length=64),
)


def accepts(part: Part, message: Message, context: WriteContext) -> bool:
    if isinstance(part, Media):
        is_agent = context.shape == "chat" and message.role == "assistant"
        speaks = is_agent or message.role == "user"
        return speaks and takes_media(part, context)
    if isinstance(part, Reasoning):
        # Beside calls, `thought` is what the model said aloud.
        is_answer = isinstance(message, AIMessage) and not message.tool_calls
        return is_answer and bool(part.text)
    return Adapter.accepts(context.adapter, part, message, context)
