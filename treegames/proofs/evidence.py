"""What proves a bound on one set of trees, for each of the two relaxations.

All values are in margin-1 units. Equal rows of the data form a *class*. A player with k strategies
has k − 1 deviations in each class: its strategies in order, without the observed one. The hinge
multiplier of a deviation is α = cost × numerator / denominator, where the cost is that of the
class's slack, or C' if the slack is shared. So the numerators that share a slack sum to at most
the denominator, and they are zero where the player is absent. A numerator is at most
`LARGEST_NUMERATOR`, and a denominator is any positive whole number that a double can hold.

Either kind of evidence has one signed multiplier y for each of the problem's edge limits, or an
empty array if all are zero. A positive y prices `at_most`, and a negative one `at_least`. It takes
y × the edge's weight off each edge of the heaviest tree, and y × that side's limit off the bound.
"""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from treegames.core.arrays import Bools, Floats, Ints

LEAF = -1
MEMBER, PARENT, CHILDLESS_CHILD, CHILDLESS = range(4)
"""What a split asks about the player j: whether it is a member of the neighbourhood, whether it is
the parent, whether it is a childless child, or, if j is the player itself, whether it is childless.
Only the first may be asked without roles."""

LARGEST_NUMERATOR = 2**52

ATTRACTION_SWEEPS = 4
"""Under `attractive`, a neighbourhood bound stores no μ. For each leaf, neighbour, role and
feature, μ comes from this many sweeps of coordinate descent on ‖B − λ + Σ μ_ab·A_ab‖², from μ = 0,
over the pairs of strategies a < b in lexical order."""


class FlawedProofError(Exception):
    """The evidence is not what it claims to be."""


@dataclass(frozen=True, eq=False)
class PerspectiveEvidence:
    """One α for all players.

    Attributes
    ----------
    numerators
        Deviations of all players, in order, × classes.
    attraction
        Lines (i, j, a, b, edge feature, μ).
    degree
        π for each player.
    limits
        y for each edge limit.
    """

    numerators: Ints
    denominator: int
    attraction: Floats
    degree: Floats
    limits: Floats = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True, eq=False)
class Partition:
    """One player's neighbourhoods, split into leaves that one α each bounds.

    Attributes
    ----------
    splits
        A binary tree in preorder. An entry is `LEAF`, or kind × players + j, which asks about j
        what `MEMBER` or one of the other kinds asks. Then come the neighbourhoods for which the
        answer is yes, and after them the others.
    numerators
        Leaves, in that order, × deviations × classes.
    """

    splits: Ints
    numerators: Ints
    denominator: int


@dataclass(frozen=True, eq=False)
class RolePrices:
    """Multipliers that make the two ends of an edge agree on who is the parent.

    The root has only children, and at least one. Any other player has one parent, and is childless
    if it has no other neighbour. The arrays are indexed by [label, child, parent], where the label
    is 0 if the child has children and 1 if it is childless. For the edge's interaction K, the child
    pays use + curvature·‖K‖² + shift·K, and the parent pays the negative of that.

    Attributes
    ----------
    root
        One, or one for each player. An edge between players with different roots has only the
        prices [0, i, j] with i < j, which i pays whatever the roles.
    use, curvature
        τ and κ.
    shift
        λ, with the further axes of `NeighbourhoodEvidence.shift`, the child's strategies first.
    """

    root: int | tuple[int, ...]
    use: Floats
    curvature: Floats
    shift: Floats


@dataclass(frozen=True, eq=False)
class NeighbourhoodEvidence:
    """Multipliers that tie the players to a tree and to each other, and every player's pricing.

    Attributes
    ----------
    edge
        δ_ij, as players × players.
    curvature
        κ_ij, as players × players. Only i < j is read, since κ_ji = −κ_ij.
    shift
        λ_ij, as players × players × (k − 1) × (k − 1) × edge features for the largest k. Only i < j
        is read, since λ_ji = −λ_ijᵀ. It holds a table's leading rows and columns, for the two
        players' own numbers of strategies; the last row and column make every sum zero.
    cuts, cut_prices
        The sets W, as cuts × players, and their π.
    roles
        If given, they take the place of `curvature` and `shift`, which may then be empty.
    limits
        y for each edge limit.
    """

    edge: Floats
    curvature: Floats
    shift: Floats
    cuts: Bools
    cut_prices: Floats
    partitions: tuple[Partition, ...]
    roles: RolePrices | None = None
    limits: Floats = field(default_factory=lambda: np.empty(0))


Evidence: TypeAlias = PerspectiveEvidence | NeighbourhoodEvidence


@dataclass(frozen=True, eq=False)
class Step:
    """One node of a proof. It inherits its parent's bound.

    Attributes
    ----------
    parent
        The number of an earlier step, counted from 0; −1 for the root.
    decision
        (i, j, 1) if this node holds the parent's trees with the edge i < j, (i, j, −1) if it
        holds those without; None if it holds them all.
    fixings
        Lines (i, j, ±1): edges whose other value the evidence rules out.
    """

    parent: int
    decision: tuple[int, int, int] | None = None
    evidence: Evidence | None = None
    fixings: Ints = field(default_factory=lambda: np.empty((0, 3), np.int64))
