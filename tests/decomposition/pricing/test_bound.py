"""The compiled neighbourhood bound, against enumeration, the Pyomo models and the verifier."""

import itertools
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from pricing_support import neighbourhood_price

from support import (
    REAL,
    observations,
    quick_and_slow,
    random_problem,
    random_root,
    real_problem,
    tuned,
    two_parties,
    with_side_constraints,
)
from treegames import Context, InputError, Problem, Result, SolverParameters, learn
from treegames.analysis.verification import verify
from treegames.core.monitor import Monitor
from treegames.decomposition.bounds.neighbourhood.layout import Layout
from treegames.decomposition.bounds.neighbourhood.master import Master, Workspace
from treegames.decomposition.bounds.neighbourhood.size import suits_pricing
from treegames.decomposition.bounds.perspective.relaxation import Relaxation
from treegames.decomposition.fitting.encoding import Encoding
from treegames.decomposition.pricing import (
    EdgePrices,
    RolePrices,
    best_neighbourhood,
    lagrangian_bound,
)
from treegames.decomposition.pricing.reference import enumerated_bound, role_choices
from treegames.models import PricingModel, Solver
from treegames.reductions import reduce_graph


def rounds_on_the_root(problem, rounds, cutting, root=None):
    """The master at the end of each round, with no incumbent that could cap it."""
    parameters, encoding = SolverParameters(), Encoding(problem)
    start = Relaxation(encoding, parameters.perspective).solve_root(40, Monitor())
    master = Master(Layout(encoding, parameters.neighbourhood), start)
    master = master if root is None else master.rooted(root)
    workspace = Workspace(master.layout.empty_cache(), Monitor())
    master.find_columns(workspace)
    for done in range(1, rounds + 1):
        master.solve(20)
        predicted = master.value()
        master.find_columns(workspace)
        if done % 4 == 0:
            master.price_exactly(workspace, 1e-5 * master.share)
        yield master
        master.end_round(predicted, master.value(), cutting)


def converged(problem, rounds, cutting, root=None):
    *_, master = rounds_on_the_root(problem, rounds, cutting, root)
    return master.proof.bound * problem.margin**2


def extreme_problem(seed):
    """Any mix of options, C from 1e-3 to 1e6, and features whose scales lie far apart."""
    rng = np.random.default_rng(seed)
    problem = random_problem(seed, rules=seed % 2 == 1, C=10.0 ** rng.integers(-3, 7))
    problem = with_side_constraints(problem, seed) if seed % 4 == 2 else problem
    data = problem.data
    if seed % 3 == 0:
        scales = 10.0 ** rng.integers(-4, 5, 4)
        node = rng.normal(size=(data.n_rows, data.n_players, 2)) * scales[:2]
        edge = rng.random((data.n_rows, 2)) * scales[2:]
        context = Context(node_features=node, edge_features=edge)
        data = observations(data.actions, data.roster.counts, weights=data.weights, context=context)
    return replace(problem, data=data)


@pytest.mark.parametrize(
    "seeds",
    quick_and_slow([range(50), range(50, 100)], [range(100, 1500)]),
    ids=str,
)
def test_the_bound_is_never_above_enumeration_whatever_the_root(seeds):
    for seed in seeds:
        problem = extreme_problem(seed)
        optimum = learn(problem, method="enumerate", jobs=1).objective
        n, rng = problem.n_players, np.random.default_rng(seed)
        for root in (None, random_root(n, rng), *range(n * (seed % 5 == 0 or seed >= 240))):
            assert converged(problem, 12, True, root) <= optimum * (1 + 1e-12), (seed, root)


@pytest.mark.parametrize("seed", quick_and_slow([*range(12), 43], range(12, 300)))
def test_branch_and_price_finds_what_enumeration_finds_and_proves_it(seed, tmp_path):
    problem, top = (
        random_problem(seed, 5 + seed % 2 * (seed > 23), seed % 3 > 0),
        1 + seed % 4 // 3 * 2,
    )
    expected, proof = learn(problem, method="enumerate", top=top), tmp_path / "proof"
    early = tuned(
        neighbourhood__unrooted_rounds=5,
        neighbourhood__rooted_stiffness=1e9 * (seed % 5 > 0),
        neighbourhood__root=seed % 7 - 1,
        neighbourhood__perspective_edges=0,
    )
    found = learn(
        problem,
        method="exact",
        relaxation="neighbourhood",
        top=top,
        certificate=proof,
        parameters=early,
    )
    assert found.status == "optimal"
    assert found.objective == pytest.approx(expected.objective, rel=1e-6)
    values = [[ranked.objective for ranked in result.top] for result in (found, expected)]
    assert values[0] == pytest.approx(values[1], rel=2e-6)
    checks = verify(problem.data, found, proof).checks
    assert [check for check in checks if check.verdict == "failed"] == []
    assert found.lower_bound <= expected.objective * (1 + 1e-12)


@pytest.mark.parametrize(
    ("seed", "cuts"), [(0, False), (3, True), (5, False), (8, False), (9, True)]
)
def test_the_compiled_bound_is_that_of_the_pyomo_models(seed, cuts):
    problem = random_problem(seed, players=4 if cuts else 3, C=10.0)
    expected = enumerated_bound(problem, cuts=cuts, tolerance=1e-5)
    assert expected * (1 - 5e-4) <= converged(problem, 120, cuts) <= expected * (1 + 2e-5)


@pytest.mark.parametrize(
    ("seed", "root"),
    [
        (0, 1),
        (1, (1, 1, 3, 3)),
        pytest.param(2, (0, 2, 2, 0), marks=pytest.mark.slow),
        pytest.param(3, 2, marks=pytest.mark.slow),
        *(pytest.param(seed, seed % 4, marks=pytest.mark.slow) for seed in range(4, 16)),
    ],
)
def test_the_compiled_rooted_bound_is_that_of_the_pyomo_models(seed, root):
    problem = random_problem(seed, players=4, C=10.0)
    problem = with_side_constraints(problem, seed) if seed % 3 == 0 else problem
    expected = enumerated_bound(problem, tolerance=1e-5, root=root)
    assert expected * (1 - 5e-4) <= converged(problem, 200, False, root) <= expected * (1 + 2e-5)


@pytest.mark.parametrize(
    ("name", "percent"), [("senate-12", 0.40), ("senate-16", 1.54), ("senate-20", 1.08)]
)
def test_the_converged_gap_without_cuts(name, percent):
    problem = real_problem(name)
    optimum = REAL[name]["objective"]
    assert 100 - 100 * converged(problem, 200, False) / optimum == pytest.approx(percent, abs=0.012)


@pytest.mark.parametrize("seed", range(4))
def test_the_estimate_lies_above_the_pools_value_and_meets_the_bound(seed):
    problem = random_problem(seed, players=5, C=10.0)
    for master in rounds_on_the_root(problem, 120, cutting=False):
        estimate, value = master.estimate(), master.value()
        assert estimate >= value - 1e-5 * abs(value)
    assert estimate == pytest.approx(master.proof.bound, rel=1e-3)


def random_prices(problem, rng, root=None):
    n, zero = problem.n_players, EdgePrices.zero(problem, root)

    def drawn(tables):
        return {at: rng.normal(0, 0.2, table.shape) for at, table in tables.items()}

    cuts = {frozenset(rng.choice(n, 3, replace=False).tolist()): rng.random() / 5 for _ in range(3)}
    roles = zero.roles and RolePrices(
        root, *rng.uniform(-0.2, 0.2, (2, 2, n, n)), drawn(zero.roles.lam)
    )
    kappa = rng.uniform(-0.4, 0.4, (n, n)) / (2 if roles else 1)
    return EdgePrices(rng.normal(0.1, 0.15, (n, n)), kappa, drawn(zero.lam), cuts, roles)


@pytest.mark.parametrize(
    ("seed", "players", "root"),
    [
        *((seed, 5, None) for seed in range(8)),
        *((seed, 4, seed % 4) for seed in range(6)),
        *((seed, 4, (2, 1, 2, 1)) for seed in range(2)),
        *(pytest.param(seed, 5, seed % 5, marks=pytest.mark.slow) for seed in range(6, 40)),
    ],
)
def test_the_oracle_finds_the_column_that_the_pyomo_model_prices_lowest(seed, players, root):
    problem, player = (
        random_problem(seed, players, rules=seed % 2 == 1, C=10.0),
        1 + seed % (players - 1),
    )
    prices, rules = random_prices(problem, np.random.default_rng(seed), root), problem.trees
    required = {sum(edge) - player for edge in rules.required if player in edge}
    expected = {
        (around, frozenset((roles or {}).items())): neighbourhood_price(
            problem, player, around, prices, roles=roles
        )
        for size in range(1, rules.caps[player] + 1)
        for around in itertools.combinations(np.flatnonzero(rules.allowed[player]).tolist(), size)
        if required <= set(around)
        for roles in role_choices(player, around, root)
    }
    found, least = best_neighbourhood(problem, player, prices), min(expected.values())
    chosen = (found.neighbours, frozenset(found.column.roles.items()))
    assert found.price == pytest.approx(expected[chosen], rel=1e-4)
    model = PricingModel(problem, player, found.neighbours, found.column.roles)
    model.set_prices(prices)
    Solver("highs").solve(model.pyomo)
    assert found.column.cost == pytest.approx(model.column().cost, rel=5e-3)
    assert found.price == pytest.approx(least, rel=2e-4)
    assert least * (1 - 2e-3) <= found.bound <= least * (1 + 1e-7)
    for table in found.interactions.values():
        assert np.abs([*table.sum(axis=0).flat, *table.sum(axis=1).flat]).max() < 1e-6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kappa": np.full((4, 4), 0.5)}, "kappa"),
        ({"delta": np.zeros(4)}, "4 × 4"),
        ({"delta": np.full((4, 4), np.nan)}, "finite"),
        ({"lam": {(0, 1): np.zeros(3)}}, r"lam\[0, 1\]"),
        ({"pi": {frozenset({1, 2}): -1.0}}, "negative"),
    ],
)
def test_the_oracle_refuses_multipliers_that_give_no_bound(change, cause):
    problem = random_problem(1, 4)
    with pytest.raises(InputError, match=cause):
        best_neighbourhood(problem, 0, replace(EdgePrices.zero(problem), **change))


def test_a_saved_result_carries_the_bound_and_its_trace_the_multipliers(tmp_path):
    problem = two_parties(10)
    result = learn(problem, method="search", relaxation="neighbourhood")
    assert result.checkable_bound > 1.002 * learn(problem, method="search").checkable_bound
    result.save(tmp_path / "result.json")
    checked = verify(problem.data, Result.load(tmp_path / "result.json"))
    assert checked.ok
    assert checked.checked_bound == pytest.approx(result.checkable_bound, rel=1e-9)

    # Anyone can work the bound out again from the trace and the oracle.
    last = [progress for progress in result.trace if progress.prices][-1].prices
    assert last.roles is not None
    assert lagrangian_bound(problem, last) == pytest.approx(result.lower_bound, rel=2e-3)
    weights = last.delta + last.delta.T
    for members, price in last.pi.items():
        weights[np.ix_(*[sorted(members)] * 2)] -= price
    tree = nx.maximum_spanning_tree(nx.Graph(weights)).size("weight")
    constant = sum(price * (len(members) - 1) for members, price in last.pi.items())
    players = sum(best_neighbourhood(problem, player, last).bound for player in range(10))
    assert (players - constant - tree) * problem.margin**2 == pytest.approx(
        result.lower_bound, rel=2e-3
    )


def test_a_problem_too_large_to_price_is_refused_only_if_that_was_asked_for():
    problem = Problem(observations(np.eye(60, dtype=int), counts=[40] * 60))
    assert not suits_pricing(Encoding(problem))
    with pytest.raises(InputError, match="bytes for the neighbourhood bound"):
        learn(problem, relaxation="neighbourhood")


@pytest.mark.parametrize("spread", [False, True])
def test_a_last_pricing_keeps_no_leaves_and_its_certificate_verifies(spread, tmp_path):
    problem, proof = two_parties(10), tmp_path / "proof"
    short = tuned(
        neighbourhood__pricing__leaf_bytes=1024,
        neighbourhood__pricing__final_rounds=80,
        neighbourhood__rooted_players=10 * spread,
    )
    options = {"relaxation": "neighbourhood", "certificate": proof, "parameters": short}
    with ThreadPoolExecutor(2) as executor:
        result = learn(problem, method="exact", executor=executor if spread else None, **options)
    assert result.multipliers.packed is None
    assert 1.002 * result.checkable_bound < result.lower_bound <= learn(problem).objective
    checked = verify(problem.data, result, proof)
    assert (checked.ok, checked.checked_bound >= result.lower_bound) == (True, True)


def test_the_bound_has_no_floor_above_the_gap():
    graph = nx.random_regular_graph(3, 30, seed=1)
    result = learn(reduce_graph(graph, 2, construction="learning").data, time_limit=120)
    assert (result.status, result.objective) == ("optimal", pytest.approx(93))


def test_a_small_table_at_a_huge_c_is_proved_by_either_bound():
    path = Path(__file__).parents[2] / "samples" / "huge-c.json"
    results = [learn(path, relaxation=name) for name in ("perspective", "neighbourhood")]
    assert [result.status for result in results] == ["optimal"] * 2
    assert results[0].objective == pytest.approx(results[1].objective, rel=1e-6)
