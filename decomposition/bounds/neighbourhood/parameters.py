"""Tuning of the neighbourhood bound."""

from dataclasses import dataclass

from treegames.core.tuning import Parameters, within
from treegames.decomposition.heuristics.parameters import DiveParameters


@dataclass(frozen=True, kw_only=True)
class MasterParameters(Parameters):
    """Tuning of the master and its pools. A *share* is about one player's part of the objective."""

    columns: int = within(64, 8, 4096)
    """The most columns in a player's pool."""
    trees: int = within(64, 2, 4096)
    """The most spanning trees in their pool."""
    patience: int = within(25, 1, 10**6)
    """A column leaves the pool after so many rounds without weight."""
    history: int = within(96, 1, 4096)
    """How many past neighbourhoods each player tries again in every round."""
    near: float = within(0.01, 1e-9, 1)
    """A column gets a place in the pool if its price is within so many shares of the best."""
    shortlist_interval: int = within(3, 1, 10**6)
    """Every so many sweeps, a player looks at all its columns, and not only at the likely ones."""
    serious_step: float = within(0.1, 0, 1)
    """The centre moves if new columns leave this part of the rise that the pools predicted."""
    step: float = within(1.0, 1e-6, 1e6)
    """Scales the proximal step."""
    late_step: float = within(0.6, 1e-6, 1e6)
    """It is multiplied by this once the prices are nearly right."""
    role_step: float = within(1.0, 1e-6, 1e6)
    """And by this on the rows that tell roles apart."""
    largest_curvature: float = within(0.4, 0, 0.49)
    """The limit on |κ|. At ½, one end's copy of an interaction would cost nothing."""
    cuts_a_player: float = within(1.25, 0, 100)
    """The room for cuts."""
    separation_interval: int = within(5, 1, 10**6)
    """Cuts are separated every so many rounds."""
    support: float = within(0.03, 0, 1)
    """Heuristic pricing tries the edges whose z is above this."""
    explored_edges: int = within(3, 0, 10**4)
    """In each round it also tries at least so many other edges of each player."""
    cached_bounds: int = within(16, 1, 256)
    """The most α that are kept for one neighbourhood, to rule its roles out without a fit."""
    least_gain: float = within(3e-5, 0, 1)
    """A neighbourhood is fitted only if it may beat the best column by so many shares."""


@dataclass(frozen=True, kw_only=True)
class PricingParameters(Parameters):
    """Tuning of exact pricing."""

    working_set: int = within(31, 1, 4096)
    """How many candidate neighbours the ascent on a leaf sees, at the least."""
    working_share: float = within(0.125, 0, 1)
    """And this share of the players, if that is more. In a large chamber many are nearly alike."""
    sweeps: int = within(14, 1, 10**4)
    """The most sweeps of that ascent at the usual C. They grow with C."""
    child_step: float = within(0.8, 0, 100)
    """The step on a candidate's weight as a neighbour or child."""
    parent_step: float = within(1.5, 0, 100)
    """The step on its weight as the parent."""
    childless_step: float = within(0.5, 0, 100)
    """The step on its weight as a childless child."""
    role_splits: float = within(0.5, 0, 100)
    """How readily a leaf is split on a role, rather than on a further neighbour."""
    role_regret: float = within(2.0, 0, 100)
    """The same, for a role whose weight lies on its less profitable side."""
    margin: float = within(0.004, 0, 1)
    """The ascent aims so many shares past what is needed, for its α to last at new prices."""
    even_tolerance: float = within(0.5, 1e-3, 1)
    """Players share this part of the tolerance evenly, and the rest in step with their leaves."""
    leaf_bytes: int = within(360 * 2**20, 2**10, 2**50)
    """The memory for the root's leaves. The best proof so far may hold as much again."""
    final_leaves: int = within(1000, 1, 10**9)
    """A last pricing, which keeps no leaves, makes so many a player if there is no time limit."""
    final_rounds: int = within(80, 1, 10**9)
    """It then comes after so many rounds, as it does when a given bound is to be proved."""
    final_time_share: float = within(0.5, 0, 1)
    """Otherwise it gets this share of the time limit."""
    cached_players: int = within(128, 0, 10**6)
    """Up to so many players, leaves keep their sums, so that new prices need no pass over rows."""


@dataclass(frozen=True, kw_only=True)
class SideParameters(Parameters):
    """Tuning of the search of two weakly joined *sides* apart, each with a root of its own."""

    fewest_players: int = within(6, 2, 10**6)
    """A side has at least so many."""
    weak_cut: float = within(0.7, 0, 1e6)
    """The edges between the sides earn less than so many average edges."""
    least_gap: float = within(0.08, 0, 1e6)
    """Below a gap of so many shares, the sides keep their roots but are searched together."""
    share_of_gap: float = within(0.6, 1e-3, 10)
    """A side's node aims to close this part of the gap."""
    rounds: int = within(9, 1, 10**4)
    """The rounds at a side's node."""
    integral: float = within(0.02, 0, 0.25)
    """A side is not branched on once z(1 − z) is at most this on all its edges."""
    node_bytes: int = within(384 * 2**20, 0, 2**50)
    """The memory for the sides' nodes. Past it, the least promising lose their warm starts."""


@dataclass(frozen=True, kw_only=True)
class NeighbourhoodParameters(Parameters):
    """Tuning of the neighbourhood bound. A *round* solves the master and looks for columns."""

    master: MasterParameters = MasterParameters()
    """The master."""
    pricing: PricingParameters = PricingParameters()
    """Exact pricing."""
    sides: SideParameters = SideParameters()
    """The search of two sides apart."""
    dives: DiveParameters = DiveParameters(
        steps=12,
        least_share=0.0,
        nearly_integral=0.95,
        least_region=0.4,
        most_region=0.8,
        noise=0.35,
        swap_within=0.15,
    )
    """How the master's fractional tree is rounded to good trees."""
    dive_rounds: int = within(3, 1, 1000)
    """The rounds after each step of a dive."""
    search_interval: int = within(10, 1, 10**6)
    """At the root, the search for trees takes a turn every so many rounds, at an effort of 1."""
    elite_trees: int = within(6, 0, 1000)
    """How many good trees are kept for recombination."""
    recombined_edges: int = within(18, 0, 10**4)
    """The most edges that are left undecided in an exact search among those trees."""
    recombined_players: int = within(64, 0, 10**6)
    """Past so many players, the search only rebuilds parts of the best tree."""
    root_sweeps: int = within(40, 1, 10**4)
    """The master's sweeps in a round at the root. They double for a large table."""
    pricing_interval: int = within(5, 1, 10**4)
    """The root is priced exactly every so many rounds, and more rarely with many players."""
    first_cuts: int = within(15, 0, 10**6)
    """The round from which the root separates cuts."""
    unrooted_rounds: int = within(30, 1, 10**6)
    """The rounds before the tree is rooted. The first dive ends with them."""
    rooted_players: int = within(128, 0, 10**6)
    """The tree is rooted, and roles are priced, only up to so many players."""
    rooted_stiffness: float = within(4.0, 0, 1e12)
    """And only if coordinate ascent takes α across its range in so many steps, as at small C."""
    long_step: float = within(0.1, 0, 1e6)
    """The prices then have far to go, so at first the steps grow by this times the players."""
    step_decay: float = within(5.0, 1e-3, 1e6)
    """Each exact pricing shortens them by this share, divided by the number of players."""
    root: int = within(-1, -1, 10**6)
    """The root's position. By default it is one of the best tree's hubs."""
    tried_roots: float = within(6.0, 0, 1e6)
    """So many hubs are tried as the root, or as that of each side, for a gap of one share."""
    most_roots: int = within(5, 1, 10**6)
    """At most so many are tried."""
    trial_players: int = within(64, 0, 10**6)
    """Past so many players a trial costs more than it gains, and the first hub is taken."""
    root_trial_rounds: int = within(15, 1, 10**6)
    """Each is judged by the master's estimate after so many rounds."""
    large_table: int = within(36, 0, 10**6)
    """From so many players, exact pricing costs much more than the master."""
    first_tolerance: float = within(0.7, 1e-9, 10)
    """The first exact pricing may fall short by this part of the perspective bound's gap."""
    stall: float = within(2.0, 0, 1000)
    """Branching starts when the root's bound rises by less than this part of a player's gap."""
    narrow_gap: float = within(0.15, 0, 1000)
    """In that rule a gap counts as at least so many shares, if the root cannot close it."""
    node_rounds: int = within(6, 1, 10**4)
    """The rounds at a node."""
    closing_rounds: int = within(16, 1, 10**4)
    """It goes on for up to so many, while its master's estimate says that it will close."""
    closing_margin: float = within(0.1, 0, 1)
    """That estimate may fall short by this part of the parent's gap."""
    closing_tolerance: float = within(0.5, 1e-3, 1)
    """Exact pricing that could close a node may give up this part of the pools' excess."""
    open_tolerance: float = within(0.125, 1e-3, 10)
    """At a node that stays open, it may give up this part of the gap."""
    node_sweeps: int = within(40, 1, 10**4)
    """The master's sweeps in each of them."""
    wide_gap: float = within(0.45, 0, 1e6)
    """A node whose gap is above so many shares gets more rounds, until its bound rises."""
    candidates: float = within(20.0, 0, 1e4)
    """Strong branching tries so many edges for a gap of one share."""
    fewest_candidates: int = within(5, 1, 10**4)
    """It tries at least so many."""
    most_candidates: int = within(16, 1, 10**4)
    """It tries at most so many."""
    trial_sweeps: int = within(30, 1, 10**4)
    """The master's sweeps for each child that it tries, in each of its stages."""
    rebuild_interval: int = within(32, 1, 10**9)
    """The search for trees takes a turn every so many nodes."""
    wide_rebuild_interval: int = within(2, 1, 10**9)
    """The same in a large table, and at nodes whose gap is above `rebuild_gap` shares."""
    rebuild_gap: float = within(0.2, 0, 1e6)
    """From this gap, a better tree is likelier than a proof."""
    perspective_gap: float = within(0.8, 0, 1e6)
    """A node goes to the perspective bound if that leaves a gap of at most so many edges' gains."""
    perspective_edges: int = within(10, 0, 10**6)
    """It also goes there if no more than so many edges are undecided."""
    perspective_nodes: int = within(300, 1, 10**9)
    """It comes back if so many nodes do not close it."""
    largest_batch: int = within(8, 2, 10**4)
    """The most nodes that are branched on at once."""
