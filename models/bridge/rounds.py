"""Solve a model that may need cuts, and keep the best solution and a valid bound.

With perspective cuts this is outer approximation. The MILP with the cuts so far gives a lower bound
and values for the integers. The convex problem at those values gives an upper bound, and tangents
at its solution make the MILP exact there. The two alternate until the bounds meet.

Source: Duran and Grossmann, An outer-approximation algorithm for a class of mixed-integer nonlinear
programs, Mathematical Programming 36, 1986.
"""

import logging
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import filterfalse
from typing import Any

import pyomo.environ as pyo
from pyomo.core.expr import identify_variables

from treegames.models.bridge.backend import FEASIBILITY_TOLERANCE, OnProgress, finite, store
from treegames.models.bridge.lazy import LazyModel, active_objective
from treegames.models.bridge.outcome import Outcome, UnsupportedError

_SMALLEST_GAP = 1e-7  # solvers work in floating point, and prove nothing finer
_CONTRADICTION = 1e-5  # a bound this far above a known solution is a solver's mistake
_ROOT_PROGRESS = 1e-5  # cuts that raise the relaxation by less only slow the MIP down
_TOLERANCE = 1e-6  # what solvers allow by default, on a constraint and on the absolute gap
_MAX_CUT_ROUNDS = 200

logger = logging.getLogger("treegames")


class Rounds(ABC):
    """Alternates solving and cutting. A subclass says what a solution is truly worth.

    Parameters
    ----------
    solve
        Solves the model once, as it stands.
    unit
        What 1 in the model's objective counts as here. It is negative for a maximum.

    Attributes
    ----------
    value
        That of the best solution; infinity without one.
    root_bound
        The bound before any branching, where it is known.
    outcomes
        Every solve so far.
    """

    def __init__(
        self,
        model: LazyModel,
        solve: Callable[..., Outcome],
        unit: float,
        on_progress: OnProgress | None,
    ) -> None:
        self._lazy, self._solve, self._unit, self._on_progress = model, solve, unit, on_progress
        self._bound, self._first_cuts = -math.inf, model.count_cuts()
        self.value = math.inf
        self.root_bound: float | None = None
        self.outcomes: list[Outcome] = []

    @abstractmethod
    def _judge_solution(self) -> float | None:
        """The true value of the solution in the variables, which is kept if it is the best."""

    @abstractmethod
    def _set_start(self) -> bool:
        """Put a warm start into the variables, and say whether there is one."""

    @property
    def bound(self) -> float | None:
        """A lower bound; None if there is none, or it proved wrong."""
        if self._bound > self.value + _CONTRADICTION * abs(self.value):
            return None
        return finite(min(self._bound, self.value))

    @property
    def nodes(self) -> int | None:
        """Branch-and-bound nodes in all rounds; None if the solver does not count them."""
        counts = [one.nodes for one in self.outcomes if one.integer_rounds]
        return None if set(counts) == {None} else sum(filter(None, counts))

    @property
    def cuts(self) -> dict[str, int]:
        """How many cuts each separator has added."""
        counts = self._lazy.count_cuts().items()
        return {label: count - self._first_cuts.get(label, 0) for label, count in counts}

    def closed(self, gap: float, absolute: float = 0.0) -> bool:
        """Whether the best solution is proved to within `gap`, plus an absolute allowance."""
        if self.bound is None or self.value == math.inf:
            return False
        return self.value - self.bound <= gap * abs(self.value) + absolute

    def prove(self, gap: float) -> Outcome:
        """Solve to a relative gap, as far as limits and tolerances let. Returns the last solve."""
        gap = max(gap, _SMALLEST_GAP)
        if self._lazy.adds_cuts:
            outcome = self._relax()
            if outcome.stopped or self.closed(gap):
                return outcome
        outcome = self._solve_integer(gap)
        if outcome.root_bound is not None:
            self.root_bound = max(self._safe(outcome.root_bound), self.root_bound or -math.inf)
        while self._learn_from(outcome, gap):
            outcome = self._solve_integer(gap)
        if self._bound > -math.inf and self.bound is None:
            logger.warning("%s gave a bound above a known solution; it is dropped", outcome.solver)
        return outcome

    def summary(self, last: Outcome) -> Outcome:
        """All the rounds as one outcome, in the model's units, which ends as `last` did."""
        objective, bound, root_bound = self._in_model_units(self.value, self.bound, self.root_bound)
        integer = [one for one in self.outcomes if one.integer_rounds]
        return replace(
            last,
            objective=objective,
            bound=bound,
            root_bound=root_bound,
            nodes=self.nodes,
            cuts=self.cuts,
            integer_rounds=len(integer),
            size=(integer or [last])[-1].size,
            build_seconds=math.fsum(one.build_seconds for one in self.outcomes),
            solve_seconds=math.fsum(one.solve_seconds for one in self.outcomes),
        )

    def _in_model_units(self, *values: float | None) -> list[float | None]:
        return [None if value is None else finite(value / self._unit) for value in values]

    def _relax(self) -> Outcome:
        """Solve the continuous relaxation, with cuts for as long as they raise it enough."""
        values: list[float] = []
        with self._lazy.continuous():
            for outcome in self._cutting():
                self._raise_bound(outcome)
                values.append(last := outcome.optimum() * self._unit)
                if len(values) > 3 and last - values[-3] <= _ROOT_PROGRESS * abs(last):
                    break
        self.root_bound = finite(self._bound)
        return self.outcomes[-1]

    def _solve_integer(self, gap: float) -> Outcome:
        # The other half of the gap is for tolerances, and for what the cuts miss.
        outcome = self._solve(gap=gap / 2, warm_start=self._set_start(), on_progress=self._report)
        self.outcomes.append(outcome)
        self._raise_bound(outcome)
        return outcome

    def _learn_from(self, outcome: Outcome, gap: float) -> bool:
        """Judge the solution and cut it off if need be. Returns whether to solve again."""
        if outcome.objective is None:
            return False
        cuts = self._lazy.add_cuts()
        self._judge_solution()
        self._report()
        if outcome.status != "optimal" or self.closed(gap) or not cuts:
            return False
        if self._lazy.underestimates and all(part.holds() for part in self._lazy.parts):
            self._make_exact(gap / 4)
        return not self.closed(gap)

    def _make_exact(self, gap: float) -> None:
        """Cut until the model knows these integers' value. LPs cost far less than another MIP."""
        with self._lazy.continuous(held=True):
            for outcome in self._cutting():
                value = self._judge_solution()
                if value is not None and value - outcome.optimum() * self._unit <= gap * abs(value):
                    break

    def _cutting(self) -> Iterator[Outcome]:
        """Optimal outcomes of the continuous model, with cuts added in between."""
        for _ in range(_MAX_CUT_ROUNDS):
            self.outcomes.append(outcome := self._solve())
            if outcome.status != "optimal":
                return
            yield outcome
            self._report()
            if not self._lazy.add_cuts():
                return

    def _raise_bound(self, outcome: Outcome) -> None:
        if outcome.bound is not None and outcome.status not in ("infeasible", "error"):
            self._bound = max(self._safe(outcome.bound), self._bound)

    def _safe(self, bound: float) -> float:
        """A solver's bound, less what its tolerances may have added."""
        return bound * self._unit - FEASIBILITY_TOLERANCE * (1 + abs(bound)) * abs(self._unit)

    def _report(
        self, nodes: int = 0, objective: float | None = None, bound: float | None = None
    ) -> None:
        if self._on_progress is None:
            return
        value = self.value
        if objective is not None and not self._lazy.adds_cuts:
            value = min(value, objective * self._unit)
        bounds = [known for known in (self.bound, bound and self._safe(bound)) if known is not None]
        lowest = min(max(bounds), value) if bounds else None
        self._on_progress((self.nodes or 0) + nodes, finite(value), lowest)


class ModelRounds(Rounds):
    """Rounds for any objective and constraints. A solution counts once it meets all of them."""

    def __init__(
        self,
        model: LazyModel,
        solve: Callable[..., Outcome],
        warm_start: bool,
        on_progress: OnProgress | None,
    ) -> None:
        def report(nodes: int, *values: float | None) -> None:
            if on_progress is not None:
                on_progress(nodes, *self._in_model_units(*values))

        objective = active_objective(model.pyomo)
        self._objective = 0 if objective is None else objective.expr
        super().__init__(model, solve, 1 if objective is None else int(objective.sense), report)
        self._variables = list(model.pyomo.component_data_objects(pyo.Var))
        self._best, self._warm_start = [v.value for v in self._variables], warm_start
        self._on_estimates = _constraints_on_estimates(model)

    def run(self, gap: float) -> Outcome:
        """Prove the optimum, and leave the best solution in the variables."""
        try:
            last = self.prove(gap)
            while self.bound is not None and self._widen(self.bound):
                self._bound, self.root_bound = -math.inf, None
                last = self.prove(gap)
        finally:
            store(self._variables, self._best)
        doubt = next((part.doubt for part in self._lazy.parts if part.doubt), None)
        if doubt:
            self._bound, self.root_bound = -math.inf, None
        elif self._lazy.underestimates and not self.closed(gap, _TOLERANCE):
            doubt = "the gap asked for is too fine, or the objective rewards a larger ridge"
        if doubt and last.status == "optimal":
            last = replace(last, status="unproved", message=doubt)
        return self.summary(last)

    def _widen(self, bound: float) -> bool:
        return sum(part.widen(self._unit * self._objective, bound) for part in self._lazy.parts) > 0

    def _set_start(self) -> bool:
        store(self._variables, self._best)
        return self._warm_start or self.value < math.inf

    def _judge_solution(self) -> float | None:
        parts, solved = self._lazy.parts, [v.value for v in self._variables]
        estimates = [pair for part in parts for pair in part.estimates()]
        variables, true_values = [v for v, _ in estimates], [true for _, true in estimates]
        kept = list(filter(_holds, self._on_estimates))
        store(variables, [min(v.value, true) for v, true in estimates])
        for row in filterfalse(_holds, kept):
            raise UnsupportedError(
                f"{row.name} asks for a larger ridge, which takes big-m on gurobi or scip"
            )
        store(variables, true_values)
        value = None
        if all(part.holds() for part in parts) and all(map(_holds, self._on_estimates)):
            value = float(self._unit * pyo.value(self._objective))
            if value < self.value:
                self.value, self._best = value, [v.value for v in self._variables]
        store(self._variables, solved)  # the next cuts are found from the solver's own values
        return value


def _constraints_on_estimates(model: LazyModel) -> list[Any]:
    """Those, besides the cuts, that a solution may break once its estimates are made true."""
    estimates = {id(variable) for part in model.parts for variable, _ in part.estimates()}
    cuts = {id(part.cuts) for part in model.parts}
    rows: Iterable[Any] = model.pyomo.component_data_objects(pyo.Constraint, active=True)
    return [
        row
        for row in (rows if estimates else ())
        if id(row.parent_component()) not in cuts
        and not estimates.isdisjoint(map(id, identify_variables(row.body)))
    ]


def _holds(constraint: Any) -> bool:
    return bool(constraint.slack() >= -_TOLERANCE * (1 + abs(pyo.value(constraint.body))))
