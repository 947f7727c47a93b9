import compileall
import logging
import os
import platform
import sys
import warnings
from pathlib import Path

# Before any peer is imported: no telemetry, and no look-ups on the network.
os.environ.update(
    DO_NOT_TRACK="1",
    LANGSMITH_TRACING="false",
    LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS="True",
    LITELLM_LOCAL_MODEL_COST_MAP="True",
    RAGAS_DO_NOT_TRACK="true",
)

from . import fidelity, logs, processes, runs, speed, stages, streams

PARTS = {
    "headline": speed.headline,
    "pairs": speed.pairs,
    "stages": stages.report,
    "frameworks": speed.frameworks,
    "streams": streams.report,
    "length": speed.length,
    "fidelity": fidelity.report,
    "start": processes.start,
    "bulk": processes.bulk,
    "document": processes.long_document,
    "logs": logs.report,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"no such part: {', '.join(unknown)}. There are: {', '.join(PARTS)}")
    # As installing does. The peers have their bytecode, and a checkout may not.
    for folder in ("core", "adapters"):
        compileall.compile_dir(Path(__file__).parents[2] / folder, quiet=1)
    logging.disable()  # The peers log and warn of what they drop.
    warnings.simplefilter("ignore")
    origin = "tau-bench" if runs.CORPUS.is_dir() else "generated runs"
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {origin}")
    for name in sys.argv[1:] or PARTS:
        print(f"\n== {name}", flush=True)
        PARTS[name]()
