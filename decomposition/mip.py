"""The whole problem on a general solver: the ground truth for our own methods."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from functools import partial

from treegames.core.arrays import Tree
from treegames.core.errors import InputError, NoAnswerError
from treegames.core.feasibility import exactly_feasible
from treegames.core.files import Json
from treegames.core.game import Game
from treegames.core.monitor import Monitor
from treegames.core.objective import objective
from treegames.core.positions import Edges, edge_positions
from treegames.core.problem import Problem
from treegames.decomposition.fitting.subproblems import NativeSubproblems
from treegames.models.bridge import (
    Outcome,
    Solver,
    StoppedBuilding,
    UnsupportedError,
    unless_stopped,
)
from treegames.models.bridge.backend import OptionValue
from treegames.models.parts.formulation import Formulation
from treegames.models.parts.large_features import has_large_features, proves_nothing, shrunk
from treegames.models.solving.subproblems import PyomoSubproblems
from treegames.models.solving.tree_rounds import CAP_MARGIN, Refit, TreeRounds
from treegames.models.tree import ConstantTreeModel, TreeModel, check_size
from treegames.result import Answer, Bound, Result

logger = logging.getLogger("treegames")


class SolverFailedError(NoAnswerError):
    """The solver failed after it had met a `tree`, the best so far."""

    def __init__(self, message: str, tree: Tree = ()) -> None:  # pickle passes no tree
        super().__init__(message)
        self.tree = tree


def solve_mip(
    problem: Problem,
    *,
    formulation: Formulation | str | None = None,
    solver: Solver | str = "highs",
    start: Game | Result | Edges | None = None,
    gap: float = 1e-6,
    seed: int = 0,
    threads: int | None = None,
    solver_options: Mapping[str, OptionValue] | None = None,
    monitor: Monitor | None = None,
    fit: Refit | None = None,
) -> Answer:
    """Find the best tree by one MIP, with rounds of cuts where the formulation needs them.

    This is `learn`'s method "mip", before scoring. With a feature above 10⁴ the solver only
    proposes a tree, and there is no bound.

    Parameters
    ----------
    formulation
        By default, one that the solver takes.
    start
        An allowed tree, as edges, a game or a result. It tightens big-M, and the answer is never
        worse.
    seed, threads, solver_options
        The settings of a solver that is given by name.
    fit
        Gives the best game on a tree of positions; by default, through HiGHS.

    Raises
    ------
    NoAnswerError
        If the solver fails, its licence is too small, or a limit comes before any tree.
    """
    if isinstance(solver, str):
        solver = Solver(solver, threads=threads, seed=seed, options=solver_options)
    formulation = Formulation.parse(formulation, solver)
    check_size(problem, formulation)
    monitor, fit = monitor or Monitor(), fit or PyomoSubproblems(problem).fit
    first = None if start is None else _first_game(problem, start, fit)
    if not has_large_features(problem.data):
        return _solve(problem, formulation, solver, first, gap, monitor, fit)
    logger.warning(proves_nothing(solver.name))
    stand_in = shrunk(problem)
    refit = NativeSubproblems(stand_in, monitor).fit
    hint = first and refit(first.tree)
    found = _solve(stand_in, formulation, solver, hint, gap, monitor, refit, reports=False)
    best = min(filter(None, (fit(found.game.tree), first)), key=partial(objective, problem))
    return replace(found, game=best, bound=None, details={**found.details, "root_bound": None})


def _first_game(problem: Problem, start: Game | Result | Edges, fit: Refit) -> Game:
    """The start refitted, or as it is if a time limit leaves the fit worse."""
    data, given = problem.data, start.game if isinstance(start, Result) else start
    tree = edge_positions(problem, given.edges if isinstance(given, Game) else given)
    if flaw := problem.trees.flaw(tree):
        raise InputError(f"the start is not an allowed tree: {flaw}")
    games = [fit(tree)]
    if isinstance(given, Game):
        with suppress(InputError):  # of a game of other strategies or features, only the tree fits
            if (given.players, given.strategies) == (data.players, data.strategies):
                own = Game.for_data(data, tree, given.node_potentials, given.edge_potentials)
                games.append(exactly_feasible(problem, own))
    return min(games, key=partial(objective, problem))


def _solve(
    problem: Problem,
    formulation: Formulation,
    solver: Solver,
    start: Game | None,
    gap: float,
    monitor: Monitor,
    fit: Refit,
    *,
    reports: bool = True,
) -> Answer:
    cap = None if start is None else CAP_MARGIN * objective(problem, start)
    try:
        model = unless_stopped(monitor, lambda: ConstantTreeModel(problem, formulation, cap=cap))
    except StoppedBuilding:
        if start is None:
            raise
        return Answer(start, stopped=monitor.stop, details=solver_details(formulation))
    rounds = TreeRounds(model, solver, fit, start, monitor, reports=reports)
    outcome = rounds.prove(gap)
    if outcome.status == "infeasible" and rounds.game is None:
        raise InputError(f"no tree meets the edge rules: {solver.name} proved it")
    if rounds.game is None and outcome.status == "optimal":
        raise NoAnswerError(f"{solver.name} calls a solution optimal that is not an allowed tree")
    if rounds.game is None or outcome.status == "licence_limit":
        raise outcome.error()
    if outcome.status in ("error", "infeasible", "unbounded"):
        raise SolverFailedError(str(outcome.error()), rounds.game.tree)
    details = solver_details(formulation, rounds.summary(outcome), model.unit)
    bound = None if rounds.bound is None else Bound(rounds.bound, f"{solver.name} on {formulation}")
    return Answer(rounds.game, bound, stopped=outcome.stopped, details=details)


def tighten(model: TreeModel, *, monitor: Monitor | None = None) -> bool:
    """Solve a model for the sake of its cuts, before exporting it. Returns whether they suffice.

    They do if the model's own optimum, with no more cuts, is within 1e-6 of the true one.
    """
    if not model.adds_cuts:
        return True
    solver = Solver("highs" if model.formulation.suits("highs") else "scip")
    outcome = solver.solve(model, monitor=monitor)
    if outcome.status not in ("optimal", "unproved") and not outcome.stopped:
        raise outcome.error()
    return outcome.status == "optimal"


def relaxation_bound(
    problem: Problem | TreeModel,
    formulation: Formulation | str | None = None,
    *,
    solver: Solver | str = "highs",
    monitor: Monitor | None = None,
) -> float:
    """The optimum of the continuous relaxation with all of its cuts, in the problem's units.

    Give a problem and a formulation, or a `TreeModel`, which you may have changed.
    """
    solver = Solver.of(solver)
    if not isinstance(problem, TreeModel):
        build = partial(TreeModel, problem, formulation or Formulation.parse(None, solver))
        model = unless_stopped(monitor, build)
    elif formulation is None:
        model = problem
    else:
        raise InputError("a model has its formulation already, so give none")
    if has_large_features(model.problem.data):
        raise UnsupportedError(proves_nothing(solver.name))
    with model.continuous():
        outcome = solver.solve(model, monitor=monitor, gap=0)
    if outcome.bound is not None and outcome.status in ("optimal", "unproved"):
        return outcome.bound * model.unit
    return outcome.optimum() * model.unit


def solver_details(
    formulation: Formulation, rounds: Outcome | None = None, unit: float = 1
) -> Json:
    """What a result says of the solver's work."""
    rounds = rounds or Outcome(status="time_limit")
    return {
        "formulation": formulation.name,
        "nodes": rounds.nodes,
        "cuts": rounds.cuts,
        "root_bound": rounds.root_bound and rounds.root_bound * unit,
        "integer_rounds": rounds.integer_rounds,
        "model_size": asdict(rounds.size) if rounds.size and rounds.integer_rounds else None,
        "solver_seconds": rounds.solve_seconds,
    }
