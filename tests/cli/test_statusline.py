"""`costreplay statusline` and its spool."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest
from builders import MODEL, Transcript, all_views, costreplay, ingest, query

from costreplay.store import status_readings
from costreplay.store.opening import open_writer
from costreplay.store.status_readings import Reading, keep_reading

pytestmark = pytest.mark.slow


def status(total=1.25, **more):
    cost = {"total_cost_usd": total, "total_duration_ms": 9000, "total_api_duration_ms": 500}
    return json.dumps({"session_id": "s1", "version": "2.1.358", "model": {"id": MODEL}, "cost": cost} | more)


def reading(second, total):
    return Reading((1_780_000_000 + second) * 10**6, total, second * 1000, None, "2.1.358")


def test_a_new_client_says_how_warm_its_cache_is():
    cache = {"warm": True, "ttl": "1h", "expires_at": time.time() + 1859, "recache_tokens_if_cold": 100_000}
    line = costreplay("statusline", stdin=status(prompt_cache=cache)).stdout
    assert line.startswith("$1.25 | cache warm 30m (until ")
    assert "| going cold costs $0.57 |" in line  # 100k x ($6 - $0.30) a million


@pytest.mark.parametrize(("idle", "expected"), [(62, "cache warm 3m"), (400, "cache cold | rebuilding costs $0.69")])
def test_an_old_clients_transcript_does(projects, idle, expected):
    session = Transcript(start=datetime.now(UTC) - timedelta(seconds=idle + 1))
    session.prompt("Hello").reply(read=150_000, write=50_000)
    assert expected in costreplay("statusline", stdin=status(transcript_path=str(session.save(projects)))).stdout


def test_an_unknown_model_has_no_price():
    cache = {"ttl": "5m", "expires_at": 1, "recache_tokens_if_cold": 100_000}
    line = costreplay("statusline", stdin=status(prompt_cache=cache, model={"id": "x"})).stdout
    assert line.startswith("$1.25 | cache cold | context 100.0k |")


@pytest.mark.parametrize(
    "stdin",
    ["", "{", "[]", "[" * 100_000, status(float("nan")), status(-1), status(True), status(10**400), status("1")],
    ids=range(9),
)
def test_bad_input_is_unknown(stdin, store):
    done = costreplay("statusline", stdin=stdin)
    assert (done.stdout, done.stderr, store.exists()) == ("cost unknown\n", "", False)


@pytest.mark.parametrize(
    "change", [{"session_id": "../x"}, {"transcript_path": "\0"}, {"prompt_cache": 7}, {"version": [1]}]
)
def test_bad_fields_leave_the_cost(change, store):
    assert costreplay("statusline", stdin=status(**change)).stdout.startswith("$1.25")
    assert not (store / "x").exists()


def test_a_store_that_cannot_be_written_is_mentioned(tmp_path):
    (tmp_path / "file").touch()
    assert "not recorded" in costreplay("statusline", f"--store={tmp_path / 'file'}", stdin=status()).stdout


@pytest.mark.parametrize("words", ["statusline", "claude statusline --offline -B emoji --cost-source=cc -z UTC"])
def test_it_needs_no_lock_database_or_heavy_library(store, words):
    command = [sys.executable, "-X", "importtime", "-P", "-m", "costreplay", *words.split()]
    stdin = status(prompt_cache={"expires_at": 1, "recache_tokens_if_cold": 1})
    with open_writer(store):
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, check=True, timeout=60)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"typer", "duckdb", "pydantic", "msgspec", "rich", "filelock", "polars"}
    assert not (store / "costreplay.duckdb").exists()


def test_a_refused_flag_is_explained_in_the_line_and_the_total_is_still_recorded(store):
    line = costreplay("statusline", "--cost-source", "both", stdin=status()).stdout
    assert line.startswith("$1.25 | ")
    assert line.endswith("use --cost-source cc\n")
    assert list((store / "spool").glob("*/*"))


def test_the_total_reaches_the_store_privately_and_survives_replay(store):
    for _ in range(2):
        costreplay("statusline", stdin=status(0.1 + 0.2, cwd="/secret"))
    (file,) = (store / "spool").glob("s1/*")
    assert "secret" not in file.name + file.read_text()
    assert os.name == "nt" or store.stat().st_mode & 0o777 == 0o700
    costreplay("ingest")
    assert query(store, "select session_id, reported_usd from snapshots") == [("s1", 0.1 + 0.2)]
    assert not file.parent.exists()
    before = all_views(store)
    costreplay("replay")
    assert all_views(store) == before


def test_the_spool_is_bounded_and_keeps_each_peak(store):
    totals = [*range(1, 1001), 0, *range(1, 501)]
    assert all(keep_reading(store, "s1", reading(n, total / 100)) for n, total in enumerate(totals))
    assert len(list((store / "spool" / "s1").iterdir())) <= status_readings.KEPT_IN_FULL + 2
    ingest(store)
    assert query(store, "select reported_usd from reconciliations") == [(15,)]


def test_a_full_spool_says_so(store, monkeypatch):
    monkeypatch.setattr(status_readings, "MOST_SESSIONS", 2)
    assert [keep_reading(store, name, reading(1, 1.0)) for name in "abca"] == [True, True, False, True]


def test_an_ingest_killed_before_it_clears_the_spool_counts_once(store):
    keep_reading(store, "s1", reading(1, 1.0))
    ingest(store)
    for second in (1, 2):
        keep_reading(store, "s1", reading(second, float(second)))
    ingest(store)
    assert query(store, "select reported_usd, delta_usd from snapshots order by all") == [(1, 1), (2, 1)]


def test_writers_lose_nothing_to_a_running_ingest(store):
    def write(name):
        return all(keep_reading(store, name, reading(n, n / 100)) for n in range(1, 101))

    ingest(store)
    with ThreadPoolExecutor() as pool, open_writer(store) as writer:
        writers = [pool.submit(write, name) for name in "abcd"]
        while not all(writer.done() for writer in writers):
            writer.ingest([])
    ingest(store)
    assert all(writer.result() for writer in writers)
    assert query(store, "select count(*), round(sum(delta_usd), 6) from snapshots") == [(400, 4)]


def test_a_run_that_finishes_late_is_not_a_restart(store):
    for late in (reading(10, 1.0), reading(11, 3.0), reading(12, 2.0)._replace(duration_ms=10_500), reading(20, 4.0)):
        keep_reading(store, "s1", late)
    ingest(store)
    assert query(store, "select reported_usd from reconciliations") == [(4,)]


def window(used, seconds=3600):
    return {"used_percentage": used, "resets_at": round(time.time() + seconds)}


def kept_limits(store):
    with open_writer(store) as writer:
        writer.ingest([])
        rows = writer.database.rows("select kind, used_percentage from seen_limit_readings order by logged_at, kind")
    return [tuple(row.values()) for row in rows]


def test_it_shows_the_context_and_the_limits():
    usage = {"input_tokens": 1000, "output_tokens": 9000, "cache_read_input_tokens": 180_000}
    limits = {"five_hour": window(23.4), "seven_day": window(99.6)}
    line = costreplay("statusline", stdin=status(rate_limits=limits, context_window={"current_usage": usage})).stdout
    assert line.startswith("$1.25 | context 181.0k | today ≥$0.00 | 5h 23% | 7d 99% (resets ")


def test_a_window_that_is_over_shows_no_percentage():
    line = costreplay("statusline", stdin=status(rate_limits={"five_hour": window(90, -5)})).stdout
    assert line.endswith("| 5h has reset\n")


def test_a_new_percentage_is_kept_though_the_total_is_the_same(store):
    first = window(10)
    for used in (10, 10, 12.5):
        costreplay("statusline", stdin=status(rate_limits={"seven_day": first | {"used_percentage": used}}))
    costreplay("statusline", stdin=status(None, rate_limits={"five_hour": window(0)}))
    assert kept_limits(store) == [("seven-day", 10), ("seven-day", 12.5), ("five-hour", 0)]
    assert query(store, "select reported_usd from snapshots") == [(1.25,)]


def test_junk_limits_cost_nothing_else(store, tmp_path):
    junk = [7, "x", [], None, {}, *(window(used) for used in ("9", -1, True, float("nan"), 10**400, 1_790_000_000))]
    limits = [{"five_hour": each, "seven_day": {"used_percentage": 4, "resets_at": each}} for each in junk]
    lines = [status(n + 1, rate_limits=each) for n, each in enumerate([*limits, "x", [1]])]
    for n in (0, 5, 9, 10):
        assert costreplay("statusline", stdin=lines[n]).stdout.endswith(".00 | 7d 4%\n")
    (tmp_path / "status.jsonl").write_text("\n".join(lines) + "\n")
    ingest(tmp_path / "store", tmp_path / "status.jsonl")
    assert kept_limits(tmp_path / "store") == [("seven-day", 4)] * len(junk)
    assert query(tmp_path / "store", "select count(*) from snapshots") == [(len(lines),)]


def test_a_full_spool_keeps_the_course_of_the_limits(store):
    for n in range(1000):
        windows = (("five_hour", n % 700 / 10, 1_780_010_000 + n // 700 * 18_000),)
        assert keep_reading(store, "s1", reading(n * 10, n / 100)._replace(windows=windows))
    used = [percentage for _, percentage in kept_limits(store)]
    assert len(used) < 220
    assert (max(used), used[-1]) == (69.9, 29.9)
    assert max(later - earlier for earlier, later in pairwise(used)) < 6.01


def test_today_outlasts_an_ingest_but_not_a_forget(store, projects):
    def today(name, total):
        session = Transcript(name, start=datetime.now(UTC) - timedelta(days=name == "old")).prompt("Go")
        given = status(total, session_id=name, transcript_path=str(session.save(projects)))
        return costreplay("statusline", stdin=given).stdout.rpartition("today ")[2].strip()

    assert [today("old", 40), today("new1", 2), today("old", 40.509)] == ["≥$0.00", "≥$2.00", "≥$2.50"]
    costreplay("ingest")
    assert today("old", 41) == "≥$3.00"
    assert list(store.glob("spool/.today/*"))
    costreplay("forget", "--session", "new1", "--yes")
    assert not list(store.glob("spool/.today/*"))
    assert today("old", 41) == "≥$0.00"
