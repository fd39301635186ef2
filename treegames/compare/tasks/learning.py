"""The whole learning problem as a task: find the best tree, and prove it."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from treegames.compare import own_functions, parameters
from treegames.compare.contenders import (
    NATIVE,
    NO_SEPARATOR,
    PYOMO_SOLVERS,
    SEPARABILITY_MODELS,
    Contender,
    Grid,
    Limits,
    call_own_method,
)
from treegames.compare.measurement import Status
from treegames.compare.tasks.problem_task import ProblemTask, miniature_problem
from treegames.compare.tasks.task import Claim, WrongAnswerError, returned_tree
from treegames.core.errors import InputError
from treegames.core.game import Game
from treegames.core.methods import METHODS, taking
from treegames.core.monitor import Monitor, relative_gap
from treegames.core.objective import objective
from treegames.core.rules import NamedEdges
from treegames.result import Answer, Bound, CheckableBound, Result

_DEFAULT_METHODS = ("exact", "mip")

_log = logging.getLogger("treegames")


@dataclass(frozen=True)
class Learning(ProblemTask[Game]):
    """Minimise the objective over all allowed trees. `formulation` is the one to export it in."""

    formulation: str | None = field(default=None, kw_only=True)

    kind = "learning"
    title = "Learning"
    methods = tuple(METHODS)

    @classmethod
    def contenders(cls, grid: Grid) -> list[Contender]:
        found: list[Contender] = []
        for method in grid.names("methods") or _DEFAULT_METHODS:
            if method in taking("formulation"):
                found += _mip_contenders(grid)
            elif method in METHODS or own_functions.is_own(method):
                found += _other_contenders(method, grid)
        return found

    def miniature(self) -> "Learning":
        return Learning(self.name, miniature_problem(self.problem))

    def solve(self, contender: Contender, limits: Limits, seed: int) -> Claim[Game]:
        monitor = Monitor(limits.seconds)
        if own_functions.is_own(contender.method):
            returned = call_own_method(contender, self.problem, seed=seed, monitor=monitor)
            answer, trace = self._as_answer(returned), monitor.history
        elif contender.method == "mip":
            answer, trace = self._solve_mip(contender, limits, seed, monitor), monitor.history
        else:
            result = self._learn(contender, limits, seed)
            answer = _answer(result, _own_bound(result))
            trace = [replace(at, bound=None) if at.stage == "done" else at for at in result.trace]
        bound = None if answer.bound is None else answer.bound.value
        status: Status = "time_limit" if answer.stopped else "feasible"
        if bound is not None and relative_gap(self.rescore(answer.game), bound) <= limits.gap:
            status = "optimal"
        return Claim(
            status,
            answer.game,
            bound=bound,
            root_bound=answer.details.get("root_bound"),
            nodes=answer.details.get("nodes"),
            cuts=answer.details.get("cuts", {}),
            trace=tuple(trace),
            evidence=_evidence(answer) if contender.own_functions else (),
        )

    def _as_answer(self, returned: object) -> Answer:
        """What a user's method returned. Bare edges are fitted, on the method's own time."""
        from treegames.decomposition.fitting.subproblems import NativeSubproblems

        match returned:
            case Answer():
                return returned
            case Result():
                return _answer(returned, returned.lower_bound)
            case Game():
                return Answer(returned)
            case Iterable() if not isinstance(returned, str):
                tree = returned_tree(returned, self.problem, self.problem.trees)
                return Answer(NativeSubproblems(self.problem).fit(tree))
        raise InputError(
            "a method must return an Answer, a Result, a Game or a list of edges, not "
            f"{type(returned).__name__}"
        )

    def _solve_mip(
        self, contender: Contender, limits: Limits, seed: int, monitor: Monitor
    ) -> Answer:
        """Not through `learn`, which would top up the solver's bound with one of our own."""
        from treegames.compare.tasks.own_models import solve_own_model
        from treegames.decomposition.fitting.subproblems import NativeSubproblems
        from treegames.decomposition.mip import solve_mip
        from treegames.learning.methods import learn

        start = None
        if contender.start == "warm":
            quick = learn(
                self.problem, method="search", effort=0, jobs=1, time_limit=limits.seconds
            )
            start = quick.game
            monitor.report("start", 0, quick.objective)
        solver, fit = contender.open(limits, seed), NativeSubproblems(self.problem).fit
        shared: dict[str, Any] = {"start": start, "gap": limits.gap, "monitor": monitor, "fit": fit}
        if contender.own_functions:
            return solve_own_model(self.problem, contender, solver, **shared)
        return solve_mip(self.problem, formulation=contender.formulation, solver=solver, **shared)

    def _learn(self, contender: Contender, limits: Limits, seed: int) -> Result:
        from treegames.learning.methods import learn

        return learn(
            self.problem,
            method=contender.method,
            solver=contender.solver,
            solver_options=contender.options,
            time_limit=limits.seconds,
            gap=limits.gap,
            jobs=limits.threads,
            seed=seed,
            **parameters.learn_keywords(contender.method, contender.parameters),
        )

    def proved_by(self, evidence: Sequence[Any]) -> float | None:
        from treegames.analysis.verification import proved_bound

        try:
            return max((proved_bound(self.problem, one) for one in evidence), default=None)
        except InputError as flaw:
            raise WrongAnswerError(str(flaw)) from flaw

    def tree_of(self, solution: Game) -> NamedEdges:
        return solution.edges

    def rescore(self, solution: Game) -> float:
        value = objective(self.problem, solution)
        if flaw := self.problem.trees.flaw(solution.tree):
            raise WrongAnswerError(flaw)
        self.check_attraction(solution)
        return value

    def optimum(self) -> float:
        """The optimal value, proved now by the method "exact"."""
        from treegames.learning.methods import learn

        result = learn(self.problem, method="exact", gap=1e-8)
        if result.status == "interrupted":
            raise KeyboardInterrupt
        return result.objective


def _evidence(answer: Answer) -> tuple[Any, ...]:
    multipliers = answer.checkable and answer.checkable.multipliers
    certificate = answer.certificate and Path(answer.certificate).resolve()
    return tuple(one for one in (certificate, multipliers, answer.prices) if one is not None)


def _own_bound(result: Result) -> float | None:
    """The method's own bound, and not the one with which `learn` tops that up."""
    finished_listing = result.method == "enumerate" and result.status == "optimal"
    if result.method in taking("certificate") or finished_listing:
        return result.lower_bound
    return result.details.get("phase1_bound")


def _answer(result: Result, bound: float | None) -> Answer:
    saved = result.multipliers
    return Answer(
        result.game,
        None if bound is None else Bound(bound, result.method),
        None if saved is None else CheckableBound(result.checkable_bound or 0.0, saved),
        stopped="time_limit" if result.status in ("time_limit", "interrupted") else None,
        details=result.details,
    )


def _other_contenders(method: str, grid: Grid) -> Iterator[Contender]:
    names = parameters.of_method(method) if grid.parameters else []
    for values in parameters.crossed(grid.parameters, names):
        if method in METHODS and values:
            parameters.learn_keywords(method, values)  # a bad value is refused before any run
        if method in taking("general"):
            for solver, options in grid.solver_variants((NATIVE,)):
                yield Contender(method, solver, options=options, parameters=values)
        else:
            yield Contender(method, parameters=values)


def _mip_contenders(grid: Grid) -> Iterator[Contender]:
    separators = [None if name == NO_SEPARATOR else name for name in grid.names("separators")]
    for solver, options in grid.solver_variants(PYOMO_SOLVERS, native=False):
        axes = _formulations(grid, solver), separators or [None], grid.starts
        for formulation, separator, start in product(*axes):
            yield Contender("mip", solver, formulation, start, options, separator)


def _formulations(grid: Grid, solver_name: str) -> list[str | None]:
    """The full names of those formulations in the grid that the solver takes."""
    from treegames.models.bridge import Solver, UnsupportedError
    from treegames.models.parts.formulation import Formulation

    given = [name for name in grid.names("formulations") if name not in SEPARABILITY_MODELS]
    own = [name for name in given if own_functions.is_own(name)]
    everything = "all" in given
    names = [one.name for one in Formulation.all()] if everything else given
    names = [name for name in names if name not in own]
    for name in names:
        Formulation.parse(name)
    wanted: list[str | None] = [*names] if given else [None]
    try:
        solver = Solver(solver_name)
    except InputError:  # a cluster's workers may have it, and if not, its rows will say so
        return [*wanted, *own]
    taken: list[str | None] = []
    for choice in wanted:
        try:
            taken.append(Formulation.parse(choice, solver).name)
        except UnsupportedError as refusal:
            if not everything:
                _log.warning("Left out: %s.", refusal)
    return [*taken, *own]
