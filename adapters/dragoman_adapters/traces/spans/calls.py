"""The observation that a span is read into, and helpers that both conventions use."""

import marshal
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import attrs

from dragoman import (
    Message,
    Notice,
    Part,
    Tool,
)
from dragoman.toolkit import Fields, message_class, parse_if_text, usual_role

from ..observation import Observation
from .export import Span

ROLES = {
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai", "tool-call"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response"), "tool"),
    "system": "system",
    "developer": "developer",
}
FINISH_REASONS: dict[str, Any] = {
    **dict.fromkeys(("stop", "end_turn", "stop_sequence", "completed"), "stop"),
    **dict.fromkeys(("length", "max_tokens"), "length"),
    **dict.fromkeys(("tool_call", "tool_calls", "tool_use", "function_call"), "tool_calls"),
    "content_filter": "content_filter",
    "error": "error",
}


@attrs.define(eq=False, kw_only=True)
class Call(Observation):
    """An observation, with the span that it is read from."""

    span: Span
    # For each raw body that was read as messages, by its attribute: what else it held.
    settings: dict[str, dict[str, Any]] = attrs.Factory(dict)
    # The values of messages' keys that have no canonical home, in order.
    unread: dict[str, list[Any]] = attrs.Factory(dict)
    # The instrumentation records only a run's first request, so a missing one is no loss.
    omits_request: bool = False

    def leftovers(self, *, was_read: bool) -> dict[str, Any]:
        return self.span.unread(was_read=was_read)


# Each call repeats the history. To read it only once, keep the messages by `fingerprint`.
Memory = dict[bytes, list[Message]]


def fingerprint(data: Any) -> bytes:
    """Like `repr`, but faster. Versions after 2 would tell shared objects from equal ones."""
    return marshal.dumps(data, 2)


NO_ROLE = "a message was recorded without its role, and was read as the user's"


def role_of(word: str) -> str:
    """The canonical role that `word` stands for, or else `word` itself."""
    return ROLES.get(word) or usual_role(word) or word


def message_of(role: str, parts: Sequence[Part], **fields: Any) -> Message:
    role = role_of(role)
    return message_class(role)(parts, role=role, **fields)


def indexed(fields: Fields, prefix: str) -> list[tuple[int, Fields]]:
    """Take the keys `<prefix>.<number>.<rest>`: for each number, in order, an object of rests."""
    return [(n, Fields(item, fields, f"{prefix}.{n}")) for n, item in numbered(fields, prefix)]


def numbered(fields: Fields, prefix: str) -> list[tuple[int, dict[str, Any]]]:
    """The same as plain data."""
    taken, groups = _layout(tuple(data := fields.data), prefix)
    if not taken:
        return []
    fields.ignore(*taken)
    return [(number, {rest: data[key] for rest, key in keys}) for number, keys in groups]


_Group = tuple[int, list[tuple[str, str]]]


@lru_cache(maxsize=512)  # Most spans of an export have one of a few sets of keys.
def _layout(keys: tuple[Any, ...], prefix: str) -> tuple[list[str], list[_Group]]:
    """The numbered keys, and for each number its pairs of rest and key."""
    groups: dict[int, list[tuple[str, str]]] = {}
    lead, taken = prefix + ".", []
    for key in keys:
        if type(key) is str and key.startswith(lead):
            number, _, rest = key[len(lead) :].partition(".")
            if number.isdecimal() and len(number) < 10:
                groups.setdefault(int(number), []).append((rest, key))
                taken.append(key)
    return taken, sorted(groups.items())


def take_first(fields: Fields, *keys: str, kind: type = str) -> Any:
    """Take the first of `keys` that holds a `kind`. Bookkeeping of another type is no error."""
    for key in keys:
        if type(value := fields.data.get(key)) is kind:
            fields.ignore(key)
            return value
    return None


def definition(data: Any, owner: Fields) -> Tool | None:
    """A tool's definition, in whichever provider's spelling the instrumentation passed on."""
    data = parse_if_text(data)
    if type(data) is not dict:
        return None
    function = Fields(data["function"] if type(data.get("function")) is dict else data, owner)
    if not (name := take_first(function, "name")):
        return None
    function.ignore("type")
    return Tool(
        name,
        description=take_first(function, "description"),
        parameters=take_first(function, "parameters", "input_schema", "inputSchema", kind=dict),
        strict=take_first(function, "strict", kind=bool),
        extras=function.extras(function.rest()),
    )


def first_choice(call: Call) -> None:
    if others := call.output[1:]:
        value = [[attrs.asdict(part, filter=is_set) for part in other.parts] for other in others]
        text = "only the first choice was read"
        call.notices.append(Notice("choices-dropped", kind="content", message=text, value=value))
        del call.output[1:]


def is_set(field: "attrs.Attribute[Any]", value: Any) -> bool:
    return field.name != "extras" and value not in (None, ())
