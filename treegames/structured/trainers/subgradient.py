"""AGM's published trainer (Fathony et al. 2018): stochastic subgradients on dual decomposition."""

from dataclasses import replace

import numpy as np

from treegames.core.arrays import Floats
from treegames.core.monitor import Monitor
from treegames.instances.labelled.junction import Cliques
from treegames.instances.labelled.training import Trained, Training
from treegames.structured.kernels.dual_decomposition import Decomposition, solve_example
from treegames.structured.kernels.support import Support, add_expected_features
from treegames.structured.trainers.frank_wolfe import FrankWolfe
from treegames.structured.trainers.inner_game import agm_objective, recency
from treegames.structured.trainers.scaling import feature_totals, parameter_scales

_ROUNDS_PER_VISIT = 50
_PRICE_STEP = 0.5
_LEARNING_RATE = 0.5
_TOLERANCE = 1e-4  # of both bounds
_SHARE_FOR_BOUND = 0.1  # of a time limit, for each


class InnerGames:
    """Solves each example's game by dual decomposition, and keeps its prices between visits."""

    def __init__(self, training: Training) -> None:
        self._cliques = training.cliques.unshared()
        self._truth = Support.at_labelling(self._cliques, training.labels)
        self.parts = Decomposition.start(self._cliques, training.costs, training.weights)
        self.loss_scale = training.weights.mean() * training.costs.mean()
        self._steps = self.loss_scale / np.sqrt(np.arange(1, _ROUNDS_PER_VISIT + 1))

    def subgradient(self, example: int, theta: Floats, price_step: float) -> Floats:
        """Of one example's surrogate: the adversary's expected features, less the true ones."""
        subgradient, steps = np.zeros_like(theta), price_step * self._steps
        add_expected_features(self._cliques, self._truth, example, -1.0, subgradient)
        solve_example(self._cliques, example, theta, steps, self.parts, subgradient)
        return subgradient


def train_by_subgradients(training: Training, epochs: int, seed: int, monitor: Monitor) -> Trained:
    """AdaGrad with averaged iterates. It has no stopping rule, so it runs all its epochs.

    Its own distributions prove little, so the bound comes from as many epochs of the default
    trainer. If those leave no time to descend and to score, their weights are returned too.
    """
    started = monitor.seconds
    with monitor.reserving(1 - _SHARE_FOR_BOUND):
        prover = FrankWolfe.for_agm(training, seed)
        proof = prover.run(_TOLERANCE, epochs, monitor, quiet=True)
    for_scoring = monitor.seconds - started  # a first visit to each game takes about as long
    if monitor.stop or monitor.remaining <= 2 * for_scoring:
        return replace(proof, stopped=monitor.stop or "time_limit")
    with monitor.reserving(max(for_scoring / monitor.time_limit, _SHARE_FOR_BOUND)):
        theta, done = _descend(training, epochs, seed, monitor)
        stopped = monitor.stop
    upper = agm_objective(training, theta, tolerance=_TOLERANCE, monitor=monitor)
    return Trained(theta, upper, min(prover.lower_bound, upper), done, monitor.stop or stopped)


def _descend(training: Training, epochs: int, seed: int, monitor: Monitor) -> tuple[Floats, int]:
    """The averaged θ, and the epochs begun."""
    games, cliques, l2 = InnerGames(training), training.cliques, training.l2
    scales, random = parameter_scales(cliques), np.random.default_rng(seed)
    rates = _LEARNING_RATE * games.loss_scale / np.sqrt(_feature_size(cliques, scales)) / scales
    theta, squares, mean_theta = np.zeros((3, cliques.n_parameters))
    for epoch in range(1, epochs + 1):
        theta_sum = np.zeros_like(theta)
        for example in random.permutation(cliques.n_examples):
            if monitor.overdue:
                return mean_theta if epoch > 1 else theta, epoch
            subgradient = games.subgradient(example, theta, _PRICE_STEP / epoch**0.5)
            weight = training.shares[example] * cliques.n_examples
            gradient = (l2 * theta + weight * subgradient) / scales
            squares += gradient**2
            theta -= rates * gradient / np.sqrt(squares + 1e-12 * squares.max(initial=0) + 1e-300)
            theta_sum += theta / cliques.n_examples
        mean_theta += recency(epoch) * (theta_sum - mean_theta)
        monitor.report("epoch", epoch)
        if monitor.stop:
            break
    return mean_theta, epoch


def _feature_size(cliques: Cliques, scales: Floats) -> float:
    """The mean squared norm of the scaled features that a clique owns; 1 if there are none."""
    energy, k = feature_totals(cliques, np.square) / scales**2, cliques.n_labels
    total = energy[: cliques.edge_offset].sum() / k + energy[cliques.edge_offset :].sum() / k**2
    return float(total) / len(cliques.node) or 1.0
