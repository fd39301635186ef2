"""Tables in long form: one row for each item and player.

A header may say which columns name the items, players and choices. Failing that, long form shows in
its keys: no player has two rows for one item, though columns of choices would clash many times by
chance.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegames.core.arrays import Ints
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.limits import MAX_PLAYERS, check_limit
from treegames.core.text import counted
from treegames.instances.ballots.ballots import Ballots
from treegames.instances.doubt import DoubtError
from treegames.instances.labels import ABSENCE_MARKS, as_label
from treegames.instances.layouts.people import describe_members, number_players, with_name_column
from treegames.instances.options import ReadOptions, join_list
from treegames.instances.tables import vocabulary as words
from treegames.instances.tables.table import (
    BLANK,
    FILE,
    Table,
    by_appearance,
    check_cells,
    combine,
    count_distinct,
    plain_name,
)

NO_ROW = -1
_MOST_READINGS = 4
_SAMPLE = 1000
_MOST_COLUMNS = 20  # the search for keys grows with the cube of this
_CLASHES = 2  # a key is no accident if chance would give more, and one for each of its columns


@dataclass(frozen=True)
class Roles:
    """The columns that name the item, and those that hold the player and the choice."""

    item: Sequence[int]
    player: int
    choice: int

    @property
    def columns(self) -> list[int]:
        """All of them, in the order of the option `long_columns`."""
        return [*self.item, self.player, self.choice]

    def reading(self, table: Table) -> tuple[str, Json]:
        """The roles in words, and as an option."""
        item = " and ".join(map(table.title, self.item))
        told = f"{table.title(self.player)} chooses {table.title(self.choice)} in each {item}"
        return told, {"long_columns": [*map(table.handle, self.columns)]}


def number_items(table: Table, columns: Sequence[int]) -> Ints:
    """For each row, the position of its item, in order of appearance."""
    codes = []
    for column in columns:
        keys, positions = table.distinct(column)
        is_blank = np.array([value in ABSENCE_MARKS for value in keys])
        table.refuse(is_blank[positions], column, "names no item")
        codes.append(positions)
    return codes[0] if len(codes) == 1 else by_appearance(combine(codes))


def pivot(table: Table, item: Ints, player: Ints) -> Ints:
    """items × players: the first row that each pair has in the table, or `NO_ROW`."""
    shape = int(item.max()) + 1, int(player.max()) + 1
    check_limit("players", shape[1], 4 * MAX_PLAYERS)  # options may yet choose among them
    check_cells(f"{table.name}, as items × players", shape[0] * shape[1])
    rows = np.full(shape, len(table), dtype=np.int32)
    np.minimum.at(rows, (item, player), np.arange(len(table), dtype=np.int32))
    rows[rows == len(table)] = NO_ROW
    return rows


def check_repeats(table: Table, first: Ints, choice: int, advice: str, notes: list[str]) -> None:
    """Refuse rows whose choice differs from that in the `first` row of their item and player."""
    _, choices = table.distinct(choice)
    if (differs := choices != choices[first]).any():
        row = int(differs.argmax())
        raise InputError(
            f"{table.place(row)} has the same item and player as {table.unit} "
            f"{table.lines[first[row]]} but another choice; {advice}"
        )
    if repeated := int((first != np.arange(len(table))).sum()):
        notes.append(f"Dropped {counted(repeated, 'row')} that only repeat an earlier one.")


def item_facts(table: Table, rows: Ints, item: Ints) -> Table:
    """One row an item, with the columns that are the same in all of its rows."""
    firsts = rows.max(axis=1)
    return table.take(firsts).take_columns(_constant_columns(table, firsts[item]))


def _constant_columns(table: Table, like: Ints) -> list[int]:
    """The columns in which each row is the same as the row that it is `like`."""
    return [at for at, cells in enumerate(table.cells.T) if (cells == cells[like]).all()]


def _doubt_repeats(table: Table, roles: Roles, first: Ints, options: ReadOptions) -> None:
    """Stop if rows have the item and the player of their `first`, but a column tells them apart."""
    repeats = np.flatnonzero(first != np.arange(len(table)))
    differing = (table.cells[repeats] != table.cells[first[repeats]]).any(axis=0)
    readings: dict[str, Json] = {}
    if differing[roles.player]:
        readings["names that are spelled differently are two players"] = {"exact_names": True}
    for at in sorted({*np.flatnonzero(differing).tolist()} - {*roles.columns}):
        if len(readings) < _MOST_READINGS and len(np.unique(table.cells[:, at])) < len(table):
            readings.update([replace(roles, item=[at, *roles.item]).reading(table)])
    if readings and options.long_columns is None:
        if not differing[roles.choice]:
            readings["the later rows only repeat the earlier"] = roles.reading(table)[1]
        raise DoubtError(
            f"{table.place(int(repeats[0]))} has the same item and player as {table.unit} "
            f"{table.lines[first[repeats[0]]]}, but another column tells the two apart",
            readings,
        )


def read_long(table: Table, roles: Roles, options: ReadOptions, notes: list[str]) -> Ballots:
    """Read a table in long form. A player who has no row for an item was absent."""
    item = number_items(table, roles.item)
    used = join_list(map(table.handle, roles.columns))
    if options.long_columns and options.name_column:  # then the player's column holds ids
        options = replace(options, id_column=options.id_column or table.handle(roles.player))
        table, names = with_name_column(table, options)
        roles = replace(roles, player=roles.player if names is None else names)
    player = number_players(table, roles.player, item, options, notes)
    rows = pivot(table, item, player)
    _doubt_repeats(table, roles, rows[item, player], options)
    advice = "see --long-columns, where several columns can name the item, and --layout"
    check_repeats(table, rows[item, player], roles.choice, advice, notes)

    # The fullest item shows the players' order best, as the first may lack some of them.
    fullest = rows[(rows != NO_ROW).sum(axis=1).argmax()]
    rows = rows[:, np.argsort(np.where(fullest == NO_ROW, len(table), fullest), kind="stable")]
    firsts = np.where(rows == NO_ROW, len(table), rows).min(axis=0)
    own = np.empty(len(firsts), dtype=np.int64)
    own[player[firsts]] = firsts
    facts = sorted({*_constant_columns(table, own[player])} - {*roles.columns})
    described = describe_members(table.take(firsts), roles.player, facts, options, notes)
    members = [replace(member, name=str(as_label(member.name))) for member in described]

    def spread(column: int) -> Ints:
        return np.where(rows == NO_ROW, BLANK, table.cells[rows, column])

    items = item_facts(table, rows, item)
    for name in options.context_in(table.header):
        if name not in items.header:
            personal = tuple(f"{name}_{member.name}" for member in members)
            cells = np.hstack([items.cells, spread(table.header.index(name))])
            items = replace(items, cells=cells, header=items.header + personal)
    kind = f"a table in long form (--long-columns {used})"
    ids = [table.header[at] for at in roles.item]
    found = Ballots(table.name, kind, members, table.texts, spread(roles.choice), items, "item")
    return replace(found, id_columns=ids, layout="long")


def find_roles(table: Table, options: ReadOptions, player: int | None = None) -> Roles | None:
    """The roles of the columns, if the table is in long form. The `player` may be known."""
    if options.long_columns is not None:
        if len(columns := table.choose(options.long_columns)) < 3:
            raise InputError("--long-columns takes the names of three columns: ITEM,PLAYER,CHOICE")
        return Roles(columns[:-2], *columns[-2:])
    if options.layout != "long" and _has_alike_columns(table):
        return None
    choice = table.find(*words.CHOICE_NAMES)
    titled = table.find(*_headings(words.PLAYER_NAMES)) if player is None else player
    found = map(table.find, _headings([*words.ITEM_NAMES, "date"]))
    item = next((at for at in found if at not in (titled, choice) and _repeats(table, at)), None)
    is_told = options.layout == "long" or (choice is not None and _repeats(table, titled))
    spare = iter(sorted({0, 1, 2} - {item, titled, choice}) if len(table.header) == 3 else [])
    item, titled, last = (next(spare, None) if at is None else at for at in (item, titled, choice))
    if is_told and item is not None and titled is not None and last is not None:
        return _widen(table, Roles([item], titled, last))
    possible, is_clear = find_by_keys(table, options, player, choice if is_told else None)
    if is_clear and len(possible) == 1:
        return _widen(table, possible[0])
    if is_told or (is_clear and possible):
        readings = dict(roles.reading(table) for roles in possible[:_MOST_READINGS])
        question = f"{table.name} seems to be in long form; see --long-columns ITEM,PLAYER,CHOICE"
        readings["the columns are the players"] = {"layout": "columns"}
        raise DoubtError(question, readings)
    return None


def _headings(names: Sequence[str]) -> list[str]:
    return [name + ending for name in names for ending in ("name", "", "id", "number", "no", "num")]


def _repeats(table: Table, column: int | None) -> bool:
    return column is not None and len(np.unique(table.cells[:, column])) < len(table)


def _has_alike_columns(table: Table) -> bool:
    """Whether most columns, and three at least, choose among the same values, as players do."""
    sample = table.take(slice(_SAMPLE))
    sets = Counter(frozenset(sample.values(at)) for at in range(len(table.header))[:_SAMPLE])
    least = max(3, sets.total() / 3)
    return any(count >= least and 2 <= len(values) < len(sample) for values, count in sets.items())


def _widen(table: Table, roles: Roles) -> Roles:
    """Add a column such as `session` to the item, where the items are numbered anew in each."""
    item, player = number_items(table, roles.item), table.distinct(roles.player)[1]
    has_repeats = count_distinct(item, player) < len(table)
    for at in sorted({*range(len(table.header))} - {*roles.columns}):
        cells, wider = table.cells[:, at], replace(roles, item=[at, *roles.item])
        if not (has_repeats or _runs(cells) == len(np.unique(cells))):
            continue
        parts = combine([item, cells])
        is_split = parts.max() > item.max() and np.bincount(parts).min() > 1
        if is_split and count_distinct(parts, player) == len(table):
            name = plain_name(table.header[at])
            if name in words.NEVER_PLAYERS or (has_repeats and name == FILE):
                return wider
            if not has_repeats and _runs(parts) == parts.max() + 1:  # each block has other players
                question = f"the items of {table.name} begin anew with each {table.title(at)}"
                raise DoubtError(question, dict([wider.reading(table), roles.reading(table)]))
    return roles


def _runs(cells: Ints) -> int:
    return 1 + int(np.count_nonzero(np.diff(cells)))


def find_by_keys(
    table: Table, options: ReadOptions, player: int | None = None, choice: int | None = None
) -> tuple[list[Roles], bool]:
    """The readings that the keys allow, and whether the table is clearly in one of them."""
    free = set(table.header) - set(options.context_in(table.header))
    codes = {at: table.distinct(at)[1] for at, name in enumerate(table.header) if name in free}
    codes = {at: own for at, own in codes.items() if 1 < own.max() + 1 < len(table)}
    if not 0 < len(codes) <= _MOST_COLUMNS:
        return [], False
    firsts = np.unique(combine(list(codes.values())), return_index=True)[1]
    if 10 * len(firsts) < 9 * len(table):  # more repeats than slips account for
        return [], False
    codes = {at: own[firsts] for at, own in codes.items()}

    def likeness(at: int) -> int:
        """How much a column is like one of players: by its role, by names, or by being no count."""
        names = list(dict.fromkeys(table.take(slice(_SAMPLE)).column(at)))
        roles = words.role_of(table.header[at]), words.role_of(words.stem_of(names))
        if any(roles):
            return 3 if "players" in roles else -1
        return 2 if words.are_proper_names(names) else int(not words.counts_from_one(names))

    found = {at: [*_readings(codes, at, choice)] for at in codes if player in (None, at)}
    likes = {at: likeness(at) for at in reversed(found) if found[at]}
    best = max(likes.values(), default=0)
    # A surname and a full name that tell the same players apart are one reading.
    distinct = {codes[at].tobytes(): found[at] for at in likes if likes[at] == best}
    readings = [roles for own in distinct.values() for roles in own][::-1]
    readings.sort(key=lambda roles: len(table.values(roles.choice)))
    # Groups and rounds are keys too, but then the other columns are the players.
    return readings, best >= 2 or len({roles.choice for roles in readings}) == 1


def _readings(codes: dict[int, Ints], player: int, choice: int | None) -> Iterator[Roles]:
    """The fewest columns in which a `player` never repeats, with each that could be the choice."""
    own, rows = codes[player], len(codes[player])
    players = int(own.max()) + 1
    others = [at for at in codes if at != choice and count_distinct(own, codes[at]) > players]

    key = sorted(others, key=lambda at: -int(codes[at].max()))
    if not key or count_distinct(own, *(codes[at] for at in key)) < rows:
        return
    for at in list(key):
        rest = [other for other in key if other != at]
        key = rest if count_distinct(own, *(codes[other] for other in rest)) == rows else key
    item = combine([codes[at] for at in key])
    sizes = np.bincount(item)
    if (sizes * (sizes - 1)).sum() / 2 / players < _CLASHES + len(key):
        return
    for at in others if choice is None else [choice]:
        varies = at in codes and count_distinct(item, codes[at]) > len(sizes)
        if choice is not None or (varies and codes[at].max() < max(players, len(sizes))):
            yield Roles(sorted(key), player, at)
