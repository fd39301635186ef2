"""Proposes the roots at which roles are priced.

Roles tighten the bound most near a root. A chamber's two parties are joined by about one weak edge,
across which a single root does little, so each of them gets a root of its own.
"""

from itertools import product

import networkx as nx
import numpy as np

from treegames.core.arrays import Bools, Ints, Tree

from .master import Master


def hubs(tree: Tree) -> list[int]:
    """The players by falling degree, and among equals by their distance to all others."""
    graph: nx.Graph[int] = nx.Graph(tree)
    distances = {
        i: sum(lengths.values()) for i, lengths in nx.all_pairs_shortest_path_length(graph)
    }
    return sorted(graph, key=lambda i: (-len(graph[i]), distances[i], i))


def candidate_roots(master: Master, tree: Tree) -> list[Ints]:
    """Each player's root, for each choice that is worth a trial. `tree` is the best one known."""
    parameters, n = master.layout.parameters, len(master.z)
    if 0 <= parameters.root < n:
        return [np.full(n, parameters.root)]
    count = parameters.tried_roots if n <= parameters.trial_players else 1
    if (side := _weakly_joined_side(master, tree)) is None:
        return [np.full(n, root) for root in hubs(tree)[:count]]
    parts = (tuple((i, j) for i, j in tree if own[i] and own[j]) for own in (side, ~side))
    return [np.where(side, *pair) for pair in product(*(hubs(part)[:count] for part in parts))]


def _weakly_joined_side(master: Master, tree: Tree) -> Bools | None:
    """Of the cuts that just one edge of the tree crosses, that of least weight in the master."""
    parameters, n = master.layout.parameters.sides, len(master.z)
    prices = master.layout.sections(master.centre.values).edge.astype(float)
    earned, graph = master.z * np.abs(prices + prices.T), nx.bfs_tree(nx.Graph(tree), 0)
    best, least = None, parameters.weak_cut * earned.sum() / (2 * n)
    for top in graph:
        side = np.isin(range(n), [top, *nx.descendants(graph, top)])
        across = earned[np.ix_(side, ~side)].sum()
        if parameters.fewest_players <= min(side.sum(), n - side.sum()) and across < least:
            best, least = side, across
    return best
