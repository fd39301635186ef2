"""The dual bound over a set of trees, and the fractional tree that comes with it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treegames.core.arrays import Floats
from treegames.core.monitor import GRACE_SECONDS, Monitor
from treegames.decomposition.bounds.perspective import layout
from treegames.decomposition.fitting.encoding import Encoding
from treegames.decomposition.fitting.halting import run_haltable
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.kernels.design import Design
from treegames.proofs.multipliers import Multipliers
from treegames.result import CheckableBound

from .kernels.dual_sums import ATTRACTION_PASSES, Duals, settled_sums
from .kernels.relaxation import dual_bound, relax, relax_by_interior_point
from .parameters import PerspectiveParameters
from .safe_bound import SafeBound

_WORK_A_CALL = 2e9  # multiplications between two looks at the clock
_ITERATIONS_A_SOLVE = 4  # that one interior-point solve stands for

NO_BOUND = CheckableBound(0.0, Multipliers(np.empty((0, 4))))


@dataclass(frozen=True)
class Relaxed:
    """A bound on one set of trees.

    Attributes
    ----------
    bound
        +inf if the set is empty.
    edgeless, gains
        Any tree T has the value at least edgeless − Σ_{ij∈T} gains_ij.
    duals
        The multipliers that prove it.
    z, logits
        The fractional tree, and its weights for a warm start. A solve that was halted has z = 0,
        and the bound 0.
    """

    bound: float
    edgeless: float
    gains: Floats
    duals: Duals
    z: Floats
    logits: Floats


class Relaxation:
    """The perspective relaxation of one problem.

    Attributes
    ----------
    trees
        All that the problem allows.
    uses_interior_point
        Whether α comes from the interior-point method, which large C needs, or from sweeps.
    work
        Roughly the multiplications in one iteration.
    """

    def __init__(self, encoding: Encoding, parameters: PerspectiveParameters) -> None:
        self.encoding, self.parameters = encoding, parameters
        self.trees = AllowedTrees.of(encoding.problem.trees)
        self._design = encoding.design
        self._columns = layout.lay_out_columns(self._design)
        lines = len(self._design.required) if encoding.problem.attractive else 0
        self._attraction_shape = (lines, lines, self._design.edge_features.shape[1])

        needed = layout.sweeps_needed(self._design, self._columns)
        sweep = len(self._design.required) * self._columns.values.size
        solve = layout.interior_point_work(self._design, self.trees.state)
        affordable = min(
            parameters.interior_point_ratio * needed**2 * sweep, parameters.interior_point_work
        )
        self.uses_interior_point = needed >= parameters.interior_point_from and solve <= affordable
        self._sweeps = int(np.clip(needed, 1, parameters.most_sweeps))
        self.work = (
            solve / _ITERATIONS_A_SOLVE if self.uses_interior_point else sweep * self._sweeps
        )
        attraction = lines**2 * len(self._design.contrasts) ** 2 * self._attraction_shape[2]
        self._whole_work = self.work + len(self.trees.state) ** 3 + attraction * self._sweeps
        self._evaluation_work = sweep + attraction * ATTRACTION_PASSES

    @cached_property
    def safe_bound(self) -> SafeBound:
        """Works out the bound of given multipliers, with an allowance for rounding."""
        return SafeBound(self._design, self._columns)

    def _duals(self, alpha: Floats, side: Floats | None = None) -> Duals:
        constraints = self.trees.n_players + len(self.trees.weights)
        side = np.zeros(constraints) if side is None else side.copy()
        return Duals(alpha, np.zeros(self._attraction_shape), side)

    def _unless_halted(
        self, solve: Callable[[Design], Relaxed], work: float, until: float = math.inf
    ) -> Relaxed:
        """What `solve` finds. A long one is halted when the monitor is overdue, or at `until`."""
        monitor = self.encoding.monitor

        def is_late() -> bool:
            return monitor.overdue or monitor.seconds >= until + GRACE_SECONDS

        if work <= self.parameters.uninterrupted_work:
            return solve(self._design)
        if not is_late():
            relaxed, halted = run_haltable(solve, self._design, is_late)
            if not halted:
                return relaxed
        gains, z, logits = (np.zeros(self.trees.state.shape) for _ in range(3))
        return Relaxed(0.0, 0.0, gains, self._duals(self.encoding.no_multipliers()), z, logits)

    def _iterate(
        self,
        trees: AllowedTrees,
        logits: Floats,
        duals: Duals,
        mean: Duals,
        steps: range,
        cutoff: float,
        until: float,
    ) -> Relaxed:
        node = (self._columns, trees, logits, duals, mean)

        def solve(design: Design) -> Relaxed:
            z, gains = np.zeros(trees.state.shape), np.zeros(trees.state.shape)
            if self.uses_interior_point:
                start, stop = (at // _ITERATIONS_A_SOLVE for at in (steps.start, steps.stop))
                pace = (start, stop, cutoff, trees.has_side_constraints)
                values = relax_by_interior_point(design, *node, *pace, z, gains)
            else:
                sweeping = (steps.start, steps.stop, self._sweeps, cutoff)
                values = relax(design, *node, *sweeping, z, gains)
            return Relaxed(*values, gains, mean, z, logits)

        return self._unless_halted(solve, self._whole_work * len(steps), until)

    def solve(
        self,
        trees: AllowedTrees,
        logits: Floats,
        alpha: Floats,
        side: Floats,
        iterations: int,
        cutoff: float = math.inf,
        until: float = math.inf,
    ) -> Relaxed:
        """Iterate from a warm start, whose `logits` and `alpha` are used up."""
        if self.encoding.monitor.overdue:
            iterations = min(iterations, _ITERATIONS_A_SOLVE)
        duals, mean = self._duals(alpha, side), self._duals(np.zeros(alpha.shape))
        return self._iterate(trees, logits, duals, mean, range(iterations), cutoff, until)

    def solve_root(self, iterations: int, monitor: Monitor, until: float = math.inf) -> Relaxed:
        """Bound all allowed trees. Stops early when it stalls, or at the monitor's time `until`."""
        best, logits = None, np.zeros(self.trees.state.shape)
        duals, mean = (self._duals(self.encoding.no_multipliers()) for _ in range(2))
        fewest = 1 if self._whole_work > _WORK_A_CALL and not self.uses_interior_point else 4
        stride, bounds = int(np.clip(_WORK_A_CALL / (self.work + 1), fewest, 20)), []
        for start in range(0, iterations, stride):
            steps = range(start, start + stride)
            newest = self._iterate(self.trees, logits, duals, mean, steps, math.inf, until)
            if best is None or (newest.bound > best.bound and newest.z.any()):
                proof = Duals(*(part.copy() for part in newest.duals))
                best = Relaxed(
                    newest.bound, newest.edgeless, newest.gains, proof, newest.z, logits.copy()
                )
            bounds.append(best.bound)
            monitor.report("relaxation", steps.stop, bound=max(best.bound, 0) * self.encoding.unit)
            earlier = bounds[len(bounds) * 2 // 3 - 1]
            stalled = len(bounds) > 2 and 0 < best.bound <= earlier * (1 + self.parameters.stall)
            if stalled or monitor.stop or monitor.seconds >= until:
                break
        assert best is not None
        return best

    def evaluate(self, trees: AllowedTrees, alpha: Floats) -> Relaxed:
        """The bound that a given α proves, such as that of a fitted tree. Its z is one tree."""
        columns, duals = self._columns, self._duals(alpha)

        def solve(design: Design) -> Relaxed:
            sums = settled_sums(design, columns, duals)
            gains, z = np.zeros(trees.state.shape), np.zeros(trees.state.shape)
            edges = np.zeros((trees.n_players - 1, 2), np.int64)
            values = dual_bound(design, columns, trees, duals, sums, gains, edges)
            z[edges[:, 0], edges[:, 1]] = z[edges[:, 1], edges[:, 0]] = 1
            return Relaxed(*values, gains, duals, z, np.zeros(trees.state.shape))

        return self._unless_halted(solve, self._evaluation_work)

    def attraction_lines(self, duals: Duals) -> Floats:
        """The non-zero μ as lines (i, j, a, b, feature, μ)."""
        own, other, feature = np.nonzero(duals.attraction)
        first_line, owner = self._design.first_line, layout.line_owners(self._design)
        i, j = owner[own], owner[other]
        strategies = (own - first_line[i], other - first_line[j] + 1)
        return np.column_stack([i, j, *strategies, feature, duals.attraction[own, other, feature]])

    def checkable(self, root: Relaxed) -> CheckableBound:
        """The root's bound, with its multipliers on the data's own rows."""
        if not root.bound > 0:
            return NO_BOUND
        encoding, design, data = self.encoding, self._design, self.encoding.problem.data
        duals = root.duals._replace(attraction=root.duals.attraction.copy())
        bound, _, _ = self.safe_bound(self.trees, duals)
        merged, weights = encoding.merged_row, data.weights[data.used_rows]
        alpha = duals.hinge[:, merged] * (weights / np.bincount(merged, weights)[merged])
        used, line = np.nonzero(alpha.T > 0)
        player, row = layout.line_owners(design)[line], data.used_rows[used]
        deviation = line - design.first_line[player]
        deviation += deviation >= data.actions[row, player]
        degree, limits = (
            np.column_stack([np.flatnonzero(prices), prices[prices != 0]])
            for prices in np.split(duals.side, [self.trees.n_players])
        )
        multipliers = Multipliers(
            np.column_stack([row, player, deviation, alpha[line, used]]),
            self.attraction_lines(duals),
            degree,
            limits=limits,
        )
        return CheckableBound(max(bound, 0.0) * encoding.unit, multipliers)
