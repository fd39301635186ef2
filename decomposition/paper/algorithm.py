"""Algorithm 1 of Garg and Jaakkola: the structure by dual decomposition, then ADMM."""

from concurrent.futures import Executor
from typing import TYPE_CHECKING

from treegames.core.arrays import Tree
from treegames.core.errors import InputError, NoAnswerError
from treegames.core.game import Game
from treegames.core.monitor import Monitor, Stopped
from treegames.core.objective import objective
from treegames.core.positions import Edges, edge_positions
from treegames.core.problem import Problem
from treegames.decomposition.fitting.encoding import check_pair_parameters
from treegames.decomposition.fitting.subproblems import NativeSubproblems
from treegames.decomposition.neighbour_sets import Choices
from treegames.decomposition.paper.admm import fit_by_admm
from treegames.decomposition.paper.phase1 import find_structure
from treegames.decomposition.paper.players import Players
from treegames.decomposition.paper.settings import PaperSettings
from treegames.result import Answer, Bound, Details

if TYPE_CHECKING:
    from treegames.models import Solver

_SHARE_FOR_PHASE_2 = 0.2  # of a time limit


def run_algorithm_1(
    problem: Problem,
    settings: PaperSettings | None = None,
    monitor: Monitor | None = None,
    tree: Edges | None = None,
    *,
    solver: "Solver | str | None" = None,
    executor: Executor | None = None,
) -> Answer:
    """Run both phases, or Phase 2 alone on a `tree` of names or positions.

    The game is ADMM's, and is not refitted. The paper's stopping rule leaves it above the best
    game on its own tree, by the share `details["phase2_excess"]`.

    Parameters
    ----------
    solver
        A general solver for the subproblems; by default they are solved natively.
    executor
        Where the subproblems run.
    """
    settings, monitor = settings or PaperSettings(), monitor or Monitor()
    players = Players(problem, solver, executor, monitor)
    value, details, cut_short = None, Details(), None
    if tree is None:
        check_pair_parameters(problem)
        first_phase = _phase1_by_milp if settings.phase1 == "milp" else find_structure
        with monitor.reserving(_SHARE_FOR_PHASE_2):
            tree, value, details = first_phase(players, settings)
            cut_short = monitor.stop
    elif flaw := problem.trees.flaw(tree := edge_positions(problem, tree)):
        raise InputError(f"the given tree is not allowed: {flaw}")
    game, phase2 = fit_by_admm(players, tree, settings)
    stopped, bound = monitor.stop or cut_short, None
    if value is not None:
        # The scores are solved values, which may exceed the true minima by the solver's accuracy.
        bound = Bound(value - abs(value) * 2 * players.accuracy, "Phase 1 of Algorithm 1")
    details |= {
        "settings": settings.to_json(),
        "local_scores": sum(map(len, players.known)),
        "phase1_bound": bound.value if bound else None,
    }
    details |= phase2 | _excess(problem, game, monitor)
    return Answer(game, bound, stopped=stopped, details=details)


def _excess(problem: Problem, game: Game, monitor: Monitor) -> Details:
    """How far a game is above the best on its tree, if there is time to fit that."""
    if not monitor.overdue:
        fitted = NativeSubproblems(problem, monitor).fit(game.tree)
        if not monitor.overdue:
            value = objective(problem, game)
            least = min(objective(problem, fitted), value)
            return Details(tree_objective=least, phase2_excess=value / least - 1 if least else None)
    return Details(tree_objective=None, phase2_excess=None)


def _phase1_by_milp(players: Players, _: PaperSettings) -> tuple[Tree, float | None, Details]:
    from treegames.decomposition.phase1_milp import solve_phase1

    try:
        players.scores(Choices(players.problem, players.monitor).everything())
    except Stopped:
        raise NoAnswerError("stopped before all local scores were known") from None
    solver = players.general_solver or "highs"
    found = solve_phase1(players.problem, players.known, solver=solver, monitor=players.monitor)
    return found.tree, found.bound, {"neighbourhoods": "exhaustive", "phase1_value": found.value}
