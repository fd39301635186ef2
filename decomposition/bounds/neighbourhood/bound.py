"""The neighbourhood bound, as the branch and bound uses it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from treegames.core.monitor import Monitor
from treegames.decomposition.bounds.neighbourhood import tables
from treegames.decomposition.bounds.perspective.bound import PerspectiveBound
from treegames.decomposition.branch_and_bound.bound import Arrays, LowerBound
from treegames.decomposition.branch_and_bound.nodes import (
    NO_TREE,
    Branching,
    Node,
    Open,
    Solved,
    Task,
)
from treegames.decomposition.branch_and_bound.run import Run
from treegames.decomposition.branch_and_bound.search import BranchAndBound
from treegames.decomposition.fitting.fitting import FittedTree, fit_tree
from treegames.kernels.allowed_trees import AllowedTrees
from treegames.proofs.evidence import Evidence
from treegames.proofs.multipliers import Multipliers
from treegames.result import CheckableBound

from .diving import TreeSearch
from .kernels.fit_cache import FitCache
from .layout import Layout
from .leaves import Proof
from .master import Master, Workspace
from .node_rounds import generate_columns
from .parameters import NeighbourhoodParameters
from .root import RootLoop
from .side_search import SideSearch
from .sides import Pair
from .strong_branching import StrongBranching

_WARM_UP_ROUNDS = 15  # that fill the pools and the leaves, at prices that were saved
_MOST_STRETCHES = 3  # of rounds, at a node with a wide gap
_LARGEST_NODE = 2**27  # bytes


@dataclass(frozen=True)
class PricedNode:
    """A set of trees that may still hold a better one, with its master."""

    master: Master
    n_bytes: int
    proof: Proof | None

    @property
    def trees(self) -> AllowedTrees:
        """The set."""
        return self.master.trees

    def deferred_evidence(self) -> Evidence | None:
        """The evidence for its bound. It is large, and needless once the children are closed."""
        return None if self.proof is None else self.proof.evidence(self.master.layout)


class NeighbourhoodBound(LowerBound):
    """Solves each node from its parent's master, or else from the root's.

    It starts from the perspective bound's multipliers, and hands that bound the nodes that are
    nearly closed. Its nodes cost a hundredth as much, and it is exact on a single tree.
    """

    name, drops_warm_starts = "neighbourhood", True

    def __init__(
        self, run: Run, parameters: NeighbourhoodParameters, perspective: PerspectiveBound
    ) -> None:
        self._run, self._parameters, self._perspective = run, parameters, perspective
        self._layout = Layout(run.encoding, parameters)
        master = Master(self._layout, perspective.solution)
        self._search = TreeSearch(run, perspective, parameters.elite_trees)
        self.loop = RootLoop(run, master, self._search)
        self._found: dict[int, list[FittedTree]] = {}
        self._branching = StrongBranching(self._layout.n_players, parameters)
        self._caches: dict[int, FitCache] = {}
        self._sides: SideSearch | None = None

    def root(self) -> Solved:
        """The perspective bound's root, with no edge fixed, for `tighten_root` to take over."""
        return self._perspective.root(fixing=False)

    @property
    def is_tightening_root(self) -> bool:
        """Until column generation has converged there."""
        return not self.loop.has_converged

    def tighten_root(self, root: Open, should_pause: Callable[[], object]) -> Open:
        """Go on with column generation."""
        self.loop.go_on(root.bound, should_pause)
        node = PricedNode(self.loop.master, self.loop.master.n_bytes, self.loop.proof)
        return Open(max(root.bound, self.loop.bound), root.number, node)

    @property
    def can_branch(self) -> bool:
        """Whether a few such nodes fit in memory."""
        return self.loop.master.n_bytes <= _LARGEST_NODE and not self.loop.is_short_of_memory

    def evidence(self) -> CheckableBound:
        """The better of the two bounds at the root, with its multipliers."""
        proof, encoding = self.loop.master.proof, self._run.encoding
        perspective = self._perspective.evidence()
        if proof is None or proof.bound * encoding.unit <= perspective.bound:
            return perspective
        packed = Multipliers.of_neighbourhoods(proof.evidence(self._layout), encoding.row_classes())
        return CheckableBound(proof.bound * encoding.unit, packed)

    def save(self) -> Arrays:
        """The root's prices."""
        return tables.as_saved(self._layout, self.loop.master.rows, self.loop.master.centre)

    def restore(self, saved: Arrays, will_branch: bool) -> None:
        """Start the root from saved prices."""
        loop = self.loop
        loop.master = loop.master.rooted(*tables.from_saved(self._layout, saved))
        if will_branch:
            loop.master.scale_steps(self._parameters.master.late_step)
            loop.go_on(0.0, lambda: loop.rounds >= _WARM_UP_ROUNDS, searching=False)
            loop.has_converged = True
            self._part_sides(self._workspace(0))

    def _workspace(self, slot: int) -> Workspace:
        if slot not in self._caches:
            self._caches[slot] = self._layout.empty_cache()
        return Workspace(self._caches[slot], self._run.monitor)

    def _part_sides(self, workspace: Workspace) -> Pair | None:
        """Start to search two sides apart, if that suits the root."""
        if self._sides is not None or not SideSearch.suits(self._run, self.loop.master):
            return None
        self._sides = SideSearch(self._run, self.loop.master, self._branching, workspace)
        return self._sides.root

    def batch_size(self, open_nodes: int) -> int:
        """As many as leave room for their children."""
        affordable = max(_LARGEST_NODE // self.loop.master.n_bytes, 2)
        return min(affordable, self._parameters.largest_batch, 2 + open_nodes)

    def end_batch(self) -> None:
        """Take in the batch's results on edges, and its trees."""
        self._branching.refresh()
        if self._sides is not None:
            self._sides.end_batch()
        for slot in sorted(self._found):
            self._search.keep(self._found.pop(slot))

    def recall(self, task: Task) -> Branching | None:
        """A pair's branching, if one of its sides is branched on already."""
        pair = self._sides and self._sides.pair_of(task.entry.node)
        side = pair and pair.branching_side()
        return pair.split(side, side, task) if pair and side and side.children else None

    def work_of(self, node: Node) -> int:
        """Pairs that would branch on the same side share their work."""
        pair = self._sides and self._sides.pair_of(node)
        return id((pair and pair.branching_side()) or node)

    def branch(self, task: Task) -> Branching:
        """Branch on the best of a few edges, and solve both children."""
        workspace, node, sides = self._workspace(task.slot), task.entry.node, self._sides
        rounds = self._parameters.node_rounds
        if not node.trees.open_edges().any():
            return Branching(None, (self._perspective.nodes.single_tree(task),))
        is_root = (node.trees.state == self._layout.trees.state).all()
        if is_root and (pair := self._part_sides(workspace)):
            evidence = node.deferred_evidence() if self._run.certifying else None
            return Branching(None, (Solved(task.entry.bound, math.inf, pair, evidence),))
        if not isinstance(node, PricedNode):
            if sides and (pair := sides.pair_of(node)):
                master = sides.joint_master(pair, workspace)
                if master and (side := pair.branching_side()):
                    fit = self._new_tree(master, task, workspace)
                    return replace(sides.branch(pair, side, task, workspace), fit=fit)
            else:
                trees, rounds = node.trees.deciding(), 2 * rounds
                master = trees and self.loop.master.narrowed(trees, workspace)
            again = self._solve(master, task, workspace, rounds)
            if not isinstance(again.node, PricedNode) or not again.node.trees.open_edges().any():
                fit = self._new_tree(master, task, workspace) if master else None
                return Branching(None, (again,), fit)
            node, rounds = again.node, self._parameters.node_rounds
        edge, children = self._branching.choose(node.master, task, workspace)
        solved = tuple(self._solve(child, task, workspace, rounds) for child in children)
        return Branching(edge, solved, self._new_tree(node.master, task, workspace))

    def _has_wide_gap(self, task: Task) -> bool:
        return task.cutoff - task.entry.bound > self._parameters.wide_gap * self.loop.master.share

    def _solve(
        self, master: Master | None, task: Task, workspace: Workspace, rounds: int
    ) -> Solved:
        """One stretch of rounds, or with a wide gap, as many as it takes for the bound to rise."""
        if master is None:
            return NO_TREE
        if closed := self._close_by_perspective(master.trees, task):
            return closed
        for _ in range(_MOST_STRETCHES if self._has_wide_gap(task) else 1):
            generate_columns(
                master, workspace, rounds, task.entry.bound, task.cutoff, self._run.plan.gap
            )
            if master.proof and master.proof.bound > task.entry.bound:
                break
        node = PricedNode(master, master.n_bytes, master.proof)
        bound = max(task.entry.bound, master.proof.bound if master.proof else 0.0)
        if bound < task.cutoff:
            return Solved(bound, math.inf, node)
        return Solved(
            bound, bound, evidence=node.deferred_evidence() if self._run.certifying else None
        )

    def _close_by_perspective(self, trees: AllowedTrees, task: Task) -> Solved | None:
        """Account for all these trees under the perspective bound, if that takes few nodes."""
        perspective, parameters, monitor = self._perspective, self._parameters, self._run.monitor
        # The parent's bound is not inherited, since its evidence may never be recorded.
        root = perspective.solve_from_root(trees, replace(task, entry=replace(task.entry, bound=0)))
        is_near = task.cutoff - root.bound <= parameters.perspective_gap * perspective.edge_gain
        is_small = trees.open_edges().sum() <= parameters.perspective_edges
        if task.has_a_tree and not (is_near or is_small):
            return None
        search = BranchAndBound.from_root(perspective.aside(), self._run.aside(), root)
        most = parameters.perspective_nodes
        search.explore(Monitor(), 1, lambda: search.nodes > most or monitor.stop)
        return (
            Solved(search.bound, math.inf, below=search.as_subtree()) if search.finished else None
        )

    def _new_tree(self, master: Master, task: Task, workspace: Workspace) -> FittedTree | None:
        """The node's rounded tree. At times, the search for trees also takes a turn."""
        run, number, parameters = self._run, task.entry.number, self._parameters
        is_wide = task.cutoff - task.entry.bound > parameters.rebuild_gap * master.share
        is_wide |= len(master.z) >= parameters.large_table
        interval = parameters.wide_rebuild_interval if is_wide else parameters.rebuild_interval
        if run.plan.effort and task.has_a_tree and number % interval == interval - 1:
            turn = (
                run.aside(),
                master if number // interval % 2 else self.loop.master,
                workspace,
                1000 + number // interval,
            )
            self._found[task.slot] = self._search.turn(*turn)
        tree = master.trees.nearest(master.z)
        return None if tree is None else fit_tree(run.encoding, tree, task.incumbent)
