"""A clean study raises no alarm, and each planted fault raises its own."""

import json

import pytest
from builders import costreplay
from study_builders import SESSIONS, TABLE, TASKS, faults, one, opening, results, working, write_sessions, write_table

from costreplay.studies.checks.audit import CHECKS

pytestmark = pytest.mark.slow

DENIED = "Permission to use Bash with command grep has been denied."


def test_a_clean_study_raises_no_alarm_and_lists_what_it_could_not_check(tmp_path):
    write_sessions(tmp_path)
    found = results(tmp_path, SESSIONS)
    assert found["findings"] == []
    assert found["skipped"] == [
        "not-allowed",
        "rules-moved",
        "stale-index",
        "unreconciled",
        "same-screen",
        "snapshot-gap",
        "parse-failure",
        "self-report",
    ]
    assert one(found["comparisons"], metric="cost_usd")["verdict"] == "cheaper"
    assert len(CHECKS) == 26
    costreplay("compare", tmp_path / "study.toml", "--strict")


def paused():
    session = opening("index", "T2").use("mcp__index__search_text", write=14_000)
    return session.wait(400).reply("finished", write=15_000)


def carrying():
    return working(working(opening("index", "T1"), "T1").prompt("Do task T2."), "T2")


def leaking():
    session = opening("index", "T3").use("Bash", "grep x a", DENIED, is_error=True, write=0)
    return working(session.use("Bash", "make && awk '/x/' a", write=0).use("Bash", "make | grep x", write=0), "T3")


def interrupted():
    return opening("base", "T4").use("Bash", "ls", "finished", write=23_000).prompt("[Request interrupted by user]")


def warm(task):
    session = opening("index", task)
    session.cached = 12_000
    return working(session, task)


PLANTED = {
    "idle-rebuild": (lambda: {"index_T2": paused()}, ("index", "T2", 1)),
    "carry-over": (lambda: {"index_T1": carrying(), "index_T2": None}, ("base", "T2", 1)),
    "cache-opening": (lambda: {f"index_{task}": warm(task) for task in TASKS}, ("index", None, 8)),
    "leak": (lambda: {"index_T3": leaking()}, ("index", "T3", 1)),
    "no-search-path": (
        lambda: {"index_T1": working(opening("index", "T1", tools=("Bash", "Read", "mcp__index__find_symbol")), "T1")},
        ("index", None, 1),
    ),
    "server-unused": (lambda: {"index_T5": opening("index", "T5").reply("finished", write=16_000)}, ("index", "T5", 1)),
    "server-unavailable": (
        lambda: {"index_T5": opening("index", "T5", tools=("Read", "Bash")).reply("finished", write=16_000)},
        ("index", "T5", 1),
    ),
    "instruction-bleed": (
        lambda: {"base_T1": working(opening("base", "T1", rules="Always use the index server first."), "T1")},
        ("base", None, 1),
    ),
    "cohort-mismatch": (
        lambda: {"index_T6": working(opening("index", "T6", version="2.1.300"), "T6")},
        ("index", "T6", 1),
    ),
    "prompt-mismatch": (
        lambda: {"index_T7": working(opening("index", "T7", prompt="Do task T7. Be quick."), "T7")},
        ("index", "T7", 1),
    ),
    "incomplete": (lambda: {"index_T8": working(opening("index", "T8"), "T8", "I gave up.")}, ("index", "T8", 1)),
    "truncated": (lambda: {"base_T4": interrupted()}, ("base", "T4", 1)),
    "grader-suspect": (
        lambda: {f"{arm}_T8": working(opening(arm, "T8"), "T8", "No.") for arm in ("base", "index")},
        (None, "T8", 2),
    ),
    "missing-runs": (lambda: {"index_T8": None}, ("index", "T8", 1)),
    "one-task": (lambda: {"base_T1": working(opening("base", "T1"), "T1", output=50_000)}, ("index", "T1", 1)),
    "unreconciled": (
        lambda: {"base_T1": working(opening("base", "T1"), "T1").line("cost-state", totalCostUSD=2.0, modelUsage={})},
        ("base", "T1", 1),
    ),
}


@pytest.mark.parametrize("check", PLANTED)
def test_a_planted_fault_is_found_once(tmp_path, check):
    plant, expected = PLANTED[check]
    write_sessions(tmp_path, **plant())
    assert faults(results(tmp_path, SESSIONS), check) == [(check, *expected)]


def test_a_leak_blocks_under_strict_and_names_the_missing_deny_rule(tmp_path):
    write_sessions(tmp_path, index_T3=leaking())
    (tmp_path / "study.toml").write_text(SESSIONS)
    found = json.loads(costreplay("compare", tmp_path / "study.toml", "--strict", "--json", status=1).stdout)
    assert one(found["findings"], check="leak", severity="blocking")["message"].endswith("Bash(awk:*).")


def test_a_discarded_run_is_reported_but_neither_blocks_nor_enters_a_comparison(tmp_path):
    write_sessions(tmp_path, index_T3=leaking())
    found = results(tmp_path, SESSIONS + '[[runs]]\narm = "index"\ntask = "T3"\ndiscarded = "It leaked."')
    assert one(found["runs"], arm="index", task="T3")["discarded"] == "It leaked."
    assert one(found["findings"], check="leak")["severity"] == "note"
    assert one(found["comparisons"], metric="cost_usd")["left_out"] == ["T3"]


def test_a_saving_with_a_failure_says_how_much_worse_the_work_may_be(tmp_path):
    write_sessions(tmp_path, index_T8=working(opening("index", "T8"), "T8", "I gave up."))
    (tmp_path / "study.toml").write_text(SESSIONS)
    said = " ".join(costreplay("compare", tmp_path / "study.toml", "--strict").stdout.split())
    assert "index passed 7 of 8 runs, against 8 of 8 for base. More graded runs are needed" in said
    assert "its pass rate might be up to 53 percentage points below that of base." in said


def test_arms_in_blocks_and_too_few_tasks(tmp_path):
    rows = [
        {"arm": arm, "task": task, "cost_usd": 1, "started_at": f"2026-06-0{day}T0{hour}:00:00Z"}
        for day, arm in ((1, "base"), (2, "other"))
        for hour, task in enumerate(TASKS[:4])
    ]
    write_table(tmp_path, rows)
    assert faults(results(tmp_path, TABLE)) == [("underpowered", "other", None, 1), ("arm-order", None, None, 2)]


def test_an_arm_run_a_day_after_two_interleaved_ones_is_a_block(tmp_path):
    rows = [
        {"arm": arm, "task": task, "cost_usd": 1, "started_at": f"2026-06-0{day}T0{hour}:00:00Z"}
        for day, arm in ((1, "base"), (1, "twin"), (2, "late"))
        for hour, task in enumerate(TASKS)
    ]
    write_table(tmp_path, rows)
    assert "base with twin, then late" in one(results(tmp_path, TABLE)["findings"], check="arm-order")["message"]


def test_a_preflight_shows_a_stale_index_and_instructions_that_name_the_server(tmp_path):
    write_table(tmp_path, [{"arm": arm, "task": task, "cost_usd": 1} for arm in ("base", "index") for task in TASKS])
    preflight = {
        "indexes": [{"path": "index.db", "age_hours": 30}],
        "instructions": [{"path": "~/CLAUDE.md", "sha256": "0", "servers_named": ["index"]}],
    }
    (tmp_path / "preflight.json").write_text(json.dumps(preflight))
    found = results(tmp_path, TABLE + '[arms.index]\nservers = "index"')
    assert faults(found) == [("instruction-bleed", "base", None, 1), ("stale-index", None, None, 1)]
