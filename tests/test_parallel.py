"""The executors, and a real Dask cluster on loopback that loses a worker."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import dask
import pytest
from compare_support import TESTS, campaign, gone, starts, wait_until
from distributed import LocalCluster

from support import roll_calls
from treegames import InputError, NoAnswerError, Problem, parallel
from treegames.compare import run_campaign
from treegames.learning.methods import learn
from treegames.parallel import as_they_finish, open_executor, worker_count


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return tmp_path_factory.mktemp("notes")


@pytest.fixture(scope="module")
def cluster(notes):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=notes,
        env={"PYTHONPATH": str(TESTS), "NOTES": str(notes)},
    ) as running:
        yield running


@pytest.fixture(scope="module")
def problem():
    return Problem(roll_calls(6, 60))


@pytest.fixture(scope="module")
def serial(problem):
    return learn(problem, method="paper")


def assert_same_result(found, serial):
    assert found.edges == serial.edges
    assert found.objective == pytest.approx(serial.objective, rel=1e-7)
    trees = [[round["tree"] for round in one.details["phase1_rounds"]] for one in (found, serial)]
    assert trees[0] == trees[1]


def test_a_serial_executor_hands_over_each_result_before_the_next_task():
    called = []
    with open_executor(jobs=1) as executor:
        finished = as_they_finish(executor, lambda n: called.append(n) or 1 / n, [2, 0])
        assert (next(finished)[1].result(), called) == (0.5, [2])
        assert isinstance(next(finished)[1].exception(), ZeroDivisionError)


def test_local_processes_give_algorithm_1_the_serial_result(problem, serial):
    with open_executor(jobs=2) as executor:
        assert executor.submit(os.getpid).result() != os.getpid()
        assert_same_result(learn(problem, method="paper", executor=executor), serial)


def test_workers_are_counted(cluster):
    for where, count in [((1,), 1), ((3,), 3), ((None, cluster.scheduler_address), 2)]:
        with open_executor(*where) as executor:
            assert worker_count(executor) == count
    assert worker_count(ThreadPoolExecutor(5)) == 5


def test_a_local_worker_that_dies_gives_our_error():
    with pytest.raises(NoAnswerError, match="worker process died"), open_executor(2) as executor:
        executor.submit(os._exit, 1).result()


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_local_worker_leaves_a_stop_to_its_parent(stop):
    with open_executor(2) as executor:
        assert executor.submit(signal.raise_signal, stop).result() is None


def test_local_workers_need_no_main_guard_and_end_with_a_killed_parent(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os, sys\n"
        "from treegames.parallel import open_executor\n"
        "with open_executor(2) as executor:\n"
        "    print(executor.submit(os.getpid).result(), flush=True)\n"
        "    sys.stdin.read()\n"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, tmp_path / "script.py"], **pipes) as parent:
        worker = int(parent.stdout.readline())
        parent.kill()
    wait_until(lambda: gone(worker))


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("cancel", [False, True])
def test_a_pool_left_with_a_backlog_leaves_no_thread_to_free_its_semaphores(cancel):
    before = set(threading.enumerate())
    with open_executor(2) as executor:
        executor.submit(os.getpid).result()
        futures = [executor.submit(time.sleep, 60) for _ in range(2)]
        futures += [executor.submit(len, bytes(300_000)) for _ in range(30)]
        assert not cancel or futures[-1].cancel()
    assert all(future.done() for future in futures)
    assert set(threading.enumerate()) <= before


def test_a_process_behind_a_launcher_lives_as_long_as_the_one_it_watches():
    code = (
        "import sys; from treegames.parallel.processes import end_with_parent\n"
        "end_with_parent(int(sys.argv[1])); import time; time.sleep(1); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", "input()"], **pipes) as watched,
        subprocess.Popen([sys.executable, "-c", code, str(watched.pid)], **pipes) as child,
    ):
        assert child.stdout.readline()
        watched.kill()
        assert child.wait(timeout=30) == 1


def empty_cluster():
    ports = {"dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    return LocalCluster(n_workers=0, processes=False, protocol="tcp", host="127.0.0.1", **ports)


def test_a_cluster_without_workers_is_waited_for_and_then_replaced(problem, serial, caplog):
    with empty_cluster() as empty, open_executor(1, empty.scheduler_address, time_limit=1) as pool:
        assert_same_result(learn(problem, method="paper", executor=pool), serial)
    assert "had no worker for 0.25 s. Going on here with 1 local worker" in caplog.text


@pytest.mark.parametrize("lost", ["scheduler", "worker"])
def test_local_processes_finish_what_a_lost_cluster_left(lost, caplog):
    here = os.getpid()

    def task(number):
        if number and os.getpid() == here:  # the cluster's worker is a thread of this process
            time.sleep(0.2)
        return number, os.getpid()

    with (
        dask.config.set({"distributed.comm.timeouts.connect": 1}),
        empty_cluster() as small,
        open_executor(1, small.scheduler_address, time_limit=4) as pool,
    ):
        small.scale(1)
        small.wait_for_workers(1)
        assert pool.submit(task, 0).result() == (0, here)
        futures = [pool.submit(task, number) for number in range(30)]
        failing, unwanted = pool.submit(divmod, 1, 0), pool.submit(time.sleep, 60)
        small.sync(small.scheduler.close) if lost == "scheduler" else small.scale(0)
        assert unwanted.cancel()
        numbers, places = zip(*(future.result(60) for future in futures), strict=True)
        assert numbers == tuple(range(30)) and set(places) != {here}
        assert isinstance(failing.exception(60), ZeroDivisionError)
        assert pool.submit(os.getpid).result(30) != here
    assert caplog.text.count("Going on here") == 1


def test_another_version_is_refused_at_the_start_and_given_no_work_later(monkeypatch, caplog):
    with empty_cluster() as mixed, open_executor(1, mixed.scheduler_address) as executor:
        monkeypatch.setattr("treegames.__version__", "0.0.9")  # the cluster runs in this process
        with pytest.raises(InputError, match=r"has treegames 0\.0\.9, not"):
            open_executor(scheduler=mixed.scheduler_address)
        mixed.scale(1)
        assert executor.submit(os.getpid).result(30) != os.getpid()
    assert "gained a worker that has treegames 0.0.9" in caplog.text


def test_a_worker_may_come_after_the_tasks(caplog):
    with empty_cluster() as late, open_executor(scheduler=late.scheduler_address) as executor:
        future = executor.submit(abs, -1)
        wait_until(lambda: "Waiting up to" in caplog.text)
        late.scale(1)
        assert future.result() == 1


def test_a_scheduler_without_treegames_is_refused(monkeypatch):
    with empty_cluster() as bare:  # its scheduler runs in this process
        monkeypatch.setitem(sys.modules, "treegames", None)
        with (
            pytest.raises(
                InputError, match=f"scheduler at {bare.scheduler_address} lacks treegames"
            ),
            open_executor(scheduler=bare.scheduler_address),
        ):
            pass


def test_an_address_without_a_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(parallel.cluster, "SECONDS_TO_ANSWER", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match=address), open_executor(scheduler=address):
            pass


def test_algorithm_1_on_a_cluster_survives_a_killed_worker(cluster, problem, serial):
    killed = []

    def kill_a_worker(progress):
        if progress.step == 2 and not killed:
            killed.append(cluster.workers[0].pid)
            os.kill(killed[0], signal.SIGKILL)

    with open_executor(scheduler=cluster.scheduler_address) as executor:
        found = learn(problem, method="paper", executor=executor, on_progress=kill_a_worker)
    assert gone(killed[0])
    assert_same_result(found, serial)


@pytest.mark.slow
def test_a_campaign_on_a_cluster_survives_a_killed_worker(cluster, notes, tmp_path):
    def kill_the_worker_of_seed_1():
        try:
            wait_until(lambda: any(seed == 1 for seed, _, _ in starts(notes)))
            _, process, worker = next(start for start in starts(notes) if start[0] == 1)
            os.kill(worker, signal.SIGKILL)
            wait_until(lambda: gone(process))
        finally:
            (notes / "hold-1").unlink()

    (notes / "hold-1").touch()
    with (
        ThreadPoolExecutor() as aside,
        open_executor(scheduler=cluster.scheduler_address) as remote,
    ):
        killing = aside.submit(kill_the_worker_of_seed_1)
        rows = run_campaign(campaign("logged", seeds=[0, 1, 2]), tmp_path, executor=remote).rows
        killing.result()
    assert [(row.run.seed, row.outcome.status) for row in rows] == [
        (seed, "feasible") for seed in range(3)
    ]
    assert [start[0] for start in starts(notes)].count(1) == 2
    assert len(list((tmp_path / "rows").iterdir())) == 3
