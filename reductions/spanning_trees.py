"""Bounded-degree spanning trees found directly, as an independent answer to a reduction."""

import math
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import networkx as nx

from treegames.core.arrays import as_tree
from treegames.core.errors import require_choice
from treegames.core.limits import check_limit
from treegames.core.monitor import Monitor
from treegames.instances.graphs.base import Graph
from treegames.instances.graphs.reading import simple_graph
from treegames.models.bridge import Solver
from treegames.models.bridge.backend import Model
from treegames.models.separability.bounded_degree import bounded_degree_model, chosen_edges
from treegames.reductions.constructions import check_degree
from treegames.reductions.pathwidth import sweep_for_tree

MAX_EDGE_SETS = 2_000_000


def bounded_degree_tree(
    graph: "nx.Graph[Any]",
    degree: int,
    *,
    method: str = "milp",
    solver: str = "highs",
    time_limit: float | None = None,
) -> "Graph | None":
    """A spanning tree of `graph` with no degree above `degree`, or None if there is none.

    Parameters
    ----------
    method
        "milp" solves a flow model on the graph's own edges. "dynamic" is exact dynamic
        programming, for graphs of small pathwidth. "brute-force" tries every set of n − 1 edges,
        and is for tiny graphs.

    Raises
    ------
    NoAnswerError
        If the time limit comes first, or the graph is too wide for "dynamic".
    """
    require_choice("method", method, ("milp", "dynamic", "brute-force"))
    check_degree(degree)
    graph = simple_graph(graph)
    if method == "brute-force":
        return _brute_force(graph, degree)
    if len(graph) == 1 or not nx.is_connected(graph):
        return graph if is_witness(graph, degree, graph) else None
    if method == "dynamic":
        edges = sweep_for_tree(graph, degree, Monitor(time_limit))
        return None if edges is None else _on_vertices_of(graph, edges)
    model = direct_model(graph, degree)
    outcome = Solver(solver).solve(model, monitor=Monitor(time_limit))
    if outcome.status == "interrupted":
        raise KeyboardInterrupt
    if outcome.status == "infeasible":
        return None
    if outcome.objective is None:
        raise outcome.error()
    names = list(graph)
    return _on_vertices_of(graph, [(names[i], names[j]) for i, j in chosen_edges(model)])


def direct_model(graph: Graph, degree: int) -> Model:
    """The Pyomo model for a connected graph, with vertices numbered in the graph's order."""
    number = {vertex: at for at, vertex in enumerate(graph)}
    edges = as_tree((number[u], number[v]) for u, v in graph.edges)
    return bounded_degree_model(len(graph), edges, degree)


def is_witness(graph: Graph, degree: int, tree: Graph) -> bool:
    """Whether `tree` is a spanning tree of `graph` with no degree above `degree`."""
    return (
        all(len(tree[vertex]) <= degree for vertex in tree)
        and set(tree) == set(graph)
        and all(graph.has_edge(*edge) for edge in tree.edges)
        and nx.is_tree(tree)
    )


def _brute_force(graph: Graph, degree: int) -> "Graph | None":
    size = len(graph) - 1
    if len(graph.edges) > size:
        count = math.comb(len(graph.edges), size)
        check_limit("or more sets of edges to try", min(count, 10**18), MAX_EDGE_SETS)
    trees = (_on_vertices_of(graph, edges) for edges in combinations(graph.edges, size))
    return next((tree for tree in trees if is_witness(graph, degree, tree)), None)


def _on_vertices_of(graph: Graph, edges: Iterable[tuple[str, str]]) -> Graph:
    tree: Graph = nx.empty_graph(list(graph))
    tree.add_edges_from(edges)
    return tree
