"""Reading a Claude Code log of 100 MB, against parsing its lines and against a tenth of it."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.agent_logs import claude, text, tool_result, tool_use

SIZE = 100_000_000
ROUNDS = 3
# Each is timed in a new process, after its imports. The memory is what the work adds to the peak.
MEASURE = """
import json, resource, sys, time
import dragoman
list(dragoman.read_file(sys.argv[2]))
def peak():
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit
before, start = peak(), time.process_time()
{}
print(time.process_time() - start, peak() - before)
"""
LOOP = "for line in open(sys.argv[1], 'rb'): json.loads(line)"
READ = "(run,) = dragoman.read_file(sys.argv[1])"
SOURCE = '    def total(self, cart):\n        return sum(item["price"] for item in cart)\n'


def records(step, lines):
    """A reply in two lines and its result, which the log holds twice. Every tenth has a prompt."""
    usage = {"input_tokens": 3, "cache_read_input_tokens": 9000, "output_tokens": 80}
    usage |= {"cache_creation_input_tokens": 400, "service_tier": "standard"}
    reply = {"message": {"id": f"msg_{step:024}", "usage": usage}, "requestId": f"req_{step:024}"}
    before, a, b, c, d = (f"{number:036}" for number in range(4 * step, 4 * step + 5))
    call, output = f"toolu_{step:024}", SOURCE * lines
    if step % 10 == 0:
        yield claude("user", f"Now look at part {step}.", a, before)
        before = a
    yield claude("assistant", [text("I will read the file. " * 8)], b, before, **reply)
    yield claude("assistant", [tool_use(call, "Read", {"file_path": "cart.py"})], c, b, **reply)
    yield claude("user", [tool_result(call, output)], d, c, toolUseResult={"content": output})


def write_log(path, size, lines):
    count = step = 0
    with path.open("w") as file:
        while file.tell() < size:
            for record in records(step, lines):
                print(json.dumps(record, separators=(",", ":")), file=file)
                count += 1
            step += 1
    return count


def measure(work, path, warm_up):
    # A shell starts it, since a child of this process would inherit its peak memory.
    command = [
        "sh",
        "-c",
        '"$@"; exit',
        "sh",
        sys.executable,
        "-c",
        MEASURE.format(work),
        path,
        warm_up,
    ]
    return tuple(map(float, subprocess.check_output(command).split()))


def report():
    with tempfile.TemporaryDirectory() as folder:
        tiny, small, large = (Path(folder, f"{name}.jsonl") for name in ("tiny", "small", "large"))
        write_log(tiny, 1, 1)
        for name, lines in {"results of 4 kB": 50, "results of 400 bytes": 5}.items():
            write_log(small, SIZE // 10, lines)
            count = write_log(large, SIZE, lines)
            trials = [(LOOP, large), (READ, large), (READ, small)]
            rounds = [[measure(*trial, tiny) for trial in trials] for _ in range(ROUNDS)]
            loop, whole, tenth = map(min, zip(*rounds, strict=True))
            print(f"{name}, {count} lines: json.loads {loop[0]:.2f} s, read_file {whole[0]:.2f} s")
            print(f"  {whole[0] / loop[0]:.1f} × the loop, with {whole[1]:.0f} MB")
            print(f"  against a tenth: {whole[0] / tenth[0]:.1f} × the time, ", end="")
            print(f"{whole[1] / tenth[1]:.1f} × the memory")
