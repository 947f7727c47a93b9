"""The benchmark's input: tau-bench where DRAGOMAN_CORPUS names a copy, else runs like it."""

import functools
import json
import os
import random
from pathlib import Path

CORPUS = Path(os.environ.get("DRAGOMAN_CORPUS", "corpus"))


def read_lines(path):
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line]


@functools.cache
def chat_runs():
    if CORPUS.is_dir():
        return read_lines(CORPUS / "openai-chat" / "tau-bench.jsonl")
    chance = random.Random(0)
    return [generated(chance) for _ in range(118)]


def generated(chance):
    """About 34 messages and 9 calls, with an id used twice now and then."""

    def words(count):
        return " ".join(chance.choices(["flight", "the", "booking", "to", "change", "a"], k=count))

    run = [{"role": "system", "content": words(1200)}]
    for _ in range(chance.randint(4, 12)):
        run.append({"role": "user", "content": words(25)})
        for _ in range(chance.choice([0, 0, 1, 1, 3])):
            id, name = f"call_{chance.randrange(80):024}", "get_reservation"
            function = {"name": name, "arguments": json.dumps({"id": words(1), "note": words(9)})}
            call = {"id": id, "type": "function", "function": function}
            result = json.dumps([{"leg": leg, "state": words(20)} for leg in range(4)])
            run.append({"role": "assistant", "content": None, "tool_calls": [call]})
            run.append({"role": "tool", "tool_call_id": id, "name": name, "content": result})
        run.append({"role": "assistant", "content": words(60)})
    return [*run, {"role": "user", "content": "Thank you."}]
