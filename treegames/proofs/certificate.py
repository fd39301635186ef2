"""The certificate file: a branch-and-bound proof, streamed one node at a time.

After one line of JSON comes a gzip stream, of one or more members, that holds the `records`.
"""

import json
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.core.errors import InputError, NoAnswerError
from treegames.core.files import (
    Format,
    Json,
    PathLike,
    atomic_path,
    going_on_if_unwritten,
    parse_json,
)
from treegames.core.limits import check_limit
from treegames.proofs.evidence import PerspectiveEvidence, Step
from treegames.proofs.grid import Grid
from treegames.proofs.records import (
    RecordReader,
    RecordWriter,
    compressor,
    flawed_if_damaged,
    largest_array,
)

CERTIFICATE_FORMAT = Format("treegames-certificate", 3)
MAX_CERTIFICATE_BYTES = 2**32

_LONGEST_HEADER = 2**27
_LENGTH, _COUNT = struct.Struct("<I"), struct.Struct("<Q")
_HEAD = struct.Struct("<q5q")  # in version 1: the parent, then the lengths of five arrays


@dataclass(frozen=True)
class Unfinished:
    """A certificate's bytes so far, from which another process can go on."""

    content: bytes
    steps: int


class CertificateWriter:
    """Appends steps to an open certificate, from one thread at a time.

    A failure to write is kept for the end, so that the search can go on.

    Attributes
    ----------
    steps
        How many it holds, which is the number of the next.
    """

    def __init__(self, file: BinaryIO, start: Unfinished) -> None:
        self.steps = start.steps
        self._file, self._records, self._compressor = file, RecordWriter(), compressor()
        self._failure: OSError | None = None
        self._append(start.content)

    def _append(self, content: bytes) -> None:
        try:
            if content and not self._failure:
                self._file.write(content)
                self._file.flush()
        except OSError as error:
            self._failure = error

    @property
    def nearly_full(self) -> bool:
        """Whether the search must stop, to keep the file within its limit."""
        return self._file.tell() > 0.9 * MAX_CERTIFICATE_BYTES

    def write(self, step: Step) -> int:
        """Append one step, and return its number."""
        for part in self._records.step(step):
            self._append(self._compressor.compress(part))
        self.steps += 1
        return self.steps - 1

    def unfinished(self) -> Unfinished:
        """All that is written so far. Writing may go on here as well."""
        self._append(self._compressor.flush())
        self._compressor = compressor()
        if self._failure:
            raise NoAnswerError(f"its certificate is incomplete: {self._failure.strerror}")
        self._file.seek(0)
        return Unfinished(self._file.read(), self.steps)

    def finish(self) -> None:
        """Write the end."""
        self._append(self._compressor.compress(self._records.end(self.steps)))
        self._append(self._compressor.flush())
        if self._failure:
            raise self._failure


@contextmanager
def writing_certificate(
    path: PathLike, header: Json, earlier: Unfinished | None = None
) -> Iterator[CertificateWriter]:
    """Write a certificate, or the rest of one. It appears at `path` only once it is whole.

    If the disk fills up, that is logged as an error and not raised.
    """
    first_line = json.dumps(CERTIFICATE_FORMAT.stamp() | header).encode() + b"\n"
    start = Unfinished(first_line, 0)
    if earlier is not None:
        # The records of version 2 are also those of version 3, so only the stamp is renewed.
        old_line, _, records = earlier.content.partition(b"\n")
        if old_line.partition(b"}")[2] + b"\n" != first_line.partition(b"}")[2]:
            raise InputError("the unfinished certificate is for other data or other settings")
        start = Unfinished(first_line + records, earlier.steps)
    with ExitStack() as opened:
        draft = opened.enter_context(atomic_path(path))
        writer = CertificateWriter(opened.enter_context(draft.open("w+b")), start)
        yield writer
        with going_on_if_unwritten(), opened.pop_all():
            writer.finish()


class CertificateReader:
    """Reads an open certificate of any version.

    Attributes
    ----------
    header
        `data_checksum`, `problem` and `row_classes`.
    """

    def __init__(self, file: BinaryIO, place: PathLike) -> None:
        self._file, self._place = file, place
        first_line = parse_json(file.readline(_LONGEST_HEADER), f"the header of {place}")
        with CERTIFICATE_FORMAT.decoding(first_line, place) as header:
            self.header = {key: header[key] for key in ("data_checksum", "problem", "row_classes")}
            self.version = header["format"]["version"]

    def steps(self, grid: Grid, edge_features: int, limits: int = 0) -> Iterator[Step]:
        """The steps in order. The problem's sizes limit those of their arrays."""
        most_entries = largest_array(grid, edge_features, limits)
        if self.version == 1:
            steps = _steps_of_version_1(self._file, grid, most_entries)
        else:
            size = os.fstat(self._file.fileno()).st_size
            steps = RecordReader(self._file, size, most_entries).steps()
        count = 0
        with flawed_if_damaged(lambda: f"{self._place} is truncated or corrupt at node {count}"):
            for step in steps:
                yield step
                count += 1


@contextmanager
def reading_certificate(path: PathLike) -> Iterator[CertificateReader]:
    """Open a certificate for streaming."""
    try:
        check_limit(f"bytes in {path}", Path(path).stat().st_size, MAX_CERTIFICATE_BYTES)
        with Path(path).open("rb") as file:
            yield CertificateReader(file, path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _steps_of_version_1(file: BinaryIO, grid: Grid, most_entries: int) -> Iterator[Step]:
    """Version 1 holds α as doubles. Damage raises as it does in `records`.

    Each step is a 4-byte length and that many zlib-compressed bytes. A zero length and the 8-byte
    number of steps end the file. All numbers are little-endian.
    """
    count, most_bytes = 0, _HEAD.size + 8 * most_entries
    while length := _LENGTH.unpack(file.read(_LENGTH.size))[0]:
        unpacker = zlib.decompressobj()
        content = unpacker.decompress(file.read(min(length, 2 * most_bytes)), most_bytes)
        parent, *sizes = _HEAD.unpack_from(content)
        numbers = np.frombuffer(content, "<f8", offset=_HEAD.size)
        if not unpacker.eof or min(sizes) < 0 or sum(sizes) != len(numbers):
            raise ValueError("its arrays are incomplete")
        decision, hinge, attraction, degree, fixings = np.split(numbers, np.cumsum(sizes[:-1]))
        evidence = None
        if hinge.size or degree.size:
            on_grid = grid.stored(hinge.reshape(grid.shape))
            evidence = PerspectiveEvidence(*on_grid, attraction.reshape(-1, 6), degree)
        (decided,) = map(tuple, _edges(decision).tolist()) if decision.size else (None,)
        yield Step(parent, decided, evidence, _edges(fixings))
        count += 1
    if (listed := _COUNT.unpack(file.read(_COUNT.size + 1))[0]) != count:
        raise ValueError(f"it should have {listed} steps")


def _edges(numbers: Floats) -> Ints:
    if not np.all((np.abs(numbers) < 2**31) & (numbers == np.round(numbers))):
        raise ValueError("an edge is not given by whole numbers")
    return numbers.astype(np.int64).reshape(-1, 3)
