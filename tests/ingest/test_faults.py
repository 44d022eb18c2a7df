"""Inputs that have broken other tools. Prices are those of `builders.MODEL`."""

import json
import shutil

import pytest
from builders import Transcript, costreplay, ingest, query

pytestmark = pytest.mark.slow

# 100,000 output tokens.
DOLLAR_FIFTY = {"output": 100_000}
TOTALS = "select count(*), round(sum(cost_usd), 6) from requests"


def test_a_response_over_several_lines_counts_once_with_its_largest_output_and_all_its_calls(projects, store):
    session = Transcript().prompt("go")
    session.reply(id="m", output=1, stop_reason=None)
    session.reply(id="m", output=100_000, calls=[("c1", "Read", {})]).result("c1")
    session.reply(id="m", output=7, calls=[("c2", "Bash", {"command": "ls"})], stop_reason=None)
    ingest(store, session.save(projects))
    assert query(store, "select cost_usd, is_lower_bound from requests") == [(1.5, False)]
    assert query(store, "select tool_call_id, outcome from tool_calls order by 1") == [
        ("c1", "ok"),
        ("c2", "unanswered"),
    ]


def test_responses_that_share_an_id_are_told_apart_by_their_input(projects, store):
    session = Transcript().prompt("go")
    for fresh in (1000, 2000, 3000):
        session.reply(id="constant", fresh=fresh, **DOLLAR_FIFTY)
    ingest(store, session.save(projects))
    assert query(store, TOTALS) == [(3, 4.518)]


@pytest.mark.parametrize("is_fork_first", [False, True])
def test_a_fork_pays_only_for_its_own_requests(projects, store, is_fork_first):
    parent = Transcript("z-parent").line("queue-operation").prompt("one").reply(**DOLLAR_FIFTY)
    fork = Transcript("a-fork", start=parent.now)
    fork.records = [record | {"sessionId": "a-fork"} for record in parent.records[1:]]
    fork.prompt("two").reply(output=200_000)
    for session in (fork, parent) if is_fork_first else (parent, fork):
        ingest(store, session.save(projects))
        query(store, "from turns")
    assert query(store, "select session_id, prompt, cost_usd from turns order by prompt") == [
        ("z-parent", "one", 1.5),
        ("a-fork", "two", 3.0),
    ]


def test_a_subagent_in_its_own_file_and_in_a_progress_line_counts_once_for_the_turn_that_started_it(projects, store):
    parent = Transcript().prompt("delegate").reply(calls=[("call", "Task", {"prompt": "look"})], **DOLLAR_FIFTY)
    agent = Transcript(agent="a1", start=parent.now).prompt("look").wait(60).reply(**DOLLAR_FIFTY)
    parent.line("progress", parentToolUseID="call", data={"agentId": "a1", "message": agent.records[-1]})
    parent.prompt("meanwhile").reply(output=0)
    ingest(store, parent.save(projects), agent.save(projects))
    assert query(store, "select prompt, cost_usd from turns order by turn_number") == [
        ("delegate", 3.0),
        ("meanwhile", 0),
    ]
    assert query(store, "select agent_id from requests where agent_id is not null") == [("a1",)]


def test_inline_subagents_are_told_apart_by_their_chains(projects, store):
    session = Transcript(version="1.0.60").prompt("go")
    session.reply(calls=[("c1", "Task", {"prompt": "first"}), ("c2", "Task", {"prompt": "second"})])
    for name in ("first", "second"):
        session.prompt(name, isSidechain=True, parentUuid=None, uuid=name)
    for name, output in (("first", 1), ("second", 2), ("first", 3)):
        session.reply(output=output).records[-1].update(isSidechain=True, parentUuid=name)
    ingest(store, session.save(projects))
    by_agent = "select agent_id, sum(output_tokens) from requests where agent_id is not null group by 1 order by 1"
    assert query(store, by_agent) == [("first", 4), ("second", 2)]
    assert query(store, "select count(*) from turns") == [(1,)]


def test_a_subagent_whose_file_is_missing_is_a_problem(projects, store):
    parent = Transcript().prompt("go").reply(calls=[("call", "Agent", {})])
    ingest(store, parent.result("call", toolUseResult={"agentId": "gone", "totalTokens": 5}).save(projects))
    assert "subagent gone is missing" in query(store, "select reason from ingest_problems")[0][0]


def test_an_advisor_is_billed_under_its_own_model(projects, store):
    iterations = [
        {"type": "message", "model": None, "output_tokens": 100_000},
        {"type": "advisor_message", "model": "claude-opus-4-6", "output_tokens": 100_000},
    ]
    ingest(store, Transcript().reply(usage={"iterations": iterations}, **DOLLAR_FIFTY).save(projects))
    assert query(store, "select purpose, cost_usd from requests order by 2") == [("turn", 1.5), ("advisor", 2.5)]


def test_only_what_a_person_typed_is_a_prompt(projects, store):
    session = Transcript().prompt("<ide_opened_file>a.py</ide_opened_file> fix it").use("Read")
    session.prompt("<task-notification>done</task-notification>").reply().prompt("[Request interrupted by user]")
    session.prompt("summary", isCompactSummary=True).prompt("caveat", isMeta=True).prompt("<bash-input>ls</bash-input>")
    session.prompt("<command-name>/cost</command-name>").prompt("<local-command-stdout>x</local-command-stdout>")
    session.prompt("<command-name>/review</command-name><command-args>7</command-args>").reply()
    session.line("attachment", attachment={"type": "queued_command", "prompt": "and this"}).reply()
    ingest(store, session.reply(model="<synthetic>").save(projects))
    assert query(store, "select prompt, requests from turns order by turn_number") == [
        ("fix it", 2),
        ("/review 7", 1),
        ("and this", 1),
    ]


def test_whole_records_are_salvaged_from_damaged_lines_and_the_rest_is_listed(tmp_path, store):
    session = Transcript()
    a, b, c, d, e = (json.dumps(session.reply(**DOLLAR_FIFTY).records[-1]) for _ in range(5))
    (path := tmp_path / "damaged.jsonl").write_text(f"\0\0\0{a}\n{b}{c}\n{d[:90]}{e}\n")
    ingest(store, path)
    assert query(store, TOTALS) == [(4, 6.0)]
    assert query(store, "select path, line from ingest_problems") == [(str(path), 3)]


def test_half_an_emoji_costs_only_that_character(projects, store):
    ingest(store, Transcript().use("Bash", "echo \ud83d").save(projects))
    assert query(store, "select command from tool_calls") == [("echo \ufffd",)]


def test_a_file_saved_again_by_a_script_gives_the_same(tmp_path, store):
    records = Transcript().reply(**DOLLAR_FIFTY).reply(**DOLLAR_FIFTY).records
    (path := tmp_path / "any.name").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, records)), newline="")
    ingest(store, path)
    assert (query(store, TOTALS), query(store, "from ingest_problems")) == ([(2, 3.0)], [])


def test_a_half_written_line_is_read_once_it_is_finished(projects, store):
    session = Transcript().reply(**DOLLAR_FIFTY).reply(**DOLLAR_FIFTY)
    session.save(projects).write_text(session.text()[:-80])
    ingest(store, projects)
    assert query(store, TOTALS) == [(1, 1.5)]
    ingest(store, session.save(projects))
    assert (query(store, TOTALS), query(store, "from ingest_problems")) == ([(2, 3.0)], [])


def test_history_outlives_a_rewritten_and_then_deleted_file(projects, store):
    session = Transcript().reply(**DOLLAR_FIFTY).reply(**DOLLAR_FIFTY)
    ingest(store, session.save(projects))
    del session.records[0]
    ingest(store, path := session.reply(**DOLLAR_FIFTY).save(projects))
    path.unlink()
    costreplay("ingest")
    assert query(store, TOTALS) == [(3, 4.5)]
    costreplay("replay")
    assert query(store, TOTALS) == [(3, 4.5)]


def test_ingest_says_what_it_read_and_what_it_passed_over(projects):
    path = Transcript().prompt("go").reply(**DOLLAR_FIFTY).save(projects)
    path.with_name("notes.md").write_text("# notes")
    said = " ".join(costreplay("ingest").stdout.split())
    assert "1 file (transcript: 1)" in said
    assert "Skipped 1 file of a kind that costreplay does not read: notes.md" in said
    assert "$1.50" in said


def test_a_missing_path_is_an_error_and_finding_nothing_is_a_notice(tmp_path, projects):
    assert "nowhere" in costreplay("ingest", tmp_path / "nowhere", status=2).stderr
    assert str(projects) in costreplay("ingest").stderr


def test_every_shared_fault_gives_its_expected_result(shared_data, tmp_path):
    figures = {
        "requests": "select count(*) from requests",
        "cost_usd": "select round(sum(cost_usd), 6) from requests",
        "tool_calls": "select count(*) from tool_calls",
        "turns": "select count(*) from turns",
        "unpriced": "select count(*) from requests where cost_usd is null",
        "reports_problem": "select count(*) > 0 from ingest_problems",
    }
    for name, expected in json.loads((shared_data / "faults" / "expected.json").read_text()).items():
        folder, store = tmp_path / name, tmp_path / f"{name}-store"
        for step in (shared_data / "faults" / name / f"step{n + 1}" for n in range(expected["steps"])):
            if step.is_dir():
                shutil.copytree(step, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
            else:
                shutil.rmtree(folder)
                folder.mkdir()
            ingest(store, folder)
        wanted = {key: value for key, value in expected.items() if key in figures}
        (found,) = query(store, f"select {', '.join(f'({figures[key]})' for key in wanted)}")
        assert dict(zip(wanted, found, strict=True)) == wanted, name
