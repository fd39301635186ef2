"""The presolve of the separability MILP, and the other small LPs around it.

They are matrices already, so SciPy takes them. Nothing here assumes a bound on the parameters.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from treegames.core.arrays import Bools, Floats, Tree
from treegames.core.monitor import Monitor
from treegames.models.separability.inequalities import NO_PAIR, Inequalities

_INFEASIBLE = 2  # SciPy's status for it
_CLEAR_EXCESS = 0.01  # of an edge; far above any rounding in the LP


def minimise(
    cost: Floats,
    matrix: Any,
    demands: Floats,
    monitor: Monitor,
    *,
    equal: bool = False,
    bounds: Any = (0, None),
) -> Any:
    """Minimise cost · x with matrix · x ≥ demands, or = if `equal`, and give SciPy's result."""
    monitor.raise_if_stopped()
    options: Any = {"time_limit": monitor.remaining}
    if equal:
        return linprog(cost, A_eq=matrix, b_eq=demands, bounds=bounds, options=options)
    return linprog(cost, A_ub=-matrix, b_ub=-demands, bounds=bounds, options=options)


def smallest_point(matrix: Any, demands: Floats, prices: Floats, monitor: Monitor) -> Floats | None:
    """The x with matrix · x ≥ demands and the least Σ prices · |x|, if an LP finds one."""
    width = matrix.shape[1]
    if 0 in matrix.shape:
        return np.zeros(width)
    solved = minimise(np.tile(prices, 2), sparse.hstack([matrix, -matrix]), demands, monitor)
    monitor.raise_if_stopped()
    return solved.x[:width] - solved.x[width:] if solved.success else None


class Presolved:
    """matrix · x ≥ demands and lower ≤ x ≤ upper, with x scaled as in `Inequalities.scaled`.

    Rows on a single parameter have become bounds, and parameters pinned at 0 are gone.
    `pair_of` gives each column's position in `pairs`, as in `Layout`.
    """

    def __init__(self, system: Inequalities) -> None:
        matrix, demands = system.scaled()
        lower, upper, absorbed = _implied_bounds(matrix, demands)
        kept = np.flatnonzero((lower != 0) | (upper != 0))
        self.matrix, self.demands = matrix[~absorbed][:, kept], demands[~absorbed]
        self.lower, self.upper, self.unit = lower[kept], upper[kept], system.unit
        self.pairs, self.pair_of = system.layout.pairs, system.layout.pair_of[kept]

    def usable_pairs(self, tree_size: int, monitor: Monitor) -> Tree:
        """The pairs that a separating tree with `tree_size` edges could hold.

        An LP minimises Σ z over the rows and lower · z ≤ x ≤ upper · z. If raising a pair's z to 1
        would take that above `tree_size`, going by its reduced cost, no tree holds the pair.
        """
        width, count = len(self.pair_of), len(self.pairs)
        blocks = [[self.matrix, sparse.csr_array((len(self.demands), count))]]
        for sign, limits in ((-1, self.upper), (1, -self.lower)):
            linked = np.flatnonzero((self.pair_of != NO_PAIR) & (limits > 0) & (limits < np.inf))
            rows = np.arange(len(linked))
            on_z = sparse.csr_array(
                (limits[linked], (rows, self.pair_of[linked])), shape=(len(linked), count)
            )
            blocks.append([sign * sparse.eye_array(width, format="csr")[linked], on_z])
        constraints = sparse.block_array(blocks, format="csr")
        links = constraints.shape[0] - len(self.demands)
        if not links:
            return self.pairs
        solved = minimise(
            np.repeat([0.0, 1.0], [width, count]),
            constraints,
            np.concatenate([self.demands, np.zeros(links)]),
            monitor,
            bounds=np.vstack([np.column_stack([self.lower, self.upper]), [(0, 1)] * count]),
        )
        if not solved.success:
            return () if solved.status == _INFEASIBLE else self.pairs
        least = solved.fun + solved.lower.marginals[width:]
        return tuple(self.pairs[at] for at in np.flatnonzero(least < tree_size + _CLEAR_EXCESS))


def _implied_bounds(matrix: Any, demands: Floats) -> tuple[Floats, Floats, Bools]:
    """The bounds set by rows with a single parameter not yet pinned at 0, and those rows."""
    lower, upper = np.full((2, matrix.shape[1]), [[-np.inf], [np.inf]])
    absorbed = np.zeros(len(demands), dtype=bool)
    while True:
        movable = np.flatnonzero((lower != 0) | (upper != 0))
        rest = matrix[:, movable]
        rows = np.flatnonzero((np.diff(rest.indptr) == 1) & ~absorbed)
        if not len(rows):
            return lower, upper, absorbed
        columns, slopes = movable[rest.indices[rest.indptr[rows]]], rest.data[rest.indptr[rows]]
        limits, floors, ceilings = demands[rows] / slopes, lower.copy(), upper.copy()
        np.maximum.at(floors, columns[slopes > 0], limits[slopes > 0])
        np.minimum.at(ceilings, columns[slopes < 0], limits[slopes < 0])
        if (floors > ceilings).any():  # the solver is to judge this, within its tolerance
            return lower, upper, absorbed
        lower, upper, absorbed[rows] = floors, ceilings, True
