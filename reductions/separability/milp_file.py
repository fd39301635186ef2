"""The separability MILP as a file for outside solvers, and what their solutions of it hold."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from treegames.core.arrays import Tree
from treegames.core.monitor import Monitor
from treegames.models.bridge.backend import Model
from treegames.models.files.export import write_with_names
from treegames.models.files.name_map import NameMap
from treegames.models.separability.inequalities import NO_PAIR, check_parameter_count
from treegames.models.separability.lp import Presolved
from treegames.models.separability.milp import known_answer
from treegames.proofs.separability.exact_game import ExactGame
from treegames.proofs.separability.question import Question
from treegames.reductions.separability.bound_free import search_trees
from treegames.reductions.separability.milp import presolved_model, whole_model
from treegames.reductions.separability.tree_fit import TreeFitter, inequalities_on


def export_separability(question: Question, path: Path, *, presolve: bool = False) -> NameMap:
    """Write the MILP that is feasible if and only if the rows are separable within its bound.

    With `presolve`, write the smaller relaxation that `separate` solves first, if there is one.
    """
    model, bound, is_relaxed = _model(question, presolve)
    names = NameMap(
        model="separability",
        formulation=None if bound is None else f"with parameters up to {bound:g} in size",
        relaxation="only the rows and limits that need no bound" if is_relaxed else None,
        problem=question.settings,
    )
    return write_with_names(model, path, names, question.data)


def _model(question: Question, presolve: bool) -> tuple[Model, float | None, bool]:
    """The model, the bound that it assumes, and whether it is only a relaxation."""
    trees, monitor = question.trees(), Monitor()
    if isinstance(trees, str) or not trees.edges:  # no tree to choose, so the answer is at hand
        found = None if isinstance(trees, str) else search_trees(question, trees, monitor)
        return known_answer(isinstance(found, ExactGame)), None, False
    if question.fixed is None:
        check_parameter_count(question.data, trees.allowed)
    if question.fixed is None and presolve:
        usable, relaxed = presolved_model(question, trees, monitor)
        if usable is None:
            return known_answer(False), None, True
        if relaxed is not None:
            return relaxed, None, True
    return *whole_model(question, trees, monitor), False


def shortfall(question: Question, tree: Tree, values: Mapping[str, float]) -> float:
    """The most by which a solution of the whole model misses an inequality, relatively."""
    trees = question.trees()
    assert not isinstance(trees, str)
    system = Presolved(inequalities_on(question, trees.edges, Monitor()))
    x = np.array([values.get(f"parameter_{column}", 0.0) for column in range(len(system.pair_of))])
    x *= np.isin(system.pair_of, [NO_PAIR, *map(trees.edges.index, tree)])
    reach = 1 + abs(system.matrix) @ np.abs(x)
    lacks = (system.demands - system.matrix @ x) / reach, system.lower - x, x - system.upper
    return max(float(lack.max(initial=0)) for lack in lacks)


def game_on(question: Question, tree: Tree) -> ExactGame | None:
    """An exact separating game on a solution's tree, if there is one."""
    found = TreeFitter(question, tree, Monitor()).decide(tree)
    return found if isinstance(found, ExactGame) else None
