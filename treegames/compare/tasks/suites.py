"""Suites: selections from the library, the convex tasks on some of its tables, and folders."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from treegames.compare.tasks.files import folder_tasks, instance_task, library_task
from treegames.compare.tasks.task import Task
from treegames.core.errors import InputError
from treegames.core.files import PathLike
from treegames.instances import library

DEFAULT_SUITE = "quick"
SELECTIONS = (*library.GRADES, "quick", "exact", "hardness", "hardness-ladder")
"""The parts of the library that can be named without it."""

_CONVEX_TABLES = ("noisy-6x60", "noisy-40x300", "noisy-100x500", "contexts-6x30", "contexts-14x120")

_log = logging.getLogger("treegames")


def _convex(kind: str) -> list[Task[Any]]:
    entries = map(library.entry, _CONVEX_TABLES)
    return [replace(instance_task(e.name, e.instance(), kind), family=e.family) for e in entries]


def _agm() -> list[Task[Any]]:
    from treegames.compare.tasks.agm import AgmGames, AgmTraining

    sizes = ((2, 4), (3, 10), (10, 10), (30, 10))
    tasks = (kind.generated(*size) for kind in (AgmTraining, AgmGames) for size in sizes)
    return [replace(task, family="chains") for task in tasks]


SUITES: dict[str, Callable[[], list[Task[Any]]]] = {
    **{kind: partial(_convex, kind) for kind in ("fixed-tree", "local")},
    "agm": _agm,
}


def _library(*words: str) -> list[Task[Any]]:
    entries = library.entries(*words)
    if recipes := [entry.name for entry in entries if entry.recipe]:
        _log.info(
            "Left out: %s. `treegames library NAME --source FILE -o FOLDER/NAME.json` builds each "
            "from its publisher's file.",
            ", ".join(recipes),
        )
    return [library_task(entry) for entry in entries if not entry.recipe]


def suite_tasks(name: str, *, within: PathLike = ".") -> list[Task[Any]]:
    """The tasks of a suite; the same on every call.

    Parameters
    ----------
    name
        "library"; one of its grades, or "quick", "exact", "hardness" or "hardness-ladder";
        "library:easy:learning" and the like, for the entries that match every word; "fixed-tree",
        "local" or "agm"; or else a folder of data files.
    within
        Where a folder's path starts from.
    """
    if name in SUITES:
        return SUITES[name]()
    first, *words = name.split(":")
    if first in ("library", *SELECTIONS):
        if tasks := _library(*words) if first == "library" else _library(first, *words):
            return tasks
        raise InputError(f"the suite {name} holds no instance that ships with treegames")
    if not (name and Path(within, name).is_dir()):
        names = ", ".join(["library", *SELECTIONS, *SUITES])
        raise InputError(f"unknown suite {name!r}; choose from {names}, or name a folder")
    return folder_tasks(Path(within, name))
