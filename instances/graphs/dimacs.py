"""The formats whose vertices are named 1 to n: DIMACS, SteinLib's, TSPLIB's HCP and METIS."""

import re
from collections.abc import Iterator

from treegames.core.errors import InputError
from treegames.instances.graphs.base import Graph, LineError, filled_lines, numbered_graph

# Vertex weights, coordinates, parameters and stored solutions say nothing about the edges.
_OTHER_DIMACS_LINES = {"n", "v", "d", "x", "s"}
_HCP_FIELD = re.compile(r"([A-Za-z_]+)\s*:?\s*(.*)")


def _whole_number(line: int, word: str, what: str) -> int:
    if not re.fullmatch(r"-?[0-9]{1,18}", word):
        raise LineError(line, f"{what} must be a whole number, not {word[:40]!r}")
    return int(word)


def _vertices(line: int, word: str) -> Graph:
    count = _whole_number(line, word, "the number of vertices")
    if count < 1:
        raise LineError(line, f"a graph needs at least one vertex, not {count}")
    return numbered_graph(count)


def _vertex(line: int, word: str, graph: Graph) -> str:
    number = _whole_number(line, word, "a vertex")
    if not 1 <= number <= len(graph):
        raise LineError(line, f"vertex {number} is outside 1 to {len(graph)}")
    return str(number)


def parse_dimacs(lines: list[str]) -> Graph:
    """Read `p edge VERTICES EDGES` and the `e U V` lines after it."""
    graph, declared, found = None, 0, 0
    for line, text in filled_lines(lines):
        kind, *words = text.lower().split()
        if kind[0] in "c#%" or kind in _OTHER_DIMACS_LINES:
            continue
        if kind == "p":
            if graph is not None or len(words) != 3:
                raise LineError(line, "expected a single line 'p edge VERTICES EDGES'")
            graph = _vertices(line, words[1])
            declared = _whole_number(line, words[2], "the number of edges")
            continue
        if graph is None:
            raise LineError(line, f"expected 'p edge VERTICES EDGES', not {text[:40]!r}")
        ends = words if kind in ("e", "a") else [kind, *words]  # PACE files omit the letter
        if len(ends) not in (2, 3) or not ends[0].lstrip("-").isdigit():
            raise LineError(line, f"expected an edge 'e U V', not {text[:40]!r}")
        graph.add_edge(_vertex(line, ends[0], graph), _vertex(line, ends[1], graph))
        found += 1
    if graph is None:
        raise LineError(len(lines), "the file ends without a line 'p edge VERTICES EDGES'")
    # Some published files count each edge in both directions, yet list it once.
    counted_twice = 2 * found == declared and found == graph.number_of_edges()
    if found < declared and not counted_twice:
        raise LineError(len(lines), f"truncated: {found} edges of the {declared} declared")
    if found < declared:
        graph.graph["notes"] = [f"{declared} edges are declared and {found} listed; is it whole?"]
    return graph


def parse_steinlib(lines: list[str]) -> Graph:
    """Read the section `Graph`, whose lines are those of DIMACS under another header."""
    kept, vertices, is_inside = [""] * len(lines), "", False
    for line, text in filled_lines(lines):
        kind, *words = text.lower().split()
        if kind in ("section", "end"):
            is_inside = words == ["graph"]
        elif is_inside and kind == "nodes":
            vertices = " ".join(words)
        elif is_inside:
            start = f"p edge {vertices}" if kind in ("edges", "arcs") else kind
            kept[line - 1] = " ".join([start, *words[:2]])
    return parse_dimacs(kept)


def dimacs_text(graph: Graph) -> str:
    """A graph on the vertices "1" to n, as a DIMACS file."""
    lines = [f"p edge {len(graph)} {len(graph.edges)}", *(f"e {u} {v}" for u, v in graph.edges)]
    return "\n".join(lines) + "\n"


def parse_hcp(lines: list[str]) -> Graph:
    """Read a TSPLIB Hamiltonian cycle problem, as an EDGE_LIST or an ADJ_LIST."""
    graph, by_adjacency = None, False
    remaining = filled_lines(lines)
    for line, text in remaining:
        field = _HCP_FIELD.fullmatch(text)
        if field is None:
            raise LineError(line, f"expected 'KEYWORD : VALUE', not {text[:40]!r}")
        key, value = field[1].upper(), field[2].upper()
        if key == "TYPE" and value != "HCP":
            raise LineError(line, f"only TSPLIB files of TYPE HCP hold a graph, not {value[:40]!r}")
        if key == "EDGE_DATA_FORMAT":
            if value not in ("EDGE_LIST", "ADJ_LIST"):
                raise LineError(line, f"expected EDGE_LIST or ADJ_LIST, not {value[:40]!r}")
            by_adjacency = value == "ADJ_LIST"
        elif key == "DIMENSION":
            graph = _vertices(line, value)
        elif key == "EDGE_DATA_SECTION":
            if graph is None:
                raise LineError(line, "DIMENSION must come before EDGE_DATA_SECTION")
            if not _add_edges(graph, remaining, by_adjacency):
                graph.graph["notes"] = ["The edges end with neither -1 nor EOF; is it whole?"]
            return graph
    raise LineError(len(lines), "truncated: the file ends before EDGE_DATA_SECTION")


def _add_edges(graph: Graph, lines: Iterator[tuple[int, str]], by_adjacency: bool) -> bool:
    """Add a pair a line, or lists `VERTEX NEIGHBOUR… -1`. Say whether an end mark closed them."""
    centre = None
    for line, text in lines:
        words = text.upper().split()
        if not by_adjacency and words[0] not in ("-1", "EOF"):
            if len(words) != 2 or "-1" in words:
                raise LineError(line, f"expected an edge 'U V', not {text[:40]!r}")
            words.append("-1")
        for word in words:
            if word == "EOF" or (word == "-1" and centre is None):
                return True
            if word == "-1":
                centre = None
            elif centre is None:
                centre = _vertex(line, word, graph)
            else:
                graph.add_edge(centre, _vertex(line, word, graph))
    return False


def parse_metis(lines: list[str]) -> Graph:
    """Read `VERTICES EDGES [FORMAT [WEIGHTS]]`, then the neighbours of vertex 1, 2 and so on."""
    rows = [(n, text.split()) for n, text in enumerate(lines, 1) if text.lstrip()[:1] != "%"]
    for line, words in rows:
        if not all(re.fullmatch("[0-9]{1,18}", word) for word in words):
            raise LineError(line, "a METIS file holds only whole numbers")
    start = next((at for at, (_, words) in enumerate(rows) if words), None)
    if start is None or not 2 <= len(rows[start][1]) <= 4:
        raise LineError(rows[start or 0][0] if rows else 1, "expected METIS's 'VERTICES EDGES'")
    (first, head), body = rows[start], rows[start + 1 :]
    vertices, edges, form, weights = [*map(int, head), *(0, 0, 0, 1)[len(head) :]]
    sized, weighted, edges_weighted = (digit == "1" for digit in f"{form:03}"[-3:])
    graph, arcs = numbered_graph(vertices), set[tuple[int, int]]()
    for vertex, (line, words) in enumerate(body, 1):
        for other in map(int, words[sized + weighted * weights :: 1 + edges_weighted]):
            if not (vertex <= vertices and 1 <= other <= vertices and other != vertex):
                raise LineError(line, f"{vertex} to {other} is no edge among {vertices} vertices")
            arcs.add((vertex, other))
    if len(arcs) != 2 * edges or any((v, u) not in arcs for u, v in arcs):
        raise LineError(first, f"truncated or corrupt: {edges} edges are not each listed twice")
    graph.add_edges_from((str(u), str(v)) for u, v in sorted(arcs))
    return graph


def is_metis(lines: list[str]) -> bool:
    """Whether lines are a whole METIS file. A list of edges is not symmetric by chance."""
    try:
        return parse_metis(lines).number_of_edges() > 0
    except InputError:
        return False
