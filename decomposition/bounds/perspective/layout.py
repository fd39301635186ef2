"""Lays a design out for the dual's kernels, and estimates their work on it."""

import math

import numpy as np

from treegames.core.arrays import Ints
from treegames.core.data.observations import MISSING
from treegames.core.limits import MAX_PAIR_PARAMETERS, check_limit
from treegames.kernels.design import Design
from treegames.kernels.simd import DOUBLES
from treegames.kernels.spanning import OUT

from .kernels.dual_sums import Columns


def line_owners(design: Design) -> Ints:
    """The player of each line."""
    return np.repeat(np.arange(len(design.counts)), design.counts - 1)


def lay_out_columns(design: Design) -> Columns:
    """The layout of `kernels.dual_sums`."""
    present, u, v = design.actions != MISSING, design.node_features, design.edge_features
    player = line_owners(design)
    contrast = np.arange(len(player)) - design.first_line[player]
    patterns: dict[bytes, int] = {}
    pattern = np.array([patterns.setdefault(seen.tobytes(), len(patterns)) for seen in present])
    first_node = (len(player) + len(patterns)) * v.shape[1]
    size = len(player) * first_node
    check_limit("parameters over all pairs of players", size, MAX_PAIR_PARAMETERS)
    shared = design.contrasts[design.actions[player], contrast[:, np.newaxis]] * present[player]
    private = present[np.unique(pattern, return_index=True)[1]]
    offered = np.vstack([shared, private]).T[:, :, np.newaxis] * v[:, np.newaxis]
    values, own_values = offered.reshape(len(v), first_node), u
    if (u == u[0]).all():
        values, own_values = np.hstack([values, u[0]]), np.empty((*u.shape[:2], 0))
    return Columns(
        np.ascontiguousarray(np.pad(values, ((0, 0), (0, -values.shape[1] % DOUBLES)))),
        own_values,
        np.repeat(player, v.shape[1]).astype(np.uint32),
        ((len(player) + pattern) * v.shape[1]).astype(np.uint32),
        first_node,
        np.square(u).sum(axis=2),
        np.square(v).sum(axis=1),
    )


def sweeps_needed(design: Design, columns: Columns) -> float:
    """More sweeps an iteration where one step moves α by little of its range, as at large C."""
    curvature = 2 * (columns.node_norms.mean() + columns.edge_norms.mean())
    cost = design.unit_cost if design.shared_slack else design.row_costs.mean()
    return math.sqrt(4 * cost * curvature)


def interior_point_work(design: Design, state: Ints) -> float:
    """Roughly the multiplications in 20 steps of the interior-point method."""
    lines, features = design.counts - 1.0, design.edge_features.shape[1]
    live = state != OUT
    shared = lines @ live @ lines * features / 2
    widths = lines * (design.node_features.shape[2] + live @ design.counts * features)
    return float(20 * (shared**3 / 6 + len(design.row_costs) * lines @ widths**2 / 2))
