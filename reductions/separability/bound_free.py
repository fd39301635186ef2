"""Separability without a bound on the parameters: a search over trees, in exact arithmetic.

Each tree that fails gives a cut, and the search branches on the edges of a violated cut. It ends
with a game, or when the cuts leave no tree; its cases are then the proof of that.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import networkx as nx
import numpy as np

from treegames.core.arrays import Edge, Tree, neighbourhoods
from treegames.core.limits import check_limit
from treegames.core.monitor import Monitor
from treegames.core.text import counted
from treegames.core.tree_space import TreeSpace
from treegames.proofs.replay.tree_sets import FREE, IN, OUT, is_out_of_reach
from treegames.proofs.separability.disproof import Case, Disproof, Farkas
from treegames.proofs.separability.exact_game import ExactGame
from treegames.proofs.separability.question import Question
from treegames.reductions.separability.cuts import Cut, Refutation, switch_cuts
from treegames.reductions.separability.tree_fit import TreeFitter

MAX_PAIRS = 500


class _MaskedCut(NamedTuple):
    """A `Cut`, with its pairs as sets of bits."""

    holds: int
    lacks: int
    vector: Farkas | None


def search_trees(
    question: Question, trees: TreeSpace, monitor: Monitor, most_pairs: int = MAX_PAIRS
) -> ExactGame | Refutation:
    """Decide the question."""
    check_limit("allowed pairs for the bound-free method", len(trees.edges), most_pairs)
    return _Search(question, trees, monitor).run(switch_cuts(question, trees, monitor))


class _Search:
    """A branch holds the trees with all its `required` pairs and none of its `forbidden` ones."""

    def __init__(self, question: Question, trees: TreeSpace, monitor: Monitor) -> None:
        self._trees, self._monitor, self._n_players = trees, monitor, question.data.n_players
        self._bits = {pair: 1 << at for at, pair in enumerate(trees.edges)}
        self._fitter = TreeFitter(question, trees.edges, monitor)

    def run(self, known: Iterable[Cut]) -> ExactGame | Refutation:
        cuts = [self._encode(cut) for cut in known]
        branches, tried = [(self._mask(self._trees.required), 0)], 0
        cases: list[Case] = []
        vectors: dict[Farkas, int] = {}
        while branches:
            self._monitor.raise_if_stopped()
            required, forbidden = branches.pop()
            chosen, undecided = self._complete(required, forbidden)
            is_spanning = chosen.bit_count() == self._n_players - 1
            if not is_spanning or self._misses_a_limit(required, forbidden):
                cases.append(None)
                continue
            violated = [cut for cut in cuts if not cut.holds & chosen | cut.lacks & ~chosen]
            if not violated:
                tree = tuple(self._pairs(chosen))
                found = self._rule_cut(tree) or self._fitter.decide(tree)
                if isinstance(found, ExactGame):
                    return found
                violated = [self._encode(found)]
                cuts += violated
                tried += 1
                self._monitor.report("trees", tried)
            cut = min(violated, key=lambda cut: ((cut.holds | cut.lacks) & undecided).bit_count())
            if remedies := (cut.holds | cut.lacks) & undecided:
                pair = remedies & -remedies
                keep, drop = (required | pair, forbidden), (required, forbidden | pair)
                branches += [keep, drop] if pair & chosen else [drop, keep]
                cases.append((*next(self._pairs(pair)), -1 if pair & chosen else 1))
            elif cut.vector is None:
                cases.append(None)
            else:
                cases.append(vectors.setdefault(cut.vector, len(vectors)))
        reason = f"no allowed tree is left after {counted(len(cuts), 'cut')}"
        return Refutation(reason, Disproof(tuple(vectors), tuple(cases)))

    def _complete(self, required: int, forbidden: int) -> tuple[int, int]:
        """A largest forest of the branch, and the pairs that the branch leaves undecided."""
        parts: nx.utils.UnionFind[int] = nx.utils.UnionFind()
        for pair in self._pairs(required):
            parts.union(*pair)
        unset = self._pairs(~(required | forbidden))
        undecided = [(i, j) for i, j in unset if parts[i] != parts[j]]
        chosen = required
        for i, j in undecided:
            if parts[i] != parts[j]:
                parts.union(i, j)
                chosen |= self._bits[i, j]
        return chosen, self._mask(undecided)

    def _misses_a_limit(self, required: int, forbidden: int) -> bool:
        if not self._trees.limits:
            return False
        state = np.full(self._trees.allowed.shape, OUT)
        for value, pairs in ((FREE, ~forbidden), (IN, required)):
            for i, j in self._pairs(pairs):
                state[i, j] = state[j, i] = value
        return is_out_of_reach(state, self._trees.limits)

    def _rule_cut(self, tree: Tree) -> Cut | None:
        for player, neighbours in enumerate(neighbourhoods(self._n_players, tree)):
            if len(neighbours) > (cap := self._trees.caps[player]):
                star = tuple(pair for pair in tree if player in pair)
                return Cut(lacks_one_of=star[: cap + 1])
        return Cut(lacks_one_of=tree) if self._trees.flaw(tree) else None

    def _encode(self, cut: Cut) -> _MaskedCut:
        return _MaskedCut(self._mask(cut.holds_one_of), self._mask(cut.lacks_one_of), cut.vector)

    def _mask(self, pairs: Iterable[Edge]) -> int:
        return sum(self._bits[pair] for pair in pairs)

    def _pairs(self, mask: int) -> Iterator[Edge]:
        return (pair for pair, bit in self._bits.items() if mask & bit)
