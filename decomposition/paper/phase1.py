"""Phase 1 of Algorithm 1: dual decomposition over the structure, with parameters left untied.

Multipliers δ_ij price player i's wish for neighbour j. Each round the players choose their own
neighbourhoods, a spanning tree is chosen for the same prices, and δ moves to reconcile them.
"""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeAlias

import numpy as np

from treegames.core.arrays import Floats, Ints, Tree, neighbourhoods
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.monitor import Stopped
from treegames.core.subproblems import Neighbours
from treegames.decomposition.fitting.trees import heaviest_allowed_tree
from treegames.decomposition.neighbour_sets import Choices
from treegames.decomposition.paper.players import Players
from treegames.decomposition.paper.settings import PaperSettings, Phase1State
from treegames.result import Details

_Chooser: TypeAlias = Callable[[Floats], list[tuple[Neighbours, float]]]
"""Given the prices, each player's best S, and g_i(S) + Σ_{j∈S} δ_ij."""

_QUICK_NATIVE, _QUICK_PYOMO = 25_000, 500  # subproblems in a few seconds
_TIE = 1e-7  # relative; within the solvers' accuracy, the earlier neighbourhood wins


class _Menu:
    """Some of one player's neighbourhoods, scored, and laid out for quick pricing."""

    def __init__(self, sets: list[Neighbours], scores: Floats) -> None:
        self._sets, self._scores, self.tie = sets, scores, _TIE * scores[0]
        self._members = np.fromiter(itertools.chain.from_iterable(sets), np.int64)
        self._set_of_member = np.repeat(np.arange(len(sets)), list(map(len, sets)))

    def best(self, prices: Floats) -> tuple[Neighbours, float]:
        bills = np.bincount(self._set_of_member, prices[self._members], len(self._sets))
        totals = self._scores + bills
        least = float(totals.min())
        return self._sets[np.argmax(totals <= least + self.tie)], least


def _exhaustive_chooser(players: Players, choices: Choices) -> _Chooser:
    sets = choices.everything()
    menus = list(map(_Menu, sets, players.scores(sets)))
    return lambda prices: list(map(_Menu.best, menus, prices))


@functools.lru_cache(maxsize=32)
def _flips(count: int, distance: int) -> Ints:
    """Every set of up to `distance` positions below `count`, smallest first and padded with −1."""
    width = min(count, distance)
    sets = (itertools.combinations(range(count), size) for size in range(width + 1))
    return np.array([at + (-1,) * (width - len(at)) for at in itertools.chain(*sets)], np.int32)


class _Ball:
    """One player's neighbourhoods near its last choice, which is the first of them.

    `bills` has Σ_{j∈S} δ_ij for each S.
    """

    def __init__(self, centre: Neighbours, optional: Ints, distance: int, prices: Floats) -> None:
        self._centre, self._optional = set(centre), optional.tolist()
        self._flips = _flips(len(optional), distance)
        changes = prices.copy()
        changes[list(centre)] *= -1
        added = np.append(changes[optional], 0.0)[self._flips].sum(axis=1)
        self.bills = prices[list(centre)].sum() + added

    def sets(self, places: Ints) -> list[Neighbours]:
        flipped = (
            {self._optional[at] for at in row if at >= 0} for row in self._flips[places].tolist()
        )
        return [tuple(sorted(self._centre ^ others)) for others in flipped]


def _hamming_chooser(players: Players, choices: Choices, distance: int) -> _Chooser:
    """No score is negative, so a set whose bill alone is above another's total goes unscored."""
    choices.check_count(distance)
    last = list(choices.required)

    def menus(balls: list[_Ball], places: list[Ints]) -> list[_Menu]:
        sets = []
        for ball, wanted in zip(balls, places, strict=True):
            players.monitor.raise_if_stopped()
            sets.append(ball.sets(wanted))
        return list(map(_Menu, sets, players.scores(sets)))

    def choose(prices: Floats) -> list[tuple[Neighbours, float]]:
        balls = list(map(_Ball, last, choices.optional, itertools.repeat(distance), prices))
        cheapest = menus(balls, [np.union1d(0, ball.bills.argmin()) for ball in balls])
        rivals = [
            np.union1d(0, np.flatnonzero(ball.bills <= menu.best(row)[1] + menu.tie))
            for ball, menu, row in zip(balls, cheapest, prices, strict=True)
        ]
        best = list(map(_Menu.best, menus(balls, rivals), prices))
        last[:] = [chosen for chosen, _ in best]
        return best

    return choose


def _mip_chooser(players: Players) -> _Chooser:
    if players.general_solver is None:
        raise InputError("neighbourhoods by MIP need the solver highs, gurobi or scip")
    from treegames.models.solving.subproblems import PyomoSubproblems

    solver = PyomoSubproblems(players.problem, players.general_solver)

    def choose_one(player: int, prices: Floats) -> tuple[Neighbours, float]:
        players.monitor.raise_if_stopped()
        return solver.best_neighbourhood(player, prices)

    return lambda prices: list(itertools.starmap(choose_one, enumerate(prices)))


def _exhaustive_is_quick(players: Players, choices: Choices) -> bool:
    data = players.problem.data
    work = choices.count() * int(data.roster.counts.max() - 1) ** 2
    # With context, rows do not merge, so each subproblem grows with them.
    work *= max(1, data.n_rows // (25 if data.context.parts() else 500))
    return work <= (_QUICK_PYOMO if players.general_solver else _QUICK_NATIVE)


def _incidence(sets: Sequence[Neighbours]) -> Floats:
    matrix = np.zeros((len(sets), len(sets)))
    for player, chosen in enumerate(sets):
        matrix[player, list(chosen)] = 1
    return matrix


def _tree_scores(players: Players, tree: Tree) -> Floats:
    offered = neighbourhoods(len(tree) + 1, tree)
    return np.concatenate(players.scores([[offer] for offer in offered]))


def find_structure(players: Players, settings: PaperSettings) -> tuple[Tree, float | None, Details]:
    """The first tree with the least disagreement, a bound, and the rounds until the end or a stop.

    Dual values bound the optimum unless the neighbourhoods are "hamming". A round's `delta` lists
    the entries that its step changed, as [i, j, the new δ_ij]. Theorem 2's ε_i is how much worse
    the tree's neighbourhood is for player i than its own choice, at the δ that produced the tree.
    """
    problem, monitor, kind = players.problem, players.monitor, settings.neighbourhoods
    problem.trees.refuse_side_constraints("Phase 1 by dual decomposition")
    n, choices = problem.n_players, Choices(problem, monitor)
    if kind == "auto":
        kind = "exhaustive" if _exhaustive_is_quick(players, choices) else "hamming"
    prices, dual_values, rounds = np.zeros((n, n)), list[float](), list[Json]()
    best_tree, least, theorem2 = heaviest_allowed_tree(problem, prices), math.inf, None
    unscored, best_value = list[Tree](), math.inf

    def upper_bound() -> float:
        nonlocal best_value
        while unscored:
            best_value = min(best_value, float(_tree_scores(players, unscored.pop()).sum()))
        return best_value

    with suppress(Stopped):
        if kind == "exhaustive":
            choose = _exhaustive_chooser(players, choices)
        elif kind == "hamming":
            choose = _hamming_chooser(players, choices, settings.hamming)
        else:
            choose = _mip_chooser(players)
        while least > 0 and len(rounds) < settings.max_rounds and not monitor.stop:
            tree = heaviest_allowed_tree(problem, prices + prices.T)
            chosen, values = zip(*choose(prices), strict=True)
            offered = _incidence(neighbourhoods(n, tree))
            bills, excess = (prices * offered).sum(axis=1), _incidence(chosen) - offered
            disagreement, dual_value = int(np.abs(excess).sum()), float(sum(values) - bills.sum())
            if disagreement < least:
                best_tree, least, bills_less_values = tree, disagreement, bills - values
            unscored.append(tree)
            so_far = (*dual_values, dual_value)
            state = Phase1State(prices.copy(), excess.copy(), tree, so_far, upper_bound)
            step = settings.step_at(state) if disagreement else 0.0
            prices += step * excess
            dual_values.append(dual_value)
            rounds.append(
                {
                    "round": state.round,
                    "tree": list(map(list, tree)),
                    "disagreement": disagreement,
                    "dual_value": dual_value,
                    "step": step,
                    "delta": [[i, j, float(prices[i, j])] for i, j in np.argwhere(excess).tolist()],
                }
            )
            monitor.report("phase 1 round", len(rounds))
        if rounds:
            regrets = np.maximum(_tree_scores(players, best_tree) + bills_less_values, 0).tolist()
            theorem2 = {"epsilons": regrets, "sum": sum(regrets), "proved": kind != "hamming"}
    bound = None if kind == "hamming" else max(dual_values, default=None)
    return best_tree, bound, Details(neighbourhoods=kind, theorem2=theorem2, phase1_rounds=rounds)
