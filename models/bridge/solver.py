"""Solvers by name, and sessions of repeated solves."""

import functools
import logging
import math
import signal
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.base.block import BlockData

from treegames.core.arrays import Floats
from treegames.core.errors import InputError
from treegames.core.monitor import Monitor, Stopped
from treegames.models.bridge.backend import (
    Backend,
    Model,
    OnProgress,
    OptionValue,
    Settings,
    SolveCall,
    output_to_stderr,
)
from treegames.models.bridge.gurobi import GurobiBackend
from treegames.models.bridge.highs import HighsBackend
from treegames.models.bridge.interruption import unless_stopped
from treegames.models.bridge.lazy import LazyModel
from treegames.models.bridge.other import OtherBackend
from treegames.models.bridge.outcome import Kind, ModelSize, Outcome, UnsupportedError
from treegames.models.bridge.rounds import ModelRounds
from treegames.models.bridge.scip import ScipBackend

_BACKENDS: dict[str, type[Backend]] = {
    "highs": HighsBackend,
    "gurobi": GurobiBackend,
    "scip": ScipBackend,
}
SOLVERS = tuple(_BACKENDS)
"""The solvers with adapters of their own. Any other name is looked up in Pyomo."""

_SEEDS = 2_000_000_000  # the most that all three take
_QUICK_LOAD_SECONDS = 0.05  # not worth a thread to watch over
_recorded: ContextVar[list[Outcome] | None] = ContextVar("recorded", default=None)

logger = logging.getLogger("treegames")


@contextmanager
def recording() -> Iterator[list[Outcome]]:
    """Collect the outcome of every solve inside the block, whichever algorithm asks for it."""
    outcomes: list[Outcome] = []
    token = _recorded.set(outcomes)
    try:
        yield outcomes
    finally:
        _recorded.reset(token)


class Solver:
    """A solver and its settings. An unknown or missing solver, or a bad option, is refused here.

    Parameters
    ----------
    name
        "highs", "gurobi", "scip", or any other name that Pyomo knows.
    threads
        How many threads it may use.
    seed
        For its random choices.
    options
        The solver's own options, by its own names. They override all else.

    Attributes
    ----------
    kinds
        The kinds of model that it takes.
    """

    def __init__(
        self,
        name: str = "highs",
        *,
        threads: int | None = None,
        seed: int = 0,
        options: Mapping[str, OptionValue] | None = None,
    ) -> None:
        if threads is not None and threads < 1:
            raise InputError(f"a solver needs 1 or more threads, not {threads}")
        self.name = name
        self._settings = Settings(name, threads or 1, seed % _SEEDS, dict(options or {}))
        backend = self._backend()
        self.kinds: frozenset[Kind] = backend.kinds
        if backend.caveat:
            logger.warning("%s: %s", name, backend.caveat)

    @classmethod
    def of(cls, solver: "Solver | str") -> "Solver":
        """The solver itself, or the one of that name with default settings."""
        return solver if isinstance(solver, Solver) else cls(solver)

    def version(self) -> str:
        """The solver's version."""
        return self._backend().version()

    def licence_limit(self) -> str | None:
        """What its licence rules out, if anything."""
        return self._backend().licence_limit()

    def open(self, model: Model) -> "Session":
        """Start a session of solves on a Pyomo model, or on one of ours, such as a `TreeModel`."""
        block = model if isinstance(model, BlockData) else getattr(model, "pyomo", None)
        if not isinstance(block, BlockData):
            raise InputError("a solver takes a Pyomo model, or one of treegames.models")
        return Session(self._backend(), block)

    def solve(
        self,
        model: Model,
        *,
        monitor: Monitor | None = None,
        time_limit: float | None = None,
        gap: float = 1e-6,
        warm_start: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Outcome:
        """Solve a model; see `Session.solve`."""
        return self.open(model).solve(
            monitor=monitor,
            time_limit=time_limit,
            gap=gap,
            warm_start=warm_start,
            on_progress=on_progress,
        )

    def _backend(self) -> Backend:
        return _BACKENDS.get(self.name, OtherBackend)(self._settings)

    def __repr__(self) -> str:
        return f"<Solver: {self.name}>"


class Session:
    """Repeated solves of one model, which may change in between. `Solver.open` makes one."""

    def __init__(self, backend: Backend, model: Model) -> None:
        self._settings = backend.settings
        self._backend = backend
        self._model = model
        self._loads_quickly = False
        self._has_duals = False

    def solve(
        self,
        *,
        monitor: Monitor | None = None,
        time_limit: float | None = None,
        gap: float = 1e-6,
        warm_start: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Outcome:
        """Solve the model as it now stands, in rounds if its formulation adds cuts on demand.

        After an optimal continuous solve, a `dual` suffix that the model imports is filled.

        Parameters
        ----------
        monitor
            Its time limit holds, even while the model is passed on, and Ctrl-C is recorded in it.
            Without one, Ctrl-C stops the solver and then goes to the usual handler.
        time_limit
            Seconds for this solve.
        gap
            The relative gap at which an integer model counts as solved.
        warm_start
            Whether to start from the integer variables' values, as far as they have any.
        on_progress
            Called now and then with the nodes, the best objective and the bound.

        Raises
        ------
        UnsupportedError
            If the solver does not take this kind of model. All else is a status of the outcome.
        """
        model = LazyModel(self._model)
        if not model.parts:
            return self.solve_once(monitor, time_limit, gap, warm_start, on_progress)
        clock = Monitor(None if time_limit is None else max(0.0, time_limit))

        def solve(**settings: Any) -> Outcome:
            if clock.stop:
                return Outcome(status="time_limit", solver=self._settings.name)
            return self.solve_once(monitor, clock.remaining, **settings)

        with model.suiting(self._backend.kinds):
            outcome = ModelRounds(model, solve, warm_start, on_progress).run(gap)
        if outcome.integer_rounds or outcome.status != "optimal":  # a round's duals would mislead
            self._keep_duals(False)
        return outcome

    def solve_once(
        self,
        monitor: Monitor | None = None,
        time_limit: float | None = None,
        gap: float = 1e-6,
        warm_start: bool = False,
        on_progress: OnProgress | None = None,
    ) -> Outcome:
        """One round of `solve`. It adds no cuts, so what it solves may be only a relaxation."""
        watch = monitor or Monitor()
        if watch.stop:
            return Outcome(status=watch.stop, solver=self._settings.name)
        # Only raw options can turn a solver's log on. It then belongs on standard error.
        log = output_to_stderr() if self._settings.options else nullcontext()
        with log, watch.catching_interrupts():
            started = time.perf_counter()
            size = self._load(watch)
            loaded = time.perf_counter()
            self._loads_quickly = size is not None and loaded - started < _QUICK_LOAD_SECONDS
            seconds = min(watch.remaining, math.inf if time_limit is None else time_limit)
            run = SolveCall(watch, loaded + seconds, gap, warm_start, on_progress)
            outcome = Outcome(status=stop) if (stop := watch.stop) else self._backend.solve(run)
            solved = time.perf_counter()
        if run.failure is not None:
            raise run.failure
        watch.interrupted |= outcome.status == "interrupted"
        if watch.interrupted and monitor is None:
            signal.raise_signal(signal.SIGINT)
        is_integer = bool(size and size.integers)
        self._keep_duals(outcome.status == "optimal" and not is_integer)
        outcome = replace(
            outcome,
            integer_rounds=int(is_integer),
            solver=self._settings.name,
            root_bound=outcome.bound if outcome.nodes in (0, 1) else run.root_bound,
            size=size,
            build_seconds=loaded - started,
            solve_seconds=solved - loaded,
        )
        if (outcomes := _recorded.get()) is not None:
            outcomes.append(outcome)
        return outcome

    def duals(self, constraints: Any) -> Floats:
        """After an optimal continuous solve, its derivatives by these right-hand sides.

        `constraints` is a constraint, which may be indexed, or several. Entries go in index order.
        """
        if not self._has_duals:
            raise UnsupportedError("duals need an optimal solve of a continuous model")
        given = [constraints] if hasattr(constraints, "is_indexed") else constraints
        rows = [row for one in given for row in (one.values() if one.is_indexed() else [one])]
        return np.array(self._backend.duals(rows), dtype=np.float64)

    def _keep_duals(self, are_valid: bool) -> None:
        self._has_duals, suffix = are_valid, self._model.component("dual")
        if not (isinstance(suffix, pyo.Suffix) and suffix.import_enabled()):
            return
        if are_valid and isinstance(self._backend, OtherBackend):  # there Pyomo has filled it
            return
        suffix.clear()
        if are_valid:
            rows = list(self._model.component_data_objects(pyo.Constraint, active=True))
            try:
                suffix.update(zip(rows, self._backend.duals(rows), strict=True))
            except UnsupportedError as error:
                logger.warning("The suffix dual stays empty: %s.", error)

    def _load(self, watch: Monitor) -> ModelSize | None:
        """Pass the model on; None if the monitor cuts in."""
        try:
            load = functools.partial(self._backend.load, self._model)
            return load() if self._loads_quickly else unless_stopped(watch, load)
        except Stopped:
            self._backend = type(self._backend)(self._settings)  # it holds part of a model
            return None
