"""Readings of a plain table that may be wrong, each with the option that would settle it."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from treegames.core.arrays import Label
from treegames.instances.choices import Choices
from treegames.instances.labels import NO_WORDS, YES_WORDS, key
from treegames.instances.text import listing

_USUAL_ABSENCE_CODES = (0, 9, 99, 999, -1, -9, -99, -999)


def find_doubts(choices: Choices, strategies: Sequence[Sequence[Label]]) -> Iterator[str]:
    """Sentences for the report."""
    names = [member.name for member in choices.ballots.members]
    sizes = Counter(map(tuple, strategies))
    usual, sharing = sizes.most_common(1)[0]
    lone = [name for name, own in zip(names, strategies, strict=True) if sizes[tuple(own)] == 1]
    if lone and sharing > 1:
        yield (
            f"No other player has the labels of {listing(lone)}; if that is no player, pass "
            f"--exclude {lone[0]}."
        )
    if len(usual) < 3:
        return
    codes = [code for code in _USUAL_ABSENCE_CODES if code in usual]
    if codes and len(usual) <= 10:
        codes = codes[1:] if set(usual) - set(codes[1:]) == {0, 1} else codes
        yield (
            f"Read {listing(usual, 10)} as {len(usual)} strategies; if {' or '.join(map(str, codes))} "
            f"marks an absence or a non-member, pass --missing={','.join(map(str, codes))}."
        )
    for side in (YES_WORDS, NO_WORDS):
        if len(same := [label for label in usual if key(str(label)) in side]) > 1:
            yield (
                f"Read {listing(map(repr, same))} as different strategies; to join them, pass "
                f"--recode {same[1]}={same[0]}."
            )
    yield from _rare_labels(choices, usual)


def _rare_labels(choices: Choices, usual: Sequence[Label]) -> Iterator[str]:
    """Labels that only one item has, in a table where that is remarkable: slips, or a stray row."""
    items, made = choices.ballots.items, choices.made
    if len(items) < 4 * len(usual):
        return
    rows = np.nonzero(made)[0].astype(np.int32)
    first, last = (np.zeros(len(choices.labels), dtype=np.int32) for _ in range(2))
    first += len(items)
    np.minimum.at(first, choices.codes[made], rows)
    np.maximum.at(last, choices.codes[made], rows)
    rare = {
        choices.labels[code]: items.lines[first[code]] for code in np.flatnonzero(first == last)
    }
    if places := [f"{label!r} ({items.unit} {line})" for label, line in rare.items()]:
        yield (
            f"Chosen in one {items.unit} only: {listing(places)}; if that is a slip, see --recode, "
            "--missing and --skip."
        )
