"""Plain tables with one column, or one row, for each player.

A heading may say which. Failing that, items tend to be numbered and players named.

A column holds choices unless there is evidence that it holds ids, dates or other facts. Some
evidence stands alone: a name such as `date`, or values that count up. The rest needs other columns
to share a few *usual* values, from which this one departs. Where they share none, as when each
player has labels of their own, no column is judged for being different.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby

import numpy as np

from treegames.core.arrays import Label
from treegames.core.limits import MAX_PLAYERS, MAX_ROWS, check_limit
from treegames.core.text import listing
from treegames.instances.ballots.ballots import Ballots
from treegames.instances.ballots.members import Member
from treegames.instances.labels import ABSENCE_CODES, is_absence, is_date
from treegames.instances.layouts.people import describe_members, with_name_column
from treegames.instances.options import ReadOptions
from treegames.instances.tables import vocabulary as words
from treegames.instances.tables.table import Table, plain_name

OTHER_VALUES = "other values"

_FEW = 4  # choices may count up, or all differ, over this many rows by chance
_MANY = 12
_YEARS = range(1780, 2100)
MOST_COLUMNS = 4 * MAX_PLAYERS  # room for context columns beside the players
_SAMPLE = 200


@dataclass(frozen=True, eq=False)
class Column:
    """A column's position and name, and how often each value occurs, in order of appearance."""

    at: int
    name: str
    counts: dict[Label, int]
    filled: int
    is_sorted: bool
    has_words: bool

    @property
    def is_unique(self) -> bool:
        return len(self.counts) == self.filled > 1

    @property
    def is_serial(self) -> bool:
        """Whether the values count up or down in equal steps."""
        return self.is_unique and self.is_sorted and np.ptp(np.diff(list(self.counts))) == 0

    def is_mostly_outside(self, values: Collection[Label]) -> bool:
        return 2 * sum(n for value, n in self.counts.items() if value not in values) >= self.filled


def survey(table: Table, positions: Iterable[int]) -> Iterator[Column]:
    """Count the values of some columns, without their absences."""
    for at in positions:
        keys, found = table.distinct(at)
        tallies = zip(keys, np.bincount(found).tolist(), strict=True)
        counts = {value: count for value, count in tallies if not is_absence(value)}
        numbers = [value for value in keys if not isinstance(value, str)]
        is_sorted = sorted(numbers) in (keys, keys[::-1]) and bool((np.diff(found) >= 0).all())
        has_words = any(isinstance(value, str) for value in counts)
        yield Column(at, table.header[at], counts, sum(counts.values()), is_sorted, has_words)


def series_of(columns: Sequence[Column]) -> set[Column]:
    """The columns whose names are of one make with most others."""
    return {*compress(columns, words.in_series([column.name for column in columns]))}


def usual_values(tallies: Iterable[Iterable[Label]]) -> set[Label]:
    """The values that most columns, or most players, have; if there are two or more."""
    users = Counter(value for own in tallies for value in own)
    most = max([2, *users.values()])
    usual = {value for value, count in users.items() if 2 * count > most}
    return usual if len(usual) > 1 else set()


def _find_facts(columns: Sequence[Column], series: set[Column]) -> dict[int, str]:
    """The columns that hold no choices, with the reasons. One of a `series` may differ."""
    facts = {column.at: reason for column in columns if (reason := _by_itself(column))}
    if list(facts.values()).count("dates") == len(columns):  # the players choose when to meet
        return {}
    rest = [column for column in columns if column.at not in facts and column.counts]
    crowd = _Crowd(rest)
    facts |= {c.at: reason for c in rest if (reason := crowd.objection(c, c in series))}

    # Facts that cut a few columns off from the main run show those up as well, if they differ.
    runs = [[*run] for cut, run in groupby(columns, lambda c: c.at in facts) if not cut]
    longest, usual = max(map(len, runs), default=0), crowd.usual
    for column in (column for run in runs if 2 * len(run) <= longest for column in run):
        if usual and (own := set(column.counts)) and 2 * len(own & usual) <= len(own | usual):
            facts[column.at] = "among the metadata"
    return facts


def _by_itself(column: Column) -> str:
    if (name := plain_name(column.name)) in words.NEVER_PLAYERS or name in words.WEIGHT_NAMES:
        return "by name"
    if 2 * sum(map(is_date, column.counts)) > len(column.counts):
        return "dates"
    by_chance = _FEW * (1 if column.is_serial else 2 if column.is_sorted else 6)
    is_corner = column.at == 0 and column.counts and column.name in ("", "Unnamed: 0", "...1")
    return "an id" if is_corner or (column.is_unique and column.filled > by_chance) else ""


class _Crowd:
    """What the columns have in common, against which each is judged."""

    def __init__(self, columns: Sequence[Column]) -> None:
        likely = [column for column in columns if not words.sounds_like_a_fact(column.name)]
        choosing = [c for c in likely if len(c.counts) <= max(_FEW - 1, c.filled / 2)]
        self.usual = usual_values(column.counts for column in choosing)
        self.repeated = {value for c in likely if not c.is_unique for value in c.counts}
        self.users = Counter(value for column in columns for value in column.counts)
        conforming = sum(column.counts.keys() <= self.usual for column in likely)
        self.is_clear = conforming > max(_FEW, len(likely) / 2)

    def objection(self, column: Column, is_in_series: bool) -> str:
        """Why a column holds no choices; empty if nothing speaks against it."""
        size, own = len(column.counts), column.counts.keys()
        is_alone = column.is_mostly_outside({value for value in own if self.users[value] > 1})
        departs = bool(self.usual) and column.is_mostly_outside(self.usual)
        if column.is_unique and is_alone and size > 2 * len(self.repeated) > 2:
            return "an id"
        if words.sounds_like_a_fact(column.name) and (
            (departs and not own <= self.repeated)
            or (column.is_unique and plain_name(column.name).endswith(("id", "index")))
            or (size > 2 and column.is_sorted)
            or (is_alone and column.filled > 2 and size in (1, column.filled))
        ):
            return "an id" if column.is_unique else "by name"
        most = _FEW if is_alone and 2 * size > column.filled else _MANY
        if departs and size > max(most, 2 * len(self.usual)):
            return "an id" if column.is_unique else f"{size:,} values"
        if departs and all(value in _YEARS for value in own):
            return "years"
        is_foreign = column.is_mostly_outside({*self.usual, *ABSENCE_CODES}) and not is_in_series
        is_clear = self.is_clear and column.filled >= _MANY and not self.usual <= own
        return OTHER_VALUES if departs and is_foreign and is_clear else ""


def read_columns(table: Table, columns: Sequence[Column], options: ReadOptions) -> Ballots:
    """Read a table whose players are among these `columns`."""
    check_limit("rows", len(table), MAX_ROWS)
    reasons = {table.index(name): "selects rows" for name in options.conditions}
    if options.choice_columns is not None:
        chosen = table.choose(options.choice_columns)
        reasons |= {c.at: "not in --choice-columns" for c in columns if c.at not in chosen}
    elif options.players is None:
        declared = options.strategies if isinstance(options.strategies, dict) else {}
        unsure = [c for c in columns if c.at not in reasons and c.name not in declared]
        series = series_of(unsure) if table.is_named else {c for c in unsure if not c.has_words}
        reasons |= _find_facts(unsure, series)
    members = [Member(c.name or f"column {c.at + 1}", set_aside=reasons.get(c.at)) for c in columns]
    ids = [c.name for c in columns if c.name and reasons.get(c.at) == "an id"][:1]
    kind, cells = "a table with players as columns", table.cells[:, [c.at for c in columns]]
    found = Ballots(table.name, kind, members, table.texts, cells, table, id_columns=ids)
    return replace(found, layout="columns")


def read_rows(table: Table, options: ReadOptions, notes: list[str]) -> Ballots:
    """Read a table whose players are rows, by turning it round."""
    if len(table) > MOST_COLUMNS:
        check_limit("players", len(table), MAX_PLAYERS)
    columns = list(survey(table, range(len(table.header))))
    table, names = with_name_column(table, options)
    if names is None:
        names = table.find(*words.PLAYER_HEADINGS)
    if names is None and (label := _find_row_names(table, columns)):
        names = label.at
    if options.choice_columns is not None:
        items = table.choose(options.choice_columns)
    else:
        told = filter(None, [*(options.name_column or ()), options.group_column, options.id_column])
        taken = {names, table.find(*words.GROUP_NAMES), *words.name_parts(table, names)}
        items = _find_items(table, columns, taken | {*table.choose(told, numbers_first=True)})
    facts = sorted({column.at for column in columns} - {*items, names})
    if names is not None:
        notes.append(f"The players' names are those under {table.title(names)}; see --name-column.")
    if facts:
        notes.append(f"Not choices: {listing(map(table.title, facts))}; see --choice-columns.")

    places = np.array([table.places[at] for at in items])
    turned = Table(table.name, table.texts, table.cells[:, items].T, places, unit="column")
    header = () if names is None else tuple(table.column(names))
    turned = replace(turned, header=header) if header else turned.with_positional_names()
    context = options.context_in(turned.header)
    rows = [at for at, name in enumerate(turned.header) if name not in context]
    ballots = read_columns(turned, [*survey(turned, rows)], replace(options, choice_columns=None))
    described = describe_members(table.take(np.array(rows, int)), names, facts, options, notes)
    pairs = zip(described, ballots.members, strict=True)
    members = [replace(a, name=b.name, set_aside=b.set_aside) for a, b in pairs]
    kind = "a table with players as rows"
    ballots = replace(ballots, kind=kind, members=members, noun="item", layout="rows")
    if not table.is_named:
        return ballots
    titled = turned.with_column("item", [table.header[at] for at in items])
    return replace(ballots, items=titled, id_columns=["item"])


def _find_items(table: Table, columns: Sequence[Column], taken: set[int | None]) -> list[int]:
    """The columns that hold choices, and not facts about the players such as a state or an id."""
    series = series_of(columns if table.is_named else [])
    users = Counter(value for column in columns for value in column.counts)
    if max(users.values(), default=0) > 2:  # then words that no other column has are no votes
        own = (c for c in columns if c.has_words and all(users[v] == 1 for v in c.counts))
        taken = taken | {column.at for column in own}
    facts = {*_find_facts(columns, series), *(at for at in taken if at is not None)}
    # Numbered headings set apart whatever stands beyond the nearest fact before or after them.
    span = {column.at for column in series} - taken or {-1, len(columns)}
    lead = max((at for at in facts if at < min(span)), default=-1)
    tail = min((at for at in facts if at > max(span)), default=len(columns))
    between = {c.at for c in columns if lead < c.at < tail and (c.counts or not series)} - facts
    return [column.at for column in columns if column.at in span or column.at in between]


def _find_row_names(table: Table, columns: Sequence[Column]) -> Column | None:
    """The column that tells the rows apart, a few namesakes aside. Words go before ids."""
    users = Counter(value for column in columns for value in column.counts)
    series = series_of(columns if table.is_named else [])
    titled = table.find(*words.PLAYER_HEADINGS)

    def is_label(column: Column) -> bool:
        is_own = 2 * sum(users[value] > 1 for value in column.counts) < len(column.counts)
        is_id = column.is_serial or not (column.name or column.has_words)
        is_apart = column not in series or (is_own and column.has_words and len(table) > 4)
        return is_apart and (is_own or is_id) and 5 * len(column.counts) >= 4 * len(table)

    def merit(c: Column) -> tuple[bool, bool, int]:
        return c.at == titled, words.are_proper_names(table.column(c.at)[:_SAMPLE]), len(c.counts)

    return max(filter(is_label, columns), key=merit, default=None)


def has_players_as_rows(table: Table, columns: Sequence[Column]) -> bool:
    """Whether a heading calls the rows players, or the rows are named and the columns numbered."""
    if len(table) < 2 or len(columns) < 3 or not (label := _find_row_names(table, columns)):
        return False
    facts = _find_facts(columns, series_of(columns))
    choices = [column for column in columns if column.at not in facts and column is not label]
    users = Counter(value for column in choices for value in column.counts)
    is_apart = users.keys().isdisjoint(label.counts) and users.total() > len(users)
    is_dated = "dates" in facts.values() or table.find("date") is not None
    said, is_down = players_run_down(table, label, [column.name for column in choices], is_dated)
    return bool(is_down) and (said or label.at in facts or is_apart)


def players_run_down(
    table: Table, label: Column, across: list[str], is_dated: bool
) -> tuple[bool, bool | None]:
    """Whether a heading settles it, and whether the `label` names the players; None if in doubt."""
    down = table.column(label.at)[:_SAMPLE]
    down_stem, stem = words.stem_of(down), words.stem_of(across[:_SAMPLE]) if table.is_named else ""
    is_vague = plain_name(label.name) in words.VAGUE_PLAYER_NAMES and stem is None
    heading = label.name if table.is_named and not is_vague else None
    said = {words.role_of(down_stem), words.role_of(heading)}
    if words.role_of(stem) == "players" or any(said):
        return True, "players" in said and words.role_of(stem) != "players"
    is_hinted = words.role_of(stem) == "items" or table.find(*words.GROUP_NAMES) is not None
    is_named = stem is None and words.are_proper_names(across)
    is_wide = len(table) < len(table.header)
    if down_stem is not None:  # numbers down: a count of the items, or the players' ids?
        is_count = words.counts_from_one(down) and not (down_stem and words.counts_from_one(across))
        as_rows, as_columns = False, not is_hinted and (label.is_serial or is_count or is_named)
        as_columns = as_columns or (is_dated and stem is None)
    elif stem is not None:  # words down, and numbers across
        is_matrix = stem == "v" or is_wide or (table.is_named and not label.name)
        as_rows, as_columns = is_hinted or (is_matrix and words.are_proper_names(down)), False
    else:  # words both ways
        as_rows = is_vague and (is_hinted or is_wide)
        as_columns = not is_vague and (len(table) < 3 or not words.are_proper_names(down))
    if as_columns or (is_dated and is_named):
        return False, False
    return False, (as_rows and not is_dated) or None
