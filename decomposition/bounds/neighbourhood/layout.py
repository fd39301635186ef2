"""Lays a problem out for the pricing kernels."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.decomposition.fitting.encoding import Encoding
from treegames.decomposition.fitting.halting import run_haltable
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.kernels.design import Design
from treegames.kernels.simd import SINGLES

from .kernels.column_fit import ColumnSearch, open_search
from .kernels.columns import Pools
from .kernels.fit_cache import FitCache
from .kernels.leaf_bound import Codes
from .kernels.leaf_solve import Effort
from .kernels.role_weights import SplitBias, WeightSteps
from .kernels.rows import CURVATURE, NO_ROOT, SHIFT, USE, PlayerPrices, Prices, Rows, Singles
from .kernels.trees import Trees
from .parameters import NeighbourhoodParameters
from .size import check_pricing_size, suits_pricing

_USUAL_GAIN = 0.45  # of an edge between two voters; the steps are scaled from that case
_LARGEST_IN_HISTORY = 11  # neighbours
_WORK_A_CALL = 2e10  # multiplications in pricing one player, between two looks at the clock


class Sections(NamedTuple):
    """Views of a vector with an entry for each row of the master."""

    edge: Singles  # players × players
    pairs: Singles  # labels × first ends × second ends × an edge's rows
    cuts: Singles
    limits: Singles  # limits × (at most, at least)


def _lay_out_codes(design: Design, digits: int, caches_sums: bool) -> Codes:
    (n, rows), size = design.actions.shape, np.arange(len(design.contrasts))
    action = size[:, np.newaxis]
    helmert = np.where(size, (action < size) - size * (action == size), 1).astype(np.int16)
    table = np.zeros((rows, len(size), n + -n % 8), np.int16)
    for player, (actions, count) in enumerate(zip(design.actions, design.counts, strict=True)):
        table[actions >= 0, :count, player] = helmert[actions[actions >= 0], :count]
    scales = np.zeros(table.shape[1:])
    scales[0, :n], scales[1:] = design.counts**-0.5, (action[1:] * (action[1:] + 1.0)) ** -0.5
    return Codes(table.reshape(rows, -1), scales, digits, caches_sums)


def _stiffness(design: Design) -> float:
    features = (design.node_features, design.edge_features)
    curvature = sum(np.square(part).sum(axis=-1).mean() for part in features)
    cost = design.unit_cost if design.shared_slack else design.row_costs.mean()
    return max(1.0, float(8 * cost * curvature))


class Layout:
    """What is the same for every set of one problem's trees.

    Attributes
    ----------
    stiffness
        How many steps of coordinate ascent it takes α to cross its range. It grows with C.
    limit_scales
        The powers of two by which the limits' rows are divided.
    """

    def __init__(self, encoding: Encoding, parameters: NeighbourhoodParameters) -> None:
        check_pricing_size(encoding)
        self.encoding, self.design, self.parameters = encoding, encoding.design, parameters
        design, self.n_players = self.design, encoding.problem.n_players
        self.trees = AllowedTrees.of(encoding.problem.trees)
        self._is_quick = len(design.contrasts) <= 4 and suits_pricing(encoding)
        self.stiffness = _stiffness(design)
        lines, features = design.contrasts.shape[1], design.edge_features.shape[1]
        self.entries = lines * lines * features
        digits = 1 + (self.stiffness > 2) + (self.stiffness > 1000 or design.shared_slack)
        caches_sums = self.n_players * features <= parameters.pricing.cached_players
        self.codes = _lay_out_codes(design, digits, caches_sums)
        self.cuts = SINGLES * math.ceil(parameters.master.cuts_a_player * self.n_players / SINGLES)
        largest = np.abs(self.trees.weights).max(axis=(1, 2), initial=1)
        self.limit_scales: Floats = 2.0 ** np.ceil(np.log2(largest))

    def sections(self, values: Singles) -> Sections:
        """The parts of a vector of prices, or of anything else that each row has."""
        n, first_cut = self.n_players, len(values) - self.cuts - 2 * len(self.limit_scales)
        return Sections(
            values[: n * n].reshape(n, n),
            values[n * n : first_cut].reshape(-1, n, n, SHIFT + self.entries),
            values[first_cut : first_cut + self.cuts],
            values[first_cut + self.cuts :].reshape(-1, 2),
        )

    def no_prices(self, is_rooted: bool) -> Prices:
        """All zero, and no cuts."""
        n, labels = self.n_players, 1 + is_rooted
        size = n * n * (1 + labels * (SHIFT + self.entries)) + self.cuts
        values = np.zeros(size + 2 * len(self.limit_scales), np.float32)
        return Prices(values, np.zeros((self.cuts, n), bool))

    def rows(self, roots: Ints, gain: float, step: float) -> Rows:
        """The master's rows, where a typical edge has that `gain`.

        δ moves on the scale of that gain, and λ on that of K.
        """
        master, trees, size = self.parameters.master, self.trees, gain / _USUAL_GAIN
        is_rooted = roots[0] != NO_ROOT
        steps = self.no_prices(is_rooted).values
        largest = np.full_like(steps, np.inf)
        steps[:] = step * gain * max(size, 1) ** 0.25
        pairs = self.sections(steps).pairs
        pairs[..., SHIFT:] = step * max(size, 1) ** 0.33
        pairs[..., CURVATURE] = step / min(size, math.sqrt(size))
        pairs *= master.role_step if is_rooted else 1
        self.sections(largest).pairs[..., CURVATURE] = master.largest_curvature * (1 - 1e-7)

        lines, n = self.design.contrasts.shape[1], self.n_players
        shifts = np.arange(SHIFT, SHIFT + self.entries).reshape(lines, lines, -1)
        mirror = np.concatenate([[USE, CURVATURE], shifts.swapaxes(0, 1).ravel()])
        sides = np.column_stack([trees.at_most, -trees.at_least])
        signs = np.isfinite(sides) * [1, -1] / self.limit_scales[:, np.newaxis]
        weights = np.einsum("ls,lij->lsij", signs, trees.weights).reshape(-1, n, n)
        sides = (np.where(signs, sides, 0) * np.abs(signs)).ravel()
        first_cut = len(steps) - self.cuts - len(sides)
        return Rows(roots, first_cut, mirror, steps, largest, np.ascontiguousarray(weights), sides)

    def effort(self, tolerance: float, share: float) -> Effort:
        """How to price a player to a `tolerance`, where its price is about `share`."""
        design, n, pricing = self.design, self.n_players, self.parameters.pricing
        sweeps = int(min(pricing.sweeps * self.stiffness**0.35, max(200, pricing.sweeps)))
        wide = int(pricing.working_share * n) | 7  # with the node feature, it fills whole vectors
        size, damping = min(max(pricing.working_set, wide), n - 1), self.stiffness**0.15
        row = design.contrasts.size * design.edge_features.shape[1] * (sweeps * size + n)
        splits = int(np.clip(_WORK_A_CALL / (row * len(design.row_costs) + 1), 4, 3000))
        steps = WeightSteps(
            pricing.child_step / damping,
            pricing.parent_step / damping,
            pricing.childless_step / damping,
            min(max(3 / n, 0.015), 0.04),
        )
        bias = SplitBias(float(pricing.role_splits), float(pricing.role_regret))
        return Effort(float(tolerance), pricing.margin * share, size, sweeps, steps, bias, splits)

    def call(self, kernel: Callable[..., Any], *arguments: Any) -> Any:
        """Run a kernel on the design. Where fits are slow, the encoding's monitor can halt it."""
        if self._is_quick:
            return kernel(self.design, *arguments)
        monitor = self.encoding.monitor
        result, _ = run_haltable(
            lambda design: kernel(design, *arguments), self.design, lambda: monitor.overdue
        )
        return result

    def lone_search(self, own: PlayerPrices) -> ColumnSearch:
        """A search with no master. Its pool's prices are zero, so a column's cost is its price."""
        rows = self.rows(np.full(self.n_players, own.root), 1.0, 1.0)
        pool = (rows, self.no_prices(own.root != NO_ROOT), own, self.empty_pools())
        return open_search(*pool, self.empty_cache(), 1e-9, 1e-9)

    def empty_pools(self) -> Pools:
        """Room for every player's columns, of three neighbours on average."""
        n, master = self.n_players, self.parameters.master
        shape = (n, master.columns)
        entries = (1 + SHIFT + self.entries) * (3 * master.columns + 2 * n)
        return Pools(
            np.zeros(n, np.int64),
            np.zeros((n, master.columns + 1), np.uint32),
            np.zeros((n, entries), np.uint32),
            np.zeros((n, entries), np.float32),
            np.zeros((*shape, self.cuts), np.float32),
            np.zeros(shape),
            np.zeros(shape),
            np.zeros(shape, np.int32),
            np.zeros((n, master.history, 1 + _LARGEST_IN_HISTORY), np.int16),
            np.zeros((n, master.history), np.int32),
        )

    def empty_trees(self, z: Floats) -> Trees:
        """Room for the pool of spanning trees."""
        n = self.n_players
        places, rows = self.parameters.master.trees, self.cuts + 2 * len(self.limit_scales)
        edges, excess = (
            np.zeros((places, n - 1, 2), np.uint16),
            np.zeros((places, rows), np.float32),
        )
        return Trees(edges, np.zeros(places), excess, z.copy())

    def empty_cache(self) -> FitCache:
        """Room for the neighbourhoods that one thread fits: some 30 MB, or two of the largest."""
        design, n, kept = self.design, self.n_players, self.parameters.master.cached_bounds
        largest = (
            2 + kept * (1 + n * self.entries) + len(design.row_costs) * (len(design.contrasts) + 1)
        )
        length = 1 << int(max(min(2**22 // n, 2**17) // 2 + 1, 2 * largest)).bit_length()
        keys = np.zeros((n, length // 32), np.uint64)
        heads, rings = np.zeros(n, np.int64), np.empty((n, length))
        return FitCache(keys, np.zeros(keys.shape, np.int64), heads, rings, kept)
