"""Chooses the edge to branch on, by strong branching on the pools alone.

The candidates are the most fractional edges, weighed by their prices and by their past results.
Their children's masters are solved in stages. Each stage solves a little further, and keeps the
third of the candidates that raise both children's bounds most.
"""

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from treegames.core.arrays import Edge, Floats
from treegames.decomposition.branch_and_bound.nodes import Task
from treegames.kernels.spanning import IN, OUT

from .master import Master, Workspace
from .parameters import NeighbourhoodParameters

_Master = TypeVar("_Master", bound=Master)

_PRIOR, _DECAY = 0.5, 0.7  # the weights of no correction and of an edge's past, against a new one


@dataclass
class _Candidate(Generic[_Master]):
    edge: Edge
    children: list[_Master | None]
    score: float = 0.0


class StrongBranching:
    """Like pseudo-costs, it learns which edges score better than their fractionality suggests.

    Threads can share it, since what they observe counts only from the next `refresh` on.
    """

    def __init__(self, n_players: int, parameters: NeighbourhoodParameters) -> None:
        self._parameters = parameters
        self._corrections, self._counts = np.zeros((2, n_players, n_players))
        self._observed: dict[int, dict[Edge, float]] = {}

    def refresh(self) -> None:
        """Take in the last batch's observations, in the order of their slots."""
        for slot in sorted(self._observed):
            for edge, correction in self._observed.pop(slot).items():
                self._corrections[edge] = _DECAY * self._corrections[edge] + correction
                self._counts[edge] = _DECAY * self._counts[edge] + 1

    def choose(
        self, master: _Master, task: Task, workspace: Workspace
    ) -> tuple[Edge, list[_Master | None]]:
        """The edge, and the masters without and with it; None where no tree is left."""
        parameters, here = self._parameters, master.estimate()
        gap = max(task.cutoff - here, 1e-9 * abs(here), 1e-300)
        prices = master.layout.sections(master.centre.values).edge.astype(float)
        fractionality = np.nan_to_num(master.z * (1.01 - master.z) * np.abs(prices + prices.T))
        fractionality = fractionality.clip(1e-200, 1e200)
        wanted = max(parameters.fewest_candidates, parameters.candidates * gap / master.share)
        edges = self._ranked(master, fractionality, int(min(wanted, parameters.most_candidates)))
        left = [_Candidate(edge, _children(master, edge, workspace)) for edge in edges]
        while len(left) > 1 and not workspace.monitor.stop:
            is_first = len(left) == len(edges)
            for candidate in left:
                bounds = (
                    self._estimate(child, workspace, is_first) for child in candidate.children
                )
                closed = (min(1.0, max(0.01, (bound - here) / gap)) for bound in bounds)
                candidate.score = math.sqrt(math.prod(closed))
            if is_first:
                ratios = np.log([one.score / fractionality[one.edge] for one in left])
                corrections = (ratios - np.median(ratios)).clip(-2, 2)
                self._observed[task.slot] = dict(zip(edges, corrections.tolist(), strict=True))
            left.sort(key=lambda candidate: -candidate.score)
            del left[max(1, len(left) // 3 + is_first) :]
        return left[0].edge, left[0].children

    def _ranked(self, master: Master, fractionality: Floats, count: int) -> list[Edge]:
        scores = fractionality * np.exp(self._corrections / (self._counts + _PRIOR))
        scores = np.where(master.branching_edges(), scores, 0).ravel()
        best = np.argsort(-scores, kind="stable")[:count].tolist()
        return [divmod(flat, len(fractionality)) for flat in best if scores[flat] > 0]

    def _estimate(self, child: Master | None, workspace: Workspace, is_first: bool) -> float:
        """The pools' estimate of a child's bound. After the first stage they get new columns."""
        if child is None:
            return math.inf
        if not is_first:
            child.find_columns(workspace)
        child.solve(self._parameters.trial_sweeps)
        child.recentre()
        return child.estimate()


def _children(master: _Master, edge: Edge, workspace: Workspace) -> list[_Master | None]:
    subsets = (master.trees.deciding([edge], value) for value in (OUT, IN))
    return [None if trees is None else master.narrowed(trees, workspace) for trees in subsets]
