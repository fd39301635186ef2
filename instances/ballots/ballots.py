"""What every reader gives: who wrote what on each item, before any choice or filter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from treegames.core.arrays import Bools, Ints, Label
from treegames.core.errors import InputError
from treegames.instances.ballots.members import Member, distinct_names, note_merged_names
from treegames.instances.labels import name_key
from treegames.instances.options import ReadOptions
from treegames.instances.tables.table import BLANK, FILE, Table, check_cells, stack

NOT_SEATED = -2
"""In place of a cell, for a member who was not in office. This is not an absence."""

YEA_AND_NAY = {"nay": 0, "yea": 1}


@dataclass(frozen=True, eq=False)
class Ballots:
    """The content of a file, as items × members."""

    name: str  # of the file
    kind: str  # what the file is, for the report
    members: Sequence[Member]
    texts: Sequence[str]
    cells: Ints  # items × members, as positions in `texts`, or `NOT_SEATED`
    items: Table  # what is known about each item: dates, sessions, weights, features
    noun: str = "row"  # what an item is called
    codebook: Mapping[Label, Label | None] | None = None  # each code's strategy; None if absent
    id_columns: Sequence[str] = ()  # the columns of `items` by which the file names an item
    words: Mapping[str, Label] | None = None  # the publisher's word for each strategy
    companions: Sequence[str] = ()  # the base names of the lists that were read with the file
    layout: str | None = None  # how a plain table has its players, as the option `layout` says it

    def take_items(self, kept: Bools) -> Self:
        return replace(self, cells=self.cells[kept], items=self.items.take(kept))

    def take_members(self, kept: Sequence[int] | Ints) -> Self:
        """Some members, in the order given."""
        members = [self.members[at] for at in kept]
        return replace(self, members=members, cells=self.cells[:, np.asarray(kept, dtype=int)])


def join(name: str, parts: Sequence[Ballots], options: ReadOptions, notes: list[str]) -> Ballots:
    """Several files' items, in order. Members are matched by their ids, or else by name."""
    first = parts[0]
    members: list[Member] = []
    positions: dict[object, int] = {}
    placed: list[list[int]] = []
    for part in parts:
        if (part.kind, part.codebook) != (first.kind, first.codebook):
            raise InputError(f"{first.name} reads as {first.kind}, but {part.name} as {part.kind}")
        placed.append([])
        for member, own in zip(part.members, distinct_names(part.members), strict=True):
            known_as = member.aliases or [own if options.exact_names else name_key(own)]
            at = next((positions[one] for one in known_as if one in positions), len(members))
            if at in placed[-1]:
                raise InputError(f"{part.name} has two players named {own!r}; see --exact-names")
            positions |= dict.fromkeys(known_as, at)
            members[at : at + 1] = [member]
            placed[-1].append(at)
        earlier = {at for own in placed[:-1] for at in own}
        if earlier and all(members[at].set_aside for at in earlier.intersection(placed[-1])):
            raise InputError(f"{part.name} has no player in common with the files before it")
    if not options.exact_names:
        note_merged_names(dict.fromkeys(m.name for part in parts for m in part.members), notes)

    items = stack(name, [part.items for part in parts], [part.name for part in parts])
    check_cells(name, len(items) * len(members))
    texts = {"": BLANK}
    cells = np.full((len(items), len(members)), NOT_SEATED, dtype=np.int32)
    start = 0
    for part, columns in zip(parts, placed, strict=True):
        moved = [texts.setdefault(text, len(texts)) for text in part.texts]
        end = start + len(part.cells)
        cells[start:end, columns] = np.array([*moved, NOT_SEATED, NOT_SEATED])[part.cells]
        start = end
    ids = first.id_columns if first.codebook or not first.id_columns else [FILE, *first.id_columns]
    lists = [file for part in parts for file in part.companions]
    whole = replace(first, name=name, members=members, texts=list(texts), cells=cells, items=items)
    return replace(whole, id_columns=ids, companions=lists)
