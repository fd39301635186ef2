"""The one road from any reader's ballots to observations."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from treegames.core.arrays import Floats, Ints, Label
from treegames.core.data.context import Context
from treegames.core.data.observations import MISSING, Observations, Source
from treegames.core.data.roster import Roster
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.limits import check_table_size
from treegames.core.text import counted, listing
from treegames.instances.ballots.ballots import NOT_SEATED, Ballots
from treegames.instances.ballots.choices import Choices, fill_absences, find_strategies, interpret
from treegames.instances.ballots.filters import filter_items, filter_members, select_items
from treegames.instances.ballots.members import (
    Directory,
    Member,
    as_roster,
    attach_roster,
    choose_members,
    distinct_names,
)
from treegames.instances.labels import NO_WORDS, YES_WORDS, key
from treegames.instances.options import CONSTANT_FEATURE, ReadOptions
from treegames.instances.tables.table import Table
from treegames.instances.tables.vocabulary import TITLE_NAMES

_MOST_CODES = 10
_FEWEST_CHOICES = 20  # the usual floor in studies of roll calls


def choose(ballots: Ballots, options: ReadOptions, notes: list[str]) -> tuple[Ballots, Choices]:
    """The items that the options ask for, with all members; and the players' choices on them."""
    name = ballots.name
    notes.insert(0, f"Read {name} as {ballots.kind}: {counted(len(ballots.items), ballots.noun)}.")
    if not ballots.cells.size:
        raise InputError(f"{name} holds no choices")
    if options.roster is not None:
        attached = attach_roster(ballots.members, options.roster, options, notes)
        ballots = replace(ballots, members=attached)
    ballots = select_items(ballots, options, notes)
    choices = interpret(_choose_players(ballots, options, notes), options, notes)
    return ballots, filter_members(choices, options, notes)


def observe(
    ballots: Ballots, choices: Choices, files: Sequence[str], options: ReadOptions, notes: list[str]
) -> Observations:
    """Drop lopsided items, and last of all fill in absences. `files` are the data's base names."""
    named = {option: Path(path).name for option, path in options.files.items()}
    stored, files = options.to_json() | named, [*files, *ballots.companions, *named.values()]
    if options.roster is not None:
        stored = {name: value for name, value in stored.items() if not name.startswith("roster_")}
        stored["roster"] = as_roster(ballots.members)
    check_table_size(0, len(choices.members), 1)
    choices = filter_items(choices, options, notes)
    choices = filter_members(choices, ReadOptions(strategies=options.strategies), notes)
    if ballots.codebook is not None:
        notes.extend(_remark_on_turnout(choices))
    choices = fill_absences(choices, options, notes)

    members, strategies = choices.members, find_strategies(choices, options)
    check_table_size(len(choices.cells), len(members), max(map(len, strategies)))
    names = distinct_names(members)
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise InputError(f"{ballots.name} has {count} players named {name!r}; rename all but one")
    if ballots.codebook is None and options.strategies is None:
        notes.extend(_remark_on_labels(choices, strategies))
    noun = "item" if ballots.layout == "rows" else "row"
    notes.append(f"Using {counted(len(choices.cells), noun)} of {counted(len(names), 'player')}.")
    full_names = [member.full_name or own for member, own in zip(members, names, strict=True)]
    return Observations(
        Roster(names, strategies, full_names, _groups(members), _words(ballots, options)),
        _actions(choices, strategies),
        _read_weights(choices.items, options),
        _read_context(choices, strategies, options),
        replace(_source(choices, names, stored, notes), files=tuple(dict.fromkeys(files))),
    )


def _choose_players(ballots: Ballots, options: ReadOptions, notes: list[str]) -> Ballots:
    if isinstance(options.strategies, dict):
        Directory(ballots.members).select(options.strategies)  # refuses unknown names
    chosen = choose_members(ballots.members, options, notes)
    aside = [f"{m.name} ({m.set_aside})" for m in ballots.members if m.set_aside]
    if len(ballots.members) - len(aside) < 2 and len(chosen) < 2 and options.players is None:
        besides = f" besides {listing(aside)}" if aside else ""
        raise InputError(
            f"a game needs at least 2 players, and {ballots.name} has {len(chosen)}{besides}; "
            "see --players, --layout and --delimiter"
        )
    if not chosen:
        raise InputError("the options leave no players")
    return ballots.take_members(chosen)


def _words(ballots: Ballots, options: ReadOptions) -> Mapping[str, Label] | None:
    """The publisher's words, unless the options give one of its choices another label."""
    meanings = ballots.codebook or {}
    recoded = ((meanings.get(key(old)), key(new)) for old, new in (options.recode or {}).items())
    return ballots.words if all(was in (None, now) for was, now in recoded) else None


def _source(choices: Choices, names: list[str], options: Json, notes: list[str]) -> Source:
    vacant = zip(names, (choices.cells == NOT_SEATED).T, strict=True)
    away = {name: tuple(np.flatnonzero(rows).tolist()) for name, rows in vacant if rows.any()}
    items, columns = choices.items, choices.id_columns
    parts = [items.column(at) for at in map(items.find, columns) if at is not None]
    parts = [part for part in parts[:-1] if len(set(part)) > 1] + parts[-1:]
    ids = tuple(map("-".join, zip(*parts, strict=True)))
    titled = [at for at in map(items.find, TITLE_NAMES) if at is not None]
    players = {member.name for member in choices.members}
    texts = [items.column(at) for at in titled if items.header[at] not in players]
    titles = tuple(next(filter(None, row), "") for row in zip(*texts, strict=True))
    return Source(options, tuple(notes), {}, columns[-1] if ids else None, ids, away, titles)


def _groups(members: Sequence[Member]) -> list[str | None]:
    """The members' groups, each in its most common spelling."""
    spellings = Counter(member.group for member in members if member.group)
    usual = {key(group): group for group, _ in reversed(spellings.most_common())}
    return [usual[key(member.group)] if member.group else None for member in members]


def _actions(choices: Choices, strategies: Sequence[Sequence[Label]]) -> Ints:
    actions = np.full(choices.cells.shape, MISSING, dtype=np.int16)
    code_of = {label: code for code, label in enumerate(choices.labels)}
    for player, own in enumerate(strategies):
        positions = np.full(len(code_of) + 3, MISSING)  # the end serves unused labels, −2 and −1
        positions[[code_of.get(label, -3) for label in own]] = range(len(own))
        actions[:, player] = positions[choices.cells[:, player]]
    return actions


def _remark_on_turnout(choices: Choices) -> Iterator[str]:
    """About a publisher's file: what analysts often drop, but was kept."""
    noun = choices.noun
    if unanimous := int(choices.unanimous.sum()):
        yield (
            f"Kept {counted(unanimous, f'unanimous {noun}')}; --drop-unanimous drops them, and "
            "--min-minority 0.025 all lopsided ones."
        )
    rare = choices.made.sum(axis=0) < min(_FEWEST_CHOICES, len(choices.cells) / 10)
    if rare.any():
        names = np.array(distinct_names(choices.members))[rare]
        yield f"Kept {listing(names)}, who hardly voted; see --min-attendance."


def _remark_on_labels(choices: Choices, strategies: Sequence[Sequence[Label]]) -> Iterator[str]:
    """About a plain table: labels that may be no strategies, and players that may be none."""
    sizes = Counter(map(tuple, strategies))
    usual, sharing = sizes.most_common(1)[0]
    members = zip(choices.members, strategies, strict=True)
    lone = [member.name for member, own in members if sizes[tuple(own)] == 1]
    if lone and sharing > 1:
        yield (
            f"No other player has the labels of {listing(lone)}; if that is no player, pass "
            f"--exclude {lone[0]}."
        )
    if len(usual) < 3:
        return
    if len(usual) <= _MOST_CODES:
        yield f"Read {listing(usual, _MOST_CODES)} as strategies; --missing makes one an absence."
    for side in (YES_WORDS, NO_WORDS):
        if len(same := [label for label in usual if key(str(label)) in side]) > 1:
            yield (
                f"Read {listing(map(repr, same))} as different strategies; to join them, pass "
                f"--recode {same[1]}={same[0]}."
            )


def _column(items: Table, *names: str) -> int:
    """The first of these columns. Exact names go first: a feature b may stand beside a player B."""
    for spell in (str, str.casefold):
        header = [spell(name) for name in items.header]
        for name in names:
            if spell(name) in header:
                return header.index(spell(name))
    wanted = " or ".join(map(repr, names))
    raise InputError(f"{items.name} has no column {wanted}; it has {listing(items.header)}")


def _read_weights(items: Table, options: ReadOptions) -> Floats | None:
    """One weight an item, if the options name their column."""
    if options.weights is None:
        return None
    column = _column(items, options.weights)
    weights = items.numbers(column)
    items.refuse(weights < 0, column, "is a negative weight")
    return weights


def _read_context(
    choices: Choices, strategies: Sequence[Sequence[Label]], options: ReadOptions
) -> Context:
    """The features and biases that the options name."""
    items, players, made = choices.items, range(len(strategies)), choices.made

    def feature(name: str, player: int | None = None) -> Floats:
        """The column `name_player`, or else the column `name`, which all players share."""
        if name == CONSTANT_FEATURE:
            return np.ones(len(items))
        if player is None:
            return items.numbers(_column(items, name))
        personal = f"{name}_{choices.members[player].name}"
        return items.numbers(_column(items, personal, name), needed=made[:, player])

    node_features = edge_features = bias = None
    if options.node_features:
        by_player = [[feature(name, i) for name in options.node_features] for i in players]
        node_features = np.transpose(by_player, (2, 0, 1))
    if options.edge_features:
        edge_features = np.transpose([feature(name) for name in options.edge_features])
    if options.bias is not None:
        bias = np.zeros((len(items), len(strategies), max(map(len, strategies))))
        for i in players:
            for a, label in enumerate(strategies[i]):
                bias[:, i, a] = feature(f"{options.bias}_{label}", i)
    return Context(node_features, edge_features, bias)
