import numpy as np
import pytest

from support import observations, random_problem
from treegames import Context, EdgeRules, InputError, Observations, Problem, Roster

FOUR = observations([[0, 1, 0, 1], [1, 1, 0, 0]], names=list("abcd"))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: Roster(["a", "a"], [[0], [0]]), "2 players are named 'a'"),
        (lambda: Roster(["a", "b"], [[0, 1], [1, 0]]), "another order"),
        (lambda: Roster(["a"], [[float("nan")]]), "finite number"),
        (lambda: Observations(FOUR.roster, [[0, 2, 0, 0]]), "row 1: player 'b'"),
        (lambda: Observations(FOUR.roster, [[0, 1]]), "4 columns"),
        (lambda: observations([[0, 1]], weights=[-1]), "negative weight"),
        (lambda: observations([[0, 1]], context=Context(edge_features=[[np.nan]])), "finite"),
        (lambda: observations([[0, 1]], context=Context(bias=[[0, 0]])), "shape 1 × 2 × 2"),
        (lambda: Problem(observations([[0]])), "at least 2 players"),
        (lambda: Problem(observations([[-1, -1]])), "no row"),
        (lambda: Problem(FOUR, C=0), "C must be a positive"),
        (lambda: Problem(FOUR, margin=float("nan")), "margin must be a positive"),
        (lambda: Problem(FOUR, slack="none"), "unknown slack"),
    ],
)
def test_bad_input_names_its_cause(build, cause):
    with pytest.raises(InputError, match=cause):
        build()


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"required": [("a", "b"), ("b", "c"), ("a", "c")]}, "cycle"),
        ({"required": [("a", "b")], "forbidden": [("b", "a")]}, "a–b, which is forbidden"),
        ({"candidates": [("a", "b"), ("c", "d")]}, "no allowed path joins a and c"),
        ({"required": [("a", other) for other in "bcd"], "max_degree": 2}, "a over the degree cap"),
        ({"max_degree": 1}, "cannot connect"),
        ({"required": [("a", "B")]}, "did you mean 'b'"),
        ({"forbidden": [("a", "a")]}, "two different players"),
    ],
)
def test_rules_that_no_tree_meets_are_explained(rules, cause):
    with pytest.raises(InputError, match=cause):
        Problem(FOUR, rules=EdgeRules(**rules))


@pytest.mark.parametrize("seed", range(5))
def test_settings_rebuild_the_problem(seed):
    problem = random_problem(seed, rules=True)
    assert Problem.from_settings(problem.data, problem.settings) == problem


def test_the_checksum_sees_all_that_the_objective_depends_on():
    rows = [[0, 1], [1, 1]]
    variants = [
        observations(rows),
        observations(rows[::-1]),
        observations(rows, names=["a", "b"]),
        observations(rows, counts=[2, 3]),
        observations(rows, weights=[1, 2]),
        observations(rows, context=Context(edge_features=[[1], [2]])),
    ]
    assert len({data.checksum for data in variants}) == len(variants)
    assert observations(rows, weights=[1, 1]) == variants[0]
