"""`dragoman stats`."""

import argparse
import sys

from .._model.json_text import to_line
from .._show.stats_table import stats_table
from .._stats import Stats
from .reading import conversations
from .terminal import emit


def run(arguments: argparse.Namespace) -> int:
    stats = Stats(conversations(arguments))
    if arguments.json:
        sys.stdout.buffer.write(to_line(stats.to_json(), indent=2) + b"\n")
    else:
        for line in stats_table(stats):
            emit(line)
    return 0
