"""The structured-prediction baseline: a max-margin tree with each row as a global maximum.

It minimises the game objective's ridge plus (C/M) Σ_m max_y [f(y) − f(y^m) + e·Hamming(y, y^m)],
with missing players dropped from their row.
"""

import itertools
import math

import networkx as nx
import numpy as np

from treegames.core.arrays import Edge, Floats, Tree, as_tree
from treegames.core.errors import InputError
from treegames.core.monitor import Monitor, relative_gap
from treegames.core.objective import objective
from treegames.core.problem import Problem
from treegames.decomposition.baselines.chow_liu import mutual_information
from treegames.decomposition.baselines.max_margin_fit import MarginFit, MarginGraph, MarginRows
from treegames.decomposition.fitting.encoding import check_pair_parameters
from treegames.decomposition.fitting.subproblems import NativeSubproblems
from treegames.decomposition.fitting.trees import allowed_trees, heaviest_allowed_tree
from treegames.result import Answer, Details

MAX_EXACT_PLAYERS = 7
MAX_EXACT_PROFILES = 3**7
EXACT_GAP = 1e-6

_SHARE_FOR_REFIT = 0.2  # of a time limit
_MAX_EPOCHS = 5_000
_SCREENING_EPOCHS = 200
_SEARCH_WORK = 5_000_000  # visits to a player in a row; a count, so that results repeat
_MOST_ENTERING = 1_000
_BLENDS = (0.5, 0.1)
_FITS_PER_TREE = 4
_MOST_FITS = 500  # proofs take about 100, but thousands of trees can tie


def learn_max_margin_tree(
    problem: Problem, *, seed: int = 0, monitor: Monitor | None = None
) -> Answer:
    """The baseline's game at its own parameters; exact up to 7 players, and searched beyond.

    `details` has the baseline's `structured_objective`, a `structured_bound` on it over all
    allowed trees (or None), whether that proves the tree (`exact_tree`), and the game objective
    twice: `objective_at_own_parameters` and `objective_after_refit`.
    """
    if problem.slack == "shared":
        raise InputError("the structured method has one slack a row, and cannot share slack")
    check_pair_parameters(problem)
    monitor, n = monitor or Monitor(), problem.n_players
    with monitor.reserving(_SHARE_FOR_REFIT):
        search = _Search(MarginRows(problem), seed, monitor)
        if n <= MAX_EXACT_PLAYERS and search.rows.k**n <= MAX_EXACT_PROFILES:
            bound: float | None = _prove(search, problem)
        else:
            problem.trees.refuse_side_constraints("the structured method at this size")
            bound = _explore(search, problem)
        cut_short = monitor.stop
    game, value = search.graph.game(search.best), search.best.objective
    own = refitted = objective(problem, game)
    if not monitor.overdue:
        refitted = min(own, objective(problem, NativeSubproblems(problem, monitor).fit(game.tree)))
    details: Details = {
        "structured_objective": value,
        "structured_bound": None if bound is None else min(max(bound, 0.0), value),
        "exact_tree": bound is not None and relative_gap(value, bound) <= EXACT_GAP,
        "objective_at_own_parameters": own,
        "objective_after_refit": refitted,
    }
    return Answer(game, stopped=monitor.stop or cut_short, details=details)


class _Search:
    """Keeps the best tree, and fits others only as far as needed to rule them out."""

    graph: MarginGraph
    best: MarginFit

    def __init__(self, rows: MarginRows, seed: int, monitor: Monitor) -> None:
        self.rows, self._seed, self.monitor = rows, seed, monitor
        self.fits = self.work = 0
        self.cutoff = math.inf

    def fit(self, graph: MarginGraph, presence: Floats, epochs: int, cutoff: float) -> MarginFit:
        fit = graph.fit(presence, EXACT_GAP / 4, epochs, cutoff, self._seed, self.monitor)
        self.fits += 1
        self.work += fit.epochs * self.rows.labels.size
        self.monitor.report("max-margin fits", self.fits)
        return fit

    def try_tree(self, tree: Tree, epochs: int) -> float:
        """Returns a lower bound for the tree."""
        graph = MarginGraph(self.rows, tree)
        fit = self.fit(graph, np.ones(len(tree)), epochs, self.cutoff)
        if (cutoff := fit.objective * (1 - EXACT_GAP / 2)) < self.cutoff:
            self.graph, self.best, self.cutoff = graph, fit, cutoff
        return fit.bound


def _prove(search: _Search, problem: Problem) -> float:
    """Work on the tree with the lowest bound, until none can win. Returns that bound.

    A fit on all allowed edges bounds every tree at once, and most tightly those near its fractional
    edges. So a tree is first blended with the other open ones, and fitted alone only if it lasts.
    """
    relaxed = MarginGraph(search.rows, problem.trees.edges)
    holds = np.array([[e in tree for e in relaxed.edges] for tree in allowed_trees(problem)], float)
    if not len(holds):
        raise InputError("no tree meets the edge rules")
    bounds, turns, settled = np.zeros(len(holds)), np.zeros(len(holds), dtype=int), math.inf
    while len(holds):
        lowest, is_open = bounds.argmin(), np.ones(len(holds), dtype=bool)
        tree_is_due = search.fits % _FITS_PER_TREE == 0  # good incumbents close the others
        if not tree_is_due and turns[lowest] < len(_BLENDS) < len(holds):
            blend = _BLENDS[turns[lowest]]
            presence = np.maximum((1 - blend) * holds[lowest] + blend * holds.mean(axis=0), 1e-3)
            fit = search.fit(relaxed, presence, _SCREENING_EPOCHS, math.inf)
            bounds = np.maximum(bounds, fit.constant - holds @ fit.gains)
            turns[lowest] += 1
        else:
            tree = tuple(itertools.compress(relaxed.edges, holds[lowest]))
            bounds[lowest], is_open[lowest] = search.try_tree(tree, _MAX_EPOCHS), False
        is_open &= (bounds < search.cutoff) & (not search.monitor.stop and search.fits < _MOST_FITS)
        settled = min(settled, bounds.min(where=~is_open, initial=math.inf))
        holds, bounds, turns = holds[is_open], bounds[is_open], turns[is_open]
    return float(settled)


def _explore(search: _Search, problem: Problem) -> float | None:
    """Swap edges from the Chow-Liu tree within a budget. Returns a bound if no swap is allowed."""
    information = mutual_information(problem.data, search.monitor)
    tree = heaviest_allowed_tree(problem, information)
    search.try_tree(tree, _SCREENING_EPOCHS)
    if search.monitor.stop:
        return None
    if not (swaps := _swaps(problem, tree, information)):
        return search.try_tree(tree, _MAX_EPOCHS)
    failed = set()
    while swaps and search.work < _SEARCH_WORK and not search.monitor.stop:
        _, old, new = swaps.pop()
        if (old, new) not in failed:
            failed.add((old, new))
            search.try_tree(as_tree({*tree, new} - {old}), _SCREENING_EPOCHS)
        if search.graph.edges != tree and not search.monitor.stop:
            tree = search.graph.edges
            swaps = _swaps(problem, tree, information)
    return None


def _swaps(problem: Problem, tree: Tree, weights: Floats) -> list[tuple[float, Edge, Edge]]:
    """(gain in weight, edge out, edge in) for the allowed swaps, the most promising last."""
    graph, removable = nx.Graph(tree), set(tree) - set(problem.trees.required)
    is_outside = np.triu(problem.trees.allowed)
    is_outside[*np.transpose(tree)] = False
    heaviest = np.argsort(weights[is_outside], kind="stable")[-_MOST_ENTERING:]
    swaps = []
    for new in as_tree(np.argwhere(is_outside)[heaviest]):
        cycle = as_tree(itertools.pairwise(nx.shortest_path(graph, *new)))
        swaps += [(weights[new] - weights[old], old, new) for old in removable.intersection(cycle)]
    return sorted(swaps)
