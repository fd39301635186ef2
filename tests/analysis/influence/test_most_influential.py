from itertools import combinations

import numpy as np
import pytest
from games import brute_force_equilibria, random_game, star

from support import real_problem
from treegames import Game, InputError, Observations, Roster, learn
from treegames.analysis import equilibria, maximise_potential, most_influential
from treegames.core.monitor import Monitor


def pins_down(chosen, target, everything):
    return sum(all(y[i] == target[i] for i in chosen) for y in everything) == 1


@pytest.mark.parametrize("seeds", [60, pytest.param(1500, marks=pytest.mark.slow)])
def test_the_set_is_as_small_as_by_brute_force(seeds):
    for seed in range(seeds):
        game = random_game(seed, most_players=8)
        everything, n = brute_force_equilibria(game), len(game.players)
        target = everything[seed % len(everything)]
        subsets = (chosen for size in range(n + 1) for chosen in combinations(range(n), size))
        smallest = next(chosen for chosen in subsets if pins_down(chosen, target, everything))
        found = most_influential(game, target)
        assert (len(found.players), found.optimal) == (len(smallest), True), seed
        assert pins_down(list(map(game.roster.index, found.players)), target, everything), seed


@pytest.mark.slow
def test_a_hub_too_large_to_count_is_no_obstacle():
    game = star(np.random.default_rng(0).uniform(0.5, 1.5, 60), anchored=True)
    found = most_influential(game, [1] * 121)
    assert (len(found.players), found.optimal) == (60, True)  # one of each anchored pair


def test_a_limit_leaves_a_valid_set_and_a_bound():
    found = most_influential(star([1.0, 1.0]), [1, 1, 1], monitor=Monitor(0))
    assert (len(found.players), found.lower_bound, found.optimal) == (3, 0, False)


def test_an_absence_cuts_the_tree():
    roster = Roster("abc", [("nay", "yea")] * 3)
    game = Game(roster, [(0, 1), (1, 2)], np.zeros((3, 2)), [np.eye(2)] * 2)
    assert len(most_influential(game, ["yea"] * 3).players) == 1
    assert most_influential(game, Observations(roster, [[1, -1, 0]])).players == ("a", "c")
    with pytest.raises(InputError, match=r"no equilibrium.*: c to yea$"):
        most_influential(game, ["yea", "yea", "nay"])


def test_thirty_senators_are_proved_and_the_count_agrees():
    game = learn(real_problem("senate-30"), method="chow-liu").game
    found = most_influential(game, maximise_potential(game).profile)
    fixed = {name: found.target[name] for name in found.players}
    assert found.optimal and equilibria(game, fixed=fixed).count == 1
    for name in fixed:
        assert equilibria(game, fixed={k: v for k, v in fixed.items() if k != name}).count > 1
