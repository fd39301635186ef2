"""Raises one leaf's bound: by an exact fit if it holds one column, and otherwise by ascent."""

from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Ints
from treegames.kernels.compiler import compiled, hot
from treegames.kernels.design import Design, merge_rows

from .ascent import Ascent, estimate, record_alpha, start, weigh_columns
from .column_fit import ColumnSearch, assemble, fit_column
from .fit_cache import entry_at, find, insert
from .leaf_bound import Codes, Leaf, gather_sums, leaf_bound
from .role_weights import SplitBias, WeightSteps, choose_split, step_weights, write_weights
from .rows import SOLE_NEIGHBOUR, Bytes, cuts_charge
from .sweeps import all_rows, sweep
from .valuation import MAY_BE_OUT

_ALL_ROWS_EVERY = 6  # sweeps
_MOST_WORKING_SETS = 3  # that one leaf tries


class Effort(NamedTuple):
    """How hard one pricing of one player works."""

    tolerance: float  # leaves must reach a level that is this far below the best column
    margin: float  # the ascent aims so far past that level, for its α to last at new prices
    working_set: int
    sweeps: int  # on one leaf
    steps: WeightSteps
    bias: SplitBias
    splits: int  # the most leaves to split


@hot
def copy_bytes(source: Bytes, target: Bytes) -> None:
    """target[:] = source, which numba would be slow to compile."""
    for at in range(len(source)):
        target[at] = source[at]


@hot
def _ascend(design: Design, leaf: Leaf, ascent: Ascent, effort: Effort, level: float) -> float:
    """Sweep until the working set's bound is past the level, or cannot get there. Returns it."""
    count, (bound, _) = 0, estimate(design, leaf, ascent)
    for done in range(effort.sweeps):
        step_weights(ascent.working, ascent.roles, effort.steps, leaf.cap - leaf.has_parent)
        weigh_columns(design, ascent)
        count, gap = sweep(design, ascent, count if done % _ALL_ROWS_EVERY else all_rows(ascent))
        bound, relaxed = estimate(design, leaf, ascent)
        margin = effort.margin * max(1 - 1.5 * done / effort.sweeps, 0.0)
        if bound >= level + margin or (done >= 2 and relaxed + gap < level):
            break
    return bound


@hot
def solve_by_ascent(
    design: Design,
    codes: Codes,
    leaf: Leaf,
    ascent: Ascent,
    effort: Effort,
    level: float,
    value: float,
    record: Bytes,
    trial: Bytes,
) -> tuple[float, int]:
    """Improve a record whose sums were just gathered, and whose bound is `value`.

    Returns the new bound, and the split to make if that is not enough.
    """
    n = len(leaf.candidates.masks)
    copy_bytes(record, trial)
    for _ in range(_MOST_WORKING_SETS):  # players outside the set may spoil the bound
        start(design, leaf, ascent, trial)
        estimated = _ascend(design, leaf, ascent, effort, level)
        record_alpha(design, leaf, ascent, codes.digits, trial)
        write_weights(ascent.working, ascent.roles, n, trial[leaf.first_weight :])
        gather_sums(design, codes, leaf, trial)
        reached = leaf_bound(design, leaf)
        if reached > value:
            value = reached
            copy_bytes(trial, record)
        if value >= level or estimated < min(level, reached + 3 * effort.margin):
            break
    return value, choose_split(ascent.working, ascent.roles, n, effort.bias)


@hot
def list_only_column(leaf: Leaf, neighbours: Ints, roles: Ints) -> int:
    """List the leaf's column if it has just one, and return its size, or else 0.

    A leaf of a childless player counts as its best column, since the partition gives it just one.
    """
    candidates, size = leaf.candidates, 0
    if leaf.is_childless[0]:
        neighbours[0], roles[0] = 0, SOLE_NEIGHBOUR
        for other, profit in enumerate(candidates.as_parent):
            neighbours[0] = other if profit > candidates.as_parent[neighbours[0]] else neighbours[0]
        return int(candidates.as_parent[neighbours[0]] > -np.inf)
    for other, mask in enumerate(candidates.masks):
        if mask & (mask - 1):
            return 0
        neighbours[size], roles[size], size = other, mask >> 1, size + (mask != MAY_BE_OUT)
    return size


@compiled
def solve_by_fit(
    design: Design,
    codes: Codes,
    leaf: Leaf,
    ascent: Ascent,
    search: ColumnSearch,
    neighbours: Ints,
    roles: Ints,
    record: Bytes,
) -> float:
    """Give a leaf the α of its one column, and return its bound."""
    own, cache, (lines, rows) = search.own, search.cache, ascent.alpha.shape
    first, entries = find(cache, own.player, neighbours), own.shift.shape[1]
    if first < 0:
        first = insert(design, cache, own.player, neighbours, entries)
    entry = entry_at(cache, own.player, first, len(neighbours), entries, lines)
    charge, plain = cuts_charge(own, neighbours), assemble(design, own.player, neighbours, entry)
    for other in neighbours:
        charge += own.edge[other]
    fit_column(design, search, plain, entry, neighbours, roles, charge)

    # Filling a class's rows one after another leaves a single fraction to round.
    classes, left = np.empty(rows, np.int32), entry.alpha.copy()
    merge_rows(design, own.player, neighbours, classes)
    for row, merged in enumerate(classes):
        room = leaf.caps[row]
        for line in range(lines):
            taken = min(room, left[merged * lines + line]) if merged >= 0 else 0.0
            ascent.alpha[line, row], room = taken, room - taken
            if taken:
                left[merged * lines + line] -= taken
    ascent.shared[1] = 0.0
    record_alpha(design, leaf, ascent, codes.digits, record)
    gather_sums(design, codes, leaf, record)
    return leaf_bound(design, leaf)
