"""The checks that the commands make unasked, each within a small budget of time."""

import math
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any, cast

from treegames.analysis.fit.evidence import describe
from treegames.analysis.influence.what_if import Response, Tally, WhatIf
from treegames.core.arrays import Tree, as_tree
from treegames.core.data.observations import Observations
from treegames.core.data.rows import distinct_rows
from treegames.core.errors import TreegamesError
from treegames.core.game import Game
from treegames.core.monitor import Monitor
from treegames.core.problem import Problem
from treegames.core.rules import EdgeRules
from treegames.learning.methods import learn
from treegames.result import Details, Result
from treegames.selection.chance import against_chance
from treegames.selection.refitting import (
    CHOW_LIU,
    QUICK_SEARCH,
    Learner,
    Method,
    has_fixed_tree,
    learner_like,
    problem_like,
    run_tasks,
)
from treegames.selection.saved import findings, reading_details
from treegames.selection.stability import bootstrap, resampled_game

FEWEST_REFITS = 5  # a share of fewer says too little to be shown

_LEAST_SECONDS, _SHARE_OF_SOLVING = 0.75, 0.1  # the fit under way at the limit adds to these
_MOST_CELLS_FOR_SWAPS, _MOST_CELLS_FOR_SEARCH = 30_000, 150_000
_TIE = 1e-7  # relative, between two objectives


def quick_learner(result: Result, data: Observations) -> Method:
    """The best learner that refits these data about once a second."""
    like, cells = learner_like(result), data.actions.size
    if like != QUICK_SEARCH or cells <= _MOST_CELLS_FOR_SWAPS:
        return like
    if cells <= _MOST_CELLS_FOR_SEARCH or problem_like(result, data).trees.side_constraints:
        return Method(effort=0)
    return CHOW_LIU


def with_checks(result: Result, data: Observations, seed: int = 0) -> Result:
    """The result with its test against chance and its ties, if it lacks them and owns the data."""
    if data.checksum != result.data_checksum or result.details.get("beats_chance") is not None:
        return result
    monitor = Monitor(max(_LEAST_SECONDS, _SHARE_OF_SOLVING * result.seconds))
    problem = problem_like(result, data)
    search = result.method != CHOW_LIU.name and not has_fixed_tree(result)
    test = other = None
    with suppress(TreegamesError):  # data past a refit's limits must not cost the result
        test = against_chance(problem, search=search, seed=seed, monitor=monitor)
        if not has_fixed_tree(result):
            other = tied_tree(problem, result, monitor)
    found = {
        "beats_chance": test and test.beats_chance,
        "chance_test": test and asdict(test),
        "tied_tree": other and [[data.players[i], data.players[j]] for i, j in other],
    }
    if "edge_evidence" not in result.details:
        found |= describe(result.game, data)
    return replace(result, details=result.details | cast(Details, found))


def with_stability(result: Result, data: Observations, replicates: int, **how: Any) -> Result:
    """The result with as much of a bootstrap as the monitor allows, unless it has one already.

    `how` holds the keywords of `bootstrap`.
    """
    if result.details.get("bootstrap") or has_fixed_tree(result):  # which every refit would keep
        return result
    found = bootstrap(problem_like(result, data), replicates, **how)
    if found.replicates < min(replicates, FEWEST_REFITS):
        return result
    return replace(result, details=result.details | {"bootstrap": found.to_json()})


def tied_tree(problem: Problem, result: Result, monitor: Monitor) -> Tree | None:
    """An allowed tree that ties with the result's, if one is found in time."""
    own, ranked = result.game.tree, result.top
    if mirrored := _with_clones_swapped(problem, own):
        return mirrored
    if not ranked and result.status == "optimal" and result.seconds < monitor.remaining:
        best_two = learn(problem, method="exact", top=2, time_limit=monitor.remaining, jobs=1)
        if best_two.status == "interrupted":
            raise KeyboardInterrupt
        ranked = best_two.top
    tied = (r.tree for r in ranked if math.isclose(r.objective, result.objective, rel_tol=_TIE))
    return next((tree for tree in tied if tree != own), None)


def _with_clones_swapped(problem: Problem, tree: Tree) -> Tree | None:
    """Two players whom the data cannot tell apart can change places at no cost."""
    data = problem.data
    parts = data.actions, data.context.node_features, data.context.bias
    by_player = [part[data.used_rows].swapaxes(0, 1) for part in parts if part is not None]
    first, kind = distinct_rows(data.roster.label_codes, *by_player)
    for player, clone in enumerate(first[kind].tolist()):
        if clone != player:
            swap = {player: clone, clone: player}
            other = as_tree((swap.get(i, i), swap.get(j, j)) for i, j in tree)
            if other != tree and not problem.trees.flaw(other):
                return other
    return None


@dataclass(frozen=True)
class Support:
    """The shares of the refits that bear a response out.

    Attributes
    ----------
    tally
        Those whose commonest outcome has the same tally.
    crossed
        Those in which most runs cross the threshold.
    moves
        For each player who follows, those in which it does so in most runs.
    """

    tally: float
    crossed: float
    moves: dict[str, float]


@dataclass(frozen=True)
class SecondOpinions:
    """The refits' answers to one question."""

    answers: tuple[WhatIf, ...]

    def outcomes(self) -> list[tuple[Tally, float]]:
        """Each tally in which the hold ends, with its share of the refits; the commonest first."""
        tallies = [answer.after.tally for answer in self.answers]
        firsts = Counter(map(tallies.index, tallies))
        return [(tallies[at], count / len(tallies)) for at, count in firsts.most_common()]

    def support(self, response: Response) -> Support:
        """How the refits respond where the same players are held."""
        alike = [
            other
            for answer in self.answers
            for other in (answer.after, *answer.switches)
            if other.held == response.held
        ]
        moves = (move for other in alike for move in other.moves if move.share > 0.5)
        moved = Counter((move.player, move.after) for move in moves)
        refits = len(self.answers)
        return Support(
            sum(other.tally == response.tally for other in alike) / refits,
            sum(other.mostly_crosses for other in alike) / refits,
            {move.player: moved[move.player, move.after] / refits for move in response.moves},
        )


def second_opinions(
    result: Result,
    data: Observations,
    question: Callable[[Game], WhatIf],
    replicates: int,
    *,
    learner: Learner | None = None,
    seed: int = 0,
    executor: Executor | None = None,
    monitor: Monitor,
) -> SecondOpinions | None:
    """Put a what-if question to games refitted on resampled rows, to see how much of it holds.

    As many are asked as the monitor allows; None if that is too few. If the result has a bootstrap
    and no `learner` is given, its trees need only be fitted again.
    """
    problem, saved = problem_like(result, data), findings(result).bootstrap
    if learner is None and saved and len(saved.trees) >= FEWEST_REFITS:
        with reading_details(result):  # by name, since players may be named by numbers
            named = [[(data.players[i], data.players[j]) for i, j in tree] for tree in saved.trees]
        problems = [replace(problem, rules=EdgeRules(tree)) for tree in named[:replicates]]
        learner, seed = CHOW_LIU, saved.seed
    else:
        problems, learner = [problem] * replicates, learner or quick_learner(result, data)
    tasks = [partial(_ask, question, own, learner, (seed, k)) for k, own in enumerate(problems)]
    answers = tuple(run_tasks("bootstrap", tasks, executor, monitor).values())
    return SecondOpinions(answers) if len(answers) >= min(replicates, FEWEST_REFITS) else None


def _ask(
    question: Callable[[Game], WhatIf], problem: Problem, learner: Learner, seed: tuple[int, int]
) -> WhatIf:
    return question(resampled_game(problem, learner, seed))
