"""A table of text cells, the one form that every tabular file is brought to."""

import itertools
import re
import unicodedata
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treegames.core.arrays import Bools, Floats, Ints, Label
from treegames.core.errors import InputError
from treegames.core.limits import MAX_CELLS, check_limit
from treegames.core.text import listing, unguard
from treegames.instances.doubt import DoubtError
from treegames.instances.labels import is_absence, key, words

MAX_LINES = 50_000_000

BLANK = 0
FILE = "file"
"""The column that says which file a row is from, where several are read as one."""

_BATCH_CELLS = 500  # small batches die young, before the garbage collector visits them
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]+,\d+")
_GROUPED = {  # by the mark between thousands
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?"),
}
_INVISIBLE = re.compile("[\u200b\u200e\u200f\u2060\ufeff]")


@dataclass(frozen=True, eq=False)
class Table:
    """Cells as positions in a list of texts, so that each distinct text is interpreted once."""

    name: str  # of the file, for messages
    texts: Sequence[str]  # distinct, and without stray spaces; `texts[BLANK]` is empty
    cells: Ints  # rows × columns
    lines: Ints  # the number of each row in the file
    header: tuple[str, ...] = ()  # empty until the column names are known
    widths: Ints | None = None  # how many cells each line had, where lines can be cut short
    unit: str = "row"  # what the file calls one of the rows
    is_named: bool = True  # False if the file has no header, so that columns are named by position
    origins: tuple[int, ...] = ()  # the number of each column in the file, once some are left out
    is_stack: bool = False  # whether the rows are those of several files

    @classmethod
    def from_cells(
        cls, name: str, texts: Iterable[str], cells: Ints, header: Iterable[str] = ()
    ) -> "Table":
        """A table from positions in `texts`, which may be untidy and may repeat."""
        positions = {"": BLANK}
        moved = [positions.setdefault(tidy(text), len(positions)) for text in texts]
        cells = np.array(moved, dtype=np.int32)[cells]
        lines = np.arange(1, len(cells) + 1)
        return cls(name, list(positions), cells, lines, tuple(map(tidy, header)))

    @classmethod
    def from_rows(cls, name: str, rows: Iterable[Sequence[str]]) -> "Table":
        """A table from rows of any lengths, without ever holding all their text."""
        positions: dict[str, int] = defaultdict(itertools.count(1).__next__, {"": BLANK})
        rows, flat, lengths, widest, filled = iter(rows), array("i"), array("i"), 1, 0
        while batch := list(itertools.islice(rows, 1 + _BATCH_CELLS // widest)):
            sizes = list(map(len, batch))
            widest, filled = max(widest, *sizes), filled + len(sizes) - sizes.count(0)
            check_cells(name, filled * widest)
            flat.fromlist([*map(positions.__getitem__, itertools.chain.from_iterable(batch))])
            lengths.fromlist(sizes)
        written = np.flatnonzero(lengths)
        widths = np.asarray(lengths)[written]
        cells = np.zeros((filled, widest), dtype=np.int32)
        cells[np.arange(widest) < widths[:, np.newaxis]] = flat
        del flat
        return replace(cls.from_cells(name, positions, cells), lines=written + 1, widths=widths)

    def __len__(self) -> int:
        return len(self.cells)

    def with_positional_names(self) -> "Table":
        """The table with the header p0, p1, …"""
        header = tuple(f"p{i}" for i in range(self.cells.shape[1]))
        return replace(self, header=header, is_named=False)

    def take(self, rows: Ints | Bools | slice) -> "Table":
        widths = None if self.widths is None else self.widths[rows]
        return replace(self, cells=self.cells[rows], lines=self.lines[rows], widths=widths)

    def take_columns(self, columns: Sequence[int]) -> "Table":
        header = tuple(self.header[column] for column in columns)
        origins = tuple(self.places[column] for column in columns)
        cells = self.cells[:, columns]
        return replace(self, cells=cells, header=header, widths=None, origins=origins)

    def with_column(self, name: str, texts: Iterable[str]) -> "Table":
        """The table with one more column at its end."""
        texts = list(texts)
        every = [*self.texts, *sorted(set(texts).difference(self.texts))]
        positions = {text: at for at, text in reversed(list(enumerate(every)))}
        cells = np.column_stack([self.cells, np.array([*map(positions.get, texts)], np.int32)])
        return replace(self, texts=every, cells=cells, header=(*self.header, name), widths=None)

    @cached_property
    def places(self) -> tuple[int, ...]:
        """The number of each column in the file. Those added since are counted on."""
        added = itertools.count(max(self.origins, default=0) + 1)
        return (*self.origins, *itertools.islice(added, len(self.header) - len(self.origins)))

    def title(self, column: int) -> str:
        """What a column is called, for messages."""
        name = self.header[column]
        return repr(name) if name and self.is_named else f"column {self.places[column]}"

    def handle(self, column: int) -> str:
        """What a column is called in an option."""
        name = self.header[column]
        return name if name and self.find(name) == column else f"#{self.places[column]}"

    def place(self, row: int) -> str:
        """Where a row is, for messages."""
        is_stack = self.is_stack and FILE in self.header
        name = self.row(row)[self.header.index(FILE)] if is_stack else self.name
        return f"{name}, {self.unit} {self.lines[row]}"

    def row(self, row: int) -> list[str]:
        return [self.texts[cell] for cell in self.cells[row].tolist()]

    def column(self, column: int) -> list[str]:
        return [self.texts[cell] for cell in self.cells[:, column].tolist()]

    @cached_property
    def _plain_header(self) -> dict[str, int]:
        return {plain_name(name): at for at, name in reversed(list(enumerate(self.header)))}

    def find(self, *names: str) -> int | None:
        """The column with the first of these names that there is, whatever its case and spacing."""
        for name in names:
            if name in self.header:
                return self.header.index(name)
            if plain_name(name) in self._plain_header:
                return self._plain_header[plain_name(name)]
        return None

    def index(self, name: str) -> int:
        """Like `find`, for a column that must be there."""
        column = self.find(name)
        if column is None:
            line = "row" if self.unit == "column" else "column"  # the table was turned round
            raise InputError(f"{self.name} has no {line} {name!r}; it has {listing(self.header)}")
        return column

    def choose(self, wanted: Iterable[str], *, numbers_first: bool = False) -> list[int]:
        """The columns that an option asks for by name, by number from 1, or as a range `A:F`.

        `#3` is the third column, and so is `3` unless a column has that name.
        """
        numbered = {f"{mark}{n}": at for at, n in enumerate(self.places) for mark in ("", "#")}

        def one(name: str) -> int:
            is_number = name in numbered and (numbers_first or self.find(name) is None)
            return numbered[name] if is_number else self.index(name)

        chosen: list[int] = []
        for name in wanted:
            first, colon, last = name.partition(":")
            is_range = colon and name not in self.header
            chosen += range(one(first), one(last) + 1) if is_range else [one(name)]
            if is_range and one(first) > one(last):
                raise InputError(f"the columns {name} of {self.name} run backwards")
        return list(dict.fromkeys(chosen))

    def distinct(self, column: int) -> tuple[list[Label], Ints]:
        """A column's distinct keys in order of appearance, and each row's position among them."""
        cells = self.cells[:, column]
        found, first, inverse = np.unique(cells, return_index=True, return_inverse=True)
        positions: dict[Label, int] = {}
        moved = np.empty(len(found), dtype=np.int64)
        for at in np.argsort(first).tolist():
            moved[at] = positions.setdefault(key(self.texts[found[at]]), len(positions))
        return list(positions), moved[inverse]

    def written(self, columns: int | slice = slice(None)) -> list[str]:
        """The distinct texts of a column, or of the whole table."""
        return [self.texts[cell] for cell in np.unique(self.cells[:, columns]).tolist()]

    def values(self, column: int) -> set[Label]:
        """A column's distinct keys, without absences."""
        return {value for value in map(key, self.written(column)) if not is_absence(value)}

    def has_words(self, column: int) -> bool:
        """Whether a column holds more than numbers and absences."""
        return any(isinstance(value, str) for value in self.values(column))

    def numbers(self, column: int, *, needed: Bools | bool = True) -> Floats:
        """A column as numbers. Outside the `needed` rows anything else counts as 0."""
        keys, positions = self.distinct(column)
        truth = {"true": 1.0, "false": 0.0}
        found = np.array([truth.get(k, np.nan) if isinstance(k, str) else k for k in keys], float)
        numbers = found[positions]
        self.refuse(np.isnan(numbers) & needed, column, "is not a number")
        stopped = next(filter(_GROUPED["."].fullmatch, self.written(column)), None)
        if stopped and (other := next(filter(_DECIMAL_COMMA.fullmatch, self.texts), None)):
            readings = {"full stops stand between thousands": {"decimal": "comma"}}
            readings["full stops begin the decimals"] = {"decimal": "point"}
            question = f"{self.name} has {stopped} under {self.title(column)}, and also {other}"
            raise DoubtError(question, readings)
        return np.where(np.isnan(numbers), 0.0, numbers)

    def with_decimal(self, mark: str) -> "Table":
        """The table with its numbers beyond doubt, given that decimals follow a `mark`."""
        between = "," if mark == "." else "."

        def settled(text: str) -> str:
            if _GROUPED[between].fullmatch(text):
                return text.replace(between, "")
            return f"{text}0" if _GROUPED[mark].fullmatch(text) else text

        return replace(self, texts=list(map(settled, self.texts)))

    def whole_numbers(self, column: int) -> Ints:
        """A column of ids or codes, which may be written as floats."""
        numbers = self.numbers(column)
        self.refuse(numbers % 1 != 0, column, "is not a whole number")
        return numbers.astype(np.int64)

    def refuse(self, flawed: Bools, column: int, complaint: str) -> None:
        """Raise an error about the first flawed cell of a column, if there is one."""
        if flawed.any():
            row = int(flawed.argmax())
            text = listing([repr(self.texts[self.cells[row, column]])])
            raise InputError(f"{self.place(row)}: {text} under {self.header[column]!r} {complaint}")


def stack(name: str, tables: Sequence[Table], files: Sequence[str]) -> Table:
    """The tables of some `files`, one below another. Columns are matched by name, or left blank."""
    columns: dict[tuple[str, int], int] = {}
    placed = []
    for table in tables:
        seen: dict[str, Iterator[int]] = defaultdict(itertools.count)
        titles = [(title, next(seen[title])) for title in map(plain_name, table.header)]
        placed.append([columns.setdefault(title, len(columns)) for title in titles])
    ends = np.cumsum([0, *map(len, tables)])
    check_cells(name, int(ends[-1]) * len(columns))
    cells, texts, header = np.zeros((ends[-1], len(columns)), np.int32), [""], dict[int, str]()
    for table, own, start in zip(tables, placed, ends, strict=False):
        cells[start : start + len(table), own] = table.cells + len(texts)
        texts += table.texts
        header = dict(zip(own, table.header, strict=True)) | header
    joined = Table.from_cells(name, texts, cells, (header[at] for at in range(len(columns))))
    lines = np.concatenate([table.lines for table in tables])
    sources = [file for file, table in zip(files, tables, strict=True) for _ in table.lines]
    first, joined = tables[0], joined.with_column(FILE, sources)
    return replace(joined, lines=lines, unit=first.unit, is_named=first.is_named, is_stack=True)


def combine(columns: Sequence[Ints]) -> Ints:
    """Number the distinct combinations of some columns of codes, from 0."""
    combined = np.zeros(len(columns[0]), dtype=np.int64)
    for codes in columns:
        combined = np.unique(combined * (int(codes.max()) + 1) + codes, return_inverse=True)[1]
    return combined


def count_distinct(*columns: Ints) -> int:
    """How many distinct combinations some columns of codes have."""
    return int(combine(columns).max()) + 1


def by_appearance(codes: Ints) -> Ints:
    """The codes numbered anew, in the order in which they first appear."""
    _, first, inverse = np.unique(codes, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[inverse])


def check_cells(name: str, cells: int) -> None:
    """Refuse a table that is too large to hold."""
    check_limit(f"cells in {name}", cells, MAX_CELLS)


def check_lines(name: str, text: str) -> None:
    """Refuse text with more lines than any table needs, even in long form."""
    check_limit(f"lines in {name}", max(text.count("\n"), text.count("\r")), MAX_LINES)


def tidy(text: str) -> str:
    """A cell without stray or invisible spaces, with its accents in one form."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text))
    return unguard(" ".join(text.split()))


def plain_name(name: str) -> str:
    """A column name without its case, spaces and punctuation."""
    return "".join(words(name)) or name
