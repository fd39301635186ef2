"""Give a free general solver its minute on an instance: one thread, and processor time."""

import multiprocessing
import runpy
import signal
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path

import networkx as nx

from treegames import Problem
from treegames.compare import Learning, Limits
from treegames.compare.contenders import Contender
from treegames.instances import Instance
from treegames.models import Solver
from treegames.reductions import reduce_graph, separate

MINUTE = 60
GAP = 1e-4

_CP_SAT = Path(__file__).parents[1] / "cp_sat.py"


def peer_for(players: int) -> Contender:
    """HiGHS in the formulation that goes furthest, or a smaller model where that is too large."""
    if players > 200:
        return Contender("mip", "scip", "flow+big-m+sparse", "warm")
    return Contender("mip", "highs", "subtour+cuts" + "+sparse" * (players > 45), "warm")


def try_learning(instance: Instance) -> dict:
    """What the general solver makes of it."""
    task, limits = Learning("", Problem.pose(instance.data)), Limits(seconds=1e6, gap=GAP)
    peer = peer_for(instance.data.n_players)
    task.miniature().solve(peer, limits, seed=0)  # so that loading code is not timed

    def solve() -> float:
        claim = task.solve(peer, limits, seed=0)
        assert claim.status == "optimal", claim
        return task.rescore(claim.solution)

    trial = {"solver": peer.solver, "version": Solver(peer.solver).version()}
    return trial | {"formulation": peer.formulation} | within_a_minute(solve)


def try_separability(instance: Instance) -> dict:
    """What CP-SAT makes of the graph that it reads back."""
    answer = runpy.run_path(str(_CP_SAT))["ask"](instance, MINUTE)
    trial = {"solver": "cp-sat", "version": answer["version"]}
    return trial | {"seconds": answer["seconds"], "found": answer["separable"]}


def try_separate(instance: Instance) -> dict:
    """What our own `separate` makes of it."""
    separate(reduce_graph(nx.path_graph(3), 2), threads=1)  # so that loading code is not timed
    return within_a_minute(lambda: separate(instance, threads=1).separable)


def within_a_minute(solve: Callable[[], float | bool]) -> dict:
    """The `seconds` that it takes, and what it `found`: None if the minute is too short."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=_timed, args=(solve, sender))
    child.start()
    child.join()
    if child.exitcode == -signal.SIGPROF:
        return {"seconds": MINUTE, "found": None}
    assert child.exitcode == 0, f"the solver's process ended with {child.exitcode}"
    return receiver.recv()


def _timed(solve: Callable[[], float | bool], sender: Connection) -> None:
    started = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, MINUTE)
    found = solve()
    sender.send({"seconds": time.process_time() - started, "found": found})
