"""HiGHS, through highspy.

Its active-set solver for QPs can cycle, fail, or call a wrong point optimal. So it gets an
iteration limit, and its answer counts only if the duality gap that we compute is closed. Otherwise
the QP is solved by the simplex, as LPs in which tangents approximate each square ever more closely.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
from pyomo.contrib.solver.common.util import IncompatibleModelError
from pyomo.contrib.solver.solvers.highs import Highs

from treegames.core.arrays import Floats
from treegames.models.bridge import pyomo_internals as internals
from treegames.models.bridge.backend import (
    FEASIBILITY_TOLERANCE,
    Backend,
    Model,
    OptionValue,
    Settings,
    SolveCall,
    finite,
    store,
)
from treegames.models.bridge.highs_qp import Quadratic, TangentLp
from treegames.models.bridge.outcome import Kind, ModelSize, Outcome, SolveStatus

_GAP_TOLERANCE = 1e-8
_LP_TOLERANCE = 1e-10  # the least that HiGHS takes
_MAX_ROUNDS = 200
_FARTHEST_TANGENT = 1e12

_Status = highspy.HighsModelStatus
_STATUSES: dict[Any, SolveStatus] = {
    _Status.kOptimal: "optimal",
    _Status.kModelEmpty: "optimal",
    _Status.kTimeLimit: "time_limit",
    _Status.kInterrupt: "interrupted",
    _Status.kInfeasible: "infeasible",
    _Status.kUnboundedOrInfeasible: "infeasible",
    _Status.kUnbounded: "unbounded",
    _Status.kIterationLimit: "other_limit",
    _Status.kSolutionLimit: "other_limit",
    _Status.kObjectiveBound: "other_limit",
    _Status.kObjectiveTarget: "other_limit",
}
_MIP_CALLBACK = highspy.cb.HighsCallbackType.kCallbackMipInterrupt
_INTERRUPT_CALLBACKS = [
    callback
    for name, callback in highspy.cb.HighsCallbackType.__members__.items()
    if name.endswith("Interrupt")
]
_pool = threading.local()  # the size of the thread pool that HiGHS last started from this thread


@dataclass(frozen=True)
class Point:
    """Column values, and row duals where there are any."""

    values: Floats
    duals: Floats


class Engine:
    """Runs a `highspy.Highs` object under the bridge's settings."""

    def __init__(self, highs: Any, settings: Settings) -> None:
        self.highs = highs
        self.settings = settings
        highs.silent()
        highs.setOptionValue("threads", settings.threads)
        highs.setOptionValue("random_seed", settings.seed)
        highs.setOptionValue("mip_abs_gap", 0.0)
        highs.setOptionValue("mip_feasibility_tolerance", FEASIBILITY_TOLERANCE)
        highs.setOptionValue("primal_feasibility_tolerance", FEASIBILITY_TOLERANCE)
        highs.setOptionValue("dual_feasibility_tolerance", FEASIBILITY_TOLERANCE)

    def solve(self, run: SolveCall, *, integer: bool = False) -> SolveStatus:
        """Run the solver once."""
        highs = self.highs
        # The clock of LP and QP solves runs on from one to the next; that of a MIP starts anew.
        highs.setOptionValue("time_limit", run.remaining + (0 if integer else highs.getRunTime()))
        highs.setOptionValue("mip_rel_gap", run.gap)
        for name, value in self.settings.options.items():
            highs.setOptionValue(name, str(value))
        threads = highs.getOptionValue("threads")[1]
        if getattr(_pool, "threads", None) != threads:
            highspy.Highs.resetGlobalScheduler(True)
            _pool.threads = threads

        def poll(event: Any) -> None:
            if event.callback_type == _MIP_CALLBACK:
                state = event.data_out
                run.report(state.mip_node_count, state.mip_primal_bound, state.mip_dual_bound)
            event.interrupt(run.cancelled)

        hooks = [highs.callbacks[int(callback)] for callback in _INTERRUPT_CALLBACKS]
        for hook in hooks:
            hook.subscribe(poll)
        try:
            failed = highs.run() == highspy.HighsStatus.kError
            if failed and highs.getModelStatus() == _Status.kNotset:
                highspy.Highs.resetGlobalScheduler(True)  # other code has resized the pool
                highs.run()
        finally:
            for hook in hooks:
                hook.unsubscribe(poll)
        return _STATUSES.get(highs.getModelStatus(), "error")

    def point(self) -> Point | None:
        """The solution, if HiGHS holds a feasible one."""
        if self.highs.getInfo().primal_solution_status != highspy.kSolutionStatusFeasible:
            return None
        solution = self.highs.getSolution()
        return Point(np.array(solution.col_value), np.array(solution.row_dual))

    def status_text(self) -> str:
        """The status in HiGHS's words."""
        return str(self.highs.modelStatusToString(self.highs.getModelStatus())).lower()


class HighsBackend(Backend):
    """LPs, MILPs and convex QPs. A QP's answer is checked by its duality gap."""

    kinds = frozenset({Kind.LP, Kind.MILP, Kind.QP})

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._interface = Highs()
        self._engine: Engine | None = None
        self._point: Point | None = None
        self._integers = 0

    def typed_option(self, name: str, value: OptionValue) -> object:
        probe, ok = highspy.Highs(), highspy.HighsStatus.kOk
        probe.silent()
        if probe.getOptionType(name)[0] != ok:
            raise self.unknown_option(name, dir(probe.getOptions()))
        return value if probe.setOptionValue(name, str(value)) == ok else None

    def version(self) -> str:
        return ".".join(map(str, self._interface.version()))

    def load(self, model: Model) -> ModelSize:
        try:
            if self._engine is None:
                internals.load_highs(self._interface, model)
                self._engine = Engine(internals.solver_model(self._interface), self.settings)
            else:
                self._interface.update()
        except IncompatibleModelError as error:
            raise self.refusal(Kind.CONES) from error
        highs, columns = self._engine.highs, internals.highs_variables(self._interface)
        integers = {at: v for at, v in columns.items() if v.is_integer()}
        if not all(variable.fixed for variable in integers.values()):
            if highs.getHessianNumNz():
                raise self.refusal(Kind.MIQP)
        elif integers:
            # HiGHS goes by a column's type, even when its value is fixed.
            continuous = np.full(len(integers), highspy.HighsVarType.kContinuous)
            highs.changeColsIntegrality(len(integers), np.array(list(integers)), continuous)
            integers = {}
        self._integers = len(integers)
        return ModelSize(highs.getNumCol(), len(integers), highs.getNumRow(), highs.getNumNz())

    def solve(self, run: SolveCall) -> Outcome:
        assert self._engine is not None
        highs, columns = self._engine.highs, internals.highs_variables(self._interface)
        if start := {at: v.value for at, v in columns.items() if run.starts_from(v)}:
            values = np.array(list(start.values()), dtype=np.float64)
            highs.setSolution(len(start), np.array(list(start), dtype=np.int32), values)
        if highs.getHessianNumNz():
            outcome, self._point = _solve_checked(self._engine, run)
        else:
            outcome, self._point = self._solve_linear(self._engine, run)
        if self._point is not None:
            store(columns.values(), self._point.values[list(columns)].tolist())
        return outcome

    def duals(self, constraints: Sequence[Any]) -> list[float]:
        assert self._point is not None
        rows = internals.rows(self._interface)
        return [float(self._point.duals[rows[constraint]]) for constraint in constraints]

    def _solve_linear(self, engine: Engine, run: SolveCall) -> tuple[Outcome, Point | None]:
        status = engine.solve(run, integer=bool(self._integers))
        info, point = engine.highs.getInfo(), engine.point()
        objective = None if point is None else info.objective_function_value
        if self._integers and status != "error":
            bound = finite(info.mip_dual_bound)
        else:
            bound = objective if status == "optimal" else None
        nodes = max(0, info.mip_node_count)
        message = engine.status_text() if status in ("error", "other_limit") else ""
        outcome = Outcome(
            status=status, objective=objective, bound=bound, nodes=nodes, message=message
        )
        return outcome, point


def _solve_checked(engine: Engine, run: SolveCall) -> tuple[Outcome, Point | None]:
    """Solve the engine's QP, and report "optimal" only with a closed duality gap."""
    highs = engine.highs
    highs.setOptionValue("qp_iteration_limit", 200 + 5 * (highs.getNumCol() + highs.getNumRow()))
    highs.setOptionValue("qp_regularization_value", 1e-11)  # the default 1e-7 shows in the gap
    status = engine.solve(run)
    if status in ("time_limit", "interrupted"):
        return Outcome(status=status), None
    qp, point = Quadratic.held_by(highs), engine.point()
    if status == "optimal" and point is not None:
        value, gap = qp.value(point.values), qp.gap(point.values, qp.sign * point.duals)
        if _closed(gap, value):
            return _optimal(qp, value, gap), point
    return _solve_by_tangents(qp, engine, run)


def _closed(gap: float, value: float) -> bool:
    return gap <= _GAP_TOLERANCE * max(abs(value), 1e-3)


def _optimal(qp: Quadratic, value: float, gap: float, message: str = "") -> Outcome:
    bound = qp.sign * (value - gap)
    return Outcome(status="optimal", objective=qp.sign * value, bound=bound, message=message)


def _solve_by_tangents(
    qp: Quadratic, failed: Engine, run: SolveCall
) -> tuple[Outcome, Point | None]:
    if (squares := qp.squares()) is None:
        return Outcome(status="error", message="the objective is not convex"), None
    basis, weights = squares
    lp = TangentLp(qp, basis, weights)
    engine = Engine(lp.highs, failed.settings)
    lp.highs.setOptionValue("primal_feasibility_tolerance", _LP_TOLERANCE)
    lp.highs.setOptionValue("dual_feasibility_tolerance", _LP_TOLERANCE)
    everywhere, reach = np.arange(len(weights)), 1.0
    status: SolveStatus = "unbounded"
    for _ in range(_MAX_ROUNDS):
        if status == "unbounded":  # the tangents are not yet steep enough
            lp.touch(everywhere, np.full(len(weights), reach))
            lp.touch(everywhere, np.full(len(weights), -reach))
            reach *= 10
        status, point = engine.solve(run), engine.point()
        if status == "unbounded" and reach < _FARTHEST_TANGENT:
            continue
        if status != "optimal" or point is None:
            return Outcome(status=status, message=engine.status_text() * (status == "error")), None
        x, s = point.values[: len(qp.cost)], point.values[lp.s]
        shortfall = s**2 - point.values[lp.t]
        value, gap = qp.value(x), max(0.0, float(weights @ shortfall) / 2)
        loose = np.flatnonzero(shortfall > 2 * _LP_TOLERANCE)
        if _closed(gap, value) or not len(loose):
            duals = qp.sign * point.duals[: len(qp.rows[0])]
            return _optimal(qp, value, gap, "solved by tangents"), Point(x, duals)
        lp.touch(loose, s[loose])
    return Outcome(status="error", message="the duality gap of a QP would not close"), None
