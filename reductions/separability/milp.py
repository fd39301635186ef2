"""Separability by a MILP solver. It proposes trees, and exact arithmetic has the last word."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
from scipy import sparse

from treegames.core.arrays import Floats, Tree, as_tree
from treegames.core.game import Game
from treegames.core.monitor import Monitor, Stopped
from treegames.core.tree_space import TreeSpace
from treegames.models.bridge import Solver
from treegames.models.bridge.backend import Model
from treegames.models.separability import milp as separability
from treegames.models.separability.bounded_degree import chosen_edges
from treegames.models.separability.inequalities import (
    NO_PAIR,
    Inequalities,
    Layout,
    check_parameter_count,
    fixed_inequalities,
    largest_demand,
)
from treegames.models.separability.presolve import Presolved
from treegames.proofs.separability.exact_game import ExactGame
from treegames.proofs.separability.question import Question
from treegames.reductions.separability.bound_free import search_trees
from treegames.reductions.separability.cuts import Refutation, switch_cuts
from treegames.reductions.separability.tree_fit import TreeFitter, inequalities_on, smallest_point

BOUND_FACTOR = 1_000
"""The default bound, as a multiple of the largest demand in size."""

_LARGEST_BIG_M = 1e6  # beyond it, an edge that is off within the solver's tolerance still pays
_TRUSTED_SIZES = (1e-5, 1e6)
_REWEIGHTINGS = 12
_SMALL_SHARE = 0.05  # of a tree edge's mean size; keeps the price of an unused pair finite
_ALMOST_FREE = 1e-4


def whole_model(
    question: Question, bound: float | None = None, monitor: Monitor | None = None
) -> tuple[Model, float | None]:
    """The MILP with every row, unsolved, and the bound on the parameters that it assumes."""
    trees, monitor = question.trees(), monitor or Monitor()
    if isinstance(trees, str) or not trees.edges:  # no tree to choose, so the answer is at hand
        found = None if isinstance(trees, str) else search_trees(question, trees, monitor)
        return separability.known_answer(isinstance(found, ExactGame)), None
    if question.fixed is None:
        check_parameter_count(question.data, trees.allowed)
        system = Presolved.of(*inequalities_on(question, trees.edges, monitor=monitor))
        return _bounded_model(question, trees, system, bound, monitor)
    model = _tree_model(question, trees, monitor)
    given = fixed_inequalities(question.data, question.fixed, trees.edges, question.margin, monitor)
    separability.add_fixed_parameters(model, given, trees.edges, monitor)
    return model, None


def presolved_model(question: Question) -> Model | None:
    """The relaxation that `MilpMethod` solves first; None where it goes straight to the whole."""
    trees = question.trees()
    if isinstance(trees, str) or not trees.edges or question.fixed is not None:
        return None
    check_parameter_count(question.data, trees.allowed)
    usable, model = _presolve(question, trees, Monitor())
    return separability.known_answer(False) if usable is None else model


def _presolve(
    question: Question, trees: TreeSpace, monitor: Monitor
) -> tuple[TreeSpace | None, Model | None]:
    """The trees that an LP leaves, if any, and on them a relaxation, if it can be trusted."""
    reach = largest_demand(question.data, question.margin) or 1.0

    def system_on(trees: TreeSpace) -> Presolved:
        floor = -reach / 2  # the biases all but switch off a row that demands less
        return Presolved.of(*inequalities_on(question, trees.edges, floor, monitor))

    system = system_on(trees)
    if not _within_tolerances(system.matrix, system.demands, system.lower, system.upper):
        return trees, None
    usable = system.usable_pairs(question.data.n_players - 1, monitor)
    if len(usable) < len(system.pairs):
        candidates = tuple((question.data.players[i], question.data.players[j]) for i, j in usable)
        narrowed = replace(question, rules=replace(question.rules, candidates=candidates)).trees()
        if isinstance(narrowed, str):
            return None, None
        trees, system = narrowed, system_on(narrowed)
    model = _tree_model(question, trees, monitor)
    separability.add_free_parameters(model, system, monitor=monitor)
    return trees, model


def _tree_model(question: Question, trees: TreeSpace, monitor: Monitor) -> Model:
    cuts = [cut for cut, _ in switch_cuts(question, trees, monitor)]
    monitor.raise_if_stopped()
    return separability.tree_choice(trees, cuts)


def _bounded_model(
    question: Question, trees: TreeSpace, system: Presolved, bound: float | None, monitor: Monitor
) -> tuple[Model, float]:
    bound = bound or BOUND_FACTOR * (largest_demand(question.data, question.margin) or 1.0)
    bound = min(bound, _LARGEST_BIG_M * system.unit)
    model = _tree_model(question, trees, monitor)
    separability.add_free_parameters(model, system, bound, monitor)
    return model, bound


@dataclass(frozen=True)
class MilpMethod:
    """Decides one question with one solver. `bound` and `presolve` are those of `separate`."""

    question: Question
    solver: Solver
    monitor: Monitor
    bound: float | None
    presolve: bool

    def decide(self, trees: TreeSpace) -> ExactGame | Refutation:
        """Try the relaxation, which needs no bound; if that settles nothing, the whole model."""
        question, monitor, name = self.question, self.monitor, self.solver.name
        if not self.presolve:
            model, bound = whole_model(question, self.bound, monitor)
            return self._settle(model, "the whole model infeasible", bound)
        if question.fixed is not None:
            return self._decide_fixed(question.fixed, trees)
        usable, relaxation = _presolve(question, trees, monitor)
        if usable is None:
            return Refutation("an LP that needs no bound leaves too few pairs for a tree")
        if relaxation is not None and not self._solve(relaxation, "relaxation"):
            return Refutation(f"{name} found infeasible a relaxation that needs no bound")
        if relaxation is not None and (game := self._fit(chosen_edges(relaxation))):
            return game
        layout, inequalities = inequalities_on(question, usable.edges, monitor=monitor)
        for tree in _guess_trees(layout, inequalities, usable, monitor):
            if game := self._fit(tree):
                return game
        system = Presolved.of(layout, inequalities)
        model, bound = _bounded_model(question, usable, system, self.bound, monitor)
        return self._settle(model, f"no separating game with parameters within ±{bound:g}", bound)

    def _decide_fixed(self, fixed: Game, trees: TreeSpace) -> ExactGame | Refutation:
        question, monitor = self.question, self.monitor
        system = fixed_inequalities(question.data, fixed, trees.edges, question.margin, monitor)
        if not _within_tolerances(system.matrix, system.summands):
            return search_trees(question, trees, monitor)
        model = _tree_model(question, trees, monitor)
        separability.add_fixed_parameters(model, system, trees.edges, monitor)
        return self._settle(model, "that no tree suits the fixed parameters", None)

    def _fit(self, tree: Tree) -> ExactGame | None:
        return TreeFitter(self.question, tree, self.monitor).fit(tree)

    def _settle(self, model: Model, finding: str, bound: float | None) -> ExactGame | Refutation:
        """Solve until a tree passes the exact check; one that passed only by tolerance is cut."""
        while self._solve(model, "milp"):
            if game := self._fit(chosen_edges(model)):
                return game
            separability.add_cuts(model, [separability.Cut(lacks_one_of=chosen_edges(model))])
        return Refutation(f"{self.solver.name} found {finding}", bound=bound)

    def _solve(self, model: Model, stage: str) -> bool:
        """Whether the model has a solution, which it then holds."""
        outcome = self.solver.solve(
            model,
            monitor=self.monitor,
            on_progress=lambda nodes, *_: self.monitor.report(f"{stage} nodes", nodes),
        )
        if outcome.objective is not None or outcome.status == "infeasible":
            return outcome.objective is not None
        if outcome.stopped:
            raise Stopped
        raise outcome.error()


def _guess_trees(
    layout: Layout, system: Inequalities, trees: TreeSpace, monitor: Monitor
) -> Iterator[Tree]:
    """Allowed trees that carry most of a solution, as reweighting makes it ever sparser."""
    matrix, demands = system.scaled()
    on_pair = layout.pair_of != NO_PAIR
    prices = np.where(on_pair, 1.0, _ALMOST_FREE)
    seen: set[Tree] = set()
    for _ in range(_REWEIGHTINGS):
        if (x := smallest_point(matrix, demands, prices, monitor)) is None:
            return
        sizes = np.bincount(layout.pair_of[on_pair], np.abs(x[on_pair]), len(layout.pairs))
        graph = nx.Graph([(i, j, {"weight": sizes[at]}) for at, (i, j) in enumerate(layout.pairs)])
        graph.add_edges_from(trees.required, weight=np.inf)
        tree = as_tree(nx.maximum_spanning_tree(graph).edges)
        if tree not in seen and trees.flaw(tree) is None:
            seen.add(tree)
            yield tree
        small = _SMALL_SHARE * sizes.sum() / len(tree) or 1.0
        prices[on_pair] = (small / (small + sizes))[layout.pair_of[on_pair]]


def _within_tolerances(matrix: "sparse.csr_array", *limits: Floats) -> bool:
    """Whether the numbers are such that a solver's "infeasible" deserves trust."""
    smallest, largest = _TRUSTED_SIZES
    sizes = np.abs(matrix.data)
    moderate = all((np.abs(own[np.isfinite(own)]) <= largest).all() for own in limits)
    return moderate and bool(((smallest <= sizes) & (sizes <= largest)).all())
