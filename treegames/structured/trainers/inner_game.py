"""The adversary and the predictor, and the game that they play at fixed potentials."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.core.monitor import Monitor
from treegames.instances.labelled.junction import Cliques
from treegames.instances.labelled.training import Training
from treegames.structured.kernels import frank_wolfe
from treegames.structured.kernels.frank_wolfe import Parameters, Predictor
from treegames.structured.kernels.max_sum import best_labellings
from treegames.structured.kernels.support import Moves, Support
from treegames.structured.trainers.batches import Batcher, map_on_threads
from treegames.structured.trainers.scaling import feature_totals

_MOST_VISITS = 20_000
_VISITS_PER_CHECK = 10
_MOST_THREADS = 8  # which already take nearly twice the epochs of one
_POOLINGS = 8  # how often in an epoch threads pool their changes to θ


class Adversary:
    """A distribution over each example's labellings."""

    def __init__(self, cliques: Cliques, support: Support, threads: int = 1) -> None:
        self.support, self._cliques = support, cliques
        self._batcher = Batcher(cliques, min(threads, _MOST_THREADS))

    def visit(
        self, examples: Ints, predictor: Predictor, parameters: Parameters, monitor: Monitor
    ) -> None:
        """Improve on some examples in turn; the predictor and the parameters answer in place.

        Threads move their own copies of θ, so that the outcome does not depend on their pace. Each
        shortens its steps by the threads' overlap on a feature, or together they would overshoot.
        If the monitor cuts in, the last examples stay as they are.
        """
        self.support = self.support.with_room(self._cliques, frank_wolfe.STEPS_PER_VISIT)
        theta, inverse_ridge, shares = parameters
        batches = list(self._batcher.batches(examples, least_shared=_POOLINGS))
        overlap: Floats | float = 1.0
        if others := len(batches[0]) - 1:
            overlap = 1 - others * np.expm1(-self._uses_an_example * len(batches[0][0]))
        sweep = partial(self._sweep, predictor, Parameters(theta, overlap * inverse_ridge, shares))
        for parts in batches:
            theta += sum(map_on_threads(sweep, parts)) / overlap
            if monitor.stop:
                return

    @cached_property
    def _uses_an_example(self) -> Floats:
        return feature_totals(self._cliques, np.sign) / self._cliques.n_examples

    def _sweep(self, predictor: Predictor, parameters: Parameters, examples: Ints) -> Floats:
        """Returns the change in θ."""
        cliques, own = self._cliques, parameters._replace(theta=parameters.theta.copy())
        moves = Moves.for_support(cliques, self.support)
        frank_wolfe.sweep(cliques, examples, self.support, predictor, own, moves)
        return own.theta - parameters.theta


def recency(age: int) -> float:
    """The weight of the newest iterate in a running average that favours late ones."""
    return 4 / (age + 3)


class Equilibria(NamedTuple):
    """The predictor's strategies (cliques × labels), and bounds on each example's game value.

    `unsolved` lists the examples whose bounds are further apart than was asked.
    """

    strategies: Floats
    lower: Floats
    upper: Floats
    unsolved: Ints


def solve_games(
    cliques: Cliques,
    theta: Floats,
    costs: Floats,
    weights: Floats,
    *,
    tolerance: float,
    threads: int = 1,
    monitor: Monitor | None = None,
) -> Equilibria:
    """Solve each example's inner game, to `tolerance` × its nodes' weight × the range of costs."""
    monitor = monitor or Monitor()
    firsts, sizes = cliques.starts[:-1], np.diff(cliques.starts)
    labels, _ = best_labellings(cliques, theta, np.zeros((len(weights), len(costs))))
    adversary = Adversary(cliques, Support.at_labelling(cliques, labels), threads)
    predictor = Predictor.minimax(costs, weights, labels)
    frozen = Parameters(theta, np.zeros_like(theta), np.zeros(len(sizes)))
    allowed_gap = tolerance * np.ptp(costs) * np.add.reduceat(weights, firsts)
    best, mean = predictor.strategies.copy(), predictor.strategies.copy()
    lower, upper = np.full(len(sizes), -np.inf), np.full(len(sizes), np.inf)
    unsolved, nodes = np.arange(len(sizes)), np.arange(len(weights))
    for visit in range(1, _MOST_VISITS + 1):
        adversary.visit(unsolved, predictor, frozen, monitor)
        mean[nodes] += recency(visit) * (predictor.strategies[nodes] - mean[nodes])
        is_last = visit == _MOST_VISITS or monitor.stop
        if visit % _VISITS_PER_CHECK and not is_last:
            continue
        for strategies in (predictor.strategies, mean):
            offsets = weights[:, np.newaxis] * (strategies @ costs)
            values = upper.copy()
            values[unsolved] = best_labellings(cliques, theta, offsets, unsolved)[1]
            improved = np.repeat(values < upper, sizes)
            best[improved], upper = strategies[improved], np.minimum(upper, values)
        least_risk = np.add.reduceat(weights * predictor.risks.min(axis=1), firsts)[unsolved]
        reached = least_risk + adversary.support.scores(cliques, theta, unsolved)
        lower[unsolved] = np.maximum(lower[unsolved], reached)
        is_open = upper - lower > allowed_gap + 1e-12 * np.abs(upper)
        unsolved, nodes = np.flatnonzero(is_open), np.flatnonzero(np.repeat(is_open, sizes))
        if is_last or not len(unsolved):
            break
    return Equilibria(best, lower, upper, unsolved)


def guaranteed_objective(training: Training, theta: Floats, strategies: Floats) -> float:
    """AGM's objective if the predictor plays these strategies: an upper bound on that at θ."""
    cliques = training.cliques
    offsets = training.weights[:, np.newaxis] * (strategies @ training.costs)
    observed = Support.at_labelling(cliques, training.labels).features(cliques, training.shares)
    _, values = best_labellings(cliques, theta, offsets)
    return float(training.shares @ values + theta @ (training.l2 / 2 * theta - observed))


def agm_objective(
    training: Training, theta: Floats, *, tolerance: float = 1e-7, monitor: Monitor | None = None
) -> float:
    """AGM's objective at θ, from above, with each inner game solved as in `solve_games`."""
    if monitor is not None and monitor.overdue:
        return guaranteed_objective(training, theta, np.eye(len(training.costs))[training.labels])
    game = training.cliques, theta, training.costs, training.weights
    games = solve_games(*game, tolerance=tolerance, threads=training.threads, monitor=monitor)
    return guaranteed_objective(training, theta, games.strategies)
