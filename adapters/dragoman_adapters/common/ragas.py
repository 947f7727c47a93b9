"""What ragas' neighbours know of it: the look of its messages, and how drop-ins build one."""

import json
from typing import Any

from dragoman import AIMessage, Message, Sample, ToolCall
from dragoman.toolkit import require

RAGAS_ADVICE = 'dragoman.convert(messages, to="ragas", objects=True) has no such limit'
RAGAS_CLASSES = {"user": "HumanMessage", "assistant": "AIMessage", "tool": "ToolMessage"}
RAGAS_TYPES = frozenset({"human", "ai", "tool"})

_KEYS = frozenset({"type", "content", "metadata", "tool_calls"})


def may_be_ragas(sample: Sample) -> bool:
    """LangChain has the same type words, but more keys, lists of blocks, and ids on its calls."""
    return (
        sample.keys <= _KEYS
        and sample.values("type") <= RAGAS_TYPES
        and sample.inner("tool_calls").keys <= {"name", "args"}
        and not any(type(item.get("content")) is list for item in sample.items)
    )


def ragas_object(message: Message, *, strict: bool = True, metadata: Any = None) -> Any:
    """If `strict`, broken arguments raise `json`'s own error. If not, they go under `_raw`."""
    ragas = require("ragas.messages", "ragas")
    fields = {"content": message.text, "metadata": metadata}
    if isinstance(message, AIMessage):
        fields["tool_calls"] = [
            {"name": call.name, "args": _arguments(call, strict)} for call in message.tool_calls
        ]
    given = {key: value for key, value in fields.items() if value is not None}
    return getattr(ragas, RAGAS_CLASSES[message.role])(**given)


def _arguments(call: ToolCall, strict: bool) -> Any:
    if strict and call.raw_arguments is not None:
        return json.loads(call.raw_arguments)
    return {"_raw": call.raw_arguments} if call.arguments is None else call.arguments
