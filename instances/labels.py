"""What the text of one cell means: a number, a word or an absence."""

import math
import re
import unicodedata
from typing import TypeAlias

Key: TypeAlias = str | int | float
"""A label in the form that all its spellings share."""

YES_WORDS = ("yes", "yea", "aye", "y", "for", "true", "oui", "ja", "si", "sí")
NO_WORDS = ("no", "nay", "n", "against", "false", "non", "nein")

ABSENCE_MARKS = frozenset(
    {"", "?", "na", "n/a", "n.a", "#n/a", "<na>", "nan", "null", "\\n"}
    | {"#div/0!", "#value!", "#ref!", "#null!"}
)
"""These are absences in any table."""

# ruff: noqa: SIM905  as literals, these lists would take a line a word
ABSENCE_WORDS = frozenset(
    "absent, absence, missing, not voting, did not vote, didn't vote, not voted, no vote recorded, "
    "non voting, not present, excused, apologies, on leave, recused, vacant, not a member, "
    "not in office, did not participate, presiding, absente, excusé, excusée, non votant, "
    "n'a pas voté, préside, abwesend, entschuldigt, nicht abgegeben, nichtabgegeben, "
    "nicht teilgenommen, ausente, no vota, no votó, não votou, assente, non votante, afwezig, "
    "frånvarande, fraværende, poissa, nieobecny, nieobecna, nepřítomen, omluven, отсутствовал, "
    "не голосовал, did not attend, no show, dnv, nicht anwesend, fehlt, ausência, távol, "
    "欠席, 缺席, 불참".split(", ")
)
"""These mean an absence in any game."""

_ABSENCE_SIGNS = (".", "--", "–", "—")

VAGUE_ABSENCES = frozenset({"none", "nil", "nv", "n/v", "-"})
"""These are absences among votes, but may be strategies in other games: none, low, high."""

ABSENCE_CODES = (0, 9, 99, 999, -1, -9, -99, -999)
"""These often mark absences, but only the user can say so."""

_NUMBER = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|\.[0-9]+)(e[-+]?[0-9]{1,3})?")
_REMARK = re.compile(r"\s*([(*†,:]|\s[-–]\s).*")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")
_LARGEST_EXACT_INTEGER = 2**53
_TYPOGRAPHY = str.maketrans("−‘’", "-''")
_TITLES = re.compile(
    r"(?i)(?<![^\s.-])(dr|prof|sir|dame|rt|hon|rev|dott|ing|mag|mgr|dipl|h\. ?c)(\.[ -]?| )(?=\S)"
)
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d|\d\d?[-/.]\d\d?[-/.]\d\d|\d\d?:\d\d|(19|20)\d\d[01]\d[0-3]\d$"
    r"|(\d\d?[- ])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?[- ]\d"
)


def key(text: str) -> Key:
    """What all spellings of a value share: `Yea` and `YEA` give "yea"; `1` and `1.0` give 1."""
    folded = unicodedata.normalize("NFKC", text).casefold().translate(_TYPOGRAPHY).strip()
    if not _NUMBER.fullmatch(folded) or _THOUSANDS.fullmatch(folded):  # 1,234 could be either
        return folded[:-1] if folded.endswith(".") and folded[-2:-1].isalpha() else folded
    number = float(folded.replace(",", "."))
    if not math.isfinite(number) or abs(number) >= _LARGEST_EXACT_INTEGER:
        return folded
    return int(number) if number.is_integer() else number


def name_key(name: str) -> Key:
    """What all forms of a person's name share, with or without a title such as Dr."""
    return key(_TITLES.sub("", name) or name)


def as_label(text: str) -> Key:
    """A label as typed: a number if it is one."""
    return text if isinstance(value := key(text), str) else value


def is_absence(value: Key) -> bool:
    """Whether a key could mark an absence, also as `not_voting` or `absent (ill)`."""
    if value in ABSENCE_MARKS or value in _ABSENCE_SIGNS or value in VAGUE_ABSENCES:
        return True
    return isinstance(value, str) and re.sub("[-_]", " ", _REMARK.sub("", value)) in ABSENCE_WORDS


def is_vote(value: Key) -> bool:
    """Whether a key is a usual way to write yes or no."""
    return value in (0, 1, -1) or value in YES_WORDS or value in NO_WORDS


def absences(values: set[Key]) -> set[Key]:
    """The absences among a table's values. Vague ones count only beside numbers, a yes or a no."""
    marks = set(filter(is_absence, values))
    is_voting = any(is_vote(value) or not isinstance(value, str) for value in values - marks)
    return marks if is_voting and "+" not in values else marks - VAGUE_ABSENCES


def is_date(value: Key) -> bool:
    """Whether a key is written like a date or a time."""
    return bool(_DATE.match(str(value)))


def in_order(label: Key) -> tuple[int, float, str, str]:
    """The sort key of strategies: numbers by size, then words by the alphabet."""
    return (1, 0, label.casefold(), label) if isinstance(label, str) else (0, label, "", "")


def words(name: str) -> list[str]:
    """The lower-case words of a column name: `rollCall_id` gives roll, call, id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+|\d+|#", spaced.casefold())
