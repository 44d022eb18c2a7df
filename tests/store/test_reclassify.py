import json
import tempfile
from pathlib import Path

import pytest
from builders import Transcript, costreplay, ingest, query
from hypothesis import given, settings
from hypothesis import strategies as st

from costreplay.classify.defaults import default_rules_text
from costreplay.store import rule_history
from costreplay.store.loading import Host
from costreplay.store.opening import open_writer
from costreplay.store.reclassify import reclassify

pytestmark = pytest.mark.slow

AWK_READS = '[[rules]]\nname = "awk-reads"\nbucket = "bash-read"\nprogram = "awk"\n'
BUCKETS = "select bucket, count(*) from tool_calls group by 1 order by 1"
BEFORE, AFTER = [("bash-run", 1), ("bash-search", 2)], [("bash-read", 2), ("bash-run", 1)]


def searching(name="s1"):
    return (
        Transcript(name)
        .prompt("go")
        .use("Bash", "awk '/x/' a")
        .use("Bash", "awk '/y/' b")
        .use("Bash", "make")
        .warm_reply()
    )


@pytest.fixture
def rules(projects, store, tmp_path):
    ingest(store, path := searching().save(projects))
    path.unlink()
    (file := tmp_path / "rules.toml").write_text(AWK_READS)
    return file


def test_a_dry_run_shows_the_moves_and_changes_nothing(rules, store):
    result = json.loads(costreplay("reclassify", "--rules", rules, "--dry-run", "--json").stdout)
    assert [(move["from"], move["to"], move["calls"], move["examples"]) for move in result["moved"]] == [
        ("bash-search", "bash-read", 2, ["awk '/x/' a", "awk '/y/' b"])
    ]
    assert query(store, BUCKETS) == BEFORE


def test_rules_stay_in_force_for_later_ingests_and_a_replay_and_can_be_restored(rules, projects, store):
    assert "Total cost is unchanged" in costreplay("reclassify", "--rules", rules).stdout
    rules.unlink()
    assert query(store, BUCKETS) == AFTER
    assert json.loads(costreplay("classify", "awk '/z/' c", "--json").stdout)[0]["rule"] == "awk-reads"
    ingest(store, searching("s2").save(projects))
    costreplay("replay")
    assert query(store, BUCKETS) == [("bash-read", 4), ("bash-run", 2)]
    assert "rules.toml" in next(line for line in costreplay("rules").stdout.splitlines() if "in force" in line)
    assert costreplay("rules", "show", 2).stdout == AWK_READS
    assert "bash-search -> bash-read: 4 calls" in costreplay("rules", "compare", 1, 2).stdout
    costreplay("rules", "restore", 1)
    assert query(store, BUCKETS) == [("bash-run", 2), ("bash-search", 4)]
    assert "no rule set 9" in costreplay("rules", "restore", 9, status=2).stderr


def test_a_mistake_names_file_rule_and_field_and_changes_nothing(rules, store):
    rules.write_text(AWK_READS + 'args = "("')
    assert "rules.toml: rule 'awk-reads': args" in costreplay("reclassify", "--rules", rules, status=2).stderr
    assert query(store, BUCKETS) == BEFORE


def test_new_default_rules_re_bucket_at_the_next_command_and_say_so_once(rules, store, monkeypatch):
    upgraded = default_rules_text().replace('bucket = "bash-search"', 'bucket = "bash-read"')
    monkeypatch.setattr(rule_history, "default_rules_text", lambda: upgraded)
    notices = []
    for _ in range(2):
        with open_writer(store, Host(notices.append)) as writer:
            writer.prepare([])
    assert len(notices) == 1
    assert "2 of 3 calls moved" in notices[0]
    assert query(store, BUCKETS) == AFTER


def test_a_denied_call_is_told_from_one_that_ran(projects, store):
    session = Transcript()
    texts = {
        "denied": "Permission to use Bash with command grep x has been denied.",
        "rejected": "The user doesn't want to proceed with this tool use.",
        "error": "Exit code 1\nPermission denied",
        "unavailable": "<tool_use_error>Error: No such tool available: Bash</tool_use_error>",
    }
    for outcome, text in texts.items():
        session.use("Bash", outcome, text, is_error=True)
    ingest(store, session.use("Bash", "ok", texts["denied"]).save(projects))
    assert query(store, "select count(*), bool_and(command = outcome) from tool_calls") == [(5, True)]


matchers = st.sampled_from(
    ['program = "awk"', 'program = "make"', 'tool = "Bash"', 'tool = "Read"', 'server = "db"', 'args = "x"']
)
buckets = st.sampled_from(["bash-read", "mine", "other", "web", "mcp"])


@settings(max_examples=6)
@given(st.lists(st.lists(st.tuples(matchers, buckets), max_size=4), min_size=2, max_size=4))
def test_no_rule_set_changes_any_cost_or_any_count_of_calls(rule_sets):
    figures = """select (select list_sort(list((request_id, cost_usd))) from requests),
    (select list_sort(list((tool_call_id, outcome, carry_usd))) from tool_calls),
    (select round(sum(cost_usd), 8) from cost_shares), (select sum(cost_usd) from turns)"""
    with tempfile.TemporaryDirectory() as folder:
        ingest(store := Path(folder) / "store", searching().use("Read").use("mcp__db__ask").warm_reply().save(folder))
        before = query(store, figures)
        for rule_set in rule_sets:
            text = "".join(f'[[rules]]\nname = "r{n}"\nbucket = "{b}"\n{m}\n' for n, (m, b) in enumerate(rule_set))
            with open_writer(store) as writer:
                reclassify(writer, rule_history.RuleSet(default_rules_text(), text, "rules"), apply=True)
            assert query(store, figures) == before


def test_a_rule_that_labels_nothing_is_named(rules):
    misspelt = '[[rules]]\nname = "typo"\nbucket = "build"\nprogram = "mkae"\n'
    outranked = '[[rules]]\nname = "quiet"\nbucket = "bash-other"\nprogram = "make"\n'
    rules.write_text(AWK_READS + misspelt + outranked)
    warnings = costreplay("reclassify", "--rules", rules, "--dry-run").stderr
    assert warnings == "warning: rule 'typo' decides the bucket of no call in the store\n"
