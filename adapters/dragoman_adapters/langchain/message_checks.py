"""What `convert_to_openai_messages` takes for a message, and the exception type for each refusal.

The adapter is more forgiving than LangChain's classes, so their demands are checked here.
"""

import contextlib
import json
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from .detect import KIND_OF_ROLE, KIND_OF_TYPE, dumped_type
from .forms import ROLE_KEY
from .objects import type_of

Data = dict[str, Any]

_LABEL = (str, type(None))
_ID_TYPES = frozenset({int, float, uuid.UUID})
_ROLES = {"human": "user", "ai": "assistant"}
# The field that a kind of message can't do without, and what its absence raises.
_VITAL = {"tool": ("tool_call_id", KeyError), "function": ("name", ValueError)}


class Given(NamedTuple):
    """The fields of a message that reach OpenAI."""

    place: str
    kind: str
    role: str
    content: str | list[Any]
    name: str | None
    id: str | None
    tool_call_id: str | None
    calls: list[Data]
    refusal: Any


def check_message(value: Any, place: str) -> Given:
    """Takes a message object, a dict, a `(role, content)` pair or a string."""
    if word := type_of(value):
        return _essentials(KIND_OF_TYPE[word], value.__dict__, place)
    fields = _as_dict(value, place)
    calls = [_standard(call, place) for call in fields.get("tool_calls") or ()]
    if (kind := KIND_OF_ROLE.get(role := fields["role"])) is None:
        raise ValueError(f"{place}: {role!r} is no role that LangChain knows")
    if kind in _VITAL and fields.get((vital := _VITAL[kind])[0]) is None:
        raise vital[1](f"{place}: a {kind}'s result must have a {vital[0]!r}")
    # LangChain takes any key that is no field for one of `additional_kwargs`.
    kwargs = {**fields, **fields.get("additional_kwargs", {})}
    if role == "developer":
        kwargs[ROLE_KEY] = role
    if kind == "ai" and not calls:
        calls = _from_raw_copies(fields.get("additional_kwargs", {}), place)
    content = _content(fields["content"], kind, place)
    fields |= {"content": content, "tool_calls": calls, "additional_kwargs": kwargs}
    return _essentials(kind, fields, place)


def _essentials(kind: str, fields: Mapping[str, Any], place: str) -> Given:
    if kind == "remove":
        raise ValueError(f"{place}: a RemoveMessage is an order to a graph, and no turn")
    kwargs = fields["additional_kwargs"]
    role = fields["role"] if kind == "chat" else _ROLES.get(kind, kind)
    if kind == "system" and not isinstance(role := kwargs.get(ROLE_KEY, role), str):
        raise TypeError(f"{place}: {role!r} under {ROLE_KEY} can't be a role")
    name, id = fields.get("name"), _id(fields.get("id"))
    call_id = _id(fields.get("tool_call_id")) if kind == "tool" else None
    if not (isinstance(name, _LABEL) and isinstance(id, _LABEL)):
        raise ValueError(f"{place}: expected strings as a message's name and id")
    calls = fields["tool_calls"] if kind == "ai" else []
    refusal = kwargs.get("refusal")
    return Given(place, kind, role, fields["content"], name, id, call_id, calls, refusal)


def _as_dict(value: Any, place: str) -> Data:
    """A new dict that has `role` and `content`."""
    match value:
        case str():
            return {"role": "human", "content": value}
        case {"kwargs": dict(kwargs)} if word := dumped_type(value):
            return _as_dict({"type": KIND_OF_TYPE[word], **kwargs}, place)
        case dict({"role": role, "content": content} | {"type": role, "content": content}):
            return {**value, "role": role, "content": content or ""}
        case dict():
            raise ValueError(f"{place}: expected a role and content, found the keys {list(value)}")
        case Sequence() if len(value) == 2:
            return {"role": value[0], "content": value[1]}
    error = ValueError if hasattr(value, "additional_kwargs") else NotImplementedError
    raise error(f"{place}: a {type(value).__name__} is no kind of message")


def _id(value: Any) -> Any:
    return str(value) if type(value) in _ID_TYPES else value


def _content(content: Any, kind: str, place: str) -> str | list[Any]:
    """A tool's result may be any value, which stands for its `str`."""
    if isinstance(content, str):
        return content
    if isinstance(content, list | tuple):
        if kind == "tool" or all(isinstance(item, str | dict) for item in content):
            return [item if isinstance(item, str | dict) else str(item) for item in content]
    elif kind == "tool":
        return str(content)
    raise ValueError(f"{place}: expected a string or a list of blocks as content")


def _standard(call: Data, place: str) -> Data:
    """A call in LangChain's form, from one in that form or in OpenAI's."""
    match call:
        case {"function": function}:
            given = function["arguments"]
            args = json.loads(given, strict=False) if isinstance(given, str) else given
            return _standard({"name": function["name"], "args": args, "id": call["id"]}, place)
        case {"name": _, "args": dict(), "id": _}:
            return call
        case {"name": name, "args": _, "id": _}:
            raise ValueError(f"{place}: the arguments of {name!r} are no JSON object")
    raise TypeError(f"{place}: expected a call with name, args and id, found {call!r}")


def _from_raw_copies(kwargs: Data, place: str) -> list[Data]:
    """Those that LangChain would hold invalid are left out."""
    calls = []
    for raw in kwargs.get("tool_calls") or ():
        with contextlib.suppress(KeyError, TypeError, ValueError):
            name, args = raw["function"]["name"], json.loads(raw["function"]["arguments"])
            calls.append({"name": name or "", "args": args or {}, "id": raw.get("id")})
    return [_standard(call, place) for call in calls]
