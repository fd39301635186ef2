"""The limit on a model's size, checked before it is built."""

import math
from collections.abc import Mapping

import psutil

from treegames.core.data.observations import MISSING
from treegames.core.errors import InputError
from treegames.core.limits import check_limit
from treegames.core.problem import Problem
from treegames.core.subproblems import Neighbours
from treegames.models.parts.running_sums import RowChain

MAX_MODEL_TERMS = 10_000_000
MAX_SPARSE_TERMS = 50_000_000  # a running sum's terms take far less time and memory to build

_BYTES_A_TERM = 300  # in Pyomo and the solver together
_ALWAYS_FITS = 100_000  # terms; asking for the free memory would slow small models down


def check_model_size(
    problem: Problem,
    neighbours: Mapping[int, Neighbours],
    per_entry: int = 1,
    others: int = 0,
    sparse: bool = False,
) -> None:
    """Refuse a model with too many non-zeros.

    Besides the hinge terms of the players in `neighbours`, it has `per_entry` for each entry of
    their tables, and `others`. If `sparse`, the hinge terms are running sums.
    """
    data = problem.data
    k = data.roster.counts.tolist()
    u, v = data.node_features.shape[-1], data.edge_features.shape[-1]
    present = data.actions[data.used_rows] != MISSING
    company = present.sum(axis=1) - 1
    in_hinge = 0
    for i, around in neighbours.items():
        rows = int(present[:, i].sum())
        if not data.context.parts():  # at most this many are left after merging
            rows = min(rows, k[i] * math.prod(k[j] + 1 for j in around))
        meetings = min(rows * len(around), int(company[present[:, i]].sum()))
        from_edges = 4 * rows + 5 * sum(k[j] for j in around) if sparse else 2 * meetings
        in_hinge += (k[i] - 1) * (rows * (1 + 2 * u) + v * from_edges)
    entries = v * sum(k[i] * k[j] for i, around in neighbours.items() for j in around)
    if len(neighbours) > 1:  # each table was counted from both of its ends
        entries //= 2
    most = MAX_SPARSE_TERMS if sparse else MAX_MODEL_TERMS
    check_terms(terms := in_hinge + per_entry * entries + others, most)
    if sparse:  # only now, since chaining the rows takes time
        changes = RowChain(data).differing.sum(axis=0)
        seen = (int(changes[list(around)].sum()) * (k[i] - 1) for i, around in neighbours.items())
        check_terms(terms + v * sum(seen), most)


def check_terms(terms: int, most: int = MAX_MODEL_TERMS) -> None:
    """Refuse a model with this many non-zeros, if they are too many or would not fit."""
    check_limit("non-zeros in the Pyomo model (estimated)", terms, most)
    needed = terms * _BYTES_A_TERM
    if terms > _ALWAYS_FITS and needed > (free := psutil.virtual_memory().available):
        raise InputError(
            f"too large: the Pyomo model needs about {needed / 1e6:,.0f} MB of memory, "
            f"and {free / 1e6:,.0f} MB are free"
        )
