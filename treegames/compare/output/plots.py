"""Performance profiles, gaps over time and scaling, for the rows of one kind of task."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from treegames.compare.checking import Row
from treegames.compare.contenders import Contender
from treegames.compare.output import statistics
from treegames.compare.output.statistics import by_contender, grouped, standings
from treegames.core.arrays import Floats
from treegames.core.files import Json
from treegames.report.figures import MUTED, PALETTE, house_style, plain

_DASHES = ("-", "--", ":", "-.")
_PANELS_ACROSS = 3
_MARKERS = "osD^vP"
_SCALED = (("scaling", "seconds", "seconds"), ("memory", "megabytes", "peak MB"))
_PLAIN_NUMBERS = FuncFormatter(lambda value, _: f"{value:,.10g}")


@dataclass(frozen=True)
class Plot:
    """A figure, the stem of its file's name, and how to read it."""

    name: str
    title: str
    caption: str
    figure: Figure


class _Canvas:
    """Gives each contender the same look in every figure."""

    def __init__(self, contenders: Sequence[Contender]) -> None:
        self.styles: dict[Contender, dict[str, Any]] = {
            contender: {
                "color": PALETTE[place % len(PALETTE)],
                "linestyle": _DASHES[place // len(PALETTE) % len(_DASHES)],
                "marker": _MARKERS[place % len(_MARKERS)],
                "markersize": 5,
            }
            for place, contender in enumerate(contenders)
        }

    def new(self, shown: Iterable[Contender], panels: int = 1) -> tuple[Figure, list[Axes]]:
        styles = {one: style for one, style in self.styles.items() if one in shown}
        across = min(panels, _PANELS_ACROSS)
        down = math.ceil(panels / across)
        figure = Figure(figsize=(11, max(3.8, 0.21 * len(styles) + 0.4, 2.8 * down)))
        axes = [first := figure.add_subplot(down, across, 1)]
        axes += [figure.add_subplot(down, across, at + 1, sharey=first) for at in range(1, panels)]
        handles = [Line2D([], [], **style) for style in styles.values()]
        labels = [plain(contender.label) for contender in styles]
        figure.legend(handles, labels, loc="outside right upper", fontsize=9, handlelength=3)
        return figure, axes


def plots(rows: Sequence[Row], shift: float) -> list[Plot]:
    """Every plot that these rows can fill, with the contenders in the order of their standings."""
    canvas = _Canvas([standing.contender for standing in standings(rows, shift)])
    heuristics = statistics.heuristics(rows)
    solvers = [row for row in rows if row.run.contender not in heuristics]
    with house_style():
        return [
            *_profile(solvers, canvas),
            *_proved_gaps(solvers, canvas),
            *_primal_gaps(rows if heuristics else (), canvas),
            *_scaling(rows, heuristics, canvas),
        ]


def _profile(rows: Sequence[Row], canvas: _Canvas) -> Iterator[Plot]:
    ratios = statistics.performance_ratios(rows)
    finite = {contender: own[np.isfinite(own)] for contender, own in ratios.items()}
    if not any(map(len, finite.values())):
        return
    end = 2 * max(own.max(initial=1.0) for own in finite.values())
    figure, (axes,) = canvas.new(finite)
    for contender, own in finite.items():
        shares = np.array([*range(len(own) + 1), len(own)]) / len(ratios[contender])
        axes.step([1, *own, end], shares, where="post", markevery=[-2], **canvas.styles[contender])
    axes.set(xlabel="time as a multiple of the quickest", ylabel="runs solved")
    axes.set(xscale="log", xlim=(0.95, end), ylim=(-0.03, 1.03))
    _label_log_axis(axes.xaxis)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    caption = (
        "The share of runs that each contender solved within a multiple of the quickest time for "
        "the same instance and seed. Higher and further left is better."
    )
    yield Plot("profile", "Performance profile", caption, figure)


def _proved_gaps(rows: Sequence[Row], canvas: _Canvas) -> Iterator[Plot]:
    if moments := [seconds for row in rows for seconds, _ in row.outcome.trace if seconds > 0]:
        moments += [row.charged_seconds for row in rows if row.outcome.solved]
        caption = (
            "The gap between objective and bound, averaged over the runs, down to the target. A "
            "run counts as 100% until it has both, and throughout if it failed."
        )
        figure = _over_time(rows, moments, statistics.mean_gap, "mean proved gap", canvas)
        yield Plot("gap", "Gap over time", caption, figure)


def _primal_gaps(rows: Sequence[Row], canvas: _Canvas) -> Iterator[Plot]:
    if moments := [seconds for row in rows for seconds, _ in row.primal_gaps if seconds > 0]:
        caption = (
            "The gap between the objective and the best known one, averaged over the runs, down "
            "to the target. A run counts as 100% until it has a solution, and throughout if it "
            "failed."
        )
        figure = _over_time(rows, moments, statistics.mean_primal_gap, "mean primal gap", canvas)
        yield Plot("primal-gap", "Primal gap over time", caption, figure)


def _over_time(
    rows: Sequence[Row],
    moments: Sequence[float],
    mean: Callable[[Sequence[Row], Floats], Floats],
    label: str,
    canvas: _Canvas,
) -> Figure:
    times = np.geomspace(min(moments) / 1.5, max(moments) * 1.5, 400)
    floor, contenders = max(rows[0].run.limits.gap, 1e-6), by_contender(rows)
    figure, (axes,) = canvas.new(contenders)
    for contender, own in contenders.items():
        gaps = np.maximum(mean(own, times), floor)
        settled = int(np.argmax(gaps == gaps[-1]))
        axes.step(times, gaps, where="post", markevery=[settled], **canvas.styles[contender])
    axes.set(xlabel="seconds", ylabel=label, xscale="log", yscale="log")
    axes.set(xlim=(times[0], times[-1]), ylim=(floor / 1.5, 1.5))
    _label_log_axis(axes.xaxis)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda gap, _: f"{100 * gap:g}%"))
    return figure


def _scaling(rows: Sequence[Row], heuristics: set[Contender], canvas: _Canvas) -> Iterator[Plot]:
    usable = [row for row in rows if row.outcome.seconds and not row.outcome.failed]
    for dimension in rows[0].run.task.size:
        series = _series(usable, dimension)
        for name, measure, unit in _SCALED if series else ():
            shown = {row.run.contender for own in series.values() for row in own}
            figure, panels = canvas.new(shown, len(series))
            for axes, (label, kin) in zip(panels, series.items(), strict=True):
                for contender, own in by_contender(kin).items():
                    style = canvas.styles[contender]
                    _curve(axes, own, dimension, measure, style, contender not in heuristics)
                if measure == "seconds":
                    axes.axhline(rows[0].run.limits.seconds, color=MUTED, linewidth=0.8, zorder=1)
                axes.set(title=plain(label), ylabel=unit)
                _label_sizes(axes, dimension, sorted({row.run.task.size[dimension] for row in kin}))
            if measure == "seconds":  # the panels share this axis
                panels[0].set_yscale("log")
                _label_log_axis(panels[0].yaxis)
            else:
                panels[0].set_ylim(0, 1.05 * panels[0].get_ylim()[1])
            caption = (
                f"Each panel has the instances of one family that differ in {dimension} alone, by "
                "geometric means over the runs of each size. A hollow mark means that some run "
                "there ended unsolved; failed runs are left out."
            )
            caption += " The grey line is the time limit." * (measure == "seconds")
            title = f"{measure.capitalize()} against {dimension}"
            yield Plot(f"{name}-{dimension}", title, caption, figure)


def _series(rows: Sequence[Row], dimension: str) -> dict[str, list[Row]]:
    """By their label, the sets of rows in which this size changes and no other does."""

    def label(row: Row) -> str:
        task = row.run.task
        others = (f"{count:,} {name}" for name, count in task.size.items() if name != dimension)
        return ", ".join(filter(None, [task.family, *others]))

    groups = grouped(rows, label).items()
    return {key: own for key, own in groups if len({r.run.task.size[dimension] for r in own}) > 1}


def _curve(
    axes: Axes, rows: Sequence[Row], dimension: str, measure: str, style: Json, proves: bool
) -> None:
    usable = (row for row in rows if getattr(row.outcome, measure))
    groups = sorted(grouped(usable, lambda row: row.run.task.size[dimension]).items())
    sizes = np.array([size for size, _ in groups])
    means = np.array(
        [geometric_mean(getattr(r.outcome, measure) for r in own) for _, own in groups]
    )
    unsolved = np.array(
        [proves and not all(r.outcome.solved for r in own) for _, own in groups], bool
    )
    axes.plot(sizes, means, **style)
    hollow: Json = style | {"linestyle": "none", "markerfacecolor": "white"}
    axes.plot(sizes[unsolved], means[unsolved], **hollow)


def _label_sizes(axes: Axes, dimension: str, sizes: Sequence[int]) -> None:
    axes.set_xlabel(dimension)
    if sizes[-1] >= 10 * sizes[0]:
        axes.set_xscale("log")
        _label_log_axis(axes.xaxis)
    elif min(np.diff(sizes)) >= (sizes[-1] - sizes[0]) / 12:  # or else the labels collide
        axes.set_xticks(sizes)


def _label_log_axis(axis: Any) -> None:
    low, high = axis.get_view_interval()
    axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axis.set_major_formatter(_PLAIN_NUMBERS)
    axis.set_minor_formatter(NullFormatter())
