"""Holds each claim of a result against the data."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import pairwise

import numpy as np

from treegames.analysis.verification.bounds import ClaimedBounds, ProveBound
from treegames.analysis.verification.derived import check_details, check_earlier_bounds
from treegames.analysis.verification.settings import describe_problem
from treegames.analysis.verification.verdicts import Check, Verification, check_number, double_below
from treegames.core.arrays import Tree
from treegames.core.data.observations import Observations
from treegames.core.feasibility import exactly_feasible
from treegames.core.files import PathLike
from treegames.core.game import Game
from treegames.core.objective import best_response_share
from treegames.core.problem import Problem
from treegames.core.text import counted
from treegames.proofs.objective import exact_objective, hinge_noise, opposition
from treegames.proofs.replay.steps import OnNode
from treegames.result import RESULT_FORMAT, Result

_ROUNDING = 2.0**-44  # of the largest potential
_MOST_NOISE = 1e-4  # of the objective


def check_result(
    data: Observations,
    result: Result,
    certificate: PathLike | None,
    prove: ProveBound,
    on_node: OnNode,
) -> Verification:
    """Check every claim. `prove` is called only for a bound that comes without its proof."""
    game = result.game
    same_roster = (game.players, game.strategies) == (data.players, data.strategies)
    if data.checksum != result.data_checksum or not same_roster:
        return Verification((Check("data", "failed", "the result was learned from other data"),))
    with RESULT_FORMAT.decoding(RESULT_FORMAT.stamp(), "the result's problem"):
        problem = Problem.from_settings(data, result.problem)
    share, rows = best_response_share(game, data), len(data.used_rows)
    game = _mended_if_rounded(problem, game)
    value = exact_objective(problem, game)
    noise = min(hinge_noise(problem), _MOST_NOISE * float(value))
    size = f"{counted(data.n_players, 'player')} and {counted(rows, 'row')}"
    checks = [
        Check.that("data", rows == result.observations, f"the checksum agrees; {size}"),
        *check_game(problem, game),
        check_number("objective", result.objective, float(value), noise=noise),
        check_number("best responses", result.best_response_share, share),
    ]
    bounds = ClaimedBounds(problem, result, value, on_node)
    bounds.replay(certificate)
    if all(check.verdict != "failed" for check in [*checks, *bounds.checks]):
        bounds.prove_the_rest(game, prove)
    proved = bounds.proved
    checks += [
        *bounds.verdicts(),
        *check_earlier_bounds(result, value, proved.bound),
        *_check_top(problem, result, proved.bound),
        *check_details(data, result),
    ]
    if result.model_changes:
        checks = [_for_own_model(check, result) for check in checks]
    bound = min(proved.bound, value)
    posed = describe_problem(data, problem.settings, result.model_changes)
    return Verification(tuple(checks), float(value), double_below(bound), value, bound, posed)


def _for_own_model(check: Check, result: Result) -> Check:
    """What fails on the saved problem may hold for a changed model, but nothing can prove that."""
    if check.verdict != "failed" or check.claim not in ("tree", "lower bound", result.optimality):
        return check
    detail = f"it can hold only for its changed model, which is not saved: {check.detail}"
    return Check(check.claim, "unproved", detail)


def _mended_if_rounded(problem: Problem, game: Game) -> Game:
    """A game that opposes only in its last bits is judged by the nearest one that does not."""
    tables = (*game.node_potentials, *game.edge_potentials)
    largest = max(float(np.abs(table).max()) for table in tables)
    is_rounding = 0 < max(opposition(problem, game), default=0) <= _ROUNDING * largest
    return exactly_feasible(problem, game) if is_rounding else game


def check_tree(problem: Problem, tree: Tree) -> Check:
    """Whether the edges span the players and keep the rules."""
    flaw = problem.trees.flaw(tree)
    return Check.that("tree", flaw is None, flaw or "it spans the players and keeps the rules")


def check_game(problem: Problem, game: Game) -> Iterator[Check]:
    """Whether the game is one that the problem allows."""
    yield check_tree(problem, game.tree)
    if problem.attractive:
        excess = zip(game.edges, opposition(problem, game), strict=True)
        opposing = ["–".join(names) for names, amount in excess if amount > 0]
        detail = f"{opposing[0]} rewards opposing" if opposing else "no edge rewards opposing"
        yield Check.that("attractive", not opposing, detail)


def _check_top(problem: Problem, result: Result, proved: Fraction) -> Iterable[Check]:
    if not result.top:
        return []
    is_sound = (
        all(problem.trees.flaw(ranked.tree) is None for ranked in result.top)
        and all(first.objective <= second.objective for first, second in pairwise(result.top))
        and len({ranked.tree for ranked in result.top}) == len(result.top)
    )
    if not is_sound:
        return [Check("top trees", "failed", "they are not distinct allowed trees in order")]
    if result.top[0].objective < proved * (1 - _MOST_NOISE):
        return [Check("top trees", "failed", "the first is below the bound that was proved")]
    return [Check("top trees", "unchecked", "they are allowed, but their potentials are not saved")]
