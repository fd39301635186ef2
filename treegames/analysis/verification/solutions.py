"""Holds another solver's solution of an exported model against the data."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import TYPE_CHECKING

from treegames.analysis.verification.bounds import ProveBound, prove_anew
from treegames.analysis.verification.claims import check_game
from treegames.analysis.verification.settings import describe_problem
from treegames.analysis.verification.verdicts import Check, Verification, check_number
from treegames.core.arrays import Tree, as_tree
from treegames.core.feasibility import exactly_feasible
from treegames.core.objective import objective
from treegames.core.problem import Problem
from treegames.proofs.separability.exact_game import ExactGame, find_flaw
from treegames.proofs.separability.question import Question
from treegames.result import optimality

if TYPE_CHECKING:
    from treegames.models.files.name_map import NameMap
    from treegames.models.files.solution_file import OutsideSolution

_TOLERANCE = 1e-4  # some solution files hold only six digits
_GAP = 2e-4  # that, and the gap at which solvers stop by default


def check_solution(
    problem: Problem, solution: "OutsideSolution", text: str, prove: ProveBound
) -> Verification:
    """Check a solution of a learning model, and any bound that the solver's `text` claims."""
    game, names = solution.game, solution.names
    changes, is_relaxed = names.changes if names else [], bool(names and names.relaxation)
    value, mended = objective(problem, game), exactly_feasible(problem, game)
    if abs(objective(problem, mended) - value) <= _TOLERANCE * value:
        game = mended  # a solver keeps `attractive` only to its tolerance
    tree, *others = check_game(problem, game)
    if changes and tree.verdict == "failed":
        tree = Check("tree", "unchecked", f"only its own model can allow it: {tree.detail}")
    checks = [tree, *others, _check_objective(solution.claimed_objective, value, is_relaxed)]
    claims = {}
    if re.search(r"(?<![\w-])(?<!not )optimal\b", text, re.I):
        claims[optimality(_GAP)] = value * (1 - _GAP)
    if names and (stated := re.search(r'"ObjBound":\s*"?([\d.]+(e[-+]?\d\d?)?)\b', text)):
        claims["lower bound"] = float(stated[1]) * names.objective_unit * (1 - _TOLERANCE)
    if claims and (changes or is_relaxed):
        detail = "they concern a changed or relaxed model"
        checks.append(Check("its model's status and bound", "unchecked", detail))
    elif claims and all(check.verdict != "failed" for check in checks):
        if names and names.edges is not None:
            problem = replace(problem, rules=replace(problem.rules, required=game.edges))
        highest = Fraction(max(claims.values()))
        made, proved = prove_anew(problem, highest, game, prove, lambda _: None)
        checks += [*made, *(proved.check(*claim) for claim in claims.items())]
    posed = describe_problem(problem.data, problem.settings, changes)
    return Verification(tuple(checks), value, problem=posed)


def _check_objective(claimed: float | None, value: float, is_relaxed: bool) -> Check:
    if claimed is None:
        return Check("objective", "unchecked", f"{value:.9g}; the file's own claim is unknown")
    check = check_number("objective", claimed, value, _TOLERANCE)
    detail = f"{value:.9g}; the solver's {claimed:.9g} is that of"
    if check.verdict == "failed" and claimed > value:
        return Check("objective", "passed", f"{detail} loose slack")
    if check.verdict == "failed" and is_relaxed:
        return Check("objective", "unchecked", f"{detail} a relaxation")
    return check


def check_separating_solution(
    question: Question,
    names: "NameMap",
    values: Mapping[str, float],
    shortfall: Callable[[Question, Tree, Mapping[str, float]], float],
    propose: Callable[[Question, Tree], ExactGame | None],
) -> list[Check]:
    """Check a solution of the separability model: its parameters roughly, and its tree exactly.

    Only the model knows what its parameters mean, so `shortfall` measures them. They are too rough
    to prove anything, so `propose` gives a game on the tree, which is checked on the rows.
    """
    trees = question.trees()
    if isinstance(trees, str):
        return [Check("tree", "failed", trees)]
    chosen = {(i, j): values.get(f"chosen_{i}_{j}", 0.0) for i, j in trees.edges}
    tree = as_tree(edge for edge, value in chosen.items() if value > _TOLERANCE)
    if any(abs(chosen[edge] - 1) > _TOLERANCE for edge in tree):
        return [Check("tree", "failed", "an edge is chosen in part")]
    if flaw := trees.flaw(tree):
        return [Check("tree", "failed", flaw)]
    checks = [Check("tree", "passed", "it spans the players and keeps the rules")]
    if names.relaxation:
        checks.append(Check("parameters", "unchecked", "they are those of a relaxation"))
    elif question.fixed is None and tree:
        worst = shortfall(question, tree, values)
        detail = f"they miss an inequality by {worst:.2g} of its size, and {_TOLERANCE:g} counts"
        checks.append(Check.that("parameters", worst <= _TOLERANCE, detail))
    game = propose(question, tree)
    flaw = "no game on its tree fits" if game is None else find_flaw(question, game)
    detail = flaw or "a game on its tree keeps every inequality exactly"
    return [*checks, Check.that("separable", not flaw, detail)]
