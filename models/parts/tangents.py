"""The ridge as a linear expression, under tangents that are added on demand."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap

from treegames.core.arrays import Floats
from treegames.models.bridge.backend import Model
from treegames.models.bridge.lazy import LazyPart
from treegames.models.parts.potentials import Table

_LEAST_VIOLATION = 2e-9  # solvers drop smaller coefficients, and could not tell the cut apart
_LEAST_CHOSEN = 1e-6


@dataclass
class _Square:
    """t ≥ θ²/z for one entry, as far as the tangents at `points` say so."""

    theta: Any
    t: Any
    z: Any
    points: list[float] = field(default_factory=lambda: [0.0])


def perspective(theta: Any, z: Any) -> float:
    """θ²/z at the variables' values. Where z is about 0, so is θ."""
    theta, z = theta.value or 0.0, pyo.value(z, exception=False) or 0.0
    return float(theta**2 / z) if z > _LEAST_CHOSEN else 0.0


class Tangents(LazyPart):
    """The perspective cones' tangents, at points a that are added on demand::

        t ≥ 2a·θ − a²·z     `above_tangent`

    Each entry θ has a t of its own, `edge_square` or (with z = 1) `node_square`. The limit is the
    same as for whole tables, but one dimension needs far fewer tangents than four or more do.

    Source: Frangioni and Gentile, Perspective cuts for a class of convex 0–1 mixed integer
    programs, Mathematical Programming, 2006.
    """

    label = "perspective"

    def __init__(self, block: Model, model: Model, edge_weight: float, big_m: Any) -> None:
        super().__init__(block)
        self._big_m = big_m
        block.node_square = pyo.Var(list(model.node), domain=pyo.NonNegativeReals)
        block.edge_square = pyo.Var(list(model.edge), domain=pyo.NonNegativeReals)
        block.above_tangent = self.cuts = pyo.ConstraintList()
        squares = [_Square(model.node[at], t, 1) for at, t in block.node_square.items()]
        for at, t in block.edge_square.items():
            squares.append(_Square(model.edge[at], t, model.chosen[at[:2]]))
        self._squares = ComponentMap((square.theta, square) for square in squares)
        nodes, edges = sum(block.node_square.values()), sum(block.edge_square.values())
        self.ridge = nodes / 2 + edge_weight * edges
        self._add_grid([1 / 16])

    def add_fixed_cuts(self) -> str:
        self._add_grid(0.5**power for power in range(2, 8))
        return "only a finite set of perspective cuts"

    def estimates(self) -> Iterator[tuple[Any, float]]:
        return ((one.t, perspective(one.theta, one.z)) for one in self._squares.values())

    def separate(self) -> int:
        added = 0
        for square in self._squares.values():
            if perspective(square.theta, square.z) - max(square.t.value, 0.0) > _LEAST_VIOLATION:
                added += self._add_tangent(square, square.theta.value / pyo.value(square.z))
        return added

    def touch(self, table: Table, values: Floats) -> None:
        """Make the ridge exact where a table has these values."""
        for variable, value in zip(table.flat, values.flat, strict=True):
            self._add_tangent(self._squares[variable], float(value))

    def _add_grid(self, fractions: Iterable[float]) -> None:
        """Add tangents to every square at these fractions of ±M."""
        big_m = pyo.value(self._big_m)
        for fraction in fractions:
            for square in self._squares.values():
                self._add_tangent(square, fraction * big_m)
                self._add_tangent(square, -fraction * big_m)

    def _add_tangent(self, square: _Square, a: float) -> bool:
        if min((a - point) ** 2 for point in square.points) <= _LEAST_VIOLATION:
            return False
        square.points.append(a)
        self.cuts.add(square.t >= 2 * a * square.theta - a * a * square.z)
        return True
