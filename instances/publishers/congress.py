"""Members of Congress, and Poole and Rosenthal's matrices of their votes.

A matrix has one line a member, as an `.ord` file or as a table.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from treegames.core.arrays import Bools, Ints, Label
from treegames.core.errors import InputError
from treegames.core.limits import MAX_PLAYERS, check_limit
from treegames.core.text import listing
from treegames.instances.ballots.members import Member
from treegames.instances.labels import key
from treegames.instances.tables.table import Table, check_cells, check_lines

NOT_A_MEMBER, NOT_VOTING = 0, 9

_PRESIDENT_STATE = 99
_PRESIDENT_IDS = range(99869, 99950)
_PARTIES = {
    1: "Federalist",
    13: "Democratic-Republican",
    29: "Whig",
    100: "Democrat",
    200: "Republican",
    328: "Independent",
}
_STATES_FROM_CODE = {  # ICPSR numbers the states by region
    1: "CT ME MA NH RI VT",
    11: "DE NJ NY PA",
    21: "IL IN MI OH WI",
    31: "IA KS MN MO NE ND SD",
    40: "VA AL AR FL GA LA MS NC SC TX",
    51: "KY MD OK TN DC WV",
    61: "AZ CO ID MT NV NM UT WY",
    71: "CA OR WA",
    81: "AK HI",
}
_STATES = {
    code: state
    for first, states in _STATES_FROM_CODE.items()
    for code, state in enumerate(states.split(), first)
}

_FIRST_VOTE = 36
_MEMBER = re.compile(
    r"(?P<congress>[ \d]{2}\d)(?P<icpsr>[ \d]{4}\d)(?P<state>[ \d]\d)(?P<district>[ \d]{2})"
    r"[A-Za-z][^,;\t|]{6}(?P<party>[ \d]{3}\d)..(?P<name>.{11})",
    re.ASCII,
)
_COLUMNS = ("cong congress", "id idno icpsr", "state", "dist district", "party", "name", "lstate")
_VOTE = re.compile(r"[Vv][0-9]{1,5}")
_CASTS: dict[Label, int] = {code: code for code in range(10)} | {"": NOT_VOTING}
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(frozen=True)
class Seat:
    """One ICPSR id: a member, for as long as they stay in one party. 0 stands for unknown."""

    icpsr: int
    surname: str
    full_name: str
    state: int = 0
    district: int = 0
    party: int = 0
    person: str = ""  # the Biographical Directory's id, which a change of party leaves alone
    earlier_ids: tuple[int, ...] = ()

    def as_member(self) -> Member:
        """The member, who is told from namesakes by state, then district, then id."""
        state = _STATES.get(self.state)
        places = [state, f"{state}-{self.district}" if self.district else None] if state else []
        presides = self.state == _PRESIDENT_STATE if self.state else self.icpsr in _PRESIDENT_IDS
        return Member(
            self.surname or str(self.icpsr),
            self.full_name,
            _PARTIES.get(self.party, f"party {self.party}") if self.party else None,
            qualifiers=tuple(filter(None, [*places, str(self.icpsr)])),
            aliases=tuple(map(str, (self.icpsr, *self.earlier_ids))),
            set_aside="the President" if presides else None,
        )


def join_party_switchers(
    seats: Sequence[Seat], casts: Ints, notes: list[str]
) -> tuple[list[Seat], Ints]:
    """Make one member of the ids that someone had before and after a change of party.

    `casts` holds the cast codes as roll calls × seats, in order of time, and is overwritten.
    """
    joined = dict(enumerate(seats))
    holders: dict[object, list[int]] = defaultdict(list)
    switchers = []
    for at, seat in enumerate(seats):
        namesakes = holders[seat.surname, seat.state]
        twins = (t for t in namesakes[-20:] if _are_one(joined[t], seat, casts[:, [t, at]]))
        if (twin := next(twins, None)) is None:
            namesakes.append(at)
            continue
        voted = _voted(casts[:, [twin, at]])
        last_votes = np.where(voted, np.arange(len(casts))[:, np.newaxis], -1).max(axis=0)
        earlier, later = (joined[twin], seat)[:: 1 if last_votes[1] > last_votes[0] else -1]
        ids = (*later.earlier_ids, *earlier.earlier_ids, earlier.icpsr)
        joined[twin] = replace(later, earlier_ids=ids)
        takes_over = voted[:, 1] | (casts[:, twin] == NOT_A_MEMBER)
        casts[takes_over, twin] = casts[takes_over, at]
        del joined[at]
        switchers.append(seat.surname)
    if switchers:
        notes.append(
            f"Joined the records from before and after a change of party for {listing(switchers)}; "
            "the group is the later party."
        )
    return list(joined.values()), casts[:, list(joined)]


def _voted(casts: Ints) -> Bools:
    return np.asarray((casts != NOT_A_MEMBER) & (casts != NOT_VOTING))


def _are_one(one: Seat, other: Seat, casts: Ints) -> bool:
    """Whether two namesakes from one state are one person, whatever their districts."""
    if one.person and other.person:
        is_same = one.person == other.person
    else:
        is_renumbered = (one.icpsr - other.icpsr) % 10_000 == 0  # a switch changes the first digit
        has_given_name = one.full_name == other.full_name != one.surname
        is_same = is_renumbered or (has_given_name and one.party != other.party)
    return is_same and not _voted(casts).all(axis=1).any()


@dataclass(frozen=True)
class OrdFile:
    """The members of one chamber in one Congress, and the cast codes as roll calls × members."""

    congress: int
    seats: list[Seat]
    casts: Ints
    rolls: Ints


def is_ord(name: str, text: str) -> bool:
    """Whether text is in the `.ord` format, or is named so and has no delimiters."""
    lines = _LINE_END.split(text[:100_000], maxsplit=10)[:10]
    if any(_MEMBER.match(line) and line[_FIRST_VOTE:][:1].isdigit() for line in lines):
        return True
    return name.lower().endswith(".ord") and not re.search("[,;\t|]", lines[0])


def parse_ord(name: str, text: str) -> OrdFile:
    """Parse an `.ord` file. Blank lines, and lines that begin with #, are skipped."""
    check_cells(name, len(text))
    check_lines(name, text)
    seats: dict[int, Seat] = {}
    votes: dict[int, str] = {}
    congresses: set[int] = set()
    for number, line in enumerate(_LINE_END.split(text), 1):
        if not line.strip() or line.startswith("#"):
            continue
        check_limit("members", len(seats) + 1, MAX_PLAYERS)
        place = f"{name}, line {number}"
        congress, seat, votes[number] = _parse_line(line.rstrip(), place)
        congresses.add(congress)
        if len(congresses) > 1:
            raise InputError(f"{place} is from another Congress than the lines before it")
        if seat.icpsr in seats:
            raise InputError(f"{place} repeats the ICPSR id {seat.icpsr}")
        seats[seat.icpsr] = seat
    if not seats:
        raise InputError(f"{name} is empty")
    usual = Counter(map(len, votes.values())).most_common(1)[0][0]
    for number, digits in votes.items():
        if len(digits) != usual:
            raise InputError(
                f"{name} is truncated or corrupt: line {number} has {len(digits):,} votes, and "
                f"other lines have {usual:,}"
            )
    casts = np.frombuffer("".join(votes.values()).encode(), dtype=np.int8) - ord("0")
    casts = casts.reshape(len(seats), usual).T
    return OrdFile(congresses.pop(), list(seats.values()), casts, np.arange(1, usual + 1))


def _parse_line(line: str, place: str) -> tuple[int, Seat, str]:
    fields, digits = _MEMBER.match(line), line[_FIRST_VOTE:]
    if not fields or not digits:
        raise InputError(
            f"{place} is truncated, corrupt or not in the .ord format, which has a member in "
            f"{_FIRST_VOTE} characters and then one digit a vote"
        )
    if flaw := re.search("[^0-9]", digits):
        raise InputError(f"{place} is corrupt: vote {flaw.start() + 1} is {flaw[0]!r}, not a digit")
    numbers = fields.group("congress", "icpsr", "state", "district", "party")
    congress, icpsr, *codes = (int(number.replace(" ", "") or 0) for number in numbers)
    return congress, _seat(icpsr, fields["name"], *codes), digits


def _seat(icpsr: int, name: str, state: int, district: int, party: int) -> Seat:
    surname, *given = re.split(r"\s{2,}|,\s*", name.strip().upper(), maxsplit=1)
    return Seat(icpsr, surname, ", ".join(filter(None, [surname, *given])), state, district, party)


def is_matrix(table: Table) -> bool:
    """Whether a table has the columns of Voteview's Stata files."""
    return len(_columns(table)) == len(_COLUMNS) and any(map(_VOTE.fullmatch, table.header))


def _columns(table: Table) -> list[int]:
    return [at for names in _COLUMNS if (at := table.find(*names.split())) is not None]


def parse_matrix(table: Table) -> OrdFile:
    """Parse a table with the fields of an `.ord` line, and then the casts under V1, V2, …"""
    check_limit("members", len(table), MAX_PLAYERS)
    *columns, name_column, _ = _columns(table)
    congress, icpsr, *codes = (table.whole_numbers(at) for at in columns)
    table.refuse(congress != congress[0], columns[0], "is another Congress than in the rows above")
    is_first = np.isin(np.arange(len(table)), np.unique(icpsr, return_index=True)[1])
    table.refuse(~is_first, columns[1], "is also another member's id")
    names = table.column(name_column)
    seats = list(map(_seat, icpsr.tolist(), names, *(own.tolist() for own in codes)))

    numbered = {int(name[1:]): at for at, name in enumerate(table.header) if _VOTE.fullmatch(name)}
    rolls = sorted(numbered)
    votes = [numbered[roll] for roll in rolls]
    cast_of = np.array([_CASTS.get(key(text), -1) for text in table.texts], dtype=np.int8)
    casts = cast_of[table.cells[:, votes]].T
    flawed = int((casts < 0).any(axis=1).argmax())
    table.refuse(casts[flawed] < 0, votes[flawed], "is not a cast code")
    return OrdFile(int(congress[0]), seats, casts, np.array(rolls))
