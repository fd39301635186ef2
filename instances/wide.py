"""Plain tables with one column, or one row, for each player."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from treegames.core.limits import MAX_PLAYERS, check_limit
from treegames.instances.ballots import Ballots, Member
from treegames.instances.columns import (
    GROUP_NAMES,
    ITEM_NAMES,
    PLAYER_NAMES,
    find_metadata,
    is_date,
)
from treegames.instances.frames import positional_names
from treegames.instances.labels import is_absence, key, words
from treegames.instances.options import ReadOptions
from treegames.instances.table import BLANK, Table, plain_name

_MOST_COLUMNS = 4 * MAX_PLAYERS  # room for context columns beside the players
_PLAYER_STEMS = (*PLAYER_NAMES, "p")
_ITEM_STEMS = (*ITEM_NAMES, "v", "q", "r", "hr", "s")


def read_columns(table: Table, options: ReadOptions) -> Ballots:
    """Read a table whose players are columns."""
    check_limit("columns", len(table.header), _MOST_COLUMNS)
    selecting = {table.find(name) for name in options.conditions}
    candidates = [at for at, name in enumerate(table.header) if not options.is_context(name)]
    reasons = {at: "selects rows" for at in selecting}
    if options.players is None:
        judged = [
            at for at in candidates if at not in selecting and not _is_declared(table, at, options)
        ]
        reasons |= find_metadata(table, judged)
    members = [
        Member(table.header[at] or f"column {at + 1}", set_aside=reasons.get(at))
        for at in candidates
    ]
    kind = "a table with players as columns"
    return Ballots(
        kind,
        members,
        table.texts,
        table.cells[:, candidates],
        table,
        table.unit.replace("line", "row"),
    )


def _is_declared(table: Table, column: int, options: ReadOptions) -> bool:
    return isinstance(options.strategies, dict) and table.header[column] in options.strategies


def read_rows(table: Table, options: ReadOptions, notes: list[str]) -> Ballots:
    """Read a table whose players are rows, by turning it round."""
    check_limit("rows, which are read as players here", len(table), _MOST_COLUMNS)
    names = _name_column(table)
    group, full_name = table.find(*GROUP_NAMES), table.find("full name")
    about_players = {names, group, full_name} - {None}
    unnumbered = [at for at, name in enumerate(table.header) if not _is_numbered(name)]
    if unnumbered:
        sample = sorted({*unnumbered, *range(min(len(table.header), 200))} - about_players)
        about_players |= find_metadata(table, sample).keys() & set(unnumbered)
    items = [at for at in range(len(table.header)) if at not in about_players]
    if ignored := sorted(at for at in about_players - {names, group, full_name} if at is not None):
        from treegames.instances.text import listing

        notes.append(f"Not choices: the columns {listing(table.header[at] for at in ignored)}.")
    turned = replace(
        table,
        cells=table.cells[:, items].T,
        lines=np.array(items, dtype=int) + 1,
        header=positional_names(len(table)) if names is None else tuple(table.column(names)),
        widths=None,
        unit="column",
    )
    ballots = read_columns(turned, options)
    row_of = {name: row for row, name in enumerate(turned.header)}

    def fact(member: Member, column: int | None) -> str | None:
        if column is None or member.name not in row_of:
            return None
        return table.texts[table.cells[row_of[member.name], column]] or None

    members = [
        replace(member, group=fact(member, group), full_name=fact(member, full_name))
        for member in ballots.members
    ]
    return replace(ballots, kind="a table with players as rows", members=members)


def _name_column(table: Table) -> int | None:
    """The column that names the players, if they are rows."""
    suffixed = (f"{name}{suffix}" for suffix in ("name", "") for name in PLAYER_NAMES)
    named = table.find(*suffixed)
    if named is not None:
        return named
    has_blank = (table.cells[:, 0] == BLANK).any()
    labels = table.values(0)
    is_choice = len(table.header) > 1 and bool(labels & table.values(len(table.header) - 1))
    if table.header[0] and (has_blank or len(labels) < len(table) or is_choice):
        return None
    return 0


def _is_numbered(name: str) -> bool:
    return bool(re.search(r"\d", name))


def _stem(names: Sequence[str]) -> str | None:
    """What most names have before their numbers: "vote" for vote1, vote2; "" for 1, 2 or dates."""
    stems = [
        "" if is_date(key(name)) else "".join(word for word in words(name) if not word.isdigit())
        for name in names
        if _is_numbered(name)
    ]
    return max(stems, key=stems.count) if 2 * len(stems) > len(names) else None


def has_players_as_rows(table: Table, notes: list[str]) -> bool:
    """Whether the names down the table, rather than those across it, are the players'."""
    column = _name_column(table)
    if column is None or not 2 <= len(table) <= _MOST_COLUMNS or len(table.header) < 3:
        return False
    down, corner = table.column(column), plain_name(table.header[column])
    if 10 * len(set(down)) < 9 * len(down) or all(is_absence(key(name)) for name in down):
        return False
    across = [name for at, name in enumerate(table.header[:200]) if at != column]
    has_header = table.header != positional_names(len(table.header))
    down_stem, across_stem = _stem(down[:200]), _stem(across) if has_header else ""
    is_wide = len(table.header) > len(table)
    others = set().union(
        *(table.values(at) for at in range(min(len(table.header), 20)) if at != column)
    )
    if (
        corner.removesuffix("name").removesuffix("id") in PLAYER_NAMES
        and len(others) <= len(table) + 2
    ):
        if across_stem in ("", *_ITEM_STEMS):
            return True
    if across_stem in _PLAYER_STEMS or not others.isdisjoint(map(key, down)):
        return False
    if down_stem in _PLAYER_STEMS:
        return True
    if down_stem is not None:
        return False
    if across_stem is not None and has_header:
        return is_wide or not corner or (across_stem in _ITEM_STEMS and corner not in ITEM_NAMES)
    if corner and has_header and corner not in PLAYER_NAMES:
        return False
    as_rows = corner in PLAYER_NAMES or (is_wide and not has_header)
    notes.append(
        "There are names both across and down the table; if the players are its "
        f"{'columns' if as_rows else 'rows'}, pass --layout {'columns' if as_rows else 'rows'}."
    )
    return as_rows
