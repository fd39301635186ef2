"""Roll calls from Voteview (Lewis et al.): its CSV, `.ord` and Stata files."""

import re
import zipfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

import numpy as np

from treegames.core.arrays import Bools, Ints, Label
from treegames.core.errors import InputError
from treegames.instances.ballots.ballots import NOT_SEATED, YEA_AND_NAY, Ballots
from treegames.instances.ballots.filters import dates, has_value
from treegames.instances.labels import is_absence, key
from treegames.instances.layouts.long import NO_ROW, check_repeats, pivot
from treegames.instances.options import ReadOptions
from treegames.instances.publishers.congress import (
    NOT_A_MEMBER,
    OrdFile,
    Seat,
    join_party_switchers,
)
from treegames.instances.tables.formats import read_table
from treegames.instances.tables.table import Table

CODEBOOK: dict[Label, Label | None] = {
    **dict.fromkeys((1, 2, 3), 1),  # yea: cast, paired or announced
    **dict.fromkeys((4, 5, 6), 0),  # nay: announced, paired or cast
    **dict.fromkeys((7, 8, 9), None),  # present, or not voting
}
_MEANING = "Yea is 1 and nay 0, also if paired or announced; the other codes are absences."
_ROLLS_A_CONGRESS = 100_000  # more than there are, so that one number can name a roll call
_FIRST_YEARLY_SESSIONS = 77  # since this Congress, a session has begun each January


@dataclass(frozen=True)
class _Scope:
    """A file of votes being read. What it covers, and where it is, lead to its companions."""

    name: str
    path: Path | None
    chamber: str
    congresses: Ints
    options: ReadOptions
    notes: list[str]
    companions: list[str] = field(default_factory=list)

    def companion(self, kind: str, given: str | None) -> Table | None:
        """The rows about this scope in the file of members or of roll calls, if there is one."""
        path, member = (Path(given), None) if given else self._find(kind)
        if path is None:
            return None
        if given and self.path is not None and not path.exists():
            path = self.path.parent / given  # a result stores only the base name
        if given and not path.exists():
            raise InputError(f"cannot find {given}; give its path with --{kind}-file")
        self.companions.append(path.name)
        table = read_table(path, self.notes, member=member)
        inside = np.isin(table.whole_numbers(table.index("congress")), self.congresses)
        inside &= has_value(table, table.index("chamber"), [self.chamber, "president"])
        if not inside.any():
            raise InputError(f"{table.name} is about another Congress or chamber than {self.name}")
        return table.take(inside)

    def _find(self, kind: str) -> tuple[Path | None, str | None]:
        """The list in the same zip archive as the votes, or else beside them."""
        if self.path is None:
            return None, None
        numbers = [f"{self.congresses[0]:03}"] if len(self.congresses) == 1 else []
        stems = [f"{c}{n}" for n in [*numbers, "all"] for c in (self.chamber[0].upper(), "HS")]
        names = [f"{stem}_{kind}.csv{packing}" for stem in stems for packing in ("", ".gz")]
        if self.path.is_file() and zipfile.is_zipfile(self.path):
            with zipfile.ZipFile(self.path) as archive:
                packed = {PurePosixPath(entry).name: entry for entry in archive.namelist()}
            for name in filter(packed.__contains__, [*names, f"{kind}.csv"]):
                return self.path, packed[name]
        beside = (self.path.with_name(name) for name in [_renamed(self.path, kind), *names])
        return next((path for path in beside if path != self.path and path.is_file()), None), None


def _renamed(votes: Path, kind: str) -> str:
    return re.sub(r"votes(?!.*votes)", kind, votes.name)


def is_companion(path: Path, votes: Path) -> bool:
    """Whether a file is where the lists that go with a file of `votes` are looked for."""
    is_usual = re.fullmatch(r"(H|S|HS)(\d+|all)_(members|rollcalls)\.csv(\.gz)?", path.name)
    is_renamed = path.name in (_renamed(votes, "members"), _renamed(votes, "rollcalls"))
    return path.resolve().parent == votes.parent.resolve() and bool(is_usual or is_renamed)


def is_voteview(table: Table) -> bool:
    """Whether a table is Voteview's file of votes. Its two companions are refused."""

    def has(*columns: str) -> bool:
        return all(table.find(column) is not None for column in ("congress", "chamber", *columns))

    if has("rollnumber", "icpsr", "cast_code"):
        return True
    if has("icpsr", "bioname", "party_code") or has("rollnumber", "yea_count", "nominate_mid_1"):
        raise InputError(
            f"{table.name} is Voteview's list of members or of roll calls; pass the file of "
            "votes, such as S110_votes.csv, and keep this one beside it"
        )
    return False


def read_ord(
    name: str, parsed: OrdFile, path: Path | None, options: ReadOptions, notes: list[str]
) -> Ballots:
    """Read a matrix of casts, with full names and dates from the CSV files if they are at hand."""
    chamber = "house" if any(seat.district for seat in parsed.seats) else "senate"
    own = Table.from_rows(name, [[str(parsed.congress), chamber]])
    _select_scope(replace(own, header=("congress", "chamber")), options)
    scope = _Scope(name, path, chamber, np.array([parsed.congress]), options, notes)
    listed = _listed_seats(scope)
    known = ((seat, listed.get(seat.icpsr, seat)) for seat in parsed.seats)
    seats = [replace(seat, full_name=same.full_name, person=same.person) for seat, same in known]
    rolls = parsed.congress * _ROLLS_A_CONGRESS + parsed.rolls
    return _ballots(scope, seats, parsed.casts.copy(), rolls)


def read_votes(table: Table, path: Path | None, options: ReadOptions, notes: list[str]) -> Ballots:
    """Read the CSV file of votes, with the members in the order of the file that lists them."""
    if not (inside := _select_scope(table, options)).all():
        table = table.take(inside)
        notes.append(f"Kept {len(table):,} of {len(inside):,} lines, by Congress and chamber.")
    is_known = has_value(table, table.index("chamber"), ["house", "senate", "president"])
    table.refuse(~is_known, table.index("chamber"), "is no chamber")
    chambers = table.values(table.index("chamber"))
    if len(chambers - {"president"}) > 1:
        raise InputError(f"{table.name} holds both chambers; pass --chamber house or senate")
    columns = list(map(table.index, ("congress", "rollnumber", "icpsr", "cast_code")))
    congress, roll, icpsr, cast = map(table.whole_numbers, columns)
    table.refuse((cast < 0) | (cast > 9), columns[3], "is not a cast code")
    table.refuse((roll < 0) | (roll >= _ROLLS_A_CONGRESS), columns[1], "is out of range")
    chamber = "house" if "house" in chambers else "senate"
    scope = _Scope(table.name, path, chamber, np.unique(congress), options, notes)
    rolls, item = np.unique(congress * _ROLLS_A_CONGRESS + roll, return_inverse=True)
    ids, voter = np.unique(icpsr, return_inverse=True)
    rows = pivot(table, item, voter)
    check_repeats(table, rows[item, voter], table.index("cast_code"), "drop one with --skip", notes)

    listed = _listed_seats(scope)
    if not listed and table.find("bioname") is not None:  # the user has joined the two files
        listed = _seats(table.take(np.sort(np.unique(voter, return_index=True)[1])))
    column = {number: at for at, number in enumerate(ids.tolist())}
    unlisted = [number for number in column if number not in listed]
    if unlisted:
        notes.append(
            f"{len(unlisted):,} of {len(ids):,} members are known by their ICPSR ids alone; for "
            "names and parties, put Voteview's list of members beside the votes or pass "
            "--members-file."
        )
    seats = [seat for seat in listed.values() if seat.icpsr in column]
    seats += [Seat(number, str(number), str(number)) for number in unlisted]
    casts = np.where(rows == NO_ROW, NOT_A_MEMBER, cast.astype(np.int8)[rows])
    return _ballots(scope, seats, casts[:, [column[seat.icpsr] for seat in seats]], rolls)


def _select_scope(table: Table, options: ReadOptions) -> Bools:
    inside = np.ones(len(table), dtype=bool)
    if options.congress:
        inside &= has_value(table, table.index("congress"), options.congress)
    if options.chamber:
        inside &= has_value(table, table.index("chamber"), [options.chamber])
    if not inside.any():
        raise InputError(f"{table.name} has no votes of the Congress and chamber asked for")
    return inside


def _ballots(scope: _Scope, seats: list[Seat], casts: Ints, rolls: Ints) -> Ballots:
    seats, casts = join_party_switchers(seats, casts, scope.notes)
    items = _roll_calls(scope, rolls)
    scope.notes.append(_MEANING)
    members = [seat.as_member() for seat in seats]
    cells = np.where(casts == NOT_A_MEMBER, NOT_SEATED, casts)
    kind = f"Voteview's votes of the {scope.chamber.title()}"
    ids = ["congress", "rollnumber"]
    found = Ballots(scope.name, kind, members, "0123456789", cells, items, "roll call", CODEBOOK)
    return replace(found, id_columns=ids, words=YEA_AND_NAY, companions=scope.companions)


def _listed_seats(scope: _Scope) -> dict[int, Seat]:
    table = scope.companion("members", scope.options.members_file)
    if table is None:
        return {}
    scope.notes.append(f"Names are from {table.name}.")
    return _seats(table)


def _seats(table: Table) -> dict[int, Seat]:
    def codes(name: str) -> list[int]:
        if (at := table.find(name)) is None:
            return [0] * len(table)
        return [*map(int, table.numbers(at, needed=False))]

    bioguide = table.find("bioguide_id")
    people = [""] * len(table) if bioguide is None else table.column(bioguide)
    entries = zip(
        table.whole_numbers(table.index("icpsr")).tolist(),
        table.column(table.index("bioname")),
        *map(codes, ("state_icpsr", "district_code", "party_code")),
        ("" if is_absence(key(text)) else text for text in people),
        strict=True,
    )
    return {
        icpsr: Seat(icpsr, name.partition(",")[0].upper(), name, *facts)
        for icpsr, name, *facts in entries
    }


def _roll_calls(scope: _Scope, rolls: Ints) -> Table:
    """A row for each roll call: as it is listed, or its number alone if the options allow."""
    options = scope.options
    asked = options.conditions.keys() - {"rollnumber"} or options.context_columns
    if asked or options.since or options.until:
        return _listed_roll_calls(scope, rolls)
    with suppress(InputError):  # the list is needed only for the titles
        return _listed_roll_calls(replace(scope, notes=[]), rolls)
    numbers, cells = np.unique(np.divmod(rolls, _ROLLS_A_CONGRESS), return_inverse=True)
    cells = cells.reshape(2, -1).T
    bare = Table.from_cells(scope.name, map(str, numbers), cells, ["congress", "rollnumber"])
    return replace(bare, unit="roll call")


def _listed_roll_calls(scope: _Scope, rolls: Ints) -> Table:
    table = scope.companion("rollcalls", scope.options.rollcalls_file)
    if table is None:
        raise InputError(
            f"{scope.name} has no sessions or dates; put Voteview's list of roll calls beside it "
            "or pass --rollcalls-file, or choose by number with --rolls"
        )
    congress, roll = (table.whole_numbers(table.index(name)) for name in ("congress", "rollnumber"))
    row_of = {int(number): row for row, number in enumerate(congress * _ROLLS_A_CONGRESS + roll)}
    if lacking := [number for number in rolls.tolist() if number not in row_of]:
        raise InputError(f"{table.name} lacks roll call {lacking[0] % _ROLLS_A_CONGRESS}")
    scope.notes.append(f"Dates and sessions are from {table.name}.")
    table = table.take(np.array([row_of[number] for number in rolls.tolist()]))
    return _with_sessions(table, scope.notes) if scope.options.session else table


def _with_sessions(table: Table, notes: list[str]) -> Table:
    """Fill in the sessions that Voteview leaves empty, from the dates."""
    column = table.index("session")
    keys, positions = table.distinct(column)
    unknown = np.array([isinstance(value, str) for value in keys])[positions]
    if not unknown.any():
        return table
    congress = table.whole_numbers(table.index("congress"))
    too_early = unknown & (congress < _FIRST_YEARLY_SESSIONS)
    table.refuse(too_early, column, "names no session; choose by --since and --until, or --rolls")
    second_years = (1788 + 2 * congress - 1970).astype("datetime64[Y]")
    is_second = dates(table) >= second_years + np.timedelta64(2, "D")
    cells = table.cells.copy()
    cells[unknown, column] = len(table.texts) + is_second[unknown]
    notes.append("Where no session is given, the second is taken to begin on 3 January.")
    return replace(table, texts=[*table.texts, "1", "2"], cells=cells)
