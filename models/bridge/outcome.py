"""What a solver can take, and what comes back from it."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, TypeAlias

from treegames.core.errors import InputError, NoAnswerError
from treegames.core.monitor import Stop

SolveStatus: TypeAlias = Literal[
    "optimal",
    "time_limit",
    "interrupted",
    "other_limit",
    "unproved",
    "infeasible",
    "unbounded",
    "licence_limit",
    "error",
]

_IN_WORDS: dict[SolveStatus, str] = {
    "optimal": "solved the model",
    "time_limit": "reached the time limit",
    "interrupted": "was interrupted",
    "other_limit": "stopped at a limit set in its options",
    "unproved": "proved no solution optimal",
    "infeasible": "proved the model infeasible",
    "unbounded": "found the model unbounded",
    "licence_limit": "cannot take this model under its licence",
    "error": "failed",
}


class Kind(Enum):
    """A class of models that a solver may or may not take."""

    LP = "linear models"
    MILP = "integer linear models"
    QP = "quadratic objectives"
    MIQP = "integer quadratic models"
    CONES = "quadratic constraints"


class LicenceLimitError(NoAnswerError):
    """The solver's licence does not cover the model."""


class SolverMissingError(InputError):
    """Pyomo knows the solver, but it is not installed."""


class UnsupportedError(InputError):
    """The solver does not take this kind of model."""


@dataclass(frozen=True)
class ModelSize:
    """A model as the solver received it. `nonzeros` counts the linear constraints' terms."""

    variables: int
    integers: int
    constraints: int
    nonzeros: int


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """How one solve ended, in the model's own units.

    Attributes
    ----------
    status
        "optimal" means within the gap asked for. "unproved" means that the solver finished, but
        that its answer is no proof, for the reason in `message`.
    objective
        The value of the best solution, which the model's variables now hold. None if there is no
        solution, and then they are unchanged.
    bound
        The solver's bound on the optimum, if it has one, even without a solution.
    root_bound
        Its bound before it began to branch, where it reports one.
    nodes
        Branch-and-bound nodes; None if the solver does not count them.
    cuts
        How many each of our separators added. The solver's own are not counted.
    integer_rounds
        How often an integer model was solved; more than once if it needed cuts.
    message
        The cause of a failure.
    build_seconds, solve_seconds
        Time spent passing the model to the solver, and time spent in the solver.
    """

    status: SolveStatus
    objective: float | None = None
    bound: float | None = None
    root_bound: float | None = None
    nodes: int | None = 0
    cuts: dict[str, int] = field(default_factory=dict, hash=False)
    integer_rounds: int = 0
    message: str = ""
    solver: str = ""
    size: ModelSize | None = None
    build_seconds: float = 0.0
    solve_seconds: float = 0.0

    @property
    def stopped(self) -> Stop | None:
        """The time limit or Ctrl-C, if that ended the solve."""
        return self.status if self.status in ("time_limit", "interrupted") else None

    def error(self) -> NoAnswerError:
        """The error to raise if this outcome is not good enough to go on with."""
        words = f"{self.solver} {_IN_WORDS[self.status]}"
        kind = LicenceLimitError if self.status == "licence_limit" else NoAnswerError
        return kind(f"{words}: {self.message}" if self.message else words)

    def optimum(self) -> float:
        """The optimal value, or `NoAnswerError` with the cause."""
        if self.status != "optimal" or self.objective is None:
            raise self.error()
        return self.objective
