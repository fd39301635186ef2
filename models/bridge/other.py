"""Any other solver that Pyomo knows, through the interface that all of them share."""

import difflib
import io
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import highspy
import pyomo.environ as pyo
from pyomo.common.collections import ComponentSet
from pyomo.common.log import LoggingIntercept
from pyomo.common.tee import capture_output
from pyomo.core.expr import identify_variables
from pyomo.opt import SolverStatus, TerminationCondition

from treegames.core.errors import InputError
from treegames.models.bridge.backend import Backend, Model, OptionValue, Settings, SolveCall, finite
from treegames.models.bridge.lazy import active_objective
from treegames.models.bridge.outcome import (
    Kind,
    ModelSize,
    Outcome,
    SolverMissingError,
    SolveStatus,
)
from treegames.models.bridge.pyomo_internals import solver_model

_STATUSES: dict[Any, SolveStatus] = {
    TerminationCondition.optimal: "optimal",
    TerminationCondition.globallyOptimal: "optimal",
    TerminationCondition.locallyOptimal: "optimal",  # our models are convex
    TerminationCondition.maxTimeLimit: "time_limit",
    TerminationCondition.userInterrupt: "interrupted",
    TerminationCondition.infeasible: "infeasible",
    TerminationCondition.infeasibleOrUnbounded: "infeasible",
    TerminationCondition.unbounded: "unbounded",
    TerminationCondition.maxIterations: "other_limit",
    TerminationCondition.maxEvaluations: "other_limit",
    TerminationCondition.minFunctionValue: "other_limit",
    TerminationCondition.feasible: "other_limit",
    TerminationCondition.intermediateNonInteger: "other_limit",
    TerminationCondition.licensingProblems: "licence_limit",
}
_LIMITS = ("time_limit", "interrupted", "other_limit")
_NEEDS = {
    Kind.LP: ("linear",),
    Kind.MILP: ("integer",),
    Kind.QP: ("quadratic_objective",),
    Kind.MIQP: ("integer", "quadratic_objective"),
    Kind.CONES: ("integer", "quadratic_constraint"),
}
_LINEAR = frozenset({Kind.LP, Kind.MILP})
_MOST_THREADS = 64  # SCIP takes no more, and CBC reads hundreds as a mode

# Why CPLEX and Xpress stop.
# Their other limits are on nodes, solutions, iterations, work, memory and the objective.
_CPLEX_STOPS: dict[int, SolveStatus] = {
    **dict.fromkeys((11, 107, 108), "time_limit"),
    **dict.fromkeys((13, 113, 114), "interrupted"),
    **dict.fromkeys((10, 12, 21, 22, 25, 104, 105, 106, 111, 112, 131, 132), "other_limit"),
}
_XPRESS_STOPS: dict[int, SolveStatus] = {
    1: "time_limit",
    **dict.fromkeys((2, 9), "interrupted"),
    **dict.fromkeys((3, 4, 6, 8, 14), "other_limit"),
}


def _cplex_stop(held: Any) -> SolveStatus | None:
    return _CPLEX_STOPS.get(held.solution.get_status())


def _xpress_stop(held: Any) -> SolveStatus | None:
    return _XPRESS_STOPS.get(held.attributes.stopstatus)


@dataclass(frozen=True)
class Dialect:
    """A solver's options, as Pyomo's interfaces spell them; None where it needs none.

    `kinds` is what it takes through those interfaces that do not declare it. `stop` asks the
    solver's own model which limit it reached, where Pyomo would say only "other" or "error".
    """

    time: str | None = None
    gap: str | None = None
    threads: str | None = None
    seed: str | None = None
    kinds: frozenset[Kind] = frozenset(Kind)
    stop: Callable[[Any], SolveStatus | None] | None = None

    def options(self, settings: Settings, run: SolveCall) -> dict[str, OptionValue]:
        """Our settings in this dialect."""
        seconds = max(run.remaining, 1e-3) if math.isfinite(run.remaining) else None
        pairs = (
            (self.time, seconds),
            # Pyomo sets its own alias first, so ours would override the user's.
            (self.gap, None if "mipgap" in settings.options else run.gap),
            (self.threads, min(settings.threads, _MOST_THREADS)),
            (self.seed, settings.seed + (self is CBC)),  # CBC takes 0 for the time of day
        )
        return {name: value for name, value in pairs if name and value is not None}


UNKNOWN = Dialect()
CBC = Dialect(None, "ratioGap", "threads", "randomCbcSeed", _LINEAR)  # Pyomo passes its time on
HIGHS = Dialect("time_limit", "mip_rel_gap", "threads", "random_seed", _LINEAR)
_DIALECTS = {
    "cbc": CBC,
    "cplex": Dialect(
        "timelimit", "mip_tolerances_mipgap", "threads", "randomseed", stop=_cplex_stop
    ),
    # Pyomo passes its time on. At a gap it would report neither success nor a bound.
    "glpk": Dialect(kinds=_LINEAR),
    "gurobi": Dialect("TimeLimit", "MIPGap", "Threads", "Seed"),
    "highs": HIGHS,
    "ipopt": Dialect("max_cpu_time", kinds=frozenset({Kind.LP, Kind.QP})),
    "mosek": Dialect(
        "dparam.optimizer_max_time",
        "dparam.mio_tol_rel_gap",
        "iparam.num_threads",
        "iparam.mio_seed",
    ),
    "scip": Dialect("limits/time", "limits/gap", "lp/threads", "randomization/randomseedshift"),
    "xpress": Dialect("timelimit", "miprelstop", "threads", "randomseed", stop=_xpress_stop),
}


def dialect_of(interface: str) -> Dialect:
    """The dialect behind a name of Pyomo's, such as "appsi_cplex" or "xpress_direct_v2"."""
    return _DIALECTS.get(re.sub(r"^appsi_|_(direct|persistent|v2).*", "", interface), UNKNOWN)


class OtherBackend(Backend):
    """Our limits go by the solver's own option names, where its `Dialect` is known.

    Options are passed on unchecked, and passing the model on counts as solving time.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._model: Model = None
        self._objective: Any = None
        self._is_integer = False
        _check_name(settings.name)
        self._dialect = dialect_of(settings.name)
        self._solver = _installed(settings.name)
        if self._solver is None:
            direct = f"{settings.name}_direct"
            found = direct in pyo.SolverFactory and _installed(direct) is not None
            hint = f"; its Python package is, as {direct}" if found else ""
            raise SolverMissingError(f"the solver {settings.name} is not installed{hint}")
        if declared := getattr(self._solver, "has_capability", None):
            self.kinds = frozenset(k for k, needs in _NEEDS.items() if all(map(declared, needs)))
        else:  # newer interfaces declare nothing
            self.kinds = self._dialect.kinds
        if self._dialect is UNKNOWN:
            self.caveat = (
                "its options for time, gap, threads and seed are unknown here, so it may not keep "
                "those; give them as solver options"
            )

    def version(self) -> str:
        with _silence():
            return ".".join(map(str, self._solver.version() or ["unknown"]))

    def load(self, model: Model) -> ModelSize:
        self._model, self._objective = model, active_objective(model)
        constraints = list(model.component_data_objects(pyo.Constraint, active=True))
        variables, nonzeros = ComponentSet(identify_variables(self._objective.expr)), 0
        for constraint in constraints:
            used = list(identify_variables(constraint.body))
            variables.update(used)
            nonzeros += len(used) if constraint.body.polynomial_degree() == 1 else 0
        integers = sum(variable.is_integer() for variable in variables)
        self._is_integer = any(v.is_integer() and not v.fixed for v in variables)
        return ModelSize(len(variables), integers, len(constraints), nonzeros)

    def solve(self, run: SolveCall) -> Outcome:
        options = self._dialect.options(self.settings, run) | self.options
        arguments: dict[str, Any] = {"load_solutions": False, "options": options}
        if math.isfinite(run.remaining):
            # Only some interfaces pass this on, but Pyomo ends any program that overruns it.
            arguments["timelimit"] = max(1, math.ceil(run.remaining))
        if self._dialect is HIGHS:
            highspy.Highs.resetGlobalScheduler(True)  # or it refuses another number of threads
        try:
            with _silence():
                if hasattr(self._solver, "set_instance"):
                    self._solver.set_instance(self._model)
                results = self._solver.solve(self._model, **arguments)
                status = self._status(results)
                solved = self._load_solution(results, status)
        except Exception as error:  # each interface has its own errors
            message = " ".join(str(error).split())
            return Outcome(status=_cause(run) or "error", nodes=None, message=message)
        objective = pyo.value(self._objective, exception=False) if solved else None
        # At a limit, some interfaces give a continuous solver's last iterate as the bound.
        has_bound = status == "optimal" or (self._is_integer and status in _LIMITS)
        if status in ("error", "other_limit"):
            status = _cause(run) or status
        bound = self._bound(results) if has_bound else None
        condition = results.solver.termination_condition
        message = "" if status in ("optimal", *_LIMITS) else str(condition)
        return Outcome(status=status, objective=objective, bound=bound, nodes=None, message=message)

    def _status(self, results: Any) -> SolveStatus:
        status = _STATUSES.get(results.solver.termination_condition, "error")
        ask, held = self._dialect.stop, solver_model(self._solver)
        is_unsettled = status == "error" or status in _LIMITS
        return (ask(held) if ask and is_unsettled and held is not None else None) or status

    def _load_solution(self, results: Any, status: SolveStatus) -> bool:
        fractional = TerminationCondition.intermediateNonInteger
        if not len(results.solution) or results.solver.termination_condition == fractional:
            return False
        if status != "optimal":
            # A continuous solver's last iterate need not be feasible.
            if not (self._is_integer and status in _LIMITS):
                return False
            if self._dialect.stop and not results.solution(0).variable:
                return False  # these give an empty solution for none
            results.solver.status = SolverStatus.aborted  # Pyomo loads nothing after an "error"
        self._model.solutions.load_from(results)
        return True

    def _bound(self, results: Any) -> float | None:
        problem = results.problem
        bound = problem.lower_bound if self._objective.is_minimizing() else problem.upper_bound
        return finite(bound) if isinstance(bound, int | float) else None


def _installed(name: str) -> Any:
    """Pyomo's interface to a solver, or None if the solver is missing."""
    with suppress(Exception), _silence():  # each interface has its own way to miss its solver
        if (interface := pyo.SolverFactory(name)).available(exception_flag=False):
            return interface
    return None


def _cause(run: SolveCall) -> SolveStatus | None:
    """A solver that is stopped from outside seldom says why."""
    if run.cancelled:
        return "interrupted"
    return "time_limit" if run.remaining <= 0 else None


def _check_name(name: str) -> None:
    if name == "scip_persistent":
        raise InputError("scip_persistent can hang on the smallest QP; use scip")
    # Pyomo would take any other name for a program to run.
    known = [known for known in pyo.SolverFactory if not known.startswith("_")]
    if name not in known and not name.startswith("asl:"):
        close = difflib.get_close_matches(name.lower(), known, n=1)
        hint = f"; did you mean {close[0]}?" if close else ""
        raise InputError(
            f"unknown solver {name!r}; choose highs, gurobi, scip or another that Pyomo knows{hint}"
        )


@contextmanager
def _silence() -> Iterator[None]:
    """Pyomo logs to standard output, and so do many solvers."""
    with LoggingIntercept(io.StringIO(), "pyomo"), capture_output(capture_fd=True):
        yield
