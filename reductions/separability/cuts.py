"""What pairs of rows say about every separating tree, whatever the size of the parameters.

A player switches between two rows if it acts differently in them though its context is the same.
Both actions cannot lead by a positive margin against the same neighbours' actions. So the tree
joins the player to someone else who differs between the two rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Floats, Ints, Tree, as_tree
from treegames.core.data.observations import MISSING, Observations
from treegames.core.data.rows import distinct_rows
from treegames.core.monitor import Monitor
from treegames.core.tree_space import TreeSpace
from treegames.proofs.separability.disproof import Disproof, Farkas
from treegames.proofs.separability.question import Question

_MOST_ROWS_COMPARED = 1_000
_MOST_SWITCHES_RANKED = 5_000
_MOST_CUTS_A_PLAYER = 100


@dataclass(frozen=True)
class Refutation:
    """Why the answer is no. `bound` is what it assumes of the parameters, if anything."""

    reason: str
    disproof: Disproof | None = None
    bound: float | None = None


class Cut(NamedTuple):
    """A separating tree holds one of some pairs, or else lacks one of some others.

    `vector` rules out the trees that break the cut. The cuts of the edge rules have none.
    """

    holds_one_of: Tree = ()
    lacks_one_of: Tree = ()
    vector: Farkas | None = None


def lone_switch(question: Question, trees: TreeSpace) -> Refutation | None:
    """Look for a switch that no allowed neighbour explains. It proves a no."""
    data = question.data
    # Rows with equal hashes become neighbours when sorted, and only those are compared.
    weights = np.random.default_rng(0).integers(2**20, size=data.n_players).astype(float)
    hashes = data.actions @ (trees.allowed * weights).T
    for player in range(data.n_players) if question.margin > 0 else ():
        rows, context = _rows_of(data, player)
        order = np.lexsort([*context.T, hashes[rows, player]])
        rows, context = rows[order], context[order]
        alike = (np.diff(hashes[rows, player]) == 0) & (context[1:] == context[:-1]).all(axis=1)
        for at in np.flatnonzero(alike & (np.diff(data.actions[rows, player]) != 0)):
            first, second = sorted(rows[at : at + 2])
            if not (data.actions[first] != data.actions[second])[trees.allowed[player]].any():
                return Refutation(
                    f"{data.players[player]} acts differently in rows {first + 1} and "
                    f"{second + 1}, while no possible neighbour does",
                    Disproof((_both_lead(data, player, first, second),), (0,)),
                )
    return None


def switch_cuts(question: Question, trees: TreeSpace, monitor: Monitor) -> Iterator[Cut]:
    """The cuts from each player's switches with the fewest causes, none implied by another."""
    data = question.data
    for player in range(data.n_players) if question.margin > 0 else ():
        monitor.raise_if_stopped()
        others = np.flatnonzero(trees.allowed[player])
        first, second = _closest_switches(data, player, others)
        causes = data.actions[np.ix_(first, others)] != data.actions[np.ix_(second, others)]
        for _ in range(_MOST_CUTS_A_PLAYER):
            if not len(causes):
                break
            pairs = as_tree((player, other) for other in others[causes[0]])
            yield Cut(holds_one_of=pairs, vector=_both_lead(data, player, first[0], second[0]))
            kept = ~causes[:, causes[0]].all(axis=1)
            first, second, causes = first[kept], second[kept], causes[kept]


def _both_lead(data: Observations, player: int, first: int, second: int) -> Farkas:
    """The sum of two inequalities: in each row, the action leads that of the other row."""
    rows = ((first, second), (second, first))
    return Farkas.of(((row, player, data.actions[other, player]), 1) for row, other in rows)


def _rows_of(data: Observations, player: int) -> tuple[Ints, Floats]:
    """The rows in which the player acts, and all that sets its payoffs there but the others."""
    rows = data.used_rows[data.actions[data.used_rows, player] != MISSING]
    parts = [data.node_features[rows, player], data.edge_features[rows], data.bias[rows, player]]
    return rows, np.hstack(parts)


def _closest_switches(data: Observations, player: int, others: Ints) -> tuple[Ints, Ints]:
    """Pairs of rows in which the player switches, by the number of `others` who differ."""
    rows, context = _rows_of(data, player)
    own = data.actions[rows, player, np.newaxis]
    if len(distinct_rows(context)[0]) == len(distinct_rows(context, own)[0]):
        return rows[:0], rows[:0]  # the context alone tells the action
    rest = data.actions[np.ix_(rows, others)]
    kept = distinct_rows(context, own, rest)[0][:_MOST_ROWS_COMPARED]
    rows, own, rest = rows[kept], own[kept], rest[kept]
    kind = distinct_rows(context[kept])[1]
    first, second = np.nonzero(np.triu((kind == kind[:, np.newaxis]) & (own != own.T)))
    agreeing = np.zeros(len(first))
    for action in np.unique(rest):
        plays = (rest == action).astype(np.float32)
        agreeing += (plays @ plays.T)[first, second]
    closest = np.argsort(-agreeing, kind="stable")[:_MOST_SWITCHES_RANKED]
    return rows[first[closest]], rows[second[closest]]
