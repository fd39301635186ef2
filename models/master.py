"""The restricted master of the neighbourhood bound: an LP over the players' columns."""

from collections.abc import Iterable, Sequence
from itertools import combinations, product
from typing import Any

import networkx as nx
import numpy as np
import pyomo.environ as pyo

from treegames.core.errors import InputError
from treegames.core.positions import Edges, Player, edge_positions, position
from treegames.core.prices import (
    Column,
    EdgePrices,
    PricedNeighbourhood,
    Role,
    are_roots,
    role_label,
)
from treegames.core.problem import Problem
from treegames.models.bridge import Session
from treegames.models.bridge.backend import Model
from treegames.models.parts.formulation import TREE_PARTS
from treegames.models.parts.size import check_terms
from treegames.models.parts.spanning import add_edge_limits, add_edge_rules
from treegames.models.pricing import PricingModel

LARGEST_KAPPA = 0.4  # below ½, so that pricing stays strictly convex


class MasterModel:
    """Each player mixes its columns c = (S, K), and z mixes spanning trees. In margin-1 units::

        minimise   Σ_c cost_c · p_c + 0.4 · Σ_ij |d_ij|
        such that  Σ_{c of i} p_c = 1                                `one_column`
                   Σ_{c of i, j∈S} p_c = z_ij                        `agrees_with_tree`    δ_ij
                   Σ_{c of i} K_ij · p_c = Σ_{c of j} K_jiᵀ · p_c    `same_interaction`    λ_ij
                   Σ_{c of i} ‖K_ij‖² · p_c
                       − Σ_{c of j} ‖K_ji‖² · p_c = d_ij             `same_strength`       κ_ij
                   p ≥ 0, and z lies in the convex hull of the trees, within the limits on edges

    The cost of d keeps |κ| ≤ 0.4. With every column, the optimum is a lower bound for all allowed
    trees; `PricingModel` finds those that are missing. The columns keep the degree caps.

    With a `root`, a column also gives each neighbour a role. The last two rows then stand once for
    each (label, child i, parent j), as in `RolePrices`, and sum over the columns that use the edge
    in that way. Between players with different roots there is just label 0, with i < j. Within a
    group there is one more row::

        Σ_{c of i} p_c = Σ_{c of j} p_c                              `same_use`            τ

    In a tree, the edges inside a set W of players and those from W to outsiders hold no cycle.
    So each W in `cuts` adds::

        Σ_{i,j∈W} z_ij + Σ_{c of i∉W} (|S ∩ W| − 1)⁺ · p_c ≤ |W| − 1    `no_contracted_cycle`    π_W

    Attributes
    ----------
    pyomo
        The model, for the caller to solve. p_c is `weight[c]`, and z_ij is `chosen[i, j]`.
    """

    def __init__(
        self,
        problem: Problem,
        columns: Iterable[Column] = (),
        cuts: Iterable[Iterable[Player]] = (),
        root: Player | Sequence[Player] | None = None,
    ) -> None:
        self.problem, self.columns = problem, tuple[Column, ...]()
        self.cuts = [frozenset(position(problem, player) for player in W) for W in cuts]
        n, edges, trees = problem.n_players, problem.trees.edges, TREE_PARTS["multiflow"]
        given = root if isinstance(root, Sequence) and not isinstance(root, str) else [root] * n
        self.roots = roots = [position(problem, one) for one in given if one is not None]
        if root is not None and not are_roots(roots, n):
            raise InputError("each player needs a root that is its own root")
        self._terms = len(edges) * trees.terms_per_edge(n)
        check_terms(self._terms)
        arcs = [*edges, *((j, i) for i, j in edges)]
        within = [(i, j) for i, j in arcs if roots and i != roots[i] == roots[j]]
        labelled = [(label, i, j) for label in (0, 1) for i, j in within]
        across = [(0, i, j) for i, j in edges if roots and roots[i] != roots[j]]
        pairs: Sequence[tuple[int, ...]] = labelled + across if roots else edges
        entries = [(*pair, *at) for pair in pairs for at in _free_entries(problem, *pair[-2:])]

        self.pyomo = model = pyo.ConcreteModel("master")
        z = model.chosen = pyo.Var(edges, bounds=(0, 1))
        trees.add(model, n)
        add_edge_rules(model, problem.trees, players=())
        add_edge_limits(model, problem.trees)
        model.weight = pyo.Var(pyo.NonNegativeIntegers, dense=False, domain=pyo.NonNegativeReals)
        over = model.over = pyo.Var(pairs, domain=pyo.NonNegativeReals)
        under = model.under = pyo.Var(pairs, domain=pyo.NonNegativeReals)

        # Each of these is a sum over the columns, to which `add_column` adds.
        model.cost = pyo.Expression(initialize=0)
        model.mixed = pyo.Expression(range(n), initialize=0)
        model.offered = pyo.Expression(arcs, initialize=0)
        model.use_difference = pyo.Expression(pairs, initialize=0)
        model.interaction_difference = pyo.Expression(entries, initialize=0)
        model.strength_difference = pyo.Expression(pairs, initialize=0)
        model.bridging = pyo.Expression(range(len(self.cuts)), initialize=0)

        @model.Constraint(range(n))
        def one_column(_: Model, i: int) -> Any:
            return model.mixed[i] == 1

        @model.Constraint(arcs)
        def agrees_with_tree(_: Model, i: int, j: int) -> Any:
            return model.offered[i, j] - z[min(i, j), max(i, j)] == 0

        @model.Constraint(labelled)
        def same_use(_: Model, *pair: int) -> Any:
            return model.use_difference[pair] == 0

        @model.Constraint(entries)
        def same_interaction(_: Model, *entry: int) -> Any:
            return model.interaction_difference[entry] == 0

        @model.Constraint(pairs)
        def same_strength(_: Model, *pair: int) -> Any:
            return model.strength_difference[pair] - (over[pair] - under[pair]) == 0

        @model.Constraint(range(len(self.cuts)))
        def no_contracted_cycle(_: Model, number: int) -> Any:
            W = self.cuts[number]
            inside = sum(z[edge] for edge in combinations(sorted(W), 2) if edge in z)
            return inside + model.bridging[number] <= len(W) - 1

        mismatch = sum(over[pair] + under[pair] for pair in pairs)
        model.objective = pyo.Objective(expr=model.cost + LARGEST_KAPPA * mismatch)
        for column in columns:
            self.add_column(column)

    def add_column(self, column: Column | PricedNeighbourhood) -> None:
        """Add a column of your own, or the one that `best_neighbourhood` found."""
        model, offer = self.pyomo, column if isinstance(column, Column) else column.column
        if offer is None or (self.roots and offer.roles.keys() != offer.interactions.keys()):
            raise InputError("a rooted master needs columns with a role for each neighbour")
        i = offer.player
        if not self.problem.trees.allowed[i, list(offer.interactions)].all():
            raise InputError("the column has an edge that the rules forbid")
        self._terms += len(self.cuts) + sum(3 + K.size for K in offer.interactions.values())
        check_terms(self._terms)
        p, self.columns = model.weight[len(self.columns)], (*self.columns, offer)
        terms = [(model.cost, offer.cost), (model.mixed[i], 1)]
        terms += [(model.bridging[at], offer.bridges(W)) for at, W in enumerate(self.cuts)]
        for j, K in offer.interactions.items():
            pair: tuple[int, ...]
            pair, sign = ((i, j), 1) if i < j else ((j, i), -1)
            if self.roots and self.roots[i] == self.roots[j]:
                pair, sign = role_label(i, j, offer.roles[j], len(offer.roles) == 1)
            elif self.roots:
                pair = (0, *pair)
            table = K if sign > 0 else K.swapaxes(0, 1)
            terms += [(model.offered[i, j], 1), (model.use_difference[pair], sign)]
            terms.append((model.strength_difference[pair], sign * np.vdot(K, K)))
            for at in _free_entries(self.problem, *pair[-2:]):
                terms.append((model.interaction_difference[*pair, *at], sign * table[at]))
        for total, coefficient in terms:
            if coefficient:
                total.expr += float(coefficient) * p

    def add_tree(self, edges: Edges) -> None:
        """Add an allowed tree's columns with θ = 0. They make the master feasible."""
        tree = edge_positions(self.problem, edges)
        if flaw := self.problem.trees.flaw(tree):
            raise InputError(f"the given tree is not allowed: {flaw}")
        graph: nx.Graph[int] = nx.Graph(tree)
        for i in graph:
            roles: dict[int, Role]
            roles = {j: "child" if graph.degree[j] > 1 else "childless child" for j in graph[i]}
            if self.roots and i != self.roots[i]:
                roles[nx.shortest_path(graph, i, self.roots[i])[1]] = "parent"
            rooted = roles if self.roots else None
            self.add_column(PricingModel(self.problem, i, tuple(sorted(roles)), rooted).column())

    def prices(self, solved: Session) -> EdgePrices:
        """The multipliers, from a session that has just solved this model."""

        def multipliers(rows: Any) -> Iterable[tuple[Any, float]]:
            return zip(rows, (-solved.duals(rows)).tolist(), strict=True)

        model, zero = self.pyomo, EdgePrices.zero(self.problem, self.roots or None)
        limits = np.zeros(len(self.problem.trees.limits))
        for number, y in (*multipliers(model.count_at_least), *multipliers(model.count_at_most)):
            limits[number] += y
        pi = {self.cuts[at]: max(pi, 0.0) for at, pi in multipliers(model.no_contracted_cycle)}
        for arc, delta in multipliers(model.agrees_with_tree):
            zero.delta[arc] = delta
        roles, roots = zero.roles, self.roots
        for (*label, i, j, a, b, f), lam in multipliers(model.same_interaction):
            if roles and roots[i] == roots[j]:
                roles.lam[label[0], i, j][a, b, f] = lam
            else:
                zero.lam[i, j][a, b, f], zero.lam[j, i][b, a, f] = lam, -lam
        for (*label, i, j), kappa in multipliers(model.same_strength):
            if roles and roots[i] == roots[j]:
                roles.kappa[label[0], i, j] = kappa
            else:
                zero.kappa[i, j], zero.kappa[j, i] = kappa, -kappa
        if roles:
            for pair, tau in multipliers(model.same_use):
                roles.tau[pair] = tau
        return EdgePrices(zero.delta, zero.kappa, zero.lam, pi, roles, tuple(limits.tolist()))


def _free_entries(problem: Problem, i: int, j: int) -> Iterable[tuple[int, int, int]]:
    """All but the first row and column of K_ij, which follow from its sums being zero."""
    k, features = problem.data.roster.counts, problem.data.edge_features.shape[-1]
    return product(range(1, k[i]), range(1, k[j]), range(features))
