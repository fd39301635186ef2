"""A long table with one row a node: example, node, parent, label, then the features."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import networkx as nx
import numpy as np
from scipy import sparse

from treegames.core.arrays import Floats, Ints, Label
from treegames.core.data.context import MAX_MAGNITUDE
from treegames.core.errors import InputError
from treegames.core.text import counted, listing
from treegames.instances.doubt import DoubtError
from treegames.instances.labelled.corpus import (
    Corpus,
    Features,
    Recipe,
    blocks,
    hashed,
    read_labels,
    word_features,
)
from treegames.instances.labelled.example import Example
from treegames.instances.labels import is_absence, key, words
from treegames.instances.options import ReadOptions
from treegames.instances.tables.header import split_header
from treegames.instances.tables.table import BLANK, Table, plain_name

_USUAL_NAMES: dict[str, tuple[str, ...]] = {
    "example": ("example", "exampleid", "sequence", "sequenceid", "sentence", "sentenceid"),
    "node": ("node", "nodeid", "position"),
    "parent": ("parent", "parentid", "parents", "head"),
    "weight": ("lossweight", "weight"),
    "label": ("label",),
}
_ROW_NAMES = {"", "unnamed0", "index", "id", "row", "rowid"}
_ROOT_MARKS = (-1, 0, "root")
_MEANT_AS_NUMBER = re.compile(r"\W*\d|(true|false)$")  # $3 or 5 kg is refused, not hashed


def read_node_table(
    table: Table, recipe: Recipe, known: Sequence[Label], notes: list[str]
) -> Corpus:
    """Without a parent column the examples are chains, in the order of their nodes."""
    given = recipe.columns | ({"label": recipe.target} if recipe.target else {})
    names = _USUAL_NAMES | {role: (name,) if name else () for role, name in given.items()}
    table = _with_header(table, names["example"], notes)
    roles = _find_roles(table, names, [*recipe.ignore, *(recipe.numbers or ())], notes)
    if "weight" in roles and "weight" not in given:
        name = table.header[roles["weight"]]
        if roles["weight"] in map(table.find, filter(None, [*recipe.text, *given.values()])):
            del roles["weight"]
        elif recipe.numbers is None and plain_name(name) == "weight":
            raise DoubtError(
                f"{table.name}: {name!r} could be a feature, or the weight of each node's loss",
                {"a feature": {"column": "weight="}, "the weight": {"column": f"weight={name}"}},
            )
    if recipe.numbers is None:
        for name in filter(None, given.values()):
            table.index(name)
        recipe = _choose_features(table, recipe, set(roles.values()), notes)

    examples, node_names, order = _group(table, roles)
    table, sizes = table.take(order), list(map(len, node_names))
    texts = table.column(roles["label"]) if "label" in roles else [""] * len(table)
    labels = read_labels(texts, known, notes)
    X = list(_examples(table, roles, recipe, node_names))
    y = list(blocks([labels[text] for text in texts], sizes))
    return Corpus(table.name, X, y, examples, node_names, recipe, notes)


def _with_header(table: Table, example_names: Sequence[str], notes: list[str]) -> Table:
    table = split_header(table, ReadOptions(), notes, example_names)
    if not table.is_named:
        raise InputError(f"{table.name} needs a header such as example,node,parent,label,x1,x2")
    for name in filter(None, table.header):
        if table.header.count(name) > 1:
            raise InputError(f"{table.name} has two columns named {name!r}")
    return table


def _find_roles(
    table: Table, names: dict[str, tuple[str, ...]], ignore: Sequence[str], notes: list[str]
) -> dict[str, int]:
    skipped = {None, *map(table.find, ignore)}
    found = {role: table.find(*usual) for role, usual in names.items()}
    roles = {role: at for role, at in found.items() if at is not None and at not in skipped}
    if "example" not in roles:
        raise InputError(
            f"{table.name} has no example column; it has {listing(table.header)}. Name the one "
            "that groups the rows with --column example=NAME"
        )
    if "parent" not in roles:
        notes.append("There is no parent column, so the examples are chains.")
    elif "node" not in roles:
        raise InputError(f"{table.name} has parents but no node column; see --column node=NAME")
    return roles


def _choose_features(table: Table, recipe: Recipe, taken: set[int], notes: list[str]) -> Recipe:
    text, numbers, edges, skipped = list(recipe.text), list[str](), list[str](), []
    taken = taken | {table.index(name) for name in [*recipe.ignore, *recipe.text]}
    for at, name in enumerate(table.header):
        if at in taken:
            continue
        values, positions = table.distinct(at)
        is_word = np.array([not _MEANT_AS_NUMBER.match(str(value)) for value in values])
        filled = np.array([not is_absence(value) for value in values])[positions]
        if plain_name(name) in _ROW_NAMES or not filled.any():
            skipped.append(repr(name))
        elif words(name)[:1] == ["edge"]:
            edges.append(name)
        else:
            (text if is_word[positions][filled].mean() > 0.5 else numbers).append(name)
    if skipped:
        notes.append(f"Ignored as empty or as row numbers: {listing(skipped)}.")
    for kind, names in (("Features", numbers), ("Hashed as text", text), ("On edges", edges)):
        if names:
            notes.append(f"{kind}: {listing(names)}.")
    return replace(recipe, numbers=numbers, text=text, edges=edges)


def _identifier(text: str) -> Label:
    """7, 7.0 and 07 are one id, but 1.1 and 1.10 are two."""
    return value if isinstance(value := key(text), int) else text


def _group(table: Table, roles: dict[str, int]) -> tuple[list[Label], list[list[Label]], Ints]:
    """The examples' names, their nodes' names, and the rows in that order."""
    members: dict[Label, dict[Label, int]] = {}
    ids = {}
    for role in filter(roles.__contains__, ("example", "node")):
        texts = table.column(roles[role])
        table.refuse(table.cells[:, roles[role]] == BLANK, roles[role], "leaves the row unplaced")
        meaning = {text: _identifier(text) for text in set(texts)}
        ids[role] = [meaning[text] for text in texts]
    for row, example in enumerate(ids["example"]):
        own = members.setdefault(example, {})
        node = ids["node"][row] if "node" in ids else len(own) + 1
        if own.setdefault(node, row) != row:
            raise InputError(
                f"{table.place(row)} repeats node {node!r} of example {example!r}, from "
                f"{table.unit} {table.lines[own[node]]}"
            )
    nodes = [_in_order(list(own)) for own in members.values()]
    order = [own[n] for own, names in zip(members.values(), nodes, strict=True) for n in names]
    return list(members), nodes, np.array(order)


def _in_order(nodes: list[Label]) -> list[Label]:
    """Numbers by size; names stay in the order of the file."""
    values = {node: key(node) if isinstance(node, str) else node for node in nodes}
    is_numeric = not any(isinstance(value, str) for value in values.values())
    return sorted(nodes, key=values.__getitem__) if is_numeric else nodes


def _examples(
    table: Table, roles: dict[str, int], recipe: Recipe, nodes: list[list[Label]]
) -> Iterator[Example]:
    sizes = list(map(len, nodes))
    starts = (np.cumsum(sizes) - sizes).tolist()
    links = [
        _links(table.take(slice(start, start + len(names))), roles.get("parent"), names)
        for start, names in zip(starts, nodes, strict=True)
    ]
    children = np.concatenate([s + pairs[:, 1] for s, pairs in zip(starts, links, strict=True)])
    on_edges = _numbers(table.take(children), recipe.edges)
    features: Any = _numbers(table, recipe.numbers or ())
    if recipe.text:
        cells = zip(*(table.column(table.index(name)) for name in recipe.text), strict=True)
        text = hashed(_text_features(recipe.text, row) for row in cells)
        features = sparse.hstack([sparse.csr_array(features), text], format="csr")
    weights = np.ones(len(table))
    if "weight" in roles:
        weights = _numbers(table, [table.header[roles["weight"]]])[:, 0]
        table.refuse(weights < 0, roles["weight"], "is negative, but it weighs the node's loss")
    parts = blocks(features, sizes), blocks(on_edges, list(map(len, links))), blocks(weights, sizes)
    for edges, rows, edge_rows, own_weights in zip(links, *parts, strict=True):
        yield Example(
            rows,
            edges=edges,
            edge_features=edge_rows,
            weights=own_weights,
            feature_names=recipe.numbers,
            edge_names=recipe.edges,
        )


def _links(rows: Table, column: int | None, nodes: list[Label]) -> Ints:
    """One example's (parent, child) pairs. A cell such as `2|5` names several parents."""
    if column is None:
        return np.column_stack([np.arange(len(nodes) - 1), np.arange(1, len(nodes))])
    position = {node: at for at, node in enumerate(nodes)}
    pairs = []
    for child, cell in enumerate(rows.column(column)):
        for text in dict.fromkeys([cell] if cell in position else map(str.strip, cell.split("|"))):
            if (parent := _identifier(text)) in position:
                pairs.append((position[parent], child))
            elif not (is_absence(key(text)) or key(text) in _ROOT_MARKS):
                raise InputError(
                    f"{rows.place(child)}: the parent {text[:40]!r} is not among the example's "
                    f"{counted(len(nodes), 'node')}; leave a root's parent empty"
                )
    if any(parent >= child for parent, child in pairs):
        graph = nx.DiGraph(pairs)
        if not nx.is_directed_acyclic_graph(graph):
            cycle = [child for _, child in nx.find_cycle(graph)]
            through = listing(repr(nodes[at]) for at in cycle)
            raise InputError(f"{rows.place(cycle[0])}: the parents form a cycle through {through}")
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def _numbers(table: Table, names: Sequence[str]) -> Floats:
    numbers = np.empty((len(table), len(names)))
    for at, column in enumerate(map(table.index, names)):
        try:
            numbers[:, at] = table.numbers(column)
        except InputError as error:
            raise InputError(f"{error}; mend it, or see --ignore and --text") from None
        table.refuse(np.abs(numbers[:, at]) > MAX_MAGNITUDE, column, "is too large")
    return numbers


def _text_features(columns: Sequence[str], cells: Sequence[str]) -> Features:
    for column, cell in zip(map(plain_name, columns), cells, strict=True):
        tokens = cell.split()
        if len(tokens) == 1:
            yield from ((f"{column} {feature}", 1) for feature in word_features(cell))
        else:
            for token in tokens:
                yield f"{column} word {token.casefold()}", 1 / math.sqrt(len(tokens))
