"""OpenAI's Chat Completions, and the vendors that copy it.

Other adapters build on the names in `__all__`.
"""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import Fields, attributes, steps

from .._keywords import with_extra_body
from .blocks import BLOCK_TYPES, read_block, takes_media, write_block
from .calls import read_tool, write_tool
from .read import read_message
from .reasoning import REASONING_KEYS
from .request import KEYWORDS, read_request, write_request
from .response import read_response
from .rules import (
    is_legacy,
    known_blocks,
    media_from_the_user,
    needs_a_message,
    needs_content,
    no_empty_call_list,
    well_formed,
)
from .stream import read_stream
from .usual import read_usual, write_usual
from .write import write_message

__all__ = [
    "BLOCK_TYPES",
    "OpenAIChat",
    "read_block",
    "read_message",
    "read_tool",
    "write_block",
    "write_message",
    "write_tool",
]

_NAME = "a-zA-Z0-9_-"
_ROLES = frozenset({"system", "user", "assistant"})
_BODIES = frozenset({"content", "contents", "parts", "blocks", "tool_calls", "toolCalls"})
_ANSWER_KEYS = ("choices", "usage", "object")
_OWN_KEYS = frozenset(
    {"tool_call_id", "function_call", "refusal", "reasoning_content", "reasoning_details"}
)
_OWN_SETTINGS = frozenset(
    {"functions", "max_completion_tokens", "n", "reasoning_effort", "response_format", "seed"}
)


class OpenAIChat(dragoman.Adapter):
    name = "openai-chat"
    description = "OpenAI Chat Completions, and compatible vendors"
    shapes: tuple[str, ...] = ("request", "messages")
    holds: frozenset[str] = frozenset(
        {"system", "developer", "names", "tool-calls", "call-ids", "tools", "refusals"}
        | {"images", "audio", "documents", "filenames"}
    )
    options: dict[str, Any] = {"reasoning": ""}
    packages: tuple[str, ...] = ("openai", "litellm", "groq", "mistralai")
    generality = 100
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        steps.pair_results(),
        steps.move_result_media(),
        media_from_the_user,
        needs_content,
        no_empty_call_list,
        well_formed,
        known_blocks,
        needs_a_message,
        steps.call_ids(max_length=40, tolerated_length=64, exempt=is_legacy),
        steps.tool_names(_NAME, max_length=64),
        steps.speaker_names(_NAME, max_length=64),
    )

    def detect(self, sample: Sample) -> Match | None:
        if "choices" in sample.keys:
            choices = sample.inner("choices")
            if "delta" in choices.keys or (sample.top and "message" in choices.keys):
                return Match(Match.MARKED, "choices with a message or a delta")
        history = sample.history("messages")
        roles = history.values("role")
        if not roles:
            return Match(Match.PLAIN, "no messages") if history.data == [] else None
        if not history.keys.isdisjoint(_OWN_KEYS) or "function" in history.inner("tool_calls").keys:
            return Match(Match.LIKELY, "tool_calls, tool_call_id or other keys of its messages")
        if history.inner("content").values("type") & (BLOCK_TYPES - {"text", "thinking"}):
            return Match(Match.LIKELY, "its content blocks")
        if sample.top & _OWN_SETTINGS or "function" in sample.inner("tools").keys:
            return Match(Match.LIKELY, "its tool definitions or settings")
        if "content" in history.keys or "tool_calls" in history.keys or roles & _ROLES:
            return Match(Match.PLAIN, "messages with a role")
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        if type(record.get("role")) is str:  # A message of any format with roles.
            return record["role"] in ("assistant", "tool") or not _BODIES.isdisjoint(record)
        return record.get("object") == "chat.completion.chunk"

    def unpack(self, value: Any) -> Any:
        # The SDKs send only the fields that were set, and so do we.
        is_model = hasattr(value, "model_fields_set")
        return attributes(value, only_set=True, by_alias=True) if is_model else NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        if any(map(_is_chunk, data[:3] if type(data) is list else [data])):
            yield read_stream(context.each(data), context)
        elif type(data) is list:
            yield Conversation(self._read_history(data, context, ""))
        else:
            yield self._read_object(context.each(data)[0])

    def _read_object(self, body: Fields) -> Conversation:
        if body.data.get("messages") is None:
            if body.data.get("choices") is not None:
                return read_response(body)
            if body.data.get("role") is not None:
                return Conversation([self.read_message(body)])
        messages = self._read_history(body.need("messages", list), body, "messages")
        if not _has_answer(body.data):
            return read_request(body, messages)
        # A log of a request with its response.
        answer = {key: body.data[key] for key in _ANSWER_KEYS if key in body.data}
        body.ignore(*answer)
        messages += read_response(Fields(answer, body)).messages
        return read_request(body, messages, derived=True)

    def _read_history(
        self, items: list[Any], parent: Fields | ReadContext, key: str
    ) -> list[Message]:
        if type(self).read_message is not OpenAIChat.read_message:
            return [self.read_message(Fields(item, parent, key, i)) for i, item in enumerate(items)]
        format = self.dialect_of or self.name
        return [
            read_usual(item, format) or read_message(Fields(item, parent, key, index))
            for index, item in enumerate(items)
        ]

    def read_message(self, fields: Fields) -> Message:
        """Read one message of a request or a list. A dialect overrides this."""
        return read_message(fields)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if context.options.get("reasoning", "") not in ("", *REASONING_KEYS):
            raise dragoman.OptionError(f"the option 'reasoning' is one of {REASONING_KEYS}")
        messages = [self.write_message(message, context) for message in conversation.messages]
        if context.shape == "messages":
            return messages
        return write_request(conversation, messages, context)

    def write_message(self, message: Message, context: WriteContext) -> dict[str, Any]:
        """Write one message. A dialect overrides this."""
        return write_usual(message, context) or write_message(message, context)

    def build(self, data: Any, context: WriteContext) -> Any:
        return with_extra_body(data, KEYWORDS, context) if context.shape == "request" else data

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.ToolCall):
            return message.role == "assistant"
        if isinstance(part, dragoman.Media):
            return message.role == "user" and (context.format in part.extras or takes_media(part))
        if isinstance(part, dragoman.Reasoning):
            is_wanted = bool(part.text and context.options.get("reasoning"))
            return message.role == "assistant" and (context.format in part.extras or is_wanted)
        return super().accepts(part, message, context)


def _has_answer(body: dict[str, Any]) -> bool:
    """A data set's `choices` column holds something else."""
    choices = body.get("choices")
    first = choices[0] if type(choices) is list and choices else None
    return type(first) is dict and type(first.get("message")) is dict


def _is_chunk(item: Any) -> bool:
    choices = item.get("choices") if type(item) is dict else None
    if type(choices) is not list:
        return False
    deltas = [choice.get("delta") for choice in choices if type(choice) is dict]
    return item.get("object") == "chat.completion.chunk" or any(d is not None for d in deltas)


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [OpenAIChat()]
