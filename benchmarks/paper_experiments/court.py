"""Section 4.2: seven justices in 2013, read as the Court's term and as the calendar year."""

from itertools import product
from typing import Any

import networkx as nx
from runs import METHODS, STRUCTURED, Study, objective_text, print_table, solve

from treegames import Problem
from treegames.instances import read
from treegames.report import plot_tree

DATABASE = "court/SCDB_2023_01_justiceCentered_Citation.csv.zip"
JUSTICES = ("Alito", "Breyer", "Ginsburg", "Kennedy", "Roberts", "Scalia", "Thomas")
LIBERALS, MODERATE, CONSERVATIVES = "BG", "K", "ARST"  # as the paper describes them
READINGS = {"term": {"term": 2013}, "year": {"since": "2013-01-01", "until": "2013-12-31"}}


def follows_ideology(edges: list[str]) -> bool:
    """Whether each wing hangs together, and the moderate stands between the wings."""
    tree = nx.Graph(tuple(edge) for edge in edges)
    tree.remove_node(MODERATE)
    wings = {frozenset(LIBERALS), frozenset(CONSERVATIVES)}
    return set(map(frozenset, nx.connected_components(tree))) == wings


def run(study: Study, problem: Problem, method: str, name: str) -> dict[str, Any]:
    """Learn one tree, draw it, and keep its edges by the justices' initials."""
    result = solve(method, problem, study.time_limit if method == STRUCTURED else None)
    plot_tree(result, study.folder / f"{name}.svg")
    signs = {
        JUSTICES[i][0] + JUSTICES[j][0]: edge.sign
        for (i, j), edge in zip(result.game.tree, result.game.interactions(), strict=True)
    }
    summary = {"objective": result.objective, "status": result.status, "gap": result.gap}
    return summary | {"method": method, "signs": signs}


def trees(study: Study) -> None:
    """Print each method's tree."""
    rows = []
    for reading, dates in READINGS.items():
        data = read(
            study.data / DATABASE, players=JUSTICES, absent="drop", drop_unanimous=True, **dates
        )
        for attractive, method in product((False, True), METHODS):
            name = f"court {reading} {'attractive' if attractive else 'free'} {method}"
            found = study.once(name, run, study, Problem(data, attractive=attractive), method, name)
            edges = (f"{a}{'0+−'[sign]}{b}" for (a, b), sign in found["signs"].items())
            rows.append(
                (
                    f"{reading} ({data.n_rows} cases)",
                    "yes" if attractive else "no",
                    method,
                    objective_text(found),
                    " ".join(edges),
                    "yes" if follows_ideology(found["signs"]) else "no",
                )
            )
    print_table(
        "The Supreme Court (+ agreement, − opposition, 0 no strength)",
        ("2013 as", "attractive", "method", "objective", "edges", "Kennedy between the wings"),
        rows,
    )
