"""Sets of trees, given by the edges that are in, out or free, and their heaviest members."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from treegames.core.arrays import Edge, Ints
from treegames.core.tree_space import Limit, TreeSpace
from treegames.proofs.replay.integers import Exact, Ticks

OUT, FREE, IN = -1, 0, 1

_Join = tuple[Edge, list[int], list[int]]  # an edge, and the two components that it joins


def all_allowed(trees: TreeSpace) -> Ints:
    """The state of every edge under the rules."""
    state = np.where(trees.allowed, FREE, OUT).astype(np.int8)
    for i, j in trees.required:
        state[i, j] = state[j, i] = IN
    return state


def within_rules(state: Ints, caps: Ints, limits: Iterable[Limit]) -> Ints:
    """The same allowed trees. A player at its degree cap takes no more edges.

    Every edge is out if a player is over its cap, or if a limit is out of any tree's reach.
    """
    degree = (state == IN).sum(axis=1)
    full = degree == caps
    state = np.where((state == FREE) & (full | full[:, np.newaxis]), OUT, state).astype(np.int8)
    is_empty = np.any(degree > caps) or is_out_of_reach(state, limits)
    return np.full_like(state, OUT) if is_empty else state


def is_out_of_reach(state: Ints, limits: Iterable[Limit]) -> bool:
    """Whether all spanning trees of a state fall on the same wrong side of some limit."""
    return any(
        HeaviestTree(sign * limit.weights, state).weight < sign * side
        for limit in limits
        for sign, side in ((1, limit.at_least), (-1, limit.at_most))
        if side is not None
    )


class HeaviestTree:
    """The maximum spanning tree within a state, by Kruskal's algorithm.

    Attributes
    ----------
    weight
        −inf if the state holds no tree.
    """

    def __init__(self, gains: Exact, state: Ints) -> None:
        self._gains, self._n, upper = gains, len(state), np.triu(state != OUT, 1)
        i, j = np.nonzero(upper)
        ranks = np.where(state[upper] == IN, np.inf, gains[upper]).tolist()
        self._ranks = dict(zip(zip(i.tolist(), j.tolist(), strict=True), ranks, strict=True))
        self._order = sorted(self._ranks, key=self._ranks.__getitem__, reverse=True)
        self._tree = list(self._joins(self._order))
        has_no_cycle = sum(state[edge] == IN for edge, _, _ in self._tree) == ranks.count(np.inf)
        self.weight = self._weight_of(self._tree) if has_no_cycle else -math.inf

    def _joins(self, edges: Iterable[Edge]) -> Iterator[_Join]:
        parts = [[player] for player in range(self._n)]
        for i, j in edges:
            if parts[i] is not parts[j]:
                yield (i, j), parts[i], parts[j]
                if len(joined := parts[i] + parts[j]) == self._n:
                    return
                for player in joined:
                    parts[player] = joined

    def _weight_of(self, joins: list[_Join]) -> Ticks:
        spans = len(joins) == self._n - 1
        return sum(self._gains[edge] for edge, _, _ in joins) if spans else -math.inf

    def weight_with(self, i: Ints, j: Ints) -> Exact:
        """For each free edge ij, the heaviest tree that holds it."""
        # It takes the place of the edge that joined its ends, the lightest on their path.
        displaced = np.full(self._gains.shape, np.inf, object)
        for edge, some, others in self._tree:
            displaced[np.reshape(some, (-1, 1)), others] = self._ranks[edge]
        lightest = np.minimum(displaced[i, j], displaced[j, i])
        return np.asarray(self.weight + self._gains[i, j] - lightest)

    def weight_without(self, i: int, j: int) -> Ticks:
        """The heaviest tree that lacks the free edge ij."""
        if self.weight == -math.inf or all({*edge} != {i, j} for edge, _, _ in self._tree):
            return self.weight
        lacking = (min(i, j), max(i, j))
        return self._weight_of(list(self._joins(filter(lacking.__ne__, self._order))))
