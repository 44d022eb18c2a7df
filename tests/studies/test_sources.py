"""From files to runs, and what a mistaken manifest is told."""

import json
import shutil

import pytest
from builders import MODEL, Transcript, costreplay, ingest, query
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from study_builders import SESSIONS, TABLE, faults, one, results, write_sessions, write_table

from costreplay.models.errors import InputError

pytestmark = pytest.mark.slow

TWO_TASKS = """[[sources]]
kind = "sessions"
path = "projects"
arm = "only"
[tasks.first]
prompt = "FIRST  task"
[tasks.second]
prompt = "second task"
"""
FILES = 'control = "a-1"\n[[sources]]\nkind = "files"\npath = "out/{arm}-{task}-{rep}.json"\n'


def test_a_task_takes_in_follow_ups_and_subagents_and_its_adjusted_costs_are_right(tmp_path, store):
    session = Transcript().prompt("hello").reply(write=10_000, output=0)
    session.prompt("The first task").warm_reply(write=20_000, output=0).prompt("and this").warm_reply(write=0, output=0)
    session.wait(600).prompt("The second task").reply(write=31_000, output=0, calls=[("call", "Agent", {})])
    agent = Transcript(agent="a1", start=session.now).reply(read=4000, write=1000, output=1000)
    session.result("call", toolUseResult={"agentId": "a1"}).warm_reply(write=2000, output=0)
    for transcript in (session, agent):
        transcript.save(tmp_path / "projects")
    found = results(tmp_path, TWO_TASKS)
    write, read = 3.75e-6, 0.3e-6
    first, second = found["runs"]
    assert first["cost_usd"] == pytest.approx(20_000 * write + 40_000 * read)
    assert second["cost_usd"] == pytest.approx(34_000 * write + 35_000 * read + 0.015)
    assert second["paced_usd"] == pytest.approx(4000 * write + 65_000 * read + 0.015)
    assert second["isolated_usd"] == pytest.approx((10_000 + 2000 + 5000) * write + 10_000 * read + 0.015)
    assert (second["cache_state"], found["outside_usd"]) == ("expired", pytest.approx(0.0375))
    assert query(store, "select paced_usd from runs where task = 'second'") == [(second["paced_usd"],)]


def test_an_ingested_study_outlives_its_deleted_transcripts(tmp_path, store):
    write_sessions(tmp_path)
    ingest(store, tmp_path / "projects")
    before = results(tmp_path, SESSIONS)
    shutil.rmtree(tmp_path / "projects")
    after = results(tmp_path, SESSIONS)
    assert after == before | {"runs": [run | {"is_archived": True} for run in before["runs"]]}


def test_a_run_with_an_unpriced_request_has_no_cost_and_leaves_the_comparison(tmp_path):
    write_sessions(tmp_path, index_T1=Transcript("x", branch="index").prompt("Do task T1.").reply().reply(model="new"))
    found = results(tmp_path, SESSIONS)
    assert one(found["runs"], arm="index", task="T1")["cost_usd"] is None
    assert "no price for new" in one(found["findings"], check="missing-runs")["message"]


def write_result(path, session, usd, **changes):
    usage = {"inputTokens": 0, "outputTokens": 100_000, "costUSD": usd}
    result = {"type": "result", "subtype": "success", "session_id": session, "total_cost_usd": usd, "result": "yes"}
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(result | {"modelUsage": {MODEL: usage}} | changes))


def test_result_files_with_sidecars_a_crash_and_names_that_hold_the_separator(tmp_path):
    write_result(tmp_path / "out" / "a-1-fix-it-1.json", "s1", 1.4)
    write_result(tmp_path / "out" / "a-1-fix-it-2.json", "s2", 1.6, subtype="error_max_turns", result=None)
    (tmp_path / "out" / "b-fix-it-1.json").write_text("")
    (tmp_path / "out" / "fix-it.1.grade").write_text('{"score": {"ok": "PASS"}}')
    sidecar = 'sidecar = { file = "{task}.{rep}.grade", passed = "score.ok" }\n'
    with pytest.raises(InputError, match="declare the arms"):
        results(tmp_path, FILES)
    found = results(tmp_path, FILES + sidecar + '[arms.a-1]\n[arms.b]\n[tasks.fix-it]\nexpect = "yes"')
    assert [
        tuple(run[key] for key in ("arm", "rep", "passed", "cost_usd", "reported_usd", "paced_usd"))
        for run in found["runs"]
    ] == [
        ("a-1", 1, True, 1.5, 1.4, None),
        ("a-1", 2, False, 1.5, 1.6, None),
        ("b", 1, True, None, None, None),
    ]
    assert faults(found, "truncated") == [("truncated", "a-1", "fix-it", 1), ("truncated", "b", "fix-it", 1)]


def screen(usd):
    return f"Total cost:            ${usd}\nTotal duration (API):  3s\nTotal duration (wall): 22s\n"


def test_snapshot_deltas_are_never_negative_or_silently_short(tmp_path):
    for name, usd in {"T1-before": 0.5, "T1-after": 1.25, "T2-before": 1.25, "T2-after": 0.4, "T3-after": 0.1}.items():
        (tmp_path / f"{name}.txt").write_text(screen(f"{usd:.2f}"))
    found = results(tmp_path, '[[sources]]\nkind = "snapshots"\narm = "a"\npath = "{task}-{when}.txt"')
    assert [run["reported_usd"] for run in found["runs"]] == [0.75, 0.4, None]
    assert sorted(faults(found)) == [
        ("missing-runs", "a", "T3", 1),
        ("snapshot-gap", "a", "T3", 1),
        ("unreconciled", "a", "T2", 1),
    ]


def test_snapshots_recorded_with_labels_are_a_source(tmp_path):
    for moment, usd in (("--before", "1.00"), ("--after", "1.30")):
        costreplay("snapshot", "-", "--arm", "a", "--task", "T1", moment, stdin=screen(usd))
    assert one(results(tmp_path, '[[sources]]\nkind = "snapshots"')["runs"], arm="a", task="T1")["reported_usd"] == 0.3


def test_names_in_another_letter_case_are_one_name_and_a_repeated_run_is_refused(tmp_path):
    rows = [{"arm": arm, "task": "t", "rep": rep, "cost_usd": 1} for arm, rep in (("Base", 1), ("BASE", 2), ("new", 1))]
    write_table(tmp_path, rows)
    assert [(arm["arm"], arm["runs"]) for arm in results(tmp_path, TABLE)["arms"]] == [("base", 2), ("new", 1)]
    write_table(tmp_path, [*rows, rows[0]])
    with pytest.raises(InputError, match="both repeat 1 of arm 'base'"):
        results(tmp_path, TABLE)


MISTAKES = [
    ("control = ", "contrl = ", "unknown key 'contrl'; did you mean 'control'"),
    ('control = "base"', 'control = "bse"', "control: no run has the arm 'bse'; did you mean 'base'"),
    ('control = "base"', 'metric = "cost"', "metric: there is no metric 'cost'; did you mean 'cost_usd'"),
    ('control = "base"', 'metric = "reported_usd"', "no run has reported_usd"),
    ('path = "projects"', 'path = "nowhere"', r"sources\[1\].path: .*nowhere does not exist"),
    ('path = "projects"', 'path = "projects"\nrows = "x"', "rows: only a source of kind 'table'"),
    ('branch = "index"', 'branch = "indx"', "arms.index.branch: 'indx' matches nothing .* did you mean 'index'"),
    ('branch = "index"', 'branch = "*"', "arms.base and arms.index both match"),
    ("Do task T3.", "Do tsak T3.", "tasks.T3.prompt: .* matches no prompt .* did you mean 'Do task T3.'"),
    ("Do task T3.", "Do task", r"tasks.T\d.prompt and tasks.T\d.prompt both match"),
    ("bash-search", "bash-serch", "forbid: 'bash-serch' .* did you mean 'bash-search'"),
    ('servers = ["index"]', 'settings = "none.json"', "arms.index.settings: .*none.json"),
    ('kind = "sessions"\npath = "projects"', 'kind = "files"\npath = "{amr}/{task}"', "did you mean '{arm}'"),
    ('kind = "sessions"\npath = "projects"', 'kind = "files"\npath = "runs/{arm}/{task}"', "matches no file"),
]


def test_a_mistake_names_its_key_and_suggests_the_fix(tmp_path):
    write_sessions(tmp_path)
    for right, wrong, message in MISTAKES:
        with pytest.raises(InputError, match=message):
            results(tmp_path, SESSIONS.replace(right, wrong))
    assert "study.toml: sources[1].path" in costreplay("compare", tmp_path / "study.toml", status=2).stderr


def test_text_that_matches_two_prompts_of_one_session_is_refused(tmp_path):
    Transcript().prompt("The first task").reply().prompt("Undo the first task").reply().save(tmp_path / "projects")
    with pytest.raises(InputError, match="matches two prompts"):
        results(tmp_path, TWO_TASKS)


VALUES = [
    '""',
    '"x"',
    '"base"',
    '"\\u0000"',
    '"~nobody/*"',
    '"{arm}{arm}[/**"',
    '"."',
    "-1",
    "nan",
    "[]",
    '["a", 1]',
    "{}",
    "true",
]
LINES = (TABLE + 'metric = "cost_usd"\ncontrasts = [["new", "base"]]\n').splitlines()
LINES = [
    *LINES[:1],
    *LINES[4:],
    *LINES[1:4],
    'setting = "s"',
    "[arms.new]",
    'forbid = "Grep"',
    'label = "N"',
    'servers = "s"',
]
LINES += ['claim = { text = "t", ratio = 0.5 }', "[[runs]]", 'arm = "new"', 'task = "t"', "passed = true"]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(range(len(LINES))), st.sampled_from([None, '"files"', '"snapshots"', '"sessions"', *VALUES])
        ),
        min_size=1,
        max_size=2,
    )
)
def test_no_damaged_manifest_ends_in_anything_but_a_result_or_a_message(tmp_path, changes):
    write_table(tmp_path, [{"arm": arm, "task": "t", "cost_usd": 1, "tool_calls": "Grep"} for arm in ("base", "new")])
    lines = list(LINES)
    for number, value in changes:
        lines[number] = "" if value is None else f"{lines[number].partition(' = ')[0]} = {value}"
    try:
        outcome = results(tmp_path, "\n".join(lines))["runs"]
    except InputError as error:
        outcome = str(error)
    assert outcome
