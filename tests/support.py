"""What many tests share: reference cases, random problems and an independent solver."""

import itertools
import json
import os
from dataclasses import replace
from pathlib import Path

import clarabel
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from treegames import Context, EdgeRules, InputError, Observations, Problem, Roster
from treegames.core.arrays import as_tree
from treegames.core.rules import EdgeLimit
from treegames.decomposition.parameters import SolverParameters

_OPTIMA = json.loads(Path(__file__).with_name("optima.json").read_text())
SMALL = {case["name"]: case for case in _OPTIMA["small"]}
REAL = {case["name"]: case for case in _OPTIMA["real"]}
_STARTED_IN = Path.cwd()  # tests change folders


def data_file(relative):
    """A third-party file under TREEGAMES_DATA; the test is skipped if that is unset."""
    if not os.environ.get("TREEGAMES_DATA"):
        pytest.skip("TREEGAMES_DATA is unset")
    return (_STARTED_IN / os.environ["TREEGAMES_DATA"]).resolve() / relative


def observations(actions, counts=None, names=None, **others):
    """Players p0, p1, … with the strategies 0, 1, …"""
    actions = np.asarray(actions)
    counts = [2] * actions.shape[1] if counts is None else counts
    names = names or [f"p{i}" for i in range(len(counts))]
    return Observations(Roster(names, map(range, counts)), actions, **others)


def spectrum_votes(players, rows, strategies):
    """Noisy positions on one dimension, cut into equally frequent strategies."""
    rng = np.random.default_rng(0)
    z = rng.normal(size=(rows, 1)) * rng.normal(size=players) + rng.normal(size=(rows, 1)) / 2
    z += rng.normal(size=z.shape) / 2
    actions = np.digitize(z, np.quantile(z, np.arange(1, strategies) / strategies))
    return observations(actions, [strategies] * players)


def small_problem(name, **settings):
    case = SMALL[name]
    scale = np.array(case["node_scale"])[..., None] if "node_scale" in case else None
    context = Context(node_features=scale, bias=case.get("bias"))
    data = observations(case["actions"], case["strategies"], context=context)
    return Problem(data, **{"C": case["C"], "attractive": "attractive" in case} | settings)


def real_problem(name, **settings):
    case = REAL[name]
    header, *rows = data_file(f"reference/{case['file']}").read_text().splitlines()
    n = case["first_columns"]
    actions = np.loadtxt(rows, delimiter=",", dtype=int)[:, :n]
    return Problem(observations(actions, names=header.split(",")[:n]), **{"C": 10} | settings)


def two_parties(players, rows=60, seed=0, **settings):
    rng = np.random.default_rng(seed)
    lines = rng.random((rows, 2))[:, np.arange(players) % 2] < 0.5
    return Problem(observations(lines ^ (rng.random((rows, players)) < 0.15)), **settings)


def path_tree(n):
    return tuple((i, i + 1) for i in range(n - 1))


def allowed_trees(problem):
    """Every spanning tree that keeps the problem's rules, by Prüfer sequence."""
    n = problem.n_players
    codes = itertools.product(range(n), repeat=n - 2)
    trees = (as_tree(nx.from_prufer_sequence(code).edges) for code in codes)
    return [tree for tree in trees if problem.trees.flaw(tree) is None]


def random_problem(seed, players=None, rules=False, **settings):
    """A small problem that mixes the variants at random. With `rules`, some tree keeps them."""
    rng = np.random.default_rng(seed)

    def sometimes(chance=0.3):
        return rng.random() < chance

    n, rows = players or int(rng.integers(3, 6)), int(rng.integers(4, 20))
    counts = rng.integers(2, 4, n) if sometimes(0.5) else np.full(n, 2)
    mood = rng.integers(0, 3, (rows, 1))
    actions = np.where(rng.random((rows, n)) < 0.6, mood, rng.integers(0, 3, (rows, n))) % counts
    if sometimes(0.2):  # a constant player, who may have no choice at all
        actions[:, 0], counts[0] = 0, rng.integers(1, 3)
    if sometimes(0.2):  # twins
        actions[:, -1], counts[-1] = actions[:, -2], counts[-2]
    if sometimes():
        actions[1:][rng.random((rows - 1, n)) < 0.2] = -1
    context = Context(
        node_features=rng.normal(size=(rows, n, rng.integers(1, 3))) if sometimes() else None,
        edge_features=rng.random((rows, rng.integers(1, 3))) if sometimes(0.2) else None,
        bias=rng.normal(0, 0.3, (rows, n, counts.max())) if sometimes(0.2) else None,
    )
    weights = rng.integers(1, 5, rows) / 2 if sometimes() else None
    data = observations(actions, counts, weights=weights, context=context)
    drawn = {
        "C": float(rng.choice([1, 10, 10, 100])),
        "margin": 0.5 if sometimes(0.2) else None,
        "slack": "shared" if sometimes(0.15) else "row",
        "attractive": sometimes(),
    }
    while rules:
        pairs = list(itertools.combinations(data.players, 2))
        drawn["rules"] = EdgeRules(
            required=[pair for pair in pairs if sometimes(0.07)],
            forbidden=[pair for pair in pairs if sometimes(0.1)],
            candidates=[pair for pair in pairs if sometimes(0.8)] if sometimes() else None,
            max_degree=int(rng.integers(2, 4)) if sometimes(0.5) else None,
        )
        try:
            rules = not allowed_trees(Problem(data, **drawn))
        except InputError:
            continue
    return Problem(data, **drawn | settings)


def random_root(n, rng):
    """One root, or as often one of two for each player."""
    first, second = rng.choice(n, 2, replace=False).tolist()
    roots = np.where(rng.random(n) < 0.5, first, second)
    roots[[first, second]] = first, second
    return tuple(roots.tolist()) if rng.random() < 0.5 else first


def with_side_constraints(problem, seed):
    """The problem with random degree caps and limits on edges, which some allowed tree meets."""
    rng, players = np.random.default_rng([seed, 1]), problem.data.players
    trees = allowed_trees(problem)
    tree, limits = trees[rng.integers(len(trees))], []
    degrees = np.bincount(np.ravel(tree))
    caps = {name: int(degrees[i]) for i, name in enumerate(players) if rng.random() < 0.3}
    for _ in range(rng.integers(not caps, 3)):
        pairs = itertools.combinations(range(len(players)), 2)
        weights = {pair: int(rng.choice([1, 1, 1, 2, -1])) for pair in pairs if rng.random() < 0.5}
        total = sum(weights.get(edge, 0) for edge in tree)
        sides = [(total, None), (None, total), (total, total), (total - 1, total)][rng.integers(4)]
        named = {(players[i], players[j]): weight for (i, j), weight in weights.items()}
        limits.append(EdgeLimit(named, *sides))
    return replace(problem, rules=replace(problem.rules, degrees=caps, limits=limits))


def tuned(**changes):
    """Solver parameters with some changed, as in `tuned(search__node_bytes=0)`."""

    def changed(record, name, *rest, value):
        inner = changed(getattr(record, name), *rest, value=value) if rest else value
        return replace(record, **{name: inner})

    parameters = SolverParameters()
    for path, value in changes.items():
        parameters = changed(parameters, *path.split("__"), value=value)
    return parameters


def clarabel_value(problem, tree, player=None):
    """F(tree) from a literal QP that shares no code with the package.

    With `player`, the local score g_player on that player's edges in `tree`.
    """
    data, n, e = problem.data, problem.n_players, problem.margin
    k, u, v, b = data.roster.counts, data.node_features, data.edge_features, data.bias
    owners = range(n) if player is None else [player]
    tree = [edge for edge in tree if player is None or player in edge]
    ridge, cost, lines, limits = [], [], [], []

    def variables(shape, weight=0.0, price=0.0):
        size = int(np.prod(shape))
        ridge.extend([weight] * size)
        cost.extend([price] * size)
        return np.arange(len(ridge) - size, len(ridge)).reshape(shape)

    def at_most(limit, *terms):
        lines.append([pair for index, by in terms for pair in np.broadcast(index, by)])
        limits.append(limit)

    node = {i: variables((k[i], u.shape[2]), 1.0) for i in owners}
    edge = {}
    for i, j in tree:
        table = variables((k[i], k[j], v.shape[1]), 2.0 if player is None else 1.0)
        edge[i, j], edge[j, i] = table, table.transpose(1, 0, 2)
        if problem.attractive and data.strategies[i] == data.strategies[j]:
            for s, t in itertools.combinations(range(k[i]), 2):
                for f in range(v.shape[1]):
                    at_most(0.0, (table[[s, t], [s, t], f], -1.0), (table[[s, t], [t, s], f], 1.0))
    total = data.weights[(data.actions >= 0).any(axis=1)].sum()
    for i in owners:
        shared = variables((), price=problem.C / (n * e))
        at_most(0.0, (shared, -1.0))
        for m, y in enumerate(data.actions):
            if y[i] < 0 or data.weights[m] == 0:
                continue
            price = problem.C / (n * e) * data.weights[m] / total
            slack = shared if problem.slack == "shared" else variables((), price=price)
            for a in range(k[i]):
                terms = [(slack, -1.0), (node[i][a], u[m, i]), (node[i][y[i]], -u[m, i])]
                for j in (j for j in range(n) if (i, j) in edge and y[j] >= 0):
                    terms += [(edge[i, j][a, y[j]], v[m]), (edge[i, j][y[i], y[j]], -v[m])]
                at_most((b[m, i, y[i]] - b[m, i, a]) / e - (a != y[i]), *terms)

    at, index, by = zip(*((r, *term) for r, line in enumerate(lines) for term in line), strict=True)
    options = clarabel.DefaultSettings()
    options.verbose = False
    options.tol_gap_abs = options.tol_gap_rel = options.tol_feas = 1e-11
    solution = clarabel.DefaultSolver(
        sparse.diags(ridge, format="csc"),
        np.array(cost),
        sparse.csc_matrix((by, (at, index)), shape=(len(lines), len(ridge))),
        np.array(limits),
        [clarabel.NonnegativeConeT(len(lines))],
        options,
    ).solve()
    assert "Solved" in str(solution.status)
    return solution.obj_val * e**2


def roll_calls(players, rows):
    """Votes from a noisy spatial model, in which rows repeat and many trees nearly tie."""
    rng = np.random.default_rng([0, players, rows])
    ideal_points = rng.normal(size=(players, 2)) * (1.0, 0.5)
    leaning = rng.normal(size=(rows, 2)) @ ideal_points.T + rng.normal(0, 0.5, (rows, 1))
    votes = leaning + rng.normal(0, 0.3, leaning.shape) > 0
    return Observations(Roster([f"p{i}" for i in range(players)], [(0, 1)] * players), votes)


def quick_and_slow(quick, slow):
    """Values for `parametrize`, of which the second lot runs only in `make test-slow`."""
    return [*quick, *(pytest.param(value, marks=pytest.mark.slow) for value in slow)]
