"""Tell the layout of a table that is no publisher's, and read it.

A one-hot table has a column for each choice, and a mark under the one that was chosen. It is read
as a long form, once those columns are made one.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegames.core.arrays import Bools
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.limits import MAX_PLAYERS, check_limit
from treegames.core.text import listing
from treegames.instances.ballots.ballots import Ballots
from treegames.instances.doubt import DoubtError
from treegames.instances.labels import NO_WORDS, YES_WORDS, is_absence, key
from treegames.instances.layouts import wide
from treegames.instances.layouts.long import Roles, find_roles, read_long
from treegames.instances.layouts.people import with_name_column
from treegames.instances.options import ReadOptions
from treegames.instances.tables.table import FILE, Table, count_distinct
from treegames.instances.tables.vocabulary import are_proper_names

CHOICE = "choice"

_MARKS, _NO_MARKS = {1, "x", "true"}, {0, "false"}


def read_plain(table: Table, options: ReadOptions, notes: list[str]) -> Ballots:
    """Read a table in the layout that its options, its header or its structure show."""
    if options.layout == "rows":
        return wide.read_rows(table, options, notes)
    if len(table.header) > wide.MOST_COLUMNS:
        check_limit("players", len(table.header), MAX_PLAYERS)
    is_open = options.layout is None and not (
        options.players and all(name in table.header for name in options.players)
    )
    if ballots := _read_if_long(table, options, notes):
        return ballots
    columns = _survey(table, options)
    if is_open and (ballots := _read_if_one_hot(table, columns, options, notes)):
        return ballots
    if is_open and (options.name_column or wide.has_players_as_rows(table, columns)):
        return wide.read_rows(table, options, notes)
    return wide.read_columns(table, columns, options)


def read_stack(table: Table, options: ReadOptions, notes: list[str]) -> Ballots | None:
    """Read the rows of several files, if each row is one player's choice on one item."""
    ballots = _read_if_long(table, options, notes)
    if ballots is None and options.layout is None:
        return _read_if_one_hot(table, _survey(table, options), options, notes)
    return ballots


def _survey(table: Table, options: ReadOptions) -> list[wide.Column]:
    context = options.context_in(table.header)
    free = (at for at, name in enumerate(table.header) if name not in context)
    return list(wide.survey(table, free))


def _read_if_long(table: Table, options: ReadOptions, notes: list[str]) -> Ballots | None:
    """Read a table that has a row for each item and player."""
    if options.one_hot is not None:
        spread = table.choose(options.one_hot)
        if ballots := _read_marked(table, spread, options, notes):
            return ballots
        raise InputError(f"no column of {table.name} names the players; see --name-column")
    if options.layout not in (None, "long") or options.choice_columns:
        return None
    table, player = with_name_column(table, options)
    try:
        roles = find_roles(table, options, player)
    except DoubtError:  # each of several columns could be the choice, or all together are
        if ballots := _read_if_one_hot(table, _survey(table, options), options, notes):
            return ballots
        raise
    return read_long(table, roles, options, notes) if roles else None


def _read_if_one_hot(
    table: Table, columns: Sequence[wide.Column], options: ReadOptions, notes: list[str]
) -> Ballots | None:
    """Read a table whose rows have one mark each, under the choice that a player made."""
    if options.choice_columns or not table.is_named or not any(c.has_words for c in columns):
        return None
    spread, remarks = _find_one_hot(table, columns), list[str]()
    ballots = _read_marked(table, spread, options, remarks) if spread else None
    if ballots is None:
        return None
    names = [table.header[at] for at in spread]
    is_headed = all({*map(key, names)} & {*side} for side in (YES_WORDS, NO_WORDS))
    if not is_headed and len(ballots.items) == 1:
        if len(table) <= len(spread):  # so few rows have one mark each by chance
            return None
        readings: dict[str, Json] = {
            "these are the choices in a single vote": {"one_hot": names},
            "these are votes, and the rows are the players": {"layout": "rows"},
            "these are the players": {"layout": "columns"},
        }
        raise DoubtError(f"no row of {table.name} has two marks under {listing(names)}", readings)
    notes += remarks
    return ballots


def _read_marked(
    table: Table, spread: Sequence[int], options: ReadOptions, notes: list[str]
) -> Ballots | None:
    """Read one vote a file if a column names each row of a file, and else a long form."""
    table, player = with_name_column(_with_choice_column(table, spread, notes), options)
    choice = table.header.index(CHOICE)
    if FILE not in table.header:
        table = table.with_column(FILE, ["1"] * len(table))
    file = table.header.index(FILE)
    if options.long_columns is not None:
        options = replace(options, long_columns=[*options.long_columns, CHOICE])
    elif player is None:
        player = _find_names(table, file, may_be_ids=table.is_stack or bool(options.one_hot))
    if player is not None and _is_once_a_file(table, player, file):
        ballots = read_long(table, Roles([file], player, choice), options, notes)
        return replace(ballots, kind=f"one vote a file, with names under {table.title(player)}")
    roles = find_roles(table, options, player)
    return read_long(table, roles, options, notes) if roles else None


def _find_names(table: Table, file: int, *, may_be_ids: bool) -> int | None:
    """Among the columns that tell the rows of each file apart, the one with the fullest names."""
    full = table.find("full name", "Bezeichnung")  # the Bundestag's
    once = [at for at in range(table.header.index(CHOICE)) if _is_once_a_file(table, at, file)]
    named = [at for at in once if at == full or are_proper_names(table.column(at))]
    columns = named or (once if may_be_ids else [])
    return max(columns, key=lambda at: (at == full, len(table.values(at))), default=None)


def _is_once_a_file(table: Table, column: int, file: int) -> bool:
    cells = table.cells[:, column]
    return bool(cells.all() and count_distinct(table.cells[:, file], cells) == len(table))


def _find_one_hot(table: Table, columns: Sequence[wide.Column]) -> list[int]:
    """The run of columns that marks the most rows, and none twice; empty unless that is most."""
    series, allowed = wide.series_of(columns), _MARKS | _NO_MARKS
    flags = [c.at for c in columns if c.counts and c.counts.keys() <= allowed and c not in series]
    marks = _marks(table, flags)
    best, most = list[int](), (len(table) / 2, len(flags), len(flags))
    for start in range(len(flags)):
        marked, end = np.zeros(len(table), dtype=bool), start
        while end < len(flags) and not (marked & marks[:, end]).any():
            marked, end = marked | marks[:, end], end + 1
        merit = float(marked.sum()), int(marks[:, start:end].any(axis=0).sum()), end - start
        if end - start > 1 and merit > most:
            best, most = flags[start:end], merit
    varying = np.array(flags)[marks.any(axis=0) & ~marks.all(axis=0)]
    # Among many columns of votes, some never agree by chance.
    return best if not len(varying) or np.isin(varying, best).mean() > 0.5 else []


def _with_choice_column(table: Table, spread: Sequence[int], notes: list[str]) -> Table:
    """The table with a last column, `choice`, in place of those that it is `spread` over."""
    for at in spread:
        keys, positions = table.distinct(at)
        is_flawed = [not (v in _MARKS or v in _NO_MARKS or is_absence(v)) for v in keys]
        table.refuse(np.array(is_flawed)[positions], at, "is neither 0 nor 1")
    marks, names = _marks(table, spread), [table.header[at] for at in spread]
    if (twice := marks.sum(axis=1) > 1).any():
        raise InputError(f"{table.place(int(twice.argmax()))} marks two of {listing(names)}")
    chosen = np.where(marks.any(axis=1), np.array(names)[marks.argmax(axis=1)], "")
    notes.append(
        f"A choice is a mark under one of {listing(names)}; if one of these means an absence, "
        "name it in --missing."
    )
    rest = [at for at, name in enumerate(table.header) if at not in spread and name != CHOICE]
    return table.take_columns(rest).with_column(CHOICE, chosen.tolist())


def _marks(table: Table, columns: Sequence[int]) -> Bools:
    cells = table.cells[:, columns]
    return np.isin(cells, [cell for cell in np.unique(cells) if key(table.texts[cell]) in _MARKS])
