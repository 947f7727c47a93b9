"""Where `convert` puts its records, its rejects and its report."""

from __future__ import annotations

import glob
import json
import os
import sys
from collections.abc import Mapping
from typing import Self

import attrs

from .._files.folders import SUFFIXES, listed
from .._files.overwriting import STDOUT, check_destinations, identity
from .._files.reader import Reader
from .._files.row_files import ENDINGS, RowFile
from .._files.sources import STDIN
from .._files.staging import Staged, check_ending, ending_of, keep_copy
from .._model.errors import DragomanError, OptionError
from .._model.json_text import to_line
from .._reading.formats import Found
from .inputs import Inputs, with_claimed
from .terminal import say


class Outputs:
    """Nothing replaces an existing file until `commit`, when all are complete."""

    def __init__(
        self,
        inputs: Inputs,
        filter_files: list[str],
        columns: Mapping[str, type],
        output: str | None,
        rejects: str | None,
        report: str | None,
    ) -> None:
        """`columns` are the target's, if it writes rows."""
        self._columns = columns
        self._output = None if output == "-" else output
        self._in_folder = _folder_paths(inputs.files, self._output)
        self._inputs = inputs
        self._side_paths = rejects, report
        self._staged: list[Staged] = []
        self._records: list[Staged] = []
        self._held: bytes | None = None
        self._lines = 0
        self._filled: set[Staged] = set()
        self._paths = list(self._in_folder.values()) or [self._output or STDOUT]
        destinations = [("-o", path) for path in self._paths]
        sides = ("--rejects", rejects), ("--report", report)
        destinations += [(flag, path) for flag, path in sides if path]
        for flag, path in destinations:
            if flag != "-o" or not self._is_row_file(path):
                check_ending(path, "JSON")
        read = [*with_claimed(inputs.files), *filter_files]
        check_destinations(read, destinations, in_place=inputs.named)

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
        # An earlier output is only known by its looks, so it may be someone's only copy.
        precious = set(map(identity, self._inputs.earlier + (self._inputs.files if lossy else [])))
        for staged in ready:
            if staged.path and identity(staged.path) in precious and staged.changes_file():
                say(f"dragoman: the old {staged.path} is kept as {keep_copy(staged.path)}")
            staged.commit()
        if stale := self._stale({staged.path for staged in ready}):
            say(f"dragoman: this run didn't write {listed(stale)}, left from before")

    def _stale(self, written: set[str | None]) -> list[str]:
        """Older files that would pass for this run's output."""
        paths = self._paths
        if self._in_folder:
            folders = {os.path.dirname(path) for path in paths}
            paths = [
                path
                for folder in folders
                for path in glob.glob(os.path.join(glob.escape(folder), "*.jsonl"))
            ]
        current = set(map(identity, [*filter(None, written), *self._inputs.files]))
        return [path for path in paths if os.path.isfile(path) and identity(path) not in current]

    def _is_row_file(self, path: str) -> bool:
        return bool(self._columns) and ending_of(path) in ENDINGS

    def _stage(self, path: str | None) -> Staged:
        if path is not None and self._is_row_file(path):
            self._staged.append(RowFile(path, self._columns))
        else:
            self._staged.append(Staged(path))
        return self._staged[-1]

    def _release(self) -> None:
        held, self._held = self._held, None
        if held is not None:
            self._records[-1].write(held)


def is_earlier_output(
    file: str, reader: Reader, output: str | None, rejects: str | None, report: str | None
) -> bool:
    """Whether a folder's `file` is where this run writes, and starts as that output would."""
    is_inside = output and os.path.realpath(file).startswith(os.path.realpath(output) + os.sep)
    is_inside = is_inside and file.endswith(".jsonl")  # A folder gets no other files.
    key = identity(file)
    is_output, is_rejects, is_report = (
        path and key and identity(path) == key for path in (output, rejects, report)
    )
    if not (is_inside or is_output or is_rejects or is_report):
        return False
    record = next(reader.records(file), None)
    if record is None:
        return True
    if is_report:
        return (record.raw or b"").startswith(b'{"file":')
    if is_rejects:
        return any(isinstance(result, DragomanError) for _, result in reader.read(record, _format))
    as_target = attrs.evolve(reader, source=reader.target, key=None)
    are_rows = bool(reader.target and reader.catalogue.get(reader.target).columns)
    is_compact = are_rows or (record.raw or b"").rstrip() == to_line(record.data)
    return is_compact and all(type(result) is list for _, result in as_target.read(record, _format))


def _format(found: Found, _: object) -> str:
    return found.format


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
