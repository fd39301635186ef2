"""The tables of a comparison, as text cells that every output format shares."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import TypeAlias

from treegames.compare.checking import Row
from treegames.compare.contenders import Contender
from treegames.compare.measurement import TOLERANCE
from treegames.compare.output import statistics
from treegames.compare.output.statistics import Standing, by_contender, grouped, standing
from treegames.result import OPTIMAL_GAP, optimality

_Rows: TypeAlias = dict[Contender, list[Row]]

_MOST_INSTANCES_ACROSS = 8
_MOST_PAIRED = 5  # contenders; with more, each is tested against the first alone
_EXPLAINED = {
    "claimed": "Claimed counts the runs that said optimal, or no, where nothing proves it.",
    "by seed": "By seed gives the range of that mean.",
    "root gap": "The root gap is a mean, against the best known objective, over the runs that have "
    "a bound before branching; their count follows if some have none.",
    "nodes": f"Nodes are geometric means with a shift of {statistics.NODE_SHIFT}. Cuts are means, "
    "without the solver's own.",
    "CPU s": "CPU s is the mean processor time.",
    "excess": "Excess is the furthest that an objective was above the best known; it is blank "
    "if a run had no solution, or nothing but itself to be measured by.",
    "at best": "At best counts the runs that reached the best known objective.",
    "to best": "To best is the mean of the seconds until a run had its final objective.",
    "primal integral": "The primal integral, also a mean, sums the gap to the best known "
    "objective over the time limit.",
}


@dataclass(frozen=True)
class Table:
    """Plain text cells. `align` has one letter a column: l or r."""

    title: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str


def figures(value: float | None) -> str:
    """Three significant figures, without an exponent."""
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 99.95 else f"{value:#.3g}" if value >= 1e-3 else f"{value:f}"


def _shown(value: float | None, spec: str) -> str:
    return "" if value is None else format(value, spec)


def solved_in_words(rows: Sequence[Row]) -> str:
    """The word "solved", or such as "within 5%" if the runs had only to come that near."""
    gap = max((row.run.limits.gap for row in rows if row.outcome.objective is not None), default=0)
    return optimality(gap) if gap > OPTIMAL_GAP else "solved"


def tables_of(rows: Sequence[Row], shift: float) -> Iterator[Table]:
    """All tables for one kind of task: those of the solvers, and then those of the heuristics."""
    ranked, own = statistics.standings(rows, shift), by_contender(rows)
    title, has_seeds = rows[0].run.task.title, len({row.run.seed for row in rows}) > 1
    if solvers := [one for one in ranked if not one.is_heuristic]:
        theirs = {one.contender: own[one.contender] for one in solvers}
        solved = solved_in_words(rows)
        yield _summary_table(f"{title}: summary", solvers, theirs, shift, has_seeds)
        caption = f"Seconds until {solved}, or else how far the run came."
        yield _instance_table(f"{title}: by instance", caption, theirs, _time_cell)
        yield _work_table(f"{title}: work by instance", theirs)
        if has_seeds and len(solvers) > 1:
            measure = f"the logarithm of the charged seconds, shifted by {shift:g} s"
            yield _paired_table(
                title, measure, theirs, lambda row: math.log(row.charged_seconds + shift)
            )
    if heuristics := [one for one in ranked if one.is_heuristic]:
        theirs, title = {one.contender: own[one.contender] for one in heuristics}, "Heuristics"
        yield _heuristics_table(f"{title}: summary", heuristics, theirs, shift, has_seeds)
        caption = "The excess over the best known objective."
        yield _instance_table(f"{title}: by instance", caption, theirs, _excess_cell)
        if has_seeds and len(heuristics) > 1:
            yield _paired_table(title, "the final primal gap", theirs, _final_gap)


def _final_gap(row: Row) -> float:
    return row.primal_gaps[-1][1] if row.primal_gaps else 1.0


def _summary_table(
    title: str, ranked: list[Standing], own: _Rows, shift: float, has_seeds: bool
) -> Table:
    rows, quickest = own[ranked[0].contender], min(one.seconds for one in ranked)
    separators = sorted({name for one in ranked for name in one.cuts})
    lines = [
        {
            "contender": one.contender.label,
            solved_in_words(rows): f"{one.solved}/{one.runs}",
            "claimed": str(one.claimed) * any(other.claimed for other in ranked),
            "wrong": str(one.wrong),
            "failed": str(one.failed),
            "seconds": figures(one.seconds),
            "by seed": _range(figures, one.least_seconds, one.most_seconds) * has_seeds,
            "relative": figures(one.seconds / quickest),
            **_work(one, own[one.contender], separators),
            "excess": _percent(one.excess),
            "peak MB": figures(one.megabytes),
        }
        for one in ranked
    ]
    caption = (
        f"Seconds are geometric means with a shift of {shift:g} s, of building and solving "
        f"together. A run that is unsolved, wrong or failed is charged the limit of "
        f"{rows[0].run.limits.seconds:g} s."
    )
    return _table(title, caption, lines, explained=True)


def _heuristics_table(
    title: str, ranked: list[Standing], own: _Rows, shift: float, has_seeds: bool
) -> Table:
    lines = []
    for one in ranked:
        rows = own[one.contender]
        seeds = grouped(rows, lambda row: row.run.seed).values()
        means = [standing(seeded, shift).mean_excess or 0.0 for seeded in seeds]
        has_spread = has_seeds and one.mean_excess is not None
        lines.append(
            {
                "contender": one.contender.label,
                "at best": f"{sum(_final_gap(row) <= TOLERANCE for row in rows)}/{one.runs}",
                "wrong": str(one.wrong),
                "failed": str(one.failed),
                "mean excess": _percent(one.mean_excess),
                "by seed": _range(_percent, min(means), max(means)) * has_spread,
                "excess": _percent(one.excess),
                "seconds": figures(one.seconds),
                "to best": figures(one.seconds_to_best),
                "primal integral": figures(one.primal_integral),
                "CPU s": figures(one.processor_seconds),
                "peak MB": figures(one.megabytes),
            }
        )
    caption = f"Seconds are geometric means of the time taken, with a shift of {shift:g} s."
    return _table(title, caption, lines, explained=True)


def _work(one: Standing, rows: Sequence[Row], separators: Sequence[str]) -> dict[str, str]:
    rooted = sum(row.root_gap is not None for row in rows)
    return {
        "root gap": _percent(one.root_gap) + f" ({rooted})" * (0 < rooted < len(rows)),
        "nodes": _shown(one.nodes, ",.0f"),
        **{f"{name} cuts": _shown(one.cuts.get(name), ",.0f") for name in separators},
        "CPU s": figures(one.processor_seconds),
    }


def _work_table(title: str, own: _Rows) -> Table:
    rows = [row for theirs in own.values() for row in theirs]
    separators = sorted({name for row in rows for name in row.outcome.cuts})
    lines = [
        {
            "instance": name,
            "contender": contender.label,
            **_work(standing(runs, 0), runs, separators),
        }
        for name, on_it in grouped(rows, lambda row: row.run.task.name).items()
        for contender, runs in by_contender(on_it).items()
    ]
    return _table(title, "As in the summary, over the seeds of each instance.", lines, left=2)


def _paired_table(title: str, measure: str, own: _Rows, cost: Callable[[Row], float]) -> Table:
    lines, leader = [], next(iter(own))
    for first, second in combinations(own, 2):
        if len(own) <= _MOST_PAIRED or first == leader:
            test = statistics.paired_test(own[first], own[second], cost)
            counts = {name: str(vars(test)[name]) for name in ("pairs", "better", "worse")}
            lines.append({"first": first.label, "second": second.label, **counts})
            lines[-1]["p"] = f"{test.p:.2g}"
    caption = (
        f"Wilcoxon's two-sided signed-rank test on {measure}. A pair is an instance, averaged over "
        "its seeds, or with fewer than six instances a single run. Better and worse count the "
        "first contender's pairs. No p is adjusted for the number of tests."
    )
    return _table(f"{title}: paired tests", caption, lines, left=2)


def _table(
    title: str, caption: str, lines: list[dict[str, str]], left: int = 1, explained: bool = False
) -> Table:
    """Without the columns that no line fills. The first `left` of them hold names."""
    header = [name for name in lines[0] if any(line[name] for line in lines)]
    caption += "".join(
        f" {_EXPLAINED[name]}" for name in header if explained and name in _EXPLAINED
    )
    cells = [[line[name] for name in header] for line in lines]
    return Table(title, caption, header, cells, ("l" * left).ljust(len(header), "r"))


def _instance_table(
    title: str, caption: str, own: _Rows, cell: Callable[[list[Row]], str]
) -> Table:
    rows = [row for theirs in own.values() for row in theirs]
    names = list(grouped(rows, lambda row: row.run.task.name))
    lines = [["contender", *names]]
    for contender, theirs in own.items():
        runs = grouped(theirs, lambda row: row.run.task.name)
        lines.append([contender.label, *(cell(runs[n]) if n in runs else "" for n in names)])
    has_seeds = len({row.run.seed for row in rows}) > 1
    if len(names) * (1 + has_seeds) > _MOST_INSTANCES_ACROSS:
        lines[0][0] = "instance"
        lines = [list(column) for column in zip(*lines, strict=True)]
    caption += " Each is a mean over the seeds, with its range." * has_seeds
    return Table(title, caption, lines[0], lines[1:], "l".ljust(len(lines[0]), "r"))


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:z.2%}"


def _range(show: Callable[[float], str], least: float, most: float) -> str:
    return f"{show(least)}–{show(most)}"


def _spread(show: Callable[[float], str], mean: float, values: Sequence[float]) -> str:
    varies = show(min(values)) != show(max(values))
    return show(mean) + f" ({_range(show, min(values), max(values))})" * varies


def _time_cell(rows: list[Row]) -> str:
    one, gaps = standing(rows, 0), [row.outcome.gap for row in rows if row.outcome.gap is not None]
    if one.wrong:
        return "wrong"
    if one.solved == len(rows):
        return _spread(figures, one.seconds, (one.least_seconds, one.most_seconds))
    if one.solved:
        return f"{one.solved}/{len(rows)} {solved_in_words(rows)}"
    if one.claimed:
        return "claimed"
    if len(gaps) == len(rows):
        return f"gap {_spread(_percent, fmean(gaps), gaps)}"
    return "excess " * (one.excess is not None) + _excess_cell(rows)


def _excess_cell(rows: list[Row]) -> str:
    statuses = Counter(row.outcome.status for row in rows)
    excesses = [row.excess for row in rows if row.excess is not None]
    if len(excesses) == len(rows) and "wrong" not in statuses:
        return _spread(_percent, fmean(excesses), excesses)
    return "wrong" if "wrong" in statuses else statuses.most_common(1)[0][0].replace("_", " ")


def failure_table(rows: Sequence[Row]) -> Table:
    """Why runs failed. Runs of one contender that failed alike share a line."""
    alike = grouped(
        (row for row in rows if row.outcome.failed),
        lambda row: (row.outcome.status, row.run.contender.label, row.outcome.message),
    )
    lines = []
    for (status, label, message), own in alike.items():
        names = list(dict.fromkeys(row.run.task.name for row in own))
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        lines.append((status.replace("_", " "), label, ", ".join(names[:3]) + more, message))
    lines.sort(key=lambda line: line[0] != "wrong")
    return Table("Failures", "", ("status", "contender", "instances", "cause"), lines, "llll")


def run_table(rows: Sequence[Row]) -> Table:
    """A line for each run, without the columns that none of them fills."""
    lines = [
        {
            "instance": row.run.task.name,
            "contender": row.run.contender.label,
            "status": row.verdict.replace("_", " "),
            "seed": str(row.run.seed),
            "objective": _shown(row.outcome.objective, ".7g"),
            "bound": _shown(row.outcome.bound, ".7g"),
            "claimed bound": _shown(row.outcome.claimed_bound, ".7g"),
            "gap": _percent(row.outcome.gap),
            "excess": _percent(row.excess),
            "root bound": _shown(row.outcome.root_bound, ".7g"),
            "nodes": _shown(row.outcome.nodes, ","),
            "build s": figures(row.outcome.build_seconds),
            "solve s": figures(row.outcome.solve_seconds),
            "CPU s": figures(row.outcome.processor_seconds),
            "variables": _shown(row.outcome.variables, ","),
            "constraints": _shown(row.outcome.constraints, ","),
            "peak MB": figures(row.outcome.megabytes),
        }
        for row in rows
    ]
    return _table("All runs", "", lines, left=3)
