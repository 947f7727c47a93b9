"""Reads what `stream_async` yields."""

from collections.abc import Iterator
from typing import Any

from dragoman import Conversation, ReadContext
from dragoman.toolkit import Fields, derived

from ..bedrock import Bedrock
from .blocks import UNTAGGED


def opens_stream(event: Fields) -> bool:
    return bool(event.data.get("init_event_loop"))


def read_stream(
    events: list[Fields], adapter: Bedrock, context: ReadContext
) -> Iterator[Conversation]:
    """A conversation for each invocation. Each turn comes whole."""
    runs: list[list[Fields]] = []
    for event in events:
        if not runs or opens_stream(event):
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
        yield Conversation(adapter._read_history(turns, UNTAGGED), extras=derived(context))
