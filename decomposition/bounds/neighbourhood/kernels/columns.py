"""The players' pools of columns. Columns only steer the prices; they prove nothing.

A column is a neighbourhood with its roles and interactions. For each neighbour, in increasing
order, it has one entry in the row of δ and one in each row of that edge. Its coefficients in the
cuts are dense.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from treegames.core.arrays import Floats, Ints
from treegames.kernels.compiler import compiled, hot, tiny
from treegames.kernels.simd import SINGLES, load, total, zeros_for

from .rows import CURVATURE, SHIFT, USE, Prices, Rows, Singles, edge_rows, has_roles


class Pools(NamedTuple):
    """Each player's columns, and its present mixture of them. All arrays have the players first.

    A neighbourhood stays in the history long after its columns have gone. Prices come back to
    where it was good, and only exact pricing would find it again.
    """

    sizes: Ints
    first_entry: NDArray[np.uint32]  # of each column, and then the total
    rows: NDArray[np.uint32]  # of each entry
    values: Singles  # of each entry
    in_cuts: Singles  # columns × cuts
    costs: Floats  # at zero prices
    weights: Floats
    idle: NDArray[np.int32]  # rounds without weight
    history: NDArray[np.int16]  # places × (the size, and then the neighbours)
    last_added: NDArray[np.int32]  # of each place in the history; higher is later


@tiny
def reduced_cost(pools: Pools, player: int, place: int, prices: Singles, first_cut: int) -> float:
    """A column's cost with all that the prices charge."""
    in_cuts, charges = pools.in_cuts[player, place], zeros_for(prices)
    for at in range(0, len(in_cuts), SINGLES):
        charges = charges + load(in_cuts, at) * load(prices, first_cut + at)
    charge, rows, values = total(charges), pools.rows[player], pools.values[player]
    for at in range(pools.first_entry[player, place], pools.first_entry[player, place + 1]):
        charge += values[at] * prices[rows[at]]
    return float(pools.costs[player, place] + charge)


@hot
def list_neighbours(rows: Rows, pools: Pools, player: int, place: int, out: Ints) -> int:
    """List a column's neighbours in `out`, and return their number."""
    first, stride = np.int64(pools.first_entry[player, place]), 1 + len(rows.mirror)
    size = (pools.first_entry[player, place + 1] - first) // stride
    for at in range(size):
        out[at] = pools.rows[player, first + at * stride] - player * len(pools.sizes)
    return int(size)


@hot
def remove(pools: Pools, player: int, place: int) -> None:
    """Drop a column. Those after it move down one place."""
    starts, rows, values = pools.first_entry[player], pools.rows[player], pools.values[player]
    last = pools.sizes[player] = pools.sizes[player] - 1
    length = starts[place + 1] - starts[place]
    for at in range(starts[place + 1], starts[last + 1]):
        rows[at - length], values[at - length] = rows[at], values[at]
    for at in range(place, last):
        starts[at + 1] = starts[at + 2] - length
        pools.costs[player, at] = pools.costs[player, at + 1]
        pools.weights[player, at] = pools.weights[player, at + 1]
        pools.idle[player, at] = pools.idle[player, at + 1]
        target, source = pools.in_cuts[player, at], pools.in_cuts[player, at + 1]
        for cut in range(len(target)):
            target[cut] = source[cut]


@hot
def count_in_cuts(prices: Prices, player: int, neighbours: Ints, out: Singles) -> None:
    """(|S ∩ W| − 1)⁺ for each cut W that the player is not in."""
    for cut in range(len(out)):
        count = 0
        for other in neighbours:
            count += prices.members[cut, other]
        out[cut] = 0 if prices.members[cut, player] else max(count - 1, 0)


@hot
def _remember(pools: Pools, player: int, neighbours: Ints) -> None:
    """Make a neighbourhood the newest in the history, in place of the oldest."""
    history, times = pools.history[player], pools.last_added[player]
    known, oldest, latest = -1, 0, 0
    for place in range(len(times)):
        listed, at = history[place], 0
        if listed[0] == len(neighbours):
            while at < len(neighbours) and listed[1 + at] == neighbours[at]:
                at += 1
        known = place if at == len(neighbours) else known
        oldest = place if times[place] < times[oldest] else oldest
        latest = max(latest, times[place])
    place = oldest if known < 0 else known
    times[place], history[place, 0] = latest + 1, len(neighbours)
    for at in range(len(neighbours)):
        history[place, 1 + at] = neighbours[at]


@hot
def _is_alike(
    rows: Rows, pools: Pools, player: int, place: int, neighbours: Ints, roles: Ints
) -> bool:
    """Whether a column has these neighbours in these roles."""
    first, stride = np.int64(pools.first_entry[player, place]), 1 + len(rows.mirror)
    if pools.first_entry[player, place + 1] - first != stride * len(neighbours):
        return False
    for at in range(len(neighbours)):
        row, _ = edge_rows(rows, len(pools.sizes), player, neighbours[at], roles[at])
        if pools.rows[player, first + at * stride + 1 + USE] != row:
            return False
    return True


@hot
def _make_room(
    rows: Rows, prices: Prices, pools: Pools, player: int, size: int, price: float
) -> None:
    """Drop the least useful columns until one with `size` neighbours fits."""
    spare = pools.rows.shape[1] - size * (1 + len(rows.mirror))
    while (
        pools.sizes[player] == pools.costs.shape[1]
        or pools.first_entry[player, pools.sizes[player]] > spare
    ):
        worst, worst_rank = 0, -np.inf
        for place in range(pools.sizes[player]):
            excess = abs(reduced_cost(pools, player, place, prices.values, rows.first_cut) - price)
            rank = -pools.weights[player, place] or excess * (1 + pools.idle[player, place])
            if rank > worst_rank:
                worst, worst_rank = place, rank
        remove(pools, player, worst)


@hot
def add_column(
    rows: Rows,
    prices: Prices,
    pools: Pools,
    player: int,
    neighbours: Ints,
    roles: Ints,
    interactions: Floats,
    price: float,
    least_gain: float,
) -> None:
    """Add a column of this price, unless one with the same roles is nearly as cheap."""
    n, is_known = len(pools.sizes), False
    for place in range(pools.sizes[player]):
        if _is_alike(rows, pools, player, place, neighbours, roles):
            old = reduced_cost(pools, player, place, prices.values, rows.first_cut)
            if old < price + least_gain:
                return
            is_known = True
    if not is_known and len(neighbours) < pools.history.shape[2]:
        _remember(pools, player, neighbours)
    _make_room(rows, prices, pools, player, len(neighbours), price)
    place, listed, values = pools.sizes[player], pools.rows[player], pools.values[player]
    at = np.int64(pools.first_entry[player, place])
    for number, other in enumerate(neighbours):
        first, pays = edge_rows(rows, n, player, other, roles[number])
        sign, square = 1.0 if pays else -1.0, 0.0
        listed[at], values[at], at = player * n + other, 1.0, at + 1
        for row in range(len(rows.mirror)):
            listed[at + row] = first + (row if pays else rows.mirror[row])
        for entry, value in enumerate(interactions[number]):
            values[at + SHIFT + entry], square = sign * value, square + value * value
        values[at + USE] = sign * has_roles(rows, player, other)  # or else the rows of δ imply it
        values[at + CURVATURE], at = sign * square, at + len(rows.mirror)
    pools.first_entry[player, place + 1], pools.sizes[player] = at, place + 1
    count_in_cuts(prices, player, neighbours, pools.in_cuts[player, place])
    pools.costs[player, place] = pools.weights[player, place] = pools.idle[player, place] = 0
    charge = reduced_cost(pools, player, place, prices.values, rows.first_cut)
    pools.costs[player, place] = price - charge


@hot
def retire_columns(pools: Pools, patience: int) -> None:
    """Drop the columns that have had no weight for that many calls."""
    for player in range(len(pools.sizes)):
        for place in range(pools.sizes[player] - 1, -1, -1):
            is_used = pools.weights[player, place] > 0
            pools.idle[player, place] = 0 if is_used else pools.idle[player, place] + 1
            if pools.idle[player, place] > patience:
                remove(pools, player, place)


@compiled
def keep_columns_to(state: Ints, rows: Rows, pools: Pools) -> Ints:
    """Drop the columns that an edge state rules out. Returns the players whose mixture had any."""
    n, count = len(state), 0
    neighbours, changed = np.empty(n, np.int64), np.empty(n, np.int64)
    for player in range(n):
        required, lost = 0, 0.0
        for other in range(n):
            required += state[player, other] > 0
        for place in range(pools.sizes[player] - 1, -1, -1):
            held = 0
            for at in range(list_neighbours(rows, pools, player, place, neighbours)):
                decided = state[player, neighbours[at]]
                held += decided if decided >= 0 else -n
            if held != required:
                lost += pools.weights[player, place]
                remove(pools, player, place)
        changed[count] = player
        count += lost > 1e-3 or pools.sizes[player] == 0
    return changed[:count]
