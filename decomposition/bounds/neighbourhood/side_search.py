"""Searches two weakly joined sides apart, such as the parties of a chamber.

Branching on the whole would solve each node of one side again under each node of the other. Here
it is solved once, and a node of the whole search is just a `Pair` of them. So the work is the sum
of the two searches, and not their product. What the frozen prices lose is won back at the end, when
a pair with nothing left to branch on gets a master of all players.
"""

import math
from dataclasses import replace

import numpy as np

from treegames.core.arrays import Bools
from treegames.decomposition.branch_and_bound.nodes import (
    NO_TREE,
    BareNode,
    Branching,
    Node,
    Task,
)
from treegames.decomposition.branch_and_bound.run import Run
from treegames.kernels.allowed_trees import apply_degree_caps
from treegames.kernels.spanning import IN

from .master import Master, Workspace
from .node_rounds import generate_columns
from .side_master import SideMaster
from .sides import Pair, SideNode, SideProof
from .strong_branching import StrongBranching


class SideSearch:
    """Holds the nodes of both sides. A batch's new ones count only from `end_batch` on.

    Attributes
    ----------
    root
        The pair of all allowed trees. None if the run was stopped before both sides were priced.
    """

    def __init__(
        self, run: Run, whole: Master, branching: StrongBranching, workspace: Workspace
    ) -> None:
        self._run, self._whole, self._branching = run, whole, branching
        self._parameters = whole.layout.parameters.sides
        self._masters = [SideMaster(whole, is_own) for is_own in _sides_of(whole)]
        gap = max(run.cutoff - whole.estimate(), 0)
        first, second = (self._solved(one, one.value(), gap, workspace) for one in self._masters)
        self.root = Pair(first, second, whole.trees) if first and second else None
        self._by_state = [{node.state.tobytes(): node} if node else {} for node in (first, second)]
        self._branched: dict[int, tuple[int, SideNode, SideNode]] = {}
        self._held: dict[SideNode, int] = {}  # with the number of their side

    @staticmethod
    def suits(run: Run, whole: Master) -> bool:
        """Whether there are two sides, and so wide a gap that they are better searched apart."""
        across = whole.trees.state[np.ix_(*_sides_of(whole))]
        least = whole.layout.parameters.sides.least_gap * whole.share
        # With two required edges between them, the sides could close a cycle together.
        is_parted = across.size > 0 and np.sum(across == IN) < 2
        return bool(is_parted and least <= run.cutoff - whole.estimate() < math.inf)

    def pair_of(self, node: Node) -> Pair | None:
        """The node as a pair, unless it has a master or decides an edge between the sides."""
        if not isinstance(node, BareNode) or self.root is None:
            return node if isinstance(node, Pair) else None
        sides, whole = [], self._whole.trees
        for master, root, known in zip(self._masters, self.root.sides, self._by_state, strict=True):
            inside = np.outer(master.is_priced, master.is_priced)
            state = np.where(inside, node.trees.state, whole.state)
            apply_degree_caps(state, whole.caps)
            unsolved = SideNode(state, root.proof, None, root.value, math.inf)
            sides.append(known.setdefault(state.tobytes(), unsolved))
        pair = Pair(sides[0], sides[1], whole)
        return pair if np.array_equal(pair.trees.state, node.trees.state) else None

    def joint_master(self, pair: Pair, workspace: Workspace) -> Master | None:
        """A master of all players for the pair's trees; None if there plainly are none."""
        trees, first, second = pair.trees.deciding(), pair.first.master, pair.second.master
        if trees is None or first is None or second is None:
            return trees and self._whole.narrowed(trees, workspace)
        return first.joined(second, self._whole, trees)

    def branch(self, pair: Pair, side: SideNode, task: Task, workspace: Workspace) -> Branching:
        """Branch on one of a pair's sides, which no other task of the batch may branch on."""
        number, gap = pair.sides.index(side), task.cutoff - task.entry.bound
        start, own = self._masters[number], side
        if side.master is None:
            trees = self._whole.trees.with_state(side.state).deciding()
            if trees is None:
                return Branching(None, (NO_TREE,))
            own = self._solved(start.narrowed(trees, workspace), side.value, gap, workspace) or side
        branched = replace(side, children=[own])
        if own.master and own.fractionality:
            aim = replace(task, cutoff=own.value + self._parameters.share_of_gap * gap)
            branched.edge, masters = self._branching.choose(own.master, aim, workspace)
            branched.children = [
                self._solved(one, own.value, gap, workspace) if one else None for one in masters
            ]
        self._branched[task.slot] = number, side, branched
        return pair.split(side, branched, task)

    def _solved(
        self, master: SideMaster, value: float, gap: float, workspace: Workspace
    ) -> SideNode | None:
        """A node whose parent has that `value`. None if a root's first pricing was cut short."""
        parameters, cutoff = self._parameters, value + self._parameters.share_of_gap * gap
        generate_columns(master, workspace, parameters.rounds, value, cutoff, self._run.plan.gap)
        if (proof := master.proof) is None:
            return None
        variances = master.z * (1 - master.z) * master.branching_edges()
        fractionality = float(variances.sum()) if variances.max() > parameters.integral else 0.0
        terms = SideProof.of(master, proof, self._run.certifying)
        return SideNode(master.trees.state, terms, master, proof.bound, fractionality)

    def end_batch(self) -> None:
        """Take in the batch's branchings, and free the least useful nodes that do not fit."""
        for slot in sorted(self._branched):
            number, side, branched = self._branched.pop(slot)
            side.edge, side.children, side.master = branched.edge, branched.children, None
            for child in filter(None, side.children):
                self._by_state[number][child.state.tobytes()], self._held[child] = child, number
        room = self._parameters.node_bytes
        for node in sorted(self._held, key=lambda node: (bool(node.children), node.value)):
            room -= node.n_bytes
            if self.root and (room < 0 or not node.n_bytes):
                node.free(self.root.sides[self._held.pop(node)])


def _sides_of(master: Master) -> tuple[Bools, Bools]:
    is_first = master.rows.roots == master.rows.roots[0]
    return is_first, ~is_first
