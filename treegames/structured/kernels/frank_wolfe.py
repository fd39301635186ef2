"""Block pairwise Frank–Wolfe steps on the adversary's distribution, for AGM and SSVM alike.

A step finds the best labelling and the worst one that has mass. Where they agree on a separator
the difference falls apart into independent *moves*, and each gets its own exact line search.
"""

from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.instances.labelled.junction import Cliques, Rows
from treegames.kernels.compiler import hot, tiny
from treegames.structured.kernels.max_sum import add_offsets, fill_potentials, max_sum
from treegames.structured.kernels.support import QUANTUM, Moves, Support, move_mass, worst_supported

STEPS_PER_VISIT = 3

_STEP_SIZE = 1.5  # σ × the range of the costs; from 1 to 4 all do about as well


class Predictor(NamedTuple):
    """The player who minimises the loss, and answers the adversary with proximal steps.

    Attributes
    ----------
    offsets
        cliques × labels: what the predictor's strategy pays the adversary for each label.
    step_size
        σ, the length of the proximal step. At 0 the offsets are fixed, as in an SSVM, and the
        other attributes are unused.
    costs, weights
        The loss as predicted × true label, and each node's weight.
    curvature
        For two true labels, σ × the squared norm of their centred difference in cost.
    risks
        The expected cost of each prediction against the adversary.
    centres, strategies
        The strategy that the proximal step starts from, and the one that it reaches.
    """

    offsets: Floats
    step_size: float
    costs: Floats
    weights: Floats
    curvature: Floats
    risks: Floats
    centres: Floats
    strategies: Floats

    @classmethod
    def minimax(cls, costs: Floats, weights: Floats, labels: Ints) -> "Predictor":
        """AGM's predictor, starting from the given labels."""
        step_size = float(_STEP_SIZE / (np.ptp(costs) or 1.0))
        centred = costs - costs.mean(axis=0)
        gram = centred.T @ centred
        distances = np.maximum(np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram, 0)
        offsets, curvature = weights[:, np.newaxis] * costs[labels], step_size * distances
        risks, centres = costs.T[labels], np.eye(len(costs))[labels]
        return cls(offsets, step_size, costs, weights, curvature, risks, centres, centres.copy())

    @classmethod
    def fixed(cls, offsets: Floats) -> "Predictor":
        """SSVM's stand-in for a predictor: it always pays the adversary the same `offsets`."""
        unused = np.empty((0, offsets.shape[1]))
        return cls(offsets, 0.0, unused, np.empty(0), unused, unused, unused, unused)


class Parameters(NamedTuple):
    """θ, which falls by `inverse_ridge` × an example's share × the features that a move gains."""

    theta: Floats
    inverse_ridge: Floats
    shares: Floats


@hot
def sweep(
    cliques: Cliques,
    examples: Ints,
    support: Support,
    predictor: Predictor,
    parameters: Parameters,
    moves: Moves,
) -> None:
    """Visit some examples in turn. The support needs room for `STEPS_PER_VISIT` new entries."""
    work = moves.work
    for example in examples:
        first, end = cliques.starts[example], cliques.starts[example + 1]
        _respond(predictor, first, end)
        for _ in range(STEPS_PER_VISIT):
            fill_potentials(cliques, example, parameters.theta, work)
            add_offsets(cliques, example, predictor.offsets, work)
            worst_supported(cliques, example, support, moves)
            max_sum(cliques, example, work)
            _link_moves(cliques, first, end, moves)
            if not _make_moves(cliques, example, support, predictor, parameters, moves):
                break
            _respond(predictor, first, end)
        if predictor.step_size > 0:
            for i in range(first, end):
                for a in range(cliques.n_labels):
                    predictor.centres[i, a] = predictor.strategies[i, a]


@hot
def _respond(predictor: Predictor, first: int, end: int) -> None:
    """Project centre − σ × risks on the simplex (Michelot's method), and update the offsets."""
    if predictor.step_size == 0:
        return
    k, p, offsets = len(predictor.costs), predictor.strategies, predictor.offsets
    for i in range(np.uint64(first), np.uint64(end)):
        total = 0.0
        for a in range(k):
            p[i, a] = predictor.centres[i, a] - predictor.step_size * predictor.risks[i, a]
            offsets[i, a] = 0.0
            total += p[i, a]
        level, kept = (total - 1) / k, k + 0.0
        while True:
            total, above = 0.0, 0.0
            for a in range(k):
                total += p[i, a] if p[i, a] > level else 0.0
                above += 1.0 if p[i, a] > level else 0.0
            if above >= kept:
                break
            level, kept = (total - 1) / above, above
        for a in range(k):
            p[i, a] = max(p[i, a] - level, 0.0)
            if p[i, a] > 0:
                share = predictor.weights[i] * p[i, a]
                for label in range(k):
                    offsets[i, label] += share * predictor.costs[a, label]


@hot
def _link_moves(cliques: Cliques, first: int, end: int, moves: Moves) -> None:
    """A clique joins its parent's move if the two labellings differ on its separator."""
    for at in range(end - first):
        head, states = at, cliques.states[first + at]
        moves.successor[at] = -1
        if moves.work.best[at] % states != moves.worst[at] % states:
            head = moves.head[cliques.parent[first + at] - first]
            moves.successor[at], moves.successor[head] = moves.successor[head], at
        moves.head[at] = head


@hot
def _make_moves(
    cliques: Cliques,
    example: int,
    support: Support,
    predictor: Predictor,
    parameters: Parameters,
    moves: Moves,
) -> bool:
    """Shift mass from the worst labelling to the best, move by move; returns whether any moved."""
    best, moved = moves.work.best, False
    first, share, theta = cliques.starts[example], parameters.shares[example], parameters.theta
    for head in range(cliques.starts[example + 1] - first):
        if moves.head[head] != head or best[head] == moves.worst[head]:
            continue
        slope, curvature, step, count, at = 0.0, 0.0, 1.0, 0, head
        while at >= 0:
            i = first + at
            new, old = best[at] // cliques.states[i], moves.worst[at] // cliques.states[i]
            step = min(step, support.mass[i, moves.slots[at]])
            slope += predictor.offsets[i, new] - predictor.offsets[i, old]
            if predictor.step_size > 0:
                curvature += predictor.weights[i] * predictor.curvature[new, old]
            count = _note_clique(cliques, i, best[at], moves.worst[at], moves, count)
            at = moves.successor[at]
        for note in range(count):  # a place listed twice gives up its sum the first time
            place = np.uint64(moves.places[note])
            change, moves.change[place] = moves.change[place], 0.0
            moves.amounts[note] = share * parameters.inverse_ridge[place] * change
            slope += change * theta[place]
            curvature += change * moves.amounts[note]
        if not slope > 0:
            continue
        if slope < step * curvature:
            step = np.floor(slope / curvature / QUANTUM) * QUANTUM
        for note in range(count):
            theta[np.uint64(moves.places[note])] -= step * moves.amounts[note]
        at, moved = head, moved or step > 0
        while at >= 0 and step > 0:
            i = first + at
            move_mass(support, i, moves.slots[at], best[at], step)
            if predictor.step_size > 0:
                new, old = best[at] // cliques.states[i], moves.worst[at] // cliques.states[i]
                for a in range(cliques.n_labels):
                    rise = predictor.costs[a, new] - predictor.costs[a, old]
                    predictor.risks[i, a] += step * rise
            at = moves.successor[at]
    return moved


@tiny
def _note_clique(cliques: Cliques, i: int, new: int, old: int, moves: Moves, count: int) -> int:
    """Note the change in features between two entries of clique i; returns the list's length."""
    k, states = cliques.n_labels, cliques.states[i]
    count = _note_row(cliques.features, i, k, new // states, old // states, moves, count)
    for edge in range(cliques.edge_start[i], cliques.edge_start[i + 1]):
        up = cliques.edge_offset + cliques.projections[cliques.edge_projection[edge] + new]
        down = cliques.edge_offset + cliques.projections[cliques.edge_projection[edge] + old]
        count = _note_row(cliques.edge_features, edge, k * k, up, down, moves, count)
    return count


@tiny
def _note_row(
    rows: Rows, row: int, stride: int, up: int, down: int, moves: Moves, count: int
) -> int:
    if up != down:
        for at in range(np.uint64(rows.start[row]), np.uint64(rows.start[row + 1])):
            block = rows.column[at] * stride
            moves.change[np.uint64(block + up)] += rows.value[at]
            moves.change[np.uint64(block + down)] -= rows.value[at]
            moves.places[np.uint64(count)] = block + up
            moves.places[np.uint64(count + 1)] = block + down
            count += 2
    return count
