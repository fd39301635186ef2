"""Finds good trees: rounds the relaxation a few edges at a time, then swaps edges."""

import math

import numpy as np

from treegames.core.arrays import Floats, Tree
from treegames.core.monitor import Monitor
from treegames.decomposition.chow_liu import mutual_information
from treegames.decomposition.incumbents import Fit, Incumbents, round_to_tree
from treegames.decomposition.relaxation import Relaxation, Relaxed
from treegames.decomposition.swaps import SwapSearch
from treegames.kernels.spanning import FREE, IN, apply_degree_cap

_DIVE_STEPS = 20
_DIVE_ITERATIONS = 8
_NEARLY_IN = 0.9
_RESTART_NOISE = 0.25


class Search:
    """Fills `incumbents` with the trees that it meets. None is found only under a degree cap."""

    def __init__(
        self, relaxation: Relaxation, root: Relaxed, incumbents: Incumbents, monitor: Monitor
    ) -> None:
        self._relaxation, self._root = relaxation, root
        self._incumbents, self._monitor = incumbents, monitor
        self._max_degree = relaxation.encoding.problem.trees.max_degree
        self._steps = 0

    def round_root(self) -> None:
        """Offer the root's nearest tree, and Chow-Liu's in case the root was cut short."""
        information = mutual_information(self._relaxation.encoding.problem.data)
        for weights in (self._root.z, information):
            state = self._relaxation.root_state
            self._incumbents.offer(round_to_tree(weights, state, self._max_degree))
        self._report()

    def improve(self, starts: int, seed: int, until: float = math.inf) -> None:
        """Dive and swap `starts` times, the later ones with noise. Ends by the monitor's `until`."""
        random, monitor = np.random.default_rng(seed), self._monitor
        for start in range(starts):
            if monitor.stop or monitor.seconds >= until:
                return
            noise = random.normal(0, _RESTART_NOISE if start else 0, self._root.z.shape)
            halfway = (monitor.seconds + min(until, monitor.time_limit)) / 2
            tree = self.dive(np.exp(noise + noise.T), halfway)
            if tree is None or (start == 0 and not self._incumbents.offer(tree)):
                tree = self._incumbents.tree if self._incumbents else None
            if tree is not None and not monitor.stop:
                self.swap(tree, until)

    def swap(self, tree: Tree, until: float = math.inf) -> None:
        """Improve one tree by edge swaps."""
        swaps, monitor = SwapSearch(self._relaxation, tree, self._root.z), self._monitor
        self._keep(swaps.fit)
        swaps.run(lambda: bool(monitor.stop) or monitor.seconds >= until, self._keep)

    def dive(self, noise: Floats | float = 1.0, until: float = math.inf) -> Tree | None:
        """Require the edges of largest z × noise, solve again, and so on to a tree."""
        relaxed, state, monitor = self._root, self._relaxation.root_state.copy(), self._monitor
        at_least = math.ceil(len(state) / _DIVE_STEPS)
        tree = None
        while nearest := round_to_tree(relaxed.z * noise, state, self._max_degree):
            tree, scores = nearest, relaxed.z * noise
            undecided = sorted((e for e in tree if state[e] == FREE), key=lambda e: -scores[e])
            sure = [edge for edge in undecided if relaxed.z[edge] >= _NEARLY_IN]
            doubtful = [edge for edge in undecided if relaxed.z[edge] < _NEARLY_IN]
            if not doubtful or monitor.stop or monitor.seconds >= until:
                break
            for i, j in sure + doubtful[:at_least]:
                state[i, j] = state[j, i] = IN
            apply_degree_cap(state, self._max_degree)
            hinge, _, prices = relaxed.duals
            relaxed = self._relaxation.solve(
                state, relaxed.logits.copy(), hinge.copy(), prices, _DIVE_ITERATIONS
            )
            self._report()
        return tree

    def _keep(self, fit: Fit) -> None:
        self._incumbents.add(fit.tree, fit.value)
        self._report()

    def _report(self) -> None:
        self._steps += 1
        bound = max(self._root.bound, 0) * self._relaxation.encoding.unit
        self._monitor.report("search", self._steps, self._incumbents.objective, bound)
