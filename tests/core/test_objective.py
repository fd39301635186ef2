import numpy as np
import pytest

from support import observations, path_tree, random_problem
from treegames import Game, InputError, Problem, objective
from treegames.core.objective import best_response_share

AGREE = np.eye(2)


def random_game(data, seed):
    rng, k = np.random.default_rng(seed), data.roster.counts
    p, q = data.node_features.shape[2], data.edge_features.shape[1]
    tree = path_tree(data.n_players)
    nodes = [rng.normal(size=(count, p)) for count in k]
    return Game.for_data(data, tree, nodes, [rng.normal(size=(k[i], k[j], q)) for i, j in tree])


def potential(game, data, row, profile):
    value = sum(
        game.node_potentials[i][a] @ data.node_features[row, i] + data.bias[row, i, a]
        for i, a in enumerate(profile)
        if a >= 0
    )
    for (i, j), table in zip(game.tree, game.edge_potentials, strict=True):
        if min(profile[i], profile[j]) >= 0:
            value += table[profile[i], profile[j]] @ data.edge_features[row]
    return value


@pytest.mark.parametrize("seed", range(25))
def test_objective_matches_its_definition_on_whole_potentials(seed):
    problem = random_problem(seed)
    data, game = problem.data, random_game(problem.data, seed)
    hinge = np.zeros(data.actions.shape)
    for row, i in np.argwhere(data.actions >= 0):
        y = data.actions[row]
        hinge[row, i] = max(
            potential(game, data, row, [*y[:i], a, *y[i + 1 :]]) + problem.margin * (a != y[i])
            for a in range(data.roster.counts[i])
        ) - potential(game, data, row, y)
    total = data.weights[(data.actions >= 0).any(axis=1)].sum()
    losses = hinge.max(axis=0) if problem.slack == "shared" else data.weights @ hinge / total
    ridge = sum((table**2).sum() / 2 for table in game.node_potentials)
    ridge += sum((table**2).sum() for table in game.edge_potentials)
    assert objective(problem, game) == pytest.approx(ridge + problem.C * losses.mean())


def test_a_weight_counts_like_repeated_rows_and_empty_rows_do_not_count():
    weighted = observations([[0, 1], [1, 1], [-1, -1], [0, 0]], weights=[3, 1, 5, 0])
    repeated = observations([[0, 1]] * 3 + [[1, 1]])
    game = random_game(repeated, 0)
    for slack in ("row", "shared"):
        values = [objective(Problem(data, slack=slack), game) for data in (weighted, repeated)]
        assert values[0] == pytest.approx(values[1])


def test_ties_share_the_credit_so_the_zero_game_is_not_perfect():
    data = observations([[0, 2], [1, 1]], counts=[2, 4])
    zero = Game.for_data(data, [(0, 1)], [np.zeros(2), np.zeros(4)], [np.zeros((2, 4))])
    assert best_response_share(zero, data) == pytest.approx((1 / 2 + 1 / 4) / 2)


def test_strength_ignores_node_effects_that_an_edge_absorbs():
    data = observations([[0, 0, 0, 0, 0]], counts=[2, 2, 2, 2, 3])
    tables = [AGREE + 5, -AGREE, [[3, 3], [-3, -3]], np.eye(2, 3)]
    game = Game.for_data(data, path_tree(5), [np.zeros(k) for k in data.roster.counts], tables)
    edges = game.interactions()
    assert [edge.sign for edge in edges] == [1, -1, 0, None]
    assert [edge.strength for edge in edges] == pytest.approx([1, 1, 0, 1])
    assert game.to_networkx().edges["p1", "p2"]["sign"] == -1


def test_a_solvers_noise_in_a_zero_game_has_no_sign():
    game = Game.for_data(observations([[0, 1]]), [(0, 1)], [np.zeros(2)] * 2, [2e-8 * AGREE])
    assert [(edge.strength, edge.sign) for edge in game.interactions()] == [(0, 0)]


def test_an_edge_given_backwards_is_transposed():
    data = observations([[0, 0]], counts=[2, 3])
    table, nodes = np.arange(6).reshape(2, 3), [np.zeros(2), np.zeros(3)]
    forwards = Game.for_data(data, [(0, 1)], nodes, [table])
    assert forwards == Game.for_data(data, [(1, 0)], nodes, [table.T])


def test_a_game_of_other_players_is_refused():
    game = random_game(observations([[0, 0]], names=["a", "b"]), 0)
    with pytest.raises(InputError, match="different players"):
        objective(Problem(observations([[0, 0]])), game)
