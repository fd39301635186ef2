"""Solves the perspective relaxation: the best dual bound over the trees of a state.

It is a saddle point, maximised in the multipliers and minimised over fractional trees z. Each
iteration sweeps α for the current z, then multiplies every edge's weight in z by a power of its
gain. That alone revives a neglected edge slowly, so the heaviest tree's edges also get a small
lift. The bound is read from a running mean of the multipliers, which is steadier than they are.

At large C sweeps crawl, and `relax_by_interior_point` takes their place. If the design's `halt` is
raised, any of these kernels may return at once, and all that it wrote is void.
"""

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.decomposition.fitting.kernels.fractional import solve_graph
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.kernels.compiler import compiled, hot
from treegames.kernels.design import Design
from treegames.kernels.spanning import FREE, heaviest_tree

from .dual_sums import (
    Columns,
    Duals,
    edge_gains,
    edgeless_value,
    gather_sums,
    settled_sums,
    update_attraction,
)
from .dual_sweeps import find_active_rows, start_ascent, sweep, weigh_columns
from .side_constraints import charge, step_prices
from .tree_marginals import edge_marginals, loosen, marginals_work

# These, and the decay of the steps below, were fitted to warm starts in a branch and bound.
_FRESH_LOGITS = (1.5, 4.7)  # the lead and lag that `loosen` leaves at the start of a solve
_SLACK_LOGITS = (10.0, 12.0)  # and when it goes on, where only overflow is to be avoided
_LIFT = 0.018  # what the heaviest tree's edges gain in z, before any decay
_SCREEN_EVERY = 4
_RECENCY = 2.5  # the higher, the sooner the mean forgets
_INTERIOR_GAP = 1e-7
# After so many iterations, go on only while the cutoff seems within reach.
_PATIENCE, _INTERIOR_PATIENCE = 12, 3


@hot
def _blend(mean: Floats, newest: Floats, share: float) -> None:
    for at in range(mean.size):
        mean.flat[at] = (1 - share) * mean.flat[at] + share * newest.flat[at]


@hot
def _blend_duals(mean: Duals, newest: Duals, share: float) -> None:
    _blend(mean.hinge, newest.hinge, share)
    _blend(mean.attraction, newest.attraction, share)
    _blend(mean.side, newest.side, share)


@compiled
def _move_tree(
    trees: AllowedTrees,
    gains: Floats,
    tree: Ints,
    z: Floats,
    prices: Floats,
    logits: Floats,
    power: float,
    lift: float,
) -> None:
    """Step the logits towards the edges that gain most, and the side constraints' prices.

    `gains` comes in before the charges for those constraints, and is used up.
    """
    n, typical, offset, uncharged = len(z), 1e-300, 0.0, gains.copy()
    charge(trees, prices, gains)
    heaviest_tree(gains, trees.state, tree)
    for i, j in tree:
        typical += uncharged[i, j] / n
        offset = max(offset, uncharged[i, j] / 2 - gains[i, j], 2 * prices[i], 2 * prices[j])
        logits[max(i, j), min(i, j)] += np.log1p(lift / max(z[i, j], 1e-9))
    for i in range(n):
        for j in range(i):
            if trees.state[i, j] == FREE:
                ratio = max(gains[i, j] + offset, 0.0) / (typical + offset)
                logits[i, j] += power * np.log(ratio + 1e-3)
            logits[j, i] = logits[i, j]
    step_prices(trees, z, power, typical, prices)


@compiled
def dual_bound(
    design: Design,
    columns: Columns,
    trees: AllowedTrees,
    duals: Duals,
    sums: Floats,
    gains: Floats,
    tree: Ints,
) -> tuple[float, float]:
    """The bound and the edgeless value of these multipliers.

    `gains` receives their edge gains, and `tree` the heaviest tree under those.
    """
    edge_gains(design, columns, sums, gains)
    edgeless = edgeless_value(design, columns, duals, sums) - charge(trees, duals.side, gains)
    return edgeless - heaviest_tree(gains, trees.state, tree), edgeless


@hot
def _value_of(z: Floats, edgeless: float, gains: Floats) -> float:
    """The dual's value at z, which estimates the bound that more iterations would give."""
    for i in range(len(z)):
        for j in range(i):
            edgeless -= z[i, j] * gains[i, j]
    return edgeless


@compiled
def relax(
    design: Design,
    columns: Columns,
    trees: AllowedTrees,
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
    """Run iterations `start` to `stop`, or until `cutoff` is reached or out of reach.

    `logits`, `duals` and their running `mean` are updated. Returns the mean's bound, which is
    +inf if the state leaves no tree, and its edgeless value. `gains` receives its edge gains.
    """
    state, n = trees.state, len(trees.state)
    lead, lag = _SLACK_LOGITS if start else _FRESH_LOGITS
    if not loosen(logits, state, lead, lag):
        return np.inf, np.inf
    sums = gather_sums(design, columns, duals)
    mean_sums = gather_sums(design, columns, mean) if start else np.zeros(sums.shape)
    ascent = start_ascent(design, duals.hinge, sums)
    tree, work, newest = np.empty((n - 1, 2), np.int64), marginals_work(n), np.empty((n, n))
    for iteration in range(start, stop):
        edge_marginals(logits, state, z, work, design.halt)
        if design.halt[0]:
            return -np.inf, -np.inf
        weigh_columns(design, columns, z, ascent)
        if (iteration - start) % _SCREEN_EVERY == 0:
            find_active_rows(design, columns, ascent)
        for _ in range(sweeps):
            sweep(design, columns, ascent)
            update_attraction(design, duals.attraction, sums, True)

        share = _RECENCY / (iteration + _RECENCY)
        _blend_duals(mean, duals, share)
        _blend(mean_sums, sums, share)
        if iteration % 3 == 2 and iteration < stop - 1:
            bound, edgeless = dual_bound(design, columns, trees, mean, mean_sums, gains, tree)
            is_out_of_reach = _value_of(z, edgeless, gains) < cutoff < np.inf
            if bound >= cutoff or (is_out_of_reach and iteration + 1 >= _PATIENCE):
                break

        edge_gains(design, columns, sums, newest)
        power, lift = 1.2 / np.sqrt(1 + iteration / 18), _LIFT / (1 + iteration / 27)
        _move_tree(trees, newest, tree, z, duals.side, logits, power, lift)
    return dual_bound(design, columns, trees, mean, mean_sums, gains, tree)


@compiled
def _best_blend(
    design: Design,
    columns: Columns,
    trees: AllowedTrees,
    best: Duals,
    newest: Duals,
    gains: Floats,
) -> tuple[float, float]:
    """Move `best` towards `newest` by the share that proves most; return as `relax` does."""
    before = Duals(best.hinge.copy(), best.attraction.copy(), best.side.copy())
    trial = Duals(best.hinge.copy(), best.attraction.copy(), best.side.copy())
    trial_gains, tree = np.empty(gains.shape), np.empty((len(gains) - 1, 2), np.int64)
    bound = edgeless = -np.inf
    for share in (0.0, 0.2, 0.5, 1.0):
        _blend_duals(trial, before, 1.0)
        _blend_duals(trial, newest, share)
        sums = settled_sums(design, columns, trial)
        proved = dual_bound(design, columns, trees, trial, sums, trial_gains, tree)
        if proved[0] > bound:
            bound, edgeless = proved
            _blend_duals(best, trial, 1.0)
            _blend(gains, trial_gains, 1.0)
    return bound, edgeless


@compiled
def relax_by_interior_point(
    design: Design,
    columns: Columns,
    trees: AllowedTrees,
    logits: Floats,
    duals: Duals,
    best: Duals,
    start: int,
    stop: int,
    cutoff: float,
    has_side_constraints: bool,
    z: Floats,
    gains: Floats,
) -> tuple[float, float]:
    """Like `relax`, but each iteration solves for α, and the `best` blend so far gives the bound.

    For that α the power ½ is the step that minimises over z, and a larger one overshoots.
    """
    state, n = trees.state, len(trees.state)
    lead, lag = _SLACK_LOGITS if start else _FRESH_LOGITS
    if not loosen(logits, state, lead, lag):
        return np.inf, np.inf
    if start == 0:
        _blend_duals(best, duals, 1.0)
    tree, work, newest = np.empty((n - 1, 2), np.int64), marginals_work(n), np.empty((n, n))
    bound = edgeless = -np.inf
    for iteration in range(start, stop):
        edge_marginals(logits, state, z, work, design.halt)
        if design.halt[0]:
            return -np.inf, -np.inf
        value = solve_graph(design, z, duals.hinge, _INTERIOR_GAP)
        edge_gains(design, columns, settled_sums(design, columns, duals), newest)
        bound, edgeless = _best_blend(design, columns, trees, best, duals, gains)
        _move_tree(trees, newest, tree, z, duals.side, logits, 0.5, _LIFT)
        # Only without side constraints is the value of z an upper limit to the bound.
        is_out_of_reach = not has_side_constraints and value < cutoff < np.inf
        has_converged = (
            value - bound < 0.1 * (cutoff - value) or iteration + 1 >= _INTERIOR_PATIENCE
        )
        if bound >= cutoff or (is_out_of_reach and has_converged):
            break
    return bound, edgeless
