import re
import shutil
from itertools import chain

import gurobipy
import numpy as np
import pytest
from outside_solvers import gurobi, highs

from support import SMALL, allowed_trees, clarabel_value, small_problem
from treegames import InputError
from treegames.compare.tasks import suites
from treegames.instances import library
from treegames.models.files.solution_file import find_names

CASE, PROBLEM = SMALL["binary"], small_problem("binary")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("votes.csv", CASE["actions"], "%d", ",", header="p0,p1,p2,p3", comments="")
    (tmp_path / "star.csv").write_text("p0,p1\np0,p2\np1,p3\n")


def test_the_default_is_exact_and_in_the_units_of_learn(run):
    done = run("export", "votes.csv", "-o", "model.mps", "--json")
    assert (done.code, done.json["relaxation"], done.json["names"]) == (0, None, "model.names.json")
    assert gurobi("model.mps") == pytest.approx(CASE["objective"])
    run("export", "votes.csv", "-o", "model.mps", "--units", "margin-1", "--forbid", "p0,p2")
    trees = [tree for tree in allowed_trees(PROBLEM) if (0, 2) not in tree]
    assert gurobi("model.mps") == pytest.approx(16 * min(clarabel_value(PROBLEM, t) for t in trees))


def test_two_formats_of_one_name_keep_their_own_maps(run, tmp_path):
    def export(name, C):
        return run("export", "votes.csv", "-o", name, "-C", C, "--json").json["names"]

    names = [export("m.mps", 3), export("m.lp", 1), export("m.mps", 1), export("m.lp", 1)]
    assert names == ["m.names.json", "m.lp.names.json"] * 2
    gurobi("m.lp", "m.sol")
    assert find_names("m.sol").problem["C"] == 1
    export("m.mps", 3)
    with pytest.raises(InputError, match=r"m\.names\.json or m\.lp\.names\.json; say which"):
        find_names("m.sol")
    assert [find_names(f"m.{kind}.sol").problem["C"] for kind in ("mps", "lp")] == [3, 1]
    run("export", "votes.csv", "-o", "m.mps", "--formulation", "mtz")
    assert find_names("m.sol").file == "m.lp"


@pytest.mark.parametrize("name", ["m.names.json", "m.dec"])
def test_a_companion_file_of_the_users_own_is_kept(run, tmp_path, name):
    (tmp_path / name).write_text(mine := "NBLOCKS\n1\nMASTERCONSS\n")
    done = run("export", "votes.csv", "-o", "m.mps", "--dec")
    assert (done.code, (tmp_path / name).read_text()) == (2, mine)
    assert f"{name} is not from treegames" in done.err
    assert not (tmp_path / "m.mps").exists()
    (tmp_path / name).unlink()
    assert [run("export", "votes.csv", "-o", "m.mps", "--dec").code for _ in range(2)] == [0, 0]


def test_the_name_map_holds_no_folder(run, tmp_path):
    (tmp_path / "roster.csv").write_text("name,party\np0,A\np1,A\np2,B\np3,B\n")
    options = "--roster", tmp_path / "roster.csv", "--cross-edges", "2:2", "--degree", "p2=1"
    assert run("export", tmp_path / "votes.csv", "-o", tmp_path / "m.lp", *options).code == 0
    assert tmp_path.name not in (tmp_path / "m.names.json").read_text()
    trees = [
        tree
        for tree in allowed_trees(PROBLEM)
        if sum(i < 2 <= j for i, j in tree) == 2 and sum(2 in edge for edge in tree) == 1
    ]
    assert gurobi("m.lp") == pytest.approx(min(clarabel_value(PROBLEM, tree) for tree in trees))


def test_tightened_cuts_give_highs_the_optimum(run):
    done = run("export", "votes.csv", "-o", "model.lp", "--formulation", "cuts", "--tighten", 100)
    assert "a relaxation" in done.out
    assert "give the true optimum" in done.err
    assert highs("model.lp") == pytest.approx(CASE["objective"])


def test_the_other_models(run):
    def optimum(solve, *options):
        assert run("export", "votes.csv", "-o", "model.mps", *options).code == 0
        return solve("model.mps")

    tree = ((0, 1), (0, 2), (1, 3))
    assert optimum(highs, "--tree", "star.csv") == pytest.approx(clarabel_value(PROBLEM, tree))
    local = optimum(highs, "--tree", "star.csv", "--subproblem", "p0")
    assert local == pytest.approx(CASE["local_player0_neighbours_1_2"])
    alone = optimum(gurobi, "--subproblem", "p0", "--price", 5)
    assert alone == pytest.approx(clarabel_value(PROBLEM, (), 0))
    sums = (sum(clarabel_value(PROBLEM, t, i) for i in range(4)) for t in allowed_trees(PROBLEM))
    assert optimum(highs, "--formulation", "phase1") == pytest.approx(min(sums))
    assert optimum(highs, "--formulation", "separability") is None
    assert optimum(highs, "--formulation", "separability-presolved") is None


@pytest.mark.parametrize("name", ["phase1", "separability", "separability-presolved"])
def test_a_model_without_cuts_is_refused_tightening_by_its_own_name(run, name):
    done = run("export", "votes.csv", "-o", "model.lp", "--formulation", name, "--tighten", 1)
    assert done.code == 2
    assert f"{name} takes no --tighten" in done.err


@pytest.mark.parametrize(
    ("suite", "keep", "options", "solve", "verdicts"),
    [
        ("quick", 1, ["--formulation", "big-m"], gurobi, {"=opt="}),
        ("quick", 1, [], highs, {"=best="}),
        ("fixed-tree", 1, ["--format", "lp", "--units", "margin-1"], highs, {"=opt="}),
        ("local", 1, [], highs, {"=opt="}),
        ("hardness", 2, [], highs, {"=opt=", "=inf="}),
    ],
)
def test_a_suite_comes_with_its_optima(
    run, monkeypatch, tmp_path, suite, keep, options, solve, verdicts
):
    tasks = sorted(suites.suite_tasks(suite), key=lambda task: task.size["players"])[:keep]
    monkeypatch.setitem(suites.SUITES, suite, lambda: tasks)
    done = run("export", "--suite", suite, "-o", "folder", "--json", *options)
    lines = [line.split() for line in (tmp_path / done.json["optima"]).read_text().splitlines()]
    assert {line[0] for line in lines} == verdicts
    for (verdict, name, *value), model in zip(lines, done.json["models"], strict=True):
        assert (tmp_path / model["path"]).stem == name
        found = solve(model["path"])
        if verdict == "=best=":
            assert found < float(*value)
        else:
            assert found == (pytest.approx(float(*value), rel=1e-5) if value else None)


@pytest.mark.parametrize(("suffix", "solve"), [("mps", gurobi), ("lp", highs)])
def test_agms_qp_and_lp_come_with_their_optima(run, monkeypatch, tmp_path, suffix, solve):
    tasks = suites.suite_tasks("agm")[::4]
    monkeypatch.setitem(suites.SUITES, "agm", lambda: tasks)
    assert run("export", "--suite", "agm", "-o", "out", "--format", suffix).code == 0
    lines = [line.split() for line in (tmp_path / "out/optima.solu").read_text().splitlines()]
    assert [name for _, name, _ in lines] == ["agm-training-chains-2x4", "agm-games-chains-2x4"]
    for _, name, value in lines:
        assert solve(f"out/{name}.{suffix}") == pytest.approx(float(value), rel=1e-6)


def test_the_library_and_a_folder_come_with_their_optima(run, tmp_path):
    (tmp_path / "mine").mkdir()
    shutil.copy("votes.csv", "mine")
    listed, options = library.entry("large-c-5x40"), ("--dec", "--formulation", "big-m")
    for suite, name, optimum in (
        ("mine", "votes", CASE["objective"]),
        (f"library:{listed.name}", listed.name, listed.objective),
    ):
        assert run("export", "--suite", suite, "-o", f"{name}-out", *options).code == 0
        verdict, stem, value = (tmp_path / f"{name}-out" / "optima.solu").read_text().split()
        assert (verdict, stem) == ("=opt=", name)
        assert float(value) == pytest.approx(optimum)
        assert (tmp_path / f"{name}-out" / f"{name}.dec").exists()


def test_a_dec_file_gives_each_row_to_one_player_or_to_the_master(run, tmp_path):
    done = run("export", "votes.csv", "-o", "model.mps", "--formulation", "cuts", "--dec", "--json")
    text = re.sub(r"(?m)^\\.*", "", (tmp_path / done.json["dec"]).read_text())  # without comments
    head, *parts = re.split(r"BLOCK \d+|MASTERCONSS", text)
    *blocks, master = (part.split() for part in parts)
    assert head.split() == ["PRESOLVED", "0", "NBLOCKS", "4"]
    with gurobipy.Env(params={"OutputFlag": 0}) as env, gurobipy.read("model.mps", env) as model:
        columns = {
            row.ConstrName: [terms.getVar(at).VarName for at in range(terms.size())]
            for row in model.getConstrs()
            for terms in [model.getRow(row)]
        }
    assert sorted(chain(master, *blocks)) == sorted(columns)
    for player, block in enumerate(blocks):
        own = re.findall(r"(?:hinge_slack|node)_(\d+)", str([columns[row] for row in block]))
        assert set(own) == {str(player)}
    assert {name.split("_")[0] for row in master for name in columns[row]} == {
        "chosen",
        "arc",
        "flow",
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o m.mps", "give DATA or --suite"),
        ("votes.csv -o m.txt", ".mps or .lp"),
        ("votes.csv -o nowhere/m.mps", "cannot write"),
        ("votes.csv -o m.mps --formulation flows", "unknown formulation"),
        ("votes.csv -o m.mps --units metres", "unknown units"),
        ("votes.csv -o m.mps --format lp", "--format is for a suite"),
        ("votes.csv -o m.mps --tree star.csv --formulation cuts", "is a QP"),
        ("votes.csv -o m.mps --tree star.csv --max-degree 2 --forbid p0,p1", "not an allowed tree"),
        ("votes.csv -o m.mps --subproblem p9", "no player named"),
        ("votes.csv -o m.mps --price 1", "--price needs"),
        ("votes.csv -o m --suite quick", "its own data"),
        ("votes.csv -o m.lp --dec", "beside an MPS file"),
        ("votes.csv -o m.mps --dec --formulation phase1", "--dec is for the whole"),
        ("-o m --suite library:noisy-100x500 --formulation big-m", "too large"),
        ("-o m --suite quack", "unknown suite"),
        ("-o m --suite local --formulation cuts", "applies only"),
        ("-o votes.csv --suite quick", "cannot make the folder"),
    ],
)
def test_bad_options_get_one_line_and_write_nothing(run, tmp_path, arguments, message):
    done = run("export", *arguments.split())
    assert done.code == 2
    assert message in done.err.splitlines()[-1]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["star.csv", "votes.csv"]
