"""Hold every claim against everything else that is known about its instance.

Objectives are our own, taken at real solutions, so each is a true upper bound on the optimum.
Any claim that puts the optimum higher is false. A bound from a user's function counts only as far
as its own evidence, another run or the instance's record proves it, and so does its no.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from treegames.compare.measurement import Measurement, exceeds
from treegames.compare.tasks.task import Attempt
from treegames.core.monitor import relative_gap
from treegames.result import optimality


@dataclass(frozen=True)
class Row:
    """A run and its checked outcome.

    Attributes
    ----------
    excess
        How far the objective is above `best`, as a share of it. None without a solution, and for
        a run whose own unproved objective is all that there is to go by.
    best
        The least objective known for the instance, beforehand or from any run.
    """

    run: Attempt
    outcome: Measurement
    excess: float | None = None
    best: float | None = None

    @property
    def verdict(self) -> str:
        """The status, but "within …%" for a run that met a target too loose to be optimal."""
        if self.outcome.status != "optimal":
            return self.outcome.status
        target, gap = self.run.limits.gap, self.outcome.gap
        return optimality(target if gap is None else min(gap, target))

    @property
    def charged_seconds(self) -> float:
        """The time taken if the run solved its task, and else the time limit."""
        seconds = self.outcome.seconds
        return seconds if self.outcome.solved and seconds is not None else self.run.limits.seconds

    @property
    def root_gap(self) -> float | None:
        """How far the bound before any branching is below `best`, as a share of it."""
        root = None if self.outcome.failed else self.outcome.root_bound
        return None if root is None or self.best is None else relative_gap(self.best, root)

    @property
    def beats_best_known(self) -> bool:
        """Whether the objective is below the best that was known beforehand."""
        known, objective = self.run.task.best_known, self.outcome.objective
        return known is not None and objective is not None and exceeds(known, objective)

    @property
    def primal_gaps(self) -> list[tuple[float, float]]:
        """Each new solution's time, and its |objective − best| over the larger of the two in size.

        A run that failed has none.
        """
        best = self.best or 0.0
        return [
            (seconds, min((value - best) / max(abs(value), abs(best)), 1))
            if exceeds(value, best)
            else (seconds, 0.0)
            for seconds, value in (() if self.outcome.failed else self.outcome.incumbents)
        ]

    @property
    def primal_integral(self) -> float | None:
        """The primal gap, summed over the time limit. It is 1 until there is a solution."""
        if self.best is None:
            return None
        limit, total, since, gap = self.run.limits.seconds, 0.0, 0.0, 1.0
        for seconds, reached in self.primal_gaps:
            until = min(seconds, limit)
            total, since, gap = total + gap * (until - since), until, reached
        return total + gap * (limit - since)


def cross_check(rows: Sequence[Row]) -> list[Row]:
    """The same rows, "wrong" where refuted, and no longer "claimed" where others prove as much."""
    rivals = defaultdict(list)
    for row in rows:
        rivals[row.run.task.checksum].append(row)
    rows = [_checked(row, rivals[row.run.task.checksum]) for row in rows]
    noes = {row.run.task.checksum for row in rows if row.outcome.status == "inseparable"}
    noes |= {row.run.task.checksum for row in rows if row.run.task.known is False}
    rows = [
        replace(row, outcome=replace(row.outcome, status="inseparable"))
        if row.outcome.status == "claimed" and row.run.task.checksum in noes
        else row
        for row in rows
    ]
    proved = defaultdict[str, list[float]](list)
    for row in rows:
        sound = None if row.outcome.failed else row.outcome.bound
        proved[row.run.task.checksum] += filter(None, [sound, row.run.task.known_bound])
    return [_credited(row, max(proved[row.run.task.checksum], default=0.0)) for row in rows]


def _credited(row: Row, known: float) -> Row:
    """Give a user's function the credit for what it claims, if the `known` bound is as high."""
    outcome, gap = row.outcome, row.run.limits.gap
    if outcome.failed or not row.run.contender.own_functions:
        return row
    claimed, objective = outcome.claimed_bound, outcome.objective
    if claimed is not None and objective is not None:
        is_closed = outcome.status == "claimed" and not exceeds(objective, known, gap)
        if is_closed or not exceeds(claimed, known):
            status = "optimal" if is_closed else outcome.status
            outcome = replace(outcome, status=status, bound=min(claimed, known), claimed_bound=None)
    # What it reported on the way is no better than what stands at the end.
    root, final = outcome.root_bound, outcome.gap
    steps = [*outcome.trace, (outcome.seconds or 0.0, 0.0)]
    trace = () if final is None else tuple((seconds, max(was, final)) for seconds, was in steps)
    root = None if root is None or exceeds(root, known) else root
    return replace(row, outcome=replace(outcome, trace=trace, root_bound=root))


def _checked(row: Row, rivals: Sequence[Row]) -> Row:
    outcome, task = row.outcome, row.run.task
    reached = [
        (rival.outcome.objective, f"{rival.run.contender.label} reached")
        for rival in rivals
        if rival.outcome.objective is not None
    ]
    if task.best_known is not None:
        what = "best known value" if task.known is None else "known optimum"
        reached.append((task.best_known, f"the {what} is"))
    flaw = _false_no(row, rivals)
    if reached:
        best, witness = min(reached)
        if claim := _claim_above(best, outcome, row.run.limits.gap):
            flaw = f"claims {claim}, but {witness} {best:.7g}"
        row = replace(row, best=best, excess=_excess(row, best, rivals))
    return replace(row, outcome=replace(outcome, status="wrong", message=flaw)) if flaw else row


def _excess(row: Row, best: float, rivals: Sequence[Row]) -> float | None:
    objective = row.outcome.objective
    if objective is None or best == 0:
        return None
    proved = any(
        rival.outcome.solved and not _claim_above(best, rival.outcome, rival.run.limits.gap)
        for rival in rivals
    )
    if proved or row.run.task.best_known is not None or exceeds(objective, best):
        return (objective - best) / abs(best)
    return None


def _claim_above(best: float, outcome: Measurement, gap: float) -> str | None:
    objective, says_optimal = outcome.objective, outcome.status in ("optimal", "claimed")
    if says_optimal and objective is not None and exceeds(objective, best, gap):
        return f"that {objective:.7g} is optimal"
    bounds = (outcome.bound, outcome.claimed_bound, outcome.root_bound)
    for name, bound in zip(("bound", "bound", "root bound"), bounds, strict=True):
        if bound is not None and exceeds(bound, best):
            return f"a {name} of {bound:.7g}"
    return None


def _false_no(row: Row, rivals: Sequence[Row]) -> str | None:
    if row.run.task.kind != "separability" or row.outcome.status not in ("inseparable", "claimed"):
        return None
    claim = f"claims no {row.outcome.message}".strip()
    for rival in rivals:
        if rival.outcome.status == "separable":
            return f"{claim}, but {rival.run.contender.label} found a separating game"
    return f"{claim}, but the known answer is yes" if row.run.task.known is True else None
