"""Suites on disk: a folder of instances and graphs, and a manifest that alone has the answers."""

import hashlib
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from treegames.core.errors import InputError, require_choice
from treegames.core.files import (
    Format,
    Json,
    PathLike,
    check_ours,
    dump_json,
    make_folder_for,
    read_bytes,
    write_text,
)
from treegames.instances.contents import read_json
from treegames.instances.graphs.dimacs import dimacs_text
from treegames.instances.instance_file import Instance, load_instance, save_instance
from treegames.reductions.constructions import CONSTRUCTIONS, check_size
from treegames.reductions.learning import learning_bound
from treegames.reductions.suites import Case, Recipe

MANIFEST_FORMAT = Format("treegames-hardness-suite", 3)
MANIFEST_NAME = "manifest.json"

_ADVICE = "give -o another folder"


@dataclass(frozen=True)
class SuiteEntry:
    """One case of a saved suite. `sha256` is that of the instance file at `path`.

    `answer` says whether the graph has the tree, or is None if that is unknown. With the "learning"
    construction, a yes has an `optimum`, and every case a `lower_bound`.
    """

    name: str
    answer: bool | None
    path: Path
    sha256: str
    construction: str = "complete"
    family: str | None = None
    optimum: float | None = None
    lower_bound: float | None = None

    def instance(self) -> Instance:
        """Load the instance, unless it has changed since the manifest was written."""
        if _sha256(self.path) != self.sha256:
            raise InputError(f"{self.path} does not match its checksum in the manifest")
        return load_instance(self.path)


def write_suite(cases: Iterable[Case], folder: PathLike, *, construction: str = "complete") -> Json:
    """Write each case as an instance and as a DIMACS graph, then the manifest, and return that.

    A suite that is already in the folder is added to. No other file there is replaced.
    """
    cases, path = list(cases), Path(folder, MANIFEST_NAME)
    for case in cases:
        check_size(len(case.graph), construction)
    make_folder_for(path)
    earlier = _saved_entries(path, construction)
    for case in cases:
        _check_files_are_ours(case, path.parent, construction, earlier.get(case.name, {}))
    new = {case.name: _write_case(case, path.parent, construction) for case in cases}
    entries = _saved_entries(path, construction) | new  # another run may have added its own
    manifest = MANIFEST_FORMAT.stamp() | {"construction": construction}
    manifest["instances"] = list(entries.values())
    write_text(path, dump_json(manifest))
    return manifest


def _saved_entries(path: Path, construction: str) -> dict[str, Json]:
    check_ours(path, MANIFEST_FORMAT.name, _ADVICE)
    if not path.exists() or not path.stat().st_size:
        return {}
    with MANIFEST_FORMAT.decoding(read_json(path), path) as manifest:
        found = manifest["construction"]
        entries = {str(saved["name"]): dict(saved) for saved in manifest["instances"]}
    if found != construction:
        raise InputError(f"{path} lists a suite of the {found} construction; {_ADVICE}")
    return entries


def _check_files_are_ours(case: Case, folder: Path, construction: str, entry: Json) -> None:
    """A file is ours if the manifest has its checksum, or if a killed run wrote just the same."""
    instance_path, graph_path = _paths(case, folder)
    if instance_path.exists() and _sha256(instance_path) != entry.get("sha256"):
        check_ours(instance_path, dump_json(case.instance(construction).to_json()), _ADVICE)
    if graph_path.exists() and _sha256(graph_path) != entry.get("graph_sha256"):
        check_ours(graph_path, dimacs_text(case.graph), _ADVICE)


def _paths(case: Case, folder: Path) -> tuple[Path, Path]:
    return folder / f"{case.name}.json", folder / f"{case.name}.col"


def _write_case(case: Case, folder: Path, construction: str) -> Json:
    instance = case.instance(construction)
    instance_path, graph_path = _paths(case, folder)
    save_instance(instance, instance_path)
    write_text(graph_path, dimacs_text(case.graph))
    may_be_yes = case.answer is not False
    bound = learning_bound(case.graph, may_be_yes) if construction == "learning" else None
    return {
        "name": case.name,
        "parameters": asdict(case.recipe) if isinstance(case.recipe, Recipe) else None,
        "degree": case.degree,
        "vertices": len(case.graph),
        "edges": case.graph.number_of_edges(),
        "file": instance_path.name,
        "sha256": _sha256(instance_path),
        "data_checksum": instance.data.checksum,
        "graph_file": graph_path.name,
        "graph_sha256": _sha256(graph_path),
        "answer": case.answer,
        "separable": case.answer if bound is None else None,
        "optimum": bound if case.answer else None,
        "lower_bound": bound,
        "witness": None if case.witness is None else [list(edge) for edge in case.witness.edges],
        "reason": case.reason,
    }


def read_manifest(path: PathLike) -> list[SuiteEntry]:
    """The entries of a saved suite, given its folder or its manifest."""
    path = Path(path, MANIFEST_NAME) if Path(path).is_dir() else Path(path)
    with MANIFEST_FORMAT.decoding(read_json(path), path) as manifest:
        construction = manifest["construction"]
        require_choice("construction", construction, CONSTRUCTIONS)
        return [_entry(saved, path.parent, construction) for saved in manifest["instances"]]


def _entry(saved: Json, folder: Path, construction: str) -> SuiteEntry:
    file, answer = saved["file"], saved.get("answer", saved["separable"])  # version 1 has no answer
    if Path(file).name != file or not file.isprintable():
        raise InputError(f"{file!r} is not a file in the suite's folder")
    if not isinstance(answer, bool | None):
        raise InputError(f"the answer for {file} is {answer!r}")
    values = (saved.get(name) for name in ("optimum", "lower_bound"))
    optimum, bound = (None if value is None else float(value) for value in values)
    series = Recipe(**saved["parameters"]).series if saved.get("parameters") else None
    name, sha256 = str(saved["name"]), str(saved["sha256"])
    return SuiteEntry(name, answer, folder / file, sha256, construction, series, optimum, bound)


def _sha256(path: Path) -> str:
    return hashlib.sha256(read_bytes(path)).hexdigest()
