"""Kills, full disks and other programs, with real processes."""

import ctypes
import os
import signal
import subprocess
import sys

import psutil
import pytest
from builders import Transcript, costreplay, ingest
from hazards import SAMPLE_SPEND, patched, run, spend, start, write_sample

pytestmark = pytest.mark.slow

resource = pytest.importorskip("resource")

SMALL_JOBS = patched("store.loading.JOB_BYTES", 1) + patched("store.loading.JOBS_PER_LOAD", 1)
# Reports when the pool is at work, and stays there.
PAUSE = "lambda *_: (print('working', flush=True), __import__('time').sleep(600))"
PAUSED_POOL = SMALL_JOBS + patched("store.loading.Loader._load", PAUSE)


@pytest.fixture(autouse=True)
def sample(projects):
    write_sample(projects)


@pytest.mark.parametrize(("step", "part"), [(1, "format.json"), (1, "history.json"), (4, ".zst"), (1, "staging")])
def test_a_killed_ingest_loses_nothing(store, projects, step, part):
    assert run(f"kill_at({step}, {part!r})", "ingest")[0] == -signal.SIGKILL
    ingest(store, projects)
    assert spend(store) == SAMPLE_SPEND
    assert not list((store / "archive").glob("*.unfinished"))


@pytest.mark.parametrize("size", [0, 4096, 12287])
def test_a_kill_while_the_database_is_first_written(store, projects, size):
    ingest(store, projects)
    os.truncate(store / "costreplay.duckdb", size)
    assert spend(store) == SAMPLE_SPEND


@pytest.mark.parametrize(("step", "part"), [(1, "costreplay.duckdb.wal"), (1, "staging"), (2, "replaying.wal")])
def test_a_killed_replay_is_finished_by_the_next_command(store, projects, step, part):
    ingest(store, projects)
    run(f"kill_at({step}, {part!r})", "replay")
    assert spend(store) == SAMPLE_SPEND
    assert not list(store.glob("*replay[!.]*"))


@pytest.mark.parametrize("sign", [signal.SIGKILL, signal.SIGINT])
def test_workers_end_with_their_parent_and_in_silence(store, projects, sign):
    process = start(PAUSED_POOL, "ingest", "--workers", 2, start_new_session=True)
    assert process.stdout.readline() == "working\n"
    workers = psutil.Process(process.pid).children(recursive=True)
    assert len(workers) == 2
    os.killpg(process.pid, sign)
    # The workers share this pipe, so it ends only when they have.
    assert process.communicate(timeout=60)[1].strip() in ("", "Aborted!", "Aborted.")
    assert process.returncode != 0
    ingest(store, projects)
    assert spend(store) == SAMPLE_SPEND


def test_a_killed_worker_is_a_clear_error(store, projects):
    prelude = f"""{SMALL_JOBS}
from costreplay.store.workers.processes import Process
run = Process.run
Process.run = lambda self, job: (self._child.kill(), run(self, job))
"""
    status, errors = run(prelude, "ingest", "--workers", 2)
    assert (status, "a worker process was killed" in errors) == (1, True)


def test_ctrl_c_at_the_start_gives_no_traceback():
    prelude = """
def interrupt(event, arguments):
    if event == "import" and arguments[0] == "typer":
        signal.raise_signal(signal.SIGINT)
sys.addaudithook(interrupt)
"""
    assert run(prelude, "ingest") == (130, "")


def test_ctrl_c_inside_a_query_gives_no_traceback():
    prelude = """
import threading
import costreplay.sql.database as database
def endless(self, *_):
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    while True:
        self.connection.execute("select sum(hash(range)) from range(100_000_000)")
database.Database.load = endless
"""
    assert run(prelude, "ingest")[0] == 130


@pytest.mark.parametrize("limit", [5000, 30_000, 600_000])
def test_a_full_disk_is_named_and_loses_nothing(store, projects, limit):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    big = Transcript("big").prompt(os.urandom(400_000).hex()).reply()
    big.save(projects)
    status, errors = run("", "ingest", preexec_fn=fill_up)
    assert (status, "is full" in errors) == (1, True), errors
    ingest(store, projects)
    assert spend(store) == SAMPLE_SPEND | {"big": (1, 100)}


def test_an_unreadable_file_costs_only_itself_and_is_tried_again(store, projects):
    def obey_permissions():
        if os.geteuid() == 0:
            for capability in (1, 2):  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH
                ctypes.CDLL(None).prctl(24, capability, 0, 0, 0)  # PR_CAPBSET_DROP

    locked = Transcript("locked").prompt("Hi").reply().save(projects)
    locked.chmod(0)
    if subprocess.run(["cat", locked], preexec_fn=obey_permissions, capture_output=True).returncode == 0:
        pytest.skip("this process cannot give up root's right to read")
    status, errors = run("", "ingest", preexec_fn=obey_permissions)
    assert (status, f"{locked} cannot be read: Permission denied" in errors) == (0, True)
    assert spend(store) == SAMPLE_SPEND
    locked.chmod(0o600)
    ingest(store, projects)
    assert spend(store) == SAMPLE_SPEND | {"locked": (1, 100)}


def test_commands_at_once_on_a_new_store_all_succeed(store):
    processes = [start("", "ingest") for _ in range(3)]
    for process in processes:
        errors = process.communicate()[1]
        assert process.returncode == 0, errors
    assert spend(store) == SAMPLE_SPEND


def test_another_program_that_holds_the_database_is_named(store, projects):
    ingest(store, projects)
    program = "import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); input()"
    command = [sys.executable, "-P", "-c", program, store / "costreplay.duckdb"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        for name in ("ingest", "replay"):
            status, errors = run(patched("sql.database._PATIENCE_SECONDS", 0), name)
            assert (status, f"PID {holder.pid}" in errors, "Close it there" in errors) == (1, True, True)
        holder.communicate(b"\n")
    assert spend(store) == SAMPLE_SPEND


@pytest.mark.parametrize("from_byte", [0, 12288])
def test_replay_rebuilds_a_damaged_database(store, projects, from_byte):
    ingest(store, projects)
    database = store / "costreplay.duckdb"
    database.write_bytes(database.read_bytes()[:from_byte].ljust(database.stat().st_size, b"x"))
    assert "`costreplay replay` rebuilds it" in costreplay("ingest", status=1).stderr
    costreplay("replay")
    assert spend(store) == SAMPLE_SPEND


def test_a_store_works_under_an_odd_name_or_is_refused_before_it_is_made(projects, tmp_path):
    write_sample(projects)
    costreplay("ingest", "--store", tmp_path / "it's [1m] é")
    assert spend(tmp_path / "it's [1m] é") == SAMPLE_SPEND
    for name in ("what?", "a\\b", "\udcff"):
        assert "path cannot hold" in costreplay("daily", "--store", tmp_path / name, status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["it's [1m] é"]
