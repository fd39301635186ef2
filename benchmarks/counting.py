"""Counting equilibria: against quantecon's brute force, on the whole Senate, and at large hubs."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import harness
import numpy as np
from quantecon.game_theory import NormalFormGame, pure_nash_brute

import treegames
from treegames import Game, NoAnswerError, Roster
from treegames.analysis import equilibria
from treegames.cli import console


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[Any, float]:
    """What `work` gives, and its least time in seconds."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = work()
        seconds.append(time.perf_counter() - start)
    return value, min(seconds)


def normal_form(game: Game) -> NormalFormGame:
    """The game in which every player is paid the potential."""
    nodes, edges = game.tables()
    actions = np.indices(game.roster.counts)
    paid = sum(table[own] for table, own in zip(nodes, actions, strict=True))
    for (i, j), table in zip(game.tree, edges, strict=True):
        paid += table[actions[i], actions[j]]
    return NormalFormGame(np.stack([paid] * len(nodes), axis=-1))


def hub(weights: np.ndarray) -> Game:
    """A hub whose neighbours can go either way, since each follows a partner more strongly."""
    d = len(weights)
    tree = [(0, 1 + i) for i in range(d)] + [(1 + i, 1 + d + i) for i in range(d)]
    roster = Roster(map(str, range(2 * d + 1)), [(0, 1)] * (2 * d + 1))
    tables = [weight * np.eye(2) for weight in (*weights, *[5] * d)]
    return Game(roster, tree, np.zeros((2 * d + 1, 2)), tables)


def count(game: Game) -> int | None:
    """The number of equilibria, or None past the limit."""
    try:
        return equilibria(game).count
    except NoAnswerError:
        return None


def main() -> None:
    votes = treegames.read(harness.data_file("data/congress/sen110kh.ord"), drop_unanimous=True)
    senate, few = (
        treegames.learn(data, method="search", effort=0).game
        for data in (votes, votes.take_players(range(16)))
    )
    rng = np.random.default_rng(0)
    games = {
        "16 senators": few,
        f"{votes.n_players} senators": senate,
        "hub, 1,000 equal neighbours": hub(np.ones(1000)),
        **{f"hub, {d} unequal neighbours": hub(rng.uniform(0.5, 1.5, d)) for d in (36, 60)},
    }
    rows = {
        name: timed(partial(count, game), 1 + 2 * ("hub" not in name))
        for name, game in games.items()
    }
    console.print_table(
        ("game", "equilibria", "seconds"),
        [
            (name, "past the limit" if found is None else f"{found:.6g}", f"{seconds:.4f}")
            for name, (found, seconds) in rows.items()
        ],
        "lrr",
    )
    outside, slow = timed(partial(pure_nash_brute, normal_form(few), tol=1e-6))
    ours, quick = rows["16 senators"]
    print(f"On 16 senators quantecon finds {len(outside)}, in {slow / quick:,.0f} times the time.")
    raise SystemExit(len(outside) != ours)


if __name__ == "__main__":
    main()
