"""A drop-in for `ragas.integrations.langgraph.convert_to_ragas_messages`."""

from collections.abc import Iterable
from typing import Any

import dragoman

from ..common import RAGAS_ADVICE, RAGAS_CLASSES, ragas_object
from .objects import class_names, type_of


def convert_to_ragas_messages(messages: Iterable[Any], metadata: bool = False) -> list[Any]:
    """Convert LangChain's message objects to ragas' own, and skip system messages.

    With `metadata`, each message's fields but its content go to its `metadata`.

    Raises `TypeError` for content that is no string, and `ValueError` for any other class than
    `HumanMessage`, `AIMessage` and `ToolMessage`, or for raw arguments that are no JSON object.
    """
    turns = {i: m for i, m in enumerate(messages) if "SystemMessage" not in class_names(m)}
    given = [_essentials(source, f"messages[{index}]") for index, source in turns.items()]
    read = dragoman.read(given, source="langchain").messages
    converted = []
    for source, message in zip(turns.values(), read, strict=True):
        fields, kwargs = dict(vars(source)), source.additional_kwargs
        del fields["content"]
        # Only raw copies could make the original raise, since it reads no other calls.
        turn = ragas_object(
            message, strict="tool_calls" in kwargs, metadata=fields if metadata else None
        )
        if turn.type == "ai" and not (turn.tool_calls or kwargs):
            turn.tool_calls = None  # Without kwargs, the original gives no empty list.
        converted.append(turn)
    return converted


def _essentials(source: Any, place: str) -> dict[str, Any]:
    """The fields that reach ragas. No other can make the reading fail."""
    names, own = class_names(source), type(source).__name__
    is_ai = "AIMessage" in names  # No other kind may be of a subclass.
    if not is_ai and not (names[:1] == (own,) and own in RAGAS_CLASSES.values()):
        raise ValueError(f"{place}: ragas has no class for a {own}; {RAGAS_ADVICE}")
    if not isinstance(source.content, str):
        raise TypeError(f"{place}: ragas takes only plain text as content; {RAGAS_ADVICE}")
    if not is_ai:
        return {"type": type_of(source), "content": source.content}
    raw = {"tool_calls": source.additional_kwargs.get("tool_calls")}
    listed = {"tool_calls": source.tool_calls, "invalid_tool_calls": source.invalid_tool_calls}
    turn = {"type": "ai", "content": source.content, "additional_kwargs": raw}
    return turn | listed if any(listed.values()) else turn
