"""Small logs of coding agents. Each `run` has one prompt, one call and one answer."""

from datetime import UTC, datetime

from dragoman import AIMessage, HumanMessage, ToolCall, ToolMessage

STAMP, TIME = "2026-03-01T09:00:00.000Z", datetime(2026, 3, 1, 9, tzinfo=UTC)
PROMPT, ANSWER, ARGUMENTS = "Which files are here?", "Only notes.txt.", {"command": "ls"}
MESSAGES = [
    HumanMessage(PROMPT),
    AIMessage(ToolCall("bash", id="call_1", arguments=ARGUMENTS)),
    ToolMessage("notes.txt", tool_call_id="call_1", name="bash"),
    AIMessage(ANSWER),
]


def text(words, type="text"):
    return {"type": type, "text": words}


def said(conversation):
    return [(message.role, message.text) for message in conversation.messages]


def codes(conversation):
    return [notice.code for notice in conversation.notices]


def claude(role, content, uuid, parent, *, message=(), session="s1", **more):
    body = {"role": role, "content": content}
    if role == "assistant":
        body |= {"id": f"msg_{uuid}", "type": "message", "model": "claude-sonnet-4-5"}
    return {
        "parentUuid": parent,
        "isSidechain": False,
        "cwd": "/srv/shop",
        "sessionId": session,
        "version": "2.1.0",
        "gitBranch": "main",
        "type": role,
        "message": body | dict(message),
        "uuid": uuid,
        "timestamp": STAMP,
        **more,
    }


def tool_use(id, name="bash", arguments=ARGUMENTS):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def tool_result(id, content="notes.txt"):
    return {"type": "tool_result", "tool_use_id": id, "content": content}


def claude_run(session="s1"):
    a, b, c, d = (f"{session}-{letter}" for letter in "abcd")
    return [
        {"type": "file-history-snapshot", "messageId": a, "snapshot": {}},
        claude("user", PROMPT, a, None, session=session),
        claude("assistant", [tool_use("call_1")], b, a, session=session),
        claude("user", [tool_result("call_1")], c, b, session=session, toolUseResult={"n": 1}),
        claude("assistant", [text(ANSWER)], d, c, session=session),
    ]


def codex(kind, /, **payload):
    return {"timestamp": STAMP, "type": kind, "payload": payload}


def codex_says(role, words):
    block = text(words, "output_text" if role == "assistant" else "input_text")
    return codex("response_item", type="message", role=role, content=[block])


def codex_run(session="s1"):
    call = {"name": "bash", "arguments": '{"command": "ls"}', "call_id": "call_1"}
    return [
        codex("session_meta", id=session, cwd="/srv/shop", cli_version="0.99.0"),
        codex("turn_context", model="gpt-5-codex"),
        codex_says("user", PROMPT),
        codex("event_msg", type="user_message", message=PROMPT),
        codex("response_item", type="function_call", **call),
        codex("response_item", type="function_call_output", call_id="call_1", output="notes.txt"),
        codex("event_msg", type="agent_message", message=ANSWER),
        codex_says("assistant", ANSWER),
    ]


def pi(id, parent, role, content, **more):
    message = {"role": role, "content": content, "timestamp": 1772355600000, **more}
    return {"type": "message", "id": id, "parentId": parent, "timestamp": STAMP, "message": message}


def pi_run(session="s1"):
    call = {"type": "toolCall", "id": "call_1", "name": "bash", "arguments": ARGUMENTS}
    return [
        {"type": "session", "version": 3, "id": session, "timestamp": STAMP, "cwd": "/srv/shop"},
        pi("a", None, "user", [text(PROMPT)]),
        pi("b", "a", "assistant", [call]),
        pi("c", "b", "toolResult", [text("notes.txt")], toolCallId="call_1", toolName="bash"),
        pi("d", "c", "assistant", [text(ANSWER)]),
    ]


def copilot(kind, id="e", /, **data):
    return {"type": kind, "data": data, "id": id, "timestamp": STAMP}


def copilot_run(session="s1"):
    call = {"toolCallId": "call_1", "arguments": ARGUMENTS}
    result = {"toolCallId": "call_1", "success": True, "result": {"content": "notes.txt"}}
    return [
        copilot("session.start", sessionId=session, context={"cwd": "/srv/shop"}),
        copilot("user.message", content=PROMPT),
        copilot("assistant.message", content="", toolRequests=[{**call, "name": "bash"}]),
        copilot("tool.execution_start", **call, toolName="bash"),
        copilot("tool.execution_complete", **result),
        copilot("assistant.message", content=ANSWER),
    ]


RUNS = {"claude-code": claude_run, "codex": codex_run, "copilot-cli": copilot_run, "pi": pi_run}
