"""`treegames library`: list the benchmark instances, write one, or check its record."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treegames.cli import console
from treegames.cli.options.common import AsJson, Jobs
from treegames.cli.options.outputs import check_outputs, output_flag, refuse_table
from treegames.core.errors import InputError

if TYPE_CHECKING:
    from treegames.instances.library import Entry


def library(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            help="An instance; or a grade, task, family or suite, as in easy:noisy.",
        ),
    ] = None,
    output: Annotated[
        Path | None, output_flag("Write the instance here, or with --improve its new entry.")
    ] = None,
    source: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a real table, its publisher's file.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Check the record. A missing proof is made again.")
    ] = False,
    improve: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A result or a tree that beats the record.")
    ] = None,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The proof of that result's bound.")
    ] = None,
    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", help="For each proof that has to be made.")
    ] = 1800.0,
    jobs: Jobs = None,
    as_json: AsJson = False,
) -> None:
    """List the benchmark instances with their records, write one, check it, or improve on it."""
    from treegames.instances.instance_file import save_instance
    from treegames.instances.library import entries
    from treegames.instances.library.catalogue import LIBRARY_FORMAT, write_catalogue

    found = entries(*(name.split(":") if name else ()))
    named = next((entry for entry in found if entry.name == name), None)
    if check and (output or improve):
        raise InputError("--check takes neither -o nor --improve")
    if certificate and not improve:
        raise InputError("--certificate goes with --improve")
    if output is None and (improve or (source and not check)):
        raise InputError(f"--{'improve' if improve else 'source'} writes a file, so give -o too")
    if output is not None and named is None:
        raise InputError("-o writes one instance, so give its NAME; `treegames library` lists them")
    check_outputs(output, inputs=[source, improve, certificate])
    if check:
        return _check(found, source, time_limit, jobs, as_json)
    if named and output and improve:
        named = _improved(named, source, improve, certificate, time_limit, jobs)
        write_catalogue(output, found := [named])
    elif named and output:
        refuse_table(output, "settings")
        save_instance(named.instance(source), output)
    if as_json:
        written = {} if output is None else {"output": str(output)}
        listed = [entry.to_json() for entry in found]
        console.print_json(LIBRARY_FORMAT.stamp() | written | {"instances": listed})
    elif named is None:
        _list(found)
    else:
        _describe(named)
        if output is not None:
            console.say(f"Wrote {output}.")


def _improved(
    entry: "Entry",
    source: Path | None,
    path: Path,
    certificate: Path | None,
    time_limit: float,
    jobs: int | None,
) -> "Entry":
    from treegames.analysis.records import improved_entry
    from treegames.analysis.verification.verifying import Prover
    from treegames.instances.contents import read_text
    from treegames.instances.graphs.named_edges import read_edges
    from treegames.learning.methods import learn
    from treegames.result import RESULT_FORMAT, Result

    instance, is_result = entry.instance(source), RESULT_FORMAT.name in read_text(path)
    result = Result.load(path) if is_result else learn(instance.data, tree=read_edges(path))
    with console.showing_progress() as show:
        return improved_entry(entry, instance, result, certificate, Prover(time_limit, jobs, show))


def _check(
    found: "list[Entry]", source: Path | None, time_limit: float, jobs: int | None, as_json: bool
) -> None:
    """A real table takes part if it is asked for alone, or if `source` has its file's name."""
    from treegames.analysis.records import check_entry
    from treegames.analysis.verification.verifying import Prover

    outcomes = {}
    for entry in found:
        if len(found) > 1 and entry.recipe and entry.recipe["file"] != (source and source.name):
            console.note(f"Left out: {entry.name} needs {entry.recipe['file']} as --source.")
            continue
        with console.showing_progress() as show:
            instance = entry.instance(source if entry.recipe else None)
            outcomes[entry.name] = check_entry(entry, instance, Prover(time_limit, jobs, show))
        for one in () if as_json else outcomes[entry.name].checks:
            console.say(f"{entry.name}: {one.claim} {one.verdict}: {one.detail}")
    if not outcomes:
        raise InputError("none of these instances can be checked without its --source")
    if as_json:
        console.print_json({name: outcome.to_json() for name, outcome in outcomes.items()})
    if failed := [name for name, outcome in outcomes.items() if not outcome.ok]:
        console.note(f"error: these records did not pass: {', '.join(failed)}")
        raise typer.Exit(1)


def _value(entry: "Entry") -> str:
    if entry.objective is None:
        return "yes" if entry.separable else "no"
    return f"{entry.objective:.7g}"


def _list(entries: "list[Entry]") -> None:
    rows = [
        (
            *(entry.name + "*" * bool(entry.recipe), entry.task, entry.grade),
            *(entry.players, f"{entry.rows:,}", _value(entry)),
            f"{100 * (entry.gap or 0):.3g}%" if entry.grade == "open" else "",
            f"{entry.established['grade']['seconds']:.2f}" * (entry.grade == "easy"),
            "" if entry.own_seconds is None else f"{entry.own_seconds:.2f}",
        )
        for entry in entries
    ]
    header = ["name", "task", "grade", "players", "rows", "best known", "gap", "general s", "our s"]
    console.print_table(header, rows, align="lllrrrrrr")
    grades = Counter(entry.grade for entry in entries)
    console.say(", ".join(f"{count} {grade}" for grade, count in sorted(grades.items())))
    console.say("Seconds are those of a general solver, and of exact or separate, if it finished.")
    if any(entry.recipe for entry in entries):
        console.say("* A real table, built from its publisher's file, which you give as --source.")


def _describe(entry: "Entry") -> None:
    size = f"{entry.players} players, {entry.strategies} strategies, {entry.rows:,} rows"
    console.say(f"{entry.name}: {entry.task}, {size}, from {entry.origin}.")
    for key, how in entry.established.items():
        value = _value(entry) if key == "separable" else getattr(entry, key)
        shown = f"{value:.9g}" if isinstance(value, float) else value
        cost = f", in {how['seconds']:.3g} s of processor time" if how.get("seconds") else ""
        console.say(f"{key.replace('_', ' ').capitalize()}: {shown} ({how['by']}{cost}).")
    if entry.own_seconds is not None:
        ours = "exact" if entry.task == "learning" else "separate"
        console.say(f"Our {ours} settles it in {entry.own_seconds:.3g} s of processor time.")
    if entry.recipe:
        console.say(f"Source: {entry.recipe['file']} from {entry.recipe['publisher']}.")
    console.say(f"Checksum: {entry.checksum}")
