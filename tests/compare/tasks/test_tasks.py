"""Each kind of task on real solvers. To save start-up time, runs stay in this process."""

from dataclasses import replace

import networkx as nx
import pytest
from compare_support import run_in_this_process

from support import SMALL, allowed_trees, clarabel_value, observations, path_tree, small_problem
from treegames import PaperSettings, Problem, learn
from treegames.compare import (
    Campaign,
    FixedTree,
    Grid,
    Learning,
    Limits,
    LocalSubproblems,
    Separability,
    Subproblem,
    run_campaign,
    suite_tasks,
)
from treegames.compare.tasks.suites import SUITES
from treegames.instances import save_instance
from treegames.reductions import reduce_graph

CASE = SMALL["binary"]


@pytest.fixture
def compare(monkeypatch, tmp_path):
    run_in_this_process(monkeypatch)

    def compare(tasks, limits=None, **axes):
        campaign = Campaign(tasks=tasks, grids=[Grid(**axes)], limits=limits or Limits())
        return [row.outcome for row in run_campaign(campaign, tmp_path).rows]

    return compare


def test_a_mip_row_holds_its_bounds_its_size_and_both_times(compare):
    task = Learning("binary", small_problem("binary"))
    outcomes = compare([task], methods=["mip"], solvers=["highs"], starts=["warm", "cold"])
    assert task.optimum() == pytest.approx(CASE["objective"])
    for outcome in outcomes:
        assert outcome.status == "optimal"
        assert outcome.objective == pytest.approx(CASE["objective"])
        assert 0 < outcome.root_bound <= outcome.bound + 1e-9
        assert outcome.nodes is not None and outcome.cuts["perspective"] > 0
        assert outcome.processor_seconds > 0
        assert min(outcome.variables, outcome.constraints, outcome.nonzeros) > 6
        assert 0 < outcome.build_seconds < outcome.seconds
        assert outcome.trace[-1] == (outcome.seconds, outcome.gap)
        assert {"highs", "pyomo", "python"} <= outcome.versions.keys()


def test_a_method_is_credited_with_its_own_bound_only(compare):
    problem = small_problem("binary")
    methods = ["paper", "chow-liu", "enumerate"]
    paper, chow_liu, listed = compare(
        [Learning("binary", problem)], methods=methods, parameters={"max_rounds": [1]}
    )
    result = learn(problem, method="paper", paper=PaperSettings(max_rounds=1))
    assert paper.bound == pytest.approx(result.details["phase1_bound"])
    assert paper.bound < result.lower_bound
    assert paper.trace[-1][1] == min(gap for _, gap in paper.trace)
    assert (chow_liu.status, chow_liu.bound, chow_liu.trace) == ("feasible", None, ())
    assert (listed.status, listed.bound) == ("optimal", pytest.approx(CASE["objective"]))


def test_a_method_may_return_edges_or_a_game(compare):
    problem = small_problem("binary")
    names = ["star", "named_star", "bare_game", "cyclic", "forgetful"]
    star, named, game, cyclic, nothing = compare(
        [Learning("binary", problem)], methods=[f"compare_support:{name}" for name in names]
    )
    fitted = clarabel_value(problem, [(0, 1), (0, 2), (0, 3)])
    assert [star.objective, named.objective] == pytest.approx([fitted] * 2)
    assert star.tree == named.tree == (("p0", "p1"), ("p0", "p2"), ("p0", "p3"))
    assert star.incumbents == ((star.seconds, star.objective),)
    assert (game.status, game.objective) == ("feasible", pytest.approx(2.5))
    assert (cyclic.status, nothing.status) == ("wrong", "error")
    assert "cycle" in cyclic.message
    assert "list of edges, not NoneType" in nothing.message


def test_ones_own_formulation_and_separator_compete(compare):
    # Three players agree and the fourth is noise, so a triangle is better than any tree.
    rows = [[vote, vote, vote, noise] for vote in (0, 1) for noise in (0, 1)]
    problem = Problem(observations(rows, [2] * 4))
    optimum = min(clarabel_value(problem, tree) for tree in allowed_trees(problem))
    alone, separated = compare(
        [Learning("triangle", problem, known_optimum=optimum)],
        methods=["mip"],
        solvers=["gurobi"],
        formulations=["compare_support:without_subtours"],
        separators=["none", "compare_support:cycles"],
        starts=["cold"],
    )
    assert (alone.status, alone.message) == ("error", "the model's optimum is not an allowed tree")
    assert (separated.status, separated.objective) == ("optimal", pytest.approx(optimum))
    assert alone.cuts == {} and separated.cuts["compare_support:cycles"] >= 1


def test_a_formulation_that_cuts_off_the_optimum_is_wrong(compare):
    task = Learning("binary", small_problem("binary"), known_optimum=CASE["objective"])
    axes = {"solvers": ["highs"], "formulations": ["compare_support:only_stars"]}
    (outcome,) = compare([task], methods=["mip"], starts=["cold"], **axes)
    assert outcome.status == "wrong"
    assert "is optimal, but the known optimum is" in outcome.message


def test_ones_own_methods_and_formulations_decide_separability(compare):
    graphs = {"yes": nx.cycle_graph(4), "no": nx.star_graph(3), "unknown": nx.star_graph(4)}
    answers = {"yes": True, "no": False, "unknown": None}
    tasks = [Separability(key, reduce_graph(graphs[key], 2), answers[key]) for key in graphs]
    names = [f"compare_support:{name}" for name in ("on_the_graph", "always_no", "any_path")]
    assert [one.status for one in compare(tasks, methods=names)] == [
        *("separable", "wrong", "separable"),
        *("inseparable", "inseparable", "wrong"),
        *("claimed", "claimed", "wrong"),
    ]
    models = ["compare_support:flow_on_the_graph"]
    alone = compare(tasks, formulations=models, solvers=["highs"])
    assert [one.status for one in alone] == ["separable", "inseparable", "claimed"]
    beside_ours = compare(tasks[2:], formulations=["separability", *models], solvers=["highs"])
    assert [one.status for one in beside_ours] == ["inseparable"] * 2


def test_ones_own_methods_and_formulations_fit_a_fixed_tree(compare):
    tasks = [FixedTree("path", small_problem("binary"), path_tree(4))]
    fitted, zero = compare(tasks, methods=["compare_support:refit", "compare_support:no_fit"])
    _, model = compare(tasks, formulations=["compare_support:plain_qp"], solvers=["highs"])
    assert [one.status for one in (fitted, zero, model)] == ["optimal", "feasible", "optimal"]
    assert [fitted.objective, model.objective] == pytest.approx([CASE["path_objective"]] * 2)


def test_in_a_mixed_campaign_ones_own_method_gets_only_the_learning_tasks():
    tasks = [*suite_tasks("quick")[:1], *suite_tasks("hardness")[:1]]
    runs = Campaign(tasks=tasks, grids=[Grid(methods=["compare_support:star", "milp"])]).runs()
    assert {(run.task.kind, run.contender.method) for run in runs} == {
        ("learning", "compare_support:star"),
        ("separability", "milp"),
    }


def test_both_separability_models_are_those_that_export_writes(compare, run, tmp_path):
    task = Separability("path", reduce_graph(nx.cycle_graph(5), 2))
    save_instance(task.instance, tmp_path / "cycle.json")
    names = ["separability", "separability-presolved"]
    outcomes = compare([task], solvers=["highs"], formulations=names)
    for name, outcome in zip(names, outcomes, strict=True):
        options = ["--formulation", name, "-o", tmp_path / "model.mps", "--json"]
        assert outcome.variables == run("export", tmp_path / "cycle.json", *options).json["columns"]
        assert (outcome.status, len(outcome.tree)) == ("separable", 4)
    assert outcomes[0].variables > 2 * outcomes[1].variables


def test_every_solver_reaches_the_reference_values_of_the_convex_tasks(compare):
    problem = small_problem("binary")
    tasks = [
        FixedTree("path", problem, path_tree(4)),
        LocalSubproblems("star", problem, [Subproblem(0, (1, 2))]),
    ]
    expected = [CASE["path_objective"], CASE["local_player0_neighbours_1_2"]]
    assert [task.optimum() for task in tasks] == pytest.approx(expected)
    outcomes = compare(tasks)
    assert [outcome.status for outcome in outcomes] == ["optimal"] * 8
    assert [outcome.objective for outcome in outcomes] == pytest.approx(
        [value for value in expected for _ in range(4)], rel=1e-4
    )


def test_solvers_that_cannot_take_part_get_rows_that_say_why(compare, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    solvers = ["gurobi", "ipopt", "higs", "highs"]
    large = suite_tasks("fixed-tree")[1]
    licence, missing, misspelt, option = compare(
        [large], solvers=solvers, options={"highs": [{"presolv": "off"}]}
    )
    assert licence.status == "licence_limit" or licence.solved  # under a full licence
    assert licence.variables > 200
    assert (missing.status, misspelt.status) == ("missing_solver", "missing_solver")
    assert "did you mean highs" in misspelt.message
    assert option.status == "error"
    assert "presolv" in option.message


def test_a_solver_of_pyomos_legacy_interface_competes(compare):
    task = Learning("binary", small_problem("binary"))
    (outcome,) = compare([task], methods=["mip"], solvers=["appsi_highs"], formulations=["cuts"])
    assert outcome.status == "optimal"
    assert outcome.objective == pytest.approx(CASE["objective"])


def test_an_answer_that_comes_late_is_not_solved(compare):
    task = FixedTree("path", small_problem("binary"), path_tree(4))
    outcomes = compare([task], Limits(seconds=1e-9), solvers=["native", "highs"])
    assert [outcome.status for outcome in outcomes] == ["time_limit"] * 2


def test_hardness_answers_are_held_against_the_known_ones(compare):
    tasks = suite_tasks("hardness")
    yes, no = (next(task for task in tasks if task.answer is answer) for answer in (True, False))
    mislabelled = replace(no, name="mislabelled", answer=True)
    outcomes = compare([yes, no, mislabelled], solvers=["highs"])
    assert [outcome.status for outcome in outcomes] == ["separable", "inseparable", "wrong"]


def test_agms_models_agree_with_its_compiled_solvers(compare):
    smallest = [task for task in suite_tasks("agm") if task.name == "chains-2x4"]
    outcomes = compare(smallest, solvers=["native", "highs"])
    assert [outcome.status for outcome in outcomes] == ["optimal"] * 4
    for native, highs in (outcomes[:2], outcomes[2:]):
        assert native.objective == pytest.approx(highs.objective, rel=2e-4)


@pytest.mark.parametrize("name", [*SUITES, "quick", "exact", "hardness"])
def test_a_suite_is_the_same_every_time(name, run):
    first, second = ([task.checksum for task in suite_tasks(name)] for _ in range(2))
    assert first == second
    assert len(set(first)) == len(first) >= 4
    assert name in run("compare", "--help").out
