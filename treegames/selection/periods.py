"""Two periods' trees, set against how much trees differ by chance.

Resamples of one period share most of their rows, so they overlap more than fresh votes would.
The verdict therefore rests on a permutation test, which deals the rows of both periods anew.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, combinations

import numpy as np

from treegames.analysis.export import Effect, edge_effects
from treegames.analysis.labels import align
from treegames.core.arrays import Edge
from treegames.core.data.context import Context
from treegames.core.data.observations import Observations
from treegames.core.data.roster import Roster
from treegames.core.errors import InputError
from treegames.core.game import Game
from treegames.core.monitor import Monitor
from treegames.core.problem import Problem
from treegames.core.rules import EdgeRules
from treegames.instances.labels import in_order
from treegames.result import Result
from treegames.selection.refitting import (
    Draws,
    Learner,
    learner_like,
    learner_name,
    problem_like,
    run_all,
)
from treegames.selection.saved import findings
from treegames.selection.stability import renumbered, resampled_tree

MAX_REPEATS = 1_000
SIGNIFICANCE = 0.05
FEWEST_SHUFFLES = 19  # with fewer, no p-value is significant


@dataclass(frozen=True)
class EdgeChange:
    """An edge between two players who are in both periods. Each pair is (before, after).

    Attributes
    ----------
    effects
        What it rewards, or None where the tree lacks it. Without evidence it is "none".
    stability
        The share of resamples whose tree holds it, if any were drawn.
    """

    players: tuple[str, str]
    effects: tuple[Effect | None, Effect | None]
    stability: tuple[float, float] | None


@dataclass(frozen=True)
class Spread:
    """Some overlaps: their mean, and their 5th and 95th percentiles."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, overlaps: Sequence[float]) -> "Spread":
        """The spread of these values."""
        return cls(float(np.mean(overlaps)), *np.quantile(overlaps, [0.05, 0.95]).tolist())


@dataclass(frozen=True)
class Noise:
    """How far trees overlap when nothing has changed.

    Attributes
    ----------
    resampled
        For each period, between two resamples of its rows.
    shuffled
        Between two periods of the real sizes, dealt at random from the rows of both.
    relearned
        Between the real periods, learned as the shuffled ones are: on the shared players alone.
    p_value
        The chance of an overlap as low as `relearned`, if the period makes no difference.
    """

    resampled: tuple[Spread, Spread]
    shuffled: Spread
    relearned: float
    p_value: float
    learner: str


@dataclass(frozen=True)
class Changes:
    """Two periods' trees, compared on the players whom they share.

    Attributes
    ----------
    kept, gained, lost
        The edges; after resampling, the surest first.
    left, joined
        The players of one period only. Their edges are not compared.
    overlap
        The edges kept, as a share of the mean number in the two trees.
    noise
        None without the data.
    """

    kept: tuple[EdgeChange, ...]
    gained: tuple[EdgeChange, ...]
    lost: tuple[EdgeChange, ...]
    left: tuple[str, ...]
    joined: tuple[str, ...]
    overlap: float
    noise: Noise | None

    @property
    def beyond_noise(self) -> bool | None:
        """Whether the change is significant at 5%."""
        return None if self.noise is None else self.noise.p_value <= SIGNIFICANCE


def compare_periods(
    before: Result | Game,
    after: Result | Game,
    data: tuple[Observations, Observations] | None = None,
    *,
    replicates: int = 10,
    shuffles: int = FEWEST_SHUFFLES,
    learner: Learner | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    monitor: Monitor | None = None,
) -> Changes:
    """List the edges kept, gained and lost, and test whether chance explains them.

    Parameters
    ----------
    data
        The rows of each period. Without them nothing is tested.
    replicates, shuffles
        How often to resample each period, and to deal the rows of both anew.
    learner
        For all those trees, with the same default as in `assess`.
    """
    for what, n, least in (("replicates", replicates, 2), ("shuffles", shuffles, FEWEST_SHUFFLES)):
        if not least <= n <= MAX_REPEATS:
            raise InputError(f"the {what} must be from {least} to {MAX_REPEATS:,}, not {n}")
    periods = (before, after)
    games = [period.game if isinstance(period, Result) else period for period in periods]
    shared = _shared_players(games[0].roster, games[1].roster)
    places = [{player: at for at, player in enumerate(own)} for own in shared]
    old, new = map(renumbered, map(_supported_effects, periods), places)

    noise, held, spreads = None, list[Counter[Edge]](), []
    if data is not None:
        learner = learner or learner_like(before)
        run = partial(run_all, executor=executor, monitor=monitor or Monitor())
        problems = list(map(problem_like, periods, map(align, (g.roster for g in games), data)))
        deal = partial(_dealt, _both(problems, shared), data[0].n_rows, learner)
        seeds = [None, *((seed, number) for number in range(shuffles))]
        real, *shuffled = run("shuffling", [partial(deal, own) for own in seeds])
        for side, problem in enumerate(problems):
            resample = partial(resampled_tree, problem, learner)
            tasks = [partial(resample, (seed, side, number)) for number in range(replicates)]
            trees = [renumbered(tree, places[side]) for tree in run("resampling", tasks)]
            held.append(Counter(chain(*trees)))
            spreads.append(Spread.of([_overlap(*two) for two in combinations(trees, 2)]))
        p_value = (1 + sum(overlap <= real for overlap in shuffled)) / (1 + shuffles)
        name = learner_name(learner)
        noise = Noise((spreads[0], spreads[1]), Spread.of(shuffled), real, p_value, name)
    names = [games[1].players[player] for player in shared[1]]

    def described(pairs: Iterable[Edge], signs: tuple[int, int]) -> tuple[EdgeChange, ...]:
        def sureness(pair: Edge) -> int:
            return sum(sign * counts[pair] for sign, counts in zip(signs, held, strict=False))

        return tuple(
            EdgeChange(
                (names[i], names[j]),
                (old.get((i, j)), new.get((i, j))),
                (held[0][i, j] / replicates, held[1][i, j] / replicates) if held else None,
            )
            for i, j in sorted(pairs, key=lambda pair: (-sureness(pair), pair))
        )

    left, joined = (
        tuple(name for at, name in enumerate(game.players) if at not in own)
        for game, own in zip(games, places, strict=True)
    )
    kept = described(old.keys() & new.keys(), (1, 1))
    gained, lost = described(new.keys() - old, (-1, 1)), described(old.keys() - new, (1, -1))
    return Changes(kept, gained, lost, left, joined, _overlap(old, new), noise)


def _shared_players(first: Roster, second: Roster) -> tuple[list[int], list[int]]:
    """Where each roster has the players who are in both. A surname can pass to somebody else."""

    def by_full_name(roster: Roster) -> dict[str, int]:
        uses = Counter(roster.full_names)
        names = enumerate(zip(roster.players, roster.full_names, strict=True))
        return {full: at for at, (name, full) in names if full != name and uses[full] == 1}

    ours, theirs = by_full_name(first), by_full_name(second)
    matched = {at: theirs[full] for full, at in ours.items() if full in theirs}
    taken = set(matched.values())
    free = {name: at for at, name in enumerate(second.players) if at not in taken}
    for at, name in enumerate(first.players):
        if at not in matched and name in free:
            both = first.full_names[at].casefold(), second.full_names[free[name]].casefold()
            shorter, longer = sorted(both, key=len)
            if longer.startswith(shorter) or name.casefold() in both:
                matched[at] = free[name]
    if len(matched) < 2:
        raise InputError(f"the games share {len(matched)} of their players, and an edge needs 2")
    return sorted(matched), [matched[at] for at in sorted(matched)]


def _supported_effects(period: Result | Game) -> dict[Edge, Effect]:
    effects = edge_effects(period.game if isinstance(period, Result) else period)
    evidence = zip(effects, findings(period).edge_evidence, strict=False)
    return effects | {edge: "none" for edge, rows in evidence if rows.caveat}


def _overlap(first: Collection[Edge], second: Collection[Edge]) -> float:
    total = len(first) + len(second)
    return 2 * len({*first} & {*second}) / total if total else 1.0


def _both(problems: list[Problem], shared: Sequence[list[int]]) -> Problem:
    """The problem on the rows of both periods, among the shared players."""
    data = pooled(*(p.data.take_players(own) for p, own in zip(problems, shared, strict=True)))
    rules = EdgeRules(max_degree=problems[0].rules.max_degree)  # the others name players
    return replace(problems[0], data=data, rules=rules)


def pooled(first: Observations, second: Observations) -> Observations:
    """The rows of one period and then the other's. They list the same players, in order."""
    if _context_shape(first) != _context_shape(second):
        raise InputError("the two periods have different features, so their rows cannot be mixed")
    both = zip(first.strategies, second.strategies, strict=True)
    roster = Roster(first.players, [sorted({*one, *other}, key=in_order) for one, other in both])
    named = Roster(first.players, second.strategies)
    second = Observations(named, second.actions, second.weights, second.context)
    parts = align(roster, first), align(roster, second)
    context = {
        name: np.concatenate([part.context.parts()[name] for part in parts])
        for name in first.context.parts()
    }
    actions = np.concatenate([part.actions for part in parts])
    weights = np.concatenate([part.weights for part in parts])
    return Observations(roster, actions, weights, Context(**context))


def _context_shape(data: Observations) -> dict[str, int]:
    return {name: part.shape[-1] * (name != "bias") for name, part in data.context.parts().items()}


def _dealt(problem: Problem, rows: int, learner: Learner, seed: tuple[int, int] | None) -> float:
    """The overlap if the first `rows`, or as many drawn at random, are the first period."""
    draws = Draws(problem.data)
    units = np.random.default_rng(seed).permutation(len(draws)) if seed else np.arange(len(draws))
    periods = map(draws.take, np.split(units, [np.searchsorted(draws.rows, rows)]))
    return _overlap(*(learner(replace(problem, data=data)).tree for data in periods))
