"""`treegames compare`: run a campaign, and write its tables and its page."""

import textwrap
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treegames.cli import console
from treegames.cli.options.campaign import CampaignOptions, split_names
from treegames.cli.options.common import AsJson, with_option_groups
from treegames.cli.options.outputs import check_outputs, output_flag
from treegames.cli.options.problem import ProblemOptions
from treegames.cli.options.reading import ReadFlags
from treegames.core.errors import InputError
from treegames.core.files import going_on_if_unwritten

if TYPE_CHECKING:
    from treegames.compare import Campaign, Comparison
    from treegames.compare.checking import Row
    from treegames.instances import Instance

_MOST_LINES = 150  # of a table on the terminal


@with_option_groups
def compare(
    *,
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...",
            help="Data files, folders of them, and at most one campaign.toml.",
        ),
    ] = None,
    suite: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,…",
            show_default="quick, if there is no FILE",
            help="library; its selection easy, hard, open, quick, exact, hardness or "
            "hardness-ladder; library:WORD:… for another; fixed-tree, local or agm; or a folder.",
        ),
    ] = None,
    task: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="learning",
            help="What to solve on each data file: learning, fixed-tree, local or separability.",
        ),
    ] = None,
    output: Annotated[Path, output_flag("For the rows and reports.", "FOLDER")] = Path(
        "comparison"
    ),
    jobs: Annotated[int, typer.Option(min=1, help="Runs at a time; 1 is the fairest.")] = 1,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster instead.")
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Repeat stored runs that failed.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Repeat all stored runs.")] = False,
    as_json: AsJson = False,
    settings: CampaignOptions,
    problem: ProblemOptions,
    reading: ReadFlags,
) -> None:
    """Compare methods, formulations and solvers.

    Each run has its own process and hard limits, and every answer is checked. The same command
    resumes a campaign that was cut short. The exit code is 1 if an answer is wrong, or if every
    run fails.
    """
    from treegames.compare import run_campaign
    from treegames.compare.comparison import FILES, check_folder
    from treegames.parallel import open_executor

    if scheduler is not None and jobs != 1:
        raise InputError("give --jobs or --scheduler, not both: a cluster's workers set its pace")
    if output.is_dir():
        inputs = [*(files or ()), problem.candidates, *reading.files]
        check_outputs(*(output / name for name in FILES), inputs=inputs)
    campaign = settings.applied_to(_gather(files or [], split_names(suite), task, problem, reading))
    check_folder(output, campaign.tasks)
    try:
        with open_executor(jobs, scheduler) as executor:
            comparison = run_campaign(
                campaign, output, executor=executor, retry=retry, force=force, on_row=note_row
            )
    except KeyboardInterrupt:
        command = "the same command without --force" if force else "the same command"
        console.note(f"Interrupted. Finished runs are in {output}; {command} resumes.")
        raise
    if as_json:
        console.print_json(comparison.to_json())
        console.note(*comparison.improvements())
    else:
        _show(comparison)
    with going_on_if_unwritten():
        comparison.save(output)
        console.note(
            f"Wrote {output / 'report.html'}, with CSV, Markdown, LaTeX and PDF beside it."
        )
    outcomes = [row.outcome for row in comparison.rows]
    if any(one.status == "wrong" for one in outcomes) or all(one.failed for one in outcomes):
        raise typer.Exit(1)


def _gather(
    files: list[str],
    suites: list[str],
    kind: str | None,
    problem: ProblemOptions,
    reading: ReadFlags,
) -> "Campaign":
    from treegames.compare import Campaign, read_campaign, suite_tasks
    from treegames.compare.tasks.files import folder_tasks, instance_task, is_manifest
    from treegames.compare.tasks.suites import DEFAULT_SUITE

    def read(file: str) -> "Instance":
        instance = reading.read_instance(file)
        if problem == ProblemOptions():
            return instance
        return replace(instance, settings=problem.pose(instance.data).settings)

    plans = [file for file in files if file.lower().endswith(".toml")]
    data_files = [file for file in dict.fromkeys(files) if file not in plans]
    if len(plans) > 1:
        raise InputError(f"give one campaign file, not {len(plans)}")
    if not data_files and (kind or problem != ProblemOptions() or reading != ReadFlags()):
        raise InputError("--task and the options for reading and posing a problem need a data file")
    campaign = read_campaign(plans[0]) if plans else Campaign(tasks=[])
    tasks = [*campaign.tasks, *(task for suite in suites for task in suite_tasks(suite))]
    base_names = [Path(file).name for file in data_files]
    for file, name in zip(data_files, base_names, strict=True):
        if Path(file).is_dir() or is_manifest(Path(file)):
            tasks += folder_tasks(Path(file), read, kind)
        else:
            is_unique = base_names.count(name) == 1
            tasks.append(instance_task(name if is_unique else file, read(file), kind))
    return replace(campaign, tasks=tasks or suite_tasks(DEFAULT_SUITE))


def note_row(row: "Row", done: int, total: int) -> None:
    """Report a finished run on standard error."""
    run, outcome = row.run, row.outcome
    took = "" if outcome.seconds is None else f" in {outcome.seconds:.3f} s"
    console.note(
        f"[{done}/{total}] {run.task.name}, {run.contender.label}, seed {run.seed}: "
        f"{row.verdict.replace('_', ' ')}{took}"
    )


def _show(comparison: "Comparison") -> None:
    for table in comparison.tables():
        if len(table.rows) > _MOST_LINES:
            console.say(f"{table.title}: {len(table.rows):,} lines, which the report has.", "")
            continue
        console.say(table.title)
        console.print_table(table.header, table.rows, table.align)
        console.say(*textwrap.wrap(table.caption, 88), "")
    console.say(*comparison.notes())
