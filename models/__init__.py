"""Pyomo models: the readable definition of every problem that treegames solves.

Start with `tree`, the whole problem as one MIP, and the `parts` that it is built from. The other
whole models lie beside it; `master` and `pricing` define the neighbourhood bound.
`bridge` runs any of them on HiGHS, Gurobi or SCIP, with cuts in rounds where they need them.
`solving` serves the algorithms from them, and `files` exports them.

"The paper" is Garg and Jaakkola, Learning Tree Structured Potential Games, NIPS 2016. The symbols::

    i, j    players; there are n             m       a row; there are M
    a, b    strategies                       y^m     the profile of row m
    θ_i     a player's table                 f       the potential
    θ_ij    an edge's table                  e       the margin
    z_ij    1 if ij is an edge               C       the weight of the hinge terms

Models of learning are in margin-1 units: their θ is the paper's θ/e, and their objective is the
paper's over e².
"""

from treegames.core.prices import Column, EdgePrices
from treegames.core.subproblems import Coupling, LocalSolution
from treegames.models.bridge import Solver
from treegames.models.fixed_tree import FixedTreeModel
from treegames.models.local import LocalModel, NeighbourhoodModel
from treegames.models.master import MasterModel
from treegames.models.parts.formulation import Formulation
from treegames.models.pricing import PricingModel
from treegames.models.solving.subproblems import PyomoSubproblems
from treegames.models.tree import TreeModel

__all__ = [
    "Column",
    "Coupling",
    "EdgePrices",
    "FixedTreeModel",
    "Formulation",
    "LocalModel",
    "LocalSolution",
    "MasterModel",
    "NeighbourhoodModel",
    "PricingModel",
    "PyomoSubproblems",
    "Solver",
    "TreeModel",
]
