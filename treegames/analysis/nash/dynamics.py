"""Best responses: who would leave a profile, and where a run of such moves ends."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treegames.analysis.attendance import Row, as_played
from treegames.analysis.labels import Actions, Profile, decode, encode, encode_profile
from treegames.analysis.situation import Situation
from treegames.core.arrays import Label
from treegames.core.data.context import Context
from treegames.core.data.observations import MISSING, Observations
from treegames.core.errors import InputError
from treegames.core.game import Game
from treegames.core.limits import check_limit
from treegames.core.objective import TIE_TOLERANCE, payoffs

MAX_SAMPLED_ACTIONS = 20_000_000


@dataclass(frozen=True)
class Deviation:
    """A player's best other action, and what moving to it would gain."""

    player: str
    action: Label
    alternative: Label
    gain: float


@dataclass(frozen=True)
class ProfileCheck:
    """The potential of a profile, who would gain by moving, and who would lose nothing."""

    potential: float
    deviations: tuple[Deviation, ...]
    ties: tuple[Deviation, ...]

    @property
    def is_equilibrium(self) -> bool:
        """Whether nobody gains by moving."""
        return not self.deviations

    @property
    def is_strict(self) -> bool:
        """Whether everybody loses by moving."""
        return not self.deviations and not self.ties


def check_profile(
    game: Game,
    profile: Row,
    *,
    context: Context | None = None,
    tolerance: float = TIE_TOLERANCE,
) -> ProfileCheck:
    """Test a profile, given by player name or in the players' order. Largest gains come first.

    It may also be one row of observations. Absent players, given as None, are left out.
    """
    game, row = as_played(game, profile, context)
    situation = Situation.of(game, None, tolerance)
    (paid,), moves = payoffs(game, Observations(game.roster, [row])), []
    for name, labels, action, own in zip(game.players, game.strategies, row, paid, strict=True):
        gains = own - own[action]
        gains[action] = -np.inf
        moves.append(Deviation(name, labels[action], labels[gains.argmax()], float(gains.max())))
    moves.sort(key=lambda move: -move.gain)
    return ProfileCheck(
        situation.potential(row),
        tuple(move for move in moves if move.gain > situation.tolerance),
        tuple(move for move in moves if abs(move.gain) <= situation.tolerance),
    )


@dataclass(frozen=True, repr=False)
class Outcomes:
    """The distribution over the equilibria that the dynamics reached.

    Attributes
    ----------
    runs
        How often the dynamics were run.
    reached
        How many runs ended in each profile, the most frequent first.
    shares
        By player and label, the share of runs that ended with that action.
    """

    runs: int
    reached: dict[Profile, int]
    shares: dict[str, dict[Label, float]]

    def shifts_from(self, before: "Outcomes") -> dict[str, float]:
        """By player, the share of runs that would have to change; the largest first.

        This is the total variation distance between the player's two distributions.
        """
        shifts = {
            name: sum(abs(share - before.shares[name][label]) for label, share in own.items()) / 2
            for name, own in self.shares.items()
        }
        return dict(sorted(shifts.items(), key=lambda item: -item[1]))

    def __repr__(self) -> str:
        return f"<Outcomes: {len(self.reached):,} equilibria in {self.runs:,} runs>"


def check_runs(runs: int, players: int) -> None:
    """Refuse too few or too many."""
    if runs < 1:
        raise InputError(f"the number of runs must be 1 or more, not {runs}")
    check_limit("sampled actions (runs × players)", runs * players, MAX_SAMPLED_ACTIONS)


def sample_dynamics(
    game: Game,
    runs: int = 10_000,
    *,
    context: Context | None = None,
    held: Actions | None = None,
    start: Actions | Sequence[Label] | None = None,
    seed: int = 0,
    tolerance: float = TIE_TOLERANCE,
) -> Outcomes:
    """Run the best-response dynamics of Garg and Jaakkola until nobody wants to move.

    A player drawn at random moves to a random best response, unless already playing one.

    Parameters
    ----------
    context
        One row of features and biases; the game's mean context by default.
    held
        Players who keep these actions throughout.
    start
        The profile that every run starts from; by default each starts uniformly at random.
    seed
        Equal seeds give equal starts, whoever is held.
    """
    roster = game.roster
    check_runs(runs, len(roster))
    situation, pins = Situation.of(game, context, tolerance), encode(roster, held)
    rng = np.random.default_rng(seed)
    starts = rng.integers(roster.counts, size=(runs, len(roster)))
    if start is not None:
        starts[:] = encode_profile(roster, start)
    ends = situation.settle(np.where(pins == MISSING, starts, pins), pins != MISSING, rng)
    rows, counts = np.unique(ends.astype(np.int16), axis=0, return_counts=True)
    frequent_first = np.argsort(-counts, kind="stable")
    reached = {decode(roster, rows[at].tolist()): int(counts[at]) for at in frequent_first}
    shares = {}
    for name, labels, column in zip(roster.players, roster.strategies, ends.T, strict=True):
        taken = np.bincount(column, minlength=len(labels)) / runs
        shares[name] = dict(zip(labels, taken.tolist(), strict=True))
    return Outcomes(runs, reached, shares)
