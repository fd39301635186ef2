"""`treegames export`: our formulations as MPS or LP files, for any solver."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from treegames.cli import console
from treegames.cli.options.common import AsJson, with_option_groups
from treegames.cli.options.model import ModelOptions
from treegames.cli.options.outputs import check_outputs, output_flag, output_folder
from treegames.cli.options.problem import ProblemOptions
from treegames.cli.options.reading import ReadFlags
from treegames.core.errors import InputError, require_choice
from treegames.core.files import Json


@with_option_groups
def export(
    data: Annotated[
        str | None, typer.Argument(metavar="DATA", help="A table or an instance.")
    ] = None,
    *,
    output: Annotated[Path, output_flag("MODEL.mps or MODEL.lp; for a suite, a folder.", "PATH")],
    suite: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="In place of DATA, with the optima: a suite of compare, such as library, its "
            "grade easy, or a folder.",
        ),
    ] = None,
    file_format: Annotated[
        str | None,
        typer.Option("--format", metavar="mps|lp", show_default="mps", help="For a suite."),
    ] = None,
    units: Annotated[
        str,
        typer.Option(
            metavar="paper|margin-1",
            help="The objective as learn reports it, or divided by margin², which suits solvers.",
        ),
    ] = "paper",
    blocks: Annotated[
        bool, typer.Option("--dec", help="Also write MODEL.dec, with a block for each player.")
    ] = False,
    as_json: AsJson = False,
    model: ModelOptions,
    problem: ProblemOptions,
    reading: ReadFlags,
) -> None:
    """Write a formulation as an MPS or LP file, with a map from its columns to the players."""
    from treegames.compare.contenders import PRESOLVED, SEPARABILITY_MODELS
    from treegames.core.rules import EdgeRules
    from treegames.instances import Instance, library
    from treegames.models.files.block_file import block_path, write_blocks
    from treegames.models.files.export import check_export_path, export_model
    from treegames.proofs.separability.question import Question
    from treegames.reductions.separability.milp_file import export_separability

    require_choice("units", units, ("paper", "margin-1"))
    if suite is not None:
        if data is not None or problem != ProblemOptions() or reading != ReadFlags():
            raise InputError("a suite brings its own data and settings, so give neither with it")
        summary, line = _export_suite(suite, output, file_format or "mps", model, units, blocks)
        console.answer(as_json, summary, line)
        return
    if data is None:
        raise InputError("give DATA or --suite NAME")
    if file_format is not None:
        raise InputError("--format is for a suite; one file takes its format from its name")
    model.check(blocks=blocks)
    beside, dec = check_export_path(output), block_path(output) if blocks else None
    inputs = data, model.tree, problem.candidates, *reading.files
    check_outputs(output, beside, dec, inputs=inputs)
    if model.formulation in SEPARABILITY_MODELS:
        instance = reading.read_instance(data)
        rules = EdgeRules(**problem.rules(instance.data))
        question = Question.pose(instance, problem.margin, problem.attractive or None, rules)
        names = export_separability(question, output, presolve=model.formulation == PRESOLVED)
    else:
        posed = problem.pose(reading.read(data))
        entry = library.recognise(Instance(posed.data, posed.settings))
        if entry is not None and not (model.formulation or model.tree or model.player):
            model = replace(model, formulation=entry.formulation)
        names = export_model(model.build(posed), output, units=units)

    what = f"{names.model.replace('_', '-')} model {names.formulation or ''}".strip()
    lines = [
        f"Wrote {output}: the {what}, with {len(names.columns):,} columns.",
        f"Wrote {beside}: what the columns mean.",
    ]
    if blocks:
        lines.append(f"Wrote {write_blocks(output, names)}: the rows of each player's block.")
    if names.relaxation:
        lines.append(f"It is a relaxation, with {names.relaxation}.")
    summary = {
        "path": str(output),
        "names": str(beside),
        "dec": dec and str(dec),
        "model": names.model,
        "formulation": names.formulation,
        "relaxation": names.relaxation,
        "objective_unit": names.objective_unit,
        "columns": len(names.columns),
    }
    console.answer(as_json, summary, *lines)


def _export_suite(
    name: str, folder: Path, suffix: str, model: ModelOptions, units: str, blocks: bool
) -> tuple[Json, str]:
    from treegames.compare.tasks.suite_files import OPTIMA_FILE, SuiteWriter
    from treegames.compare.tasks.suites import suite_tasks

    require_choice("format", suffix, ("mps", "lp"))
    if model != ModelOptions(formulation=model.formulation):
        raise InputError("of the options that pick a model, a suite takes only --formulation")
    if blocks and suffix != "mps":
        raise InputError("a .dec file goes beside an MPS file")
    tasks = suite_tasks(name)
    with output_folder(folder, OPTIMA_FILE):
        files = SuiteWriter(folder, f".{suffix}", model.formulation, units, blocks).write(
            tasks,
            lambda file: console.note(f"{file.path}{' (a relaxation)' if file.relaxation else ''}"),
        )
    models = [vars(file) | {"path": str(file.path)} for file in files]
    summary = {"suite": name, "optima": str(folder / OPTIMA_FILE), "models": models}
    return summary, f"Wrote {len(models)} models, and their optima to {summary['optima']}."
