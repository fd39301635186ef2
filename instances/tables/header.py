"""Find the header and the body of a table among titles, comments, blank rows and footnotes."""

import itertools
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from treegames.core.arrays import Bools, Label
from treegames.core.errors import InputError
from treegames.core.text import counted, listing
from treegames.instances.labels import is_absence, is_vote, key
from treegames.instances.options import ReadOptions
from treegames.instances.tables.table import BLANK, Table, plain_name
from treegames.instances.tables.vocabulary import NEVER_PLAYERS, PLAYER_NAMES, SELDOM_PLAYERS

_SAMPLE_CELLS = 20_000
_MOST_TITLE_ROWS = 100
_COLUMN_NAMES = {*NEVER_PLAYERS, *SELDOM_PLAYERS, *PLAYER_NAMES}
_COMMENT = re.compile(r"(#\s|##|//).*|#")
_RULED_LINE = re.compile(r"[-=_:+ ]{3,}")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


def find_header(
    rows: Iterable[Sequence[str]], wanted: Sequence[Sequence[str]]
) -> tuple[int, list[int]] | None:
    """The first row that has all of one `wanted` set of names, and the columns of those names."""
    for at, row in enumerate(itertools.islice(rows, _MOST_TITLE_ROWS)):
        titles = list(map(plain_name, row))
        for names in wanted if sum(map(bool, row)) > 1 else ():
            if all(plain_name(name) in titles for name in names):
                return at, [titles.index(plain_name(name)) for name in names]
    return None


def split_header(
    table: Table, options: ReadOptions, notes: list[str], expected: Iterable[str] = ()
) -> Table:
    """The table's body, with its header set and without columns that are wholly blank.

    The header is the line that the options give, or the first with an `expected` name, or else the
    first after the titles, unless that reads like the rest.
    """
    kept = (table.cells != BLANK).any(axis=1) & ~np.isin(table.lines, options.skip or ())
    if not kept.any():
        raise InputError(f"{table.name} is empty")
    body = table if kept.all() else table.take(kept)
    if not body.header:
        found = find_header(map(body.row, range(len(body))), [[name] for name in expected])
        line, named = (int(body.lines[found[0]]), found[1][0]) if found else (options.header, None)
        body = _split(body, line, named, notes)
        if options.absent in ("no", "strategy") and len(body) and body.is_named:
            body = _with_unmarked_rows(body, table)
    if not len(body):
        raise InputError(f"{table.name} has a header but no rows")
    is_used = (body.cells != BLANK).any(axis=0)
    if body.is_named:
        is_used |= [bool(name) for name in body.header]
    if is_used.all():
        return body
    body = body.take_columns(np.flatnonzero(is_used).tolist())
    return body if body.is_named else body.with_positional_names()


def _with_unmarked_rows(body: Table, whole: Table) -> Table:
    """Where a single mark stands among blanks, a wholly blank row is a vote too."""
    if len(set(map(key, body.written())) - {""}) > 1:
        return body
    is_full = True if whole.widths is None else whole.widths >= len(body.header)
    is_blank = ~whole.cells.any(axis=1) & is_full
    header = whole.lines[~is_blank & (whole.lines < body.lines[0])].max()
    rows = whole.take(np.isin(whole.lines, body.lines) | (is_blank & (whole.lines > header)))
    return replace(body, cells=rows.cells[:, : len(body.header)], lines=rows.lines, widths=None)


def _split(table: Table, header_line: int | None, expected: int | None, notes: list[str]) -> Table:
    if header_line and header_line not in table.lines:
        raise InputError(f"--header {header_line}: that {table.unit} of {table.name} is empty")
    start = int(np.searchsorted(table.lines, header_line)) if header_line else _count_titles(table)
    first, body = table.take(slice(start, start + 1)), table.take(slice(start, None))
    is_named = not _is_data(body, 0, notes) if header_line is None else header_line > 0
    if is_named:
        body = _without_header(body)
    elif header_line is None:
        notes.append(
            f"Found no header, as {table.unit} {first.lines[0]} reads like the rest; if it holds "
            f"names, pass --header {first.lines[0]}."
        )
    is_kept = np.isin(body.lines, _without_remarks(body).lines)
    if expected is not None:  # a full row with such a cell is data, even after "#" or "total"
        is_full = body.cells.astype(bool).sum(axis=1) > max(1, np.count_nonzero(first.cells) - 2)
        is_ruled = np.array([bool(_RULED_LINE.fullmatch(text)) for text in body.texts])
        is_kept |= is_full & (body.cells[:, expected] != BLANK) & ~is_ruled[body.cells[:, expected]]
    body = body if is_kept.all() else body.take(is_kept)
    skipped = table.lines[~np.isin(table.lines, np.append(body.lines, first.lines))]
    if len(skipped):
        notes.append(
            f"Skipped {table.unit}{'s' * (len(skipped) > 1)} {listing(skipped)}: titles, "
            "comments, totals or a repeated header."
        )
    body = _fit_to_header(body, first)
    return body if is_named else body.with_positional_names()


def _count_titles(table: Table) -> int:
    """How many rows come before the table proper: those less filled than it, and unlike it."""
    filled = table.cells[: 2 * _MOST_TITLE_ROWS] != BLANK
    counts = filled.sum(axis=1)
    for row in range(min(len(counts) - 1, _MOST_TITLE_ROWS)):
        count, fullest = counts[row], counts[row + 1 :].max()
        if count != fullest and _COMMENT.fullmatch(table.row(row)[0]):
            continue
        lacks_only_its_corner = count == fullest - 1 > 1 and not filled[row, 0]
        if count >= fullest or lacks_only_its_corner or _is_data(table, row):
            return row
        header_follows = counts[row + 1] > count and not _is_data(table, row + 1)
        if count > max(1, fullest / 2) and not header_follows:
            return row
    return min(len(counts) - 1, _MOST_TITLE_ROWS)


def _is_data(table: Table, row: int, notes: list[str] | None = None) -> bool:
    """Whether a row holds values like those below it, rather than names."""
    below = table.take(slice(row + 1, row + 1 + max(20, _SAMPLE_CELLS // table.cells.shape[1])))
    is_copy = (below.cells == table.cells[row]).all(axis=1)
    if 5 * is_copy.sum() <= len(below):  # so few may be the header again, where files were joined
        below = below.take(~is_copy)
    seen = set(map(key, below.written()))
    choices = {value for value in seen if not is_absence(value)}
    cells = {at: key(text) for at, text in enumerate(table.row(row)) if text}
    values = list(cells.values())
    like_choices = [v for v in values if v in seen or is_vote(v) or is_absence(v)]
    if len(set(like_choices)) < len(like_choices):  # names do not repeat
        return 2 * len(like_choices) >= len(values)
    if len(values) < 2 or all(values != [*range(n, n + len(values))] for n in (0, 1)):
        if choices and all(is_vote(v) or is_absence(v) for v in [*values, *choices]):
            return any(v in seen or is_absence(v) for v in values)
        new = [at for at, value in cells.items() if value not in seen and not is_absence(value)]
        if 2 * len(new) > len(values) or not all(_is_an_id(cells[at], below, at) for at in new):
            return False
        if new or choices != set(values) or not all(isinstance(v, str) for v in values):
            return True
    if notes is not None and choices >= set(values):  # players 0, 1 with the strategies 0, 1
        notes.append(
            f"Read {table.unit} {table.lines[row]} ({listing(table.row(row))}) as the header; "
            "if it is a row of choices, pass --header 0."
        )
    return False


def _is_an_id(value: Label, below: Table, column: int) -> bool:
    """Whether a value heads a column of ids as one of them, not as its name."""
    ids = below.values(column)
    has_digits = {bool(re.search(r"\d", str(one))) for one in ids}
    is_alike = bool(re.search(r"\d", str(value))) in has_digits
    return 2 < len(ids) == len(below) and is_alike and plain_name(str(value)) not in _COLUMN_NAMES


def _without_header(table: Table) -> Table:
    """Without the first row, and without copies of it unless they could be rows of choices."""
    header, body = table.cells[0], table.take(slice(1, None))
    is_copy = (body.cells == header).all(axis=1)
    if not is_copy.any() or not any(isinstance(key(name), str) for name in table.row(0) if name):
        return body
    rest = body.take(~is_copy)
    return body if np.isin(header[header != BLANK], rest.cells).any() else rest


def _without_remarks(body: Table) -> Table:
    """Without comments, a ruled line under the header, and totals or footnotes at the end."""
    partial = np.flatnonzero(body.cells[:, -1] == BLANK)
    starts = body.cells[partial, 0]
    comments = [cell for cell in np.unique(starts) if _COMMENT.fullmatch(body.texts[cell])]
    is_remark: Bools = np.zeros(len(body), dtype=bool)
    is_remark[partial[np.isin(starts, comments)]] = True
    if is_remark.any():  # a row such as "# 3,yes,no," has the choices of the rows around it
        written = np.setdiff1d(body.cells[~is_remark, 1:], [BLANK])
        rest = body.cells[is_remark, 1:]
        is_remark[is_remark] = 2 * np.isin(rest, written).sum(axis=1) <= (rest != BLANK).sum(axis=1)
    if len(body) and all(map(_RULED_LINE.fullmatch, filter(None, body.row(0)))):
        is_remark[0] = True
    if is_remark.any():
        body = body.take(~is_remark)
    for _ in range(_MOST_TITLE_ROWS):
        if len(body) < 2 or not _ends_in_footer(body):
            break
        body = body.take(slice(-1))
    return body


def _ends_in_footer(body: Table) -> bool:
    """Whether the last row is one of totals, or a note in its first cells."""
    cells = body.row(-1)
    text, *others = filter(None, cells)
    if _TOTAL.fullmatch(text):
        is_footer = not any(isinstance(key(other), str) for other in others)
    else:
        stands_apart = body.lines[-1] > body.lines[-2] + 1 or text.count(" ") > 2
        is_note = ": " in f"{text} " or (" " in text and stands_apart and not others)
        is_footer = is_note and bool(cells[0]) and not cells[-1]
        rest = body.cells[-1, 1:]
        is_footer = is_footer and not np.isin(rest[rest != BLANK], body.cells[:-1, 1:]).any()
    return is_footer and not (body.cells[:-1] == body.cells[-1, cells.index(text)]).any()


def _fit_to_header(body: Table, first: Table) -> Table:
    """Name the columns by the `first` row, and refuse lines of another length."""
    header = first.row(0)
    if len(header) > 1:
        header[0] = header[0].removeprefix("# ")  # as numpy.savetxt writes it
    if first.widths is None or body.widths is None or not len(body):
        return replace(body, header=tuple(header))
    header = header[: first.widths[0]]
    is_longer = (body.widths == len(header) + 1).all() and body.cells[:, len(header)].any()
    if is_longer and len(np.unique(body.cells[:, 0])) == len(body) > 2:  # R's names of rows
        header.insert(0, "")
    elif header[0] == "#" and (body.widths == len(header) - 1).all():
        del header[0]

    needed = max((at + 1 for at, name in enumerate(header) if name), default=0)
    flawed = (body.widths < needed) | (body.cells[:, len(header) :] != BLANK).any(axis=1)
    if flawed.any():
        row = int(flawed.argmax())
        is_cut = row == len(body) - 1 and body.widths[row] < needed
        advice = "is the file truncated?" if is_cut else "mend it, or see --skip and --header"
        raise InputError(
            f"{body.place(row)} has {counted(int(body.widths[row]), 'cell')}, but "
            f"{first.unit} {first.lines[0]} has {len(header):,}; {advice}"
        )
    return replace(body, cells=body.cells[:, : len(header)], header=tuple(header))
