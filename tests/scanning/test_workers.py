import ctypes
import socket
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

from qualipred.errors import Cancelled, InputError, QualipredError
from qualipred.faces.table import face_table
from qualipred.faces.units import ScanSettings
from qualipred.faults import fault_log
from qualipred.performance.profile import load_profile
from qualipred.scanning import cluster, executors
from qualipred.scanning.executors import InlineExecutor, ThreadPool, in_order
from qualipred.scanning.processes import ProcessPool
from qualipred.scanning.tasks import Crash, Task
from qualipred.workflows.rank import rank_faces
from qualipred.workflows.scan import list_sources, scan, scan_sources

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50, "threads_per_worker": 1}


@pytest.fixture
def inputs(evidence, monkeypatch):
    """Named as users name them: from the working folder."""
    monkeypatch.chdir(evidence.parent)
    return [Path(evidence.name)]


@pytest.fixture
def assert_usual_ranking(inputs):
    expected = rank_faces(face_table(scan(inputs, ScanSettings(workers=0))), load_profile())

    def check(results):
        ranking = rank_faces(face_table(results), load_profile())
        pd.testing.assert_frame_equal(ranking, expected, check_exact=True)

    return check


def workers():
    children = psutil.Process().children()
    return [
        child for child in children if child.status() != "zombie" and "worker.serve" in str(child.cmdline())
    ]


def outcome_of(executor, function, *arguments):
    executor.submit(Task(function, arguments))
    while not (ended := executor.collect(0.05)):
        pass
    return ended[0][1]


@pytest.mark.parametrize("count", [1, 3])
def test_any_number_of_workers_gives_one_ranking(inputs, assert_usual_ranking, count):
    assert_usual_ranking(scan(inputs, ScanSettings(workers=count)))
    assert not workers()


def test_a_killed_worker_loses_nothing(inputs, assert_usual_ranking):
    running = scan(inputs, ScanSettings(workers=1))
    first = next(running)
    (worker,) = workers()
    worker.kill()
    assert_usual_ranking([first, *running])


def test_cancelling_stops_the_workers(inputs):
    def cancel(stage, done, total):
        assert len(workers()) == 2
        raise Cancelled

    with pytest.raises(Cancelled):
        list(scan(inputs, ScanSettings(workers=2), progress=cancel))
    assert not workers()


def test_the_pool_outlives_a_crash_a_hang_a_fault_and_stray_printing(monkeypatch):
    with closing(ProcessPool(1)) as pool:
        assert "crashed" in outcome_of(pool, "os:_exit", 1).cause
        assert outcome_of(pool, "math:sqrt", 4) == 2
        # Only for this task, since on a busy machine a worker takes longer than that to start.
        with monkeypatch.context() as patch:
            patch.setattr("qualipred.scanning.processes._PATIENCE_S", 0.5)
            assert "stopped responding" in outcome_of(pool, "time:sleep", 60).cause
        assert "ValueError" in outcome_of(pool, "math:sqrt", -1).cause
        assert outcome_of(pool, "os:write", 1, b"chatter") == 7
        with pytest.raises(InputError, match="no assessor named"):
            outcome_of(pool, "qualipred.plugins:load_plugin", "assessor", "nonesuch")


def test_faults_keep_their_tracebacks_and_a_missing_library_ends_the_job():
    with closing(ProcessPool(1)) as pool:
        assert "fault of its own" in outcome_of(pool, "json:loads", "[").cause
        assert str(fault_log()) in outcome_of(pool, "os:abort").cause
        with pytest.raises(QualipredError, match="library that Qualipred needs cannot load"):
            outcome_of(pool, "no_such_library:run")
    log = fault_log().read_text(encoding="utf-8")
    assert "decoder.py" in log and "Fatal Python error" in log


def test_workers_that_cannot_start_are_not_blamed_on_the_evidence(tmp_path, monkeypatch):
    (tmp_path / "fatal.py").write_text("import os; os._exit(3)", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    with closing(ProcessPool(1, "fatal")) as pool, pytest.raises(QualipredError, match="cannot start"):
        outcome_of(pool, "math:sqrt", 4)
        outcome_of(pool, "math:sqrt", 4)


@pytest.mark.parametrize(("cores", "free_gb", "expected"), [(16, 32, 16), (16, 3, 5), (4, 0.1, 1)])
def test_the_number_of_workers_follows_cores_and_free_memory(monkeypatch, cores, free_gb, expected):
    monkeypatch.setattr("os.process_cpu_count", lambda: cores)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=free_gb * 1e9))
    assert executors.default_workers() == expected


def test_workers_start_only_when_there_is_work_and_take_the_urgent_first():
    with closing(ProcessPool(16)) as pool:
        assert outcome_of(pool, "math:sqrt", 4) == 2 and len(workers()) == 2
    with closing(ProcessPool(1)) as pool:
        tasks = [Task("time:sleep", (0.2,), -1), *(Task("time:monotonic", (), n) for n in (3, 1, 2))]
        _, last, first, second = in_order(pool, tasks, lambda: None)
    assert first <= second <= last


def test_outcomes_come_in_the_order_of_their_tasks():
    tasks = [Task(lambda n: time.sleep(0.02 * (n % 3)) or n, (n,)) for n in range(10)]
    with closing(ThreadPool(3)) as pool:
        assert list(in_order(pool, tasks, lambda: None, ahead=4)) == list(range(10))


def test_a_file_that_always_crashes_keeps_its_row_and_spares_its_batch(evidence):
    class Crashing(InlineExecutor):
        def collect(self, timeout_s):
            ((task, outcome),) = super().collect(timeout_s)
            return [(task, Crash("it crashed") if "blurred" in str(task.arguments) else outcome)]

    sources = list_sources([evidence / "photos"], ScanSettings())
    table = face_table(scan_sources(sources, ScanSettings(), executor=Crashing()))
    statuses = {Path(row.source).name: row.status for row in table.rows.itertuples()}
    assert statuses == {"sharp.jpg": "ok", "nobody.jpg": "no_face", "blurred.png": "unreadable"}


def test_a_plain_script_can_scan_from_a_folder_that_holds_modules(evidence, tmp_path):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    (script := tmp_path / "scripts" / "script.py").parent.mkdir()
    script.write_text(
        "import sys\nfrom qualipred.workflows.scan import scan\n"
        "print(sum(len(result.faces) for result in scan(sys.argv[1:])))"
    )
    run = subprocess.run([sys.executable, script, evidence / "photos"], cwd=tmp_path, capture_output=True)
    assert run.stdout.split() == [b"2"]


not_under_wine = pytest.mark.skipif(
    sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"),
    reason="Dask's own cluster hangs under Wine",
)


@not_under_wine
def test_a_cluster_gives_the_local_ranking_though_a_worker_is_killed(inputs, assert_usual_ranking, tmp_path):
    here = Path.cwd()
    with pytest.MonkeyPatch.context() as elsewhere:
        elsewhere.chdir(tmp_path)
        dask = LocalCluster(n_workers=2, **LOCAL)
    assert Path.cwd() == here
    killed = []

    def kill_a_busy_worker(stage, done, total):
        busy = [worker.name for worker in list(dask.scheduler.workers.values()) if worker.processing]
        if busy and done and not killed:
            killed.append(dask.workers[busy[0]].pid)
            psutil.Process(killed[0]).kill()

    with dask:
        assert_usual_ranking(
            scan(inputs, ScanSettings(scheduler=dask.scheduler_address), None, kill_a_busy_worker)
        )
    assert killed


@not_under_wine
def test_a_cluster_without_workers_is_not_waited_for_for_ever():
    with LocalCluster(n_workers=0, **LOCAL) as dask:
        executor = cluster.DaskExecutor(dask.scheduler_address, patience_s=0.1)
        with closing(executor), pytest.raises(QualipredError, match="has no workers"):
            outcome_of(executor, "math:sqrt", 4)


def test_a_scheduler_that_does_not_answer_is_named(cli, evidence, monkeypatch):
    monkeypatch.setattr(cluster, "_CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = cli("rank", evidence, "--scheduler", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert outcome.status == 2
    assert "Cannot reach a Dask scheduler" in outcome.err
