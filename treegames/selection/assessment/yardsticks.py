"""Other accounts of votes. Each is fitted to the cells seen, and has a view on every cell.

A view is rows × players × strategies, and is greatest for the strategy expected.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from scipy.special import expit

from treegames.analysis.fit.realism import tallies
from treegames.core.arrays import Bools, Floats
from treegames.core.data.observations import MISSING, Observations
from treegames.core.data.roster import NO_LABEL
from treegames.selection.refitting import task_monitor

MAX_IDEAL_CELLS = 10_000_000  # items × players: ten Houses
_ITEM_PRECISION = 1 / 25  # a prior standard deviation of 5 for a and b
_POINT_PRECISION = 1.0
_LONGEST_ITEM_STEP, _LONGEST_POINT_STEP = 2.0, 0.5  # full steps overshoot on lopsided votes
_MOST_ROUNDS, _SETTLED = 60, 2e-3


def majority(data: Observations) -> Floats:
    """Everybody takes the row's commonest action."""
    return tallies(data)[:, data.roster.label_codes].astype(np.float64)


def party_line(data: Observations) -> Floats | None:
    """Everybody takes their group's commonest action, and failing that the row's."""
    roster = data.roster
    groups = set(roster.groups) - {None}
    if not groups:
        return None
    view = majority(data) / (len(roster) + 1)
    for group in groups:
        members = np.array([own == group for own in roster.groups])
        view[:, members] += tallies(data, members)[:, roster.label_codes[members]]
    return view


def ideal_points(data: Observations, dimensions: int) -> Floats | None:
    """The spatial model. With more than two actions, each is an item against the rest."""
    codes, labels = data.roster.label_codes, np.arange(len(data.roster.labels))
    items = labels[1:] if len(labels) == 2 else labels
    if len(items) * data.actions.size > MAX_IDEAL_CELLS:
        return None
    players = np.arange(data.n_players)
    chosen = np.where(data.actions == MISSING, NO_LABEL, codes[players, data.actions])
    yes = np.vstack([chosen == label for label in items])
    seen = np.vstack([(chosen != NO_LABEL) & (codes == label).any(axis=1) for label in items])
    dimensions = min(dimensions, data.n_players)
    _, log_odds = fit_ideal_points(yes, seen, np.tile(data.weights, len(items)), dimensions)
    by_label = np.zeros((*data.actions.shape, len(labels)))
    by_label[..., items] = np.stack(np.split(log_odds, len(items)), axis=-1)
    return by_label[:, players[:, np.newaxis], codes]


YARDSTICKS: Mapping[str, Callable[[Observations], Floats | None]] = {
    "majority": majority,
    "party": party_line,
    "ideal_1d": partial(ideal_points, dimensions=1),
    "ideal_2d": partial(ideal_points, dimensions=2),
}
"""By name. One gives None where it does not apply."""


def fit_ideal_points(
    yes: Bools, seen: Bools, weights: Floats, dimensions: int
) -> tuple[Floats, Floats]:
    """The players' points, and the log-odds of every cell, from the cells that were `seen`.

    Player i has a point x_i, and takes an item's action with the log-odds a + b·x_i. The fit is by
    alternating Newton steps. The points are kept at mean 0 and variance 1, and normal priors keep
    a perfectly split vote finite.

    Parameters
    ----------
    yes, seen
        items × players.
    weights
        How many items each stands for.
    """
    outcome, known = yes.astype(np.float64), seen.astype(np.float64)
    weighted = known * weights[:, np.newaxis]
    points = _principal_points(outcome, known, weights, dimensions)
    items = np.zeros((len(yes), 1 + dimensions))
    for _ in range(_MOST_ROUNDS):
        task_monitor().raise_if_stopped()
        design = np.column_stack([np.ones(len(points)), points])
        for _ in range(2):
            chance = expit(items @ design.T)
            step = _newton_step(items, design, outcome, chance, known, _ITEM_PRECISION)
            items += _capped(step, _LONGEST_ITEM_STEP)
        chance = expit(log_odds := items @ design.T)
        step = _newton_step(points, items[:, 1:], outcome.T, chance.T, weighted.T, _POINT_PRECISION)
        moved = _standardised(points + _capped(step, _LONGEST_POINT_STEP))
        if np.abs(moved - points).max() < _SETTLED:
            break
        points = moved
    return design[:, 1:], log_odds


def _principal_points(outcome: Floats, known: Floats, weights: Floats, dimensions: int) -> Floats:
    means = (outcome * known).sum(axis=1, keepdims=True) / known.sum(axis=1, keepdims=True).clip(1)
    centred = (outcome - means) * known * np.sqrt(weights)[:, np.newaxis]
    _, axes = np.linalg.eigh(centred.T @ centred)
    return _standardised(axes[:, ::-1][:, :dimensions])


def _standardised(points: Floats) -> Floats:
    centred = points - points.mean(axis=0)
    return np.asarray(centred / centred.std(axis=0).clip(1e-9))


def _newton_step(
    values: Floats, design: Floats, outcome: Floats, chance: Floats, weights: Floats, prior: float
) -> Floats:
    """One step of a ridge logistic regression on `design`, for each row of `values` at once."""
    size = design.shape[1]
    gradient = (weights * (outcome - chance)) @ design - prior * values
    squares = np.einsum("ia,ib->iab", design, design).reshape(len(design), -1)
    hessian = ((weights * chance * (1 - chance)) @ squares).reshape(-1, size, size)
    return np.linalg.solve(hessian + prior * np.eye(size), gradient[..., np.newaxis])[..., 0]


def _capped(steps: Floats, longest: float) -> Floats:
    lengths = np.linalg.norm(steps, axis=1, keepdims=True)
    return np.asarray(steps * longest / np.maximum(lengths, longest))
