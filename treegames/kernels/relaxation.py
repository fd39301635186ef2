"""Solves the perspective relaxation: the best dual bound over the trees of a state.

It is a saddle point, maximised in the multipliers and minimised over fractional trees z. Each
iteration sweeps α for the current z, then multiplies every edge's weight in z by a power of its
gain. That alone revives a neglected edge slowly, so the heaviest tree's edges also get a small
lift. The bound is read from a running mean of the multipliers, which is steadier than they are.
"""

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.kernels.compiler import compiled, hot
from treegames.kernels.design import Design
from treegames.kernels.dual_sums import (
    Columns,
    Duals,
    edgeless_value,
    gather_sums,
    price_edges,
    update_attraction,
)
from treegames.kernels.dual_sweeps import find_active_rows, start_ascent, sweep, weigh_columns
from treegames.kernels.spanning import FREE, heaviest_tree
from treegames.kernels.tree_marginals import edge_marginals, loosen

# These, and the decay of the steps below, were fitted to warm starts in a branch and bound.
_FRESH_LOGITS = (1.5, 4.7)  # the lead and lag that `loosen` leaves at the start of a solve
_SLACK_LOGITS = (10.0, 12.0)  # and when it goes on, where only overflow is to be avoided
_SCREEN_EVERY = 4
_RECENCY = 2.5  # the higher, the sooner the mean forgets


@hot
def _blend(mean: Floats, newest: Floats, share: float) -> None:
    for at in range(mean.size):
        mean.flat[at] += share * (newest.flat[at] - mean.flat[at])


@hot
def _move_tree(
    gains: Floats,
    state: Ints,
    tree: Ints,
    z: Floats,
    max_degree: int,
    prices: Floats,
    logits: Floats,
    power: float,
    lift: float,
) -> None:
    """Step the logits towards the edges that gain most, and the degree prices against crowding."""
    n, typical, offset = len(z), 1e-300, 0.0
    for i, j in tree:
        typical += (gains[i, j] + prices[i] + prices[j]) / n
        offset = max(offset, 2 * prices[i], 2 * prices[j])  # keeps every gain positive
        logits[max(i, j), min(i, j)] += np.log1p(lift / max(z[i, j], 1e-9))
    for i in range(n):
        for j in range(i):
            if state[i, j] == FREE:
                logits[i, j] += power * np.log((gains[i, j] + offset) / (typical + offset) + 1e-3)
            logits[j, i] = logits[i, j]
    for player in range(n if max_degree < n - 1 else 0):
        excess = -float(max_degree)
        for other in range(n):
            excess += z[player, other]
        prices[player] = max(0.0, prices[player] + 0.2 * power * typical * excess)


@compiled
def relax(
    design: Design,
    columns: Columns,
    state: Ints,
    max_degree: int,
    logits: Floats,
    duals: Duals,
    mean: Duals,
    start: int,
    stop: int,
    sweeps: int,
    cutoff: float,
    z: Floats,
    gains: Floats,
) -> tuple[float, float]:
    """Run iterations `start` to `stop`, or until the bound reaches `cutoff`.

    `logits`, `duals` and their running `mean` are updated. Returns the mean's bound, which is
    +inf if the state leaves no tree, and its edgeless value. `gains` receives its edge gains.
    """
    n = len(state)
    lead, lag = _SLACK_LOGITS if start else _FRESH_LOGITS
    if not loosen(logits, state, lead, lag):
        return np.inf, np.inf
    sums = gather_sums(design, columns, duals)
    mean_sums = gather_sums(design, columns, mean) if start else np.zeros(sums.shape)
    ascent = start_ascent(design, duals.hinge, sums)
    tree, work = np.empty((n - 1, 2), np.int64), np.empty((2, n, n))
    bound = edgeless = -np.inf
    for iteration in range(start, stop):
        edge_marginals(logits, state, z, work)
        weigh_columns(design, columns, z, ascent)
        if (iteration - start) % _SCREEN_EVERY == 0:
            find_active_rows(design, columns, ascent)
        for _ in range(sweeps):
            sweep(design, columns, ascent)
            update_attraction(design, duals.attraction, sums, True)

        share = _RECENCY / (iteration + _RECENCY)
        _blend(mean.hinge, duals.hinge, share)
        _blend(mean.attraction, duals.attraction, share)
        _blend(mean.degree, duals.degree, share)
        _blend(mean_sums, sums, share)
        if iteration % 3 == 2 or iteration == stop - 1:
            price_edges(design, columns, mean_sums, mean.degree, gains)
            edgeless = edgeless_value(design, columns, mean, mean_sums, max_degree)
            bound = edgeless - heaviest_tree(gains, state, tree)
            if bound >= cutoff:
                break

        price_edges(design, columns, sums, duals.degree, work[0])
        heaviest_tree(work[0], state, tree)
        power, lift = 1.2 / np.sqrt(1 + iteration / 18), 0.018 / (1 + iteration / 27)
        _move_tree(work[0], state, tree, z, max_degree, duals.degree, logits, power, lift)
    return bound, edgeless
