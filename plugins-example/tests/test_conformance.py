from dragoman import AIMessage, Reasoning, ToolCall
from dragoman.testing import AdapterTests

CALL = {"function": {"name": "forecast", "arguments": {"city": "Lisbon"}}}
TOOL = {"name": "forecast", "description": "Tomorrow's weather", "parameters": {"type": "object"}}
REQUEST = {
    "model": "qwen3",
    "options": {"temperature": 0},
    "tools": [{"type": "function", "function": TOOL}],
    "messages": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Will it rain here?", "images": ["iVBORw0KGgo="]},
        {"role": "assistant", "thinking": "That is Lisbon.", "tool_calls": [CALL]},
        {"role": "tool", "tool_name": "forecast", "content": "Dry, 24 °C"},
        {"role": "assistant", "content": "No."},
    ],
}
REPLY = {"role": "assistant", "thinking": "Hm.", "content": "Looking.", "tool_calls": [CALL]}
RESPONSE = {"model": "qwen3", "message": REPLY, "done": True, "eval_count": 12}
STREAM = [
    {"message": {"role": "assistant", "thinking": "Hm.", "content": "Look"}, "done": False},
    {**RESPONSE, "message": {"role": "assistant", "content": "ing.", "tool_calls": [CALL]}},
]
TURN = AIMessage([Reasoning("Hm."), "Looking.", ToolCall("forecast", arguments={"city": "Lisbon"})])


class TestOllama(AdapterTests):
    format = "ollama"
    samples = [REQUEST]
    readings = [REQUEST["messages"]]
    expected = [(RESPONSE, [TURN])]
    streams = [(STREAM, RESPONSE)]
