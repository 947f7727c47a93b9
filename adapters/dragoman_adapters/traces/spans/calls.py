"""The observation that a span is read into, and helpers that both conventions use."""

from collections.abc import Sequence
from typing import Any

import attrs

from dragoman import (
    Message,
    Notice,
    Part,
    Tool,
)
from dragoman.toolkit import Fields, message_class, parsed, usual_role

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


# Each call repeats the history. To read it only once, keep the messages by their item's repr.
Memory = dict[str, list[Message]]


NO_ROLE = "a message was recorded without its role, and was read as the user's"


def role_of(word: str) -> str:
    """The canonical role that `word` stands for, or else `word` itself."""
    return ROLES.get(word) or usual_role(word) or word


def message_of(role: str, parts: Sequence[Part], **fields: Any) -> Message:
    role = role_of(role)
    return message_class(role)(parts, role=role, **fields)


def indexed(fields: Fields, prefix: str) -> list[tuple[int, Fields]]:
    """Take the keys `<prefix>.<number>.<rest>`: for each number, in order, an object of rests."""
    groups: dict[int, dict[str, Any]] = {}
    start, lead = len(prefix) + 1, prefix + "."
    keys = [key for key in fields.data if type(key) is str and key.startswith(lead)]
    if not keys:
        return []
    taken = []
    for key in keys:
        number, _, rest = key[start:].partition(".")
        if number.isdecimal() and len(number) < 10:
            groups.setdefault(int(number), {})[rest] = fields.data[key]
            taken.append(key)
    fields.ignore(*taken)
    return [(n, Fields(groups[n], fields, f"{prefix}.{n}")) for n in sorted(groups)]


def label(fields: Fields, *keys: str, kind: type = str) -> Any:
    """Take the first of `keys` that holds a `kind`. Bookkeeping of another type is no error."""
    for key in keys:
        if type(value := fields.data.get(key)) is kind:
            fields.ignore(key)
            return value
    return None


def definition(data: Any, owner: Fields) -> Tool | None:
    """A tool's definition, in whichever provider's spelling the instrumentation passed on."""
    data = parsed(data)
    if type(data) is not dict:
        return None
    function = Fields(data["function"] if type(data.get("function")) is dict else data, owner)
    if not (name := label(function, "name")):
        return None
    function.ignore("type")
    return Tool(
        name,
        description=label(function, "description"),
        parameters=label(function, "parameters", "input_schema", "inputSchema", kind=dict),
        strict=label(function, "strict", kind=bool),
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
