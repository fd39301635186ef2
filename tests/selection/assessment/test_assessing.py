import numpy as np
import pytest
from games import noisy_chain, result_of, star
from scipy.special import expit

from support import data_file, observations, random_problem
from treegames import Game, InputError, Observations, Roster, learn, read
from treegames.analysis import score
from treegames.selection import assess, independent_players
from treegames.selection.assessment.yardsticks import fit_ideal_points, ideal_points


def test_fit_by_hand():
    roster = Roster("abcde", [(0, 1)] * 5, groups="LLLRR")
    data = Observations(roster, [[1, 1, 1, 0, 0], [1, 1, 0, 0, -1], [1, 1, 1, 1, 0]], [1, 1, 2])
    always_one = Game(roster, [], [[0, 1]] * 5, [])
    fit = assess(always_one, data, folds=0).fit
    for name, errors in {"majority": 2 + 2 + 2, "party": 0 + 1 + 2, "tree": 2 + 2 + 2}.items():
        assert (fit[name].accuracy, fit[name].apre) == pytest.approx(
            (1 - errors / 19, 1 - errors / 6)
        )
    assert fit["ideal_1d"].accuracy == 1  # every vote cuts the line a…e in two


@pytest.mark.parametrize("seed", range(6))
def test_any_kind_of_problem_is_assessed(seed):
    problem = random_problem(seed)
    result = learn(problem, method="chow-liu")
    found = assess(result, problem.data, folds=2)
    assert found.fit["tree"].accuracy == pytest.approx(score(result.game, problem.data).accuracy)
    assert found.fit["party"] is found.held_out["party"] is None
    assert all(0 <= fit.accuracy <= 1 for fit in found.held_out.values() if fit)


def test_held_out_cells_reach_no_model():
    noise = observations(np.random.default_rng(0).integers(2, size=(150, 8)))
    found = assess(learn(noise, method="chow-liu"), noise)
    assert found.fit["ideal_2d"].accuracy > 0.7
    assert all(abs(fit.accuracy - 0.5) < 0.05 for fit in found.held_out.values() if fit)


def test_each_cell_is_hidden_once():
    data, seen = noisy_chain(rows=20), []

    def learner(problem):
        seen.append(problem.data.actions >= 0)
        return independent_players(problem)

    assess(Game(data.roster, [], np.zeros((5, 2)), []), data, folds=4, learner=learner)
    assert (np.sum(seen, axis=0) == 3).all()


def test_the_tree_wins_where_it_is_the_truth():
    data = noisy_chain(rows=200, players=12, noise=0.1, opposing=(3, 7))
    held_out = assess(learn(data, method="chow-liu"), data).held_out
    assert held_out["tree"].accuracy > max(0.85, held_out["ideal_2d"].accuracy)


def test_ideal_points_are_recovered():
    rng = np.random.default_rng(0)
    truth = rng.normal(size=40)
    yes = rng.random((300, 40)) < expit(
        rng.normal(size=(300, 1)) + rng.normal(0, 3, (300, 1)) * truth
    )
    points, _ = fit_ideal_points(yes, rng.random(yes.shape) < 0.9, np.ones(300), 1)
    assert abs(np.corrcoef(points[:, 0], truth)[0, 1]) > 0.98


def test_ideal_points_fit_the_110th_senate_as_pscl_does():
    data = read(data_file("data/congress/sen110kh.ord"), drop_unanimous=True)
    right = (ideal_points(data, 1).argmax(axis=2) == data.actions)[data.actions >= 0]
    assert right.mean() == pytest.approx(0.9034, abs=0.003)  # pscl 1.5.5: ideal(d = 1), predict


def test_bad_folds_and_settings_are_named():
    game = star([1.0])
    data = Observations(game.roster, [[0, 0], [1, 1]])
    assert assess(game, data, folds=0).fit["tree"].apre is None  # there is no minority
    with pytest.raises(InputError, match="folds"):
        assess(game, data, folds=1)
    with pytest.raises(InputError, match=r"problem.* is corrupt"):
        assess(result_of(game, problem={"D": 1}), data)
