"""`treegames verify`: holds any answer that treegames or another solver gives against the data."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treegames.cli import console
from treegames.cli.options.common import AsJson, Jobs, with_option_groups
from treegames.cli.options.problem import ProblemOptions
from treegames.cli.options.reading import ReadFlags
from treegames.core.files import Json

if TYPE_CHECKING:
    from treegames.analysis.verification import Verification
    from treegames.analysis.verification.verdicts import Verdict


@with_option_groups
def verify(
    data: Annotated[str, typer.Argument(metavar="DATA", help="The data that were learned from.")],
    answer: Annotated[
        Path,
        typer.Argument(
            metavar="RESULT",
            help="A result, a separation, a tree, or a solution of an exported model.",
        ),
    ],
    posing: ProblemOptions,
    reading: ReadFlags,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Replay this proof of a bound, or of a no.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 if a side claim stays unchecked.")
    ] = False,
    exact: Annotated[
        bool, typer.Option("--exact", help="Also solve, and say how far this is from the optimum.")
    ] = False,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="For a missing proof, and for --exact.")
    ] = 300.0,
    names: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The name map of a solution's model.")
    ] = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """Check an answer against the data. The exit code is 0 only if it is proved true."""
    from treegames.analysis.records import against_record
    from treegames.analysis.verification.verifying import Prover
    from treegames.cli.commands.learning.checking import Checking, compare_with_optimum

    with console.showing_progress() as show:
        prover = Prover(time_limit, jobs, show)
        checked = Checking(data, answer, posing, reading, certificate, names, prover).run()
        verification, distance = checked.verification, Json()
        if exact and verification.ok:
            verification, distance = compare_with_optimum(checked, prover)
    problem = checked.problem if verification.ok else None
    on_record = against_record(problem, checked.tree, verification.checked_bound) if problem else []
    if as_json:
        console.print_json(verification.to_json() | distance)
        console.note(*on_record)
    else:
        _show(verification)
        for sentence in on_record:
            console.say(sentence)
    if not (verification.complete if strict else verification.ok):
        wrong = verification.claims("failed") or verification.claims("unproved")
        claims = ", ".join(wrong or verification.claims("unchecked"))
        console.note(f"error: {answer} has claims that did not pass: {claims}")
        raise typer.Exit(1)


def _show(verification: "Verification") -> None:
    rows = [(check.claim, check.verdict, check.detail) for check in verification.checks]
    console.print_table(("claim", "verdict", "detail"), rows)
    console.say()
    if verification.objective is not None and verification.checked_bound is not None:
        console.say(f"The objective is {verification.objective:.9g}.")
        console.say(f"No allowed game is below {verification.checked_bound:.9g}.")
    if verification.problem is not None:
        console.say(f"The problem: {verification.problem}.")
    headings: dict[Verdict, str] = {"failed": "Failed", "unproved": "Not proved"}
    if verification.ok:
        headings = {"passed": "Checked and true", "unchecked": "Not checked"}
    listed = {heading: verification.claims(verdict) for verdict, heading in headings.items()}
    console.say(" ".join(f"{key}: {', '.join(own)}." for key, own in listed.items() if own))
