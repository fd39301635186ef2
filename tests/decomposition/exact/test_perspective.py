import numpy as np
import pytest

from support import allowed_trees, clarabel_value, observations, random_problem
from treegames import Context, Problem
from treegames.core.monitor import Monitor
from treegames.decomposition.bounds.perspective.parameters import PerspectiveParameters
from treegames.decomposition.bounds.perspective.relaxation import Relaxation
from treegames.decomposition.fitting.encoding import Encoding
from treegames.decomposition.fitting.kernels.fractional import solve_graph


def votes(players, seed, **others):
    rng = np.random.default_rng(seed)
    actions = (rng.random((40, 1)) < 0.5) ^ (rng.random((40, players)) < 0.25)
    return observations(np.where(rng.random(actions.shape) < 0.1, -1, actions), **others)


def relaxation(problem, **tuning):
    return Relaxation(Encoding(problem), PerspectiveParameters(**tuning))


def root(problem, **tuning):
    solver = relaxation(problem, **tuning)
    start = (np.zeros(solver.trees.state.shape), solver.encoding.no_multipliers())
    return solver.solve(solver.trees, *start, np.zeros(problem.n_players), 400)


@pytest.mark.parametrize("seed", range(20))
def test_a_graph_that_is_a_tree_gets_that_trees_value_from_above_and_below(seed):
    problem = random_problem(seed, C=1000)
    solver, tree = relaxation(problem), allowed_trees(problem)[seed % 3]
    z, alpha = np.zeros(solver.trees.state.shape), solver.encoding.no_multipliers()
    for i, j in tree:
        z[i, j] = z[j, i] = 1
    upper = solve_graph(solver.encoding.design, z, alpha, 1e-9)
    lower = solver.evaluate(
        solver.trees.with_state(np.where(z, 1, -1).astype(np.int8)), alpha
    ).bound
    expected = clarabel_value(problem, tree) / solver.encoding.unit
    assert [upper, lower] == pytest.approx([expected] * 2, rel=1e-6)


@pytest.mark.parametrize("players", [3, 9])
@pytest.mark.parametrize("attractive", [False, True])
def test_both_ways_to_find_alpha_reach_one_bound(players, attractive):
    context = Context(edge_features=np.linspace(0.5, 1.5, 40)[:, np.newaxis])
    problem = Problem(votes(players, players, context=context), C=3, attractive=attractive)
    tuning = {"interior_point_from": 0, "interior_point_ratio": 1e9}
    assert relaxation(problem, **tuning).uses_interior_point
    assert root(problem, **tuning).bound == pytest.approx(root(problem).bound, rel=1e-3)


def test_sweeps_leave_alpha_feasible_and_the_bound_exact():
    problem = Problem(votes(12, seed=0), C=7)
    solver = relaxation(problem)
    found = solver.solve_root(40, Monitor())
    alpha, costs = found.duals.hinge, solver.encoding.design.row_costs
    assert (alpha > 0.999 * costs).any()
    assert ((alpha >= 0) & (alpha <= costs)).all()
    assert found.bound == pytest.approx(solver.evaluate(solver.trees, alpha).bound, rel=1e-13)


def test_large_c_takes_the_interior_point_method_unless_that_is_too_slow():
    data = votes(8, seed=0)
    assert not relaxation(Problem(data)).uses_interior_point
    assert relaxation(Problem(data, C=1e5)).uses_interior_point
    assert not relaxation(Problem(data, C=1e5), interior_point_work=1000).uses_interior_point
