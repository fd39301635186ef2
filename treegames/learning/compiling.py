"""Compiles kernels in other processes, by running them on a tiny problem.

A kernel is locked while it is compiled. So a process that reaches one on which another is at work
waits for it, and then loads it.
"""

import atexit
import functools
import os
import subprocess
import sys
from collections.abc import Callable

import numpy as np

from treegames.core.data.observations import Observations
from treegames.core.data.roster import Roster
from treegames.core.prices import EdgePrices
from treegames.core.problem import Problem
from treegames.decomposition.bounds.neighbourhood.kernels.partition import price_player
from treegames.decomposition.fitting.kernels.assembly import solve_tree
from treegames.decomposition.fitting.subproblems import NativeSubproblems
from treegames.decomposition.parameters import SolverParameters
from treegames.decomposition.pricing import best_neighbourhood
from treegames.kernels.compiler import needs_compiling


def tiny_problem(strategies: int = 2) -> Problem:
    """Six players and twenty random rows."""
    roster = Roster(list("abcdef"), [list(range(strategies))] * 6)
    actions = np.random.default_rng(0).integers(strategies, size=(20, 6))
    return Problem(Observations(roster, actions))


def tree_fits() -> None:
    """The fit of a tree."""
    NativeSubproblems(tiny_problem()).fit(tuple((0, other) for other in range(1, 6)))


def player_fits() -> None:
    """The fit of one player."""
    NativeSubproblems(tiny_problem()).solve(0, (1,))


def exact_pricing() -> None:
    """The neighbourhood bound's exact pricing."""
    best_neighbourhood(tiny_problem(), 0, EdgePrices.zero(tiny_problem()))


def start_process(
    *jobs: Callable[[], None], stderr: int = subprocess.DEVNULL
) -> "subprocess.Popen[bytes]":
    """Run some functions of this package in a new process, which ends with this one."""
    calls = [f"from {job.__module__} import {job.__name__}; {job.__name__}()" for job in jobs]
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", "\n".join(calls)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
    )
    atexit.register(process.kill)
    return process


_start_once = functools.cache(start_process)


def compile_in_background(n_players: int, relaxation: str) -> None:
    """On a first run, compile what a search needs later while it compiles what it needs first."""
    is_large = n_players > SolverParameters().few_players
    jobs = [tree_fits] * needs_compiling(solve_tree)
    may_price = relaxation == "neighbourhood" or (is_large and relaxation == "auto")
    if may_price and needs_compiling(price_player):
        jobs += [player_fits, exact_pricing]
    if jobs:
        _start_once(*jobs)
