"""The two rules by which a number is read as a player."""

import pytest

from treegames import EdgeLimit, EdgeRules, InputError, Observations, Problem, Roster
from treegames.core.positions import edge_positions, index_edges, position

ROSTER = Roster(["1", "2", "3"], [[0, 1]] * 3)


def test_numbers_that_go_with_the_data_are_names_if_all_of_them_name_players():
    assert index_edges(ROSTER, [(1, 2), (3, 2)]) == ((0, 1), (1, 2))
    assert index_edges(ROSTER, [(1, 2), (0, 2)]) == ((0, 2), (1, 2))


def test_one_number_that_names_no_player_makes_positions_of_all_in_the_rules():
    limits = [EdgeLimit({(1, 2): 5}, at_most=5)]
    by_name = EdgeRules([(1, 2)], degrees={1: 1}, limits=limits).named(ROSTER)
    assert by_name.required == (("1", "2"),) and by_name.limits[0].edges == {("1", "2"): 5}
    by_position = EdgeRules([(1, 2)], degrees={0: 1}, limits=limits).named(ROSTER)
    assert by_position.required == (("2", "3"),) and by_position.degrees == {"1": 1}
    assert by_position.limits[0].edges == {("2", "3"): 5}


def test_models_and_algorithms_take_every_number_as_a_position():
    problem = Problem(Observations(ROSTER, [[0, 1, 0]]))
    assert edge_positions(problem, [(1, 2), ("1", 1)]) == ((0, 1), (1, 2))
    with pytest.raises(InputError, match="position is from 0 to 2, not 3"):
        position(problem, 3)
