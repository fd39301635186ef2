"""The members of a file: their names and groups, and which of them are the players."""

import difflib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from treegames.core.arrays import Label
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.text import counted, listing
from treegames.instances.doubt import DoubtError
from treegames.instances.labels import key, name_key
from treegames.instances.options import ReadOptions
from treegames.instances.tables.formats import from_records, read_table
from treegames.instances.tables.table import Table, tidy
from treegames.instances.tables.vocabulary import GROUP_NAMES, PLAYER_NAMES, name_parts


@dataclass(frozen=True)
class Member:
    """Someone who could be a player."""

    name: str
    full_name: str | None = None
    group: str | None = None
    qualifiers: tuple[str, ...] = ()  # ever more exact ways to tell namesakes apart: a state, an id
    aliases: tuple[str, ...] = ()  # other names by which options may refer to the member
    set_aside: str | None = None  # why this is no player unless asked for: "an id", "the President"

    @property
    def names(self) -> list[str]:
        """The name, plain and then with each qualifier."""
        return [self.name, *(f"{self.name} ({qualifier})" for qualifier in self.qualifiers)]


def distinct_names(members: Sequence[Member]) -> list[str]:
    """Each member's shortest name that no other has, or their longest if there is none."""
    uses = Counter(name for member in members for name in member.names)
    return [
        next((name for name in member.names if uses[name] == 1), member.names[-1])
        for member in members
    ]


class Directory:
    """Finds members by name, full name or id, whatever the case."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._members = members
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._loose: dict[Label, list[int]] = defaultdict(list)
        for at, member in enumerate(members):
            self._exact[member.name].append(at)
            names = [*member.names, *member.aliases, member.full_name or member.name]
            for name in set(map(key, names)):
                self._loose[name].append(at)

    def lookup(self, name: str) -> list[int]:
        """All the members who go by a name."""
        return self._exact.get(name) or self._loose.get(key(tidy(name)), [])

    def select(self, names: Iterable[str]) -> list[int]:
        """The members meant by names, ranges such as `Ann:Eve` and patterns such as `p*`."""
        return list(dict.fromkeys(at for name in names for at in self._expand(name)))

    def _expand(self, name: str) -> Sequence[int]:
        if not self.lookup(name):
            first, colon, last = name.partition(":")
            if colon and (span := range(self._one(first), self._one(last) + 1)):
                return span
            folded, pattern = (member.name.casefold() for member in self._members), name.casefold()
            if matches := [at for at, own in enumerate(folded) if fnmatchcase(own, pattern)]:
                return matches
        return [self._one(name)]

    def _one(self, name: str) -> int:
        found = self.lookup(name)
        if len(found) == 1:
            return found[0]
        names = distinct_names(self._members)
        if found:
            raise InputError(f"{name!r} could be any of {listing(repr(names[at]) for at in found)}")
        close = difflib.get_close_matches(name.casefold(), map(str, self._loose), n=1)
        if close and (guess := self.lookup(close[0])):
            raise InputError(f"there is no player {name!r}; did you mean {names[guess[0]]!r}?")
        raise InputError(f"there is no player {name!r}; there are {listing(names)}")


def choose_members(members: Sequence[Member], options: ReadOptions, notes: list[str]) -> list[int]:
    """The positions of the members that `players`, `include`, `exclude` and `group` leave."""
    directory = Directory(members)
    included = directory.select(options.include or ())
    excluded = directory.select(options.exclude or ())
    if options.players is not None:
        chosen = list(dict.fromkeys(directory.select(options.players) + included))
        notes.append(f"Kept {counted(len(chosen), 'player')} named in --players.")
    else:
        aside = {at for at, member in enumerate(members) if member.set_aside} - set(included)
        chosen = [at for at in range(len(members)) if at not in aside]
        unasked = (members[at] for at in sorted(aside - set(excluded)))
        if reasons := [f"{member.name} ({member.set_aside})" for member in unasked]:
            notes.append(f"Not players: {listing(reasons, 15)}; --include NAME makes one a player.")
    if excluded:
        chosen = [at for at in chosen if at not in set(excluded)]
        notes.append(f"Left out {listing(members[at].name for at in excluded)}, as asked.")
    if options.group is not None:
        groups = {key(member.group): member.group for member in members if member.group}
        if unknown := [name for name in options.group if key(name) not in groups]:
            known = listing(groups.values()) or "none; attach some with --roster"
            raise InputError(f"there is no group {unknown[0]!r}; there are {known}")
        wanted = set(map(key, options.group))
        chosen = [at for at in chosen if key(members[at].group or "") in wanted]
        notes.append(f"Kept {counted(len(chosen), 'player')} in {listing(options.group)}.")
    return chosen


def note_merged_names(names: Iterable[str], notes: list[str]) -> None:
    """Say which of these distinct names are taken for one player's."""
    spellings: dict[Label, list[str]] = defaultdict(list)
    for name in names:
        spellings[name_key(name)].append(name)
    if merged := ["/".join(own) for k, own in spellings.items() if own[1:] and isinstance(k, str)]:
        notes.append(
            f"Names merged into one player: {listing(merged)}; --exact-names keeps them apart."
        )


def attach_roster(
    members: Sequence[Member], roster: str | Json, options: ReadOptions, notes: list[str]
) -> list[Member]:
    """Give members the full names and groups that a file or a mapping lists for them."""
    if isinstance(roster, str):
        asked = [options.roster_group, options.roster_player, *(options.roster_name or ())]
        expected = [*filter(None, asked), *GROUP_NAMES, "full name"]
        table = read_table(roster, notes, expected=expected)
    else:
        table = from_records("the roster", roster)
    directory = Directory(members)

    def matches(column: int) -> list[list[int]]:
        title = table.header[column]  # the Public Whip lists its player mpid8 as 8 under mpid
        return [directory.lookup(n) or directory.lookup(title + n) for n in table.column(column)]

    found = [matches(column) for column in range(len(table.header))]
    player = table.find(*(name for name in PLAYER_NAMES if name != "name"))
    if options.roster_player is not None:
        player = table.choose([options.roster_player])[0]
    elif player is None or not any(found[player]):
        player = max(range(len(found)), key=lambda column: sum(map(bool, found[column])))
    matched = {at for same in found[player] for at in same}
    if not matched:
        raise InputError(f"{table.name} names none of the players")
    name_parts, group = _find_columns(table, player, options)
    attached = list(members)
    for row, same in zip(map(table.row, range(len(table))), found[player], strict=True):
        for at in same:
            if name := " ".join(row[part] for part in name_parts).strip():
                attached[at] = replace(attached[at], full_name=name)
            if group is not None and row[group]:
                attached[at] = replace(attached[at], group=row[group])
    lacking = [m.name for at, m in enumerate(members) if at not in matched and not m.set_aside]
    remark = f", which lacks {listing(lacking)}" if lacking else ""
    notes.append(f"Names and groups are from {table.name}{remark}.")
    return attached


def as_roster(members: Sequence[Member]) -> Json:
    """The members' full names and groups, as the option `roster` takes them in place of a file."""
    named = zip(distinct_names(members), members, strict=True)
    return {name: {"full_name": m.full_name, "group": m.group} for name, m in named}


def _find_columns(table: Table, player: int, options: ReadOptions) -> tuple[list[int], int | None]:
    """The columns that make up the full name, and that of the group."""
    group, parts = table.find(*GROUP_NAMES), name_parts(table, player)
    if options.roster_name is not None:
        parts = table.choose(options.roster_name)
    if options.roster_group is not None:
        group = table.choose([options.roster_group])[0]
    if group is None and not parts:
        others = [at for at in range(len(table.header)) if at != player and table.values(at)]
        groups = [at for at in others if 1 < 2 * len(table.values(at)) <= len(table) + 1]
        names = [table.handle(at) for at in others if at not in groups and table.has_words(at)]
        naming: Json = {"roster_name": names[:2]} if names else {}
        readings = {
            f"the groups are under {table.title(at)}": naming | {"roster_group": table.handle(at)}
            for at in groups
        }
        raise DoubtError(
            f"{table.name} has no column named full_name, group or party, but "
            f"{listing(table.header)}; see --roster-name and --roster-group",
            readings | ({"it has names, and no groups": naming} if naming else {}),
        )
    return parts, group
