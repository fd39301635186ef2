"""The Pyomo master and pricing models, against conic programs that share no code with them."""

import itertools
from dataclasses import replace

import clarabel
import numpy as np
import pytest
from pricing_support import neighbourhood_price
from scipy import sparse

from support import allowed_trees, clarabel_value, observations, random_problem
from treegames import EdgeLimit, EdgeRules, InputError, Problem
from treegames.decomposition.pricing.reference import enumerated_bound
from treegames.models import EdgePrices


class Conic:
    """A conic program for Clarabel. An expression is its vector of coefficients."""

    def __init__(self, size):
        self.size, self.used, self.rows, self.cones = size, 1, [], []
        self.one = np.eye(1, size)[0]

    def variables(self, *shape):
        count, first = int(np.prod(shape)), self.used
        self.used += count
        assert self.used <= self.size
        return np.eye(count, self.size, first).reshape(*shape, self.size)

    def add(self, cone, expressions):
        if len(rows := np.reshape(expressions, (-1, self.size))):
            self.rows.append(sparse.csr_matrix(rows))
            self.cones.append(cone(len(rows)))

    def zero(self, expressions):
        self.add(clarabel.ZeroConeT, expressions)

    def nonnegative(self, expressions):
        self.add(clarabel.NonnegativeConeT, expressions)

    def square(self, x, p):
        """A new variable that is at least ‖x‖²/p."""
        t = self.variables()
        self.add(clarabel.SecondOrderConeT, [t + p, t - p, *2 * x.reshape(-1, self.size)])
        return t

    def minimum(self, objective):
        rows, n = sparse.vstack(self.rows).tocsc(), self.used - 1
        options = clarabel.DefaultSettings()
        options.verbose = False
        matrices = objective[1 : n + 1], -rows[:, 1 : n + 1], rows[:, 0].toarray().ravel()
        solver = clarabel.DefaultSolver(sparse.csc_matrix((n, n)), *matrices, self.cones, options)
        solution = solver.solve()
        assert "Solved" in str(solution.status)
        return solution.obj_val + objective[0]


def add_column(conic, problem, i, neighbours, p):
    """p times a column: its private cost, and K and ‖K‖² for each neighbour."""
    data, e = problem.data, problem.margin
    k, u, v, b = data.roster.counts, data.node_features, data.edge_features, data.bias
    node = conic.variables(k[i], u.shape[2])
    cost, tables, shared = conic.square(node, p) / 2, {}, {}
    for j in neighbours:
        R, K = conic.variables(k[i], 1, v.shape[1]), conic.variables(k[i], k[j], v.shape[1])
        conic.zero(K.sum(axis=0))
        conic.zero(K.sum(axis=1)[1:])
        cost = cost + k[j] * conic.square(R, p)
        tables[j], shared[j] = R + K, (K, conic.square(K, p))
        if problem.attractive and data.strategies[i] == data.strategies[j]:
            for s, t in itertools.combinations(range(k[i]), 2):
                conic.nonnegative(K[s, s] + K[t, t] - K[s, t] - K[t, s])
    shares = data.weights / data.weights[(data.actions >= 0).any(axis=1)].sum()
    slack = None
    for m, y in enumerate(data.actions):
        if y[i] < 0:
            continue
        if slack is None or problem.slack == "row":
            slack, share = conic.variables(), shares[m] if problem.slack == "row" else 1
            cost = cost + problem.C / (data.n_players * e) * share * slack
        payoff = u[m, i] @ node + np.outer(b[m, i, : k[i]] / e, p)
        payoff += sum(v[m] @ tables[j][:, y[j]] for j in neighbours if y[j] >= 0)
        conic.nonnegative(slack + payoff[y[i]] - payoff - np.outer(np.arange(k[i]) != y[i], p))
    return cost, shared


def subsets(items, smallest, largest):
    return [s for size in range(smallest, largest + 1) for s in itertools.combinations(items, size)]


def conic_bound(problem, cuts):
    """The converged bound as one program, which mixes all neighbourhoods and all trees."""
    n, conic, objective = problem.n_players, Conic(2500), 0
    trees = allowed_trees(replace(problem, rules=replace(problem.rules, max_degree=None)))
    mix = conic.variables(len(trees))
    conic.nonnegative(mix)
    conic.zero(mix.sum(axis=0) - conic.one)
    pairs = subsets(range(n), 2, 2)
    z = {edge: np.array([edge in tree for tree in trees]) @ mix for edge in pairs}
    columns = []
    for i in range(n):
        for S in subsets(np.flatnonzero(problem.trees.allowed[i]), 1, problem.trees.caps[i]):
            cost, shared = add_column(conic, problem, i, S, p := conic.variables())
            objective, columns = objective + cost, [*columns, (i, p, shared)]
        conic.zero(sum(p for owner, p, _ in columns if owner == i) - conic.one)
    for edge in problem.trees.edges:
        (p, K, q), (p2, K2, q2) = (
            map(
                sum,
                zip(*((p, *S[j]) for owner, p, S in columns if owner == i and j in S), strict=True),
            )
            for i, j in (edge, edge[::-1])
        )
        conic.zero([p - z[edge], p2 - z[edge]])
        conic.zero((K - K2.swapaxes(0, 1))[1:, 1:])
        ridge = conic.variables()
        conic.nonnegative([ridge - 0.9 * q - 0.1 * q2, ridge - 0.1 * q - 0.9 * q2])
        objective = objective + ridge
    for W in subsets(range(n), 2, n - 1) if cuts else []:
        used = sum(z[edge] for edge in subsets(W, 2, 2))
        used = used + sum(max(len({*W} & {*S}) - 1, 0) * p for i, p, S in columns if i not in W)
        conic.nonnegative((len(W) - 1) * conic.one - used)
    return conic.minimum(objective) * problem.margin**2


def optimum(problem):
    return min(clarabel_value(problem, tree) for tree in allowed_trees(problem))


def random_prices(problem, rng):
    n, prices = problem.n_players, EdgePrices.zero(problem)
    lam = {arc: rng.normal(size=table.shape) for arc, table in prices.lam.items()}
    return EdgePrices(rng.normal(size=(n, n)), rng.uniform(-0.45, 0.45, (n, n)), lam)


@pytest.mark.parametrize("seed", range(21))
def test_a_price_is_that_of_the_literal_problem(seed):
    problem, rng, conic = random_problem(seed, players=4), np.random.default_rng(seed), Conic(150)
    prices = replace(
        random_prices(problem, rng), pi={frozenset({0, 2, 3}): 0.7, frozenset({0, 1}): 9}
    )
    neighbours = [(0,), (2, 3), (0, 2, 3)][seed % 3]
    objective, shared = add_column(conic, problem, 1, neighbours, conic.one)
    for j, (K, q) in shared.items():
        objective = (
            objective + (0.5 + prices.kappa[1, j]) * q + np.tensordot(prices.lam[1, j], K, 3)
        )
    expected = conic.minimum(objective) + prices.delta[1, neighbours].sum() + 0.7 * (seed % 3)
    found = neighbourhood_price(problem, 1, neighbours, prices)
    assert found == pytest.approx(expected, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize(
    ("seed", "players"),
    [
        (1, 3),
        pytest.param(0, 3, marks=pytest.mark.slow),
        (5, 2),
        *(pytest.param(seed, 4, marks=pytest.mark.slow) for seed in range(12)),
    ],
)
def test_the_bound_is_the_conic_one_and_below_every_tree(seed, players):
    problem, cuts = random_problem(seed, players, rules=seed % 2), seed % 3 == 0
    bound = enumerated_bound(problem, cuts=cuts)
    assert bound == pytest.approx(conic_bound(problem, cuts), rel=3e-6)
    assert bound <= optimum(problem) * (1 + 1e-8)


def bloc(seed, **settings):
    rng = np.random.default_rng(seed)
    votes = (rng.random((24, 1)) < 0.5) ^ (rng.random((24, 4)) < 0.2)
    return Problem(observations(votes.astype(int)), **settings)


def test_cuts_close_part_of_the_gap():
    problem = bloc(3)
    plain, tightened = conic_bound(problem, cuts=False), enumerated_bound(problem, cuts=True)
    assert tightened == pytest.approx(conic_bound(problem, cuts=True), rel=3e-6)
    assert plain * (1 + 1e-4) < tightened <= optimum(problem) * (1 + 1e-8)


def test_edge_rules_and_a_degree_cap_raise_the_bound():
    problem = bloc(3, rules=EdgeRules([("p0", "p1")], [("p2", "p3")], max_degree=2))
    bound = enumerated_bound(problem)
    assert bound == pytest.approx(conic_bound(problem, cuts=False), rel=3e-6)
    assert conic_bound(bloc(3), cuts=False) * (1 + 1e-4) < bound <= optimum(problem) * (1 + 1e-8)


@pytest.mark.parametrize("root", [0, 3])
@pytest.mark.slow
def test_a_root_closes_more_of_the_gap(root):
    problem = bloc(3)
    rooted = enumerated_bound(problem, root=root, tolerance=1e-5)
    assert conic_bound(problem, cuts=False) * (1 + 1e-4) < rooted <= optimum(problem) * (1 + 1e-8)


def test_a_limit_on_edges_raises_the_bound():
    limit = EdgeLimit({(0, 1): 2, (1, 2): 1, (2, 3): 1, (0, 3): -1}, at_least=4)
    problem = bloc(3, rules=EdgeRules(limits=[limit]))
    assert enumerated_bound(problem) == pytest.approx(optimum(problem), rel=1e-5)
    assert optimum(problem) > optimum(bloc(3)) * 1.001


def test_what_has_no_bound_is_refused():
    problem = bloc(0)
    prices = replace(EdgePrices.zero(problem), kappa=np.full((4, 4), -0.5))
    with pytest.raises(InputError, match="κ must lie"):
        neighbourhood_price(problem, 0, (1,), prices)
    with pytest.raises(InputError, match="too large: 9 players"):
        enumerated_bound(Problem(observations(np.eye(9, dtype=int))))
