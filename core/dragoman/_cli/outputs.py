"""Where `convert` puts its records, its rejects and its report."""

from __future__ import annotations

import json
import os
import sys
from typing import Self

from .._errors import OptionError
from .._files.folders import SUFFIXES
from .._files.sources import STDIN
from .._json import to_line
from .staging import Staged, is_standard_input, keep_copy, same_file
from .terminal import say


class Outputs:
    """Nothing replaces an existing file until `commit`, when all are complete."""

    def __init__(
        self, files: list[str], output: str | None, rejects: str | None, report: str | None
    ) -> None:
        self._output = None if output == "-" else output
        self._in_folder = _folder_paths(files, self._output)
        self._inputs = [file for file in files if file != STDIN]
        if STDIN in files:  # It may be redirected from a file that is to be written.
            named = [self._output, rejects, report, *self._in_folder.values()]
            self._inputs += [path for path in named if path and is_standard_input(path)]
        self._side_paths = rejects, report
        self._staged: list[Staged] = []
        self._records: list[Staged] = []
        self._held: bytes | None = None
        self._lines = 0
        self._filled: set[Staged] = set()
        taken = [*self._inputs, *self._in_folder.values(), *filter(None, [self._output])]
        for flag, path in (("--rejects", rejects), ("--report", report)):
            if path is not None:
                if any(same_file(path, other) for other in taken):
                    raise OptionError(f"{flag} would overwrite {path}, which is in use here")
                taken.append(path)

    def __enter__(self) -> Self:
        try:
            self.rejects, self.report = (path and self._stage(path) for path in self._side_paths)
            if not self._in_folder:
                self._records.append(self._stage(self._output))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        for staged in self._staged:
            staged.discard()
        self._release()

    def start(self, file: str) -> None:
        """The records of this input come next."""
        if path := self._in_folder.get(file):
            if self._records:
                self._records[-1].close()
            os.makedirs(os.path.dirname(path), exist_ok=True)
            self._records.append(self._stage(path))

    def write(self, line: bytes) -> None:
        self._lines += 1
        self._filled.add(self._records[-1])
        if self._lines == 1 and self._output is None and sys.stdout.isatty():
            self._held = line  # If it stays the only one, it is indented for the eye.
            return
        if self._held is not None:
            self._release()
        self._records[-1].write(line)

    def commit(self, *, lossy: bool) -> None:
        """An output that got no record isn't written, so an existing one stays as it is."""
        if self._held is not None and self._held.count(b"\n") == 1:
            self._held = _indented(self._held)
        self._release()
        unfilled = set(self._records) - self._filled
        ready = [staged for staged in self._staged if staged not in unfilled]
        for staged in ready:
            staged.close()
        inputs = {os.path.realpath(file) for file in self._inputs}
        for staged in ready:
            if lossy and staged.path and os.path.realpath(staged.path) in inputs:
                say(f"not all of {staged.path} arrived, so it is kept as {keep_copy(staged.path)}")
            staged.commit()

    def _stage(self, path: str | None) -> Staged:
        self._staged.append(Staged(path))
        return self._staged[-1]

    def _release(self) -> None:
        held, self._held = self._held, None
        if held is not None:
            self._records[-1].write(held)


def _indented(line: bytes) -> bytes:
    return to_line(json.loads(line), indent=2) + b"\n"


def _folder_paths(files: list[str], output: str | None) -> dict[str, str]:
    """For `-o folder/`, each input's output: its own name and place, ending in .jsonl."""
    if output is None or not (output.endswith(("/", os.sep)) or os.path.isdir(output)):
        return {}
    full = {file: os.path.abspath("stdin" if file == STDIN else file) for file in files}
    root = os.path.commonpath([os.path.dirname(path) for path in full.values()])
    sources: dict[str, str] = {}
    for file in files:
        name = SUFFIXES.sub("", os.path.relpath(full[file], root)) + ".jsonl"
        if name in sources:
            raise OptionError(f"{sources[name]} and {file} would both be written to {name}")
        sources[name] = file
    return {file: os.path.join(output, name) for name, file in sources.items()}
