"""Labels that may mark an absence, told by their pattern and not by their language."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from treegames.core.arrays import Bools, Ints, Label
from treegames.core.files import Json
from treegames.core.text import listing
from treegames.instances.ballots.choices import Choices, find_strategies
from treegames.instances.doubt import DoubtError
from treegames.instances.labels import ABSENCE_CODES, NO_WORDS, YES_WORDS, key
from treegames.instances.options import ReadOptions

_CHOICE_WORDS = {*YES_WORDS, *NO_WORDS, "abstain", "abstained", "abstention", "enthaltung"}
_MOST_CODES = 12
_ENOUGH = 8  # cells, to tell a pattern from chance
_SAMPLE_CELLS = 2_000_000


def check_labels(choices: Choices, options: ReadOptions) -> None:
    """Ask if nobody has a choice, or if a further label looks like an absence."""
    if options.strategies is not None:
        return
    labels = list(dict.fromkeys(label for own in choices.tallies for label in own))
    is_filled = options.absent in ("no", "strategy")
    if max(map(len, choices.tallies)) == 1 and not is_filled and (choices.cells == -1).sum() > 2:
        readings: dict[str, Json] = {
            "a blank or a dash is a no": {"absent": "no"},
            "it is a second choice": {"absent": "strategy"},
            "it is an absence": {"strategies": labels},
        }
        question = f"as {choices.name} is read, nobody has a choice but {listing(labels)}"
        raise DoubtError(question, readings)

    every = [tuple(own) for own in find_strategies(choices, options) if 2 < len(own) <= _MOST_CODES]
    told = {key(text) for pair in (options.recode or {}).items() for text in pair}
    for shared in dict.fromkeys(every):
        players = [at for at, own in enumerate(choices.tallies) if own.keys() <= {*shared}]
        if len(players) < 2:
            continue
        counts = sum((Counter(choices.tallies[at]) for at in players), Counter[Label]())
        codes = choices.cells[: _SAMPLE_CELLS // len(players), players]
        least = counts.total() / 100 if options.missing else 0  # the main absences are named
        doubtful = (v for v in counts if counts[v] >= least and key(str(v)) not in _CHOICE_WORDS)
        patterns = ((label, _pattern(codes, choices.labels.index(label))) for label in doubtful)
        suspects = dict(_out_of_place(counts)) or dict(patterns)
        marks = [label for label in shared if suspects.get(label) and key(str(label)) not in told]
        if 0 < len(marks) <= len(counts) - 2:
            as_read: Json = {"recode": {str(mark): str(mark) for mark in marks}}
            if len(players) == len(choices.members):
                as_read = {"strategies": [label for label in shared if label in counts]}
            readings = {
                "it marks an absence": {"missing": [*map(str, marks)]},
                "it is a strategy": as_read,
            }
            question = f"in {choices.name}, {listing(map(repr, marks))} {suspects[marks[0]]}"
            raise DoubtError(question, readings)


def _out_of_place(counts: Counter[Label]) -> Iterator[tuple[Label, str]]:
    """A number far from the other numbers, or a number or a sign among words."""
    numbers = sorted(label for label in counts if not isinstance(label, str))
    worded = [label for label in counts if any(map(str.isalpha, str(label)))]
    if counts.total() < 3 * len(counts):
        return
    if len(worded) > max(1, len(counts) / 2):
        yield from ((label, "stands among words") for label in counts if label not in worded)
    if len(numbers) < len(counts) or any(number % 1 for number in numbers):
        return
    steps = [high - low for low, high in pairwise(numbers)]
    if numbers == [-1, 0, 1]:  # either of two codings, with a code to spare
        spare, next_rarest, _ = sorted(numbers, key=counts.__getitem__)
        if spare != 1 and 3 * counts[spare] + 3 * _ENOUGH < counts[next_rarest]:
            yield spare, "is far rarer than the other two labels"
    elif len(set(steps)) > 1:
        cut = steps.index(max(steps)) + 1
        far, rest = sorted((numbers[:cut], numbers[cut:]), key=lambda s: sum(counts[n] for n in s))
        is_dense = len(rest) > 1 and counts.total() > 3 * _ENOUGH and 1 not in far
        is_dense = is_dense and min(counts[number] for number in rest) > 1
        if is_dense and len(far) < 4 and max(steps) >= 4 * max(np.diff(rest)):
            yield from ((number, "is far from the other labels") for number in far)
        for end, step in ((numbers[0], steps[0]), (numbers[-1], steps[-1])):
            if abs(end) > 1 and end in ABSENCE_CODES and step > 1 and min(counts.values()) > 1:
                yield end, "is far from the other labels"


def _pattern(codes: Ints, code: int) -> str:
    """How a label is spread like an absence, if it is."""
    has, made = codes == code, codes >= 0
    # Somebody is there while another is away, and whoever is away was there at some time.
    mixed = np.ix_((made & ~has).any(axis=1), (made & ~has).any(axis=0))
    own = _persistence(has[mixed], made[mixed])
    if own > 0.5:
        rest = made & ~has
        others, counts = np.unique(codes[rest], return_counts=True)
        if own > 2 * np.average([_persistence(codes == c, rest) for c in others], weights=counts):
            return "comes in long runs, as time away does, while the other labels do not"
    users = has.any(axis=0)
    share, together = has[:, users].sum() / max(1, made[:, users].sum()), has.sum(axis=1)
    if share * made[:, ~users].sum() < 2 * _ENOUGH or together[together > 1].sum() < _ENOUGH:
        return ""
    company = (together * (together - 1)).sum() / has.sum() / (users.sum() - 1)
    if company > max(0.7, (1 + share) / 2) and 2 * share < 1:
        return "is chosen by a few players together, and never by the others"
    return ""


def _persistence(has: Bools, made: Bools) -> float:
    """How much likelier a label is right after itself: 0 if not at all, and 1 if it is sure."""
    has = has & made
    starts, share = has[:-1] & made[1:], has.sum() / max(1, made.sum())
    if (count := starts.sum()) < _ENOUGH or share == 1:
        return 0.0
    gain = (starts & has[1:]).sum() / count - share
    is_clear = gain > 4 * np.sqrt(share * (1 - share) / count)
    return float(gain / (1 - share)) if is_clear else 0.0
