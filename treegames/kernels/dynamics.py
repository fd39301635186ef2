"""Best-response dynamics on a tree (section 2 of Garg and Jaakkola, 2016)."""

from collections.abc import Sequence

import numpy as np

from treegames.core.arrays import Bools, Floats, Ints, Tree
from treegames.kernels.compiler import compiled

# Payoffs are updated in place. A move must gain more than their rounding, or it could be undone.
_ROUNDING = 1e-12


def settle(
    node_payoffs: Floats,
    tree: Tree,
    edge_tables: Sequence[Floats],
    starts: Ints,
    rng: np.random.Generator,
    *,
    held: Bools | None = None,
    tolerance: float = 0.0,
) -> Ints:
    """Run best-response dynamics from each start, and return the equilibria reached.

    A player drawn uniformly moves to a uniformly drawn best response, unless already playing
    one. Drawing only among those who would move gives the same outcomes, without idle turns.

    Parameters
    ----------
    node_payoffs
        (1 or runs) × players × strategies, with −inf beyond a player's own strategies.
    tree, edge_tables
        The edges (i, j), and for each a table of i's strategies × j's strategies.
    starts
        runs × players, as positions in each player's strategies.
    held
        Which players never move.
    tolerance
        Payoffs this close tie.
    """
    n = node_payoffs.shape[1]
    arcs = sorted(
        [(i, j, table) for (i, j), table in zip(tree, edge_tables, strict=True)]
        + [(j, i, table.T) for (i, j), table in zip(tree, edge_tables, strict=True)],
        key=lambda arc: arc[0],
    )
    entries = np.concatenate([np.zeros(0), *(table.ravel() for _, _, table in arcs)])
    scale = np.abs(node_payoffs[np.isfinite(node_payoffs)]).max() + np.abs(entries).sum()
    profiles = np.array(starts, dtype=np.int64, order="C")
    _settle(
        np.array(node_payoffs, dtype=np.float64, order="C"),
        np.searchsorted([mover for mover, _, _ in arcs], np.arange(n + 1)),
        np.array([neighbour for _, neighbour, _ in arcs], dtype=np.int64),
        np.array([table.shape[1] for _, _, table in arcs], dtype=np.int64),
        np.cumsum([0, *(table.size for _, _, table in arcs)]),
        entries,
        np.zeros(n, dtype=np.bool_) if held is None else np.array(held, dtype=np.bool_),
        float(max(tolerance, _ROUNDING * scale)),
        profiles,
        rng,
    )
    return profiles


@compiled
def _settle(
    node_payoffs: Floats,
    first_arc: Ints,
    heads: Ints,
    widths: Ints,
    offsets: Ints,
    entries: Floats,
    held: Bools,
    tolerance: float,
    profiles: Ints,
    rng: np.random.Generator,
) -> None:
    contexts, n, widest = node_payoffs.shape
    paid = np.empty((n, widest))
    restless = np.empty(n, np.int64)  # all who would move, and some who no longer would
    listed = np.empty(n, np.bool_)
    best_responses = np.empty(widest, np.int64)
    for run in range(len(profiles)):
        profile = profiles[run]
        count = 0
        for i in range(n):
            for a in range(widest):
                paid[i, a] = node_payoffs[run % contexts, i, a]
            listed[i] = not held[i]
            if listed[i]:
                restless[count] = i
                count += 1
        for i in range(n):
            for arc in range(first_arc[i], first_arc[i + 1]):
                for b in range(widths[arc]):
                    paid[heads[arc], b] += entries[offsets[arc] + profile[i] * widths[arc] + b]
        while count:
            drawn = int(rng.random() * count)
            i = restless[drawn]
            count -= 1
            restless[drawn], listed[i] = restless[count], False
            threshold = -np.inf
            for a in range(widest):
                threshold = max(threshold, paid[i, a] - tolerance)
            old = profile[i]
            if paid[i, old] >= threshold:
                continue
            tied = 0
            for a in range(widest):
                if paid[i, a] >= threshold:
                    best_responses[tied] = a
                    tied += 1
            profile[i] = best_responses[int(rng.random() * tied)]
            for arc in range(first_arc[i], first_arc[i + 1]):
                j, width = heads[arc], widths[arc]
                for b in range(width):
                    at = offsets[arc] + b
                    paid[j, b] += entries[at + profile[i] * width] - entries[at + old * width]
                if not (listed[j] or held[j]):
                    restless[count], listed[j] = j, True
                    count += 1
