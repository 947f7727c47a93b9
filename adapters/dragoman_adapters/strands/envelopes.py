"""Opens what holds a history: snapshots, session rows and results."""

from collections.abc import Iterator
from typing import Any

import attrs

from dragoman import AIMessage, Conversation, Message, ReadContext
from dragoman.toolkit import Fields, derived

from ..bedrock import Bedrock
from .answers import read_answers
from .blocks import UNTAGGED

_FINISH_REASONS: dict[str | None, Any] = {
    None: None,
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "tool_use": "tool_calls",
    "content_filtered": "content_filter",
    "guardrail_intervened": "content_filter",
}


def read_snapshot(snapshot: Fields, adapter: Bedrock) -> Conversation:
    snapshot.ignore("scope", "schema_version")
    data = snapshot.child("data")
    data.need("messages", list)
    messages = adapter._read_system(data, "system_prompt")
    messages += adapter._read_history(data.each("messages"), UNTAGGED)
    manager = data.data.get("conversation_manager_state")
    if type(manager) is dict and (removed := manager.get("removed_message_count")):
        message = f"the agent's conversation manager has removed {removed} earlier messages"
        snapshot.context.note("problem", "content-missing", message, removed)
    return Conversation(messages, extras=snapshot.extras(snapshot.rest(), derived=True))


def read_rows(rows: list[Fields], adapter: Bedrock, context: ReadContext) -> Conversation:
    """A session's messages, in the order of their numbers: its files don't sort so by name."""
    numbered = sorted(((row.need("message_id", int), row) for row in rows), key=lambda row: row[0])
    messages: list[Message] = []
    aside: dict[str, list[Any]] = {}
    for _, row in numbered:
        turn, redacted = row.one("message"), row.take("redact_message", dict)
        read = row.one("redact_message") if redacted else turn
        found = adapter._read_turn(read, UNTAGGED, messages[-1] if messages else None)
        if redacted:
            message = "this message was redacted, and only its replacement was read"
            context.note("content", "copy-dropped", message, turn.data, at=found[0])
        messages += found
        for key, value in row.rest().items():
            aside.setdefault(key, []).append(value)
    numbers = [number for number, _ in numbered]
    if numbers != list(range(len(numbers))):
        message = "these are only some of a session's messages, or those of several agents"
        context.note("problem", "content-missing", message, numbers)
    return Conversation(read_answers(messages), extras=derived(context, aside))


def read_result(result: Fields, adapter: Bedrock) -> Conversation:
    """The turns of one agent's result, or of each node's in a graph or a swarm."""
    messages = list(_turns(result, adapter, None))
    message = "a result lacks the user's turns, and once saved its calls; convert `agent.messages`"
    result.context.note("problem", "content-missing", message)
    return Conversation(messages, extras=result.extras(result.rest(), derived=True))


def _turns(result: Fields, adapter: Bedrock, name: str | None) -> Iterator[Message]:
    kind = result.take("type", str)
    if kind == "exception":
        message = f"the node {name!r} failed"
        result.context.note("problem", "stream-error", message, result.take("message", str))
    elif kind == "multiagent_result":
        nodes = result.child("results")
        for node in nodes.data:
            yield from _turns(nodes.child(node).child("result"), adapter, node)
    else:
        turns = [*result.each("earlier_messages"), result.one("message")]
        turns += result.each("later_messages")
        messages = adapter._read_history(turns, UNTAGGED)
        reason = result.take("stop_reason", str)
        if reason not in _FINISH_REASONS:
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
                changes["finish_reason"] = _FINISH_REASONS.get(reason, "other")
            yield attrs.evolve(turn, **changes)
