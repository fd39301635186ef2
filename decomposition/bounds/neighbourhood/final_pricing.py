"""A last exact pricing, for tables whose leaves would not all fit in memory.

The players are priced apart, on threads or on workers, each as closely as its share of the time
allows. A player's leaves are dropped at once, or wait on disk for the certificate.
"""

import io
import math
import tempfile
import weakref
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from treegames.core.monitor import Monitor
from treegames.core.problem import Problem
from treegames.decomposition.branch_and_bound.run import Run
from treegames.decomposition.fitting.encoding import Encoding
from treegames.parallel import worker_count
from treegames.proofs.evidence import Partition

from .kernels.rows import PlayerPrices
from .layout import Layout
from .leaves import Leaves, Proof
from .master import Master, Workspace, below
from .parameters import NeighbourhoodParameters

_PLAYERS_A_TASK = 4
_FIRST_TOLERANCE = 0.3  # of a player's share
_GROWTH = 1.35  # of the leaves, from one tolerance to the next
_ROOM = 0.9  # of what a player may fall short by, if the bound is still to reach the cutoff
_SAMPLE = 0.03  # of the players, who show whether the rest are worth pricing


class _Spool(Sequence[Partition]):
    """The players' partitions, compressed in a temporary file."""

    def __init__(self, n_players: int) -> None:
        self._file, self._places = tempfile.TemporaryFile(), [(0, 0)] * n_players  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def put(self, player: int, packed: bytes) -> None:
        self._places[player] = (self._file.seek(0, io.SEEK_END), self._file.write(packed))

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, player: Any) -> Any:
        start, size = self._places[player]
        self._file.seek(start)
        with np.load(io.BytesIO(self._file.read(size))) as held:
            return Partition(held["splits"], held["numerators"], int(held["denominator"]))


def _price_players(
    problem: Problem | Layout,
    parameters: NeighbourhoodParameters,
    players: list[tuple[PlayerPrices, float, Leaves]],
    share: float,
    seconds: float,
    enough: float,
    certifying: bool,
) -> list[tuple[float, bytes]]:
    """Each player's bound, and its partition if `certifying`. A worker gets the bare problem.

    A bound that is within `enough` of the player's best column is not raised further.
    """
    layout = problem if isinstance(problem, Layout) else Layout(Encoding(problem), parameters)
    monitor, results = Monitor(), []
    for done, (prices, best, leaves) in enumerate(players, 1):
        search, bound, tolerance = layout.lone_search(prices), -math.inf, _FIRST_TOLERANCE * share
        search.best[0], began, due = best, monitor.seconds, seconds * done / len(players)
        most = parameters.pricing.final_leaves if seconds == math.inf else math.inf
        while tolerance > 1e-6 * share and not layout.encoding.monitor.stop:
            held, effort = len(leaves.records), layout.effort(tolerance, share)
            effort = effort._replace(margin=0.0, splits=max(2 * held, 50))
            bound, leaves = leaves.priced(layout, search, layout.trees, effort)
            growth, now = len(leaves.records) / held, monitor.seconds
            is_late = now + (now - began) * (_GROWTH - 1) > due
            if is_late or len(leaves.records) * _GROWTH > most or best - bound <= enough:
                break
            # The leaves grow about as the inverse square of the tolerance, or faster.
            tolerance = min(tolerance, search.best[0] - bound) * min(
                max(0.93 * (growth / _GROWTH) ** 0.2, 0.8), 1
            )
        packed = io.BytesIO()
        if certifying:
            np.savez_compressed(packed, **vars(leaves.partition(layout, prices.player)))
        results.append((below(bound), packed.getvalue()))
    return results


def price_finally(run: Run, master: Master, workspace: Workspace, known: float) -> Proof | None:
    """A proof at the master's prices; None if it is stopped, or is not going to pass `known`."""
    (prices, bound), monitor, plan = master.lifted_prices(), run.monitor, run.plan
    layout, n = master.layout, master.layout.n_players
    cached = replace(layout.parameters.pricing, cached_players=10**6)
    parameters = replace(layout.parameters, pricing=cached)
    lone = Layout(run.encoding, parameters)
    waiting = []
    for player in np.random.default_rng(0).permutation(n).tolist():
        search = master.search_at(prices, player, workspace)
        leaves = master.leaves[player].merged(layout).recoded(layout, lone, player)
        waiting.append((search.own, float(search.best[0]), leaves))
    ceiling, shortfall, priced = bound + sum(best for _, best, _ in waiting), 0.0, 0
    spool, pending = _Spool(n), dict[Future[list[tuple[float, bytes]]], Any]()
    with ExitStack() as stack:
        executor = plan.executor or stack.enter_context(ThreadPoolExecutor(plan.threads))
        stack.callback(lambda: [future.cancel() for future in pending])
        problem = lone if plan.executor is None else run.encoding.problem
        while (waiting or pending) and not monitor.stop:
            workers = plan.threads if plan.executor is None else worker_count(executor)
            while waiting and len(pending) < workers:
                group, waiting = waiting[:_PLAYERS_A_TASK], waiting[_PLAYERS_A_TASK:]
                turns = (len(waiting) + len(group) * workers) / (len(group) * workers) + 0.5
                enough = _ROOM * (ceiling - shortfall - run.cutoff) / (n - priced)
                task = (problem, parameters, group, master.share, monitor.remaining / turns, enough)
                pending[executor.submit(_price_players, *task, run.certifying)] = group
            for future in wait(pending, 0.2, FIRST_COMPLETED).done:
                for (own, best, _), (least, packed) in zip(
                    pending.pop(future), future.result(), strict=True
                ):
                    bound, shortfall, priced = bound + least, shortfall + best - least, priced + 1
                    spool.put(own.player, packed)
                monitor.report(
                    "last pricing", priced, run.incumbents.objective, known * run.encoding.unit
                )
            if (
                priced >= max(_SAMPLE * n, 2 * _PLAYERS_A_TASK)
                and ceiling - shortfall * n / priced < known
            ):
                return None
    return Proof(float(bound), master.rows, prices, (), partitions=spool) if priced == n else None
