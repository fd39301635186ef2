"""Reduced instances are separable exactly when the graph has the tree."""

import itertools
import random

import networkx as nx
import numpy as np
import pytest

from support import data_file
from treegames import Game, InputError
from treegames.core.objective import payoffs
from treegames.instances.instance_file import Instance, load_instance, save_instance
from treegames.reductions import (
    bounded_degree_tree,
    check_separation,
    game_to_tree,
    read_graph,
    reduce_graph,
    separate,
    tree_to_game,
)

CONSTRUCTIONS = ["complete", "paper"]
ATLAS = [at for at, graph in enumerate(nx.graph_atlas_g()[:209]) if len(graph)]
"""Every graph on 1 to 6 vertices, up to isomorphism."""


def assert_is_witness(tree, graph, degree):
    assert nx.is_tree(tree)
    assert set(tree) == set(graph)
    assert all(graph.has_edge(u, v) for u, v in tree.edges)
    assert max(dict(tree.degree).values()) <= degree


def assert_agrees_with_brute_force(graph, degree, construction, method):
    graph = nx.relabel_nodes(graph, str)
    expected = bounded_degree_tree(graph, degree, method="brute-force") is not None
    instance = reduce_graph(graph, degree, construction=construction)
    anonymous = Instance(instance.data, instance.settings, instance.fixed_game)
    answer = separate(anonymous, method=method)
    assert answer.separable is expected
    if expected:
        assert_is_witness(game_to_tree(instance, answer.game), graph, degree)
    else:
        assert answer.absolute
        assert answer.exact or method == "milp"


def shuffled(graph, rng):
    """The same graph with another vertex first, which becomes the construction's root."""
    result = nx.empty_graph(rng.sample(list(graph), len(graph)))
    result.add_edges_from(graph.edges)
    return result


@pytest.mark.parametrize("method", ["milp", "bound-free"])
@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_a_sample_of_graphs_on_up_to_5_vertices(construction, method):
    rng = random.Random(construction + method)
    for at in rng.sample(ATLAS[:52], 30):
        graph = shuffled(nx.graph_atlas(at), rng)
        degree = rng.choice([2, rng.randrange(len(graph) + 1)])
        assert_agrees_with_brute_force(graph, degree, construction, method)


@pytest.mark.slow
@pytest.mark.parametrize("at", ATLAS)
def test_every_graph_on_up_to_6_vertices_and_every_degree(at):
    graph = shuffled(nx.graph_atlas(at), random.Random(at))
    for degree, construction, method in itertools.product(
        range(len(graph)), CONSTRUCTIONS, ["milp", "bound-free"]
    ):
        assert_agrees_with_brute_force(graph, degree, construction, method)


@pytest.mark.parametrize("construction", CONSTRUCTIONS)
@pytest.mark.parametrize(
    ("graph", "degree", "expected"),
    [
        (nx.empty_graph(1), 0, True),
        (nx.empty_graph(1), -1, False),
        (nx.empty_graph(2), 1, False),
        (nx.path_graph(2), 1, True),
        (nx.complete_graph(9), 1, False),
        (nx.complete_graph(9), 0, False),
        (nx.complete_graph(3), -5, False),
        (nx.star_graph(8), 1000, True),
        (nx.disjoint_union(nx.cycle_graph(5), nx.cycle_graph(5)), 9, False),
        (nx.MultiDiGraph([(0, 1), (1, 0), (1, 1), (2, 1), (2, 1)]), 2, True),
    ],
)
def test_odd_graphs_and_degrees_are_answered(graph, degree, expected, construction):
    assert separate(reduce_graph(graph, degree, construction=construction)).separable is expected
    assert (bounded_degree_tree(graph, degree) is not None) is expected


@pytest.mark.parametrize(
    "name",
    ["myciel3.col", "flower_snark_J5.hcp", "myciel4.col", "queen5_5.col", "myciel5.col"],
)
def test_published_graphs_have_a_hamiltonian_path(name):
    graph = read_graph(data_file(f"data/graphs/{name}"))
    instance = reduce_graph(graph, 2)
    assert_is_witness(game_to_tree(instance, separate(instance).game), graph, 2)


@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_jean_has_no_spanning_tree(construction):
    graph = read_graph(data_file("data/graphs/jean.col"))
    answer = separate(reduce_graph(graph, 2, construction=construction))
    assert (answer.separable, answer.absolute) == (False, True)


@pytest.mark.parametrize("construction", CONSTRUCTIONS)
def test_a_tree_gives_a_game_just_if_it_is_a_witness(construction):
    graph = nx.relabel_nodes(nx.house_graph(), dict(enumerate(["é", "=1", "<b>", 'a "b"', "c,d"])))
    instance, names = reduce_graph(graph, 2, construction=construction), list(graph)
    paths = 0
    for code in itertools.product(range(5), repeat=3):
        tree = nx.relabel_nodes(nx.from_prufer_sequence(code), dict(enumerate(names)))
        if len(set(code)) == 3 and all(graph.has_edge(*edge) for edge in tree.edges):
            paths += 1
            back = game_to_tree(instance, tree_to_game(instance, tree))
            assert nx.utils.graphs_equal(back, tree)
        else:
            with pytest.raises(InputError, match="no spanning tree"):
                tree_to_game(instance, tree)
    assert paths == sum(nx.is_path(graph, order) for order in itertools.permutations(names)) / 2


def test_what_is_no_tree_or_does_not_separate_is_refused():
    instance = reduce_graph(nx.complete_graph(4), 2)
    with pytest.raises(InputError, match="not a tree on all 4"):
        tree_to_game(instance, [(0, 1), (1, 2), (2, 0)])
    path = [(0, 1), (1, 2), (2, 3)]
    zero = Game(instance.data.roster, path, np.zeros((4, 3)), np.zeros((3, 3, 3)))
    with pytest.raises(InputError, match="does not separate"):
        game_to_tree(instance, zero)
    with pytest.raises(InputError, match="not reduced from a graph"):
        game_to_tree(Instance(instance.data), zero)


def test_the_complete_instance_has_the_stated_shape_and_suits_the_objective(tmp_path):
    save_instance(reduce_graph(nx.cycle_graph(7), 2), tmp_path / "instance.json")
    instance = load_instance(tmp_path / "instance.json")
    data = instance.data
    assert (data.n_rows, data.strategies, instance.settings) == (
        37,
        ((0, 1, 2),) * 7,
        {"margin": 1},
    )
    paid = payoffs(tree_to_game(instance, nx.path_graph(7)), data)
    ranked = np.sort(paid, axis=2)
    assert (paid.argmax(axis=2) == data.actions).all()
    assert (ranked[..., 2] - ranked[..., 1]).min() == 1


def test_the_paper_instance_has_the_supplements_parameters():
    instance = reduce_graph(nx.path_graph("abc"), 2, construction="paper")
    nodes, (edge,) = instance.fixed_game.tables()
    assert instance.data.strategies == ((1, 2, 3, 4),) * 3
    assert instance.data.actions.tolist() == [[3, 3, 3]]
    assert np.array_equal(nodes, [[0, 0, 0, 2]] * 3)
    assert edge.tolist() == [[-9, -9, -9, 1]] * 3 + [[1, 1, 1, 0]]
    assert instance.settings["margin"] == 0
    assert instance.settings["rules"]["candidates"] == [["a", "b"], ["b", "c"]]
    zero = Game(instance.data.roster, [(0, 1), (1, 2)], np.zeros((3, 4)), np.zeros((2, 4, 4)))
    assert "fixed parameters" in check_separation(instance, zero)


@pytest.mark.parametrize(
    ("graph", "degree", "construction", "message"),
    [
        (nx.empty_graph(3000), 2, "complete", "3,000 vertices.*15,002 rows.*limit is 2,000"),
        (nx.empty_graph(1000), 2, "paper", "1,001 strategies.*limit is 999"),
        (nx.Graph(), 2, "complete", "no vertices"),
        (nx.Graph([(1, "1")]), 2, "complete", "named '1'"),
        (nx.path_graph(3), 2.5, "complete", "whole number"),
        (nx.path_graph(3), 2, "other", "unknown construction"),
        ([(1, 2)], 2, "complete", "networkx graph"),
    ],
)
def test_bad_requests_are_refused(graph, degree, construction, message):
    with pytest.raises(InputError, match=message):
        reduce_graph(graph, degree, construction=construction)
