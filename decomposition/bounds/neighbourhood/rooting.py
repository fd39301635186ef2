"""Chooses the roots at which roles are priced.

Roles tighten the bound most near a root. A chamber's two parties are joined by about one weak edge,
across which a single root does little, so each of them gets a root of its own.
"""

import networkx as nx
import numpy as np

from treegames.core.arrays import Bools, Ints, Tree

from .master import Master, Workspace


def hubs(tree: Tree) -> list[int]:
    """The players by falling degree, and among equals by their distance to all others."""
    graph: nx.Graph[int] = nx.Graph(tree)
    distances = {
        i: sum(lengths.values()) for i, lengths in nx.all_pairs_shortest_path_length(graph)
    }
    return sorted(graph, key=lambda i: (-len(graph[i]), distances[i], i))


def best_rooted(master: Master, tree: Tree, cutoff: float, workspace: Workspace) -> Master:
    """A rooted copy of the master. The best known tree's hubs are tried, for one side at a time."""
    parameters, n = master.layout.parameters, len(master.z)
    wanted = 1 + parameters.tried_roots * (cutoff - master.estimate()) / master.share
    count = int(min(max(wanted, 2), parameters.most_roots)) if n <= parameters.trial_players else 1
    side = _weakly_joined_side(master, tree)
    sides = [np.ones(n, bool)] if side is None else [side, ~side]
    choices = [hubs(tuple((i, j) for i, j in tree if own[i] and own[j]))[:count] for own in sides]
    if 0 <= parameters.root < n:
        sides, choices, count = [np.ones(n, bool)], [[parameters.root]], 1

    def tried(roots: Ints) -> Master:
        rooted = master.rooted(roots)
        rooted.find_columns(workspace)
        rooted.run_rounds(
            workspace, parameters.root_trial_rounds * (count > 1), parameters.root_sweeps
        )
        return rooted

    best = tried(np.where(sides[0], choices[0][0], choices[-1][0]))
    for own, roots in zip(sides, choices, strict=True):
        for root in roots[1:]:
            best = max(best, tried(np.where(own, root, best.rows.roots)), key=Master.estimate)
    return best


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
