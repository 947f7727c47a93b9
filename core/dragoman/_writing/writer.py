"""Takes a conversation through a target's steps and its writer."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from .._contract.adapter import Adapter
from .._contract.options import options_for
from .._contract.write_context import WriteContext
from .._model.errors import DragomanError, InvalidInputError, LossError, PluginError, one_line
from .._model.events import StreamError
from .._model.messages import Conversation
from .._model.node import NOTHING
from .._model.notes import notices_from
from .._model.notices import Notice
from .._reading.to_json import plain
from .accounting import notes_for
from .conversion import Conversion, Pending
from .encoding import Encoding
from .grammar import events_of
from .object_losses import report_ignored
from .options import WriteOptions
from .prepare import as_sent, prepared
from .repairs import repaired
from .replies import REPLY_SHAPES, Reply, Request, last_turn
from .settings import with_settings


def write(
    conversation: Conversation, chosen: WriteOptions, source: str | None, kept: Iterable[str] = ()
) -> Conversion:
    """The output shares values with `conversation`, which must be a copy that no caller holds.

    `kept` are columns of its metadata that the caller carries over itself.
    """
    adapter = chosen.adapter
    if chosen.settings:
        conversation = with_settings(conversation, chosen.settings)
    is_reply = chosen.shape in REPLY_SHAPES
    context = context_for(chosen, native=not is_reply and _is_native(conversation, adapter))
    try:
        given = repaired(conversation, context) if chosen.repair else conversation
        if "extras" in adapter.holds:
            # Held to the limit on depth, so that whatever is stored can be read again.
            data = plain(adapter.write(given, context))
        elif chosen.shape == "stream" and adapter.encoder:
            data = whole_stream(as_sent(given, context), Encoding(chosen.reply_to, context))
        elif chosen.shape == "response":
            data = adapter.write(
                Reply(chosen.reply_to, context).of(as_sent(given, context)), context
            )
        else:
            data = adapter.write(prepared(given, context), context)
    except (Exception, SystemExit) as error:
        is_stored = source != conversation.source and conversation.source == adapter.name
        if is_stored and not isinstance(error, DragomanError):
            message = f"the stored extras for {adapter.name} are damaged ({one_line(error)})"
            raise InvalidInputError(message) from error
        raise blame(adapter, error)  # noqa: B904
    for key in kept:
        context._ledger.fields[id(conversation), f"metadata.{key}"] = True
    return settled(conversation, data, context, chosen, source)


def context_for(chosen: WriteOptions, native: bool = False) -> WriteContext:
    return WriteContext(
        chosen.adapter,
        shape=chosen.shape,
        options=chosen.options,
        objects=chosen.objects,
        repair=chosen.repair,
        native=native,
    )


def whole_stream(conversation: Conversation, encoding: Encoding) -> list[Any]:
    """A finished conversation's events, or its last model turn's where a stream is one reply."""
    messages = [last_turn(conversation)] if encoding.encoder.one_turn else conversation.messages
    events = [event for message in messages for event in events_of(message)]
    for notice in conversation.notices:
        is_last = notice.path in ("", f"messages[{len(conversation.messages) - 1}]")
        if is_last and notice.code in ("stream-error", "stream-cut-off"):
            # A turn that failed must not look finished.
            events.insert(len(events) - 1, StreamError(notice.message, notice.value))
            break
    return encoding.write(events) + encoding.end()


def settled(
    conversation: Conversation,
    data: Any,
    context: WriteContext,
    chosen: WriteOptions,
    source: str | None,
) -> Conversion:
    """The conversion for what was written. Raises `LossError` for what `fail_on` forbids."""
    ledger = context._ledger
    ledger.output = data
    ledger.itemised = bool(ledger.taken) or context.shape == "stream" or not _holds_anything(data)
    if chosen.objects:
        written, data = data, _build(data, context)
        if data is not written and ledger.restored:
            report_ignored(conversation, written, data, context)
    pending = Pending(conversation, partial(notes_for, conversation, context))
    model = conversation.settings.model if conversation.settings else None
    conversion = Conversion(data, source, pending, Request(model, ledger.renamings))
    if chosen.fail_on:
        _enforce(conversion.notices, chosen)
    return conversion


def check(conversation: Conversation, adapter: Adapter) -> list[Notice]:
    shape = "request" if "request" in adapter.shapes else next(iter(adapter.shapes), "")
    context = WriteContext(adapter, shape=shape, options=options_for(adapter, None), native=True)
    try:
        sent = as_sent(conversation, context)
        for step in adapter.steps:
            step(sent, context)
    except (Exception, SystemExit) as error:
        raise blame(adapter, error)  # noqa: B904
    found = [*conversation.notices, *notices_from(context._ledger.notes, conversation)]
    return [notice for notice in found if notice.kind == "problem"]


def _holds_anything(data: Any) -> bool:
    if type(data) in (dict, list):
        return any(map(_holds_anything, data.values() if type(data) is dict else data))
    return bool(data)


def _is_native(conversation: Conversation, adapter: Adapter) -> bool:
    if conversation.source != adapter.name:
        return False
    kept = conversation.extras.get(adapter.dialect_of or adapter.name, NOTHING)
    return not kept.get("hints", NOTHING).get("derived")


def _build(data: Any, context: WriteContext) -> Any:
    try:
        return context.adapter.build(data, context)
    except DragomanError:
        raise
    except (Exception, SystemExit) as error:
        advice = "; try repair=True" if context._ledger.mendable else ""
        message = (
            f"{context.adapter.name}'s own classes refuse the conversation ({one_line(error)})"
        )
        raise InvalidInputError(message + advice) from error


def _enforce(notices: tuple[Notice, ...], chosen: WriteOptions) -> None:
    forbidden = tuple(
        notice
        for notice in notices
        if not chosen.fail_on.isdisjoint((notice.kind, notice.code))
        and chosen.allow.isdisjoint((notice.kind, notice.code))
    )
    if forbidden:
        more = f" (and {len(forbidden) - 1} more)" if len(forbidden) > 1 else ""
        advice = f"; to go on all the same, allow {forbidden[0].code!r}"
        raise LossError(f"{forbidden[0]}{more}{advice}", notices=forbidden)


def blame(adapter: Adapter, error: BaseException) -> DragomanError:
    """The error itself if it is dragoman's, and else one that names the adapter."""
    if isinstance(error, DragomanError):
        return error
    named = PluginError(
        f"the adapter {adapter.name!r} failed to write this conversation ({one_line(error)}); "
        "report it to the adapter's authors"
    )
    named.__cause__ = error
    return named
