"""How the time to read a span export grows from 10,000 to 100,000 spans.

    python tests/benchmarks/spans.py [--paused]

Each figure is the CPU time of `read_file` on a collector's JSON Lines, in a fresh process. A run
has four model calls, and the spans are shuffled. The small export is read five times before the
large one and five times after, and the mean is taken, so that both meet the same load.
"""

import argparse
import gc
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

import dragoman
from tests.support.spans import calling, calls_for, flattened, genai, otlp, result, span, text

SMALL, LARGE = 10_000, 100_000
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
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    parser.add_argument("--paused", action="store_true", help="without the garbage collector")
    arguments = parser.parse_args()
    if arguments.paused:
        gc.disable()
    if arguments.measure:
        return measure(arguments.measure[0], int(arguments.measure[1]))
    print("| export | 10,000 spans | 100,000 spans | ratio |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        paths = {size: Path(folder, f"{size}.jsonl") for size in (SMALL, LARGE)}
        for name, case in CASES.items():
            seconds = {SMALL: [], LARGE: []}
            for size, path in paths.items():
                write_export(path, size, *case)
            for size in [SMALL] * 5 + [LARGE] + [SMALL] * 5:
                command = [sys.executable, __file__, "--measure", paths[size], str(size)]
                command += sys.argv[1:]
                seconds[size].append(float(subprocess.check_output(command)))
            small, large = (statistics.mean(each) for each in seconds.values())
            print(f"| {name} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |", flush=True)


if __name__ == "__main__":
    main()
