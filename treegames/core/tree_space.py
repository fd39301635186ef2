"""The trees that edge rules allow, once the rules are resolved against a roster."""

from typing import NamedTuple

import networkx as nx
import numpy as np

from treegames.core.arrays import Bools, Ints, Tree
from treegames.core.data.roster import Roster
from treegames.core.errors import InputError
from treegames.core.limits import check_limit
from treegames.core.positions import index_edges
from treegames.core.rules import EdgeLimit, EdgeRules

MAX_LIMIT_WEIGHTS = 2 * 10**7  # limits × players²


class Limit(NamedTuple):
    """An `EdgeLimit`, with its weights as a symmetric players × players matrix."""

    weights: Ints
    at_least: int | None
    at_most: int | None

    def total(self, tree: Tree) -> int:
        """The weighted count of a tree's edges."""
        return sum(int(self.weights[edge]) for edge in tree)

    def missed(self, least: int, most: int) -> str | None:
        """The side that every count from `least` to `most` breaks, if there is one."""
        if self.at_least is not None and most < self.at_least:
            return f"at least {self.at_least}"
        if self.at_most is not None and least > self.at_most:
            return f"at most {self.at_most}"
        return None


class TreeSpace:
    """Edge rules resolved against a roster. Rules that plainly leave no tree are refused.

    Whether a tree meets degree caps or limits is NP-hard, so that is left to the methods.

    Attributes
    ----------
    allowed
        Symmetric players × players matrix of the edges that a tree may hold.
    required
        The edges that it must hold.
    caps
        Each player's degree cap; players − 1 if it has none.
    limits
        The limits on weighted counts of edges.
    """

    def __init__(self, roster: Roster, rules: EdgeRules) -> None:
        self._roster, rules = roster, rules.named(roster)
        n = len(roster)
        self.allowed: Bools = np.full((n, n), rules.candidates is None)
        np.fill_diagonal(self.allowed, False)
        for pairs, allowed in ((rules.candidates or (), True), (rules.forbidden, False)):
            for i, j in index_edges(roster, pairs):
                self.allowed[i, j] = self.allowed[j, i] = allowed
        self.required = index_edges(roster, rules.required)
        self.caps: Ints = np.full(n, min(rules.max_degree or n, n - 1))
        for player, cap in rules.degrees.items():
            at = roster.index(str(player))
            self.caps[at] = min(int(self.caps[at]), cap)
        check_limit("weights in limits on edges", len(rules.limits) * n * n, MAX_LIMIT_WEIGHTS)
        self.limits = tuple(map(self._resolved, rules.limits))
        if cause := self._forest_flaw(self.required, "the required edges") or self._obstacle():
            raise InputError(f"no tree meets the edge rules: {cause}")

    @property
    def caps_degree(self) -> bool:
        """Whether a degree cap can exclude a tree."""
        return bool((self.allowed.sum(axis=1) > self.caps).any())

    @property
    def side_constraints(self) -> str:
        """In words, the rules that a plain spanning tree algorithm cannot keep; empty if none."""
        kinds = (("a degree cap", self.caps_degree), ("a limit on edges", self.limits))
        return " and ".join(words for words, applies in kinds if applies)

    @property
    def edges(self) -> Tree:
        """All allowed edges."""
        return tuple((i, j) for i, j in np.argwhere(np.triu(self.allowed)).tolist())

    def refuse_side_constraints(self, method: str) -> None:
        """Raise `InputError` for a method that rests on a plain spanning tree algorithm."""
        if kinds := self.side_constraints:
            raise InputError(f"{method} cannot keep {kinds}; use auto, search, exact or mip")

    def flaw(self, tree: Tree) -> str | None:
        """Why `tree` is not an allowed spanning tree, or None if it is."""
        needed = len(self._roster) - 1
        if len(tree) != needed:
            return f"a tree on {needed + 1} players has {needed} edges, not {len(tree)}"
        for i, j in sorted(set(self.required) - set(tree)):
            return f"the required edge {self._name(i, j)} is missing"
        for number, limit in enumerate(self.limits, 1):
            if side := limit.missed(total := limit.total(tree), total):
                return f"limit {number} needs a count of {side}, and the edges count {total}"
        return self._forest_flaw(tree, "the edges")

    def _resolved(self, limit: EdgeLimit) -> Limit:
        weights = np.zeros(self.allowed.shape, np.int64)
        for pair, weight in limit.edges.items():
            i, j = (self._roster.index(str(end)) for end in pair)
            weights[i, j] = weights[j, i] = weight
        return Limit(weights, limit.at_least, limit.at_most)

    def _name(self, *players: int) -> str:
        return "–".join(self._roster.players[player] for player in players)

    def _forest_flaw(self, edges: Tree, what: str) -> str | None:
        components: nx.utils.UnionFind[int] = nx.utils.UnionFind()
        degree = [0] * len(self._roster)
        for i, j in edges:
            if not self.allowed[i, j]:
                return f"{what} include {self._name(i, j)}, which is forbidden or not a candidate"
            if components[i] == components[j]:
                return f"{what} form a cycle through {self._name(i, j)}"
            components.union(i, j)
            for end in (i, j):
                degree[end] += 1
                if degree[end] > (cap := self.caps[end]):
                    return f"{what} put {self._name(end)} over the degree cap of {cap}"
        return None

    def _obstacle(self) -> str | None:
        n = len(self._roster)
        if (total := int(self.caps.sum())) < 2 * (n - 1):
            return f"degree caps that sum to {total} cannot connect {n} players"
        reached = frontier = np.arange(n) == 0
        while frontier.any():
            frontier = self.allowed[frontier].any(axis=0) & ~reached
            reached = reached | frontier
        if not reached.all():
            return f"no allowed path joins {self._name(0)} and {self._name(int(reached.argmin()))}"
        for number, limit in enumerate(self.limits, 1):
            least, most = (limit.total(self._lightest(sign * limit.weights)) for sign in (1, -1))
            if side := limit.missed(least, most):
                return f"limit {number} needs a count of {side}, and trees count {least} to {most}"
        return None

    def _lightest(self, weights: Ints) -> Tree:
        """The spanning tree of least weight that has the required edges, and only allowed ones."""
        from scipy.sparse.csgraph import minimum_spanning_tree  # slow to import

        positive = (weights - weights.min() + 2) * self.allowed  # zero would mean no edge
        for i, j in self.required:
            positive[i, j] = positive[j, i] = 1
        return tuple(zip(*minimum_spanning_tree(positive).nonzero(), strict=True))
