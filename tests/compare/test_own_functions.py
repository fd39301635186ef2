"""Users' own functions: as objects, and with bounds that are believed only when proved."""

from dataclasses import replace
from functools import partial

import pytest
from compare_support import run_in_this_process, star

from support import SMALL, small_problem
from treegames import Answer, Bound, InputError, Problem, learn
from treegames.compare import Campaign, Grid, Learning, Limits, run_campaign
from treegames.compare.tasks.files import library_task
from treegames.decomposition.pricing import EdgePrices, best_neighbourhood
from treegames.instances import library

OPTIMUM = SMALL["binary"]["objective"]
TASK = Learning("binary", small_problem("binary"))


@pytest.fixture
def compare(monkeypatch, tmp_path):
    run_in_this_process(monkeypatch)

    def compare(*methods, task=TASK, **limits):
        plan = Campaign(tasks=[task], grids=[Grid(methods=methods)], limits=Limits(**limits))
        return run_campaign(plan, tmp_path)

    return compare


def claiming(problem, seed, monitor, share=1.0):
    """Finds the optimum, and gives a share of its objective as the bound."""
    result = learn(problem, method="enumerate")
    monitor.report("boast", 0, result.objective, result.objective)
    return Answer(result.game, Bound(share * result.objective, "nothing"))


def test_a_bound_that_nothing_proves_is_only_claimed(compare):
    comparison = compare(claiming, partial(claiming, share=0.9))
    whole, part = comparison.records()
    assert [(one["status"], one["bound"], one["solved"]) for one in (whole, part)] == [
        ("claimed", None, False),
        ("feasible", None, False),
    ]
    assert [whole["claimed_bound"], part["claimed_bound"]] == pytest.approx(
        [OPTIMUM, 0.9 * OPTIMUM]
    )
    assert [row.outcome.trace for row in comparison.rows] == [(), ()]
    assert [(one["solved"], one["claimed"]) for one in comparison.summary()] == [(0, 1), (0, 0)]
    summary, by_instance, *_ = comparison.tables()
    assert "claimed" in summary.header and by_instance.rows[0][1] == "claimed"


def test_a_claim_stands_as_far_as_the_record_or_a_built_in_method_proves_it(compare):
    def outcomes(*rivals, **known):
        methods = claiming, partial(claiming, share=0.9), *rivals
        records = compare(*methods, task=replace(TASK, **known)).records()[:2]
        return [(one["status"], one["claimed_bound"] is None) for one in records]

    assert outcomes("exact") == [("optimal", True), ("feasible", True)]
    assert outcomes(known_optimum=OPTIMUM) == [("optimal", True), ("feasible", True)]
    assert outcomes(lower_bound=0.95 * OPTIMUM) == [("claimed", False), ("feasible", True)]
    assert outcomes(best_value=OPTIMUM) == [("claimed", False), ("feasible", False)]


def test_an_open_instance_brings_its_bound_and_not_its_best_value():
    entry = next(one for one in library.entries("open") if not one.recipe)
    assert library_task(entry).known_bound == entry.lower_bound < entry.objective


def test_a_certificate_is_replayed(compare, tmp_path):
    def certified(problem, seed, monitor, C=None):
        path = tmp_path / "proof.cert"
        other = problem if C is None else Problem(problem.data, C=C)
        learn(other, method="exact", certificate=path)
        return replace(claiming(problem, seed, monitor), certificate=path)

    (honest,) = compare(certified).records()
    assert (honest["status"], honest["bound"]) == ("optimal", pytest.approx(OPTIMUM, rel=1e-4))
    (borrowed,) = compare(partial(certified, C=1000)).records()
    assert borrowed["status"] == "wrong" and "other settings" in borrowed["message"]


def test_multipliers_prove_what_they_give_and_no_more(compare):
    def priced(problem, seed, monitor):
        return replace(claiming(problem, seed, monitor), prices=EdgePrices.zero(problem))

    def learned(problem, seed, monitor):
        return learn(problem, method="exact", relaxation="perspective")

    prices = EdgePrices.zero(TASK.problem)
    expected = sum(best_neighbourhood(TASK.problem, i, prices).price for i in range(4))
    (record,) = compare(priced).records()
    assert record["status"] == "claimed"
    assert record["bound"] == pytest.approx(expected * TASK.problem.margin**2, rel=1e-3)
    (record,) = compare(learned).records()
    assert record["bound"] == pytest.approx(learned(TASK.problem, 0, None).checkable_bound)


def test_a_loose_target_is_never_called_optimal(compare, tmp_path, monkeypatch):
    known = replace(TASK, known_optimum=OPTIMUM)
    comparison = compare(partial(claiming, share=0.9), task=known, gap=0.2)
    assert [(one["status"], one["solved"]) for one in comparison.records()] == [
        ("within 10%", True)
    ]
    monkeypatch.setattr("treegames.compare.output.plots.plots", lambda *_: [])  # they are slow
    comparison.save(tmp_path)
    for name in ("tables.md", "tables.tex", "report.html", "runs.csv"):
        text = (tmp_path / name).read_text()
        assert "within " in text and "optimal" not in text


def test_functions_of_one_name_stay_apart_and_their_rows_are_keyed_on_them(compare):
    def at(hub):
        return lambda problem, seed, monitor: star(problem, seed, monitor, hub)

    first, second = compare(at(0), at(1)).records()
    assert first["contender"] + "#2" == second["contender"]
    assert compare(at(1)).records()[0]["tree"] == second["tree"] != first["tree"]
    with pytest.raises(InputError, match="different functions that are named"):
        Campaign(tasks=[TASK], grids=[Grid(methods=[at(0)]), Grid(methods=[at(1)])]).runs()
    with pytest.raises(InputError, match="names and functions, not 3"):
        Grid(methods=[3])


def test_one_of_our_errors_keeps_the_traceback_through_a_users_function(compare, tmp_path):
    def misusing(problem, seed, monitor):
        return learn(problem, method="<nonesuch>")

    comparison = compare(misusing)
    (record,) = comparison.records()
    assert record["status"] == "error" and "in misusing" in record["traceback"]
    comparison.save(tmp_path)
    assert "method=&#34;&lt;nonesuch&gt;" in (tmp_path / "report.html").read_text()
