"""Searching two sides apart, on tables so small that their trees can be listed."""

import math
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from proof_support.both_checkers import check_alone
from proof_support.seeds import seeds

from support import allowed_trees, random_problem, tuned, two_parties, with_side_constraints
from treegames import learn
from treegames.analysis.verification import verify
from treegames.decomposition.bounds.neighbourhood.side_search import SideSearch
from treegames.decomposition.bounds.neighbourhood.sides import Pair
from treegames.decomposition.fitting import tree_objectives
from treegames.instances import Instance, save_instance

PARTIES = two_parties(10)
QUICK_SEEDS = (10, 23, 47)


def apart(problem, tuning=None, **options):
    """With any cut taken as weak, and so weak a bound that even a small table has to branch."""
    weak = {
        "neighbourhood__sides__fewest_players": 2,
        "neighbourhood__sides__weak_cut": 1e6,
        "neighbourhood__sides__least_gap": 0.0,
        "neighbourhood__sides__rounds": 3,
        "neighbourhood__unrooted_rounds": 5,
        "neighbourhood__rooted_stiffness": 1e9,
        "neighbourhood__most_roots": 1,
        "neighbourhood__stall": 10.0,
    }
    parameters = tuned(**weak | (tuning or {}))
    return learn(
        problem, method="exact", relaxation="neighbourhood", parameters=parameters, **options
    )


@pytest.fixture
def pairs(monkeypatch):
    """Each pair that is bounded, with its bound."""
    seen, bound = [], Pair.bound

    def noting(pair):
        seen.append((pair, bound(pair)))
        return seen[-1][1]

    monkeypatch.setattr(Pair, "bound", noting)
    return seen


@pytest.fixture(scope="module")
def optimum():
    return learn(PARTIES, method="exact", relaxation="perspective").objective


def assert_proved(problem, result, optimum, certificate):
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=2e-6))
    checked = verify(problem.data, result, certificate)
    assert checked.ok and "new proof" not in checked.claims("passed"), checked.checks
    assert checked.checked_bound >= result.lower_bound


@pytest.mark.parametrize("seed", [*QUICK_SEEDS, *seeds(0, 150)])
def test_no_pair_is_bounded_above_its_best_tree_and_both_checkers_agree(seed, pairs, tmp_path):
    problem = random_problem(seed, players=6, rules=seed % 2 == 1)
    problem = with_side_constraints(problem, seed) if seed % 3 == 2 else problem
    trees = np.array(allowed_trees(problem))
    values = np.array(tree_objectives(problem, trees.tolist())) / problem.margin**2
    paths = [tmp_path / name for name in ("in", "out", "proof")]
    result = apart(problem, top=6, certificate=paths[2], jobs=1)  # so that the root cannot close
    for pair, bound in pairs:
        states = pair.trees.state[trees[..., 0], trees[..., 1]]
        holds = (states.min(axis=1) >= 0) & (2 * states.sum(axis=1) == np.sum(pair.trees.state > 0))
        assert bound <= values[holds].min(initial=math.inf) * (1 + 1e-7)
    assert pairs or seed not in QUICK_SEEDS  # many of the others close with no pairs
    best = np.sort(values)[:6] * problem.margin**2
    assert [ranked.objective for ranked in result.top] == pytest.approx(best, rel=2e-6)
    assert_proved(problem, result, best[0], paths[2])
    save_instance(Instance(problem.data), paths[0])
    result.save(paths[1])
    assert check_alone(*paths)[0] == 0


def test_a_node_of_one_side_is_solved_once_for_all_its_pairs(optimum, pairs, monkeypatch, tmp_path):
    branched, branch = [], SideSearch.branch

    def noting(search, pair, side, *rest):
        branched.append(side)
        return branch(search, pair, side, *rest)

    monkeypatch.setattr(SideSearch, "branch", noting)
    result = apart(PARTIES, certificate=tmp_path / "proof", jobs=2)
    assert len(set(branched)) == len(branched) < len(pairs) / 2
    assert_proved(PARTIES, result, optimum, tmp_path / "proof")
    alone = apart(PARTIES, certificate=tmp_path / "other", jobs=1)
    assert (alone.lower_bound, alone.details) == (result.lower_bound, result.details)


@pytest.mark.parametrize("short", ["neighbourhood__sides__node_bytes", "search__node_bytes"])
def test_sides_and_pairs_that_do_not_fit_in_memory_are_solved_again(
    short, optimum, pairs, tmp_path
):
    result = apart(PARTIES, {short: 0}, certificate=tmp_path / "proof")
    assert pairs
    assert_proved(PARTIES, result, optimum, tmp_path / "proof")


def test_a_saved_search_and_workers_go_on_apart(optimum, pairs, tmp_path):
    files = {"resume": tmp_path / "open", "certificate": tmp_path / "proof"}

    sent = []

    def stop(progress):
        if len(pairs) >= 4 and not sent:
            sent.append(signal.raise_signal(signal.SIGINT))

    assert apart(PARTIES, on_progress=stop, **files).status == "interrupted"
    pairs.clear()
    with ThreadPoolExecutor(2) as executor:
        result = apart(PARTIES, {"search__nodes_a_worker": 1}, executor=executor, **files)
    assert pairs
    assert_proved(PARTIES, result, optimum, files["certificate"])
