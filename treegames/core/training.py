"""A structured training problem, and what a trainer makes of it."""

from dataclasses import dataclass

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.core.junction import Cliques
from treegames.core.monitor import Stop


@dataclass(frozen=True, eq=False)
class Training:
    """Minimise (λ/2)‖θ‖² + Σ share × surrogate loss over the examples.

    Attributes
    ----------
    labels, weights
        The true label and the weight of each clique's node.
    costs
        The loss, as predicted × true label.
    shares
        What each example counts for; 1/examples gives the mean.
    """

    cliques: Cliques
    labels: Ints
    weights: Floats
    costs: Floats
    l2: float
    shares: Floats

    @property
    def node_shares(self) -> Floats:
        """The share of each clique's example."""
        return np.repeat(self.shares, np.diff(self.cliques.starts))


@dataclass(frozen=True, eq=False)
class Fit:
    """Trained parameters, and how far from the best they may be.

    Attributes
    ----------
    objective
        At least the objective at `theta`. For CRF and SSVM it is exact; for AGM it is what the
        predictor's strategies guarantee.
    lower_bound
        At most the least objective; None if the trainer proves nothing.
    """

    theta: Floats
    objective: float
    lower_bound: float | None
    iterations: int
    stopped: Stop | None = None
