"""How the time to read a span export grows from 10,000 to 100,000 spans.

    python tests/benchmarks/spans.py [--rounds N]

Each figure is the least CPU time of several fresh processes, for `read_file` on a collector's JSON
Lines. A run has four model calls, and the spans are shuffled.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from tests.support.spans import calling, calls_for, flattened, genai, otlp, result, span, text

import dragoman

SIZES = (10_000, 100_000)
CALLS = 4
# The convention, whether a run is one trace, and whether all runs say the same words.
CASES = {
    "otel-genai, a trace a run": (genai, True, False),
    "openinference, a trace a call": (flattened, False, False),
    "otel-genai, a trace a call, all runs alike": (genai, False, True),
}


def history(run):
    turns = [
        text("system", "You keep the stock."),
        text("user", f"Count the parts of order {run}."),
    ]
    for step in range(CALLS - 1):
        id = f"call_{run}_{step}"
        turns += [calling(id, item=f"part {step}"), result(id, f"{step} in bin {run}")]
    return [*turns, text("assistant", f"Order {run} is in stock.")]


def write_export(path, size, convention, one_trace, alike):
    spans = []
    for run in range(size // CALLS):
        for attributes in calls_for(history(0 if alike else run), convention):
            id = len(spans) + 1
            spans.append(span(id, attributes, trace=run + 1 if one_trace else id))
    random.Random(0).shuffle(spans)
    with path.open("w") as file:
        for start in range(0, size, 500):
            print(json.dumps(otlp(spans[start : start + 500])), file=file)


def measure(path, size):
    dragoman.detect([{"role": "user", "content": "Load the adapters first."}])
    start = time.process_time()
    lengths = [len(conversation.messages) for conversation in dragoman.read_file(path)]
    seconds = time.process_time() - start
    if lengths != [len(history(0))] * (size // CALLS):
        sys.exit(f"expected {size // CALLS} whole runs, found {len(lengths)} conversations")
    print(seconds)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.measure:
        return measure(arguments.measure[0], int(arguments.measure[1]))
    print("| export | 10,000 spans | 100,000 spans | ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "spans.jsonl")
        for name, case in CASES.items():
            seconds = []
            for size in SIZES:
                write_export(path, size, *case)
                command = [sys.executable, __file__, "--measure", path, str(size)]
                rounds = range(arguments.rounds)
                seconds.append(min(float(subprocess.check_output(command)) for _ in rounds))
            small, large = seconds
            print(f"| {name} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
