"""A drop-in for `ragas.integrations.swarm.convert_to_ragas_messages`."""

from collections.abc import Iterable, Mapping
from typing import Any

import dragoman

from ..common import RAGAS_ADVICE, RAGAS_CLASSES, ragas_object


def convert_to_ragas_messages(messages: Iterable[Mapping[str, Any]]) -> list[Any]:
    """Convert Swarm's messages to ragas' own, one for one.

    Raises `KeyError` for a message without `role`, and `ValueError` for a role other than `user`,
    `assistant` and `tool`, for content that is no string, and for arguments that are no JSON
    object. `dragoman.convert(messages, to="ragas", objects=True)` takes all of those.
    """
    given = [_essentials(message, f"messages[{index}]") for index, message in enumerate(messages)]
    return [ragas_object(message) for message in dragoman.read(given, source="swarm").messages]


def _essentials(message: Mapping[str, Any], place: str) -> dict[str, Any]:
    """The keys that reach ragas. No other can make the reading fail."""
    role, text = message.get("role"), message.get("content")
    if role not in list(RAGAS_CLASSES):
        error = KeyError if role is None else ValueError
        raise error(f"{place}: ragas has no class for the role {role!r}; {RAGAS_ADVICE}")
    calls = []
    if role == "assistant":
        text = text or None
        calls = [
            {"function": {key: call["function"][key] for key in ("name", "arguments")}}
            for call in message.get("tool_calls") or ()
        ]
    elif "content" not in message:
        raise KeyError(f"{place}: expected the key 'content'")
    if not isinstance(text, str | None):
        raise ValueError(f"{place}: ragas takes only plain text as content; {RAGAS_ADVICE}")
    return {"role": role, "content": text, "tool_calls": calls}
