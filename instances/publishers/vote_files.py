"""The project unitedstates/congress writes one JSON file a vote, with the members by choice."""

from dataclasses import replace
from typing import Any

import numpy as np

from treegames.instances.ballots.ballots import NOT_SEATED, Ballots
from treegames.instances.doubt import DoubtError
from treegames.instances.layouts.long import Roles, read_long
from treegames.instances.options import ReadOptions
from treegames.instances.tables.frames import cell_text
from treegames.instances.tables.table import BLANK, Table

_OF_MEMBER = ("display_name", "id", "party", "state")
_OF_VOTE = ("vote_id", "chamber", "congress", "session", "number", "date", "category", "question")
_HEADER = ("option", *_OF_MEMBER, *_OF_VOTE)

# A Speaker is elected by name, which is neither yea nor nay.
_SIDES = dict.fromkeys(("Yea", "Aye", "Guilty"), "Yea")
_SIDES |= dict.fromkeys(("Nay", "No", "Not Guilty"), "Nay")


def parse_vote(name: str, document: Any) -> Table | None:
    """A row for each member, if the document is a vote. Other words become Yea, Nay or absence."""
    sides = document.get("votes") if isinstance(document, dict) else None
    if not (isinstance(sides, dict) and all(isinstance(own, list) for own in sides.values())):
        return None
    vote = [cell_text(({"vote_id": name} | document).get(fact)) for fact in _OF_VOTE]
    rows = []
    for side, members in sides.items():
        for member in members:
            if isinstance(member, dict):  # the Vice President's casting vote is the text "VP"
                shown, *facts = (cell_text(member.get(fact)) for fact in _OF_MEMBER)
                rows.append([_SIDES.get(side, "Not Voting"), shown or facts[0], *facts, *vote])
    table = Table.from_rows(name, sorted(rows, key=lambda row: row[1:3]) or [[""] * len(_HEADER)])
    return replace(table, header=_HEADER, unit="member")


def is_vote_files(table: Table) -> bool:
    """Whether a table comes from `parse_vote`."""
    return table.header[: len(_HEADER)] == _HEADER


def read_vote_files(table: Table, options: ReadOptions, notes: list[str]) -> Ballots:
    """Read the votes of one chamber. Whoever a vote does not list was out of office."""
    chambers = sorted(map(str, table.values(table.index("chamber"))))
    if len(chambers) > 1 and "chamber" not in options.conditions:
        readings = {f"take {one!r}": {"where": {"chamber": [one]}} for one in chambers}
        raise DoubtError(f"{table.name} holds the votes of both chambers", readings)
    roles = Roles([table.index("vote_id")], table.index("display_name"), table.index("option"))
    found = read_long(table, roles, replace(options, id_column="id"), notes)
    notes.append("Aye is read as Yea and No as Nay; Present, or a candidate's name, is an absence.")
    cells = np.where(found.cells == BLANK, NOT_SEATED, found.cells)
    return replace(found, kind="one JSON file a vote", cells=cells, noun="vote", layout=None)
