"""What a method finds, and the scored result that is shown and saved."""

import decimal
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias, TypedDict, cast, get_args

from treegames.core.arrays import Tree
from treegames.core.errors import require_choice
from treegames.core.files import Format, Json, PathLike, dump_json, write_text
from treegames.core.game import Game
from treegames.core.monitor import Progress, Stop, relative_gap
from treegames.core.positions import index_edges
from treegames.core.prices import EdgePrices
from treegames.instances.contents import read_json
from treegames.proofs.multipliers import Multipliers

Status: TypeAlias = Literal["optimal", "feasible", "time_limit", "interrupted"]

RESULT_FORMAT = Format("treegames-result", 3)
SAVED_MULTIPLIERS = "the saved multipliers"
"""The source of a lower bound that is no more than the checkable one."""

FOR_ITS_MODEL = " for its own model"
"""What limits the optimality of a result whose Pyomo model was changed."""

OPTIMAL_GAP = 1e-4
"""The largest gap at which any output calls a game optimal, whatever gap its run asked for."""


def optimality(gap: float, is_closed: bool = True) -> str:
    """The word "optimal" for a gap that is small and that its run closed; else "within 1.2%"."""
    if is_closed and gap <= OPTIMAL_GAP:
        return "optimal"
    percent = decimal.Context(2, decimal.ROUND_CEILING).create_decimal(f"{100 * gap:.9g}")
    return f"within {percent.normalize():f}%"


@dataclass(frozen=True)
class Bound:
    """A proved lower bound on the objective over all allowed trees, and what proves it."""

    value: float
    source: str


@dataclass(frozen=True)
class CheckableBound:
    """Multipliers, and the bound over all allowed trees that they give."""

    bound: float
    multipliers: Multipliers


@dataclass(frozen=True)
class RankedTree:
    """One of the best trees, with its fitted objective."""

    tree: Tree
    objective: float


class Details(TypedDict, total=False):
    """What only some results report. It is a plain dict, and keeps keys of your own too.

    The keys stand in five groups: those that several methods give; those of "mip" and
    `learn_from_model`; of "paper"; of "structured"; and the command line's measures of fit and
    confidence.
    """

    gap_tolerance: float  # the gap that counted as optimal
    nodes: int | None
    root_bound: float | None
    relaxation: str  # that the search ran on
    trees: int  # how many "enumerate" tried

    formulation: str
    integer_rounds: int
    cuts: dict[str, int]  # how many each separator added
    model_size: dict[str, int] | None
    solver_seconds: float
    model_bound: float | None
    model_gap: float | None
    model_changes: list[str]  # the Pyomo components that the user added, changed or dropped
    model_objective: float  # the value of the model's own objective, in the problem's units

    settings: Json
    neighbourhoods: str
    local_scores: int
    phase1_rounds: list[Json]
    phase1_value: float
    phase1_bound: float | None
    theorem2: Json | None
    phase2_rounds: list[Json]
    phase2_ended_by: str  # "epsilon", "admm_tolerance" or "a limit"
    phase2_converged: bool  # in its place, up to version 2 of the file
    tree_objective: float | None  # F(T), the best objective on Algorithm 1's tree
    phase2_excess: float | None  # objective / tree_objective − 1

    structured_objective: float
    structured_bound: float | None
    exact_tree: bool
    objective_at_own_parameters: float
    objective_after_refit: float

    player_fit: list[Json]
    traits: Json
    edge_evidence: list[Json]  # for each edge: players, shared_rows, agreement and caveat
    beats_chance: bool | None  # whether held-out rows favour a tree; None if that was not tested
    chance_test: Json  # the scores behind `beats_chance`
    tied_tree: list[list[str]] | None  # another allowed tree that fits as well, if one was found
    held_out: list[Json]
    bootstrap: Json
    chosen_c: Json


@dataclass(frozen=True)
class Answer:
    """What a method hands back, before it is scored.

    Attributes
    ----------
    bound
        The method's own bound, in the objective's units.
    checkable
        The best multipliers that it knows.
    stopped
        Why it ended early, if it did.
    details
        Whatever else it reports, as JSON values: keys of `Details`, or its own.
    certificate, prices
        A file that proves `bound`, or multipliers of the pricing oracle that give it. A comparison
        checks either.
    """

    game: Game
    bound: Bound | None = None
    checkable: CheckableBound | None = None
    stopped: Stop | None = None
    top: tuple[RankedTree, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    certificate: PathLike | None = None
    prices: EdgePrices | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class Result:
    """A learned game, with its objective, its bound, and what is needed to check both.

    Attributes
    ----------
    objective
        The objective at exactly the potentials of `game`.
    lower_bound, bound_source
        A proved bound over all allowed trees and what proves it; None where nothing is proved.
    checkable_bound, multipliers
        The bound that the saved multipliers give without any solver.
    status
        "optimal" only when the gap that the run asked for is proved. Show `optimality` to people.
    problem, read_options, data_checksum
        Enough to rebuild the problem from the data file, and to know that it is the same.
    data_files
        The names of the files that the data came from, without their folders.
    read_notes
        What the reader kept and dropped.
    observations
        The number of rows used.
    seconds
        Solving time, without start-up and compilation.
    best_response_share
        The share of observed choices that are best responses.
    trace
        The objective and the bound over time.
    top
        The best trees in order, if more than one was asked for.
    details
        What only this method reports, such as its rounds or nodes; see `Details`.
    format_version
        That of the file it came from, which saving keeps.
    """

    game: Game
    objective: float
    lower_bound: float | None
    bound_source: str | None
    checkable_bound: float | None
    multipliers: Multipliers | None
    status: Status
    method: str
    solver: str
    problem: Json
    read_options: Json
    read_notes: tuple[str, ...]
    data_checksum: str
    observations: int
    seconds: float
    best_response_share: float
    trace: tuple[Progress, ...] = ()
    top: tuple[RankedTree, ...] = ()
    details: Details = field(default_factory=Details)
    data_files: tuple[str, ...] = ()
    format_version: int = RESULT_FORMAT.version

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The tree's edges as pairs of names."""
        return self.game.edges

    @property
    def gap(self) -> float | None:
        """(objective − lower bound) / objective, or None without a bound."""
        if self.lower_bound is None:
            return self.details.get("model_gap") if self.model_changes else None
        return relative_gap(self.objective, self.lower_bound)

    @property
    def model_changes(self) -> list[str]:
        """What its user changed in the Pyomo model; the status, bound and gap are that model's."""
        return self.details.get("model_changes", [])

    @property
    def optimality(self) -> str:
        """What is proved, in words: "optimal" up to a gap of 0.01%, or else "within 1.2%"."""
        gap = relative_gap(self.objective, 0.0) if self.gap is None else self.gap
        words = optimality(min(gap, 1.0), self.status == "optimal")
        return words + FOR_ITS_MODEL if self.model_changes else words

    def to_json(self) -> Json:
        """The result as it is printed and saved."""
        names = self.game.players
        document = {
            **Format(RESULT_FORMAT.name, self.format_version).stamp(),
            **{key: getattr(self, key) for key in _PLAIN_ENTRIES},
            "optimality": self.optimality,
            "gap": self.gap,
            "read_notes": list(self.read_notes),
            "data_files": list(self.data_files),
            **self.game.to_json(),
            "interactions": [
                {"players": list(edge.players), "strength": edge.strength, "sign": edge.sign}
                for edge in self.game.interactions()
            ],
            "top": [
                {
                    "objective": ranked.objective,
                    "edges": [[names[i], names[j]] for i, j in ranked.tree],
                }
                for ranked in self.top
            ],
            "details": self.details,
            "trace": [
                {key: value for key, value in vars(progress).items() if key != "prices"}
                for progress in self.trace
            ],
            "multipliers": self.multipliers and self.multipliers.to_json(),
        }
        if self.format_version < 3:
            del document["optimality"], document["data_files"]
        return document

    @classmethod
    def from_json(cls, document: Any, place: PathLike = "the document") -> "Result":
        """The inverse of `to_json`; `place` names the document in errors."""
        with RESULT_FORMAT.decoding(document, place) as saved:
            game, multipliers = Game.from_json(saved), saved["multipliers"]
            require_choice("status", saved["status"], get_args(Status))
            return cls(
                **{key: decode(saved[key]) for key, decode in _PLAIN_ENTRIES.items()},
                game=game,
                multipliers=None if multipliers is None else Multipliers.from_json(multipliers),
                read_notes=tuple(map(str, saved["read_notes"])),
                trace=tuple(map(_progress, saved["trace"])),
                top=tuple(
                    RankedTree(index_edges(game.roster, tree["edges"]), float(tree["objective"]))
                    for tree in saved["top"]
                ),
                details=_details(saved["details"]),
                data_files=tuple(map(str, saved.get("data_files", ()))),
                format_version=saved["format"]["version"],
            )

    def save(self, path: PathLike) -> None:
        """Write the result as JSON, atomically."""
        write_text(path, dump_json(self.to_json()))

    @classmethod
    def load(cls, path: PathLike) -> "Result":
        """Read a saved result."""
        return cls.from_json(read_json(path), path)

    def __repr__(self) -> str:
        gap = "no bound" if self.gap is None else f"gap {self.gap:.2%}"
        own = ", with constraints of its own" if self.model_changes else ""
        status = self.optimality if self.status == "optimal" else self.status
        return f"<Result: {status}, objective {self.objective:.7g}, {gap}{own}>"


def _progress(saved: Json) -> Progress:
    values = (_number_or_none(saved["objective"]), _number_or_none(saved["bound"]))
    return Progress(str(saved["stage"]), float(saved["seconds"]), int(saved["step"]), *values)


def _number_or_none(value: Any) -> float | None:
    return None if value is None else _number(value)


def _number(value: Any) -> float:
    if type(value) not in (int, float) or not math.isfinite(value):
        raise ValueError(f"{value!r:.40} is not a number")
    return float(value)


def _details(saved: Json) -> Details:
    """Checks the entries that `Result` itself reads."""
    _number_or_none(saved.get("model_gap"))
    changes = saved.get("model_changes", [])
    if not isinstance(changes, list) or not all(isinstance(name, str) for name in changes):
        raise ValueError("model_changes is not a list of names")
    return cast(Details, dict(saved))


_PLAIN_ENTRIES: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("status", "method", "solver", "data_checksum"), str),
    **dict.fromkeys(("objective", "best_response_share", "seconds"), _number),
    **dict.fromkeys(("lower_bound", "checkable_bound"), _number_or_none),
    **dict.fromkeys(("problem", "read_options"), dict),
    "bound_source": lambda source: source and str(source),
    "observations": int,
}
"""The fields that a file holds as they are, and how each is read."""
