"""The Chow-Liu tree: the most likely tree-structured distribution of the actions."""

import numpy as np

from treegames.core.arrays import Floats, Ints, Tree
from treegames.core.data.observations import MISSING, Observations
from treegames.core.monitor import Monitor
from treegames.core.problem import Problem
from treegames.decomposition.fitting.encoding import check_pair_parameters
from treegames.decomposition.fitting.trees import heaviest_allowed_tree

_WORK_A_BLOCK = 2e9  # multiplications between two looks at the clock
_WORK_A_CELL = 500  # of the joint counts, beside their product


def mutual_information(data: Observations, monitor: Monitor | None = None) -> Floats:
    """Each pair's mutual information where both are observed, times the share of such rows.

    That is the pair's gain in log-likelihood, so a few shared rows cannot pass for a strong tie.
    If the monitor cuts in, the pairs among the last players stay 0.
    """
    counts, n = data.roster.counts, data.n_players
    first = np.append(0, np.cumsum(counts))
    chosen = np.zeros((first[-1], data.n_rows))
    rows, players = np.nonzero(data.actions != MISSING)
    chosen[first[players] + data.actions[rows, players], rows] = 1
    at_once = 1 + int(_WORK_A_BLOCK / (counts.max() * first[-1] * (data.n_rows + _WORK_A_CELL)))
    gain = np.zeros((n, n))
    for start in range(0, n, at_once):
        end = min(start + at_once, n)
        weighted = chosen[first[start] : first[end]] * (data.weights / data.total_weight)
        joint = weighted @ chosen[first[start] :].T
        block = _gains(joint, counts[start:end], counts[start:]).round(12)  # true ties go by index
        square = block[:, : end - start]
        square[:] = np.triu(square) + np.triu(square, 1).T
        gain[start:end, start:], gain[start:, start:end] = block, block.T
        if monitor is not None and monitor.stop:
            break
    return gain


def _gains(joint: Floats, heights: Ints, widths: Ints) -> Floats:
    """The mutual information of each table in a grid of joint distributions."""

    def summed(cells: Floats, sizes: Ints, axis: int) -> Floats:
        return np.add.reduceat(cells, np.cumsum(sizes) - sizes, axis=axis)

    def total_of_p_log_p(cells: Floats, heights: Ints, widths: Ints) -> Floats:
        terms = cells * np.log(cells, out=np.zeros(cells.shape), where=cells > 0)
        return summed(summed(terms, heights, 0), widths, 1)

    left, top = summed(joint, widths, 1), summed(joint, heights, 0)
    flat, thin = np.ones_like(heights), np.ones_like(widths)
    return (
        total_of_p_log_p(joint, heights, widths)
        - total_of_p_log_p(left, heights, thin)
        - total_of_p_log_p(top, flat, widths)
        + total_of_p_log_p(summed(left, heights, 0), flat, thin)
    )


def chow_liu_tree(problem: Problem, monitor: Monitor | None = None) -> Tree:
    """The allowed tree with the most mutual information. It ignores context and a degree cap."""
    check_pair_parameters(problem)
    return heaviest_allowed_tree(problem, mutual_information(problem.data, monitor))
