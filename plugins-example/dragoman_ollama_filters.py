"""A filter for models that Ollama serves without separating their reasoning."""

import attrs

import dragoman
from dragoman import Conversation, Message, Part, Reasoning, toolkit


def untagged(part: Part) -> Part:
    """dragoman reads a `<think>` block as reasoning, with hints that write the tags back."""
    is_tagged = toolkit.hints_of(part, "markup")
    return Reasoning(part.text) if is_tagged and isinstance(part, Reasoning) else part


def separate(message: Message) -> Message:
    return attrs.evolve(message, parts=map(untagged, message.parts))


def think_tags(conversation: Conversation) -> Conversation:
    return attrs.evolve(conversation, messages=map(separate, conversation.messages))


@dragoman.hookimpl
def dragoman_get_filters() -> list[dragoman.Filter]:
    description = "Writes a reply's opening <think> block as reasoning, not as text"
    return [dragoman.Filter("think-tags", think_tags, description=description)]
