"""Cuts: facts about every separating tree, which hold whatever the size of the parameters."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Bools, Ints, Tree, as_tree
from treegames.core.observations import Observations
from treegames.core.rules import TreeSpace
from treegames.models.separability import Cut
from treegames.models.separability_inequalities import first_of_each
from treegames.reductions.question import Question

_MOST_ROWS_COMPARED = 1_000
_MOST_CUTS_A_PLAYER = 100


class Switch(NamedTuple):
    """Two rows with one context, in which `player` acts differently.

    Both cannot lead by a positive margin against the same neighbours' actions. So one of the
    `causes`, the allowed edges to others who also differ, is in the tree.
    """

    player: int
    rows: tuple[int, int]
    causes: Tree

    @property
    def cut(self) -> Cut:
        """The same, as a cut."""
        return Cut(holds_one_of=self.causes)

    def describe(self, data: Observations) -> str:
        """Why a switch without causes rules out every game."""
        return (
            f"{data.players[self.player]} acts differently in rows {self.rows[0] + 1} and "
            f"{self.rows[1] + 1}, while no possible neighbour does"
        )


def switches(question: Question, trees: TreeSpace) -> Iterator[Switch]:
    """For each player, the switches with the fewest causes, none implied by another."""
    data = question.data
    if question.margin == 0:
        return
    for player in range(data.n_players):
        others = np.flatnonzero(trees.allowed[player])
        first, second, sizes = _opposed_rows(data, player, others)
        order = np.argsort(sizes, kind="stable")[: 50 * _MOST_CUTS_A_PLAYER]
        first, second = first[order], second[order]
        differ: Bools = data.actions[first][:, others] != data.actions[second][:, others]
        left = np.arange(len(order))
        for _ in range(_MOST_CUTS_A_PLAYER):
            if not len(left):
                break
            at = left[0]
            causes = as_tree((player, other) for other in others[differ[at]])
            yield Switch(player, (int(first[at]), int(second[at])), causes)
            left = left[~differ[left][:, differ[at]].all(axis=1)]


def _opposed_rows(data: Observations, player: int, others: Ints) -> tuple[Ints, Ints, Ints]:
    """Pairs of rows in which the player switches, and how many `others` differ in each."""
    rows = data.used_rows[data.actions[data.used_rows, player] >= 0]
    context = np.hstack(
        [data.node_features[rows, player], data.edge_features[rows], data.bias[rows, player]]
    )
    own = data.actions[rows, player, np.newaxis]
    if len(first_of_each(context)) == len(first_of_each(np.hstack([context, own]))):
        rows, context = rows[:0], context[:0]  # the context alone tells the action
    seen = data.actions[np.ix_(rows, [player, *others])]
    kept = first_of_each(np.hstack([context, seen]))[:_MOST_ROWS_COMPARED]
    kind = np.unique(context[kept], axis=0, return_inverse=True)[1]
    own, rest = seen[kept, :1], seen[kept, 1:]
    first, second = np.nonzero(np.triu((kind == kind[:, np.newaxis]) & (own != own.T)))
    agreeing = np.zeros(len(first), dtype=np.int64)
    for action in np.unique(rest):
        plays = (rest == action).astype(np.float32)
        agreeing += (plays @ plays.T)[first, second].astype(np.int64)
    return rows[kept][first], rows[kept][second], len(others) - agreeing
