"""Opens an `.eval` log: a zip file with a header, and one JSON member for each sample."""

import io
import json
import re
import struct
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, BinaryIO

from dragoman import DragomanError, InvalidInputError, LimitError
from dragoman.toolkit import require

if TYPE_CHECKING:
    from zipfile import ZipFile, ZipInfo

_SAMPLE = re.compile(r"samples/(.+)_epoch_(\d{1,9})\.json", re.DOTALL)
# The second is all that a run which didn't finish has.
_HEADERS = ("header.json", "_journal/start.json")
_ZSTANDARD = 93
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_PIECE = 1 << 20


def read_archive(file: BinaryIO, max_bytes: int) -> Iterator[Any]:
    """A log of one sample for each sample, so that only one is in memory at a time."""
    import zipfile

    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InvalidInputError(f"this zip file is damaged or cut off ({error})") from error
    with archive:
        # A sample that was logged again is in the archive twice, and the later one counts.
        members = {member.filename: member for member in archive.infolist()}
        name = next((name for name in _HEADERS if name in members), None)
        if name is None:
            raise InvalidInputError("this zip file is no Inspect log; unpack it and read its files")
        header = _load(archive, members[name], file, max_bytes)
        if type(header) is not dict or type(spec := header.get("eval")) is not dict:
            raise InvalidInputError("expected an object", path=f"{name}: eval")
        if any(name.endswith("/sample.json") for name in members):
            raise InvalidInputError(
                "this log has samples in Inspect's internal chunked layout; "
                "read the log that it was made from"
            )
        samples = sorted(filter(None, map(_SAMPLE.fullmatch, members)), key=_order)
        if not samples:
            raise InvalidInputError("this log has no samples")
        for match in samples:
            yield {**header, "samples": [_load(archive, members[match[0]], file, max_bytes)]}
            header = {"eval": {"task": spec.get("task"), "model": spec.get("model")}}


def _order(match: re.Match[str]) -> tuple[int, str]:
    """Inspect's own: by epoch, then by id."""
    return int(match[2]), match[1].zfill(20) if match[1].isdecimal() else match[1]


def _load(archive: "ZipFile", member: "ZipInfo", file: BinaryIO, max_bytes: int) -> Any:
    name = member.filename
    too_large = LimitError(f"{name} unpacks to over {max_bytes} bytes; raise max_bytes")
    if member.file_size > max_bytes:
        raise too_large
    data = bytearray()
    try:
        with _opened(archive, member, file) as stream:
            # The size that the archive declares may be untrue.
            while piece := stream.read(min(_PIECE, max_bytes + 1 - len(data))):
                data += piece
                if len(data) > max_bytes:
                    raise too_large
    except (DragomanError, MemoryError):
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise InvalidInputError(f"{name} is damaged ({error})") from error
    if zlib.crc32(data) != member.CRC:
        raise InvalidInputError(f"{name} is damaged (its checksum is wrong)")
    try:
        return json.loads(data)
    except RecursionError:
        raise LimitError(f"{name} is nested too deeply") from None
    except ValueError as error:
        raise InvalidInputError(f"{name} is not JSON ({error})") from None


def _opened(archive: "ZipFile", member: "ZipInfo", file: BinaryIO) -> Any:
    """`zipfile` has no Zstandard before Python 3.14, so such a member is found by its offset."""
    if member.compress_type != _ZSTANDARD:
        if member.compress_type not in (0, 8):  # `zipfile` can't bound what the others unpack.
            raise ValueError(f"Inspect doesn't use compression method {member.compress_type}")
        return archive.open(member)
    zstandard = require("zstandard", "zstandard")
    file.seek(member.header_offset)
    magic, name_length, extra_length = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    if magic != b"PK\x03\x04":
        raise ValueError("it isn't where the archive says")
    file.seek(name_length + extra_length, io.SEEK_CUR)
    source = _Span(file, member.compress_size)
    return zstandard.ZstdDecompressor().stream_reader(source, read_across_frames=True)


class _Span:
    """The next `length` bytes of a file."""

    def __init__(self, file: BinaryIO, length: int) -> None:
        self._file = file
        self._left = length

    def read(self, size: int) -> bytes:
        data = self._file.read(min(size, self._left))
        self._left -= len(data)
        return data
