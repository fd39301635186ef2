"""A master in which only one side's prices move, and how two of them are put together again.

A player's price depends on its own δ, on the rows of its edges, and on the cuts. Here the rows of
the edges between the sides are frozen, and so are the cuts that meet both. Any further cut can only
raise a price. So what exact pricing proves for one side holds whatever the other side does.
"""

from itertools import compress

import numpy as np

from treegames.core.arrays import Bools, Floats
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.kernels.spanning import OUT

from .kernels.cuts import renew_cuts
from .kernels.rows import Prices
from .kernels.trees import keep_trees_to, tree_weights
from .master import Master


class SideMaster(Master):
    """Each player of the other side is left with one column, which has no neighbours.

    Its values and the bound of its `proof` only steer the search.

    Attributes
    ----------
    moves
        Which of the master's rows this side may change.
    """

    def __init__(self, whole: Master, is_own: Bools) -> None:
        vars(self).update(vars(whole.copy()))
        np.copyto(self.prices.values, self._centre)
        value, self.is_priced, self.proof = self.value(), is_own, None
        self.moves = np.zeros(len(self._centre), bool)
        self._freeze(~is_own)
        self.recentre()
        steps = self.rows.steps * self.moves
        steps[0] = self.rows.steps[0]  # this row is no edge's, and the trees' block reads it
        self.rows = self.rows._replace(steps=steps)

        pools = self._pools
        pools.sizes[~is_own], pools.weights[~is_own] = 1, 1.0
        pools.first_entry[~is_own] = pools.in_cuts[~is_own] = pools.costs[~is_own] = 0
        self._others_price = value - self.value()
        pools.costs[~is_own] = self._others_price / np.sum(~is_own)

    def _freeze(self, others: Bools) -> None:
        """Say which rows move, and replace the other side's δ and cuts by a model of them.

        In that model its edges weigh no more than those between the sides. Otherwise both sides
        would use up the difference, and their gains would not add up.
        """
        lifted, own = super().lifted_prices()[0], self.is_priced
        prices, moves = map(self.layout.sections, (self.prices.values, self.moves))
        meets_own, meets_others = (self.prices.members[:, s].any(axis=1) for s in (own, others))
        moves.edge[own] = moves.pairs[:, np.outer(own, own)] = True
        moves.cuts[:] = ~(meets_own & meets_others & (prices.cuts > 0))

        weights, inside = self.edge_weights(lifted)[0], np.outer(others, others)
        level = np.median(weights[np.outer(own, others) & (self.trees.state != OUT)])
        prices.cuts[meets_others & ~meets_own] = 0
        prices.edge[others] = self.layout.sections(lifted.values).edge[others]
        change = np.minimum(weights, level) - self.edge_weights(self.prices)[0]
        prices.edge[inside] += change[inside] / 2

    @property
    def leaf_bytes(self) -> int:
        """The memory that its own players' leaves take."""
        return sum(own.records.nbytes for own in compress(self.leaves, self.is_priced))

    def edge_weights(self, prices: Prices) -> tuple[Floats, float]:
        """What each edge of a tree takes off the bound, and what any tree does."""
        weights, scratch = np.empty(self.z.shape), np.empty(len(self.z) + 1, np.int64)
        return weights, tree_weights(self.rows, prices, weights, scratch)

    def lifted_prices(self) -> tuple[Prices, float]:
        """The prices to price exactly, and all that its players do not add to their bound."""
        prices, tree_part = super().lifted_prices()
        return prices, tree_part + self._others_price

    def own_part(self, prices: Prices) -> Prices:
        """This side's part of the prices, such that the two parts add up to those of all players.

        The frozen rows count as a part of the side that has player 0.
        """
        own, others = self.is_priced, ~self.is_priced
        is_kept = self.moves | own[0]
        kept = self.layout.sections(is_kept)
        kept.edge[others] = kept.pairs[:, np.outer(others, others)] = False
        return Prices(prices.values * is_kept, prices.members)

    def joined(self, other: "SideMaster", whole: Master, trees: AllowedTrees) -> Master:
        """A master of all players for these trees, which starts from the two sides' solutions."""
        joint, theirs, sections = whole.copy(), other.is_priced, self.layout.sections
        parts = [side.own_part(side.centre).values for side in (self, other)]
        cuts = np.concatenate([sections(part).cuts for part in parts])
        dearest = np.argsort(-cuts, kind="stable")[: self.layout.cuts]
        joint.prices.values[:] = parts[0] + parts[1]
        sections(joint.prices.values).cuts[:] = cuts[dearest]
        joint.prices.members[:] = np.vstack([self.prices.members, other.prices.members])[dearest]
        joint.recentre()

        joint.trees, joint.z[:] = trees, np.where(np.outer(theirs, theirs), other.z, self.z)
        joint.leaves = tuple((other if theirs[i] else self).leaves[i] for i in range(len(theirs)))
        for side in (self, other):
            for number, part in enumerate(side._pools):
                joint._pools[number][side.is_priced] = part[side.is_priced]
        keep_trees_to(trees.state, joint._tree_pool)
        renew_cuts(joint.rows, joint._centre, joint.prices, joint._pools, joint._tree_pool)
        return joint
