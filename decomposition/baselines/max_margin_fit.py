"""The max-margin baseline on one graph, as a structured SVM with a parameter block for each table.

Each row is an example, and its players are the nodes. With φ = (θ_i, √2·θ_ij)/e and λ = e/C, the
baseline's objective is e·C times the SSVM's under the Hamming loss.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from treegames.core.arrays import Floats, Ints, Tree
from treegames.core.data.observations import MISSING
from treegames.core.data.rows import distinct_rows
from treegames.core.game import Game
from treegames.core.monitor import Monitor
from treegames.core.problem import Problem
from treegames.instances.labelled.example import Graphs
from treegames.instances.labelled.features import Sparse
from treegames.instances.labelled.junction import junction_trees
from treegames.instances.labelled.training import Training
from treegames.structured.trainers.frank_wolfe import FrankWolfe

_QUICK_CELLS = 1_000_000  # up to here, a first epoch is worth running past the limit
_NEVER = -1e100  # the bias of a label that is none of a player's strategies


class MarginRows:
    """A problem's distinct rows, in the SSVM's units."""

    def __init__(self, problem: Problem) -> None:
        data, used = problem.data, problem.data.used_rows
        parts = [data.actions, *data.context.parts().values()]
        whole = np.hstack([part[used].reshape(len(used), -1) for part in parts])
        order = np.lexsort(whole.T[::-1])  # so that the fit does not depend on the rows' order
        first, merged = distinct_rows(whole[order])
        rows, counts = used[order][first], data.roster.counts
        self.problem, self.k = problem, int(counts.max())
        self.l2, self.unit = problem.margin / problem.C, problem.margin * problem.C
        self.shares = np.bincount(merged, data.weights[used[order]]) / data.total_weight
        self.seen = data.actions[rows] != MISSING
        self.labels = np.maximum(data.actions[rows], 0).astype(np.int64)
        self.u = data.node_features[rows] * self.seen[..., np.newaxis]
        self.v = data.edge_features[rows] / math.sqrt(2)
        self.bias: Floats | None = None
        if data.context.bias is not None or counts.min() < self.k:
            bias = data.bias[rows] / problem.margin * self.seen[..., np.newaxis]
            self.bias = np.where(np.arange(self.k) < counts[:, np.newaxis], bias, _NEVER)

    def objective_at_zero(self) -> float:
        """In the baseline's units."""
        losses = self.seen * float(self.k > 1)
        if self.bias is not None:
            labels = self.labels[..., np.newaxis]
            offers = self.bias + self.seen[..., np.newaxis] * (np.arange(self.k) != labels)
            losses = (offers - np.take_along_axis(self.bias, labels, axis=2)).max(axis=2)
        return float(self.unit * self.shares @ losses.sum(axis=1))


@dataclass(frozen=True, eq=False)
class MarginFit:
    """Bounds on the least objective, in the baseline's units, and the parameters φ that meet it.

    On any tree within the graph, the objective is at least `constant` less its edges' `gains`.
    """

    objective: float
    bound: float
    constant: float
    gains: Floats
    parameters: Floats
    epochs: int


class MarginGraph:
    """The rows on a given graph, which need not be a tree."""

    def __init__(self, rows: MarginRows, edges: Tree) -> None:
        self.edges, self._rows = edges, rows
        (m, n), pairs = rows.labels.shape, np.array(edges)
        linked = rows.seen[:, pairs].all(axis=2)
        graphs = Graphs(
            starts=n * np.arange(m + 1),
            features=_own_blocks(rows.u),
            edges=(n * np.arange(m)[:, np.newaxis, np.newaxis] + pairs).reshape(-1, 2),
            edge_features=_own_blocks(rows.v[:, np.newaxis] * linked[..., np.newaxis]),
            weights=rows.seen.ravel().astype(np.float64),
            counts=rows.shares,
        )
        self._cliques = junction_trees(graphs, rows.k)
        counts = rows.problem.data.roster.counts
        attracted = [counts[i] * bool(rows.problem.attraction_pairs(i, j)) for i, j in edges]
        self._attracted = np.repeat(attracted, rows.v.shape[1])

    def fit(
        self, presence: Floats, gap: float, epochs: int, cutoff: float, seed: int, monitor: Monitor
    ) -> MarginFit:
        """Fit with each edge's ridge divided by its `presence` z, until the bound is at `cutoff`.

        Fractional z is the perspective relaxation of the choice of edges.
        """
        rows, features, order = self._rows, self._cliques.edge_features, self._cliques.node
        if monitor.stop and rows.labels.size * rows.k > _QUICK_CELLS:
            zero = np.zeros(self._cliques.n_parameters)
            return MarginFit(rows.objective_at_zero(), 0.0, 0.0, np.zeros(len(presence)), zero, 0)
        scales = np.sqrt(presence)[features.column // rows.v.shape[1]]
        cliques = self._cliques._replace(
            edge_features=features._replace(value=features.value * scales)
        )
        labels, weights = rows.labels.ravel()[order], rows.seen.ravel()[order].astype(np.float64)
        trainer = FrankWolfe.for_ssvm(
            Training(cliques, labels, weights, 1 - np.eye(rows.k), rows.l2, rows.shares),
            seed,
            bias=None if rows.bias is None else rows.bias.reshape(-1, rows.k)[order],
            cone=Attraction(self._attracted, rows.k) if self._attracted.any() else None,
        )
        fit = trainer.run(gap, epochs, monitor, cutoff=cutoff / rows.unit, quiet=True)
        moment_gaps = trainer.best_moment_gap[cliques.edge_offset :].reshape(len(presence), -1)
        spent = (moment_gaps**2).sum(axis=1) / (2 * rows.l2) * rows.unit
        bound = trainer.lower_bound * rows.unit
        return MarginFit(
            objective=fit.objective * rows.unit,
            bound=bound,
            constant=bound + spent.sum(),
            gains=spent / presence,
            parameters=fit.theta,
            epochs=fit.iterations,
        )

    def game(self, fit: MarginFit) -> Game:
        """The game of a fit on a tree with all its edges fully present."""
        problem, k, offset = self._rows.problem, self._rows.k, self._cliques.edge_offset
        theta, counts = fit.parameters * problem.margin, problem.data.roster.counts
        nodes = theta[:offset].reshape(len(counts), -1, k)
        edges = theta[offset:].reshape(len(self.edges), -1, k, k) / math.sqrt(2)
        return Game.for_data(
            problem.data,
            self.edges,
            [table.T[:count] for table, count in zip(nodes, counts, strict=True)],
            [t.T[: counts[i], : counts[j]] for t, (i, j) in zip(edges, self.edges, strict=True)],
        )


class Attraction:
    """θ(a,a) + θ(b,b) ≥ θ(a,b) + θ(b,a) for a, b below each table's `counts`, on the end of θ."""

    def __init__(self, counts: Ints, k: int) -> None:
        self._k, self._counts = k, counts
        self._pairs = list(itertools.combinations(range(counts.max(initial=0)), 2))
        self._multipliers = np.zeros((len(self._pairs), len(counts)))

    def ascend(self, theta: Floats, inverse_ridge: Floats) -> None:
        """One pass of coordinate ascent on the multipliers."""
        tables, steps = self._tables(theta), self._tables(inverse_ridge)[:, 0, 0]
        for (a, b), multipliers in zip(self._pairs, self._multipliers, strict=True):
            rise = np.maximum(self._shortfall(tables, a, b) / (4 * steps), -multipliers)
            multipliers += rise
            tables[:, [a, b, a, b], [a, b, b, a]] += np.outer(rise * steps, [1, 1, -1, -1])

    def repaired(self, theta: Floats) -> Floats:
        """θ with its diagonals raised just enough."""
        theta = theta.copy()
        tables = self._tables(theta)
        shortfalls = [self._shortfall(tables, a, b) for a, b in self._pairs]
        worst = np.max([np.zeros(len(tables)), *shortfalls], axis=0)
        for a in range(self._k):
            tables[:, a, a] += worst / 2 * (a < self._counts)
        return theta

    def _tables(self, vector: Floats) -> Floats:
        return vector[len(vector) - len(self._counts) * self._k**2 :].reshape(-1, self._k, self._k)

    def _shortfall(self, tables: Floats, a: int, b: int) -> Floats:
        excess = tables[:, a, b] + tables[:, b, a] - tables[:, a, a] - tables[:, b, b]
        return np.where(b < self._counts, excess, 0.0)


def _own_blocks(features: Floats) -> Sparse:
    """rows × places × features, as one matrix row a place, with its own columns for each place."""
    m, places, width = features.shape
    columns = np.tile(np.arange(places * width), m)
    starts = width * np.arange(m * places + 1)
    return sparse.csr_array((features.ravel(), columns, starts), shape=(m * places, places * width))
