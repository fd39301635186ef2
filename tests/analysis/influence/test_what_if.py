import numpy as np
import pytest
from games import brute_force_equilibria, random_game

from treegames import Game, InputError, Observations, Roster
from treegames.analysis import what_if
from treegames.analysis.influence.what_if import Threshold
from treegames.core.data.observations import Source

# b follows a, and c follows b. d and e keep to nay, whatever c does.
ROSTER = Roster("abcde", [(0, 1)] * 5, words={"nay": 0, "yea": 1})
GAME = Game(
    ROSTER,
    [(0, 1), (1, 2), (2, 3), (3, 4)],
    np.zeros((5, 2)),
    [weight * np.eye(2) for weight in (3, 2, 1, 4)],
)


def test_a_switch_runs_down_a_chain_and_crosses_the_threshold():
    found = what_if(GAME, [0] * 5, {"a": "Yea"}, threshold="majority")
    assert [(m.player, m.after, m.share) for m in found.after.moves] == [("b", 1, 1), ("c", 1, 1)]
    assert (found.before.counts, found.before.passes) == ({0: 5, 1: 0}, False)
    assert (found.after.tally.counts, found.after.crossed) == ({0: 2, 1: 3}, 1)
    assert what_if(GAME, [0] * 5, {"a": 1}, threshold="two thirds").after.crossed == 0


def test_switches_are_ranked_by_their_followers():
    ranked = what_if(GAME, [0] * 5, threshold=3).switches
    assert [(*switch.held, switch.followers, switch.crossed) for switch in ranked] == [
        *[("a", 2, 1), ("b", 2, 1), ("d", 1, 0), ("e", 1, 0), ("c", 0, 0)]
    ]


def test_absent_members_pass_nothing_on_unless_they_are_held():
    vote = [0, None, 0, 0, 0]
    found = what_if(GAME, vote, {"a": 1})
    assert (found.after.moves, found.after.tally.counts) == ((), {0: 3, 1: 1})
    returned = what_if(GAME, vote, {"b": 1})
    assert (returned.before.counts, returned.after.tally.counts) == ({0: 4, 1: 0}, {0: 2, 1: 3})
    gone = Observations(ROSTER, [[0, -1, 0, 0, 0]], source=Source(out_of_office={"b": (0,)}))
    with pytest.raises(InputError, match="b was out of office"):
        what_if(GAME, gone, {"b": 1})


@pytest.mark.parametrize("seed", range(30))
def test_any_vote_stands_until_somebody_is_held(seed):
    game, rng = random_game(seed), np.random.default_rng(seed)
    vote = tuple(rng.integers(game.roster.counts).tolist())
    found = what_if(game, vote, rank=False, runs=5)
    assert (found.after.moves, found.after.tally) == ((), found.before)
    assert bool(found.unexplained) == (vote not in brute_force_equilibria(game))


@pytest.mark.parametrize("seed", range(30))
def test_from_an_equilibrium_the_rest_settle_in_another(seed):
    game = random_game(seed)
    vote, first = brute_force_equilibria(game)[0], game.players[0]
    held = {first: (vote[0] + 1) % int(game.roster.counts[0])}
    moves = what_if(game, vote, held, rank=False, runs=1).after.moves
    end = dict(zip(game.players, vote, strict=True)) | held | {m.player: m.after for m in moves}
    assert tuple(end.values()) in brute_force_equilibria(game, held=held)


@pytest.mark.parametrize(
    ("rule", "needed"),
    [("Majority", 46), (60, 60), ("2/3", 60), ("Two-Thirds", 60), ("60%", 54), ("0.5", 45)],
)
def test_shares_are_of_the_votes_cast_either_way(rule, needed):
    roster = Roster(map(str, range(100)), [("abstain", "No", "Yes")] * 100)
    assert Threshold.parse(roster, rule).needed({"abstain": 10, "No": 40, "Yes": 50}) == needed


@pytest.mark.parametrize(
    ("labels", "rule", "message"),
    [
        ((1, 2), "majority", "--for"),
        ((0, 1, 9), "majority", "--for"),
        (("left", "right"), 2, "--for"),
        ((0, 1), 60, "has 3 players"),
        *(((0, 1), rule, "a threshold is") for rule in ("3/2", "1/0", "0", "most", "1.5", "-1")),
    ],
)
def test_an_unclear_threshold_is_refused(labels, rule, message):
    with pytest.raises(InputError, match=message):
        Threshold.parse(Roster("abc", [labels] * 3), rule)
