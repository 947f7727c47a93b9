"""Runs one adapter's reader, and holds it to its contract."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs

from ._adapter import Adapter
from ._errors import DragomanError, InvalidInputError, PluginError, one_line
from ._messages import Conversation, Message
from ._notices import Notice
from ._paths import Note, paths_in
from ._read_context import ReadContext
from ._result_names import add_names


def run_reader(
    adapter: Adapter, data: Any, nested: Callable[[Any, str | None], list[Conversation]]
) -> list[Conversation]:
    if type(data) is list and not data:
        return [Conversation(source=adapter.name)]
    context = ReadContext(adapter.dialect_of or adapter.name, nested)
    found: list[tuple[Conversation, list[Note]]] = []
    try:
        for conversation in adapter.read(data, context):
            _check_type(conversation)
            found.append((conversation, context._notes))
            context._notes = []
        if found:
            found[-1][1].extend(context._notes)
            return [_finished(conversation, notes, adapter) for conversation, notes in found]
    except DragomanError:
        raise
    except (Exception, SystemExit) as error:
        raise PluginError(
            f"the adapter {adapter.name!r} failed to read this input ({one_line(error)}); "
            "report it to the adapter's authors"
        ) from error
    raise InvalidInputError(f"this {adapter.name} document holds no conversation")


def _check_type(conversation: object) -> None:
    if not isinstance(conversation, Conversation):
        raise TypeError(f"read must yield Conversation, not {type(conversation).__name__}")
    for message in conversation.messages:
        if not isinstance(message, Message):
            raise TypeError(f"a Conversation holds Message, not {type(message).__name__}")


def _finished(conversation: Conversation, notes: list[Note], adapter: Adapter) -> Conversation:
    notices: list[Notice] = list(conversation.notices)
    if notes:
        paths, respelt = paths_in(conversation), set()
        for note in notes:
            if note.code == "role-respelt":  # Once a spelling is enough.
                if note.value in respelt:
                    continue
                respelt.add(note.value)
            notices.append(note.notice(paths))
    if "extras" in adapter.holds:  # Such a store says itself where its conversation came from.
        return attrs.evolve(conversation, notices=notices)
    return Conversation(
        add_names(conversation.messages, adapter.dialect_of or adapter.name),
        tools=conversation.tools,
        metadata=conversation.metadata,
        extras=conversation.extras,
        notices=notices,
        source=adapter.name,
    )
