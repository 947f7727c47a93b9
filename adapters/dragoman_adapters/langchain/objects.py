"""LangChain's and LangGraph's live objects, in and out."""

from functools import lru_cache
from typing import Any

from dragoman.toolkit import attributes, require

from .._values import without_nulls
from .forms import TYPE_OF_CLASS


@lru_cache(maxsize=256)
def _lineage(cls: type) -> tuple[tuple[str, ...], str | None]:
    packages = ("langchain_core", "langgraph")
    names = tuple(c.__name__ for c in cls.__mro__ if c.__module__.partition(".")[0] in packages)
    return names, next(filter(None, map(TYPE_OF_CLASS.get, names)), None)


def class_names(value: Any) -> tuple[str, ...]:
    """The names of an object's classes that are LangChain's or LangGraph's, the nearest first."""
    return _lineage(value.__class__)[0]


def type_of(value: Any) -> str | None:
    """The type of a live message's nearest class that is LangChain's own."""
    return _lineage(value.__class__)[1]


def unpack(value: Any) -> Any:
    names, kind = _lineage(value.__class__)
    if kind:
        # A subclass may have fields that it excludes from dumps.
        is_stock = (
            type(value).__module__.startswith("langchain_core.") and not value.__pydantic_extra__
        )
        return {**(vars(value) if is_stock else attributes(value)), "type": kind}
    if "StateSnapshot" in names or "CheckpointTuple" in names:
        return value._asdict()
    if "GraphOutput" in names:
        state = value.value if isinstance(value.value, dict) else attributes(value.value)
        return {**state, "__interrupt__": value.interrupts} if value.interrupts else state
    if "PromptValue" in names:
        return value.to_messages()
    return NotImplemented


def build(data: list[dict[str, Any]]) -> Any:
    load = require("langchain_core.messages", "langchain-core").messages_from_dict
    return load([_loadable(item) for item in data])


def _loadable(item: dict[str, Any]) -> dict[str, Any]:
    """Without what a round trip keeps but the classes refuse: nulls, and LangChain.js' types."""
    data = without_nulls(item["data"])
    data.pop("type", None)
    kind = "chat" if item["type"] == "generic" else item["type"]
    return {"type": kind, "data": {"content": "", **data}}
