"""The multipliers and the columns of the neighbourhood bound, as researchers give and get them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from treegames.core.arrays import Edge, Floats
from treegames.core.problem import Problem

Role: TypeAlias = Literal["parent", "child", "childless child"]
Root: TypeAlias = int | Sequence[int]


@dataclass(frozen=True)
class RolePrices:
    """Multipliers that make the two ends of an edge agree on its direction in a rooted tree.

    They are indexed by [label, child, parent], where the label is 1 if the child is childless, and
    otherwise 0. The child pays τ + κ·‖K‖² + λ·K for that edge, and the parent receives as much.

    Attributes
    ----------
    root
        The position of the player who has no parent. Or else a root for each player, which is its
        own root. A player's parent then lies towards its root, and these prices leave out the
        edges between players with different roots.
    tau, kappa
        2 × players × players.
    lam
        Tables of the child's strategies × the parent's × edge features.
    """

    root: Root
    tau: Floats
    kappa: Floats
    lam: Mapping[tuple[int, int, int], Floats]


def root_of(root: Root, player: int) -> int:
    """One player's root."""
    return root[player] if isinstance(root, Sequence) else root


def are_roots(root: Root, n_players: int) -> bool:
    """Whether each player's root is a player, and is its own root."""
    roots = root if isinstance(root, Sequence) else [root] * n_players
    return len(roots) == n_players and all(0 <= r < n_players and roots[r] == r for r in roots)


@dataclass(frozen=True)
class EdgePrices:
    """The multipliers that tie each player to the tree and to its neighbours, in margin-1 units.

    Attributes
    ----------
    delta, kappa
        Players × players: what i pays for having j as a neighbour, and for ‖K_ij‖².
    lam
        For each (i, j), what i pays for K_ij: a table of i's strategies × j's × edge features.
    pi
        For each set of players with a cut, its multiplier.
    roles
        Further prices, which depend on the two ends' roles in a rooted tree.
    limits
        One for each `EdgeLimit`, if any is not zero. A positive one prices `at_most`, and a
        negative one `at_least`.

    They give a bound if κ_ij = −κ_ji, λ_ij = −λ_jiᵀ, π ≥ 0, and every total |κ| is below ½.
    """

    delta: Floats
    kappa: Floats
    lam: Mapping[Edge, Floats]
    pi: dict[frozenset[int], float] = field(default_factory=dict)
    roles: RolePrices | None = None
    limits: tuple[float, ...] = ()

    @classmethod
    def zero(cls, problem: Problem, root: Root | None = None) -> "EdgePrices":
        """All zero, with a table for both directions of each allowed edge, and roles for a root."""
        n, k = problem.n_players, problem.data.roster.counts
        features = problem.data.edge_features.shape[-1]
        arcs = np.argwhere(problem.trees.allowed).tolist()
        lam = {(i, j): np.zeros((k[i], k[j], features)) for i, j in arcs}
        roles = None
        if root is not None:
            by_label = {(label, i, j): lam[i, j].copy() for label in (0, 1) for i, j in lam}
            roles = RolePrices(root, np.zeros((2, n, n)), np.zeros((2, n, n)), by_label)
        return cls(np.zeros((n, n)), np.zeros((n, n)), lam, roles=roles)

    def of_edge(
        self, player: int, other: int, role: Role | None, is_childless: bool = False
    ) -> tuple[float, float, Floats | float]:
        """What a player pays for a neighbour in a role: for the edge, for ‖K‖², and for K."""
        use, kappa = float(self.delta[player, other]), float(self.kappa[player, other])
        lam = self.lam.get((player, other), 0.0)
        if self.roles is None or role is None:
            return use, kappa, lam
        if root_of(self.roles.root, player) != root_of(self.roles.root, other):
            return use, kappa, lam
        at, sign = role_label(player, other, role, is_childless)
        if (table := self.roles.lam.get(at)) is not None:
            lam = lam + (table if sign > 0 else -np.swapaxes(table, 0, 1))
        return use + sign * self.roles.tau[at], kappa + sign * self.roles.kappa[at], lam

    def towards(self, goal: "EdgePrices", share: float) -> "EdgePrices":
        """The prices that lie this share of the way to `goal`, which must have the same root."""

        def mix(old: Floats | float, new: Floats | float) -> Floats:
            return np.asarray(old + share * (new - old))

        roles, theirs = self.roles, goal.roles
        if roles is not None and theirs is not None:
            lam = {at: mix(roles.lam.get(at, 0.0), table) for at, table in theirs.lam.items()}
            roles = RolePrices(
                roles.root, mix(roles.tau, theirs.tau), mix(roles.kappa, theirs.kappa), lam
            )
        sets = {*self.pi, *goal.pi}
        return EdgePrices(
            mix(self.delta, goal.delta),
            mix(self.kappa, goal.kappa),
            {arc: mix(self.lam.get(arc, 0.0), table) for arc, table in goal.lam.items()},
            {W: float(mix(self.pi.get(W, 0.0), goal.pi.get(W, 0.0))) for W in sets},
            roles,
            tuple(np.atleast_1d(mix(np.array(self.limits or 0), np.array(goal.limits or 0))))
            if self.limits or goal.limits
            else (),
        )


def role_label(
    player: int, other: int, role: Role, is_childless: bool
) -> tuple[tuple[int, int, int], int]:
    """An edge's (label, child, parent), and 1 if the player is that child, or else −1."""
    if role == "parent":
        return (int(is_childless), player, other), 1
    return (int(role == "childless child"), other, player), -1


@dataclass(frozen=True)
class Column:
    """One player's offer to the master.

    Attributes
    ----------
    interactions
        For each neighbour j, by position, the doubly centred table K_ij.
    cost
        Its price when all multipliers are zero, in margin-1 units.
    roles
        In a rooted tree, each neighbour's role: "parent", "child" or "childless child".
    """

    player: int
    interactions: dict[int, Floats]
    cost: float
    roles: Mapping[int, Role] = field(default_factory=dict)

    def bridges(self, players: frozenset[int]) -> int:
        """(|S ∩ W| − 1)⁺ if the player is outside the set W, and else 0."""
        if self.player in players:
            return 0
        return max(len(players.intersection(self.interactions)) - 1, 0)

    def price(self, prices: EdgePrices) -> float:
        """Its cost with all that the multipliers charge."""
        total, is_alone = self.cost, len(self.interactions) == 1
        for j, K in self.interactions.items():
            use, kappa, lam = prices.of_edge(self.player, j, self.roles.get(j), is_alone)
            total += use + float(np.vdot(lam + kappa * K, K))
        return float(total + sum(pi * self.bridges(W) for W, pi in prices.pi.items()))


@dataclass(frozen=True)
class PricedNeighbourhood:
    """A player's best neighbourhood at given multipliers. Values are in margin-1 units.

    Attributes
    ----------
    interactions
        For each neighbour, by its index, the doubly centred table K that the player would choose.
    price
        g_i(S) for these neighbours, with the charges for edges and cuts.
    bound
        Proved: no neighbourhood that the edge rules allow has a lower price.
    column
        The same choice, as `MasterModel.add_column` takes it.
    """

    interactions: dict[int, Floats]
    price: float
    bound: float
    column: Column | None = None

    @property
    def neighbours(self) -> tuple[int, ...]:
        """The neighbours' indices, in order."""
        return tuple(self.interactions)
