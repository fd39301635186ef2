"""`treegames inspect`: how a file would be read."""

from pathlib import Path
from typing import Annotated

import typer

from treegames.cli import console
from treegames.cli.options.common import AsJson, with_option_groups
from treegames.cli.options.outputs import check_outputs, output_flag
from treegames.cli.options.reading import ReadFlags
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.text import counted, listing

_SHOWN_COLUMNS = 10


@with_option_groups
def inspect(
    path: Annotated[str, typer.Argument(metavar="DATA", help="A file, or - for standard input.")],
    flags: ReadFlags,
    output: Annotated[
        Path | None,
        output_flag(
            "Save what was read: as a plain table (.csv), or in full as an instance (.json)."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show how a file would be read: its players and strategies, and what is dropped."""
    from treegames.instances.instance_file import save_instance, save_table, summarise

    writers = {".csv": save_table, ".json": save_instance}
    if output is not None and output.suffix.lower() not in writers:
        raise InputError(f"-o takes a name that ends in .csv or .json, not {output}")
    check_outputs(output, inputs=[path, *flags.files])
    instance = flags.read_instance(path)
    if output is not None:
        writers[output.suffix.lower()](instance, output)
        console.note(f"Wrote {output}.")
    summary = summarise(instance)
    if as_json:
        console.print_json(summary)
    else:
        _show(summary)


def _show(summary: Json) -> None:
    players = summary["players"]
    console.say(f"{counted(summary['observations'], 'row')} of {counted(len(players), 'player')}")
    if summary["total_weight"] != summary["observations"]:
        console.say(f"total weight: {summary['total_weight']:g}")
    for name, shape in summary["context"].items():
        console.say(f"{name.replace('_', ' ')}: {' × '.join(map(str, shape))}")
    for name, value in summary["settings"].items():
        console.say(f"{name}: {listing([value])}")
    if summary["fixed_potentials"]:
        console.say("The potentials are fixed.")

    columns = {"player": players}
    if summary["full_names"] != players:
        columns["full name"] = summary["full_names"]
    if any(summary["groups"]):
        columns["group"] = [group or "" for group in summary["groups"]]
    columns["choices"] = [
        listing(f"{label} ({count:,})" for label, count in zip(*own, strict=True))
        for own in zip(summary["strategies"], summary["counts"], strict=True)
    ]
    columns["missing"] = [f"{count:,}" for count in summary["missing"]]
    console.say()
    console.print_table(list(columns), zip(*columns.values(), strict=True), "r".rjust(len(columns)))
    console.say()
    console.say("It begins:")
    first = [
        ["" if c is None else c for c in row[:_SHOWN_COLUMNS]] for row in summary["first_rows"]
    ]
    console.print_table(players[:_SHOWN_COLUMNS], first)
