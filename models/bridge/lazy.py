"""Models that are complete only once they are solved in rounds.

A `LazyPart` is kept on its Pyomo block, so it stays with the model when that is cloned, pickled or
nested in another, and every solve finds it.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import pyomo.environ as pyo

from treegames.core.errors import InputError
from treegames.models.bridge.backend import Model
from treegames.models.bridge.outcome import Kind
from treegames.models.bridge.pyomo_internals import own_bounds


class LazyPart:
    """Constraints of a block that depend on its solutions. By default it does nothing.

    Attributes
    ----------
    cuts
        The list that `separate` adds to, if it adds any.
    label
        What they are called in counts of cuts.
    doubt
        Why a solver's bound is not to be believed, if it is not.
    """

    cuts: Any = None
    label = "other"
    doubt: str | None = None

    def __init__(self, block: Model) -> None:
        self._block = block
        block.lazy_parts = [*getattr(block, "lazy_parts", ()), self]

    def separate(self) -> int:
        """Add cuts that the variables' values violate, and return how many."""
        return 0

    def add_fixed_cuts(self) -> str | None:
        """Add the cuts that need no solution to find them, and say what is still lacking."""
        return None

    def estimates(self) -> Iterable[tuple[Any, float]]:
        """Each variable that is bounded only from below, and the true value that it stands for."""
        return ()

    def holds(self) -> bool:
        """Whether the variables' values, with true estimates, would meet all of its cuts."""
        return True

    def widen(self, objective: Any, bound: float) -> bool:
        """Loosen bounds that may hide a value of `objective` below `bound`; say if there were."""
        return False

    def suiting(self, kinds: frozenset[Kind]) -> AbstractContextManager[None]:
        """Restate the block for a while, if a solver of these kinds needs that."""
        return nullcontext()


class LazyModel:
    """A Pyomo model, `pyomo`, with the lazy parts of its active blocks."""

    def __init__(self, model: Model) -> None:
        self.pyomo = model

    @property
    def parts(self) -> list[LazyPart]:
        """The lazy parts."""
        blocks = self.pyomo.block_data_objects(active=True)
        return [part for block in blocks for part in getattr(block, "lazy_parts", ())]

    @property
    def underestimates(self) -> bool:
        """Whether some variables only estimate the true values that they stand for."""
        return any(True for part in self.parts for _ in part.estimates())

    @property
    def adds_cuts(self) -> bool:
        """Whether the model is only a relaxation until it has the right cuts."""
        return any(part.cuts is not None for part in self.parts)

    def count_cuts(self) -> dict[str, int]:
        """How many cuts of each kind it holds."""
        return {part.label: len(part.cuts) for part in self.parts if part.cuts is not None}

    def add_cuts(self) -> int:
        """Add cuts that the variables' values violate, and return how many."""
        return sum(part.separate() for part in self.parts)

    def add_fixed_cuts(self) -> list[str]:
        """Add the cuts that need no solution to find them, and say what is still incomplete."""
        return [shortfall for part in self.parts if (shortfall := part.add_fixed_cuts())]

    @contextmanager
    def continuous(self, *, held: bool = False) -> Iterator[None]:
        """Relax the integer variables for a while; if `held`, they keep their present values."""
        before = [(v, v.domain, own_bounds(v)) for v in self._integers()]
        for variable, *_ in before:
            keep = held and variable.value is not None
            variable.bounds = (round(variable.value),) * 2 if keep else variable.bounds
            variable.domain = pyo.Reals
        try:
            yield
        finally:
            for variable, domain, bounds in before:
                variable.domain, variable.bounds = domain, bounds

    @contextmanager
    def suiting(self, kinds: frozenset[Kind]) -> Iterator[None]:
        """Let the parts restate an integer model for a solver of these kinds."""
        with ExitStack() as stack:
            for part in self.parts if self._integers() else ():
                stack.enter_context(part.suiting(kinds))
            yield

    def _integers(self) -> list[Any]:
        variables = self.pyomo.component_data_objects(pyo.Var)
        return [variable for variable in variables if variable.is_integer() and not variable.fixed]


def active_objective(model: Model) -> Any:
    """The objective that a solver gets, or None."""
    found = list(model.component_data_objects(pyo.Objective, active=True))
    if len(found) > 1:
        raise InputError(f"{found[0]} and {found[1]} are both active objectives; deactivate one")
    return found[0] if found else None
