"""The neighbours' part of the payoffs, with each row as a change to a row that is much like it.

Written out, the hinge rows have players² × rows non-zeros. But only the differences between a
player's payoffs matter, and two similar rows differ in few of their terms. So for each feature::

    g_ij(a, b) = θ_ij(a, b) − θ_ij(0, b), or 0 if b is absence
    d_ij(a, b, c) = g_ij(a, b) − g_ij(a, c)                    `switch`, `defines_switch`
    s_im(a) = s_ip(a) + Σ_j d_ij(a, y^m_j, y^p_j)              `support`, `follows_earlier_row`

Here p is an earlier row than m, and the sum is over the neighbours who act differently in the two.
Then s_im(a) stands for Σ_j θ_ij(a, y^m_j), less the same for a = 0.
"""

from functools import cache
from itertools import product
from typing import Any

import numpy as np
import pyomo.environ as pyo

from treegames.core.arrays import Ints
from treegames.core.data.observations import MISSING, Observations
from treegames.core.data.rows import distinct_rows
from treegames.core.subproblems import Neighbours
from treegames.models.bridge.backend import Model
from treegames.models.parts.linear import linear_sum
from treegames.models.parts.potentials import Potentials

_WINDOW = 2_000  # rows, among which the most similar one is looked for


class RowChain:
    """The distinct profiles of the data, each with the earlier one that is most like it.

    Attributes
    ----------
    profiles
        The first has everyone absent, so that all its sums are 0.
    earlier
        For each profile, the position of that other one.
    position
        The position of each used row's profile.
    """

    def __init__(self, data: Observations) -> None:
        first, sets = distinct_rows(actions := data.actions[data.used_rows])
        self.profiles: Ints = np.vstack([np.full_like(actions[0], MISSING), actions[first]])
        self.position = dict(zip(data.used_rows.tolist(), (sets + 1).tolist(), strict=True))
        self.earlier = [0] * len(self.profiles)
        for m in range(1, len(self.profiles)):
            start = max(m - _WINDOW, 0)
            differences = np.count_nonzero(self.profiles[start:m] != self.profiles[m], axis=1)
            self.earlier[m] = start + int(differences.argmin())

    @property
    def differing(self) -> Any:
        """Whether each player acts differently in each profile than in its earlier one."""
        return self.profiles != self.profiles[self.earlier]


class RunningSums:
    """Adds the variables s and d to a block, with their constraints, one player at a time."""

    def __init__(self, block: Model, theta: Potentials) -> None:
        self._block, self._theta, self._chain = block, theta, RowChain(theta.problem.data)
        block.switch, block.support = (pyo.Var(pyo.Any, dense=False) for _ in range(2))
        block.defines_switch, block.follows_earlier_row = (pyo.ConstraintList() for _ in range(2))
        now, before = self._chain.profiles, self._chain.profiles[self._chain.earlier]
        self._changes = [
            [(j, int(now[m, j]), int(before[m, j])) for j in np.flatnonzero(differs).tolist()]
            for m, differs in enumerate(self._chain.differing)
        ]

    def add_player(self, i: int, neighbours: Neighbours) -> None:
        """Define s_im(a) for all profiles m."""
        block, data, around = self._block, self._theta.problem.data, set(neighbours)

        @cache
        def change(a: int, f: int, j: int, b: int, c: int) -> tuple[float, Any]:
            if b < c:
                return -1, change(a, f, j, c, b)[1]
            table, d = self._theta.between(i, j)[..., f], block.switch[i, j, a, b, c, f]
            before = 0 if c == MISSING else table[a, c] - table[0, c]
            block.defines_switch.add(d == table[a, b] - table[0, b] - before)
            return 1, d

        for a, f in product(range(1, data.roster.counts[i]), range(data.edge_features.shape[-1])):
            for m, p in enumerate(self._chain.earlier[1:], start=1):
                terms = [change(a, f, *one) for one in self._changes[m] if one[0] in around]
                terms += [(1, block.support[i, p, a, f])] if p else []
                block.follows_earlier_row.add(block.support[i, m, a, f] == linear_sum(0, terms))

    def terms(self, i: int, row: int, a: int, features: list[float]) -> list[tuple[float, Any]]:
        """The neighbours' part of player i's payoff for strategy a, as weights and variables."""
        m = self._chain.position[row]
        return [(v, self._block.support[i, m, a, f]) for f, v in enumerate(features) if a]
