"""The trainer of the CRF: L-BFGS on the regularised mean negative log-likelihood.

J is λ-strongly convex, so J − ‖∇J‖²/(2λ) is a lower bound. For that to close, the gradient of a
large feature must vanish to far more digits than J shows. So steps are judged by slopes as well as
by values, and the last ones move the large features' weights alone.
"""

import math
from collections import deque
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from treegames.core.arrays import Bools, Floats
from treegames.core.monitor import Monitor, Stopped, relative_gap
from treegames.instances.labelled.junction import SHARED, Cliques
from treegames.instances.labelled.training import Trained, Training
from treegames.structured.kernels.sum_product import sum_product
from treegames.structured.kernels.support import Support
from treegames.structured.trainers import scaling
from treegames.structured.trainers.batches import Batcher, map_on_threads

_MEMORY = 6
_ITERATIONS_PER_CURVATURE = 5
_MOST_TRIALS = 20  # in one line search
_PATIENCE = 50  # iterations that improve neither bound
_ROUNDING = 1e-12
_TYPICAL_VARIANCE = 0.1  # of a label's indicator, times the labels
_SHRINKAGE = 1e-3  # of the correlations, which come from a sample
_BLOCK = 500  # rows of that sample that are dense at once


class _Point(NamedTuple):
    theta: Floats
    value: float
    gradient: Floats


class _Likelihood:
    """J and its gradient. It keeps the latest marginals, and the best bounds."""

    def __init__(self, training: Training, monitor: Monitor) -> None:
        self._cliques, self._l2, self._monitor = training.cliques, training.l2, monitor
        cliques, k, self._shares = training.cliques, training.cliques.n_labels, training.shares
        self._batcher = Batcher(cliques, training.threads)
        truth = Support.at_labelling(cliques, training.labels)
        self._observed = truth.features(cliques, training.shares)
        self.marginals = np.empty((len(cliques.node), k))
        self.best, self.lower = np.zeros(cliques.n_parameters), 0.0
        self.upper = math.log(k) * float(training.node_shares.sum())

    def at(self, theta: Floats) -> _Point:
        shares, l2 = self._shares, self._l2
        infer = partial(sum_product, self._cliques, theta, self.marginals, shares=shares)
        value = l2 / 2 * float(theta @ theta) - float(theta @ self._observed)
        gradient = l2 * theta
        gradient -= self._observed
        for parts in self._batcher.batches(np.arange(len(shares))):
            if self._monitor.overdue:
                raise Stopped
            for part, (log_z, expected) in zip(parts, map_on_threads(infer, parts), strict=True):
                value += float(log_z @ shares[part])
                gradient += expected
        self.lower = max(self.lower, value - float(gradient @ gradient) / (2 * l2))
        if value < self.upper:
            self.best, self.upper = theta, value
        return _Point(theta, value, gradient)

    def along(self, start: _Point, direction: Floats) -> _Point | None:
        """A lower point in a direction; None if rounding hides it."""
        step, slope = 1.0, float(start.gradient @ direction)
        if not slope < 0:
            return None
        for _ in range(_MOST_TRIALS):
            point = self.at(start.theta + step * direction)
            rise, new_slope = point.value - start.value, float(point.gradient @ direction)
            is_level = rise <= _ROUNDING * max(start.value, 1)
            if rise <= 1e-4 * step * slope or (is_level and new_slope <= -0.8 * slope):
                return point
            step *= min(max(slope / (slope - new_slope), 0.1), 0.5) if new_slope > 0 else 0.1
        return None


def train_by_likelihood(
    training: Training, tolerance: float, max_iterations: int, monitor: Monitor
) -> Trained:
    """Stop on a duality gap, or once rounding keeps it open."""
    likelihood, iterations = _Likelihood(training, monitor), 0
    large, polishing = scaling.parameter_scales(training.cliques) > 1, False
    least_gap, improved = math.inf, 0
    with suppress(Stopped):
        # Directions need few digits, and on text their vectors are most of the time and memory.
        curvature = _Curvature(training, np.float64 if large.any() else np.float32)
        point, history = likelihood.at(likelihood.best), _History(curvature)
        while iterations < min(max_iterations, improved + _PATIENCE):
            if iterations % _ITERATIONS_PER_CURVATURE == 0:
                curvature.update(likelihood.marginals)
            allowed = training.l2 * tolerance * point.value * (1 if polishing else 1 / 4)
            if polishing != (large.any() and (point.gradient[~large] ** 2).sum() <= allowed):
                polishing = not polishing
                history.pairs.clear()
            free = large if polishing else True
            found = likelihood.along(point, history.direction(point.gradient, free))
            if found is None:
                break
            history.add(point, found, free)
            point, iterations = found, iterations + 1
            monitor.report("iteration", iterations, likelihood.upper, likelihood.lower)
            gap = likelihood.upper - likelihood.lower
            if gap < least_gap:
                least_gap, improved = gap, iterations
            if relative_gap(likelihood.upper, likelihood.lower) <= tolerance or monitor.stop:
                break
    upper, lower = likelihood.upper, min(likelihood.lower, likelihood.upper)
    if relative_gap(upper, lower) <= tolerance:
        return Trained(likelihood.best, upper, lower, iterations)
    stalled = not monitor.stop and iterations < max_iterations
    return Trained(likelihood.best, upper, lower, iterations, monitor.stop, stalled)


class _History:
    """The latest moves of L-BFGS, each with its change in the gradient and their product."""

    def __init__(self, curvature: "_Curvature") -> None:
        self.pairs = deque[tuple[Floats, Floats, float]](maxlen=_MEMORY)
        self._curvature = curvature

    def add(self, start: _Point, end: _Point, free: Bools | bool) -> None:
        precision = self._curvature.precision
        move = np.subtract(end.theta, start.theta, out=np.empty(len(end.theta), precision))
        change = np.subtract(end.gradient, start.gradient, out=np.empty_like(move))
        change *= free
        if (product := float(move @ change)) > 0:
            self.pairs.append((move, change, product))

    def direction(self, gradient: Floats, free: Bools | bool) -> Floats:
        """The two-loop recursion around the guessed curvature, in the `free` parameters."""
        solve, alphas = self._curvature.solve, []
        direction = np.negative(gradient, dtype=self._curvature.precision) * free
        axpy = blas.get_blas_funcs("axpy", [direction])
        for move, change, product in reversed(self.pairs):
            alphas.append(float(move @ direction) / product)
            axpy(change, direction, a=-alphas[-1])
        direction = solve(direction) * free
        if self.pairs:
            _, change, product = self.pairs[-1]
            direction *= product / (change @ solve(change))
        for move, change, product in self.pairs:
            axpy(move, direction, a=alphas.pop() - float(change @ direction) / product)
        return direction.astype(np.float64, copy=False)


class _Curvature:
    """A guess at the Hessian that is quick to invert, in the floating-point type `precision`.

    It has the diagonal as if nodes were independent, and the commonest node features' correlations.
    Adding a number to a row or a column of the transition table does the same as a node feature
    would: whether the node has a parent, or its number of children. These two are nearly collinear
    with any constant feature, which would slow L-BFGS most of all. So they are decorrelated too.
    """

    def __init__(self, training: Training, precision: type[np.floating[Any]]) -> None:
        cliques, l2, shares = training.cliques, training.l2, training.node_shares
        self._l2, self._k, self.precision = l2, cliques.n_labels, precision
        nodes, edges = scaling.feature_matrices(cliques)
        degrees, self._offset = _degrees(cliques) / math.sqrt(self._k), cliques.edge_offset
        nodes = sparse.hstack([nodes, sparse.csr_array(degrees)], format="csr")
        self._squares = nodes.power(2).multiply(shares[:, np.newaxis]).tocsr().astype(precision).T
        self._edge_energy: Any = shares.repeat(np.diff(cliques.edge_start)) @ edges.power(2)
        counts = np.bincount(nodes.indices, minlength=nodes.shape[1])
        self._common = np.argsort(-counts, kind="stable")[: scaling.MOST_COLUMNS]
        sample = scaling.sampled_rows(nodes)[:, self._common]
        variance = _TYPICAL_VARIANCE / self._k * shares.sum() / sample.shape[0]
        blocks = (sample[at : at + _BLOCK].toarray() for at in range(0, sample.shape[0], _BLOCK))
        gram = variance * sum(block.T @ block for block in blocks)
        gram += np.diag(l2 + _SHRINKAGE * gram.diagonal())
        sizes = np.sqrt(gram.diagonal())
        self._decorrelate = np.linalg.inv(gram / np.outer(sizes, sizes)).astype(precision)

    def update(self, marginals: Floats) -> None:
        """Take the labels' variances from these node marginals."""
        variances = np.subtract(1, marginals, out=np.empty(marginals.shape, self.precision))
        variances *= marginals
        np.abs(variances, out=variances)  # rounding can leave a marginal above 1
        pairs = np.outer(variances.mean(axis=0), marginals.mean(axis=0))
        self._nodes = 1 / np.sqrt(self._l2 + np.asarray(self._squares @ variances))
        on_edges = self._l2 + np.outer(self._edge_energy, pairs + pairs.T)
        self._edges = (1 / on_edges).astype(self.precision)

    def solve(self, gradient: Floats) -> Floats:
        """The inverse of the guess, times a gradient."""
        k, offset = self._k, self._offset
        has_degrees, table = self._nodes.size > offset, gradient[offset:].reshape(-1, k)
        shifts = [table.sum(axis=1), table.sum(axis=0)] if has_degrees else []
        nodes = np.concatenate([gradient[:offset], *(own / math.sqrt(k) for own in shifts)])
        nodes = nodes.reshape(-1, k)
        nodes *= self._nodes
        nodes[self._common] = self._decorrelate @ nodes[self._common]
        nodes *= self._nodes
        edges = self._edges * table.reshape(self._edges.shape)
        if has_degrees:
            edges += np.add.outer(*nodes[-2:]).ravel() / math.sqrt(k)
        return np.append(_centred(nodes[: offset // k]), _centred(edges))


def _degrees(cliques: Cliques) -> Floats:
    """Each node's numbers of parents and of children, if all edges share one table."""
    n, is_child = len(cliques.node), cliques.table_start == SHARED
    if not 0 < is_child.sum() == len(cliques.edge_projection):
        return np.empty((n, 0))
    return np.column_stack([is_child, np.bincount(cliques.parent[is_child], minlength=n)])


def _centred(weights: Floats) -> Floats:
    """A feature's weights sum to 0 at the optimum, since a common shift changes no probability."""
    weights -= weights @ np.full((weights.shape[1], 1), 1 / weights.shape[1], weights.dtype)
    return weights
