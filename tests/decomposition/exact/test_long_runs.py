"""Choosing a relaxation, resuming, and spreading subtrees over workers."""

import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from unittest.mock import DEFAULT, Mock

import numpy as np
import pytest
from distributed import LocalCluster

import treegames
from support import tuned, two_parties
from treegames import InputError, Result
from treegames.analysis.verification import verify
from treegames.core.errors import NoAnswerError
from treegames.decomposition.bounds.neighbourhood.bound import NeighbourhoodBound
from treegames.decomposition.branch_and_bound.nodes import BareNode
from treegames.instances import Instance, save_instance
from treegames.parallel import open_executor

SAMPLES = Path(__file__).parents[2] / "samples"
PROBLEM = two_parties(9)
SHORT_TASKS = {"search__seconds_a_task": 0.05, "search__nodes_a_worker": 1}
EACH_RELAXATION = pytest.mark.parametrize("relaxation", ["perspective", "neighbourhood"])


def learn(problem, tuning=None, **options):
    """With so weak a neighbourhood bound that even this small table branches under it."""
    weak = {
        "neighbourhood__perspective_gap": 0.3,
        "neighbourhood__node_rounds": 2,
        "neighbourhood__closing_rounds": 2,
        "neighbourhood__stall": 10.0,
        "neighbourhood__unrooted_rounds": 10,
        "neighbourhood__most_roots": 1,
    }
    return treegames.learn(problem, parameters=tuned(**weak | (tuning or {})), **options)


@pytest.fixture(scope="module")
def optimum():
    return learn(PROBLEM, method="exact", relaxation="perspective").objective


def assert_certified(result, certificate):
    checked = verify(PROBLEM.data, result, certificate)
    assert checked.ok, checked
    assert checked.checked_bound >= result.lower_bound


def assert_proved(result, optimum, certificate):
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=1e-6))
    assert_certified(result, certificate)


def signalling(number, stage, step):
    sent = []

    def on_progress(progress):
        if progress.stage == stage and progress.step >= step and not sent:
            sent.append(signal.raise_signal(number))

    return on_progress


def test_auto_keeps_the_quick_bound_on_a_small_table_and_changes_over_when_that_drags(
    optimum, tmp_path
):
    assert learn(PROBLEM).details["relaxation"] == "perspective"
    result = learn(PROBLEM, {"trial_nodes": 10}, certificate=tmp_path / "proof")
    assert result.details["relaxation"] == "neighbourhood"
    assert_proved(result, optimum, tmp_path / "proof")


def test_under_the_neighbourhood_bound_too_the_number_of_threads_changes_nothing():
    one, two = (learn(PROBLEM, relaxation="neighbourhood", jobs=jobs) for jobs in (1, 2))
    assert one.details["nodes"] > 5
    assert (one.game, one.lower_bound, one.details) == (two.game, two.lower_bound, two.details)


@pytest.fixture
def branched_on(monkeypatch):
    """The types of the nodes that the neighbourhood bound branches on."""
    kinds, branch = [], NeighbourhoodBound.branch

    def noting(bound, task):
        kinds.append(type(task.entry.node))
        return branch(bound, task)

    monkeypatch.setattr(NeighbourhoodBound, "branch", noting)
    return kinds


def test_nodes_that_do_not_fit_in_memory_are_solved_again(branched_on, optimum, tmp_path):
    options = {"relaxation": "neighbourhood", "certificate": tmp_path / "proof"}
    learn(PROBLEM, **options)
    assert branched_on and BareNode not in branched_on
    result = learn(PROBLEM, {"search__node_bytes": 0}, **options)
    assert branched_on.count(BareNode) > 1
    assert_proved(result, optimum, tmp_path / "proof")


@pytest.mark.parametrize(
    ("relaxation", "number", "stage", "step"),
    [
        ("perspective", signal.SIGINT, "nodes", 40),
        ("perspective", signal.SIGTERM, "relaxation", 1),
        ("neighbourhood", signal.SIGTERM, "nodes", 3),
        ("neighbourhood", signal.SIGINT, "pricing", 15),
        ("neighbourhood", signal.SIGINT, "search", 1),
    ],
)
def test_a_stopped_search_goes_on_from_its_file(relaxation, number, stage, step, optimum, tmp_path):
    options = {
        "relaxation": relaxation,
        "resume": tmp_path / "open",
        "certificate": tmp_path / "proof",
    }
    stopped = learn(PROBLEM, on_progress=signalling(number, stage, step), **options)
    assert stopped.status == "interrupted"
    assert_certified(stopped, tmp_path / "proof")

    idle = learn(PROBLEM, time_limit=0, **options)
    assert idle.lower_bound >= stopped.lower_bound * (1 - 1e-9)
    assert (idle.details["nodes"], idle.objective) == (stopped.details["nodes"], stopped.objective)
    assert_certified(idle, tmp_path / "proof")

    finished = learn(PROBLEM, **options)
    assert_proved(finished, optimum, tmp_path / "proof")
    again = learn(PROBLEM, **options)
    assert again.details["nodes"] == finished.details["nodes"]
    assert_proved(again, optimum, tmp_path / "proof")


def test_a_search_stopped_before_auto_has_chosen_still_chooses(optimum, tmp_path):
    options = {"resume": tmp_path / "open", "certificate": tmp_path / "proof"}
    stopped = learn(PROBLEM, on_progress=signalling(signal.SIGINT, "nodes", 3), **options)
    assert (stopped.status, stopped.details["relaxation"]) == ("interrupted", "perspective")
    finished = learn(PROBLEM, {"trial_nodes": 10}, **options)
    assert finished.details["relaxation"] == "neighbourhood"
    assert_proved(finished, optimum, tmp_path / "proof")


@EACH_RELAXATION
def test_a_killed_run_goes_on_from_its_last_interval(relaxation, optimum, tmp_path):
    often = {"search__seconds_between_saves": 0.0, "search__saving_share": 2.0}

    def crash(progress):
        if progress.stage == "nodes" and progress.step > 5 and (tmp_path / "open").exists():
            raise RuntimeError

    options = {
        "relaxation": relaxation,
        "resume": tmp_path / "open",
        "certificate": tmp_path / "proof",
    }
    with pytest.raises(RuntimeError):
        learn(PROBLEM, often, on_progress=crash, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["open"]
    assert_proved(learn(PROBLEM, **options), optimum, tmp_path / "proof")


def test_two_runs_cannot_share_a_file(tmp_path):
    refusals = []

    def start_another(progress):
        if progress.stage == "done":
            return
        with pytest.raises(InputError, match="another run is using") as refusal:
            learn(PROBLEM, resume=tmp_path / "open")
        refusals.append(refusal)

    assert learn(two_parties(4), resume=tmp_path / "open", on_progress=start_another).gap < 1e-6
    assert refusals


@EACH_RELAXATION
def test_a_resumed_bound_never_falls(relaxation, tmp_path):
    options, bounds = {"relaxation": relaxation, "resume": tmp_path / "open"}, []
    stops = [("relaxation", 1), ("search", 1), ("pricing", 5), ("pricing", 20), ("nodes", 3)]
    for stage, step in stops:
        stop = signalling(signal.SIGINT, stage, step)
        for more in ({"time_limit": 0}, {"on_progress": stop}, {"time_limit": 0}):
            bounds.append(learn(PROBLEM, **options, **more).lower_bound)
    assert np.all(np.diff(bounds) >= -1e-9 * bounds[-1]), bounds


@pytest.fixture
def sample(tmp_path):
    return Path(shutil.copy(SAMPLES / "open-search-v1.npz", tmp_path))


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_search_is_finished(version, optimum, tmp_path):
    result = learn(PROBLEM, resume=shutil.copy(SAMPLES / f"open-search-v{version}.npz", tmp_path))
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=1e-6))
    assert result.details["relaxation"] == "neighbourhood"


@pytest.mark.parametrize(
    ("problem", "options", "cause"),
    [
        (two_parties(9, seed=1), {}, "other data"),
        (replace(PROBLEM, C=3), {}, "other settings"),
        (PROBLEM, {"gap": 1e-3}, "gap of 1e-06"),
        (PROBLEM, {"top": 2}, "top 1"),
        (PROBLEM, {"relaxation": "perspective"}, "neighbourhood bound"),
        (PROBLEM, {"certificate": "proof"}, "without a certificate"),
        (PROBLEM, {"method": "search"}, "does not take a file to resume from"),
    ],
)
def test_a_file_for_another_search_is_refused_and_kept(
    sample, problem, options, cause, monkeypatch
):
    monkeypatch.chdir(sample.parent)
    content = sample.read_bytes()
    with pytest.raises(InputError, match=cause):
        learn(problem, resume=sample, **options)
    assert sample.read_bytes() == content


def test_a_damaged_or_foreign_file_is_refused(sample):
    whole, arrays = sample.read_bytes(), dict(np.load(sample))
    middle = len(whole) // 2
    for content in (
        b"",
        b"a,b\n1,0\n",
        whole[:middle],
        whole[:middle] + b"?" * 9 + whole[middle + 9 :],
    ):
        sample.write_bytes(content)
        with pytest.raises(InputError, match="not a saved search, or is damaged"):
            learn(PROBLEM, resume=sample)
    for name, value in [
        ("states", arrays["states"][:, 1:]),
        ("trees", arrays["trees"] + 1),
        ("arcs", arrays["arcs"][1:]),
        ("arcs", arrays["arcs"].astype(str)),
        ("arcs", arrays["arcs"] + 1),
        ("bounds", arrays["bounds"] * np.nan),
        ("numbers", arrays["numbers"] + 10**6),
    ]:
        np.savez(sample, **arrays | {name: value})
        with pytest.raises(InputError, match="corrupt"):
            learn(PROBLEM, resume=sample)


@contextmanager
def busy_threads(count):
    """An executor that has to be given work."""
    with ThreadPoolExecutor(count) as executor:
        executor.submit = Mock(wraps=executor.submit)
        yield executor
    executor.submit.assert_called()


@pytest.mark.parametrize(("relaxation", "workers"), [("perspective", 2), ("neighbourhood", 1)])
def test_subtrees_that_are_cut_short_stay_open(relaxation, workers, optimum, tmp_path):
    options = {
        "relaxation": relaxation,
        "resume": tmp_path / "open",
        "certificate": tmp_path / "proof",
    }
    with busy_threads(workers) as executor:
        stop = signalling(signal.SIGINT, "nodes", 6)
        stopped = learn(PROBLEM, SHORT_TASKS, executor=executor, on_progress=stop, **options)
        assert stopped.status == "interrupted"
        assert_certified(stopped, tmp_path / "proof")
        assert_proved(
            learn(PROBLEM, SHORT_TASKS, executor=executor, **options), optimum, tmp_path / "proof"
        )


def test_a_worker_keeps_its_warm_starts_and_looks_for_trees(branched_on, optimum, tmp_path):
    tuning = {**SHORT_TASKS, "neighbourhood__rebuild_interval": 1}
    options = {"relaxation": "neighbourhood", "certificate": tmp_path / "proof"}
    with busy_threads(1) as executor:
        result = learn(PROBLEM, tuning, executor=executor, **options)
    assert_proved(result, optimum, tmp_path / "proof")
    assert executor.submit.call_count > 1
    assert branched_on.count(BareNode) == 1 < len(branched_on)


def test_a_search_goes_on_locally_when_its_executor_breaks(optimum, tmp_path, caplog):
    options = {"relaxation": "perspective", "certificate": tmp_path / "proof"}
    with busy_threads(2) as executor:
        executor.submit.side_effect = [DEFAULT, RuntimeError("lost")]
        result = learn(PROBLEM, SHORT_TASKS, executor=executor, **options)
    assert_proved(result, optimum, tmp_path / "proof")
    assert "going on with local threads" in caplog.text


@pytest.mark.slow
def test_a_search_on_a_cluster_survives_a_killed_worker(tmp_path):
    problem, proof = two_parties(10), tmp_path / "proof"
    learn(two_parties(4), relaxation="neighbourhood")  # compiles the kernels for the workers
    quiet = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", local_directory=tmp_path, **quiet
        ) as cluster,
        open_executor(scheduler=cluster.scheduler_address) as executor,
    ):
        submit, submitted = executor.submit, []

        def submit_and_kill(*arguments):
            submitted.append(submit(*arguments))
            if len(submitted) == 2:
                os.kill(cluster.workers[0].pid, signal.SIGKILL)
            return submitted[-1]

        executor.submit = submit_and_kill
        result = learn(
            problem, SHORT_TASKS, relaxation="neighbourhood", executor=executor, certificate=proof
        )
    assert len(submitted) >= 2
    assert result.status == "optimal"
    assert result.objective == pytest.approx(learn(problem).objective, rel=1e-6)
    assert verify(problem.data, result, proof).ok


def test_the_command_line_takes_the_relaxation_and_the_file(run, tmp_path):
    flags = ["--relaxation", "neighbourhood", "--resume", tmp_path / "open"]
    flags += ["-o", tmp_path / "result.json"]
    assert run("learn", SAMPLES / "votes.csv", *flags).code == 0
    assert Result.load(tmp_path / "result.json").status == "optimal"
    assert "Resuming" in run("learn", SAMPLES / "votes.csv", *flags).err
    assert run("learn", SAMPLES / "votes.csv", "--relaxation", "best").code == 2


def test_a_bound_whose_proof_does_not_fit_on_the_disk_costs_only_that(run, monkeypatch, tmp_path):
    save, data, saved = Result.save, tmp_path / "data.json", tmp_path / "result.json"

    def save_if_small(result, path):
        if result.multipliers.packed:
            raise NoAnswerError(f"cannot write {path}: File too large")
        save(result, path)

    monkeypatch.setattr(Result, "save", save_if_small)
    save_instance(Instance(PROBLEM.data), data)
    finished = run("learn", data, "--relaxation", "neighbourhood", "-o", saved)
    assert (finished.code, "without its bound's proof" in finished.err) == (1, True)
    assert (Result.load(saved).status, Result.load(saved).checkable_bound) == ("optimal", 0)
    assert run("verify", data, saved).code == 0
