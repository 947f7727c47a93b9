"""The forms that one message comes in, each opened to the same flat fields.

{"type", "data"}             messages_to_dict: the wrapped form, which is also the one written
{"lc", "id", "kwargs"}       dumpd
{"type", "content"}          model_dump, and live objects
{"role", "content"}, [role, content], text        the shorthands that LangChain takes
"""

from typing import Any

from dragoman import InvalidInputError, ReadContext
from dragoman.toolkit import Fields

from .detect import (
    KIND_OF_ROLE,
    KIND_OF_TYPE,
    dumped_type,
    is_pair,
    is_repr,
)

USUAL_TYPES = frozenset({"human", "ai", "system", "tool"})


ROLE_KEY = "__openai_role__"
WRAPPER = "(wrapper)"

_FIELDS = frozenset(
    """additional_kwargs artifact content id invalid_tool_calls name response_metadata status
    tool_call_id tool_calls usage_metadata""".split()
)

RESPONSE_KEY = "structured_response"


class Entry:
    """One message of the input. `type` is LangChain's word for its class."""

    __slots__ = ("body", "cut_off", "id", "kind", "type", "wrapped")

    def __init__(
        self, type: str, body: Fields, wrapped: bool = False, cut_off: bool = False
    ) -> None:
        self.type = type
        self.kind = KIND_OF_TYPE[type]
        self.body = body
        self.wrapped = wrapped
        self.cut_off = cut_off
        id = body.data.get("id")
        self.id = id if isinstance(id, str) else None


def open_entries(items: Any, context: ReadContext, path: str = "") -> list[Entry]:
    """The messages in a list, or the one message, found at `path`."""
    if type(items) is not list:
        return [_open(items, context, path, None)]
    return [_open(item, context, path, index) for index, item in enumerate(items)]


def entries_at(messages: Any, context: ReadContext, path: str) -> list[Entry]:
    """A graph takes one message in place of a list of them."""
    return open_entries([messages] if is_pair(messages) else messages, context, path)


def _open(item: Any, context: ReadContext, path: str, index: int | None) -> Entry:
    if type(item) is not dict:
        item = _spelt_out(item, path if index is None else f"{path}[{index}]")
    word = item.get("type") if type(item) is dict else None
    if type(word) is not str or word not in KIND_OF_TYPE or item.get("lc") is not None:
        outer = Fields(item, context, path, index)
        if item.get("lc") is not None:
            return _dumped(outer)
        if item.get("role") is not None:
            return _shorthand(outer, "role", path, index)
        word = outer.word("type", KIND_OF_TYPE)
        if word in ("user", "assistant", "developer"):
            return _shorthand(outer, "type", path, index)
        if word not in KIND_OF_TYPE:
            outer.fail(f"expected the type of a LangChain message, found {word!r}", "type")
    if item.get("data") is None or item.get("content") is not None:
        return Entry(word, Fields(_given(item), context, path, index))
    body = Fields(item["data"], Fields(item, context, path, index), "data")
    if len(item) > 2:
        body.leave(WRAPPER, {key: item[key] for key in item if key not in ("type", "data")})
    return Entry(word, body, True)


def _spelt_out(item: Any, path: str) -> Any:
    """The dict that a string or a pair stands for."""
    if is_repr(item):
        raise InvalidInputError(
            "this is a message's repr, which has lost its class; save messages with "
            "langchain_core's messages_to_dict or dumps, not with default=str",
            path=path,
        )
    if type(item) is str:
        return {"type": "human", "content": item}
    if is_pair(item):
        return {"role": item[0], "content": item[1]}
    if type(item) is list and len(item) == 2 and type(role := item[0]) is str:
        if role in KIND_OF_ROLE:
            raise InvalidInputError("expected a string or a list of blocks", path=f"{path}[1]")
        expected = f"expected one of the roles {', '.join(KIND_OF_ROLE)}, found {role!r}"
        raise InvalidInputError(expected, path=f"{path}[0]")
    return item


def _given(data: dict[str, Any]) -> dict[str, Any]:
    """Without nulls, but for a null `content`, which isn't the same as none."""
    given = data.copy()
    for key, value in data.items():
        if value is None and key != "content":
            del given[key]
    return given


def _dumped(outer: Fields) -> Entry:
    word = dumped_type(outer.data)
    kwargs = outer.need("kwargs", dict)
    if word is None and type(own := kwargs.get("type")) is str and own in KIND_OF_TYPE:
        word = own  # A subclass of the user's.
    if word is None:
        outer.fail(f"expected the path of a message class, found {outer.data.get('id')!r}", "id")
    body = Fields({"content": "", **_given(kwargs)}, outer, "kwargs")
    outer.ignore("lc", "type", "id")
    if rest := _given(outer.rest()):
        body.leave(WRAPPER, rest)
    return Entry(word, body)


def _shorthand(outer: Fields, key: str, path: str, index: int | None) -> Entry:
    """As in LangChain, keys that are no field of a message go to `additional_kwargs`."""
    role = outer.word(key, KIND_OF_ROLE)
    kind = KIND_OF_ROLE.get(role, "chat")
    given = _given(outer.data)
    data = {"content": "", **{name: given[name] for name in given if name in _FIELDS}}
    kwargs = dict(outer.take("additional_kwargs", dict) or {})
    outer.ignore(*_FIELDS)
    kwargs |= {name: given[name] for name in ("function_call",) if name in given}
    outer.ignore("function_call")
    outer.refuse_strays()
    for name, value in _given(outer.rest()).items():
        if kwargs.get(name) is None:
            kwargs[name] = value
        elif kwargs[name] != value:
            text = f"{name!r} has another value in additional_kwargs, which was read"
            outer.context.note("detail", "extras-dropped", text, {name: value})
    if role == "developer":
        kwargs[ROLE_KEY] = role
    elif kind == "chat":
        data["role"] = role
    return Entry(kind, Fields({**data, "additional_kwargs": kwargs}, outer.context, path, index))
