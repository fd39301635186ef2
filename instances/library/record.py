"""One entry of the library, and the way from it to its instance."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from treegames.core.errors import InputError
from treegames.core.files import Json, PathLike
from treegames.core.monitor import relative_gap
from treegames.core.problem import Problem
from treegames.instances.instance_file import Instance, load_instance
from treegames.instances.reading import read

GRADES = ("easy", "hard", "open")
"""The grades of `Entry`, from the easiest."""
DATA_FOLDER = Path(__file__).with_name("data")


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A published instance. Its name never comes to mean other content.

    Attributes
    ----------
    task
        "learning" or "separability".
    grade
        "easy" if a free general solver settles it in a minute, "hard" if it is settled but that
        solver fails, and otherwise "open".
    formulation
        For learning, the one that the general solver was given.
    own_seconds
        The processor time that `exact` or `separate` takes; None if it did not finish.
    suites
        The named selections that hold it, such as "quick".
    objective, lower_bound
        For learning, the best known value and a proved bound.
    separable
        For separability, the answer.
    tree
        The best known tree, or a separating one, as pairs of names; None for a no.
    established
        How the "grade" and each value came about: `by` what, and for a computation its
        `version`, `threads` and `seconds` of processor time.
    checksum, data_checksum
        Of the data with their settings, and of the data alone as in a result.
    recipe
        For a real table, which does not ship: its `publisher` and `file`, the options to `read`
        that with, and how many of the players to `keep`.
    """

    name: str
    task: str
    grade: str
    family: str
    players: int
    rows: int
    strategies: int
    origin: str
    objective: float | None
    lower_bound: float | None
    separable: bool | None
    tree: list[list[str]] | None
    established: dict[str, Json]
    checksum: str
    data_checksum: str
    recipe: Json | None
    formulation: str | None = None
    own_seconds: float | None = None
    suites: list[str] = field(default_factory=list)

    @property
    def optimum(self) -> float | None:
        """The objective, if it is proved optimal."""
        return None if self.grade == "open" else self.objective

    @property
    def gap(self) -> float | None:
        """(objective − lower bound) / objective, for learning."""
        if self.objective is None or self.lower_bound is None:
            return None
        return relative_gap(self.objective, self.lower_bound)

    @property
    def certificate(self) -> Path | None:
        """The file that proves `lower_bound`, if it is small enough to ship."""
        path = DATA_FOLDER / f"{self.name}.cert"
        return path if path.exists() else None

    def instance(self, source: PathLike | None = None) -> Instance:
        """The instance, checked against its checksum. A real table needs its `source` file."""
        if self.recipe is None:
            if source is not None:
                raise InputError(f"{self.name} ships with treegames, so it takes no source file")
            instance = load_instance(stored_path(self.name))
            flaw = f"the stored copy of {self.name} is damaged; install treegames again"
        else:
            needed = f"{self.recipe['file']} from {self.recipe['publisher']}"
            if source is None:
                raise InputError(f"{self.name} is built from {needed}; give that file as --source")
            try:
                instance = follow_recipe(self.name, self.recipe, source)
            except InputError as error:
                raise InputError(f"{self.name} is built from {needed}, but {error}") from error
            flaw = f"{source} gives other votes than the published {self.name}; use {needed}"
        if content_checksum(instance) != self.checksum:
            raise InputError(flaw)
        return instance

    def to_json(self) -> Json:
        """The entry as the catalogue holds it."""
        return asdict(self)


def stored_path(name: str) -> Path:
    """Where the package keeps an instance."""
    return DATA_FOLDER / f"{name}.json.xz"


def follow_recipe(name: str, recipe: Json, source: PathLike) -> Instance:
    """A real table from its publisher's file, under the default settings."""
    data = read(source, **recipe["read"])
    data = data.take_players(range(min(recipe["keep"] or data.n_players, data.n_players)))
    return Instance(data, Problem(data).settings, meta={"library": name})


def content_checksum(instance: Instance) -> str:
    """SHA-256 of the data's checksum and all settings, however the file spells them."""
    content = [instance.data.checksum, Problem.pose(instance.data).settings]
    return f"sha256:{hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()}"
