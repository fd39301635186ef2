"""One player's subproblem, as a convex QP with its neighbours given, or a MIP that picks them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyomo.environ as pyo

from treegames.core.arrays import Floats
from treegames.core.errors import InputError
from treegames.core.positions import Player, position
from treegames.core.problem import Problem
from treegames.core.subproblems import Coupling, LocalSolution, Neighbours
from treegames.models.bridge.pyomo_internals import PicklableModel
from treegames.models.parts.choice import ChoiceModel
from treegames.models.parts.formulation import LINKS
from treegames.models.parts.hinge import Hinge
from treegames.models.parts.potentials import Potentials, add_attraction, squared_norm
from treegames.models.parts.size import check_model_size
from treegames.models.parts.spanning import add_edge_rules


class LocalModel:
    """g_i(S): player i's part of the Lagrangian in the paper's section 3.1, in margin-1 units::

        minimise   ½‖θ_i‖² + ½ Σ_{j∈S} ‖θ_ij‖² + Σ_m cost_im · ξ_im
        such that  ξ_im ≥ 1 + f(a, y^m_−i) − f(y^m),  ξ_im ≥ 0    for each a ≠ y^m_i

    `couple` adds Σ_j λ_ij·θ_ij + (ρ/2)‖θ_ij − u_ij‖². Its `multiplier` λ, `centre` u and `rho`
    are mutable parameters, so one model serves every round of ADMM.

    Attributes
    ----------
    pyomo
        The model, for the caller to solve.
    """

    def __init__(self, problem: Problem, player: Player, neighbours: Iterable[Player]) -> None:
        player = position(problem, player)
        around = tuple(position(problem, other) for other in neighbours)
        check_neighbours(player, around)
        check_model_size(problem, {player: around})
        self.problem, self.edges = problem, tuple((player, j) for j in around)
        self._player = player
        self.pyomo = model = PicklableModel("local")
        self._theta = theta = Potentials(model, problem, [player], self.edges)
        add_attraction(model, problem, theta)
        self._hinge = Hinge(model, problem, theta, {player: around})
        self._radius = self._hinge.radius()
        theta.confine(self._radius)
        ridge = squared_norm([*theta.nodes.values(), *theta.edges.values()]) / 2
        model.objective = pyo.Objective(expr=ridge + self._hinge.loss)

    def couple(self, coupling: Coupling | None) -> None:
        """Set the coupling terms, which are given in the objective's units; None clears them."""
        model = self.pyomo
        if model.component("rho") is None:
            if coupling is None:
                return
            self._add_coupling()
        rho, multipliers, centres = np.zeros((3, len(model.edge)))
        if coupling is not None and self.edges:
            rho = np.resize(coupling.rho, len(model.edge))  # the feature is the last index
            multipliers = np.concatenate(coupling.multipliers, axis=None) / self.problem.margin
            centres = np.concatenate(coupling.centres, axis=None) / self.problem.margin
        parameters = model.rho, model.multiplier, model.centre
        for parameter, values in zip(parameters, (rho, multipliers, centres), strict=True):
            parameter.store_values(dict(zip(model.edge, values.tolist(), strict=True)))
        radius = self._hinge.radius(pull=float(np.linalg.norm(rho * centres - multipliers)))
        if radius > self._radius:
            self._radius = 2 * radius  # with room to spare, as changing bounds takes time
            self._theta.confine(self._radius)

    def solution(self) -> LocalSolution:
        """The solution in the objective's units, valued afresh at its parameters."""
        self._hinge.settle()
        theta = self._theta
        return LocalSolution(
            pyo.value(self.pyomo.objective) * self.problem.margin**2,
            theta.read(theta.nodes[self._player]),
            [theta.read(table) for table in theta.edges.values()],
        )

    def _add_coupling(self) -> None:
        model = self.pyomo
        model.rho = pyo.Param(list(model.edge), mutable=True, initialize=0.0)
        model.multiplier = pyo.Param(list(model.edge), mutable=True, initialize=0.0)
        model.centre = pyo.Param(list(model.edge), mutable=True, initialize=0.0)

        def term(at: tuple[int, ...]) -> Any:
            distance = model.edge[at] - model.centre[at]
            return model.multiplier[at] * model.edge[at] + model.rho[at] / 2 * distance**2

        model.objective.set_value(model.objective.expr + sum(map(term, model.edge)))


class NeighbourhoodModel(ChoiceModel):
    """The S with the least g_i(S) + Σ_{j∈S} δ_j (the paper's section 3.1), in margin-1 units::

        minimise   ½‖θ_i‖² + ½ Σ_j ‖θ_ij‖² + Σ_m cost_im · ξ_im + Σ_j δ_j · z_ij
        such that  ξ_im ≥ 1 + f(a, y^m_−i) − f(y^m),  ξ_im ≥ 0    `parts.hinge`
                   z keeps i's edge rules                         `parts.spanning`
                   θ_ij = 0 unless z_ij = 1                       `parts.links`

    The prices δ are the mutable parameters `price[j]`. A constant `refund` of the negative ones
    keeps the objective positive, so that a relative gap has a meaning.

    Parameters
    ----------
    link
        "big-m", "cones" or "cuts", as in `Formulation`.
    """

    def __init__(self, problem: Problem, player: Player, link: str = "cones") -> None:
        player = position(problem, player)
        others = tuple(np.flatnonzero(problem.trees.allowed[player]).tolist())
        check_model_size(problem, {player: others}, per_entry=LINKS[link].terms_per_entry)
        super().__init__("neighbourhood", link, problem, [(player, j) for j in others])
        model = self.pyomo
        add_edge_rules(model, problem.trees, [player])
        theta = Potentials(model, problem, [player], model.chosen)
        add_attraction(model, problem, theta)
        hinge = Hinge(model, problem, theta, {player: others})
        LINKS[link](model, theta, 0.5, cap=hinge.loss_at_zero)
        model.price = pyo.Param(others, mutable=True, initialize=0.0)
        model.refund = pyo.Param(mutable=True, initialize=0.0)
        prices = sum(model.price[j] * model.chosen[player, j] for j in others) + model.refund
        model.objective = pyo.Objective(expr=model.ridge + hinge.loss + prices)

    def set_prices(self, prices: Floats) -> float:
        """Set a price for each player, and return the refund; both in the problem's units."""
        for j in self.pyomo.price:
            self.pyomo.price[j] = float(prices[j]) / self.unit
        refund = sum(max(0.0, -float(prices[j])) for j in self.pyomo.price)
        self.pyomo.refund = refund / self.unit
        return refund


def check_neighbours(player: int, neighbours: Neighbours) -> None:
    """Refuse a neighbourhood that holds the player, or someone twice."""
    if player in neighbours or len(set(neighbours)) < len(neighbours):
        raise InputError(
            f"the neighbours of player {player} must be others, each named once, "
            f"not {tuple(neighbours)}"
        )
