"""Which columns of a table are players, and which are ids, dates or other facts about a row."""

import re
import statistics
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from treegames.core.arrays import Label
from treegames.instances.labels import is_absence, words
from treegames.instances.table import Table, plain_name

ITEM_NAMES = (
    "item rollnumber rollcall roll rc case bill motion question round vote ballot issue proposal "
    "resolution amendment division decision docket folio observation obs trial period game match "
    "profile sample record row index id"
).split()
PLAYER_NAMES = (
    "player member legislator justice judge senator representative councillor councilor deputy "
    "delegate mp mep voter agent actor participant respondent subject person country name"
).split()
GROUP_NAMES = "party group faction caucus bloc coalition class".split()

_NEVER_PLAYERS = frozenset(
    "date datetime timestamp year yr quarter qtr semester sem term session congress chamber result "
    "outcome passed pass adopted unanimous weight weights count freq frequency total yeas nays ayes "
    "noes tally note notes comment comments remarks description desc title topic category url "
    "rollnumber rollcall".split()
)
_METADATA_UNLESS_ALIKE = frozenset(  # these are also names: Justice Day, Senator Case
    [*ITEM_NAMES, *GROUP_NAMES]
    + "month mo day dy week time type kind state district region name label source status subject "
    "code key no nr num number # margin sponsor author committee area yes yea nay".split()
)
_ID_ENDINGS = frozenset("id ids no nr num number # code key name type date year count".split())
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?\b|\d\d?:\d\d|(19|20)\d\d[01]\d[0-3]\d$"
    r"|(\d\d?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[- ]\d"
)

MANY_VALUES = 12
"""A column with more values than this is a player only among others that have many."""

_CLEAR_MAJORITY = 8  # so many columns that share their values make a lone different one metadata
_PROSE_LENGTH = 30


@dataclass(frozen=True)
class _Column:
    name: str
    values: set[Label]
    filled: int
    is_serial: bool

    @property
    def is_unique(self) -> bool:
        return len(self.values) == self.filled

    @property
    def is_varied(self) -> bool:
        return len(self.values) > max(2, self.filled / 2)


def is_date(value: Label) -> bool:
    """Whether a key is written like a date or a time."""
    return bool(_DATE.match(str(value)))


def find_metadata(table: Table, candidates: Collection[int]) -> dict[int, str]:
    """The columns among the `candidates` that are not players, each with the reason."""
    columns = {at: _summarise(table, at) for at in candidates}
    reasons = {
        at: reason for at, column in columns.items() if (reason := _by_itself(column, at == 0))
    }
    rest = {at: column for at, column in columns.items() if at not in reasons and column.values}
    plain = [c for c in rest.values() if not (c.is_varied or _sounds_like_metadata(c.name))]
    usage = Counter(value for column in plain for value in column.values)
    typical = statistics.median_low(len(column.values) for column in plain) if plain else 0
    sharing = sum(any(usage[value] > 1 for value in column.values) for column in plain)
    crowd = _Crowd(usage, {id(column) for column in plain}, typical, sharing, len(rest))
    for at, column in rest.items():
        if reason := _beside_others(column, crowd, at == 0):
            reasons[at] = reason
    return reasons | _beyond_metadata(
        {at: c for at, c in rest.items() if at not in reasons}, reasons
    )


def _summarise(table: Table, at: int) -> _Column:
    keys, positions = table.distinct(at)
    counts = np.bincount(positions).tolist()
    values = {
        value: count for value, count in zip(keys, counts, strict=True) if not is_absence(value)
    }
    start = keys[0]
    is_serial = isinstance(start, int) and keys == list(range(start, start + len(table)))
    return _Column(table.header[at], set(values), sum(values.values()), is_serial)


def _is_nameless(name: str) -> bool:
    return not name or bool(re.fullmatch(r"Unnamed: \d+|\.\.\.\d+", name))


def _sounds_like_metadata(name: str) -> bool:
    parts = words(name)
    ends_so = len(parts) > 1 and (parts[-1] in _ID_ENDINGS or parts[-1] in _NEVER_PLAYERS)
    return ends_so or plain_name(name) in _METADATA_UNLESS_ALIKE or _is_nameless(name)


def _by_itself(column: _Column, is_first: bool) -> str | None:
    if plain_name(column.name) in _NEVER_PLAYERS:
        return "by name"
    if is_first and _is_nameless(column.name):
        return "an id"
    if 2 * sum(map(is_date, column.values)) > len(column.values):
        return "dates"
    if column.is_unique and len(column.values) > 2 * MANY_VALUES:
        return "an id"
    return None


@dataclass(frozen=True)
class _Crowd:
    """The columns that are plainly players: how many use each value, and how many share any."""

    usage: Counter[Label]
    members: set[int]
    typical_values: int
    sharing: int
    candidates: int

    def foreign(self, column: _Column) -> int:
        """How many of a column's values no other member of the crowd has."""
        own = id(column) in self.members
        return sum(self.usage[value] <= own for value in column.values)


def _beside_others(column: _Column, crowd: _Crowd, is_first: bool) -> str | None:
    size, foreign = len(column.values), crowd.foreign(column)
    is_disjoint, is_label = foreign == size, column.is_unique and size > 1
    if _sounds_like_metadata(column.name):
        if is_label and (foreign or column.is_serial):
            return "an id"
        if foreign and (crowd.sharing or column.is_varied or words(column.name)[-1:] == ["id"]):
            return "by name"
    if not crowd.members:
        return "an id" if column.is_serial and size > 4 else None
    if is_label and foreign >= 2 and size > crowd.typical_values:
        among_many = crowd.sharing and (column.is_serial or (is_first and is_disjoint) or size > 4)
        if among_many or size > max(7, 2 * crowd.typical_values):
            return "an id"
    if size > max(MANY_VALUES, 4 * crowd.typical_values) and 2 * foreign > size:
        return f"{size:,} values"
    if not (is_disjoint and crowd.sharing):
        return None
    if statistics.fmean(len(str(value)) for value in column.values) > _PROSE_LENGTH:
        return "text"
    if column.is_varied and size > 4 and any(isinstance(v, float) for v in column.values):
        return "measurements"
    if crowd.sharing >= max(_CLEAR_MAJORITY, 0.75 * crowd.candidates):
        return "other values"
    return None


def _beyond_metadata(players: Mapping[int, _Column], metadata: Collection[int]) -> dict[int, str]:
    """Columns that metadata cut off from the main run of players, and whose values differ."""
    runs: list[list[int]] = [[]]
    for at in sorted([*players, *metadata]):
        if at in players:
            runs[-1].append(at)
        else:
            runs.append([])
    main = max(runs, key=len)
    usage = Counter(value for at in main for value in players[at].values)
    usual = {value for value, count in usage.items() if count > max(1, len(main) / 2)}
    if not usual:
        return {}

    def is_alike(values: set[Label]) -> bool:
        return 2 * len(values & usual) >= len(values | usual)

    strays = (at for run in runs if 2 * len(run) <= len(main) for at in run)
    return {at: "among the metadata" for at in strays if not is_alike(players[at].values)}
