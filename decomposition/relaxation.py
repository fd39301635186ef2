"""The dual bound over a set of trees, and the fractional tree that comes with it.

Values here are in margin-1 units; `Encoding.unit` converts them.
"""

import math
from dataclasses import dataclass

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.core.limits import check_limit
from treegames.core.monitor import Monitor
from treegames.core.multipliers import Multipliers
from treegames.core.observations import MISSING
from treegames.core.problem import Problem
from treegames.core.result import CheckableBound
from treegames.decomposition.encoding import Encoding
from treegames.decomposition.trees import edge_state
from treegames.kernels import dual_sums
from treegames.kernels.design import Design
from treegames.kernels.dual_sums import Columns, Duals
from treegames.kernels.relaxation import relax
from treegames.kernels.simd import LANES
from treegames.kernels.spanning import apply_degree_cap, heaviest_tree

MAX_PAIR_PARAMETERS = 100_000_000  # of all pairs of players together

_WORK_A_CALL = 2e9  # multiplications between two looks at the clock
_QUICK_WORK = 2e10
_STALLED = 2e-4  # relative rise of the bound, below which more iterations are not worth it
_ATTRACTION_PASSES = 300


@dataclass(frozen=True)
class Relaxed:
    """A bound on the trees of one edge state.

    Attributes
    ----------
    bound
        +inf if the state leaves no tree.
    edgeless, gains
        Any tree T has the value at least edgeless − Σ_{ij∈T} gains_ij.
    duals
        The multipliers that prove it.
    z, logits
        The fractional tree, and its weights for a warm start.
    """

    bound: float
    edgeless: float
    gains: Floats
    duals: Duals
    z: Floats
    logits: Floats


def _columns(design: Design) -> Columns:
    """See `treegames.kernels.dual_sums` for the layout."""
    present, u, v = design.actions != MISSING, design.node_features, design.edge_features
    player = np.repeat(np.arange(len(design.counts)), design.counts - 1)
    contrast = np.arange(len(player)) - design.first_line[player]
    patterns: dict[bytes, int] = {}
    pattern = np.array([patterns.setdefault(seen.tobytes(), len(patterns)) for seen in present])
    first_node = (len(player) + len(patterns)) * v.shape[1]
    size = len(player) * first_node
    check_limit("parameters over all pairs of players", size, MAX_PAIR_PARAMETERS)
    shared = design.contrasts[design.actions[player], contrast[:, np.newaxis]] * present[player]
    private = present[np.unique(pattern, return_index=True)[1]]
    offered = np.vstack([shared, private]).T[:, :, np.newaxis] * v[:, np.newaxis]
    values, own_values = offered.reshape(len(v), first_node), u
    if (u == u[0]).all():
        values, own_values = np.hstack([values, u[0]]), np.empty((*u.shape[:2], 0))
    return Columns(
        np.ascontiguousarray(np.pad(values, ((0, 0), (0, -values.shape[1] % LANES)))),
        own_values,
        np.repeat(player, v.shape[1]).astype(np.uint32),
        ((len(player) + pattern) * v.shape[1]).astype(np.uint32),
        first_node,
        np.square(u).sum(axis=2),
        np.square(v).sum(axis=1),
    )


def _sweeps_needed(design: Design, columns: Columns) -> int:
    """More sweeps an iteration where one step moves α by little of its range, as at large C."""
    curvature = 2 * (columns.node_norms.mean() + columns.edge_norms.mean())
    cost = design.unit_cost if design.shared_slack else design.row_costs.mean()
    return int(np.clip(math.sqrt(4 * cost * curvature), 1, 40))


class Relaxation:
    """The perspective relaxation of one problem."""

    def __init__(self, encoding: Encoding) -> None:
        self.encoding = encoding
        self.root_state = edge_state(encoding.problem)
        self._design, trees = encoding.design, encoding.problem.trees
        self._columns = _columns(self._design)
        self._sweeps = _sweeps_needed(self._design, self._columns)
        self._max_degree = trees.max_degree if trees.caps_degree else len(self.root_state) - 1
        apply_degree_cap(self.root_state, trees.max_degree)
        lines = len(self._design.required) if encoding.problem.attractive else 0
        self._attraction_shape = (lines, lines, self._design.edge_features.shape[1])

    @property
    def work(self) -> int:
        """Roughly the multiplications in one iteration."""
        return len(self._design.required) * self._columns.values.size * self._sweeps

    def _duals(self, alpha: Floats, prices: Floats | None = None) -> Duals:
        prices = np.zeros(len(self.root_state)) if prices is None else prices.copy()
        return Duals(alpha, np.zeros(self._attraction_shape), prices)

    def _iterate(
        self, state: Ints, logits: Floats, duals: Duals, mean: Duals, steps: range, cutoff: float
    ) -> Relaxed:
        z, gains = np.zeros(state.shape), np.zeros(state.shape)
        bound, edgeless = relax(
            self._design,
            self._columns,
            state,
            self._max_degree,
            logits,
            duals,
            mean,
            steps.start,
            steps.stop,
            self._sweeps,
            cutoff,
            z,
            gains,
        )
        return Relaxed(bound, edgeless, gains, mean, z, logits)

    def solve(
        self,
        state: Ints,
        logits: Floats,
        alpha: Floats,
        prices: Floats,
        iterations: int,
        cutoff: float = math.inf,
    ) -> Relaxed:
        """Iterate from a warm start, whose `logits` and `alpha` are used up."""
        duals, mean = self._duals(alpha, prices), self._duals(np.zeros(alpha.shape))
        return self._iterate(state, logits, duals, mean, range(iterations), cutoff)

    def solve_root(self, iterations: int, monitor: Monitor, until: float = math.inf) -> Relaxed:
        """Bound all allowed trees. Stops early when it stalls, or at the monitor's time `until`."""
        best, logits = None, np.zeros(self.root_state.shape)
        duals, mean = (self._duals(self.encoding.no_multipliers()) for _ in range(2))
        stride, bounds = int(np.clip(_WORK_A_CALL / (self.work + 1), 4, 20)), []
        for start in range(0, iterations, stride):
            steps = range(start, start + stride)
            newest = self._iterate(self.root_state, logits, duals, mean, steps, math.inf)
            if best is None or newest.bound > best.bound:
                proof = Duals(*(part.copy() for part in mean))
                best = Relaxed(
                    newest.bound, newest.edgeless, newest.gains, proof, newest.z, logits.copy()
                )
            bounds.append(best.bound)
            monitor.report("relaxation", steps.stop, bound=max(best.bound, 0) * self.encoding.unit)
            earlier = bounds[len(bounds) * 2 // 3 - 1]
            stalled = len(bounds) > 2 and 0 < best.bound <= earlier * (1 + _STALLED)
            if stalled or monitor.stop or monitor.seconds >= until:
                break
        assert best is not None
        return best

    def price(self, state: Ints, alpha: Floats) -> Relaxed:
        """The bound that a given α proves, such as that of a fitted tree. Its z is one tree."""
        design, columns, duals = self._design, self._columns, self._duals(alpha)
        sums = dual_sums.gather_sums(design, columns, duals)
        if duals.attraction.size and len(design.contrasts) > 2:  # one pass is exact for two
            for _ in range(_ATTRACTION_PASSES):
                dual_sums.update_attraction(design, duals.attraction, sums, True)
        gains, z = np.zeros(state.shape), np.zeros(state.shape)
        dual_sums.price_edges(design, columns, sums, duals.degree, gains)
        edgeless = dual_sums.edgeless_value(design, columns, duals, sums, self._max_degree)
        edges = np.zeros((len(state) - 1, 2), np.int64)
        bound = edgeless - heaviest_tree(gains, state, edges)
        z[edges[:, 0], edges[:, 1]] = z[edges[:, 1], edges[:, 0]] = 1
        return Relaxed(bound, edgeless, gains, duals, z, np.zeros(state.shape))

    def attraction_lines(self, duals: Duals) -> Floats:
        """The non-zero μ as lines (i, j, a, b, feature, μ)."""
        own, other, feature = np.nonzero(duals.attraction)
        first_line, owner = self._design.first_line, self._owner()
        i, j = owner[own], owner[other]
        strategies = (own - first_line[i], other - first_line[j] + 1)
        return np.column_stack([i, j, *strategies, feature, duals.attraction[own, other, feature]])

    def _owner(self) -> Ints:
        return np.repeat(np.arange(len(self._design.counts)), self._design.counts - 1)

    def checkable(self, root: Relaxed) -> CheckableBound:
        """The root's bound, with its multipliers on the data's own rows."""
        duals = root.duals if root.bound > 0 else self._duals(self.encoding.no_multipliers())
        encoding, design, data = self.encoding, self._design, self.encoding.problem.data
        merged, weights = encoding.merged_row, data.weights[data.used_rows]
        alpha = duals.hinge[:, merged] * (weights / np.bincount(merged, weights)[merged])
        used, line = np.nonzero(alpha.T > 0)
        player, row = self._owner()[line], data.used_rows[used]
        deviation = line - design.first_line[player]
        deviation += deviation >= data.actions[row, player]
        capped = np.flatnonzero(duals.degree)
        multipliers = Multipliers(
            np.column_stack([row, player, deviation, alpha[line, used]]),
            self.attraction_lines(duals),
            np.column_stack([capped, duals.degree[capped]]),
        )
        return CheckableBound(max(root.bound, 0.0) * encoding.unit, multipliers)


def quick_multipliers(problem: Problem, monitor: Monitor) -> CheckableBound:
    """A checkable bound for a method that has none of its own, in seconds at the most."""
    relaxation = Relaxation(Encoding(problem))
    iterations = int(np.clip(_QUICK_WORK / (relaxation.work + 1), 1, 100))
    return relaxation.checkable(relaxation.solve_root(iterations, monitor))
