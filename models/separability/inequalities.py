"""The linear inequalities that make every row an equilibrium with the margin e.

They are those of the paper's Theorem 1. For player i, a row with the profile y, the bias b and the
features u and v, and each deviation a ≠ y_i::

    [θ_i(y_i) − θ_i(a)]·u + Σ_j [θ_ij(y_i, y_j) − θ_ij(a, y_j)]·v  ≥  e + b(a) − b(y_i)

The left side is the action's lead, and the right side is the demand.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from treegames.core.arrays import Bools, Floats, Ints, Tree, neighbourhoods
from treegames.core.data.observations import MISSING, Observations
from treegames.core.data.rows import distinct_rows
from treegames.core.game import Game
from treegames.core.limits import check_limit
from treegames.core.monitor import Monitor

MAX_TERMS = 10_000_000
MAX_PARAMETERS = 5_000_000

PINNED = -1
"""In place of a column: the parameter is 0 in canonical form."""
NO_PAIR = -1


class Layout:
    """A column for each canonical parameter on some pairs of players.

    Adding a constant to a table changes no payoff difference, so its first entry is pinned at 0.
    Without features, a term of θ_ij that depends on y_i alone can move to θ_i, so the whole first
    column is pinned too, unless j is ever missing beside i. Likewise for the first row.

    Attributes
    ----------
    nodes, edges
        Each parameter's column or `PINNED`, in the shapes of a game's potentials.
    pair_of
        For each column, its position in `pairs`, or `NO_PAIR` for a node parameter.
    """

    def __init__(self, data: Observations, pairs: Tree, monitor: Monitor) -> None:
        counts = data.roster.counts.tolist()
        node_width, edge_width = data.node_features.shape[2], data.edge_features.shape[1]
        plain = data.context.node_features is None and data.context.edge_features is None
        seen = (data.actions[data.used_rows] != MISSING).T.copy()
        owners: list[int] = []

        def number(free: Bools, owner: int) -> Ints:
            columns, count = np.full(free.shape, PINNED), int(free.sum())
            columns[free] = np.arange(len(owners), len(owners) + count)
            owners.extend([owner] * count)
            return columns

        self.pairs = pairs
        self.nodes: list[Ints] = []
        self.edges: dict[tuple[int, int], Ints] = {}
        for count in counts:
            free: Bools = np.ones((count, node_width), dtype=bool)
            free[0] = False
            self.nodes.append(number(free, NO_PAIR))
        for position, (i, j) in enumerate(pairs):
            monitor.raise_if_stopped()
            free = np.ones((counts[i], counts[j], edge_width), dtype=bool)
            free[0, 0] = False
            if plain and seen[j, seen[i]].all():
                free[:, 0] = False
            if plain and seen[i, seen[j]].all():
                free[0, :] = False
            self.edges[i, j] = number(free, position)
        self.pair_of: Ints = np.array(owners, dtype=np.int64)

    def table(self, player: int, other: int) -> Ints:
        """The columns of an edge, with `player`'s strategy first."""
        if player < other:
            return self.edges[player, other]
        return self.edges[other, player].transpose(1, 0, 2)


class Inequalities:
    """matrix · θ ≥ demands, for free parameters on `pairs`, without the demands of `floor` or less.

    Attributes
    ----------
    layout
        The parameter in each column.
    matrix
        Sparse. Its entries are features up to sign, so no rounding has touched them.
    summands
        For each row, floats whose exact sum is its demand. `demands` has those sums, rounded.
    unit
        The largest demand, in which solvers are given all others.
    column_sizes
        The largest coefficient of each parameter; 1 if it has none.
    """

    def __init__(
        self,
        data: Observations,
        pairs: Tree,
        margin: float,
        monitor: Monitor,
        *,
        attractive: bool,
        floor: float,
    ) -> None:
        self.layout = layout = Layout(data, pairs, monitor)
        width, terms = len(layout.pair_of), 0
        blocks, summands, origins = [], [], []
        deviations = _deviations(data, pairs, margin, floor)
        for player, neighbours, rows, played, instead, parts in deviations:
            monitor.raise_if_stopped()
            u, v = data.node_features[rows, player], data.edge_features[rows]
            check_limit("terms in the inequalities", terms + v.size * len(neighbours), MAX_TERMS)
            columns = [layout.nodes[player][played], layout.nodes[player][instead]]
            values = [u, -u]
            for other in neighbours:
                table, action = layout.table(player, other), data.actions[rows, other]
                present = v * (action != MISSING)[:, np.newaxis]
                columns += [table[played, action], table[instead, action]]
                values += [present, -present]
            blocks.append(_sparse_rows(np.hstack(columns), np.hstack(values), width))
            summands.append(parts)
            origins.append(np.column_stack([rows, np.full(len(rows), player), instead]))
            terms += blocks[-1].nnz
        self._deviations = np.vstack(origins)
        self._attractions = _attractions(data, layout) if attractive else []
        blocks.append(_agreement_leads(layout, self._attractions))
        self.matrix: Any = sparse.vstack(blocks, format="csr")
        self.summands: Floats = np.vstack([*summands, np.zeros((len(self._attractions), 3))])
        self.demands: Floats = self.summands.sum(axis=1)
        self.unit = float(self.demands.max(initial=0.0)) or 1.0
        sizes = np.zeros(width)
        np.maximum.at(sizes, self.matrix.indices, np.abs(self.matrix.data))
        self.column_sizes: Floats = np.where(sizes > 0, sizes, 1.0)

    def origin(self, row: int) -> tuple[int, ...]:
        """What a row says: (row of the data, player, deviation), or (i, j, a, b, feature)."""
        later = row - len(self._deviations)
        return tuple(self._deviations[row].tolist()) if later < 0 else self._attractions[later]

    def scaled(self) -> tuple[Any, Floats]:
        """The matrix and the demands for x = θ · column_sizes / unit, which is of order 1."""
        matrix = self.matrix.copy()
        matrix.data /= self.column_sizes[matrix.indices]
        return matrix, self.demands / self.unit


class _Deviations(NamedTuple):
    """One player's deviations: from the action `played` in `rows` to `instead`."""

    player: int
    neighbours: tuple[int, ...]
    rows: Ints
    played: Ints
    instead: Ints
    summands: Floats


def check_parameter_count(data: Observations, allowed: Bools) -> None:
    """Refuse to lay out too many parameters on the `allowed` pairs."""
    counts = data.roster.counts
    on_nodes = counts.sum() * data.node_features.shape[2]
    on_edges = counts @ allowed @ counts // 2 * data.edge_features.shape[1]
    check_limit("parameters on the allowed pairs", int(on_nodes + on_edges), MAX_PARAMETERS)


def largest_demand(data: Observations, margin: float) -> float:
    """The largest size of margin + b(deviation) − b(action) in any row."""
    demands = (_demands(data, margin, player) for player in range(data.n_players))
    return max(float(np.abs(own[np.isfinite(own)]).max(initial=0.0)) for own in demands)


def fixed_inequalities(
    data: Observations, fixed: Game, pairs: Tree, margin: float, monitor: Monitor
) -> tuple[Any, Floats]:
    """The matrix and summands on which `pairs` are edges, if each has the table of `fixed`."""
    position = {pair: at for at, pair in enumerate(pairs)}
    blocks, summands, terms = [], [], 0
    for player, neighbours, rows, played, instead, parts in _deviations(data, pairs, margin):
        monitor.raise_if_stopped()
        check_limit("terms in the inequalities", terms + len(rows) * len(neighbours), MAX_TERMS)
        node = fixed.node_potentials[player][:, 0]
        parts = np.column_stack([parts, node[instead], -node[played]])
        gains = [
            fixed_edge_gain(fixed, player, other, played, instead, data.actions[rows, other])
            for other in neighbours
        ]
        parts, values = np.hsplit(np.unique(np.column_stack([parts, *gains]), axis=0), [5])
        columns = np.array([position[min(player, j), max(player, j)] for j in neighbours], int)
        blocks.append(_sparse_rows(np.broadcast_to(columns, values.shape), values, len(pairs)))
        summands.append(parts)
        terms += blocks[-1].nnz
    return sparse.vstack(blocks, format="csr"), np.vstack(summands)


def fixed_edge_gain(
    fixed: Game, player: int, other: int, played: Ints | int, instead: Ints | int, action: Ints
) -> Floats:
    """What an edge to `other` adds to the lead of `played` over `instead`."""
    table = fixed.edge_potentials[0][..., 0]
    table = table if player < other else table.T
    return np.asarray((table[played, action] - table[instead, action]) * (action != MISSING))


def _demands(data: Observations, margin: float, player: int) -> Floats:
    """used rows × strategies: the lead asked over each deviation; −inf where there is none."""
    played = data.actions[data.used_rows, player, np.newaxis]
    bias = data.bias[data.used_rows, player, : data.roster.counts[player]]
    deviates = (played != MISSING) & (played != np.arange(bias.shape[1]))
    return np.where(deviates, margin + bias - np.take_along_axis(bias, played, axis=1), -np.inf)


def _deviations(
    data: Observations, pairs: Tree, margin: float, floor: float = -np.inf
) -> Iterator[_Deviations]:
    for player, neighbours in enumerate(neighbourhoods(data.n_players, pairs)):
        wanted = _demands(data, margin, player) > floor
        kept = np.flatnonzero(wanted.any(axis=1))
        rows = data.used_rows[kept]
        y, b = data.actions[np.ix_(rows, np.array([player, *neighbours]))], data.bias[rows, player]
        u, v = data.node_features[rows, player], data.edge_features[rows]
        distinct = distinct_rows(y, b, u, v)[0] if len(rows) else kept
        at, instead = np.nonzero(wanted[kept[distinct]])
        rows = rows[distinct][at]
        played, bias = data.actions[rows, player], data.bias[:, player]
        parts = np.column_stack([bias[rows, instead], -bias[rows, played], [margin] * len(rows)])
        yield _Deviations(player, neighbours, rows, played, instead, parts)


def _attractions(data: Observations, layout: Layout) -> list[tuple[int, ...]]:
    return [
        (*pair, a, b, feature)
        for pair, table in layout.edges.items()
        if data.roster.share_strategies(*pair)
        for a, b in combinations(range(len(table)), 2)
        for feature in range(table.shape[2])
    ]


def _agreement_leads(layout: Layout, attractions: list[tuple[int, ...]]) -> Any:
    """θ_ij(a,a) + θ_ij(b,b) − θ_ij(a,b) − θ_ij(b,a) ≥ 0, for a feature."""
    corners = [layout.edges[i, j][[a, b, a, b], [a, b, b, a], f] for i, j, a, b, f in attractions]
    columns = np.array(corners, np.int64).reshape(-1, 4)
    signs = np.broadcast_to([1.0, 1.0, -1.0, -1.0], columns.shape)
    return _sparse_rows(columns, signs, len(layout.pair_of))


def _sparse_rows(columns: Ints, values: Floats, width: int) -> Any:
    kept = (columns != PINNED) & (values != 0)
    starts = np.concatenate([[0], kept.sum(axis=1).cumsum()])
    return sparse.csr_array((values[kept], columns[kept], starts), shape=(len(columns), width))
