"""Gemini's rules for thought signatures."""

import re
from collections import Counter

from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    Message,
    Part,
    Reasoning,
    Signature,
    ToolCall,
    ToolMessage,
    WriteContext,
)
from dragoman.toolkit import with_messages

from ..common import PACKED, unpacked
from .detect import ISSUER

STAND_IN = "skip_thought_signature_validator"
_BASE64 = re.compile(r"[A-Za-z0-9+/_-]*={0,2}")
_GENERATION = re.compile(r"gemini-(\d{1,3})\b")


def signatures_in_place(conversation: Conversation, context: WriteContext) -> Conversation:
    """A signature is base64, and stands on the part that it came with.

    Some formats keep it as reasoning without text. Gemini had put it on the turn's first call,
    or else on its last part.
    """
    messages = list(conversation.messages)
    signed = [i for i, message in enumerate(messages) for p in message.parts if p.signature]
    for index in dict.fromkeys(signed):
        parts = [_well_signed(part, context) for part in messages[index].parts]
        if not context.native:
            _move_lone_signature(parts, context)
        if tuple(parts) != messages[index].parts:
            messages[index] = context.evolve(messages[index], parts=parts)
    return with_messages(conversation, messages, context)


def _well_signed(part: Part, context: WriteContext) -> Part:
    if part.signature is None or _BASE64.fullmatch(part.signature.value):
        return part
    problem, value = "this signature isn't base64", part.signature.value
    if context.fault("signature-illegal", problem, "remove it", value, at=part, invasive=True):
        return context.evolve(part, signature=None)
    return part


def _move_lone_signature(parts: list[Part], context: WriteContext) -> None:
    lone = [i for i, p in enumerate(parts) if type(p) is Reasoning and p.signature and not p.text]
    if len(lone) != 1:
        return
    calls = (index for index, part in enumerate(parts) if isinstance(part, ToolCall))
    holder, place = parts[lone[0]], next(calls, len(parts) - 1)
    if parts[place].signature is None:
        message = "this signature was put back on the part that it signs"
        context.note("change", "signature-moved", message, holder, at=holder)
        context.discard(holder)
        parts[place] = context.evolve(parts[place], signature=holder.signature)
        del parts[lone[0]]


def calls_signed(conversation: Conversation, context: WriteContext) -> Conversation:
    """From Gemini 3 on, each step of an unfinished turn has a signature on its first call."""
    generation = context.hints(conversation).get("generation", 0 if context.checking else 3)
    if conversation.settings and (named := _GENERATION.search(conversation.settings.model or "")):
        generation = int(named[1])
    messages = list(conversation.messages)
    if generation < 3 or not messages or _is_answer(messages[-1]):
        return conversation
    start = len(messages) - 1
    while start and not isinstance(messages[start], HumanMessage):
        start -= 1
    problem, remedy = "Gemini 3 needs a signature on this call", "add Google's stand-in"
    for index, message in enumerate(messages[start:], start):
        call = next((part for part in message.parts if isinstance(part, ToolCall)), None)
        if call is None or call.signature:
            continue
        if context.fault("signature-missing", problem, remedy, STAND_IN, at=call, invasive=True):
            signed = context.evolve(call, signature=Signature(ISSUER, value=STAND_IN))
            parts = [signed if part is call else part for part in message.parts]
            messages[index] = context.evolve(message, parts=parts)
    return with_messages(conversation, messages, context)


def _is_answer(message: Message) -> bool:
    return isinstance(message, AIMessage) and not message.tool_calls


def ids_unpacked(conversation: Conversation, context: WriteContext) -> Conversation:
    """A gateway packs Google's signature into a call's id, whatever its caller's format."""
    given = {p.id for turn in conversation.messages for p in turn.parts if type(p) is ToolCall}
    found = {id: unpacked(id) for id in given if id and PACKED in id}
    if context.checking or not found:
        return conversation
    # Ids that differ only in their signatures must go on differing.
    uses = Counter(unpacked(id)[0] for id in given)
    ids: dict[str | None, str | None]
    ids = {id: bare if uses[bare] == 1 else id for id, (bare, _) in found.items()}

    def signed(part: Part) -> Part:
        if type(part) is not ToolCall or not part.id or part.id not in found:
            return part
        return context.evolve(part, id=ids[part.id], signature=part.signature or found[part.id][1])

    messages = [
        context.evolve(message, tool_call_id=ids.get(message.tool_call_id, message.tool_call_id))
        if isinstance(message, ToolMessage)
        else context.evolve(message, parts=list(map(signed, message.parts)))
        for message in conversation.messages
    ]
    return context.evolve(conversation, messages=messages)
