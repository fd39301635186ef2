"""Pyomo formulations, and the one bridge to HiGHS, Gurobi and SCIP."""

from treegames.models.bridge import Solver
from treegames.models.convex import FixedTreeModel, LocalModel
from treegames.models.formulation import Formulation
from treegames.models.neighbourhood import NeighbourhoodModel
from treegames.models.subproblems import PyomoSubproblems
from treegames.models.tree_model import TreeModel

__all__ = [
    "FixedTreeModel",
    "Formulation",
    "LocalModel",
    "NeighbourhoodModel",
    "PyomoSubproblems",
    "Solver",
    "TreeModel",
]
