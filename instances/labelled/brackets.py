"""Bracketed trees with a label on every bracket, such as `(3 (2 a) (4 gem))`."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from treegames.core.arrays import Label
from treegames.core.errors import InputError
from treegames.instances.labelled.corpus import Features, Parsed, word_features
from treegames.instances.labelled.example import NO_PARENT, Example

_TOKEN = re.compile(r"[()]|[^() \t]+")  # words may hold other spaces
_UNLABELLED = "_"
_MOST_WORDS = 100  # in one bracket's features, which keeps deep trees linear in size


@dataclass
class _Bracket:
    parent: int
    start: int
    end: int = 0
    label: str = ""


@dataclass
class _Tree:
    line: int
    words: list[str] = field(default_factory=list)
    brackets: list[_Bracket] = field(default_factory=list)


def read_brackets(name: str, lines: list[str], known: Sequence[Label]) -> list[Parsed]:
    """Each bracket is a node, in the order of opening."""
    parsed: list[Parsed] = []
    blank = None if _UNLABELLED in known else _UNLABELLED
    for number, tree in enumerate(_parse(name, lines), 1):
        texts = ["" if bracket.label == blank else bracket.label for bracket in tree.brackets]
        parsed.append((number, texts, _example(tree)))
    if not parsed:
        raise InputError(f"{name} holds no trees")
    return parsed


def _parse(name: str, lines: list[str]) -> Iterator[_Tree]:
    tree, inside, previous = _Tree(0), NO_PARENT, ""
    for number, line in enumerate(lines, 1):
        if inside == NO_PARENT and line.lstrip().startswith("#"):
            continue
        for token in _TOKEN.findall(line.strip()):
            if token == "(":
                tree = _Tree(number) if inside == NO_PARENT else tree
                tree.brackets.append(_Bracket(inside, len(tree.words)))
                inside = len(tree.brackets) - 1
            elif inside == NO_PARENT:
                raise InputError(f"{name}, line {number}: {token[:40]!r} stands outside any tree")
            elif token == ")":
                closed = tree.brackets[inside]
                closed.end, inside = len(tree.words), closed.parent
                if closed.end == closed.start:
                    raise InputError(f"{name}, line {number}: a bracket needs a label and a word")
                if inside == NO_PARENT:
                    yield _unwrapped(tree)
            elif previous == "(":
                tree.brackets[inside].label = token
            else:
                tree.words.append(token)
            previous = token
    if inside != NO_PARENT:
        raise InputError(f"{name}, line {tree.line}: a bracket is never closed; is it truncated?")


def _unwrapped(tree: _Tree) -> _Tree:
    """Without the bare outer bracket of the Penn Treebank."""
    if not tree.brackets[0].label:
        del tree.brackets[0]
        for bracket in tree.brackets:
            bracket.parent -= 1
    return tree


def _features(tree: _Tree, bracket: _Bracket) -> Features:
    size = bracket.end - bracket.start
    yield f"size {size.bit_length()}", 1
    if bracket.parent == NO_PARENT:
        yield "root", 1
    if size == 1:
        yield from ((feature, 1) for feature in word_features(tree.words[bracket.start]))
    else:
        yield f"first {tree.words[bracket.start].casefold()}", 1
    words = tree.words[bracket.start : bracket.start + min(size, _MOST_WORDS)]
    yield from ((f"holds {word.casefold()}", 1 / math.sqrt(len(words))) for word in words)


def _example(tree: _Tree) -> Example:
    """An edge's features say whether the child opens its parent, and how much of it it covers."""
    parent, start, end = np.array([(b.parent, b.start, b.end) for b in tree.brackets]).T
    edge_features = np.column_stack([start == start[parent], (end - start) / (end - start)[parent]])
    features = (_features(tree, bracket) for bracket in tree.brackets)
    return Example(features, parents=parent, edge_features=edge_features)
