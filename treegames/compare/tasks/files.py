"""Tasks made from files: users' own, and the library's."""

import logging
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from treegames.compare.tasks.convex import FixedTree, LocalSubproblems
from treegames.compare.tasks.learning import Learning
from treegames.compare.tasks.problem_task import ProblemTask
from treegames.compare.tasks.separability import Separability
from treegames.compare.tasks.task import Task
from treegames.core.errors import InputError, require_choice
from treegames.core.problem import Problem
from treegames.instances import library, read_instance
from treegames.instances.instance_file import Instance

_ON_PROBLEMS: dict[str, Callable[[str, Problem], ProblemTask[Any]]] = {
    Learning.kind: Learning,
    FixedTree.kind: FixedTree.on_chow_liu_tree,
    LocalSubproblems.kind: LocalSubproblems.drawn,
}
KINDS = (*_ON_PROBLEMS, Separability.kind)

_DATA_FILE = re.compile(
    r"(?P<stem>[^.].*?)(?<!\.truth)(?<!\.names)\.(json|csv|tsv|xlsx?|parquet|ord)(\.(gz|bz2|xz|zip))?",
    re.I,
)

_log = logging.getLogger("treegames")


def is_manifest(path: Path) -> bool:
    """Whether `path` stands for a whole suite that `generate hardness` wrote."""
    return path.name == "manifest.json" or (path / "manifest.json").is_file()


def manifest_tasks(path: Path) -> list[Task[Any]]:
    """Each instance of a hardness suite, with its known answer."""
    from treegames.reductions import read_manifest

    tasks: list[Task[Any]] = []
    for one in read_manifest(path):
        if one.construction == "learning":
            problem = Problem.pose(one.instance().data)
            task = Learning(one.name, problem, family=one.family, known_optimum=one.optimum)
            tasks.append(replace(task, lower_bound=one.lower_bound))
        else:
            tasks.append(Separability(one.name, one.instance(), one.answer, family=one.family))
    return tasks


def folder_tasks(
    folder: Path, read: Callable[[str], Instance] = read_instance, kind: str | None = None
) -> list[Task[Any]]:
    """A task for each instance of a hardness suite, or else for each data file in a folder."""
    if is_manifest(folder):
        return manifest_tasks(folder)
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if path.is_file() and (match := _DATA_FILE.fullmatch(path.name)):
            if (other := found.setdefault(match["stem"], path)) != path:
                raise InputError(f"{other} and {path} would both be named {match['stem']}")
        elif not path.name.startswith("."):
            _log.info("Left out: %s is not named as a table or an instance.", path)
    if not found:
        raise InputError(f"the folder {folder} holds no table and no instance")
    return [instance_task(name, read(str(path)), kind) for name, path in found.items()]


def library_task(entry: library.Entry, instance: Instance | None = None) -> Task[Any]:
    """The task that an entry of the library poses, with all that is known of it."""
    instance = instance or entry.instance()
    series, is_reduced = re.subn(r"-n\d+-", "-", entry.name)  # graphs of one kind and answer
    family = series if is_reduced else entry.family
    if entry.task == Separability.kind:
        return Separability(entry.name, instance, entry.separable, family=family)
    return Learning(
        entry.name,
        Problem.pose(instance.data),
        family=family,
        known_optimum=entry.optimum,
        best_value=entry.objective,
        lower_bound=entry.lower_bound,
        formulation=entry.formulation,
    )


def instance_task(
    name: str, instance: Instance, kind: str | None = None, optimum: float | None = None
) -> Task[Any]:
    """A task on an instance under its settings: learning, unless its potentials are fixed.

    One of the library's instances is recognised by its content, and gets its task and values.
    """
    entry = library.recognise(instance)
    if entry is not None and kind in (None, entry.task) and optimum is None:
        return replace(library_task(entry, instance), name=name)
    kind = kind or (Learning.kind if instance.fixed_game is None else Separability.kind)
    require_choice("task", kind, KINDS)
    if kind == Separability.kind:
        if optimum is not None:
            raise InputError(f"{name} is a yes-or-no question, which has no optimum")
        return Separability(name, instance)
    if instance.fixed_game is not None:
        raise InputError(f"{name} has fixed potentials, so its only task is separability")
    if optimum is not None and not 0 <= optimum < float("inf"):
        raise InputError(f"the optimum of {name} cannot be {optimum}")
    return replace(_ON_PROBLEMS[kind](name, Problem.pose(instance.data)), known_optimum=optimum)
