"""Bounded-degree spanning trees by dynamic programming along a path decomposition.

The edges are decided one at a time. The *frontier* holds the vertices that have both decided and
undecided edges. Two choices so far are interchangeable if they give those vertices the same degrees
and join them alike, so one of each kind is kept. It uses no solver, and only whole numbers.
"""

from typing import Any, TypeAlias

from treegames.core.errors import NoAnswerError
from treegames.core.monitor import Monitor
from treegames.instances.graphs.base import Graph

MAX_STATES = 30_000

_State: TypeAlias = tuple[tuple[int, ...], tuple[int, ...]]  # the frontier's degrees and components


def sweep_for_tree(graph: Graph, degree: int, monitor: Monitor) -> list[tuple[str, str]] | None:
    """The edges of such a tree in a connected graph of two or more vertices, or None."""
    rank = {vertex: at for at, vertex in enumerate(_narrow_order(graph))}
    edges = sorted(graph.edges, key=lambda edge: sorted(map(rank.__getitem__, edge), reverse=True))
    last = {vertex: at for at, edge in enumerate(edges) for vertex in edge}
    frontier: list[str] = []
    # A tree's degrees sum to 2n − 2, which limits what the vertices may leave unused in all.
    states: dict[_State, tuple[int, Any]] = {((), ()): ((degree - 2) * len(graph) + 2, None)}
    for at, edge in enumerate(edges):
        if len(states) > MAX_STATES or monitor.stop:
            raise NoAnswerError("the graph is too wide for dynamic programming in this time")
        new = [vertex for vertex in edge if vertex not in frontier]
        frontier += new
        u, v = map(frontier.index, edge)
        staying = [place for place, vertex in enumerate(frontier) if last[vertex] > at]
        leaving = [place for place in (u, v) if place not in staying]
        earlier, states = states, {}
        for (degrees, parts), (spare, chosen) in earlier.items():
            degrees, parts = degrees + (0,) * len(new), parts + (-1, -2)[: len(new)]
            choices = [(degrees, parts, chosen)]
            if parts[u] != parts[v] and max(degrees[u], degrees[v]) < degree:
                raised = tuple(own + (place in (u, v)) for place, own in enumerate(degrees))
                joined = tuple(parts[u] if part == parts[v] else part for part in parts)
                choices.append((raised, joined, (edge, chosen)))
            for degrees, parts, chosen in choices:
                left = spare - sum(degree - degrees[place] for place in leaving)
                kept = [parts[place] for place in staying]
                # A component that leaves the frontier can never join the others.
                if left >= 0 and len(set(parts)) == (len(set(kept)) or 1):
                    state = tuple(degrees[place] for place in staying), tuple(map(kept.index, kept))
                    states[state] = left, chosen
        frontier = [frontier[place] for place in staying]
    if not states:
        return None
    tree, (_, chosen) = [], states[(), ()]
    while chosen:
        edge, chosen = chosen
        tree.append(edge)
    return tree


def _narrow_order(graph: Graph) -> list[str]:
    """Grow a connected set, each time by the oldest vertex that adds least to the edges leaving."""
    added = {min(graph, key=graph.degree): 0}  # for each vertex next to the set
    order: dict[str, None] = {}
    while added:
        order[vertex := min(added, key=added.__getitem__)] = None
        del added[vertex]
        for other in graph[vertex]:
            if other not in order:
                added[other] = added.get(other, len(graph[other])) - 2
    return list(order)
