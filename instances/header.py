"""Find the header and the body of a table among titles, comments, blank rows and footnotes."""

import re
from dataclasses import replace

import numpy as np

from treegames.core.arrays import Bools, Ints, Label
from treegames.core.errors import InputError
from treegames.instances.frames import positional_names
from treegames.instances.labels import is_absence, is_vote, key
from treegames.instances.options import ReadOptions
from treegames.instances.table import BLANK, Table, tidy
from treegames.instances.text import counted, listing

_SAMPLE_ROWS = 2_000
_MOST_TITLE_ROWS = 100
_RULE = re.compile(r"[-=_:+ ]{3,}")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?|mean|average", re.IGNORECASE)


def split_header(table: Table, options: ReadOptions, notes: list[str]) -> Table:
    """The table's body, with its header set. Every row of the body is as long as the header."""
    filled = (table.cells != BLANK).any(axis=1)
    table = table.take(filled & ~np.isin(table.lines, options.skip or ()))
    if not len(table):
        raise InputError(f"{table.name} is empty")
    if not table.header:
        written = table.lines
        table = _take_header(table, options.header, notes)
        header_line, table = table.lines[0], _trim_body(table)
        skipped = np.setdiff1d(written, table.lines)
        if len(skipped := skipped[skipped != header_line]):
            notes.append(
                f"Skipped {table.unit}{'s' * (len(skipped) > 1)} {listing(skipped)}: titles, "
                "comments, totals or a repeated header."
            )
    if not len(table):
        raise InputError(f"{table.name} has a header but no rows")
    filled = (table.cells != BLANK).any(axis=0)
    return table.take_columns([at for at, name in enumerate(table.header) if name or filled[at]])


def _take_header(table: Table, line: int | None, notes: list[str]) -> Table:
    """The table from its first row on. If that row is data, the header is set already."""
    if line:
        if line not in table.lines:
            raise InputError(f"--header {line}: that {table.unit} of {table.name} is empty")
        return table.take(table.lines >= line)
    table = table.take(slice(_count_titles(table), None))
    if line is None and not _is_data(table, 0, notes):
        return table
    if line is None:
        notes.append(
            f"Found no header, as {table.unit} {table.lines[0]} reads like the rest; if it holds "
            f"names, pass --header {table.lines[0]}."
        )
    return replace(table, header=positional_names(table.cells.shape[1]))


def _count_titles(table: Table) -> int:
    """How many rows come before the table proper."""
    filled = table.cells[:_SAMPLE_ROWS] != BLANK
    counts = filled.sum(axis=1)
    for row in range(min(len(counts) - 1, _MOST_TITLE_ROWS)):
        fullest = counts[row + 1 :].max()
        if table.row(row)[0].startswith("#") and counts[row] != fullest:
            continue
        if counts[row] >= fullest or (counts[row] == fullest - 1 > 1 and not filled[row, 0]):
            return row
        if _is_data(table, row):
            return row
        if counts[row] > max(1, fullest / 2) and (
            counts[row + 1] <= counts[row] or _is_data(table, row + 1)
        ):
            return row
    return 0 if len(counts) < 2 or counts.max() < 2 else min(len(counts) - 1, _MOST_TITLE_ROWS)


def _is_data(table: Table, row: int, notes: list[str] | None = None) -> bool:
    """Whether a row holds values like those below it, rather than names."""
    below = table.take(slice(row + 1, row + _SAMPLE_ROWS))
    everywhere = {key(table.texts[cell]) for cell in np.unique(below.cells).tolist()}
    cells = {at: key(text) for at, text in enumerate(table.row(row)) if text}
    known = [v for v in cells.values() if v in everywhere or is_vote(v) or is_absence(v)]
    if 2 * len(known) < len(cells):
        return False
    if len(set(known)) < len(known):
        return True
    if any(isinstance(value, str) and is_vote(value) and value in everywhere for value in known):
        return True

    # All different: names such as 1, 2, 3 or A, B can also be the strategies.
    strange = [at for at, value in cells.items() if value not in known]
    if any(len(below.values(at)) < len(below) or len(below) < 3 for at in strange):
        return False
    choices = {value for value in everywhere if not is_absence(value)}
    names_choices = all(isinstance(value, str) for value in known) and choices <= set(known)
    if not (names_choices or _counts_up(known)):
        return True
    if notes is not None:
        notes.append(
            f"Read {table.unit} {table.lines[row]} ({listing(cells.values())}) as the header; if "
            "it is a row of choices, pass --header 0."
        )
    return False


def _counts_up(values: list[Label]) -> bool:
    return len(values) > 1 and any(
        values == list(range(start, start + len(values))) for start in (0, 1)
    )


def _trim_body(table: Table) -> Table:
    """Take off the header row, if the header is still unset, and rows that hold no choices."""
    first, body = table.take(slice(1)), table
    if not table.header:
        body = table.take(slice(1, None))
        body = body.take((body.cells != first.cells).any(axis=1) | _could_be_choices(table))
    body = body.take(~_remarks(body))
    while len(body) > 1 and _is_footer(body):
        body = body.take(slice(-1))

    header = list(table.header or first.row(0))
    if len(header) > 1 and re.match(r"#\s+\S", header[0]):  # as numpy.savetxt writes it
        header[0] = tidy(header[0][1:])
    if first.widths is None or body.widths is None or not len(body):
        return replace(body, header=tuple(header))
    width = int(first.widths[0])
    if _has_row_names(body, width):
        header, width = ["", *header[:width]], width + 1
    elif header[0] == "#" and (body.widths == width - 1).all():
        header, width = header[1:], width - 1
    _check_widths(body, width, max(at for at, name in enumerate(header[:width]) if name) + 1)
    return replace(body, cells=body.cells[:, :width], header=tuple(header[:width]))


def _could_be_choices(table: Table) -> bool:
    """Whether the names in the first row also occur as values in rows that differ from it."""
    first, sample = table.cells[0], table.cells[1:_SAMPLE_ROWS]
    others = sample[(sample != first).any(axis=1)]
    return bool(np.isin(first[first != BLANK], others).all())


def _remarks(body: Table) -> Bools:
    """Which rows are comments or ruled lines."""

    def marked(test: "re.Pattern[str]", cells: Ints) -> Ints:
        return np.array([c for c in np.unique(cells) if test.fullmatch(body.texts[c])], dtype=int)

    starts = body.cells[:, 0]
    comments = np.isin(starts, marked(re.compile(r"(#\s|##|//).*|#"), starts))
    partial = (body.cells == BLANK).any(axis=1)
    second = body.cells[:1]
    ruled = np.isin(second, [BLANK, *marked(_RULE, second)]).all(axis=1)
    remarks = comments & partial
    remarks[:1] |= ruled
    return np.asarray(remarks)


def _is_footer(body: Table) -> bool:
    """Whether the last row is a row of totals or a line of prose."""
    last = [text for text in body.row(-1) if text]
    if (body.cells[:-1] == body.cells[-1][body.cells[-1] != BLANK][0]).any():
        return False
    if _TOTAL.fullmatch(last[0]):
        return True
    lone = body.cells.shape[1] > 1 and len(last) == 1 and body.cells[-1, 0] != BLANK
    cut_short = body.widths is not None and body.widths[-1] < body.widths[0]
    prose = " " in last[0] and not is_absence(key(last[0]))
    return prose and bool(
        lone or (cut_short and all(isinstance(key(t), str) for t in last) and ":" in last[0])
    )


def _has_row_names(body: Table, width: int) -> bool:
    """Whether each row begins with a name that has no header cell, as R writes them."""
    return (
        body.widths is not None
        and bool((body.widths == width + 1).all())
        and bool((body.cells[:, width] != BLANK).any())
        and len(np.unique(body.cells[:, 0])) == len(body) > 2
    )


def _check_widths(body: Table, width: int, named: int) -> None:
    assert body.widths is not None
    flawed = (body.widths < named) | (body.cells[:, width:] != BLANK).any(axis=1)
    if flawed.any():
        row = int(flawed.argmax())
        last_is_short = row == len(body) - 1 and body.widths[row] < named
        advice = (
            "is the file truncated?"
            if last_is_short
            else f"mend it, or pass --skip {body.lines[row]}"
        )
        raise InputError(
            f"{body.place(row)} has {counted(int(body.widths[row]), 'cell')} where the table has "
            f"{counted(width, 'column')}; {advice}"
        )
