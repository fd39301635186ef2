"""Solves every player's subproblem, here or on an executor."""

import functools
import threading
import uuid
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor, wait
from dataclasses import dataclass, field
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from treegames.core.arrays import Floats
from treegames.core.errors import NoAnswerError
from treegames.core.monitor import Monitor, Stopped
from treegames.core.problem import Problem
from treegames.core.subproblems import Coupling, LocalSolution, Neighbours, Subproblems
from treegames.decomposition.fitting.subproblems import NativeSubproblems
from treegames.parallel import SerialExecutor

if TYPE_CHECKING:
    from treegames.models import Solver

_BATCH = 256  # local scores between two looks at the clock
_TASKS_A_ROUND = 8  # each task carries the data, so players go in a few batches
_SECONDS_BETWEEN_LOOKS = 0.05
_worker_lock = threading.Lock()  # Pyomo cannot be shared by a worker's threads


@dataclass(frozen=True)
class _Job:
    """What it takes to build a solver. A worker knows it by the token, and builds that once."""

    token: str
    problem: Problem = field(compare=False)
    solver: "Solver | None" = field(compare=False)

    def build(self, monitor: Monitor | None = None) -> Subproblems:
        if self.solver is None:
            return NativeSubproblems(self.problem, monitor)
        from treegames.models import PyomoSubproblems

        return PyomoSubproblems(self.problem, self.solver, monitor=monitor)


_worker_solver = functools.lru_cache(maxsize=2)(_Job.build)


def _run(solver: Subproblems, calls: Sequence[methodcaller], monitor: Monitor) -> list[Any]:
    answers = []
    for call in calls:
        if monitor.overdue:
            raise Stopped
        try:
            answers.append(call(solver))
        except NoAnswerError:  # which is also how a general solver reports the monitor's stop
            monitor.raise_if_stopped()
            raise
    return answers


def _run_batch(job: _Job, calls: Sequence[methodcaller], seconds: float) -> list[Any]:
    with _worker_lock:
        return _run(_worker_solver(job), calls, Monitor(seconds))


class Players:
    """All the players' subproblems of one problem. Asking raises `Stopped` if the monitor cuts in.

    Attributes
    ----------
    solver
        The subproblems' solver in this process.
    general_solver
        What Pyomo hands them to; None if they are solved natively.
    known
        For each player, the local scores g_i(S) so far, which do not depend on the multipliers δ.
    """

    def __init__(
        self,
        problem: Problem,
        solver: "Solver | str | None" = None,
        executor: Executor | None = None,
        monitor: Monitor | None = None,
    ) -> None:
        if isinstance(solver, str):
            from treegames.models import Solver

            solver = Solver(solver)
        self.problem, self.monitor = problem, monitor or Monitor()
        self._job = _Job(uuid.uuid4().hex, problem, solver)
        self.solver, self.general_solver = self._job.build(monitor), solver
        self.known: list[dict[Neighbours, float]] = [{} for _ in range(problem.n_players)]
        self._executor = None if isinstance(executor, SerialExecutor) else executor

    @property
    def accuracy(self) -> float:
        """The relative error within which a subproblem's value is solved."""
        checked = self.general_solver is None or self.general_solver.name in ("highs", "gurobi")
        return 1e-6 if checked else 1e-4

    def scores(self, wanted: Sequence[Sequence[Neighbours]]) -> list[Floats]:
        """The local scores of each player's sets, computed once each."""
        by_player = list(zip(wanted, self.known, strict=True))
        missing = [[chosen for chosen in sets if chosen not in known] for sets, known in by_player]
        batch = max(1, (2 if self.general_solver else _BATCH) * 30 // max(30, len(missing)))
        for first in range(0, max(map(len, missing)), batch):
            self.monitor.raise_if_stopped()
            span = slice(first, first + batch)
            parts = [(player, sets[span]) for player, sets in enumerate(missing) if sets[span]]
            found = self._map([methodcaller("scores", *part) for part in parts])
            for (player, sets), values in zip(parts, found, strict=True):
                self.known[player].update(zip(sets, values.tolist(), strict=True))
            if first:
                self.monitor.report("local scores", sum(map(len, self.known)))
        return [np.array([known[chosen] for chosen in sets]) for sets, known in by_player]

    def solve(self, requests: Iterable[tuple[Neighbours, Coupling | None]]) -> list[LocalSolution]:
        """Each player's solution, given its neighbours and its coupling."""
        return self._map([methodcaller("solve", i, *request) for i, request in enumerate(requests)])

    def _map(self, calls: Sequence[methodcaller]) -> list[Any]:
        if self._executor is None:
            return _run(self.solver, calls, self.monitor)
        size = max(1, -(-len(calls) // _TASKS_A_ROUND))
        batches = (calls[first : first + size] for first in range(0, len(calls), size))
        seconds = self.monitor.remaining
        futures = [self._executor.submit(_run_batch, self._job, part, seconds) for part in batches]
        while wait(futures, _SECONDS_BETWEEN_LOOKS).not_done:
            if self.monitor.overdue:
                for future in futures:
                    future.cancel()
                raise Stopped
        return [solved for future in futures for solved in future.result()]
