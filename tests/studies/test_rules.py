"""A study is judged by its own rules, and shows what they did."""

import shutil

import pytest
from builders import costreplay, query
from study_builders import SESSIONS, faults, one, opening, results, working, write_sessions

from costreplay import Store

pytestmark = pytest.mark.slow

OWN = f'rules = "rules.toml"\n{SESSIONS}'


def rule(bucket, matcher='program = ["awk", "sed"]'):
    return f'[[rules]]\nname = "own"\nbucket = "{bucket}"\n{matcher}\n'


@pytest.fixture
def folder(tmp_path):
    """`index` is forbidden to search with the shell, and does so once with awk."""
    session = opening("index", "T2").use("Bash", "awk '/fare/' a.py", "x" * 900).use("Bash", "sed -i s/a/b/ a.py")
    write_sessions(tmp_path / "study", index_T2=working(session, "T2"))
    return tmp_path / "study"


def test_a_split_keeps_a_leak(folder):
    (folder / "rules.toml").write_text(rule("bash-search/awk"))
    found = results(folder, OWN)
    assert (faults(found, "leak"), faults(found, "rules-moved")) == ([("leak", "index", "T2", 1)], [])


def test_a_rule_that_clears_a_leak_is_a_finding_with_its_dollars(folder, store):
    (folder / "rules.toml").write_text(rule("text-tools"))
    found = results(folder, OWN)
    assert (faults(found, "leak"), faults(found, "rules-moved")) == ([], [("rules-moved", "index", "T2", 1)])
    [(usd,)] = query(store, "select carry_usd from run_calls where command like 'awk%'")
    assert one(found["moved"], arm="index", to="text-tools", **{"from": "bash-search"})["usd"] == usd > 0
    assert "own rules excuse 1 call" in " ".join(costreplay("compare", folder).stdout.split())
    costreplay("report", folder, "-o", folder / "r.md")
    assert [
        part for part in ('bucket = "text-tools"', "awk '/fare/' a.py") if part not in (folder / "r.md").read_text()
    ] == []
    costreplay("report", folder, "-o", folder / "redacted.md", "--redact")
    assert [part for part in ("text-tools", "fare") if part in (folder / "redacted.md").read_text()] == []


@pytest.mark.parametrize("manifest", [SESSIONS, OWN], ids=["defaults", "own"])
def test_the_stores_rules_play_no_part(folder, tmp_path, manifest):
    (folder / "rules.toml").write_text(rule("bash-search/awk"))
    (folder / "study.toml").write_text(manifest)
    (tmp_path / "other.toml").write_text(rule("harmless", 'program = ["awk", "grep"]'))
    Store().reclassify(tmp_path / "other.toml")
    costreplay("report", folder, "-o", tmp_path / "a.html")
    copy = shutil.copytree(folder, tmp_path / "elsewhere")
    costreplay("report", copy, "-o", tmp_path / "b.html", "--store", tmp_path / "empty")
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


def test_a_rule_puts_a_servers_tools_in_a_bucket(folder):
    (folder / "rules.toml").write_text(rule("lookups", 'server = "index"'))
    parts = one(results(folder, OWN)["gaps"], arm="index")["parts"]
    assert ("lookups" in parts, "mcp:index" in parts) == (True, False)
    costreplay("report", folder, "-o", folder / "r.md")
    assert "| lookups | 0 | 8 |" in (folder / "r.md").read_text()


def test_calls_by_arm_and_task_are_one_query_and_outlast_a_replay(folder, store):
    (folder / "study.toml").write_text(SESSIONS)
    for _ in range(2):
        assert Store().compare(folder)["control"] == "base"
    costreplay("replay")
    sql = """select arm, count(*), count(distinct task), bool_or(is_forbidden) from run_calls
        where bucket = 'bash-search' group by all order by all"""
    assert query(store, sql) == [("base", 8, 8, False), ("index", 1, 1, True)]
    assert query(store, "select count(*) from tool_calls") == [(0,)]


@pytest.mark.parametrize(("text", "message"), [(None, "study.toml: rules: "), ("[[rules]]", "rules.toml: rule 1")])
def test_a_missing_or_wrong_file_is_named(folder, text, message):
    (folder / "study.toml").write_text(OWN)
    if text:
        (folder / "rules.toml").write_text(text)
    assert message in costreplay("compare", folder, status=2).stderr


@pytest.mark.parametrize(("bucket", "check"), [("bash-search/awk", "leak"), ("text-tools", "rules-moved")])
def test_search_bench_keeps_its_eight_leaks_in_sight(shared_data, tmp_path, bucket, check):
    folder = shutil.copytree(
        shared_data / "studies" / "search-bench", tmp_path / "bench", copy_function=shutil.copyfile
    )
    folder.chmod(0o700)
    (folder / "rules.toml").write_text(rule(bucket))
    found = results(folder, f'rules = "rules.toml"\n{(folder / "study.toml").read_text()}')
    assert [fault for fault in faults(found) if fault[0] in ("leak", "rules-moved")] == [(check, "vectors", None, 8)]
