"""One player's partition into leaves, and the proof that all players' partitions make."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.kernels.spanning import OUT
from treegames.proofs.evidence import CHILDLESS, LEAF, NeighbourhoodEvidence, Partition

from .kernels.column_fit import ColumnSearch
from .kernels.leaf_solve import Effort
from .kernels.partition import price_player
from .kernels.rows import Bytes, Prices, Rows
from .layout import Layout
from .tables import as_evidence


def _digit_range(layout: Layout, player: int) -> tuple[int, int]:
    """Where the digits of α start and end in the player's records."""
    design, lines = layout.design, int(layout.design.counts[player]) - 1
    sums = lines * design.edge_features.shape[1] * len(design.contrasts) * layout.n_players
    first = 4 * (2 + sums) * layout.codes.caches_sums
    return first, first + layout.codes.digits * lines * len(design.row_costs)


def _no_sums(layout: Layout, player: int) -> Bytes:
    """The start of a record whose sums are yet to be cached. They prove a bound of −inf."""
    sums = np.zeros(_digit_range(layout, player)[0] // 4, np.float32)
    sums[:1] = -np.inf
    return sums.view(np.uint8)


def _padded(records: Bytes) -> Bytes:
    return np.pad(records, ((0, 0), (0, -records.shape[1] % 8)))  # keeps the cached sums aligned


class Leaves(NamedTuple):
    """See `kernels.partition` and `kernels.leaf_bound`. They never change, so nodes share them."""

    splits: Ints
    records: Bytes

    @classmethod
    def whole(cls, layout: Layout, player: int, alpha: Floats, z: Floats) -> "Leaves":
        """One leaf for all neighbourhoods, from a feasible α (deviations × rows) and shares z."""
        design, digits = layout.design, layout.codes.digits
        caps = design.unit_cost if design.shared_slack else design.row_costs
        shares = (alpha / caps * (design.actions[player] >= 0)).clip(0, 1)
        is_alone = len(alpha) == 1 and not design.shared_slack  # else rounding up may pass a cap
        numerators = (shares * (256**digits - 1) * (1 - 1e-9) + is_alone / 2).astype(np.int64)
        by_digit = [(numerators >> 8 * digit & 255).ravel() for digit in reversed(range(digits))]
        record = np.concatenate([_no_sums(layout, player), *by_digit, 255 * np.sqrt(z.clip(0, 1))])
        return cls(np.array([LEAF], np.int32), _padded(record.astype(np.uint8)[np.newaxis]))

    def rooted(self, layout: Layout, player: int, root: int) -> "Leaves":
        """The same leaves for the columns with a child, after one for each column without."""
        n, (_, first_weight) = layout.n_players, _digit_range(layout, player)
        weights = self.records[:, first_weight : first_weight + n]
        parts = [self.records[:, :first_weight], weights, weights, np.full_like(weights, 128)]
        records = _padded(np.hstack(parts))
        if player == root:
            return Leaves(self.splits, records)
        others = np.flatnonzero(layout.trees.state[player] != OUT)
        chain = np.column_stack([others, np.full(len(others), LEAF)]).ravel()[:-2]
        splits = np.concatenate([[CHILDLESS * n + player], chain, [LEAF], self.splits])
        singles = np.repeat(records[-1:], len(others), axis=0)
        return Leaves(splits.astype(np.int32), np.vstack([singles, records]))

    def merged(self, layout: Layout) -> "Leaves":
        """One leaf again for the columns with a child, which starts from the last one's α."""
        is_leaf, kept = self.splits == LEAF, 0
        if self.splits[0] >= CHILDLESS * layout.n_players:
            kept = 2 + int(np.argmax(np.cumsum(np.where(is_leaf[1:], -1, 1)) < 0))
        records = np.vstack([self.records[: is_leaf[:kept].sum()], self.records[-1:]])
        return Leaves(np.append(self.splits[:kept], self.splits[-1:]), records)

    def recoded(self, layout: Layout, other: Layout, player: int) -> "Leaves":
        """The same leaves for a layout that differs in whether records cache their sums."""
        rest = self.records[:, _digit_range(layout, player)[0] :]
        no_sums = np.tile(_no_sums(other, player), (len(rest), 1))
        return Leaves(self.splits, _padded(np.hstack([no_sums, rest])))

    def priced(
        self, layout: Layout, search: ColumnSearch, trees: AllowedTrees, effort: Effort
    ) -> tuple[float, "Leaves"]:
        """A bound on the searching player's price, and the leaves that prove it."""
        (held, width), player = self.records.shape, search.own.player
        room = held + effort.splits
        new = Leaves(np.empty(2 * room, np.int32), np.empty((room, width), np.uint8))
        allowed = (trees.state[player], trees.caps[player])
        bound, count = layout.call(
            price_player, layout.codes, search, *allowed, effort, *self, *new
        )
        return bound, Leaves(new.splits[: 2 * count - 1].copy(), new.records[:count].copy())

    def partition(self, layout: Layout, player: int) -> Partition:
        """As a certificate holds them."""
        digits, lines = layout.codes.digits, int(layout.design.counts[player]) - 1
        shape = (len(self.records), digits, lines, len(layout.design.row_costs))
        by_digit = self.records[:, slice(*_digit_range(layout, player))].reshape(shape)
        numerators: Ints = by_digit[:, 0]  # type: ignore[assignment]
        for digit in range(1, digits):
            numerators = numerators.astype(np.int32) << 8 | by_digit[:, digit]
        return Partition(self.splits, numerators, 256**digits - 1)


@dataclass(frozen=True)
class Proof:
    """A bound from exact pricing. It holds for every subset of its trees too."""

    bound: float
    rows: Rows
    prices: Prices
    leaves: tuple[Leaves, ...]
    players: float = math.nan  # the players' part of the bound
    partitions: Sequence[Partition] | None = None  # in place of leaves that were not kept

    def evidence(self, layout: Layout) -> NeighbourhoodEvidence:
        """As a certificate or a result holds it."""
        partitions = tuple(own.partition(layout, player) for player, own in enumerate(self.leaves))
        return as_evidence(layout, self.rows, self.prices, self.partitions or partitions)
