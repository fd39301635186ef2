"""The standard summaries of solver benchmarks."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypeVar

import numpy as np

from treegames.compare import own_functions
from treegames.compare.checking import Row
from treegames.compare.contenders import Contender
from treegames.compare.measurement import TOLERANCE
from treegames.core.arrays import Floats

Key = TypeVar("Key", bound=Hashable)

NODE_SHIFT = 10
_HEURISTICS = ("search", "paper", "chow-liu", "structured")
_FEWEST_INSTANCES = 6  # with fewer pairs, no signed-rank test can reach p < 0.05


@dataclass(frozen=True)
class Standing:
    """One contender's results on one kind of task, or on one instance.

    Attributes
    ----------
    solved, claimed, wrong, failed
        Counts of runs. The others ended without a proof.
    seconds
        The shifted geometric mean. An unsolved run is charged the limit, unless it is a heuristic's
        and did not fail.
    least_seconds, most_seconds
        The same for its best and its worst seed.
    excess, mean_excess
        The largest and the mean excess over the best known objective.
    seconds_to_best, primal_integral
        Their means. These four are None unless every run has one.
    root_gap, nodes, cuts, processor_seconds
        Means over the runs that report them. That of the nodes is shifted and geometric.
    """

    contender: Contender
    runs: int
    solved: int
    claimed: int
    wrong: int
    failed: int
    seconds: float
    excess: float | None
    megabytes: float | None
    seconds_to_best: float | None
    primal_integral: float | None
    is_heuristic: bool
    least_seconds: float
    most_seconds: float
    mean_excess: float | None
    root_gap: float | None
    nodes: float | None
    cuts: dict[str, float]
    processor_seconds: float | None


@dataclass(frozen=True)
class PairedTest:
    """Wilcoxon's two-sided signed-rank test: how often the first did better and worse, and p."""

    pairs: int
    better: int
    worse: int
    p: float


def grouped(rows: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    """The rows for each key, in order of first appearance."""
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return dict(groups)


def by_contender(rows: Iterable[Row]) -> dict[Contender, list[Row]]:
    """Each contender's rows."""
    return grouped(rows, lambda row: row.run.contender)


def shifted_geometric_mean(values: Sequence[float], shift: float) -> float:
    """(Π (value + shift))^(1/n) − shift. The shift damps the weight of very short runs."""
    return float(np.exp(np.log(np.add(values, shift)).mean()) - shift)


def heuristics(rows: Iterable[Row]) -> set[Contender]:
    """The learning methods that set out to prove nothing: ours, and users' that give no bound."""

    def is_one(method: str, own: list[Row]) -> bool:
        has_bound = any(row.outcome.bound or row.outcome.claimed_bound for row in own)
        return method in _HEURISTICS or (own_functions.is_own(method) and not has_bound)

    learning = by_contender(row for row in rows if row.run.task.kind == "learning")
    return {contender for contender, own in learning.items() if is_one(contender.method, own)}


def standing(rows: Sequence[Row], shift: float, is_heuristic: bool = False) -> Standing:
    """The summary of some rows of one contender."""

    def charged(row: Row) -> float:
        if is_heuristic and not row.outcome.failed and row.outcome.seconds:
            return row.outcome.seconds
        return row.charged_seconds

    def mean_seconds(own: Sequence[Row]) -> float:
        return shifted_geometric_mean(list(map(charged, own)), shift)

    outcomes, excesses = [row.outcome for row in rows], [row.excess for row in rows]
    wrong = sum(outcome.status == "wrong" for outcome in outcomes)
    by_seed = list(map(mean_seconds, grouped(rows, lambda row: row.run.seed).values()))
    separators = sorted({name for outcome in outcomes for name in outcome.cuts})
    return Standing(
        rows[0].run.contender,
        runs=len(rows),
        solved=sum(outcome.solved for outcome in outcomes),
        claimed=sum(outcome.status == "claimed" for outcome in outcomes),
        wrong=wrong,
        failed=sum(outcome.failed for outcome in outcomes) - wrong,
        seconds=mean_seconds(rows),
        excess=_of_all(max, excesses),
        megabytes=_of_any(max, [outcome.megabytes for outcome in outcomes]),
        seconds_to_best=_of_all(fmean, [outcome.seconds_to_best for outcome in outcomes]),
        primal_integral=_of_all(fmean, [row.primal_integral for row in rows]),
        is_heuristic=is_heuristic,
        least_seconds=min(by_seed),
        most_seconds=max(by_seed),
        mean_excess=_of_all(fmean, excesses),
        root_gap=_of_any(fmean, [row.root_gap for row in rows]),
        nodes=_of_any(
            lambda counts: shifted_geometric_mean(counts, NODE_SHIFT), [o.nodes for o in outcomes]
        ),
        cuts={name: fmean(o.cuts[name] for o in outcomes if name in o.cuts) for name in separators},
        processor_seconds=_of_any(fmean, [outcome.processor_seconds for outcome in outcomes]),
    )


def standings(rows: Sequence[Row], shift: float) -> list[Standing]:
    """Each contender's: by most solved and then by time, and last the heuristics, by excess."""

    def rank(one: Standing) -> tuple[float, ...]:
        excess = math.inf if one.mean_excess is None else round(one.mean_excess, 6)
        first = excess if one.is_heuristic else -one.solved
        return one.is_heuristic, first, one.seconds, one.wrong, one.failed

    apart = heuristics(rows)
    found = (standing(own, shift, one in apart) for one, own in by_contender(rows).items())
    return sorted(found, key=rank)


def paired_test(
    first: Sequence[Row], second: Sequence[Row], cost: Callable[[Row], float]
) -> PairedTest:
    """Compare two contenders' costs on the runs that both made.

    The seeds of one instance are not independent evidence about others, so their costs are
    averaged. With few instances each seed is a pair, and the test speaks of those instances alone.
    """
    from scipy.stats import wilcoxon  # slow to import

    theirs = {(row.run.task.name, row.run.seed): cost(row) for row in second}
    shared = [row for row in first if (row.run.task.name, row.run.seed) in theirs]
    groups = list(grouped(shared, lambda row: row.run.task.name).values())
    if len(groups) < _FEWEST_INSTANCES:
        groups = [[row] for row in shared]
    means = (
        fmean(cost(row) - theirs[row.run.task.name, row.run.seed] for row in own) for own in groups
    )
    differences = [mean for mean in means if abs(mean) > TOLERANCE]
    better = sum(difference < 0 for difference in differences)
    p = float(wilcoxon(differences).pvalue) if differences else 1.0
    return PairedTest(len(groups), better, len(differences) - better, p)


def performance_ratios(rows: Sequence[Row]) -> dict[Contender, Floats]:
    """Dolan and Moré's ratios, sorted: each time over the best for that instance and seed.

    An unsolved run's ratio is infinite.
    """
    ratios = defaultdict(list)
    for race in grouped(rows, lambda row: (row.run.task.name, row.run.seed)).values():
        best = min((row.charged_seconds for row in race if row.outcome.solved), default=math.inf)
        for row in race:
            ratio = row.charged_seconds / best if row.outcome.solved else math.inf
            ratios[row.run.contender].append(ratio)
    return {contender: np.sort(own) for contender, own in ratios.items()}


def mean_gap(rows: Sequence[Row], times: Floats) -> Floats:
    """The mean proved gap at each time. A run counts as 1 until it has a gap, and if it failed."""
    gaps = np.ones((len(rows), len(times)))
    for gap, row in zip(gaps, rows, strict=True):
        if not row.outcome.failed:
            for seconds, reached in row.outcome.trace:
                gap[times >= seconds] = min(reached, 1.0)
        if row.outcome.solved:  # a QP solver says so without giving a bound
            gap[times >= row.charged_seconds] = row.outcome.gap or 0.0
    return np.asarray(gaps.mean(axis=0))


def mean_primal_gap(rows: Sequence[Row], times: Floats) -> Floats:
    """The mean primal gap at each time. A run counts as 1 until it has a solution."""
    gaps = np.ones((len(rows), len(times)))
    for gap, row in zip(gaps, rows, strict=True):
        for seconds, reached in row.primal_gaps:
            gap[times >= seconds] = reached
    return np.asarray(gaps.mean(axis=0))


def _of_any(
    summary: Callable[[list[float]], float], values: Sequence[float | None]
) -> float | None:
    known = [value for value in values if value is not None]
    return summary(known) if known else None


def _of_all(
    summary: Callable[[list[float]], float], values: Sequence[float | None]
) -> float | None:
    """A summary that left out the runs with nothing to show would flatter."""
    return None if None in values else _of_any(summary, values)
