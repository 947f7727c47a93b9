"""Reads events, and the sessions that hold them."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, ReadContext
from dragoman.toolkit import Fields, extras_for, to_time

from ..gemini import (
    GROUNDING_KEYS,
    Spelling,
    add_grounding,
    in_camel_case,
    is_result,
    read_content,
    read_outcome,
)
from . import chunks
from .answers import checksum, find_answers
from .detect import DEFAULT_AGENT
from .history import Event, found, housekeeping, parts_of, repeated, superseded, with_parts
from .speech import Transcripts
from .stream import Pieces


def read_sessions(data: Any, context: ReadContext) -> Iterator[Conversation]:
    for session in context.each(data):
        session.need("events", list)
        messages, others, _ = read_history(session.each("events"), context, is_whole=True)
        aside = {**session.rest(), "events": list(others.values())}
        yield Conversation(messages, extras=session.extras(aside, derived=True))


def read_events(data: Any, context: ReadContext) -> Conversation:
    """Events that say nothing wait in the extras, to be put back in their places."""
    events = context.each(data)
    messages, others, is_stream = read_history(events, context, is_whole=True)
    whole = Fields({"events": list(others.values())} if others else {}, context)
    if is_stream or not all(event.data.get("author") for event in events):
        return Conversation(messages, extras=whole.extras(whole.rest(), derived=True))
    extras = whole.extras(
        event_places=list(others) or None, answers=checksum(messages, context.format)
    )
    return Conversation(messages, extras=extras)


def read_history(
    events: list[Fields], context: ReadContext, *, is_whole: bool = False
) -> tuple[list[Message], dict[int, Any], bool]:
    """The messages, the other events by their places, and whether it is a live run's record.

    `is_whole` says that the final answer is among the events, as it may not be in an eval case.
    """
    data = [event.data for event in events]
    undone = superseded(data)
    if undone:
        note = "a rewind or a later result undid these, so they aren't read as messages"
        lost = [with_parts(data[place], undone[place]) for place in sorted(undone)]
        context.note("change", "events-superseded", note, lost)
    gone = {place for place, parts in undone.items() if len(parts) == len(parts_of(data[place]))}
    copies, answers = repeated(data, gone), find_answers(data, gone, is_whole=is_whole)
    unread = [
        housekeeping(event).union(*(by.get(place, ()) for by in (undone, copies, answers.hidden)))
        for place, event in enumerate(data)
    ]
    messages: list[Message] = []
    others: dict[int, Any] = {}
    earlier: list[Event] = []
    pieces, transcripts = Pieces(), Transcripts()
    is_stream = False
    for place, (event, hidden) in enumerate(zip(events, unread, strict=True)):
        author = event.take("author", str)
        if author is None and not any(map(event.data.get, ("content", "errorCode", "error_code"))):
            event.fail("expected an event, with an author or content", "author")
        if place in gone:
            others[place] = event.data
            continue
        has_content, is_partial = event.data.get("content") is not None, event.take("partial", bool)
        if author == "user":
            messages += pieces.cut_off()
        spoken = transcripts.read(event, author)
        messages += spoken or ()
        is_stream = is_stream or bool(is_partial) or spoken is not None
        if is_partial:
            if has_content:
                pieces.add(author, event)
        elif not has_content:
            if spoken is None:
                others[place] = event.data
        else:
            messages += pieces.settle(author, event.data)
            stand_in = answers.stand_ins.get(place)
            goes_on = place + 1 < len(data) and not (hidden or unread[place + 1])
            if hidden and len(hidden) == len(parts_of(event.data)) and stand_in is None:
                others[place] = event.data
            elif goes_on and chunks.is_cut_between(event.data, data[place + 1]):
                earlier.append(event.data)
            elif earlier:
                sizes = [len(parts_of(chunk)) for chunk in (*earlier, event.data)]
                messages += _read_event(chunks.joined(earlier, event), author, chunk_sizes=sizes)
                earlier = []
            else:
                messages += _read_shown(event, hidden, stand_in, is_final=place in answers.finals)
        if error := found(event.data, "errorMessage") or found(event.data, "errorCode"):
            context.note("problem", "stream-error", "an event reports an error", error)
    return messages + pieces.cut_off() + transcripts.cut_off(context), others, is_stream


def _read_shown(
    event: Fields, hidden: set[int], stand_in: str | None, *, is_final: bool
) -> list[Message]:
    """The parts that aren't read wait in the extras, to be put back in their places."""
    author = event.data.get("author")
    if hidden:
        parts = [part.data for part in event.one("content").each("parts")]
        kept = [part for place, part in enumerate(parts) if place not in hidden]
        kept += [] if stand_in is None else [{"text": stand_in}]
        event = Fields({**event.data, "content": {**event.data["content"], "parts": kept}}, event)
        event.take("author", str)
        event.take("partial", bool)
        event.leave("hidden_parts", [parts[place] for place in sorted(hidden)])
    *messages, last = _read_event(
        event, author, hidden_places=sorted(hidden) or None, stand_in=stand_in is not None
    )
    if is_final or stand_in is not None:
        extras = extras_for(event.context.format, last.extras, hints={"answer": True})
        last = attrs.evolve(last, extras=extras)
    return [*messages, last]


def _read_event(event: Fields, author: str | None, **more: Any) -> list[Message]:
    content, spelling = event.child("content"), Spelling()
    usual = "user" if author == "user" else "model"
    parts = parts_of(event.data)
    # ADK goes by the author: what an agent says is its own, also under the role `user`.
    is_misnamed = (
        content.data.get("role") == "user"
        and author not in (None, "", "user")
        and not (more.get("hidden_places") or any(map(is_result, parts)))
        and any(part.get("text") for part in parts)
    )
    if is_misnamed:
        content.data = {**content.data, "role": "model"}
        content.leave("role", "model")
    is_answer = (content.data.get("role") or usual) == "model" and not (
        parts and is_result(parts[0])
    )
    known: dict[str, Any] = {"id": event.take("id", str) or None}
    hints: dict[str, Any] = {"author": author}
    if is_answer:
        known |= read_outcome(event, event, spelling)
        if known["finish_reason"] == "stop" and any(found(p, "functionCall") for p in parts):
            known["finish_reason"] = "tool_calls"
        if author != "user":
            known["name"], hints = None if author == DEFAULT_AGENT else author or None, {}
        if found(event.data, "finishReason") not in ("STOP", "MAX_TOKENS"):
            hints["finish"] = known["finish_reason"]
        counts = found(event.data, "usageMetadata")
        has_thoughts = found(counts, "thoughtsTokenCount") is not None
        hints["zero"] = has_thoughts and found(counts, "candidatesTokenCount") == 0
        hints["fetched"] = found(counts, "toolUsePromptTokenCount")
        hints["no_prompt"] = (
            hints["fetched"] is not None and found(counts, "promptTokenCount") is None
        )
        hints["cited"] = any(found(event.data, key) for key in GROUNDING_KEYS)
    stamp = event.data.get("timestamp")
    known["time"] = time = to_time(stamp) if type(stamp) in (int, float) else None
    if time:
        event.ignore("timestamp")
        hints["timestamp"] = None if time.timestamp() == stamp else stamp  # Finer than a datetime.
    first, *others = read_content(
        content, event, role=usual, event_snake=spelling.snake, **hints, **more
    )
    if not isinstance(first, AIMessage):
        known = {"id": known["id"], "time": time}
    elif hints.get("cited"):
        # The event keeps Google's own record too, which says more than these parts can.
        grounding = in_camel_case({key: found(event.data, key) for key in GROUNDING_KEYS})
        known["parts"] = add_grounding(first.parts, Fields(grounding, event))
    if is_misnamed:
        known["extras"] = extras_for(event.context.format, first.extras, hints={"role": "user"})
    return [attrs.evolve(first, **known), *others]
