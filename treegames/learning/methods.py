"""Picks a method, runs it, and scores its answer."""

import logging
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from treegames.core.arrays import Tree
from treegames.core.errors import InputError, require_choice
from treegames.core.feasibility import exactly_feasible
from treegames.core.files import PathLike, check_writable
from treegames.core.game import Game
from treegames.core.methods import GIVEN_TREE, METHODS, taking
from treegames.core.monitor import Monitor, Progress
from treegames.core.objective import objective
from treegames.core.positions import Edges, index_edges
from treegames.core.problem import Problem, Slack
from treegames.core.rules import EdgeRules
from treegames.decomposition.baselines.chow_liu import chow_liu_tree
from treegames.decomposition.baselines.enumeration import enumerate_trees
from treegames.decomposition.branch_and_bound.plan import Plan
from treegames.decomposition.exact import search_and_prove
from treegames.decomposition.fitting.subproblems import NativeSubproblems
from treegames.decomposition.paper import PaperSettings, run_algorithm_1
from treegames.decomposition.paper.players import Players
from treegames.decomposition.parameters import SolverParameters
from treegames.learning.compiling import compile_in_background
from treegames.learning.scoring import score_answer
from treegames.parallel import core_count
from treegames.result import Answer, Result

if TYPE_CHECKING:
    from treegames.models import Formulation, Solver

_log = logging.getLogger("treegames")


def learn(
    data: Any,
    *,
    method: str = "auto",
    solver: str | None = None,
    C: float | None = None,
    margin: float | None = None,
    slack: Slack | None = None,
    attractive: bool | None = None,
    rules: EdgeRules | None = None,
    tree: Edges | None = None,
    start: Edges | Result | None = None,
    time_limit: float | None = None,
    gap: float = 1e-6,
    seed: int = 0,
    jobs: int | None = None,
    top: int = 1,
    effort: float = 1.0,
    certificate: PathLike | None = None,
    relaxation: str = "auto",
    resume: PathLike | None = None,
    parameters: SolverParameters | None = None,
    paper: PaperSettings | None = None,
    formulation: "Formulation | str | None" = None,
    warm_start: bool = True,
    solver_options: Mapping[str, Any] | None = None,
    executor: Executor | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Result:
    """Learn the tree-structured potential game whose equilibria the data are.

    The first Ctrl-C returns the best game so far, with the status "interrupted".

    Parameters
    ----------
    data
        A `Problem`, `Observations`, or anything that `read` takes: a path, DataFrame or array.
    method
        "auto" searches and then proves until the time limit; "exact" is the same with no default
        limit; "search" stops before proving. "paper" is Algorithm 1. "mip" hands the whole
        problem to a general solver, and "enumerate" fits every tree. "chow-liu" and
        "structured" are baselines.
    solver
        "native", "highs", "gurobi", "scip" or another that Pyomo knows, for "paper", "mip",
        "chow-liu" and a given tree. By default HiGHS for "mip", and otherwise native.
    C, margin, slack, attractive, rules
        As in `Problem`. Those left out come from `data`, or take their defaults.
    tree
        Pairs of names or positions: fit this tree instead of looking for one; by ADMM under
        "paper". Numbers count as names if all of them name players.
    start
        A tree, or an earlier result, for "auto", "search", "exact" or "mip" to begin with. The
        answer is never worse.
    time_limit
        Seconds of solving; 30 for "auto" and otherwise none.
    gap
        The relative gap at which a game counts as optimal; one below 2e-9 counts as that.
    seed
        The same seed gives the same result, whatever `jobs`, unless a time limit cuts in.
    jobs
        Threads; by default one a core, and one for a general solver.
    top
        How many of the best trees to list, for "auto", "exact" and "enumerate".
    effort
        Scales the search's work; 0 is one quick pass.
    certificate
        Where "auto", "exact" or "search" writes the proof of its bound.
    relaxation
        The bound of those three methods. "perspective" is quick, "neighbourhood" is much tighter,
        and "auto" turns to the second where the first would be slow to finish.
    resume
        Where "auto" or "exact" saves its open search, each minute and when it stops. If the file
        exists, the search goes on from it.
    parameters
        The tuning of "auto", "exact" and "search".
    paper
        Algorithm 1's settings.
    executor
        Where Algorithm 1's subproblems run, or the subtrees of "auto" and "exact".
    formulation, warm_start
        For "mip": a name such as "flow+big-m", and whether to start from a searched tree.
    solver_options
        A general solver's own options.
    on_progress
        Called with each `Progress`.

    Raises
    ------
    InputError
        For bad data or options, and for edge rules that no tree meets.
    NoAnswerError
        If a solver fails, or a limit comes before any tree.
    """
    require_choice("method", method, METHODS)
    problem = _pose(data, C=C, margin=margin, slack=slack, attractive=attractive, rules=rules)
    facts = GIVEN_TREE if tree is not None and method == "auto" else METHODS[method]
    solver = solver or ("native" if "native" in facts.takes else "highs")
    for option, words, is_given in (
        ("tree", "a given tree", tree is not None),
        ("general", f"the solver {solver}", solver != "native"),
        ("native", "the native solver", solver == "native"),
        ("start", "a tree to start from", start is not None),
        ("parameters", "the solver's parameters", parameters is not None),
        ("top", "a list of top trees", top != 1),
        ("certificate", "a certificate", certificate is not None),
        ("relaxation", "a relaxation", relaxation != "auto"),
        ("resume", "a file to resume from", resume is not None),
        ("formulation", "a formulation", formulation is not None),
        ("paper", "a setting of Algorithm 1", paper not in (None, PaperSettings())),
    ):
        if is_given and option not in facts.takes:
            subject = facts.summary if facts is GIVEN_TREE else f"the method {method}"
            others = ", ".join(taking(option))
            raise InputError(f"{subject} does not take {words}; these methods do: {others}")
    if solver_options and solver == "native":
        raise InputError("solver options need a general solver, such as highs")
    check_writable(certificate, resume)
    plan = Plan(
        prove=method != "search",
        gap=gap,
        top=top,
        effort=effort,
        seed=seed,
        threads=core_count() if jobs is None else jobs,
        start=None if start is None else _given_tree(problem, start),
        certificate=certificate,
        relaxation=relaxation,
        resume=resume,
        executor=executor,
    )
    general = _general_solver(solver, jobs, seed, solver_options)
    fixed = None if tree is None else _given_tree(problem, tree)
    monitor = Monitor(facts.seconds if time_limit is None else time_limit, on_progress)
    with monitor.catching_interrupts():
        match facts.name:
            case "auto" | "exact" | "search":
                if plan.threads > 1:
                    compile_in_background(problem.n_players, relaxation)
                answer = search_and_prove(problem, plan, monitor, parameters)
            case "paper":
                answer = run_algorithm_1(
                    problem, paper, monitor, fixed, solver=general, executor=executor
                )
            case "mip":
                answer = _mip(problem, plan, monitor, general, formulation, warm_start)
            case "enumerate":
                answer = enumerate_trees(problem, top, plan.threads, monitor)
            case "structured":
                from treegames.decomposition.baselines.max_margin_tree import learn_max_margin_tree

                answer = learn_max_margin_tree(problem, seed=seed, monitor=monitor)
            case "chow-liu" | GIVEN_TREE.name:
                answer = _fit(problem, fixed, monitor, general)
        if isinstance(start, Result) and answer.stopped:
            answer = _no_worse(problem, answer, start.game)
        return score_answer(problem, answer, facts.name, solver, gap, monitor)


def _fit(problem: Problem, tree: Tree | None, monitor: Monitor, solver: "Solver | None") -> Answer:
    """Fit the given tree, or else Chow-Liu's."""
    if tree is None:
        problem.trees.refuse_side_constraints("chow-liu")
        tree = chow_liu_tree(problem, monitor)
    return Answer(Players(problem, solver, monitor=monitor).solver.fit(tree), stopped=monitor.stop)


def _mip(
    problem: Problem,
    plan: Plan,
    monitor: Monitor,
    solver: "Solver | None",
    given: "Formulation | str | None",
    warm_start: bool,
) -> Answer:
    from treegames.decomposition.mip import SolverFailedError, solve_mip
    from treegames.models import Formulation
    from treegames.models.tree import check_size

    assert solver is not None
    formulation = Formulation.parse(given, solver)
    check_size(problem, formulation)  # before the search for a start
    fit, start = NativeSubproblems(problem, monitor).fit, None
    if warm_start:
        quick = Plan(prove=False, effort=0, start=plan.start)
        start = search_and_prove(problem, quick, monitor).game
    elif plan.start is not None:
        start = fit(plan.start)
    try:
        return solve_mip(
            problem,
            formulation=formulation,
            solver=solver,
            start=start,
            gap=plan.gap,
            monitor=monitor,
            fit=fit,
        )
    except SolverFailedError as error:
        _log.error("%s; the best tree so far is kept", error)
        return Answer(fit(error.tree))


def _pose(data: Any, **given: Any) -> Problem:
    if isinstance(data, Problem):
        return replace(data, **{name: value for name, value in given.items() if value is not None})
    from treegames.instances import read

    return Problem.pose(read(data), **given)


def _general_solver(
    name: str, jobs: int | None, seed: int, options: Mapping[str, Any] | None
) -> "Solver | None":
    if name == "native":
        return None
    from treegames.models import Solver

    return Solver(name, threads=jobs, seed=seed, options=options)


def _no_worse(problem: Problem, answer: Answer, start: Game) -> Answer:
    """Keep the start's own game if the time ran out before its tree was fitted as well again."""
    if start.roster != problem.data.roster:
        return answer
    try:
        earlier = objective(problem, exactly_feasible(problem, start))
    except InputError:  # it was learned for other features
        return answer
    return replace(answer, game=start) if earlier < objective(problem, answer.game) else answer


def _given_tree(problem: Problem, given: Edges | Result) -> Tree:
    tree = index_edges(problem.data.roster, given.edges if isinstance(given, Result) else given)
    if flaw := problem.trees.flaw(tree):
        raise InputError(f"the given tree is not allowed: {flaw}")
    return tree
