"""The default trainer of AGM and SSVM, which stops on a duality gap.

For the adversary's distributions μ, the moment gap is g = Σ share × (Φ(truth) − E_μ Φ). For any μ,
any θ and any strategies p of the predictor,

    Σ share × (μ's least expected loss) − ‖g‖²/(2λ)  ≤  min J
        ≤  (λ/2)‖θ‖² + Σ share × (max_y [score(y) + loss(p, y)] − score(truth)).

Frank–Wolfe steps raise the left side. Plain dual ascent would keep θ = g/λ, which crawls when λ is
small. So θ is also drawn towards its value an epoch earlier, with a proximal weight κ:
θ = (g + κ·centre)/(λ + κ). The gap has two parts: ‖λθ − g‖²/(2λ), which a large κ keeps open, and
the inner games' own gaps, which a small κ keeps open. κ is steered to balance them, but never
above its first value: near the optimum the first part is of second order, and would drive κ up.
"""

import math
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from treegames.core.arrays import Floats
from treegames.core.monitor import Monitor, Stopped, relative_gap
from treegames.instances.labelled.training import Trained, Training
from treegames.structured.kernels.frank_wolfe import Parameters, Predictor
from treegames.structured.kernels.max_sum import best_labellings
from treegames.structured.kernels.support import Support
from treegames.structured.trainers.batches import Batcher, map_on_threads
from treegames.structured.trainers.inner_game import Adversary, recency
from treegames.structured.trainers.scaling import feature_totals, parameter_scales, typical_sizes

_EPOCHS_PER_CHECK = 5
_POLISHING_GROWTH = 1.5  # of the epochs, from one polishing to the next
_POLISHING_SHRINKAGE = 0.1  # of κ, in each sweep of a polishing
_NEGLIGIBLE_SHARE = 1e-4  # of the gap
_LAST_CHECK_SHARE, _LAST_CHECK_SECONDS = 0.05, 1.0  # what it may add to a run that was stopped
_FIRST_KAPPA = 4.0
_INNER_GAP_PER_OUTER = 4.0
_RESTART_SHRINKAGE = 0.2  # the average starts afresh once the gap is down to this share


class Cone(Protocol):
    """Homogeneous linear inequalities on θ, with their multipliers."""

    def ascend(self, theta: Floats, inverse_ridge: Floats) -> None:
        """Improve the multipliers, and move θ by `inverse_ridge` × the change in their term."""

    def repaired(self, theta: Floats) -> Floats:
        """A nearby θ that meets the inequalities."""


@dataclass
class _Iterate:
    """A primal point (θ, the offsets of p) and a dual one (g, the marginals of μ)."""

    theta: Floats
    offsets: Floats
    moment_gap: Floats
    marginals: Floats

    def approach(self, other: "_Iterate", weight: float) -> None:
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            mine += weight * (theirs - mine)


class FrankWolfe:
    """One training run; start it with `for_agm` or `for_ssvm`.

    `lower_bound` is the best bound so far, and `best_moment_gap` the g that gives it.
    """

    def __init__(
        self, training: Training, predictor: Predictor, seed: int, cone: Cone | None = None
    ) -> None:
        self._training, self._predictor, self._cone = training, predictor, cone
        self._random = np.random.default_rng(seed)
        truth = Support.at_labelling(training.cliques, training.labels)
        self._true_features = truth.features(training.cliques, training.shares)
        self._adversary = Adversary(training.cliques, truth, training.threads)
        self._batcher = Batcher(training.cliques, training.threads)
        self._scales = parameter_scales(training.cliques)
        self._first_kappa, self._kappa_factor = _first_kappa(training, self._scales), 1.0
        self._next_polishing = 2.0 * _EPOCHS_PER_CHECK if self._scales.max() > 1 else math.inf
        self._theta = self._moment_gap = np.zeros(training.cliques.n_parameters)
        self._best_theta, self.best_moment_gap = self._theta, self._moment_gap
        shapes = (self._theta.shape, predictor.offsets.shape) * 2
        self._average = _Iterate(*map(np.zeros, shapes))
        self._epochs = self._age = 0
        self._gap_at_restart = math.inf
        self._upper = float(training.node_shares @ predictor.offsets.max(axis=1))  # at θ = 0
        least_costs = training.weights * training.costs.min(axis=0)[training.labels]
        self.lower_bound = float(training.node_shares @ least_costs)  # if μ is the truth

    @classmethod
    def for_agm(cls, training: Training, seed: int) -> "FrankWolfe":
        """The adversary plays against a minimax predictor."""
        predictor = Predictor.minimax(training.costs, training.weights, training.labels)
        return cls(training, predictor, seed)

    @classmethod
    def for_ssvm(
        cls, training: Training, seed: int, *, bias: Floats | None = None, cone: Cone | None = None
    ) -> "FrankWolfe":
        """The adversary is paid the loss against the truth, and any fixed node potentials."""
        offsets = training.weights[:, np.newaxis] * training.costs.T[training.labels]
        if bias is not None:
            offsets += bias - np.take_along_axis(bias, training.labels[:, np.newaxis], axis=1)
        return cls(training, Predictor.fixed(offsets), seed, cone)

    def run(
        self,
        tolerance: float,
        max_epochs: int,
        monitor: Monitor,
        *,
        cutoff: float = math.inf,
        quiet: bool = False,
    ) -> Trained:
        """Go on until the relative gap is within `tolerance` or the bound reaches `cutoff`."""
        while True:
            current = self._epoch(monitor)
            last = self._epochs >= max_epochs or monitor.stop is not None
            if self._epochs % _EPOCHS_PER_CHECK and not last:
                continue
            with suppress(Stopped):
                self._check([current] if monitor.stop else [current, self._average], monitor)
            if self._epochs >= self._next_polishing or (last and self._scales.max() > 1):
                self._polish(monitor)
            if not quiet:
                monitor.report("epoch", self._epochs, self._upper, self.lower_bound)
            gap = relative_gap(self._upper, self.lower_bound)
            done = gap <= tolerance or self.lower_bound >= cutoff
            if done or last or monitor.overdue:
                lower, stopped = min(self.lower_bound, self._upper), None if done else monitor.stop
                return Trained(self._best_theta, self._upper, lower, self._epochs, stopped)

    def _epoch(self, monitor: Monitor) -> _Iterate:
        kappa = self._kappa_factor * self._first_kappa
        self._theta, self._moment_gap = self._sweep(
            self._adversary, self._predictor, self._theta, self._moment_gap, kappa, monitor
        )
        marginals = self._adversary.support.marginals(self._training.cliques)
        current = _Iterate(self._theta, self._predictor.offsets, self._moment_gap, marginals)
        self._epochs += 1
        self._age += 1
        if not monitor.stop:
            self._average.approach(current, recency(self._age))
        return current

    def _sweep(
        self,
        adversary: Adversary,
        predictor: Predictor,
        centre: Floats,
        g: Floats,
        kappa: Floats,
        monitor: Monitor,
    ) -> tuple[Floats, Floats]:
        """Visit each example once; returns the new θ and g."""
        inverse_ridge, proximal = 1 / (self._training.l2 + kappa), kappa * centre
        theta, shares = (g + proximal) * inverse_ridge, self._training.shares
        order = self._random.permutation(len(shares))
        adversary.visit(order, predictor, Parameters(theta, inverse_ridge, shares), monitor)
        if self._cone is not None and adversary is self._adversary:  # a copy must leave it alone
            self._cone.ascend(theta, inverse_ridge)
        return theta, theta / inverse_ridge - proximal

    def _check(self, iterates: list[_Iterate], monitor: Monitor) -> None:
        """Take bounds at the current and the average iterate, and steer by the better one."""
        gap, outer = min(self._measure(iterate, monitor) for iterate in iterates)
        if 0 < outer < gap:
            imbalance = min(max((gap - outer) / (_INNER_GAP_PER_OUTER * outer), 1 / 16), 16)
            damping = min(1, math.sqrt(4 * _EPOCHS_PER_CHECK / self._epochs))
            self._kappa_factor = min(self._kappa_factor * imbalance ** (damping / 4), 1.0)
        if gap < _RESTART_SHRINKAGE * self._gap_at_restart:
            self._gap_at_restart, self._age = gap, 0

    def _measure(self, iterate: _Iterate, monitor: Monitor) -> tuple[float, float]:
        """Keep an iterate's bounds if they are the best; returns its gap and the part due to θ.

        In those two, large features count at their scale.
        """
        training, l2 = self._training, self._training.l2
        theta = iterate.theta if self._cone is None else self._cone.repaired(iterate.theta)
        values = self._best_scores(theta, iterate.offsets, monitor)
        upper = float(training.shares @ values + theta @ (l2 / 2 * theta - self._true_features))
        loss = self._loss(iterate.marginals)
        if upper < self._upper:
            self._upper, self._best_theta = upper, theta.copy()
        self._raise_bound(loss, iterate.moment_gap)
        inner = upper - loss + theta @ (iterate.moment_gap - l2 / 2 * theta)
        residual = (l2 * theta - iterate.moment_gap) / self._scales
        outer = float(residual @ residual / (2 * l2))
        return float(inner) + outer, outer

    def _best_scores(self, theta: Floats, offsets: Floats, monitor: Monitor) -> Floats:
        """Each example's highest score. Raises `Stopped` if that goes on long after a stop."""
        cliques, scores = self._training.cliques, list[Floats]()
        patience = monitor.seconds * (1 + _LAST_CHECK_SHARE) + _LAST_CHECK_SECONDS
        maximise = partial(best_labellings, cliques, theta, offsets)
        for parts in self._batcher.batches(np.arange(cliques.n_examples)):
            if monitor.stop and monitor.seconds > patience:
                raise Stopped
            scores += [values for _, values in map_on_threads(maximise, parts)]
        return np.concatenate(scores)

    def _polish(self, monitor: Monitor) -> None:
        """Take a bound from a copy of μ whose g has converged along the large features.

        The bound loses ‖g‖²/(2λ), and g has its feature's size, so it must be right to far more
        digits than an iterate has. As g − λθ = κ·(θ − centre), it comes right as κ is lowered.
        """
        cliques, l2, large = self._training.cliques, self._training.l2, self._scales > 1
        adversary = Adversary(cliques, deepcopy(self._adversary.support), self._training.threads)
        predictor = Predictor.fixed(self._predictor.offsets)
        theta, g = self._theta, self._moment_gap
        kappa = self._kappa_factor * self._first_kappa
        negligible = _NEGLIGIBLE_SHARE * (self._upper - self.lower_bound)
        while not monitor.overdue and kappa[large].max() > _POLISHING_SHRINKAGE * l2:
            residual = (g - l2 * theta)[large]
            if residual @ residual / (2 * l2) <= negligible:
                break
            kappa[large] *= _POLISHING_SHRINKAGE
            theta, g = self._sweep(adversary, predictor, theta, g, kappa, monitor)
        self._raise_bound(self._loss(adversary.support.marginals(cliques)), g)
        self._next_polishing = _POLISHING_GROWTH * self._epochs

    def _loss(self, marginals: Floats) -> float:
        """What the adversary is sure to be paid for these node marginals."""
        if self._predictor.step_size > 0:
            return self._training.least_loss(marginals)
        return float(self._training.node_shares @ np.vecdot(marginals, self._predictor.offsets))

    def _raise_bound(self, loss: float, g: Floats) -> None:
        bound = loss - float(g @ g) / (2 * self._training.l2)
        if bound > self.lower_bound:
            self.lower_bound, self.best_moment_gap = bound, g.copy()


def _first_kappa(training: Training, scales: Floats) -> Floats:
    """κ such that a node's move meets about as much curvature from θ as from the predictor.

    It grows with the norm of each feature, so that rare features move as readily as common ones.
    """
    cliques = training.cliques
    norms = np.sqrt(feature_totals(cliques, np.square)) / scales
    on_edges = np.arange(len(norms)) >= cliques.edge_offset
    reach = norms @ np.where(on_edges, cliques.n_labels**-2.0, cliques.n_labels**-1.0)
    loss_scale = training.weights.sum() * np.ptp(training.costs) or 1.0
    unit = _FIRST_KAPPA * training.shares.mean() * reach / loss_scale
    sizes = np.minimum(scales, typical_sizes(cliques)) if scales.max() > 1 else scales
    return np.asarray(unit * norms * sizes**2)
