"""Holds an answer of `separate` against the data: a yes by its game, and a no by its proof."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from treegames.analysis.verification.settings import describe_problem
from treegames.analysis.verification.verdicts import OUT_OF_TIME, Check, Verification
from treegames.core.data.observations import Observations
from treegames.core.files import PathLike, read_bytes
from treegames.core.positions import index_edges
from treegames.core.text import counted, listing
from treegames.instances.instance_file import Instance
from treegames.proofs.evidence import FlawedProofError
from treegames.proofs.separability.disproof import Disproof, replay_disproof
from treegames.proofs.separability.exact_game import ExactGame, find_flaw
from treegames.proofs.separability.question import Question
from treegames.proofs.separability.separation import Separation

ProveNo: TypeAlias = Callable[[Question], Disproof | ExactGame | None]
"""Gives the proof of a no, or else a separating game; None if it was stopped."""


def check_answer(
    instance: Instance | Observations,
    answer: Separation,
    certificate: PathLike | None,
    prove: ProveNo,
) -> Verification:
    """Check a yes or a no. `prove` is called only for a no that comes without a certificate."""
    question = Question.from_settings(instance, answer.problem, "the answer's problem")
    if question.data.checksum != answer.data_checksum:
        return Verification((Check("data", "failed", "the answer is for other data"),))
    if answer.separable is None:
        check = Check("separable", "unchecked", f"there is no answer, as {answer.reason}")
    elif answer.separable:
        check = _check_yes(question, answer)
    else:
        check = check_no(question, prove, certificate)
    if answer.absolute is False and check.verdict == "failed":
        caveat = f"{check.detail}; the answer looked only within ±{answer.bound:g}"
        check = replace(check, detail=caveat)
    checks = (Check("data", "passed", "the checksum agrees"), check)
    return Verification(checks, problem=describe_problem(question.data, question.settings))


def _check_yes(question: Question, answer: Separation) -> Check:
    game, tree = answer.exact_game, index_edges(question.data.roster, answer.edges or ())
    if game is None and question.fixed is not None:  # its tables were too large to write
        game = ExactGame.of(question.fixed).on(question.data.roster, tree)
    if game is None:
        return Check("separable", "failed", "the file holds no potentials")
    flaw = find_flaw(question, game)
    return Check.that("separable", not flaw, flaw or "the game keeps every rule and inequality")


def check_no(question: Question, prove: ProveNo, certificate: PathLike | None = None) -> Check:
    """The verdict on a no, by its certificate, or else by a new proof or a game that refutes it."""
    if certificate is not None:
        text = read_bytes(certificate)
    elif isinstance(found := prove(question), Disproof):
        text = found.text().encode()
    elif found is None or find_flaw(question, found):
        return Check("not separable", "unproved", OUT_OF_TIME)
    else:
        edges = listing("–".join(question.data.players[end] for end in edge) for edge in found.tree)
        return Check("not separable", "failed", f"a game on the tree {edges} separates the rows")
    try:
        cases = counted(replay_disproof(question, text, certificate or "the new proof"), "case")
    except FlawedProofError as flaw:
        return Check("not separable", "failed", str(flaw))
    return Check("not separable", "passed", f"no tree is left after {cases}, at any size of θ")
