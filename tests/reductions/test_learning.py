"""The learning construction has its stated optimum exactly when the graph has the tree."""

import networkx as nx
import pytest

from support import clarabel_value
from treegames import InputError, Problem, learn, objective
from treegames.core.positions import index_edges
from treegames.reductions import (
    bounded_degree_tree,
    game_to_tree,
    learning_bound,
    reduce_graph,
    tree_to_game,
)
from treegames.reductions.spanning_trees import is_witness


def reduced(graph, degree):
    return reduce_graph(graph, degree, construction="learning")


@pytest.mark.parametrize("n", [2, 3, 4, *(pytest.param(n, marks=pytest.mark.slow) for n in (5, 6))])
def test_every_graph_and_degree_against_brute_force(n):
    for graph in (nx.relabel_nodes(one, str) for one in nx.graph_atlas_g() if len(one) == n):
        for degree in range(n):
            witness = bounded_degree_tree(graph, degree, method="brute-force")
            instance, bound = reduced(graph, degree), learning_bound(graph, witness is not None)
            result = learn(instance.data, method="enumerate", jobs=1)
            if witness is None:
                assert result.objective > bound - 1e-6
                with pytest.raises(InputError, match="does not solve"):
                    game_to_tree(instance, result.game)
            else:
                assert result.objective == pytest.approx(bound)
                assert is_witness(graph, degree, game_to_tree(instance, result.game))
                game = tree_to_game(instance, witness)
                assert objective(Problem.pose(instance.data), game) == pytest.approx(bound)


def test_known_values_by_an_independent_solver():
    assert learning_bound(nx.petersen_graph(), True) == 33
    graph = nx.complete_bipartite_graph(2, 4)
    tree = [("0", "2"), ("0", "3"), ("0", "4"), ("1", "4"), ("1", "5")]
    for degree, answer, value in ((3, True, 17), (2, False, 19)):
        problem = Problem.pose(reduced(graph, degree).data)
        assert learning_bound(graph, answer) == value
        edges = index_edges(problem.data.roster, tree)
        assert clarabel_value(problem, edges) == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize("tree", [[(0, 1), (0, 2), (0, 3)], [(0, 1), (1, 3), (3, 2)], [(0, 1)]])
def test_a_tree_that_is_no_witness_is_refused(tree):
    graph = nx.Graph([(0, 1), (0, 2), (0, 3), (2, 3)])
    with pytest.raises(InputError, match="tree"):
        tree_to_game(reduced(graph, 2), tree)


def test_one_vertex_is_refused():
    with pytest.raises(InputError, match="at least 2 vertices"):
        reduced(nx.empty_graph(1), 2)
