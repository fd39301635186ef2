import sys
from dataclasses import replace

import gurobipy
import highspy

from treegames.models.bridge import Kind, Outcome
from treegames.models.bridge.highs import HighsBackend
from treegames.models.bridge.other import _DIALECTS, HIGHS


def test_it_lists_versions_and_licence_limits(run):
    done = run("doctor", "--json")
    highs, gurobi, scip = done.json["solvers"]
    assert (done.code, highs["status"], gurobi["status"], scip["status"]) == (0, "ok", "ok", "ok")
    assert (highs["version"], highs["takes"]) == (highspy.Highs().version(), ["LP", "MILP", "QP"])
    assert gurobi["takes"] == scip["takes"] == [kind.name for kind in Kind]
    assert gurobi["version"] == gurobipy.__version__
    assert (gurobi["licence_limit"] or "gurobi") in run("doctor").out


def test_a_missing_extra_names_its_install_command(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyscipopt", None)
    done = run("doctor")
    assert (done.code, run("doctor", "scip").code) == (0, 1)
    assert "pip install" in done.out


def test_a_solver_that_is_wrong_fails_the_check(run, monkeypatch):
    monkeypatch.setattr(HighsBackend, "solve", lambda *_: Outcome(status="optimal", objective=1.0))
    done = run("doctor", "--json")
    assert (done.code, done.json["solvers"][0]["status"]) == (1, "broken")


def test_a_kind_that_a_solver_only_claims_is_not_listed(run, monkeypatch):
    monkeypatch.setitem(_DIALECTS, "highs", replace(HIGHS, kinds=frozenset(Kind)))
    other = run("doctor", "appsi_highs", "--json").json["solvers"][-1]
    assert other["takes"] == ["LP", "MILP"]
    assert "on quadratic objectives" in other["problem"]


def test_other_solvers_by_name(run):
    other = run("doctor", "appsi_highs", "--json").json["solvers"][-1]
    assert (other["status"], other["takes"], other["problem"]) == ("ok", ["LP", "MILP"], None)
    assert run("doctor", "nonesuch").code == 2
