"""How a run ended, and what was measured."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from treegames.core.monitor import relative_gap
from treegames.core.rules import NamedEdges

Status: TypeAlias = Literal[
    "optimal",
    "separable",
    "inseparable",
    "claimed",
    "feasible",
    "time_limit",
    "wrong",
    "hung",
    "memory_limit",
    "crash",
    "missing_solver",
    "licence_limit",
    "unsupported",
    "error",
]

SOLVED: frozenset[Status] = frozenset({"optimal", "separable", "inseparable"})
UNFINISHED: frozenset[Status] = frozenset({"claimed", "feasible", "time_limit"})

TOLERANCE = 1e-5
"""Relative room for the solvers' feasibility tolerances."""


def exceeds(value: float, reference: float, room: float = 0.0) -> bool:
    """Whether `value` is above `reference` by more than the relative `room` and rounding."""
    return value - reference > (room + TOLERANCE) * max(abs(value), abs(reference)) + 1e-9


@dataclass(frozen=True, kw_only=True)
class Measurement:
    """The measured part of a row. Whatever does not apply, or is not known, is None.

    Attributes
    ----------
    objective
        By our own objective function, at the solution that came back.
    bound, root_bound
        The contender's lower bounds, at the end and before branching.
    claimed_bound
        A bound from a user's function, if nothing proves it. Then `bound` is what is proved.
    seconds
        Building and solving together, without start-up and compilation.
    processor_seconds
        The same work in processor time, over all threads and child processes.
    cuts
        How many each separator added.
    variables, constraints, nonzeros
        The size of the largest model that a solver was given.
    megabytes
        Peak resident memory of the whole process, Python and its libraries included.
    trace
        The relative gap over time, as (seconds, gap).
    incumbents
        Each improvement on the way to `objective`, as (seconds, objective).
    tree
        The solution's edges; empty without one.
    traceback
        Of an error in a user's function, or of a crash.
    modules
        The checksum of each of the user's modules that the run imported.
    """

    status: Status
    message: str = ""
    objective: float | None = None
    bound: float | None = None
    claimed_bound: float | None = None
    root_bound: float | None = None
    nodes: int | None = None
    cuts: dict[str, int] = field(default_factory=dict)
    seconds: float | None = None
    processor_seconds: float | None = None
    build_seconds: float | None = None
    variables: int | None = None
    constraints: int | None = None
    nonzeros: int | None = None
    megabytes: float | None = None
    hardware: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    trace: tuple[tuple[float, float], ...] = ()
    incumbents: tuple[tuple[float, float], ...] = ()
    tree: NamedEdges = ()
    traceback: str = ""
    modules: dict[str, str] = field(default_factory=dict)

    @property
    def solved(self) -> bool:
        """Whether the question was settled within the limits."""
        return self.status in SOLVED

    @property
    def failed(self) -> bool:
        """Whether something worse happened than ending without a proof."""
        return self.status not in SOLVED | UNFINISHED

    @property
    def gap(self) -> float | None:
        """(objective − bound) / objective."""
        if self.objective is None or self.bound is None:
            return None
        return relative_gap(self.objective, self.bound)

    @property
    def solve_seconds(self) -> float | None:
        """The time that was not spent building."""
        return None if self.seconds is None else self.seconds - (self.build_seconds or 0.0)

    @property
    def seconds_to_best(self) -> float | None:
        """When the run first had the objective that it ended with."""
        return self.incumbents[-1][0] if self.incumbents else None
