"""Files as bytes and as text: standard input, archives and encodings."""

import bz2
import gzip
import io
import logging
import lzma
import re
import sys
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

from treegames.core.errors import InputError
from treegames.core.files import PathLike, parse_json, read_bytes
from treegames.core.limits import MAX_FILE_BYTES, check_limit
from treegames.core.text import listing

MAX_PACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 2**27
"""Up to this size a file is unpacked however tightly it was packed."""

_CHUNK_BYTES = 2**20
_MAX_PACKING_DEPTH = 3
_STREAMS: dict[str, tuple[bytes, Callable[[io.BytesIO], io.BufferedIOBase]]] = {
    "gzip": (rb"\x1f\x8b", lambda packed: gzip.GzipFile(fileobj=packed)),
    "bzip2": (rb"BZh\d1AY", bz2.BZ2File),
    "xz": (rb"\xfd7zXZ", lzma.LZMAFile),
}
_LITTER = re.compile(r"(^|/)(__MACOSX/|\.[^./]|~\$)|/$")
_NOT_THE_DATA = re.compile(
    r"(^|/)(readme|licen[cs]e|codebook)[^/]*$|\.(pdf|md|html)$"
    r"|(members|rollcalls|parties)\.csv(\.gz)?$",  # the lists that go with Voteview's votes
    re.IGNORECASE,
)
_assumed: ContextVar[str | None] = ContextVar("encoding", default=None)


@contextmanager
def assuming(encoding: str | None) -> Iterator[None]:
    """Within the block, any text that is not UTF-8 is read in this encoding."""
    token = _assumed.set(encoding or _assumed.get())
    try:
        yield
    finally:
        _assumed.reset(token)


@dataclass(frozen=True)
class File:
    """The unpacked content of a file, and its name for messages."""

    name: str
    content: bytes

    def text(self, encoding: str | None = None, notes: list[str] | None = None) -> str:
        """The content as text, without a byte-order mark. Line ends are left as they are.

        A guess at the encoding goes into the `notes`, or else into the log.
        """
        text, guess = _decode(self, encoding)
        if "\0" in text:
            raise InputError(
                f"{self.name} holds zero bytes, so it is corrupt, not text, or in an encoding such "
                "as utf-16-le (see --encoding)"
            )
        if guess and not guess.startswith("utf"):
            say = logging.getLogger("treegames").info if notes is None else notes.append
            say(f"{self.name} is not UTF-8 and was read as {guess}; see --encoding.")
        text = text.lstrip("\ufeff").rstrip("\x1a")
        fence = re.match(r"```\w*(?=[\r\n])", text)  # as text is copied from Markdown
        return text[fence.end() :].rstrip().removesuffix("```") if fence else text


def decode_all(name: str, strings: Sequence[bytes], encoding: str | None = None) -> list[str]:
    """Some strings of a binary file, which share an encoding."""
    return _decode(File(name, b"\0".join(strings)), encoding)[0].split("\0")


def _decode(file: File, encoding: str | None) -> tuple[str, str | None]:
    """The text, as a browser would decode it unless told, and any encoding that was guessed."""
    import chardetng_py
    import webencodings

    guess = encoding or chardetng_py.detect(file.content, allow_utf8=True)
    encoding = encoding or (None if guess == "UTF-8" else _assumed.get())
    try:
        if encoding:
            return file.content.decode(encoding), None
        label = guess.replace("cp874", "windows-874")  # the one name that the two do not share
        text, used = webencodings.decode(file.content, label, errors="strict")
    except LookupError:
        raise InputError(f"unknown encoding {encoding or guess!r}") from None
    except ValueError as error:
        raise InputError(
            f"{file.name} is corrupt, not text, or in another encoding than {encoding or guess} "
            f"(see --encoding): {error}"
        ) from error
    return text, used.name


def read_file(path: PathLike, *, member: str | None = None, name: str | None = None) -> File:
    """Read a file, or standard input for "-", and undo any gzip, bzip2, xz or zip packing.

    `member` is the file to take from a zip archive that holds several, and `name` is what notes and
    messages call the file, in place of its path.
    """
    if path == "-":
        return unpack(_read_stream(sys.stdin.buffer, "standard input"), member)
    try:
        if Path(path).is_fifo() or Path(path).is_char_device():  # these have no size to check
            with Path(path).open("rb") as stream:
                return unpack(_read_stream(stream, name or str(path)), member)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    return unpack(File(name or str(path), read_bytes(path)), member)


def unpack(file: File, member: str | None = None) -> File:
    """Undo the packing of content that is already in memory."""
    limit = max(ALWAYS_UNPACKED_BYTES, MAX_PACKING_RATIO * len(file.content))
    for _ in range(_MAX_PACKING_DEPTH + 1):
        inner = _unzip(file, member, limit) or _decompress(file, limit)
        if inner is None:
            return file
        file = inner
    raise InputError(f"{file.name} is packed more than {_MAX_PACKING_DEPTH} times over")


def read_text(path: PathLike) -> str:
    """The text of a file, however it is packed and encoded; "-" is standard input."""
    return read_file(path).text()


def read_json(path: PathLike) -> Any:
    """The document in a JSON file, however it is packed and encoded; "-" is standard input."""
    file = read_file(path)
    return parse_json(file.text(), file.name)


def likely_data(names: Iterable[str]) -> list[str]:
    """The names in an archive or a folder, without litter, prose and lists of members."""
    return [name for name in names if not (_LITTER.search(name) or _NOT_THE_DATA.search(name))]


def _read_stream(stream: BinaryIO, name: str) -> File:
    content = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        check_limit(f"bytes in {name}", content.tell() + len(chunk), MAX_FILE_BYTES)
        content.write(chunk)
    return File(name, content.getvalue())


@contextmanager
def parsing(file: File, kind: str) -> Iterator[None]:
    """Name the file as corrupt whatever a third-party parser raises, as they promise no type."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in compiled code is no Exception
        cause = listing([str(error) or type(error).__name__])
        raise InputError(f"{file.name} is a truncated or corrupt {kind} file: {cause}") from error


def _check_unpacked_size(file: File, size: int, limit: int) -> None:
    check_limit(f"bytes in {file.name} when unpacked", size, MAX_FILE_BYTES)
    if size > limit:
        raise InputError(
            f"too large: {file.name} unpacks to over {limit:,} bytes, and the limit is "
            f"{MAX_PACKING_RATIO} times the packed size; if it is real data, unpack it first"
        )


def _decompress(file: File, limit: int) -> File | None:
    for kind, (magic, open_stream) in _STREAMS.items():
        if re.match(magic, file.content):
            with parsing(file, kind), open_stream(io.BytesIO(file.content)) as stream:
                while stream.read(_CHUNK_BYTES):  # streams do not state their size: measure it
                    _check_unpacked_size(file, stream.tell(), limit)
                stream.seek(0)
                return File(file.name, stream.read())
    return None


def _unzip(file: File, member: str | None, limit: int) -> File | None:
    if not file.content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    with parsing(file, "zip or Excel"), zipfile.ZipFile(io.BytesIO(file.content)) as archive:
        entries = {entry.filename: entry for entry in archive.infolist()}
        if "[Content_Types].xml" in entries or {"mimetype", "content.xml"} <= entries.keys():
            _check_unpacked_size(file, sum(entry.file_size for entry in entries.values()), limit)
            return None
        entry = entries[_choose_member(file, list(entries), member)]
        _check_unpacked_size(file, entry.file_size, limit)
        try:
            with archive.open(entry) as stream:
                return File(f"{file.name} ({entry.filename})", stream.read(entry.file_size))
        except RuntimeError as error:  # a password, or a method that zipfile lacks
            raise InputError(f"cannot unpack {file.name}: {error}") from error


def _choose_member(file: File, names: list[str], member: str | None) -> str:
    names = [name for name in names if not _LITTER.search(name)]
    if not names:
        raise InputError(f"{file.name} is an empty archive")
    named = [name for name in names if member in (name, PurePosixPath(name).name)]
    chosen = likely_data(names) if member is None else named
    if len(chosen) != 1 and len(names) > 1:
        raise InputError(f"{file.name} holds {listing(names)}; choose one with --sheet")
    return (chosen or names)[0]
