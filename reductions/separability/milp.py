"""Separability by a MILP solver. It proposes trees, and exact arithmetic has the last word."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
from scipy import sparse

from treegames.core.arrays import Floats, Tree, as_tree
from treegames.core.monitor import Monitor, Stopped
from treegames.core.tree_space import TreeSpace
from treegames.models.bridge import Solver
from treegames.models.bridge.backend import Model
from treegames.models.separability import milp as separability
from treegames.models.separability.bounded_degree import chosen_edges
from treegames.models.separability.inequalities import NO_PAIR, fixed_inequalities, largest_demand
from treegames.models.separability.lp import Presolved, smallest_point
from treegames.proofs.separability.exact_game import ExactGame
from treegames.proofs.separability.question import Question
from treegames.reductions.separability.bound_free import search_trees
from treegames.reductions.separability.cuts import Refutation, switch_cuts
from treegames.reductions.separability.tree_fit import TreeFitter, inequalities_on

BOUND_FACTOR = 1_000
"""The default bound, as a multiple of the largest demand in size."""

_LARGEST_BIG_M = 1e6  # beyond it, an edge that is off within the solver's tolerance still pays
_TRUSTED_SIZES = (1e-5, 1e6)
_REWEIGHTINGS = 12
_SMALL_SHARE = 0.05  # of a tree edge's mean size; keeps the price of an unused pair finite
_ALMOST_FREE = 1e-4


def whole_model(
    question: Question, trees: TreeSpace, monitor: Monitor, bound: float | None = None
) -> tuple[Model, float | None]:
    """The MILP with every row, unsolved, and the bound on the parameters that it assumes."""
    data, margin = question.data, question.margin
    if question.fixed is not None:
        given = fixed_inequalities(data, question.fixed, trees.edges, margin, monitor)
        model = _tree_model(question, trees, monitor)
        separability.add_fixed_parameters(model, *given, monitor)
        return model, None
    system = Presolved(inequalities_on(question, trees.edges, monitor))
    bound = bound or BOUND_FACTOR * (largest_demand(data, margin) or 1.0)
    bound = min(bound, _LARGEST_BIG_M * system.unit)
    model = _tree_model(question, trees, monitor)
    separability.add_free_parameters(model, system, bound, monitor)
    return model, bound


def presolved_model(
    question: Question, trees: TreeSpace, monitor: Monitor
) -> tuple[TreeSpace | None, Model | None]:
    """The trees that an LP leaves, if any, and on them a relaxation, if it can be trusted."""
    # The biases all but switch off a row that demands less than this.
    floor = -(largest_demand(question.data, question.margin) or 1.0) / 2
    system = Presolved(inequalities_on(question, trees.edges, monitor, floor))
    if not _within_tolerances(system.matrix, system.demands, system.lower, system.upper):
        return trees, None
    usable = system.usable_pairs(question.data.n_players - 1, monitor)
    if len(usable) < len(system.pairs):
        candidates = tuple((question.data.players[i], question.data.players[j]) for i, j in usable)
        narrowed = replace(question, rules=replace(question.rules, candidates=candidates)).trees()
        if isinstance(narrowed, str):
            return None, None
        trees = narrowed
        system = Presolved(inequalities_on(question, trees.edges, monitor, floor))
    model = _tree_model(question, trees, monitor)
    separability.add_free_parameters(model, system, np.inf, monitor)
    return trees, model


def _tree_model(question: Question, trees: TreeSpace, monitor: Monitor) -> Model:
    cuts = list(switch_cuts(question, trees, monitor))
    monitor.raise_if_stopped()
    model = separability.tree_choice(trees)
    for cut in cuts:
        separability.add_cut(model, cut.holds_one_of, cut.lacks_one_of)
    return model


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
            return self._settle(trees, "the whole model infeasible")
        if (fixed := question.fixed) is not None:
            given = fixed_inequalities(question.data, fixed, trees.edges, question.margin, monitor)
            if not _within_tolerances(*given):
                return search_trees(question, trees, monitor)
            return self._settle(trees, "that no tree suits the fixed parameters")
        usable, relaxation = presolved_model(question, trees, monitor)
        if usable is None:
            return Refutation("an LP that needs no bound leaves too few pairs for a tree")
        if relaxation is not None and not self._solve(relaxation, "relaxation"):
            return Refutation(f"{name} found infeasible a relaxation that needs no bound")
        if relaxation is not None and (game := self._fit(chosen_edges(relaxation))):
            return game
        for tree in _guess_trees(question, usable, monitor):
            if game := self._fit(tree):
                return game
        return self._settle(usable, "no separating game with parameters within ±{bound:g}")

    def _fit(self, tree: Tree) -> ExactGame | None:
        return TreeFitter(self.question, tree, self.monitor).fit(tree)

    def _settle(self, trees: TreeSpace, finding: str) -> ExactGame | Refutation:
        """Solve the whole model until a tree passes the exact check, or else report `finding`."""
        model, bound = whole_model(self.question, trees, self.monitor, self.bound)
        while self._solve(model, "milp"):
            if game := self._fit(chosen_edges(model)):
                return game
            separability.add_cut(model, lacks_one_of=chosen_edges(model))  # it passed by tolerance
        return Refutation(f"{self.solver.name} found {finding.format(bound=bound)}", bound=bound)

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


def _guess_trees(question: Question, trees: TreeSpace, monitor: Monitor) -> Iterator[Tree]:
    """Allowed trees that carry most of a solution, as reweighting makes it ever sparser."""
    system = inequalities_on(question, trees.edges, monitor)
    layout, (matrix, demands) = system.layout, system.scaled()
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
