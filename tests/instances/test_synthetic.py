import itertools

import networkx as nx
import numpy as np
import pytest

from treegames import InputError, NoAnswerError
from treegames.instances import generate_synthetic, load_game, read


def potential(game, x, y):
    nodes = sum(x[i] * table[y[i], 0] for i, table in enumerate(game.node_potentials))
    tables = zip(game.tree, game.edge_potentials, strict=True)
    return nodes + sum(table[y[i], y[j], 0] for (i, j), table in tables)


@pytest.mark.parametrize("shape", ["chain", "star", "random"])
@pytest.mark.parametrize("strategies", [2, 3])
def test_exactly_the_samples_that_beat_every_deviation_by_the_margin_are_kept(shape, strategies):
    everything = generate_synthetic(5, 60, shape, 3, strategies=strategies, margin=0)
    leads = []
    for x, y in zip(everything.data.node_features[..., 0], everything.data.actions, strict=True):
        moves = itertools.product(range(5), range(strategies))
        others = ([*y[:i], a, *y[i + 1 :]] for i, a in moves if a != y[i])
        best = max(potential(everything.game, x, other) for other in others)
        leads.append(potential(everything.game, x, y) - best)
    assert len(leads) == 60 and 0 < min(leads) < 1 / 5
    kept = generate_synthetic(5, 60, shape, 3, strategies=strategies).data
    assert kept == everything.data.take_rows(np.array(leads) >= 1 / 5)


def test_shapes_at_any_size():
    for players in (2, 300):
        graphs = {
            shape: generate_synthetic(players, 20, shape).game.to_networkx()
            for shape in ("chain", "star", "random")
        }
        assert all(map(nx.is_tree, graphs.values()))
        assert nx.shortest_path_length(graphs["chain"], "p0", f"p{players - 1}") == players - 1
        assert graphs["star"].degree["p0"] == players - 1


def test_the_seed_decides():
    assert generate_synthetic(seed=1) == generate_synthetic(seed=1)
    assert generate_synthetic(seed=1).game != generate_synthetic(seed=2).game


def test_impossible_requests():
    with pytest.raises(InputError, match="too large"):
        generate_synthetic(10**6)
    with pytest.raises(InputError, match="chain, star, random"):
        generate_synthetic(shape="ring")
    with pytest.raises(NoAnswerError, match="lower the margin"):
        generate_synthetic(margin=100)


def test_the_command_saves_the_data_with_their_context_and_the_true_game(run, tmp_path):
    path = tmp_path / "star.json"
    answer = run("generate", "synthetic", "--shape", "star", "--seed", 4, "-o", path, "--json").json
    drawn = generate_synthetic(shape="star", seed=4)
    assert read(path) == drawn.data
    assert load_game(answer["truth"]) == drawn.game
    fitted = run("learn", path, "--tree", tmp_path / "star.truth.json", "--json").json
    assert fitted["edges"] == answer["edges"]
    assert "node_features" in fitted["mean_context"]
