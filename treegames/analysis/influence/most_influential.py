"""The fewest players who pin an equilibrium down: Irfan and Ortiz's most influential (2014).

They must hit every rival equilibrium, and dynamic programming on the tree finds the nearest rival.
A player is content while its neighbours' actions tempt it too little towards each other action.
Of two ways for its children to act, one can be dropped if it moves no fewer players and tempts no
less. With two strategies that leaves one way for each number moved, so hubs cost little.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import add, le
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypeVar

import numpy as np

from treegames.analysis.attendance import Row, as_played
from treegames.analysis.labels import decode
from treegames.analysis.nash.dynamics import check_profile
from treegames.analysis.situation import Situation
from treegames.core.arrays import Floats, Ints, Label
from treegames.core.data.context import Context
from treegames.core.errors import InputError, NoAnswerError
from treegames.core.game import Game
from treegames.core.monitor import Monitor, Stopped
from treegames.core.objective import TIE_TOLERANCE
from treegames.core.text import listing

if TYPE_CHECKING:
    from treegames.models import Solver

MAX_WAYS = 2_000  # kept for one player and action; comparing them takes seconds

Item = TypeVar("Item")
Players: TypeAlias = frozenset[int]
_NOBODY: Players = frozenset()


@dataclass(frozen=True)
class Influence:
    """Players on whom no other equilibrium agrees with the target.

    Attributes
    ----------
    players
        The smallest such set found. Others of its size may exist.
    lower_bound
        No such set is smaller than this.
    target
        The action of each player who is present.
    rivals
        How many other equilibria the proof needed.
    """

    players: tuple[str, ...]
    lower_bound: int
    target: dict[str, Label]
    rivals: int

    @property
    def optimal(self) -> bool:
        """Whether it is proved that no smaller set would do."""
        return len(self.players) == self.lower_bound


def most_influential(
    game: Game,
    target: Row,
    *,
    context: Context | None = None,
    solver: "Solver | str" = "highs",
    monitor: Monitor | None = None,
    tolerance: float = TIE_TOLERANCE,
) -> Influence:
    """Find a smallest set of players such that only the target agrees with the target on them.

    Parameters
    ----------
    target
        An equilibrium: actions by name or in order, with None for an absence, or one row of
        observations. Absent players are left out of the game.
    solver
        For the hitting-set model, `treegames.models.influence`.
    monitor
        At its time limit, or on Ctrl-C, the best set so far is returned with its bound.
    """
    game, actions = as_played(game, target, context)
    profile = decode(game.roster, actions)
    if moves := check_profile(game, profile, tolerance=tolerance).deviations:
        who = (f"{move.player} to {game.roster.word(move.alternative)}" for move in moves)
        raise InputError(f"the target is no equilibrium, since these would move: {listing(who)}")
    monitor = monitor or Monitor()
    search = _Search(Situation.of(game, None, tolerance), actions, monitor)
    with monitor.catching_interrupts(), suppress(Stopped):
        search.run(solver)
    players = tuple(game.players[i] for i in sorted(search.best))
    taken = dict(zip(game.players, profile, strict=True))
    return Influence(players, search.bound, taken, len(search.known))


class _Search:
    """Alternates between the model, which bounds, and mending its set, which finds rivals."""

    def __init__(self, situation: Situation, target: Ints, monitor: Monitor) -> None:
        from treegames.models.influence import InfluenceModel  # only this question needs Pyomo

        self._rivals, self._monitor = _Rivals(situation, target, monitor), monitor
        self._master = InfluenceModel(len(target))
        self._mentions: Counter[int] = Counter()
        self.known: set[Players] = set()
        self.best, self.bound = frozenset(range(len(target))), 0

    def run(self, solver: "Solver | str") -> None:
        from treegames.models import Solver

        session = Solver.of(solver).open(self._master.pyomo)
        self._mend(frozenset())
        while self.bound < len(self.best):
            outcome = session.solve(monitor=self._monitor)
            if outcome.bound is not None and outcome.bound > self.bound:
                self.bound = math.ceil(outcome.bound - 1e-6)
            if outcome.status in ("time_limit", "interrupted"):
                return
            self.bound = round(outcome.optimum())
            self._mend(self._master.players())
            self._monitor.report("rivals", len(self.known), len(self.best), self.bound)

    def _mend(self, chosen: Players) -> None:
        """Add players until no rival is left, then drop those who are not needed."""
        while rival := self._rival(chosen):
            chosen |= {max(sorted(rival), key=self._mentions.__getitem__)}
        self.best = min(self.best, chosen, key=len)
        for player in sorted(chosen, key=lambda i: (self._mentions[i], i)):
            if len(self.best) > self.bound and not self._rival(chosen - {player}):
                chosen -= {player}
                self.best = min(self.best, chosen, key=len)

    def _rival(self, fixed: Players) -> Players | None:
        self._monitor.raise_if_stopped()
        rival = self._rivals.nearest(fixed)
        if rival and rival not in self.known:
            self.known.add(rival)
            self._mentions.update(rival)
            self._master.rule_out(sorted(rival))
        return rival


class _Way(NamedTuple):
    """Some players' actions: who has left the target, and the temptations that follow."""

    moved: Players
    load: tuple[float, ...]


class _Rivals:
    """The equilibria other than `target`, searched again and again with other players fixed.

    A search raises `Stopped` when the monitor says so.
    """

    def __init__(self, situation: Situation, target: Ints, monitor: Monitor) -> None:
        self._monitor = monitor
        self._top = len(situation.roster)
        self._names, self._tolerance = situation.roster.players, situation.tolerance
        self._parent, self._nodes, self._tables = situation.rooted()
        self._target, self._children = [*target.tolist(), 0], defaultdict[int, list[int]](list)
        for child in list(self._parent)[1:]:
            self._children[self._parent[child]].append(child)

        # By player, action and parent's action: who can have moved in a content subtree. That is
        # nobody, if the target allows it, and a smallest set other than that.
        self._moved: dict[int, dict[tuple[int, int], list[Players]]] = {}
        self._fixed = _NOBODY

    def nearest(self, fixed: Players) -> Players | None:
        """Who differs in a nearest rival that agrees with the target on `fixed`, if any does."""
        for player in fixed ^ self._fixed:  # only their ancestors need solving again
            while self._moved.pop(player, None) is not None:
                player = self._parent[player]
        self._fixed = fixed
        for player in reversed(self._parent):
            if player not in self._moved:
                self._moved[player] = self._solve_subtree(player)
        return next(filter(None, self._moved[self._top][0, 0]), None)

    def _solve_subtree(self, player: int) -> dict[tuple[int, int], list[Players]]:
        own, target = self._nodes[player], self._target[player]
        from_parent = own[:, np.newaxis] + self._tables[player, self._parent[player]]
        found: dict[tuple[int, int], list[Players]] = {}
        for action in [target] if player in self._fixed else range(len(own)):
            ways = self._ways_of_children(player, action)
            for parent_action, gains in self._in_time(enumerate(_temptations(from_parent, action))):
                room = [self._tolerance - gain for gain in gains]
                content = [way.moved for way in ways if all(map(le, way.load, room))]
                found[action, parent_action] = content[: 1 + (_NOBODY in content[:1])]
        return found

    def _ways_of_children(self, player: int, action: int) -> list[_Way]:
        itself = _NOBODY if action == self._target[player] else frozenset([player])
        ways = [_Way(itself, (0.0,) * (len(self._nodes[player]) - 1))]
        for child in self._children[player]:
            loads = _temptations(self._tables[player, child], action)
            ways = self._undominated(
                _Way(way.moved | moved, tuple(map(add, way.load, load)))
                for child_action, load in self._in_time(enumerate(loads))
                for moved in self._moved[child].get((child_action, action), ())
                for way in ways
            )
            if len(ways) > MAX_WAYS:
                raise NoAnswerError(
                    f"the search for rival equilibria passed the limit of {MAX_WAYS:,} cases at "
                    f"{self._names[player]}, who has too many strategies and neighbours"
                )
        return ways

    def _undominated(self, ways: Iterable[_Way]) -> list[_Way]:
        """The fewest moved come first. The target is no rival, so it stands in for no other way."""
        kept: list[_Way] = []
        for way in self._in_time(sorted(ways, key=lambda way: (len(way.moved), way.load))):
            if not any(old.moved and all(map(le, old.load, way.load)) for old in reversed(kept)):
                kept.append(way)
                if len(kept) > MAX_WAYS:
                    break
        return kept

    def _in_time(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            self._monitor.raise_if_stopped()
            yield item


def _temptations(table: Floats, action: int) -> list[list[float]]:
    """For each column of a player's payoffs, what each other action would gain over `action`."""
    gains: list[list[float]] = (np.delete(table, action, axis=0) - table[action]).T.tolist()
    return gains
