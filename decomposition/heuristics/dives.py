"""Diving: round a fractional tree a few edges at a time, and solve the relaxation in between."""

import itertools
import math
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

import networkx as nx
import numpy as np

from treegames.core.arrays import Edge, Floats, Tree
from treegames.core.monitor import Stopped
from treegames.decomposition.baselines.chow_liu import mutual_information
from treegames.decomposition.branch_and_bound.run import Run
from treegames.decomposition.fitting.fitting import FittedTree, fit_tree
from treegames.decomposition.heuristics.first_tree import first_tree
from treegames.decomposition.heuristics.parameters import DiveParameters
from treegames.decomposition.heuristics.swaps import SwapSearch
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.kernels.spanning import FREE, IN

_SHARE_FOR_A_FIT = 0.4  # of a time limit


class Fractional(Protocol):
    """A relaxation's solution on a set of trees."""

    @property
    def trees(self) -> AllowedTrees:
        """The set."""

    @property
    def z(self) -> Floats:
        """The fractional tree, or all zeros if the solve was cut short."""

    def restricted(self, trees: AllowedTrees, until: float) -> "Fractional":
        """The solution on a subset, found by the monitor's time `until`."""


class Dives:
    """Adds the trees that it meets to the run's incumbents.

    Parameters
    ----------
    edge_gains
        For `SwapSearch`.
    bound
        If given, progress is reported beside this bound, which is in the objective's units.
    """

    def __init__(
        self,
        run: Run,
        parameters: DiveParameters,
        edge_gains: Callable[[Floats], Floats],
        seed: int,
        bound: float | None = None,
    ) -> None:
        self._run, self._parameters, self._edge_gains = run, parameters, edge_gains
        self._random, self._bound, self._reports = np.random.default_rng(seed), bound, 0

    def round_root(self, z: Floats) -> Floats:
        """Offer the nearest tree to z, and Chow-Liu's in case the root was cut short.

        Returns scores by which to rank the edges.
        """
        run, monitor = self._run, self._run.monitor
        if z.any():
            run.incumbents.offer(run.trees.nearest(z))
        if not (run.incumbents and monitor.overdue):
            with monitor.reserving(_SHARE_FOR_A_FIT):
                information = mutual_information(run.encoding.problem.data, monitor)
            run.incumbents.offer(run.trees.nearest(information))
            z = z if z.any() else information
        if not run.incumbents and len(run.trees.weights):
            run.incumbents.offer(first_tree(run.encoding.problem, monitor))
        self._report()
        return z

    def dive(
        self, solution: Fractional, noise: Floats | float = 1.0, until: float = math.inf
    ) -> Tree | None:
        """Require the edges of largest z × noise, solve again, and go on until they make a tree."""
        parameters, monitor, tree = self._parameters, self._run.monitor, None
        n, required = solution.trees.n_players, np.count_nonzero(solution.trees.state == IN) // 2
        at_least = math.ceil(max((n - required) / parameters.steps, n * parameters.least_share))
        while solution.z.any() and (nearest := solution.trees.nearest(solution.z * noise)):
            tree, z, scores = nearest, solution.z, solution.z * noise
            free = [edge for edge in tree if solution.trees.state[edge] == FREE]
            free.sort(key=lambda edge: -scores[edge])
            integral = [edge for edge in free if z[edge] >= parameters.nearly_integral]
            fractional = [edge for edge in free if z[edge] < parameters.nearly_integral]
            trees = solution.trees.deciding(integral + fractional[:at_least], IN)
            if not fractional or trees is None or monitor.stop or monitor.seconds >= until:
                break
            self._report()
            solution = solution.restricted(trees, until)
        return tree

    def noise(self) -> Floats:
        """Random factors for the edges, which make one dive differ from another."""
        logs = self._random.normal(0, self._parameters.noise, self._run.trees.state.shape)
        return np.exp(logs + logs.T)

    def rebuild(self, root: Fractional, preference: Floats) -> FittedTree | None:
        """Dive again around a random player, and keep the best tree elsewhere."""
        run, parameters, random = self._run, self._parameters, self._random
        if run.monitor.stop or not run.incumbents:
            return None
        tree, n = run.incumbents.tree, root.trees.n_players
        share = random.uniform(parameters.least_region, parameters.most_region)
        by_distance = nx.bfs_tree(nx.Graph(tree), int(random.integers(n)))
        size = min(parameters.region_players, math.ceil(n * share))
        region = set(itertools.islice(by_distance, size))
        kept = _requiring(root.trees, [edge for edge in tree if region.isdisjoint(edge)])
        rebuilt = kept and self.dive(root.restricted(kept, math.inf), self.noise())
        if not rebuilt or rebuilt == tree:
            return None
        promising = run.incumbents.cutoff * (1 + parameters.swap_within / n)
        if promising < math.inf and fit_tree(run.encoding, rebuilt, promising).value >= promising:
            return None
        changed = {end for edge in {*tree} ^ {*rebuilt} for end in edge}
        return self.swap_edges(rebuilt, preference, changed)

    def swap_edges(
        self, tree: Tree, preference: Floats, around: set[int] | None = None
    ) -> FittedTree | None:
        """Improve a tree by edge swaps, at the players `around` if they are given."""
        if self._run.monitor.stop:
            return None
        swaps = SwapSearch(self._run, tree, preference, self._edge_gains)
        self._keep(swaps.fit)
        with suppress(Stopped):
            swaps.run(around, self._keep)
        return swaps.fit

    def _keep(self, fit: FittedTree) -> None:
        self._run.incumbents.add(fit.tree, fit.value)
        self._report()

    def _report(self) -> None:
        if self._bound is not None:
            self._reports += 1
            objective = self._run.incumbents.objective
            self._run.monitor.report("search", self._reports, objective, self._bound)


def _requiring(trees: AllowedTrees, edges: list[Edge]) -> AllowedTrees | None:
    """Require the edges that fit. Below the root, one may close a cycle with required ones."""
    components: nx.utils.UnionFind[int] = nx.utils.UnionFind()
    fitting = []
    for i, j in np.argwhere(trees.state == IN).tolist():
        components.union(i, j)
    for i, j in edges:
        if trees.state[i, j] == FREE and components[i] != components[j]:
            components.union(i, j)
            fitting.append((i, j))
    return trees.deciding(fitting, IN)
