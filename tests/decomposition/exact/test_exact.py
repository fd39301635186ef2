import itertools
import signal

import networkx as nx
import pytest

from support import (
    REAL,
    SMALL,
    allowed_trees,
    clarabel_value,
    observations,
    quick_and_slow,
    random_problem,
    real_problem,
    small_problem,
    tuned,
    two_parties,
)
from treegames import EdgeRules, InputError, NoAnswerError, Problem, learn
from treegames.analysis.verification import verify
from treegames.decomposition.branch_and_bound.queue import NodeQueue
from treegames.proofs.certificate import CertificateWriter


def hamiltonian_path_problem(graph):
    problem = two_parties(len(graph), rows=12)
    names = dict(zip(graph, problem.data.players, strict=True))
    rules = EdgeRules(candidates=nx.relabel_nodes(graph, names).edges, max_degree=2)
    return Problem(problem.data, rules=rules)


def assert_proved(problem, result, certificate):
    checked = verify(problem.data, result, certificate)
    assert [check for check in checked.checks if check.verdict == "failed"] == []
    assert checked.checked_bound == pytest.approx(result.lower_bound, rel=1e-8, abs=1e-14)


@pytest.mark.parametrize("method", ["exact", "enumerate", "auto"])
@pytest.mark.parametrize("name", SMALL)
def test_small_reference_optima_and_runners_up(name, method):
    result, case = learn(small_problem(name), method=method, top=2), SMALL[name]
    assert result.status == "optimal"
    assert result.objective == pytest.approx(case["objective"], rel=1e-6)
    assert result.top[1].objective == pytest.approx(case["second_best"], rel=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_enumeration_ranks_every_allowed_tree_as_clarabel_does(seed):
    problem = random_problem(seed, players=4, rules=True)
    expected = {tree: clarabel_value(problem, tree) for tree in allowed_trees(problem)}
    found = learn(problem, method="enumerate", top=16).top
    assert {ranked.tree: ranked.objective for ranked in found} == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize("batch", quick_and_slow([1, 2, 5], [0, 3, 4, 6, 7, 8, 9]))
def test_exact_agrees_with_enumeration_and_no_bound_exceeds_the_optimum(batch, tmp_path):
    for seed in range(20 * batch, 20 * batch + 20):
        problem = random_problem(seed, players=None if seed % 5 else 6, rules=seed % 2)
        top = 4 if seed % 3 == 0 else 1
        truth = learn(problem, method="enumerate", top=top, jobs=1)
        exact = learn(problem, method="exact", top=top, jobs=1, certificate=tmp_path / "proof")
        searched = learn(problem, method="search", effort=seed % 2 / 4)
        assert (exact.status, truth.status) == ("optimal", "optimal"), seed
        values = [[r.objective, *(ranked.objective for ranked in r.top)] for r in (exact, truth)]
        assert values[0] == pytest.approx(values[1], rel=1e-6), seed
        bounds = [step.bound or 0 for r in (truth, exact, searched) for step in r.trace]
        assert max(bounds) <= truth.objective * (1 + 1e-9) + 1e-15, seed
        assert_proved(problem, exact, tmp_path / "proof")
        assert verify(problem.data, searched).ok, seed


@pytest.mark.parametrize("C", [0.01, 1e3, 1e5])
def test_exact_holds_at_extreme_c(C, tmp_path):
    for seed in range(12):
        problem = random_problem(seed, rules=seed % 2, C=C)
        exact = learn(problem, method="exact", certificate=tmp_path / "proof")
        assert exact.status == "optimal"
        assert exact.objective == pytest.approx(learn(problem, method="enumerate").objective)
        assert_proved(problem, exact, tmp_path / "proof")


@pytest.mark.parametrize(
    "name", quick_and_slow(sorted(REAL.keys() - {"senate-20", "senate-30"}), ["senate-20"])
)
def test_real_optima_are_proved_and_their_certificates_verify(name, tmp_path):
    problem = real_problem(name)
    result = learn(problem, method="exact", certificate=tmp_path / "proof")
    assert result.status == "optimal"
    assert result.objective == pytest.approx(REAL[name]["objective"], rel=2e-5)
    assert_proved(problem, result, tmp_path / "proof")


@pytest.mark.slow
def test_the_court_is_proved_at_the_largest_c_in_far_fewer_nodes_than_it_has_trees(tmp_path):
    problem = real_problem("court-2013", C=1e5)
    result = learn(problem, method="exact", certificate=tmp_path / "proof")
    assert result.objective == pytest.approx(learn(problem, method="enumerate").objective)
    assert result.details["nodes"] < 7**5 / 10
    assert_proved(problem, result, tmp_path / "proof")


def test_the_attractive_court_has_four_tied_trees():
    result = learn(real_problem("court-2013", attractive=True), method="exact", top=5)
    tied = [ranked.objective == pytest.approx(0.7076774, rel=1e-6) for ranked in result.top]
    assert tied == [True, True, True, True, False]


@pytest.mark.slow
def test_search_reaches_the_reference_on_30_senators():
    result = learn(real_problem("senate-30"), method="search")
    assert result.objective <= REAL["senate-30"]["objective"] * (1 + 2e-5)
    assert result.lower_bound == result.details["root_bound"] > 0.96 * result.objective


@pytest.mark.parametrize("max_degree", [None, 2])
def test_swaps_improve_on_rounding_and_keep_the_cap(max_degree):
    problem = two_parties(24, rules=EdgeRules(max_degree=max_degree))
    result = learn(problem, method="search", effort=0.25)
    assert verify(problem.data, result).ok
    assert result.objective < learn(problem, method="search", effort=0).objective


def test_the_number_of_threads_changes_nothing():
    one, two = (learn(two_parties(11), method="exact", jobs=jobs) for jobs in (1, 2))
    assert one.details["nodes"] > 50
    assert (one.game, one.lower_bound, one.details) == (two.game, two.lower_bound, two.details)


def test_without_memory_for_open_nodes_the_search_goes_depth_first_to_the_same_optimum(monkeypatch):
    pop, sizes, outcomes = NodeQueue.pop, [], []
    monkeypatch.setattr(NodeQueue, "pop", lambda queue: sizes.append(len(queue)) or pop(queue))
    for memory in (0, 2**30):
        options = {"relaxation": "perspective", "parameters": tuned(search__node_bytes=memory)}
        outcomes.append((learn(two_parties(12), method="exact", **options).objective, max(sizes)))
        sizes.clear()
    assert outcomes[0][0] == pytest.approx(outcomes[1][0], rel=1e-6)
    assert outcomes[0][1] < outcomes[1][1]


def test_ctrl_c_returns_the_best_tree_with_a_bound_that_its_certificate_proves(tmp_path):
    def press_ctrl_c(progress):
        if progress.stage == "nodes" and progress.step > 20:
            signal.raise_signal(signal.SIGINT)

    problem, path = two_parties(14), tmp_path / "proof"
    result = learn(problem, method="exact", certificate=path, on_progress=press_ctrl_c)
    assert result.status == "interrupted"
    assert result.checkable_bound < result.lower_bound < result.objective
    assert_proved(problem, result, path)


@pytest.mark.parametrize("method", ["auto", "search", "exact", "paper", "enumerate"])
def test_a_time_limit_still_gives_a_tree_and_a_valid_bound(method):
    problem = two_parties(8)
    result = learn(problem, method=method, time_limit=0)
    assert result.status == "time_limit"
    assert verify(problem.data, result).ok
    assert result.lower_bound <= learn(problem).objective


def test_a_full_certificate_ends_the_search(tmp_path, monkeypatch):
    monkeypatch.setattr(CertificateWriter, "nearly_full", property(lambda w: w.steps > 9))
    problem = two_parties(14)
    options = {"relaxation": "perspective", "certificate": tmp_path / "proof"}
    result = learn(problem, method="exact", **options)
    assert result.status == "feasible"
    assert_proved(problem, result, tmp_path / "proof")


@pytest.mark.parametrize("method", ["search", "exact"])
def test_a_degree_cap_on_a_candidate_graph_is_decided(method):
    problem = hamiltonian_path_problem(nx.petersen_graph())
    assert problem.trees.flaw(learn(problem, method=method).game.tree) is None
    with pytest.raises(InputError, match="no tree meets the edge rules"):
        learn(hamiltonian_path_problem(nx.complete_bipartite_graph(3, 5)), method=method)


def test_a_degree_cap_that_time_leaves_open_is_undecided():
    with pytest.raises(NoAnswerError, match="undecided"):
        learn(hamiltonian_path_problem(nx.complete_bipartite_graph(9, 11)), time_limit=0)


def test_enumeration_counts_cayleys_trees_and_has_a_limit():
    assert learn(two_parties(5), method="enumerate").details["trees"] == 5**3
    with pytest.raises(InputError, match="up to 8 players"):
        learn(two_parties(9), method="enumerate")


@pytest.mark.parametrize("counts", [[1, 1], [1, 2], [2, 2, 2], [1, 1, 3]])
def test_games_with_nothing_to_learn(counts):
    actions = list(itertools.repeat([0] * len(counts), 3))
    results = [learn(observations(actions, counts), method=m) for m in ("exact", "paper", "search")]
    assert results[0].status == "optimal"
    assert all(result.objective >= results[0].objective - 1e-9 for result in results)
