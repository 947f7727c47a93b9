"""Whole processes, by the clock on the wall. They take turns, and each one's best counts."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .runs import chat_runs

LOOP = """
import json, sys
with open(sys.argv[1], "rb") as lines, open(sys.argv[2], "w", encoding="utf-8") as out:
    for line in lines:
        out.write(json.dumps(json.loads(line)) + "\\n")
"""
# What two cores allow at best: two commands side by side, with nothing to hand over or to join.
HALVES = """
import subprocess, sys
command = [sys.executable, "-m", "dragoman", "convert", sys.argv[1], "--to", "anthropic", "-o"]
both = [subprocess.Popen([*command, sys.argv[2] + end]) for end in ("1", "2")]
sys.exit(max(each.wait() for each in both))
"""


def race(commands, rounds):
    best = dict.fromkeys(commands, float("inf"))
    for _ in range(rounds):
        for name, arguments in commands.items():
            start = time.perf_counter()
            subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)
            best[name] = min(best[name], time.perf_counter() - start)
    for name, seconds in best.items():
        print(f"{name:<52}{seconds:7.3f} s {seconds / next(iter(best.values())):6.2f} ×")
    return list(best.values())


def start():
    ours = f"import dragoman; dragoman.convert({chat_runs()[0]!r}, to='anthropic').notices"
    theirs = "from langchain_core.messages import convert_to_openai_messages"
    commands = {
        "import dragoman, detect and convert one run": ["-c", ours],
        "import LangChain's convert_to_openai_messages": ["-c", theirs],
        "start Python": ["-c", "pass"],
    }
    race(commands, rounds=15)


def bulk():
    block = "".join(json.dumps(run) + "\n" for run in chat_runs()).encode()
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "in.jsonl"), Path(folder, "out.jsonl")
        half, times = Path(folder, "half.jsonl"), -(-100_000_000 // len(block))
        half.write_bytes(block * times)
        source.write_bytes(block * times * 2)
        convert = ["convert", source, "--to", "anthropic", "-o", out]
        bare = "import sys; sys.modules['msgspec'] = None; import dragoman._cli as c; c.main()"
        print(f"{source.stat().st_size / 1e6:.0f} MB to Anthropic")
        commands = {
            "a loop of json.loads and json.dumps": ["-c", LOOP, source, out],
            "dragoman convert": ["-m", "dragoman", *convert],
            "  with --jobs 2": ["-m", "dragoman", *convert, "--jobs", 2],
            "  two commands, each on half": ["-c", HALVES, half, out],
            "  without the extra `fast`": ["-c", bare, *convert],
        }
        _, one, two, halves, _ = race(commands, rounds=5)
    print(
        f"--jobs 2 is {one / two:.2f} times as fast as one process, two commands {one / halves:.2f}"
    )


def long_document():
    run = [message for each in chat_runs() for message in each[1:]]
    with tempfile.TemporaryDirectory() as folder:
        commands = {}
        for times in (10, 100):
            source, out = Path(folder, f"{times}.json"), Path(folder, "out.json")
            source.write_text(json.dumps(run * times))
            convert = ["convert", source, "--to", "anthropic", "-o", out]
            commands[f"one conversation of {len(run) * times} messages"] = [
                "-m",
                "dragoman",
                *convert,
            ]
        race(commands, rounds=3)
