"""Runs one adapter's reader, and holds it to its contract."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._contract.adapter import Adapter
from .._contract.read_context import ReadContext
from .._contract.sample import Sample
from .._model.construct import changed
from .._model.errors import DragomanError, InvalidInputError, PluginError, one_line
from .._model.messages import Conversation, Message
from .._model.notes import Note, notices_from
from .._model.notices import Notice
from ..toolkit._markup import may_hold_markup, read_markup
from .result_names import add_names
from .schemas import unpadded_tools


def run_reader(
    adapter: Adapter, sample: Sample, nested: Callable[[Any, str | None], list[Conversation]]
) -> list[Conversation]:
    data = sample.data
    if type(data) is list and not data:
        return [Conversation(source=adapter.name)]
    context = ReadContext(adapter, nested, sample)
    found: list[tuple[Conversation, list[Note]]] = []
    try:
        for conversation in adapter.read(data, context):
            _check_type(conversation)
            found.append((conversation, context._notes))
            context._notes = []
        if found:
            found[-1][1].extend(context._notes)
            return [finished(each, notes, adapter, data) for each, notes in found]
    except (Exception, SystemExit) as error:
        raise blamed(adapter, error)  # noqa: B904
    raise InvalidInputError(f"this {adapter.name} document holds no conversation")


def blamed(adapter: Adapter, error: BaseException) -> DragomanError:
    """The error itself if it is dragoman's, and else one that names the adapter."""
    if isinstance(error, DragomanError):
        return error
    blame = PluginError(
        f"the adapter {adapter.name!r} failed to read this input ({one_line(error)}); "
        "report it to the adapter's authors"
    )
    blame.__cause__ = error
    return blame


def _check_type(conversation: object) -> None:
    if not isinstance(conversation, Conversation):
        raise TypeError(f"read must yield Conversation, not {type(conversation).__name__}")
    for cls in set(map(type, conversation.messages)):
        if not issubclass(cls, Message):
            raise TypeError(f"a Conversation holds Message, not {cls.__name__}")


def finished(
    conversation: Conversation, notes: list[Note], adapter: Adapter, data: Any = None
) -> Conversation:
    """`data` is the input. Without it markup stays text, as a live stream has passed it on."""
    notices = conversation.notices
    if notes:
        # Once for each spelling of a role is enough.
        once = {note.value if note.code == "role-respelt" else id(note): note for note in notes}
        notices = (*notices, *notices_from(list(once.values()), conversation))
    if "extras" in adapter.holds:  # Such a store says itself where its conversation came from.
        return changed(conversation, notices=notices)
    format = adapter.dialect_of or adapter.name
    messages = conversation.messages
    if data is not None and may_hold_markup(messages):
        messages, unread = read_markup(
            conversation, format, _is_record(conversation, adapter, data)
        )
        notices = (*notices, *[_calls_missing(messages, index) for index in unread])
    return changed(
        conversation,
        messages=add_names(messages, format),
        tools=conversation.tools and unpadded_tools(conversation.tools, format),
        notices=notices,
        source=adapter.name,
    )


def _is_record(conversation: Conversation, adapter: Adapter, data: Any) -> bool:
    """Whether this is a data set's record. A provider's has no settings, and ends in an answer."""
    if "record" in adapter.shapes:
        return True
    is_body = "settings" in adapter.holds and type(data) is dict and "messages" in data
    return is_body and not conversation.settings and conversation.messages[-1].role == "assistant"


def _calls_missing(messages: tuple[Message, ...], index: int) -> Notice:
    message = "a <tool_call> block is no JSON with a name and arguments, and was read as text"
    path, value = f"messages[{index}]", messages[index].text
    return Notice("calls-missing", kind="problem", path=path, message=message, value=value)
