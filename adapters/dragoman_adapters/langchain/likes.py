"""Takes what LangChain takes for a message, and refuses the rest with the same exception types."""

import json
import uuid
from collections.abc import Sequence
from typing import Any

from .forms import KIND_OF_ROLE, KIND_OF_TYPE, ROLE_KEY, dumped_type
from .objects import type_of

_FIELDS = ("name", "id", "content", "role", "tool_call_id", "tool_calls", "additional_kwargs")


def fields_of(like: Any, place: str) -> dict[str, Any]:
    """The flat fields of a message object, a dict, a `(role, content)` pair or a string."""
    if word := type_of(like):
        return {key: getattr(like, key, None) for key in _FIELDS} | {"type": KIND_OF_TYPE[word]}
    if isinstance(like, str):
        return _made("human", like, {}, place)
    if isinstance(like, Sequence) and len(like) == 2:
        return _made(like[0], like[1], {}, place)
    if not isinstance(like, dict):
        error = ValueError if hasattr(like, "additional_kwargs") else NotImplementedError
        raise error(f"{place} is a {type(like).__name__}, which is no kind of message")
    if (word := dumped_type(like)) and isinstance(like.get("kwargs"), dict):
        like = {"type": KIND_OF_TYPE[word], **like["kwargs"]}
    rest = dict(like)
    key = "role" if "role" in rest else "type"
    if key not in rest or "content" not in rest:
        raise ValueError(f"{place} needs the keys 'role' and 'content', and has {list(like)}")
    return _made(rest.pop(key), rest.pop("content") or "", rest, place)


def _made(role: Any, content: Any, rest: dict[str, Any], place: str) -> dict[str, Any]:
    calls = rest.pop("tool_calls", None)
    calls = [_listed(call) for call in calls] if calls is not None else []
    if (kind := KIND_OF_ROLE.get(role)) is None:
        raise ValueError(f"{place} has the role {role!r}, which is none of {list(KIND_OF_ROLE)}")
    fields = {key: rest.pop(key, None) for key in ("name", "id", "tool_call_id")}
    kwargs = {**rest, **rest.get("additional_kwargs", {})}
    if role == "developer":
        kwargs[ROLE_KEY] = role
    if kind == "tool":
        if fields["tool_call_id"] is None:
            raise KeyError("tool_call_id")
        content = result_content(content)
    elif kind == "function" and fields["name"] is None:
        raise ValueError(f"{place} is a function's result, and needs its 'name'")
    elif kind == "ai":
        fields["tool_calls"] = calls or _parsed(kwargs.get("tool_calls") or ())
    for key in ("id", "tool_call_id"):
        if type(fields[key]) in (int, float, uuid.UUID):
            fields[key] = str(fields[key])
    content = list(content) if isinstance(content, tuple) else content
    items = content if isinstance(content, list) else [content]
    if isinstance(content, dict) or not all(isinstance(item, str | dict) for item in items):
        raise ValueError(f"the content of {place} is neither a string nor a list of blocks")
    return {**fields, "type": kind, "content": content, "additional_kwargs": kwargs}


def result_content(content: Any) -> Any:
    """LangChain's `ToolMessage` takes any value, by its `str`."""
    if isinstance(content, list | tuple):
        return [item if isinstance(item, str | dict) else str(item) for item in content]
    return content if isinstance(content, str) else str(content)


def _listed(call: dict[str, Any]) -> dict[str, Any]:
    if "function" in call:
        arguments = call["function"]["arguments"]
        if isinstance(arguments, str):
            arguments = json.loads(arguments, strict=False)
        call = {"name": call["function"]["name"], "args": arguments, "id": call["id"]}
    if missing := [key for key in ("name", "args", "id") if key not in call]:
        raise TypeError(f"a tool call needs the keys {missing}")
    if not isinstance(call["args"], dict):
        raise ValueError(f"the arguments of {call['name']!r} are no JSON object")
    return call


def _parsed(raw_calls: Any) -> list[dict[str, Any]]:
    """Raw copies stand in for missing calls, but for those that LangChain would hold invalid."""
    calls = []
    for raw in raw_calls:
        try:
            function = raw["function"]
            arguments = json.loads(function["arguments"]) or {}
            calls.append({"name": function["name"] or "", "args": arguments, "id": raw.get("id")})
        except (KeyError, TypeError, ValueError):
            continue
    return list(map(_listed, calls))
