"""The nodes of each side's own search, and the nodes of the whole search that pair them."""

import math
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from treegames.core.arrays import Edge, Floats, Ints
from treegames.decomposition.branch_and_bound.nodes import NO_TREE, Branching, Solved, Task
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.kernels.spanning import heaviest_tree
from treegames.proofs.evidence import NeighbourhoodEvidence, Partition

from .leaves import Proof
from .master import ROUNDING
from .side_master import SideMaster
from .tables import as_evidence


class SideProof(NamedTuple):
    """One side's terms of a bound: a constant, and what each edge of the tree takes off it.

    For a certificate, it also has the side's prices and its own players' partitions.
    """

    constant: float
    weights: Floats
    prices: NeighbourhoodEvidence | None
    partitions: dict[int, Partition]

    @classmethod
    def of(cls, master: SideMaster, proof: Proof, certifying: bool) -> "SideProof":
        """From one of that master's proofs."""
        prices, layout = master.own_part(proof.prices), master.layout
        weights, constant = master.edge_weights(prices)
        size = abs(constant) + len(weights) * float(np.abs(weights).max())
        own = np.flatnonzero(master.is_priced & certifying).tolist()
        return cls(
            proof.players - constant - ROUNDING * size,
            weights,
            as_evidence(layout, proof.rows, prices, ()) if certifying else None,
            {player: _detached(proof.leaves[player].partition(layout, player)) for player in own},
        )


def _detached(partition: Partition) -> Partition:
    return replace(partition, numerators=partition.numerators.copy())  # from the larger records


@dataclass(eq=False)
class SideNode:
    """A node of one side's search, which decides only edges within that side.

    Attributes
    ----------
    master
        Its warm start, until it is branched on or memory runs short.
    value
        The bound if the other side stayed as it is at the root. It only steers the search.
    fractionality
        Of the side's edges. It is 0 if there is nothing left to branch on.
    edge, children
        As in `Branching`, once it is branched on. A child with no trees is None.
    """

    state: Ints
    proof: SideProof
    master: SideMaster | None
    value: float
    fractionality: float
    edge: Edge | None = None
    children: list["SideNode | None"] = field(default_factory=list)

    @property
    def n_bytes(self) -> int:
        """The memory that `free` gives back."""
        leaves = sum(own.numerators.nbytes for own in self.proof.partitions.values())
        return leaves + (self.master.n_bytes if self.master else 0)

    def free(self, root: "SideNode") -> None:
        """Drop its master. If it holds leaves for a certificate, fall back on the root's proof."""
        self.master, self.proof = None, root.proof if self.proof.partitions else self.proof


@dataclass(frozen=True, slots=True)
class Pair:
    """The trees that agree with a node of each side. It is bounded with no work on any player."""

    first: SideNode
    second: SideNode
    whole: AllowedTrees

    @property
    def sides(self) -> tuple[SideNode, SideNode]:
        """The one with player 0 comes first."""
        return self.first, self.second

    @property
    def trees(self) -> AllowedTrees:
        """The set."""
        first, second = self.first.state, self.second.state
        return self.whole.with_state(np.where(first != self.whole.state, first, second))

    @property
    def n_bytes(self) -> int:
        """The memory that it takes, beside its sides."""
        return 300

    def deferred_evidence(self) -> None:
        """None. There are too many pairs to record them all when time is up."""

    def branching_side(self) -> SideNode | None:
        """One that is branched on already, or else the more fractional. None if both are done."""
        side = max(self.sides, key=lambda side: (bool(side.children), side.fractionality))
        return side if side.children or side.fractionality else None

    def split(self, side: SideNode, branched: SideNode, task: Task) -> Branching:
        """Pair the other side with each child that this one has in `branched`."""
        children = []
        for child in branched.children:
            first, second = (child if own is side else own for own in self.sides)
            pair = Pair(first, second, self.whole) if first and second else None
            children.append(pair._solved(task) if pair else NO_TREE)
        return Branching(branched.edge, tuple(children))

    def _solved(self, task: Task) -> Solved:
        bound = max(self.bound(), task.entry.bound)
        evidence = self.evidence() if task.entry.bound < bound < math.inf else None
        if bound < task.cutoff:
            return Solved(bound, math.inf, self, evidence)
        return Solved(bound, bound, evidence=evidence)

    def bound(self) -> float:
        """The bound at the sum of the two sides' prices; inf if it plainly holds no tree."""
        if (trees := self.trees.deciding()) is None:
            return math.inf
        first, second = self.first.proof, self.second.proof
        edges = np.empty((trees.n_players - 1, 2), np.int64)
        tree = heaviest_tree(first.weights + second.weights, trees.state, edges)
        bound = first.constant + second.constant - tree
        return bound if math.isfinite(bound) else -math.inf

    def evidence(self) -> NeighbourhoodEvidence | None:
        """For `bound`, if the run makes a certificate."""
        first, second = self.first.proof.prices, self.second.proof.prices
        if not (first and second and first.roles and second.roles):
            return None
        partitions = self.first.proof.partitions | self.second.proof.partitions
        roles = replace(
            first.roles,
            use=first.roles.use + second.roles.use,
            curvature=first.roles.curvature + second.roles.curvature,
            shift=first.roles.shift + second.roles.shift,
        )
        return replace(
            first,
            edge=first.edge + second.edge,
            cuts=np.vstack([first.cuts, second.cuts]),
            cut_prices=np.concatenate([first.cut_prices, second.cut_prices]),
            partitions=tuple(partitions[player] for player in sorted(partitions)),
            roles=roles,
            limits=first.limits + second.limits,
        )
