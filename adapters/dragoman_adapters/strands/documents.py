"""What holds a history: lists, snapshots, session rows, results and `stream_async`'s events."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, ReadContext, WriteContext
from dragoman.toolkit import Fields, derived_extras, to_time

from .answers import read_answers, with_calls
from .blocks import UNTAGGED, Block
from .messages import HISTORY, read_turns

FINISH_REASONS: dict[str | None, Any] = {
    None: None,
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "tool_use": "tool_calls",
    "content_filtered": "content_filter",
    "guardrail_intervened": "content_filter",
}


def read_history(data: Any, context: ReadContext) -> Conversation:
    if type(data) is not dict or data.get("messages") is None:
        return Conversation(read_turns(context.each(data), context))
    record = Fields(data, context)
    messages = read_turns(record.each("messages"), context)
    return Conversation(messages, metadata=record.columns(), extras=record.extras())


def read_snapshot(saved: Any, context: ReadContext) -> Conversation:
    snapshot = Fields(saved, context)
    snapshot.ignore("scope", "schema_version")
    data = snapshot.child("data")
    data.need("messages", list)
    messages = HISTORY.read_system(data, UNTAGGED, "system_prompt")
    messages += read_turns(data.each("messages"), context)
    manager = data.data.get("conversation_manager_state")
    if type(manager) is dict and (removed := manager.get("removed_message_count")):
        message = f"the agent's conversation manager has removed {removed} earlier messages"
        context.note("problem", "content-missing", message, removed)
    return Conversation(messages, extras=snapshot.extras(snapshot.rest(), derived=True))


def read_rows(data: Any, context: ReadContext) -> Conversation:
    """A session's messages, in the order of their numbers: its files don't sort so by name."""
    rows = context.each(data)
    numbered = sorted(((row.need("message_id", int), row) for row in rows), key=lambda row: row[0])
    messages: list[Message] = []
    aside: dict[str, list[Any]] = {}
    for _, row in numbered:
        turn, redacted = row.one("message"), row.take("redact_message", dict)
        read = row.one("redact_message") if redacted else turn
        before = messages[-1:]  # It decides whether this turn is marked as standing apart.
        found = HISTORY.split([*before, HISTORY.read_turn(read, UNTAGGED)], context.format)
        if time := to_time(row.data.get("created_at")):
            row.ignore("created_at")
            found[len(before) :] = [attrs.evolve(each, time=time) for each in found[len(before) :]]
        if redacted:
            message = "this message was redacted, and only its replacement was read"
            context.note("content", "copy-dropped", message, turn.data, at=found[len(before)])
        messages += found[len(before) :]
        for key, value in row.rest().items():
            aside.setdefault(key, []).append(value)
    numbers = [number for number, _ in numbered]
    if numbers != list(range(len(numbers))):
        message = "these are only some of a session's messages, or those of several agents"
        context.note("problem", "content-missing", message, numbers)
    return Conversation(read_answers(messages), extras=derived_extras(context, aside))


def read_result(data: Any, context: ReadContext) -> Conversation:
    """The turns of one agent's result, or of each node's in a graph or a swarm."""
    result = Fields(data, context)
    messages = list(_turns(result, None))
    message = "a result lacks the user's turns, and once saved its calls; convert `agent.messages`"
    result.context.note("problem", "content-missing", message)
    return Conversation(messages, extras=result.extras(result.rest(), derived=True))


def _turns(result: Fields, name: str | None) -> Iterator[Message]:
    kind = result.take("type", str)
    if kind == "exception":
        message = f"the node {name!r} failed"
        result.context.note("problem", "stream-error", message, result.take("message", str))
    elif kind == "multiagent_result":
        nodes = result.child("results")
        for node in nodes.data:
            yield from _turns(nodes.child(node).child("result"), node)
    else:
        turns = [*result.each("earlier_messages"), result.one("message")]
        turns += result.each("later_messages")
        messages = read_turns(turns, result.context)
        reason = result.take("stop_reason", str)
        if reason not in FINISH_REASONS:
            result.leave("stop_reason", reason)
        last = next((turn for turn in reversed(messages) if isinstance(turn, AIMessage)), None)
        if reason == "tool_use" and last and not last.tool_calls:  # It was structured output.
            reason = "end_turn"
        for turn in messages:
            if turn.role != "assistant":
                yield turn
                continue
            changes: dict[str, Any] = {"name": name}
            if turn is last:
                changes["finish_reason"] = FINISH_REASONS.get(reason, "other")
            yield attrs.evolve(turn, **changes)


def read_stream(data: Any, context: ReadContext) -> Iterator[Conversation]:
    """A conversation for each invocation. Each turn comes whole."""
    runs: list[list[Fields]] = []
    for event in context.each(data):
        if not runs or event.data.get("init_event_loop"):
            runs.append([])
        runs[-1].append(event)
    for run in runs:
        turns: list[Fields] = []
        chunks: list[Any] = []
        for event in run:
            if event.data.get("role") is not None:
                event.fail("expected an event of stream_async, found a message")
            if event.data.get("message") is not None:
                turns.append(event.one("message"))
                chunks = []
            elif event.data.get("event") is not None:
                chunks.append(event.data["event"])
            elif event.data.get("force_stop"):
                reason = event.data.get("force_stop_reason")
                context.note("problem", "stream-error", "the agent was stopped", reason)
        if run[-1].data.get("result") is None:
            context.note("problem", "stream-cut-off", "the stream ends before its result", chunks)
        message = "a stream lacks the user's turns; convert `agent.messages`"
        context.note("problem", "content-missing", message)
        yield Conversation(read_turns(turns, context), extras=derived_extras(context))


def write(conversation: Conversation, context: WriteContext) -> Any:
    system, turns = HISTORY.write(with_calls(conversation.messages, context), context)
    if context.shape == "messages":
        return turns
    data: Block = {"messages": turns}
    for message in system:
        context.omit(message, "id")
    if prompt := HISTORY.write_system(system, context):
        data["system_prompt"] = prompt
    # Strands puts the time in place of an empty `created_at`.
    return {"scope": "agent", "schema_version": "1.0", "created_at": "", "data": data}
