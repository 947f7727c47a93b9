"""A drop-in for `ragas.integrations.swarm.convert_to_ragas_messages`."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import dragoman
from dragoman.toolkit import require

_CLASSES = {"assistant": "AIMessage", "user": "HumanMessage", "tool": "ToolMessage"}


def convert_to_ragas_messages(messages: Iterable[Mapping[str, Any]]) -> list[Any]:
    """Convert Swarm's messages to ragas' own, one for one.

    Raises `KeyError` for a message without `role`, and `ValueError` for a role other than `user`,
    `assistant` and `tool`, for content that is no string, and for arguments that are no JSON
    object. `dragoman.convert(messages, to="ragas", objects=True)` takes all of those.
    """
    ragas = require("ragas.messages", "ragas")
    given = [_essentials(message, index) for index, message in enumerate(messages)]
    converted = []
    for message in dragoman.read(given, source="swarm").messages:
        fields: dict[str, Any] = {"content": message.text}
        if isinstance(message, dragoman.AIMessage):
            fields["tool_calls"] = [
                ragas.ToolCall(name=call.name, args=_arguments(call)) for call in message.tool_calls
            ]
        converted.append(getattr(ragas, _CLASSES[message.role])(**fields))
    return converted


def _essentials(message: Mapping[str, Any], index: int) -> dict[str, Any]:
    """What the original looks at. It takes a message whatever else that holds."""
    role = message.get("role")
    if role is None:
        raise KeyError(f"message {index} has no 'role'")
    if not isinstance(role, str) or role not in _CLASSES:
        raise ValueError(
            f"message {index} has the role {role!r}, which is none of {list(_CLASSES)}; "
            "dragoman.convert takes any role"
        )
    content = (message.get("content") or "") if role == "assistant" else message["content"]
    if not isinstance(content, str | None):
        raise ValueError(
            f"the content of message {index} is a {type(content).__name__} and not a string; "
            "dragoman.convert takes lists of blocks"
        )
    essentials: dict[str, Any] = {"role": role, "content": content}
    if role == "assistant":
        essentials["tool_calls"] = [
            {"function": {key: call["function"][key] for key in ("name", "arguments")}}
            for call in message.get("tool_calls") or ()
        ]
    return essentials


def _arguments(call: dragoman.ToolCall) -> Any:
    """Broken text raises what it does in the original."""
    return call.arguments if call.raw_arguments is None else json.loads(call.raw_arguments)
