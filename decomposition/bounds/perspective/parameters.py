"""Tuning of the perspective bound. Work is counted in multiplications."""

from dataclasses import dataclass

from treegames.core.tuning import Parameters, within
from treegames.decomposition.heuristics.parameters import DiveParameters


@dataclass(frozen=True, kw_only=True)
class PerspectiveParameters(Parameters):
    """Tuning of the perspective bound. Work is counted in multiplications."""

    root_iterations: int = within(40, 1, 10**6)
    """The iterations at the root, unless its bound stalls."""
    search_iterations: int = within(360, 0, 10**6)
    """Further iterations at the root, for each unit of effort, where it guides a search."""
    root_time_share: float = within(0.3, 0, 1)
    """The share of a time limit that the root may take."""
    stall: float = within(2e-4, 0, 1)
    """The root stops when its bound rises by less than this, relatively, in a third of its run."""
    node_iterations: int = within(30, 4, 10**6)
    """The most iterations at a node."""
    dive_iterations: int = within(8, 4, 10**6)
    """The iterations after each step of a dive."""
    most_sweeps: int = within(40, 1, 10**4)
    """The most sweeps of coordinate ascent in an iteration. Their number grows with C."""
    interior_point_from: float = within(10.0, 0, 1e9)
    """From this many sweeps an iteration, the interior-point method is considered instead."""
    interior_point_ratio: float = within(4.0, 0, 1e18)
    """It is used if it takes at most this many times the work that sweeps need to converge."""
    interior_point_work: float = within(1e10, 0, 1e18)
    """The most work that one solve by that method may take."""
    uninterrupted_work: float = within(1e8, 0, 1e18)
    """A solve with no more work than this runs to its end without a look at the clock."""
    strong_branching_candidates: int = within(8, 1, 1000)
    """The most edges whose children are solved in order to choose among them."""
    pseudo_cost_prior: float = within(0.3, 1e-9, 1e9)
    """The weight of the mean over all edges in an edge's pseudo-cost."""
    pseudo_cost_decay: float = within(0.7, 0, 1)
    """The weight of an edge's earlier branchings against its newest."""
    rounding_interval: int = within(16, 1, 10**9)
    """Every so many nodes, the fractional tree is rounded and fitted."""
    largest_batch: int = within(32, 2, 10**4)
    """The most nodes that are branched on at once."""
    batch_work: float = within(6e7, 1, 1e18)
    """Batches shrink so that one iteration of all their nodes takes no more work than this."""
    rebuild_work: float = within(5e8, 0, 1e18)
    """The rebuilds of a search, times the work of an iteration, stay below this."""
    dives: DiveParameters = DiveParameters()
    """How the fractional tree is rounded to good trees."""
