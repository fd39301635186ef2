"""The whole problem as one MIP."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
from pyomo.contrib.fbbt.fbbt import compute_bounds_on_expr
from pyomo.core.expr import replace_expressions

from treegames.core.arrays import neighbourhoods
from treegames.core.errors import InputError
from treegames.core.files import PathLike
from treegames.core.game import Game
from treegames.core.objective import objective
from treegames.core.positions import Player, edge_positions
from treegames.core.problem import Problem
from treegames.models.bridge import Kind, Solver
from treegames.models.bridge.backend import Model
from treegames.models.bridge.lazy import active_objective
from treegames.models.files.export import Units, export_model
from treegames.models.parts.changes import as_limits, changed, contents
from treegames.models.parts.choice import ChoiceModel
from treegames.models.parts.formulation import LINKS, TREE_PARTS, Formulation
from treegames.models.parts.hinge import Hinge
from treegames.models.parts.links import BigMOrCuts
from treegames.models.parts.potentials import Potentials, add_attraction
from treegames.models.parts.size import check_model_size, check_terms
from treegames.models.parts.spanning import add_edge_limits, add_edge_rules


class TreeModel(ChoiceModel):
    """Choose the tree and its parameters at once: the paper's equation (1), in margin-1 units::

        minimise   ridge + C · loss
        where      ridge = ½ Σ_i ‖θ_i‖² + Σ_ij ‖θ_ij‖²,  C · loss = Σ_i Σ_m cost_im · ξ_im
        such that  ξ_im ≥ 1 + f(a, y^m_−i) − f(y^m),  ξ_im ≥ 0    `parts.hinge`
                   z is an allowed spanning tree                  `parts.spanning`
                   θ_ij = 0 unless z_ij = 1                       `parts.links`

    Change `pyomo` as you like, then solve it with `treegames.learn_from_model` or a `Solver`.

    Parameters
    ----------
    formulation
        A `Formulation` or its name. If no link is named it is "big-m", and a solver that cannot
        take that gets "cuts".
    cap
        An upper bound on the optimum in the problem's units, from which big-M follows. The
        default, the objective at θ = 0, holds unless your constraints rule out θ = 0.

    Attributes
    ----------
    pyomo
        The Pyomo model. Its main variables are `chosen[i, j]` for positions i < j, and θ/margin
        as `node[i, a, f]` and `edge[i, j, a, b, f]`, with strategies a, b and a feature f.
        `ridge` and `loss` are named expressions, and `C` is a mutable parameter.
    unit
        What 1 in its objective is worth in the problem's units: margin².
    """

    _is_mutable = True

    def __init__(
        self,
        problem: Problem,
        formulation: Formulation | str | None = None,
        *,
        cap: float | None = None,
    ) -> None:
        self.formulation = Formulation.parse(formulation)
        check_size(problem, self.formulation)
        names_link = isinstance(formulation, Formulation) or any(
            link in str(formulation).lower() for link in LINKS
        )
        n, edges = problem.n_players, problem.trees.edges
        neighbours = dict(enumerate(neighbourhoods(n, edges)))
        self.cap = objective_at_zero(problem) if cap is None else cap
        if not 0 <= self.cap < math.inf:
            raise InputError(f"the cap on the objective must be finite and 0 or more, not {cap}")

        super().__init__("tree", self.formulation.name, problem, edges)
        model = self.pyomo
        TREE_PARTS[self.formulation.tree].add(model, n)
        add_edge_rules(model, problem.trees, range(n))
        add_edge_limits(model, problem.trees)
        self._theta = Potentials(model, problem, range(n), edges)
        add_attraction(model, problem, self._theta)
        hinge = Hinge(model, problem, self._theta, neighbours, self.formulation.sparse)
        model.C = pyo.Param(
            mutable=self._is_mutable, initialize=problem.C, within=pyo.PositiveReals
        )
        self._loss_at_zero = hinge.loss_at_zero / problem.C
        model.loss = pyo.Expression(expr=hinge.loss / problem.C)
        # No solution's value grows faster than C does, so the cap grows by max(1, C/first C).
        distance = pyo.sqrt((model.C - problem.C) ** 2)  # Pyomo cannot pass `abs` on to SCIP
        growth = (model.C + problem.C + distance) / (2 * problem.C)
        link = LINKS[self.formulation.link] if names_link else BigMOrCuts
        self._link = link(model, self._theta, 1.0, growth * self.cap / self.unit)
        model.objective = pyo.Objective(expr=model.ridge + model.C * model.loss)
        self._as_built = contents(self)

    @property
    def problem(self) -> Problem:
        """The problem that it was built from, at the present value of `pyomo.C`."""
        if (C := float(self.pyomo.C.value)) != self._problem.C:
            self._problem = replace(self._problem, C=C)
        return self._problem

    def chosen(self, player: Player, other: Player) -> Model:
        """The binary variable of the edge between two players, by name or position."""
        (edge,) = edge_positions(self.problem, [(player, other)])
        if edge not in self.pyomo.chosen:
            raise InputError(f"the edge {player}–{other} is not allowed, so it has no variable")
        return self.pyomo.chosen[edge]

    def formulation_on(self, solver: Solver) -> Formulation:
        """The formulation that this solver gets; `UnsupportedError` if it takes none."""
        if isinstance(self._link, BigMOrCuts) and Kind.MIQP not in solver.kinds:
            return Formulation.parse(replace(self.formulation, link="cuts"), solver)
        return Formulation.parse(self.formulation, solver)

    def changes(self) -> list[str]:
        """The names of the components that you have added, changed or dropped, apart from `C`."""
        return changed(self._as_built, contents(self))

    def restated(self) -> Problem:
        """Its `problem`, with your changes as edge rules if all of them can be."""
        problem, changes = self.problem, self.changes()
        with suppress(InputError):  # such as weights past the limit of a rule
            if self._as_built.keys() & changes <= {"chosen"}:
                added = as_limits(self.pyomo, changes, problem.data.players) or ()
                rules = replace(problem.rules, limits=(*problem.rules.limits, *added))
                return replace(problem, rules=rules)
        return problem

    @property
    def keeps_objective(self) -> bool:
        """Whether the model still minimises the problem's objective."""
        return "objective" not in self.changes()

    def export(self, path: PathLike, *, units: Units = "paper") -> None:
        """Write the model as it stands to MODEL.mps or MODEL.lp, with its name map beside it.

        The objective is in the problem's units, or divided by margin² if `units` is "margin-1".
        """
        export_model(self, path, units=units)

    def add_fixed_cuts(self) -> list[str]:
        """A file cannot widen big-M on demand, so it is first made to hold a changed objective."""
        model = self.pyomo
        if not self.keeps_objective and (own := active_objective(model)) is not None:
            minimised = int(own.sense) * own.expr
            at_zero = {id(model.ridge): 0.0, id(model.loss): self._loss_at_zero}
            _, most = compute_bounds_on_expr(replace_expressions(minimised, at_zero))
            self._link.widen(minimised, math.inf if most is None else most)
        return super().add_fixed_cuts()

    def game(self) -> Game:
        """The solution, whose edges must not form a cycle."""
        return self._theta.game(self.chosen_edges())

    def touch(self, game: Game) -> None:
        tables = [*self._theta.nodes.values(), *(self._theta.edges[edge] for edge in game.tree)]
        values = (*game.node_potentials, *game.edge_potentials)
        for table, potentials in zip(tables, values, strict=True):
            self._link.touch(table, potentials / self.problem.margin)


class ConstantTreeModel(TreeModel):
    """One that nobody changes. With no parameters to pass on, each round of cuts is quicker."""

    _is_mutable = False


def check_size(problem: Problem, formulation: Formulation) -> None:
    """Refuse a `TreeModel` that would be too large, without building any of it."""
    allowed, per_edge = problem.trees.allowed, TREE_PARTS[formulation.tree].terms_per_edge
    tree_terms = int(allowed.sum()) // 2 * per_edge(problem.n_players)
    check_terms(tree_terms)  # before listing the edges, which alone could take long
    neighbours = {i: tuple(np.flatnonzero(row).tolist()) for i, row in enumerate(allowed)}
    per_entry = LINKS[formulation.link].terms_per_entry
    check_model_size(problem, neighbours, per_entry, tree_terms, formulation.sparse)


def objective_at_zero(problem: Problem) -> float:
    """The objective at θ = 0, which every tree can reach."""
    data = problem.data
    nodes = [np.zeros((k, data.node_features.shape[-1])) for k in data.roster.counts]
    return objective(problem, Game.for_data(data, (), nodes, ()))
