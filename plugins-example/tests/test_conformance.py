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
STREAM = [
    {"model": "qwen3", "message": {"role": "assistant", "thinking": "Hm."}, "done": False},
    {"model": "qwen3", "message": {"role": "assistant", "content": "Looking."}, "done": False},
    {
        "model": "qwen3",
        "message": {"role": "assistant", "content": "", "tool_calls": [CALL]},
        "done": True,
        "done_reason": "stop",
        "prompt_eval_count": 31,
        "eval_count": 12,
    },
]


class TestOllama(AdapterTests):
    format = "ollama"
    samples = [REQUEST]
    readings = [REQUEST["messages"], STREAM, STREAM[-1]]
