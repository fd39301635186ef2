import numpy as np
import pytest
from games import noisy_chain

from support import clarabel_value, observations, random_problem
from treegames import InputError, NoAnswerError, Problem, objective
from treegames.core.monitor import Monitor
from treegames.selection import Method, choose_c, cross_validate, independent_players

CHOW_LIU = Method("chow-liu")


def test_a_tree_beats_independent_players_and_chance():
    scores = {row.learner: row for row in cross_validate(Problem(noisy_chain(150)), folds=3)}
    assert list(scores) == [
        "quick search",
        "Chow-Liu",
        "structured baseline",
        "independent players",
    ]
    assert scores.pop("independent players").accuracy < 0.6
    # Rows fall into two opposite camps, which cannot both be the global maximum by a margin.
    assert scores.pop("structured baseline").accuracy < 0.8
    for row in scores.values():
        assert row.accuracy > 0.8
        assert row.equilibrium_rows > 3 * row.equilibrium_profiles


def test_scores_come_from_rows_left_out():
    # Left out, each row is outvoted by the other kind; a game that had seen it would score 1/2.
    data = observations([[0, 0], [1, 1]] * 3)
    learners = {"alone": independent_players}
    (row,) = cross_validate(Problem(data), learners=learners, folds=99)
    assert (row.folds, row.accuracy, row.equilibrium_rows) == (6, 0, 0)
    assert row.equilibrium_profiles == 0.25


def test_independent_players_are_the_optimum_without_edges():
    for seed in range(10):
        problem = random_problem(seed)
        found = objective(problem, independent_players(problem))
        assert found == pytest.approx(clarabel_value(problem, ()), rel=1e-6, abs=1e-9)


def test_the_chosen_c_is_the_smallest_that_does_well():
    # At a tiny C a player follows its own habit, and rare departures from it go unexplained.
    leader = np.arange(100) % 5 == 0
    data = observations(np.column_stack([leader] * 3))
    choice = choose_c(Problem(data), grid=[1000, 0.01, 100], learner=CHOW_LIU)
    assert choice.accuracies[0.01] < choice.accuracies[100] == choice.accuracies[1000] == 1
    assert choice.C == 100
    (row,) = cross_validate(Problem(data, C=0.01), learners={"same folds": CHOW_LIU})
    assert row.accuracy == pytest.approx(choice.accuracies[0.01])


def test_what_cannot_be_validated_is_refused():
    problem = Problem(noisy_chain())
    with pytest.raises(InputError, match="2 or more rows"):
        choose_c(Problem(observations([[0, 1]])))
    with pytest.raises(InputError, match="2 or more folds"):
        cross_validate(problem, folds=1)
    with pytest.raises(NoAnswerError, match="time limit"):
        choose_c(problem, learner=CHOW_LIU, monitor=Monitor(time_limit=0))
