"""Every use of Pyomo's private attributes. Look here first when Pyomo is upgraded.

Its solver interfaces translate a model, but publish neither the translation nor a way to stop a
solve. That goes for Gurobi's too: its callback can read progress, but cannot terminate.
"""

from typing import Any

import highspy
import pyomo.environ as pyo
from pyomo.common.timing import HierarchicalTimer
from pyomo.contrib.solver.solvers.gurobi.gurobi_persistent import GurobiPersistentSolutionLoader


class PicklableModel(pyo.ConcreteModel):  # type: ignore[misc]
    """A model that drops the rules which built it, since pickle takes no local function."""

    def __getstate__(self) -> Any:
        for component in self.component_objects((pyo.Constraint, pyo.Expression, pyo.Objective)):
            component._rule = None
        return super().__getstate__()


def own_bounds(variable: Any) -> tuple[Any, Any]:
    """A variable's bounds as they were set, without those of its domain."""
    return variable._lb, variable._ub


def solver_model(interface: Any) -> Any:
    """The solver's own model; None until one is loaded, or if the solver is a separate program."""
    return getattr(interface, "_solver_model", None) or getattr(interface, "_cplex_model", None)


def columns(interface: Any) -> Any:
    """Gurobi's or SCIP's variable for each Pyomo variable."""
    return interface._pyomo_var_to_solver_var_map


def rows(interface: Any) -> Any:
    """The solver's constraint for each Pyomo constraint; in HiGHS, its position."""
    return interface._pyomo_con_to_solver_con_map


def highs_variables(interface: Any) -> dict[int, Any]:
    """The Pyomo variable at each of HiGHS's columns."""
    return {at: interface._vars[key][0] for key, at in columns(interface).items()}


def load_highs(interface: Any, model: Any) -> None:
    """As `set_instance`, but silent rather than captured, which costs more than a small solve."""
    interface._model, interface._solver_model = model, highspy.Highs()
    interface._solver_model.silent()
    interface.add_block(model)
    if interface._objective is None:
        interface.set_objective(None)


def load_scip(interface: Any, model: Any) -> None:
    """Translate a model without solving it."""
    interface._create_solver_model(model, interface.config(value={"timer": HierarchicalTimer()}))


def gurobi_solution(interface: Any) -> Any:
    """Pyomo's reader of the solution that Gurobi holds."""
    held, model = solver_model(interface), interface._pyomo_model
    return GurobiPersistentSolutionLoader(held, model, columns(interface), rows(interface))
