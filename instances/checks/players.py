"""Players that are none, and members that were set aside, where a table's columns are players."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treegames.core.arrays import Ints, Label
from treegames.core.files import Json
from treegames.core.text import counted, listing
from treegames.instances.ballots.ballots import Ballots
from treegames.instances.ballots.choices import Choices
from treegames.instances.ballots.members import Directory
from treegames.instances.doubt import DoubtError
from treegames.instances.labels import ABSENCE_CODES, key
from treegames.instances.layouts import wide
from treegames.instances.layouts.long import find_by_keys
from treegames.instances.options import ReadOptions
from treegames.instances.tables import vocabulary as words
from treegames.instances.tables.table import plain_name

_MANY = 12
_MOST_STRATEGIES = 50
_SAMPLE = 2000
_STATING = {"layout", "long_columns", "players", "choice_columns", "strategies", "one_hot"}


@dataclass(frozen=True, eq=False)
class _Outcome:
    """The `choices` of the players, and the `whole` that they were taken from."""

    whole: Ballots
    choices: Choices
    options: ReadOptions

    @cached_property
    def names(self) -> list[str]:
        return [member.name for member in self.choices.members]

    @cached_property
    def usual(self) -> set[Label]:
        return wide.usual_values(self.choices.tallies)


def check_players(whole: Ballots, choices: Choices, options: ReadOptions) -> None:
    """Ask if the wrong members of the `whole` seem to have become the players."""
    outcome = _Outcome(whole, choices, options)
    for check in (_check_layout, _check_weights, _check_members):
        check(outcome)


def _check_layout(outcome: _Outcome) -> None:
    """Ask if the table seems to be in long form, turned round, or not of choices at all."""
    whole, names, table = outcome.whole, outcome.names, outcome.whole.items
    if _STATING & outcome.options.to_json().keys() or whole.layout is None:
        return
    readings, cause = dict[str, Json](), ""
    odd = _odd_players(outcome) if whole.layout == "columns" else []
    if (most := max(map(len, outcome.choices.tallies))) > _MOST_STRATEGIES:
        cause = f"a player of {whole.name} would have {most:,} strategies; see --exclude"
    if whole.layout == "columns":
        has_crowd = outcome.usual or all(words.in_series(names) if table.is_named else [False])
        has_varied = odd or any("values" in (m.set_aside or "") for m in whole.members)
        if not has_crowd or (has_varied and len(names) - len(odd) < 5):
            possible = [] if table.is_stack else find_by_keys(table, outcome.options)[0]
            readings = dict(roles.reading(table) for roles in possible[:6])
        cause = f"{whole.name} seems to be in long form" if readings else cause
        if not readings and (down := _players_down(outcome, odd)):
            cause = f"the players of {whole.name} could be its columns or its rows"
            readings = {_run(down, "down"): {"layout": "rows"}}
    if cause:
        kept = [name for name in names if name not in odd]
        as_read = {"layout": whole.layout} | ({"exclude": odd} if odd else {})
        across = _run(kept, "across") if whole.layout == "columns" else "these are the choices"
        raise DoubtError(cause, {across: as_read} | readings)


def _run(names: list[str], way: str) -> str:
    return f"{counted(len(names), 'player')} run {way} ({listing(names, 4)})"


def _players_down(outcome: _Outcome, odd: list[str]) -> list[str]:
    """The names down the table, if they are as much like players' as those across it."""
    table, across = outcome.whole.items, [name for name in outcome.names if name not in odd]
    if len(table) < 2 or len(across) < 2:
        return []
    aside = _set_aside(outcome, also=odd)
    is_dated = any(reason == "dates" for _, reason in aside) or table.find("date") is not None
    if labels := [c for c, why in aside if why != "dates" and 5 * len(c.counts) >= 4 * len(table)]:
        label = max(labels, key=lambda c: words.are_proper_names(table.column(c.at)[:_SAMPLE]))
        is_across = wide.players_run_down(table, label, across, is_dated)[1] is False
        return [] if is_across else table.column(label.at)
    stem = words.stem_of(across[:_SAMPLE]) if table.is_named else ""
    is_bare = stem in ("", "v", "x") and words.counts_from_one(across)
    is_flat = len(across) >= max(_MANY, 3 * len(table)) and not is_dated
    is_turned = is_flat and (is_bare or words.role_of(stem) == "items")
    return [f"{table.unit} {line}" for line in table.lines] if is_turned else []


def _set_aside(outcome: _Outcome, also: list[str]) -> list[tuple[wide.Column, str]]:
    """The columns that the reader set aside by itself, and some players', each with the reason."""
    table, named = outcome.whole.items, _named(outcome)
    reasons = {
        table.header.index(m.name): m.set_aside or ""
        for m in outcome.whole.members
        if (m.set_aside or m.name in also) and m.name in table.header and m.name not in named
    }
    if "" in table.header[:1]:
        reasons[0] = outcome.whole.members[0].set_aside or ""
    return [(column, reasons[column.at]) for column in wide.survey(table, sorted(reasons))]


def _named(outcome: _Outcome) -> set[str]:
    """The members about whom the options leave no doubt."""
    members, options = outcome.whole.members, outcome.options
    told = [*(options.include or ()), *(options.exclude or ()), *(options.players or ())]
    told += options.strategies if isinstance(options.strategies, dict) else []
    return {members[at].name for at in Directory(members).select(told)} | {*options.conditions}


def _odd_players(outcome: _Outcome) -> list[str]:
    """The players whose labels are unlike all the others'."""
    usual, tallies, named = outcome.usual, outcome.choices.tallies, _named(outcome)
    users = Counter(label for own in tallies for label in own)
    fewest, known = max(2, min(map(len, tallies))), {*usual, *ABSENCE_CODES}

    def is_odd(own: dict[Label, int], is_in_series: bool) -> bool:
        filled, has_words = sum(own.values()), any(isinstance(label, str) for label in own)
        if not usual:  # each may have labels of their own, but not many more than another
            return len(own) > max(_MANY, 3 * fewest)
        is_richer = usual <= own.keys() and len(own) <= 2 * len(usual) + 1
        if is_richer or 2 * sum(n for label, n in own.items() if label not in known) < filled:
            return False
        if is_in_series and len(tallies) < _MANY:
            return False
        is_alone = 2 * sum(n for label, n in own.items() if users[label] == 1) >= filled
        is_foreign = is_alone and (len(own) == filled or usual.isdisjoint(own))
        return filled >= _MANY or (is_foreign and filled > (2 if has_words and len(own) > 1 else 4))

    series = words.in_series(outcome.names)
    judged = zip(outcome.names, map(is_odd, tallies, series), strict=True)
    return [name for name, odd in judged if odd and name not in named]


def _check_members(outcome: _Outcome) -> None:
    """Ask about a player who is unlike the others, and a column set aside that is like them."""
    whole, options = outcome.whole, outcome.options
    if whole.layout not in ("columns", "rows") or options.players or options.choice_columns:
        return
    odd = [] if options.layout == "columns" or options.strategies else _odd_players(outcome)
    cause = "values that are unlike those beside them"
    if not odd and whole.layout == "columns":
        odd, cause = _lost_members(outcome), "the players' own labels"
    if not odd and whole.layout == "columns":
        odd, cause = _majorities(outcome), "the others' majority throughout"
    if odd:
        readings: dict[str, Json] = {"that describes the votes": {"exclude": odd}}
        readings["that is a player"] = {"include": odd}
        if len(odd) == 1 and "unlike" in cause and options.weights is None:
            readings["that says how often each row occurred"] = {"weights": odd[0]}
        raise DoubtError(f"{whole.name} has, under {listing(map(repr, odd))}, {cause}", readings)


def _lost_members(outcome: _Outcome) -> list[str]:
    """Columns set aside that have the players' words, or that stand among the players."""
    table, usual = outcome.whole.items, {key(str(label)) for label in outcome.usual}
    places = [at for at, name in enumerate(table.header) if name in outcome.names] or [0]

    def is_lost(column: wide.Column, reason: str) -> bool:
        shared = usual & column.counts.keys()
        if reason == wide.OTHER_VALUES and shared and places[0] < column.at < places[-1]:
            return True
        is_result = plain_name(column.name) in words.OUTCOME_NAMES
        least = 2 if reason == "by name" or len(column.counts) > _MANY else 1
        return sum(isinstance(label, str) for label in shared) >= least and not is_result

    return [c.name for c, reason in _set_aside(outcome, []) if c.name and is_lost(c, reason)]


def _majorities(outcome: _Outcome) -> list[str]:
    """The first or last player, if they keep to the others' majority as no member would."""
    codes, names = outcome.choices.cells[:_SAMPLE], outcome.names

    def is_majority(own: Ints, others: Ints) -> bool:
        made = others >= 0
        ordered, voters = np.sort(others, axis=1), made.sum(axis=1)
        middle = np.take_along_axis(ordered, -1 - voters[:, np.newaxis] // 2, axis=1)
        decided = (2 * (others == middle).sum(axis=1) > voters) & (voters > 0) & (own >= 0)
        made, dissents = made[decided], (made & (others != middle))[decided]
        misses = (own != middle[:, 0])[decided].sum()
        if not dissents.any() or misses > 1:
            return False
        is_twin = (dissents.sum(axis=0) <= misses) & (made.mean(axis=0) > 0.9)
        rate, rows = dissents.sum() / made.sum(), decided.sum()
        chance = (1 - rate) ** (rows - misses) * (1 + rows * rate * misses)
        return chance < 0.02 and not is_twin.any()

    ends = [at for at in (0, len(names) - 1) if len(names) > 3 and not words.in_series(names)[at]]
    found = [names[at] for at in ends if is_majority(codes[:, at], np.delete(codes, at, axis=1))]
    return sorted({*found} - _named(outcome))


def _check_weights(outcome: _Outcome) -> None:
    """Ask about an unused column that seems to count the rows, by its name or its pattern."""
    whole, table = outcome.whole, outcome.whole.items
    if outcome.options.weights is not None or whole.layout is None:
        return
    taken = {*outcome.names, *_named(outcome), *outcome.options.context_in(table.header)}
    # A table of frequencies has most of the possible profiles, and none twice.
    codes, profiles = outcome.choices.cells, max(2, len(outcome.usual)) ** len(outcome.names)
    is_tally = whole.layout == "columns" and max(4, profiles // 2) <= len(codes) <= 2 * profiles
    is_tally = is_tally and len(np.unique(codes, axis=0)) == len(codes)
    for at, name in enumerate(table.header):
        is_called_so = plain_name(name) in (*words.WEIGHT_NAMES, "n", "wt")
        is_appended = whole.layout == "columns" and at == len(table.header) - 1
        is_appended = is_appended and table.header[at - 1] in outcome.names
        if not name or name in taken or not (is_called_so or is_tally or is_appended):
            continue
        (column,) = wide.survey(table, [at])
        if not is_called_so and {*column.counts} <= outcome.usual:
            continue  # a player whom an option such as --first left out
        numbers = [v for v in column.counts if not isinstance(v, str) and v >= 0]
        is_numeric = 1 < len(numbers) == len(column.counts)
        if is_numeric and (is_called_so or _may_weigh(column, numbers, is_tally=is_tally)):
            is_member = any(member.name == name for member in whole.members)
            unused = {"exclude" if is_member else "ignore_columns": [name]}
            question = f"the numbers under {name!r} in {whole.name} may weigh its rows"
            raise DoubtError(question, {"they do": {"weights": name}, "they do not": unused})


def _may_weigh(column: wide.Column, numbers: list[float], *, is_tally: bool) -> bool:
    """Whether numbers vary as weights do, and neither number the rows nor are named as a fact."""
    if plain_name(column.name) in words.NEVER_PLAYERS or words.sounds_like_a_fact(column.name):
        return False
    fits = all(isinstance(n, int) for n in numbers) if is_tally else not column.is_sorted
    return fits and max(numbers) > 2 * min(numbers) and not column.is_serial
