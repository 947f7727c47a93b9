"""Runs the installed command."""

import json
import subprocess
import sys
from pathlib import Path

DRAGOMAN = str(Path(sys.executable).with_name("dragoman"))
OWN_FILTER = """
def shout(conversation):
    return conversation.map_text(str.upper)

def complain(conversation):
    raise ValueError(conversation.messages[0].text)
"""


def dragoman(*arguments, stdin=b"", **settings):
    """The finished process, with `out` and `err` as text. No outcome may be a traceback."""
    done = subprocess.run(
        [DRAGOMAN, *map(str, arguments)], input=stdin, capture_output=True, timeout=300, **settings
    )
    done.out, done.err = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.err, done.err
    return done


def chat(number=0, padding=""):
    """A short run in Chat Completions' form. Its words tell its number."""
    function = {"name": "count", "arguments": json.dumps({"bin": number})}
    return [
        {"role": "user", "content": f"Count bin {number}, señor 東京.{padding}"},
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c1", "type": "function", "function": function}],
        },
        {"role": "tool", "tool_call_id": "c1", "content": f"{number} bolts"},
        {"role": "assistant", "content": f"There are {number}."},
    ]


def lines(*documents):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in documents).encode()


def parsed(data):
    return [json.loads(line) for line in data.split(b"\n") if line]


def write_runs(path, count, padding=""):
    with path.open("wb") as file:
        for number in range(count):
            file.write(lines(chat(number, padding)))
    return path
