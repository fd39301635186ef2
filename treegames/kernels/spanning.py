"""Spanning trees of dense graphs in which some edges are already decided.

A *state* is a symmetric players × players matrix of `OUT`, `FREE` and `IN`. The edges that are
`IN` must form a forest.
"""

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.kernels.compiler import compiled

OUT, FREE, IN = -1, 0, 1


@compiled
def heaviest_tree(weights: Floats, state: Ints, edges: Ints) -> float:
    """Prim's maximum spanning tree; −inf if the state leaves none. Ties go to the lower index.

    `edges` receives the pairs (reached, new) in the order in which player 0 reaches them.
    """
    n = len(weights)
    waiting, link, key = np.arange(n), np.zeros(n, np.int64), np.full(n, -np.inf)
    newest, total = 0, 0.0
    for done in range(1, n):
        best = done
        for at in range(done, n):
            player = waiting[at]
            if state[newest, player] != OUT:
                weight = np.inf if state[newest, player] == IN else weights[newest, player]
                if weight > key[player]:
                    key[player], link[player] = weight, newest
            leader = waiting[best]
            if key[player] > key[leader] or (key[player] == key[leader] and player < leader):
                best = at
        newest, waiting[best] = waiting[best], waiting[done]
        if key[newest] == -np.inf:
            return -np.inf
        edges[done - 1, 0], edges[done - 1, 1] = link[newest], newest
        total += weights[link[newest], newest]
    return total
