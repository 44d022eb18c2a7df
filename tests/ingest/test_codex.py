"""Codex's rollouts: what counts as a request and a call, and what it costs."""

import json
import random
import shutil

import pytest
import zstandard
from builders import all_views, ingest, query
from rollouts import Rollout, family

from costreplay.classify.classifier import Classifier
from costreplay.classify.defaults import default_rules_text
from costreplay.ingest.clients.codex.calls import call_of, outcome_of
from costreplay.ingest.clients.codex.records import Item
from costreplay.ingest.reading import kind_of, read_piece, said_in
from costreplay.store.archive import cutting
from costreplay.store.archive.texts import piece_of
from costreplay.store.loading import Host
from costreplay.store.opening import open_writer

TOTALS = "select count(*), sum(cache_read_tokens), sum(output_tokens), round(sum(cost_usd), 4) from requests"


def rows_of(content, table):
    rows = read_piece(piece_of("rollout.jsonl", "codex-rollout", content), content).rows
    return [row for row in rows if row.table == f"seen_{table}"]


@pytest.mark.parametrize("name", ["codex", "codex-recorded"])
def test_real_rollouts_compressed_shuffled_and_replayed(shared_data, store, tmp_path, name):
    expected = json.loads((shared_data / name / "expected.json").read_text())["total"]
    paths = sorted((shared_data / name).rglob("*.jsonl"))
    random.Random(0).shuffle(paths)
    (folder := tmp_path / "copies").mkdir()
    for number, path in enumerate(paths):
        (folder / f"{number}.jsonl.zst").write_bytes(zstandard.compress(path.read_bytes()))
    ingest(store, folder, *paths[:3])
    shutil.rmtree(folder)
    with open_writer(store) as writer:
        writer.replay()
    assert query(store, TOTALS) == [tuple(expected[key] for key in ("requests", "cached", "output", "dollars"))]
    ((calls, vague),) = query(store, "select count(*), count_if(bucket in ('other', 'bash-other')) from tool_calls")
    assert calls == expected["tool_calls"]
    assert vague < calls / 10


def test_copies_count_once_and_belong_to_the_oldest_thread(store, tmp_path):
    parent, agent, fork, last = threads = family()
    for thread in reversed(threads):
        ingest(store, thread.save(tmp_path / "sessions"))
    parent.save(tmp_path / "archived_sessions")
    ingest(store, tmp_path / "archived_sessions")
    assert query(store, "select session_id, agent_id, input_tokens, client from requests order by 3, 1") == [
        (parent.id, None, 1000, "codex"),
        (parent.id, None, 1000, "codex"),
        (parent.id, agent.id, 2000, "codex"),
        (fork.id, None, 3000, "codex"),
        (last.id, None, 4000, "codex"),
    ]
    assert query(store, "select prompt, requests, idle_rebuild_usd from turns order by started_at") == [
        ("PARENTSECRET one", 3, None),
        ("Go on", 1, None),
        ("And on", 1, None),
    ]
    calls = "select bucket, input_tokens from tool_calls join requests using (request_id) order by 2"
    assert query(store, calls) == [("bash-search", 1000), ("bash-read", 2000), ("bash-vcs", 3000)]


def test_a_piece_for_every_line_and_costs_first_give_the_same_views(tmp_path, monkeypatch):
    threads = family()
    limits = {"primary": {"used_percent": 5, "window_minutes": 300}}
    threads[0].tier("priority").prompt("Fast").shell("ls", record="resp_1", limits=limits).reply(fresh=7)
    paths = [thread.save(tmp_path / "sessions") for thread in threads]
    ingest(tmp_path / "whole", *paths)
    monkeypatch.setattr(cutting, "PIECE_BYTES", 64)
    with open_writer(tmp_path / "cut", Host(is_for_costs=True)) as writer:
        for share in (0.31, 0.62, 1):
            for path, thread in zip(paths, threads, strict=True):
                path.write_text(thread.text()[: round(len(thread.text()) * share)])
            writer.ingest(paths)
            writer.prepare(["priced_requests"])
    assert all_views(tmp_path / "cut") == all_views(tmp_path / "whole")


def test_unrelated_threads_with_the_same_counts_are_both_billed(store, tmp_path):
    first = Rollout().prompt("Same").reply()
    ingest(store, first.save(tmp_path), Rollout(first.wait(1).now).prompt("Same").reply().save(tmp_path))
    assert query(store, "select requests, turns from sessions") == [(1, 1), (1, 1)]


def test_prices_by_tier_size_and_model(store, tmp_path):
    thread = Rollout().prompt("Go").reply(fresh=272_000, output=1000).reply(fresh=1, read=272_000, output=1000)
    thread.tier("priority").reply(fresh=1000, output=0).tier("flex").reply(fresh=1000, output=0).tier(None)
    for thread.model in ("gpt-5.6-sol", "codex-auto-review"):
        thread.prompt("Next").reply(fresh=0, write=1000, output=0, record=thread.model)
    ingest(store, thread.save(tmp_path))
    costs = [cost for (cost,) in query(store, "select cost_usd from requests order by requested_at")]
    assert costs == pytest.approx([0.695, 0.158505, 0.005, 0.00125, 0.005, None])


def test_what_is_and_is_not_a_request():
    thread = Rollout().prompt("Go").reply(output=1).repeat().reply(output=2, record="a").repeat()
    thread.line("token_usage_record", response_id="compaction", usage={"input_tokens": 9, "output_tokens": 3})
    thread.event("token_count", info=thread.info | {"last_token_usage": {"total_tokens": 50}})
    thread.total = dict.fromkeys(thread.total, 0)
    fork = Rollout(forked_from_id=thread.id, history_base={"thread_id": thread.id})
    fork.total, fork.info = thread.reply(output=4).total, thread.info
    fork.prompt("On").reply(output=5)
    assert [row.output_tokens for row in rows_of(thread.text().encode(), "responses")] == [1, 2, 3, 4]
    assert [row.output_tokens for row in rows_of(fork.text().encode(), "responses")] == [5]


def test_the_oldest_clients_write_calls_after_their_counts_and_flat_limits():
    thread = (
        Rollout(version="0.40.0").prompt("Go").count(limits={"primary_used_percent": 7, "primary_window_minutes": 299})
    )
    content = thread.call("shell", {"command": ["bash", "-lc", "rg x"]}).count(output=5).text().encode()
    (call,), (first, _) = rows_of(content, "calls"), rows_of(content, "responses")
    assert (call.command, call.request_id) == ("rg x", first.request_id)
    assert [(row.kind, row.used_percentage) for row in rows_of(content, "limit_readings")] == [("five-hour", 7)]


def test_damage_loses_only_what_it_touches():
    lines = Rollout().prompt("Go").reply(output=1).reply(output=2).reply(output=3).text().splitlines(keepends=True)
    glued, cut = lines[-6][:90] + lines[-5], lines[-1][:120] + "\n"
    respelled = json.dumps(json.loads(lines[-3]), sort_keys=True) + "\r\n"
    content = "".join([*lines[:-6], glued, "\0\0\n", lines[-4], respelled, "[1]\n", lines[-2], cut]).encode()
    assert kind_of(content[20:]) == "codex-rollout"
    assert [row.output_tokens for row in rows_of(content, "responses")] == [1, 2]
    assert [bool(row.may_be_billed) for row in rows_of(content, "problems")] == [False, False, True]


@pytest.mark.parametrize(
    ("script", "tool", "command"),
    [
        ('await tools.exec_command({cmd:"rg \\"a b\\"\\nls"})', "exec_command", 'rg "a b"\nls'),
        (
            "tools.exec_command({'cmd':'a'}); tools['exec_command']({x:[1], cmd:`b ${n}`})",
            "exec_command",
            "a\nb $VALUE",
        ),
        ('const cmd = "cat a"; await tools.exec_command({cmd, workdir: "/a b"})', "exec_command", "cat a"),
        ('for (const [n, cmd] of [["the log", "git log"]]) tools.exec_command({cmd})', "exec_command", "git log"),
        ('["rg a", "cat b"].map(c => tools.exec_command({cmd: c}))', "exec_command", "rg a\ncat b"),
        ('x.replace(/["]/g, ""); tools.exec_command({cmd: "ls"})', "exec_command", "ls"),
        ('const notes = ["fix the bug"]; tools.exec_command(made())', "exec_command", None),
        (
            'let cmd = "rg a"; tools.exec_command({cmd}); cmd += " b"; tools.shell({cmd})',
            "exec_command",
            "rg a\nrg a b",
        ),
        ('tools.exec_command({cmd: "cd " + dir + " && " + ["rg", 1].join(" ")})', "exec_command", "cd $VALUE && rg 1"),
        ('run("rg a"); async function run(cmd) { return tools.exec_command({cmd}) }', "exec_command", "rg a"),
        ("text(`${await tools.exec_command({cmd: `cat ${f.map(x => `'${x}'`)}`})}`)", "exec_command", "cat $VALUE"),
        ('later().then(() => tools?.shell({command: ["bash", "-lc", "ls \\ud83d\\ude00"]}))', "shell", "ls \U0001f600"),
        ('tools.exec_command({cmd: "ls"}); let a = "xx";' + "a = a + a;" * 99, "exec_command", "ls"),
        pytest.param("{a:" * 99_999, "exec", None, id="nested"),
        ('const p = "tools.exec_command({cmd: 1})"; tools.apply_patch(p)', "apply_patch", None),
        ('// tools.exec_command({cmd: "ls"})\ntools.mcp__git__log({})', "mcp__git__log", None),
        ('text("unfinished \\ud83d', "exec", None),
    ],
)
def test_commands_inside_a_script(script, tool, command):
    call = call_of((0, 0, 1, None, None), Item("custom_tool_call", name="exec", input=script), "id")
    assert (call.tool_name, call.command) == (tool, command)


def test_patches_servers_and_outcomes():
    thread = (
        Rollout().call("apply_patch", "*** Begin Patch\n*** Update File: a.py\n").call("log", {}, namespace="mcp__git")
    )
    calls = rows_of(thread.text().encode(), "calls")
    assert [(call.tool_name, call.path) for call in calls] == [("apply_patch", "a.py"), ("mcp__git__log", None)]
    outcomes = {
        "Wall time: 1\nProcess exited with code 2\nOutput:\n": "error",
        "Script completed\nOutput:\nExit code: 1": "ok",
        '{"output":"x","metadata":{"exit_code":1,"duration_seconds":0.1}}': "error",
        "exec command rejected by user": "rejected",
        "unsupported call: x": "unavailable",
    }
    assert {text: outcome_of(text) for text in outcomes} == outcomes


def test_a_users_rule_for_bash_holds_for_codex():
    rules = '[[rules]]\nname = "mine"\nbucket = "deploy"\ntool = "Bash"\nprogram = "ship"\n'
    assert Classifier(default_rules_text(), rules).label("exec_command", "ship it").bucket == "deploy"


def test_what_was_said():
    content = Rollout().prompt("Go").call("exec", "text(1)", "one").reply("Done.").text().encode()
    said = list(said_in(piece_of("rollout.jsonl", "codex-rollout", content), content))
    assert [(one.kind, one.text) for one in said] == [
        ("prompt", "Go"),
        ("call", "text(1)"),
        ("result", "one"),
        ("answer", "Done."),
    ]
    call_id = rows_of(content, "calls")[0].tool_call_id
    assert [one.id for one in said] == [rows_of(content, "prompts")[0].uuid, call_id, call_id, None]


def test_commands_on_windows_are_powershell_unless_the_call_names_another_shell(store, tmp_path):
    thread = Rollout().prompt("Look").shell("type a.txt").line("turn_context", cwd="C:\\work\\shop")
    thread.shell("type a.txt").shell("$lines = Get-Content a.py; $lines[1..9]")
    ingest(store, thread.call("exec_command", {"cmd": "type a.txt", "shell": "bash"}).count().save(tmp_path))
    buckets = [bucket for (bucket,) in query(store, "select bucket from tool_calls order by called_at")]
    assert buckets == ["bash-other", "bash-read", "bash-read", "bash-other"]


def test_a_copy_without_its_records_counts_once(store, tmp_path):
    parent = Rollout(version="0.160.0").prompt("Go").reply(output=1, record="a").reply(output=2, record="b")
    fork = parent.fork()
    fork.records = [record for record in fork.records if record["type"] != "token_usage_record"]
    ingest(store, parent.save(tmp_path), fork.prompt("On").reply(output=4, record="c").save(tmp_path))
    assert query(store, "select count(*), sum(output_tokens) from requests") == [(3, 7)]


def test_counts_that_hold_only_a_running_total():
    thread = Rollout().prompt("Go").reply(fresh=100, output=1).reply(fresh=20, read=100, output=2).repeat()
    for record in thread.records:
        (record["payload"].get("info") or {}).pop("last_token_usage", None)
    rows = rows_of(thread.text().encode(), "responses")
    assert [(row.input_tokens, row.cache_read_tokens, row.output_tokens) for row in rows] == [(100, 0, 1), (20, 100, 2)]


def test_unchanged_limits_are_read_again_only_with_a_new_request():
    limits = {"primary": {"used_percent": 99, "window_minutes": 10080}}
    thread = Rollout().prompt("Go").reply(limits=limits).reply(limits=limits).wait(3600).reply(limits=limits)
    thread.wait(3600).event("token_count", info=thread.info, rate_limits=limits)
    assert [row.logged_at.hour for row in rows_of(thread.text().encode(), "limit_readings")] == [18, 19]
