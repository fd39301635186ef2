"""The rooted bound and the side constraints under both checkers, on random evidence."""

import random
from dataclasses import replace

import numpy as np
import pytest
from proof_support.both_checkers import agreed_bound
from proof_support.mutations import CHANGES, FLAWS, ROOTED_CHANGES, ROOTED_FLAWS
from proof_support.seeds import seeds
from proof_support.slow_leaves import (
    rooted_bound,
    with_limit_prices,
    with_roles,
    with_rooted_partitions,
)
from proof_support.slow_pricing import classes_of, random_multipliers, with_partitions

from support import allowed_trees, clarabel_value, random_problem, with_side_constraints
from treegames import EdgeRules
from treegames.core.rules import EdgeLimit
from treegames.proofs.evidence import PerspectiveEvidence, Step
from treegames.proofs.multipliers import Multipliers
from treegames.proofs.replay.steps import saved_bound


def rooted(seed, players, depth):
    problem, rng = random_problem(seed, players, rules=seed % 2), np.random.default_rng(seed)
    if seed % 3 and players > 2:
        problem = with_side_constraints(problem, seed)
    classes, evidence = classes_of(problem), random_multipliers(problem, rng, size=0.02)
    evidence = with_limit_prices(problem, with_roles(problem, evidence, rng, 0.05), rng)
    return classes, with_rooted_partitions(classes, evidence, rng, depth)


def optimum(problem):
    return min(clarabel_value(problem, tree) for tree in allowed_trees(problem))


@pytest.mark.parametrize("seed", seeds(6, 120))
def test_each_leaf_is_worth_the_least_of_its_neighbourhoods_and_roles(seed, tmp_path):
    classes, evidence = rooted(seed, players=[5, 4, 5, 2, 5][seed % 5], depth=seed % 4 + 1)
    expected = rooted_bound(classes, evidence)
    found = agreed_bound(tmp_path / "proof", classes, [Step(-1, None, evidence)])
    assert float(found) == pytest.approx(max(expected, 0), rel=1e-9)
    saved = Multipliers.from_json(Multipliers.of_neighbourhoods(evidence, classes.of_row).to_json())
    assert saved_bound(classes.problem, saved) == found


@pytest.mark.parametrize("seed", seeds(1, 30))
def test_single_neighbourhoods_give_the_lagrangian_bound_which_no_tree_beats(seed, tmp_path):
    classes, evidence = rooted(seed, players=4, depth=None)
    evidence = replace(evidence, cut_prices=0 * evidence.cut_prices)
    found = float(agreed_bound(tmp_path / "proof", classes, [Step(-1, None, evidence)]))
    sweeps_are_exact = not classes.problem.attractive or classes.counts.max() == 2
    expected = max(rooted_bound(classes, evidence, is_primal=True), 0)
    assert found == pytest.approx(expected, rel=1e-5 if sweeps_are_exact else 1e-3, abs=1e-8)
    assert found <= optimum(classes.problem)


def test_no_mutation_of_rooted_evidence_proves_too_much(tmp_path):
    classes, evidence = rooted(2, players=4, depth=3)
    steps, rng, best = [Step(-1, None, evidence)], random.Random(0), optimum(classes.problem)
    honest = agreed_bound(tmp_path / "proof", classes, steps)
    assert honest > 0 and len(evidence.limits)

    def bounds(mutate, times):
        mutants = filter(None, (mutate(steps, rng) for _ in range(times)))
        return (agreed_bound(tmp_path / "proof", classes, mutant) for mutant in mutants)

    for name, mutate in (FLAWS | ROOTED_FLAWS).items():
        assert set(bounds(mutate, 1)) <= {None}, name
    for name, mutate in CHANGES.items():
        assert all((bound or 0) <= best for bound in bounds(mutate, 1)), name
    for name, mutate in ROOTED_CHANGES.items():
        changed = next((bound for bound in bounds(mutate, 200) if bound != honest), honest)
        assert changed != honest and (changed or 0) <= best, name


@pytest.mark.parametrize(("nodes", "bound"), [(516, 0), (517, None)])
def test_a_chain_of_nodes_that_decide_nothing_has_a_limit(nodes, bound, tmp_path):
    classes, steps = classes_of(random_problem(2, players=4)), map(Step, range(-1, nodes - 1))
    assert agreed_bound(tmp_path / "proof", classes, steps) == bound


def test_only_roles_allow_a_split_on_roles(tmp_path):
    classes, evidence = rooted(0, players=4, depth=2)
    plain = random_multipliers(classes.problem, np.random.default_rng(0))
    steps = [Step(-1, None, replace(plain, partitions=evidence.partitions))]
    assert agreed_bound(tmp_path / "proof", classes, steps) is None


def limited(**sides):
    limit = EdgeLimit({("p0", "p1"): 2, ("p0", "p2"): 1, ("p2", "p3"): -1}, **sides)
    problem = random_problem(2, players=4)
    return classes_of(replace(problem, rules=EdgeRules(degrees={"p1": 1}, limits=[limit])))


@pytest.mark.parametrize(
    ("sides", "closed"), [({"at_least": 2}, -1), ({"at_most": 0}, 1), ({"at_least": 1}, None)]
)
def test_a_node_out_of_a_limits_reach_needs_no_evidence(sides, closed, tmp_path):
    classes, rng = limited(**sides), np.random.default_rng(0)
    evidence = with_partitions(classes, random_multipliers(classes.problem, rng, 0.02), rng)
    for bare in (1, -1):
        steps = [Step(-1, (0, 1, bare)), Step(-1, (0, 1, -bare), evidence)]
        assert (agreed_bound(tmp_path / "proof", classes, steps) > 0) == (bare == closed)


@pytest.mark.parametrize(
    ("sides", "y", "expected"),
    [({"at_least": 3}, -0.5, 0), ({"at_most": -1}, 0.5, 0), ({"at_least": 2}, -0.01, -0.01)],
)
def test_the_perspective_bound_prices_limits_and_each_players_cap(sides, y, expected, tmp_path):
    classes = limited(**sides)
    problem, grid = classes.problem, classes.grid
    numerators = np.ones(grid.shape, int) * (classes.actions >= 0).repeat(classes.counts - 1, 0)
    plain = PerspectiveEvidence(numerators, 1000, np.empty((0, 6)), np.zeros(4))

    def bound(**prices):
        steps = [Step(-1, None, replace(plain, **prices))]
        found = agreed_bound(tmp_path / "proof", classes, steps)
        return found and float(found) / problem.margin**2

    # So small an α makes every edge's gain negligible, and leaves only the prices.
    assert bound(limits=np.array([y])) == pytest.approx(bound() + expected, abs=1e-3)
    assert bound(degree=np.array([0, 0.01, 0, 0])) == pytest.approx(bound(), abs=1e-3)
    assert bound(degree=np.array([0, 0, 0.01, 0])) == pytest.approx(bound() - 0.02, abs=1e-3)
    assert bound(limits=np.array([-y])) is None
    assert bound(limits=np.array([y, y])) is None


def test_a_result_lists_the_prices_of_limits():
    problem = limited(at_least=1).problem
    rows = np.flatnonzero(problem.data.actions[:, 1] == 0)
    hinge = np.array([[row, 1, 1, 0.01] for row in rows])
    priced = Multipliers(hinge, limits=np.array([[0, -0.001]]))
    assert Multipliers.from_json(priced.to_json()) == priced
    assert 0 < saved_bound(problem, priced) != saved_bound(problem, Multipliers(hinge))


@pytest.mark.parametrize("root", [(1, 0, 0, 0), (0, 0, 3, 2), (0, 0, 0, 4), (0, 0, 0)])
def test_each_root_must_be_its_own_root(root, tmp_path):
    classes, evidence = rooted(0, players=4, depth=2)
    steps = [Step(-1, None, replace(evidence, roles=replace(evidence.roles, root=root)))]
    assert agreed_bound(tmp_path / "proof", classes, steps) is None
