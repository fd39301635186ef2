"""Our limits on other solvers. Those that treegames does not install are tried where present."""

from types import SimpleNamespace

import pytest
from pyomo.opt import SolverStatus, TerminationCondition
from small_models import knapsack, market_split

from treegames.models.bridge import Solver, SolverMissingError, other

INTEGER_SOLVERS = [
    "appsi_highs",
    "gurobi_direct",
    "gurobi_direct_v2",
    "scip_direct",
    "cplex_direct",
    "appsi_cplex",
    "xpress",
    "xpress_direct_v2",
    "cbc",
    "glpk",
]


def installed(name, **settings):
    try:
        return Solver(name, **settings)
    except SolverMissingError:
        pytest.skip(f"{name} is not installed")


def offset_split():
    """Its optimum is 10⁶, which takes hours to find, and any solution is within 10%."""
    model, _ = market_split(planted=True)
    model.miss[0, 1].setlb(1e6)
    model.split[1].deactivate()
    return model


@pytest.mark.parametrize("name", INTEGER_SOLVERS)
def test_the_time_limit_ends_a_solve_of_hours(name):
    outcome = installed(name).solve(market_split()[0], time_limit=0.3)
    assert outcome.status == "time_limit"
    assert (outcome.nodes, outcome.root_bound) == (None, None)


@pytest.mark.parametrize(
    "name", ["xpress_direct", "xpress_direct_v2", "cplex_direct", "cplex_persistent", "appsi_cplex"]
)
@pytest.mark.parametrize("limit", ["time", "nodes", "solutions"])
@pytest.mark.parametrize("has_solution", [True, False])
def test_xpress_and_cplex_keep_their_incumbents_at_a_limit(name, limit, has_solution):
    options = {"nodes": {"maxnode": 50}, "solutions": {"maxmipsol": 1}}
    if "cplex" in name:
        options = {"nodes": {"mip_limits_nodes": 50}, "solutions": {"mip_limits_solutions": 1}}
    model, _ = market_split(slack=has_solution)
    model.miss.set_values(dict.fromkeys(model.miss, 0))
    is_timed_out = limit == "time" or (limit == "solutions" and not has_solution)
    solver = installed(name, options=options.get(limit))
    outcome = solver.solve(model, time_limit=1 if is_timed_out else 60)
    assert outcome.status == ("time_limit" if is_timed_out else "other_limit")
    assert (outcome.objective is not None) == has_solution
    if has_solution:
        assert all(row.slack() > -1e-5 for row in model.split.values())


def xpress_stopped(code):
    return SimpleNamespace(attributes=SimpleNamespace(stopstatus=code))


def cplex_stopped(code):
    return SimpleNamespace(solution=SimpleNamespace(get_status=lambda: code))


@pytest.mark.parametrize(
    ("dialect", "condition", "held", "status", "objective"),
    [
        ("xpress", "other", xpress_stopped(1), "time_limit", 9),
        ("xpress", "other", xpress_stopped(3), "other_limit", 9),
        ("xpress", "error", xpress_stopped(3), "other_limit", None),
        ("xpress", "error", xpress_stopped(13), "error", None),
        ("cplex", "error", cplex_stopped(104), "other_limit", 9),
        ("cplex", "error", cplex_stopped(105), "other_limit", 9),
        ("cplex", "error", cplex_stopped(106), "other_limit", None),
        ("cplex", "error", cplex_stopped(110), "error", None),
    ],
)
def test_a_limit_that_pyomo_calls_an_error(dialect, condition, held, status, objective):
    """HiGHS solves the model, and its results are then made to look like the other solver's."""
    session = Solver("appsi_highs").open(model := knapsack())
    model.x.set_values(dict.fromkeys(model.x, 0))
    highs = session._backend._solver

    def solve(model, **_):
        results = highs.solve(model, load_solutions=False)
        results.solver.status = SolverStatus.error
        results.solver.termination_condition = TerminationCondition[condition]
        if objective is None:
            results.solution(0).variable.clear()
        return results

    session._backend._solver = SimpleNamespace(solve=solve, _solver_model=held)
    session._backend._dialect = other.dialect_of(dialect)
    outcome = session.solve()
    assert (outcome.status, outcome.objective) == (status, objective)


@pytest.mark.parametrize("name", [name for name in INTEGER_SOLVERS if name != "glpk"])
def test_the_gap_is_passed_on_and_the_bound_stays_valid(name):
    outcome = installed(name, threads=2, seed=5).solve(offset_split(), gap=0.1, time_limit=20)
    assert 1e6 + 1 < outcome.optimum() < 1.12e6
    assert outcome.bound is None or outcome.bound <= 1e6 + 1e-3


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("gurobi_direct", lambda held: (held.Params.Threads, held.Params.Seed)),
        ("appsi_highs", lambda held: (held.getOptions().threads, held.getOptions().random_seed)),
        ("xpress", lambda held: (held.controls.threads, held.controls.randomseed)),
        ("cplex_direct", lambda c: (c.parameters.threads.get(), c.parameters.randomseed.get())),
    ],
)
def test_the_threads_and_the_seed_reach_the_solver(name, read):
    session = installed(name, threads=2, seed=17).open(knapsack())
    assert session.solve().optimum() == pytest.approx(9)
    assert read(session._backend._solver._solver_model) == (2, 17)


@pytest.mark.parametrize("option", ["MIPGap", "mipgap"])
def test_ones_own_option_overrides_ours(option):
    session = Solver("gurobi_direct", options={option: 0.25}).open(knapsack())
    session.solve(gap=0.5)
    assert session._backend._solver._solver_model.Params.MIPGap == 0.25


def test_unknown_options_are_pointed_out(monkeypatch, caplog):
    Solver("gurobi_direct")
    assert caplog.text == ""
    monkeypatch.delitem(other._DIALECTS, "gurobi")
    assert Solver("gurobi_direct").solve(knapsack()).optimum() == pytest.approx(9)
    assert caplog.text.count("time, gap, threads and seed are unknown") == 1
