"""Section 4.1: how often the true chain of six players is recovered."""

from itertools import product

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from runs import (
    CHOW_LIU,
    EXACT,
    METHODS,
    PAPER,
    SCALED,
    SHARED,
    STRUCTURED,
    Study,
    print_table,
    solve,
)

from treegames import Problem
from treegames.instances import generate_synthetic
from treegames.report.figures import house_style, save_figure

SAMPLES = (30, 100, 300, 1000)
C_VALUES = (10, 100, 1000)
PAPERS_SAMPLES, PAPERS_C, PAPERS_CONTEXT, NARROW_CONTEXT = 100, 10, 10, 2
EDGES = 5


def is_affordable(method: str, samples: int, C: float) -> bool:
    """The slow methods run on part of the grid, unless the whole is asked for."""
    if method in (SHARED, SCALED, STRUCTURED):
        return (samples, C) == (PAPERS_SAMPLES, PAPERS_C)
    return samples < 1000 or method in (EXACT, CHOW_LIU)


def true_edges_found(method: str, samples: int, C: float, context_range: float, seed: int) -> int:
    """How many of the chain's edges one method finds in one draw of the paper's recipe."""
    made = generate_synthetic(EDGES + 1, samples, "chain", seed, context_range=context_range)
    return len(set(solve(method, Problem(made.data, C)).game.tree) & set(made.game.tree))


def over_seeds(study: Study, *setting: object) -> np.ndarray:
    """`true_edges_found` for each seed."""
    name = "synthetic " + " ".join(map(str, setting))
    return np.array(
        [
            study.once(f"{name} {seed}", true_edges_found, *setting, seed)
            for seed in range(study.seeds)
        ]
    )


def cell(edges: np.ndarray | None) -> str:
    """The share of seeds with the whole chain, and the mean number of true edges."""
    return "–" if edges is None else f"{np.mean(edges == EDGES):.0%} ({edges.mean():.1f})"


def recovery(study: Study) -> None:
    """Print the recovery rates, and plot them."""
    settings = list(product(SAMPLES, C_VALUES))
    found = {
        (method, *setting): over_seeds(study, method, *setting, PAPERS_CONTEXT)
        for setting, method in product(settings, METHODS)
        if study.full or is_affordable(method, *setting)
    }
    print_table(
        f"Chains recovered in {study.seeds} seeds (mean true edges of {EDGES})",
        ("samples drawn", "C", *METHODS),
        ((*s, *(cell(found.get((method, *s))) for method in METHODS)) for s in settings),
    )
    quick = (PAPER, EXACT, CHOW_LIU)
    print_table(
        f"The same with {PAPERS_SAMPLES} samples, and contexts within ±{NARROW_CONTEXT}",
        ("C", *quick),
        (
            (C, *(cell(over_seeds(study, m, PAPERS_SAMPLES, C, NARROW_CONTEXT)) for m in quick))
            for C in C_VALUES
        ),
    )
    save_figure(plot_rates(found), study.folder / "recovery.svg")


def plot_rates(found: dict[tuple[str, int, int], np.ndarray]) -> Figure:
    """Recovery against the sample size, with one panel for each C."""
    with house_style():
        figure = Figure((9, 3.3))
        for axes, C in zip(figure.subplots(1, len(C_VALUES), sharey=True), C_VALUES, strict=True):
            for method, marker in zip(METHODS, "ov^sDx", strict=True):
                sizes = [samples for samples in SAMPLES if (method, samples, C) in found]
                rates = [np.mean(found[method, samples, C] == EDGES) for samples in sizes]
                axes.plot(sizes, rates, marker=marker, markersize=4, label=method)
            axes.set(xscale="log", xlabel="samples drawn", title=f"C = {C}", ylim=(-0.03, 1))
            axes.set_xticks(SAMPLES, list(map(str, SAMPLES)))
            axes.minorticks_off()
            axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        figure.axes[0].set_ylabel("chains recovered")
        figure.legend(handles=figure.axes[0].lines, loc="outside lower center", ncols=3)
    return figure
