"""A real scheduler and two worker processes, on loopback."""

import json
import signal
import socket
import subprocess
import sys
import time

import pytest
from builders import Transcript, all_views, costreplay, ingest
from hazards import KILLER, SAMPLE_SPEND, patched, run, spend, write_sample

from costreplay import CostreplayError
from costreplay.store import loading
from costreplay.store.loading import Host
from costreplay.store.opening import open_writer
from costreplay.store.workers import cluster

pytestmark = pytest.mark.slow

distributed = pytest.importorskip("distributed")

# To these workers, whatever has `unshared` in its path does not exist.
PARTLY_BLIND = """
import os, sys
def hide(event, arguments):
    if event == "open" and "unshared" in str(arguments[0]):
        raise FileNotFoundError(2, "No such file or directory")
sys.addaudithook(hide)
access = os.access
os.access = lambda path, *more, **options: "unshared" not in str(path) and access(path, *more, **options)
"""


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address, and a worker that is killed as it writes its second piece."""
    processes = []

    def launch(prelude, role, *arguments):
        program = f"{prelude}\nfrom distributed.cli.dask_{role} import main\nmain()"
        local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        command = [sys.executable, "-P", "-c", program, *local, "--scheduler-file", "dask.json", *arguments]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        return processes[-1]

    try:
        scheduler = launch("", "scheduler", "--port", "0")
        worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", str(tmp_path)]
        doomed = launch(f"{KILLER}\nkill_at(2, '.zst')", *worker)
        launch(PARTLY_BLIND, *worker)
        while not (tmp_path / "dask.json").exists() or not (tmp_path / "dask.json").read_text().endswith("}"):
            assert scheduler.poll() is None
            time.sleep(0.1)
        address = json.loads((tmp_path / "dask.json").read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, doomed
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_views(dask, store, projects, tmp_path, monkeypatch):
    address, doomed = dask
    monkeypatch.setattr(loading, "JOB_BYTES", 1)
    write_sample(projects)
    for number in range(20):
        Transcript(f"more{number}").prompt("Hi").reply().save(projects)
    with cluster.on_cluster(address) as run_jobs, open_writer(store, Host(run_jobs=run_jobs)) as writer:
        writer.ingest([projects])
    assert doomed.wait(60) == -signal.SIGKILL
    ingest(tmp_path / "local", projects)
    assert all_views(store) == all_views(tmp_path / "local")
    assert SAMPLE_SPEND.items() <= spend(store).items()

    hidden = Transcript("hidden").prompt("Hi").reply().save(tmp_path / "unshared")
    assert "Workers must see" in costreplay("ingest", hidden, "--scheduler", address, status=1).stderr
    with (
        pytest.raises(CostreplayError, match="cannot write to the store"),
        cluster.on_cluster(address) as run_jobs,
        open_writer(tmp_path / "unshared-store", Host(run_jobs=run_jobs)) as writer,
    ):
        writer.ingest([projects])


def test_an_unreachable_scheduler_is_named():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        prelude = patched("store.workers.cluster._CONNECT_SECONDS", 0.2)
        assert run(prelude, "ingest", "--scheduler", address) == (1, f"error: no Dask scheduler answers at {address}\n")


def test_what_is_no_address_is_refused_before_dask_is_asked():
    for address in ("", "no port"):
        assert run("sys.modules['distributed'] = None", "ingest", "--scheduler", address)[0] == 2


def test_without_the_extra_it_says_how_to_get_it():
    status, errors = run("sys.modules['distributed'] = None", "ingest", "--scheduler", "tcp://127.0.0.1:0")
    assert (status, 'pip install ".[cluster]"' in errors) == (1, True)
