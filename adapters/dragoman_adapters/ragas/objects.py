"""ragas' live objects, both ways."""

from typing import Any

from dragoman import WriteContext
from dragoman.toolkit import require

_CLASSES = {"human": "HumanMessage", "ai": "AIMessage", "tool": "ToolMessage"}


def unpack(value: Any) -> Any:
    samples = getattr(value, "samples", None)
    return samples if isinstance(samples, list) else NotImplemented


def build(data: Any, context: WriteContext) -> Any:
    if context.shape != "messages" and type(data["user_input"]) is str:
        return require("ragas.dataset_schema", "ragas").SingleTurnSample(**data)
    classes = require("ragas.messages", "ragas")
    items = data["user_input"] if context.shape == "sample" else data
    messages = [getattr(classes, _CLASSES[item["type"]])(**item) for item in items]
    if context.shape == "messages":
        return messages
    sample = require("ragas.dataset_schema", "ragas").MultiTurnSample
    return sample(**{**data, "user_input": messages})
