"""The `rollcall` objects of Jackman's R package pscl, and lists of the arguments that make one."""

from dataclasses import replace

import numpy as np

from treegames.core.arrays import Label
from treegames.core.errors import InputError
from treegames.instances.ballots.ballots import NOT_SEATED, YEA_AND_NAY, Ballots
from treegames.instances.ballots.members import Member
from treegames.instances.contents import parsing
from treegames.instances.labels import key
from treegames.instances.tables.r_data import RValue
from treegames.instances.tables.table import Table
from treegames.instances.tables.vocabulary import GROUP_NAMES

_MEANINGS = {"yea": 1, "nay": 0, "missing": None}


def read_rollcall(rollcall: RValue, notes: list[str]) -> Ballots:
    """Read the votes, with parties from `legis.data` and facts about them from `vote.data`."""
    name, entries = rollcall.file.name, rollcall.entries
    with parsing(rollcall.file, "pscl"):
        matrix = entries["votes"].table()
        is_named = not matrix.header[0]
        players, votes = len(matrix), len(matrix.header) - is_named
        stated = entries["codes"].entries if "codes" in entries else {}
        codes = {word: {*map(key, own.texts())} for word, own in stated.items()}
        names = entries["legis.names"].texts() if "legis.names" in entries else []
        about, items = _facts(rollcall, "legis.data", players), _facts(rollcall, "vote.data", votes)
    if names and len(names) != players:
        raise InputError(f"{name} has {len(names):,} legis.names, but {players:,} rows of votes")
    unnamed = matrix.column(0) if is_named else [f"Legislator {i + 1}" for i in range(players)]
    members = list(map(Member, names or unnamed))
    if about:
        party, state = about.find(*GROUP_NAMES), about.find("state")
        for at, row in enumerate(map(about.row, range(players))):
            is_president = state is not None and row[state] == "USA"  # as readKH lists him
            group = None if party is None else row[party] or None
            aside = "the President" if is_president else None
            members[at] = replace(members[at], group=group, set_aside=aside)

    is_vacant = np.array([key(text) in codes.get("notInLegis", ()) for text in matrix.texts])
    cells = matrix.cells[:, is_named:].T
    cells = np.where(is_vacant[cells], NOT_SEATED, cells)
    items = items or Table(name, [""], np.zeros((votes, 0), np.int32), np.arange(votes) + 1)
    items = replace(items.with_column("item", matrix.header[is_named:]), unit="roll call")
    found = Ballots(name, "a list of votes", members, matrix.texts, cells, items, "roll call")
    found = replace(found, id_columns=["item"])
    if not codes:
        return found
    codebook: dict[Label, Label | None] = {
        code: meaning for word, meaning in _MEANINGS.items() for code in codes.get(word, ())
    }
    notes.append("By the object's own codes, yea is 1 and nay 0; its missing codes are absences.")
    return replace(found, kind="a pscl rollcall", codebook=codebook, words=YEA_AND_NAY)


def _facts(rollcall: RValue, name: str, rows: int) -> Table | None:
    if name not in rollcall.entries or not rollcall.entries[name].is_table:
        return None
    table = rollcall.entries[name].table()
    if len(table) != rows:
        raise InputError(f"{table.name} is corrupt: {name} has {len(table):,} rows, not {rows:,}")
    return table
