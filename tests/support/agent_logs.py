"""Small logs of coding agents. Each `run` has one prompt, one call and one answer."""

import json
from datetime import UTC, datetime

from dragoman import AIMessage, HumanMessage, ToolCall, ToolMessage

STAMP, TIME = "2026-03-01T09:00:00.000Z", datetime(2026, 3, 1, 9, tzinfo=UTC)
MILLISECONDS = int(TIME.timestamp()) * 1000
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


def gemini(id, type, content, **more):
    return {"id": id, "timestamp": STAMP, "type": type, "content": content, **more}


def gemini_result(id="call_1", output="notes.txt"):
    return {"functionResponse": {"id": id, "name": "bash", "response": {"output": output}}}


def gemini_run(session="s1", **header):
    call = {"id": "call_1", "name": "bash", "args": ARGUMENTS}
    return [
        {"sessionId": session, "projectHash": "9f2c", "startTime": STAMP, **header},
        gemini("a", "user", [{"text": PROMPT}]),
        gemini("b", "gemini", "", toolCalls=[call]),
        gemini("b", "gemini", "", toolCalls=[{**call, "result": [gemini_result()]}]),
        gemini("c", "user", [gemini_result()]),
        gemini("d", "gemini", ANSWER),
    ]


def opencode(id, role, *parts, session="s1", **more):
    info = {"id": f"{session}-{id}", "sessionID": session, "role": role, **more}
    return {"info": info | {"time": {"created": MILLISECONDS}}, "parts": list(parts)}


def opencode_tool(id="call_1", **state):
    state = state or {"status": "completed", "output": "notes.txt"}
    state = {"input": ARGUMENTS, "time": {"end": MILLISECONDS}, **state}
    return {"type": "tool", "callID": id, "tool": "bash", "state": state}


def opencode_run(session="s1"):
    return [
        opencode("a", "user", text(PROMPT), session=session),
        opencode("b", "assistant", opencode_tool(), session=session, path={"cwd": "/srv/shop"}),
        opencode("c", "assistant", text(ANSWER), session=session),
    ]


def openhands(id, kind, source="agent", **more):
    return {"id": id, "timestamp": STAMP, "source": source, "kind": kind, **more}


def openhands_says(id, role, words, **more):
    message = {"role": role, "content": [text(words)]}
    source = "user" if role == "user" else "agent"
    return openhands(id, "MessageEvent", source, llm_message=message, **more)


def openhands_run():
    call = {"tool_name": "bash", "tool_call_id": "call_1"}
    sent, seen = {"arguments": json.dumps(ARGUMENTS)}, {"content": [text("notes.txt")]}
    return [
        openhands_says("a", "user", PROMPT),
        openhands("b", "ActionEvent", **call, tool_call=sent, llm_response_id="r1"),
        openhands("c", "ObservationEvent", "environment", **call, observation=seen),
        openhands_says("d", "assistant", ANSWER),
    ]


def chat_call(id="call_1", name="bash", arguments=ARGUMENTS):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": id, "type": "function", "function": function}


def swe_agent_run():
    history = [
        {"role": "user", "content": PROMPT},
        {"role": "assistant", "content": "```\nls\n```", "thought": "", "action": "ls\n"},
        {"role": "user", "content": "notes.txt"},
        {"role": "assistant", "content": ANSWER},
    ]
    return {"history": [{**message, "agent": "main"} for message in history]}


def cursor(role, *blocks):
    return {"role": role, "message": {"content": list(blocks)}}


def cursor_run():
    return [
        cursor("user", text(f"<user_query>\n{PROMPT}\n</user_query>")),
        cursor("assistant", {"type": "tool_use", "name": "bash", "input": ARGUMENTS}),
        cursor("assistant", text(ANSWER)),
        {"type": "turn_ended", "status": "success"},
    ]


RUNS = {"claude-code": claude_run, "codex": codex_run, "copilot-cli": copilot_run, "pi": pi_run}
# These lack a folder, a session's id or lines, so not every test of `RUNS` fits them.
OTHER_RUNS = {
    "cursor": cursor_run,
    "gemini-cli": gemini_run,
    "opencode": opencode_run,
    "openhands": openhands_run,
    "swe-agent": swe_agent_run,
}
