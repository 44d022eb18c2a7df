import csv
import io
import json
import subprocess
import sys
from datetime import timedelta

import polars as pl
import pytest
from builders import Transcript, costreplay, ingest, query

import costreplay as package
from costreplay.cli.query import sql as sql_command

pytestmark = pytest.mark.slow


@pytest.fixture
def filled(projects, store):
    session = Transcript().prompt("=HYPERLINK(1)").reply(output=100_000).prompt("\x1b[2Jplain").reply(output=0)
    ingest(store, session.save(projects))


def test_json_has_plain_numbers_and_utc_times(filled):
    text = costreplay(
        "sql", "select sum(output_tokens) n, 1.50 d, 1/0 x, min(requested_at) t from requests", "--json"
    ).stdout
    assert json.loads(text) == [{"n": 100_000, "d": 1.5, "x": None, "t": "2026-06-01T12:00:02"}]


def test_rows_too_wide_for_a_terminal_are_listed_a_value_a_line(filled, capsys, monkeypatch):
    assert len(costreplay("sql", "from sessions").stdout.splitlines()) == 3
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    sql_command(query="from sessions", as_json=False, as_csv=False, no_refresh=True, store=None)
    lines = capsys.readouterr().out.splitlines()
    assert ["cost_usd", "1.5"] in map(str.split, lines)
    assert max(map(len, lines)) <= 80


def test_text_stays_text_in_csv_and_in_the_terminal(filled):
    sql = "select prompt, -1 as number from turns order by turn_number"
    assert list(csv.reader(io.StringIO(costreplay("sql", sql, "--csv").stdout)))[1] == ["'=HYPERLINK(1)", "-1"]
    assert "\x1b" not in costreplay("sql", sql).stdout


@pytest.mark.parametrize(
    "sql",
    [
        "drop view requests",
        "delete from internal.pieces",
        "copy sessions to '{out}'",
        "from read_text('{out}')",
        "selec 1",
        "",
    ],
)
def test_sql_can_only_read_the_store(filled, store, tmp_path, sql):
    costreplay("sql", sql.format(out=tmp_path / "out.csv"), status=2)
    assert not (tmp_path / "out.csv").exists()
    assert query(store, "select count(*) from requests") == [(2,)]


def test_sql_first_reads_what_is_new(filled, projects):
    count = ("sql", "select count(*) n from turns", "--csv")
    costreplay(*count)
    Transcript("s2").prompt("new").reply().save(projects)
    assert costreplay(*count, "--no-refresh").stdout == "n\n2\n"
    assert costreplay(*count).stdout == "n\n3\n"


def test_the_python_api_ingests_and_returns_frames(projects, tmp_path):
    Transcript().prompt("go").reply(output=100_000).save(projects)
    store = package.Store(tmp_path / "own [1m]")
    store.ingest()
    frame = store.sql("select prompt, cost_usd from turns")
    assert isinstance(frame, pl.DataFrame)
    assert frame.rows() == [("go", 1.5)]
    with pytest.raises(package.CostreplayError, match="no such file"):
        store.ingest(tmp_path / "missing")
    with pytest.raises(package.CostreplayError, match="nothing"):
        store.sql("from nothing")
    assert package.__all__ == ["CostreplayError", "Store"]


def test_intervals_come_as_durations_and_print_as_seconds(filled):
    sql = "select ended_at - started_at as took, [{'a \"b': took}, null] as nested from sessions"
    sql = f"select *, 1 as took from ({sql})"
    took = timedelta(seconds=3)
    assert package.Store().sql(sql).rows() == [(took, [{'a "b': took}, None], 1)]
    assert package.Store().sql(f"{sql} where false").dtypes[0] == pl.Duration("us")
    assert json.loads(costreplay("sql", sql, "--json").stdout) == [
        {"took": 3, "nested": [{'a "b': 3}, None], "took_1": 1}
    ]


def test_every_type_can_be_fetched_and_printed(filled):
    sql = "select *, get_type(1) as kind, [1::variant] as variants from test_all_types()"
    largest = package.Store().sql(sql).select("uhugeint", "bit", "union", "kind", "variants").row(1)
    assert largest == (str(2**128 - 1), "10101", "5", "INTEGER", ["1"])
    printed = json.loads(costreplay("sql", sql, "--json").stdout)[1]
    assert (printed["uhugeint"], printed["blob"], printed["kind"]) == (2**128 - 1, r"\x00\x00\x00a", "INTEGER")
    assert len(costreplay("sql", sql).stdout.splitlines()) == 5
    assert len(list(csv.reader(io.StringIO(costreplay("sql", sql, "--csv").stdout)))) == 4


@pytest.mark.parametrize(
    "sql",
    ["select if(range > 500000, error('late'), 1) from range(600000)", "select to_days(2000000000)", "select '\udcff'"],
)
def test_a_query_that_fails_while_it_is_fetched_raises_our_error(filled, sql):
    with pytest.raises(package.CostreplayError):
        package.Store().sql(sql)
    costreplay("sql", sql, status=2)


def test_importing_the_package_loads_no_library():
    script = "import sys, costreplay; print([m for m in ('duckdb', 'polars', 'typer') if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True) == "[]\n"


def test_version_help_and_completion():
    assert costreplay("--version").stdout == f"costreplay {package.__version__}\n"
    text = costreplay("--help").stdout
    assert all(word in text for word in ("Examples:", "daily", "compare", "--install-completion"))


def test_the_store_option_works_before_and_after_the_command(projects, tmp_path, store):
    Transcript().reply().save(projects)
    costreplay("--store", tmp_path / "a", "ingest")
    assert costreplay("sql", "select count(*) n from requests", "--csv", "--store", tmp_path / "a").stdout == "n\n1\n"
    assert not store.exists()
