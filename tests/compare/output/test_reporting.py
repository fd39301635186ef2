import csv
import math
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
from compare_support import row, task
from scipy.stats import gmean

from treegames.compare import Comparison
from treegames.compare.checking import cross_check
from treegames.compare.output.plots import plots
from treegames.compare.output.statistics import (
    mean_gap,
    mean_primal_gap,
    performance_ratios,
    standings,
)

NASTY = '=<script>alert("$x_1$")</script> | 50% & \\Ωμέγα'


@pytest.fixture(scope="module")
def rows():
    small, large = task("small"), task(NASTY, players=6)
    solved = {"objective": 1.0, "bound": 1.0, "megabytes": 90.0}
    return cross_check(
        [
            row("quick", on=small, seconds=1.0, trace=((0.5, 0.2), (1.0, 0.0)), **solved),
            row("quick", on=large, seconds=8.0, trace=((8.0, 0.0),), **solved),
            row("slow", on=small, seconds=3.0, **solved),
            row("slow", "time_limit", large, seconds=100.4, objective=1.25, bound=1.0),
            row(NASTY, on=small, seconds=0.01, objective=2.0, trace=((0.01, 0.0),)),
            row(NASTY, "crash", large, message=NASTY),
        ]
    )


@pytest.fixture(scope="module")
def saved(rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    Comparison(rows, shift=10).save(folder)
    return folder


def test_failures_and_wrong_answers_are_charged_the_limit(rows):
    quick, slow, nasty = standings(rows, shift=10)
    assert quick.seconds == pytest.approx(gmean([11, 18]) - 10)
    assert slow.seconds == pytest.approx(gmean([13, 110]) - 10)
    assert nasty.seconds == pytest.approx(100)
    counts = [(one.solved, one.wrong, one.failed) for one in (quick, slow, nasty)]
    assert counts == [(2, 0, 0), (1, 0, 0), (0, 1, 1)]


def test_a_quick_wrong_answer_sets_no_pace(rows):
    ratios = [own.tolist() for own in performance_ratios(rows).values()]
    assert ratios == [[1, 1], [3, math.inf], [math.inf, math.inf]]


def test_the_mean_gap_is_a_step_function_that_ignores_wrong_claims(rows):
    times = np.array([0.1, 0.5, 2, 9])
    assert mean_gap(rows[:2], times) == pytest.approx([1, 0.6, 0.5, 0])
    assert mean_gap([row("qp", seconds=1.0)], times) == pytest.approx([1, 1, 0, 0])
    assert mean_gap(rows[4:], times) == pytest.approx([1, 1, 1, 1])


def test_the_table_by_instance_shows_a_time_a_gap_or_a_status(rows):
    summary, instances, _ = Comparison(rows, shift=10).tables()
    assert "shift of 10 s" in summary.caption
    assert "limit of 100 s" in summary.caption
    cells = [line[1:] for line in instances.rows]
    assert cells == [["1.00", "8.00"], ["3.00", "gap 20.00%"], ["wrong", "crash"]]
    wrong, crash = Comparison(rows, shift=10).failures()
    assert wrong.endswith("on small: claims that 2 is optimal, but quick reached 1")
    assert crash.startswith("Crash: ")


def test_a_contender_that_once_found_nothing_shows_no_excess():
    proved = row("exact", objective=1.0, bound=1.0, seconds=1.0)
    found, lost = row("mine", "feasible", objective=1.0), row("mine", "time_limit", seed=1)
    for own, shown in (([found], "0.00%"), ([found, lost], "")):
        summary, *_ = Comparison(cross_check([proved, *own]), shift=1).tables()
        assert summary.rows[1][summary.header.index("excess")] == shown


def test_a_scaling_line_joins_only_a_familys_instances_that_differ_in_one_size():
    sizes = [("a", 4, 20), ("a", 6, 20), ("a", 5, 30), ("a", 6, 40), ("b", 8, 20), (None, 7, 20)]
    tasks = [replace(task(f"{f}{n}x{m}", n, m), family=f) for f, n, m in sizes]
    rows = [row("a", on=one, seconds=1.0, megabytes=90.0) for one in tasks]
    drawn = {plot.name: plot.figure.axes for plot in plots(rows, shift=1.0)}
    for name, label, line in (
        ("players", "a, 20 rows", [4, 6]),
        ("rows", "a, 6 players", [20, 40]),
    ):
        (axes,) = drawn[f"memory-{name}"]
        assert axes.get_title("left") == drawn[f"scaling-{name}"][0].get_title("left") == label
        assert [list(one.get_xdata()) for one in axes.lines] == [line, []]


def column(table, name):
    return [line[table.header.index(name)] for line in table.rows]


def test_the_work_is_in_the_summary_and_by_instance():
    work = {"objective": 2.0, "bound": 2.0, "seconds": 1.0, "processor_seconds": 1.5}
    rows = [
        row("mip", root_bound=1.0, nodes=0, cuts={"subtour": 2}, **work),
        row("mip", on=task("other", 5), root_bound=1.8, nodes=150, cuts={"subtour": 6}, **work),
        row("mip", on=task("rootless", 6), **work),
    ]
    summary, _, by_instance = Comparison(cross_check(rows), shift=1).tables()
    names = ("root gap", "nodes", "subtour cuts", "CPU s")
    assert [column(summary, name) for name in names] == [["30.00% (2)"], ["30"], ["4"], ["1.50"]]
    assert column(by_instance, "root gap") == ["50.00%", "10.00%", ""]
    assert column(by_instance, "subtour cuts") == ["2", "6", ""]


def test_heuristics_stand_apart_and_are_charged_their_own_time():
    rows = cross_check(
        [
            row("exact", objective=1.0, bound=1.0, seconds=4.0, incumbents=((3.0, 1.0),)),
            row("search", "feasible", objective=1.25, seconds=2.0, incumbents=((1, 2), (2, 1.25))),
        ]
    )
    tables = {table.title: table for table in Comparison(rows, shift=1).tables()}
    assert column(tables["Learning: summary"], "contender") == ["exact"]
    shown = [column(tables["Heuristics: summary"], name) for name in ("seconds", "mean excess")]
    assert shown == [["2.00"], ["25.00%"]]
    assert mean_primal_gap(rows[1:], np.array([0.5, 1.5, 9])) == pytest.approx([1, 0.5, 0.2])
    lines = {plot.name: len(plot.figure.axes[0].lines) for plot in plots(rows, shift=1)}
    assert lines == {"profile": 1, "primal-gap": 2}


@pytest.mark.parametrize(("instances", "pairs"), [(7, 7), (3, 6)])
def test_several_seeds_give_a_spread_and_a_paired_test(instances, pairs):
    rows = [
        row(name, on=task(str(n), rows=20 + n), seed=seed, seconds=seconds + seed + n * slower)
        for n in range(instances)
        for seed in (0, 1)
        for name, seconds, slower in (("a", 1.0, 0), ("b", 3.0, 1))
    ]
    summary, by_instance, _, paired = Comparison(rows, shift=1).tables()
    assert column(summary, "by seed")[0] == "1.00–2.00"
    assert by_instance.rows[0][1] == "1.41 (1.00–2.00)"
    # If one side wins every pair, the exact two-sided p is 2 / 2^pairs.
    assert paired.rows == [["a", "b", str(pairs), str(pairs), "0", f"{2 / 2**pairs:.2g}"]]


def test_csv_keeps_names_from_running_as_formulas(saved):
    with (saved / "runs.csv").open(encoding="utf-8") as file:
        records = list(csv.DictReader(file))
    assert [record["instance"] for record in records[:2]] == ["small", f"'{NASTY}"]
    assert float(records[3]["gap"]) == 0.2


def test_markdown_renders_names_as_they_are(saved):
    from markdown_it import MarkdownIt

    tokens = MarkdownIt().enable("table").parse((saved / "tables.md").read_text(encoding="utf-8"))
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    assert sum([child.content for child in children] == [NASTY] for children in inline) == 8


def test_latex_leaves_no_special_character_of_a_name_active(saved):
    lines = (saved / "tables.tex").read_text(encoding="utf-8").splitlines()
    header = next(line for line in lines if line.startswith("contender & small"))
    assert re.findall(r"(?<!\\)[&%$_<>|]", header) == ["&", "&"]
    assert r"50\% \& \textbackslash{}Ωμέγα" in header


def test_the_page_stands_alone_and_keeps_names_as_text(saved):
    tags, links, texts = [], [], []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            links.extend(value for name, value in attributes if name.endswith(("href", "src")))

        def handle_data(self, data):
            texts.append((tags[-1] if tags else None, data))

    Page().feed((saved / "report.html").read_text(encoding="utf-8"))
    assert (tags.count("script"), tags.count("svg")) == (1, 4)
    assert all(link.startswith(("#", "data:")) for link in links)
    assert {("td", NASTY), ("th", NASTY), ("text", NASTY)} <= set(texts)
    drawn = sorted(path.stem for path in saved.glob("*.pdf"))
    assert drawn == [
        f"learning-{name}" for name in ("gap", "memory-players", "profile", "scaling-players")
    ]


def test_a_campaign_in_which_all_failed_still_gets_its_reports(tmp_path):
    rows = [row("a", "missing_solver"), row("a", "missing_solver", task("other", players=5))]
    Comparison(rows, shift=0).save(tmp_path)
    assert "missing solver" in (tmp_path / "report.html").read_text(encoding="utf-8")
