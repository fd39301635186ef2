"""HiGHS's own traps: what it cannot take, its clock, its threads, and its QP solver."""

import math

import highspy
import numpy as np
import pyomo.environ as pyo
import pytest
from scipy.optimize import minimize

from support import clarabel_value, path_tree, random_problem
from treegames.core.monitor import Monitor
from treegames.models import FixedTreeModel, Solver
from treegames.models.bridge import UnsupportedError
from treegames.models.bridge.highs import Engine, Point

NO_ITERATIONS = {"qp_iteration_limit": 0}


def switched_square():
    model = pyo.ConcreteModel()
    model.z, model.x = pyo.Var(domain=pyo.Binary), pyo.Var()
    model.switch = pyo.Constraint(expr=model.x <= 2 * model.z)
    model.cost = pyo.Objective(expr=(model.x - 3) ** 2 + model.z)
    return model


def fixed_tree(seed, **settings):
    problem = random_problem(seed, **settings)
    tree = path_tree(problem.n_players)
    return FixedTreeModel(problem, tree).pyomo, clarabel_value(problem, tree) / problem.margin**2


def test_integer_quadratic_models_and_cones_are_refused_by_name():
    model = switched_square()
    with pytest.raises(UnsupportedError, match="highs takes no integer quadratic models; gurobi"):
        Solver().solve(model)
    model.cone = pyo.Constraint(expr=model.x**2 <= model.z)
    with pytest.raises(UnsupportedError, match="no quadratic constraints"):
        Solver().solve(model)


def test_a_qp_whose_binaries_are_all_fixed_is_solved():
    model = switched_square()
    model.z.fix(1)
    assert Solver().solve(model).optimum() == pytest.approx(2)


def test_a_time_limit_neither_accumulates_nor_stays_set(monkeypatch):
    spare, run = [], highspy.Highs.run

    def watched(highs):
        spare.append(highs.getOptionValue("time_limit")[1] - highs.getRunTime())
        run(highs)

    monkeypatch.setattr(highspy.Highs, "run", watched)
    monkeypatch.setattr("treegames.models.bridge.backend.SolveCall.remaining", 50.0)
    session = Solver().open(fixed_tree(0)[0])
    assert [session.solve(time_limit=50).status for _ in range(3)] == ["optimal"] * 3
    assert spare == pytest.approx([50] * 3, abs=1e-9)
    monkeypatch.undo()
    monkeypatch.setattr(highspy.Highs, "run", watched)
    session.solve()
    assert spare[-1] == math.inf


def test_the_thread_count_can_change_within_a_process():
    model, value = fixed_tree(0)
    for threads in (1, 2, 1):
        assert Solver(threads=threads).solve(model).optimum() == pytest.approx(value)
    highspy.Highs.resetGlobalScheduler(True)
    outside = highspy.Highs()
    outside.silent()
    outside.setOptionValue("threads", 3)
    outside.addVariable()
    outside.run()
    outcome = Solver(threads=1).solve(model)
    assert (outcome.optimum(), outcome.message) == (pytest.approx(value), "")


def test_ctrl_c_stops_a_qp(monkeypatch):
    monitor, run = Monitor(), highspy.Highs.run

    def pressed(highs):
        monitor.interrupted = True
        return run(highs)

    monkeypatch.setattr(highspy.Highs, "run", pressed)
    assert Solver().solve(fixed_tree(1, players=30)[0], monitor=monitor).status == "interrupted"


@pytest.mark.parametrize("C", [0.01, 10, 1e5])
@pytest.mark.parametrize("seed", range(3))
def test_a_stalled_qp_is_solved_by_tangents(seed, C):
    model, value = fixed_tree(seed, C=C)
    outcome = Solver(options=NO_ITERATIONS).solve(model)
    assert outcome.message == "solved by tangents"
    assert outcome.optimum() == pytest.approx(value, rel=1e-6)
    assert outcome.bound <= value * (1 + 1e-8)


@pytest.mark.parametrize("lie", ["infeasible", "feasible"])
def test_a_wrong_point_that_is_called_optimal_is_caught(lie, monkeypatch):
    model, value = fixed_tree(3)
    honest = Engine.point

    def point(engine):
        found = honest(engine)
        if not engine.highs.getHessianNumNz():
            return found
        slacks = np.array(engine.highs.getLp().col_lower_) == 0
        return Point(found.values + slacks * (1e-3 if lie == "feasible" else -1e-3), found.duals)

    monkeypatch.setattr(Engine, "point", point)
    outcome = Solver().solve(model)
    assert outcome.message == "solved by tangents"
    assert outcome.optimum() == pytest.approx(value, rel=1e-7)


@pytest.mark.parametrize("options", [{}, NO_ITERATIONS])
def test_a_full_hessian_a_steep_slope_and_maximising(options):
    def gain(x):
        return 300 * x[0] + x[1] - x[0] ** 2 - x[1] ** 2 - x[0] * x[1] - x[2] ** 2 + 5

    model = pyo.ConcreteModel()
    model.x = pyo.Var(range(3))
    model.budget = pyo.Constraint(expr=model.x[0] + model.x[1] + model.x[2] <= 1)
    model.gain = pyo.Objective(expr=gain(model.x), sense=pyo.maximize)
    budget = {"type": "ineq", "fun": lambda x: 1 - x.sum()}
    expected = minimize(lambda x: -gain(x), np.zeros(3), constraints=budget, tol=1e-10)
    session = Solver(options=options).open(model)
    outcome = session.solve()
    assert bool(outcome.message) == bool(options)
    assert outcome.optimum() == pytest.approx(-expected.fun, rel=1e-7)
    assert session.duals([model.budget]) == pytest.approx([-2 * expected.x[2]], rel=1e-3)


def test_a_qp_that_is_infeasible_or_not_convex_says_so():
    model = switched_square()
    model.z.domain = pyo.UnitInterval
    model.far = pyo.Constraint(expr=model.x >= 5)
    assert Solver().solve(model).status == "infeasible"
    model.far.deactivate()
    model.cost.set_value(-(model.z**2) + model.x**2)
    assert Solver().solve(model).message == "the objective is not convex"
