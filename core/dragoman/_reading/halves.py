"""A record with two halves, such as a request and its response, is one conversation."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import attrs

from .._model.credentials import masked, without_credentials
from .._model.errors import DragomanError
from .._model.json_text import to_text
from .._model.marks import is_false
from .._model.messages import Conversation, Message, SystemMessage
from .._model.notices import Notice
from .._model.parts import ToolCall
from ..toolkit import extras_for, first_value
from .cells import HALVES, is_reference, unquoted
from .formats import Found
from .result_names import add_names
from .server_sent import events
from .text import is_event_stream

# A record without any of these keys needs no closer look.
_SIGNS = frozenset(
    {name for names in HALVES.values() for name in names}
    | {"answer", "choices", "content", "modelInput", "errorCode"}
)

# Some logs put a reply's keys beside those of its request.
_REPLY_KEYS = (
    *("choices", "object", "usage", "type", "role", "content"),
    *("stop_reason", "stop_sequence", "stop_details"),
)
_ERRORS = ("error", "error_str", "errorMessage", "error_message", "errorCode")
_NOTHING = ("None", "null", "NULL", "nan", "NaN", "{}", "[]")  # An empty cell, saved as text.
_STATUSES = ("status", "status_code", "statusCode", "response_status", "type")
# Vertex's batches put the whole reason in the status.
_is_failed = re.compile(
    r"(?i)(failure|failed|errored|error|expired|cancell?ed|bad request|[45]\d\d(\.0)?)($|: )"
).match
_OUTCOMES = ("response", "response_body", "result", "body", "output", "modelOutput")
_SAID = {
    "user": ("prompt", "user_prompt", "question", "query", "input", "inputText", "text"),
    "assistant": ("text", "content", "answer", "completion", "generation", "output", "object"),
}
_MESSAGE = re.compile(r"^messages\[(\d+)\]")


class Halves(NamedTuple):
    """`rest` is the record without its second half, `answer`, which stood under `second`."""

    rest: dict[str, Any]
    first: str
    second: str
    answer: Any


def halves_of(record: Any) -> Halves | None:
    """Goes by names alone. The second half may be missing if the record says that it failed."""
    if type(record) is not dict or _SIGNS.isdisjoint(record) or HALVES.keys().isdisjoint(record):
        return None
    if record.get("messages") and _has_reply_keys(record):
        reply = {key: record[key] for key in _REPLY_KEYS if key in record}
        rest = {key: value for key, value in record.items() if key not in reply}
        return Halves(rest, "messages", "", {**reply, "model": record.get("model")})
    if type(record.get("role")) is str and "content" in record:
        return None
    given = [first for first in HALVES if unquoted(record.get(first))]
    for first in given:
        names = HALVES[first]
        if "answer" in record and any(is_reference(key) and record[key] for key in record):
            names += ("answer",)  # Beside a reference, it is the model's own.
        for second in names:
            if unquoted(record.get(second)):
                rest = {key: value for key, value in record.items() if key != second}
                return Halves(rest, first, second, _parsed_stream(record[second]))
    for first in given:
        is_log = first == "modelInput" or not record.keys().isdisjoint(
            (*HALVES[first], "errorCode")
        )
        if is_log and failure_in(record):
            return Halves(record, first, "", None)
    return None


def are_texts(two: Halves | None) -> bool:
    """Whether both halves are text. Only a prompt counts, as an `input` may be a task's data."""
    if two is None or not two.second:
        return False
    half = two.rest[two.first]
    if two.first == "prompt":
        return type(half) is type(two.answer) is str
    half = unquoted(half)
    return type(half) is dict and type(first_value(_with_body(half), "prompt", "inputText")) is str


def _with_body(half: dict[str, Any]) -> dict[str, Any]:
    """A half with the keys of its HTTP body in that body's place."""
    for key, body in half.items():
        if type(body) is dict and "body" in str(key).lower():
            return {**{name: value for name, value in half.items() if name != key}, **body}
    return half


def _parsed_stream(answer: Any) -> Any:
    """A gateway logs a streamed reply as it was sent. Other text may start alike."""
    if type(answer) is str and is_event_stream(answer):
        with contextlib.suppress(DragomanError):
            return events(answer) or answer
    return answer


def _has_reply_keys(record: dict[str, Any]) -> bool:
    """A data set's column `choices` or `content` holds something else."""
    match record:
        case {"choices": [{"message": dict()}, *_]}:
            return True
        case {"content": list()}:
            return record.get("type") == "message" or record.get("stop_reason") is not None
    return False


def failure_in(record: Any, depth: int = 0) -> str | None:
    """Why a logged request failed, if the record says that it did."""
    if type(record) is not dict or depth > 3:
        return None
    for key in _ERRORS:
        if record.get(key) and not is_false(record[key]) and record[key] not in _NOTHING:
            return _reason(masked(unquoted(record[key])))
    for key in _OUTCOMES:
        if reason := failure_in(unquoted(record.get(key)), depth + 1):
            return reason
    for key in _STATUSES:
        status = unquoted(record.get(key))
        if _is_failed(str(status)):
            return f"its {key} is {status!r}"
        if key == "status" and type(status) is dict and status.get("code"):
            return _reason(masked(status))
    return None


def without_secrets(found: Found) -> Found:
    """A log is never written back as it was, so its credentials have nowhere to go."""
    given = found.conversation
    columns = {key: without_credentials(value) for key, value in given.metadata.items()}
    metadata, extras = without_credentials(columns), without_credentials(given.extras)
    if extras is given.extras and metadata == given.metadata:
        return found
    notice = Notice("credentials-dropped", kind="detail", message="a log's credentials aren't read")
    return found.changed(metadata=metadata, extras=extras, notices=(*given.notices, notice))


def failed(found: Found, reason: str) -> Found:
    return _noted(found, "stream-error", f"this request failed: {reason}")


def unread(found: Found, key: str) -> Found:
    return _noted(found, "content-missing", f"the column {key!r} holds no turn that can be read")


def _noted(found: Found, code: str, message: str) -> Found:
    notice = Notice(code, kind="problem", message=message)
    return found.changed(notices=(*found.conversation.notices, notice))


def _reason(error: Any) -> str:
    if type(error) is dict and (inner := first_value(error, "message", *_ERRORS)):
        return _reason(inner)
    return to_text(error)


def text_as_turns(half: Any, role: str) -> dict[str, Any] | None:
    """A record with `messages`, for a half that is text, or a function's arguments or result."""
    if type(half) is str:
        return {"messages": [{"role": role, "content": half}]}
    if type(half) is not dict:
        return None
    half = _with_body(half)
    for name in _SAID[role]:
        said = half.get(name)
        is_blocks = name == "content" and type(said) is list
        if said and (type(said) is dict if name == "object" else type(said) is str or is_blocks):
            rest = {key: value for key, value in half.items() if key != name}
            turns = [{"role": role, "content": said if is_blocks else to_text(said)}]
            for key in ("system", "system_prompt", "instructions") if role == "user" else ():
                if type(rest.get(key)) is str:
                    turns.insert(0, {"role": "system", "content": rest.pop(key)})
            return {**rest, "messages": turns}
    return None


def joined(asked: Conversation, answer: Conversation, name: str, format: str) -> Conversation:
    """`name` is the answer's column, and `format` the one that keeps the question's extras."""
    messages = add_names(_continued(asked.messages, answer.messages), format)
    shift = len(messages) - len(answer.messages)
    extras = {**answer.extras, **asked.extras}
    return attrs.evolve(
        asked,
        messages=messages,
        tools=asked.tools or answer.tools,
        settings=asked.settings or answer.settings,
        metadata=beside(asked.metadata, answer.metadata, name),
        notices=(*asked.notices, *[_shifted(notice, shift) for notice in answer.notices]),
        extras=extras_for(format, extras, hints={"derived": True}),
    )


def beside(outer: Mapping[str, Any], inner: Mapping[str, Any], key: str) -> dict[str, Any]:
    """Both sets of columns. An inner one gets a longer name where the outer has another value."""
    return {
        **outer,
        **{
            f"{key}.{name}" if outer.get(name, value) != value else name: value
            for name, value in inner.items()
        },
    }


def _continued(asked: Sequence[Message], answer: Sequence[Message]) -> tuple[Message, ...]:
    """An answer may repeat the question, as an agent's state does. A history may end with it."""
    ours, theirs = list(map(_gist, asked)), list(map(_gist, answer))
    if theirs and ours[-len(theirs) :] == theirs:
        return tuple(asked)
    opening = next((n for n, m in enumerate(asked) if type(m) is not SystemMessage), len(asked))
    turns = ours[opening:]
    for start in _starts(turns, theirs) if turns else ():
        if theirs[start : start + len(turns)] == turns:
            earlier = [m for m in answer[:start] if _gist(m) not in ours[:opening]]
            return (*asked[:opening], *earlier, *asked[opening:], *answer[start + len(turns) :])
    return (*asked, *answer)


def _starts(turns: list[Any], among: list[Any]) -> Iterator[int]:
    """Where these gists' roles and texts come in a row, last first. `str.find` is linear."""
    numbers: dict[Any, int] = {}
    needle, text = (
        "".join(f",{numbers.setdefault(gist[:2], len(numbers)):09}" for gist in reversed(gists))
        for gists in (turns, among)
    )
    at = -1
    while (at := text.find(needle, at + 1)) >= 0:
        yield len(among) - len(turns) - at // 10


def _gist(message: Message) -> tuple[Any, ...]:
    calls = [(part.name, part.arguments) for part in message.parts if type(part) is ToolCall]
    return message.role, message.text.strip(), calls


def _shifted(notice: Notice, shift: int) -> Notice:
    path = _MESSAGE.sub(lambda match: f"messages[{int(match[1]) + shift}]", notice.path)
    return attrs.evolve(notice, path=path)
