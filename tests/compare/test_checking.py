from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from compare_support import row, task

from support import SMALL, clarabel_value, path_tree, random_problem, small_problem
from treegames import Game, InputError
from treegames.compare import (
    Comparison,
    FixedTree,
    LocalSubproblems,
    Separability,
    Subproblem,
    measuring,
)
from treegames.compare.checking import cross_check
from treegames.compare.contenders import Contender, Limits
from treegames.compare.isolation import Ending
from treegames.compare.measurement import Measurement
from treegames.compare.tasks.task import Attempt, Claim, WrongAnswerError
from treegames.core.subproblems import Coupling
from treegames.decomposition.fitting.subproblems import NativeSubproblems
from treegames.reductions import reduce_graph


def statuses(*rows):
    return [checked.outcome.status for checked in cross_check(rows)]


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ({"status": "optimal", "objective": 1.01}, "wrong"),
        ({"status": "optimal", "objective": 1.00009, "bound": 0.99999}, "optimal"),
        ({"status": "feasible", "objective": 1.5}, "feasible"),
        ({"status": "time_limit", "objective": 1.5, "bound": 1.001}, "wrong"),
        ({"status": "time_limit", "bound": 1.001}, "wrong"),
        ({"status": "time_limit", "bound": 0.9, "root_bound": 1.001}, "wrong"),
        ({"status": "time_limit", "bound": 1.000001}, "time_limit"),
    ],
)
def test_a_real_solution_refutes_any_claim_above_it(claim, status):
    assert statuses(row("a", **claim), row("b", "feasible", objective=1.0)) == [status, "feasible"]


def test_a_bound_above_its_own_objective_is_wrong():
    assert statuses(row("a", objective=1.0, bound=1.1)) == ["wrong"]


def test_other_instances_refute_nothing():
    rows = row("a", objective=2.0), row("b", on=task("other", C=1), objective=1.0)
    assert statuses(*rows) == ["optimal", "optimal"]


def test_a_known_optimum_refutes_a_lone_contender():
    (checked,) = cross_check([row("a", on=replace(task(), known_optimum=1), objective=1.25)])
    assert checked.outcome.message == "claims that 1.25 is optimal, but the known optimum is 1"
    assert checked.excess == 0.25
    assert checked.charged_seconds == 100


def test_an_excess_needs_something_to_be_measured_by():
    def excesses(*rows):
        return [checked.excess for checked in cross_check(rows)]

    good, poor = row("a", "feasible", objective=1.0), row("b", "feasible", objective=1.5)
    assert excesses(good) == [None]
    assert excesses(good, poor, row("c", "time_limit")) == [None, 0.5, None]
    assert excesses(good, poor, row("c", objective=1.0, bound=1.0)) == [0, 0.5, 0]
    assert excesses(row("a", "feasible", replace(task(), best_value=0.8), objective=1.0)) == [
        pytest.approx(0.25)
    ]


def test_the_best_known_value_refutes_claims_and_can_be_beaten():
    known = replace(task(), best_value=1.0)
    assert statuses(row("a", on=known, objective=1.1)) == ["wrong"]
    rows = cross_check([row("a", "feasible", known, objective=value) for value in (1 - 1e-9, 0.9)])
    assert [one.beats_best_known for one in rows] == [False, True]
    (sentence,) = Comparison(rows, shift=1).improvements()
    assert "a reached 0.9 on votes, below the best known value of 1" in sentence


def test_the_primal_integral_sums_the_gap_over_the_time_limit():
    known = replace(task(), known_optimum=1.0)
    steps = ((2.0, 4.0), (10.0, 2.0), (20.0, 1.0))
    reaching, stuck, empty = cross_check(
        [
            row("a", "feasible", known, objective=1.0, incumbents=steps),
            row("b", "feasible", known, objective=2.0, incumbents=steps[:2]),
            row("c", "time_limit", known),
        ]
    )
    assert (reaching.primal_integral, reaching.outcome.seconds_to_best) == (2 + 6 + 5, 20)
    assert (stuck.primal_integral, empty.primal_integral) == (2 + 6 + 45, 100)


def test_a_player_is_not_its_own_neighbour():
    with pytest.raises(InputError, match="its own neighbour"):
        Subproblem(1, (0, 1))


def test_a_no_is_refuted_by_a_yes_or_by_the_known_answer():
    unknown = Separability("path", reduce_graph(nx.path_graph(3), degree=2))
    no, yes = row("a", "inseparable", unknown), row("b", "separable", unknown)
    assert statuses(no) == ["inseparable"]
    assert statuses(no, yes) == ["wrong", "separable"]
    assert statuses(row("a", "inseparable", replace(unknown, answer=True))) == ["wrong"]

    data = unknown.instance.data
    zero = Game.for_data(data, path_tree(3), np.zeros((3, 3)), np.zeros((2, 3, 3)))
    with pytest.raises(WrongAnswerError):
        unknown.rescore(zero)


def test_a_solvers_own_number_is_replaced_and_checked(monkeypatch):
    fixed = FixedTree("binary", small_problem("binary"), path_tree(4))
    game = NativeSubproblems(fixed.problem).fit(fixed.tree)
    ending = Ending(50.0, (Measurement(status="optimal", objective=0.5), Claim("optimal", game)))
    monkeypatch.setattr(measuring, "call_isolated", lambda *_: ending)
    outcome = measuring.measure(Attempt(fixed, Contender("qp", "native"), 0, Limits()))
    assert outcome.status == "wrong"
    assert outcome.objective == pytest.approx(SMALL["binary"]["path_objective"])


def test_a_game_that_ignores_a_restriction_is_wrong():
    free = NativeSubproblems(small_problem("attractive", attractive=False)).fit(path_tree(4))
    with pytest.raises(WrongAnswerError, match="not attractive"):
        FixedTree("", small_problem("attractive"), path_tree(4)).rescore(free)
    with pytest.raises(WrongAnswerError, match="another tree"):
        FixedTree("", small_problem("attractive"), ((0, 1), (0, 2), (0, 3))).rescore(free)


@pytest.mark.parametrize("seed", range(12))
def test_local_rescoring_agrees_with_an_independent_solver(seed):
    problem = random_problem(seed)
    local = LocalSubproblems.drawn("", problem, count=3)
    expected = [
        clarabel_value(problem, [(one.player, other) for other in one.neighbours], one.player)
        for one in local.subproblems
    ]
    assert local.optima() == pytest.approx(expected, rel=1e-6, abs=1e-9)


def test_local_rescoring_counts_the_coupling_terms():
    problem, rng = small_problem("binary"), np.random.default_rng(0)
    coupling = Coupling(list(rng.normal(size=(2, 2, 2, 1))), list(rng.normal(size=(2, 2, 2, 1))), 2)
    solution = NativeSubproblems(problem).solve(1, (0, 3), coupling)
    local = LocalSubproblems("", problem, [Subproblem(1, (0, 3), coupling)])
    assert local.rescore([solution]) == pytest.approx(solution.value)
    assert local.checksum != replace(local, subproblems=[Subproblem(1, (0, 3))]).checksum
