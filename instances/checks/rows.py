"""Rows that hold no choices: facts about the players, or sums of their votes."""

import re

import numpy as np

from treegames.core.arrays import Bools, Ints
from treegames.core.files import Json
from treegames.core.text import listing
from treegames.instances.ballots.choices import Choices
from treegames.instances.doubt import DoubtError
from treegames.instances.labels import is_vote, key
from treegames.instances.options import ReadOptions
from treegames.instances.tables.vocabulary import are_proper_names, in_series

_EDGE = 15  # facts and sums stand within so many rows of the top or the bottom
_SAMPLE = 2000
_BY_CHANCE = 1e-3


def check_rows(ballots: Choices, options: ReadOptions) -> None:
    """Ask about rows whose values are unlike those of every other row."""
    is_turned, items = ballots.layout == "rows", ballots.items
    if ballots.layout not in ("columns", "rows") or (is_turned and options.choice_columns):
        return
    if options.strategies is not None or len(items) < 4:
        return
    odd = _odd_rows(ballots, has_one_end=not items.is_stack)
    if is_turned and "item" in items.header:  # a heading of another make than V1, V2, …
        titles = items.column(len(items.header) - 1 - items.is_stack)
        if any(numbered := in_series(titles)):
            odd |= [not (n or re.search(r"\d", t)) for n, t in zip(numbered, titles, strict=True)]
    rows = np.flatnonzero(odd & ~np.isin(items.lines, options.keep or ()))
    if not len(rows):
        return

    def texts(row: int) -> list[str]:
        return [str(ballots.labels[code]) for code in ballots.cells[row] if code >= 0]

    lines, readings = sorted({*items.lines[rows].tolist()}), dict[str, Json]()
    for row in rows[(rows < _EDGE) & (not is_turned)]:
        names, line = texts(row), int(items.lines[row])
        if len(set(names)) > 0.8 * len(ballots.members) and are_proper_names(names):
            below = {"skip": [n for n in lines if n > line]} if line < lines[-1] else {}
            readings[f"{items.unit} {line} has the players' names"] = {"header": line} | below
    dropping = {"ignore_columns": [f"#{n}" for n in lines]} if is_turned else {"skip": lines}
    readings["they describe the players, or sum up"] = dropping
    readings["they are votes"] = {"keep": lines}
    raise DoubtError(
        f"in {ballots.name}, {items.unit}{'s' * (len(lines) > 1)} {listing(lines)} "
        f"({listing(texts(rows[0]), 4)}) may hold no votes, being unlike the rest",
        readings,
    )


def _odd_rows(choices: Choices, *, has_one_end: bool) -> Bools:
    """Rows of labels that hardly another row has, or with far more labels than any other."""
    codes, labels, rows = choices.cells, choices.labels, len(choices.cells)
    is_at_edge = np.minimum(np.arange(rows), np.arange(rows)[::-1]) < _EDGE
    sample = np.flatnonzero(is_at_edge | (np.arange(rows) % (1 + rows // _SAMPLE) == 0))
    ordered = np.sort(codes[sample], axis=1)
    is_first = (np.diff(ordered, axis=1, prepend=-9) != 0) & (ordered >= 0)
    is_rare = np.bincount(ordered[is_first], minlength=len(labels) + 2) <= np.clip(rows // 5, 1, 3)
    is_rare[-2:] = False  # these stand for the codes −1 and −2
    is_rare[: len(labels)] &= [not is_vote(key(str(label))) for label in labels]
    filled, distinct = (ordered >= 0).sum(axis=1), is_first.sum(axis=1)
    rare, kinds = is_rare[ordered].sum(axis=1), (is_rare[ordered] & is_first).sum(axis=1)

    is_foreign = 2 * rare > filled
    is_spread = distinct > max(5, 2 * np.median(distinct))
    is_suspect = is_foreign | is_spread | (filled == 0)
    is_inner = (np.cumsum(~is_suspect) > 0) & (np.cumsum(~is_suspect[::-1]) > 0)[::-1]
    chance = (rare[is_inner].sum() + 1) / (filled[is_inner].sum() + 1)
    surprise = chance ** np.where(kinds > 1, (rare + kinds) / 2, 1)  # players often agree
    is_sure = (is_inner.sum() > 2) & is_foreign & (surprise < _BY_CHANCE) & (chance < 0.2)
    is_sure |= is_spread & (distinct >= 2 * distinct[~is_spread].max())

    odd = np.zeros(rows, dtype=bool)
    odd[sample] = is_sure & (kinds > 2) & (rare == filled) & (surprise < _BY_CHANCE / rows)
    odd[: _block(is_sure, is_suspect, filled)] = True
    odd[rows - _block(is_sure[::-1], is_suspect[::-1], filled[::-1]) :] |= has_one_end
    odd[_EDGE:] &= has_one_end  # in several files, a line's number names a row of each
    return odd


def _block(is_sure: Bools, is_suspect: Bools, filled: Ints) -> int:
    """How many leading rows belong with one that is surely odd."""
    ends = [n + 1 for n in np.flatnonzero(is_sure[:_EDGE]) if is_suspect[: n + 1].mean() >= 0.5]
    end = int(max(ends, default=0))
    while 0 < end < min(_EDGE, len(filled)) and is_suspect[end]:
        end += 1
    return end
