"""A filter for models that Ollama serves without separating their reasoning."""

import re

import attrs

import dragoman
from dragoman import AIMessage, Conversation, Message, Reasoning, Text

THINKING = re.compile(r"\s*<think>(.*?)</think>\s*", re.DOTALL)


def separate(message: Message) -> Message:
    first = message.parts[0] if isinstance(message, AIMessage) and message.parts else None
    if not isinstance(first, Text) or not (match := THINKING.match(first.text)):
        return message
    parts = Reasoning(match[1].strip()), Text(first.text[match.end() :])
    return attrs.evolve(message, parts=[*(part for part in parts if part.text), *message.parts[1:]])


def think_tags(conversation: Conversation) -> Conversation:
    return attrs.evolve(conversation, messages=map(separate, conversation.messages))


@dragoman.hookimpl
def dragoman_get_filters() -> list[dragoman.Filter]:
    description = "Turns a reply's opening <think> block into reasoning"
    return [dragoman.Filter("think-tags", think_tags, description=description)]
