"""The real OpenAI client runs a tool loop with thinking, through the example gateway."""

import json
import runpy
import threading
from contextlib import contextmanager
from pathlib import Path

import openai
import pytest
from tests.support.server import serve

gateway = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gateway.py"))["gateway"]

SIGNATURE = "c2lnbmVk"
SCHEMA = {"type": "object", "properties": {"bin[0]": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "bin count", "parameters": SCHEMA}}]


def frames(events):
    text = "".join(
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    )
    return "text/event-stream", text.encode()


def claude(path, body):
    (tool,) = body["tools"]
    (key,) = tool["input_schema"]["properties"]
    thought = {"type": "thinking", "thinking": "Count it.", "signature": SIGNATURE}
    call = {"type": "tool_use", "id": "toolu_1", "name": tool["name"], "input": {key: 1}}
    is_first = len(body["messages"]) == 1
    blocks = [thought, call] if is_first else [{"type": "text", "text": "Seven."}]
    reason, usage = "tool_use" if is_first else "end_turn", {"input_tokens": 3, "output_tokens": 2}
    head = {"id": "m", "type": "message", "role": "assistant", "model": "claude-x", "usage": usage}
    if not body["stream"]:
        return head | {"content": blocks, "stop_reason": reason}
    events = [{"type": "message_start", "message": head | {"content": []}}]
    for index, block in enumerate(blocks):
        if block is call:
            start = block | {"input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": c} for c in json.dumps({key: 1})]
        else:
            start = dict.fromkeys(block, "") | {"type": block["type"]}
            deltas = [{"type": f"{name}_delta", name: block[name]} for name in list(block)[1:]]
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events.append({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage})
    return frames([*events, {"type": "message_stop"}])


def gemini(path, body):
    name = body["tools"][0]["functionDeclarations"][0]["name"]
    call = {"functionCall": {"name": name, "args": {"bin[0]": 1}}, "thoughtSignature": SIGNATURE}
    is_first = len(body["contents"]) == 1
    parts = [{"text": "Count it.", "thought": True}, call] if is_first else [{"text": "Seven."}]

    def reply(parts, **more):
        candidate = {"content": {"role": "model", "parts": parts}, **more}
        return {"candidates": [candidate], "modelVersion": "gemini-3-flash"}

    if "alt=sse" not in path:
        return reply(parts, finishReason="STOP")
    return frames([*[reply([part]) for part in parts[:-1]], reply(parts[-1:], finishReason="STOP")])


@contextmanager
def client_for(provider, answer):
    with serve(answer) as mock, gateway(provider, mock.url, 0) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        try:
            yield openai.OpenAI(base_url=url, api_key="unused", max_retries=0), mock.bodies
        finally:
            server.shutdown()


@pytest.mark.parametrize("streams", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize(
    ("provider", "model", "answer"),
    [("anthropic", "claude-x", claude), ("gemini", "gemini-3-flash", gemini)],
    ids=["anthropic", "gemini"],
)
def test_a_tool_loop_gets_its_signatures_back(provider, model, answer, streams):
    messages = [{"role": "user", "content": "Count bin 1."}]
    with client_for(provider, answer) as (client, bodies):

        def ask():
            asked = {"model": model, "messages": messages, "tools": TOOLS, "max_tokens": 4000}
            if not streams:
                return client.chat.completions.create(**asked).choices[0].message
            with client.chat.completions.stream(**asked) as stream:
                return stream.get_final_completion().choices[0].message

        turn = ask()
        (call,) = turn.tool_calls
        assert call.function.name == "bin count"
        assert json.loads(call.function.arguments) == {"bin[0]": 1}
        messages += [turn, {"role": "tool", "tool_call_id": call.id, "content": "7"}]
        assert ask().content == "Seven."
    if provider == "anthropic":
        thought = {"type": "thinking", "thinking": "Count it.", "signature": SIGNATURE}
        assert bodies[1]["messages"][1]["content"][0] == thought
    else:
        assert bodies[1]["contents"][1]["parts"][-1]["thoughtSignature"] == SIGNATURE


def test_a_bad_request_is_refused_in_the_callers_form():
    with client_for("anthropic", claude) as (client, bodies):
        with pytest.raises(openai.BadRequestError, match=r"messages\[0\].content"):
            client.chat.completions.create(model="m", messages=[{"role": "user", "content": 7}])
        assert bodies == []
