"""The restricted master of one set of trees, with column generation around it."""

import copy
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from treegames.core.arrays import Bools, Floats, Ints
from treegames.core.monitor import Monitor
from treegames.decomposition.bounds.neighbourhood import tables
from treegames.decomposition.bounds.perspective.relaxation import Relaxed
from treegames.kernels.allowed_trees import AllowedTrees

from .kernels.column_fit import ColumnSearch, open_search
from .kernels.columns import Pools, keep_columns_to, retire_columns
from .kernels.cuts import renew_cuts
from .kernels.fit_cache import FitCache
from .kernels.local_search import search_locally
from .kernels.master import mixed_value, pooled_value, solve_master
from .kernels.rows import NO_ROOT, Prices, player_prices
from .kernels.trees import Trees, keep_trees_to, lift, tree_part
from .layout import Layout
from .leaves import Leaves, Proof

ROUNDING = 1e-12  # relative to the size of a sum's terms
_LARGEST_SHARE = 1.6  # of the leaves' memory that one player may take, against an even one


@dataclass(frozen=True)
class Workspace:
    """What a master needs from the thread that runs it. `each` maps over the players."""

    cache: FitCache
    monitor: Monitor
    each: Callable[..., Iterable[Any]] = map


class Master:
    """Prices for one set of trees, with the columns and leaves that go with them.

    A round is `solve`, `find_columns`, at times `price_exactly`, and `end_round`. Only exact
    pricing proves anything.

    Attributes
    ----------
    proof
        The best that holds for these trees, once they or a superset have been priced.
    is_priced
        The players whose columns it holds: all, but for a `SideMaster`.
    share
        About one player's price, which is the scale of all tolerances.
    first_z
        The perspective bound's fractional tree, which ranks many more edges than `z` does.
    """

    def __init__(self, layout: Layout, start: Relaxed) -> None:
        n, self.layout, self.trees = layout.n_players, layout, layout.trees
        self.proof: Proof | None = None
        self.is_priced: Bools = np.ones(n, bool)
        self.share = max(abs(start.bound), 1e-30) / n
        mean_gain = float(np.vdot(start.z, np.abs(start.gains))) / (2 * n - 2)
        self._gain = max(mean_gain, 1e-9 * abs(start.bound), 1e-30)
        self._parameters, self._step = layout.parameters.master, layout.parameters.master.step
        self.rows = layout.rows(np.full(n, NO_ROOT), self._gain, self._step)
        self.prices = tables.from_perspective(layout, start)
        lift(self.rows, self.prices, self.trees.state)
        self._centre = self.prices.values.copy()
        self._least_gain = self._parameters.least_gain * self.share
        self._pools, self._tree_pool = layout.empty_pools(), layout.empty_trees(start.z)
        alphas = np.split(start.duals.hinge, layout.design.first_line[1:-1])
        self.leaves = tuple(Leaves.whole(layout, i, alphas[i], start.z[i]) for i in range(n))
        self.first_z, self._rounds = start.z, 0
        self._by_first_z = np.argsort(-start.z, axis=1, kind="stable")

    @property
    def z(self) -> Floats:
        """The fractional tree."""
        return self._tree_pool.shares

    @property
    def is_rooted(self) -> bool:
        """Whether roles are priced."""
        return bool(self.rows.roots[0] != NO_ROOT)

    @property
    def centre(self) -> Prices:
        """The prices that the proximal term holds the next ones to."""
        return Prices(self._centre, self.prices.members)

    @property
    def leaf_bytes(self) -> int:
        """The memory that the leaves take."""
        return sum(own.records.nbytes for own in self.leaves)

    @property
    def n_bytes(self) -> int:
        """The memory that it takes."""
        arrays = (*self._pools, *self._tree_pool, *self.prices, self._centre)
        has_older_leaves = self.proof is not None and self.proof.leaves is not self.leaves
        return sum(array.nbytes for array in arrays) + (1 + has_older_leaves) * self.leaf_bytes

    def branching_edges(self) -> Bools:
        """The open edges i < j between players whose prices move."""
        return self.trees.open_edges() & np.outer(self.is_priced, self.is_priced)

    def copy(self) -> Self:
        """One that can go its own way."""
        twin = copy.copy(self)
        twin.prices = Prices(self.prices.values.copy(), self.prices.members.copy())
        twin._centre = self._centre.copy()
        twin._pools = Pools._make(array.copy() for array in self._pools)
        twin._tree_pool = Trees._make(array.copy() for array in self._tree_pool)
        return twin

    def narrowed(self, trees: AllowedTrees, workspace: Workspace) -> Self:
        """A copy for a subset of its trees."""
        child = self.copy()
        child.trees = trees
        keep_trees_to(trees.state, child._tree_pool)
        state = trees.state * self.is_priced[:, np.newaxis]
        child.find_columns(workspace, keep_columns_to(state, child.rows, child._pools))
        return child

    def rooted(self, root: Ints | int, prices: Prices | None = None) -> "Master":
        """A copy with no columns, for a root or each player's root, by default at these prices."""
        twin, layout = self.copy(), self.layout
        roots = np.zeros(layout.n_players, np.int64) + root
        twin.rows = layout.rows(roots, self._gain, self._step)
        twin.prices = prices or tables.with_roles(layout, self.rows, self.centre)
        twin._centre = twin.prices.values.copy()
        twin._pools.sizes[:] = 0
        if prices is not None:  # whose cuts are others
            twin._tree_pool.weights[:] = 0
        if twin.is_rooted:
            twin.leaves = tuple(self.leaves[i].rooted(layout, i, at) for i, at in enumerate(roots))
        return twin

    def solve(self, sweeps: int) -> None:
        """Solve the master over the pools, which moves the prices."""
        pools, interval = (self._pools, self._tree_pool), self._parameters.shortlist_interval
        solve_master(
            self.rows, self._centre, self.prices, *pools, self.trees.state, sweeps, interval
        )

    def value(self) -> float:
        """The pools' value at the present prices: no bound, but the most that pricing can prove."""
        return pooled_value(self.rows, self.prices, self._pools, self.trees.state)

    def estimate(self) -> float:
        """Where `value` is heading. That drops while the prices oscillate, and this hardly does."""
        return mixed_value(self.rows, self.prices.values, self._pools, self._tree_pool)

    def find_columns(self, workspace: Workspace, players: Ints | None = None) -> None:
        """Price heuristically, along the fractional tree's edges and a few others by turns."""
        n, parameters = self.layout.n_players, self._parameters
        shape = (n, max(parameters.explored_edges, n // 22))
        ranks = np.random.default_rng(self._rounds).exponential(0.15 * n, shape).astype(int)
        everyone, suggested = np.arange(n)[:, np.newaxis], self.z > parameters.support
        suggested[everyone, self._by_first_z[everyone, np.minimum(ranks, n - 1)]] = True
        problem = (self.rows, self.prices, self._pools, workspace.cache, self.trees, suggested)

        def search_for(group: Ints) -> None:
            if not workspace.monitor.stop:
                self.layout.call(search_locally, *problem, group, *self._tolerances())

        players = np.flatnonzero(self.is_priced) if players is None else players
        groups = [players] if workspace.each is map else np.array_split(players, n // 8 + 2)
        list(workspace.each(search_for, groups))

    def run_rounds(
        self, workspace: Workspace, rounds: int, sweeps: int, players: Ints | None = None
    ) -> None:
        """Run some rounds with no exact pricing, in which these players look for columns."""
        for _ in range(rounds):
            if not workspace.monitor.stop:
                self.solve(sweeps)
                predicted = self.value()
                self.find_columns(workspace, players)
                self.end_round(predicted, self.value())

    def _tolerances(self) -> tuple[float, float]:
        return self._parameters.near * self.share, self._least_gain

    def lifted_prices(self) -> tuple[Prices, float]:
        """The prices to price exactly, and the tree's part of their bound."""
        prices = Prices(self.prices.values.copy(), self.prices.members.copy())
        lift(self.rows, prices, self.trees.state)
        sections, n = self.layout.sections(np.abs(prices.values)), self.layout.n_players
        size = float(sections.edge.max()) + float(sections.cuts.sum() + sections.limits.sum())
        return prices, tree_part(self.rows, prices, self.trees.state) - ROUNDING * size * n

    def search_at(self, prices: Prices, player: int, workspace: Workspace) -> ColumnSearch:
        """One player's search for columns, which adds to this master's pools."""
        own = player_prices(self.rows, prices, player)
        return open_search(
            self.rows, prices, own, self._pools, workspace.cache, *self._tolerances()
        )

    def price_exactly(self, workspace: Workspace, tolerance: float) -> Proof | None:
        """Bound every player's price, to a `tolerance` in all. None if it had to break off."""
        (prices, bound), layout, n = self.lifted_prices(), self.layout, self.layout.n_players
        effort, leaves = layout.effort(tolerance / n, self.share), list(self.leaves)
        # A player with many near ties has many leaves, and a tolerance saves it the most work.
        counts, pricing = np.array([len(own.records) for own in leaves]), layout.parameters.pricing
        by_count = counts / counts[self.is_priced].mean()
        shares = pricing.even_tolerance + (1 - pricing.even_tolerance) * by_count
        self._least_gain = min(self._parameters.least_gain * self.share, tolerance / n / 2)
        most_bytes = _LARGEST_SHARE * pricing.leaf_bytes / n
        self.leaves = ()  # so that each player's old leaves can be freed at once

        def price_player(player: int) -> float:
            if workspace.monitor.stop:
                return -math.inf
            held, width = leaves[player].records.shape
            splits = max(0, min(effort.splits, int(most_bytes / width) - held))
            own = effort._replace(tolerance=effort.tolerance * shares[player], splits=splits)
            search = self.search_at(prices, player, workspace)
            least, leaves[player] = leaves[player].priced(layout, search, self.trees, own)
            return below(least)

        players = sum(workspace.each(price_player, np.flatnonzero(self.is_priced).tolist()))
        self.leaves = tuple(leaves)
        if not bound + players > -math.inf:
            return None
        proof = Proof(float(bound + players), self.rows, prices, self.leaves, float(players))
        if self.proof is None or proof.bound > self.proof.bound:
            self.proof = proof
        return proof

    def end_round(self, predicted: float, found: float, separating: bool = True) -> None:
        """The pools `predicted` a value for the new prices, and new columns `found` another."""
        parameters = self._parameters
        before = pooled_value(self.rows, self.centre, self._pools, self.trees.state)
        needed = before + parameters.serious_step * (predicted - before)
        if not (predicted > before and found < needed):
            self.recentre()
        self._rounds += 1
        retire_columns(self._pools, parameters.patience)
        if separating and self._rounds % parameters.separation_interval == 0:
            renew_cuts(self.rows, self._centre, self.prices, self._pools, self._tree_pool)

    def merge_largest_partitions(self) -> None:
        """Start a tenth of the players' leaves anew, since splits for old prices bloat them."""
        large = sorted(len(own.records) for own in self.leaves)[len(self.leaves) * 9 // 10]
        self.leaves = tuple(
            own.merged(self.layout) if len(own.records) >= large else own for own in self.leaves
        )

    def scale_steps(self, factor: float) -> None:
        """Lengthen or shorten the proximal steps."""
        self._step *= factor
        self.rows = self.layout.rows(self.rows.roots, self._gain, self._step)

    def recentre(self) -> None:
        """Take the present prices as the centre."""
        np.copyto(self._centre, self.prices.values)


def below(price: float) -> float:
    """A player's price, with an allowance for the rounding of the sum over all players."""
    return price - ROUNDING * abs(price) if price < math.inf else price
