"""What the branch and bound asks of a lower bound."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeAlias

from numpy.typing import NDArray

from treegames.decomposition.branch_and_bound.nodes import Branching, Node, Open, Solved, Task
from treegames.result import CheckableBound

Arrays: TypeAlias = Mapping[str, NDArray[Any]]


class LowerBound(Protocol):
    """A relaxation that bounds sets of trees. A subclass need only write the first five methods.

    Attributes
    ----------
    name
        As results and saved searches call it.
    drops_warm_starts
        What to do when open nodes fill their memory: drop warm starts, or else go depth first.
    """

    name: str
    drops_warm_starts: bool = False

    def root(self) -> Solved:
        """Bound all allowed trees."""

    def branch(self, task: Task) -> Branching:
        """Split a node and bound its children. It may be a `BareNode`, with no warm start.

        This runs on any thread, so it must change nothing that another task of its batch reads.
        """

    def evidence(self) -> CheckableBound:
        """The root's bound in the objective's units, with the multipliers that prove it."""

    def save(self) -> Arrays:
        """What another process needs in order to go on from here."""

    def restore(self, saved: Arrays, will_branch: bool) -> None:
        """Go on from what `save` gave. Raises `ValueError` if that does not fit the problem."""

    def batch_size(self, open_nodes: int) -> int:
        """How many nodes to branch on at once. It must not depend on the number of threads."""
        return 2

    def recall(self, task: Task) -> Branching | None:
        """The node's branching, if it follows at once from the work on earlier nodes."""
        return None

    def work_of(self, node: Node) -> int:
        """Nodes that would do the same work get the same number, and a batch takes just one."""
        return id(node)

    def end_batch(self) -> None:
        """Take in what the batch's tasks learnt, in the order of their slots."""

    @property
    def can_branch(self) -> bool:
        """Whether a few nodes fit in memory."""
        return True

    @property
    def is_tightening_root(self) -> bool:
        """Whether more work on the root is still worth more than branching."""
        return False

    def tighten_root(self, root: Open, should_pause: Callable[[], object]) -> Open:
        """Go on with that work, and return the root with its new bound."""
        return root
