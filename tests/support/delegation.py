"""A coding agent's run with a sub-agent, times and usage, for the commands that look at runs."""

from datetime import UTC, datetime, timedelta

import dragoman
from dragoman import (
    AIMessage,
    Conversation,
    HumanMessage,
    SystemMessage,
    ToolCall,
    ToolMessage,
    Usage,
)
from tests.support.command import lines


def at(seconds):
    return datetime(2026, 3, 1, 9, tzinfo=UTC) + timedelta(seconds=seconds)


def stored(*conversations):
    return lines(*(dragoman.write(each, to="dragoman").data for each in conversations))


PARENT = Conversation(
    [
        SystemMessage("Keep to the house rules.\n" * 40 + "The last rule."),
        HumanMessage("Why does the build fail?", time=at(0)),
        AIMessage(
            [ToolCall("task", id="t1", arguments={"prompt": "Read the log.\nBe brief."})],
            model="large",
            usage=Usage(1200, output_tokens=30, cached_tokens=1000, cost=0.25),
            time=at(2),
        ),
        ToolMessage("A file is missing.", tool_call_id="t1", time=at(80)),
        AIMessage("Restore it.", model="large", usage=Usage(1300, output_tokens=5), time=at(90)),
    ]
)
SUB_AGENT = Conversation(
    [
        HumanMessage("Read the log.", time=at(3)),
        AIMessage([ToolCall("read", id="r1")], model="small", time=at(4)),
        ToolMessage("No such file: zebra.c", tool_call_id="r1", is_error=True, time=at(70)),
    ],
    metadata={"agent": "scout", "parent_call_id": "t1"},
)
