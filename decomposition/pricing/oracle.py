"""The pricing oracle: one player's best neighbourhood at multipliers of your own."""

import math

import numpy as np

from treegames.core.arrays import Floats
from treegames.core.errors import InputError
from treegames.core.positions import position
from treegames.core.prices import Column, EdgePrices, PricedNeighbourhood, Role, are_roots, root_of
from treegames.core.problem import Problem
from treegames.decomposition.bounds.neighbourhood.kernels.column_fit import ColumnSearch
from treegames.decomposition.bounds.neighbourhood.kernels.rows import NO_ROOT, SHIFT, PlayerPrices
from treegames.decomposition.bounds.neighbourhood.layout import Layout
from treegames.decomposition.bounds.neighbourhood.leaves import Leaves
from treegames.decomposition.bounds.neighbourhood.parameters import NeighbourhoodParameters
from treegames.decomposition.bounds.neighbourhood.tables import as_tables
from treegames.decomposition.fitting.encoding import Encoding
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.kernels.spanning import heaviest_tree

_ROLES: tuple[Role, ...] = ("child", "childless child", "parent", "parent")  # as kernels count them
_LARGEST = 1e30


def best_neighbourhood(
    problem: Problem, player: int | str, prices: EdgePrices, *, tolerance: float = 1e-4
) -> PricedNeighbourhood:
    """Minimise a player's price g_i(S) over every neighbourhood S that the edge rules allow.

    If the prices have roles, it minimises over the neighbours' roles too.

    Parameters
    ----------
    player
        A name or a position.
    prices
        Only this player's own multipliers are read. Those of a run are in its trace.
    tolerance
        How far below the price the bound is meant to lie, relatively. At very large C it can lie
        further; it is always valid.
    """
    if not 1e-9 <= tolerance <= 1:
        raise InputError(f"the tolerance must be from 1e-9 to 1, not {tolerance}")
    layout = Layout(Encoding(problem), NeighbourhoodParameters())
    return _price(layout, position(problem, player), prices, tolerance)


def lagrangian_bound(problem: Problem, prices: EdgePrices, *, tolerance: float = 1e-6) -> float:
    """The lower bound that these multipliers prove on every allowed tree, in the objective's units.

    It adds every player's least price, found to the relative `tolerance`, to the tree's part.

    Raises
    ------
    InputError
        If the multipliers would not cancel in a tree, and so prove nothing.
    """
    layout = Layout(Encoding(problem), NeighbourhoodParameters())
    total = sum(_price(layout, i, prices, tolerance).bound for i in range(problem.n_players))
    for i, j in problem.trees.edges:
        ours, theirs = (prices.lam.get(arc, np.zeros((1, 1, 1))) for arc in ((i, j), (j, i)))
        if prices.kappa[i, j] != -prices.kappa[j, i] or np.any(ours != -np.swapaxes(theirs, 0, 1)):
            raise InputError(f"κ or λ of ({j}, {i}) is not the negative of that of ({i}, {j})")
    tree = tree_term(problem, prices)
    size = problem.n_players * (np.abs(prices.delta).max() + sum(prices.pi.values()))
    return float(total + tree - 1e-12 * (abs(total) + abs(tree) + size)) * problem.margin**2


def tree_term(problem: Problem, prices: EdgePrices) -> float:
    """The tree's part of the Lagrangian, in margin-1 units."""
    trees, n = AllowedTrees.of(problem.trees), problem.n_players
    weights, constant = np.array(prices.delta + prices.delta.T, float), 0.0
    for players, price in prices.pi.items():
        weights[np.ix_([*players], [*players])] -= price
        constant += price * (len(players) - 1)
    if len(prices.limits) not in (0, len(trees.weights)):
        raise InputError(f"there must be a multiplier for each of {len(trees.weights)} limits")
    for number, price in enumerate(prices.limits):
        side = trees.at_most[number] if price > 0 else trees.at_least[number] if price else 0.0
        if not abs(price * side) < _LARGEST:
            raise InputError(f"the multiplier of limit {number + 1} prices a side that it lacks")
        weights, constant = weights - price * trees.weights[number], constant + price * side
    return -constant - heaviest_tree(weights, trees.state, np.empty((n - 1, 2), np.int64))


def _price(
    layout: Layout, player: int, prices: EdgePrices, tolerance: float
) -> PricedNeighbourhood:
    own, design = _own_prices(layout, player, prices), layout.design
    search = layout.lone_search(own)
    alpha = np.zeros((design.counts[player] - 1, len(design.row_costs)))
    leaves = Leaves.whole(layout, player, alpha, np.zeros(layout.n_players))
    if own.root != NO_ROOT:
        leaves = leaves.rooted(layout, player, own.root)
    bound, earlier, scale = -math.inf, -1, design.unit_cost
    for aim in (max(tolerance, 0.1), tolerance):  # the first pass finds the price's scale
        while len(leaves.records) > earlier:  # one call splits only so many
            earlier, effort = len(leaves.records), layout.effort(aim * scale, scale)
            bound, leaves = leaves.priced(layout, search, layout.trees, effort)
        earlier, scale = -1, max(min(abs(search.best[0]), _LARGEST), 1e-9)
    column = _best_column(layout, search, prices)
    price = float(search.best[0])
    return PricedNeighbourhood(column.interactions, price, min(bound, price), column)


def _own_prices(layout: Layout, player: int, given: EdgePrices) -> PlayerPrices:
    design, n, roles = layout.design, layout.n_players, given.roles
    if np.shape(given.delta) != (n, n) or np.shape(given.kappa) != (n, n):
        raise InputError(f"delta and kappa must be {n} × {n}, one entry for each pair of players")
    if roles and not (
        np.shape(roles.tau) == np.shape(roles.kappa) == (2, n, n) and are_roots(roles.root, n)
    ):
        raise InputError(f"the roles need players as roots, and a tau and a kappa of 2 × {n} × {n}")
    count = len(_ROLES) if roles else 1
    use, curvature = np.zeros((2, count, n))
    shift = np.zeros((count, layout.entries, n))
    for other in np.flatnonzero(layout.encoding.problem.trees.allowed[player]).tolist():
        shape = (*design.counts[[player, other]].tolist(), design.edge_features.shape[1])
        for name, table in _given_tables(given, player, other):
            if np.shape(table) != shape:
                raise InputError(f"{name} must have the shape {shape}, not {np.shape(table)}")
        for role in range(count):
            edge = given.of_edge(player, other, _ROLES[role] if roles else None, role == count - 1)
            use[role, other], curvature[role, other] = edge[0] - given.delta[player, other], edge[1]
            ours, theirs = (design.contrasts[:size] for size in shape[:2])
            entries = np.einsum("as,bt,abf->stf", ours, theirs, np.broadcast_to(edge[2], shape))
            entries[shape[0] - 1 :] = entries[:, shape[1] - 1 :] = 0
            shift[role, :, other] = entries.ravel()
    edge_prices = np.array(given.delta[player], float)
    if not (
        all(np.abs(part).max() < _LARGEST for part in (edge_prices, use, shift))
        and np.abs(curvature).max() < 0.5
    ):
        raise InputError("the multipliers must be finite, and kappa between −½ and ½")
    if not all(0 <= price < _LARGEST for price in given.pi.values()):
        raise InputError("a cut's multiplier must be finite, and not negative")
    if not all(players and players <= {*range(n)} for players in given.pi):
        raise InputError("a cut must be a set of one or more players' positions")
    cuts = {players: price for players, price in given.pi.items() if player not in players}
    members = np.array([[j in players for players in cuts] for j in range(n)], bool)
    by_role, cut_prices = (use, curvature, shift), np.array([*cuts.values()], float)
    root = int(root_of(roles.root, player)) if roles else NO_ROOT
    return PlayerPrices(player, root, edge_prices, *by_role, cut_prices, members)


def _given_tables(given: EdgePrices, player: int, other: int) -> list[tuple[str, Floats]]:
    """The λ that concern one edge, by name, each with the player's strategies first."""
    tables = {f"lam[{player}, {other}]": given.lam.get((player, other))}
    by_role = given.roles.lam if given.roles else {}
    for label in (0, 1):
        tables[f"lam[{label}, {player}, {other}]"] = by_role.get((label, player, other))
        theirs = by_role.get((label, other, player))
        turned = np.swapaxes(theirs, 0, 1) if theirs is not None and np.ndim(theirs) > 1 else theirs
        tables[f"lam[{label}, {other}, {player}], transposed,"] = turned
    return [(name, table) for name, table in tables.items() if table is not None]


def _best_column(layout: Layout, search: ColumnSearch, prices: EdgePrices) -> Column:
    """Read the cheapest column back from the pool, whose layout is that of `kernels.columns`."""
    pools, player, n = search.pools, search.own.player, layout.n_players
    if not pools.sizes[player]:
        raise InputError("the multipliers are too large for any neighbourhood to be priced")
    place = int(pools.costs[player, : pools.sizes[player]].argmin())
    per_edge = len(search.rows.mirror)
    span = slice(*pools.first_entry[player, place : place + 2])
    rows, values = (
        part[player, span].reshape(-1, 1 + per_edge) for part in (pools.rows, pools.values)
    )
    interactions, roles = {}, {}
    for listed, entries in zip(rows, values.astype(float), strict=True):
        other, first = int(listed[0]) % n, int(listed[1])
        label, payer, _ = np.unravel_index((first - n * n) // per_edge, (2, n, n))
        table = as_tables(layout, entries[1 + SHIFT :] * (1 if payer == player else -1))
        interactions[other] = table[: layout.design.counts[player], : layout.design.counts[other]]
        if prices.roles is not None:
            roles[other] = "parent" if payer == player else _ROLES[label]
    charge = Column(player, interactions, 0.0, roles).price(prices)
    return Column(player, interactions, float(pools.costs[player, place]) - charge, roles)
