"""The neighbourhood bound from its Pyomo models, for small tables.

This is column generation over every neighbourhood. It is slow, and shares nothing with the compiled
path, which the tests hold to it.
"""

import math
from collections.abc import Iterator
from itertools import combinations, product

import numpy as np

from treegames.core.errors import NoAnswerError
from treegames.core.limits import check_limit
from treegames.core.prices import Role, Root, root_of
from treegames.core.problem import Problem
from treegames.core.subproblems import Neighbours
from treegames.decomposition.neighbour_sets import Choices
from treegames.decomposition.pricing.oracle import tree_term
from treegames.models import Column, EdgePrices, MasterModel, PricingModel, Solver
from treegames.models.pricing import doubly_centred

MAX_PLAYERS = 8  # 1,016 neighbourhoods, each with a model of its own
MAX_ROOTED_PLAYERS = 6  # 1,567 choices of neighbours and roles

_MAX_ROUNDS = 500
_STEP = 0.4  # from the best multipliers towards the master's


def role_choices(
    player: int, neighbours: Neighbours, root: Root | None
) -> Iterator[dict[int, Role] | None]:
    """Every way to give these neighbours roles in a tree with that root; just None without one."""
    if root is None:
        yield None
        return
    every_role: tuple[Role, ...] = ("parent", "child", "childless child")
    root = root_of(root, player)
    for chosen in product(every_role, repeat=len(neighbours)):
        roles = dict(zip(neighbours, chosen, strict=True))
        if chosen.count("parent") == (player != root) and roles.get(root, "parent") == "parent":
            yield roles


def enumerated_bound(
    problem: Problem,
    solver: Solver | str = "highs",
    cuts: bool = False,
    *,
    tolerance: float = 1e-6,
    root: Root | None = None,
) -> float:
    """The neighbourhood bound at its best multipliers, in the objective's units.

    Parameters
    ----------
    solver
        One that takes QPs and gives duals: "highs" or "gurobi".
    cuts
        Whether the master has the cut of every set of players.
    tolerance
        How far the result may lie below the converged bound, relatively.
    root
        If given, the tree is rooted as in `RolePrices`, and the roles are priced.
    """
    n, solver = problem.n_players, Solver.of(solver)
    check_limit(
        "players for an enumerated bound", n, MAX_PLAYERS if root is None else MAX_ROOTED_PLAYERS
    )
    options = [
        [
            _Neighbourhood(PricingModel(problem, player, around, roles), solver)
            for around in filter(None, own)
            for roles in role_choices(player, around, root)
        ]
        for player, own in enumerate(Choices(problem).everything())
    ]
    sets = [W for size in range(2, n) for W in combinations(range(n), size)] if cuts else []
    # Columns with θ = 0 agree on every edge, so they make the master feasible.
    master = MasterModel(problem, [option.column for own in options for option in own], sets, root)
    prices = centre = EdgePrices.zero(problem, root)
    best = -math.inf
    for _ in range(_MAX_ROUNDS):
        bound = tree_term(problem, prices)
        for player, own in enumerate(options):
            least = min(
                column.price(prices) for column in master.columns if column.player == player
            )
            solved = [option.solve(prices) for option in own if option.floor(prices) < least]
            for column in solved:
                if column.price(prices) < least:
                    master.add_column(column)
            bound += min([least, *(column.price(prices) for column in solved)])
        if bound > best:
            best, centre = bound, prices
        session = solver.open(master.pyomo)
        ceiling = session.solve().optimum()
        if ceiling - best <= tolerance * max(ceiling, 1e-3):
            return best * problem.margin**2
        # The master's own multipliers swing too far to converge, so price near the best so far.
        prices = centre.towards(master.prices(session), _STEP)
    raise NoAnswerError(f"column generation did not converge in {_MAX_ROUNDS} rounds")


class _Neighbourhood:
    """One pricing model, with its last column and the prices that gave it."""

    def __init__(self, model: PricingModel, solver: Solver) -> None:
        self._model, self._session = model, solver.open(model.pyomo)
        self._prices: EdgePrices | None = None
        self.column = self._model.column()

    def solve(self, prices: EdgePrices) -> Column:
        self._model.set_prices(prices)
        self._session.solve().optimum()
        self._prices, self.column = prices, self._model.column()
        return self.column

    def floor(self, prices: EdgePrices) -> float:
        """At most g_i(S), without a solve: the QP has a curvature of ½ + κ_ij in each K_ij."""
        if (last := self._prices) is None:
            return -math.inf
        column, floor = self.column, self.column.price(prices)
        for j, K in column.interactions.items():
            edge = (column.player, j, column.roles.get(j), len(column.interactions) == 1)
            (_, kappa, lam), (_, last_kappa, last_lam) = prices.of_edge(*edge), last.of_edge(*edge)
            slope = doubly_centred(lam - last_lam + 2 * (kappa - last_kappa) * K)
            floor -= np.vdot(slope, slope) / (2 + 4 * kappa)
        return floor
