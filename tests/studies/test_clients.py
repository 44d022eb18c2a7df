"""Studies whose arms differ by client."""

import json
from datetime import timedelta

import pytest
from builders import costreplay
from rollouts import START, Rollout
from study_builders import SESSIONS, TASKS, faults, load, opening, results, working

from costreplay.models.errors import InputError

pytestmark = pytest.mark.slow


def codex_run(task, hours=0):
    """It costs $0.031, and has no miss."""
    thread = Rollout(START + timedelta(hours=hours, minutes=20 * TASKS.index(task)), branch="index")
    return (
        thread.prompt(f"Do task {task}.").shell("cat a", fresh=10_000).reply("It is finished.", fresh=200, read=10_000)
    )


def test_arms_that_differ_by_client_are_compared_in_dollars_and_passes(tmp_path):
    for task in TASKS:
        working(opening("base", task), task).save(tmp_path / "projects")
        codex_run(task).save(tmp_path / "projects")
    study = load(tmp_path, SESSIONS)
    codex = [run for run in study.runs if run.arm == "index"]
    assert {(run.setup.client, run.outcome.passed, run.figures.paced_usd, run.figures.tool_calls) for run in codex} == {
        ("codex", True, None, 1)
    }
    for run in codex:
        assert [run.figures.cost_usd, run.figures.isolated_usd, sum(run.figures.shares.values())] == pytest.approx(
            [0.031] * 3
        )
    assert study.metric == "cost_usd"
    assert any("tokens are not comparable" in notice for notice in study.notices)
    assert not faults(results(tmp_path), "cohort-mismatch")


def test_harbors_rollouts_and_an_arm_that_mixes_clients(tmp_path):
    for hours, job in enumerate(("plain", "mixed")):
        for task in TASKS[:3]:
            trial, is_codex = tmp_path / job / f"{task}__a", job == "plain" or task != "T1"
            run = codex_run(task, 9 * hours) if is_codex else working(opening("base", task), task)
            run.save(trial / "agent" / "sessions" / ("" if is_codex else "projects"))
            result = {"task_name": task, "trial_name": trial.name, "verifier_result": {"rewards": {"reward": 1}}}
            (trial / "result.json").write_text(json.dumps(result))
    plain = [run for run in load(tmp_path).runs if run.arm == "plain"]
    assert [(run.figures.cost_usd, run.outcome.ending) for run in plain] == [(0.031, None)] * 3
    assert faults(results(tmp_path), "cohort-mismatch") == [("cohort-mismatch", "mixed", "T1", 1)]


def test_a_rollout_can_be_a_runs_file(tmp_path):
    for hours, arm in enumerate("ab"):
        (tmp_path / f"{arm}-T1.jsonl").write_text(codex_run("T1", hours).text())
    study = load(tmp_path, '[[sources]]\nkind = "files"\npath = "{arm}-{task}.jsonl"')
    assert [(run.figures.cost_usd, run.outcome.ending) for run in study.runs] == [(0.031, None)] * 2


def test_a_log_of_codex_exec_leads_to_its_rollout_and_its_subagents(tmp_path, scratch_home):
    manifest = '[[sources]]\nkind = "files"\npath = "{arm}-{task}.jsonl"'
    threads = {arm: codex_run("T1", hours) for hours, arm in enumerate("ab")}
    for arm, thread in threads.items():
        (tmp_path / f"{arm}-T1.jsonl").write_text(json.dumps({"type": "thread.started", "thread_id": thread.id}) + "\n")
    with pytest.raises(InputError, match="Copy its rollout"):
        load(tmp_path, manifest)
    agent = threads["b"].fork(is_subagent=True).prompt("Look").reply(fresh=4000, output=0)
    threads["b"].call("spawn_agent", {}, json.dumps({"agent_id": agent.id})).reply(fresh=0, read=4000, output=0)
    threads["a"].save(tmp_path / "kept")
    for thread in (threads["b"], agent):
        thread.save(scratch_home / ".codex" / "sessions")
    assert [run.figures.cost_usd for run in load(tmp_path).runs] == pytest.approx([0.031, 0.042])


def test_what_is_unknown_for_codex_is_not_taken_for_zero_and_tokens_block(tmp_path):
    for task in TASKS:
        working(opening("base", task), task).save(tmp_path / "projects")
        codex_run(task).save(tmp_path / "projects")
    found = results(tmp_path, SESSIONS)
    assert "idle-rebuild" in found["skipped"]
    assert "Without pauses" not in costreplay("compare", tmp_path / "study.toml", "--details").stdout
    in_tokens = results(tmp_path, f'metric = "output_tokens"\n{SESSIONS}')
    assert faults(in_tokens, "cohort-mismatch") == [("cohort-mismatch", None, None, 2 * len(TASKS))]
