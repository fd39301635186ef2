"""The master's rows, and their prices as one player sees them.

All prices lie in one vector. First comes δ_ij for each ordered pair. Then come the rows on which
the two ends of an edge must agree, by label, first end and second end: its use (τ), the square of
its interaction K (κ), and K's entries in contrast coordinates (λ). The first end pays these prices
and the second receives them. With a root the first end is the child, and the label says whether it
is childless. Without one, or between players with different roots, the edge has no roles: the first
end is the lower index, and the label is 0. Last come the prices π of the cuts, and two for each
limit on edges.
"""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treegames.core.arrays import Bools, Floats, Ints
from treegames.kernels.compiler import compiled, hot, tiny

Singles: TypeAlias = NDArray[np.float32]
Bytes: TypeAlias = NDArray[np.uint8]

NO_ROOT = -1
USE, CURVATURE, SHIFT = range(3)
"""The rows of one label of one edge. Those of λ go on from `SHIFT`."""
CHILD, CHILDLESS_CHILD, PARENT, SOLE_NEIGHBOUR = range(4)
"""What a neighbour is to a player. The last is the parent of a childless player. Without a root,
every neighbour counts as a `CHILD`."""


class Rows(NamedTuple):
    """What all masters with these roots share. A limit has a row for each of its sides."""

    roots: Ints  # of each player's group; either all are `NO_ROOT`, or none is
    first_cut: int
    mirror: Ints  # for each of an edge's rows, the one that is the same when K is transposed
    steps: Singles  # of each row: by how much its price moves with its residual
    largest: Singles  # of each row: the most that its price may be, in absolute value
    limit_weights: Floats  # such that weights·z ≤ side
    limit_sides: Floats


class Prices(NamedTuple):
    """A price for each row, and the players of each cut. A cut without players is unused."""

    values: Singles
    members: Bools  # cuts × players


class PlayerPrices(NamedTuple):
    """One player pays δ + τ + κ·‖K‖² + λ·K for each neighbour, and π_W·(|S ∩ W| − 1)⁺."""

    player: int
    root: int
    edge: Floats  # δ, by neighbour
    use: Floats  # τ, by role and neighbour
    curvature: Floats  # κ, by role and neighbour
    shift: Floats  # λ, by role, entry of K and neighbour
    cut_prices: Floats  # of the cuts that have a price, and that the player is not in
    members: Bools  # players × those cuts


@tiny
def has_roles(rows: Rows, player: int, other: int) -> bool:
    """Whether an edge's prices depend on who is the parent."""
    return bool(rows.roots[player] == rows.roots[other] != NO_ROOT)


@tiny
def edge_rows(rows: Rows, n: int, player: int, other: int, role: int) -> tuple[int, bool]:
    """The first row of an edge whose other end has this role, and whether the player pays."""
    label, pays = role & 1, role >= PARENT
    if not has_roles(rows, player, other):
        label, pays = 0, player < other
    first, second = (player, other) if pays else (other, player)
    return n * n + ((label * n + first) * n + second) * len(rows.mirror), pays


@compiled
def player_prices(rows: Rows, prices: Prices, player: int) -> PlayerPrices:
    """One player's share of the prices."""
    (cuts, n), values = prices.members.shape, prices.values
    root, entries = rows.roots[player], len(rows.mirror) - SHIFT
    roles = 1 if root == NO_ROOT else 4
    edge, use, curvature = np.empty(n), np.empty((roles, n)), np.empty((roles, n))
    shift = np.empty((roles, entries, n))
    for other in range(n):
        edge[other] = values[player * n + other]
        for role in range(roles):
            first, pays = edge_rows(rows, n, player, other, role)
            sign = 1.0 if pays else -1.0
            use[role, other] = sign * values[first + USE]
            curvature[role, other] = sign * values[first + CURVATURE]
            for entry in range(entries):
                row = SHIFT + entry if pays else rows.mirror[SHIFT + entry]
                shift[role, entry, other] = sign * values[first + row]
    priced, count = np.empty(cuts + 1, np.int64), 0
    for cut in range(cuts):
        priced[count] = cut
        count += values[rows.first_cut + cut] > 0 and not prices.members[cut, player]
    cut_prices, members = np.empty(count), np.empty((n, count), np.bool_)
    for at in range(count):
        cut_prices[at] = values[rows.first_cut + priced[at]]
        for other in range(n):
            members[other, at] = prices.members[priced[at], other]
    return PlayerPrices(player, root, edge, use, curvature, shift, cut_prices, members)


@tiny
def _overlap(own: PlayerPrices, cut: int, neighbours: Ints) -> int:
    count = 0
    for other in neighbours:
        count += own.members[other, cut]
    return count


@hot
def cuts_charge(own: PlayerPrices, neighbours: Ints) -> float:
    """What the player pays in π for these neighbours."""
    paid = 0.0
    if len(neighbours) > 1:
        for cut in range(len(own.cut_prices)):
            paid += own.cut_prices[cut] * max(_overlap(own, cut, neighbours) - 1, 0)
    return paid


@hot
def linearise_charge(own: PlayerPrices, neighbours: Ints, further: Floats) -> float:
    """What the player pays in δ and π for these neighbours.

    `further` receives the least that each other player would add. A cut's charge is supermodular,
    so its increment here holds for every larger set.
    """
    paid = 0.0
    for other in range(len(further)):
        further[other] = own.edge[other]
    for cut in range(len(own.cut_prices)):
        price, count = own.cut_prices[cut], _overlap(own, cut, neighbours)
        if count:
            paid += price * (count - 1)
            for other in range(len(further)):
                further[other] += price * own.members[other, cut]
    for other in neighbours:
        paid, further[other] = paid + own.edge[other], 0.0
    return paid
