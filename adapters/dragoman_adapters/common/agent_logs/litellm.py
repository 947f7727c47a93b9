"""Replies as LiteLLM gives them: Chat Completions' messages, with Anthropic's thinking beside."""

import attrs

from dragoman import Message, Part, Reasoning
from dragoman.toolkit import Fields

from ...anthropic import read_block
from ...openai_chat import read_message
from .. import issuer_of, read_usage
from .thread import Reply

_FINISH_REASONS = ("stop", "length", "tool_calls", "content_filter")


def take_thinking(message: Fields, model: str | None) -> list[Part]:
    """The reasoning in `thinking_blocks`, or else in `reasoning_content`, which repeats them."""
    text, issuer = message.take("reasoning_content", str), issuer_of(model, "anthropic")
    blocks = [read_block(block, issuer) for block in message.each("thinking_blocks")]
    return blocks or ([Reasoning(text)] if text else [])


def read_chat_message(message: Fields, model: str | None = None) -> Message:
    """The message for what is left of this object, with its thinking first."""
    thinking = take_thinking(message, model)
    read = read_message(Fields(message.rest(), message))
    return attrs.evolve(read, parts=(*thinking, *read.parts)) if thinking else read


def describe_reply(reply: Reply, response: Fields) -> None:
    """Give the reply the id, model, usage and finish reason of a response of either OpenAI API."""
    reply.id = response.take("id", str)
    reply.model = response.take("model", str) or reply.model
    usage = response.child("usage")
    reply.usage = read_usage(usage, "prompt_tokens", "completion_tokens") or read_usage(
        usage, "input_tokens", "output_tokens"
    )
    for choice in response.each("choices")[:1]:
        if reason := choice.take("finish_reason", str):
            reply.finish_reason = reason if reason in _FINISH_REASONS else "other"
