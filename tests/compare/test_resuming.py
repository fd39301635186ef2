import importlib
import json
import random
import signal
import subprocess
import sys
from dataclasses import asdict, replace

import pytest
from compare_support import TESTS, campaign, gone, run_in_this_process, starts, task, wait_until

from treegames import InputError
from treegames.compare import Grid, Limits, provenance, run_campaign
from treegames.compare import campaign as campaign_module
from treegames.compare.measurement import Measurement
from treegames.compare.store import read_row
from treegames.core.errors import NoAnswerError
from treegames.models import Solver

SAMPLE = TESTS / "samples" / "comparison-row-v3.json"
SINCE_2 = {"claimed_bound": None, "traceback": "", "modules": {}}
SINCE_2 |= {"cuts": {}, "processor_seconds": None}


@pytest.fixture
def measured(monkeypatch):
    """Stands in for the runs' processes, and lists the runs that were done."""
    runs = []

    def measure(run):
        runs.append(run)
        if run.seed == 13:
            raise ConnectionError("the worker left")
        return Measurement(status="crash" if run.seed == 7 else "feasible", seconds=len(runs) / 10)

    monkeypatch.setattr(campaign_module, "measure", measure)
    return runs


@pytest.mark.slow
def test_a_campaign_resumes_after_a_kill_and_after_ctrl_c(tmp_path, monkeypatch, run):
    monkeypatch.setenv("PYTHONPATH", str(TESTS))
    monkeypatch.setenv("NOTES", str(tmp_path))
    (tmp_path / "votes.csv").write_text("a,b,c,d\n0,0,1,1\n1,1,0,1\n1,0,0,0\n")
    monkeypatch.setattr("treegames.compare.output.plots.plots", lambda *_: [])  # they are slow
    command = ["compare", tmp_path / "votes.csv", "--method", "compare_support:logged"]
    command += ["--seed", "0,1,2", "-o", tmp_path / "out", "--json"]

    def stop_during(seed, sign):
        (tmp_path / f"hold-{seed}").touch()
        earlier = len(starts(tmp_path))
        with subprocess.Popen([sys.executable, "-m", "treegames", *command]) as process:
            try:
                wait_until(lambda: seed in [start[0] for start in starts(tmp_path)[earlier:]])
            finally:
                process.send_signal(sign)
        wait_until(lambda: gone(starts(tmp_path)[-1][1]))
        (tmp_path / f"hold-{seed}").unlink()
        return process.returncode

    assert stop_during(1, signal.SIGKILL) == -signal.SIGKILL
    (first_row,) = (tmp_path / "out" / "rows").iterdir()
    first = json.loads(first_row.read_text())
    assert stop_during(2, signal.SIGINT) == 130
    assert stop_during(2, signal.SIGTERM) == 130
    resumed = run(*command).json
    assert [start[0] for start in starts(tmp_path)] == [0, 1, 1, 2, 2, 2]  # only those cut short
    assert resumed["rows"][0]["seconds"] == first["seconds"]
    assert run(*command).json == resumed

    def table(document):
        measurements = {"seconds", "solve_seconds", "peak_megabytes"}
        measurements |= {"seconds_to_best", "primal_integral"}
        return [{k: v for k, v in row.items() if k not in measurements} for row in document["rows"]]

    run_in_this_process(monkeypatch)
    assert table(run(*command, "-o", tmp_path / "unbroken").json) == table(resumed)


@pytest.mark.parametrize(
    "change",
    [
        {"tasks": [task(rows=21)]},
        {"tasks": [task(C=11)]},
        {"tasks": [task(attractive=True)]},
        {"seeds": [1]},
        {"limits": Limits(seconds=61)},
        {"limits": Limits(threads=2)},
        {"limits": Limits(gap=1e-3)},
        {"limits": Limits(megabytes=500)},
        {"grids": [Grid(methods=["paper"], solvers=["scip"])]},
        {"grids": [Grid(methods=["paper"], solvers=["highs"], options={"highs": [{"a": 1}]})]},
    ],
)
def test_a_row_is_not_reused_after_a_change(tmp_path, measured, change):
    plan = replace(campaign(), grids=[Grid(methods=["paper"], solvers=["highs"])])
    for each in (plan, replace(plan, **change), plan, replace(plan, shift=5)):
        run_campaign(each, tmp_path)
    assert len(measured) == 2


def test_editing_a_users_method_retires_its_rows(tmp_path, measured, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for source in ("solve = 1", "solve = 1", "solve = 2"):
        (tmp_path / "mine.py").write_text(source)
        run_campaign(campaign("mine:solve"), tmp_path)
    assert len(measured) == 2


def test_a_change_to_treegames_or_to_a_solver_retires_the_rows(tmp_path, measured, monkeypatch):
    monkeypatch.setattr(provenance, "software", provenance.software.__wrapped__)
    plan = replace(campaign(), grids=[Grid(methods=["paper"], solvers=["highs"])])
    run_campaign(plan, tmp_path)
    for changed in [(provenance, "_own_checksum"), (Solver, "version")]:
        monkeypatch.setattr(*changed, lambda *_: "another")
        run_campaign(plan, tmp_path)
        run_campaign(plan, tmp_path)
    assert len(measured) == 3


def test_editing_a_helper_retires_the_rows_even_of_a_run_that_died(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "uses_helper.py").write_text(
        "import importlib\ndef solve(*_, **__): importlib.import_module('a_helper')"
    )
    found = []
    for code in (3, 3, 44):
        (tmp_path / "a_helper.py").write_text(f"import os; os._exit({code})")
        importlib.invalidate_caches()
        done = []
        plan = campaign("uses_helper:solve")
        (row,) = run_campaign(plan, "out", on_row=lambda *_, done=done: done.append(1)).rows
        found.append((row.outcome.message, len(done)))
    assert found == [("exit code 3", 1), ("exit code 3", 0), ("exit code 44", 1)]


def test_retry_repeats_only_the_failed_runs(tmp_path, measured):
    for retry in (False, False, True):
        run_campaign(campaign("exact", seeds=[0, 7]), tmp_path, retry=retry)
    assert [run.seed for run in measured] == [0, 7, 7]


def test_force_repeats_every_run(tmp_path, measured):
    for force in (False, True, False):
        run_campaign(campaign("exact", seeds=[0, 1]), tmp_path, force=force)
    assert [run.seed for run in measured] == [0, 1, 0, 1]


def test_a_run_lost_with_its_worker_is_not_stored_and_the_others_are(tmp_path, measured):
    for _ in range(2):
        with pytest.raises(NoAnswerError, match=r"1 of 2 runs were lost.*the worker left"):
            run_campaign(campaign("exact", seeds=[13, 0]), tmp_path)
    assert [run.seed for run in measured] == [13, 0, 13]


def test_an_unusable_folder_is_found_before_any_run(tmp_path, measured):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot make the folder"):
        run_campaign(campaign("exact"), tmp_path / "file")
    assert not measured


@pytest.mark.parametrize(
    ("version", "defaults"), [(1, {"incumbents": [], "tree": []} | SINCE_2), (2, SINCE_2), (3, {})]
)
def test_a_row_of_each_version_opens(version, defaults):
    sample = SAMPLE.with_name(f"comparison-row-v{version}.json")
    outcome, saved = read_row(sample), json.loads(sample.read_text())
    assert outcome.status == ("claimed" if version == 3 else "optimal")
    assert json.loads(json.dumps(asdict(outcome))).items() <= (saved | defaults).items()


def test_a_damaged_row_gives_an_outcome_or_our_error(tmp_path, cases=300):
    rng, content, refused = random.Random(0), SAMPLE.read_bytes(), 0
    for _ in range(cases):
        document = json.loads(content)
        document[rng.choice(list(document))] = rng.choice([None, "x", [], [[1]], {}, 10**400, 1])
        cut = rng.randrange(len(content))
        forms = [
            json.dumps(document).encode(),
            content[:cut] + rng.randbytes(1) + content[cut + 1 :],
        ]
        (tmp_path / "row.json").write_bytes(rng.choice(forms))
        try:
            read_row(tmp_path / "row.json")
        except InputError as error:
            refused += "row.json" in str(error)
    assert refused > cases / 2
