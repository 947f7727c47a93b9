"""The AI SDK's (npm: `ai`) model messages, UI messages, results and streams."""

from collections.abc import Iterator
from typing import Any

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import Fields, steps, unpack_model

from .read import read_messages, read_request
from .stream import is_chunk, read_result, read_stream
from .write import write_messages, write_request
from .write_ui import write_ui_messages

__all__ = ["VercelAI"]

_PLAIN_ROLES = frozenset({"system", "user", "assistant"})
_OWN_KEYS = frozenset({"toolCallId", "providerOptions", "approvalId"})
_UI_TYPES = frozenset({"step-start", "dynamic-tool", "source-url", "source-document"})


class VercelAI(dragoman.Adapter):
    name = "vercel-ai"
    description = "Vercel AI SDK's model messages, UI messages, results and streams"
    shapes: tuple[str, ...] = ("messages", "request", "ui")
    holds: frozenset[str] = frozenset(
        {"system", "tool-calls", "call-ids", "tool-errors", "reasoning", "signatures"}
        | {"images", "audio", "video", "documents", "filenames"}
    )
    packages: tuple[str, ...] = ("pydantic_ai",)  # It has classes for UI messages and their chunks.
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        steps.pair_results(),
        steps.move_result_media(),
        steps.call_ids(),
    )

    def detect(self, sample: Sample) -> Match | None:
        if "type" in sample.keys and not sample.top and any(map(is_chunk, sample.items[:8])):
            return Match(Match.MARKED, "its stream's chunks")
        if "steps" in sample.top and sample.inner("steps").keys >= {"content", "finishReason"}:
            return Match(Match.CERTAIN, "a result with steps")
        history = sample.history("prompt" if "prompt" in sample.top else "messages")
        if "role" not in history.keys:
            history = sample.history("messages")
        if "role" not in history.keys:
            return None
        if "toolInvocations" in history.keys or "experimental_attachments" in history.keys:
            return Match(Match.MARKED, "toolInvocations or attachments")
        if "parts" in history.keys:
            return _detect_ui(history.inner("parts"))
        blocks = history.inner("content")
        if blocks.keys & _OWN_KEYS or "providerOptions" in history.keys:
            return Match(Match.MARKED, "toolCallId or providerOptions")
        if "mediaType" in blocks.keys and blocks.keys & {"image", "data"}:
            return Match(Match.MARKED, "files with a mediaType")
        if not history.keys <= {"role", "content"} or not history.values("role") <= _PLAIN_ROLES:
            return None
        types = blocks.values("type")
        if not blocks.keys <= {"type", "text", "image"}:
            return None
        if ("image" in types and "image" in blocks.keys) or "reasoning" in types:
            return Match(Match.LIKELY, "its image or reasoning parts")
        if not sample.top & {"messages", "prompt"} and all(map(_is_plain, history.items)):
            return Match(Match.PLAIN, "messages with a role") if types <= {"text"} else None
        return None

    def is_fragment(self, record: dict[str, Any]) -> bool:
        return is_chunk(record, or_shared=True) and record.get("messages") is None

    def unpack(self, value: Any) -> Any:
        is_own = any(".ui.vercel_ai" in cls.__module__ for cls in type(value).__mro__)
        return unpack_model(value, by_alias=True) if is_own else NotImplemented

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if type(data) is dict and data.get("role") is None:
            read = read_request if data.get("steps") is None else read_result
            yield read(items[0])
        elif items[0].data.get("role") is None and any(is_chunk(i.data) for i in items[:8]):
            yield read_stream(items, context)
        else:
            messages, is_ui = read_messages(items)
            yield Conversation(messages, extras=Fields({}, context).extras(derived=is_ui))

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        if context.shape == "request":
            return write_request(conversation, context)
        write = write_ui_messages if context.shape == "ui" else write_messages
        return write(conversation.messages, context)

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Media):
            if message.role == "tool":
                return context.shape != "ui" and (part.data, part.url) != (None, None)
            return message.role in ("user", "assistant") and (part.data, part.url) != (None, None)
        if isinstance(part, dragoman.ServerToolCall | dragoman.ServerToolResult):
            return self.name in part.extras
        if isinstance(part, dragoman.Reasoning | dragoman.ToolCall):
            return message.role == "assistant"
        return super().accepts(part, message, context)

    def issuer(self, conversation: Conversation) -> str | None:
        return None  # Each is kept under its provider's name.


def _detect_ui(parts: Sample) -> Match | None:
    types = parts.values("type")
    if types & _UI_TYPES or any(kind.startswith(("tool-", "data-")) for kind in types):
        return Match(Match.MARKED, "the parts of UI messages")
    if "content" not in parts.keys and types & {"text", "reasoning", "file"}:
        return Match(Match.LIKELY, "parts with a type")
    return None


def _is_plain(message: dict[str, Any]) -> bool:
    content = message.get("content")
    return type(content) is str or (type(content) is list and message.get("role") != "system")


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [VercelAI()]
