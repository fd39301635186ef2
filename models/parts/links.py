"""Ways to link an edge's parameters θ_ij to its binary z_ij = `chosen[i, j]`.

Each class adds its constraints to a block, and the expression `ridge`, ½ Σ‖θ_i‖² + w·Σ‖θ_ij‖². The
weight w of an edge is 1 in the whole problem, and ½ in one player's.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.contrib.fbbt.fbbt import compute_bounds_on_expr
from pyomo.core.expr import replace_expressions

from treegames.core.arrays import Floats
from treegames.models.bridge import Kind
from treegames.models.bridge.backend import Model
from treegames.models.bridge.lazy import LazyPart
from treegames.models.parts.large_features import TOO_LARGE, has_large_features
from treegames.models.parts.potentials import Potentials, Table, squared_norm

_WIDENINGS: list[int] = [4**power for power in range(10)]  # more would defeat the tolerances
_LEAST_VIOLATION = 2e-9  # solvers drop smaller coefficients, and could not tell the cut apart
_LEAST_CHOSEN = 1e-6


class Link(LazyPart):
    """Big-M, which the other links build on. Alone, its relaxation is weak.

    For each entry θ of an edge's table::

        θ ≤ M·z_ij      `no_gain_unless_chosen`
        θ ≥ −M·z_ij     `no_loss_unless_chosen`

    A solution whose ridge is at most `cap` has w·‖θ_ij‖² ≤ cap, which proves M = √(cap/w). The
    perspective links keep these rows, since a tolerance of ε there would let √ε through.

    Under a changed objective the optimum may have a larger ridge. Where that cannot be ruled out,
    the parameter `widening` multiplies a cap that is not a constant, and the model is solved again.
    """

    needs = Kind.MIQP
    terms_per_entry = 5  # non-zeros for each entry of a table, before any cuts on demand

    def __init__(self, block: Model, theta: Potentials, edge_weight: float, cap: Any) -> None:
        super().__init__(block)
        self.doubt = TOO_LARGE if has_large_features(theta.problem.data) else None
        block.widening = pyo.Param(mutable=not pyo.is_constant(cap), initialize=1.0)
        self._theta, self._edge_weight, self._cap = theta, edge_weight, cap * block.widening
        self._big_m = pyo.sqrt(self._cap / edge_weight)
        theta.confine(pyo.sqrt(2 * self._cap))

        @block.Constraint(list(block.edge))
        def no_gain_unless_chosen(_: Model, i: int, j: int, *entry: int) -> Any:
            return block.edge[i, j, *entry] <= self._big_m * block.chosen[i, j]

        @block.Constraint(list(block.edge))
        def no_loss_unless_chosen(_: Model, i: int, j: int, *entry: int) -> Any:
            return block.edge[i, j, *entry] >= -self._big_m * block.chosen[i, j]

        block.ridge = pyo.Expression(expr=self._add_ridge())

    def widen(self, objective: Any, bound: float) -> bool:
        if not self._block.widening.mutable:
            return False
        ridge = pyo.Var()
        ridge.construct()
        objective = replace_expressions(objective, {id(self._block.ridge): ridge})
        for factor in _WIDENINGS:
            ridge.setlb(factor * pyo.value(self._cap))
            least, _ = compute_bounds_on_expr(objective)
            if least is not None and least >= bound:
                self._block.widening.value *= factor
                return factor > 1
        return False  # the objective does not limit the ridge, so the bounds are part of the model

    def touch(self, table: Table, values: Floats) -> None:
        """Make the ridge exact where a table has these values, if it is not exact everywhere."""

    def _add_ridge(self) -> Any:
        nodes, edges = self._theta.nodes.values(), self._theta.edges.values()
        return squared_norm(nodes) / 2 + self._edge_weight * squared_norm(edges)


class BigMOrCuts(Link):
    """Big-M, which gives way to `Tangents` while a solver that takes no MIQP is at work."""

    def _add_ridge(self) -> Any:
        self._squares = super()._add_ridge()
        return self._squares

    @contextmanager
    def suiting(self, kinds: frozenset[Kind]) -> Iterator[None]:
        block = self._block
        if Kind.MIQP in kinds or block.ridge.expr is not self._squares:
            yield
            return
        if block.component("linearised") is None:
            block.linearised = pyo.Block()
            self._tangents = Tangents(block.linearised, block, self._edge_weight, self._big_m)
        block.linearised.activate()
        block.ridge.expr = self._tangents.ridge
        try:
            yield
        finally:
            block.ridge.expr = self._squares
            block.linearised.deactivate()


class PerspectiveCones(Link):
    """The ridge pays t_ij = `norm[i, j]` for an edge, under a rotated cone::

        ‖θ_ij‖² ≤ t_ij·z_ij     `norm_covers_table`

    So the relaxation pays ‖θ_ij‖²/z_ij, the perspective of the square, and a small z is dear.

    Source: Günlük and Linderoth, Perspective Reformulation and Applications.
    """

    needs = Kind.CONES

    def estimates(self) -> Iterator[tuple[Any, float]]:
        for edge, table in self._theta.edges.items():
            z = self._block.chosen[edge]
            yield self._block.norm[edge], sum(_perspective(entry, z) for entry in table.flat)

    def _add_ridge(self) -> Any:
        block, theta = self._block, self._theta
        block.norm = pyo.Var(list(theta.edges), bounds=(0, self._big_m**2))

        @block.Constraint(list(theta.edges))
        def norm_covers_table(_: Model, i: int, j: int) -> Any:
            return squared_norm([theta.edges[i, j]]) <= block.norm[i, j] * block.chosen[i, j]

        return squared_norm(theta.nodes.values()) / 2 + self._edge_weight * sum(block.norm.values())


class PerspectiveCuts(Link):
    """`Tangents` in place of the cones, so that the model is linear."""

    needs = Kind.MILP
    terms_per_entry = 11

    def _add_ridge(self) -> Any:
        self._tangents = Tangents(self._block, self._block, self._edge_weight, self._big_m)
        return self._tangents.ridge

    def touch(self, table: Table, values: Floats) -> None:
        self._tangents.touch(table, values)


@dataclass
class _Square:
    """t ≥ θ²/z for one entry, as far as the tangents at `points` say so."""

    theta: Any
    t: Any
    z: Any
    points: list[float] = field(default_factory=lambda: [0.0])


def _perspective(theta: Any, z: Any) -> float:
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
        return ((one.t, _perspective(one.theta, one.z)) for one in self._squares.values())

    def separate(self) -> int:
        added = 0
        for square in self._squares.values():
            if _perspective(square.theta, square.z) - max(square.t.value, 0.0) > _LEAST_VIOLATION:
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
