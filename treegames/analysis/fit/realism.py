"""What rows look like as votes, and whether a game's equilibria are a believable account of them.

The likelihood is that of Honorio and Ortiz, "Learning the Structure and Parameters of
Large-Population Graphical Games from Behavioral Data": with probability q a row is an equilibrium
drawn uniformly, and otherwise any other profile, drawn uniformly.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from treegames.analysis.attendance import Sitting, sittings
from treegames.analysis.fit.scores import Share, equilibrium_rows, score
from treegames.analysis.labels import Profile, align, encode_profile
from treegames.analysis.nash.counting import equilibria
from treegames.analysis.nash.dynamics import sample_dynamics
from treegames.core.arrays import Bools, Floats, Ints
from treegames.core.data.observations import MISSING, Observations
from treegames.core.data.roster import Roster
from treegames.core.errors import NoAnswerError
from treegames.core.game import Game
from treegames.core.monitor import Monitor

FAR_APART = 0.15
"""Two values of a trait, which runs from 0 to 1, differ in kind beyond this."""

DRAWS = 400  # a trait's mean is then known to ±0.025 or better

_SMALLEST_GROUP = 3
_MOST_NAMED = 3
_PLAYERS_COUNTED = 2_000  # in all the rows of one kind that are counted
_FEWEST_ROWS_COUNTED = 5


@dataclass(frozen=True)
class Traits:
    """Weighted means over some rows.

    Attributes
    ----------
    margin
        The lead of the commonest action over the next, as a share of those present.
    shares
        By action, in the publisher's word for it, the share of those present who take it.
    leads
        Likewise, the share of rows in which it is the commonest. A court's dissent never is.
    cohesion
        The margin within each group of three or more, which is Rice's index.
    """

    margin: Share
    shares: dict[str, Share]
    leads: dict[str, Share]
    cohesion: dict[str, Share]

    def by_name(self) -> dict[str, float]:
        """Each trait under a name that can stand in a sentence. Of two actions, one tells all."""
        shares, leads = list(self.shares.items()), list(self.leads.items())
        if len(shares) == 2:
            shares, leads = shares[1:], leads[:1]
        return {
            **{f"{group} cohesion": value for group, value in self.cohesion.items()},
            "margin": self.margin,
            **{f"share of {word}": value for word, value in shares},
            **{f"share of rows led by {word}": value for word, value in leads},
        }

    def caution(self, data: "Traits", kind: str = "equilibria") -> str | None:
        """One sentence, if these are the traits of equilibria that are far from the data."""
        ours, real = self.by_name(), data.by_name()
        gaps = {name: abs(ours[name] - real[name]) for name in ours if name in real}
        widest = sorted(gaps, key=lambda name: -gaps[name])[:_MOST_NAMED]
        said = "; ".join(
            f"{name} is {ours[name]:.2f} against {real[name]:.2f}"
            for name in widest
            if gaps[name] > FAR_APART
        )
        warning = f"The {kind} look unlike the data ({said}), so do not read them as likely votes."
        return warning if said else None


def traits(data: Observations) -> Traits:
    """The traits of some rows."""
    roster, weights = data.roster, data.weights[data.used_rows]
    counts = tallies(data)[data.used_rows]

    def mean_shares(parts: Ints | Bools) -> dict[str, float]:
        means = np.average(parts / parts.sum(axis=1, keepdims=True), axis=0, weights=weights)
        return dict(zip(map(roster.word, roster.labels), means.tolist(), strict=True))

    cohesion = {}
    for group, size in Counter(roster.groups).items():
        if group is not None and size >= _SMALLEST_GROUP:
            own = tallies(data, np.array([g == group for g in roster.groups]))[data.used_rows]
            if (voted := own.sum(axis=1) > 1).any():
                cohesion[group] = _margin(own[voted], weights[voted])
    return Traits(
        _margin(counts, weights),
        mean_shares(counts),
        mean_shares(counts == counts.max(axis=1, keepdims=True)),
        dict(sorted(cohesion.items())),
    )


def tallies(data: Observations, players: Bools | slice = slice(None)) -> Ints:
    """rows × the roster's labels: how many of these players take each."""
    codes, actions = data.roster.label_codes[players], data.actions[:, players]
    rows, columns = np.nonzero(actions != MISSING)
    width = len(data.roster.labels)
    cells = rows * width + codes[columns, actions[rows, columns]]
    return np.bincount(cells, minlength=data.n_rows * width).reshape(-1, width)


def _margin(counts: Ints, weights: Floats) -> float:
    second, first = np.sort(np.pad(counts, ((0, 0), (1, 0))), axis=1)[:, -2:].T
    return float(np.average((first - second) / counts.sum(axis=1), weights=weights))


@dataclass(frozen=True)
class Realism:
    """A game's equilibria beside some rows. What needs a count is None if that is too hard.

    Attributes
    ----------
    equilibrium_rows, equilibrium_profiles
        The shares of the rows, and of all profiles, that are equilibria; as in `Scores`.
    log_likelihood
        The mean over rows, in nats, with q = `equilibrium_rows`. If q is no more than
        `equilibrium_profiles`, the game explains nothing and this is the uniform one.
    uniform_log_likelihood, independent_log_likelihood
        The same if all profiles are equally likely, and if each player acts alone, at the
        frequencies seen.
    data, equilibria, dynamics
        The traits of the rows, of equilibria drawn uniformly, and of those that dynamics reach
        from random starts. The equilibria are drawn with the rows' absences and contexts.
    """

    equilibrium_rows: float
    equilibrium_profiles: float | None
    log_likelihood: float | None
    uniform_log_likelihood: float
    independent_log_likelihood: float
    data: Traits
    equilibria: Traits | None
    dynamics: Traits


def realism(
    game: Game, data: Observations, *, seed: int = 0, monitor: Monitor | None = None
) -> Realism:
    """Compare a game's equilibria with rows that it may or may not have been learned from."""
    scores = score(game, data, monitor=monitor)
    data = align(game.roster, data).take_rows(data.used_rows)
    most = max(_PLAYERS_COUNTED // data.n_players, _FEWEST_ROWS_COUNTED)
    is_stable, q = equilibrium_rows(game, data), scores.equilibrium_rows
    stable, unstable = (
        sittings(game, data, np.flatnonzero(r), most) for r in (is_stable, ~is_stable)
    )
    played = stable + unstable
    choices = (data.actions != MISSING) @ np.log(game.roster.counts)
    uniform = -float(np.average(choices, weights=data.weights))

    def traits_of(draw: Callable[[int, int], Iterable[Profile]]) -> Traits:
        rows, weights = [], []
        for at, (own, present, share) in enumerate(played):
            for profile in draw(at, runs := math.ceil(DRAWS * share)):
                rows.append(np.full(data.n_players, MISSING))
                rows[-1][present] = encode_profile(own.roster, profile)
                weights.append(share / runs)
        return traits(Observations(game.roster, rows, weights))

    def reached(at: int, runs: int) -> Iterable[Profile]:
        return Counter(sample_dynamics(played[at].game, runs, seed=seed + at).reached).elements()

    likelihood = drawn = None
    if scores.equilibrium_profiles is not None:
        with suppress(NoAnswerError):
            found = [equilibria(sitting.game, monitor=monitor) for sitting in played]
            drawn = traits_of(lambda at, runs: found[at].sample(runs, seed=seed + at))
            likelihood = uniform
            if q > scores.equilibrium_profiles:
                likelihood += sum(
                    _gain(sitting, found[at].count, at < len(stable), q)
                    for at, sitting in enumerate(played)
                )
    return Realism(
        q,
        scores.equilibrium_profiles,
        likelihood,
        uniform,
        _independent(data),
        traits(data),
        drawn,
        traits_of(reached),
    )


def caution_about(roster: Roster, profiles: Iterable[Profile], real: Traits) -> str | None:
    """A sentence, if these equilibria look unlike rows with the `real` traits."""
    return traits(Observations(roster, [encode_profile(roster, p) for p in profiles])).caution(real)


def _gain(sitting: Sitting, count: int, is_equilibrium: bool, q: float) -> float:
    """One sitting's part of q·log(q/π) + (1 − q)·log((1 − q)/(1 − π)), the lead over uniform."""
    total = math.prod(sitting.game.roster.counts.tolist())  # whole numbers never underflow
    chance, alike = (q, count) if is_equilibrium else (1 - q, total - count)
    if not 0 < alike < total:
        return 0.0
    return sitting.share * (math.log(chance) + math.log(total) - math.log(alike))


def _independent(data: Observations) -> float:
    total = 0.0
    for actions in data.actions.T:
        taken = np.bincount(actions[actions != MISSING], data.weights[actions != MISSING])
        taken = taken[taken > 0]
        total += float(taken @ np.log(taken / taken.sum()))
    return total / data.total_weight
