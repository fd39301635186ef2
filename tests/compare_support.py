"""Methods that misbehave on purpose, and rows made to order, for the tests of `compare`.

A method first meets a three-player warm-up, which these leave alone.
"""

import ctypes
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from treegames import Game, objective
from treegames.compare import Campaign, Grid, Learning, Limits, measuring
from treegames.compare.checking import Row
from treegames.compare.contenders import Contender
from treegames.compare.isolation import Ending
from treegames.compare.measurement import Measurement
from treegames.compare.tasks.task import Attempt
from treegames.core.monitor import clock
from treegames.core.problem import Problem
from treegames.result import Answer, Bound

TESTS = Path(__file__).parent


def task(name="votes", players=4, rows=20, **settings):
    from support import roll_calls  # a copy of this file also runs alone, as a user's module

    return Learning(name, Problem(roll_calls(players, rows), **settings))


def campaign(*methods, seeds=(0,), **limits):
    named = [f"compare_support:{method}" if method in globals() else method for method in methods]
    return Campaign(
        tasks=[task()], grids=[Grid(methods=named)], seeds=seeds, limits=Limits(**limits)
    )


def row(method, status="optimal", on=None, seed=0, **measured):
    run = Attempt(on or task(), Contender(method), seed, Limits(seconds=100))
    return Row(run, Measurement(status=status, **measured))


def run_in_this_process(monkeypatch):
    """Spares each run the start of a process of its own."""

    def call_here(warm_up, function, limits):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "meta_path", list(sys.meta_path))
            warm_up(lambda name, text: None)
            return Ending(1.0, function())

    monkeypatch.setattr(measuring, "call_isolated", call_here)


def _zero_game(problem, edges):
    nodes = [np.zeros(2)] * problem.n_players
    path = [(i, i + 1) for i in range(edges)]
    return Game.for_data(problem.data, path, nodes, [np.zeros((2, 2))] * edges)


def lazy(problem, seed, monitor):
    return Answer(_zero_game(problem, problem.n_players - 1))


def star(problem, seed, monitor, hub=0):
    return [(hub, other) for other in range(problem.n_players) if other != hub]


def named_star(problem, seed, monitor):
    hub, *others = problem.data.players
    return [(hub, other) for other in others]


def bare_game(problem, seed, monitor):
    return lazy(problem, seed, monitor).game


def cyclic(problem, seed, monitor):
    return [(0, 1), (1, 2), (0, 2)]


def forgetful(problem, seed, monitor):
    return None


def without_subtours(problem, cap):
    """A plain Pyomo model that is right only together with `cycles`."""
    from treegames.models import TreeModel

    model = TreeModel(problem, "subtour+big-m", cap=cap)
    model.pyomo.objective.set_value(model.unit * model.pyomo.objective.expr)
    model.pyomo.lazy_parts = []  # or it would get its own subtour cuts
    return model.pyomo


def cycles(model):
    import networkx as nx

    graph = nx.Graph([edge for edge, z in model.chosen.items() if z.value > 0.99])
    for cycle in nx.cycle_basis(graph):
        inside = [z for (i, j), z in model.chosen.items() if i in cycle and j in cycle]
        yield sum(inside) <= len(cycle) - 1


def only_stars(problem, cap):
    """It cuts off the optimum."""
    from treegames.models import TreeModel

    model = TreeModel(problem, "flow+cuts")
    for other in range(1, problem.n_players):
        model.pyomo.chosen[0, other].setlb(1)
    return model


def on_the_graph(instance, seed, monitor):
    from treegames.reductions import bounded_degree_tree, graph_of

    return bounded_degree_tree(graph_of(instance), 2, method="brute-force") or False


def always_no(instance, seed, monitor):
    return False


def any_path(instance, seed, monitor):
    return [(i, i + 1) for i in range(instance.data.n_players - 1)]


def flow_on_the_graph(instance):
    from treegames.reductions import graph_of
    from treegames.reductions.spanning_trees import direct_model

    return direct_model(graph_of(instance), 2)


def refit(problem, tree, seed, monitor):
    from treegames import learn

    return learn(problem, tree=tree)


def no_fit(problem, tree, seed, monitor):
    return _zero_game(problem, len(tree))


def plain_qp(problem, tree):
    from treegames.models import FixedTreeModel

    return FixedTreeModel(problem, tree).pyomo


def boastful(problem, seed, monitor):
    game = lazy(problem, seed, monitor).game
    return Answer(game, Bound(objective(problem, game), "nothing"))


def treeless(problem, seed, monitor):
    return Answer(_zero_game(problem, 1))


def raising(problem, seed, monitor):
    raise ZeroDivisionError("planted")


def dying(problem, seed, monitor):
    print("last words", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


def greedy(problem, seed, monitor):
    if problem.n_players > 3:
        _held = np.ones(60_000_000)
        time.sleep(600)
    return lazy(problem, seed, monitor)


def hanging(problem, seed, monitor):
    """Starts a helper before the clock does, and then blocks holding the interpreter's lock."""
    if problem.n_players > 3:
        ctypes.PyDLL(None).sleep(600)
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
    Path(os.environ["NOTES"], "pids").write_text(f"{os.getpid()} {helper.pid}")
    return lazy(problem, seed, monitor)


def compiling(problem, seed, monitor):
    """All its work is off the clock, so that a busy machine cannot make it late."""
    if problem.n_players > 3:
        clock.pause()
        time.sleep(4.5)
    return lazy(problem, seed, monitor)


def logged(problem, seed, monitor):
    """Notes each start, and waits while a file named for its seed exists."""
    if problem.n_players > 3:
        notes = Path(os.environ["NOTES"])
        with (notes / "starts").open("a") as starts:
            starts.write(f"{seed} {os.getpid()} {os.getppid()}\n")
        while (notes / f"hold-{seed}").exists():
            time.sleep(0.05)
    return lazy(problem, seed, monitor)


def starts(notes):
    """What `logged` noted, as (seed, process, parent process)."""
    path = notes / "starts"
    lines = path.read_text().splitlines() if path.exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def gone(pid):
    import psutil

    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
