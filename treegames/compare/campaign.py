"""Plan the runs, do those that are not yet stored, and check them all."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from treegames.compare import own_functions, parameters
from treegames.compare.checking import Row, cross_check
from treegames.compare.comparison import Comparison
from treegames.compare.contenders import SEPARABILITY_MODELS, Contender, Grid, Limits
from treegames.compare.measurement import Measurement
from treegames.compare.measuring import measure
from treegames.compare.store import RowStore
from treegames.compare.tasks.learning import Learning
from treegames.compare.tasks.problem_task import ProblemTask
from treegames.compare.tasks.task import Attempt, Task
from treegames.core.errors import InputError, NoAnswerError
from treegames.core.files import PathLike
from treegames.core.limits import check_limit
from treegames.parallel import SerialExecutor, as_they_finish

MAX_RUNS = 100_000

_Offers: TypeAlias = dict[type[Task[Any]], list[list[Contender]]]

_log = logging.getLogger("treegames")


@dataclass(frozen=True, kw_only=True)
class Campaign:
    """Every task × every contender of every grid × every seed, under the same limits.

    `shift` is the seconds added to each time for the geometric means.
    """

    tasks: Sequence[Task[Any]]
    grids: Sequence[Grid] = (Grid(),)
    seeds: Sequence[int] = (0,)
    limits: Limits = field(default_factory=Limits)
    shift: float = 1.0

    def runs(self) -> list[Attempt]:
        """The runs, task by task, so that a campaign cut short is still a fair one."""
        self._check()
        offers = self._offers()
        seeds, entries = dict.fromkeys(self.seeds), self._entries(offers)
        check_limit("runs", sum(len(own) for _, own in entries) * len(seeds), MAX_RUNS)
        self._check_all_used(offers)
        return [
            Attempt(task, contender, seed, self.limits)
            for task, contenders in entries
            for seed in seeds
            for contender in contenders
        ]

    def _offers(self) -> _Offers:
        """For each kind of task that any contender suits, those of each grid."""
        kinds = dict.fromkeys(type(task) for task in self.tasks)
        offers = {kind: [kind.contenders(grid) for grid in self.grids] for kind in kinds}
        # A function is written for one kind of task, and in a mixed campaign that is learning.
        for kind in kinds.keys() - {Learning} if Learning in kinds else ():
            offers[kind] = [[one for one in own if not one.own_functions] for own in offers[kind]]
        for kind in [kind for kind in kinds if not any(offers[kind])]:
            del offers[kind]
            cause = (
                f"no method, formulation and solver given suit a {kind.kind} task, whose methods "
                f"are {', '.join(kind.methods)}"
            )
            if not offers:
                raise InputError(cause)
            _log.warning("Left out: %s.", cause)
        return offers

    def _entries(self, offers: _Offers) -> list[tuple[Task[Any], list[Contender]]]:
        """Each task, under each set of the problem's parameters, with its contenders."""
        entries: dict[tuple[str, str], tuple[Task[Any], list[Contender]]] = {}
        for task in self.tasks:
            for grid, contenders in zip(self.grids, offers.get(type(task), ()), strict=False):
                for values in parameters.crossed(grid.parameters, parameters.OF_PROBLEMS):
                    varied = task.varied(values)
                    _, own = entries.setdefault((varied.kind, varied.name), (varied, []))
                    own += contenders
        return [(task, list(dict.fromkeys(own))) for task, own in entries.values()]

    def _check(self) -> None:
        if not self.tasks or not self.seeds:
            raise InputError("a comparison needs at least one instance and one seed")
        for seed in self.seeds:
            if not 0 <= seed < 2**31:
                raise InputError(f"a seed must be from 0 to {2**31 - 1}, not {seed}")
        if not 0 <= self.shift <= 1e6:
            raise InputError(f"the shift must be from 0 to 1,000,000 seconds, not {self.shift}")
        names = set()
        for task in self.tasks:
            if (task.kind, task.name) in names:
                raise InputError(f"two instances are named {task.name!r}")
            names.add((task.kind, task.name))
        methods = dict.fromkeys(method for task in self.tasks for method in task.methods)
        for method in (method for grid in self.grids for method in grid.names("methods")):
            if not own_functions.is_own(method) and method not in methods:
                raise InputError(f"unknown method {method!r}; choose from {', '.join(methods)}")
        checksums: dict[str, str] = {}
        for grid in self.grids:
            given = (*grid.names("methods"), *grid.names("formulations"), *grid.names("separators"))
            for name in filter(own_functions.is_own, given):
                checksum = own_functions.source_checksum(name)
                if checksums.setdefault(name, checksum) != checksum:
                    raise InputError(f"two grids hold different functions that are named {name}")

    def _check_all_used(self, offers: _Offers) -> None:
        """A setting that silently did nothing would make a comparison mislead."""
        contenders = {one for by_grid in offers.values() for own in by_grid for one in own}
        methods = {one.method for one in contenders}
        taken = {name for one in contenders for name in one.parameters}
        if any(issubclass(kind, ProblemTask) for kind in offers):
            taken.update(parameters.OF_PROBLEMS)
        for grid in self.grids:
            for solver in grid.options.keys() - {one.solver for one in contenders}:
                raise InputError(f"there are options for {solver!r}, but no run uses that solver")
            for name in grid.parameters.keys() - taken:
                raise InputError(f"none of these tasks and methods has a parameter {name!r}")
            for name in grid.names("formulations"):
                takers = {"milp"} if name in SEPARABILITY_MODELS else {"mip"}
                is_open = name == "all" or name in {one.formulation for one in contenders}
                if not methods & ({"mip", "milp", "qp"} if is_open else takers):
                    raise InputError(
                        f"the formulation {name} is for the method {min(takers)} alone"
                    )
            if (grid.separators or "cold" in grid.starts) and "mip" not in methods:
                raise InputError("separators and cold starts are for the method mip alone")


def run_campaign(
    campaign: Campaign,
    folder: PathLike,
    *,
    executor: Executor | None = None,
    retry: bool = False,
    force: bool = False,
    on_row: Callable[[Row, int, int], None] | None = None,
) -> Comparison:
    """Run a campaign, or resume it. The rows come back checked, and in the planned order.

    Parameters
    ----------
    folder
        Each row is stored under it as it finishes. Stored rows are not run again, unless the
        code that they ran has changed.
    executor
        Where runs are supervised; one at a time by default, which gives the fairest times.
    retry
        Also repeat the stored runs that failed, say after installing a solver.
    force
        Repeat every stored run, say after changing a data file that your own method reads.
    on_row
        Called with each new row before it meets its rivals, the count so far, and the total.
    """
    runs, store = campaign.runs(), RowStore(Path(folder) / "rows")
    if force:  # all at once, so that resuming cannot mix old rows with new
        store.forget(runs)
    outcomes: dict[str, Measurement] = {}
    for run in runs:
        if (stored := store.load(run)) is not None and not (retry and stored.failed):
            outcomes[run.key] = stored
    waiting = [run for run in runs if run.key not in outcomes]
    if outcomes:
        _log.info("%d of %d runs are already stored in %s.", len(outcomes), len(runs), folder)
    lost, shown = [], set[str]()
    for run in (run for run in runs if run.key in outcomes):
        _show_traceback(run, outcomes[run.key], shown)
    for run, future in as_they_finish(executor or SerialExecutor(), measure, waiting):
        try:
            outcomes[run.key] = future.result()
        except Exception as error:  # a fault of the worker, which says nothing about the run
            lost.append(error)
            continue
        store.save(run, outcomes[run.key])
        if on_row is not None:
            on_row(cross_check([Row(run, outcomes[run.key])])[0], len(outcomes), len(runs))
        _show_traceback(run, outcomes[run.key], shown)
    if lost:
        raise NoAnswerError(
            f"{len(lost)} of {len(runs)} runs were lost with their workers, and the same command "
            f"resumes them; the first cause was {lost[0]!r}"
        ) from lost[0]
    return Comparison(cross_check([Row(run, outcomes[run.key]) for run in runs]), campaign.shift)


def _show_traceback(run: Attempt, outcome: Measurement, shown: set[str]) -> None:
    if outcome.traceback and outcome.traceback not in shown:
        shown.add(outcome.traceback)
        _log.warning("%s failed on %s:", run.contender.label, run.task.name)
        for line in outcome.traceback.splitlines():
            _log.warning("  %s", line)
