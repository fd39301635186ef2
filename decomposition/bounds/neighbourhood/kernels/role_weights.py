"""The fractional roles in a leaf's relaxation: their steps, their storage, and their splits."""

from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Floats
from treegames.kernels.compiler import hot, tiny
from treegames.proofs import evidence

from .rows import CHILD, CHILDLESS_CHILD, PARENT, Bytes
from .valuation import MAY_BE_CHILD, MAY_BE_OUT, MAY_BE_PARENT, Candidates

_SHORT_OF_PRICE = 0.03  # a gain past its price costs the bound in full, so weights aim below it


class RoleWeights(NamedTuple):
    """Each candidate of the working set is the parent, or else a child, and then childless."""

    parent: Floats
    child: Floats
    childless: Floats
    surcharge: Floats  # one number: a price on every child, which holds their number in its range


class WeightSteps(NamedTuple):
    """A weight moves by its step × (the weight + `seed`) × its relative profit."""

    child: float
    parent: float
    childless: float
    seed: float


class SplitBias(NamedTuple):
    """How much a role's fractional weight and its regret count, against a candidate's weight."""

    weight: float
    regret: float


@tiny
def weight_of(weights: RoleWeights, role: int, at: int) -> float:
    """The weight with which a candidate takes a role."""
    if role == PARENT:
        return float(weights.parent[at])
    kind = weights.childless[at] if role == CHILDLESS_CHILD else 1 - weights.childless[at]
    return float((1 - weights.parent[at]) * weights.child[at] * kind)


@tiny
def relative_profit(profit: float, gain: float) -> float:
    """A profit over the sum of the gain and the price, which lies from −1 to 1."""
    return max(profit / (abs(gain) + abs(gain - profit) + 1e-300), -1.0)


@hot
def _normalise(weights: Floats) -> None:
    total = 1e-300
    for at in range(len(weights)):
        total += weights[at]
    for at in range(len(weights)):
        weights[at] /= total


@hot
def read_weights(stored: Bytes, n: int, working: Candidates, weights: RoleWeights) -> None:
    """Start from the weights in a record, as far as the masks allow."""
    is_rooted, weights.surcharge[0] = len(working.use) > 1, 0.0
    for at, other in enumerate(working.players):
        mask = working.masks[at]
        child = (stored[other] / 255) ** 2 if mask & MAY_BE_OUT else 1.0
        weights.child[at] = child if mask & MAY_BE_CHILD else 0.0
        weights.parent[at], weights.childless[at] = 0.0, mask >> CHILDLESS_CHILD & 1
        if mask & MAY_BE_PARENT:
            weights.parent[at] = (stored[n + other] / 255) ** 2 + (
                1e-4 if mask & MAY_BE_OUT else 0.02
            )
        if is_rooted and mask & MAY_BE_CHILD == MAY_BE_CHILD:
            weights.childless[at] = stored[2 * n + other] / 255
    _normalise(weights.parent)


@hot
def write_weights(working: Candidates, weights: RoleWeights, n: int, stored: Bytes) -> None:
    """Note the weights for a later start."""
    is_rooted = len(working.use) > 1
    for other in range((1 + is_rooted) * n):
        stored[other] = 0
    for at, other in enumerate(working.players):
        stored[other] = int(255 * np.sqrt(weights.child[at]) + 0.5)
        if is_rooted:
            stored[n + other] = int(255 * np.sqrt(weights.parent[at]) + 0.5)
            stored[2 * n + other] = int(255 * weights.childless[at] + 0.5)


@tiny
def _childless_lead(working: Candidates, at: int) -> float:
    """By how much a candidate is more profitable as a childless child than as one with children."""
    gains, use = working.gains, working.use
    return float(
        gains[CHILDLESS_CHILD, at] - use[CHILDLESS_CHILD, at] - gains[CHILD, at] + use[CHILD, at]
    )


@hot
def _step_roles(working: Candidates, weights: RoleWeights, steps: WeightSteps) -> None:
    """Move the parent's weights, which sum to 1, and each child between its two roles."""
    gains, parent, mean, typical = working.gains, weights.parent, 0.0, 1e-300
    profits = working.optional  # of being the parent, rather than what the candidate is now
    for at, mask in enumerate(working.masks):
        if mask & MAY_BE_CHILD == MAY_BE_CHILD:
            ahead = _childless_lead(working, at)
            moved = steps.childless * ahead / (gains[CHILD, at] + abs(ahead) + 1e-300)
            weights.childless[at] = min(max(weights.childless[at] + moved, 0.0), 1.0)
        if mask & MAY_BE_PARENT:
            as_child = weights.child[at] * working.as_child[at] if mask & MAY_BE_CHILD else 0.0
            profits[at] = working.as_parent[at] - as_child
            mean, typical = (
                mean + parent[at] * profits[at],
                typical + parent[at] * gains[PARENT, at],
            )
    for at, mask in enumerate(working.masks):
        if mask & MAY_BE_PARENT:
            relative = (profits[at] - mean) / (2 * typical + abs(profits[at] - mean))
            parent[at] = max(parent[at] + steps.parent * (parent[at] + steps.seed) * relative, 0.0)
    _normalise(parent)


@hot
def step_weights(working: Candidates, weights: RoleWeights, steps: WeightSteps, room: int) -> None:
    """Move each weight with its role's profit. There is `room` for so many children."""
    if len(working.use) > 1:
        _step_roles(working, weights, steps)
    child, surcharge, sure, used, typical = weights.child, weights.surcharge[0], 0.0, 1e-300, 1e-300
    for at, mask in enumerate(working.masks):
        if mask & MAY_BE_CHILD and mask & MAY_BE_OUT:
            gain = working.gains[CHILD, at]
            profit = working.as_child[at] + _SHORT_OF_PRICE * working.further[at] - surcharge
            moved = steps.child * (child[at] + steps.seed) * relative_profit(profit, gain)
            child[at] = min(max(child[at] + moved, 0.0), 1.0)
            weight = (1 - weights.parent[at]) * child[at]
            used, typical = used + weight, typical + weight * gain
        elif mask & MAY_BE_CHILD:
            sure += 1 - weights.parent[at]
    least, most = max(1 - sure, 0.0), max(room - sure, 0.0)
    if used > most or surcharge > 0:
        surcharge = max(0.0, surcharge + typical / used * (used - most) / (used + most))
    elif used < least or surcharge < 0:
        surcharge = min(0.0, surcharge + typical / used * (used - least) / (used + least))
    weights.surcharge[0] = surcharge
    if not least <= used <= most:
        scale = min(max(used, least), most) / max(used, 1e-9)
        for at, mask in enumerate(working.masks):
            if mask & MAY_BE_CHILD and mask & MAY_BE_OUT:
                child[at] = min(max(child[at], 1e-9) * scale, 1.0)


@hot
def _parent_leads(working: Candidates, weights: RoleWeights, leads: Floats) -> tuple[float, float]:
    """Fill in what each candidate gains by being the parent. Returns the mean and the most."""
    mean, most = 0.0, -np.inf
    for at, mask in enumerate(working.masks):
        if mask & MAY_BE_PARENT:
            otherwise = working.as_child[at] if mask & MAY_BE_CHILD else 0.0
            leads[at] = working.as_parent[at] - (
                max(otherwise, 0.0) if mask & MAY_BE_OUT else otherwise
            )
            mean, most = mean + weights.parent[at] * leads[at], max(most, leads[at])
    return mean, most


@hot
def choose_split(working: Candidates, weights: RoleWeights, n: int, bias: SplitBias) -> int:
    """The question that is most in doubt, coded as in `evidence.Partition`; `LEAF` if none is.

    A role's weight may swing between 0 and 1. So a role is also in doubt by its *regret*, which is
    what the bound loses because the weight is not on the more profitable side.
    """
    split, most, leads = evidence.LEAF, -np.inf, working.optional
    mean_lead, best_lead = _parent_leads(working, weights, leads)
    for at, other in enumerate(working.players):
        mask, parent = working.masks[at], weights.parent[at]
        kind, doubt, gain = -1, -np.inf, abs(working.gains[CHILD, at]) + 1e-300
        if mask & MAY_BE_OUT and mask != MAY_BE_OUT:
            profit = max(working.as_child[at], working.as_parent[at])
            doubt = parent + (1 - parent) * weights.child[at] + 1e-6 * relative_profit(profit, gain)
            kind = evidence.MEMBER
        if not mask & MAY_BE_OUT and mask & MAY_BE_PARENT and mask & MAY_BE_CHILD:
            regret = max((1 - parent) * (leads[at] - mean_lead), parent * (best_lead - leads[at]))
            doubt = bias.weight * min(parent, 1 - parent) + bias.regret * regret / gain
            kind = evidence.PARENT
        if not mask & MAY_BE_OUT and mask & MAY_BE_CHILD == MAY_BE_CHILD:
            childless, ahead = weights.childless[at], _childless_lead(working, at)
            regret = max((1 - childless) * ahead, -childless * ahead)
            own = bias.weight * min(childless, 1 - childless) + bias.regret * regret / gain
            if (1 - parent) * own > doubt:
                kind, doubt = evidence.CHILDLESS_CHILD, (1 - parent) * own
        if kind >= 0 and (split == evidence.LEAF or doubt * gain * np.sqrt(gain) > most):
            split, most = kind * n + other, doubt * gain * np.sqrt(gain)
    return split
