"""Chooses the edge to branch on, by pseudo-costs that strong branching seeds."""

import numpy as np

from treegames.core.arrays import Edge
from treegames.decomposition.nodes import Node
from treegames.kernels.spanning import FREE

PRIOR = 0.05
POWER = 2.0
BIAS = 1.0
DECAY = 1.0


class PseudoCosts:
    """Learns how much the bound rises when an edge's z is pushed to 0, and to 1.

    The relaxation is smooth in z, so a rise is modelled as a rate times the distance squared.
    """

    def __init__(self, n_players: int) -> None:
        self._rise = np.zeros((2, n_players, n_players))
        self._distance = np.zeros_like(self._rise)
        self._rates = np.ones_like(self._rise)
        self._upper = np.triu(np.ones((n_players, n_players), bool), 1)

    def observe(self, edge: Edge, z: float, rise_out: float, rise_in: float) -> None:
        """Record one branching. It counts after the next `refresh`."""
        for side, (rise, distance) in enumerate(((rise_out, z), (rise_in, 1 - z))):
            self._rise[side, *edge] = DECAY * self._rise[side, *edge] + rise
            self._distance[side, *edge] = DECAY * self._distance[side, *edge] + distance**POWER

    def refresh(self) -> None:
        """Recompute the rates, shrunk towards the mean where an edge was seldom tried."""
        rise, distance = (
            table.sum(axis=(1, 2), keepdims=True) + 1e-9 for table in (self._rise, self._distance)
        )
        self._rates = (self._rise + PRIOR * rise / distance) / (self._distance + PRIOR)

    def candidates(self, node: Node, count: int) -> list[Edge]:
        """The most promising free edges, best first."""
        z = node.z.astype(np.float32)
        promise = (self._rates[0] * z**POWER + 1e-9) ** BIAS * (
            self._rates[1] * (1 - z) ** POWER + 1e-9
        )
        promise = (promise * (self._upper & (node.state == FREE))).ravel()
        best = np.argsort(-promise, kind="stable")[:count] if count > 1 else [promise.argmax()]
        return [divmod(int(flat), len(z)) for flat in best if promise[flat] > 0]
