"""Takes a conversation through a target's steps and its writer."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from .._contract.adapter import Adapter
from .._contract.write_context import WriteContext
from .._model.credentials import without_credentials
from .._model.errors import DragomanError, InvalidInputError, LossError, PluginError, one_line
from .._model.messages import Conversation, Message, runs_on
from .._model.node import NOTHING
from .._model.notes import notices_from
from .._model.notices import Notice
from .._model.parts import Part, Unknown
from .._reading.result_names import remove_names
from .._reading.schemas import padded_tools
from .._reading.to_json import plain
from .accounting import notes_for
from .conversion import Conversion, Pending
from .object_losses import report_ignored
from .options import Settings, options_for


def write(
    conversation: Conversation, settings: Settings, source: str | None, kept: Iterable[str] = ()
) -> Conversion:
    """The output shares values with `conversation`, which must be a copy that no caller holds.

    `kept` are columns of its metadata that the caller carries over itself.
    """
    adapter = settings.adapter
    context = WriteContext(
        adapter,
        shape=settings.shape,
        options=settings.options,
        objects=settings.objects,
        repair=settings.repair,
        native=_is_native(conversation, adapter),
    )
    lossless = "extras" in adapter.holds
    try:
        data = adapter.write(conversation if lossless else _ready(conversation, context), context)
    except DragomanError:
        raise
    except (Exception, SystemExit) as error:
        if source != conversation.source and conversation.source == adapter.name:
            message = f"the stored extras for {adapter.name} are damaged ({one_line(error)})"
            raise InvalidInputError(message) from error
        raise _blame(adapter, error) from error
    if lossless:  # Held to the limit on depth, so that whatever is stored can be read again.
        data = plain(data)
    ledger = context._ledger
    ledger.output = data
    ledger.itemised = bool(ledger.taken) or not _holds_anything(data)
    if settings.objects:
        written, data = data, _build(data, context)
        if data is not written and ledger.restored:
            report_ignored(conversation, written, data, context)
    for key in kept:
        ledger.fields[id(conversation), f"metadata.{key}"] = True
    notes = partial(notes_for, conversation, adapter, ledger)
    conversion = Conversion(data, source, Pending(conversation, notes))
    if settings.fail_on:
        _enforce(conversion.notices, settings)
    return conversion


def check(conversation: Conversation, adapter: Adapter) -> list[Notice]:
    shape = "request" if "request" in adapter.shapes else next(iter(adapter.shapes), "")
    context = WriteContext(adapter, shape=shape, options=options_for(adapter, None), native=True)
    try:
        for step in adapter.steps:
            step(conversation, context)
    except DragomanError:
        raise
    except (Exception, SystemExit) as error:
        raise _blame(adapter, error) from error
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


def _ready(conversation: Conversation, context: WriteContext) -> Conversation:
    conversation = _screened(conversation, context)
    if conversation.source != context.adapter.name:
        conversation = _rejoined(_without_credentials(conversation, context), context)
    for step in context.adapter.steps:
        stepped = step(conversation, context)
        if not context.checking:
            conversation = stepped
        elif complete := getattr(step, "complete", None):
            # Messages that were added to a native conversation still need their proper form.
            conversation = complete(conversation, context)
    if context.native:
        messages = remove_names(conversation.messages, context.format, context.evolve)
        if messages is not conversation.messages:
            conversation = context.evolve(conversation, messages=messages)
    if context.checking and conversation.tools:
        tools = padded_tools(conversation.tools, context.format, context.evolve)
        conversation = context.evolve(conversation, tools=tools)
    return conversation


def _without_credentials(conversation: Conversation, context: WriteContext) -> Conversation:
    """Credentials go back to the format that they came in, and to no other."""
    given, kept = conversation.metadata, conversation.extras.get(context.format)
    metadata = given and without_credentials(given)
    if kept and (clean := without_credentials(kept)) is not kept:  # A dialect shares extras.
        context.note("detail", "credentials-dropped", "credentials stay in their own format")
        extras = {**conversation.extras, context.format: clean}
        conversation = context.evolve(conversation, extras=extras)
    if metadata is given:
        return conversation
    columns = [key for key in given if metadata.get(key) is not given[key]]
    message = f"the credentials in {', '.join(map(repr, columns))} stay in their own format"
    context.note("detail", "credentials-dropped", message, columns)
    context.take(conversation, *[f"metadata.{key}" for key in given if key not in metadata])
    return context.evolve(conversation, metadata=metadata)


def _rejoined(conversation: Conversation, context: WriteContext) -> Conversation:
    """Text that was cut at its citations is one text again where they can't follow."""
    if "citations" in context.adapter.holds or not context._survey(conversation).cut:
        return conversation
    messages = []
    for message in conversation.messages:
        runs: list[list[Any]] = []
        for part in message.parts:
            if runs and message.role == "assistant" and _joins(runs[-1][-1], part, context):
                runs[-1].append(part)
            else:
                runs.append([part])
        if len(runs) < len(message.parts):
            message = context.evolve(message, parts=[_one_text(run, context) for run in runs])
        messages.append(message)
    return context.evolve(conversation, messages=messages)


def _joins(before: Any, after: Any, context: WriteContext) -> bool:
    return runs_on(before, after) and not any(
        part.signature or any(context.format in node.extras for node in (part, *part.citations))
        for part in (before, after)
    )


def _one_text(run: list[Any], context: WriteContext) -> Any:
    if len(run) == 1:
        return run[0]
    for part in run[1:]:
        context.take(part)
    return context.evolve(run[0], text="".join([part.text for part in run]), citations=())


def _screened(conversation: Conversation, context: WriteContext) -> Conversation:
    """Without other formats' blocks and other issuers' signatures, which no writer may see."""
    if not context._survey(conversation).guarded:
        return conversation
    suspect = [
        index
        for index, message in enumerate(conversation.messages)
        for part in message.parts
        if part.signature is not None or type(part) is Unknown
    ]
    adapter, told = context.adapter, context.options.get("issuer")
    issuer = told or (adapter.issuer(conversation) if "signatures" in adapter.holds else "")

    def screened(part: Part) -> Part:
        if part.signature is None or issuer in (None, part.signature.issuer):
            return part
        # A gateway's format carries several issuers' signatures, and gets back those it had.
        if context.format in part.extras and not told:
            return part
        return context.evolve(part, signature=None)

    messages: list[Message] = list(conversation.messages)
    for index in dict.fromkeys(suspect):
        parts = [
            screened(part)
            for part in messages[index].parts
            if not isinstance(part, Unknown) or part.format == context.format
        ]
        messages[index] = context.evolve(messages[index], parts=parts)
    return context.evolve(conversation, messages=messages)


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


def _enforce(notices: tuple[Notice, ...], settings: Settings) -> None:
    forbidden = tuple(
        notice
        for notice in notices
        if not settings.fail_on.isdisjoint((notice.kind, notice.code))
        and settings.allow.isdisjoint((notice.kind, notice.code))
    )
    if forbidden:
        more = f" (and {len(forbidden) - 1} more)" if len(forbidden) > 1 else ""
        advice = f"; to go on all the same, allow {forbidden[0].code!r}"
        raise LossError(f"{forbidden[0]}{more}{advice}", notices=forbidden)


def _blame(adapter: Adapter, error: BaseException) -> PluginError:
    return PluginError(
        f"the adapter {adapter.name!r} failed to write this conversation ({one_line(error)}); "
        "report it to the adapter's authors"
    )
