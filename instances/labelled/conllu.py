"""CoNLL-U dependency trees, with or without the role columns of Universal Propositions.

Saved models hold weights for the hashes of the features' names, so changing one needs a new version
of the model file.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from treegames.core.arrays import Label
from treegames.core.errors import InputError, require_choice
from treegames.core.limits import MAX_ROWS, check_limit
from treegames.core.text import counted, listing
from treegames.instances.labelled.corpus import Parsed, word_features
from treegames.instances.labelled.example import NO_PARENT, Example, on_cycle

TARGETS = ("roles", "upos", "xpos", "deprel")
EMPTY = "_"

_LONGEST_CLIMB = 2  # from the predicate, on the path to a word that is not just far
_COLUMNS = 10
_FLAG_COLUMN, _FLAG = 8, "Y"  # marks a predicate in Universal Propositions, except in English
_SENTENCE_ID = re.compile(r"#\s*sent_id\s*=\s*(\S.*)")
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # multiword tokens and empty nodes


@dataclass(frozen=True)
class Word:
    """One line of CoNLL-U."""

    line: int
    form: str
    lemma: str
    upos: str
    xpos: str
    head: str
    deprel: str
    predicate: str
    roles: tuple[str, ...]


@dataclass(frozen=True)
class Sentence:
    """Words, with their heads as positions from 0."""

    name: Label
    words: list[Word]
    parents: list[int]

    @cached_property
    def predicates(self) -> list[int]:
        """The positions of the predicates."""
        return [at for at, word in enumerate(self.words) if word.predicate != EMPTY]


def _tagged(sentence: Sentence, target: str) -> Parsed:
    tags = [getattr(word, target) for word in sentence.words]
    texts = ["" if tag == EMPTY else tag for tag in tags]
    return sentence.name, texts, _example(sentence, tagging_features(sentence, target))


def _with_roles(sentence: Sentence, predicate: int) -> Parsed:
    """`EMPTY` is the label for no role. Without the predicate's column, no word has a label."""
    column, words = sentence.predicates.index(predicate), sentence.words
    missing = EMPTY if any(column < len(word.roles) for word in words) else ""
    texts = [word.roles[column] if column < len(word.roles) else missing for word in words]
    example = _example(sentence, role_features(sentence, predicate))
    return f"{sentence.name}:{predicate + 1}", texts, example


def _example(sentence: Sentence, nodes: Iterator[list[str]]) -> Example:
    return Example(([(name, 1) for name in node] for node in nodes), parents=sentence.parents)


def tagging_features(sentence: Sentence, target: str) -> Iterator[list[str]]:
    """The word and those around it. Only "deprel" may also see the parts of speech."""
    forms = [*(word.form.casefold() for word in sentence.words), ""]  # −1 finds no word
    tags = [*(word.upos for word in sentence.words), ""]
    for at, (word, head) in enumerate(zip(sentence.words, sentence.parents, strict=True)):
        side = "root" if head == NO_PARENT else "before" if at < head else "after"
        features = word_features(word.form)
        features += [f"previous {forms[at - 1]}", f"next {forms[at + 1]}", f"side {side}"]
        if target == "deprel":
            features += [f"tag {word.upos}", f"tags {word.upos} {side} {tags[head]}"]
        yield features


def role_features(sentence: Sentence, predicate: int) -> Iterator[list[str]]:
    """Each word's path to the predicate in the tree, alone and joined with what is at its ends."""
    words, parents, verb = sentence.words, sentence.parents, sentence.words[predicate]
    dependents = {
        (parent, word.deprel): word.lemma.casefold()
        for word, parent in zip(words, parents, strict=True)
    }
    voice = "passive" if (predicate, "aux:pass") in dependents else verb.upos
    paths, at, climb = {}, predicate, ""
    for _ in range(_LONGEST_CLIMB + 1):
        if at != NO_PARENT:
            paths[at], climb, at = climb, f"{climb}↑{words[at].deprel}", parents[at]
    for position, (word, head) in enumerate(zip(words, parents, strict=True)):
        if position not in paths and head not in paths:
            yield ["far", f"far {word.deprel}"]
            continue
        path = paths[position] if position in paths else f"{paths[head]}↓{word.deprel}"
        side = "before" if position < predicate else "after"
        features = [f"shape {path.count('↑')} {word.deprel}", f"path {path}"]
        if path.count("↑") < _LONGEST_CLIMB:
            features.append(f"voice {path} {voice} {side}")
        if head == predicate or position == parents[predicate]:
            marker = dependents.get((position, "case")) or dependents.get((position, "mark"), "")
            features += [
                f"tag {path} {word.xpos}",
                f"lemma {path} {word.lemma.casefold()}",
                f"marker {path} {marker}",
                f"sense {path} {verb.predicate} {marker}",
            ]
        yield features


def read_conllu(
    name: str, lines: list[str], target: str | None, notes: list[str]
) -> tuple[list[Parsed], str]:
    """One example a sentence, or for roles one a predicate; and the target that was read."""
    sentences = list(_sentences(name, lines))
    if not sentences:
        raise InputError(f"{name} holds no sentences")
    has_roles = any(sentence.predicates for sentence in sentences)
    target = (target or ("roles" if has_roles else "upos")).lower()
    require_choice("target in CoNLL-U", target, TARGETS)
    if target != "roles":
        return [_tagged(sentence, target) for sentence in sentences], target
    _check_predicates(name, sentences, notes)
    return [_with_roles(own, at) for own in sentences for at in own.predicates], target


def _sentences(name: str, lines: list[str]) -> Iterator[Sentence]:
    words: list[Word] = []
    count, title = 0, None
    flagged = any(_is_flagged(_fields(line)) for line in lines if _FLAG in line)
    for number, line in enumerate([*lines, ""], 1):
        line, fields = line.strip(" "), _fields(line)
        if words and (not any(fields) or line.startswith("#") or fields[0] == "1"):
            count += 1
            yield Sentence(title or count, words, _parents(name, words))
            words, title = [], None
        if line.startswith("#"):
            title = found[1].strip() if (found := _SENTENCE_ID.match(line)) else title
        elif any(fields) and not _NOT_A_WORD.fullmatch(fields[0]):
            words.append(_word(f"{name}, line {number}", number, fields, len(words) + 1, flagged))


def _fields(line: str) -> list[str]:
    return [field.strip() for field in line.split("\t")] if "\t" in line else line.split()


def _is_flagged(fields: list[str]) -> bool:
    return len(fields) >= _COLUMNS and fields[0].isdecimal() and fields[_FLAG_COLUMN] == _FLAG


def _word(place: str, line: int, fields: list[str], due: int, flagged: bool) -> Word:
    """In a `flagged` file the senses and the roles stand one column further left."""
    if len(fields) < _COLUMNS:
        raise InputError(
            f"{place} has {counted(len(fields), 'column')}, but CoNLL-U has {_COLUMNS} or more; "
            "is it truncated?"
        )
    if fields[0] != str(due):
        raise InputError(f"{place}: word {due} is due, but the id is {fields[0][:40]!r}")
    _, form, lemma, upos, xpos, _, head, deprel, flag, sense, *roles = (f or EMPTY for f in fields)
    if not flagged:
        predicate, *roles = roles or [EMPTY]
    elif flag == _FLAG:
        predicate = _FLAG if sense == EMPTY else sense
    else:
        predicate = EMPTY
    return Word(line, form, lemma, upos, xpos, head, deprel, predicate, tuple(roles))


def _parents(name: str, words: list[Word]) -> list[int]:
    if all(word.head == EMPTY for word in words):  # not parsed, so a chain
        return list(range(NO_PARENT, len(words) - 1))
    positions = {str(position + 1): position for position in range(NO_PARENT, len(words))}
    for word in words:
        if word.head not in positions:
            raise InputError(
                f"{name}, line {word.line}: the head {word.head[:40]!r} is not from 0 to "
                f"{len(words)}, the sentence's length"
            )
    parents = [positions[word.head] for word in words]
    if (looped := on_cycle(np.array(parents))) is not None:
        raise InputError(f"{name}, line {words[looped].line}: the heads form a cycle")
    return parents


def _check_predicates(name: str, sentences: list[Sentence], notes: list[str]) -> None:
    counts = [len(sentence.predicates) for sentence in sentences]
    if not any(counts):
        raise InputError(
            f"{name} marks no predicate, by a sense in column 11 or by Y in column 9, "
            "so it has no roles"
        )
    check_limit("nodes", sum(len(s.predicates) * len(s.words) for s in sentences), 2 * MAX_ROWS)
    if idle := counts.count(0):
        notes.append(f"Skipped {counted(idle, 'sentence')} without a predicate.")
    ragged = []
    for sentence, count in zip(sentences, counts, strict=True):
        for word in sentence.words:
            if set(word.roles[count:]) - {EMPTY} and count:
                raise InputError(
                    f"{name}, line {word.line} has a role beyond the columns of its sentence's "
                    f"{counted(count, 'predicate')}"
                )
        widths = {min(len(word.roles), count) for word in sentence.words}
        if widths != {count} and widths != {0}:
            ragged.append(sentence.words[0].line)
    if ragged:
        notes.append(
            f"Read missing role cells as {EMPTY} in the sentences from line {listing(ragged)}."
        )
