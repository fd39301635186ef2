"""The one record of a set of trees, as the solver and its kernels pass it around."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from treegames.core.arrays import Bools, Edge, Floats, Ints, Tree, as_tree
from treegames.kernels.compiler import compiled, hot
from treegames.kernels.spanning import FREE, IN, OUT, decide, heaviest_tree

if TYPE_CHECKING:  # so that a change to the rules does not make the kernels stale
    from treegames.core.tree_space import TreeSpace

_MOST_SORTED = 500  # players; beyond, sorting all their pairs takes too long


class AllowedTrees(NamedTuple):
    """The spanning trees that agree with an edge state, and keep the side constraints."""

    state: Ints  # players × players, of `OUT`, `FREE` and `IN`
    caps: Ints  # each player's degree cap
    weights: Floats  # limits × players × players
    at_least: Floats  # of each limit; −inf if it has no such side
    at_most: Floats  # of each limit; +inf if it has no such side

    @classmethod
    def of(cls, rules: "TreeSpace") -> "AllowedTrees":
        """All the trees that a problem allows."""
        state = np.where(rules.allowed, FREE, OUT).astype(np.int8)
        for i, j in rules.required:
            state[i, j] = state[j, i] = IN
        limits, n = rules.limits, len(state)
        trees = cls(
            state,
            np.where(rules.allowed.sum(axis=1) > rules.caps, rules.caps, n - 1),
            np.array([limit.weights for limit in limits], float).reshape(-1, n, n),
            np.array([-math.inf if low is None else low for _, low, _ in limits], float),
            np.array([math.inf if high is None else high for _, _, high in limits], float),
        )
        apply_degree_caps(state, trees.caps)
        return trees

    @property
    def n_players(self) -> int:
        """The number of players."""
        return len(self.state)

    @property
    def has_side_constraints(self) -> bool:
        """Whether a degree cap or a limit may exclude a tree."""
        return bool(len(self.weights) or self.caps.min() < len(self.caps) - 1)

    def with_state(self, state: Ints) -> "AllowedTrees":
        """The trees of another edge state, under the same side constraints."""
        return AllowedTrees(state, *self[1:])

    def deciding(self, edges: Iterable[Edge] = (), value: int = IN) -> "AllowedTrees | None":
        """The trees in which these free edges have the value; None if there is plainly none."""
        state = self.state.copy()
        for i, j in edges:
            state[i, j] = state[j, i] = value
        if not apply_degree_caps(state, self.caps):
            return None
        tree = np.empty((len(state) - 1, 2), np.int64)
        if not len(self.weights) and heaviest_tree(np.zeros(state.shape), state, tree) < 0:
            return None
        for weights, at_least, at_most in zip(*self[2:], strict=True):
            most, least = heaviest_tree(weights, state, tree), -heaviest_tree(-weights, state, tree)
            if most == -math.inf or most < at_least or least > at_most:
                return None
        return self.with_state(state)

    def open_edges(self) -> Bools:
        """The free edges i < j that close no cycle with the required ones."""
        return _open_edges(self.state)

    def only_tree(self) -> Tree | None:
        """The required edges, if they make a whole tree."""
        tree = as_tree(np.argwhere(np.triu(self.state == IN)).tolist())
        return tree if len(tree) == self.n_players - 1 else None

    def meets_limits(self, tree: Tree) -> bool:
        """Whether a tree keeps the limits on edges."""
        first, second = np.array(tree).T
        counts = self.weights[:, first, second].sum(axis=1)
        return bool(np.all((self.at_least <= counts) & (counts <= self.at_most)))

    def nearest(self, scores: Floats) -> Tree | None:
        """A tree of high total score. Under side constraints this is a heuristic, and may fail."""
        edges = np.empty((self.n_players - 1, 2), np.int64)
        scores = np.ascontiguousarray(scores, np.float64)
        if self.caps.min() >= len(edges) >= _MOST_SORTED:
            found = heaviest_tree(scores, self.state, edges) > -math.inf
        else:
            order = np.argsort(-scores, axis=None, kind="stable")
            found = _greedy_tree(order, self.state, self.caps, edges)
        if found and len(self.weights):
            found = _repair_limits(self, scores, edges)
        return as_tree(edges.tolist()) if found else None


@hot
def apply_degree_caps(state: Ints, caps: Ints) -> bool:
    """Rule out the free edges of players at their cap; False if a player is over it."""
    for player in range(len(state)):
        degree = 0
        for value in state[player]:
            degree += value == IN
        if degree > caps[player]:
            return False
        if degree == caps[player]:
            for other in range(len(state)):
                if state[player, other] == FREE:
                    decide(state, player, other, OUT)
    return True


@hot
def _join(component: Ints, i: int, j: int) -> None:
    absorbed = component[j]
    for player in range(len(component)):
        if component[player] == absorbed:
            component[player] = component[i]


@compiled
def _open_edges(state: Ints) -> Bools:
    n = len(state)
    component, is_open = np.arange(n), np.zeros((n, n), np.bool_)
    for i in range(n):
        for j in range(i):
            if state[i, j] == IN:
                _join(component, i, j)
    for i in range(n):
        for j in range(i + 1, n):
            is_open[i, j] = state[i, j] == FREE and component[i] != component[j]
    return is_open


@compiled
def _greedy_tree(order: Ints, state: Ints, caps: Ints, edges: Ints) -> bool:
    """Kruskal's algorithm under degree caps, over flat indices in `order`; False if it sticks."""
    n, chosen = len(state), 0
    component, spare, component_spare = np.arange(n), caps.copy(), caps.copy()
    for wanted in (IN, FREE, FREE):  # an edge that is put off in one pass gets a second
        for flat in order:
            i, j = flat // n, flat % n
            if chosen == n - 1 or state[i, j] != wanted or component[i] == component[j]:
                continue
            left = component_spare[component[i]] + component_spare[component[j]] - 2
            # A component with no degree to spare could never be joined to the others.
            if min(spare[i], spare[j]) == 0 or (left == 0 and chosen < n - 2):
                if wanted == IN:
                    return False
                continue
            edges[chosen, 0], edges[chosen, 1] = i, j
            chosen, spare[i], spare[j] = chosen + 1, spare[i] - 1, spare[j] - 1
            component_spare[component[i]] = left
            _join(component, i, j)
    return chosen == n - 1


@hot
def _violation(trees: AllowedTrees, counts: Floats, added: Edge, removed: Edge) -> float:
    """By how much the limits are missed, once one edge is swapped for another."""
    total = 0.0
    for limit in range(len(counts)):
        count = counts[limit] + trees.weights[limit][added] - trees.weights[limit][removed]
        total += max(trees.at_least[limit] - count, count - trees.at_most[limit], 0.0)
    return total


@compiled
def _repair_limits(trees: AllowedTrees, scores: Floats, edges: Ints) -> bool:
    """Swap edges until the limits hold, each time at the least loss of score for the progress."""
    n, state = len(scores), trees.state
    held = np.full((n, n), OUT, np.int8)
    for i, j in edges:
        decide(held, i, j, IN)
    for _ in range(4 * n):
        heaviest_tree(scores, held, edges)  # this orders the edges from player 0 outwards
        parent, depth, spare = np.zeros(n, np.int64), np.zeros(n, np.int64), trees.caps.copy()
        counts = np.zeros(len(trees.weights))
        for above, player in edges:
            parent[player], depth[player] = above, depth[above] + 1
            spare[above], spare[player] = spare[above] - 1, spare[player] - 1
            for limit in range(len(counts)):
                counts[limit] += trees.weights[limit, above, player]
        violation = _violation(trees, counts, (0, 0), (0, 0))
        if violation == 0:
            return True
        least, swap = np.inf, (0, 0, 0)
        for i in range(n):
            for j in range(i):
                low, high = i, j
                while low != high and state[i, j] == FREE and held[i, j] == OUT:
                    if depth[low] < depth[high]:
                        low, high = high, low
                    child, low = low, parent[low]
                    fits = (spare[i] > 0 or i == child) and (spare[j] > 0 or j == child)
                    fits |= (i == low and spare[j] > 0) or (j == low and spare[i] > 0)
                    progress = violation - _violation(trees, counts, (i, j), (child, low))
                    if fits and progress > 0 and state[child, low] == FREE:
                        loss = (scores[child, low] - scores[i, j]) / progress
                        if loss < least:
                            least, swap = loss, (i, j, child)
        if least == np.inf:
            break
        decide(held, swap[2], parent[swap[2]], OUT)
        decide(held, swap[0], swap[1], IN)
    return False
