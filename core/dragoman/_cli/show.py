"""`dragoman show`."""

import argparse
import contextlib
import itertools

from .._files.staging import Staged, check_ending
from .._model.errors import InvalidInputError
from .._show import page, terminal
from .._show.runs import runs
from .reading import conversations


def run(arguments: argparse.Namespace) -> int:
    path = None if arguments.output == "-" else arguments.output
    if path:
        check_ending(path, "HTML" if arguments.html else "text")
    found = itertools.islice(runs(conversations(arguments, path)), arguments.limit)
    with contextlib.ExitStack() as stack:
        out = Staged(path)
        stack.callback(out.discard)
        if (first := next(found, None)) is None:
            raise InvalidInputError("no conversation is left to show")
        shown = itertools.chain([first], found)
        pieces = page.page(shown) if arguments.html else terminal.transcripts(shown, path is None)
        for piece in pieces:
            out.write(piece.encode())
        out.commit()
    return 0
