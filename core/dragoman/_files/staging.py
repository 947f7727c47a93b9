"""Writes files so that each appears whole or not at all."""

from __future__ import annotations

import contextlib
import filecmp
import importlib
import os
import re
import stat
import sys
from collections.abc import Iterator
from typing import IO, Any

from .._model.errors import OptionError

DESCRIPTOR = re.compile(r"/dev/std(?:out|err)|/(?:dev|proc/self)/fd/(\d{1,9})")

# Endings that promise a form. Any other, such as .txt or .out, may hold anything.
_FORMS = {
    **dict.fromkeys(("json", "jsonl", "ndjson"), "JSON"),
    **dict.fromkeys(("html", "htm"), "HTML"),
    "md": "text",
    **dict.fromkeys(
        "csv tsv xls xlsx ods parquet pq arrow feather avro orc h5 npy npz pkl pickle db sqlite "
        "sqlite3 duckdb msgpack yaml yml toml xml sse eval pdf doc docx rtf png jpg svg "
        "zip zst zstd tar tgz 7z rar lz4 br".split()
    ),
}
_ENDING = re.compile(r"\.(\w+)(?:\.(?:gz|bz2|xz))?$")


def ending_of(path: str) -> str:
    """A name's ending, without that of its compression."""
    match = _ENDING.search(path.lower())
    return match[1] if match else ""


def check_ending(path: str, form: str) -> None:
    """Refuse a name that promises another form than `form`, which is JSON, HTML or text."""
    if _FORMS.get(ending := ending_of(path), form) != form:
        raise OptionError(
            f"this command writes no .{ending} files, but {form}; give {path} another ending"
        )


class Staged:
    """Bytes go to a hidden file beside `path`, which takes its place on `commit`.

    With no `path` they go to standard output. A device or a pipe is written directly.
    """

    def __init__(self, path: str | None) -> None:
        self.path = path
        self._temporary: str | None = None
        self._file: IO[bytes] = sys.stdout.buffer
        suffix = os.path.splitext(path or "")[1].lower()
        if path is not None:
            with self._named():
                self._file = self._open(path)
        self._sink = _compressed(self._file, suffix)

    def _open(self, path: str) -> IO[bytes]:
        if match := DESCRIPTOR.fullmatch(path):  # By name, a redirected file would be replaced.
            return open(os.dup(int(match[1] or (1 if path.endswith("out") else 2))), "wb")
        if os.path.exists(path) and not os.path.isfile(path):
            return open(path, "wb")
        self._real = os.path.realpath(path)  # A link stays a link.
        folder, name = os.path.split(self._real)
        self._temporary = os.path.join(folder, f".{name[:40]}.{os.urandom(6).hex()}.part")
        file = open(self._temporary, "xb", 1 << 20)  # noqa: SIM115
        with contextlib.suppress(OSError):
            os.chmod(self._temporary, stat.S_IMODE(os.stat(self._real).st_mode))
        return file

    def write(self, data: bytes) -> None:
        try:
            self._sink.write(data)
        except OSError as error:
            error.filename = self.path
            raise

    def close(self) -> None:
        """A full disk shows here at the latest, before anything is replaced."""
        if self._file.closed:
            return
        with self._named():
            if self._sink is not self._file:
                self._sink.close()
            self._file.flush()
            if self._temporary is not None:
                os.fsync(self._file.fileno())
            if self.path is not None:
                self._file.close()

    def changes_file(self) -> bool:
        """After `close`, whether `commit` would put other bytes in the place of existing ones."""
        if self._temporary is None or not os.path.isfile(self._real):
            return False
        return os.path.getsize(self._real) > 0 and not filecmp.cmp(
            self._temporary, self._real, False
        )

    def commit(self) -> None:
        self.close()
        if self._temporary is not None:
            with self._named():
                os.replace(self._temporary, self._real)
            self._temporary = None

    def discard(self) -> None:
        """Leave `path` as it was. After `commit` this does nothing."""
        if self._temporary is not None:
            with contextlib.suppress(OSError):
                os.unlink(self._temporary)
            self._temporary = None
        if self.path is not None:
            for file in (self._sink, self._file):
                with contextlib.suppress(OSError, ValueError):
                    file.close()

    @contextlib.contextmanager
    def _named(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error.filename = self.path
            raise


def _compressed(file: IO[bytes], suffix: str) -> Any:
    if suffix == ".gz":
        import gzip

        return gzip.GzipFile("", "wb", 6, file, mtime=0)
    module = {".bz2": "bz2", ".xz": "lzma"}.get(suffix)
    return importlib.import_module(module).open(file, "wb") if module else file


def keep_copy(path: str) -> str:
    """Keep a file that is about to be replaced, under a name that is free."""
    import shutil

    copy, number = f"{path}.orig", 1
    while os.path.lexists(copy):
        number += 1
        copy = f"{path}.orig{number}"
    try:
        os.link(os.path.realpath(path), copy)
    except OSError:
        shutil.copy2(path, copy)
    return copy
