"""The name map, which is written beside an exported model and says what its columns mean."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from treegames.core.errors import InputError
from treegames.core.files import Format, Json, PathLike, dump_json, write_text
from treegames.instances.contents import read_json

NAMES_FORMAT = Format("treegames-model-names", 2)
MODEL_SUFFIXES = (".mps", ".lp")


@dataclass(frozen=True, kw_only=True)
class NameMap:
    """What an exported model is.

    Attributes
    ----------
    file
        The model file's base name; None in version 1.
    model
        "tree" (the whole problem), "fixed_tree", "local", "neighbourhood", "phase1",
        "separability", "agm_training" or "agm_inner_game".
    formulation
        Its name, where there is a choice.
    relaxation
        What the file lacks, if it is only a relaxation; else None.
    changes
        The components that its user added, changed or dropped.
    objective_unit, potential_unit
        What 1 in the file's objective, and in its `node` and `edge` columns, is worth in the
        problem's units.
    problem, read_options, data_checksum
        As in a result.
    edges
        The edges of a model that does not choose them.
    columns
        For each column, its variable and index; and for the main ones, the players' names, the
        strategies' labels and the feature.
    """

    file: str | None = None
    model: str
    formulation: str | None = None
    relaxation: str | None = None
    changes: list[str] = field(default_factory=list)
    objective_unit: float = 1.0
    potential_unit: float = 1.0
    problem: Json
    read_options: Json = field(default_factory=dict)
    data_checksum: str = ""
    edges: list[list[str]] | None = None
    columns: dict[str, Json] = field(default_factory=dict)

    @classmethod
    def path_beside(cls, path: PathLike) -> Path:
        """MODEL.names.json for MODEL.lp; MODEL.lp.names.json where MODEL.mps has the first name."""
        model = Path(path)
        short, full = (model.with_name(f"{name}.names.json") for name in (model.stem, model.name))
        if full.exists():
            return full
        try:
            owner = cls.load(short).file
        except InputError:  # there is none, or it is no map, which `check_ours` then refuses
            return short
        if owner is None:
            others = (model.with_suffix(suffix) for suffix in MODEL_SUFFIXES)
            return full if any(other != model and other.exists() for other in others) else short
        is_of_sibling = owner != model.name and Path(owner).stem == model.stem
        return full if is_of_sibling else short

    def save(self, path: PathLike) -> None:
        """Write the map as JSON, atomically."""
        write_text(path, dump_json(NAMES_FORMAT.stamp() | asdict(self)))

    @classmethod
    def load(cls, path: PathLike) -> "NameMap":
        """Read a saved map."""
        with NAMES_FORMAT.decoding(read_json(path), path) as saved:
            edges = saved["edges"]
            return cls(
                file=saved.get("file") and str(saved["file"]),
                model=str(saved["model"]),
                formulation=saved["formulation"] and str(saved["formulation"]),
                relaxation=saved["relaxation"] and str(saved["relaxation"]),
                changes=list(map(str, saved.get("changes", ()))),
                objective_unit=float(saved["objective_unit"]),
                potential_unit=float(saved["potential_unit"]),
                problem=dict(saved["problem"]),
                read_options=dict(saved["read_options"]),
                data_checksum=str(saved["data_checksum"]),
                edges=None if edges is None else [[str(a), str(b)] for a, b in edges],
                columns=dict(saved["columns"]),
            )
