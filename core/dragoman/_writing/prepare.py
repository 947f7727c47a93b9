"""Gets a conversation ready for a writer: what may not reach it is removed, and its steps run."""

from __future__ import annotations

from typing import Any

from .._contract.write_context import WriteContext
from .._model.credentials import without_credentials
from .._model.messages import Conversation, Message, SystemMessage, runs_on
from .._model.parts import Part, Unknown
from .._reading.result_names import remove_names
from .._reading.schemas import padded_tools
from ..toolkit._markup import write_markup
from .settings import without_foreign_model
from .tool_forms import as_functions


def prepared(conversation: Conversation, context: WriteContext) -> Conversation:
    conversation = as_sent(conversation, context)
    is_foreign = conversation.source != context.adapter.name
    if is_foreign:  # First, since an adapter may tell its issuer by the model.
        conversation = without_foreign_model(conversation, context)
    conversation = _screened(conversation, context)
    if is_foreign:
        conversation = _rejoined(_without_credentials(conversation, context), context)
    if not context.checking:
        conversation = as_functions(conversation, context)
    for step in context.adapter.steps:
        if not context.checking:
            conversation = step(conversation, context)
            continue
        if complete := getattr(step, "complete", None):
            # Messages that were added to a native conversation still need their proper form.
            conversation = complete(conversation, context)
        step(conversation, context)
    if "record" in context.adapter.shapes:
        conversation = write_markup(conversation, context)
    if context.native:
        messages = remove_names(conversation.messages, context.format, context.evolve)
        if messages is not conversation.messages:
            conversation = context.evolve(conversation, messages=messages)
    if context.checking and conversation.tools:
        tools = padded_tools(conversation.tools, context.format, context.evolve)
        conversation = context.evolve(conversation, tools=tools)
    return conversation


def as_sent(conversation: Conversation, context: WriteContext) -> Conversation:
    """To a service's rules, markup is only text. To a data set's, it is calls and results."""
    return (
        conversation if "record" in context.adapter.shapes else write_markup(conversation, context)
    )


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
    if "citations" in context.adapter.holds or not context.survey(conversation).cut:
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
    if not context.survey(conversation).guarded:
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

    messages: list[Any] = list(conversation.messages)
    summaries: list[Message] = []
    for index in dict.fromkeys(suspect):
        message, parts, known = messages[index], [], len(summaries)
        for part in message.parts:
            if not isinstance(part, Unknown) or part.format == context.format:
                parts.append(screened(part))
            elif summary := _summary(part, context):
                summaries.append(summary)
        if parts or len(summaries) == known:
            messages[index] = context.evolve(message, parts=parts)
        else:  # The summary was all of this turn.
            context.take(message)
            messages[index] = None
    if summaries:
        messages = list(filter(None, messages))
        first = next((i for i, m in enumerate(messages) if type(m) is not SystemMessage), 0)
        messages[first:first] = summaries
    return context.evolve(conversation, messages=messages)


def _summary(part: Unknown, context: WriteContext) -> Message | None:
    """System text for another format's block, if it stands for earlier turns that a model needs.

    Such a block has the hint `summary`, which names the key of its text. The model didn't say it.
    """
    key = part.extras.get(part.format, {}).get("hints", {}).get("summary")
    text = part.data.get(key) if type(key) is str and type(part.data) is dict else None
    goes_to_a_model = not {"settings", "signatures"}.isdisjoint(context.adapter.holds)
    if not (text and type(text) is str and goes_to_a_model):
        return None
    message = f"{part.format}'s summary of earlier turns was written as system text"
    context.note("change", "summary-as-text", message, part.data, at=part)
    summary = SystemMessage(f"Summary of the conversation so far:\n{text}")
    context.replace(part, summary.parts[0])
    return summary
