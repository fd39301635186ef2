"""Checks a treegames result or separation in exact arithmetic, with nothing installed.

    python check.py INSTANCE.json ANSWER.json [CERTIFICATE] [--json]

It exits with 0 if a result's tree, objective, bounds, gap and status are all true, or if a
separation's yes or no is. It exits with 1 if a claim is false or not proved, and with 2 if a file
is not of its kind. A no needs its certificate, as does a bound that the result's own multipliers do
not reach. Of a changed Pyomo model's result it checks only the game and the bound on all trees.
The manual's page on file formats explains the certificates, and the bounds in them.

Every double counts as the binary fraction that it is. Bounds are in margin-1 units, as whole
multiples of 1/ONE, and each division rounds so as to lower them. A *table* is a list, over a
player's strategies, of lists over another's, for one edge feature.
"""

import decimal
import gzip
import hashlib
import io
import json
import math
import struct
import sys
import zlib
from array import array
from base64 import b64decode
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import combinations, compress, product
from operator import mul
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

ONE = 2**256
IN, OUT, ABSENT, LEAF = 1, -1, -1, -1
END, BARE, PERSPECTIVE, NEIGHBOURHOOD, ROOTED, WITH_LIMITS, WITH_ROOTS = -1, 0, 1, 2, 3, 4, 8
MEMBER, PARENT, CHILDLESS_CHILD, CHILDLESS = range(4)
VERSIONS = {
    "instance": [1],
    "result": [1, 2, 3],
    "certificate": [2, 3],
    "separation": [1],
    "separation-certificate": [1],
}
ANSWERS = {"result": "certificate", "separation": "separation-certificate"}  # and their proofs
RULES = {"required", "forbidden", "candidates", "max_degree", "degrees", "limits"}
STATUSES = ("optimal", "feasible", "time_limit", "interrupted")
MOST_ENTRIES = 2**26
UNREADABLE = (EOFError, OSError, RecursionError, struct.error, zlib.error)
FLAWS = (*UNREADABLE, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)

Edge = tuple[int, int]
State = dict[Edge, int]  # the edges i < j that are IN or OUT; the others are free
Table = list[list[int]]
Sums = tuple[int, list[list[Table]]]  # Σ α·r − ½‖w_i‖², and tables by other player and feature
Bound = int | float  # infinite where there is no tree
Evidence = tuple[Bound, dict[Edge, int]]  # the bound without edges, and what each edge takes off it


def require(holds: object, flaw: str) -> None:
    if not holds:
        raise ValueError(flaw)


def typed(value: Any, *types: type) -> Any:
    require(type(value) in types, f"{json.dumps(value):.40} is not of the type that belongs there")
    return value


def number(value: Any) -> Fraction:
    return Fraction(float(typed(value, int, float)))


def flat(nested: Any) -> list[Any]:
    return [x for part in nested for x in flat(part)] if isinstance(nested, list) else [nested]


def chunks(values: Sequence[Any], count: int) -> list[Any]:
    size = len(values) // max(count, 1)
    return [values[at * size : (at + 1) * size] for at in range(count)]


def unpack(stored: Any) -> tuple[list[int], list[Any]]:
    """The shape and the entries of an instance's array."""
    if isinstance(stored, list):
        return [len(stored), *(unpack(stored[0])[0] if stored else [])], flat(stored)
    if not isinstance(stored, dict):
        return [], [stored]
    layout = f"<{math.prod(stored['shape'])}{'h' if stored['dtype'] == '<i2' else 'd'}"
    content = zlib.decompressobj().decompress(b64decode(stored["zlib_base64"]), 8 * MOST_ENTRIES)
    return stored["shape"], list(struct.unpack(layout, content))


def dot(left: Iterable[Any], right: Iterable[Any]) -> Any:
    return sum(map(mul, left, right))


def whole(multiplier: float) -> int:
    require(abs(multiplier) < 1e60, "a multiplier is too large or not finite")
    return int(multiplier * ONE)


def listed_prices(lines: Any, count: int) -> list[int]:
    prices = dict.fromkeys(range(count), 0)
    for at, price in lines:
        prices[at] += whole(typed(price, int, float))
    return list(prices.values())


class Problem:
    """The instance's rows under the answer's settings. Features are whole multiples of 1/scale."""

    def __init__(self, instance: Any, settings: Any) -> None:
        self.settings, self.players = settings, typed(instance["players"], list)
        self.strategies, self.counts = instance["strategies"], [*map(len, instance["strategies"])]
        self.n = n = len(self.players)
        arrays = {"actions": unpack(instance["actions"])}
        rows, context = arrays["actions"][0][0], instance.get("context", {})
        arrays["weights"] = unpack(instance.get("weights") or [1] * rows)
        no_bias = [0] * n * max(self.counts)
        defaults = {"node_features": [1] * n, "edge_features": [1], "bias": no_bias}
        arrays |= {name: unpack(context[name]) for name in defaults if context.get(name)}
        shapes = {name: shape for name, (shape, _) in arrays.items()}
        digest = hashlib.sha256(json.dumps([self.players, self.strategies, shapes]).encode())
        for _, values in arrays.values():
            doubles = (typed(value, int, float) + 0.0 for value in values)
            digest.update(struct.pack(f"<{len(values)}d", *doubles))
        self.checksum = f"sha256:{digest.hexdigest()}"

        self.margin, self.attractive = number(settings["margin"]), settings["attractive"]
        typed(self.attractive, bool)
        given = [arrays[key][1] if key in arrays else row * rows for key, row in defaults.items()]
        exact = {value: number(value) for values in given for value in set(values)}
        self.scale = max(value.denominator for value in (self.margin, *exact.values()))
        scaled = {value: int(fraction * self.scale) for value, fraction in exact.items()}
        u, self.v, bias = (chunks([scaled[value] for value in values], rows) for values in given)
        self.u, self.bias = ([chunks(row, n) for row in part] for part in (u, bias))
        self.y = chunks([typed(action, int) for action in arrays["actions"][1]], rows)
        self.weights = list(map(number, arrays["weights"][1]))
        known = all(ABSENT <= a < k for y in self.y for a, k in zip(y, self.counts, strict=True))
        require(known and min(*self.weights, self.margin) >= 0, "the data are out of range")
        self.used = [m for m in range(rows) if self.weights[m] > 0 and max(self.y[m]) != ABSENT]
        self.total_weight = sum(self.weights[m] for m in self.used)
        self.trees = Trees(self.players, settings["rules"])
        self.fixed = Game(self, instance["fixed_game"]) if instance.get("fixed_game") else None

    def attraction_pairs(self, i: int, j: int) -> list[Edge]:
        attracts = self.attractive and self.strategies[i] == self.strategies[j]
        return list(combinations(range(self.counts[i]), 2)) if attracts else []


class Learning(Problem):
    """The problem of a result, which also puts a cost on slack."""

    def __init__(self, instance: Any, settings: Any) -> None:
        super().__init__(instance, settings)
        self.C, self.shared = number(settings["C"]), settings["slack"] == "shared"
        is_known = len(settings) == 5 and settings["slack"] in ("row", "shared")
        require(is_known and min(self.C, self.margin) > 0, "a setting is unknown or out of range")


class Trees:
    """The spanning trees that the rules allow."""

    def __init__(self, players: list[str], rules: Any) -> None:
        require(rules.keys() <= RULES, "a rule is unknown")
        self.players, self.n = players, len(players)
        self.pairs = list(combinations(range(self.n), 2))
        self.empty = dict.fromkeys(self.pairs, OUT)
        self.caps, cap = [self.n - 1] * self.n, rules["max_degree"]
        for_all = [] if cap is None else [(name, cap) for name in players]
        for name, cap in [*for_all, *rules.get("degrees", {}).items()]:
            require(typed(cap, int) >= 1, "a degree cap is below 1")
            self.caps[players.index(name)] = min(cap, self.caps[players.index(name)])
        self.limits: list[tuple[dict[Edge, int], dict[int, int]]] = []  # sign·count ≤ sign·side
        for limit in rules.get("limits", []):
            weights = {self.edge([a, b]): typed(weight, int) for a, b, weight in limit["edges"]}
            require(len(weights) == len(limit["edges"]), "a limit lists an edge twice")
            given = {-1: limit["at_least"], 1: limit["at_most"]}
            sides = {sign: typed(side, int) for sign, side in given.items() if side is not None}
            self.limits.append((dict.fromkeys(self.pairs, 0) | weights, sides))
        candidates = self.pairs if rules["candidates"] is None else self.edges(rules["candidates"])
        barred = set(self.pairs) - set(candidates) | set(self.edges(rules["forbidden"]))
        required = dict.fromkeys(self.edges(rules["required"]), IN)
        is_possible = barred.isdisjoint(required) and sum(self.caps) >= 2 * (self.n - 1)
        self.root = dict.fromkeys(barred, OUT) | required if is_possible else self.empty

    def edge(self, names: Any) -> Edge:
        i, j = sorted(map(self.players.index, typed(names, list)))
        require(i != j, "an edge joins a player to itself")
        return i, j

    def edges(self, lines: Any) -> list[Edge]:
        return list(map(self.edge, typed(lines, list)))

    def decided(self, state: State, i: int, j: int, value: int) -> State:
        is_free = 0 <= i < j < self.n and (i, j) not in state
        require(is_free and value in (IN, OUT), "it decides an edge that is not free")
        return state | {(i, j): value}

    def within_rules(self, state: State) -> State:
        """The same allowed trees. A player at its degree cap loses its free edges."""
        degree = Counter(end for edge, value in state.items() if value == IN for end in edge)
        full = {player for player in degree if degree[player] == self.caps[player]}
        state = {edge: OUT for edge in self.pairs if not full.isdisjoint(edge)} | state
        is_out_of_reach = any(
            self.heaviest({edge: -sign * w for edge, w in weights.items()}, state) < -sign * side
            for weights, sides in self.limits
            for sign, side in sides.items()
        )
        is_over = any(degree[player] > self.caps[player] for player in degree)
        return self.empty if is_over or is_out_of_reach else state

    def forest(self, edges: Iterable[Edge]) -> tuple[list[Edge], list[int]]:
        """The edges that close no cycle when taken in turn, and each player's component."""
        part, chosen = list(range(self.n)), []
        for i, j in edges:
            if part[i] != part[j]:
                part = [part[i] if own == part[j] else own for own in part]
                chosen.append((i, j))
        return chosen, part

    def heaviest(self, gains: dict[Edge, int], state: State) -> Bound:
        """The weight of the heaviest spanning tree in a state, by Kruskal's algorithm."""
        required = [edge for edge, value in state.items() if value == IN]
        free = sorted((e for e in gains if e not in state), key=gains.__getitem__, reverse=True)
        tree, _ = self.forest(required + free)
        spans = len(tree) == self.n - 1 and tree[: len(required)] == required
        return sum(gains[edge] for edge in tree) if spans else -math.inf

    def priced(self, evidence: Evidence, prices: list[int]) -> Evidence:
        """The evidence with a multiplier y on each limit."""
        edgeless, gains = evidence
        for (weights, sides), price in compress(zip(self.limits, prices, strict=False), prices):
            sign = 1 if price > 0 else -1
            require(sign in sides, "a multiplier prices a side that its limit lacks")
            edgeless -= price * sides[sign]
            gains = {edge: gain - price * weights[edge] for edge, gain in gains.items()}
        return edgeless, gains

    def hold_any(self, state: State) -> bool:
        return self.heaviest(dict.fromkeys(self.pairs, 0), self.within_rules(state)) == 0

    def allow(self, tree: list[Edge]) -> bool:
        state = self.empty | dict.fromkeys(tree, IN)
        keeps_rules = self.root.items() <= state.items() and self.hold_any(state)
        return keeps_rules and len(tree) == self.n - 1


class Game:
    """Exact potentials, as lists over strategies and then over features."""

    def __init__(self, problem: Problem, saved: Any) -> None:
        self.problem, counts, texts = problem, problem.counts, saved.get("exact_potentials")
        same = (saved["players"], saved["strategies"]) == (problem.players, problem.strategies)
        require(same, "the game is for other players or strategies")

        def exact(table: Any, *shape: int) -> Any:
            if not shape:
                return Fraction(*map(int, table.split("/"))) if texts else number(table)
            is_bare = len(shape) == 1 and not isinstance(table, list)  # a single feature
            table = [table] if is_bare else typed(table, list)
            require(len(table) == shape[0], "the potentials do not fit the data")
            return [exact(part, *shape[1:]) for part in table]

        stored, width = texts or saved["potentials"], len(problem.u[0][0])
        self.nodes = [exact(own, k, width) for own, k in zip(stored["nodes"], counts, strict=True)]
        self.tree, self.edges = problem.trees.edges(saved["edges"]), {}
        for names, table in zip(saved["edges"], stored["edges"], strict=True):
            i, j = map(problem.players.index, names)
            table = exact(table, counts[i], counts[j], len(problem.v[0]))
            self.edges[i, j], self.edges[j, i] = table, [*map(list, zip(*table, strict=True))]

    def require_allowed(self) -> None:
        problem = self.problem
        require(problem.trees.allow(self.tree), "the edges are no allowed tree")
        for (i, j), table in self.edges.items():
            for (a, b), f in product(problem.attraction_pairs(i, j), range(len(problem.v[0]))):
                lead = table[a][a][f] + table[b][b][f] - table[a][b][f] - table[b][a][f]
                require(lead >= 0, f"{problem.players[i]}–{problem.players[j]} rewards opposing")

    def hinges(self, i: int) -> Iterator[tuple[int, Fraction]]:
        """Each row in which player i acts, and by how much its action misses the margin."""
        problem, tables = self.problem, {j: t for (own, j), t in self.edges.items() if own == i}
        for m, y in ((m, problem.y[m]) for m in problem.used if problem.y[m][i] != ABSENT):
            met = [(table, y[j]) for j, table in tables.items() if y[j] != ABSENT]
            paid = [
                (dot(self.nodes[i][a], problem.u[m][i]) + problem.bias[m][i][a]) / problem.scale
                + Fraction(sum(dot(table[a][b], problem.v[m]) for table, b in met), problem.scale)
                + problem.margin * (a != y[i])
                for a in range(problem.counts[i])
            ]
            yield m, max(paid) - paid[y[i]]


def objective(problem: Learning, game: Game) -> Fraction:
    value = Fraction(sum(x * x for x in flat([game.nodes, *game.edges.values()]))) / 2
    for i in range(problem.n):
        if problem.shared:
            loss = max((hinge for _, hinge in game.hinges(i)), default=Fraction(0))
        else:
            shares = (hinge * problem.weights[m] for m, hinge in game.hinges(i))
            loss = sum(shares, Fraction(0)) / problem.total_weight
        value += problem.C / problem.n * loss
    return value


def attract(table: Table, a: int, b: int, amount: int) -> None:
    for own, other, sign in ((a, a, 1), (b, b, 1), (a, b, -1), (b, a, -1)):
        table[own][other] += sign * amount


def cheapest_set(costs: dict[int, int], members: set[int], room: int) -> Bound:
    """The least cost of a set that holds the members, and from 1 to `room` players in all."""
    if not (costs and members <= costs.keys() and max(len(members), 1) <= room):
        return math.inf
    others = sorted(cost for j, cost in costs.items() if j not in members)[: room - len(members)]
    needed = sum(costs[j] for j in members) if members else others.pop(0)
    return needed + sum(cost for cost in others if cost < 0)


class Link(NamedTuple):
    """What a player pays for a neighbour in one role: δ + τ, ½ + κ, and λ for each feature."""

    price: int
    weight: int
    shifts: list[Table]


class Leaf(NamedTuple):
    """The sums of one α, and for each kind of split the players with either answer."""

    sums: Sums
    yes: list[set[int]]
    no: list[set[int]]


class Certificate:
    """Reads a certificate, and values the evidence of its nodes."""

    def __init__(self, problem: Learning, labels: Any, file: BinaryIO) -> None:
        self.problem, self.stream, start = problem, gzip.GzipFile(fileobj=file), file.tell()
        self.allowance = 2**14 + 4 * file.seek(0, io.SEEK_END)
        file.seek(start)
        self.leaves: dict[tuple[int, int], list[Sums]] = {}
        used = set(problem.used)
        members: dict[int, list[int]] = {}
        for m, label in zip(range(len(problem.y)), labels, strict=True):
            fits = typed(label, int) >= 0 if m in used else label == -1
            require(fits, "the classes do not fit the data")
            members.setdefault(label, []).append(m)
        classes = [members[label] for label in range(max(labels) + 1)]
        for part, rows in product((problem.y, problem.u, problem.v, problem.bias), classes):
            require(all(part[m] == part[rows[0]] for m in rows), "a class holds rows that differ")
        self.rows = [rows[0] for rows in classes]
        weights = [sum(problem.weights[m] for m in rows) for rows in classes]
        cost = problem.C / problem.n / problem.margin * ONE
        shares = (1 if problem.shared else weight / problem.total_weight for weight in weights)
        self.costs = [int(cost * share) for share in shares]
        self.plays = [
            [[problem.y[m][j] == b for m in self.rows] for b in range(count)]
            for j, count in enumerate(problem.counts)
        ]

    def spend(self, items: int) -> None:
        """A small file must not ask for much work, however well it is compressed."""
        self.allowance -= items
        require(self.allowance >= 0, "it lists more than a file of its size can hold")

    def array(self, codes: str, *expected: int | range) -> tuple[list[int], Sequence[Any]]:
        """The next array's shape and entries, given each axis's length or range of lengths."""
        layout = f"<cB{len(expected)}I"
        code, axes, *shape = struct.unpack(layout, self.stream.read(struct.calcsize(layout)))
        allowed = (want if isinstance(want, range) else [want] for want in expected)
        fits = all(got in want for want, got in zip(allowed, shape, strict=True))
        require(code.decode() in codes and axes == len(shape) and fits, "an array does not fit")
        require(math.prod(shape) <= MOST_ENTRIES, "an array is too large")
        entries = array(code.decode())
        entries.frombytes(self.stream.read(math.prod(shape) * entries.itemsize))
        require(len(entries) == math.prod(shape), "the file is damaged: it ends too soon")
        if sys.byteorder == "big":
            entries.byteswap()
        return shape, entries

    def integers(self, *shape: int | range) -> Sequence[int]:
        return self.array("BHIiq", *shape)[1]

    def multipliers(self, *shape: int) -> list[int]:
        return [whole(value) for value in self.array("fd", *shape)[1]]

    def prices(self, count: int) -> list[int]:
        values = self.array("fd", count)[1]
        require(min(values, default=0) >= 0, "a price π is negative")
        return [whole(value) for value in values]

    def denominator(self) -> int:
        (value,) = self.array("fd")[1]
        require(value >= 1 and value.is_integer(), f"{value} is no denominator")
        return int(value)

    def sums(self, i: int, numerators: Sequence[int], denominator: int) -> Sums:
        """What player i's α sums to. Its tables are in units of 1/(ONE × scale)."""
        problem, count = self.problem, self.problem.counts[i]
        lines, margin = chunks(numerators, count - 1), int(problem.margin * problem.scale)
        spent = [sum(line[c] for line in lines) for c in range(len(self.rows))]
        within = (sum(spent) if problem.shared else max(spent)) <= denominator
        require(within and min(numerators, default=0) >= 0, "α is negative or exceeds its cost")
        pull, linear = [[0] * len(self.rows) for _ in range(count)], 0
        for c, m in compress(enumerate(self.rows), spent):
            observed, bias = problem.y[m][i], problem.bias[m][i]
            require(observed != ABSENT, "an absent player has a multiplier")
            for a, line in zip((a for a in range(count) if a != observed), lines, strict=True):
                alpha = self.costs[c] * line[c] // denominator
                pull[a][c] -= alpha
                pull[observed][c] += alpha
                linear += alpha * (margin + bias[a] - bias[observed])
        node_features = list(zip(*(problem.u[m][i] for m in self.rows), strict=True))
        squares = sum(dot(own, u) ** 2 for own in pull for u in node_features)
        edge_features = zip(*(problem.v[m] for m in self.rows), strict=True)
        pulls = [[list(map(mul, own, v)) for own in pull] for v in edge_features]
        tables = [
            [[[sum(compress(own, rows)) for rows in plays] for own in by_own] for by_own in pulls]
            for plays in self.plays
        ]
        return linear // margin + -squares // (2 * ONE * problem.scale**2), tables

    def perspective(self) -> Evidence:
        """The value of the perspective evidence that comes next."""
        counts, denominator = self.problem.counts, self.denominator()
        numerators = self.integers(sum(counts) - len(counts), len(self.rows))
        (count, _), lines = self.array("fd", range(self.allowance + 1), 6)
        self.spend(count)
        prices = self.prices(len(counts))
        return self.perspective_of(numerators, denominator, chunks(lines, count), prices)

    def listed(self, multipliers: Any) -> Evidence:
        """The value of a result's own lines of multipliers, if each row is a class."""
        problem, size = self.problem, len(self.rows)
        classes = {m: c for c, m in enumerate(self.rows)}
        first = [sum(problem.counts[:i]) - i for i in range(problem.n + 1)]
        numerators, spent = [0] * first[-1] * size, Counter[Any]()
        for m, i, a, alpha in multipliers["hinge"]:
            is_real = 0 <= i < problem.n and 0 <= a < problem.counts[i] and a != problem.y[m][i]
            require(is_real, "a hinge multiplier belongs to no deviation")
            slack = i if problem.shared else (i, m)
            share = min(int(number(alpha) * ONE**2) // self.costs[classes[m]], ONE - spent[slack])
            numerators[(first[i] + a - (a > problem.y[m][i])) * size + classes[m]] += share
            spent[slack] += share  # doubles may pass the cost by a hair, which is cut off
        degree = listed_prices(multipliers["degree"], problem.n)
        require(min(degree) >= 0, "a price π is negative")
        evidence = self.perspective_of(numerators, ONE, multipliers["attraction"], degree)
        limit_prices = listed_prices(multipliers.get("limits", []), len(problem.trees.limits))
        return problem.trees.priced(evidence, limit_prices)

    def perspective_of(
        self, numerators: Sequence[int], denominator: int, attraction: list[Any], prices: list[int]
    ) -> Evidence:
        problem, size = self.problem, len(self.rows)
        edgeless, w = 0, []
        for i, count in enumerate(problem.counts):
            value, tables = self.sums(i, numerators[: (count - 1) * size], denominator)
            edgeless, numerators = edgeless + value, numerators[(count - 1) * size :]
            w.append(tables)
        for *place, mu in attraction:
            i, j, a, b, f = indices = list(map(int, place))
            is_real = indices == place and min(indices) >= 0 and i != j and mu >= 0
            require(is_real and (a, b) in problem.attraction_pairs(i, j), "μ fits no inequality")
            attract(w[i][j][f], a, b, whole(mu) * problem.scale)
        gains = {}
        for i, j in problem.trees.pairs:
            entries = product(*map(range, (len(w[i][j]), problem.counts[i], problem.counts[j])))
            squares = sum((w[i][j][f][a][b] + w[j][i][f][b][a]) ** 2 for f, a, b in entries)
            gains[i, j] = -(-squares // (4 * ONE * problem.scale**2)) - prices[i] - prices[j]
        return edgeless - dot(problem.trees.caps, prices), gains

    def neighbourhoods(self, state: State, is_rooted: bool, has_roots: bool) -> Evidence:
        """Like `perspective`."""
        n = self.problem.n
        delta = chunks(self.multipliers(n, n), n)
        roots = (
            [*(self.integers(n) if has_roots else [self.integers()[0]] * n)] if is_rooted else []
        )
        require(all(0 <= r < n and roots[r] == r for r in roots), "a root is not its own root")
        links = self.links(delta, roots)
        (count, _), marks = self.array("BHIiq", range(1001 + 10 * n), n)
        self.spend(count)
        sets = [set(compress(range(n), line)) for line in chunks(marks, count)]
        require(all(sets), "a cut is empty")
        cuts = list(zip(sets, self.prices(count), strict=True))
        edgeless: Bound = -sum(price * (len(members) - 1) for members, price in cuts)
        for i in range(n):
            outside = [(members, price) for members, price in cuts if i not in members]
            leaves = self.partition(i, state, is_rooted)
            root = roots[i] if is_rooted else None
            values = (self.value(i, leaf, links[i], outside, root) for leaf in leaves)
            edgeless += min(values, default=math.inf)
        return edgeless, {
            (i, j): delta[i][j] + delta[j][i] - sum(price for w, price in cuts if {i, j} <= w)
            for i, j in self.problem.trees.pairs
        }

    def links(self, delta: Table, roots: list[int]) -> list[dict[tuple[str, int], Link]]:
        """Each player's links, by the other's role and number. Without roles all are "member"."""
        problem, n = self.problem, self.problem.n
        lines, features = max(problem.counts) - 1, len(problem.v[0])
        if roots:
            labels = [("parent", "child"), ("sole parent", "childless child")]
            arcs, shape = list(product(labels, product(range(n), repeat=2))), [2, n, n]
        else:
            arcs = list(product([("member", "member")], problem.trees.pairs))
            shape = [len(arcs)]
        uses = self.multipliers(*shape) if roots else [0] * len(arcs)
        kappas = self.multipliers(*shape)
        require(2 * max(map(abs, kappas)) < ONE, "a curvature κ is not between −½ and ½")
        stored = chunks(self.multipliers(*shape, lines, lines, features), len(arcs))
        links: list[dict[tuple[str, int], Link]] = [{} for _ in range(n)]
        for ((up, down), (i, j)), use, kappa, lam in zip(arcs, uses, kappas, stored, strict=True):
            shifts, opposite = [], []
            for f in range(features):
                leading = chunks([x * problem.scale for x in lam[f::features]], lines)
                table = [line[: problem.counts[j] - 1] for line in leading[: problem.counts[i] - 1]]
                table = [[*line, -sum(line)] for line in table]
                table.append([-sum(line[b] for line in table) for b in range(problem.counts[j])])
                shifts.append(table)
                opposite.append([[-x for x in line] for line in zip(*table, strict=True)])
            links[i][up, j] = Link(delta[i][j] + use, ONE // 2 + kappa, shifts)
            links[j][down, i] = Link(delta[j][i] - use, ONE // 2 - kappa, opposite)
        for i, j in product(range(len(roots)), repeat=2):
            if roots[i] != roots[j]:  # then the roles make no difference
                link = links[i]["parent" if i < j else "child", j]
                links[i] |= {(role, j): link for label in labels for role in label}
        return links

    def partition(self, i: int, state: State, is_rooted: bool) -> Iterator[Leaf]:
        """Player i's leaves, but for those that answer one question in both ways."""
        problem, n, denominator = self.problem, self.problem.n, self.denominator()
        splits = self.integers(range(self.allowance + 1))
        self.spend(len(splits))
        shape = (problem.counts[i] - 1, len(self.rows), range(len(splits) + 1))
        (_, _, new), numerators = self.array("BHIiq", *shape)
        known = self.leaves.setdefault((i, denominator), [])
        known += [self.sums(i, numerators[leaf::new], denominator) for leaf in range(new)]
        numbers = iter(self.integers((len(splits) + 1) // 2))
        questions = {*range(CHILDLESS * n), CHILDLESS * n + i} if is_rooted else {*range(n)}
        values = {j: state.get((min(i, j), max(i, j))) for j in range(n)} | {i: OUT}
        # Each question is one bit, in the number of those answered yes or in that of the others.
        pending = [[sum(1 << j for j in range(n) if values[j] == value) for value in (IN, OUT)]]
        for question in splits:
            require(pending and (question == LEAF or question in questions), "a split is wrong")
            yes, no = pending.pop()
            if question != LEAF:
                pending += [[yes, no | 1 << question], [yes | 1 << question, no]]
                continue
            require(0 <= (at := next(numbers)) < len(known), "a leaf is not stored")
            if not yes & no:
                answers = (
                    [{j for j in range(n) if bits >> (kind * n + j) & 1} for kind in range(4)]
                    for bits in (yes, no)
                )
                yield Leaf(known[at], *answers)
        require(not pending, "the leaves do not cover all neighbourhoods")

    def value(
        self,
        i: int,
        leaf: Leaf,
        links: dict[tuple[str, int], Link],
        cuts: list[tuple[set[int], int]],
        root: int | None,
    ) -> Bound:
        """The least that player i pays for a neighbourhood of the leaf, with any roles."""
        (value, tables), yes, no = leaf
        members, cap = yes[MEMBER] | yes[PARENT] | yes[CHILDLESS_CHILD], self.problem.trees.caps[i]
        charges = dict.fromkeys(range(self.problem.n), 0)
        for players, price in cuts:
            if met := len(members & players):
                value += price * (met - 1)
                charges |= {j: charges[j] + price for j in players - members}

        def costs(role: str, barred: set[Any]) -> dict[int, int]:
            own = {j: links[role, j] for j in charges.keys() - no[MEMBER] - barred}
            return {j: own[j].price + charges[j] - self.gain(i, j, tables[j], own[j]) for j in own}

        if root is None:
            return value + cheapest_set(costs("member", set()), members, cap)
        no_child, no_parent = yes[PARENT] | {root}, no[PARENT] | yes[CHILDLESS_CHILD]
        options: list[Bound] = [math.inf]
        if i != root and not no[CHILDLESS]:
            options.append(cheapest_set(costs("sole parent", no_parent), members, 1))
        if not yes[CHILDLESS]:
            children = costs("child", no_child | yes[CHILDLESS_CHILD])
            for j, cost in costs("childless child", no_child | no[CHILDLESS_CHILD]).items():
                children[j] = min(cost, children.get(j, cost))
            if i == root:
                return value + cheapest_set(children, members, cap)
            for parent, cost in costs("parent", no_parent).items():
                others = {j: own for j, own in children.items() if j != parent}
                options.append(cost + cheapest_set(others, members - {parent}, cap - 1))
        return value + min(options)

    def gain(self, i: int, j: int, tables: list[Table], link: Link) -> int:
        """‖P‖²/4 + ‖B − λ + Σ μA‖²/(4(½ + κ)). Entries are taken k times, to keep them whole."""
        k, pairs = self.problem.counts[j], self.problem.attraction_pairs(i, j)
        private = shared = 0
        for table, shift in zip(tables, link.shifts, strict=True):
            totals = [sum(line) for line in table]
            rest = [
                [k * (entry - by) - total for entry, by in zip(*lines, strict=True)]
                for total, *lines in zip(totals, table, shift, strict=True)
            ]
            mu = dict.fromkeys(pairs, 0)
            for a, b in pairs * 4:
                step = max((rest[a][b] + rest[b][a] - rest[a][a] - rest[b][b]) // 4, -mu[a, b])
                mu[a, b] += step
                attract(rest, a, b, step)
            private += k * dot(totals, totals)
            shared += sum(dot(line, line) for line in rest)
        divisor = 4 * link.weight * ONE * (k * self.problem.scale) ** 2
        return -(-(private * link.weight + shared * ONE) // divisor)


class Replay:
    """Follows every allowed tree down to a leaf of the search, or to a fixing that cuts it off."""

    def __init__(self, certificate: Certificate) -> None:
        self.certificate, self.problem = certificate, certificate.problem
        # Each open node's bound and state, and the decision of its second child if that is due.
        self.open: dict[int, tuple[Bound, State, Any]] = {-1: (0, self.problem.trees.root, None)}
        self.repeats = {-1: 0}  # how many nodes in a row, down to each, have no decision
        self.exits: list[tuple[Bound, int]] = []

    def run(self) -> tuple[Fraction, int]:
        """The bound on all allowed trees, in the objective's units, and the node that sets it."""
        node = 0
        try:
            while (head := self.certificate.integers(range(7)))[0] != END:
                self.take(node, *head)
                node += 1
            require(head[1] == node and not self.certificate.stream.read(1), "the end is wrong")
        except FLAWS as flaw:
            cause = f"the file is damaged: {flaw}" if isinstance(flaw, UNREADABLE) else flaw
            raise ValueError(f"node {node}: {cause}") from flaw
        for node, (bound, _, owed) in self.open.items():
            require(owed is None, f"node {node} lacks a child")
            self.exits.append((bound, node))
        bound, node = min(self.exits)
        return Fraction(bound) / ONE * self.problem.margin**2, node

    def take(self, node: int, kind: int, parent: int, afresh: int, *decision: int) -> None:
        trees, certificate = self.problem.trees, self.certificate
        require(parent in self.open, f"its parent {parent} is not an open node")
        inherited, state, owed = self.open.pop(parent)
        require(owed in (None, list(decision)), "it is not the other half of its sibling")
        self.repeats[node] = 0 if decision else self.repeats[parent] + 1
        require(self.repeats[node] <= 500 + trees.n**2, "too many nodes in a row decide nothing")
        if decision:
            i, j, value = decision
            if owed is None:
                self.open[parent] = (inherited, state, [i, j, -value])
            state = trees.decided(state, i, j, value)
        state = trees.within_rules(state)
        if afresh:
            certificate.leaves.clear()
        some_edges = range(len(trees.pairs) + 1)
        ends = {value: chunks(certificate.integers(2, some_edges), 2) for value in (IN, OUT)}
        certificate.spend(16 + len(ends[IN][0]) + len(ends[OUT][0]))
        edgeless, gains = self.evidence(kind, state)
        bound, fixed = max(inherited, edgeless - trees.heaviest(gains, state)), dict(state)
        for value in (IN, OUT) if bound < math.inf else ():
            for i, j in zip(*ends[value], strict=True):
                others = trees.heaviest(gains, trees.decided(state, i, j, -value))
                self.exits = [min([*self.exits, (max(bound, edgeless - others), node)])]
                fixed[i, j] = value
        self.open[node] = (bound, fixed, None)

    def evidence(self, kind: int, state: State) -> Evidence:
        trees, certificate = self.problem.trees, self.certificate
        has_roots = kind - WITH_ROOTS in (ROOTED, ROOTED + WITH_LIMITS)
        kind -= WITH_ROOTS * has_roots
        require(kind in range(2 * WITH_LIMITS) and kind != WITH_LIMITS, "its kind is unknown")
        if kind == BARE:
            return 0, dict.fromkeys(trees.pairs, 0)
        has_limits, kind = divmod(kind, WITH_LIMITS)
        prices = certificate.multipliers(len(trees.limits)) if has_limits else []
        if kind == PERSPECTIVE:
            evidence = certificate.perspective()
        else:
            evidence = certificate.neighbourhoods(state, kind == ROOTED, has_roots)
        return trees.priced(evidence, prices)


def saved_bound(problem: Learning, multipliers: Any) -> Fraction:
    """The bound that a result's own multipliers prove."""
    if "neighbourhoods" in multipliers:
        records = io.BytesIO(b64decode(multipliers["neighbourhoods"]))
        return Replay(Certificate(problem, multipliers["row_classes"], records)).run()[0]
    classes = {m: c for c, m in enumerate(problem.used)}
    labels, trees = [classes.get(m, -1) for m in range(len(problem.y))], problem.trees
    edgeless, gains = Certificate(problem, labels, io.BytesIO()).listed(multipliers)
    bound = max(edgeless - trees.heaviest(gains, trees.within_rules(trees.root)), 0)
    return Fraction(bound) / ONE * problem.margin**2


def check_result(problem: Learning, result: Any, header: Any, file: BinaryIO) -> dict[str, Any]:
    """Raise an error at the first claim that is false or not proved."""
    require("exact_potentials" not in result, "a result has no exact potentials")
    game = Game(problem, result)
    game.require_allowed()
    value, shown = objective(problem, game), number(result["objective"])
    noise = min(problem.C * problem.margin / 10**14, value / 10**4)  # of hinge terms in doubles
    require(abs(shown - value) <= max(value / 10**8, noise), f"the objective is {float(value)!r}")
    bound, weakest = Fraction(0), "without a certificate"
    if header is not None:
        require(header["data_checksum"] == problem.checksum, "the certificate is for other data")
        require(header["problem"] == problem.settings, "the certificate is for other settings")
        bound, node = Replay(Certificate(problem, header["row_classes"], file)).run()
        weakest = f"node {node}"
    if result["multipliers"] is not None:
        bound = max(bound, saved_bound(problem, result["multipliers"]))
    for claimed in (result["lower_bound"], result["checkable_bound"]):
        is_proved = claimed is None or number(claimed) <= bound
        require(is_proved, f"{weakest}: it does not reach the bound {claimed}")
    for claimed in (point["bound"] for point in typed(result["trace"], list)):
        is_possible = claimed is None or number(claimed) <= value * (1 + 1e-6)
        require(is_possible, f"the trace has the bound {claimed}, which is above the objective")
    gap = 1 - bound / value if value else Fraction(0)
    is_proved = result["gap"] is None or number(result["gap"]) >= gap - 1e-8
    require(is_proved, f"{weakest}: it leaves a gap of {float(gap)}")
    require(result["status"] in STATUSES, "the status is unknown")
    if result["status"] == "optimal":
        allowed = number(result["details"].get("gap_tolerance", 1e-6))
        require(gap <= allowed <= 1, f"{weakest}: it is not within the claimed gap")
    is_optimal = result["status"] == "optimal" and gap <= 1e-4
    said = result.get("optimality", "within 100%").removesuffix(" for its own model")
    if said != "optimal" or not is_optimal:
        is_within = said.startswith("within ") and float(said[7:-1]) / 100 >= gap - 1e-8
        require(is_within, f"{weakest}: it does not show that the game is {said}")
    percent = decimal.Context(2, decimal.ROUND_CEILING).create_decimal(f"{float(100 * gap):.9g}")
    verdict = "optimal" if is_optimal else f"within {percent.normalize():f}%"
    checked = "the tree, the objective, the bounds, the gap and the status"
    return {"objective": value, "bound": bound, "verdict": verdict, "checked": checked}


def farkas_sum(problem: Problem, vector: Any) -> tuple[dict[Edge, Any], Any]:
    """Gains and a demand, which the gains of a separating tree's edges must reach."""
    nodes: Counter[tuple[int, ...]] = Counter()
    edges: Counter[tuple[int, ...]] = Counter()
    demand, used = Fraction(0), set(problem.used)
    for line in typed(vector["deviations"], list):
        m, i, instead, weight = (typed(entry, int) for entry in line)
        is_real = min(line) >= 0 and m in used and i < problem.n and instead < problem.counts[i]
        require(is_real and problem.y[m][i] not in (ABSENT, instead), f"{line} is no inequality")
        y = problem.y[m]
        demand += weight * problem.margin * problem.scale
        for a, pull in ((y[i], weight), (instead, -weight)):
            demand -= pull * problem.bias[m][i][a]
            nodes.update({(i, a, f): pull * u for f, u in enumerate(problem.u[m][i])})
            for (j, b), (f, v) in product(enumerate(y), enumerate(problem.v[m])):
                if j != i and b != ABSENT:
                    edges[(i, j, a, b, f) if i < j else (j, i, b, a, f)] += pull * v
    for line in typed(vector["attractions"], list):
        i, j, a, b, f, weight = (typed(entry, int) for entry in line)
        is_real = min(line) >= 0 and i < j < problem.n and f < len(problem.v[0])
        require(is_real and (a, b) in problem.attraction_pairs(i, j), f"{line} is no inequality")
        for own, other, sign in ((a, a, 1), (b, b, 1), (a, b, -1), (b, a, -1)):
            edges[i, j, own, other, f] += sign * weight * problem.scale
    if (fixed := problem.fixed) is None:
        require(not any(nodes.values()), "a vector does not cancel the players' own parameters")
        return {(i, j): math.inf for (i, j, *_), w in edges.items() if w}, demand
    gains: dict[Edge, Any] = defaultdict(int)
    for (i, j, a, b, f), w in edges.items():
        gains[i, j] += w * fixed.edges[fixed.tree[0]][a][b][f]
    return gains, demand - sum(w * fixed.nodes[i][a][f] for (i, a, f), w in nodes.items())


def check_no(problem: Problem, disproof: Any) -> None:
    """Follow every allowed tree to a case that a Farkas vector rules out."""
    trees, decided = problem.trees, dict(problem.trees.root)
    sums = [farkas_sum(problem, vector) for vector in typed(disproof["vectors"], list)]
    # A case keeps so many of the edges that are decided so far, and decides one more.
    pending: list[tuple[int, State]] = [(len(decided), {})]
    for at, case in enumerate(typed(disproof["cases"], list)):
        require(pending, f"case {at} comes after the last")
        kept, decision = pending.pop()
        while len(decided) > kept:
            decided.popitem()
        decided |= decision
        if isinstance(case, list):
            i, j, value = (typed(entry, int) for entry in case)
            require((i, j) not in decided, f"case {at} splits on an edge that is not free")
            pending += [(len(decided), trees.decided({}, i, j, own)) for own in (-value, value)]
        elif trees.hold_any(state := trees.within_rules(decided)):
            require(type(case) is int and 0 <= case < len(sums), f"case {at} names no vector")
            gains, demand = sums[case]
            _, part = trees.forest(edge for edge, value in state.items() if value == IN)
            free = [(i, j) for i, j in gains if (i, j) not in state and part[i] != part[j]]
            held = [gain for edge, gain in gains.items() if state.get(edge) == IN]
            held += [gains[edge] for edge in free if gains[edge] > 0]
            require(math.inf not in held and sum(held) < demand, f"case {at} is not ruled out")
    require(not pending, "the cases do not cover all trees")


def check_separation(problem: Problem, answer: Any, disproof: Any) -> dict[str, Any]:
    """Like `check_result`."""
    require(len(problem.settings) == 3, "a setting is unknown")
    require(answer["separable"] is not None, "there is no answer")
    if not typed(answer["separable"], bool):
        require(disproof is not None, "a no needs its certificate")
        check_no(problem, disproof)
        return {"verdict": "not separable", "checked": "every allowed tree, at any size of θ"}
    game = Game(problem, answer)
    game.require_allowed()
    if (fixed := problem.fixed) is not None:
        kept = all(game.edges[edge] == fixed.edges[fixed.tree[0]] for edge in game.tree)
        require(kept and game.nodes == fixed.nodes, "the game departs from the fixed parameters")
    for i, name in enumerate(problem.players):
        for m, hinge in game.hinges(i):
            require(hinge == 0, f"row {m + 1}: the action of {name} misses the margin")
    return {"verdict": "separable", "checked": "the tree and every inequality"}


def check(instance: Any, answer: Any, proof: Any, file: BinaryIO) -> dict[str, Any]:
    """What was found. `proof` is the certificate's JSON, and `file` holds the rest of it."""
    is_result = answer["format"]["name"] == "treegames-result"
    problem = (Learning if is_result else Problem)(instance, answer["problem"])
    require(answer["data_checksum"] == problem.checksum, "the answer is for other data")
    if isinstance(problem, Learning):
        found = check_result(problem, answer, proof, file)
    else:
        found = check_separation(problem, answer, proof)
    own = {"attractive": False} | instance.get("settings", {})
    own |= dict.fromkeys(RULES) | own.get("rules", {})
    posed = problem.settings | dict.fromkeys(RULES) | problem.settings["rules"]
    stated = sorted(own.keys() & posed.keys() - {"rules"})
    changed = {key: posed[key] for key in stated if (posed[key] or None) != (own[key] or None)}
    return {"problem": problem.settings, "changed from the instance": changed, **found}


def read(path: str, *kinds: str) -> tuple[Any, int]:
    """The JSON of a file of one of these kinds, and where it ends."""
    stamps = [{"name": f"treegames-{kind}", "version": v} for kind in kinds for v in VERSIONS[kind]]
    try:
        with Path(path).open("rb") as file:
            text = file.readline(MOST_ENTRIES) if kinds == ("certificate",) else file.read()
        document = json.loads(text)
        typed(document["format"]["version"], int)
        require(document["format"] in stamps, "its format or its version is another")
    except FLAWS as flaw:
        raise OSError(f"cannot read {path} as the {' or '.join(kinds)}: {flaw}") from flaw
    return document, len(text)


def main(arguments: Sequence[str]) -> int:
    """Check the files, and return the exit code."""
    paths = [argument for argument in arguments if argument != "--json"]
    try:
        require(len(paths) in (2, 3), "give INSTANCE.json ANSWER.json [CERTIFICATE] [--json]")
        (instance, _), (answer, _) = read(paths[0], "instance"), read(paths[1], *ANSWERS)
        kind = ANSWERS[answer["format"]["name"].removeprefix("treegames-")]
        proof, end = read(paths[2], kind) if len(paths) == 3 else (None, 0)
    except FLAWS as flaw:
        print(f"error: {flaw}", file=sys.stderr)
        return 2
    try:
        with Path(paths[-1]).open("rb") as file:
            file.seek(end)
            found = {"ok": True} | check(instance, answer, proof, file)
    except FLAWS as flaw:
        found = {"ok": False, "flaw": str(flaw)}
    if "--json" in arguments:
        print(json.dumps(found, default=str))
    elif not found["ok"]:
        print(f"REJECTED: {found['flaw']}")
    else:
        for key in ("problem", "changed from the instance", "objective", "bound"):
            if found.get(key, {}) != {}:
                print(f"{key}: {json.dumps(found[key], default=float)}")
        where = " for the changed problem" if found["changed from the instance"] else ""
        print(f"VERIFIED: {found['verdict']}{where}. Checked: {found['checked']}; nothing else")
    return 0 if found["ok"] else 1


if __name__ == "__main__":
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    sys.exit(main(sys.argv[1:]))
