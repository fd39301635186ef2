"""Degree caps for each player, limits on edges, and starting from a given tree."""

import itertools
import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from support import clarabel_value, random_problem, tuned, two_parties, with_side_constraints
from treegames import EdgeLimit, EdgeRules, InputError, Problem, Result, learn
from treegames.analysis.verification import verify
from treegames.decomposition.fitting import tree_objectives


def every_tree(n):
    codes = itertools.product(range(n), repeat=n - 2)
    return [nx.from_prufer_sequence(code) for code in codes]


def keeps(problem, graph):
    """Whether a tree meets the rules, read literally."""
    rules, tree = problem.rules, nx.relabel_nodes(graph, dict(enumerate(problem.data.players)))
    counts = [
        sum(w for pair, w in one.edges.items() if tree.has_edge(*pair)) for one in rules.limits
    ]
    return (
        all(tree.has_edge(*pair) for pair in rules.required)
        and not any(tree.has_edge(*pair) for pair in rules.forbidden)
        and (
            rules.candidates is None
            or all(nx.Graph(rules.candidates).has_edge(*e) for e in tree.edges)
        )
        and all(
            d <= min(rules.degrees.get(name, d), rules.max_degree or d) for name, d in tree.degree
        )
        and all(
            one.at_least is None or count >= one.at_least
            for one, count in zip(rules.limits, counts, strict=True)
        )
        and all(
            one.at_most is None or count <= one.at_most
            for one, count in zip(rules.limits, counts, strict=True)
        )
    )


@pytest.mark.parametrize(
    ("seed", "players"),
    [
        *((seed, 4 + seed % 2) for seed in range(12)),
        *(pytest.param(seed, 4 + seed % 2, marks=pytest.mark.slow) for seed in range(12, 24)),
        (24, 6),
        *(pytest.param(seed, 5 + seed % 3, marks=pytest.mark.slow) for seed in range(25, 115)),
    ],
)
def test_every_method_and_bound_finds_the_best_tree_that_keeps_the_rules(seed, players, tmp_path):
    problem = with_side_constraints(random_problem(seed, players, rules=seed % 3 == 0), seed)
    trees = [tree.edges for tree in every_tree(players) if keeps(problem, tree)]
    best = tree_objectives(problem, trees, tolerance=1e-9).min()
    assert learn(problem, method="enumerate").objective == pytest.approx(best, rel=1e-6)
    assert keeps(problem, nx.Graph(learn(problem, method="search", effort=0.2).game.tree))
    own_nodes = tuned(neighbourhood__perspective_edges=0, neighbourhood__unrooted_rounds=5)
    for relaxation in ("perspective", "neighbourhood"):
        options = {"relaxation": relaxation, "certificate": tmp_path / "proof"}
        result = learn(problem, method="exact", parameters=own_nodes, **options)
        assert (result.status, result.objective) == ("optimal", pytest.approx(best, rel=1e-6))
        assert keeps(problem, nx.Graph(result.game.tree))
        assert verify(problem.data, result, tmp_path / "proof").ok


@pytest.mark.parametrize("relaxation", ["perspective", "neighbourhood"])
def test_a_limit_raises_the_root_bound(relaxation):
    problem, options = two_parties(8), {"method": "search", "relaxation": relaxation}
    free = learn(problem, **options)
    few = EdgeRules(limits=[EdgeLimit(free.edges, at_most=1)])
    assert learn(problem, rules=few, **options).lower_bound > 1.01 * free.lower_bound


@pytest.mark.parametrize("method", ["search", "exact", "enumerate"])
def test_limits_that_no_tree_meets_are_refused(method):
    odd = EdgeLimit(dict.fromkeys([(0, 1), (1, 2), (2, 3), (3, 4)], 2), at_least=3, at_most=3)
    with pytest.raises(InputError, match="no tree meets the edge rules: every tree breaks a limit"):
        learn(two_parties(6), rules=EdgeRules(limits=[odd]), method=method)


def test_a_mip_finds_the_first_tree_that_rounding_misses():
    pairs = itertools.combinations(range(6), 2)
    weights = dict(
        zip(pairs, np.random.default_rng(0).integers(10**4, size=15).tolist(), strict=True)
    )
    total = sum(weights[i, i + 1] for i in range(5))
    problem = two_parties(6, rules=EdgeRules(limits=[EdgeLimit(weights, total, total)]))
    result = learn(problem, method="search", effort=0)
    assert keeps(problem, nx.Graph(result.game.tree))
    assert result.details["nodes"] == 1


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: EdgeLimit([(0, 1)]), "needs at_least, at_most or both"),
        (lambda: EdgeLimit([(0, 1)], 2, 1), "at least 2 and at most 1"),
        (lambda: EdgeLimit({(0, 1): 0.5}, 1), "weight of 0–1 must be a whole number"),
        (lambda: EdgeLimit({(0, 1): 1, (1, 0): 2}, 1), "two different weights"),
        (lambda: EdgeRules(degrees={"p0": 0}), "degree cap of p0"),
        (lambda: two_parties(4, rules=EdgeRules(degrees={"p9": 1})), "no player named 'p9'"),
        (lambda: two_parties(4, rules=EdgeRules(required=[(0, 4)])), "from 0 to 3, not 4"),
        (lambda: two_parties(4, rules=EdgeRules(limits=[EdgeLimit([(0, 1)], 2)])), "count 0 to 1"),
        (
            lambda: learn(two_parties(4, rules=EdgeRules(degrees={0: 1})), method="chow-liu"),
            "cannot keep",
        ),
    ],
)
def test_bad_rules_name_their_fault(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_rules_by_position_are_stored_by_name():
    by_position = EdgeRules([(0, 1)], degrees={2: 1}, limits=[EdgeLimit({(3, 0): 2}, at_most=0)])
    problem = two_parties(5, rules=by_position)
    stored = json.loads(json.dumps(problem.settings))
    assert stored["rules"]["limits"][0]["edges"] == [["p3", "p0", 2]]
    assert Problem.from_settings(problem.data, stored).rules == problem.rules


def test_the_command_line_caps_one_player_and_counts_cross_edges(run, tmp_path):
    data, votes, roster = two_parties(6).data, tmp_path / "votes.csv", tmp_path / "roster.csv"
    np.savetxt(votes, data.actions, "%d", ",", header=",".join(data.players), comments="")
    roster.write_text("name,party\n" + "".join(f"p{i},{'AB'[i % 2]}\n" for i in range(6)))
    flags = ["--degree", "p0=1", "--cross-edges", "3:3", "-o", tmp_path / "r.json"]
    assert "give the groups with --roster" in run("learn", votes, *flags).err
    assert run("learn", votes, "--roster", roster, *flags).code == 0
    tree = Result.load(tmp_path / "r.json").game.tree
    assert (sum((i + j) % 2 for i, j in tree), sum(0 in edge for edge in tree)) == (3, 1)
    assert run("verify", votes, tmp_path / "r.json").code == 0
    assert run("learn", votes, "--start", tmp_path / "r.json").code == 0
    assert "MIN:MAX" in run("learn", votes, "--cross-edges", "3").err
    assert "Ann=1" in run("learn", votes, "--degree", "p0").err


@pytest.mark.parametrize("method", ["search", "exact", "mip"])
def test_the_answer_is_never_worse_than_the_start(method):
    problem, hurried = two_parties(9, seed=2), {"method": method, "time_limit": 0}
    best = learn(problem)
    assert learn(problem, **hurried).objective > best.objective * (1 + 1e-5)
    for start in (best, best.edges, best.game.tree):
        assert learn(problem, start=start, **hurried).objective <= best.objective * (1 + 1e-9)
    with pytest.raises(InputError, match="not allowed"):
        learn(replace(problem, rules=EdgeRules(forbidden=best.edges[:1])), start=best, **hurried)


@pytest.mark.parametrize("seed", range(6))
def test_many_trees_get_the_values_of_a_literal_qp(seed):
    problem, trees = random_problem(seed, 4), [sorted(tree.edges) for tree in every_tree(4)[::3]]
    named = [[(f"p{i}", f"p{j}") for i, j in tree] for tree in trees]
    expected = [clarabel_value(problem, tree) for tree in trees]
    assert tree_objectives(problem, trees + named) == pytest.approx(expected * 2, rel=1e-6)
    with pytest.raises(InputError, match="tree 1 is not a spanning tree"):
        tree_objectives(problem, [trees[0], trees[0][1:]])
