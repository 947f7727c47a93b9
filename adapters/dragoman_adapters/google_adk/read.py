"""Reads events, and the sessions that hold them."""

from typing import Any

import attrs

from dragoman import AIMessage, Conversation, HumanMessage, Message, ReadContext, Text
from dragoman.toolkit import Fields

from ..gemini import Spelling, is_result, read_content, read_outcome
from .history import found, housekeeping, parts_of, superseded, with_parts
from .stream import Pieces
from .write import DEFAULT_AGENT


def read_session(session: Fields) -> Conversation:
    session.need("events", list)
    messages, others, _ = read_history(session.each("events"), session.context)
    aside = {**session.rest(), "events": list(others.values())}
    return Conversation(messages, extras=session.extras(aside, derived=True))


def read_events(events: list[Fields], context: ReadContext) -> Conversation:
    """Events that say nothing wait in the extras, to be put back in their places."""
    messages, others, is_stream = read_history(events, context)
    whole = Fields({"events": list(others.values())} if others else {}, context)
    if is_stream or not all(event.data.get("author") for event in events):
        return Conversation(messages, extras=whole.extras(whole.rest(), derived=True))
    return Conversation(messages, extras=whole.extras(event_places=list(others) or None))


def read_history(
    events: list[Fields], context: ReadContext
) -> tuple[list[Message], dict[int, Any], bool]:
    """The messages, the other events by their places, and whether it is a live run's record."""
    undone = superseded([event.data for event in events])
    if undone:
        note = "a rewind or a later result undid these, so they aren't read as messages"
        lost = [with_parts(events[place].data, undone[place]) for place in sorted(undone)]
        context.note("change", "events-superseded", note, lost)
    messages: list[Message] = []
    others: dict[int, Any] = {}
    pieces = Pieces()
    is_stream = False
    for place, event in enumerate(events):
        author = event.take("author", str)
        if author is None and not any(map(event.data.get, ("content", "errorCode", "error_code"))):
            event.fail("expected an event, with an author or content", "author")
        has_content = event.data.get("content") is not None
        hidden = housekeeping(event.data) | undone.get(place, set())
        if author == "user":
            messages += pieces.cut_off()
        if event.take("partial", bool):
            is_stream = True
            if has_content:
                pieces.add(author, event)
        elif (hidden or place in undone) and len(hidden) == len(parts_of(event.data)):
            others[place] = event.data
        elif has_content:
            messages += pieces.settle(author, event.data)
            shown = _without(event, hidden) if hidden else event
            messages += _read_event(shown, author, hidden_places=sorted(hidden) or None)
        elif spoken := _transcript(event, author):
            is_stream = True
            messages.append(spoken)
        else:
            others[place] = event.data
        if error := found(event.data, "errorMessage") or found(event.data, "errorCode"):
            context.note("problem", "stream-error", "an event reports an error", error)
    return messages + pieces.cut_off(), others, is_stream


def _without(event: Fields, hidden: set[int]) -> Fields:
    """The parts that the model isn't shown wait in the extras, to be put back in their places."""
    parts = event.one("content").each("parts")
    shown = Fields(with_parts(event.data, set(range(len(parts))) - hidden), event)
    shown.take("author", str)
    shown.take("partial", bool)
    shown.leave("hidden_parts", [parts[place].data for place in sorted(hidden)])
    return shown


def _read_event(event: Fields, author: str | None, **more: Any) -> list[Message]:
    content, spelling = event.child("content"), Spelling()
    usual = "user" if author == "user" else "model"
    parts = parts_of(event.data)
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
        hints["thoughts"] = found(counts, "thoughtsTokenCount")
        hints["zero"] = bool(hints["thoughts"]) and found(counts, "candidatesTokenCount") == 0
        hints["cited"] = any(found(event.data, key) for key in _SOURCES)
    first, *others = read_content(
        content, event, role=usual, event_snake=spelling.snake, **hints, **more
    )
    if not isinstance(first, AIMessage):
        known = {"id": known["id"]}
    elif hints.get("cited"):
        known["parts"] = _with_citations(first, event)
    return [attrs.evolve(first, **known), *others]


_SOURCES = ("groundingMetadata", "citationMetadata")


def _with_citations(turn: Message, event: Fields) -> list[Any]:
    """The event keeps Google's record of the sources too, which says more than citations can."""
    candidate = {key: found(event.data, key) for key in _SOURCES}
    texts = [{"text": part.text} for part in turn.parts if isinstance(part, Text)]
    response = {"candidates": [{**candidate, "content": {"parts": texts}}]}
    cited = iter(event.context.read(response, "gemini")[0].messages[0].parts)
    return [
        attrs.evolve(part, citations=getattr(next(cited), "citations", ()))
        if isinstance(part, Text)
        else part
        for part in turn.parts
    ]


def _transcript(event: Fields, author: str | None) -> Message | None:
    """In a spoken conversation, the words are in events without content."""
    for key, cls in (("inputTranscription", HumanMessage), ("outputTranscription", AIMessage)):
        if text := event.child(Spelling().find(event, key)).take("text", str):
            name, id = author if cls is AIMessage else None, event.take("id", str) or None
            return cls(text, name=name, id=id, extras=event.extras(event.rest()))
    return None
