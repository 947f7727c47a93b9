"""LangChain's and LangGraph's live objects, in and out."""

from functools import lru_cache
from typing import Any, NamedTuple

from dragoman import WriteContext
from dragoman.toolkit import attributes, require, without_nulls

from .detect import TYPE_OF_CLASS


class _Lineage(NamedTuple):
    names: tuple[str, ...]
    type: str | None
    is_stock: bool


@lru_cache(maxsize=256)
def _lineage(cls: type) -> _Lineage:
    packages = ("langchain_core", "langgraph")
    names = tuple(c.__name__ for c in cls.__mro__ if c.__module__.partition(".")[0] in packages)
    word = next(filter(None, map(TYPE_OF_CLASS.get, names)), None)
    return _Lineage(names, word, cls.__module__.startswith("langchain_core."))


def class_names(value: Any) -> tuple[str, ...]:
    """The names of an object's classes that are LangChain's or LangGraph's, the nearest first."""
    return _lineage(value.__class__).names


def type_of(value: Any) -> str | None:
    """The type of a live message's nearest class that is LangChain's own."""
    return _lineage(value.__class__).type


def unpack(value: Any) -> Any:
    names, word, is_stock = _lineage(value.__class__)
    if word:
        # A subclass may have fields that it excludes from dumps.
        fields = vars(value) if is_stock and not value.__pydantic_extra__ else attributes(value)
        return {**fields, "type": word}
    if "StateSnapshot" in names or "CheckpointTuple" in names:
        return value._asdict()
    if "GraphOutput" in names:
        state = value.value if isinstance(value.value, dict) else attributes(value.value)
        return {**state, "__interrupt__": value.interrupts} if value.interrupts else state
    if "PromptValue" in names:
        return value.to_messages()
    return NotImplemented


def build(data: list[dict[str, Any]], context: WriteContext) -> Any:
    load = require("langchain_core.messages", "langchain-core").messages_from_dict
    return load([_loadable(item) for item in data])


def _loadable(item: dict[str, Any]) -> dict[str, Any]:
    """Without what a round trip keeps but the classes refuse: nulls, and LangChain.js' types."""
    data = without_nulls(item["data"])
    data.pop("type", None)
    kind = "chat" if item["type"] == "generic" else item["type"]
    return {"type": kind, "data": {"content": "", **data}}
