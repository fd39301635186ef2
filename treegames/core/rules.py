"""Rules on which trees are allowed, as users state them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from numbers import Integral
from typing import Any, TypeAlias

from treegames.core.data.roster import Roster
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.positions import Edges, Pair, Player, as_player, checked_pairs, locator

NamedEdges: TypeAlias = tuple[tuple[str, str], ...]

LARGEST_WEIGHT = 10**6
LARGEST_LIMIT = 10**12


def _whole(what: str, value: Any, least: int, most: int) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if not (is_whole and least <= value <= most):
        raise InputError(f"{what} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)


@dataclass(frozen=True, init=False)
class EdgeLimit:
    """A side constraint: at_least ≤ Σ weight_ij · z_ij ≤ at_most, where z_ij is 1 on the tree.

    Attributes
    ----------
    edges
        The whole-number weight of each pair of players. Pairs that are only listed weigh 1.
    at_least, at_most
        The limits. At least one must be given.
    """

    edges: dict[Pair, int] = field(hash=False)
    at_least: int | None
    at_most: int | None

    def __init__(
        self,
        edges: Edges | Mapping[Pair, int],
        at_least: int | None = None,
        at_most: int | None = None,
    ) -> None:
        given = edges.items() if isinstance(edges, Mapping) else map(_with_weight, edges)
        weights: dict[Pair, int] = {}
        for pair, weight in given:
            ((i, j),) = checked_pairs("a limit's edges", [pair])
            whole = _whole(f"the weight of {i}–{j}", weight, -LARGEST_WEIGHT, LARGEST_WEIGHT)
            if weights.setdefault((j, i) if (j, i) in weights else (i, j), whole) != whole:
                raise InputError(f"a limit gives the edge {i}–{j} two different weights")
        low, high = (
            None if limit is None else _whole(name, limit, -LARGEST_LIMIT, LARGEST_LIMIT)
            for name, limit in (("at_least", at_least), ("at_most", at_most))
        )
        if low is None and high is None:
            raise InputError("a limit on edges needs at_least, at_most or both")
        if low is not None and high is not None and low > high:
            raise InputError(f"no count of edges is at least {low} and at most {high}")
        vars(self).update(edges=weights, at_least=low, at_most=high)

    def to_json(self) -> Json:
        """With lines (name, name, weight), which `EdgeLimit(**document)` reads back."""
        lines = [[*pair, weight] for pair, weight in self.edges.items()]
        return {"edges": lines, "at_least": self.at_least, "at_most": self.at_most}


def _with_weight(line: Any) -> tuple[Any, Any]:
    has_weight = isinstance(line, list | tuple) and len(line) == 3
    return (line[:2], line[2]) if has_weight else (line, 1)


def _limit(given: Any) -> EdgeLimit:
    if isinstance(given, EdgeLimit):
        return given
    keys = {"edges", "at_least", "at_most"}
    if not (isinstance(given, Mapping) and "edges" in given and given.keys() <= keys):
        raise InputError("each limit must be an EdgeLimit, with edges and at_least or at_most")
    return EdgeLimit(**given)


@dataclass(frozen=True, init=False)
class EdgeRules:
    """Restrictions on the tree. Players go by name or by position, and edges are pairs of them.

    Numbers count as names if all of them name players.

    Attributes
    ----------
    required, forbidden
        Edges that the tree must hold, and must not.
    candidates
        If given, the only edges that it may hold.
    max_degree
        The most neighbours that any player may have.
    degrees
        The most neighbours that each of these players may have.
    limits
        Limits on weighted counts of the tree's edges.
    """

    required: tuple[Pair, ...]
    forbidden: tuple[Pair, ...]
    candidates: tuple[Pair, ...] | None
    max_degree: int | None
    degrees: dict[Player, int] = field(hash=False)
    limits: tuple[EdgeLimit, ...]

    def __init__(
        self,
        required: Edges = (),
        forbidden: Edges = (),
        candidates: Edges | None = None,
        max_degree: int | None = None,
        degrees: Mapping[Any, int] | None = None,
        limits: Iterable[EdgeLimit] = (),
    ) -> None:
        if not isinstance(degrees, Mapping | None):
            raise InputError(f"degrees must map players to their caps, not {degrees!r}")
        vars(self).update(
            required=checked_pairs("required edges", required),
            forbidden=checked_pairs("forbidden edges", forbidden),
            candidates=None if candidates is None else checked_pairs("candidates", candidates),
            max_degree=None if max_degree is None else _cap("the degree cap", max_degree),
            degrees={
                as_player(player): _cap(f"the degree cap of {player}", cap)
                for player, cap in (degrees or {}).items()
            },
            limits=tuple(map(_limit, [limits] if isinstance(limits, EdgeLimit) else limits)),
        )

    def named(self, roster: Roster) -> "EdgeRules":
        """The same rules, with each player under its name in the roster."""
        listed = [self.required, self.forbidden, self.candidates or ()]
        pairs = chain(*listed, *(limit.edges for limit in self.limits))
        locate = locator(roster, chain(*pairs, self.degrees))

        def name(player: Player) -> str:
            return roster.players[locate(player)]

        def named_limit(limit: EdgeLimit) -> EdgeLimit:
            lines = [(name(i), name(j), weight) for (i, j), weight in limit.edges.items()]
            return EdgeLimit(lines, limit.at_least, limit.at_most)

        required, forbidden, candidates = ([(name(i), name(j)) for i, j in own] for own in listed)
        tightest_last = sorted(self.degrees.items(), key=lambda item: -item[1])
        return EdgeRules(
            required,
            forbidden,
            None if self.candidates is None else candidates,
            self.max_degree,
            {name(player): cap for player, cap in tightest_last},
            map(named_limit, self.limits),
        )

    def to_json(self) -> Json:
        """Lists, which `EdgeRules(**document)` reads back."""
        document: Json = {
            "required": list(map(list, self.required)),
            "forbidden": list(map(list, self.forbidden)),
            "candidates": None if self.candidates is None else list(map(list, self.candidates)),
            "max_degree": self.max_degree,
        }
        if self.degrees:
            document["degrees"] = dict(self.degrees)
        if self.limits:
            document["limits"] = [limit.to_json() for limit in self.limits]
        return document


def _cap(what: str, cap: object) -> int:
    if not (isinstance(cap, Integral) and int(cap) >= 1):
        raise InputError(f"{what} must be a whole number from 1, not {cap!r}")
    return int(cap)
