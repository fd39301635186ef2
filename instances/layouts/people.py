"""Who the rows of a table are about: names, ids and groups."""

from collections.abc import Iterable, Sequence

import numpy as np

from treegames.core.arrays import Ints
from treegames.instances.ballots.members import Member, note_merged_names
from treegames.instances.doubt import DoubtError
from treegames.instances.labels import as_label, name_key, words
from treegames.instances.options import ReadOptions
from treegames.instances.tables import vocabulary
from treegames.instances.tables.table import BLANK, Table, by_appearance, count_distinct


def with_name_column(table: Table, options: ReadOptions) -> tuple[Table, int | None]:
    """The table, and the column that `name_column` asks for. Several are joined into a new one."""
    parts = table.choose(options.name_column or (), numbers_first=True)
    if len(parts) < 2:
        return table, next(iter(parts), None)
    names = [" ".join(words) for words in zip(*map(table.column, parts), strict=True)]
    return table.with_column("+".join(table.header[at] for at in parts), names), len(table.header)


def number_players(
    table: Table, names: int, item: Ints, options: ReadOptions, notes: list[str]
) -> Ints:
    """For each row, the position of its player: by an id, or else by a name in any spelling."""
    column = names if options.id_column is None else table.choose([options.id_column])[0]
    table.refuse(table.cells[:, column] == BLANK, column, "names no player")
    if options.exact_names:
        return by_appearance(table.cells[:, column])
    keys, named = table.distinct(column)
    if options.id_column is None and (ids := _find_ids(table, names, named)) is not None:
        notes.append(f"The players are told apart by {table.title(ids)}; see --id-column.")
        return table.distinct(ids)[1]
    untitled = np.unique([str(name_key(str(name))) for name in keys], return_inverse=True)[1][named]
    is_merging = untitled.max() < named.max()
    if is_merging and count_distinct(item, untitled) < count_distinct(item, named):
        return named  # Dr Lee sits beside Lee
    note_merged_names(table.written(column), notes)
    return by_appearance(untitled)


def _find_ids(table: Table, names: int, named: Ints) -> int | None:
    """A column of ids that matches the names one to one, but for a few namesakes or new names."""
    for at, heading in enumerate(table.header if table.has_words(names) else ()):
        is_called_so = not vocabulary.ID_WORDS.isdisjoint(words(heading))
        if not table.cells[:, at].all() or (not is_called_so and table.has_words(at)):
            continue
        ids = table.distinct(at)[1]
        pairs = count_distinct(ids, named)
        if not is_called_so and pairs > ids.max() + 1:  # a seat has several holders, and an id one
            continue
        if not 0 < 3 * (2 * pairs - ids.max() - named.max() - 2) <= pairs:
            continue
        spellings: dict[int, set[str]] = {}
        for one, cell in np.unique(np.column_stack([ids, table.cells[:, names]]), axis=0).tolist():
            own = {*words(table.texts[cell])}
            spellings[one] = spellings.get(one, own) & own
        is_theirs = {*words(heading)} - {"id"} <= {*words(table.header[names])}
        if all(spellings.values()) and (is_theirs or vocabulary.role_of(heading) == "players"):
            return at
        readings = {f"{table.title(c)} does": {"id_column": table.handle(c)} for c in (at, names)}
        raise DoubtError(f"two columns of {table.name} differ on who is who; one tells", readings)
    return None


def describe_members(
    rows: Table, names: int | None, facts: Sequence[int], options: ReadOptions, notes: list[str]
) -> list[Member]:
    """A member for each of the `rows`. The `facts` give a group, and tell namesakes apart."""
    group, parts = rows.find(*vocabulary.GROUP_NAMES), vocabulary.name_parts(rows, names)
    parts = parts if {*parts} <= {*facts, names} else []
    worded = [at for at in facts if at not in parts and rows.has_words(at)]
    unique = [at for at in worded if 5 * len(rows.values(at)) >= 4 * len(rows)]
    if not parts and names is not None and not rows.has_words(names):  # names beside numbers
        parts = [at for at in unique if vocabulary.are_proper_names(rows.column(at))][:1]
    about_players = (at for at in facts if vocabulary.role_of(rows.header[at]) == "players")
    ids = [at for at in about_players if "id" in words(rows.header[at])]
    ids = ids if options.id_column is None else rows.choose([options.id_column])
    if options.group_column is not None:
        group = rows.choose([options.group_column], numbers_first=True)[0]
    elif group is None:
        shared = [at for at in worded if at not in unique and len(rows.values(at)) > 1]
        if len(shared) == 1:
            group = shared[0]
            notes.append(f"The groups are those under {rows.title(group)}; see --group-column.")

    def texts(cells: list[str], columns: Iterable[int]) -> tuple[str, ...]:
        return tuple(str(as_label(cells[at])) for at in columns if cells[at])

    return [
        Member(
            f"p{at}" if names is None else cells[names],
            " ".join(texts(cells, parts)) or None,
            None if group is None else cells[group] or None,
            texts(cells, [*facts, *ids]),
            texts(cells, ids[:1]),
        )
        for at, cells in enumerate(map(rows.row, range(len(rows))))
    ]
