"""`read`: tell what a file or an object holds, and hand it to its reader."""

import io
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from treegames.core.data.observations import Observations
from treegames.core.errors import InputError
from treegames.core.files import Json, PathLike, parse_json
from treegames.core.limits import MAX_ROWS, check_limit
from treegames.core.text import counted, listing
from treegames.instances.ballots.ballots import Ballots, join
from treegames.instances.ballots.filters import keep_first
from treegames.instances.ballots.members import Member, choose_members
from treegames.instances.ballots.selection import choose, observe
from treegames.instances.checks.labels import check_labels
from treegames.instances.checks.players import check_players
from treegames.instances.checks.rows import check_rows
from treegames.instances.contents import File, assuming, parsing, read_file, unpack
from treegames.instances.doubt import DoubtError, tried
from treegames.instances.instance_file import Instance
from treegames.instances.layouts.long import find_roles
from treegames.instances.layouts.plain import read_plain, read_stack
from treegames.instances.options import ReadOptions, documenting_options, flag
from treegames.instances.publishers.congress import is_matrix, is_ord, parse_matrix, parse_ord
from treegames.instances.publishers.court import is_court, read_court
from treegames.instances.publishers.pscl import read_rollcall
from treegames.instances.publishers.vote_files import is_vote_files, parse_vote, read_vote_files
from treegames.instances.publishers.voteview import is_voteview, read_ord, read_votes
from treegames.instances.sources import list_files, short_names
from treegames.instances.tables.delimited import parse_delimited
from treegames.instances.tables.formats import JSON_OPENING, parse_binary
from treegames.instances.tables.frames import from_memory
from treegames.instances.tables.header import split_header
from treegames.instances.tables.r_data import is_r_data, load_r_object
from treegames.instances.tables.table import Table, stack

_GRAPH_SUFFIX = re.compile(r"\.(col|hcp|g6|s6|graphml|gml|dimacs)(\.gz)?$", re.IGNORECASE)
_PEEK_CHARACTERS = 100_000
_PLAYER_OPTIONS = {"players", "exclude", "group", "first"}
_VOTEVIEW, _COURT, _PLAIN = "Voteview's files", "the Supreme Court Database", "plain tables"
_OWN_OPTIONS = {
    _VOTEVIEW: {"congress", "chamber", "members_file", "rollcalls_file"},
    _COURT: {"coding"},
    _PLAIN: {"name_column", "id_column", "group_column", "choice_columns", "one_hot"},
}


@documenting_options
def read(source: Any, **options: Any) -> Observations:
    """Read observed choices, and report in `source.notes` what was kept and dropped.

    The format is told from the content: a table (text, a workbook, Parquet, Stata or R, perhaps
    compressed), the Supreme Court Database, Voteview's votes, a pscl `rollcall`, or an instance.
    An option takes what its flag takes, or else a list, or a mapping where the flag has `=`.

    Parameters
    ----------
    source
        A file, a folder, a list of files, "-" for standard input, an open file, a DataFrame, an
        array, a list of rows, or observations.
    **options

    Raises
    ------
    InputError
        If the data are flawed. A `DoubtError` if they could be read in two ways; it names the
        options for each.

    Examples
    --------
    >>> data = read([["Ann", "Bo"], ["yea", "nay"], ["YEA", "?"], ["yea", "yea"]])
    >>> data.strategies[0], data.actions.tolist()
    (('nay', 'yea'), [[1, 0], [1, -1], [1, 1]])
    """
    return learnable(read_instance(source, **options), source)


def learnable(instance: Instance, source: Any) -> Observations:
    """The observations of an instance, unless its potentials are fixed."""
    if instance.fixed_game is not None:
        name = source if isinstance(source, str | os.PathLike) else "this instance"
        raise InputError(
            f"{name} has fixed potentials, so there are none to learn; decide it with "
            "`treegames separate`"
        )
    return instance.data


def read_instance(source: Any, **options: Any) -> Instance:
    """Like `read`, but with all that an instance file holds, fixed potentials included."""
    parsed, notes = ReadOptions.parse(options), list[str]()
    if isinstance(source, Observations | Instance):
        return _narrow(source if isinstance(source, Instance) else Instance(source), parsed, notes)
    paths = list_files(source, parsed, notes)
    files = [Path(path).name for path in paths if path != "-"]
    if isinstance(source, io.IOBase):  # streams are kept, since a question's options are tried
        content = source.read()
        source = File("the stream", content.encode() if isinstance(content, str) else content)
    elif len(paths) == 1 and not Path(paths[0]).is_file():
        source = read_file(paths[0], member=parsed.sheet, name=Path(paths.pop()).name)

    def attempt(given: Json) -> Instance:
        options, remarks = ReadOptions.parse(given), list(notes)
        found = _read_source(source, paths, options, remarks)
        if isinstance(found, Instance):
            return _narrow(found, options, remarks, files)
        ballots, choices = choose(found, options, remarks)
        # An array has its players as columns by definition.
        is_array = not (paths or isinstance(source, File) or found.items.is_named)
        told = replace(options, layout=options.layout or found.layout) if is_array else options
        if ballots.codebook is None and choices.made.any():  # a codebook leaves no doubt
            check_rows(choices, told)
            check_players(ballots, choices, told)
            check_labels(choices, told)
        return Instance(observe(ballots, choices, files, options, remarks))

    with assuming(parsed.encoding):
        try:
            return attempt(parsed.to_json())
        except DoubtError as doubt:
            raise tried(doubt, attempt, parsed.to_json()) from None


def _read_source(
    source: Any, paths: list[PathLike], options: ReadOptions, notes: list[str]
) -> Ballots | Instance:
    if len(paths) > 1:
        return _read_several(paths, options, notes)
    path = Path(paths[0]) if paths else None
    if path is not None:
        found = _parse(read_file(path, member=options.sheet, name=path.name), path, options, notes)
    elif isinstance(source, File):
        found = _parse(unpack(source, options.sheet), None, options, notes)
    else:
        found = _prepare(from_memory(source), options, notes)
    return found if isinstance(found, Instance) else _recognise(found, path, options, notes)


def _read_several(paths: list[PathLike], options: ReadOptions, notes: list[str]) -> Ballots:
    """Files that are parts of a long form are stacked. Any others are read alone, and joined."""
    names, remarks = short_names(paths), list[str]()
    name = f"{names[0]} and {counted(len(paths) - 1, 'more file')}"
    parts = [
        _parse(read_file(path, member=options.sheet, name=own), Path(path), options, remarks)
        for path, own in zip(paths, names, strict=True)
    ]
    tables = [part for part in parts if isinstance(part, Table)]
    ballots = None
    if len(tables) == len(parts) and not any(map(is_matrix, tables)):
        whole = stack(name, tables, names)
        if not is_voteview(whole):  # each file of votes has its own lists beside it
            published = _read_published(whole, None, options, remarks)
            ballots = published or read_stack(whole, options, remarks)
    if ballots is None:
        each = []
        for path, part in zip(paths, parts, strict=True):
            if isinstance(part, Instance):
                raise InputError(f"{path} is an instance, which cannot be joined with other files")
            each.append(_recognise(part, Path(path), options, remarks))
        ballots = join(name, each, options, remarks)
    notes += dict.fromkeys(remarks)
    return ballots


def _parse(
    file: File, path: Path | None, options: ReadOptions, notes: list[str]
) -> Table | Ballots | Instance:
    """A file's table under its header, or whatever else the file holds."""
    if _GRAPH_SUFFIX.search(file.name):
        raise InputError(f"{file.name} is a graph; make an instance of it with `treegames reduce`")
    if is_r_data(file):
        held = load_r_object(file, options.sheet)
        if held.holds_votes:
            _refuse_others(options, None)
            return read_rollcall(held, notes)
        with parsing(file, "R"):
            table: Table | None = held.table()
    else:
        table = parse_binary(file, options, notes)
    if table is None:
        name, text = file.name, file.text(options.encoding, notes)
        del file  # a large file's content should not outlive its table
        if JSON_OPENING.match(text) or (name.lower().endswith(".json") and text.strip()):
            document = parse_json(text, name)
            return parse_vote(name, document) or _parse_instance(name, document, notes)
        if options.layout is None and text.strip() and is_ord(name, text):
            _refuse_others(options, _VOTEVIEW)
            return read_ord(name, parse_ord(name, text), path, options, notes)
        _check_rows(name, text, options)
        table = parse_delimited(name, text, options.delimiter)
    return _prepare(table, options, notes)


def _parse_instance(name: str, document: Any, notes: list[str]) -> Instance:
    if isinstance(document, list) and document and isinstance(document[0], dict):
        raise InputError(
            f"{name} is a list of records, such as members, and holds no table of votes; pass a "
            "list of members as --roster"
        )
    notes.append(f"Read {name} as an instance.")
    return Instance.from_json(document, name)


def _check_rows(name: str, text: str, options: ReadOptions) -> None:
    """Refuse too many rows before splitting them all, unless they begin like a long form."""
    rows = text.count("\n") - 1
    if rows > MAX_ROWS:
        start = text[:_PEEK_CHARACTERS].rpartition("\n")[0]
        table = split_header(parse_delimited(name, start, options.delimiter), options, [])
        if not (is_voteview(table) or find_roles(table, options)):
            check_limit(f"rows in {name}", rows, MAX_ROWS)


def _prepare(table: Table, options: ReadOptions, notes: list[str]) -> Table:
    table = split_header(table, options, notes)
    if options.ignore_columns:
        ignored = table.choose(options.ignore_columns)
        notes.append(f"Ignored {listing(map(table.title, ignored))}, as asked.")
        table = table.take_columns([at for at in range(len(table.header)) if at not in ignored])
        if not table.header:
            raise InputError(f"--ignore-columns leaves nothing of {table.name}")
    if options.decimal:
        table = table.with_decimal("," if options.decimal == "comma" else ".")
    return table


def _recognise(
    found: Table | Ballots, path: Path | None, options: ReadOptions, notes: list[str]
) -> Ballots:
    if isinstance(found, Ballots):
        return found
    return _read_published(found, path, options, notes) or read_plain(found, options, notes)


def _read_published(
    table: Table, path: Path | None, options: ReadOptions, notes: list[str]
) -> Ballots | None:
    """Read a table in a publisher's layout, unless the options state another."""
    if options.layout is None and options.long_columns is None:
        if is_voteview(table) or is_matrix(table):
            _refuse_others(options, _VOTEVIEW)
            if is_matrix(table):
                return read_ord(table.name, parse_matrix(table), path, options, notes)
            return read_votes(table, path, options, notes)
        if is_vote_files(table):
            _refuse_others(options, None)
            return read_vote_files(table, options, notes)
        if is_court(table):
            _refuse_others(options, _COURT)
            return read_court(table, options, notes)
    _refuse_others(options, _PLAIN)
    return None


def _refuse_others(options: ReadOptions, layout: str | None) -> None:
    """Refuse an option that belongs to another layout, rather than pass over it."""
    for owner, names in _OWN_OPTIONS.items():
        if owner != layout and (given := sorted(options.to_json().keys() & names)):
            raise InputError(f"{flag(given[0])} is for {owner} only; see --where and --layout")


def _narrow(
    instance: Instance, options: ReadOptions, notes: list[str], files: Sequence[str] = ()
) -> Instance:
    """An instance with only some of its players, if the options ask for that."""
    data, given = instance.data, options.to_json()
    if misplaced := sorted(given.keys() - _PLAYER_OPTIONS - {"sheet", "encoding"}):
        raise InputError(
            f"{flag(misplaced[0])} does not apply to an instance, whose players alone can be chosen"
        )
    if not (notes or given):
        return instance
    if given.keys() & _PLAYER_OPTIONS:
        if instance.fixed_game is not None:
            raise InputError("the players of an instance with fixed potentials cannot be chosen")
        roster = data.roster
        members = list(map(Member, roster.players, roster.full_names, roster.groups))
        chosen = np.array(choose_members(members, options, notes), dtype=int)
        first = keep_first(np.ones(len(chosen), dtype=bool), options, notes)
        data = data.take_players(chosen[first].tolist())
    notes.append(f"Using {counted(data.n_rows, 'row')} of {counted(data.n_players, 'player')}.")
    files = tuple(files) or data.source.files
    source = replace(data.source, options=given, notes=tuple(notes), files=files)
    return replace(instance, data=replace(data, source=replace(source, settings=instance.settings)))
