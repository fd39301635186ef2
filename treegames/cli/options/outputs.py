"""The option `-o`, and what a command does about its outputs before it does any work."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import typer

from treegames.core.errors import InputError, TreegamesError
from treegames.core.files import PathLike, check_writable, make_folder_for


def output_flag(help: str, metavar: str = "FILE", default: str | bool = True) -> Any:
    """The option `-o`; `default` says in words what happens without it."""
    return typer.Option("-o", "--output", metavar=metavar, help=help, show_default=default)


def check_outputs(*outputs: PathLike | None, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output.

    One file may serve as several inputs. An input may be a folder, or have lists beside it. If it
    is a result, the files that it was learned from count as inputs too.
    """
    from treegames.instances.sources import would_change

    sources, written = list(filter(None, inputs)), list(filter(None, outputs))
    places = [Path(path).resolve() for path in (*sources, *written)]
    for output in written:
        if places.count(Path(output).resolve()) > 1:
            raise InputError(f"{output} is named twice, and writing it would lose the other")
        for source in sources:
            if would_change(output, source):
                raise InputError(f"{output} would be read along with {source}; write elsewhere")
            if Path(output).is_file() and _was_learned_from(source, output):
                raise InputError(f"{source} was learned from {output}; write elsewhere")
    check_writable(*outputs)


def refuse_table(output: Path, lost: str) -> None:
    """Refuse a table's name for an instance, whose `lost` part only JSON can hold."""
    if output.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"a table cannot hold the {lost}; use -o {output.with_suffix('.json')}")


def _was_learned_from(result: PathLike, file: PathLike) -> bool:
    """Whether `result` is a saved result that names `file`, or has the checksum of its data."""
    from treegames.instances.contents import read_json
    from treegames.instances.options import FILE_OPTIONS
    from treegames.instances.rereading import read_again
    from treegames.result import RESULT_FORMAT

    if not Path(result).is_file():  # a pipe can be read only once
        return False
    with suppress(TreegamesError, OSError), Path(result).open("rb") as opened:
        if RESULT_FORMAT.name.encode() not in opened.read(200):
            return False
        with RESULT_FORMAT.decoding(read_json(result), result) as saved:
            options = saved["read_options"]
            names = [options[name] for name in FILE_OPTIONS if isinstance(options.get(name), str)]
            names += saved.get("data_files", ())
            if Path(file).name in [Path(one).name for one in names]:
                return True
            return bool(read_again(file, options, saved).data.checksum == saved["data_checksum"])
    return False


@contextmanager
def output_folder(folder: Path, file: str) -> Iterator[None]:
    """Make a folder in which `file` can be written. If the block fails, leave no empty one."""
    new = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        make_folder_for(folder / file)
        yield
    except BaseException:
        for path in new:
            with suppress(OSError):  # it holds something
                path.rmdir()
        raise
