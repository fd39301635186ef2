"""Finds the positions of players. Text is always a name, and a number is read by one of two rules.

- `locator` and `index_edges` read what goes with the data: edge rules, files, and the trees given
  to `learn`. Numbers are names if all of them name players, as when a table's columns are numbered
  from 1. Otherwise they are positions.
- `position` and `edge_positions` read what models and algorithms are given. Numbers are always
  positions, so that a `Tree` from one of them means the same to the next.
"""

from collections.abc import Callable, Iterable
from numbers import Integral
from typing import Protocol, TypeAlias

from treegames.core.arrays import Tree, as_tree
from treegames.core.data.observations import Observations
from treegames.core.data.roster import Roster
from treegames.core.errors import InputError

Player: TypeAlias = str | int
Pair: TypeAlias = tuple[Player, Player]
Edges: TypeAlias = Iterable[Iterable[Player]]


class Posed(Protocol):
    """A learning problem, or a separability question."""

    @property
    def data(self) -> Observations:
        """Its observations."""


def as_player(player: object) -> Player:
    """A plain number or plain text, from NumPy's types too."""
    return int(player) if isinstance(player, Integral) else str(player)


def checked_pairs(what: str, pairs: Edges) -> tuple[Pair, ...]:
    """Edges as they were stated, before there is a roster; `what` names them in the error."""
    edges = []
    for pair in pairs:
        is_listed = isinstance(pair, Iterable) and not isinstance(pair, str)
        ends = tuple(map(as_player, pair)) if is_listed else ()
        if len(ends) != 2 or str(ends[0]) == str(ends[-1]):
            raise InputError(f"{what} must be pairs of two different players, not {pair!r}")
        edges.append((ends[0], ends[-1]))
    return tuple(edges)


def _position(roster: Roster, player: Player) -> int:
    if not isinstance(player, int | Integral):  # int alone is far quicker to check
        return roster.index(str(player))
    if not 0 <= int(player) < len(roster):
        raise InputError(f"a player's position is from 0 to {len(roster) - 1}, not {player}")
    return int(player)


def locator(roster: Roster, players: Iterable[Player]) -> Callable[[Player], int]:
    """Finds these players. Numbers are positions, unless all of them are the names of players."""
    numbers = {player for player in players if isinstance(player, int)}
    are_names = set(map(str, numbers)) <= set(roster.players)
    return lambda player: _position(roster, str(player) if are_names else player)


def index_edges(roster: Roster, pairs: Edges) -> Tree:
    """Sorted pairs of positions, without repeats. Numbers are read as `locator` reads them."""
    edges = checked_pairs("edges", pairs)
    locate = locator(roster, (end for edge in edges for end in edge))
    tree = tuple(dict.fromkeys(as_tree(map(locate, edge) for edge in edges)))
    for i, j in tree:
        if i == j:
            raise InputError(f"an edge cannot join {roster.players[i]} to itself")
    return tree


def position(problem: Posed, player: Player) -> int:
    """The position of a player, given as a name or as that position."""
    return _position(problem.data.roster, player)


def edge_positions(problem: Posed, edges: Edges) -> Tree:
    """Sorted pairs of positions, without repeats. Numbers are positions already."""
    pairs = []
    for pair in edges:
        ends = [] if isinstance(pair, str) else [position(problem, end) for end in pair]
        if len(ends) != 2 or ends[0] == ends[1]:
            raise InputError(f"edges must be pairs of two different players, not {pair!r}")
        pairs.append(ends)
    return tuple(dict.fromkeys(as_tree(pairs)))
