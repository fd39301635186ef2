"""The Supreme Court Database (Spaeth et al.), in its justice-centered files."""

import re
from collections import defaultdict

import numpy as np

from treegames.core.arrays import Bools, Ints, Label
from treegames.core.errors import InputError
from treegames.core.text import counted
from treegames.instances.ballots.ballots import NOT_SEATED, Ballots
from treegames.instances.ballots.filters import meets_conditions
from treegames.instances.ballots.members import Member
from treegames.instances.labels import key
from treegames.instances.layouts.long import NO_ROW, item_facts, number_items, pivot
from treegames.instances.options import ReadOptions
from treegames.instances.tables.table import BLANK, Table

CODEBOOK: dict[Label, Label | None] = {
    1: 1,  # with the majority
    2: 0,  # dissent
    3: 1,  # regular concurrence
    4: 1,  # special concurrence
    5: 1,  # judgment of the Court
    6: None,  # dissent from a denial or dismissal of certiorari
    7: None,  # jurisdictional dissent
    8: None,  # the Court was equally divided
    -99: None,
}

_DIRECTIONS: dict[Label, Label | None] = {1: 0, 2: 1, 3: None, -99: None}  # 2 is liberal
_WORDS = {"vote": {"dissent": 0, "majority": 1}, "direction": {"conservative": 0, "liberal": 1}}
_MEANINGS = {
    "vote": "Majority votes and concurrences are 1, dissents 0; codes 6 to 8 are absences.",
    "direction": "Liberal votes are 1, conservative ones 0; one without a direction is an absence.",
}

# The Database gives no full names or parties. The justices are listed by the party of the President
# who first appointed them. Washington had none, and counts as a Federalist; Tyler counts as a Whig.
_APPOINTED_BY = {
    "Federalist": (
        "John Jay, John Rutledge, William Cushing, James Wilson, John Blair, James Iredell, "
        "Thomas Johnson, William Paterson, Samuel Chase, Oliver Ellsworth, Bushrod Washington, "
        "Alfred Moore, John Marshall"
    ),
    "Democratic-Republican": (
        "William Johnson, Henry Brockholst Livingston, Thomas Todd, Gabriel Duvall, Joseph Story, "
        "Smith Thompson, Robert Trimble"
    ),
    "Whig": "Samuel Nelson, Benjamin R. Curtis",
    "Democrat": (
        "John McLean, Henry Baldwin, James M. Wayne, Roger B. Taney, Philip P. Barbour, "
        "John Catron, John McKinley, Peter V. Daniel, Levi Woodbury, Robert C. Grier, "
        "John A. Campbell, Nathan Clifford, Lucius Q. C. Lamar, Melville W. Fuller, "
        "Edward D. White, Rufus W. Peckham, James C. McReynolds, Louis D. Brandeis, "
        "John H. Clarke, Hugo L. Black, Stanley F. Reed, Felix Frankfurter, William O. Douglas, "
        "Frank Murphy, James F. Byrnes, Robert H. Jackson, Wiley B. Rutledge, Harold H. Burton, "
        "Fred M. Vinson, Tom C. Clark, Sherman Minton, Byron R. White, Arthur J. Goldberg, "
        "Abe Fortas, Thurgood Marshall, Ruth Bader Ginsburg, Stephen G. Breyer, Sonia Sotomayor, "
        "Elena Kagan, Ketanji Brown Jackson"
    ),
    "Republican": (
        "Noah H. Swayne, Samuel F. Miller, David Davis, Stephen J. Field, Salmon P. Chase, "
        "William Strong, Joseph P. Bradley, Ward Hunt, Morrison R. Waite, John Marshall Harlan, "
        "William B. Woods, Stanley Matthews, Horace Gray, Samuel Blatchford, David J. Brewer, "
        "Henry B. Brown, George Shiras, Howell E. Jackson, Joseph McKenna, Oliver Wendell Holmes, "
        "William R. Day, William H. Moody, Horace H. Lurton, Charles Evans Hughes, "
        "Willis Van Devanter, Joseph R. Lamar, Mahlon Pitney, William Howard Taft, "
        "George Sutherland, Pierce Butler, Edward T. Sanford, Harlan F. Stone, Owen J. Roberts, "
        "Benjamin N. Cardozo, Earl Warren, John M. Harlan, William J. Brennan, "
        "Charles E. Whittaker, Potter Stewart, Warren E. Burger, Harry A. Blackmun, "
        "Lewis F. Powell, William H. Rehnquist, John Paul Stevens, Sandra Day O'Connor, "
        "Antonin Scalia, Anthony M. Kennedy, David H. Souter, Clarence Thomas, John G. Roberts, "
        "Samuel A. Alito, Neil M. Gorsuch, Brett M. Kavanaugh, Amy Coney Barrett"
    ),
}
_IRREGULAR = {
    "John Marshall Harlan": "jharlan1",
    "John M. Harlan": "jharlan2",
    "Lucius Q. C. Lamar": "lqlamar",
    "Edward D. White": "edewhite",
    "Willis Van Devanter": "wvandevanter",
}


def is_court(table: Table) -> bool:
    """Whether a table comes from the Supreme Court Database."""
    if table.find("caseId") is None:
        return False
    if table.find("justiceName") is None and table.find("majOpinAssigner") is not None:
        raise InputError(
            f"{table.name} is a case-centered file of the Supreme Court Database, without the "
            "justices' votes; download a justice-centered one"
        )
    return None not in (table.find("justiceName"), table.find("vote"), table.find("term", "voteId"))


def read_court(table: Table, options: ReadOptions, notes: list[str]) -> Ballots:
    """Read one item a case, with the justices in order of appointment."""
    names = table.index("justiceName")
    table.refuse(table.cells[:, names] == BLANK, names, "names no justice")
    case, wanted = number_items(table, [table.index("caseId")]), meets_conditions(table, options)
    members, justice = _justices(table, wanted)

    # A case may have a row for each of its issues. Those that were asked for go first.
    order = np.argsort(~wanted, kind="stable")
    table, case, justice = table.take(order), case[order], justice[order]
    rows = pivot(table, case, justice)
    first = rows[case, justice] == np.arange(len(table))
    if further := int((wanted[order] & ~first).sum()):
        dropped = counted(further, "further row")
        notes.append(f"Kept each justice's first vote in a case, and dropped {dropped}.")
    coding = options.coding or "vote"
    codebook = CODEBOOK if coding == "vote" else _DIRECTIONS
    notes.append(_MEANINGS[coding])
    cells = np.where(rows == NO_ROW, NOT_SEATED, table.cells[rows, table.index(coding)])
    kept_rows = np.where(rows == NO_ROW, 0, first.cumsum()[rows] - 1)
    cases = item_facts(table.take(first), kept_rows, case[first])
    kind, ids = "the Supreme Court Database", [table.header[table.index("caseId")]]
    return Ballots(
        table.name, kind, members, table.texts, cells, cases, "case", codebook, ids, _WORDS[coding]
    )


def _justices(table: Table, wanted: Bools) -> tuple[list[Member], Ints]:
    """The justices, and each row's position among them. Two appointments are one justice."""
    names, ids = table.index("justiceName"), table.find("justice")
    _, spelling = table.distinct(names)
    in_use = set(spelling[wanted].tolist())
    people: dict[Label, list[tuple[int, str, Label]]] = defaultdict(list)
    for code, row in enumerate(map(table.row, np.unique(spelling, return_index=True)[1])):
        person = _identify(row[names])[0] or key(row[names])
        people[person].append((code, row[names], "" if ids is None else key(row[ids])))
    members, ranks, justice = [], [], np.empty(spelling.max() + 1, dtype=np.int64)
    for at, spells in enumerate(people.values()):
        justice[[code for code, _, _ in spells]] = at
        (_, name, number), *others = [spell for spell in spells if spell[0] in in_use] or spells
        full_name, party, surname = _identify(name)
        known_as = (str(alias) for spell in spells for alias in spell[1:] if alias)
        aliases = (surname, plain := name.rstrip("12"), *known_as)
        members.append(Member(plain if others else name, full_name, party, aliases=aliases))
        ranks.append(number if isinstance(number, int) else 0)
    order = np.argsort(ranks, kind="stable")
    return [members[at] for at in order], np.argsort(order)[justice[spelling]]


def _database_name(full_name: str) -> str:
    """Initials and surname, in lower case: "rbginsburg"."""
    *given, surname = full_name.replace("'", "").lower().split()
    return _IRREGULAR.get(full_name) or "".join(name[0] for name in given) + surname


_JUSTICES = {
    _database_name(full_name): (full_name, party)
    for party, names in _APPOINTED_BY.items()
    for full_name in names.split(", ")
}


def _identify(name: str) -> tuple[str | None, str | None, str]:
    """The full name and the party of a justice, if known, and the surname.

    The two Harlans are two people. Other names end in a digit for each of two appointments.
    """
    known = _JUSTICES.get(name.lower()) or _JUSTICES.get(name.lower().rstrip("12"))
    full_name, party = known or (None, None)
    written = full_name or re.sub(r"^[A-Z]+(?=[A-Z][a-z])", "", name)
    return full_name, party, re.split(r"(?<!Van) ", written)[-1]
