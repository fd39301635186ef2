"""The `treegames` command: gathers the subcommands and turns errors into one line."""

import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from typing import Annotated, TextIO, cast

import typer

from treegames import __version__
from treegames.cli import console
from treegames.cli.commands import structured
from treegames.cli.commands.games import assess, changes, influence, nash, predict, show, whatif
from treegames.cli.commands.instances import generate, library, separate
from treegames.cli.commands.learning import checker, inspect, learn, verify
from treegames.cli.commands.solvers import compare, compile, doctor, export
from treegames.cli.options.common import HeadedCommand, HeadedGroup
from treegames.core.errors import TreegamesError
from treegames.core.monitor import sigterm_as_ctrl_c

INTERRUPTED = 130

# Under each heading of the help: the commands, each with a summary that fits one line. A name
# stands for a group of subcommands.
_SECTIONS: dict[str, dict[Callable[..., None] | str, str]] = {
    "Learn a game, and check it": {
        learn.demo: "Learn a game from generated data, with a proof.",
        inspect.inspect: "Show how a file would be read.",
        learn.learn: "Learn the tree game whose equilibria the rows are.",
        verify.verify: "Check every claim of an answer against the data.",
        checker.checker: "Write a checker that needs nothing but Python.",
    },
    "Show a game": {
        show.report: "Write a page with the tree, its fit and its proof status.",
        show.plot: "Draw the tree, or how it was found.",
        show.convert: "Write it for Gambit, Gephi, Graphviz or a spreadsheet.",
    },
    "Question a game": {
        assess.assess: "Score it on held-out rows, beside simpler models.",
        whatif.whatif: "Replay a vote with some members held.",
        influence.influence: "Find the fewest players who pin an outcome down.",
        changes.changes: "Test whether two trees differ by more than chance.",
        nash.equilibria: "Count, list, sample or test its pure Nash equilibria.",
        nash.sample: "Run best-response dynamics.",
        predict.predict: "Fill in missing actions.",
    },
    "Compare solvers": {
        compare.compare: "Race methods, formulations and solvers, and check them.",
        library.library: "List the benchmark instances, or write one.",
        export.export: "Write a formulation as an MPS or LP file.",
    },
    "Make hard instances": {
        "generate": "Generate instances with known answers.",
        generate.reduce: "Turn a graph into an instance.",
        separate.separate: "Decide whether some game makes every row an equilibrium.",
    },
    "Predict structured labels": {
        "structured": "Label chains and trees with an AGM, a CRF or an SVM.",
    },
    "Set up": {
        doctor.doctor: "List the solvers, and try each on tiny models.",
        compile.compile: "Compile every kernel now, on all cores.",
    },
}
_SUBCOMMANDS: dict[str, Sequence[Callable[..., None]]] = {
    "generate": (generate.synthetic, generate.hardness),
    "structured": (structured.fit, structured.predict, structured.evaluate),
}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"treegames {__version__}")
        raise typer.Exit


def build_app() -> typer.Typer:
    class Commands(HeadedGroup):
        headings = tuple(_SECTIONS)

    app = typer.Typer(
        cls=Commands, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
    )

    @app.callback()
    def treegames(
        version: Annotated[
            bool, typer.Option("--version", callback=_show_version, help="Show the version.")
        ] = False,
    ) -> None:
        """Learn tree-structured potential games from joint choices, with proved bounds."""

    for heading, summaries in _SECTIONS.items():
        for command, summary in summaries.items():
            if not isinstance(command, str):
                app.command(cls=HeadedCommand, short_help=summary, rich_help_panel=heading)(command)
                continue
            group = typer.Typer(cls=HeadedGroup, help=summary, rich_markup_mode=None)
            app.add_typer(group, name=command, rich_help_panel=heading)
            for subcommand in _SUBCOMMANDS[command]:
                group.command(cls=HeadedCommand)(subcommand)
    return app


@cache  # building is slow, and one process may run many commands
def _commands() -> Callable[..., int | None]:
    return typer.main.get_command(build_app())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code.

    The command saves its files whatever becomes of its streams, and on SIGTERM as on Ctrl-C.
    """
    arguments = list(sys.argv[1:] if arguments is None else arguments) or ["--help"]
    output, errors = console.PatientStream(sys.stdout, 1), console.PatientStream(sys.stderr, 2)
    with (
        sigterm_as_ctrl_c(),
        redirect_stdout(cast(TextIO, output)),
        redirect_stderr(cast(TextIO, errors)),
        console.showing_notes() as notes,
    ):
        code = _run(arguments) or int(notes.showed_error)
        output.flush()
        # A reader that has left, as `head` does, has all that it wanted.
        if output.failure and not isinstance(output.failure, BrokenPipeError):
            console.note(f"error: cannot write to standard output: {output.failure.strerror}")
            code = code or 1
        errors.flush()
    return code


def _run(arguments: list[str]) -> int:
    try:
        return _commands()(arguments, prog_name="treegames", standalone_mode=False) or 0
    except TreegamesError as error:
        message, code = str(error), error.exit_code
    except typer.TyperException as error:
        message, code = error.format_message(), error.exit_code
    except OSError as error:  # such as a library's own scratch file on a full disk
        message, code = str(error), 1
    except MemoryError:
        message, code = "out of memory", 1
    except KeyboardInterrupt:
        return INTERRUPTED
    console.print_error(message, as_json="--json" in arguments)
    return code
