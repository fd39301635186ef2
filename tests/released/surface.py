"""Describes the public surface. Run it at a release, to store what later ones must keep."""

import dataclasses
import importlib
import inspect
import json
from pathlib import Path

import typer

from treegames.cli.main import build_app

STORED = Path(__file__).with_name("surface.json")
PACKAGES = [
    "",
    *(".analysis", ".analysis.verification", ".compare", ".decomposition.paper", ".instances"),
    *(".instances.labelled", ".models", ".models.bridge", ".parallel", ".reductions"),
    *(".report", ".selection", ".structured", ".decomposition.pricing", ".instances.library"),
]
TAUGHT = {
    ".core.monitor": ["Monitor"],
    ".core.subproblems": ["Coupling"],
    ".decomposition.fitting": ["tree_objectives"],
    ".decomposition.mip": ["relaxation_bound", "solve_mip", "tighten"],
    ".decomposition.phase1_milp": ["Phase1Optimum", "score_all_neighbourhoods", "solve_phase1"],
    ".models.agm": ["add_inner_game", "add_training"],
    ".models.phase1": ["Phase1Model"],
    ".selection.estimator": ["GameEstimator"],
    ".structured.metrics": [
        "flat_accuracy_score",
        "flat_classification_report",
        "flat_f1_score",
        "flatten",
    ],
}

# What the package's own modules share, and users have no need of. An entry is a name that is
# exported, a member of any class, or the member of one class.
PLUMBING = {
    *("SOLVERS", "StoppedBuilding", "recording", "unless_stopped", "recognise"),
    *(".check_attraction", ".contenders", ".identity", ".known", ".known_bound", ".miniature"),
    *(".proved_bound", ".rescore", ".solve_with", ".tree_of", ".varied", ".solver_variants"),
    *(".add_cuts", ".add_fixed_cuts", ".adds_cuts", ".suggest", ".touch"),
    *(".underestimates", ".solve_once", ".check_parameters", ".check_features"),
    *(".catching_interrupts", ".overdue", ".reserving"),
    *(".raise_if_stopped", "Check.that", "Context.checked", "DoubtError.lines", "Grid.names"),
    *("Campaign.runs", "Comparison.kinds", "Comparison.tables"),
    *(f"{task}.solve" for task in ("FixedTree", "Learning", "LocalSubproblems", "Separability")),
    *("Task.solve", "Contender.open", "Contender.own_functions", "Attempt.key", "Attempt.to_json"),
    *("NeighbourhoodModel.parts", "Phase1Model.parts", ".potentials_"),
    *("TreeModel.parts", "TreeModel.suiting", "TreeModel.formulation_on"),
    *("Session.__init__", "Equilibria.__init__", "TreeSpace.__init__", ".refuse_side_constraints"),
    *("Multipliers.of_neighbourhoods", "Multipliers.unpacked"),
}


def is_public(cls, member):
    """Whether a member of a class is for users."""
    is_private = member.startswith("_") and member != "__init__"
    return not (is_private or {f".{member}", f"{cls.__name__}.{member}"} & PLUMBING)


def public_paths():
    """Every public name, as "module:name"."""
    listed = {module: importlib.import_module(f"treegames{module}").__all__ for module in PACKAGES}
    return [
        f"treegames{module}:{name}"
        for module, names in (listed | TAUGHT).items()
        for name in names
        if name not in PLUMBING
    ]


def parameters(function):
    """Each as "name", "name=default" or "name=…", with the markers of a signature between them."""
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return []
    described = []
    for name, parameter in signature.parameters.items():
        stars = {parameter.VAR_POSITIONAL: "*", parameter.VAR_KEYWORD: "**"}.get(parameter.kind, "")
        if parameter.kind is parameter.KEYWORD_ONLY and not any(p[0] == "*" for p in described):
            described.append("*")
        default = parameter.default
        is_plain = default is None or isinstance(default, bool | int | float | str)
        suffix = "" if default is parameter.empty else f"={default!r}" if is_plain else "=…"
        described.append(stars + name + suffix)
    return described


def describe(path):
    """The parameters of a name, and of each public member that our own classes give it."""
    module, name = path.split(":")
    value = getattr(importlib.import_module(module), name)
    is_called = is_public(value, "__init__") if inspect.isclass(value) else callable(value)
    found = {path: parameters(value) if is_called else []}
    if inspect.isclass(value):
        ours = [base for base in value.__mro__ if base.__module__.startswith("treegames")]
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        members = {member for base in ours for member in vars(base)} | {f.name for f in fields}
        for member in sorted(
            member for member in members - {"__init__"} if is_public(value, member)
        ):
            held = getattr(value, member, None)
            found[f"{path}.{member}"] = parameters(held) if inspect.isroutine(held) else []
    return found


def names():
    """The parameters of every public name and member."""
    return {key: found for path in public_paths() for key, found in describe(path).items()}


def commands(command=None, name="treegames"):
    """Each command's arguments in capitals, then its flags. Those that take a value end in "="."""
    command = command or typer.main.get_command(build_app())
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    found = {name: [p.name.upper() + "?" * (not p.required) for p in arguments]}
    for option in (p for p in command.params if p not in arguments):
        suffix = "" if option.is_flag else "=!" if option.required else "="
        found[name] += [flag + suffix for flag in (*option.opts, *option.secondary_opts)]
    for word, inner in getattr(command, "commands", {}).items():
        found |= commands(inner, f"{name} {word}")
    return found


def _lines(entries):
    return ",\n".join(
        f"  {json.dumps(key)}: {json.dumps(entries[key], ensure_ascii=False)}"
        for key in sorted(entries)
    )


if __name__ == "__main__":
    text = f'{{"names": {{\n{_lines(names())}\n}},\n"commands": {{\n{_lines(commands())}\n}}}}\n'
    STORED.write_text(text, encoding="utf-8")
