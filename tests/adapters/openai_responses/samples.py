"""Requests that hold every kind of item and block, and a response."""

from tests.support.responses import call, output, response, said, thought, user

PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4+/83AAX0AviBAurMAAAAAElFTkSuQmCC"
IMAGE_URL = f"data:image/png;base64,{PNG}"
LINK = {
    "type": "url_citation",
    "url": "https://example.com/bolts",
    "title": "Bolts",
    "start_index": 0,
    "end_index": 5,
}
FILE = {"type": "file_citation", "file_id": "file-1", "filename": "stock.txt", "index": 5}
SCHEMA = {"type": "object", "properties": {"item": {"type": "string"}}}
REFUSAL = {**said("", id="msg_9"), "content": [{"type": "refusal", "refusal": "I can't."}]}

FUNCTIONS = {
    "model": "gpt-5",
    "instructions": "You keep the stock.",
    "store": False,
    "tools": [
        {"type": "web_search"},
        {"type": "function", "name": "count_stock", "parameters": SCHEMA, "strict": True},
        {"type": "custom", "name": "sql"},
    ],
    "input": [
        {"role": "developer", "content": "Be brief."},
        user("How many bolts?"),
        thought("First the bin.", "Then the shelf.", encrypted_content="sealed"),
        said("Counting.", phase="commentary"),
        call("call_1", id="fc_1", status="completed"),
        {"type": "custom_tool_call", "call_id": "call_2", "name": "sql", "input": "SELECT 1"},
        output("call_1"),
        {"type": "custom_tool_call_output", "call_id": "call_2", "output": "1"},
        said("Bolts: 412.", id="msg_2", annotations=[LINK, FILE]),
        user("Delete the ledger."),
        REFUSAL,
    ],
}

MEDIA = {
    "model": "gpt-5",
    "input": [
        {
            "type": "message",
            "role": "user",
            "content": [
                {"type": "input_text", "text": "What are these?"},
                {"type": "input_image", "image_url": IMAGE_URL, "detail": "high"},
                {"type": "input_image", "file_id": "file-2", "detail": "auto"},
                {"type": "input_file", "file_url": "https://example.com/a.pdf"},
                {
                    "type": "input_file",
                    "filename": "a.pdf",
                    "file_data": "data:application/pdf;base64,JVBERi0=",
                },
                {"type": "input_audio", "audio_url": "data:audio/wav;base64,UklGRg=="},
                {"type": "input_video_reference", "execution": "server", "file_id": "file-3"},
            ],
        },
        call("call_1", "photograph"),
        output("call_1", [{"type": "input_image", "image_url": IMAGE_URL}], name="photograph"),
        {"role": "assistant", "content": "A bolt."},
    ],
}

DONE = {"status": "completed"}
EXITED = [{"stdout": "a.txt\n", "stderr": "", "outcome": {"type": "exit", "exit_code": 0}}]

HOSTED = {
    "model": "gpt-5",
    "input": [
        user("Look it all up."),
        {"type": "web_search_call", "id": "ws_1", "action": {"type": "search", "query": "bolts"}}
        | DONE,
        {"type": "file_search_call", "id": "fs_1", "queries": ["bolts"], "results": None} | DONE,
        {
            "type": "code_interpreter_call",
            "id": "ci_1",
            "code": "print(412)",
            "container_id": "cntr_1",
            "outputs": [{"type": "logs", "logs": "412"}],
            **DONE,
        },
        {
            "type": "mcp_call",
            "id": "mcp_1",
            "server_label": "stock",
            "name": "lookup",
            "arguments": '{"item":"bolt"}',
            "output": "412",
        },
        {"type": "image_generation_call", "id": "ig_1", "result": PNG, **DONE},
        {
            "type": "shell_call",
            "call_id": "call_1",
            "action": {"commands": ["ls"]},
            "environment": {"type": "container_reference", "container_id": "cntr_1"},
        },
        {"type": "shell_call_output", "call_id": "call_1", "output": EXITED},
        {"type": "compaction", "encrypted_content": "folded"},
        said("Done."),
    ],
}

LOCAL = {
    "model": "gpt-5",
    "input": [
        user("Tidy up."),
        {"type": "shell_call", "call_id": "call_1", "action": {"commands": ["ls"]}},
        {"type": "shell_call_output", "call_id": "call_1", "output": EXITED},
        {
            "type": "apply_patch_call",
            "call_id": "call_2",
            "operation": {"type": "delete_file", "path": "a.txt"},
            **DONE,
        },
        {
            "type": "apply_patch_call_output",
            "call_id": "call_2",
            "status": "failed",
            "output": "No.",
        },
        {
            "type": "computer_call",
            "id": "cu_1",
            "call_id": "call_3",
            "action": {"type": "screenshot"},
            "pending_safety_checks": [],
            **DONE,
        },
        {
            "type": "computer_call_output",
            "call_id": "call_3",
            "output": {"type": "computer_screenshot", "image_url": IMAGE_URL},
        },
        {
            "type": "local_shell_call",
            "id": "lsh_1",
            "call_id": "call_4",
            "action": {"type": "exec", "command": ["pwd"], "env": {}},
            **DONE,
        },
        {"type": "local_shell_call_output", "id": "call_4", "output": "/"},
        {"type": "tool_search_call", "call_id": "call_5", "execution": "client", "arguments": {}},
        {"type": "tool_search_output", "call_id": "call_5", "execution": "client", "tools": []},
        {"type": "additional_tools", "role": "developer", "tools": [{"type": "local_shell"}]},
    ],
}

REQUESTS = [
    FUNCTIONS,
    MEDIA,
    HOSTED,
    LOCAL,
    {"model": "gpt-5", "input": "Hello."},
    {"model": "gpt-5", "previous_response_id": "resp_0", "input": [output("call_0")]},
]

RESPONSE = response(
    [
        thought("First the bin.", "Then the shelf.", encrypted_content="sealed"),
        HOSTED["input"][1],
        said("Bolts are counted in 箱.", annotations=[LINK]),
        REFUSAL,
        call("call_1", id="fc_1", status="completed"),
        call("call_2", arguments='{"item": "歯車"}', id="fc_2", status="completed"),
    ]
)
