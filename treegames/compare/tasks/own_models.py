"""Solves the formulations, and runs the cut separators, that a user brings."""

from typing import Any

import pyomo.environ as pyo

from treegames.compare import own_functions
from treegames.compare.contenders import Contender, Limits
from treegames.core.errors import InputError, NoAnswerError
from treegames.core.game import Game
from treegames.core.monitor import Monitor
from treegames.core.objective import objective
from treegames.core.problem import Problem
from treegames.models import Formulation, Solver, TreeModel
from treegames.models.bridge import Outcome
from treegames.models.bridge.backend import Model
from treegames.models.bridge.lazy import LazyPart
from treegames.models.parts.choice import ChoiceModel
from treegames.models.solving.tree_rounds import CAP_MARGIN, Refit, TreeRounds
from treegames.models.tree import objective_at_zero
from treegames.result import Answer, Bound


class _Separator(LazyPart):
    """Cuts from a function that takes the solved Pyomo model, and yields violated inequalities."""

    def __init__(self, block: Model, name: str) -> None:
        super().__init__(block)
        self.label, self._violated = str(name), own_functions.load(name)
        block.separated = self.cuts = pyo.ConstraintList()

    def separate(self) -> int:
        cuts = list(self._violated(self._block) or ())
        for cut in cuts:
            self.cuts.add(cut)
        return len(cuts)


class _PlainModel(ChoiceModel):
    """A Pyomo model that minimises the objective in the problem's own units."""

    def __init__(self, problem: Problem, built: Any) -> None:
        super().__init__("own", "own", problem, ())
        self.pyomo, self.unit = built, 1.0


def solve_own_model(
    problem: Problem,
    contender: Contender,
    solver: Solver,
    *,
    start: Game | None,
    gap: float,
    monitor: Monitor,
    fit: Refit,
) -> Answer:
    """As `solve_mip`: the solver gives trees and the bound, and `fit` each tree's parameters."""
    cap = objective_at_zero(problem) if start is None else CAP_MARGIN * objective(problem, start)
    name, separator = contender.formulation, contender.separator
    if name is not None and own_functions.is_own(name):
        built = own_functions.load(name)(problem, cap=cap)
    else:
        built = TreeModel(problem, Formulation.parse(name, solver), cap=cap)
    model = built if isinstance(built, TreeModel) else _PlainModel(problem, built)
    chosen = getattr(model.pyomo, "chosen", None)
    if not isinstance(chosen, pyo.Var) or set(chosen) != set(problem.trees.edges):
        raise InputError(
            "a formulation must return a TreeModel, or a Pyomo model with a binary variable "
            "chosen[i, j] for each pair in problem.trees.edges"
        )
    if separator:
        _Separator(model.pyomo, separator)
    rounds = TreeRounds(model, solver, fit, start, monitor)
    last = rounds.prove(gap)
    if rounds.game is None and last.status == "optimal":
        raise NoAnswerError("the model's optimum is not an allowed tree")
    if rounds.game is None or not (last.status in ("optimal", "other_limit") or last.stopped):
        raise last.error()
    bound = None if rounds.bound is None else Bound(rounds.bound, contender.label)
    details = {"nodes": rounds.nodes, "root_bound": rounds.root_bound, "cuts": rounds.cuts}
    return Answer(rounds.game, bound, stopped=last.stopped, details=details)


def solved_model(
    contender: Contender, limits: Limits, seed: int, monitor: Monitor, *arguments: Any
) -> tuple[Model, Outcome]:
    """A user's formulation, built from `arguments` and solved once with any cuts that it needs."""
    built = own_functions.load(str(contender.formulation))(*arguments)
    outcome = contender.open(limits, seed).solve(built, monitor=monitor, gap=limits.gap)
    return getattr(built, "pyomo", built), outcome


def values_of(model: Model, name: str) -> dict[Any, float]:
    """The values of an indexed variable that a user's formulation must have."""
    if not isinstance(variable := getattr(model, name, None), pyo.Var):
        raise InputError(f"a formulation of this task needs an indexed variable named {name}")
    return {index: one.value or 0.0 for index, one in variable.items()}
