"""What each call was given and cost, in the views, in `tools` and in what rules move."""

import json

import pytest
from builders import Transcript, costreplay, ingest, query

from costreplay import CostreplayError, Store

pytestmark = pytest.mark.slow

RULES = (
    "[[rules]]\nname = 'docs'\nbucket = 'native-read/docs'\ntool = 'Read'\npath = '\\.md$'\n"
    "[[rules]]\nname = 'todo'\nbucket = 'chores'\npattern = 'TODO'\n"
)


@pytest.fixture
def history(projects, store):
    session = Transcript().prompt("Go.")
    calls = [
        ("a", "Read", {"file_path": "/shop/notes.md"}),
        ("b", "Grep", {"pattern": "TODO", "path": "/shop"}),
        ("c", "Write", {"file_path": "/shop/a.py", "content": "é" * 5000, "more": [[["deep"]]], "n": list(range(99))}),
    ]
    session.reply(calls=calls, write=8000, output=0).result("a", "x" * 4000 + "END").result("b").result(
        "c", is_error=True
    )
    session.use("Read", {"file_path": "/shop/a.py"}, "y" * 400).warm_reply().save(projects)
    ingest(store, projects)


@pytest.mark.usefixtures("history")
def test_a_call_has_its_input_the_end_of_its_result_and_its_share_of_its_request(store):
    rows = query(
        store,
        "select path, pattern, input, result_end, making_usd from tool_calls "
        "where len(tool_call_id) = 1 order by tool_call_id",
    )
    assert [row[:2] for row in rows] == [("/shop/notes.md", None), ("/shop", "TODO"), ("/shop/a.py", None)]
    assert json.loads(rows[2][2]) == {
        "file_path": "/shop/a.py",
        "content": "é" * 300 + "…",
        "more": [["…"]],
        "n": [*range(30), "…"],
    }
    assert rows[0][3] == "x" * 297 + "END"
    assert [row[4] for row in rows] == pytest.approx([8000 * 3.75e-6 / 3] * 3)
    assert query(store, "select input->>'pattern' from tool_calls where tool_name = 'Grep'") == [("TODO",)]


def test_half_a_surrogate_pair_in_one_value_loses_no_other(projects, store):
    Transcript().prompt("Go.").use("Write", {"file_path": "a.py", "content": "\ud83d"}).save(projects)
    ingest(store, projects)
    assert query(store, "select path, input->>'content' from tool_calls") == [("a.py", "\ufffd")]


@pytest.mark.usefixtures("history")
def test_tools_lists_the_files(store):
    paths = json.loads(costreplay("tools", "--by", "path", "--json").stdout)["paths"]
    expected = query(
        store, "select path, count(*), sum(carry_usd) as usd from tool_calls group by all order by usd desc"
    )
    assert [(row["path"], row["calls"], pytest.approx(row["cost_usd"])) for row in paths] == expected
    assert "/shop/notes.md" in costreplay("tools", "--by", "path").stdout
    assert len(costreplay("tools", "--by", "path", "--csv").stdout.splitlines()) == 4


@pytest.mark.usefixtures("history")
def test_what_moves_is_given_in_dollars_and_a_split_still_counts_as_its_bucket(store, tmp_path):
    (tmp_path / "rules.toml").write_text(RULES)
    before = json.loads(costreplay("tools", "--json").stdout)["buckets"][0]
    carried = dict(query(store, "select tool_call_id, carry_usd from tool_calls"))
    moved = Store().reclassify(tmp_path / "rules.toml", calls=True)["moved"]
    assert [(m["to"], m["usd"], m["each_call"][0]["tool_call_id"]) for m in moved] == [
        ("native-read/docs", carried["a"], "a"),
        ("chores", carried["b"], "b"),
    ]
    after = json.loads(costreplay("tools", "--json").stdout)["buckets"][0]
    assert after | {"splits": []} == before
    assert [(row["bucket"], row["cost_usd"]) for row in after["splits"]] == [
        ("native-read/docs", pytest.approx(carried["a"]))
    ]
    assert query(store, "select cost_usd from cost_shares where source like 'native-read%'") == [
        (pytest.approx(before["cost_usd"]),)
    ]
    assert json.loads(costreplay("rules", "compare", 1, 2, "--json", "--calls").stdout)["moved"] == moved
    assert "Grep TODO /shop" in costreplay("rules", "compare", 1, 2, "--calls").stdout


@pytest.mark.usefixtures("history")
def test_an_export_without_text_keeps_the_buckets_and_no_input(tmp_path):
    (tmp_path / "rules.toml").write_text(RULES)
    Store().reclassify(tmp_path / "rules.toml")
    costreplay("export", tmp_path / "out")
    costreplay("merge", tmp_path / "out", "--store", tmp_path / "team")
    sql = "select bucket, coalesce(path, pattern, input::text, result_end) from tool_calls where tool_call_id = 'a'"
    assert query(tmp_path / "team", sql) == [("native-read/docs", None)]


@pytest.mark.usefixtures("history")
def test_a_query_comes_from_a_file_or_stdin_and_may_open_with_a_comment(tmp_path):
    text = "-- How many?\nselect count(*) as calls from tool_calls;\n"
    (tmp_path / "my query.sql").write_text(text, encoding="utf-8-sig", newline="\r\n")
    for words in ([text], [tmp_path / "my query.sql"], ["-f", tmp_path / "my query.sql"], ["-"], []):
        assert json.loads(costreplay("sql", *words, "--json", stdin=text).stdout) == [{"calls": 4}]
    assert "No such file" in costreplay("sql", "missing.sql", status=2).stderr


@pytest.mark.usefixtures("history")
def test_a_parameter_stays_a_value():
    store = Store()
    assert store.sql("select count(*) from tool_calls where path = ?", ["/shop/a.py"]).item() == 2
    assert store.sql("select count(*) from tool_calls where path = $p", {"p": "' or true --"}).item() == 0
    for wrong in ([1, 2], [object()], "text", 5):
        with pytest.raises(CostreplayError):
            store.sql("select ?", wrong)


def test_failed_calls_on_the_public_transcripts(public_store):
    sql = "select round(sum(carry_usd), 2), round(sum(making_usd), 2) from tool_calls where outcome = 'error'"
    assert query(public_store, sql) == [(1.60, 12.17)]
