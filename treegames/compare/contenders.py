"""Who competes, and under which limits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from treegames.compare.own_functions import Function, is_own, load, named
from treegames.compare.parameters import Value, Values, check_values, crossed, in_words, of_method
from treegames.core.errors import InputError, require_choice
from treegames.core.monitor import Monitor

if TYPE_CHECKING:
    from treegames.models.bridge import Solver

NATIVE = "native"
PYOMO_SOLVERS = ("highs", "scip", "gurobi")
STARTS = ("warm", "cold")
NO_SEPARATOR = "none"
WHOLE, PRESOLVED = SEPARABILITY_MODELS = ("separability", "separability-presolved")

SolverOptions: TypeAlias = Mapping[str, bool | int | float | str]


@dataclass(frozen=True)
class Contender:
    """One way to solve an instance. An axis that does not apply to the method is None."""

    method: str
    solver: str | None = None
    formulation: str | None = None
    start: str | None = None
    options: SolverOptions = field(default_factory=dict, hash=False)
    separator: str | None = None
    parameters: Values = field(default_factory=dict, hash=False)

    @property
    def label(self) -> str:
        """The name in tables and plots."""
        words = (
            *(self.method, *in_words(self.parameters), self.formulation, self.separator),
            *(self.solver, *in_words(self.options), "cold" if self.start == "cold" else None),
        )
        return " ".join(filter(None, words))

    @property
    def own_functions(self) -> list[str]:
        """The user's functions that it runs."""
        names = (self.method, self.formulation, self.separator)
        return [name for name in names if name and is_own(name)]

    def open(self, limits: "Limits", seed: int) -> "Solver":
        """Its Pyomo solver, set up for one run."""
        from treegames.models.bridge import Solver

        return Solver(str(self.solver), threads=limits.threads, seed=seed, options=self.options)


@dataclass(frozen=True, kw_only=True)
class Grid:
    """Axes to cross. An empty axis takes the defaults of each kind of task.

    A method, formulation or separator of your own is a function, or its name as "module:function".
    If a campaign has learning tasks, it is given only those.

    Attributes
    ----------
    methods
        Those of `learn` or `separate`, or your own.
    formulations
        For the method "mip", ours; each solver's default if empty. For "milp", "separability" or
        "separability-presolved", which is the default. For these and for "qp", your own.
    solvers
        "native", or any solver that Pyomo knows.
    options
        For a solver, the sets of options to try. The empty set stands for its defaults.
    starts
        "warm", "cold" or both, for the method "mip".
    separators
        Cut separators for "mip", each your own or "none".
    parameters
        The values to try, by name. C, margin, slack, attractive and max_degree pose each instance
        anew. The others go to the methods that take them: relaxation, effort, the fields of
        `PaperSettings`, and the keywords of your own method.
    """

    methods: Sequence[str | Function] = ()
    formulations: Sequence[str | Function] = ()
    solvers: Sequence[str] = ()
    options: Mapping[str, Sequence[SolverOptions]] = field(default_factory=dict)
    starts: Sequence[str] = ("warm",)
    separators: Sequence[str | Function] = ()
    parameters: Mapping[str, Sequence[Value]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for axis in ("methods", "formulations", "separators"):
            if not all(isinstance(one, str) for one in vars(self)[axis]):
                vars(self)[axis] = named(vars(self)[axis])
        for start in self.starts:
            require_choice("start", start, STARTS)
        if NATIVE in self.options:
            raise InputError("the native solver takes no options")
        for separator in self.names("separators"):
            if separator != NO_SEPARATOR and ":" not in separator:
                raise InputError(f"a separator is MODULE:FUNCTION or none, not {separator!r}")
        for name, values in self.parameters.items():
            check_values(name, values)

    def names(self, axis: Literal["methods", "formulations", "separators"]) -> list[str]:
        """The entries of an axis that may hold functions, each by its name."""
        return list(vars(self)[axis])

    def own(self, axis: Literal["methods", "formulations"]) -> list[str]:
        """The user's functions on an axis."""
        return list(filter(is_own, self.names(axis)))

    def own_methods(self) -> Iterator[Contender]:
        """Each of the user's methods, with each combination of the parameters that it takes."""
        for method in self.own("methods"):
            for values in crossed(self.parameters, of_method(method) if self.parameters else ()):
                yield Contender(method, parameters=values)

    def solver_variants(
        self, default: Sequence[str], *, native: bool = True
    ) -> Iterator[tuple[str, SolverOptions]]:
        """Each solver with each of its sets of options; without `native`, Pyomo's alone."""
        for solver in self.solvers or default:
            if native or solver != NATIVE:
                for options in self.options.get(solver) or ({},):
                    yield solver, dict(sorted(options.items()))


@dataclass(frozen=True, kw_only=True)
class Limits:
    """What each run may use, and what counts as solved.

    Attributes
    ----------
    seconds
        The time limit that the solver is given, for building and solving together.
    grace
        Seconds past the limit after which its process is killed.
    megabytes
        Resident memory, with that of any child processes, above which it is killed.
    threads
        For the solver and for the numerical libraries.
    gap
        The relative gap at which an answer is optimal.
    """

    seconds: float = 60.0
    grace: float = 10.0
    megabytes: float = 4000.0
    threads: int = 1
    gap: float = 1e-4

    def __post_init__(self) -> None:
        positive = {
            "the time limit": self.seconds,
            "the grace period": self.grace,
            "the memory limit": self.megabytes,
            "the thread count": self.threads,
        }
        for what, value in positive.items():
            if not 0 < value <= 1e9:
                raise InputError(f"{what} must be a positive number up to 1e9, not {value}")
        if not 0 <= self.gap < 1:
            raise InputError(f"the gap must be at least 0 and below 1, not {self.gap}")


def call_own_method(contender: Contender, *question: object, seed: int, monitor: Monitor) -> object:
    """What a user's method returns, under the contender's parameters."""
    return load(contender.method)(*question, seed=seed, monitor=monitor, **contender.parameters)


def with_limits(limits: Limits, settings: Mapping[str, Any]) -> Limits:
    """With those that `settings` holds, under their names in options and in campaign files."""
    keys = {"seconds": "time_limit", "megabytes": "memory_limit"}
    given = {name: settings.get(keys.get(name, name)) for name in vars(limits)}
    return replace(limits, **{name: value for name, value in given.items() if value is not None})
