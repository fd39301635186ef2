"""Terminal output. Answers go to standard output; progress and notes go to standard error."""

import logging
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TextIO

from treegames.core.files import dump_json
from treegames.core.monitor import Progress, relative_gap
from treegames.core.text import visible

_SECONDS_BETWEEN_LOG_LINES = 5.0
_IN_ASCII = {
    "−": "-",
    "–": "-",
    "→": "->",
    "≤": "<=",
    "≥": ">=",
    "…": "...",
    "×": "x",
    "±": "+/-",
    "²": "^2",
    "β": "beta",
    "θ": "theta",
    "λ": "lambda",
}


def _encodable(text: str, stream: TextIO) -> str:
    """Spell out the characters that a stream's encoding lacks, as a Windows pipe's does."""
    if text.isascii():
        return text
    encoding = stream.encoding or "utf-8"
    for sign, spelling in _IN_ASCII.items():
        if not sign.encode(encoding, "ignore"):
            text = text.replace(sign, spelling)
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _discard(descriptor: int) -> None:
    """Send all further output on `descriptor` nowhere, a solver's own included."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    if nowhere != descriptor:
        os.dup2(nowhere, descriptor)
        os.close(nowhere)
    os.set_inheritable(descriptor, True)


class PatientStream:
    """A standard stream that takes any text, and remembers a failure to write without raising."""

    def __init__(self, stream: TextIO | None, descriptor: int) -> None:
        if stream is None:  # closed: the next file to be opened would take its descriptor
            _discard(descriptor)
            stream = os.fdopen(descriptor, "w", encoding="utf-8", closefd=False)
        self._stream = stream
        self.failure: OSError | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        self._attempt(self._stream.write, _encodable(text, self._stream))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def _attempt(self, action: Callable[..., object], *text: str) -> None:
        try:
            action(*text)
        except OSError as error:
            self.failure = error
            _discard(self._stream.fileno())


def printable(text: object) -> str:
    """Spell out control characters, and any that the terminal cannot encode."""
    return _encodable(visible(text), sys.stdout)


def say(*lines: str) -> None:
    """Print lines of the answer, or an empty one."""
    print("\n".join(map(printable, lines)))


def note(*lines: str) -> None:
    """Print lines that are not part of the answer."""
    for line in lines:
        print(printable(line), file=sys.stderr)


def print_json(document: Mapping[str, Any]) -> None:
    """Print the answer as one JSON object."""
    sys.stdout.write(dump_json(document))


def answer(as_json: bool, document: Mapping[str, Any], *lines: str) -> None:
    """Print a short answer in the form that was asked for."""
    if as_json:
        print_json(document)
    else:
        say(*lines)


def print_error(message: str, as_json: bool) -> None:
    """Report a failure on one line; with `--json`, standard output still gets its one object."""
    message = re.sub(r"\s*\n\s*", " ", message).strip()
    note(f"error: {message}")
    if as_json:
        print_json({"error": message})


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], align: str = "") -> None:
    """Print rows in columns. `align` has one letter a column: l (the default) or r."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title, side in zip(header, align.ljust(len(header)), strict=True):
        justify: Any = "right" if side == "r" else "left"
        table.add_column(Text(printable(title)), justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as rendered:
        console.print(table)
    print("\n".join(line.rstrip() for line in rendered.get().splitlines()))


def _describe(progress: Progress) -> str:
    parts = [f"{progress.seconds:6.1f} s", f"{progress.stage} {progress.step:,}"]
    if progress.objective is not None:
        parts.append(f"objective {progress.objective:.7g}")
    if progress.bound is not None:
        parts.append(f"bound {progress.bound:.7g}")
    if progress.objective is not None and progress.bound is not None:
        parts.append(f"gap {relative_gap(progress.objective, progress.bound):.2%}")
    return "  ".join(parts)


@contextmanager
def showing_progress() -> Iterator[Callable[[Progress], None]]:
    """Yield a progress callback: one live line on a terminal, else a line now and then."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status("starting") as status:
            yield lambda progress: status.update(Text(printable(_describe(progress))))
        return

    logged: dict[str, float] = {}

    def log(progress: Progress) -> None:
        last = logged.get(progress.stage)
        is_due = last is None or progress.seconds - last >= _SECONDS_BETWEEN_LOG_LINES
        if is_due and progress.stage != "done":
            logged[progress.stage] = progress.seconds
            note(_describe(progress))

    yield log


class NoteHandler(logging.Handler):
    """Prints log records. An error is logged, not raised, where an answer can still be given."""

    showed_error = False

    def emit(self, record: logging.LogRecord) -> None:
        is_error = record.levelno >= logging.ERROR
        self.showed_error |= is_error
        note("error: " * is_error + record.getMessage())


def _is_not_about_ctrl_c(_: logging.LogRecord) -> bool:
    return not isinstance(sys.exception(), KeyboardInterrupt)


@contextmanager
def showing_notes() -> Iterator[NoteHandler]:
    """Show what the library logs to the `treegames` logger."""
    logger, handler = logging.getLogger("treegames"), NoteHandler()
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    pyomo = logging.getLogger("pyomo.core")  # reports as an error what Ctrl-C left unbuilt
    pyomo.addFilter(_is_not_about_ctrl_c)
    try:
        yield handler
    finally:
        pyomo.removeFilter(_is_not_about_ctrl_c)
        logger.removeHandler(handler)
        logger.setLevel(level)
