"""F(T), the least objective on a tree, for many trees at once."""

import itertools
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from treegames.core.arrays import Floats
from treegames.core.errors import InputError
from treegames.core.positions import Edges, edge_positions
from treegames.core.problem import Problem
from treegames.core.rules import EdgeRules
from treegames.core.tree_space import TreeSpace
from treegames.decomposition.fitting.encoding import Encoding
from treegames.decomposition.fitting.fitting import check_tree_size, solve_tree
from treegames.parallel import core_count


def tree_objectives(
    problem: Problem, trees: Iterable[Edges], *, tolerance: float = 1e-7, jobs: int | None = None
) -> Floats:
    """F(T) for each tree: the least objective of any game on it.

    Parameters
    ----------
    trees
        Spanning trees, each as pairs of names or positions. They need not keep the edge rules.
    tolerance
        Each value is that of a game, and is meant to lie within this of the least, relatively.
    jobs
        Threads; by default one a core.
    """
    if not 1e-13 <= tolerance <= 1 or (jobs is not None and jobs < 1):
        raise InputError("the tolerance must be from 1e-13 to 1, and the jobs at least 1")
    encoding, every_tree = Encoding(problem), TreeSpace(problem.data.roster, EdgeRules())
    check_tree_size(encoding)

    def objective(number: int, edges: Edges) -> float:
        if flaw := every_tree.flaw(tree := edge_positions(problem, edges)):
            raise InputError(f"tree {number} is not a spanning tree: {flaw}")
        return solve_tree(encoding, tree, tolerance).primal * encoding.unit

    with ThreadPoolExecutor(jobs or core_count()) as pool:
        return np.fromiter(pool.map(objective, itertools.count(), trees), float)
