import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from proof_support.slow_leaves import with_roles, with_rooted_partitions
from proof_support.slow_pricing import classes_of, price, random_multipliers, with_partitions

from support import allowed_trees, random_problem
from treegames import Context, Observations, Result, learn
from treegames.analysis.verification import verify
from treegames.proofs.multipliers import Multipliers
from treegames.proofs.replay.neighbourhoods import NeighbourhoodBound
from treegames.proofs.replay.steps import saved_bound


def packed(classes, evidence):
    return Multipliers.of_neighbourhoods(evidence, classes.of_row)


def lagrangian(classes, evidence):
    """The bound by enumeration of all neighbourhoods and trees, from primal values."""
    problem, cuts, prices = classes.problem, evidence.cuts, evidence.cut_prices
    rules, total = problem.trees, -prices @ (cuts.sum(axis=1) - 1)
    required = np.zeros(rules.allowed.shape, bool)
    for i, j in rules.required:
        required[i, j] = required[j, i] = True
    full = required.sum(axis=1) == rules.caps
    allowed = rules.allowed & (required | ~(full | full[:, np.newaxis]))
    for i in range(problem.n_players):
        total += min(
            price(classes, evidence, i, list(chosen))[0]
            for size in range(1, rules.caps[i] + 1)
            for chosen in itertools.combinations(np.flatnonzero(allowed[i]), size)
            if required[i, chosen].sum() == required[i].sum()
        )
    weights = evidence.edge + evidence.edge.T - (cuts.T * prices) @ cuts
    uncapped = replace(problem, rules=type(problem.rules)(problem.rules.required))
    trees = [tree for tree in allowed_trees(uncapped) if all(allowed[edge] for edge in tree)]
    return (total - max(sum(weights[edge] for edge in tree) for tree in trees)) * problem.margin**2


@pytest.mark.parametrize("seed", range(24))
def test_single_neighbourhoods_give_the_lagrangian_bound_and_coarser_leaves_no_more(seed):
    problem, rng = random_problem(seed, players=4, rules=seed % 2), np.random.default_rng(seed)
    classes, multipliers = classes_of(problem), random_multipliers(problem, rng, size=0.1)
    expected = max(lagrangian(classes, multipliers), 0)
    found = saved_bound(problem, packed(classes, with_partitions(classes, multipliers, rng)))
    sweeps_are_exact = not problem.attractive or classes.counts.max() == 2
    assert found == pytest.approx(expected, rel=1e-6 if sweeps_are_exact else 1e-3, abs=1e-9)
    assert found <= learn(problem, method="enumerate").objective
    coarse = with_partitions(classes, multipliers, rng, chance=0.7, denominator=255)
    assert saved_bound(problem, packed(classes, coarse)) <= expected + 1e-9


@pytest.mark.parametrize("seed", range(12))
def test_no_floor_is_above_its_leafs_exact_value(seed, monkeypatch):
    problem, rng = random_problem(seed, players=4, rules=seed % 2), np.random.default_rng(seed)
    classes = classes_of(problem)
    evidence = with_partitions(classes, random_multipliers(problem, rng), rng, chance=0.8)
    if seed % 3 == 2:
        evidence = with_rooted_partitions(classes, with_roles(problem, evidence, rng), rng, 3)
    data, scale = problem.data, 10.0 ** rng.integers(-6, 9)
    context = Context(data.node_features * scale, data.edge_features * scale, data.context.bias)
    scaled = Observations(data.roster, data.actions, data.weights, context)
    problem = replace(problem, data=scaled, C=10.0 ** rng.integers(-3, 7))
    floors_of, exact_value = NeighbourhoodBound._floors, NeighbourhoodBound._exact_value
    floors, values = [], []

    def note_floors(*arguments):
        found = floors_of(*arguments)
        floors.extend(found[found < np.inf])
        in_order = np.arange(len(found)) * 1e190 - 1e200  # so that every leaf is valued
        return np.where(found < np.inf, in_order, np.inf)

    def note_value(*arguments):
        values.append(exact_value(*arguments))
        return values[-1]

    monkeypatch.setattr(NeighbourhoodBound, "_floors", note_floors)
    monkeypatch.setattr(NeighbourhoodBound, "_exact_value", note_value)
    saved_bound(problem, packed(classes, evidence))
    assert len(floors) == len(values) >= 4
    assert all(math.ldexp(a, 256) <= b for a, b in zip(floors, values, strict=True))


def test_a_result_keeps_its_neighbourhoods(tmp_path):
    problem, rng = random_problem(3, players=4), np.random.default_rng(0)
    classes = classes_of(problem)
    evidence = with_partitions(classes, random_multipliers(problem, rng, 0.05), rng, 1, 255)
    bound = float(saved_bound(problem, multipliers := packed(classes, evidence))) * (1 - 1e-12)
    result = replace(learn(problem), multipliers=multipliers, checkable_bound=bound)
    result.save(tmp_path / "result.json")
    loaded = Result.load(tmp_path / "result.json")
    assert loaded == result
    unpacked = loaded.multipliers.unpacked(10**6).partitions
    for found, given in zip(unpacked, evidence.partitions, strict=True):
        assert np.array_equal(found.numerators, given.numerators)
    assert bound > 0
    assert verify(problem.data, loaded).ok
    assert not verify(problem.data, replace(loaded, checkable_bound=bound * 1.0001)).ok
