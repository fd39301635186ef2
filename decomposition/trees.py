"""Spanning trees under a problem's edge rules."""

import numpy as np

from treegames.core.arrays import Floats, Ints, Tree, as_tree
from treegames.core.errors import InputError
from treegames.core.problem import Problem
from treegames.kernels.spanning import FREE, IN, OUT, heaviest_tree


def edge_state(problem: Problem) -> Ints:
    """The allowed and required edges, as the kernels take them."""
    state = np.where(problem.trees.allowed, FREE, OUT).astype(np.int8)
    for i, j in problem.trees.required:
        state[i, j] = state[j, i] = IN
    return state


def heaviest_allowed_tree(problem: Problem, weights: Floats) -> Tree:
    """The maximum spanning tree for symmetric weights. It keeps all rules but a degree cap."""
    edges = np.empty((problem.n_players - 1, 2), np.int64)
    heaviest_tree(np.ascontiguousarray(weights), edge_state(problem), edges)
    return as_tree(edges.tolist())


def refuse_degree_cap(problem: Problem, method: str) -> None:
    """For methods that rest on a plain spanning tree algorithm."""
    if problem.trees.caps_degree:
        raise InputError(f"{method} cannot keep a degree cap; use auto, search, exact or mip")
