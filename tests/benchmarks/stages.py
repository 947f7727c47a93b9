"""Where a conversion's time goes. The stack is sampled, since tracing would slow short calls."""

import signal
from collections import Counter

from .speed import ours, requests_in

# A sample belongs to the outermost of these functions on the stack.
STAGES = {
    "Copier.copy": "copy the input",
    "Formats.ask": "detect",
    "run_reader": "read",
    "prepared": "rules",
    "write": "write",
    "Conversion.notices": "notices",
}
PAIRS = [
    ("openai-chat", "anthropic"),
    ("openai-chat", "openai-responses"),
    ("openai-responses", "openai-chat"),
    ("anthropic", "openai-chat"),
]
SAMPLES = 2000


def stage_of(frame):
    names = []
    while frame:
        names.append(frame.f_code.co_qualname)
        frame = frame.f_back
    found = [STAGES[name] for name in reversed(names) if name in STAGES]
    if found[:2] == ["write", "rules"]:  # The core's `write` runs the rules first.
        return "rules"
    return found[0] if found else "other"


def sampled(convert, inputs):
    counts = Counter()
    convert(inputs[0])
    signal.signal(signal.SIGPROF, lambda _, frame: counts.update([stage_of(frame)]))
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    while counts.total() < SAMPLES:
        for each in inputs:
            convert(each)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return counts


def report():
    stages = [*STAGES.values(), "other"]
    print(f"{'% of the time':<34}" + "".join(f"{stage:>15}" for stage in stages))
    for source, target in PAIRS:
        counts = sampled(ours(target), requests_in(source))
        shares = "".join(f"{100 * counts[stage] / counts.total():>15.0f}" for stage in stages)
        print(f"{source + ' to ' + target:<34}{shares}", flush=True)
