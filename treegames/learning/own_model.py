"""Learns from a Pyomo model that its user may have changed."""

import logging
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from treegames.core.errors import InputError, NoAnswerError
from treegames.core.game import Game
from treegames.core.monitor import Monitor, relative_gap
from treegames.learning.scoring import score_answer
from treegames.result import Answer, Bound, Details, Result, Status

if TYPE_CHECKING:
    from treegames.models import Solver, TreeModel
    from treegames.models.bridge import Outcome

_log = logging.getLogger("treegames")

_SOLVER_ERROR = 1e-5  # how far a solver's values may be from the true ones


def learn_from_model(
    model: "TreeModel",
    *,
    solver: "Solver | str" = "highs",
    time_limit: float | None = None,
    gap: float = 1e-6,
) -> Result:
    """Solve a `TreeModel` as it stands, and score the solver's own game, which may be a forest.

    The status, the bound and the gap are those of your model, and `details["model_changes"]` names
    what you changed. `objective` is always the standard one. If you changed that, `lower_bound` is
    None, and `details` has your `model_objective` with its `model_bound`, in the problem's units.
    If you added only whole-number limits on `chosen`, they join the result's edge rules, so that
    `verify` can prove its status.

    Raises
    ------
    NoAnswerError
        If the model has no solution, or the solver fails or stops before it finds one.
    """
    from treegames.decomposition.mip import solver_details
    from treegames.models import Solver, TreeModel

    if not isinstance(model, TreeModel):
        raise InputError(f"learn_from_model takes a TreeModel, not a {type(model).__name__}")
    solver, changes, monitor = Solver.of(solver), model.changes(), Monitor(time_limit)
    formulation = model.formulation_on(solver)
    with monitor.catching_interrupts():
        trace = None if changes else partial(_trace, monitor, model.unit)
        outcome = solver.solve(model, monitor=monitor, gap=gap, on_progress=trace)
        game = _game(model, outcome)
        source = f"{solver.name} on {formulation}"
        bound = None if outcome.bound is None else Bound(outcome.bound * model.unit, source)
        details = solver_details(formulation, outcome, model.unit)
        answer = Answer(game, None if changes else bound, stopped=outcome.stopped, details=details)
        result = score_answer(model.restated(), answer, "mip", solver.name, gap, monitor)
    assert outcome.objective is not None
    return _of_model(result, changes, outcome.objective * model.unit, bound, model.unit)


def _trace(monitor: Monitor, unit: float, nodes: int, *values: float | None) -> None:
    objective, bound = (value and max(0.0, value * unit) for value in values)
    monitor.report("nodes", nodes, objective, bound)


def _game(model: "TreeModel", outcome: "Outcome") -> Game:
    if outcome.status == "infeasible":
        raise NoAnswerError(
            f"your model has no solution with an objective up to its cap of {model.cap:.6g}; "
            "loosen your constraints, or build it with a larger cap"
        )
    if outcome.objective is None or outcome.status == "unbounded":
        raise outcome.error()
    if outcome.status in ("unproved", "error"):
        _log.warning("%s; its best solution is kept", outcome.error())
    try:
        return model.game()
    except InputError as error:
        raise InputError(
            f"your changes let the model's solution be no game: {error}. For a forest, drop "
            "edge_count from a model with the tree part subtour"
        ) from error


def _of_model(
    result: Result, changes: list[str], value: float, bound: Bound | None, unit: float
) -> Result:
    """Add the model's own figures. If it was changed, they replace those on all allowed trees."""
    scored, lowest = result.objective, None if bound is None else bound.value
    error = _SOLVER_ERROR * (scored + unit)
    if changes and not (lowest or 0.0) - error <= scored <= value + error:
        changes = list(dict.fromkeys([*changes, "objective"]))  # such as by dropping hinge rows
    is_standard = "objective" not in changes
    left = None
    if is_standard:
        value, lowest = scored, lowest and min(max(lowest, 0.0), scored)
        left = None if lowest is None else relative_gap(value, lowest)
    elif lowest is not None:
        left = abs(value - lowest) / (abs(value) if abs(value) > _SOLVER_ERROR * unit else unit)
    details = result.details | Details(model_bound=lowest, model_gap=left)
    if not changes:
        return replace(result, details=details)
    details |= Details(model_changes=changes, model_objective=value)
    if not is_standard:
        details["root_bound"] = None  # it would pass for a bound on the standard objective
    status: Status = result.status
    if status != "interrupted" and left is not None and left <= details["gap_tolerance"]:
        status = "optimal"
    elif status == "optimal":
        status = "feasible"
    return replace(
        result,
        status=status,
        lower_bound=lowest if is_standard else None,
        bound_source=f"{bound.source}, for your model" if bound and is_standard else None,
        trace=(),
        details=details,
    )
