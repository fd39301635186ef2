import itertools
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import mutual_info_score

from support import (
    REAL,
    SMALL,
    allowed_trees,
    clarabel_value,
    observations,
    path_tree,
    random_problem,
    real_problem,
    small_problem,
    spectrum_votes,
    with_side_constraints,
)
from treegames import Context, EdgeRules, InputError, PaperSettings, Problem, learn, objective
from treegames.core.arrays import as_tree, neighbourhoods
from treegames.decomposition.baselines.chow_liu import chow_liu_tree
from treegames.decomposition.fitting.subproblems import NativeSubproblems
from treegames.decomposition.paper import run_algorithm_1

TIGHT = PaperSettings(admm_tolerance=1e-8)


def named(problem, tree):
    return [(problem.data.players[i], problem.data.players[j]) for i, j in tree]


def phase1_value(problem, tree):
    native, around = NativeSubproblems(problem), neighbourhoods(problem.n_players, tree)
    return sum(native.scores(player, [chosen])[0] for player, chosen in enumerate(around))


@pytest.mark.parametrize("name", SMALL)
def test_tight_admm_reaches_the_fixed_tree_value(name):
    problem = small_problem(name)
    tree = named(problem, path_tree(problem.n_players))
    result = learn(problem, method="paper", tree=tree, paper=TIGHT)
    assert result.objective == pytest.approx(SMALL[name]["path_objective"], rel=1e-6)
    assert result.details["phase2_ended_by"] == "admm_tolerance"
    assert 0 <= result.details["phase2_excess"] <= 1e-6


def test_the_papers_rule_stops_above_the_trees_optimum_and_says_how_far():
    problem = small_problem("missing")
    answer = run_algorithm_1(problem)
    value, least = objective(problem, answer.game), clarabel_value(problem, answer.game.tree)
    assert answer.details["phase2_ended_by"] == "epsilon"
    assert answer.details["tree_objective"] == pytest.approx(least)
    assert answer.details["phase2_excess"] == pytest.approx(value / least - 1, rel=1e-4)
    assert answer.details["phase2_excess"] > 1e-3
    for tree in (answer.game.edges, answer.game.tree):
        assert objective(problem, run_algorithm_1(problem, tree=tree).game) == value


@pytest.mark.parametrize("seed", range(6))
def test_only_the_milp_keeps_side_constraints(seed):
    problem = with_side_constraints(random_problem(seed, players=5), seed)
    answer = run_algorithm_1(problem, PaperSettings(phase1="milp"))
    trees = allowed_trees(problem)
    assert answer.game.tree in trees
    best = min(phase1_value(problem, tree) for tree in trees)
    assert answer.details["phase1_value"] == pytest.approx(best)
    with pytest.raises(InputError, match="dual decomposition cannot keep"):
        run_algorithm_1(problem)


@pytest.mark.parametrize("name", ["court-2013", "senate-30"])
@pytest.mark.slow
def test_tight_admm_on_real_votes(name):
    problem = real_problem(name)
    result = learn(problem, method="paper", tree=named(problem, REAL[name]["tree"]), paper=TIGHT)
    assert result.objective == pytest.approx(REAL[name]["objective"], rel=1e-6)


def test_the_first_round_offers_a_star_and_the_least_disagreement_wins():
    result = learn(small_problem("missing"), method="paper")
    rounds = result.details["phase1_rounds"]
    assert rounds[0]["tree"] == [[0, 1], [0, 2], [0, 3], [0, 4]]
    assert as_tree(min(rounds, key=lambda step: step["disagreement"])["tree"]) == result.game.tree
    assert result.details["phase2_rounds"][-1]["disagreement"] < 0.1


@pytest.mark.parametrize("seed", range(12))
def test_the_dual_bound_and_theorem_2_enclose_the_phase_1_optimum(seed):
    problem = random_problem(seed, players=4)
    result = learn(problem, method="paper", paper=PaperSettings(step="scaled", max_rounds=30))
    optimum = min(phase1_value(problem, tree) for tree in allowed_trees(problem))
    theorem = result.details["theorem2"]
    assert theorem["proved"]
    assert result.details["phase1_bound"] <= optimum
    assert phase1_value(problem, result.game.tree) <= optimum + theorem["sum"] + 1e-8
    assert optimum <= learn(problem, method="enumerate").objective + 1e-8
    exact = learn(problem, method="paper", paper=PaperSettings(phase1="milp"))
    assert exact.details["phase1_value"] == pytest.approx(optimum, rel=1e-6)


def test_hamming_neighbourhoods_prove_nothing_and_at_full_distance_are_exhaustive():
    def run(**settings):
        return learn(small_problem("missing"), method="paper", paper=PaperSettings(**settings))

    near = run(neighbourhoods="hamming").details
    assert near["phase1_bound"] is None
    assert not near["theorem2"]["proved"]
    far, exhaustive = run(neighbourhoods="hamming", hamming=4), run(neighbourhoods="exhaustive")
    values = [
        [step["dual_value"] for step in r.details["phase1_rounds"]] for r in (far, exhaustive)
    ]
    assert values[0][:3] == pytest.approx(values[1][:3])
    assert exhaustive.details["local_scores"] == 5 * 2**4  # each is solved once


@pytest.mark.parametrize("distance", [1, 2])
def test_unscored_neighbourhoods_could_not_have_been_chosen(distance):
    problem = Problem(spectrum_votes(7, 30, 2), rules=EdgeRules(required=[("p1", "p4")]))
    settings = PaperSettings(neighbourhoods="hamming", hamming=distance, beta=0.1, max_rounds=6)
    details = learn(problem, method="paper", paper=settings).details
    native, prices, seen = NativeSubproblems(problem), np.zeros((7, 7)), set()
    last = neighbourhoods(7, problem.trees.required)
    for step in details["phase1_rounds"]:
        value = -sum(prices[i, j] + prices[j, i] for i, j in step["tree"])
        for i in range(7):
            others = [j for j in range(7) if j != i and {i, j} != {1, 4}]
            flips = (
                f for size in range(distance + 1) for f in itertools.combinations(others, size)
            )
            sets = [tuple(sorted({*last[i]} ^ {*flipped})) for flipped in flips]
            totals = native.scores(i, sets) + [prices[i, list(around)].sum() for around in sets]
            last[i], value = sets[totals.round(9).argmin()], value + totals.min()
            seen |= {(i, around) for around in sets}
        assert step["dual_value"] == pytest.approx(value, abs=1e-8)
        for i, j, price in step["delta"]:
            prices[i, j] = price
    assert details["local_scores"] < len(seen)


@pytest.mark.parametrize(("solver", "size"), [(None, 1e3), (None, 1e9), ("highs", 1e3)])
def test_admm_ends_near_the_optimum_beside_a_large_feature(solver, size):
    features = np.column_stack([np.ones(12), size * np.random.default_rng(0).random(12)])
    actions, tree = spectrum_votes(3, 12, 2).actions, [("p0", "p1"), ("p1", "p2")]
    data = observations(actions, context=Context(edge_features=features))
    by_admm = learn(data, method="paper", tree=tree, solver=solver)
    assert by_admm.objective == pytest.approx(learn(data, tree=tree).objective, rel=0.05)


def test_the_scaled_step_does_not_depend_on_the_units():
    def trees(scale):
        problem = small_problem("missing", margin=0.2 * scale, C=25 * scale)
        details = learn(problem, method="paper", paper=PaperSettings(step="scaled")).details
        return [step["tree"] for step in details["phase1_rounds"]]

    assert trees(1) == trees(2**-10)


@pytest.mark.parametrize("solver", ["highs", "gurobi", "scip"])
def test_each_solver_runs_the_same_algorithm(solver):
    problem, settings = small_problem("node-scale"), PaperSettings(max_rounds=5)
    native, other = (
        learn(problem, method="paper", solver=s, paper=settings) for s in (None, solver)
    )
    assert other.edges == native.edges
    assert other.objective == pytest.approx(native.objective, rel=1e-2)
    assert other.details["phase1_bound"] == pytest.approx(native.details["phase1_bound"], rel=1e-3)


def test_a_solver_can_choose_the_neighbourhoods():
    problem, settings = small_problem("binary"), {"max_rounds": 2}
    by_mip = PaperSettings(neighbourhoods="mip", **settings)
    chosen = learn(problem, method="paper", solver="highs", paper=by_mip).details
    listed = learn(problem, method="paper", paper=PaperSettings(**settings)).details
    assert chosen["phase1_bound"] == pytest.approx(listed["phase1_bound"], rel=1e-5)


def test_an_executor_changes_nothing():
    problem = small_problem("mixed-strategy-counts")
    with ThreadPoolExecutor(2) as executor:
        spread = learn(problem, method="paper", executor=executor)
    serial = learn(problem, method="paper")
    # The kernels' last bits depend on where in memory their arrays lie.
    assert spread.objective == pytest.approx(serial.objective, rel=1e-10)
    assert spread.edges == serial.edges
    assert len(spread.details["phase2_rounds"]) == len(serial.details["phase2_rounds"])
    for ours, theirs in zip(*(r.details["phase1_rounds"] for r in (spread, serial)), strict=True):
        assert ours == theirs | {"dual_value": pytest.approx(theirs["dual_value"], rel=1e-10)}


@pytest.mark.parametrize("method", ["paper", "chow-liu"])
def test_edge_rules_are_kept_or_refused(method):
    rules = EdgeRules(required=[("p1", "p4")], forbidden=[("p0", "p1"), ("p3", "p4")])
    problem = small_problem("missing", rules=rules)
    assert problem.trees.flaw(learn(problem, method=method).game.tree) is None
    with pytest.raises(InputError, match="cannot keep a degree cap"):
        learn(problem, method=method, rules=EdgeRules(max_degree=2))


def test_exhaustive_neighbourhoods_are_refused_where_there_are_too_many():
    data = observations(np.random.default_rng(0).integers(0, 2, (5, 40)))
    with pytest.raises(InputError, match="too large"):
        learn(data, method="paper", paper=PaperSettings(neighbourhoods="exhaustive"))


@pytest.mark.parametrize("seed", range(5))
def test_chow_liu_matches_scikit_learn_and_networkx(seed):
    rng = np.random.default_rng(seed)
    actions = np.cumsum(rng.random((200, 6)) < 0.3, axis=1)[:, rng.permutation(6)] % 3
    graph = nx.Graph()
    for i, j in itertools.combinations(range(6), 2):
        graph.add_edge(i, j, weight=mutual_info_score(actions[:, i], actions[:, j]))
    problem = Problem(observations(actions, [3] * 6))
    assert chow_liu_tree(problem) == as_tree(nx.maximum_spanning_tree(graph).edges)
    fitted = learn(problem, method="chow-liu")
    assert fitted.objective == pytest.approx(clarabel_value(problem, fitted.game.tree), rel=1e-7)
