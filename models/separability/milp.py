"""Separability, the question of the paper's Theorem 1, as a mixed-integer feasibility problem::

    find       an allowed spanning tree z, and parameters θ that are 0 off it
    such that  f(y^m) ≥ f(a, y^m_−i) + e    for each row m, player i and a ≠ y^m_i

`inequalities` writes the second line as a matrix, whose rows become `action_leads`. Start from
`tree_choice`, and add either free or fixed parameters to it.
"""

import math
from typing import Any

import numpy as np
import pyomo.environ as pyo

from treegames.core.arrays import Floats, Tree
from treegames.core.limits import check_limit
from treegames.core.monitor import Monitor
from treegames.core.tree_space import TreeSpace
from treegames.models.bridge.backend import Model
from treegames.models.parts.linear import linear_sum
from treegames.models.parts.spanning import add_edge_limits, add_edge_rules, single_flow
from treegames.models.separability.inequalities import NO_PAIR
from treegames.models.separability.lp import Presolved

MAX_PAIRS = 50_000


def tree_choice(trees: TreeSpace) -> Model:
    """A model whose binaries `chosen[i, j]` select a tree that keeps the rules."""
    check_limit("usable pairs for the MILP", len(trees.edges), MAX_PAIRS)
    model = pyo.ConcreteModel("separability")
    model.chosen = pyo.Var(trees.edges, domain=pyo.Binary)
    single_flow(model, len(trees.allowed))
    add_edge_rules(model, trees, range(len(trees.allowed)))
    add_edge_limits(model, trees)
    model.nothing = pyo.Var(bounds=(0, 0))  # Pyomo takes no constraint without a variable
    model.keeps_cut = pyo.ConstraintList()
    model.any_solution = pyo.Objective(expr=model.nothing)  # file writers refuse a constant
    return model


def known_answer(separable: bool) -> Model:
    """A model that is feasible just if `separable`, for a question with no tree to choose."""
    model = pyo.ConcreteModel("separability")
    model.separable = pyo.Var(domain=pyo.Binary, bounds=(1, 1))
    model.answer_is_yes = pyo.Constraint(expr=model.separable <= int(separable))
    model.any_solution = pyo.Objective(expr=model.separable)
    return model


def add_cut(block: Model, holds_one_of: Tree = (), lacks_one_of: Tree = ()) -> None:
    """Σ_holds z + Σ_lacks (1 − z) ≥ 1. Pairs that are not allowed have z = 0."""
    z = block.chosen
    held, lacked = ([z[p] for p in pairs if p in z] for pairs in (holds_one_of, lacks_one_of))
    block.keeps_cut.add(sum(held, block.nothing) + len(lacks_one_of) - sum(lacked) >= 1)


def add_fixed_parameters(block: Model, matrix: Any, summands: Floats, monitor: Monitor) -> None:
    """With given potentials, the `fixed_inequalities` are linear in the binaries alone."""
    _add_equilibria(block, matrix, summands.sum(axis=1), list(block.chosen.values()), monitor)


def add_free_parameters(block: Model, system: Presolved, bound: float, monitor: Monitor) -> None:
    """Add the canonical parameters θ, which are 0 off the tree::

        matrix · θ ≥ demands     `action_leads`
        θ_ij ≤ upper · z_ij      `no_gain_unless_chosen`
        θ_ij ≥ lower · z_ij      `no_loss_unless_chosen`

    Each of lower and upper is what the rows imply, or else ∓`bound`. Where it is infinite the
    link is left out. So with an infinite `bound` the model is a relaxation that assumes nothing
    about the size of θ.
    """
    big_m = bound / system.unit
    lower = np.maximum(system.lower, np.minimum(-big_m, system.upper)).tolist()
    upper = np.minimum(system.upper, np.maximum(big_m, system.lower)).tolist()
    pair_of, columns = system.pair_of.tolist(), range(len(lower))
    block.parameter = pyo.Var(columns, bounds=lambda _, k: (lower[k], upper[k]))
    theta = list(block.parameter.values())
    _add_equilibria(block, system.matrix, system.demands, theta, monitor)

    def linked(limits: list[float]) -> list[int]:
        monitor.raise_if_stopped()
        return [k for k in columns if pair_of[k] != NO_PAIR and 0 < abs(limits[k]) < math.inf]

    @block.Constraint(linked(upper))
    def no_gain_unless_chosen(_: Model, k: int) -> Any:
        return theta[k] <= upper[k] * block.chosen[system.pairs[pair_of[k]]]

    @block.Constraint(linked(lower))
    def no_loss_unless_chosen(_: Model, k: int) -> Any:
        return theta[k] >= lower[k] * block.chosen[system.pairs[pair_of[k]]]


def _add_equilibria(
    block: Model, matrix: Any, demands: Floats, variables: list[Any], monitor: Monitor
) -> None:
    # Row by row, since Pyomo would log an error if a rule were stopped.
    block.action_leads = pyo.Constraint(range(len(demands)))
    for row, demand in enumerate(demands.tolist()):
        monitor.raise_if_stopped()
        span = slice(matrix.indptr[row], matrix.indptr[row + 1])
        columns = (variables[k] for k in matrix.indices[span].tolist())
        terms = list(zip(matrix.data[span].tolist(), columns, strict=True))
        block.action_leads[row] = linear_sum(0, terms or [(1, block.nothing)]) >= demand
