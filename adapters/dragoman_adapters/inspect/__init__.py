"""Inspect's messages, samples and logs."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import dragoman
from dragoman import Conversation, Match, Message, Part, ReadContext, Sample, WriteContext
from dragoman.toolkit import class_names, require, steps, unpack_model

from ..common import EVALUATION_CODES, is_tool_listing
from .archive import read_archive
from .blocks import takes_media
from .logs import read_log, read_output, read_sample
from .read import read_message
from .write import write_log, write_message, write_sample

__all__ = ["Inspect"]

_KEYS = frozenset({"role", "messages", "input", "samples", "choices"})
_SOURCES = frozenset({"input", "generate", "operator"})
_CITED = frozenset({"url", "content", "document"})
_CLASSES = {
    "system": "ChatMessageSystem",
    "user": "ChatMessageUser",
    "assistant": "ChatMessageAssistant",
    "tool": "ChatMessageTool",
}
# The pairs of keys that only Inspect's blocks have.
_BLOCKS = {
    "reasoning": "redacted",
    "image": "detail",
    "audio": "format",
    "video": "format",
    "document": "mime_type",
    "tool_type": "result",
}


def _stays_server_call(call: dragoman.ServerToolCall, context: WriteContext) -> bool:
    return context.format in call.extras or is_tool_listing(call, context)


class Inspect(dragoman.Adapter):
    name = "inspect"
    description = "Inspect's messages, samples and logs"
    shapes: tuple[str, ...] = ("messages", "sample", "log")
    holds: frozenset[str] = frozenset(
        {"system", "ids", "tool-calls", "call-ids", "tool-errors", "reasoning", "refusals"}
        | {"citations", "images", "audio", "video", "documents", "filenames", "model"}
    )
    codes = {
        "answer-differs": ("problem", "A sample's output isn't the answer in its messages."),
        **EVALUATION_CODES,
    }
    packages: tuple[str, ...] = ("inspect_ai",)
    magic: tuple[bytes, ...] = (b"PK\x03\x04",)
    steps: tuple[Any, ...] = (
        steps.known_roles(),
        steps.server_calls(exempt=_stays_server_call),
        steps.drop_emptied(keep_questions=("sample", "log")),
        # A call without a result is something to score, and Inspect takes it.
        steps.pair_results(adjacent=False, unanswered="keep", orphans="keep"),
        steps.call_ids(),
    )

    def detect(self, sample: Sample) -> Match | None:
        if "inspect_ai" in sample.packages:
            return Match(Match.CERTAIN, "its classes")
        if "eval" in sample.top and {"task", "model"} <= sample.inner("eval").keys:
            return Match(Match.CERTAIN, "a log")
        if sample.keys.isdisjoint(_KEYS):
            return None
        top = sample.top
        if "epoch" in top and {"input", "target", "messages"} <= top:
            return Match(Match.CERTAIN, "a log's sample")
        if (
            "completion" in top
            and "choices" in top
            and "stop_reason" in sample.inner("choices").keys
        ):
            return Match(Match.CERTAIN, "a model's output")
        history = sample.history("messages" if "messages" in top else "input")
        match = _judge(history)
        return match if match and history.values("role") else None

    def unpack(self, value: Any) -> Any:
        classes = class_names(value)
        if "TaskState" in classes:
            known = {
                name: getattr(value, name) for name in ("epoch", "input", "messages", "metadata")
            }
            return {**known, "id": value.sample_id, "target": value.target.target}
        if "AgentState" in classes:
            return {"messages": value.messages}
        return NotImplemented if hasattr(value, "root") else unpack_model(value)

    def open(self, file: BinaryIO, max_bytes: int) -> Iterator[Any]:
        return read_archive(file, max_bytes)

    def read(self, data: Any, context: ReadContext) -> Iterator[Conversation]:
        items = context.each(data)
        if items[0].data.get("role") is not None or "content" in items[0].data:
            yield Conversation([read_message(item) for item in items])
            return
        for item in items:
            if item.data.get("eval") is not None:
                yield from read_log(item)
            elif item.data.get("messages") is None and item.data.get("input") is None:
                yield read_output(item)
            else:
                yield read_sample(item)

    def write(self, conversation: Conversation, context: WriteContext) -> Any:
        messages = [write_message(message, context) for message in conversation.messages]
        if context.shape == "messages":
            return messages
        sample = write_sample(conversation, messages, context)
        return sample if context.shape == "sample" else write_log(conversation, sample)

    def build(self, data: Any, context: WriteContext) -> Any:
        if context.shape == "messages":
            classes = require("inspect_ai.model", "inspect-ai")
            return [getattr(classes, _CLASSES[item["role"]])(**item) for item in data]
        logs = require("inspect_ai.log", "inspect-ai")
        return (logs.EvalSample if context.shape == "sample" else logs.EvalLog).model_validate(data)

    def accepts(self, part: Part, message: Message, context: WriteContext) -> bool:
        if isinstance(part, dragoman.Media):
            return self.name in part.extras or takes_media(part)
        return self.name in part.extras or super().accepts(part, message, context)


def _judge(history: Sample) -> Match | None:
    keys = history.keys
    function = _first_function(history) if "tool_calls" in keys else None
    if type(function) is str or ("function" in keys and history.values("function")):
        return Match(Match.MARKED, "a tool's name under 'function'")
    content = history.inner("content")
    if (blocks := content.keys) and not blocks.isdisjoint(map(_BLOCKS.get, blocks)):
        return Match(Match.MARKED, "its content blocks")
    if "refusal" in blocks and any(block.get("refusal") is True for block in content.items):
        return Match(Match.MARKED, "text that is marked as a refusal")
    if "citations" in blocks and content.inner("citations").values("type") & _CITED:
        return Match(Match.MARKED, "its citations")
    sources = history.values("source") if "source" in keys else None
    if sources and sources <= _SOURCES and function is None:
        return Match(Match.MARKED, "the sources input and generate")
    return None


def _first_function(history: Sample) -> Any:
    """One call shows how all are spelt, and a run may have thousands."""
    for message in history.items:
        if (calls := message.get("tool_calls")) and type(calls) is list and type(calls[0]) is dict:
            return calls[0].get("function")
    return None


@dragoman.hookimpl
def dragoman_get_adapters() -> list[dragoman.Adapter]:
    return [Inspect()]
