"""An outside solver's solution of an exported model, as a game."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import networkx as nx
import numpy as np

from treegames.core.arrays import Floats, Tree, as_tree
from treegames.core.data.observations import Observations
from treegames.core.errors import InputError, NoAnswerError
from treegames.core.files import PathLike
from treegames.core.game import Game
from treegames.core.positions import index_edges
from treegames.core.problem import Problem
from treegames.instances.contents import read_file
from treegames.models.files.name_map import MODEL_SUFFIXES, NameMap
from treegames.models.files.solution_formats import parse_solution

_Columns: TypeAlias = dict[str, dict[tuple[int, ...], float]]  # by variable, then by index
_Tables: TypeAlias = dict[tuple[int, ...], Floats]

_INTEGRALITY_TOLERANCE = 1e-4
_MAIN_COLUMN = re.compile(r"(chosen|node|edge)((?:_\d{1,9})+)", re.ASCII)


@dataclass(frozen=True)
class OutsideSolution:
    """A solution file, read.

    Attributes
    ----------
    claimed_objective
        What the file says, in the problem's units. None if it says nothing, or if there is no
        name map to give the units, or if the model had an objective of its own. For a relaxation
        it may be below the game's objective.
    names
        The name map, if there is one.
    """

    game: Game
    claimed_objective: float | None
    names: NameMap | None


def find_names(path: PathLike, names_path: PathLike | None = None) -> NameMap | None:
    """The given name map, else the one beside the solution file under the same stem, if any.

    If MODEL.mps and MODEL.lp both have one, the solution's columns decide, or a name MODEL.lp.sol.
    """
    if names_path is not None:
        return NameMap.load(names_path)
    model = Path(path).with_suffix("")
    if model.suffix.lower() in MODEL_SUFFIXES:
        places = [NameMap.path_beside(model)]
    else:
        places = [Path(f"{model}{suffix}.names.json") for suffix in ("", *MODEL_SUFFIXES)]
    maps = [NameMap.load(place) for place in places if place.is_file()]
    if len(maps) > 1:
        file = read_file(path)
        columns = parse_solution(file.text(), file.name).values.keys()
        fewest = min(len(columns - names.columns.keys()) for names in maps)
        maps = [names for names in maps if len(columns - names.columns.keys()) == fewest]
        if any(replace(names, file=maps[0].file) != maps[0] for names in maps):
            found = " or ".join(place.name for place in places if place.is_file())
            raise InputError(f"{file.name} may go with {found}; say which with --names")
    return maps[0] if maps else None


def read_outside_solution(
    problem: Problem, path: PathLike, names_path: PathLike | None = None
) -> OutsideSolution:
    """Read a solution of the whole problem, or of the problem on a fixed tree.

    The whole problem's columns explain themselves, so its name map only adds checks. What a
    solver's tolerance leaves on edges that are not chosen is dropped.

    Raises
    ------
    InputError
        If the file is malformed, or belongs to another model or other data.
    NoAnswerError
        If it holds no solution, or one that is not an allowed tree. A model that its user changed
        may give any forest.
    """
    file = read_file(path)
    solution, names = parse_solution(file.text(), file.name), find_names(path, names_path)
    if names is not None:
        _check_match(problem, names, solution.values, file.name)
    columns = _main_columns(solution.values)
    if names is not None and names.edges is not None:
        tree = index_edges(problem.data.roster, names.edges)
    else:
        tree = _chosen_tree(problem, columns["chosen"], file.name, mapped=names is not None)
    changes = names.changes if names else []
    if flaw := _cycle(tree) if changes else problem.trees.flaw(tree):
        cause = "; the model is only a relaxation" if names and names.relaxation else ""
        raise NoAnswerError(f"{file.name} is not an allowed tree: {flaw}{cause}")
    unit = problem.margin if names is None else names.potential_unit
    game = _game(problem.data, tree, columns, unit, file.name)
    claimed = None
    if names is not None and solution.objective is not None and "objective" not in changes:
        claimed = solution.objective * names.objective_unit
    return OutsideSolution(game, claimed, names)


def _cycle(edges: Tree) -> str | None:
    return "the edges form a cycle" if nx.cycle_basis(nx.Graph(edges)) else None


def _check_match(problem: Problem, names: NameMap, values: Mapping[str, float], place: str) -> None:
    if names.model not in ("tree", "fixed_tree"):
        raise InputError(f"{place} is for a {names.model} model, whose solution is no whole game")
    if names.data_checksum != problem.data.checksum:
        raise InputError(f"the model behind {place} was exported from other data")
    strangers = [column for column in values if column not in names.columns]
    # Solvers add columns of their own, such as one for a quadratic objective.
    for column in strangers:
        if _MAIN_COLUMN.fullmatch(column) or len(strangers) == len(values):
            raise InputError(f"{place} is for another model: the name map has no {column[:60]!r}")


def _main_columns(values: Mapping[str, float]) -> _Columns:
    columns: _Columns = {"chosen": {}, "node": {}, "edge": {}}
    for column, value in values.items():
        if match := _MAIN_COLUMN.fullmatch(column):
            columns[match[1]][tuple(map(int, match[2][1:].split("_")))] = value
    return columns


def _chosen_tree(
    problem: Problem, chosen: Mapping[tuple[int, ...], float], place: str, *, mapped: bool
) -> Tree:
    if not chosen and not mapped:
        raise InputError(
            f"{place} has no column chosen_I_J: it is not for a model that treegames exported, "
            "or it is for a fixed tree and needs its name map"
        )
    for index, value in chosen.items():
        if len(index) != 2 or not index[0] < index[1] < problem.n_players:
            raise _misfit(f"{place}: chosen", index)
        if min(abs(value), abs(value - 1)) > _INTEGRALITY_TOLERANCE:
            raise NoAnswerError(f"{place}: chosen_{index[0]}_{index[1]} is {value:g}, not 0 or 1")
    return as_tree(index for index, value in chosen.items() if value > 0.5)


def _game(data: Observations, tree: Tree, columns: _Columns, unit: float, place: str) -> Game:
    k = data.roster.counts
    nodes: _Tables = {(i,): np.zeros((k[i], data.node_features.shape[-1])) for i in range(len(k))}
    edges: _Tables = {(i, j): np.zeros((k[i], k[j], data.edge_features.shape[-1])) for i, j in tree}
    for name, tables, n_players in (("node", nodes, 1), ("edge", edges, 2)):
        for index, value in columns[name].items():
            table, at = tables.get(index[:n_players]), index[n_players:]
            if table is None and name == "edge":  # it is outside the tree
                continue
            if table is None or len(at) != table.ndim or np.any(np.greater_equal(at, table.shape)):
                raise _misfit(f"{place}: {name}", index)
            table[at] = unit * value
    return Game.for_data(data, tree, nodes.values(), edges.values())


def _misfit(what: str, index: tuple[int, ...]) -> InputError:
    return InputError(f"{what}_{'_'.join(map(str, index))} does not fit these data")
