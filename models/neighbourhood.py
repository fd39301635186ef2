"""One player's subproblem, with its neighbourhood as binary variables."""

import numpy as np
import pyomo.environ as pyo

from treegames.core.arrays import Floats
from treegames.core.positions import Player, position
from treegames.core.problem import Problem
from treegames.models.parts.choice import ChoiceModel
from treegames.models.parts.formulation import LINKS
from treegames.models.parts.hinge import Hinge
from treegames.models.parts.potentials import Potentials, add_attraction
from treegames.models.parts.size import check_model_size
from treegames.models.parts.spanning import add_edge_rules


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
