"""`separate` on data that come from no graph."""

import itertools
import json
import os
import signal
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import linprog

from support import allowed_trees, observations, random_problem, real_problem
from treegames import Context, EdgeRules, Game, InputError, Problem
from treegames.core.monitor import Monitor
from treegames.instances.instance_file import Instance, save_instance
from treegames.instances.synthetic import generate_synthetic
from treegames.models.bridge import LicenceLimitError, Solver
from treegames.models.separability.lp import Presolved
from treegames.models.separability.milp import add_free_parameters, tree_choice
from treegames.proofs.separability.question import Question
from treegames.reductions import Separation, check_separation, reduce_graph, separate
from treegames.reductions.separability import decide
from treegames.reductions.separability.milp_file import _model
from treegames.reductions.separability.tree_fit import inequalities_on

METHODS = ["milp", "bound-free"]
SAMPLE = Path(__file__).parents[2] / "samples" / "separation-v1.json"


def literal_lp_is_feasible(problem, tree):
    """One tree, with full tables and nothing from the package's own inequalities."""
    data, k = problem.data, problem.data.roster.counts
    columns, rows, limits = {}, [], []

    def at_least(limit, terms):
        rows.append([(columns.setdefault(key, len(columns)), value) for key, value in terms])
        limits.append(limit)

    def entry(i, a, j, b, feature):
        return (i, a, j, b, feature) if i < j else (j, b, i, a, feature)

    graph = nx.Graph(tree)
    for (m, y), i in itertools.product(enumerate(data.actions), graph):
        for a in set(range(k[i])) - {y[i]} if y[i] >= 0 else ():
            terms = []
            for played, sign in ((y[i], 1), (a, -1)):
                terms += [
                    ((i, played, f), sign * u) for f, u in enumerate(data.node_features[m, i])
                ]
                for j, (f, v) in itertools.product(graph[i], enumerate(data.edge_features[m])):
                    terms += [(entry(i, played, j, y[j], f), sign * v)] * int(y[j] >= 0)
            at_least(problem.margin + data.bias[m, i, a] - data.bias[m, i, y[i]], terms)
    for (i, j), f in itertools.product(tree, range(data.edge_features.shape[1])):
        for a, b in problem.attraction_pairs(i, j):
            corners = itertools.product((a, b), repeat=2)
            at_least(0, [(entry(i, s, j, t, f), 1 if s == t else -1) for s, t in corners])
    matrix = np.zeros((len(rows), len(columns)))
    for row, terms in zip(matrix, rows, strict=True):
        for column, value in terms:
            row[column] += value
    return linprog(0 * matrix[0], -matrix, -np.array(limits), bounds=(None, None)).success


def compare_with_one_lp_a_tree(seed):
    problem = random_problem(seed, players=4, rules=seed % 3 == 0)
    data = problem.data.take_rows(range(min(problem.data.n_rows, 4 + seed % 3)))
    problem = Problem.from_settings(data, problem.settings)
    expected = any(literal_lp_is_feasible(problem, tree) for tree in allowed_trees(problem))
    for method in METHODS:
        answer = separate(Instance(data, problem.settings), method=method)
        assert answer.separable is expected, (seed, method)
        if expected:
            assert literal_lp_is_feasible(problem, answer.game.tree)
            assert problem.trees.flaw(answer.game.tree) is None
    return expected


def test_random_data_agree_with_one_lp_a_tree():
    answers = [compare_with_one_lp_a_tree(seed) for seed in range(40)]
    assert 8 <= sum(answers) <= 32


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(40, 500))
def test_more_random_data(seed):
    compare_with_one_lp_a_tree(seed)


def compare_with_checking_every_tree(seed):
    rng = np.random.default_rng(seed)
    actions = rng.integers(-(seed % 2), 2, (2, 4))
    bias = rng.integers(0, 2, (2, 4, 2)) / 10 + 0.3 * (np.arange(2) == actions[..., None])
    data = observations(actions, context=Context(bias=bias))
    nodes, table = rng.normal(0, 0.1, (4, 2)), rng.normal(0, 0.15, (2, 2))
    instance = Instance(data, {"margin": 0.05}, Game(data.roster, [(0, 1)], nodes, [table]))
    games = (Game(data.roster, tree, nodes, [table] * 3) for tree in allowed_trees(Problem(data)))
    expected = any(check_separation(instance, game) is None for game in games)
    assert [separate(instance, method=method).separable for method in METHODS] == [expected] * 2
    return expected


def test_fixed_parameters_agree_with_checking_every_tree():
    assert 4 <= sum(map(compare_with_checking_every_tree, range(24))) <= 20


@pytest.mark.parametrize("solver", ["highs", "gurobi", "scip"])
def test_each_solver_gives_both_answers(solver):
    for construction in ("complete", "paper"):
        for large, expected in ((4, True), (5, False)):
            graph = nx.complete_bipartite_graph(3, large)
            nx.add_path(graph, [3, "leaf"] if expected else [])
            instance = reduce_graph(graph, 2, construction=construction)
            answer = separate(instance, method="milp", solver=solver)
            assert (answer.separable, answer.solver) == (expected, solver)
    assert separate(generate_synthetic(5, 30).data, solver=solver).separable
    assert separate(needs_a_triangle(), method="milp", solver=solver, bound=2).bound == 2


@pytest.mark.parametrize("construction", ["complete", "paper"])
@pytest.mark.parametrize("at", [1, 2, 3, 13, 14, 29, 34, 44])
def test_the_whole_model_is_feasible_just_if_the_graph_has_a_path(construction, at):
    graph = nx.graph_atlas(at)
    model, *_ = _model(Question.pose(reduce_graph(graph, 2, construction=construction)), False)
    expected = any(nx.is_path(graph, order) for order in itertools.permutations(graph))
    assert Solver().solve(model).status == ("optimal" if expected else "infeasible")


def test_the_licence_limit_is_an_error_and_no_answer():
    if Solver("gurobi").licence_limit() is None:
        pytest.skip("this Gurobi licence has no size limit")
    with pytest.raises(LicenceLimitError):
        separate(reduce_graph(nx.complete_graph(32), 2), solver="gurobi")


def needs_a_triangle():
    """Each two of three players share a bit. Tiny biases keep any two rows from being compared."""
    bits = itertools.product(range(2), repeat=3)
    actions = [[2 * a + b, 2 * b + c, 2 * c + a] for a, b, c in bits]
    bias = np.random.default_rng(0).random((8, 3, 4)) / 1000
    return observations(actions, [4] * 3, context=Context(bias=bias))


def test_a_no_within_the_bound_is_not_called_absolute():
    data = needs_a_triangle()
    within = separate(data, method="milp")
    assert (within.separable, within.absolute, within.exact) == (False, False, False)
    assert within.bound == pytest.approx(1000 / 3, rel=0.01)
    assert separate(data, method="milp", margin=3).bound == pytest.approx(3000, rel=0.01)
    proved = separate(data)
    assert (proved.separable, proved.absolute, proved.exact) == (False, True, True)


@pytest.mark.parametrize(("bound", "status"), [(2, "infeasible"), (1000, "optimal")])
def test_the_bound_is_what_limits_the_model(bound, status):
    """p0 turns on a feature that moves by 1%, so its parameters must be near 100 margins."""
    features = np.ones((2, 2, 2))
    features[1, :, 1] = 1.01
    question = Question.pose(observations([[0, 0], [1, 0]], context=Context(features)))
    model = tree_choice(question.trees())
    system = Presolved(inequalities_on(question, ((0, 1),), Monitor()))
    add_free_parameters(model, system, bound, Monitor())
    assert Solver().solve(model).status == status


def one_player_needing(demands, features):
    """p0 plays 1, so its parameter θ needs θ · feature ≥ demand in each row."""
    bias = np.zeros((len(demands), 2, 2))
    bias[:, 0, 0] = demands
    scale = np.repeat(np.reshape(features, (-1, 1, 1)), 2, axis=1)
    context = Context(scale, np.zeros((len(demands), 1)), bias)
    return observations([[1, 0]] * len(demands), [2, 1], context=context)


@pytest.mark.parametrize("method", METHODS)
def test_a_game_that_no_float_can_hold_is_kept_as_fractions(method, tmp_path):
    data = one_player_needing([1, -1], [3, -3])
    separate(data, margin=0, method=method).save(tmp_path / "answer.json")
    answer = Separation.load(tmp_path / "answer.json")
    assert answer.exact_game.node_potentials[0][1, 0] == Fraction(1, 3)
    assert check_separation(data, answer.exact_game, margin=0) is None
    assert "row 1: the action of p0" in check_separation(data, answer.game, margin=0)


@pytest.mark.parametrize("method", METHODS)
def test_a_miss_below_every_solvers_tolerance_is_a_no(method):
    data = one_player_needing([np.nextafter(1, 2), -1], [1, -1])
    assert separate(data, margin=0, method=method).separable is False


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
def test_the_answer_does_not_depend_on_units(scale):
    data = generate_synthetic(5, 30).data
    context = Context(data.context.node_features * scale)
    rescaled = observations(data.actions, context=context)
    assert separate(rescaled, method="milp", margin=1e-3 / scale).separable


def test_twelve_players_with_contexts_are_separated_by_a_guessed_tree():
    drawn = generate_synthetic(12, 40, "random")
    assert check_separation(drawn.data, drawn.game) is None
    assert check_separation(drawn.data, separate(drawn.data).game) is None


def test_too_many_parameters_are_refused():
    with pytest.raises(InputError, match=r"too large.*parameters"):
        separate(observations([[0] * 40], [100] * 40))


def test_two_rows_that_differ_in_one_vote_are_named():
    answer = separate(observations([[0, 0, 0], [1, 1, 1], [1, 0, 1]]))
    assert (answer.separable, answer.absolute, answer.exact) == (False, True, True)
    assert answer.reason.startswith("p1 acts differently in rows 2 and 3")
    assert separate(observations([[1, 1, 1], [1, 0, 1]]), margin=0).separable
    assert separate(observations([[1, 1, 1], [1, 0, 1]], weights=[1, 0])).separable


@pytest.mark.parametrize("name", ["court-2013", "senate-30"])
def test_real_votes_are_not_separable(name):
    data = real_problem(name).data
    assert any((a != b).sum() == 1 for a, b in itertools.combinations(data.actions, 2))
    assert separate(data).exact


def test_rules_that_leave_no_tree_are_a_no_but_a_misspelt_name_is_an_error():
    data = observations([[0, 0, 0]])
    answer = separate(data, rules=EdgeRules(candidates=[("p0", "p1")]))
    assert (answer.separable, answer.exact) == (False, True)
    with pytest.raises(InputError, match="no player named 'q'"):
        separate(data, rules=EdgeRules(required=[("p0", "q")]))


def test_a_stored_answer_is_not_believed():
    lie = {"separable": True, "answer": True}
    assert not separate(replace(reduce_graph(nx.star_graph(3), 2), meta=lie)).separable


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("construction", ["complete", "paper"])
def test_a_time_limit_gives_unknown(method, construction):
    instance = reduce_graph(nx.petersen_graph(), 2, construction=construction)
    answer = separate(instance, method=method, time_limit=0)
    assert (answer.separable, answer.absolute, answer.status) == (None, None, "time_limit")


def test_ctrl_c_gives_unknown():
    instance = reduce_graph(nx.complete_bipartite_graph(2, 5), 2)
    answer = separate(
        instance, method="bound-free", on_progress=lambda _: os.kill(os.getpid(), signal.SIGINT)
    )
    assert (answer.separable, answer.status) == (None, "interrupted")


@pytest.mark.parametrize(
    "options",
    [
        {"method": "guess"},
        {"solver": "nonesuch"},
        {"bound": 0},
        {"bound": float("nan")},
        {"margin": -1},
        {"method": "bound-free", "solver": "highs"},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        separate(observations([[0, 1]]), **options)


def test_the_version_1_sample_opens_and_still_separates(tmp_path):
    answer = Separation.load(SAMPLE)
    assert answer.edges == (("a", "b"), ("b", "c"))
    assert check_separation(reduce_graph(nx.path_graph("abc"), 2), answer.game) is None
    document = json.loads(SAMPLE.read_text())
    document["format"]["version"] = 2
    (tmp_path / "newer.json").write_text(json.dumps(document))
    with pytest.raises(InputError, match="newer format"):
        Separation.load(tmp_path / "newer.json")


@pytest.mark.parametrize(
    ("construction", "options"),
    [
        ("complete", {}),
        ("complete", {"presolve": False}),
        ("complete", {"method": "bound-free"}),
        ("paper", {}),
    ],
)
def test_a_time_limit_can_fall_anywhere_in_the_building(options, construction, monkeypatch, caplog):
    instance = reduce_graph(nx.path_graph(6), 2, construction=construction)
    monkeypatch.setattr(Solver, "solve", lambda *_, **__: pytest.fail("it was built in full"))
    for looks in (2, 6, 12, 20, 30) if construction == "complete" else (2, 6):
        left = itertools.chain([None] * looks, itertools.repeat("time_limit"))
        monkeypatch.setattr(Monitor, "stop", property(lambda _, left=left: next(left)))
        assert separate(instance, **options).status == "time_limit"
    assert not caplog.records


def test_sigterm_saves_an_unknown_answer(run, tmp_path, monkeypatch):
    save_instance(reduce_graph(nx.path_graph(6), 2), tmp_path / "in.json")
    monkeypatch.setattr(decide, "lone_switch", lambda *_: signal.raise_signal(signal.SIGTERM))
    assert run("separate", tmp_path / "in.json", "-o", tmp_path / "out.json").code == 130
    assert Separation.load(tmp_path / "out.json").status == "interrupted"
