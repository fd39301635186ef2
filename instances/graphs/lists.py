"""Graphs as people type or export them: one edge a line, or a vertex and its neighbours."""

import csv
import re
from collections import Counter
from typing import NamedTuple

import networkx as nx

from treegames.core.errors import InputError
from treegames.core.text import listing, unguard
from treegames.instances.graphs.base import Graph, LineError
from treegames.instances.tables.delimited import find_delimiter
from treegames.instances.tables.header import find_header

_SAMPLE_LINES = 200
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
_WHOLE_FLOAT = re.compile(r"^(\d+)\.0+$")
_COMMENT = re.compile(r"\s*([#%]|//)")
_TRAILING_COMMENT_OR_ATTRIBUTES = re.compile(r"\s+(#(\s.*)?|\{.*\}\s*)$")

# Column titles, without spaces and underscores. Short ones may also be the names of vertices.
_TITLES = [("source", "target"), ("from", "to"), ("src", "dst"), ("parent", "child")] + [
    (kind + first, kind + second)
    for kind in ("node", "vertex", "player", "name", "id")
    for first, second in ("12", "ab")
]
_SHORT_TITLES = [("u", "v"), ("i", "j"), ("tail", "head"), ("start", "end"), ("first", "second")]
# A comment, "a: b c", "1:2,3" or "a -> b, c"
_MARKED_LIST = re.compile(r"(#.*)?|[^\s:]+\s*:(\s.*)?|\d+:[\d,\s]+|\S+\s+-+>?\s+(\S+,\s+)*\S+")


class _Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def numeric(self) -> bool:
        return all(_NUMBER.fullmatch(cell) for cell in self.cells[:2])


def parse_edge_list(lines: list[str]) -> Graph:
    """Read two names a line, with an optional header, weights and comments."""
    rows = _split(lines)
    notes: list[str] = []
    if header := _titled_columns(rows):
        at, columns = header
        rows = [_pick(row, columns) for row in rows[at + 1 :]]
    else:
        rows = _without_titles(rows, notes)
        _check_widths(rows)
    if all(row.numeric for row in rows):  # spreadsheets turn 1 into 1.0
        rows = [_Row(line, [_WHOLE_FLOAT.sub(r"\1", c) for c in cells]) for line, cells in rows]

    graph: Graph = nx.Graph(notes=notes)
    for line, cells in rows:
        if "" in cells[:2]:
            raise LineError(line, "an end of the edge is blank")
        if len(cells) == 1:
            graph.add_node(cells[0])
        else:
            graph.add_edge(cells[0], cells[1])
    if not header and len(rows) > 2 and [graph.degree[v] for v in rows[0].cells[:2]] == [1, 1]:
        notes.append(f"Line {rows[0].line} is read as an edge; remove it if it is a header.")
    if lone := [vertex for vertex in graph if not graph[vertex]]:
        notes.append(f"These are read as vertices without edges: {listing(lone)}.")
    return graph


def _split(lines: list[str]) -> list[_Row]:
    kept = [
        (line, text)
        for line, text in enumerate(lines, 1)
        if text.strip() and not _COMMENT.match(text) and not re.fullmatch("sep=.", text.strip())
    ]
    bare = [_TRAILING_COMMENT_OR_ATTRIBUTES.sub("", text) for _, text in kept[:_SAMPLE_LINES]]
    delimiter = find_delimiter("\n".join(bare).encode(errors="replace"))
    is_spaced = any("\t" not in text and " " in text.strip() for text in bare[1:])
    if delimiter == "\t" and is_spaced and all(len(text.split()) <= 2 for text in bare):
        delimiter = " "
    rows = []
    for line, text in kept:
        if delimiter == " ":
            text = _TRAILING_COMMENT_OR_ATTRIBUTES.sub("", " ".join(text.split()))
        if text.count('"') % 2 and re.search(rf'(^|[{delimiter}]) *"', text):
            raise LineError(line, "a quote is not closed; a name cannot span lines")
        try:
            cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise LineError(line, str(error)) from error
        cells = [unguard(cell.strip().replace("\xa0", " ")) for cell in cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(_Row(line, cells))
    filled = {column for row in rows for column, cell in enumerate(row.cells) if cell}
    return [_Row(line, [c for at, c in enumerate(cells) if at in filled]) for line, cells in rows]


def _titled_columns(rows: list[_Row]) -> tuple[int, list[int]] | None:
    """The position of the header and the columns of the two ends, unless they name vertices."""
    cells = [row.cells for row in rows]
    found = find_header(cells, _TITLES) or find_header(cells[:1], _SHORT_TITLES)
    uses = Counter(cell for row in cells for cell in row)
    return found if found and all(uses[cells[found[0]][at]] == 1 for at in found[1]) else None


def _pick(row: _Row, columns: list[int]) -> _Row:
    first, second = (row.cells[column] if column < len(row.cells) else "" for column in columns)
    return _Row(row.line, [first, second] if second else [first])


def _without_titles(rows: list[_Row], notes: list[str]) -> list[_Row]:
    """Drop words that stand above a list of numbered edges."""
    start = next((at for at, row in enumerate(rows) if row.numeric), 0)
    titles, body = rows[:start], rows[start:]
    names = {cell for row in body for cell in row.cells[:2]}
    if (
        len(titles) > len(body)
        or not all(row.numeric for row in body)
        or any(len(row.cells) == 2 and names & set(row.cells) for row in titles)
    ):
        return rows
    notes += [f"Line {row.line} is read as a title, not as an edge." for row in titles]
    return body


def _check_widths(rows: list[_Row]) -> None:
    """Without a header, only a weight may follow the two ends."""
    square = len(rows) > 2 and all(len(row.cells) == len(rows) for row in rows)
    if square and all(set(row.cells) <= {"0", "1"} for row in rows):
        raise LineError(rows[0].line, "this is an adjacency matrix; list one edge a line instead")
    for line, cells in rows:
        if len(cells) > 3 or (len(cells) == 3 and not _NUMBER.fullmatch(cells[2])):
            raise LineError(
                line,
                f"expected two vertices and perhaps a weight, but found {len(cells)} fields; "
                "quote names with spaces, title two columns source and target, or see --format",
            )


def _lists(lines: list[str]) -> list[list[str]]:
    bare = (re.sub(r"^\s*%.*|(^|\s)#.*", "", text) for text in lines)
    bare = (re.sub(r":\s*\[(.*)\],?\s*$", r": \1", text) for text in bare)
    split = (re.sub(r"^(\s*\S+?)(\s*(:|->)|\s+-+>?\s)|[,;]", r"\1 ", text) for text in bare)
    return list(filter(None, map(str.split, split)))


def parse_adjacency_list(lines: list[str]) -> Graph:
    """Read a vertex and then its neighbours on each line, perhaps with a colon between them."""
    rows = _lists(lines)
    graph: Graph = nx.Graph()
    graph.add_nodes_from(row[0] for row in rows)
    graph.add_edges_from((row[0], other) for row in rows for other in row[1:])
    return graph


def is_adjacency_list(lines: list[str]) -> bool:
    """Whether lines can only be an adjacency list. If they could be weighted edges too, ask."""
    if all(map(_MARKED_LIST.fullmatch, map(str.strip, lines))):
        return True
    rows = _lists(lines)
    heads, widths = {row[0] for row in rows}, {len(row) for row in rows}
    if len(heads) < len(rows) or max(widths, default=0) < 3 or any('"' in t for t in lines):
        return False
    ends = {vertex for row in rows for vertex in row[:2]}
    if any(len(set(row)) < len(row) or not ends.issuperset(row[2:]) for row in rows):
        return False
    if max(widths) == 3 and (2 in widths or ends == heads):
        raise InputError(
            "the third entries could be weights or neighbours; pass --format edges or --format "
            "adjlist, or end the file's name in .edges or .adjlist"
        )
    return ends == heads


def refuse_counts(lines: list[str]) -> None:
    """Refuse a list of edges whose first line may count them, and would add an edge or a vertex."""
    first, *rest = _lists(lines) or [[]]
    vertices = {vertex for row in rest for vertex in row[:2]}
    counts = [str(len(vertices)), str(len(rest))]
    if len(rest) > 1 and (first == counts or (first == counts[:1] and counts[0] not in vertices)):
        raise InputError(
            f"{' '.join(first)!r} at the top may count the vertices and edges; remove it if so, "
            "and else pass --format edges, or end the file's name in .edges"
        )
