"""Values neighbourhood evidence by listing every neighbourhood with every choice of roles."""

import itertools
import math
from dataclasses import replace

import networkx as nx
import numpy as np

from support import random_root
from treegames.core.arrays import as_tree
from treegames.proofs.evidence import (
    CHILDLESS,
    CHILDLESS_CHILD,
    LEAF,
    MEMBER,
    PARENT,
    Partition,
    RolePrices,
)
from treegames.proofs.grid import Grid

from .slow_pricing import link, price


def with_roles(problem, evidence, rng, size=0.1):
    """Role prices that are single-precision numbers, and a third of them zero."""

    def sparse(values):
        return (values * (rng.random(values.shape) < 0.67)).astype(np.float32).astype(float)

    shape = (2, *evidence.shift.shape)
    use, shift = rng.normal(0, size, shape[:3]), rng.normal(0, size, shape)
    prices = map(sparse, (use, rng.uniform(-2 * size, 2 * size, shape[:3]), shift))
    roles = RolePrices(random_root(problem.n_players, rng), *prices)
    return replace(evidence, roles=roles, curvature=np.empty(0), shift=np.empty(0))


def with_limit_prices(problem, evidence, rng, size=0.05):
    signs = [
        rng.choice([sign for sign, side in ((-1, low), (1, high)) if side is not None])
        for _, low, high in problem.trees.limits
    ]
    return replace(evidence, limits=size * rng.random(len(signs)) * signs)


def families(n, i, root):
    """Every neighbourhood of player i, as a dict from each member to its role."""
    others, root = [j for j in range(n) if j != i], np.broadcast_to(root, n)[i]
    for roles in itertools.product([None, "parent", "child", "childless"], repeat=n - 1):
        family = {j: role for j, role in zip(others, roles, strict=True) if role}
        has_its_parent = roles.count("parent") == (i != root)
        if family and has_its_parent and family.get(root, "parent") == "parent":
            yield family


def answer(question, family, n):
    kind, j = divmod(question, n)
    return {
        MEMBER: j in family,
        PARENT: family.get(j) == "parent",
        CHILDLESS_CHILD: family.get(j) == "childless",
        CHILDLESS: list(family.values()) == ["parent"],
    }[kind]


def with_rooted_partitions(classes, evidence, rng, depth=4, denominator=2**24 - 1):
    """Ask random questions, even pointless ones. A depth of None gives each family its own leaf."""
    n, partitions = len(classes.counts), []

    def split(i, held, left):
        questions = [*range(CHILDLESS * n), *[CHILDLESS * n + i] * n]
        if depth is None:
            questions = [q for q in questions if len({answer(q, own, n) for own in held}) > 1]
        if left == 0 or not questions:
            family = held[rng.integers(len(held))] if held else {}
            return [LEAF], [price(classes, evidence, i, family)[1]]
        asked = int(rng.choice(questions))
        yes, no = (
            split(i, [own for own in held if answer(asked, own, n) == side], left and left - 1)
            for side in (True, False)
        )
        return [asked, *yes[0], *no[0]], yes[1] + no[1]

    for i in range(n):
        splits, alphas = split(i, list(families(n, i, evidence.roles.root)), depth)
        grid = Grid(classes.grid.costs, classes.counts[[i]], classes.grid.shared_slack)
        numerators = np.array([grid.rounded(alpha, denominator) for alpha in alphas])
        partitions.append(Partition(np.array(splits), numerators, denominator))
    return replace(evidence, partitions=tuple(partitions))


def dual_value(classes, evidence, i, family, alpha):
    """What one α proves of a family's price, without the cuts."""
    problem, data = classes.problem, classes.problem.data
    k, rows = classes.counts, classes.rows
    pull = np.zeros((k[i], len(rows)))
    for at, observed in enumerate(data.actions[rows, i]):
        if observed >= 0:
            pull[:, at] = np.insert(-alpha[:, at], observed, alpha[:, at].sum())
    value = alpha.sum() - (pull * data.bias[rows, i, : k[i]].T).sum() / problem.margin
    value -= np.square(pull @ data.node_features[rows, i]).sum() / 2
    for j in family:
        use, kappa, shift = link(problem, evidence, i, j, family)
        plays = data.actions[rows, j] == np.arange(k[j])[:, np.newaxis]
        table = np.einsum("ac,bc,cf->abf", pull, plays, data.edge_features[rows])
        effects = np.broadcast_to(table.mean(axis=1, keepdims=True), table.shape)
        rest, mu = table - effects - shift, {}
        for a, b in problem.attraction_pairs(i, j) * 4:
            change = np.eye(k[i])[a] - np.eye(k[i])[b]
            step = np.maximum(
                -np.einsum("a,b,abf->f", change, change, rest) / 4, -mu.get((a, b), 0)
            )
            mu[a, b] = mu.get((a, b), 0) + step
            rest = rest + np.einsum("a,b,f->abf", change, change, step)
        value += evidence.edge[i, j] + use - np.square(effects).sum() / 4
        value -= np.square(rest).sum() / (4 * (0.5 + kappa))
    return value


def leaf_of(splits, family, n):
    """The number of the family's leaf, and the members that the splits above it are sure of."""
    at, sure = 0, set()
    while (question := splits[at]) != LEAF:
        at += 1
        if answer(question, family, n):
            sure |= {question % n} if question < CHILDLESS * n else set()
            continue
        unfinished = 1
        while unfinished:
            unfinished += -1 if splits[at] == LEAF else 1
            at += 1
    return splits[:at].count(LEAF), sure


def rooted_bound(classes, evidence, is_primal=False):
    """The bound of the evidence; if `is_primal`, that of its multipliers with exact pricing."""
    problem, cuts, prices = classes.problem, evidence.cuts, evidence.cut_prices
    n, rules, total = problem.n_players, problem.trees, -prices @ (cuts.sum(axis=1) - 1)
    required = nx.to_numpy_array(nx.compose(nx.empty_graph(n), nx.Graph(rules.required))) > 0
    full = required.sum(axis=1) == rules.caps
    allowed = rules.allowed & (required | ~(full | full[:, np.newaxis]))
    for i, partition in enumerate(evidence.partitions):
        least, needed = math.inf, set(np.flatnonzero(required[i]))
        for family in families(n, i, evidence.roles.root):
            members = list(family)
            if len(family) > rules.caps[i] or needed - {*family} or not allowed[i, members].all():
                continue
            leaf, sure = leaf_of(partition.splits.tolist(), family, n)
            alpha = classes.grid.alpha(partition.numerators[leaf], partition.denominator)
            is_charged = cuts[:, list(sure | needed)].any(axis=1) & ~cuts[:, i]
            value = ((cuts[:, members].sum(axis=1) - 1) * is_charged) @ prices
            value += dual_value(classes, evidence, i, family, alpha)
            least = min(least, price(classes, evidence, i, family)[0] if is_primal else value)
        total += least
    weights = evidence.edge + evidence.edge.T - (cuts.T * prices) @ cuts
    for limit, y in zip(rules.limits, evidence.limits, strict=True):
        weights = weights - y * limit.weights
        total -= y * (limit.at_most if y > 0 else limit.at_least)
    codes = itertools.product(range(n), repeat=n - 2)
    heaviest = max(
        sum(weights[edge] for edge in tree)
        for tree in (as_tree(nx.from_prufer_sequence(code).edges) for code in codes)
        if all(allowed[edge] for edge in tree) and set(rules.required) <= set(tree)
    )
    return (total - heaviest) * problem.margin**2
