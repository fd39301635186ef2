"""A distribution over each example's labellings, kept as the non-zero entries of its cliques."""

from typing import Any, NamedTuple

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.instances.labelled.junction import Cliques
from treegames.kernels.compiler import hot, tiny
from treegames.structured.kernels.max_sum import (
    Workspace,
    add_features,
    fill_potentials,
    state_under,
)

QUANTUM = 2.0**-50
"""Masses are multiples of this, so they add without rounding and the cliques agree exactly."""


class Support(NamedTuple):
    """Clique i has `mass[i, slot]` on `entry[i, slot]`, for its first `size[i]` slots."""

    size: Ints
    entry: Ints
    mass: Floats

    @classmethod
    def at_labelling(cls, cliques: Cliques, labels: Ints) -> "Support":
        """All the mass on one labelling."""
        entries = np.empty(len(labels), dtype=np.int64)
        _find_entries(cliques, labels, entries)
        column = entries.astype(np.int32).reshape(-1, 1)
        return cls(np.ones_like(entries), column, np.ones(column.shape))

    def with_room(self, cliques: Cliques, new_entries: int) -> "Support":
        """The same distribution, with free slots for some new entries in each clique."""
        largest_table = cliques.n_labels * cliques.states.max()
        missing = min(self.size.max() + new_entries, largest_table) - self.mass.shape[1]
        if missing <= 0:
            return self
        padding = ((0, 0), (0, missing + self.mass.shape[1] // 4))
        return Support(self.size, np.pad(self.entry, padding), np.pad(self.mass, padding))

    def features(self, cliques: Cliques, shares: Floats) -> Floats:
        """The expected features, laid out like θ and weighted by the examples' `shares`."""
        total = np.zeros(cliques.n_parameters)
        _add_all_features(cliques, self, shares, total)
        return total

    def marginals(self, cliques: Cliques) -> Floats:
        """cliques × labels."""
        marginals = np.zeros((len(self.size), cliques.n_labels))
        _add_marginals(cliques, self, marginals)
        return marginals

    def scores(self, cliques: Cliques, theta: Floats, examples: Ints) -> Floats:
        """The expected score of some examples."""
        scores = np.zeros(len(examples))
        _add_expected_scores(cliques, self, theta, examples, Workspace.for_cliques(cliques), scores)
        return scores


class Moves(NamedTuple):
    """Room for one Frank–Wolfe step on any one example.

    Attributes
    ----------
    values, worst, slots
        For `worst_supported`.
    head, successor
        Each clique's first in its move, and the next one in it or −1.
    change
        A move's change in features, laid out like θ; zero between moves.
    places, amounts
        The same change as a list.
    """

    values: Floats
    worst: Ints
    slots: Ints
    head: Ints
    successor: Ints
    change: Floats
    places: Ints
    amounts: Floats
    work: Workspace

    @classmethod
    def for_support(cls, cliques: Cliques, support: Support) -> "Moves":
        """Allocate for the largest example."""
        starts, edge_starts = cliques.starts, cliques.edge_start[cliques.starts]
        longest = np.diff(starts).max()
        filled = np.diff(cliques.features.start[starts] + cliques.edge_features.start[edge_starts])
        worst, slots, head, successor = np.empty((4, longest), dtype=np.int64)
        values = np.empty((longest, support.mass.shape[1]))
        change, amounts = np.zeros(cliques.n_parameters), np.empty(2 * filled.max())
        places = np.empty(len(amounts), dtype=np.int64)
        work = Workspace.for_cliques(cliques)
        return cls(values, worst, slots, head, successor, change, places, amounts, work)


@hot
def _find_entries(cliques: Cliques, labels: Ints, entries: Ints) -> None:
    for i in range(len(labels)):
        entries[i] = labels[i] * cliques.states[i] + state_under(cliques, 0, i, entries)


@hot
def add_expected_features(
    cliques: Cliques, support: Support, example: int, share: float, total: Floats
) -> None:
    """Add `share` × one example's expected features to a vector laid out like θ."""
    for i in range(cliques.starts[example], cliques.starts[example + 1]):
        for slot in range(support.size[i]):
            entry: Any = np.int64(support.entry[i, slot])  # spares a second compilation
            add_features(cliques, i, entry, share * support.mass[i, slot], total)


@hot
def _add_all_features(cliques: Cliques, support: Support, shares: Floats, total: Floats) -> None:
    for example in range(len(shares)):
        add_expected_features(cliques, support, example, shares[example], total)


@hot
def _add_marginals(cliques: Cliques, support: Support, marginals: Floats) -> None:
    for i in range(len(marginals)):
        for slot in range(support.size[i]):
            marginals[i, _label(cliques, i, support.entry[i, slot])] += support.mass[i, slot]


@hot
def _add_expected_scores(
    cliques: Cliques,
    support: Support,
    theta: Floats,
    examples: Ints,
    work: Workspace,
    scores: Floats,
) -> None:
    for index, example in enumerate(examples):
        fill_potentials(cliques, example, theta, work)
        first = cliques.starts[example]
        for i in range(first, cliques.starts[example + 1]):
            for slot in range(support.size[i]):
                score = _entry_score(cliques, first, i, support.entry[i, slot], work)
                scores[index] += support.mass[i, slot] * score


@hot
def worst_supported(cliques: Cliques, example: int, support: Support, moves: Moves) -> None:
    """The entries and slots of the lowest-scoring labelling that uses only entries with mass."""
    work, values, worst, slots = moves.work, moves.values, moves.worst, moves.slots
    first, end, message = cliques.starts[example], cliques.starts[example + 1], work.message
    for i in range(first, end):
        for slot in range(support.size[i]):
            values[i - first, slot] = _entry_score(cliques, first, i, support.entry[i, slot], work)
    for i in range(end - 1, first, -1):
        parent = cliques.parent[i]
        if parent < 0:
            continue
        for slot in range(support.size[i]):
            message[_state(cliques, i, support.entry[i, slot])] = np.inf
        for slot in range(support.size[i]):
            state = _state(cliques, i, support.entry[i, slot])
            message[state] = min(message[state], values[i - first, slot])
        for slot in range(support.size[parent]):
            state = cliques.projections[cliques.projection[i] + support.entry[parent, slot]]
            values[parent - first, slot] += message[state]
    for i in range(first, end):
        state, lowest = state_under(cliques, first, i, worst), np.inf
        for slot in range(support.size[i]):
            entry = support.entry[i, slot]
            if _state(cliques, i, entry) == state and values[i - first, slot] < lowest:
                lowest, worst[i - first], slots[i - first] = values[i - first, slot], entry, slot


@tiny
def move_mass(support: Support, i: int, slot: int, entry: int, amount: float) -> None:
    """Move mass in clique i from one of its slots to an entry."""
    support.mass[i, slot] -= amount
    if support.mass[i, slot] == 0:
        support.size[i] -= 1
        support.entry[i, slot] = support.entry[i, support.size[i]]
        support.mass[i, slot] = support.mass[i, support.size[i]]
    target = 0
    while target < support.size[i] and support.entry[i, target] != entry:
        target += 1
    if target == support.size[i]:
        support.size[i] += 1
        support.entry[i, target], support.mass[i, target] = entry, 0.0
    support.mass[i, target] += amount


@tiny
def _entry_score(cliques: Cliques, first: int, i: int, entry: int, work: Workspace) -> float:
    score = work.scores[i - first, _label(cliques, i, entry)]
    return float(score + work.tables[cliques.table_start[i] + entry])


@tiny
def _label(cliques: Cliques, i: int, entry: int) -> int:
    return int(np.uint32(entry) // np.uint32(cliques.states[i]))


@tiny
def _state(cliques: Cliques, i: int, entry: int) -> int:
    return int(np.uint32(entry) % np.uint32(cliques.states[i]))
