"""One tree at a time: an exact game on it, or a cut that excludes it."""

import math
from collections.abc import Iterable
from fractions import Fraction
from functools import cached_property, partial

import numpy as np
from scipy import sparse

from treegames.core.arrays import Ints, Tree, as_tree
from treegames.core.data.context import Context
from treegames.core.game import Game
from treegames.core.monitor import Monitor
from treegames.models.separability.inequalities import (
    NO_PAIR,
    PINNED,
    Inequalities,
    fixed_edge_gain,
)
from treegames.models.separability.lp import minimise, smallest_point
from treegames.proofs.separability.disproof import Farkas
from treegames.proofs.separability.exact_game import ExactGame, Rationals, rational, shortfalls
from treegames.proofs.separability.question import Question
from treegames.reductions.separability.cuts import Cut
from treegames.reductions.separability.exact_simplex import (
    Contradiction,
    Row,
    Terms,
    combine,
    solve_exactly,
)

_HEADROOM = 2.0**-10  # in units of the largest demand; far above the LP's tolerance
_NEGLIGIBLE = 1e-9
_SIMPLE_DENOMINATOR = 10_000


def inequalities_on(
    question: Question, pairs: Tree, monitor: Monitor, floor: float = -math.inf
) -> Inequalities:
    """The question's inequalities on some pairs that demand over `floor`."""
    data, attractive = question.data, question.attractive
    return Inequalities(data, pairs, question.margin, monitor, attractive=attractive, floor=floor)


class TreeFitter:
    """Decides single trees for one question.

    Floating-point LPs only suggest. A game comes out exact, and a cut rests on an exact proof.
    """

    def __init__(self, question: Question, pairs: Tree, monitor: Monitor) -> None:
        self._question, self._pairs, self._monitor = question, pairs, monitor
        self._exact_fixed = None if question.fixed is None else ExactGame.of(question.fixed)

    def fit(self, tree: Tree) -> ExactGame | None:
        """A separating game on `tree`; None if none was found, which is no proof."""
        if self._question.fixed is not None:
            found = self._decide_fixed(self._question.fixed, tree)
            return None if isinstance(found, Cut) else found
        system = inequalities_on(self._question, tree, self._monitor)
        start = self._suggest_point(system)
        fitted = None if start is None else self._fit_exactly(system, start)
        return fitted if isinstance(fitted, ExactGame) else None

    def decide(self, tree: Tree) -> ExactGame | Cut:
        """A separating game on `tree`, or a proved cut that `tree` violates."""
        if self._question.fixed is not None:
            return self._decide_fixed(self._question.fixed, tree)
        if (cut := self._farkas_cut(tree)) is not None:
            return cut
        system = inequalities_on(self._question, tree, self._monitor)
        found = self._fit_exactly(system, self._suggest_point(system) or {})
        return found if isinstance(found, ExactGame) else Cut(lacks_one_of=tree, vector=found)

    @cached_property
    def _whole_system(self) -> Inequalities:
        return inequalities_on(self._question, self._pairs, self._monitor)

    def _suggest_point(self, system: Inequalities) -> Terms | None:
        """Floats that meet each row with room to spare, or else simple fractions near a vertex."""
        matrix, demands = system.scaled()
        steps = system.unit / system.column_sizes
        headroom = _HEADROOM * (np.diff(matrix.indptr) > 0)
        prices = np.ones(matrix.shape[1])
        if (x := smallest_point(matrix, demands + headroom, prices, self._monitor)) is not None:
            return dict(enumerate(map(rational, (x * steps).tolist())))
        if (x := smallest_point(matrix, demands, prices, self._monitor)) is None:
            return None
        simple = (Fraction(value).limit_denominator(_SIMPLE_DENOMINATOR) for value in x.tolist())
        return {at: rational(value * Fraction(steps[at])) for at, value in enumerate(simple)}

    def _fit_exactly(self, system: Inequalities, start: Terms) -> ExactGame | Farkas:
        layout, rows = system.layout, _exact_rows(system, range(len(system.demands)))
        point = solve_exactly(rows, start, self._monitor.raise_if_stopped)
        if isinstance(point, Contradiction):
            return Farkas.of((system.origin(at), by) for at, by in point.multipliers.items())
        values = np.array([point.get(at, 0) for at in range(len(layout.pair_of) + 1)], dtype=object)

        def filled(columns: Ints) -> Rationals:
            return np.where(columns == PINNED, 0, values[columns])

        data = self._question.data
        features = Context(data.context.node_features, data.context.edge_features)
        return ExactGame(
            data.roster,
            layout.pairs,
            tuple(map(filled, layout.nodes)),
            tuple(map(filled, layout.edges.values())),
            features.take(data.used_rows).mean(data.weights[data.used_rows]),
        )

    def _farkas_cut(self, tree: Tree) -> Cut | None:
        """Find λ ≥ 0 with λ·demands > 0, where w = λ·matrix is 0 on the nodes and on `tree`.

        A separating θ has w·θ > 0, so its tree holds a pair on which w is not 0.
        """
        system, pair_of = self._whole_system, self._whole_system.layout.pair_of
        inside = np.isin(pair_of, [NO_PAIR, *map(self._pairs.index, tree)])
        if (suggested := self._suggest_multipliers(system, np.flatnonzero(~inside))) is None:
            return None
        support, cancelled = suggested
        rows = _exact_rows(system, support)
        cancel = {*np.flatnonzero(inside).tolist(), *cancelled.tolist()}
        restricted = [
            Row({at: value for at, value in terms.items() if at in cancel}, demand)
            for terms, demand in rows
        ]
        proof = solve_exactly(restricted, {}, self._monitor.raise_if_stopped)
        if not isinstance(proof, Contradiction):
            return None
        w = combine((weight, rows[at].terms) for at, weight in proof.multipliers.items())
        origins = ((system.origin(support[at]), by) for at, by in proof.multipliers.items())
        return Cut(as_tree({self._pairs[pair_of[at]] for at in w}), vector=Farkas.of(origins))

    def _suggest_multipliers(self, system: Inequalities, outside: Ints) -> tuple[Ints, Ints] | None:
        """The rows of the λ with the least ‖w‖₁, which cuts deepest, and the zeros of its w."""
        matrix, demands = system.scaled()
        if not (demands > 0).any():
            return None
        rows, width = matrix.shape
        w = sparse.eye_array(width + 1, format="csc")[:, outside]
        solved = minimise(
            np.concatenate([np.zeros(rows), np.ones(2 * len(outside))]),
            sparse.hstack([sparse.vstack([matrix.T, sparse.csr_array([demands])]), -w, w]),
            np.eye(1, width + 1, width)[0],
            self._monitor,
            equal=True,
        )
        self._monitor.raise_if_stopped()
        if solved.status != 0:
            return None
        multipliers = solved.x[:rows]
        zeros = np.abs(multipliers @ matrix) <= _NEGLIGIBLE
        return np.flatnonzero(multipliers > _NEGLIGIBLE), np.flatnonzero(zeros)

    def _decide_fixed(self, fixed: Game, tree: Tree) -> ExactGame | Cut:
        """A player who falls short must gain an edge that helps, or lose one that hurts."""
        assert self._exact_fixed is not None
        data = self._question.data
        game = self._exact_fixed.on(data.roster, tree)
        for row, player, instead, _ in shortfalls(self._question, game):
            actions = data.actions[row]
            gain_from = partial(fixed_edge_gain, fixed, player)
            gains = {
                pair: gain_from(other, actions[player], instead, actions[other])
                for pair in self._pairs
                for other in pair
                if player in pair and other != player
            }
            return Cut(
                holds_one_of=tuple(p for p, gain in gains.items() if gain > 0 and p not in tree),
                lacks_one_of=tuple(p for p, gain in gains.items() if gain < 0 and p in tree),
                vector=Farkas(((row, player, instead, 1),)),
            )
        return game


def _exact_rows(system: Inequalities, positions: Iterable[int]) -> list[Row]:
    matrix, rows = system.matrix, []
    for at in positions:
        span = slice(matrix.indptr[at], matrix.indptr[at + 1])
        terms = zip(matrix.indices[span].tolist(), map(rational, matrix.data[span]), strict=True)
        rows.append(Row(dict(terms), sum(map(rational, system.summands[at]))))
    return rows
