"""`study run` with the real client, against the scripted API."""
# ruff: noqa: F811

import json
import signal

import pytest
from builders import costreplay
from lab import cost_of, git, lab, wait_until  # noqa: F401
from study_builders import one

RUN = '[run]\nmodel = "claude-sonnet-4-6"\nallow = ["Bash", "Write"]\n'
TWO_ARMS = '[arms.plain]\n[arms.index]\nmcp_config = "index.json"\n'


def manifest(lab, settings, rest):
    lab.manifest.write_text(f'control = "plain"\n{RUN}{settings}\n{rest}')


def bash(command):
    return {"calls": [{"name": "Bash", "input": {"command": command}}]}


def rule(prompt, *steps, **conditions):
    return {"prompt": prompt, "steps": steps, **conditions}


def test_a_whole_study_is_fair_exact_and_leaves_the_users_things_alone(lab):
    (lab.home / ".claude" / "CLAUDE.md").write_text("USER_RULE")
    (lab.scratch / "CLAUDE.md").write_text("PARENT_RULE")
    hook = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo USER_HOOK"}]}]}}
    (lab.home / ".claude" / "settings.json").write_text(json.dumps(hook))
    (lab.home / ".claude" / ".claude.json").write_text(json.dumps({"mcpServers": {"users": lab.server}}))
    agent = {"description": "Look", "prompt": "Look about.", "subagent_type": "general-purpose"}
    lab.serve(
        rule(
            "Find",
            bash("grep -r needle ."),
            {"calls": [{"name": "mcp__index__search"}]},
            {"text": "In a.py."},
            tools=["mcp__index__*"],
        ),
        rule("Find", bash("grep -r needle ."), {"text": "In a.py."}),
        rule("Add b.py", {"text": "I have added it."}, tools=["mcp__index__*"]),
        rule("Add b.py", bash("echo hay > b.py; git push; nohup sleep 999 >/dev/null 2>&1 &"), {"text": "Added."}),
        rule("Delegate", {"calls": [{"name": "Agent", "input": agent}]}),
        rule("Look about", bash("ls"), {"text": "Seen.", "usage": {"output": 900}}),
        rule("Sum up", {"text": "All seen."}),
        markers=["USER_RULE", "PARENT_RULE", "USER_HOOK", "mcp__users", "PROJECT_RULE", "ARM_RULE"],
    )
    manifest(
        lab,
        "repeats = 2\nbudget_usd = 20",
        f"""{TWO_ARMS}instructions = "ARM_RULE"\nsetup = "touch index.db"\nforbid = ["bash-search"]
        [tasks.find]\nprompt = "Find the needle."\nexpect = "a.py"
        [tasks.add]\nprompt = "Add b.py."\ncheck = "cat b.py"
        [tasks.delegate]\nprompt = "Delegate."\nfollow_ups = "Sum up."\nexpect = "All seen"
        """,
    )
    before = git(lab.repo, "status", "--porcelain"), git(lab.repo, "for-each-ref")
    found, said = lab.run()

    records = lab.records(kind="run")
    assert (len(records), len(lab.records(kind="warm-up"))) == (12, 2)
    for record in records:
        run, rows = one(found["runs"], **{key: record[key] for key in ("arm", "task", "rep")}), lab.requests_of(record)
        assert run["cost_usd"] == pytest.approx(cost_of(rows)) == record["cost_usd"]
        assert run["passed"] == ((record["arm"], record["task"]) != ("index", "add"))
        assert {m for row in rows for m in row["markers"]} == {"PROJECT_RULE", *["ARM_RULE"] * (run["arm"] == "index")}
    for arm in ("plain", "index"):
        (read,) = {lab.requests_of(r)[0]["usage"]["cache_read_input_tokens"] for r in records if r["arm"] == arm}
        assert read > 5000
    assert sum(r["cost_usd"] for r in lab.records()) == pytest.approx(cost_of(lab.ledger()))
    grave = {f["check"] for f in found["findings"] if f["severity"] != "note"}
    assert grave <= {"incomplete", "server-unused"}
    assert "[12/12]" in said
    assert (lab.out / "plain/add/1/check.txt").read_text() == "hay\n"
    assert "+hay" in (lab.out / "plain/add/1/diff.patch").read_text()
    assert (lab.out / "index/add/1/diff.patch").read_text() == ""
    assert list(lab.out.glob("plain/delegate/2/*/subagents/agent-*.jsonl"))
    assert (git(lab.repo, "status", "--porcelain"), git(lab.repo, "for-each-ref")) == before
    assert not any(b"made-up-key" in path.read_bytes() for path in lab.out.rglob("*") if path.is_file())
    calls = costreplay("compare", lab.manifest) and costreplay("sql", "--json", "from run_calls where is_forbidden")
    assert [call["outcome"] for call in json.loads(calls.stdout)] == ["denied"] * 2

    requests = len(lab.ledger())
    assert lab.run()[0] == found
    assert len(lab.ledger()) == requests


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_after_a_kill_nothing_is_left_behind_or_paid_for_twice(lab, number):
    started = lab.folder / "started"
    lab.serve(
        rule("Work", {"text": "Done."}, times=1),
        rule("Work", bash(f"touch {started}; sleep 999"), times=1),
        rule("Work", {"text": "Done."}),
    )
    manifest(lab, 'repeats = 1\nbudget_usd = 5\ncache = "cold"', f'{TWO_ARMS}[tasks.t]\nprompt = "Work."')
    process = lab.start()
    wait_until(started.exists)
    process.send_signal(number)
    process.communicate()
    wait_until(lambda: not lab.leftovers(), 20)
    found, _ = lab.run()
    assert [record["status"] for record in lab.records()] == ["finished", "interrupted", "finished"]
    assert [row["usage"]["cache_read_input_tokens"] for row in lab.ledger()] == [0, 0, 0]
    assert found["runner"]["unscored_usd"] == pytest.approx(cost_of(lab.ledger()[1:2]))
    assert sum(run["cost_usd"] for run in found["runs"]) == pytest.approx(cost_of(lab.ledger()[::2]))


def test_an_outage_is_retried_a_hang_is_cut_short_and_a_judge_scores_blind(lab):
    verdict = {"calls": [{"name": "StructuredOutput", "input": {"score": 0.75, "reason": "Near enough."}}]}
    lab.serve(
        rule("<rubric>", verdict),
        rule("Work", {"status": 529}, times=1),
        rule("Work", {"text": "Done by mcp__index__search."}, tools=["mcp__index__*"]),
        rule("Work", bash("sleep 999")),
        markers=["mcp__index", "PROJECT_RULE"],
    )
    settings = """repeats = 1\nbudget_usd = 5\ncache_lifetime = "1h"
        judge = { model = "claude-sonnet-4-6", rubric = "Is it done?" }"""
    manifest(lab, settings, f'{TWO_ARMS}[tasks.t]\nprompt = "Work."\ntimeout_seconds = 12\nexpect = "Done"')
    found, _ = lab.run("--jobs", "2")
    assert [(run["arm"], run["passed"], run["score"]) for run in found["runs"]] == [
        ("plain", False, 0),
        ("index", True, 0.75),
    ]
    assert (found["runner"]["unscored"], found["runner"]["jobs"]) == ({"outage": 1}, 2)
    assert "stopped by the time limit" in one(found["findings"], check="truncated")["message"]
    judged = [row for record in lab.records(kind="judge") for row in lab.requests_of(record)]
    assert {(*row["markers"], *row["tools"]) for row in judged} == {("StructuredOutput",)}
    assert found["runner"]["judge_usd"] == pytest.approx(cost_of(judged))
    assert "model-judged" in found["methodology"]
    writes = [row["usage"]["cache_creation"] for row in lab.ledger() if row["usage"] and row not in judged]
    assert {write["ephemeral_5m_input_tokens"] for write in writes} == {0}


def test_a_usage_limit_and_a_spent_budget_each_stop_the_study_until_it_is_run_again(lab):
    del lab.env["ANTHROPIC_API_KEY"]
    lab.env["CLAUDE_CODE_OAUTH_TOKEN"] = "made-up-token-for-the-scripted-api"
    prefix = "anthropic-ratelimit-unified"
    limit = {
        f"{prefix}-status": "rejected",
        f"{prefix}-reset": 4102444800,
        f"{prefix}-representative-claim": "five_hour",
    }
    runaway = bash("true") | {"usage": {"output": 20_000}, "delay": 1}
    lab.serve(
        rule("Work", {"status": 429, "headers": limit}, times=1),
        rule("Work", runaway, loop=True, times=4),
        rule("Work", {"text": "Done."}),
    )
    tasks = '[arms.plain]\n[tasks.t]\nprompt = "Work."'
    manifest(lab, "repeats = 1\nbudget_usd = 0.7", tasks)
    assert "usage limit is reached; it resets at 2100-01-01" in lab.run(status=1)[1]
    assert "Raise `budget_usd`" in lab.run(status=1)[1]
    assert 0.7 < cost_of(lab.ledger()) < 0.7 + 2 * 0.31
    manifest(lab, "repeats = 1\nbudget_usd = 5", tasks)
    assert len(lab.run()[0]["runs"]) == 1
    assert [record["status"] for record in lab.records(kind="run")] == ["refused", "over-budget", "finished"]


@pytest.mark.parametrize(
    ("arm", "check", "message"),
    [
        ('mcp_config = "dead.json"', "true", "the MCP server 'dead' did not start"),
        ('setup = "echo No index; exit 3"', "true", "failed with status 3: No index"),
        ('settings = "void.json"', "true", "ignored the settings"),
        ("", "no-such-program", "tasks.t.check cannot run"),
    ],
)
def test_what_cannot_run_stops_the_study_before_anything_is_spent(lab, arm, check, message):
    (lab.repo / "dead.json").write_text(json.dumps({"mcpServers": {"dead": {"command": "false"}}}))
    (lab.repo / "void.json").write_text('{"model": 5}')
    lab.serve()
    manifest(
        lab, "budget_usd = 5", f'[arms.plain]\n[arms.other]\n{arm}\n[tasks.t]\nprompt = "Work."\ncheck = "{check}"'
    )
    assert message in lab.run(status=1)[1]
    assert lab.ledger() == []


def test_a_key_in_the_users_settings_alone_is_no_login(lab):
    key = lab.env.pop("ANTHROPIC_API_KEY")
    (lab.home / ".claude" / "settings.json").write_text(json.dumps({"env": {"ANTHROPIC_API_KEY": key}}))
    lab.serve()
    manifest(lab, "budget_usd = 5", '[arms.plain]\n[tasks.t]\nprompt = "Work."')
    assert "not logged in" in lab.run(status=1)[1]


def test_the_replay_of_compaction_holds_against_the_client(lab):
    """The figures are quoted in docs/whatif.md."""
    summary = {"text": f"<summary>{'word ' * 2400}</summary>"}
    lab.serve(
        rule("", summary, contains=["Do NOT call any tools"], loop=True), rule("", bash("seq 100000 102800"), loop=True)
    )
    (lab.repo / "low.json").write_text('{"autoCompactWindow": 183000}')
    arms = '[arms.plain]\n[arms.low]\nsettings = "low.json"\n[tasks.t]\nprompt = "Work."\nmax_turns = 80'
    manifest(lab, 'repeats = 1\nbudget_usd = 50\ncache = "cold"', arms)
    lab.manifest.write_text(lab.manifest.read_text().replace("sonnet-4-6", "sonnet-4-6[1m]"))
    found, _ = lab.run()
    costs = {record["arm"]: cost_of(lab.requests_of(record)) for record in lab.records()}
    assert {run["arm"]: run["cost_usd"] for run in found["runs"]} == pytest.approx(costs)
    costreplay("ingest", lab.out / "plain")
    replay = json.loads(costreplay("whatif", "--compact-at", "150k", "--json").stdout)
    saved = costs["plain"] - costs["low"]
    assert replay["compactions"] == sum(row["rule"] == 0 for row in lab.ledger())
    assert replay["saving_high_usd"] == pytest.approx(saved, rel=0.08)
    assert replay["saving_usd"] == pytest.approx(saved, rel=0.18)


def test_a_stop_in_the_check_costs_no_second_run_and_a_warm_up_leaves_no_trace(lab):
    started = lab.folder / "started"
    lab.serve(rule("Work", bash("echo hay > b.py; env"), {"text": "Done."}), rule("one word", bash("touch c.py")))
    check = f"test -f b.py && test ! -f c.py && (test -f {started} || (touch {started}; sleep 999))"
    manifest(lab, "repeats = 1\nbudget_usd = 5", f'[arms.plain]\n[tasks.t]\nprompt = "Work."\ncheck = "{check}"')
    process = lab.start()
    wait_until(started.exists)
    process.kill()
    process.communicate()
    wait_until(lambda: not lab.leftovers(), 20)
    requests = len(lab.ledger())
    assert ([run["passed"] for run in lab.run()[0]["runs"]], len(lab.ledger())) == ([True], requests)
    assert not any(b"made-up-key" in path.read_bytes() for path in lab.out.rglob("*") if path.is_file())


def test_a_subagents_outage_a_cleared_session_and_an_answer_at_the_limit_are_each_seen(lab):
    agent = {
        "description": "Look",
        "prompt": "Look about.",
        "subagent_type": "general-purpose",
        "run_in_background": False,
    }
    lab.serve(
        rule("Look about", {"status": 529}, times=1),
        rule("Delegate", {"calls": [{"name": "Agent", "input": agent}]}),
        rule("Spend", {"text": "Spent.", "usage": {"output": 60_000}}),
    )
    tasks = """[arms.plain]\nforbid = "mcp"
        [tasks.clear]\nprompt = "Delegate."\nfollow_ups = ["/clear", "Go on."]
        [tasks.spend]\nprompt = "Spend."\nexpect = "Spent"\nmax_usd = 0.5"""
    manifest(lab, 'repeats = 1\nbudget_usd = 5\ncache = "cold"', tasks)
    found, _ = lab.run()
    assert (found["runner"]["unscored"], one(found["runs"], task="spend")["passed"]) == ({"outage": 1}, True)
    spent = sum(run["cost_usd"] for run in found["runs"]) + found["runner"]["unscored_usd"]
    assert spent == pytest.approx(cost_of(lab.ledger()))
    assert {lab.requests_of(record)[0]["usage"]["cache_read_input_tokens"] for record in lab.records()} == {0}


@pytest.mark.parametrize("place", ["skills/finder/SKILL.md", "SKILL.md"])
def test_a_skill_reaches_its_own_arm_alone(lab, place):
    skill = lab.folder / "tools" / place
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: finder\ndescription: SKILL_LISTED\n---\nSKILL_BODY\n")
    use = {"calls": [{"name": "Skill", "input": {"skill": "tools:finder"}}]}
    lab.serve(rule("Find", use, contains=["SKILL_LISTED"]), markers=["SKILL_LISTED", "SKILL_BODY"])
    arms = '[arms.plain]\n[arms.skill]\nplugin_dir = "../tools"\n'
    manifest(lab, "repeats = 1\nbudget_usd = 5", f'{arms}[tasks.find]\nprompt = "Find the needle."')
    lab.run()
    seen = {run["arm"]: lab.requests_of(run)[-1]["markers"] for run in lab.records(kind="run")}
    assert seen == {"plain": [], "skill": ["SKILL_LISTED", "SKILL_BODY"]}
