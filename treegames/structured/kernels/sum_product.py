"""Exact marginals and the log partition function.

Messages are in log space, except along a run of shared tables. There they are rescaled at each node
instead, as in the forward–backward algorithm, which spares most of the logarithms.
"""

from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Floats, Ints
from treegames.instances.labelled.junction import SHARED, Cliques
from treegames.kernels.compiler import hot, tiny
from treegames.structured.kernels.max_sum import Workspace, add_scaled, fill_potentials, pass_up

_WIDEST_SHARED_TABLE = 300.0  # two such factors, exp(−600), are still far from underflow


class _Pass(NamedTuple):
    """What one pass over some examples reads and fills in.

    `factors` is the transition table less its `top` entry, exponentiated, as label × state.
    `pairs` × `factors` sums the marginals of the edges that share it, and `features` all the rest.
    """

    top: float
    factors: Floats
    transposed: Floats
    pairs: Floats
    marginals: Floats
    features: Floats
    work: Workspace


def sum_product(
    cliques: Cliques, theta: Floats, marginals: Floats, examples: Ints, shares: Floats | None = None
) -> tuple[Floats, Floats]:
    """Some examples' log Z, and the sum of their expected features times their `shares`.

    It fills in their cliques' `marginals`.
    """
    shares = np.ones(cliques.n_examples) if shares is None else shares
    k, offset = cliques.n_labels, cliques.edge_offset
    table = theta[offset : offset + k * k] if len(theta) > offset else np.zeros(k * k)
    if np.ptp(table) > _WIDEST_SHARED_TABLE:
        cliques = cliques.unshared()
    # A shared table is exponentiated once, which leaves two matrix–vector products an edge.
    top = float(table.max())
    factors, pairs = np.exp(table - top), np.zeros(k * k)
    log_z, features = np.zeros(len(examples)), np.zeros(len(theta))
    transposed, work = factors.reshape(k, k).T.flatten(), Workspace.for_cliques(cliques)
    sweep = _Pass(top, factors, transposed, pairs, marginals, features, work)
    _sum_each(cliques, examples, shares, theta, sweep, log_z)
    if len(theta) > offset:
        features[offset : offset + k * k] += factors * pairs
    return log_z, features


@hot
def _sum_each(
    cliques: Cliques, examples: Ints, shares: Floats, theta: Floats, sweep: _Pass, log_z: Floats
) -> None:
    for index, example in enumerate(examples):
        first, end, share = cliques.starts[example], cliques.starts[example + 1], shares[example]
        fill_potentials(cliques, example, theta, sweep.work)
        log_z[index] = _collect(cliques, first, end, sweep)
        _distribute(cliques, first, end, share, sweep)
        _add_features(cliques, first, end, share, sweep)


@tiny
def _multiply(vector: Floats, matrix: Floats, out: Floats) -> None:
    """out = vector @ matrix, for a square matrix that is flat, by rows; four rows a pass."""
    k = len(out)
    for column in range(k):
        out[column] = 0.0
    for row in range(0, k - 3, 4):
        a, n = np.uint64(row * k), np.uint64(k)
        b, c, d = a + n, a + n + n, a + n + n + n
        va, vb, vc, vd = vector[row], vector[row + 1], vector[row + 2], vector[row + 3]
        for t in range(n):
            out[t] += (
                va * matrix[a + t] + vb * matrix[b + t] + vc * matrix[c + t] + vd * matrix[d + t]
            )
    for row in range(k - k % 4, k):
        add_scaled(out, 0, vector[row], matrix, row * k, k)


@hot
def _collect(cliques: Cliques, first: int, end: int, sweep: _Pass) -> float:
    """Pass messages to the roots, and leave each clique's distribution given its separator.

    A table of its own becomes that distribution. With the shared one it is
    scores[label] × factors[label, state] / sums[state].
    """
    work, sums = sweep.work, sweep.marginals
    k, message, tables, log_z = cliques.n_labels, work.message, work.tables, 0.0
    in_run = False  # whether the clique before left its message in `sums`, and not as a logarithm
    for i in range(end - 1, first - 1, -1):
        scores, at, states = work.scores[i - first], cliques.table_start[i], cliques.states[i]
        if at == SHARED:
            highest, total = -np.inf, 0.0
            for label in range(k):
                highest = max(highest, scores[label])
            for label in range(k):
                scores[label] = np.exp(scores[label] - highest) * (
                    sums[i + 1, label] if in_run else 1
                )
                total += scores[label]
            for label in range(k):
                scores[label] *= 1 / total
            log_z += highest + sweep.top + np.log(total)
            _multiply(scores, sweep.factors, sums[i])
            in_run = cliques.parent[i] == i - 1 and cliques.table_start[i - 1] == SHARED
            if in_run:
                continue
            for state in range(k):
                message[state] = np.log(sums[i, state])
        else:
            for state in range(states):
                message[state] = _soften(scores, tables, at + state, states)
        if cliques.parent[i] < 0:
            log_z += message[0]
        else:
            pass_up(cliques, first, i, message, work)
    return log_z


@tiny
def _soften(scores: Floats, tables: Floats, start: int, stride: int) -> float:
    """Replace a column of a table by the softmax of column + scores; returns their log-sum-exp."""
    highest, total = -np.inf, 0.0
    for label in range(len(scores)):
        highest = max(highest, tables[start + label * stride] + scores[label])
    for label in range(len(scores)):
        entry = start + label * stride
        tables[entry] = np.exp(tables[entry] + scores[label] - highest)
        total += tables[entry]
    for label in range(len(scores)):
        tables[start + label * stride] /= total
    return float(highest + np.log(total))


@tiny
def separator_marginal(
    cliques: Cliques, i: int, tables: Floats, marginals: Floats, out: Floats
) -> None:
    """The distribution of clique i's separator, from its parent's table and node marginal."""
    k, parent = cliques.n_labels, cliques.parent[i]
    if parent < 0:
        out[0] = 1.0
    elif cliques.states[i] == k:
        for state in range(k):
            out[state] = marginals[parent, state]
    else:
        for state in range(cliques.states[i]):
            out[state] = 0.0
        for entry in range(k * cliques.states[parent]):
            state = cliques.projections[cliques.projection[i] + entry]
            out[state] += tables[cliques.table_start[parent] + entry]


@hot
def _distribute(cliques: Cliques, first: int, end: int, share: float, sweep: _Pass) -> None:
    """Turn conditionals into marginals, and add `share` of the shared tables' to their `pairs`."""
    work, marginals = sweep.work, sweep.marginals
    k, given, tables = cliques.n_labels, work.message, work.tables
    for i in range(first, end):
        separator_marginal(cliques, i, tables, marginals, given)
        at, states = cliques.table_start[i], np.uint64(cliques.states[i])
        if at == SHARED:
            scores, marginal = work.scores[i - first], marginals[i]
            for state in range(k):
                given[state] /= marginal[state]
            _multiply(given, sweep.transposed, marginal)
            for label in range(k):
                marginal[label] *= scores[label]
                add_scaled(sweep.pairs, label * k, share * scores[label], given, 0, k)
            continue
        for label in range(k):
            row, total = np.uint64(at) + np.uint64(label) * states, 0.0
            for state in range(states):
                tables[row + state] *= given[state]
                total += tables[row + state]
            marginals[i, label] = total


@hot
def _add_features(cliques: Cliques, first: int, end: int, share: float, sweep: _Pass) -> None:
    work, marginals, total = sweep.work, sweep.marginals, sweep.features
    k, nodes, edges, pair = cliques.n_labels, cliques.features, cliques.edge_features, work.message
    for i in range(first, end):
        marginal = marginals[i]
        for at in range(nodes.start[i], nodes.start[i + 1]):
            add_scaled(total, nodes.column[at] * k, share * nodes.value[at], marginal, 0, k)
        if cliques.table_start[i] == SHARED:
            continue
        for edge in range(cliques.edge_start[i], cliques.edge_start[i + 1]):
            for both in range(k * k):
                pair[both] = 0.0
            for entry in range(k * cliques.states[i]):
                both = cliques.projections[cliques.edge_projection[edge] + entry]
                pair[both] += work.tables[cliques.table_start[i] + entry]
            for at in range(edges.start[edge], edges.start[edge + 1]):
                block = cliques.edge_offset + edges.column[at] * k * k
                add_scaled(total, block, share * edges.value[at], pair, 0, k * k)
