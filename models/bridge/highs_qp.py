"""What it takes to check a convex QP's answer from HiGHS, and to solve the QP as LPs instead."""

from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np
from scipy import sparse

from treegames.core.arrays import Floats

_FEASIBILITY_TOLERANCE = 1e-7


@dataclass(frozen=True)
class Quadratic:
    """Minimise ½ xᵀ·hessian·x + cost·x + offset, with bounds on x and on matrix·x.

    A maximisation is negated, and has `sign` −1.
    """

    hessian: Any
    cost: Floats
    offset: float
    matrix: Any
    columns: tuple[Floats, Floats]
    rows: tuple[Floats, Floats]
    sign: float

    @classmethod
    def held_by(cls, highs: Any) -> "Quadratic":
        """The QP in a `highspy.Highs` object."""
        highs.ensureColwise()
        model = highs.getModel()
        lp, half, entries = model.lp_, model.hessian_, model.lp_.a_matrix_
        m, n = lp.num_row_, lp.num_col_
        sign = -1.0 if lp.sense_ == highspy.ObjSense.kMaximize else 1.0
        values = sign * np.array(half.value_)
        hessian = sparse.csc_array((values, half.index_, half.start_), shape=(n, n))
        if np.any(hessian.indices != np.repeat(np.arange(n), np.diff(hessian.indptr))):
            hessian = hessian + sparse.tril(hessian, -1).T
        return cls(
            hessian,
            sign * np.array(lp.col_cost_),
            sign * lp.offset_,
            sparse.csc_array((entries.value_, entries.index_, entries.start_), shape=(m, n)),
            (np.array(lp.col_lower_), np.array(lp.col_upper_)),
            (np.array(lp.row_lower_), np.array(lp.row_upper_)),
            sign,
        )

    @property
    def separable(self) -> bool:
        """Whether the Hessian is diagonal."""
        return bool(np.count_nonzero(self.hessian.data) == np.count_nonzero(self.curvature))

    @property
    def curvature(self) -> Floats:
        """The Hessian's diagonal."""
        return np.asarray(self.hessian.diagonal(), dtype=np.float64)

    def value(self, x: Floats) -> float:
        """The objective."""
        return float(x @ (self.hessian @ x) / 2 + self.cost @ x + self.offset)

    def gap(self, x: Floats, duals: Floats) -> float:
        """The value of x less the Lagrangian bound of `duals`; infinite unless x is feasible.

        A slope left on a column without curvature or bound is charged for a step of 1 + |x|.
        """
        activity = self.matrix @ x
        for at, (lower, upper) in ((x, self.columns), (activity, self.rows)):
            excess = np.maximum(lower - at, at - upper)
            if not np.all(excess <= _FEASIBILITY_TOLERANCE * (1 + np.abs(at))):
                return np.inf
        side = np.where(duals > 0, *self.rows)
        duals = np.where(np.isfinite(side), duals, 0.0)
        row_gap = np.abs(duals * np.where(np.isfinite(side), activity - side, 0.0)).sum()

        slope = self.hessian @ x + self.cost - duals @ self.matrix
        curvature = self.curvature if self.separable else np.zeros(len(x))
        room = np.abs(np.where(slope > 0, *self.columns) - x)
        unchecked = np.where(np.isfinite(room), room, 1 + np.abs(x))
        step = np.minimum(room, np.divide(np.abs(slope), curvature, unchecked, where=curvature > 0))
        return float(row_gap + np.abs(slope) @ step - curvature @ step**2 / 2)

    def squares(self) -> tuple[Any, Floats] | None:
        """(B, q) with xᵀ·hessian·x = Σ q_k (Bx)_k²; None if the objective is not convex."""
        if self.separable:
            basis, weights = sparse.eye_array(len(self.cost), format="csr"), self.curvature
        else:
            used = np.flatnonzero(abs(self.hessian).sum(axis=0))
            weights, vectors = np.linalg.eigh(self.hessian[used][:, used].toarray())
            weights[np.abs(weights) < 1e-12 * np.abs(weights).max()] = 0
            spread = sparse.eye_array(len(self.cost), format="csr")[used]
            basis = sparse.csr_array(vectors.T) @ spread
        return None if weights.min() < 0 else (basis[np.flatnonzero(weights)], weights[weights > 0])


class TangentLp:
    """The LP in (x, s, t), with s = Bx and each t_k above some tangents of s_k²."""

    def __init__(self, qp: Quadratic, basis: Any, weights: Floats) -> None:
        self.highs = highs = highspy.Highs()
        highs.silent()
        n, k = len(qp.cost), len(weights)
        self.s, self.t = np.arange(n, n + k), np.arange(n + k, n + 2 * k)
        lower = np.concatenate([qp.columns[0], np.full(k, -np.inf), np.zeros(k)])
        highs.addVars(n + 2 * k, lower, np.concatenate([qp.columns[1], np.full(2 * k, np.inf)]))
        cost = np.concatenate([qp.cost, np.zeros(k), weights / 2])
        highs.changeColsCost(len(cost), np.arange(len(cost)), cost)
        highs.changeObjectiveOffset(qp.offset)
        self._add_rows(qp.matrix, *qp.rows)
        self._add_rows(sparse.hstack([basis, -sparse.eye_array(k)]), np.zeros(k), np.zeros(k))

    def touch(self, squares: Any, points: Floats) -> None:
        """Add t_k ≥ 2a·s_k − a² for these squares k and points a."""
        rows = np.tile(np.arange(len(points)), 2)
        columns = np.concatenate([self.t[squares], self.s[squares]])
        values = np.concatenate([np.ones(len(points)), -2 * points])
        tangents = sparse.coo_array((values, (rows, columns)))
        self._add_rows(tangents, -(points**2), np.full(len(points), np.inf))

    def _add_rows(self, matrix: Any, lower: Floats, upper: Floats) -> None:
        rows = sparse.csr_array(matrix)
        self.highs.addRows(
            len(lower), lower, upper, rows.nnz, rows.indptr[:-1], rows.indices, rows.data
        )
