"""LangChain's and LangGraph's live objects, in and out."""

from typing import Any

from dragoman.toolkit import attributes, require

from .forms import TYPE_OF_CLASS


def class_names(value: Any, package: str = "langchain_core") -> list[str]:
    """The names of an object's classes from `package`, the nearest first."""
    classes = type(value).__mro__
    return [cls.__name__ for cls in classes if cls.__module__.partition(".")[0] == package]


def type_of(value: Any) -> str | None:
    """The type of a live message's nearest class that is LangChain's own."""
    return next(filter(None, map(TYPE_OF_CLASS.get, class_names(value))), None)


def unpack(value: Any) -> Any:
    if kind := type_of(value):
        return {**attributes(value), "type": kind}
    names = [*class_names(value, "langgraph"), *class_names(value)]
    if "StateSnapshot" in names:
        return value._asdict()
    if "GraphOutput" in names:
        state = value.value if isinstance(value.value, dict) else attributes(value.value)
        return {**state, "__interrupt__": value.interrupts} if value.interrupts else state
    if "ChatPromptValue" in names:
        return value.messages
    return NotImplemented


def build(data: list[dict[str, Any]]) -> Any:
    load = require("langchain_core.messages", "langchain-core").messages_from_dict
    return load([_loadable(item) for item in data])


def _loadable(item: dict[str, Any]) -> dict[str, Any]:
    """Without what a round trip keeps but the classes refuse: nulls, and LangChain.js' types."""
    data = {key: value for key, value in item["data"].items() if value is not None}
    data.pop("type", None)
    kind = "chat" if item["type"] == "generic" else item["type"]
    return {"type": kind, "data": {"content": "", **data}}
