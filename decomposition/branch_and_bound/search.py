"""The search tree of a branch and bound.

Nodes are branched on in batches, on several threads. A batch sees the cutoff as it was at its
start, and its results are taken in order, so neither timing nor the threads change the outcome.
"""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from treegames.core.arrays import Edge
from treegames.core.monitor import Monitor
from treegames.decomposition.branch_and_bound.bound import LowerBound
from treegames.decomposition.branch_and_bound.nodes import (
    BareNode,
    Branching,
    Open,
    Solved,
    Subtree,
    Task,
)
from treegames.decomposition.branch_and_bound.queue import NodeQueue
from treegames.decomposition.branch_and_bound.run import Run
from treegames.kernels.spanning import IN, OUT
from treegames.proofs.evidence import Step

_NO_STEP = Step(-1)
_MOST_PASSED = 500  # nodes that need no work of their own, between two looks at the clock


class BranchAndBound:
    """Searches the allowed trees until the run's incumbents are the best ones, to its gap.

    Attributes
    ----------
    nodes
        How many nodes the search tree has.
    closed_bound
        The bound on the trees that need no more search.
    steps, next_step
        The steps of the proof that `write` has not yet taken, and the number of the next one.
    write
        Where steps go from now on, once it is set.
    """

    def __init__(self, relaxation: LowerBound, run: Run) -> None:
        self.relaxation, self.run = relaxation, run
        self.nodes, self.next_step, self.closed_bound = 0, 0, math.inf
        self.steps: list[Step] = []
        self.write: Callable[[Step], object] = self.steps.append
        self._queue = NodeQueue()

    @classmethod
    def from_root(
        cls, relaxation: LowerBound, run: Run, root: Solved | None = None
    ) -> "BranchAndBound":
        """A search with one node, which is by default the bound's own root."""
        search = cls(relaxation, run)
        search._accept(-1, None, IN, root or relaxation.root())
        return search

    @property
    def open_nodes(self) -> int:
        """How many nodes are held in memory."""
        return len(self._queue)

    @property
    def finished(self) -> bool:
        """Whether every tree is accounted for."""
        return not self._queue

    @property
    def bound(self) -> float:
        """The proved bound over all allowed trees."""
        return min(self.closed_bound, self._queue.bound)

    def explore(
        self, monitor: Monitor, threads: int, until: Callable[[], object] = lambda: False
    ) -> None:
        """Branch until the search is finished, the monitor stops it, or `until` holds."""
        with ThreadPoolExecutor(threads) as pool:
            while self._queue and not (monitor.stop or until()):
                self._branch_on_batch(pool.map if threads > 1 else map)
                self.report(monitor)

    def tighten_root(self, should_pause: Callable[[], object]) -> None:
        """Let the bound go on with its work on the search's one node."""
        for entry in self.take(1):
            self.push(self.relaxation.tighten_root(entry, should_pause))
            self.report(self.run.monitor)

    def report(self, monitor: Monitor, elsewhere: float = math.inf) -> None:
        """Publish the progress. `elsewhere` is the bound of the nodes that were handed over."""
        bound = min(self.bound, elsewhere) * self.run.encoding.unit
        monitor.report("nodes", self.nodes, self.run.incumbents.objective, bound)

    def push(self, entry: Open) -> None:
        """Leave a node open."""
        is_full = self._queue.n_bytes >= self.run.parameters.node_bytes
        if is_full and self.relaxation.drops_warm_starts:
            entry, is_full = bare(self._recorded(entry)), False
        # Until a tree is known nothing can be pruned, so go deep to find one.
        self._queue.push(entry, depth_first=is_full or not self.run.incumbents)

    def take(self, count: int) -> list[Open]:
        """Hand over up to `count` open nodes. Whoever takes them accounts for them."""
        return [self._recorded(self._queue.pop()) for _ in range(min(count, len(self._queue)))]

    def record_open_nodes(self) -> list[Open]:
        """Record all deferred evidence, so that the steps prove `bound`. Returns the open nodes."""
        return self._queue.replace_all(self._recorded)

    def as_subtree(self) -> Subtree:
        """Hand over everything, for another search to `graft`."""
        left, ranking = self.take(self.open_nodes), self.run.incumbents.ranking
        return Subtree(self.steps, self.next_step, self.nodes, self.closed_bound, ranking, left)

    def graft(self, subtree: Subtree, parents: list[int]) -> list[Open]:
        """Take in a search below the nodes with these numbers. Returns the nodes left open."""
        first = self.next_step

        def renumbered(number: int) -> int:
            return parents[-1 - number] if number < 0 else first + number

        for step in subtree.steps:
            self.write(replace(step, parent=renumbered(step.parent)))
        self.next_step, self.nodes = first + subtree.next_step, self.nodes + subtree.nodes
        self.closed_bound = min(self.closed_bound, subtree.closed_bound)
        for value, tree in subtree.ranking:
            self.run.incumbents.add(tree, value)
        return [replace(entry, number=renumbered(entry.number)) for entry in subtree.left]

    def _branch_on_batch(self, each: Callable[..., Iterable[Any]]) -> None:
        relaxation, cutoff, incumbents = self.relaxation, self.run.cutoff, self.run.incumbents
        size, batch, waiting = relaxation.batch_size(len(self._queue)), dict[int, Task](), []
        for _ in range(size + _MOST_PASSED):
            if not self._queue or len(batch) == size:
                break
            entry = self._queue.pop()
            task = Task(entry, len(batch), cutoff, incumbents.cutoff, bool(incumbents))
            if entry.bound >= cutoff:
                self.closed_bound = min(self.closed_bound, self._recorded(entry).bound)
            elif recalled := relaxation.recall(task):
                self._take_in(task, recalled)
            elif batch.setdefault(relaxation.work_of(entry.node), task) is not task:
                waiting.append(entry)
        for entry in waiting:
            self.push(entry)
        tasks = list(batch.values())
        for task, branching in zip(tasks, list(each(relaxation.branch, tasks)), strict=True):
            self._take_in(task, branching)
        relaxation.end_batch()

    def _take_in(self, task: Task, branching: Branching) -> None:
        if branching.fit is not None:
            self.run.incumbents.add(branching.fit.tree, branching.fit.value)
        for value, child in zip((OUT, IN), branching.children, strict=False):
            self._accept(task.entry.number, branching.edge, value, child)

    def _accept(self, parent: int, edge: Edge | None, value: int, solved: Solved) -> None:
        """Take in the part of node `parent` in which `edge` has the `value`."""
        step = solved.step(parent, edge, value) if self.run.certifying else _NO_STEP
        number, self.nodes = self._record(step), self.nodes + 1
        if solved.fit is not None:
            self.run.incumbents.add(solved.fit.tree, solved.fit.value)
        self.closed_bound = min(self.closed_bound, solved.closed_bound)
        if solved.node is not None:
            self.push(Open(solved.bound, number, solved.node))
        if solved.below is not None:
            for entry in self.graft(solved.below, [number]):
                self.push(entry)

    def _record(self, step: Step) -> int:
        if self.run.certifying:
            self.write(step)
        self.next_step += 1
        return self.next_step - 1

    def _recorded(self, entry: Open) -> Open:
        is_due = self.run.certifying and not entry.is_recorded
        evidence = entry.node.deferred_evidence() if is_due else None
        if evidence is None:
            return entry
        number = self._record(Step(entry.number, None, evidence))
        return replace(entry, number=number, is_recorded=True)


def bare(entry: Open) -> Open:
    """An open node whose evidence is on record, without its warm start."""
    return replace(entry, node=BareNode(entry.node.trees))
