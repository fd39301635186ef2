"""`treegames learn` and `demo`: from a table of joint choices to a game, with a bound."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from treegames.cli import console
from treegames.cli.commands.learning.learn_extras import LearnExtras
from treegames.cli.commands.learning.summary import say_result
from treegames.cli.options.common import (
    AsJson,
    Jobs,
    Seed,
    parse_solver_options,
    with_option_groups,
)
from treegames.cli.options.outputs import check_outputs, output_flag
from treegames.cli.options.paper import PaperOptions
from treegames.cli.options.problem import ProblemOptions
from treegames.cli.options.reading import ReadFlags
from treegames.core.errors import NoAnswerError, require_choice
from treegames.core.files import going_on_if_unwritten
from treegames.core.methods import METHODS, RELAXATIONS, taking
from treegames.core.monitor import Monitor

if TYPE_CHECKING:
    from treegames.core.problem import Problem
    from treegames.result import Details, Result

_METHODS = "; ".join(f"{name}: {method.summary}" for name, method in METHODS.items())


@dataclass(frozen=True)
class MethodOptions:
    """The method, and how far it goes."""

    method: Annotated[str, typer.Option(metavar="NAME", help=f"{_METHODS}.")] = "auto"
    solver: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            show_default="native; highs for mip",
            help=f"native, highs, gurobi or scip, for {', '.join(taking('general'))} and --tree.",
        ),
    ] = None
    tree: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fit this tree: an edge list or a result.")
    ] = None
    start: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Begin with this tree: an edge list or a result."),
    ] = None
    time_limit: Annotated[
        float | None,
        typer.Option(metavar="SECONDS", show_default="30 for auto, else none", help="For solving."),
    ] = None
    gap: Annotated[float, typer.Option(help="The relative gap that counts as optimal.")] = 1e-6
    top: Annotated[int, typer.Option(metavar="K", help="List the K best trees.")] = 1
    effort: Annotated[float, typer.Option(help="Scales the search; 0 is one quick pass.")] = 1.0
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the proof, for verify.")
    ] = None
    relaxation: Annotated[
        str,
        typer.Option(metavar="|".join(RELAXATIONS), help="The bound: quick, or much tighter."),
    ] = "auto"
    resume: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the open search here, and go on from it."),
    ] = None
    formulation: Annotated[
        str | None, typer.Option(metavar="TREE+LINK", help="mip: such as flow+big-m.")
    ] = None
    cold_start: Annotated[
        bool, typer.Option("--cold-start", help="mip: do not start from a searched tree.")
    ] = False
    solver_option: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="A general solver's own option. Repeatable."),
    ] = None

    def arguments(self) -> dict[str, Any]:
        """The keyword arguments for `treegames.learn`."""
        from treegames.instances.graphs.named_edges import read_edges

        arguments = dict(vars(self))
        arguments["warm_start"] = not arguments.pop("cold_start")
        arguments["solver_options"] = parse_solver_options(arguments.pop("solver_option") or ())
        for name in ("tree", "start"):
            arguments[name] = arguments[name] and read_edges(arguments[name])
        return arguments


def _on_given_tree(problem: "Problem", tree: list[tuple[str, str]] | None) -> "Problem":
    """The problem that resampling should repeat."""
    return replace(problem, rules=replace(problem.rules, required=tuple(tree))) if tree else problem


def _save(result: "Result", output: Path | None) -> None:
    """A neighbourhood bound's proof is most of the file, and must not cost the game."""
    if output is None:
        return
    with going_on_if_unwritten():
        try:
            result.save(output)
        except NoAnswerError as error:
            if result.multipliers is None or result.multipliers.packed is None:
                raise
            bare = replace(result.multipliers, packed=None, row_classes=())
            unproved = replace(result, checkable_bound=0.0, bound_source="branch and bound")
            replace(unproved, multipliers=bare).save(output)
            raise NoAnswerError(f"{error}; it was saved without its bound's proof") from error


@with_option_groups
def learn(
    data: Annotated[
        str, typer.Argument(metavar="DATA", help="A table or an instance; - for stdin.")
    ],
    how: MethodOptions,
    posing: ProblemOptions,
    extras: LearnExtras,
    paper: PaperOptions,
    reading: ReadFlags,
    output: Annotated[Path | None, output_flag("Save the result as JSON.")] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run subtrees, resamples and subproblems on Dask."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Learn the tree game whose equilibria the rows of DATA are."""
    from treegames.analysis.records import against_record
    from treegames.learning.methods import learn
    from treegames.parallel import open_executor
    from treegames.report.wording import warnings_about
    from treegames.selection.confidence import with_checks

    outputs = output, how.certificate, how.resume, *extras.plots.values()
    # A result may be improved in place, so the start is not among the files to protect.
    check_outputs(*outputs, inputs=[data, how.tree, posing.candidates, *reading.files])
    require_choice("method", how.method, METHODS)
    method = METHODS[how.method]
    extras.check(has_rounds="paper" in method.takes and not how.tree and paper.phase1 != "milp")
    arguments = how.arguments()
    arguments.update(paper=paper.settings(), seed=seed, jobs=jobs)
    choosing_c = posing.C == "auto"
    problem = (replace(posing, C=None) if choosing_c else posing).pose(reading.read(data))
    extras.check_size(problem.n_players)

    # Processes pay off for Algorithm 1 only on large problems, so they have to be asked for.
    spread = scheduler is not None or (method.in_processes and (jobs or 1) > 1)
    resampling = choosing_c or extras.resamples
    workers = partial(open_executor, jobs, scheduler, time_limit=how.time_limit)
    with workers() if spread or resampling else nullcontext() as executor:
        chosen: Details = {}
        if choosing_c:
            C, chosen = extras.choose_c(_on_given_tree(problem, arguments["tree"]), seed, executor)
            problem = replace(problem, C=C)
        with console.showing_progress() as show:
            result = learn(
                problem, executor=executor if spread else None, on_progress=show, **arguments
            )
        with (saving := Monitor()).catching_interrupts():  # a stop now waits for the file
            result = replace(result, details=result.details | chosen)
            try:
                if result.status != "interrupted":
                    result = with_checks(result, problem.data, seed)
            except KeyboardInterrupt:
                saving.interrupted = True
            _save(result, output)
        interrupted = saving.interrupted or result.status == "interrupted"
        if extras.resamples and not interrupted:
            repeated = _on_given_tree(problem, arguments["tree"])
            result, interrupted = extras.resample(result, repeated, seed, executor)
            _save(result, output)

    on_record = against_record(problem, result.game.tree, result.lower_bound)
    if as_json:
        console.note(*warnings_about(result), *on_record)
    else:
        say_result(result)
        for sentence in on_record:
            console.say(sentence)
    extras.draw(result)
    if as_json:
        console.print_json(result.to_json())
    if interrupted:
        raise KeyboardInterrupt


def demo(seed: Seed = 0, as_json: AsJson = False) -> None:
    """Learn a game from generated data, and prove its tree optimal."""
    from treegames.instances.synthetic import generate_synthetic
    from treegames.learning.methods import learn
    from treegames.selection.confidence import with_checks

    truth = generate_synthetic(8, 600, "random", seed, context_range=1.0)
    console.note(f"Drew {truth.data.n_rows} equilibria of a random tree game of 8 players.")
    with console.showing_progress() as show:
        result = learn(truth.data, seed=seed, on_progress=show)
    result = with_checks(result, truth.data, seed)
    if as_json:
        console.print_json(result.to_json() | {"true_edges": truth.game.edges})
        return
    say_result(result)
    found = len(set(result.edges) & set(truth.game.edges))
    console.say("", f"The tree holds {found} of the {len(truth.game.edges)} true edges.")
    console.say("Next, try your own table: treegames learn votes.csv")
