"""Finished runs on disk: one small file each, written atomically, so a kill harms none."""

from collections.abc import Iterable
from dataclasses import asdict, fields
from pathlib import Path

from treegames.compare.measurement import Measurement
from treegames.compare.provenance import are_unchanged
from treegames.compare.tasks.task import Attempt
from treegames.core.files import Format, dump_json, make_folder_for, write_text
from treegames.instances.contents import read_json

ROW_FORMAT = Format("treegames-comparison-row", 3)

_ADDED_LATER: dict[str, object] = {
    "incumbents": (),
    "tree": (),
    "claimed_bound": None,
    "traceback": "",
    "modules": {},
    "cuts": {},
    "processor_seconds": None,
}


class RowStore:
    """A folder of rows. A file is named by its run's key, so a changed run finds none."""

    def __init__(self, folder: Path) -> None:
        make_folder_for(folder / "row.json")
        self._folder = folder

    def load(self, run: Attempt) -> Measurement | None:
        """The stored outcome of `run`, unless a module of the user's has changed since."""
        path = self._path(run)
        stored = read_row(path) if path.exists() else None
        is_current = stored and are_unchanged(stored.modules, run.contender.own_functions)
        return stored if is_current else None

    def save(self, run: Attempt, outcome: Measurement) -> None:
        """Store an outcome, with a description of its run for whoever reads the file."""
        document = ROW_FORMAT.stamp() | {"run": run.to_json()} | asdict(outcome)
        write_text(self._path(run), dump_json(document))

    def forget(self, runs: Iterable[Attempt]) -> None:
        """Remove the stored outcomes of these runs."""
        for run in runs:
            self._path(run).unlink(missing_ok=True)

    def _path(self, run: Attempt) -> Path:
        return self._folder / f"{run.key}.json"


def read_row(path: Path) -> Measurement:
    """Read one stored row."""
    from pydantic import TypeAdapter, ValidationError  # the runs are not charged for its memory

    with ROW_FORMAT.decoding(read_json(path), path) as document:
        saved = _ADDED_LATER | document
        entries = {entry.name: saved[entry.name] for entry in fields(Measurement)}
        try:
            return TypeAdapter(Measurement).validate_python(entries)
        except ValidationError as error:
            flaw = error.errors()[0]
            raise ValueError(f"{flaw['loc'][0]} cannot be {flaw['input']!r}") from error
