"""Hardness cases from a folder of graph files, each settled on the graph itself."""

import logging
import re
from contextlib import suppress
from pathlib import Path

from treegames.core.errors import InputError, NoAnswerError
from treegames.core.files import PathLike
from treegames.core.limits import check_limit
from treegames.core.monitor import Monitor
from treegames.instances.graphs.base import Graph
from treegames.instances.graphs.reading import read_graph
from treegames.reductions.constructions import check_degree, check_size
from treegames.reductions.spanning_trees import bounded_degree_tree
from treegames.reductions.suites import MAX_CASES, Case, OwnGraph

_NO_GRAPH = re.compile(r"(\.|readme|licen[cs]e).*|.*\.(md|pdf|html?|png|svg|tour(\.gz)?)", re.I)
_METHODS = {"dynamic": "dynamic programming", "milp": "the flow model on highs"}

_log = logging.getLogger("treegames")


def graph_suite(
    folder: PathLike, degree: int = 2, *, time_limit: float = 60.0, construction: str = "complete"
) -> list[Case]:
    """A case for each graph file in a folder, in any format that `read_graph` takes.

    A graph that is not settled within `time_limit` seconds has the answer None. Every file is read,
    and its size held against the limit of the `construction`, before any is settled.
    """
    check_degree(degree)
    if not Path(folder).is_dir():
        raise InputError(f"{folder} is not a folder; for one graph, use `treegames reduce`")
    paths: dict[str, Path] = {}
    for path in sorted(Path(folder).iterdir()):
        stem = Path(re.sub(r"(?i)\.(gz|bz2|xz|zip)$", "", path.name)).stem
        if not path.is_file() or _NO_GRAPH.fullmatch(path.name):
            _log.info("Left out: %s is not named as a graph.", path)
        elif (other := paths.setdefault(stem, path)) != path:
            raise InputError(f"{other} and {path} would both be named {stem}")
    if not paths:
        raise InputError(f"the folder {folder} holds no graph file")
    check_limit("cases", len(paths), MAX_CASES)
    graphs = {stem: read_graph(path) for stem, path in paths.items()}
    for stem, graph in graphs.items():
        try:
            check_size(len(graph), construction)
        except InputError as error:
            raise InputError(f"{paths[stem]}: {error}") from error
    return [_settled(stem, graphs[stem], degree, time_limit) for stem in graphs]


def _settled(name: str, graph: Graph, degree: int, time_limit: float) -> Case:
    monitor = Monitor(time_limit)
    for method, words in _METHODS.items():
        with suppress(NoAnswerError):
            tree = bounded_degree_tree(graph, degree, method=method, time_limit=monitor.remaining)
            return Case(
                OwnGraph(name, degree, tree is not None), graph, tree, f"decided by {words}"
            )
    return Case(OwnGraph(name, degree, None), graph, None, f"not settled in {time_limit:g} s")
