"""The hinge terms of the paper's equation (1), with a slack ξ in place of each maximum::

    minimise   Σ_i Σ_m cost_im · ξ_im
    such that  ξ_im ≥ 1 + f(a, y^m_−i) − f(y^m)    for each a ≠ y^m_i    `beats_deviation[i, m, a]`
               ξ_im ≥ 0                                                  `hinge_slack[i, m]`

The terms of f without y_i cancel, which leaves the payoff of player i with the neighbours N_i::

    f_im(a) = b^m_i(a)/e + θ_i(a)·u^m_i + Σ_{j∈N_i} θ_ij(a, y^m_j)·v^m

Here b is the fixed bias, and u and v are the node and edge features. A player who is absent from a
row has no slack there, and drops out of its neighbours' sums.

Rows that look the same to a player merge into the first of them, and cost_im is C/(ne) times their
share of M. With shared slack a player has only ξ_i0, which costs all of C/(ne).
"""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pyomo.environ as pyo

from treegames.core.arrays import Floats, Ints
from treegames.core.data.observations import MISSING, Observations
from treegames.core.data.rows import distinct_rows
from treegames.core.problem import Problem
from treegames.core.subproblems import Neighbours
from treegames.models.bridge.backend import Model
from treegames.models.parts.linear import linear_sum, linear_value
from treegames.models.parts.potentials import Potentials
from treegames.models.parts.running_sums import RunningSums


class Hinge:
    """Adds the slacks and their constraints to a block, for the players in `neighbours`.

    If `sparse`, the sums over the neighbours are `RunningSums`.

    Attributes
    ----------
    loss
        The slacks, each times its cost.
    loss_at_zero
        Its least value where θ = 0.
    """

    def __init__(
        self,
        block: Model,
        problem: Problem,
        theta: Potentials,
        neighbours: Mapping[int, Neighbours],
        sparse: bool = False,
    ) -> None:
        self._block, self._shared = block, problem.slack == "shared"
        y, sums = problem.data.actions, RunningSums(block, theta) if sparse else None
        f: dict[tuple[int, int], list[Any]] = {}
        costs: dict[tuple[int, int], float] = {}
        for i, others in neighbours.items():
            rows, shares = _merged_rows(problem.data, i, others)
            payoffs = _payoffs(theta, i, others, rows, sums)
            for m, share, own in zip(rows.tolist(), shares.tolist(), payoffs, strict=True):
                f[i, m] = own
                costs[self._slack_of(i, m)] = problem.unit_cost * (1 if self._shared else share)

        # Some of Pyomo's interfaces take a component named plain `slack` for a suffix.
        xi = block.hinge_slack = pyo.Var(list(costs), domain=pyo.NonNegativeReals, initialize=0.0)

        @block.Constraint([(i, m, a) for i, m in f for a in range(len(f[i, m])) if a != y[m, i]])
        def beats_deviation(_: Model, i: int, m: int, a: int) -> Any:
            return xi[self._slack_of(i, m)] >= 1 + f[i, m][a] - f[i, m][y[m, i]]

        self._f, self._y = f, y
        self.loss = sum(cost * xi[at] for at, cost in costs.items())
        at_zero = self._least_slacks(lambda payoff: payoff.arg(0))  # only the bias is left
        self.loss_at_zero = sum(cost * at_zero[at] for at, cost in costs.items())

    def radius(self, pull: float = 0.0) -> float:
        """More than ‖θ‖ at the optimum, where ½‖θ‖² − pull·‖θ‖ is at most the loss at θ = 0."""
        return 1 + math.sqrt(2 * self.loss_at_zero) + 2 * pull

    def settle(self) -> None:
        """Give each slack exactly the least value that the potentials' values allow."""
        self._block.hinge_slack.set_values(self._least_slacks(linear_value), skip_validation=True)

    def _least_slacks(self, value_of: Callable[[Any], float]) -> dict[tuple[int, int], float]:
        needed = dict.fromkeys(self._block.hinge_slack, 0.0)
        for (i, m), payoffs in self._f.items():
            deviations, at = list(map(value_of, payoffs)), self._slack_of(i, m)
            played = deviations.pop(self._y[m, i])
            needed[at] = max(needed[at], 1 + max(deviations, default=-math.inf) - played)
        return needed

    def _slack_of(self, player: int, row: int) -> tuple[int, int]:
        return player, 0 if self._shared else row


def _payoffs(
    theta: Potentials, i: int, neighbours: Neighbours, rows: Ints, sums: RunningSums | None
) -> Iterator[list[Any]]:
    """For each of the rows m, f_im(a) for every strategy a."""
    problem, data, node = theta.problem, theta.problem.data, theta.nodes[i].tolist()
    edges = {} if sums else {j: theta.between(i, j).tolist() for j in neighbours}
    if sums:
        sums.add_player(i, neighbours)

    def payoff(a: int, m: int, y: list[int], b: list[float], u: list[float], v: list[float]) -> Any:
        terms = [*zip(u, node[a], strict=True), *(sums.terms(i, m, a, v) if sums else ())]
        for j, edge in edges.items():
            if y[j] != MISSING:
                terms += zip(v, edge[a][y[j]], strict=True)
        return linear_sum(b[a] / problem.margin, terms)

    y, b, u, v = data.actions, data.bias[:, i], data.node_features[:, i], data.edge_features
    for row in zip(rows.tolist(), *(part[rows].tolist() for part in (y, b, u, v)), strict=True):
        yield [payoff(a, *row) for a in range(len(node))]


def _merged_rows(data: Observations, i: int, neighbours: Neighbours) -> tuple[Ints, Floats]:
    """The first of each set of rows that look the same to player i, and the set's share of M."""
    rows = data.used_rows[data.actions[data.used_rows, i] != MISSING]
    if not len(rows):
        return rows, np.zeros(0)
    seen: list[Any] = [data.actions[rows][:, [i, *neighbours]]]
    if data.context.parts():
        seen += [data.bias[rows, i], data.node_features[rows, i]]
        seen += [data.edge_features[rows]] if neighbours else []
    first, sets = distinct_rows(*seen)
    return rows[first], np.bincount(sets, data.weights[rows]) / data.total_weight
