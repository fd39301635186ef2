from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from treegames import InputError
from treegames.core.arrays import as_tree
from treegames.report.layout import MAX_DRAWN_PLAYERS, place_boxes

SHAPES = {
    "one": nx.empty_graph(1),
    "pair": nx.path_graph(2),
    "no edges": nx.empty_graph(9),
    "path": nx.path_graph(60),
    "star": nx.star_graph(14),
    "bushy": nx.balanced_tree(3, 3),
    **{f"random {n}": nx.random_labeled_tree(n, seed=n) for n in (7, 30, 100)},
}


def side(a, b, point):
    (x, y), (u, v) = b - a, point - a
    return np.sign(x * v - y * u)


@pytest.mark.parametrize("shape", SHAPES)
def test_nothing_crosses_or_overlaps(shape):
    n, tree = len(SHAPES[shape]), as_tree(SHAPES[shape].edges)
    sizes = np.column_stack([np.random.default_rng(0).uniform(25, 110, n), np.full(n, 18.0)])
    places = place_boxes(tree, sizes, gap=20)
    for i, j in combinations(range(n), 2):
        assert (np.abs(places[i] - places[j]) > (sizes[i] + sizes[j]) / 2).any()
    for edge in tree:
        points = np.linspace(*places[list(edge)], 200)[:, np.newaxis]
        covering = (np.abs(points - places) < sizes / 2).all(axis=2).any(axis=0)
        assert set(np.flatnonzero(covering)) == set(edge)
    for first, second in combinations(tree, 2):
        if not set(first) & set(second):
            a, b, c, d = places[[*first, *second]]
            assert side(a, b, c) == side(a, b, d) or side(c, d, a) == side(c, d, b)
    # Magnifying would clear anything, so the page must also stay small enough to read.
    assert np.ptp(places, axis=0).prod() <= 4 * (sizes + 20).prod(axis=1).sum()


def test_a_large_hub_keeps_its_names_apart_on_a_readable_page():
    sizes = np.tile([60.0, 18.0], (100, 1))
    places = place_boxes(as_tree(nx.star_graph(99).edges), sizes, gap=20)
    assert all((np.abs(a - b) > sizes[0]).any() for a, b in combinations(places, 2))
    assert np.ptp(places, axis=0).max() < 30 * 72


def test_too_many_players_are_refused():
    with pytest.raises(InputError, match="players to draw"):
        place_boxes((), np.ones((MAX_DRAWN_PLAYERS + 1, 2)), gap=20)
