"""Output that goes to a pipe."""

import os
import subprocess
import sys

import pytest
from builders import Transcript, ingest, query

pytestmark = pytest.mark.slow

COMMAND = [sys.executable, "-P", "-m", "costreplay"]


def into_closed_pipe(*arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        done = subprocess.run([*COMMAND, *arguments], input=b"", stdout=pipe, stderr=subprocess.PIPE, check=False)
    return done.returncode, done.stderr.decode()


@pytest.mark.parametrize(
    "line", ["daily", "session,--csv", "sql,from range(100000),--json", "--help", "study,schema", "statusline"]
)
def test_a_closed_pipe_is_no_error(projects, line):
    Transcript().reply().save(projects)
    assert into_closed_pipe(*line.split(",")) == (0, "")


def test_a_closed_pipe_neither_stops_the_work_nor_hides_an_error(projects, store, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    ingest(store, Transcript().reply().save(projects))
    status, message = into_closed_pipe("forget", "--session", "s1")
    assert (status, "nothing was forgotten" in message) == (2, True)
    assert into_closed_pipe("forget", "--session", "s1", "--yes") == (0, "")
    assert query(store, "select count(*) from requests") == [(0,)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a device that is always full")
def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:  # noqa: PTH123
        done = subprocess.run([*COMMAND, "daily", "--json"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert done.returncode == 1
    assert done.stderr.decode().endswith("No space left on device\n")


def test_redirected_output_is_utf_8_whatever_the_systems_encoding(projects, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    Transcript().prompt("é 日本").reply(stop_reason=None, output=1).save(projects)
    table, rows = (subprocess.check_output([*COMMAND, "session", *flags]).decode() for flags in ([], ["--csv"]))
    assert "≥" in table
    assert ",é 日本," in rows
    assert "\r" not in rows
