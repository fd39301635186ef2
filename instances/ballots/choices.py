"""From what was written to what was chosen: spellings, recoding, absences and strategies."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import networkx as nx
import numpy as np

from treegames.core.arrays import Bools, Label
from treegames.core.data.observations import MISSING
from treegames.core.errors import InputError
from treegames.core.limits import MAX_STRATEGIES
from treegames.core.text import counted, listing
from treegames.instances.ballots.ballots import NOT_SEATED, Ballots
from treegames.instances.ballots.members import Directory
from treegames.instances.labels import ABSENCE_MARKS, NO_WORDS, absences, in_order, is_absence, key
from treegames.instances.options import ReadOptions

ABSENT_STRATEGY = "absent"


@dataclass(frozen=True, eq=False, kw_only=True)
class Choices(Ballots):
    """Ballots whose `cells` are positions in `labels`, or `MISSING`, or `NOT_SEATED`."""

    labels: Sequence[Label]

    @property
    def made(self) -> Bools:
        """Where there is a choice."""
        return self.cells >= 0

    @property
    def unanimous(self) -> Bools:
        """The items on which all the choices made are the same."""
        highest = self.cells.max(axis=1, keepdims=True)
        return np.asarray((~self.made | (self.cells == highest)).all(axis=1))

    @cached_property
    def tallies(self) -> list[dict[Label, int]]:
        """How often each member chose each label."""
        found = (np.unique(own[own >= 0], return_counts=True) for own in self.cells.T)
        return [{self.labels[c]: int(n) for c, n in zip(*own, strict=True)} for own in found]


def _declared_labels(options: ReadOptions) -> list[Label]:
    if isinstance(options.strategies, dict):
        return [label for own in options.strategies.values() for label in own]
    return options.strategies or []


def interpret(ballots: Ballots, options: ReadOptions, notes: list[str]) -> Choices:
    """Give each cell its label, or make it an absence."""
    found, counts = np.unique(ballots.cells, return_counts=True)
    tallies = zip(found.tolist(), counts.tolist(), strict=True)
    written = {cell: (ballots.texts[cell], n) for cell, n in tallies if cell != NOT_SEATED}
    meanings = _meanings(ballots, dict(written.values()), options, notes)
    labels = sorted({label for label in meanings.values() if label is not None}, key=in_order)
    positions: dict[Label | None, int] = {None: MISSING} | {v: at for at, v in enumerate(labels)}
    codes = np.full(len(ballots.texts) + 2, NOT_SEATED, dtype=np.int32)  # index −2 stays so
    for cell, (text, _) in written.items():
        codes[cell] = positions[meanings[text]]
    return Choices(**vars(replace(ballots, cells=codes[ballots.cells])), labels=labels)


def _meanings(
    ballots: Ballots, counts: dict[str, int], options: ReadOptions, notes: list[str]
) -> dict[str, Label | None]:
    """The label of each text. Options come first, then the codebook, then common usage."""
    keys = {text: key(text) for text in counts}
    recoded = {key(old): new for old, new in (options.recode or {}).items()}
    recoded |= dict.fromkeys(map(key, options.missing or ()), "")
    if idle := [repr(value) for value in recoded if value not in keys.values()]:
        notes.append(f"Nothing to recode: no player has the value {listing(idle)}.")
    declared = _declared_labels(options)
    exact = {str(label): label for label in declared}
    spelled = _usual_spellings(counts, keys, notes) if ballots.codebook is None else {}
    spelled |= {key(new): new for new in recoded.values() if isinstance(key(new), str)}
    loose = {key(text): label for text, label in exact.items()}
    absent = absences(set(keys.values())) - loose.keys()

    def label(text: str) -> Label:
        return exact.get(text, loose.get(key(text), spelled.get(key(text), key(text))))

    def meaning(text: str, value: Label) -> Label | None:
        if value in recoded:
            return None if key(recoded[value]) in ABSENCE_MARKS else label(recoded[value])
        if ballots.codebook is None:
            return None if value in absent else label(text)
        if value not in ballots.codebook and not is_absence(value):
            item, member = np.argwhere(ballots.cells == ballots.texts.index(text))[0]
            raise InputError(
                f"{ballots.items.place(item)}, {ballots.members[member].name}: {text!r} is not a "
                f"code of {ballots.kind}; give its meaning with --recode or --missing"
            )
        return ballots.codebook.get(value)

    meanings = {text: meaning(text, value) for text, value in keys.items()}
    marks = sorted(text for text, label in meanings.items() if label is None and text)
    if marks and ballots.codebook is None:
        notes.append(f"Read {listing(map(repr, marks))} as absences; --recode can change that.")
    return meanings


def _usual_spellings(
    counts: dict[str, int], keys: dict[str, Label], notes: list[str]
) -> dict[Label, Label]:
    """For each word, the spelling that most of its cells have, or else lower case."""
    spellings: dict[Label, Counter[str]] = defaultdict(Counter)
    for text, value in keys.items():
        if isinstance(value, str):
            spellings[value][text] = counts[text]
    usual: dict[Label, Label] = {}
    for value, own in spellings.items():
        text, count = own.most_common(1)[0]
        usual[value] = text if 2 * count > own.total() else value
    mixed = [
        "/".join(sorted(own)) for v, own in spellings.items() if len(own) > 1 and not is_absence(v)
    ]
    if mixed:
        notes.append(
            f"Spellings read as one: {listing(sorted(mixed))}; --strategies keeps them apart."
        )
    return usual


def fill_absences(choices: Choices, options: ReadOptions, notes: list[str]) -> Choices:
    """Apply the rules "no" and "strategy". Members who were not in office stay missing."""
    absent = choices.cells == MISSING
    if vacancies := int((choices.cells == NOT_SEATED).sum()):
        notes.append(
            f"{counted(vacancies, 'action')} of members out of office stay missing; --full-term "
            "drops such members."
        )
    if not absent.any():
        return choices
    share = f"{counted(int(absent.sum()), 'absence')} ({absent.mean():.1%} of the cells)"
    if options.absent not in ("no", "strategy"):
        notes.append(f"Left {share} as missing actions; see --absent.")
        return choices
    label = ABSENT_STRATEGY if options.absent == "strategy" else _no(choices, options)
    labels = list(dict.fromkeys([*choices.labels, label]))
    notes.append(f"Counted {share} as {label!r}.")
    cells = np.where(absent, labels.index(label), choices.cells)
    return replace(choices, cells=cells, labels=labels)


def _no(choices: Choices, options: ReadOptions) -> Label:
    labels = {key(str(label)): label for label in [*choices.labels, *_declared_labels(options)]}
    numbers = {value for value in labels if not isinstance(value, str)}
    for word in NO_WORDS:
        if word in labels:
            return labels[word]
    for no in (0, -1):
        if numbers and numbers <= {no, 1}:
            return labels.get(no, no)
    if len(labels) == 1:  # a mark, such as x, where the others are blank
        return "no"
    raise InputError(
        f"--absent no: which of {listing(map(repr, choices.labels))} means no? Say so with "
        "--recode VALUE=no"
    )


def declared_strategies(ballots: Ballots, options: ReadOptions) -> dict[int, list[Label]]:
    """The strategies that the options declare, by the position of the member."""
    if not isinstance(options.strategies, dict):
        everyone = range(len(ballots.members)) if options.strategies else ()
        return dict.fromkeys(everyone, options.strategies or [])
    directory = Directory(ballots.members)
    return {at: own for name, own in options.strategies.items() for at in directory.lookup(name)}


def find_strategies(choices: Choices, options: ReadOptions) -> list[list[Label]]:
    """Each player's strategies: as declared, or shared with all whose labels overlap theirs."""
    declared = declared_strategies(choices, options)
    # Being absent is open to all, and does not make two players' labels overlap.
    is_open = options.absent == "strategy" and ABSENT_STRATEGY in choices.labels
    absent = [ABSENT_STRATEGY] if is_open else []
    always = [0, 1] if choices.codebook is not None and not options.recode else []
    used = [[*always, *(v for v in own if v not in absent)] for own in choices.tallies]
    overlaps: nx.utils.UnionFind[Label] = nx.utils.UnionFind()
    for at, own in enumerate(used):
        if at in declared:
            _check_declared(choices, at, declared[at], absent)
        elif len(own) > MAX_STRATEGIES:
            raise InputError(
                f"too large: {choices.members[at].name!r} has {len(own):,} strategies, and the "
                f"limit is {MAX_STRATEGIES:,}; if it is no player, pass --exclude"
            )
        else:
            overlaps.union(*own)
    shared = {overlaps[next(iter(one))]: sorted(one, key=in_order) for one in overlaps.to_sets()}
    found = (declared.get(at) or shared[overlaps[own[0]]] for at, own in enumerate(used))
    return [own + [label for label in absent if label not in own] for own in found]


def _check_declared(choices: Choices, at: int, declared: list[Label], absent: list[str]) -> None:
    for label in choices.tallies[at]:
        if label not in declared and label not in absent:
            item = int((choices.cells[:, at] == choices.labels.index(label)).argmax())
            raise InputError(
                f"{choices.items.place(item)}: {choices.members[at].name} chose "
                f"{label!r}, which is not among the strategies {listing(map(repr, declared))}; "
                "see --recode and --missing"
            )
