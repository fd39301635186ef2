"""Builds neighbourhood evidence for any multipliers, with one literal QP a leaf."""

import itertools
from dataclasses import replace

import clarabel
import numpy as np
from scipy import sparse
from scipy.linalg import block_diag

from treegames.decomposition.fitting.encoding import Encoding
from treegames.proofs.evidence import LEAF, NeighbourhoodEvidence, Partition
from treegames.proofs.grid import Grid
from treegames.proofs.replay.sums import RowClasses


def classes_of(problem):
    return RowClasses(problem, Encoding(problem).row_classes().tolist())


def random_multipliers(problem, rng, size=0.2):
    """Evidence without partitions. Entries that must not be read are noise too."""
    n, k = problem.n_players, problem.data.roster.counts.max()
    features = problem.data.edge_features.shape[1]
    cuts = rng.random((3, n)) < 0.5
    cuts[range(3), rng.integers(n, size=3)] = True
    return NeighbourhoodEvidence(
        edge=rng.normal(size, size, (n, n)),
        curvature=rng.uniform(-2 * size, 2 * size, (n, n)),
        shift=rng.normal(0, size, (n, n, k - 1, k - 1, features)),
        cuts=cuts,
        cut_prices=rng.random(3) * size,
        partitions=(),
    )


def link(problem, evidence, i, j, neighbours):
    """The τ, κ and full λ that i pays for j. With roles, `neighbours` maps each to its own."""
    if (roles := evidence.roles) is None:
        ends = min(i, j), max(i, j)
        use, kappa, table = 0, evidence.curvature[ends], evidence.shift[ends]
    else:
        is_child = neighbours[j] == "parent"
        ends = (i, j) if is_child else (j, i)
        label = int(len(neighbours) == 1 if is_child else neighbours[j] == "childless")
        if np.ndim(roles.root) and roles.root[i] != roles.root[j]:
            ends, label = (min(i, j), max(i, j)), 0
        use, kappa, table = (own[label][ends] for own in (roles.use, roles.curvature, roles.shift))
    rows, columns = problem.data.roster.counts[list(ends)] - 1
    table = table[:rows, :columns]
    table = np.concatenate([table, -table.sum(axis=0, keepdims=True)], axis=0)
    table = np.concatenate([table, -table.sum(axis=1, keepdims=True)], axis=1)
    return (use, kappa, table) if ends[0] == i else (-use, -kappa, -table.transpose(1, 0, 2))


def price(classes, evidence, i, neighbours):
    """g_i(S) with its cuts' charge, and the α that proves it, as deviations × classes."""
    problem, costs = classes.problem, classes.grid.costs
    data, k = problem.data, problem.data.roster.counts
    u, v, bias = data.node_features[:, i], data.edge_features, data.bias[:, i] / problem.margin
    ridge, linear = [np.eye(k[i] * u.shape[1])], [np.zeros(k[i] * u.shape[1])]
    links = {j: link(problem, evidence, i, j, neighbours) for j in neighbours}
    neighbours = list(neighbours)
    for j, (_, kappa, shift) in links.items():
        own, other = (np.eye(count) - 1 / count for count in k[[i, j]])
        interaction = np.kron(np.kron(own, other), np.eye(v.shape[1]))
        ridge.append(2 * (np.eye(len(interaction)) + (kappa - 0.5) * interaction))
        linear.append(shift.ravel())
    linear.append(costs[:1] if problem.slack == "shared" else costs)
    ridge.append(np.zeros((len(linear[-1]),) * 2))
    starts = np.cumsum([0, *map(len, linear)])

    lines, limits, places = [], [], []
    for at, row in enumerate(classes.rows):
        y = data.actions[row]
        for deviation, a in enumerate(a for a in range(k[i]) if y[i] not in (a, -1)):
            change = np.eye(k[i])[a] - np.eye(k[i])[y[i]]
            parts = [np.kron(change, u[row])]
            parts += [np.kron(np.kron(change, np.arange(k[j]) == y[j]), v[row]) for j in neighbours]
            parts.append(-1.0 * (np.arange(len(linear[-1])) == at % len(linear[-1])))
            lines.append(np.concatenate(parts))
            limits.append(bias[row, y[i]] - bias[row, a] - 1)
            places.append((deviation, at))
    lines.extend(-np.eye(starts[-1])[starts[-2] :])
    for start, j in zip(starts[1:], neighbours, strict=False):
        for (a, b), feature in itertools.product(problem.attraction_pairs(i, j), np.eye(len(v.T))):
            change = np.eye(k[i])[a] - np.eye(k[i])[b]
            entries = -np.kron(np.kron(change, change), feature)
            lines.append(np.pad(entries, (start, starts[-1] - start - len(entries))))

    options = clarabel.DefaultSettings()
    options.verbose = False
    options.tol_gap_abs = options.tol_gap_rel = options.tol_feas = 1e-10
    solution = clarabel.DefaultSolver(
        sparse.csc_matrix(np.triu(block_diag(*ridge))),
        np.concatenate(linear),
        sparse.csc_matrix(np.array(lines)),
        np.pad(limits, (0, len(lines) - len(limits))),
        [clarabel.NonnegativeConeT(len(lines))],
        options,
    ).solve()
    alpha = np.zeros((k[i] - 1, len(costs)))
    for place, multiplier in zip(places, solution.z, strict=False):
        alpha[place] = multiplier
    charges = (evidence.cuts[:, neighbours].sum(axis=1) - 1).clip(0) * ~evidence.cuts[:, i]
    value = solution.obj_val + evidence.edge[i, neighbours].sum() + charges @ evidence.cut_prices
    return value + sum(use for use, _, _ in links.values()), alpha


def with_partitions(classes, evidence, rng, chance=1.0, denominator=2**24 - 1):
    """Split on each further player with this chance; at 1, every leaf is one neighbourhood."""
    n, partitions = len(classes.counts), []

    def split(i, inside, rest):
        if not rest or rng.random() >= chance:
            return [LEAF], [price(classes, evidence, i, sorted(inside))[1]]
        with_it, without = split(i, [*inside, rest[0]], rest[1:]), split(i, inside, rest[1:])
        return [rest[0], *with_it[0], *without[0]], with_it[1] + without[1]

    for i in range(n):
        splits, alphas = split(i, [], [j for j in rng.permutation(n).tolist() if j != i])
        grid = Grid(classes.grid.costs, classes.counts[[i]], classes.grid.shared_slack)
        numerators = np.array([grid.rounded(alpha, denominator) for alpha in alphas])
        narrowest = np.min_scalar_type(denominator)
        partitions.append(Partition(np.array(splits), numerators.astype(narrowest), denominator))
    return replace(evidence, partitions=tuple(partitions))
