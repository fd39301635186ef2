"""Undirected graphs from files: tell the format, and hand the text to its parser."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import PurePath
from typing import Any
from xml.etree import ElementTree

import networkx as nx

from treegames.core.errors import InputError, require_choice
from treegames.core.files import PathLike
from treegames.core.limits import check_limit
from treegames.instances.contents import read_file
from treegames.instances.graphs import dimacs, lists
from treegames.instances.graphs.base import Graph, LineError, check_vertex_count, filled_lines

_log = logging.getLogger("treegames")

MAX_GRAPH_CHARACTERS = 2**26

_LINE_END = re.compile(r"\r\n|\r|\n")
_GRAPH6_PREFIX = re.compile(r"(>>(?:graph|sparse)6<<)?(:?)(~~[?-~]{6}|~[?-~]{3}|[?-}])")
_SIGNATURES = {
    "graphml": r"\A\s*<(\?xml|graphml|!--)",
    "graph6": r"\A\s*>>(graph|sparse)6<<",
    "steinlib": r"^[ \t]*SECTION[ \t]+Graph",
    "hcp": r"^[ \t]*(EDGE_DATA_SECTION|DIMENSION[ \t]*:)",
    "dimacs": r"^[ \t]*p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+",
}
# These would pass for edge lists, and give a wrong graph.
_FOREIGN_SIGNATURES = {
    "GML": r"^[ \t]*graph\s*\[",
    "DOT": r"^[ \t]*(strict )?(di)?graph\b[^\n{]*\{[ \t]*($|\S.*(--|->))",
    "Pajek": r"^\*vertices",
    "Matrix Market": r"\A%%MatrixMarket",
    "JSON": r"\A\s*(\{\s*\"|\[\s*[\[{])",
}


def read_graph(path: PathLike, *, format: str | None = None, encoding: str | None = None) -> Graph:
    """Read a graph whose vertices are named as in the file.

    Loops, repeated edges, directions and weights are dropped; isolated vertices stay.

    Parameters
    ----------
    path
        A file, which may be compressed; "-" is standard input.
    format
        "dimacs", "hcp", "steinlib", "metis", "edges", "adjlist", "graphml" or "graph6". By default
        the content decides.
    encoding
        That of the text, such as "cp1251", if it is not Unicode.
    """
    file = read_file(path)
    return parse_graph(file.text(encoding), file.name, format=format)


def parse_graph(text: str, place: str, *, format: str | None = None) -> Graph:
    """Like `read_graph`, for text; `place` names its origin in messages."""
    if format is not None:
        require_choice("graph format", format, _FORMATS)
    check_limit(f"characters in {place}", len(text), MAX_GRAPH_CHARACTERS)
    lines = _LINE_END.split(text.rstrip())
    try:
        parse, _ = _FORMATS[format or _detect_format("\n".join(lines), place)]
        graph = simple_graph(parsed := parse(lines))
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
    for note in [*parsed.graph.get("notes", ()), *_look_alikes(graph)]:
        _log.info("%s: %s", place, note)
    return graph


def simple_graph(source: "nx.Graph[Any]") -> Graph:
    """An undirected copy of any networkx graph, with text for names and no loops or repeats."""
    if not isinstance(source, nx.Graph):
        raise InputError(f"expected a networkx graph, not a {type(source).__name__}")
    if not len(source):
        raise InputError("the graph has no vertices")
    check_vertex_count(len(source))
    name, count = Counter(map(str, source)).most_common(1)[0]
    if count > 1:
        raise InputError(f"{count} vertices are named {name!r} when written as text")
    graph: Graph = nx.Graph()
    graph.add_nodes_from(map(str, source))
    graph.add_edges_from((str(u), str(v)) for u, v in source.edges() if u != v)
    return graph


def _look_alikes(graph: Graph) -> list[str]:
    """A note on names that differ only in case, spacing or how their letters are encoded."""
    spellings: dict[str, str] = {}
    for name in graph:
        plain = " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        if (other := spellings.setdefault(plain, name)) != name:
            return [f"{other!r} and {name!r} look alike, but are read as two vertices."]
    return []


def _detect_format(text: str, place: str) -> str:
    def shows(signature: str) -> re.Match[str] | None:
        return re.search(signature, text[:100_000], re.IGNORECASE | re.MULTILINE)

    for name, signature in _SIGNATURES.items():
        if shows(signature):
            return name
    for name, signature in _FOREIGN_SIGNATURES.items():
        if found := shows(signature):
            line = text.count("\n", 0, found.start()) + 1
            raise LineError(line, f"this is {name}; convert it to GraphML or to an edge list")
    suffixes = PurePath(place.lower()).suffixes
    if named := [name for name, (_, own) in _FORMATS.items() if own.intersection(suffixes)]:
        return named[0]
    if re.fullmatch(r":?[?-~]+", text.strip()):
        return "graph6"
    if shows(r"\A(c\b.*\n)*e \d+ \d+$"):
        return "dimacs"
    lines = text.split("\n")
    if dimacs.is_metis(lines) or (".graph" in suffixes and shows(r"^ *\d+ +\d+ +\d+[ \d]*$")):
        return "metis"  # whose parser names any flaw
    if text.strip() and lists.is_adjacency_list(lines):
        return "adjlist"
    lists.refuse_counts(lines)
    return "edges"


def _parse_graph6(lines: list[str]) -> "nx.Graph[Any]":
    filled = list(filled_lines(lines))
    if not filled:
        raise InputError("the file is empty")
    if len(filled) > 1:
        raise LineError(filled[1][0], "a second graph6 graph begins; give one graph a file")
    line, text = filled[0]
    prefix = _GRAPH6_PREFIX.match(text)
    if prefix is None or not re.fullmatch("[?-~]*", text[prefix.end() :]):
        raise LineError(line, "graph6 holds only the characters from '?' to '~'")
    digits = prefix[3][len(prefix[3]) // 4 :]  # one or two leading '~' mark the longer sizes
    check_vertex_count(sum((ord(c) - 63) << 6 * at for at, c in enumerate(reversed(digits))))
    decode: Any = nx.from_sparse6_bytes if prefix[2] else nx.from_graph6_bytes
    try:
        graph: nx.Graph[Any] = decode(text[prefix.start(2) :].encode())
    except nx.NetworkXError as error:
        raise LineError(line, f"truncated or corrupt graph6: {error}") from error
    return graph


def _parse_graphml(lines: list[str]) -> Graph:
    """Read the one graph of a document, with its nested graphs, and no attributes but names."""
    text = "\n".join(lines)
    blank_lines = text[: len(text) - len(text.lstrip())].count("\n")
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        cause = str(error).partition(":")[0]
        raise LineError(error.position[0] + blank_lines, f"truncated or corrupt: {cause}") from None
    if (count := len(root.findall("{*}graph"))) != 1:
        raise InputError(f"not valid GraphML with one graph: it has {count}; give one graph a file")
    if root.find(".//{*}hyperedge") is not None:
        raise InputError("this GraphML has hyperedges, which a graph cannot hold")
    nodes = root.findall(".//{*}graph/{*}node")
    ids = [node.get("id", "") for node in nodes]
    edges = root.findall(".//{*}graph/{*}edge")
    graph: Graph = nx.Graph()
    graph.add_nodes_from(ids)
    graph.add_edges_from((edge.get("source", ""), edge.get("target", "")) for edge in edges)
    if "" in graph:
        raise InputError("not valid GraphML: a node lacks its id, or an edge one of its ends")
    # igraph and yEd number their nodes n0, n1, … and keep the names in an attribute.
    keys = {key.get("id"): key.get("attr.name") for key in root.findall("{*}key")}
    for title in ("name", "label") if all(re.fullmatch(r"(n\d+:*)+", v) for v in graph) else ():
        names = [_attribute(node, title, keys) for node in nodes]
        if all(names) and len(set(names)) == len(graph):
            return nx.relabel_nodes(graph, dict(zip(ids, names, strict=True)))
    return graph


def _attribute(node: ElementTree.Element, title: str, keys: dict[str | None, str | None]) -> str:
    own = (data.text for data in node.findall("{*}data") if keys.get(data.get("key")) == title)
    return next(own, None) or node.findtext("{*}data//{*}NodeLabel") or ""


# Each format's parser, and the suffixes that name it.
_FORMATS: dict[str, tuple[Callable[[list[str]], "nx.Graph[Any]"], set[str]]] = {
    "dimacs": (dimacs.parse_dimacs, {".col", ".clq", ".dimacs"}),
    "hcp": (dimacs.parse_hcp, {".hcp"}),
    "steinlib": (dimacs.parse_steinlib, set()),
    "metis": (dimacs.parse_metis, {".metis"}),
    "adjlist": (lists.parse_adjacency_list, {".adjlist", ".adj"}),
    "edges": (lists.parse_edge_list, {".edges", ".edgelist"}),
    "graphml": (_parse_graphml, {".graphml"}),
    "graph6": (_parse_graph6, {".g6", ".s6"}),
}
