"""What a comparison needs of an instance, whatever problem it poses."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

from treegames.compare import own_functions, provenance
from treegames.compare.contenders import Contender, Grid, Limits
from treegames.compare.measurement import Status
from treegames.compare.parameters import Values
from treegames.core.arrays import Tree
from treegames.core.errors import InputError
from treegames.core.files import Json
from treegames.core.monitor import Progress
from treegames.core.positions import Posed, edge_positions
from treegames.core.rules import NamedEdges
from treegames.core.tree_space import TreeSpace

Solution = TypeVar("Solution")


class WrongAnswerError(Exception):
    """A solution breaks the problem's constraints."""


@dataclass(frozen=True)
class Claim(Generic[Solution]):
    """What a contender says it found. Nothing here is believed until it is checked.

    `build_seconds` is for native code only: the bridge measures Pyomo's. `evidence` holds
    the proofs of the bound, in any form that the task's `proved_by` takes.
    """

    status: Status
    solution: Solution | None = None
    objective: float | None = None
    bound: float | None = None
    root_bound: float | None = None
    nodes: int | None = None
    cuts: Mapping[str, int] = field(default_factory=dict)
    build_seconds: float | None = None
    trace: tuple[Progress, ...] = ()
    message: str = ""
    evidence: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Task(ABC, Generic[Solution]):
    """A named instance with a question to answer. It holds its data, so it can run anywhere.

    The instances of a `family` differ only in size and seed, so a scaling plot may join them. Those
    without one count as a family too.
    """

    name: str
    family: str | None = field(default=None, kw_only=True)

    kind: ClassVar[str]
    title: ClassVar[str]
    methods: ClassVar[tuple[str, ...]]

    @classmethod
    @abstractmethod
    def contenders(cls, grid: Grid) -> list[Contender]:
        """Cross those axes of `grid` that apply to this kind of task."""

    @property
    @abstractmethod
    def size(self) -> dict[str, int]:
        """The dimensions that scaling plots show, the main one first."""

    @property
    def known(self) -> float | bool | None:
        """The optimum or the answer, if it is known beforehand."""
        return None

    @property
    def best_known(self) -> float | None:
        """The least objective that was reached beforehand, whether or not it is optimal."""
        return None

    @property
    def known_bound(self) -> float | None:
        """The greatest lower bound that was proved beforehand."""
        return None

    def proved_by(self, evidence: Sequence[Any]) -> float | None:
        """The bound that is proved for a user's function; `WrongAnswerError` for a flawed proof."""
        return None

    def varied(self, values: Values) -> Self:
        """The task under other values of the problem's parameters, if it has such."""
        return self

    def tree_of(self, solution: Solution) -> NamedEdges | None:
        """The tree that a solution chooses, if the task asks for one."""
        return None

    @abstractmethod
    def identity(self) -> Any:
        """JSON values that change whenever the question does."""

    @abstractmethod
    def miniature(self) -> Self:
        """A tiny task, solved first so that loading and compiling code is not timed."""

    @abstractmethod
    def solve(self, contender: Contender, limits: Limits, seed: int) -> Claim[Solution]:
        """Let the contender try. This runs in a process of its own."""

    @abstractmethod
    def rescore(self, solution: Solution) -> float | None:
        """Our own objective at `solution`, if the task has one, or `WrongAnswerError`."""

    @cached_property
    def checksum(self) -> str:
        """A digest of the question."""
        return digest([self.kind, self.identity()])


@dataclass(frozen=True)
class Attempt:
    """One contender's attempt at one task."""

    task: Task[Any]
    contender: Contender
    seed: int
    limits: Limits

    def to_json(self) -> Json:
        """All that the outcome depends on, except the machine and a user's further modules."""
        functions = map(own_functions.source_checksum, self.contender.own_functions)
        return {
            "kind": self.task.kind,
            "instance": self.task.name,
            "checksum": self.task.checksum,
            **asdict(self.contender),
            "seed": self.seed,
            "limits": {name: float(value) for name, value in asdict(self.limits).items()},
            "software": provenance.software(self.contender.solver),
            "source": " ".join(functions) or None,
        }

    @cached_property
    def key(self) -> str:
        """Equal only for runs whose rows may stand in for each other."""
        return digest(self.to_json())


def returned_tree(returned: Any, posed: Posed, trees: TreeSpace) -> Tree:
    """A user's edges or graph. Whole numbers are positions, and text is names."""
    try:
        tree = edge_positions(posed, getattr(returned, "edges", returned))
    except (InputError, TypeError) as error:
        raise WrongAnswerError(f"its edges are not pairs of players: {error}") from error
    if flaw := trees.flaw(tree):
        raise WrongAnswerError(flaw)
    return tree


def digest(value: Any) -> str:
    """A short hash of JSON values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
