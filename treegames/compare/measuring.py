"""From a run to its outcome: solve in a process of its own, then rescore outside it."""

import math
import os
import re
import sys
import time
import traceback
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from treegames.compare import provenance
from treegames.compare.contenders import NATIVE
from treegames.compare.isolation import Note, call_isolated
from treegames.compare.measurement import Measurement, exceeds
from treegames.compare.tasks.task import Attempt, Claim, WrongAnswerError
from treegames.core.errors import InputError, NoAnswerError, TreegamesError
from treegames.core.monitor import clock, relative_gap

_WARM_UP_SECONDS = 5.0

_Report: TypeAlias = tuple[Measurement, Claim[Any] | None]


def measure(run: Attempt) -> Measurement:
    """Do one run. Whatever the contender does, the result is an outcome and not an exception."""
    ending = call_isolated(partial(_warm_up, run), partial(_attempt, run), run.limits)
    if ending.value is None:
        outcome = Measurement(status=ending.failure or "crash", message=ending.message)
    else:
        outcome = _rescored(run, *ending.value)
    return replace(
        outcome,
        message=" ".join(outcome.message.split()),
        megabytes=ending.megabytes,
        modules=ending.notes,
        hardware=provenance.hardware(),
        versions=provenance.versions() | outcome.versions,
    )


def _warm_up(run: Attempt, note: Note) -> None:
    if functions := run.contender.own_functions:
        sys.meta_path.insert(0, provenance.ImportWatch(functions, note))
    limits = replace(run.limits, seconds=_WARM_UP_SECONDS)
    _attempt(replace(run, task=run.task.miniature(), limits=limits))


def _attempt(run: Attempt) -> _Report:
    """The outcome as the contender reports it, and the claim with its solution."""
    solver = run.contender.solver
    try:
        return _timed(run) if solver is None or solver == NATIVE else _through_pyomo(run, solver)
    except MemoryError:
        return Measurement(status="memory_limit", message="an allocation failed"), None
    except WrongAnswerError as flaw:
        return Measurement(status="wrong", message=str(flaw)), None
    except TreegamesError as error:
        where = _traceback(error) if run.contender.own_functions else ""
        return Measurement(status="error", message=str(error), traceback=where), None
    except (Exception, SystemExit) as error:
        message = f"{type(error).__name__}: {error}"
        return Measurement(status="crash", message=message, traceback=_traceback(error)), None


def _traceback(error: BaseException) -> str:
    """From the first frame outside this package, if any, and without this machine's folders."""
    frame = error.__traceback__
    while frame and Path(frame.tb_frame.f_code.co_filename).is_relative_to(Path(__file__).parent):
        frame = frame.tb_next
    if frame is None and error.__cause__ is None and isinstance(error, TreegamesError):
        return ""
    text = "".join(traceback.format_exception(type(error), error, frame or error.__traceback__))
    return re.sub(r'(?m)^(\W*File ")[^"\n]*[/\\]', r"\1", text).rstrip()


def _timed(run: Attempt) -> _Report:
    started, worked = clock.now(), _processor_seconds()
    try:
        claim = run.task.solve(run.contender, run.limits, run.seed)
    except NoAnswerError:
        if clock.now() - started < run.limits.seconds:
            raise
        claim = Claim("time_limit")
    seconds = clock.now() - started
    outcome = Measurement(
        status="time_limit" if seconds > run.limits.seconds else claim.status,
        message=claim.message,
        objective=_finite(claim.objective),
        bound=_finite(claim.bound),
        root_bound=_finite(claim.root_bound),
        nodes=None if claim.nodes is None else int(claim.nodes),
        cuts={str(name): int(count) for name, count in claim.cuts.items()},
        seconds=seconds,
        processor_seconds=_processor_seconds() - worked,
        build_seconds=claim.build_seconds,
        trace=tuple(
            (min(point.seconds, seconds), relative_gap(point.objective, point.bound))
            for point in claim.trace
            if point.objective is not None and point.bound is not None
            if math.isfinite(point.objective - point.bound)
        ),
        incumbents=tuple(
            (min(point.seconds, seconds), value)
            for point in claim.trace
            if (value := _finite(point.objective)) is not None
        ),
    )
    return outcome, replace(claim, trace=())


def _processor_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _through_pyomo(run: Attempt, solver: str) -> _Report:
    from treegames.models import bridge  # native runs are not charged for Pyomo's memory

    try:
        versions = {solver: bridge.Solver(solver).version()}
    except InputError as error:
        return Measurement(status="missing_solver", message=str(error)), None
    claim = None
    with bridge.recording() as solves:
        try:
            outcome, claim = _timed(run)
        except bridge.LicenceLimitError as error:
            outcome = Measurement(status="licence_limit", message=str(error))
        except bridge.UnsupportedError as error:
            outcome = Measurement(status="unsupported", message=str(error))
    if sizes := [solve.size for solve in solves if solve.size and solve.solver == solver]:
        size = max(sizes, key=lambda size: size.variables + size.constraints)
        outcome = replace(
            outcome, variables=size.variables, constraints=size.constraints, nonzeros=size.nonzeros
        )
    if outcome.seconds is not None:
        solving = sum(solve.solve_seconds for solve in solves)
        outcome = replace(outcome, build_seconds=max(outcome.seconds - solving, 0.0))
    counts = [solve.nodes for solve in solves if solve.size and solve.size.integers]
    if outcome.nodes is None and counts and None not in counts:
        outcome = replace(outcome, nodes=sum(filter(None, counts)))
    return replace(outcome, versions=versions), claim


def _rescored(run: Attempt, outcome: Measurement, claim: Claim[Any] | None) -> Measurement:
    """Put our own objective in the place of the contender's."""
    reported, outcome = outcome.incumbents, replace(outcome, incumbents=())
    if run.contender.own_functions and outcome.status == "inseparable":
        return replace(outcome, status="claimed")
    if claim is None or (solution := claim.solution) is None:
        return replace(outcome, objective=None)
    try:
        objective = run.task.rescore(solution)
        if objective is not None and not math.isfinite(objective):
            raise WrongAnswerError(f"its solution scores {objective}")
        if run.contender.own_functions and objective is not None:
            proved = run.task.proved_by(claim.evidence)
            outcome = _as_proved(run, outcome, objective, proved)
    except (WrongAnswerError, InputError) as flaw:
        return replace(outcome, status="wrong", message=str(flaw), objective=None)
    claimed, outcome, gap = outcome.objective, replace(outcome, objective=objective), run.limits.gap
    if claimed is not None and objective is not None and exceeds(objective, claimed, gap):
        message = f"reports the objective {claimed:.7g}, but its solution scores {objective:.7g}"
        return replace(outcome, status="wrong", message=message)
    outcome = replace(outcome, tree=run.task.tree_of(solution) or ())
    if outcome.seconds is not None and objective is not None:
        outcome = replace(outcome, incumbents=_improvements(reported, outcome.seconds, objective))
    if outcome.seconds is not None and outcome.gap is not None:
        return replace(outcome, trace=(*outcome.trace, (outcome.seconds, outcome.gap)))
    return outcome


def _as_proved(
    run: Attempt, outcome: Measurement, objective: float, proved: float | None
) -> Measurement:
    """Of the bound that a user's function gives, keep apart what its evidence does not prove."""
    claimed, status = outcome.bound, outcome.status
    if claimed is not None and proved is not None and not exceeds(claimed, proved):
        claimed = None
    if proved is not None and not exceeds(objective, proved, run.limits.gap):
        is_late = outcome.seconds is not None and outcome.seconds > run.limits.seconds
        status = "time_limit" if is_late else "optimal"
    elif status == "optimal":
        status = "claimed"
    return replace(outcome, status=status, bound=proved, claimed_bound=claimed)


def _improvements(
    reported: Iterable[tuple[float, float]], seconds: float, objective: float
) -> tuple[tuple[float, float], ...]:
    """The steps down to the final `objective`. A report of less than was delivered is ignored."""
    steps: list[tuple[float, float]] = []
    for moment, value in reported:
        if not exceeds(objective, value) and not exceeds(value, objective):
            return (*steps, (moment, objective))
        if objective < value < (steps[-1][1] if steps else math.inf):
            steps.append((moment, value))
    return (*steps, (seconds, objective))


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
