"""The neighbourhood bound, written out literally on full tables.

In margin-1 units, every allowed tree T has

    F(T) ≥ Σ_i min_leaves value − Σ_W π_W (|W| − 1) − Σ_{ij∈T} (δ_ij + δ_ji − Σ_{W∋i,j} π_W).

A player may have thousands of leaves, and only the least counts. So a pass in doubles, less a
bound on its rounding error, puts a floor under each leaf. Leaves are then valued exactly, from the
lowest floor up, until the next floor is above an exact value.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from treegames.core.arrays import Bools, Floats, Ints
from treegames.core.prices import are_roots, root_of
from treegames.proofs.evidence import (
    ATTRACTION_SWEEPS,
    FlawedProofError,
    NeighbourhoodEvidence,
    Partition,
)
from treegames.proofs.replay.integers import TICKS, Exact, Ticks, in_ticks, require_multipliers
from treegames.proofs.replay.leaves import Leaves, Numbers
from treegames.proofs.replay.sums import RowClasses, Summer

_ENTRIES_A_PASS = 2**20


@dataclass(frozen=True)
class _Prices:
    """One player's multipliers, with its role first and the other player on the last axis.

    `shift` holds the leading part of λ, and `cuts` are the sets that the player is outside.
    """

    edge: Numbers
    use: Numbers
    curvature: Numbers
    shift: Numbers
    cuts: Bools
    cut_prices: Numbers

    @cached_property
    def in_ticks(self) -> "_Prices":
        edge, use, curvature, shift = map(
            in_ticks, (self.edge, self.use, self.curvature, self.shift)
        )
        return _Prices(edge, use, curvature, shift, self.cuts, in_ticks(self.cut_prices))

    def least_costs(self, leaves: Leaves, gains: Numbers) -> Numbers:
        costs = (self.edge + self.use)[:, np.newaxis] - gains
        return leaves.least_costs(costs, self.cuts, self.cut_prices)


class NeighbourhoodBound:
    """Values the neighbourhood evidence of one problem.

    A player's tables are laid out as its strategies × leaves × the other's strategies, padded to
    the largest number, × edge features × the other player.
    """

    def __init__(self, classes: RowClasses, summer: Summer) -> None:
        self._classes, self._summer = classes, summer
        self._problem, self._counts = classes.problem, classes.counts
        data, strategies = self._problem.data, np.arange(self._counts.max())[:, np.newaxis]
        self._is_strategy = (strategies < self._counts)[:, np.newaxis]
        self._choice = np.minimum(strategies, self._counts - 1) + classes.first
        self._edge_features = data.edge_features[classes.rows]
        chosen = classes.actions.T[:, np.newaxis] == strategies
        offered = chosen[:, :, np.newaxis] * self._edge_features[:, np.newaxis, :, np.newaxis]
        self._offered = offered.reshape(len(chosen), -1) * classes.grid.costs[:, np.newaxis]
        self._kind = np.array([data.strategies.index(own) for own in data.strategies])

    def __call__(self, evidence: NeighbourhoodEvidence, state: Ints) -> tuple[Ticks, Exact]:
        """The bound without edges, and what each edge takes off it, in ticks."""
        self._require_sound(evidence)
        edge, prices = in_ticks(evidence.edge), in_ticks(evidence.cut_prices)
        gains, edgeless = edge + edge.T, 0
        for members, price in zip(evidence.cuts, prices, strict=True):
            gains[np.ix_(members, members)] -= price
            edgeless -= price * (int(members.sum()) - 1)
        least, caps = [], self._problem.trees.caps.tolist()
        for player, name in enumerate(self._problem.data.players):
            root = None if evidence.roles is None else root_of(evidence.roles.root, player)
            try:
                partition = evidence.partitions[player]
                leaves = Leaves.of(partition, player, caps[player], root, state[player])
                least.append(self._least_value(partition, leaves, _prices_of(player, evidence)))
            except FlawedProofError as flaw:
                raise FlawedProofError(f"for {name}, {flaw}") from None
        return edgeless + sum(least), gains

    def _require_sound(self, evidence: NeighbourhoodEvidence) -> None:
        n, lines, cuts = len(self._counts), int(self._counts.max()) - 1, evidence.cuts
        table, roles = (lines, lines, self._edge_features.shape[1]), evidence.roles
        held, arcs = (evidence, (n, n)) if roles is None else (roles, (2, n, n))
        require_multipliers(evidence.edge, (n, n), "edge", signed=True)
        require_multipliers(held.curvature, arcs, "curvature", signed=True)
        require_multipliers(held.shift, (*arcs, *table), "shift", signed=True)
        require_multipliers(evidence.cut_prices, (len(cuts),), "cut")
        if roles is not None:
            require_multipliers(roles.use, arcs, "role", signed=True)
            if not are_roots(roles.root, n):
                raise FlawedProofError("a root is no player, or not its own root")
        if np.abs(np.triu(held.curvature, 1) if roles is None else held.curvature).max() >= 0.5:
            raise FlawedProofError("a curvature κ is not between −½ and ½")
        if cuts.shape[1] != n or not cuts.any(axis=1).all():
            raise FlawedProofError("a cut is not a non-empty set of players")

    def _least_value(self, partition: Partition, leaves: Leaves, prices: _Prices) -> Ticks:
        player, count, denominator = leaves.player, len(partition.numerators), partition.denominator

        def pull(some: slice) -> Ints:
            numerators = partition.numerators[some].transpose(1, 0, 2)
            return self._classes.pull(numerators, denominator, range(player, player + 1))

        widest = max(*self._offered.shape, len(prices.cuts))
        stride = _ENTRIES_A_PASS // (self._counts[player] * widest) + 1
        floors = np.empty(count)
        for some in (slice(start, start + stride) for start in range(0, count, stride)):
            floors[some] = self._floors(pull(some) / float(denominator), leaves[some], prices)
        least: Ticks = math.inf
        for at in np.argsort(floors).tolist():
            if float(floors[at]) * TICKS >= least:
                break
            own, leaf = pull(slice(at, at + 1))[:, 0], leaves[at : at + 1]
            least = min(least, self._exact_value(own, denominator, leaf, prices.in_ticks))
        return least

    def _exact_value(self, pull: Ints, denominator: int, leaf: Leaves, prices: _Prices) -> int:
        player = leaf.player
        sums = self._summer(pull, denominator, range(player, player + 1))
        tables = sums.tables[:, self._choice].transpose(0, 1, 3, 2) * self._is_strategy
        # On the common scale 1 / (TICKS × the denominator), both tables and λ are whole.
        over, under = sums.scale.as_integer_ratio()
        private, shared = self._squares(
            player, tables[:, np.newaxis] * (over * TICKS), prices.shift * under
        )
        weight = TICKS // 2 + prices.curvature[:, np.newaxis]
        divisor = 4 * weight * self._counts.astype(object) ** 2 * (under**2 * TICKS)
        gains = -(-(private * weight + shared * TICKS) // divisor)
        (cost,) = prices.least_costs(leaf, gains)
        return int(sums.edgeless + cost)

    def _floors(self, pull: Floats, leaves: Leaves, prices: _Prices) -> Floats:
        """For each leaf, a double that its exact value cannot be below; inf if it is empty."""
        classes, data, counts = self._classes, self._problem.data, self._counts
        player = leaves.player
        costs, u = classes.grid.costs, data.node_features[classes.rows, player]
        bias = data.bias[classes.rows, player, : len(pull)].T / self._problem.margin
        tables = pull[:-1] @ self._offered
        tables = np.concatenate([tables, -tables.sum(axis=0, keepdims=True)])
        tables = tables.reshape(*pull.shape[:2], counts.max(), -1, len(counts))
        private, shared = self._squares(player, tables, prices.shift)
        weight = 0.5 + prices.curvature[:, np.newaxis]
        gains = (private + shared / weight) / (4 * counts**2)
        total = pull.max(axis=0) @ costs
        linear = total - (pull @ (bias * costs)[:, :, np.newaxis]).sum(axis=(0, 2))
        nodes = np.square(pull @ (u * costs[:, np.newaxis])).sum(axis=(0, 2))
        values = linear - nodes / 2
        values += prices.least_costs(leaves, gains)

        # The error is at most 2⁻⁵³ × the longest chain of operations × the same formula on
        # absolute values. No sum of pulls exceeds the leaf's total α times the largest feature.
        entries, features = int(counts.max()) ** 2, self._edge_features.shape[1] + u.shape[1]
        chain = len(costs) + len(counts) + len(prices.cuts) + 4 * entries * features + 64
        reach = 4 * total * max(np.abs(self._edge_features).max(), np.abs(u).max())
        largest_entry = reach + np.abs(prices.shift).sum(axis=(1, 2)).max(initial=0)
        size = total * (1 + 2 * np.abs(bias).max()) + np.abs(prices.edge).sum()
        size += np.abs(prices.use).max(axis=0).sum() + 2 * len(counts) * prices.cut_prices.sum()
        size += entries * features * largest_entry**2 * (1 / weight).max(axis=0).sum()
        return np.asarray(values - 2.0**-48 * chain * size - 2**100 / TICKS)

    def _squares(self, player: int, tables: Numbers, leading: Numbers) -> tuple[Numbers, Numbers]:
        """k_j² ‖P‖² and k_j² ‖B − λ + Σ μA‖², as leaves × players, the second for each role.

        The factor keeps them whole.
        """
        counts, count = self._counts.astype(tables.dtype), len(tables)
        totals = tables.sum(axis=2, keepdims=True)
        centred, shared = (counts * tables - totals) * self._is_strategy, []
        for own in leading:
            rest = centred - counts * self._completed(own[: count - 1])[:, np.newaxis]
            if self._problem.attractive:
                alike = self._kind == self._kind[player]
                rest[..., alike] = _attracted(rest[..., alike])
            shared.append(np.square(rest).sum(axis=(0, 2, 3)))
        return counts * np.square(totals).sum(axis=(0, 2, 3)), np.array(shared)

    def _completed(self, leading: Numbers) -> Numbers:
        """λ with the last row and column, which make every sum zero."""
        shift = np.zeros(
            (len(leading) + 1, leading.shape[1] + 1, *leading.shape[2:]), leading.dtype
        )
        shift[:-1, :-1] = leading * self._is_strategy[1:]
        last, others = self._counts - 1, np.arange(len(self._counts))
        shift[:, last, :, others] = -shift.sum(axis=1).transpose(2, 0, 1)
        shift[-1] = -shift.sum(axis=0)
        return shift


def _prices_of(player: int, evidence: NeighbourhoodEvidence) -> _Prices:
    """The roles are in the order that `Leaves.least_costs` takes."""
    if (roles := evidence.roles) is None:
        kappa, lam = evidence.curvature, evidence.shift
        use = np.zeros((1, len(kappa)))
        curvature = np.hstack([-kappa[:player, player], 0, kappa[player, player + 1 :]])[np.newaxis]
        earlier = -lam[:player, player].swapaxes(1, 2)
        shift = np.concatenate([earlier, lam[player, player:]])[np.newaxis]
    else:
        use = np.concatenate([-roles.use[:, :, player], roles.use[:, player]])
        curvature = np.concatenate([-roles.curvature[:, :, player], roles.curvature[:, player]])
        shift = np.concatenate([-roles.shift[:, :, player].swapaxes(2, 3), roles.shift[:, player]])
        roots = np.broadcast_to(roles.root, len(evidence.edge))
        for other in np.flatnonzero(roots != roots[player]):
            first_label = 2 * (player < other)  # as the child or as the parent, of label 0
            for prices in (use, curvature, shift):
                prices[:, other] = prices[first_label, other]
    outside = ~evidence.cuts[:, player]
    cuts = evidence.cuts[outside], evidence.cut_prices[outside]
    return _Prices(evidence.edge[player], use, curvature, np.moveaxis(shift, 1, -1), *cuts)


def _attracted(tables: Numbers) -> Numbers:
    """The tables with Σ μ_ab·A_ab added, for the μ ≥ 0 of a few sweeps."""
    pairs = list(combinations(range(len(tables)), 2))
    mu = np.zeros((len(pairs), *tables[0, :, 0].shape), tables.dtype)
    for _ in range(ATTRACTION_SWEEPS):
        for pair, (a, b) in enumerate(pairs):
            lack = tables[a, :, b] + tables[b, :, a] - tables[a, :, a] - tables[b, :, b]
            step = np.maximum(lack // 4 if tables.dtype == object else lack / 4, -mu[pair])
            mu[pair] += step
            for own, other, sign in ((a, a, 1), (b, b, 1), (a, b, -1), (b, a, -1)):
                tables[own, :, other] += sign * step
    return tables
