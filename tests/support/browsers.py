"""Streams of several formats, to be sent on to a browser."""

import dragoman
from dragoman import AIMessage, Conversation, Reasoning, ToolCall, ToolMessage, Usage

from .run import RUN, calls_of, texts_of

THOUGHT = "One look-up."
USAGE = Usage(30, output_tokens=9, cached_tokens=20, reasoning_tokens=4)
REPLY = AIMessage(
    [Reasoning(THOUGHT), "Looking.", *RUN.messages[2].parts, ToolCall("ping", id="p")],
    id="r1",
    model="m",
    usage=USAGE,
    finish_reason="tool_calls",
)
AGENT = Conversation(RUN.messages[2:])
SAME_IDS = Conversation(
    [
        message
        for crate in (1, 2)
        for message in (
            AIMessage([ToolCall("locate", id="a", arguments={"crate": crate})]),
            ToolMessage(f"Aisle {crate}", tool_call_id="a"),
        )
    ]
)


def stream(conversation, format):
    return dragoman.write(conversation, to=format, shape="stream").data


# For each, the input and the conversation that it says.
SOURCES = {
    "a provider": (stream(Conversation([REPLY]), "openai-chat"), Conversation([REPLY])),
    "an ag-ui agent": (stream(AGENT, "ag-ui"), AGENT),
    "a vercel agent": (stream(AGENT, "vercel-ai"), AGENT),
    "a finished run": (dragoman.write(SAME_IDS, to="openai-chat").data, SAME_IDS),
}


def said(conversation):
    roles = [message.role for message in conversation.messages]
    texts = [texts_of(conversation, role) for role in ("assistant", "tool")]
    return roles, texts, calls_of(conversation)
