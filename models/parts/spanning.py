"""Ways to make the binaries z_ij = `chosen[i, j]` a spanning tree. Player 0 is the root.

An edge ij has the arcs i→j and j→i, but no arc enters the root. The directed formulations give
each arc a variable x = `arc`, and point the tree away from the root::

    x_ij + x_ji = z_ij    for each edge              `one_direction`
    Σ_i x_ij = 1          for each j but the root    `one_parent`

The survey cited below is Abdelmaguid, An Efficient Mixed Integer Linear Programming Model for the
Minimum Spanning Tree Problem, Mathematics 6, 183, 2018.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import networkx as nx
import pyomo.environ as pyo

from treegames.core.tree_space import TreeSpace
from treegames.models.bridge.backend import Model
from treegames.models.bridge.lazy import LazyPart
from treegames.models.parts.linear import linear_sum

ROOT = 0
MOST_PLAYERS_WITH_ALL_SUBTOURS = 12
_SUBTOUR_TOLERANCE = 1e-6
_CAPACITY_UNIT = 10**9  # networkx's minimum cut is reliable only on whole numbers


def add_edge_rules(block: Model, trees: TreeSpace, players: Iterable[int]) -> None:
    """The rules on single edges and on degrees. A forbidden edge has no variable::

    z_ij = 1          for each required edge    `required_edge`
    Σ_j z_ij ≤ D_i    for each i in `players`   `degree_cap`
    """
    required = set(trees.required)
    touching: defaultdict[int, list[Any]] = defaultdict(list)
    for edge, z in block.chosen.items():
        for end in edge:
            touching[end].append(z)

    @block.Constraint([edge for edge in block.chosen if tuple(sorted(edge)) in required])
    def required_edge(_: Model, i: int, j: int) -> Any:
        return block.chosen[i, j] == 1

    @block.Constraint([i for i in players if len(touching[i]) > trees.caps[i]])
    def degree_cap(_: Model, i: int) -> Any:
        return sum(touching[i]) <= int(trees.caps[i])


def add_edge_limits(block: Model, trees: TreeSpace) -> None:
    """The k-th `EdgeLimit`, with its weights w, on a block that has all of the tree's binaries::

    Σ w_ij·z_ij ≥ at_least    `count_at_least[k]`
    Σ w_ij·z_ij ≤ at_most     `count_at_most[k]`
    """
    # A limit that weighs no allowed edge is met by every tree, or `TreeSpace` has refused it.
    limits = {k: one for k, one in enumerate(trees.limits) if one.weights[trees.allowed].any()}

    def count(k: int) -> Any:
        return linear_sum(0, ((int(limits[k].weights[at]), z) for at, z in block.chosen.items()))

    @block.Constraint([k for k, limit in limits.items() if limit.at_least is not None])
    def count_at_least(_: Model, k: int) -> Any:
        return count(k) >= limits[k].at_least

    @block.Constraint([k for k, limit in limits.items() if limit.at_most is not None])
    def count_at_most(_: Model, k: int) -> Any:
        return count(k) <= limits[k].at_most


def single_flow(block: Model, n: int) -> None:
    """The root sends one unit of the flow g to every other player, over chosen edges::

        Σ z_ij = n − 1                                        `edge_count`
        Σ_i g_ij − Σ_k g_jk = 1    for each j but the root    `keeps_one_unit`
        g_ij + g_ji ≤ U·z_ij       for each edge              `flows_on_chosen_edges`

    U is n − 1 on the root's edges, and n − 2 elsewhere.

    Source: Gavish, Topological design of centralized computer networks, Networks 12, 1982.
    """
    arcs = _arcs(block)
    block.flow = pyo.Var(list(arcs.edges), domain=pyo.NonNegativeReals)
    _add_edge_count(block, n)

    @block.Constraint(range(1, n))
    def keeps_one_unit(_: Model, j: int) -> Any:
        inflow = sum(block.flow[arc] for arc in arcs.in_edges(j))
        return inflow - sum(block.flow[arc] for arc in arcs.out_edges(j)) == 1

    @block.Constraint(list(block.chosen))
    def flows_on_chosen_edges(_: Model, i: int, j: int) -> Any:
        most = n - 1 if i == ROOT else n - 2
        return _both_ways(block.flow, i, j) <= most * block.chosen[i, j]


def multi_commodity_flow(block: Model, n: int) -> None:
    """Directed. The root sends each player k one unit of a commodity g^k of its own::

        Σ_h g^k_hi = Σ_j g^k_ij    for each i but k and the root    `passes_on`
        g^k_ij ≤ x_ij              for each arc                     `flows_on_arcs`

    Commodity k never leaves k, and it fills the arcs into k, so there g^k_ik is x_ik itself. The
    relaxation is exactly the convex hull of the spanning trees.

    Source: the multi-commodity flow model in Abdelmaguid's survey.
    """
    arcs = _add_orientation(block, n, pyo.UnitInterval)
    routes = [(k, i, j) for k in range(1, n) for i, j in arcs.edges if k not in (i, j)]
    block.flow = pyo.Var(routes, domain=pyo.NonNegativeReals)

    @block.Constraint([(k, i) for k in range(1, n) for i in range(1, n) if i != k])
    def passes_on(_: Model, k: int, i: int) -> Any:
        inflow = [block.flow[k, h, i] for h in arcs.predecessors(i) if h != k]
        outflow = [block.arc[i, j] if j == k else block.flow[k, i, j] for j in arcs.successors(i)]
        return sum(inflow) == sum(outflow) if inflow or outflow else pyo.Constraint.Skip

    @block.Constraint(routes)
    def flows_on_arcs(_: Model, k: int, i: int, j: int) -> Any:
        return block.flow[k, i, j] <= block.arc[i, j]


def miller_tucker_zemlin(block: Model, n: int) -> None:
    """Directed. The depth d, from 1 to n − 1, grows by 1 along each arc between other players::

        d_i − d_j + (n − 1)·x_ij + (n − 3)·x_ji ≤ n − 2    `below_parent`

    The term in x_ji lifts the plain constraint, which only asks for growth.

    Source: Desrochers and Laporte, Improvements and Extensions to the Miller-Tucker-Zemlin Subtour
    Elimination Constraints, Cahiers du GERAD G-89-03, 1989.
    """
    arcs = _add_orientation(block, n, pyo.Binary)
    block.depth = pyo.Var(range(1, n), bounds=(1, n - 1))
    d, x = block.depth, block.arc

    @block.Constraint([(i, j) for i, j in arcs.edges if i != ROOT])
    def below_parent(_: Model, i: int, j: int) -> Any:
        return d[i] - d[j] + (n - 1) * x[i, j] + (n - 3) * x[j, i] <= n - 2


class SubtourCuts(LazyPart):
    """No set S of players holds a cycle. The 2ⁿ inequalities are added on demand::

        Σ z_ij = n − 1                 `edge_count`
        Σ_{i,j∈S} z_ij ≤ |S| − 1       `no_subtour`

    With all of them, the relaxation is exactly the convex hull of the spanning trees. Without
    `edge_count` it is that of the forests.

    Source: the set-packing formulations in Abdelmaguid's survey.
    """

    label = "subtour"

    def __init__(self, block: Model, n: int) -> None:
        super().__init__(block)
        self._n = n
        self._known: set[frozenset[int]] = set()
        _add_edge_count(block, n)
        block.no_subtour = self.cuts = pyo.ConstraintList()

    def separate(self) -> int:
        return sum(map(self._forbid, _crowded_sets(self._block.chosen)))

    def holds(self) -> bool:
        return not _crowded_sets(self._block.chosen)

    def add_fixed_cuts(self) -> str | None:
        if self._n > MOST_PLAYERS_WITH_ALL_SUBTOURS:
            return "only some of the subtour cuts"
        for size in range(3, self._n + 1):
            for players in combinations(range(self._n), size):
                self._forbid(frozenset(players))
        return None

    def _forbid(self, players: frozenset[int]) -> bool:
        chosen = self._block.chosen
        inside = [chosen[edge] for edge in combinations(sorted(players), 2) if edge in chosen]
        if players in self._known or len(inside) < len(players):
            return False
        self._known.add(players)
        self.cuts.add(sum(inside) <= len(players) - 1)
        return True


def _crowded_sets(chosen: Any) -> list[frozenset[int]]:
    """Sets S with more than |S| − 1 inside, if there are any: the worst one around each player.

    |S| − z(inside S) = Σ_{i∈S} (1 − degree_i/2) + z(leaving S)/2 is least at a minimum cut.
    """
    values = {edge: z.value for edge, z in chosen.items() if z.value > 1e-9}
    support = nx.Graph([(i, j, {"weight": z}) for (i, j), z in values.items()])
    if not nx.cycle_basis(support):
        return []
    source, sink = -1, -2
    network: nx.Graph[int] = nx.Graph()
    network.add_nodes_from([source, sink])
    for (i, j), z in values.items():
        network.add_edge(i, j, capacity=round(z / 2 * _CAPACITY_UNIT))
    for i, degree in support.degree(weight="weight"):
        price = round((1 - degree / 2) * _CAPACITY_UNIT)
        network.add_edge(i, sink if price > 0 else source, capacity=abs(price))
    found: dict[frozenset[int], None] = {}
    for i in sorted(support):
        holding = network.copy()
        holding.add_edge(source, i, capacity=len(network) ** 2 * _CAPACITY_UNIT)
        _, (side, _) = nx.minimum_cut(holding, source, sink)
        for players in nx.connected_components(support.subgraph(side)):
            if support.subgraph(players).size("weight") > len(players) - 1 + _SUBTOUR_TOLERANCE:
                found[frozenset(players)] = None
    return list(found)


def _add_edge_count(block: Model, n: int) -> None:
    block.edge_count = pyo.Constraint(expr=sum(block.chosen.values()) == n - 1)


def _add_orientation(block: Model, n: int, domain: Any) -> "nx.DiGraph[int]":
    arcs = _arcs(block)
    block.arc = pyo.Var(list(arcs.edges), domain=domain)

    @block.Constraint(list(block.chosen))
    def one_direction(_: Model, i: int, j: int) -> Any:
        return _both_ways(block.arc, i, j) == block.chosen[i, j]

    @block.Constraint(range(1, n))
    def one_parent(_: Model, j: int) -> Any:
        return sum(block.arc[arc] for arc in arcs.in_edges(j)) == 1

    return arcs


def _arcs(block: Model) -> "nx.DiGraph[int]":
    """Both directions of each edge, except into the root."""
    return nx.DiGraph([arc for i, j in block.chosen for arc in ((i, j), (j, i)) if arc[1] != ROOT])


def _both_ways(variables: Any, i: int, j: int) -> Any:
    return variables[i, j] if i == ROOT else variables[i, j] + variables[j, i]
