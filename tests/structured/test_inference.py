import networkx as nx
import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from structured_support import (
    SKEWED_COSTS,
    given_potentials,
    joint_features,
    labellings,
    loss_table,
    matrix_game_value,
    named_costs,
    random_example,
)

from treegames import InputError
from treegames.instances.labelled.example import Graphs
from treegames.instances.labelled.junction import junction_trees
from treegames.models.agm import inner_game_model
from treegames.models.bridge import Solver
from treegames.structured import AGM, CRF, SSVM, Example
from treegames.structured.kernels import node_games
from treegames.structured.kernels.dual_decomposition import Decomposition, solve_example
from treegames.structured.kernels.max_sum import best_labellings
from treegames.structured.kernels.sum_product import sum_product
from treegames.structured.potentials import FeatureMap
from treegames.structured.trainers.inner_game import solve_games

FORK_NODES = [(0.2, 0, -0.1), (0, 0.3, 0.1), (-0.2, 0.1, 0.4)]
FORK_TABLES = {
    (0, 1): [(0.5, 0, -0.3), (0.1, 0.4, 0), (-0.2, 0, 0.6)],
    (0, 2): [(0.3, -0.1, 0), (0, 0.2, 0.1), (0.4, 0, -0.5)],
}


def random_case(seed, shape):
    """Cliques and θ for one random graph, with its labellings and their features."""
    rng = np.random.default_rng(seed)
    n, k = int(rng.integers(1, 7)), int(rng.integers(1, 4))
    example = random_example(rng, n, shape, edge_features=seed % 3 * (n > 3))
    if not len(example.edges):
        example = Example(example.features, edges=example.edges, weights=example.weights)
    graphs = Graphs.gather([example])
    features = FeatureMap(k, 2, graphs.edge_features.shape[1], np.arange(2), intercept=True)
    cliques, phi = features.cliques(graphs), joint_features(example, k)
    order = np.arange(cliques.n_parameters)
    order[3 * k :] = order[3 * k :].reshape(-1, k, k).transpose(0, 2, 1).ravel()
    return cliques, rng.normal(size=len(order)), labellings(n, k), phi[:, order], example.weights


def lp_value(cliques, theta, costs, weights):
    return Solver().solve(inner_game_model(cliques, theta, costs, weights)).optimum()


def decomposed(cliques, theta, costs, weights, rounds=4000):
    """Dual decomposition's upper bound, and the value of the distribution that it recovers."""
    cliques, features = cliques.unshared(), np.zeros(len(theta))
    parts = Decomposition.start(cliques, costs, weights)
    steps = 1 / np.sqrt(np.arange(1, rounds))
    upper = solve_example(cliques, 0, theta, steps, parts, features)
    return upper, theta @ features + weights @ (parts.marginals @ costs.T).min(axis=1)


@pytest.mark.parametrize("shape", ["tree", "loopy"])
class TestAgainstBruteForce:
    def test_max_sum(self, shape):
        for seed in range(60):
            cliques, theta, every, phi, _ = random_case(seed, shape)
            offsets = np.random.default_rng(seed).normal(size=(every.shape[1], cliques.n_labels))
            scores = phi @ theta + offsets[range(len(offsets)), every].sum(axis=1)
            labels, (value,) = best_labellings(cliques, theta, offsets[cliques.node])
            assert value == pytest.approx(scores.max())
            assert cliques.in_node_order(labels).tolist() == every[scores.argmax()].tolist()

    @pytest.mark.parametrize("scale", [1, 100, 1000])
    def test_sum_product(self, shape, scale):
        for seed in range(40):
            cliques, theta, every, phi, _ = random_case(seed, shape)
            marginals = np.empty((len(cliques.node), cliques.n_labels))
            (log_z,), features = sum_product(cliques, scale * theta, marginals, np.arange(1))
            chances = softmax(phi @ theta * scale)
            expected = np.tensordot(chances, np.eye(cliques.n_labels)[every], 1)
            assert log_z == pytest.approx(logsumexp(phi @ theta * scale))
            assert cliques.in_node_order(marginals) == pytest.approx(expected, abs=1e-9)
            assert features == pytest.approx(chances @ phi, abs=1e-9)

    def test_inner_game(self, shape):
        for seed in range(25):
            cliques, theta, every, phi, weights = random_case(seed, shape)
            if len(every) > 100:
                continue
            costs = 3 * np.random.default_rng(seed).random((cliques.n_labels,) * 2)
            losses = loss_table([weight * costs for weight in weights], len(weights))
            value = matrix_game_value(losses + phi @ theta)
            game = cliques, theta, costs, weights[cliques.node]
            assert lp_value(*game) == pytest.approx(value, abs=1e-7)
            found = solve_games(*game, tolerance=1e-8)
            assert [*found.lower, *found.upper] == pytest.approx([value] * 2, abs=1e-6)
            paid = weights[:, None] * cliques.in_node_order(found.strategies) @ costs
            best_reply = (phi @ theta + paid[range(len(paid)), every].sum(axis=1)).max()
            assert best_reply == pytest.approx(value, abs=1e-6)
            upper, lower = decomposed(*game)
            assert value - 0.05 < lower <= value + 1e-7 and value - 1e-7 <= upper < value + 0.05


@pytest.mark.parametrize(
    ("loss", "values"),
    [("zero_one", (1.233333, 0.95)), ("absolute", (1.9, 1.2)), ("squared", (2.9, 1.65))],
)
def test_node_game_known_values(loss, values):
    a, r, costs = np.array([0.5, -0.2, 0.9, 0.3]), np.empty(4), named_costs(loss, 4)
    form, _ = node_games.closed_form(costs)
    assert form != node_games.GENERAL
    for weight, value in zip((1.0, 0.5), values, strict=True):
        for way in (node_games.GENERAL, form):
            assert node_games.play_node(way, costs, weight, a, r) == pytest.approx(value, abs=1e-6)
        if (loss, weight) == ("zero_one", 1):
            assert r == pytest.approx([1 / 3, 0, 1 / 3, 1 / 3])


@pytest.mark.parametrize("loss", ["zero_one", "absolute", "squared", None])
def test_node_games_match_the_linear_program(loss):
    rng = np.random.default_rng(0)
    for _ in range(40):
        k, weight = int(rng.integers(1, 7)), rng.choice([0, 0.3, 2])
        costs = 1.5 * named_costs(loss, k) if loss else rng.integers(0, 4, (k, k)).astype(float)
        a, r, (form, unit) = rng.normal(size=k).round(1), np.empty(k), node_games.closed_form(costs)
        value = node_games.play_node(form, costs, unit * weight, a, r)
        assert value == pytest.approx(matrix_game_value(a + weight * costs))
        assert r.min() >= 0 and r.sum() == pytest.approx(1)
        assert (a + weight * costs).dot(r).min() == pytest.approx(value)


def test_transport_matches_network_simplex():
    rng = np.random.default_rng(0)
    for _ in range(40):
        m, n = rng.integers(1, 6, 2)
        supply, demand = (rng.multinomial(8, np.full(size, 1 / size)) for size in (m, n))
        rewards, plan = rng.integers(-3, 4, (m, n)), np.empty(m * n)
        node_games.transport(rewards.ravel() * 1.0, supply / 8, demand / 8, plan)
        network = nx.DiGraph([(i, m + j, {"weight": -rewards[i, j]}) for i, j in np.ndindex(m, n)])
        nx.set_node_attributes(network, dict(enumerate([*-supply, *demand])), "demand")
        assert plan @ rewards.ravel() == pytest.approx(-nx.min_cost_flow_cost(network) / 8)
        assert plan.reshape(m, n).sum(axis=1) == pytest.approx(supply / 8)
        assert plan.reshape(m, n).sum(axis=0) == pytest.approx(demand / 8)


@pytest.mark.parametrize(
    ("loss", "value"), [("zero_one", 2.966667), ("absolute", 3.95), ("squared", 4.025)]
)
def test_fork_known_values(loss, value):
    graphs, theta = given_potentials(FORK_NODES, FORK_TABLES)
    game = junction_trees(graphs, 3), theta, named_costs(loss, 3), np.ones(3)
    assert lp_value(*game) == pytest.approx(value, abs=1e-6)
    assert solve_games(*game, tolerance=1e-9).upper == pytest.approx([value], abs=1e-6)
    assert decomposed(*game) == pytest.approx([value] * 2, abs=0.02)


def test_fork_adversary_under_squared_loss():
    graphs, theta = given_potentials(FORK_NODES, FORK_TABLES)
    model = inner_game_model(
        junction_trees(graphs, 3), theta, named_costs("squared", 3), np.ones(3)
    )
    Solver().solve(model).optimum()
    tables = np.split(np.array([mass.value for mass in model.mass.values()]), [3, 12])
    marginals = np.array([table.reshape(3, -1).sum(axis=1) for table in tables])
    assert marginals == pytest.approx(np.array([(3, 0, 1), (3, 0, 1), (1, 0, 3)]) / 4)


def test_fork_with_a_loss_for_each_node():
    graphs, theta = given_potentials(FORK_NODES, FORK_TABLES)
    costs = np.array([named_costs("zero_one", 3), named_costs("absolute", 3), SKEWED_COSTS])
    value = lp_value(junction_trees(graphs, 3), theta, costs, np.array([1, 0.5, 0.25]))
    assert value == pytest.approx(2.133333, abs=1e-6)


def test_four_cycle_known_value():
    same = np.eye(2)
    tables = {(0, 1): same, (1, 2): same, (2, 3): same, (0, 3): 1 - same}
    graphs, theta = given_potentials([(0.3, 0), (0, 0.2), (0.1, 0), (0, 1.5)], tables)
    game = junction_trees(graphs, 2), theta, 1 - same, np.ones(4)
    assert lp_value(*game) == pytest.approx(6.3)  # edge marginals alone would give 7.05
    assert solve_games(*game, tolerance=1e-9).upper == pytest.approx([6.3])
    assert decomposed(*game) == pytest.approx([6.3] * 2, abs=0.02)


@pytest.mark.parametrize("width", [3, 299, 499])
def test_rescaled_messages_match_logarithms(width):
    rng = np.random.default_rng(0)
    X = [
        Example(rng.normal(size=(30, 3)), parents=np.arange(30) - step)
        for step in (1, [1] * 9 + [2] * 21)
    ]
    graphs = Graphs.gather(X * 2)
    cliques, shares = FeatureMap.for_graphs(graphs, 6, False).cliques(graphs), rng.random(4)
    for _ in range(20):
        theta = width * np.append(rng.normal(size=18), rng.integers(2, size=36))
        ours, logged = np.empty((2, 120, 6))
        found = sum_product(cliques, theta, ours, np.arange(4), shares)
        expected = sum_product(cliques.unshared(), theta, logged, np.arange(4), shares)
        assert np.allclose(ours, logged) and np.allclose(np.append(*found), np.append(*expected))


@pytest.mark.parametrize("coupling", [1000.0, 200.0, 140.0])
def test_huge_potentials_on_a_long_chain(coupling):
    n = 5000
    graphs = Graphs.gather([np.where(np.arange(n) == 0, 1.0, 0.0)[:, None]])
    cliques = FeatureMap.for_graphs(graphs, 2, intercept=False).cliques(graphs)
    theta = np.array([1000, -1000, -coupling, coupling, coupling, -coupling])
    marginals = np.empty((n, 2))
    (log_z,), _ = sum_product(cliques, theta, marginals, np.arange(1))
    alternating = np.eye(2)[np.arange(n) % 2]
    assert log_z == pytest.approx(1000 + coupling * (n - 1))
    assert marginals == pytest.approx(alternating)
    games = solve_games(cliques, theta, 1 - np.eye(2), np.ones(n), tolerance=1e-3)
    # Flipping all that follows one node gains 5,000 in loss, so the adversary has to mix.
    assert log_z + 1 < games.lower[0] <= games.upper[0] <= games.lower[0] + 1e-3 * n


def grid(rows, columns):
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(rows, columns))
    return Example(np.ones((len(graph), 1)), edges=graph.edges)


def test_a_ladder_of_low_treewidth_gets_small_tables():
    assert junction_trees(Graphs.gather([grid(3, 200)]), 2).states.max() == 2**3


@pytest.mark.parametrize("estimator", [AGM, CRF, SSVM])
def test_high_treewidth_is_refused_by_name(estimator):
    clique = Example(np.ones((14, 1)), edges=nx.complete_graph(14).edges)
    with pytest.raises(InputError, match=r"example 0 has treewidth 13 .* limit is 1,048,576"):
        estimator().fit([clique], [np.arange(14) % 3])
    model = estimator().fit([np.ones((3, 1))], [[0, 1, 2]])
    with pytest.raises(InputError, match="example 1 has treewidth"):
        model.predict([np.ones((3, 1)), grid(20, 20)])
