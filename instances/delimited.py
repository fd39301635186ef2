"""CSV and its relatives: any of the usual delimiters, found from the first lines."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from treegames.core.errors import InputError
from treegames.instances.table import Table, check_cells

_DELIMITERS = "\t;|,"  # ties go to the first, since commas also occur inside numbers and names
_SAMPLE_LINES = 200
_DECLARATION = re.compile(r'"?sep=(.)"?[ \t]*(?=[\r\n])', re.IGNORECASE)


def parse_delimited(name: str, text: str, delimiter: str | None = None) -> Table:
    """Split text into cells."""
    if declared := _DECLARATION.match(text):  # Excel's way to state the delimiter
        text, delimiter = text[declared.end() :], delimiter or declared[1].strip('"')
    content = text.encode(errors="replace")
    delimiter = delimiter or _find_delimiter(content)
    check_cells(name, text.count(delimiter) if delimiter != " " else 0)
    return Table.from_rows(name, _rows(name, content, delimiter), unit="line")


def _lines(content: bytes, delimiter: str) -> Iterator[str]:
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    return (line.strip().replace("\t", " ") for line in lines) if delimiter == " " else lines


def _find_delimiter(content: bytes) -> str:
    """The delimiter that splits the most lines into one same number of cells."""

    def agreement(delimiter: str) -> float:
        lines = filter(str.strip, _lines(content, delimiter))
        sample = itertools.islice(lines, _SAMPLE_LINES)
        widths: Counter[int] = Counter()
        try:
            widths.update(map(len, csv.reader(sample, delimiter=delimiter, skipinitialspace=True)))
        except csv.Error:
            return 0
        split = [count for width, count in widths.items() if width > 1]
        return (max(split) + sum(split) / 1000) / widths.total() if split else 0

    best = max(_DELIMITERS, key=agreement)
    if agreement(best) < 0.2 and agreement(" ") > 0.7:
        return " "
    return best if agreement(best) else ","


def _rows(name: str, content: bytes, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    # A quote that is never closed swallows this last line, which is how it is noticed.
    last_line = "\0"
    lines = itertools.chain(_lines(content, delimiter), [last_line])
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    line = 1
    try:
        for row in reader:
            if row and row[-1].endswith(last_line):
                if row == [last_line] and line == reader.line_num:
                    return
                break
            yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: a quote is not closed, or {error}") from error
    raise InputError(f"{name}, line {line}: a quote is never closed; is the file truncated?")
