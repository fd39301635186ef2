"""What would have followed in a real vote, had some members chosen otherwise.

A real vote is seldom an equilibrium, and plain dynamics would move its mavericks whoever is held.
So each is given a reason of their own, just strong enough for the choice that they made. The vote
then stands until somebody is held, and every move is a consequence of that.
"""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from treegames.analysis.attendance import Row, among, read_row
from treegames.analysis.labels import Actions, encode, shared_label
from treegames.analysis.nash.dynamics import check_profile, check_runs
from treegames.analysis.situation import Situation
from treegames.core.arrays import Bools, Ints, Label
from treegames.core.data.context import Context
from treegames.core.data.observations import MISSING, Observations
from treegames.core.data.roster import Roster
from treegames.core.data.rows import distinct_rows
from treegames.core.errors import InputError
from treegames.core.game import Game
from treegames.core.limits import MAX_CELLS
from treegames.core.objective import TIE_TOLERANCE
from treegames.core.text import counted, listing
from treegames.instances.labels import NO_WORDS, YES_WORDS, key

_SHARES = {"two thirds": "2/3", "three fifths": "3/5", "three quarters": "3/4"}
_SHARE = re.compile(r"\d{1,9}/[1-9]\d{0,8}|\d{1,3}(\.\d{1,9})?%|0?\.\d{1,9}")


@dataclass(frozen=True)
class Threshold:
    """What a motion needs to pass.

    Attributes
    ----------
    yes, no
        The action that supports it, and the one that opposes it. If `no` is None, all others do.
    least
        A number of votes, a share of the votes cast either way, or None for more than half.
    """

    yes: Label
    no: Label | None
    least: int | Fraction | None

    @classmethod
    def parse(cls, roster: Roster, rule: str | int, action: Label | None = None) -> "Threshold":
        """Read "majority", a number such as 60, or a share such as "2/3", for an `action`."""
        yes, no = _meaning(roster, (*YES_WORDS, 1)), _meaning(roster, (*NO_WORDS, 0, -1))
        if yes is None or (no is None and len(roster.labels) > 2):  # 1 may be one of many codes
            yes = no = None
        if action is not None:
            action = shared_label(roster, action)
            yes, no = action, {yes: no, no: yes}.get(action)
        if yes is None:
            raise InputError(
                f"which of {listing(roster.labels)} should the threshold count? Say so with --for"
            )
        return cls(yes, no, _least(rule, len(roster)))

    def needed(self, tally: Mapping[Label, int]) -> int:
        """The votes in favour that would pass, with this many voting."""
        cast = sum(
            n for label, n in tally.items() if self.no is None or label in (self.yes, self.no)
        )
        if self.least is None:
            return cast // 2 + 1
        return self.least if isinstance(self.least, int) else max(1, math.ceil(self.least * cast))


def _meaning(roster: Roster, spellings: tuple[Label, ...]) -> Label | None:
    """The one label that is spelled in one of these ways. Among 3 or more, 0 and 1 are codes."""
    keys = {label: key(str(label)) for label in roster.labels}
    numbers = [value for value in keys.values() if not isinstance(value, str)]
    found = [
        label
        for label, value in keys.items()
        if value in spellings and (isinstance(value, str) or set(numbers) in ({0, 1}, {-1, 1}))
    ]
    return found[0] if len(found) == 1 else None


def _least(rule: str | int, players: int) -> int | Fraction | None:
    text = re.sub(r"(?<=[a-z])[-_]", " ", str(rule).strip().casefold())
    text = _SHARES.get(text, text)
    if text == "majority":
        return None
    if re.fullmatch(r"[1-9]\d{0,8}", text):
        if int(text) > players:
            raise InputError(
                f"the threshold is {text} votes, but the game has {counted(players, 'player')}"
            )
        return int(text)
    if _SHARE.fullmatch(text):
        share = Fraction(text[:-1]) / 100 if text.endswith("%") else Fraction(text)
        if 0 < share <= 1:
            return share
    raise InputError(
        f"a threshold is 'majority', a number of votes such as 60, or a share such as 2/3; "
        f"not {rule!r}"
    )


@dataclass(frozen=True)
class Tally:
    """The count of each action. With a threshold, also the votes needed and whether it is met."""

    counts: dict[Label, int]
    needed: int | None = None
    passes: bool | None = None


@dataclass(frozen=True)
class Move:
    """A player who follows, and in what share of the runs."""

    player: str
    before: Label
    after: Label
    share: float


@dataclass(frozen=True)
class Response:
    """How the rest respond when some players are held. The order of moves is random.

    Attributes
    ----------
    held
        Who was made to do what.
    moves
        Who else ends elsewhere in some run, the surest first.
    tally, frequency
        The tally of the commonest outcome, and that outcome's share of the runs.
    crossed
        The share of runs that end on the other side of the threshold, if there is one.
    """

    held: dict[str, Label]
    moves: tuple[Move, ...]
    tally: Tally
    frequency: float
    crossed: float | None

    @property
    def followers(self) -> float:
        """How many others move, on average."""
        return sum(move.share for move in self.moves)

    @property
    def mostly_crosses(self) -> bool:
        """Whether most runs end on the other side of the threshold."""
        return (self.crossed or 0) > 0.5


@dataclass(frozen=True)
class WhatIf:
    """A vote, before and after.

    Attributes
    ----------
    before, after
        The real tally, and the response to the players held.
    unexplained
        Those whose real choice is no best response, and who were given a reason for it.
    switches
        The response to each single further switch, from the commonest outcome of `after`. Those
        with the most followers come first.
    """

    before: Tally
    after: Response
    unexplained: tuple[str, ...]
    switches: tuple[Response, ...]


def what_if(
    game: Game,
    vote: Row,
    held: Actions | None = None,
    *,
    threshold: str | int | None = None,
    action: Label | None = None,
    rank: bool = True,
    context: Context | None = None,
    runs: int = 200,
    seed: int = 0,
    tolerance: float = TIE_TOLERANCE,
) -> WhatIf:
    """Start from a vote, hold some players to an action, and let the rest respond.

    Parameters
    ----------
    vote
        One row of observations, or actions by name or in order with None for an absence.
        Absent players stay away, unless they are held.
    threshold, action
        What the motion needs: "majority", a number of votes, or a share such as "2/3" of those
        cast. It counts `action`, by default the one that means yes.
    rank
        Whether to try every single switch too.
    """
    rule = None if threshold is None else Threshold.parse(game.roster, threshold, action)
    real, context = read_row(game, vote, context)
    pins = encode(game.roster, held)
    away = vote.source.out_of_office if isinstance(vote, Observations) else {}
    if barred := [name for name in held or () if away.get(name)]:
        raise InputError(f"{barred[0]} was out of office for that vote, and cannot be held")
    taking_part = (real != MISSING) | (pins != MISSING)
    check_runs(runs, int(taking_part.sum()))

    situation = Situation.of(among(game, taking_part, context), None, tolerance)
    start, pins = real[taking_part], pins[taking_part]
    mavericks = check_profile(game, vote, context=context, tolerance=tolerance).deviations
    for move in mavericks:
        player = situation.roster.index(move.player)
        situation.nodes[player][start[player]] += move.gain
    chamber = _Chamber(situation, rule, runs, seed)
    after, settled = chamber.respond(start, pins)
    unexplained = tuple(sorted((move.player for move in mavericks), key=game.roster.index))
    switches = chamber.switches(settled, pins != MISSING) if rank else ()
    return WhatIf(chamber.tally(start), after, unexplained, switches)


@dataclass(frozen=True)
class _Chamber:
    """Those who take part in one vote, each with the reasons that keep them to it."""

    situation: Situation
    threshold: Threshold | None
    runs: int
    seed: int

    def tally(self, row: Ints) -> Tally:
        roster, rule = self.situation.roster, self.threshold
        chosen = roster.label_codes[np.arange(len(row)), row][row != MISSING]
        totals = np.bincount(chosen, minlength=len(roster.labels)).tolist()
        counts = dict(zip(roster.labels, totals, strict=True))
        if rule is None:
            return Tally(counts)
        return Tally(counts, needed := rule.needed(counts), counts[rule.yes] >= needed)

    def switches(self, start: Ints, held: Bools) -> tuple[Response, ...]:
        options = [
            (player, action)
            for player in np.flatnonzero(~held)
            for action in range(self.situation.roster.counts[player])
            if action != start[player]
        ]
        if len(options) * self.runs * len(start) > MAX_CELLS:
            raise InputError(
                f"too large: ranking {len(options):,} switches would pass the limit of "
                f"{MAX_CELLS:,} sampled actions; give fewer --runs, or --limit 0 for no ranking"
            )
        responses = []
        for player, action in options:
            pins = np.where(np.arange(len(start)) == player, action, MISSING)
            responses.append(self.respond(start, pins, held)[0])
        return tuple(sorted(responses, key=lambda response: -response.followers))

    def respond(
        self, start: Ints, pins: Ints, still: Bools | bool = False
    ) -> tuple[Response, Ints]:
        """The response to `pins` while some others keep `still`, and its commonest outcome."""
        pinned, roster = pins != MISSING, self.situation.roster
        names, labels = roster.players, roster.strategies
        starts = np.tile(np.where(pinned, pins, start), (self.runs, 1))
        ends = self.situation.settle(starts, pinned | still, np.random.default_rng(self.seed))
        first, which = distinct_rows(ends)
        shares = np.bincount(which) / self.runs
        tallies, passed = [self.tally(row) for row in ends[first]], self.tally(start).passes
        moves = [
            Move(names[i], labels[i][start[i]], labels[i][action], count / self.runs)
            for i in np.flatnonzero((ends != start).any(axis=0) & ~pinned)
            for action, count in enumerate(np.bincount(ends[:, i]).tolist())
            if count and action != start[i]
        ]
        crossing = np.array([tally.passes != passed for tally in tallies])[which]
        response = Response(
            {names[i]: labels[i][pins[i]] for i in np.flatnonzero(pinned)},
            tuple(sorted(moves, key=lambda move: -move.share)),
            tallies[shares.argmax()],
            float(shares.max()),
            float(crossing.mean()) if self.threshold else None,
        )
        return response, ends[first[shares.argmax()]]
