"""`separate`: picks a method for the decision problem, and checks what it returns."""

import logging
import math
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

from treegames.core.data.observations import Observations
from treegames.core.errors import InputError, NoAnswerError, require_choice
from treegames.core.files import PathLike, check_writable, going_on_if_unwritten, write_text
from treegames.core.monitor import Monitor, Progress, Stopped
from treegames.core.rules import EdgeRules
from treegames.core.tree_space import TreeSpace
from treegames.instances.instance_file import Instance
from treegames.models.bridge import Solver
from treegames.models.bridge.backend import OptionValue
from treegames.models.separability.inequalities import check_parameter_count
from treegames.proofs.separability.disproof import Disproof
from treegames.proofs.separability.exact_game import ExactGame, find_flaw
from treegames.proofs.separability.question import Question
from treegames.proofs.separability.separation import Separation
from treegames.reductions.separability import bound_free
from treegames.reductions.separability.cuts import Refutation, lone_switch
from treegames.reductions.separability.milp import MilpMethod

_log = logging.getLogger("treegames")

METHODS = ("auto", "milp", "bound-free")

MOST_PLAYERS_PROVED_EXACTLY = 7
"""Up to here, "auto" follows a solver's no with the bound-free search."""


def separate(
    instance: Instance | Observations,
    *,
    method: str = "auto",
    solver: str | None = None,
    bound: float | None = None,
    presolve: bool = True,
    margin: float | None = None,
    attractive: bool | None = None,
    rules: EdgeRules | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    threads: int | None = None,
    solver_options: Mapping[str, OptionValue] | None = None,
    certificate: PathLike | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Separation:
    """Decide whether some tree and parameters make every row an equilibrium with the margin.

    Parameters
    ----------
    instance
        Any observations. An instance's settings and fixed parameters are honoured.
    method
        "milp"; "bound-free", an exact search for small instances; or "auto", which is the MILP,
        and after its no the exact search if there are at most 7 players.
    solver
        For the MILP: "highs" (the default), "gurobi" or "scip".
    bound
        How large the MILP lets a parameter be, times its largest feature, where the rows imply
        no limit. By default 1,000 times the largest |margin + b(deviation) − b(action)|.
    presolve
        Whether the MILP starts with a small relaxation. Without, it is the whole model alone.
    margin, attractive, rules
        As in `Problem`, but the margin may be 0, and rules that leave no tree give a no.
    time_limit
        Seconds, after which the answer is unknown.
    seed, threads, solver_options
        For the solver.
    certificate
        Where to write the proof of a no. "auto" then runs the exact search at any size that it
        takes. A yes needs none, as its game is the proof.
    on_progress
        Called now and then.

    Returns
    -------
    Separation
        A yes carries a game that was checked in exact rational arithmetic.
    """
    require_choice("method", method, METHODS)
    if method == "bound-free" and (solver or solver_options or bound is not None):
        raise InputError("the bound-free method takes neither a solver nor a bound")
    if bound is not None and not 0 < bound < math.inf:
        raise InputError(f"the bound must be a positive number, not {bound}")
    if method == "milp" and certificate is not None:
        raise InputError("the method milp gives no certificate; auto and bound-free do")
    check_writable(certificate)
    question = Question.pose(instance, margin, attractive, rules)
    engine = None
    if method != "bound-free":
        engine = Solver(solver or "highs", threads=threads, seed=seed, options=solver_options)
    monitor = Monitor(time_limit, on_progress)

    found = None
    with monitor.catching_interrupts(), suppress(Stopped):
        is_small = question.data.n_players <= MOST_PLAYERS_PROVED_EXACTLY
        insist = method == "auto" and (is_small or certificate is not None)
        by_solver = MilpMethod(question, engine, monitor, bound, presolve) if engine else None
        found = _decide(by_solver, question, monitor, insist)
    if certificate is not None:
        _save_disproof(found, certificate)
    if isinstance(found, ExactGame) and (flaw := find_flaw(question, found)):
        raise NoAnswerError(f"the game that was found fails the exact check: {flaw}")

    answer = partial(
        Separation,
        status="decided",
        method=method,
        solver=None if engine is None else engine.name,
        problem=question.settings,
        read_options=question.data.source.options,
        data_checksum=question.data.checksum,
        seconds=monitor.seconds,
    )
    if found is None and monitor.interrupted:
        return answer(separable=None, status="interrupted", reason="it was interrupted")
    if found is None:
        return answer(separable=None, status="time_limit", reason="the time limit came first")
    if isinstance(found, Refutation):
        is_exact = found.disproof is not None
        return answer(separable=False, reason=found.reason, exact=is_exact, bound=found.bound)
    players = question.data.players
    return answer(
        separable=True,
        reason="the game was checked in exact rational arithmetic",
        exact=True,
        edges=tuple((players[i], players[j]) for i, j in found.tree),
        exact_game=found,
    )


def decide_exactly(question: Question, monitor: Monitor) -> ExactGame | Disproof | None:
    """A game or a disproof, by the bound-free search, whose only limit is then the monitor's."""
    if isinstance(trees := _screen(question), Refutation):
        return trees.disproof
    found = bound_free.search_trees(question, trees, monitor, sys.maxsize)
    return found.disproof if isinstance(found, Refutation) else found


def _save_disproof(found: ExactGame | Refutation | None, path: PathLike) -> None:
    if not isinstance(found, Refutation):
        _log.info("No certificate is written, since the answer is not a no.")
    elif found.disproof is None:
        cause = f"was stopped, or has over {bound_free.MAX_PAIRS} pairs to try"
        _log.info("No certificate is written: the exact search %s.", cause)
    else:
        with going_on_if_unwritten():
            write_text(path, found.disproof.text())


def _screen(question: Question) -> TreeSpace | Refutation:
    """The allowed trees, unless the rules or two rows already say no."""
    if isinstance(trees := question.trees(), str):
        return Refutation(trees, Disproof())
    if question.fixed is None:
        check_parameter_count(question.data, trees.allowed)
    return lone_switch(question, trees) or trees


def _decide(
    method: MilpMethod | None, question: Question, monitor: Monitor, insist: bool
) -> ExactGame | Refutation:
    if isinstance(trees := _screen(question), Refutation):
        return trees
    if method is None or question.data.n_players == 1:
        return bound_free.search_trees(question, trees, monitor)
    found = method.decide(trees)
    is_inexact = isinstance(found, Refutation) and found.disproof is None
    if insist and is_inexact and len(trees.edges) <= bound_free.MAX_PAIRS:
        with suppress(Stopped):  # the solver's no still stands
            return bound_free.search_trees(question, trees, monitor)
    return found
