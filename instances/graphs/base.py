"""What the graph parsers share."""

from collections.abc import Iterator
from typing import TypeAlias

import networkx as nx

from treegames.core.errors import InputError
from treegames.core.limits import check_limit

Graph: TypeAlias = "nx.Graph[str]"

MAX_GRAPH_VERTICES = 100_000


class LineError(InputError):
    """A flaw on one line of a file, whose name the caller adds."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def check_vertex_count(count: int) -> None:
    """Refuse a graph with too many vertices to hold."""
    check_limit("vertices", count, MAX_GRAPH_VERTICES)


def numbered_graph(count: int) -> Graph:
    """The vertices "1" to `count`, without edges."""
    check_vertex_count(count)
    graph: Graph = nx.Graph()
    graph.add_nodes_from(str(vertex) for vertex in range(1, count + 1))
    return graph


def filled_lines(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    return ((number, text.strip()) for number, text in enumerate(lines, 1) if text.strip())
