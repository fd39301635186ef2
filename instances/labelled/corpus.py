"""What the readers of labelled graphs give, and how they turn text into labels and features."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, TypeAlias

import numpy as np

from treegames.core.arrays import Label
from treegames.core.errors import InputError, require_choice
from treegames.core.files import Json
from treegames.core.text import listing
from treegames.instances.labelled.example import Example
from treegames.instances.labelled.features import Sparse
from treegames.instances.labels import ABSENCE_MARKS, as_label, key

FORMATS = ("table", "conllu", "brackets")
HASHED_FEATURES = 2**20

_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]0+$")

Features: TypeAlias = Iterable[tuple[str, float]]
"""One node's features, by name."""

Parsed: TypeAlias = tuple[Label, list[str], Example]
"""An example's name, its labels as text, and its graph with `Features` for each node."""


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How a file becomes features. A model keeps it, so that new files are read the same way.

    Attributes
    ----------
    format
        One of `FORMATS`; None to tell it from the content.
    target
        What to predict: a table's column, or "roles", "upos", "xpos" or "deprel" in CoNLL-U.
    columns
        The names of a table's "example", "node", "parent" and "weight" columns, if unusual.
    ignore
        Columns that are not features.
    numbers, text, edges
        The columns of node features, of text to hash, and of edge features. While `numbers` is
        None, the columns not named elsewhere are told apart by their names and content.
    """

    format: str | None = None
    target: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    ignore: Sequence[str] = ()
    numbers: Sequence[str] | None = None
    text: Sequence[str] = ()
    edges: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.format is not None:
            require_choice("format", self.format, FORMATS)
        for role in self.columns:
            require_choice("column", role, ("example", "node", "parent", "weight"))
        names = [*self.columns.values(), *self.ignore, *self.text, *self.edges]
        if not all(isinstance(n, str) for n in [*names, *(self.numbers or ()), self.target or ""]):
            raise InputError("the names of columns must be text")

    def to_json(self) -> Json:
        """Plain values, which `Recipe(**document)` reads back."""
        return asdict(self)


@dataclass(frozen=True, eq=False)
class Corpus:
    """The examples in a file.

    Attributes
    ----------
    X
        The examples, as the estimators take them.
    labels
        Each node's label, or None where the file has none.
    names, nodes
        What the file calls each example, and each of its nodes.
    recipe
        With all that was told from the content filled in.
    notes
        What was kept and dropped, one sentence each.
    """

    source: str
    X: list[Example]
    labels: list[list[Label | None]]
    names: list[Label]
    nodes: list[list[Label]]
    recipe: Recipe
    notes: list[str]

    @property
    def y(self) -> list[list[Any]]:
        """The labels, which must all be there."""
        for name, nodes, labels in zip(self.names, self.nodes, self.labels, strict=True):
            if None in labels:
                node = nodes[labels.index(None)]
                raise InputError(
                    f"{self.source}: node {node!r} of example {name!r} has no label; if a mark "
                    "such as NA or ? is one, list all the labels with --labels"
                )
        return self.labels


def read_labels(
    texts: Iterable[str], known: Sequence[Label], notes: list[str]
) -> dict[str, Label | None]:
    """The label for each text, which is exact: only 1 and 1.0 are one label spelt in two ways."""
    exact = {str(label): label for label in known}
    distinct = [text for text in dict.fromkeys(texts) if text not in exact]
    found: dict[str, Label | None] = {text: None for text in distinct if key(text) in ABSENCE_MARKS}
    given = [text for text in distinct if text not in found]
    spellings = {_ZERO_DECIMALS.sub("", text) for text in given}
    are_codes = len(set(map(as_label, spellings))) < len(spellings)  # such as 1.1 beside 1.10
    found |= {text: text if are_codes else as_label(text) for text in given} | exact
    alike = defaultdict(list)
    for label in dict.fromkeys(found.values()):
        if isinstance(label, str):
            alike[key(label)].append(repr(label))
    if groups := [" and ".join(group) for group in alike.values() if len(group) > 1]:
        notes.append(f"These are different labels: {listing(groups)}.")
    return found


def hashed(nodes: Iterable[Features]) -> Sparse:
    """One row a node, with each feature in the column that its name hashes to."""
    from scipy import sparse
    from sklearn.feature_extraction import FeatureHasher

    hasher = FeatureHasher(HASHED_FEATURES, input_type="pair", alternate_sign=False)
    return sparse.csr_array(hasher.transform(nodes))


def blocks(rows: Any, sizes: Sequence[int]) -> Iterator[Any]:
    """Consecutive rows, in blocks of the given sizes."""
    for end, size in zip(np.cumsum(sizes).tolist(), sizes, strict=True):
        yield rows[end - size : end]


def word_features(word: str) -> list[str]:
    """A word, its ends and its shape."""
    folded = word.casefold()
    shape = "9" if any(map(str.isdigit, word)) else "A" if word[:1].isupper() else "a"
    shape += "" if word.isalnum() else "-"
    return [f"word {folded}", f"start {folded[:3]}", f"end {folded[-3:]}", f"shape {shape}"]
