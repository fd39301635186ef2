"""Raises the neighbourhood bound over all allowed trees.

Exact pricing costs less the further below a player's best column it may stop. So it starts loose,
and tightens as the prices converge. Every pricing gives a bound, whatever the time limit.
"""

import math
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np

from treegames.decomposition.bounds.neighbourhood import tables
from treegames.decomposition.branch_and_bound.run import Run
from treegames.decomposition.fitting.fitting import FittedTree

from .diving import TreeSearch
from .final_pricing import price_finally
from .leaves import Proof
from .master import Master, Workspace
from .rooting import best_rooted

_LEAVES_A_NEIGHBOUR = 3
_TRACED_PLAYERS = 128  # past this, a trace of all prices would take too much memory


class RootLoop:
    """Column generation on the master of all allowed trees, run in as many stretches as wanted.

    Attributes
    ----------
    has_converged
        Whether the bound has closed the gap, or rises too slowly beside branching.
    is_short_of_memory
        Whether the leaves' memory holds the bound back. It then ends with `price_finally`.
    """

    def __init__(self, run: Run, master: Master, search: TreeSearch) -> None:
        self.master, self.has_converged, self.rounds = master, False, 0
        self._run, self._search, self._parameters = run, search, master.layout.parameters
        self._caches, n = [master.layout.empty_cache() for _ in range(2)], len(master.z)
        self._tolerance, self._doublings, self._turns = math.inf, 0, 0
        self._next_turn = 2 / 3 * self._parameters.unrooted_rounds
        self._bounds: list[float] = []
        self._excess = 1.0  # by this factor the steps are still longer than at the end
        self._turn: Callable[[], list[FittedTree]] = list  # waits for the search's present turn
        self._final: Proof | None = None
        self._is_large, self._is_late = n >= self._parameters.large_table, False
        # With fewer leaves than that, exact pricing is too loose to be worth keeping.
        needed = _LEAVES_A_NEIGHBOUR * n * master.leaf_bytes
        self._keeps_leaves = needed <= self._parameters.pricing.leaf_bytes
        self.is_short_of_memory, self._has_priced_finally = not self._keeps_leaves, False

    @property
    def proof(self) -> Proof | None:
        """The best so far."""
        return max(
            filter(None, [self.master.proof, self._final]), key=lambda one: one.bound, default=None
        )

    @property
    def bound(self) -> float:
        """What is proved so far."""
        return self.proof.bound if self.proof else -math.inf

    def go_on(self, known: float, until: Callable[[], object], searching: bool = True) -> None:
        """Go on until it converges, is stopped, or `until` holds. `known` is another bound."""
        parameters, threads, n = self._parameters, self._run.plan.threads, len(self.master.z)
        # Exact pricing grows dearer with the players than a round does.
        interval = max(parameters.pricing_interval, (n - 60) // 8)
        with ThreadPoolExecutor(threads) as pool, ThreadPoolExecutor(1) as aside:
            workspace = Workspace(
                self._caches[0], self._run.monitor, pool.map if threads > 1 else map
            )
            if not self.rounds:
                self.master.find_columns(workspace)
            while not (self._run.monitor.stop or self.has_converged or until()):
                master, self.rounds = self.master, self.rounds + 1
                master.solve(parameters.root_sweeps * (1 + self._is_large))
                predicted = master.value()
                master.find_columns(workspace)
                if self.rounds % interval == 0 and self._keeps_leaves:
                    self._price(workspace, predicted, known)
                master.end_round(predicted, master.value(), self.rounds > parameters.first_cuts)
                if searching:
                    self._look_for_trees(aside)
                    self._change_stage(workspace)
                if searching and self.is_short_of_memory and not self._has_priced_finally:
                    self._price_finally_if_due(workspace, known)
            if self._run.monitor.stop or self.has_converged:
                self._end_turn()

    def _price_finally_if_due(self, workspace: Workspace, known: float) -> None:
        run, monitor, pricing = self._run, self._run.monitor, self._parameters.pricing
        is_timed = monitor.time_limit < math.inf
        is_due = is_timed and monitor.remaining <= pricing.final_time_share * monitor.time_limit
        if not is_timed or run.plan.target < math.inf:
            is_due |= self.rounds >= pricing.final_rounds
        if (is_due or self.has_converged) and self.bound < run.cutoff:
            self._end_turn()
            self._final = price_finally(run, self.master, workspace, max(known, self.bound))
            self._has_priced_finally = True
            # If it was given up, the time that is left goes to better trees.
            self.has_converged |= self._final is not None or not is_timed

    def _look_for_trees(self, aside: Executor) -> None:
        """Start a turn of the search beside the rounds, once the fractional tree has taken shape.

        Its trees count only from the next turn on, so the threads do not change the outcome.
        """
        run, parameters = self._run, self._parameters
        if not run.plan.effort:
            return
        if self.rounds >= self._next_turn or (self.has_converged and not self._turns):
            self._end_turn()
            # Branching will soon find a small table's best tree anyway, so its turns grow rarer.
            interval = parameters.search_interval * (1 if self._is_large else 1 + self._turns)
            self._next_turn = self.rounds + interval / run.plan.effort
            workspace = Workspace(self._caches[1], run.monitor)
            turn = partial(
                self._search.turn, run.aside(), self.master.copy(), workspace, self._turns
            )
            self._turn = aside.submit(turn).result if run.plan.threads > 1 else turn().copy
            self._turns += 1

    def _end_turn(self) -> None:
        self._search.keep(self._turn())
        self._turn = list

    def _change_stage(self, workspace: Workspace) -> None:
        """Once the prices are nearly right, price the roles, with long steps that then shrink."""
        master, parameters, incumbents = self.master, self._parameters, self._run.incumbents
        if self._is_late or (self.rounds < parameters.unrooted_rounds and not self.has_converged):
            return
        master.scale_steps(parameters.master.late_step)
        self._is_late, n = True, len(master.z)
        if n > parameters.rooted_players or master.is_rooted or self.bound >= self._run.cutoff:
            return
        self._excess = max(1.0, parameters.long_step * n)
        master.scale_steps(self._excess)
        if incumbents and master.layout.stiffness <= parameters.rooted_stiffness:
            self.master = best_rooted(master, incumbents.tree, self._run.cutoff, workspace)
        self.has_converged, self._bounds = False, []

    def _price(self, workspace: Workspace, predicted: float, known: float) -> None:
        master, run, n = self.master, self._run, len(self.master.z)
        best = min(run.incumbents.cutoff, 1.5 * n * master.share)
        if self._tolerance == math.inf:
            gap = abs(best - max(known, n * master.share))
            self._tolerance = self._parameters.first_tolerance * gap
        # While long steps make the prices swing, a close pricing would only make needless leaves.
        swing = (master.estimate() - master.value()) / 2 if self._excess > 1 else 0.0
        proof = master.price_exactly(workspace, max(self._tolerance, swing))
        if proof is None:
            return
        bound = max(self.bound, known, 0) * run.encoding.unit
        prices = tables.as_public(master.layout, proof.rows, proof.prices)
        run.monitor.report("pricing", self.rounds, run.incumbents.objective, bound, prices)
        if n > _TRACED_PLAYERS:
            run.monitor.history[-1] = replace(run.monitor.history[-1], prices=None)

        self._bounds.append(self.bound)
        gap = run.cutoff - self.bound
        self.has_converged = gap <= 0 or self._has_stalled(min(gap, best))
        self._tighten(predicted, best)
        if self._excess > 1 and gap > 0:
            factor = max(1 - self._parameters.step_decay / n, 0.5, 1 / self._excess)
            master.scale_steps(factor)
            self._excess, self.has_converged = self._excess * factor - 1e-9, False
        elif len(self._bounds) > 2 and gap > 0:
            self._adapt_steps(gap)

    def _adapt_steps(self, gap: float) -> None:
        """Double the steps while the bound climbs steadily, and go back when it stops climbing."""
        master, (earlier, rise) = self.master, np.diff(self._bounds[-3:])
        is_steady = 0 < 0.8 * earlier < rise and master.estimate() - master.value() < rise / 2
        if is_steady and gap > 10 * rise > gap / 1000:
            master.scale_steps(2)
            self._doublings += 1
        elif self._doublings and not rise > 0:
            master.scale_steps(0.5)
            self._doublings, self.has_converged = self._doublings - 1, False

    def _has_stalled(self, gap: float) -> bool:
        """Whether the bound has lately risen too little, and is near the master's estimate."""
        bounds, back, n = self._bounds, max(3, len(self._bounds) // 4), len(self.master.z)
        if len(bounds) <= 2 * back:
            return False
        slack = self.master.estimate() - bounds[-1]
        if slack < gap / 2:  # the root will not close, and a narrow gap takes only a few nodes
            gap = max(gap, self._parameters.narrow_gap * self.master.share)
        slow = gap * self._parameters.stall / n * min(1, 30 / n) ** 2
        slow /= self.master.layout.stiffness ** (1 / 3)  # at large C, nodes cost more and gain less
        # While exact pricing keeps finding columns, the bound may stand still far below it.
        is_near = not slack > max(5 * slow, gap / 20)
        span = back if is_near else max(2 * back, 12)
        return len(bounds) > span and not bounds[-1] - bounds[-1 - span] > slow

    def _tighten(self, predicted: float, best: float) -> None:
        """Price more closely next time, as far as the prices are right and the leaves fit."""
        master = self.master
        missed = (predicted - master.value()) / 2
        floor = max((best - predicted) / 100, 0.1 * self._run.plan.gap * best, 1e-7 * best)
        shrunk = self._tolerance * (0.8 if self._is_large else 0.5)
        if (fullness := master.leaf_bytes / self._parameters.pricing.leaf_bytes) > 0.8:
            shrunk = self._tolerance * fullness / 0.9
            master.merge_largest_partitions()
            self.is_short_of_memory = True
        self._tolerance = max(shrunk, min(self._tolerance, missed), floor)
