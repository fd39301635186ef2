"""Which components of a Pyomo model have been added, changed or dropped since it was built."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any

import pyomo.environ as pyo
from pyomo.repn import generate_standard_repn

from treegames.core.rules import EdgeLimit
from treegames.models.bridge.backend import Model
from treegames.models.bridge.lazy import LazyModel, active_objective
from treegames.models.bridge.pyomo_internals import own_bounds


def changed(built: dict[str, list[Any]], now: dict[str, list[Any]]) -> list[str]:
    """The components whose `contents` differ; "objective" if anything in that does."""
    return [name for name in built | now if _differ(built.get(name, []), now.get(name, []))]


def contents(model: LazyModel) -> dict[str, list[Any]]:
    """What each component holds. Pyomo's expressions are immutable, so their identity tells."""
    block = model.pyomo
    cuts = {id(part.cuts) for part in model.parts}
    held = {
        component.name: [True] if id(component) in cuts else _entries(component)
        for component in block.component_objects(active=True)
        if component.ctype not in (pyo.Objective, pyo.Expression, pyo.Param, pyo.Set, pyo.Suffix)
    }
    terms = [active_objective(block), block.component("ridge"), block.component("loss")]
    held["objective"] = [term.expr for term in terms if term is not None]
    held["objective"] += [int(term.sense) for term in terms[:1] if term is not None]
    return held


def as_limits(block: Model, names: list[str], players: Sequence[str]) -> list[EdgeLimit] | None:
    """New components as limits on edges, if each is only linear in `chosen` with whole weights."""
    edges = {id(z): (players[i], players[j]) for (i, j), z in block.chosen.items()}
    limits = []
    for component in map(block.find_component, names):
        if component is block.chosen and all(z.is_binary() for z in component.values()):
            sides = ((z, *((z.value,) * 2 if z.fixed else z.bounds)) for z in component.values())
            limits += [EdgeLimit([edges[id(z)]], at, at) for z, at, most in sides if at == most]
            continue
        if component is None or component.ctype is not pyo.Constraint:
            return None
        for row in (row for row in component.values() if row.active):
            terms = generate_standard_repn(row.body, quadratic=False)
            weights = dict(zip(map(id, terms.linear_vars), terms.linear_coefs, strict=True))
            is_whole = all(float(weight).is_integer() for weight in weights.values())
            if not (terms.is_linear() and is_whole and weights.keys() <= edges.keys()):
                return None
            least = None if row.lb is None else math.ceil(row.lb - terms.constant)
            most = None if row.ub is None else math.floor(row.ub - terms.constant)
            limits.append(EdgeLimit({edges[z]: weights[z] for z in weights}, least, most))
    return limits


def _entries(component: Any) -> list[Any]:
    if component.ctype is pyo.Var:
        states = ((v.fixed, v.domain.name, *own_bounds(v)) for v in component.values())
        return [fact for state in states for fact in state]
    if component.ctype is pyo.Constraint:
        return [row.expr for row in component.values() if row.active]
    return [True]


def _differ(old: list[Any], new: list[Any]) -> bool:
    def same(a: Any, b: Any) -> bool:
        return a is b or (isinstance(a, str | Real) and type(a) is type(b) and a == b)

    return len(old) != len(new) or not all(map(same, old, new))
