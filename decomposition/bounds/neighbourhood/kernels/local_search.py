"""Heuristic pricing. It finds good columns cheaply, but misses some, so it gives no bound."""

import numpy as np
from numpy.typing import NDArray

from treegames.core.arrays import Bools, Ints
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.kernels.borrowing import borrowed
from treegames.kernels.compiler import compiled, hot
from treegames.kernels.design import Design
from treegames.kernels.spanning import FREE, IN, OUT

from .column_fit import open_search
from .columns import Pools, list_neighbours, reduced_cost
from .fit_cache import FitCache
from .roles import price_neighbourhood, role_scratch
from .rows import NO_ROOT, Prices, Rows, player_prices


@hot
def _list_move(origin: Ints, dropped: int, added: int, out: Ints) -> int:
    """List `origin` without one player and with another, where −1 is nobody. Says how many."""
    size = 0
    for other in origin:
        if 0 <= added < other:
            out[size], size, added = added, size + 1, -1
        if other != dropped:
            out[size], size = other, size + 1
    out[size] = added
    return size + (added >= 0)


@hot
def _list_remembered(listed: NDArray[np.int16], state: Ints, required: int, out: Ints) -> int:
    """List a neighbourhood of the history. Says how many, or 0 if the state rules it out."""
    for at in range(listed[0]):
        out[at] = listed[1 + at]
        if state[out[at]] == OUT:
            return 0
        required -= state[out[at]] == IN
    return 0 if required else int(listed[0])


@compiled
def search_locally(
    design: Design,
    rows: Rows,
    prices: Prices,
    pools: Pools,
    cache: FitCache,
    trees: AllowedTrees,
    suggested: Bools,
    players: Ints,
    near: float,
    tolerance: float,
) -> None:
    """Refit each player's past neighbourhoods. Then add, drop or swap one neighbour in its best.

    The new neighbours that it tries are those `suggested`, and those in the player's mixture.
    """
    design, rows, prices, pools, cache = borrowed((design, rows, prices, pools, cache))
    n = len(trees.state)
    trial, origin = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
    is_worth_trying, is_in = np.zeros(n, np.bool_), np.zeros(n, np.bool_)
    scratch = role_scratch(n, cache.most_bounds)
    for player in players:
        search = open_search(
            rows, prices, player_prices(rows, prices, player), pools, cache, near, tolerance
        )
        state, required = trees.state[player], 0
        for other in range(n):
            is_worth_trying[other] = suggested[player, other] or pools.sizes[player] == 0
            is_in[other] = state[other] == IN
            required += is_in[other]
        for place in range(pools.sizes[player]):
            if place >= pools.sizes[player]:  # a new column may have pushed out several
                break
            size = list_neighbours(rows, pools, player, place, trial)
            if pools.weights[player, place] > 0:
                for at in range(size):
                    is_worth_trying[trial[at]] = True
            if size >= pools.history.shape[2]:
                value = reduced_cost(pools, player, place, prices.values, rows.first_cut)
                if value < search.best[0] + 2 * near:
                    price_neighbourhood(design, search, scratch, trial[:size])
        for listed in pools.history[player]:
            size = _list_remembered(listed, state, required, trial)
            if size:
                price_neighbourhood(design, search, scratch, trial[:size])

        if search.own.root != NO_ROOT and not required:  # any edge may tempt a childless player
            for other in range(n):
                if state[other] == FREE:
                    trial[0] = other
                    price_neighbourhood(design, search, scratch, trial[:1])

        for at in range(search.best_neighbours[0]):
            is_in[search.best_neighbours[1 + at]] = True
        members = 0
        for other in range(n):
            origin[members], members = other, members + is_in[other]
            is_worth_trying[other] &= state[other] == FREE and not is_in[other]
        for at in range(-1, members):
            dropped = origin[at] if at >= 0 else -1
            if dropped >= 0 and state[dropped] != FREE:
                continue
            for added in range(-1, n):
                if added < 0 or is_worth_trying[added]:
                    size = _list_move(origin[:members], dropped, added, trial)
                    if 0 < size <= trees.caps[player]:
                        price_neighbourhood(design, search, scratch, trial[:size])
