"""Holds a claimed lower bound against its proof, which is made anew if it is missing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeAlias

from treegames.analysis.verification.verdicts import OUT_OF_TIME, TOLERANCE, Check, double_below
from treegames.core.feasibility import exactly_feasible
from treegames.core.files import PathLike
from treegames.core.game import Game
from treegames.core.monitor import relative_gap
from treegames.core.problem import Problem
from treegames.core.text import counted, listing
from treegames.proofs.evidence import FlawedProofError
from treegames.proofs.objective import exact_objective, opposition
from treegames.proofs.replay.steps import OnNode, Replayed, replay, saved_bound
from treegames.result import OPTIMAL_GAP, SAVED_MULTIPLIERS, Result

ProveBound: TypeAlias = Callable[[Problem, float, Game, Path], Game | None]
"""Given a problem, a bound and a known game, writes a certificate, and returns its best game."""

_DEFAULT_GAP = 1e-6


@dataclass(frozen=True)
class Proved:
    """A bound on every allowed tree, and what becomes of a claim above it.

    Attributes
    ----------
    is_new
        Whether the solver made the proof. It works in doubles, so it may end a relative
        `TOLERANCE` short of a claim that is as high as the optimum itself.
    is_final
        Whether a higher claim has failed, and is not merely unproved.
    cause
        Why the bound is no higher.
    """

    bound: Fraction = Fraction(0)  # the objective is a sum of squares and hinges
    is_new: bool = False
    is_final: bool = True
    cause: str = ""

    def check(self, claim: str, claimed: float | Fraction) -> Check:
        """The verdict on a claim that no allowed game is below `claimed`."""
        if claimed <= self.bound:
            return Check(claim, "passed", f"no allowed game is below {float(claimed):.9g}")
        if self.is_new and _is_nearly(self.bound, claimed):
            short = float(1 - self.bound / Fraction(claimed))
            return Check(claim, "passed", f"{float(claimed):.9g} holds to a relative {short:.0e}")
        detail = f"claimed {float(claimed)!r}, proved {double_below(self.bound)!r}; {self.cause}"
        return Check(claim, "failed" if self.is_final else "unproved", detail)


class ClaimedBounds:
    """A result's claims that no allowed game is below some value, and what is proved so far."""

    def __init__(self, problem: Problem, result: Result, value: Fraction, on_node: OnNode) -> None:
        self._problem, self._result, self._on_node = problem, result, on_node
        self._claims: dict[str, Fraction] = {}
        self.checks: list[Check] = []
        self.proved = Proved(is_final=False, cause="no proof was tried, as another check failed")
        claimed = result.lower_bound or 0.0
        if claimed > max(float(value), result.objective) * (1 + 1e-12):
            self._fail("lower bound", f"{claimed:.9g} is above the objective")
        else:
            self._claims["lower bound"] = Fraction(claimed)
        if result.status == "optimal":
            gap = relative_gap(result.objective, 0.0) if result.gap is None else result.gap
            given = result.details.get("gap_tolerance")
            allowed = given if isinstance(given, int | float) and 0 <= given <= 1 else _DEFAULT_GAP
            if gap > allowed:
                self._fail("optimal", f"its own gap is {gap:.2g}, and {allowed:g} counts")
            else:
                allowed = min(allowed, max(OPTIMAL_GAP, gap + TOLERANCE))
                self._claims[result.optimality] = value * (1 - Fraction(allowed))

    def _fail(self, claim: str, cause: object) -> None:
        self.checks.append(Check(claim, "failed", str(cause)))

    def replay(self, certificate: PathLike | None) -> None:
        """Take in the saved multipliers, and the certificate if there is one."""
        result, bound = self._result, self._saved_bound()
        self.proved = replace(self.proved, bound=bound)
        if certificate is not None:
            try:
                replayed = replay(self._problem, certificate, self._on_node)
            except FlawedProofError as flaw:
                self._fail("certificate", flaw)
                return
            self.checks.append(Check("certificate", "passed", _shown(replayed)))
            bound, cause = max(bound, replayed.bound), f"node {replayed.weakest} falls short"
            on_doubles = replayed.is_rounded or self._highest == result.checkable_bound
            is_excused = on_doubles and _is_nearly(bound, self._highest)
            self.proved = Proved(bound, is_final=not is_excused, cause=cause)
        elif result.bound_source == SAVED_MULTIPLIERS and not _is_nearly(bound, self._highest):
            self.proved = Proved(bound, cause="the saved multipliers give no more")

    def _saved_bound(self) -> Fraction:
        multipliers, claimed = self._result.multipliers, self._result.checkable_bound or 0.0
        try:
            bound = Fraction(0) if multipliers is None else saved_bound(self._problem, multipliers)
        except FlawedProofError as flaw:
            self._fail("checkable bound", flaw)
            return Fraction(0)
        # Listed multipliers are rounded to a grid. What that loses must come from another proof.
        if _is_nearly(bound, claimed):
            self._claims = {"checkable bound": Fraction(claimed)} | self._claims
        else:
            detail = f"claimed {claimed!r}, but the saved multipliers give {double_below(bound)!r}"
            self._fail("checkable bound", detail)
        return bound

    @property
    def _highest(self) -> Fraction:
        return max(self._claims.values(), default=Fraction(0))

    def prove_the_rest(self, game: Game, prove: ProveBound) -> None:
        """Make a new proof, unless there is no need, or a proof that was given has failed."""
        if self._highest > self.proved.bound and not self.proved.is_final:
            made, new = prove_anew(self._problem, self._highest, game, prove, self._on_node)
            self.checks += made
            self.proved = replace(new, bound=max(new.bound, self.proved.bound))

    def verdicts(self) -> list[Check]:
        """The checks of the evidence, and then one for each claim."""
        return [*self.checks, *(self.proved.check(*claim) for claim in self._claims.items())]


def _is_nearly(bound: Fraction, claimed: float | Fraction) -> bool:
    return bound >= claimed * (1 - TOLERANCE)


def prove_anew(
    problem: Problem, claimed: Fraction, game: Game, prove: ProveBound, on_node: OnNode
) -> tuple[list[Check], Proved]:
    """Have the solver prove a bound, and check its proof, or the game by which it refutes it."""
    with TemporaryDirectory(prefix="treegames-") as folder:
        path = Path(folder) / "proof.cert"
        found = prove(problem, float(claimed) * (1 + 1e-13), game, path)  # above it in any units
        if found is not None and (refutation := _refutation(problem, found, claimed)):
            return [], Proved(cause=refutation)
        if not path.exists():
            return [], Proved(is_final=False, cause=OUT_OF_TIME)
        try:
            replayed = replay(problem, path, on_node)
        except FlawedProofError as flaw:
            return [], Proved(is_final=False, cause=f"the solver's own proof is flawed: {flaw}")
    check = Check("new proof", "passed", _shown(replayed))
    return [check], Proved(replayed.bound, is_new=True, is_final=False, cause=OUT_OF_TIME)


def _shown(replayed: Replayed) -> str:
    return f"{float(replayed.bound):.9g} on all trees, by {counted(replayed.nodes, 'node')}"


def _refutation(problem: Problem, game: Game, claimed: Fraction) -> str | None:
    game = exactly_feasible(problem, game)
    value = exact_objective(problem, game)
    is_allowed = problem.trees.flaw(game.tree) is None and max(opposition(problem, game)) <= 0
    if not is_allowed or _is_nearly(value, claimed):
        return None
    edges = listing(map("–".join, game.edges))
    return f"a better game, of objective {float(value):.9g}, is on the tree {edges}"
