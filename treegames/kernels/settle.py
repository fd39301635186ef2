"""Random improving moves, run to an equilibrium in each of many contexts."""

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.kernels.compiler import compiled


@compiled
def _payoff(
    player: int,
    action: int,
    profile: Ints,
    own: Floats,
    starts: Ints,
    neighbours: Ints,
    tables: Floats,
) -> float:
    paid: float = own[player, action]
    for arc in range(starts[player], starts[player + 1]):
        paid += tables[arc, action, profile[neighbours[arc]]]
    return paid


@compiled
def settle(
    profiles: Ints,
    own: Floats,
    starts: Ints,
    neighbours: Ints,
    tables: Floats,
    seed: int,
    leads: Floats,
) -> None:
    """Move each row of `profiles` to an equilibrium, in place.

    `own` is rows × players × strategies. Player i's arcs are `starts[i]:starts[i + 1]`, each with
    a neighbour and a table that has i's strategy first. `leads` receives, for each row, the least
    amount by which a player's action beats a deviation.
    """
    np.random.seed(seed)  # noqa: NPY002  numba's own generator, one for each thread
    rows, players, strategies = own.shape
    for row in range(rows):
        profile, nodes, lead = profiles[row], own[row], -1.0
        while lead < 0:
            for _ in range(players):
                i, other = divmod(np.random.randint(players * strategies), strategies)  # noqa: NPY002
                held = _payoff(i, profile[i], profile, nodes, starts, neighbours, tables)
                if _payoff(i, other, profile, nodes, starts, neighbours, tables) > held:
                    profile[i] = other
            lead = np.inf
            for i in range(players):
                held = _payoff(i, profile[i], profile, nodes, starts, neighbours, tables)
                for other in range(strategies):
                    if other != profile[i]:
                        paid = _payoff(i, other, profile, nodes, starts, neighbours, tables)
                        lead = min(lead, held - paid)
        leads[row] = lead
