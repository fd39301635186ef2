"""A `TreeModel` that its user has changed, against brute force with an independent QP solver."""

import copy
import functools
import itertools
import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pyomo.environ as pyo
import pytest
from outside_solvers import gurobi
from proof_support.both_checkers import check_alone

from support import SMALL, allowed_trees, clarabel_value, random_problem, small_problem
from treegames import InputError, NoAnswerError, Result, learn_from_model, objective
from treegames.analysis.verification import verify
from treegames.decomposition.mip import relaxation_bound
from treegames.instances import Instance, save_instance
from treegames.models import Formulation, NeighbourhoodModel, Solver, TreeModel
from treegames.models.bridge import SOLVERS, Session, UnsupportedError
from treegames.models.files.solution_file import read_outside_solution

PROBLEM, OPTIMUM = small_problem("binary"), SMALL["binary"]["objective"]
SLOW = pytest.mark.slow
TREES = allowed_trees(PROBLEM)
FORESTS = {
    part for tree in TREES for size in range(4) for part in itertools.combinations(tree, size)
}


@functools.cache
def value(edges, C=PROBLEM.C):
    return clarabel_value(replace(PROBLEM, C=C), edges)


def assert_only_its_objective_is_proved(result, folder):
    """The file does not hold the model, so nothing can prove its status."""
    checked = verify(PROBLEM.data, result)
    assert "objective" in checked.claims("passed") and not checked.claims("failed")
    assert checked.claims("unproved") and not checked.ok
    save_instance(Instance(PROBLEM.data), folder / "data.json")
    result.save(folder / "result.json")
    assert check_alone(folder / "data.json", folder / "result.json")[0] == 1


def add_edge_costs(model, cost):
    costs = sum(cost(*edge) * z for edge, z in model.pyomo.chosen.items())
    model.pyomo.objective.expr += costs / model.unit


@pytest.mark.parametrize("formulation", ["subtour+cuts", pytest.param(None, marks=SLOW)])
def test_a_solver_adds_the_cuts_that_a_model_needs(formulation):
    model = TreeModel(PROBLEM, formulation)
    outcome = Solver("highs").solve(model.pyomo)
    values = [outcome.optimum(), outcome.bound, pyo.value(model.pyomo.objective)]
    assert values == pytest.approx([OPTIMUM / model.unit] * 3, rel=2e-6)
    assert objective(PROBLEM, model.game()) == pytest.approx(OPTIMUM, rel=2e-6)
    assert outcome.integer_rounds >= 1
    assert model.changes() == []


def test_cuts_follow_a_model_into_a_clone_and_into_another_model():
    both = pyo.ConcreteModel()
    both.first = TreeModel(PROBLEM, "subtour+big-m").pyomo.clone()
    both.second = TreeModel(PROBLEM, "subtour+big-m").pyomo
    both.first.objective.deactivate(), both.second.objective.deactivate()
    both.disjoint = pyo.Constraint(
        PROBLEM.trees.edges, rule=lambda m, *edge: m.first.chosen[edge] + m.second.chosen[edge] <= 1
    )
    both.total = pyo.Objective(expr=both.first.objective.expr + both.second.objective.expr)
    best = min(value(a) + value(b) for a in TREES for b in TREES if not set(a) & set(b))
    assert Solver("gurobi").solve(both).optimum() / 16 == pytest.approx(best, rel=2e-6)


def test_a_neighbourhood_model_gets_its_cuts_too():
    model = NeighbourhoodModel(PROBLEM, "p0", "cuts")
    best = clarabel_value(PROBLEM, ((0, 1), (0, 2), (0, 3)), 0)
    assert Solver().solve(model).optimum() * model.unit == pytest.approx(best, rel=2e-6)


def test_the_defaults_work_and_leave_the_model_exact(tmp_path):
    result = learn_from_model(model := TreeModel(PROBLEM))
    assert (result.status, result.details["formulation"]) == ("optimal", "multiflow+cuts")
    assert result.objective == pytest.approx(OPTIMUM, rel=2e-6)
    assert "model_changes" not in result.details
    model.export(tmp_path / "model.mps")
    assert gurobi(tmp_path / "model.mps") == pytest.approx(OPTIMUM)
    with pytest.raises(UnsupportedError, match=r"use flow\+cuts on highs"):
        learn_from_model(TreeModel(PROBLEM, "flow+big-m"))


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_status_bound_and_gap_are_those_of_the_model(solver, tmp_path):
    model = TreeModel(PROBLEM)
    model.pyomo.not_both = pyo.Constraint(expr=model.chosen("p2", "p0") + model.chosen(1, 2) <= 1)
    learn_from_model(model, solver=solver).save(tmp_path / "result.json")
    result = Result.load(tmp_path / "result.json")
    best = min(value(tree) for tree in TREES if not {(0, 2), (1, 2)} <= set(tree))
    assert OPTIMUM < best * (1 - 1e-6) <= result.lower_bound <= best * (1 + 2e-9)
    assert (result.status, result.details["model_changes"]) == ("optimal", ["not_both"])
    assert result.gap == result.details["model_gap"] <= 1e-6
    assert "for your model" in result.bound_source
    checked = verify(PROBLEM.data, result)
    assert checked.ok and checked.checked_bound == pytest.approx(best, rel=2e-6)
    assert "adds rules: a count of at most 1 over 2 edges" in checked.problem


def test_only_whole_number_limits_on_the_edges_are_restated_as_rules():
    z = (model := TreeModel(PROBLEM)).pyomo.chosen
    z[0, 3].fix(1)
    model.pyomo.mixed = pyo.Constraint(expr=2 * z[0, 1] + z[0, 3] - z[1, 2] <= 1.5)
    kept = [t for t in TREES if (0, 3) in t and 2 * ((0, 1) in t) <= ((1, 2) in t)]
    assert sorted(allowed_trees(model.restated())) == sorted(kept) != []
    model.pyomo.on_theta = pyo.Constraint(expr=model.pyomo.node[0, 0, 0] <= z[0, 1])
    assert model.restated() == PROBLEM


CHANGES = {
    "chosen": lambda m: m.chosen[0, 1].fix(0),
    "node": lambda m: m.node[0, 0, 0].setlb(0),
    "one_parent": lambda m: m.one_parent[1].deactivate(),
    "passes_on": lambda m: m.del_component("passes_on"),
    "one_direction": lambda m: m.one_direction[0, 1].set_value(m.chosen[0, 1] == 0),
    "above_tangent": lambda m: m.above_tangent.deactivate(),
    "objective": lambda m: m.ridge.set_value(2 * m.ridge.expr),
}


@pytest.mark.parametrize("name", CHANGES)
def test_every_kind_of_change_is_noticed(name):
    model = TreeModel(PROBLEM, "cuts")
    CHANGES[name](model.pyomo)
    assert model.changes() == pickle.loads(pickle.dumps(model)).changes() == [name]


def test_constraints_on_the_parameters_are_not_refitted_away():
    problem, values = small_problem("node-scale"), []
    for solver in ("highs", "gurobi"):
        model = TreeModel(problem, Formulation.parse(None, solver))
        model.pyomo.leans = pyo.Constraint(expr=model.pyomo.node[0, 1, 0] >= 0.8)
        model.pyomo.node[1, 0, 0].fix(0.5)
        result = learn_from_model(model, solver=solver)
        assert result.game.node_potentials[0][1, 0] >= 0.8 * problem.margin - 1e-8
        assert result.game.node_potentials[1][0, 0] == 0.5 * problem.margin
        values += [result.objective, result.lower_bound]
    assert values == pytest.approx([values[0]] * 4, rel=2e-6)


def test_constraints_beyond_the_cap_need_a_larger_one():
    def far_from_zero(**options):
        model = TreeModel(PROBLEM, **options)
        model.pyomo.far = pyo.Constraint(expr=model.pyomo.edge[0, 1, 0, 0, 0] >= 20)
        return model

    with pytest.raises(NoAnswerError, match="larger cap"):
        learn_from_model(far_from_zero(), solver="gurobi")
    assert 25 < learn_from_model(far_from_zero(cap=100), solver="gurobi").lower_bound < 100


@pytest.mark.parametrize("solver", [pytest.param("highs", marks=SLOW), "gurobi"])
def test_one_model_serves_a_sweep_over_c(solver):
    model = TreeModel(replace(PROBLEM, C=0.01))
    for C in (100, 1):
        model.pyomo.C = C
        result = learn_from_model(model, solver=solver)
        assert (result.status, result.problem["C"]) == ("optimal", C)
        assert result.objective == pytest.approx(min(value(tree, C) for tree in TREES), rel=2e-6)
        assert "model_changes" not in result.details


@pytest.mark.parametrize("scale", [pytest.param(0.3, marks=SLOW), -3])
def test_edge_costs(scale, tmp_path):
    def cost(i, j):
        return scale * (1 + i) / (1 + j)

    add_edge_costs(model := TreeModel(PROBLEM), cost)
    result = learn_from_model(model)
    totals = {tree: value(tree) + sum(cost(*edge) for edge in tree) for tree in TREES}
    own = [result.details["model_objective"], result.details["model_bound"]]
    assert own == pytest.approx([min(totals.values())] * 2, rel=2e-6)
    assert totals[result.game.tree] == pytest.approx(min(totals.values()))
    assert result.objective == objective(PROBLEM, result.game)
    assert (result.status, result.lower_bound) == ("optimal", None)
    assert result.details["model_changes"] == ["objective"]
    assert result.gap <= 1e-6
    assert_only_its_objective_is_proved(result, tmp_path)


def test_big_m_grows_to_hold_the_optimum_of_another_objective(tmp_path):
    def lighter_ridge():
        model = TreeModel(replace(PROBLEM, C=0.001))
        block = model.pyomo
        block.objective.deactivate()
        block.gain = pyo.Objective(expr=-block.ridge - 10 * block.loss, sense=pyo.maximize)
        return model

    outcome = Solver("gurobi").solve(lighter_ridge())
    assert [outcome.optimum(), outcome.bound] == pytest.approx([-16 * OPTIMUM] * 2, rel=2e-6)
    lighter_ridge().export(tmp_path / "model.lp")
    assert gurobi(tmp_path / "model.lp") == pytest.approx(-OPTIMUM, rel=1e-5)


def test_a_constraint_on_the_ridge_holds_for_the_true_ridge():
    losses = []
    for solver in ("highs", "gurobi"):
        model = TreeModel(small_problem("node-scale"))
        model.pyomo.small = pyo.Constraint(expr=model.pyomo.ridge <= 1)
        model.pyomo.objective.expr = model.pyomo.loss
        losses.append(Solver(solver).solve(model).optimum())
        assert pyo.value(model.pyomo.ridge) <= 1 + 1e-5
    assert losses[0] == pytest.approx(losses[1], rel=1e-5)


def test_a_model_that_cuts_cannot_express_is_not_called_optimal():
    model = TreeModel(random_problem(1, players=2), "cuts")
    model.pyomo.large = pyo.Constraint(expr=model.pyomo.ridge >= 1000)
    with pytest.raises(UnsupportedError, match="large asks for a larger ridge"):
        Solver().solve(model)
    model.pyomo.large.set_value(model.pyomo.ridge <= 1000)
    model.pyomo.objective.expr = -model.pyomo.ridge + 1e5 * model.pyomo.loss
    assert Solver().solve(model, time_limit=0.2).status in ("unproved", "time_limit")


@pytest.mark.parametrize("solver", ["gurobi", "scip"])
def test_cones_cannot_pay_for_a_ridge_that_the_game_lacks(solver):
    model = TreeModel(random_problem(1, players=2), "cones")
    block = model.pyomo
    assert Solver(solver).solve(model).status == "optimal"
    block.large = pyo.Constraint(expr=sum(block.norm.values()) >= 2 * pyo.value(block.ridge) + 1)
    with pytest.raises(UnsupportedError, match="large asks for a larger ridge"):
        Solver(solver).solve(model)
    block.large.deactivate()
    block.objective.expr -= 1.01 * block.norm[0, 1]
    assert Solver(solver).solve(model).status == "unproved"


@pytest.mark.parametrize("cost", [pytest.param(0.0, marks=SLOW), 0.05])
def test_dropping_the_edge_count_gives_the_best_forest(cost, tmp_path):
    model = TreeModel(PROBLEM, "subtour")
    del model.pyomo.edge_count
    if cost:
        add_edge_costs(model, lambda *_: cost)
    best = min(value(forest) + cost * len(forest) for forest in FORESTS)
    result = learn_from_model(model)
    assert (result.status, result.details["model_objective"]) == ("optimal", pytest.approx(best))
    assert nx.is_forest(result.game.to_networkx())
    assert len(result.edges) < 3 or not cost
    assert_only_its_objective_is_proved(result, tmp_path)

    model.export(tmp_path / "model.mps")
    assert gurobi(tmp_path / "model.mps", tmp_path / "model.sol") == pytest.approx(best)
    game = read_outside_solution(PROBLEM, tmp_path / "model.sol").game
    assert objective(PROBLEM, game) + cost * len(game.tree) == pytest.approx(best)


def test_what_no_solver_interface_takes_is_refused_with_its_cause():
    model = TreeModel(random_problem(1, players=2))
    model.pyomo.mine = pyo.Objective(expr=model.pyomo.loss)
    with pytest.raises(InputError, match="objective and mine are both active"):
        learn_from_model(model)
    model.pyomo.objective.deactivate()
    model.pyomo.curved = pyo.Constraint(expr=pyo.exp(model.pyomo.node[0, 0, 0]) <= 3)
    with pytest.raises(UnsupportedError, match="only supports linear and quadratic"):
        learn_from_model(model, solver="gurobi")


def test_a_cycle_is_blamed_on_the_change():
    model = TreeModel(PROBLEM, "flow")
    del model.pyomo.edge_count
    with pytest.raises(InputError, match=r"your changes.*cycle"):
        learn_from_model(model, solver="gurobi")


@pytest.mark.parametrize("suffix", ["mps", "lp"])
def test_an_export_keeps_fixed_variables(suffix, tmp_path, monkeypatch, run):
    monkeypatch.chdir(tmp_path)
    model = TreeModel(PROBLEM)
    model.chosen("p2", "p3").fix(1)
    model.pyomo.node[1, 0, 0].fix(0.5)
    model.export(f"model.{suffix}")
    found = gurobi(f"model.{suffix}", "model.sol")
    solution = read_outside_solution(PROBLEM, "model.sol")
    assert solution.names.changes == model.changes() == ["chosen", "node"]
    assert (2, 3) in solution.game.tree
    assert objective(PROBLEM, solution.game) == pytest.approx(found)
    assert learn_from_model(model, solver="gurobi").objective == pytest.approx(found)
    np.savetxt("votes.csv", PROBLEM.data.actions, "%d", ",", header="p0,p1,p2,p3", comments="")
    done = run("verify", "votes.csv", "model.sol")
    assert done.code == 0
    assert "constraints of its own" in done.out


def test_a_variable_in_a_block_of_ones_own_is_not_taken_for_ours(tmp_path):
    model = TreeModel(PROBLEM)
    extra = model.pyomo.extra = pyo.Block()
    extra.edge = pyo.Var([(0, 2)], bounds=(1, 2))
    extra.used = pyo.Constraint(expr=extra.edge[0, 2] >= model.chosen(0, 2))
    model.export(tmp_path / "model.mps")
    gurobi(tmp_path / "model.mps", tmp_path / "model.sol")
    game = read_outside_solution(PROBLEM, tmp_path / "model.sol").game
    assert objective(PROBLEM, game) == pytest.approx(OPTIMUM)


def test_the_relaxation_of_a_changed_model():
    model = TreeModel(PROBLEM, "cuts")
    for edge, z in model.pyomo.chosen.items():
        z.fix(int(edge in TREES[0]))
    model.pyomo.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    assert relaxation_bound(model) == pytest.approx(value(TREES[0]), rel=1e-6)
    assert max(abs(model.pyomo.dual[row]) for row in model.pyomo.beats_deviation.values()) > 0
    with pytest.raises(InputError, match="formulation already"):
        relaxation_bound(model, "flow")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
@pytest.mark.parametrize("formulation", [None, pytest.param("subtour+cuts", marks=SLOW)])
def test_a_copy_stands_alone(duplicate, formulation):
    model = TreeModel(PROBLEM, formulation)
    relaxation_bound(model)
    model.pyomo.never = pyo.Constraint([2], rule=lambda block, j: block.chosen[0, j] == 0)
    result = learn_from_model(duplicate(model), solver="gurobi")
    assert result.details["model_changes"] == ["never"]
    assert result.objective == pytest.approx(min(value(t) for t in TREES if (0, 2) not in t))


def test_a_limit_keeps_the_best_solution_at_its_true_value(monkeypatch):
    honest = Session.solve_once

    def hurried(session, *arguments, **options):
        outcome = honest(session, *arguments, **options)
        return replace(outcome, status="time_limit") if outcome.integer_rounds else outcome

    monkeypatch.setattr(Session, "solve_once", hurried)
    model = TreeModel(PROBLEM, "cuts")
    outcome = Solver().solve(model)
    assert outcome.status == "time_limit"
    assert outcome.objective * model.unit == pytest.approx(objective(PROBLEM, model.game()))
    assert outcome.bound * model.unit <= OPTIMUM < outcome.objective * model.unit
    assert Solver().solve(model, time_limit=0).objective is None


def test_a_model_bound_of_zero_leaves_the_whole_gap(monkeypatch):
    honest = Solver.solve
    monkeypatch.setattr(Solver, "solve", lambda *a, **k: replace(honest(*a, **k), bound=0.0))
    assert learn_from_model(TreeModel(PROBLEM), solver="gurobi").details["model_gap"] == 1
