"""Our models as MPS or LP files that HiGHS, Gurobi and SCIP all read, each with its name map."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, TypeAlias, get_args

import pyomo.environ as pyo

from treegames.core.data.observations import Observations
from treegames.core.errors import InputError, require_choice
from treegames.core.files import Json, PathLike, atomic_path, check_ours, check_writable
from treegames.models.bridge.backend import Model
from treegames.models.bridge.lazy import active_objective
from treegames.models.files.name_map import MODEL_SUFFIXES, NAMES_FORMAT, NameMap
from treegames.models.fixed_tree import FixedTreeModel
from treegames.models.local import LocalModel
from treegames.models.parts.choice import ChoiceModel
from treegames.models.parts.large_features import TOO_LARGE, has_large_features

Units: TypeAlias = Literal["paper", "margin-1"]

_MAIN_VARIABLES = ("chosen", "node", "edge")
_COMMENT_MARKS = {".mps": "*", ".lp": "\\"}


def check_export_path(path: PathLike) -> Path:
    """The name map's path. Fails if either file cannot be written, or would cost a user's file."""
    if Path(path).suffix.lower() not in MODEL_SUFFIXES:
        raise InputError(f"a model file's name ends in .mps or .lp, and {path} does not")
    check_writable(path, beside := NameMap.path_beside(path))
    check_ours(beside, NAMES_FORMAT.mark, "give -o another name")
    return beside


def export_model(
    model: ChoiceModel | FixedTreeModel | LocalModel, path: PathLike, *, units: str = "paper"
) -> NameMap:
    """Write a model as MPS or LP, by the suffix of `path`, and its name map beside it.

    Cuts that are added on demand are written as they stand, with a fixed set added. If that
    leaves only a relaxation, the file's first lines and the map say so.

    Parameters
    ----------
    units
        The objective's: "paper", in which results report it, or "margin-1", in which it is
        1/margin² times as large. The variables are always θ/margin.
    """
    require_choice("units", units, get_args(Units))
    problem = model.problem
    data, unit = problem.data, problem.margin**2
    names = NameMap(
        model=model.pyomo.name,
        objective_unit=1.0 if units == "paper" else unit,
        potential_unit=problem.margin,
        problem=problem.settings,
    )
    if isinstance(model, ChoiceModel):
        lacking = " and ".join(model.add_fixed_cuts())
        changes = model.changes()
        names = replace(names, formulation=model.label, relaxation=lacking or None, changes=changes)
    else:
        names = replace(names, edges=[[data.players[i], data.players[j]] for i, j in model.edges])
    with _restated(model.pyomo, unit / names.objective_unit):
        return write_with_names(model.pyomo, path, names, data)


def write_with_names(
    model: Model, path: PathLike, names: NameMap, data: Observations | None
) -> NameMap:
    """Write any Pyomo model, and the map `names` completed by its columns and by any `data`."""
    beside = check_export_path(path)
    if data is not None:
        if has_large_features(data):
            raise InputError(f"{TOO_LARGE}, so the file's optimum would be misreported; rescale it")
        names = replace(names, read_options=data.source.options, data_checksum=data.checksum)
    comments = [f"treegames model: {names.model} {names.formulation or ''}".strip()]
    if names.relaxation:
        comments.append(f"RELAXATION: it has {names.relaxation}, so its optimum is a lower bound")
    if names.changes:
        comments.append("It has constraints of its own; the name map lists the changes")
    variables = _write_model(model, path, comments)
    columns = {label: _meaning(variable, data) for label, variable in variables.items()}
    names = replace(names, file=Path(path).name, columns=columns)
    names.save(beside)
    return names


@contextmanager
def _restated(model: Model, factor: float) -> Iterator[None]:
    """For a while, scale the objective, and fix the main variables by rows.

    Pyomo writes no column for a fixed variable, and a solution without it would read as 0.
    """
    if (objective := active_objective(model)) is None:
        raise InputError("the model has no active objective")
    original, variables = objective.expr, model.component_data_objects(pyo.Var)
    fixed = [v for v in variables if v.fixed and v.parent_component().name in _MAIN_VARIABLES]
    model.fixed_by_user = pyo.ConstraintList()
    try:
        objective.set_value(factor * original)
        for variable in fixed:
            variable.unfix()
            model.fixed_by_user.add(variable == variable.value)
        yield
    finally:
        objective.set_value(original)
        model.del_component("fixed_by_user")
        for variable in fixed:
            variable.fixed = True


def _write_model(model: Model, path: PathLike, comments: list[str]) -> dict[str, Any]:
    """Write a model atomically, under some lines of comment. Returns its variables by column."""
    suffix = Path(path).suffix.lower()
    options: dict[str, Any] = {"labeler": partial(_label, set())}
    if suffix == ".mps":  # older readers know no OBJSENSE section, and minimise anyway
        options["skip_objective_sense"] = active_objective(model).is_minimizing()
    with atomic_path(path) as draft, tempfile.TemporaryDirectory() as folder:
        raw = Path(folder, "model" + suffix)
        _, key = model.write(str(raw), io_options=options)
        with raw.open(encoding="utf-8") as lines, draft.open("w", encoding="utf-8") as file:
            file.writelines(f"{_COMMENT_MARKS[suffix]} {comment}\n" for comment in comments)
            file.writelines(line.replace(" ^ 2", "^2") for line in lines)  # for SCIP's LP reader
    symbols = model.solutions.symbol_map.pop(key).bySymbol
    return {label: item for label, item in symbols.items() if item.ctype is pyo.Var}


def _index_of(item: Any) -> tuple[Any, ...]:
    """The index of a variable or a constraint, which is empty for a scalar."""
    index = item.index()
    return () if index is None else index if isinstance(index, tuple) else (index,)


def _label(taken: set[str], item: Any) -> str:
    """A name such as edge_0_2_1_1_0. Pyomo's own symbolic labels mangle text, and can collide."""
    label = "_".join([*item.parent_component().name.split("."), *map(str, _index_of(item))])
    if label in taken or not re.fullmatch(r"[A-Za-z]{2}\w{0,200}", label, re.ASCII):
        label = f"_{len(taken)}"
    taken.add(label)
    return label


def _meaning(variable: Any, data: Observations | None) -> Json:
    name, parts = variable.parent_component().name, _index_of(variable)
    plain = [part if isinstance(part, int) else str(part) for part in parts]
    meaning: Json = {"variable": name, "index": plain}
    if data is not None and name in _MAIN_VARIABLES:
        players = parts[: 1 if name == "node" else 2]
        meaning["players"] = [data.players[i] for i in players]
        if name != "chosen":
            *choices, meaning["feature"] = parts[len(players) :]
            pairs = zip(players, choices, strict=True)
            meaning["strategies"] = [data.strategies[i][a] for i, a in pairs]
    return meaning
