"""`costreplay study init`."""

import json
import tomllib
from datetime import timedelta

import pytest
from builders import START, Transcript, costreplay
from rollouts import Rollout
from study_builders import block, delegate, results

from costreplay.store.location import store_folder
from costreplay.store.opening import open_writer
from costreplay.studies.drafting.arms import arm_names, guess_control
from costreplay.studies.loading import load_study

pytestmark = pytest.mark.slow

TASKS = ["Rename deck_load to lane_metres everywhere", "Explain who may issue a refund", "Remove the fax sender module"]


@pytest.fixture
def worked(projects):
    def worked(session, branch, prompts, *, day=0, tool=None, cwd="/work/shop", folder=projects):
        transcript = Transcript(session, branch=branch, cwd=cwd, start=START + timedelta(days=day))
        for prompt in prompts:
            transcript.prompt(prompt)
            if tool:
                transcript.use(tool)
            transcript.warm_reply()
        transcript.save(folder)

    return worked


def drafted(*arguments):
    return tomllib.loads(costreplay("study", "init", *arguments).stdout)


def prompts_of(manifest):
    return [task["prompt"] for task in manifest["tasks"].values()]


def runs_in(manifest):
    with open_writer(store_folder(None)) as writer:
        return load_study(writer, manifest).runs


def compared(folder, *arguments):
    """The manifest, and the runs that it gives unedited."""
    costreplay("study", "init", *arguments, "-o", folder / "study.toml")
    runs = runs_in(folder / "study.toml")
    return tomllib.loads((folder / "study.toml").read_text()), runs


@pytest.mark.parametrize("is_one_folder", [False, True])
def test_a_client_chooses_its_sessions_on_shared_branches(worked, projects, tmp_path, monkeypatch, is_one_folder):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    for number, branch in enumerate(["main", "index"]):
        worked(f"claude-{branch}", branch, TASKS)
        thread = Rollout(START + timedelta(hours=number), branch=branch)
        for task in TASKS[:2]:
            thread.prompt(task).reply()
        thread.save(projects if is_one_folder else tmp_path / "codex" / "sessions")
    for client, name, count in (("codex", "codex", 4), ("claude", "claude-code", 6)):
        _, runs = compared(tmp_path / client, *[projects] * is_one_folder, "--client", client)
        assert [run.setup.client for run in runs] == [name] * count


def test_a_client_with_no_sessions_or_no_runner_is_refused(worked):
    worked("one", "main", TASKS)
    assert "no session matches --client codex" in costreplay("study", "init", "--client", "codex", status=1).stderr
    assert "only Claude Code" in costreplay("study", "init", "--run", "--client", "codex", status=2).stderr


def test_paired_subagents_and_their_judge_are_drafted_and_compared_unedited(tmp_path):
    parent = Transcript().prompt("Put the usual question to both.")
    delegate(
        tmp_path,
        parent,
        ("ask-graph", lambda agent: agent.use("mcp__graph__find").reply(block(tool_calls=1))),
        ("ask-plain", lambda agent: agent.use("Grep").reply(block(tool_calls=1))),
    )
    delegate(tmp_path, parent, ("judge", lambda agent: agent.reply(block(verdict="b_wins"))))
    parent.save(tmp_path / "projects")
    manifest, runs = compared(tmp_path, tmp_path / "projects")
    assert manifest["arms"] == {
        "plain": {"subagent": "ask-plain"},
        "graph": {"subagent": "ask-graph", "servers": ["graph"]},
    }
    assert (manifest["control"], len(runs)) == ("plain", 2)
    assert [trial["winner"] for trial in results(tmp_path / "study.toml")["paired"]] == ["plain"]


def test_a_study_among_everyday_work(worked, tmp_path):
    noise = ["yes", "continue", "/review the last commit please", "ok, go ahead and commit that"]
    habit = "Summarise what changed since yesterday"
    worked("a", "main", [TASKS[0], *noise, *TASKS[1:]])
    worked("b", "bench/graph", [TASKS[0].upper(), *noise, *TASKS[1:]], tool="mcp__graph__ask", day=1)
    worked("c", "main", ["Write the release notes for June", *noise], day=2)
    worked("d", "feature", [TASKS[1], "Add a berth picker to the form", "Then translate it into Welsh", habit], day=3)
    worked("e", "main", [*TASKS[:2], habit], cwd="/work/other", day=4)
    manifest, runs = compared(tmp_path)
    assert manifest["control"] == "main"
    assert manifest["arms"] == {
        "main": {"branch": "main", "session": ["a"]},
        "graph": {"branch": "bench/graph", "servers": ["graph"]},
    }
    assert prompts_of(manifest) == TASKS
    assert len(runs) == 6


def test_awkward_text_gives_valid_toml_and_harmless_comments(worked, tmp_path):
    prompts = [
        'Say "hi" \\ C:\\new\n[arms.evil]\r\n\x1b[31m\x7f\x00 ' + "and more " * 20,
        "関数の名前を全部変更してください",
    ]
    worked("a", 'try[1]"', prompts)
    worked("b", "try1*", prompts)
    manifest, runs = compared(tmp_path)
    assert (len(manifest["arms"]), len(runs)) == (2, 4)
    assert (tmp_path / "study.toml").read_text().replace("\n", "").isprintable()


def test_texts_tell_prompts_apart(worked, tmp_path):
    preamble = "You are taking part in a benchmark of code search and must answer with as few words as you can. " * 3
    inner = "Fix the rounding bug"
    prompts = [preamble + "Where is VAT added?", preamble + "Who calls refund()?", inner, f"{inner} in checkout"]
    worked("a", "one", [*prompts, f"No: {prompts[0][:120]}"])
    worked("b", "two", prompts)
    manifest, runs = compared(tmp_path)
    assert (len(manifest["tasks"]), len(runs)) == (3, 6)
    assert f"# - {inner}\n" in (tmp_path / "study.toml").read_text()


def test_a_sentence_added_in_one_arm_leaves_it_the_same_task(worked):
    worked("a", "one", TASKS)
    worked("b", "two", [f"{task}. Use the graph." for task in TASKS])
    assert prompts_of(drafted()) == TASKS


def test_what_follows_every_task_is_not_a_task(worked):
    for branch in ("one", "two"):
        worked(branch, branch, [prompt for task in TASKS for prompt in (task, "Now add a line to the changelog")])
    assert prompts_of(drafted()) == TASKS


def test_worktrees_are_one_study(worked):
    for branch in ("one", "two", "three"):
        worked(branch, branch, TASKS, cwd=f"/work/shop-{branch}")
    assert set(drafted()["arms"]) == {"one", "two", "three"}


def test_filters(worked):
    for branch in ("old/a", "old/b"):
        worked(branch[-1], branch, TASKS)
    for branch in ("new/c", "new/d"):
        worked(branch[-1], branch, [f"In brief: {task[:20]} today" for task in TASKS[:2]], day=9, cwd="/work/inn")
    assert set(drafted()["arms"]) == {"a", "b"}
    for narrowing in (["--project", "inn"], ["--since", "2026-06-05"], ["--branch", "new/*"]):
        assert set(drafted(*narrowing)["arms"]) == {"c", "d"}
    assert "matches no branch. Found: new/d" in costreplay("study", "init", "--branch", "x*", status=1).stderr
    assert "/work/inn, /work/shop" in costreplay("study", "init", "--project", "x", status=1).stderr


def test_finding_nothing_says_why(worked):
    assert "found no Claude Code transcripts" in costreplay("study", "init", status=1).stderr
    worked("a", "main", TASKS)
    assert "on one branch, main" in costreplay("study", "init", status=1).stderr
    worked("b", "other", ["Something else to begin with", TASKS[0]])
    assert "no two branches share enough" in costreplay("study", "init", status=1).stderr
    assert prompts_of(drafted("--branch", "*")) == TASKS[:1]


def test_paths_and_overwriting(worked, tmp_path):
    for branch in ("one", "two"):
        worked(branch, branch, TASKS)
        worked(f"{branch}-here", f"{branch}-here", TASKS[:2], folder=tmp_path / "logs")
    assert drafted()["sources"][0]["path"] == "~/.claude/projects/-work-shop"
    output = tmp_path / "study.toml"
    output.write_text("mine")
    assert "--force" in costreplay("study", "init", "logs", "-o", output, cwd=tmp_path, status=2).stderr
    assert output.read_text() == "mine"
    costreplay("study", "init", "logs", "-o", output, "--force", cwd=tmp_path)
    manifest = tomllib.loads(output.read_text())
    assert (manifest["sources"][0]["path"], len(manifest["tasks"])) == ("logs/-work-shop", 2)


@pytest.mark.parametrize(
    ("branches", "names"),
    [
        ("bench/05-08-grep-run bench/05-08-graph-run", "grep graph"),
        ("symbols symbols-v1", "symbols symbols-v1"),
        ("round-1 round-2", "round-1 round-2"),
        ("a/run b/run", "a/run b/run"),
    ],
)
def test_arm_names(branches, names):
    assert list(arm_names(branches.split()).values()) == names.split()


@pytest.mark.parametrize(
    ("servers", "control"),
    [
        ({"main": set(), "run_baseline": set()}, "run_baseline"),
        ({"with": set(), "without": set()}, "without"),
        ({"main": {"graph"}, "shell": set()}, "shell"),
        ({"database": {"db"}, "shell": set()}, "shell"),
        ({"first": {"a"}, "second": {"b"}}, "first"),
    ],
)
def test_control(servers, control):
    assert guess_control(servers)[0] == control


def test_search_bench_among_real_transcripts(shared_data, tmp_path):
    bench = shared_data / "studies" / "search-bench"
    manifest, runs = compared(tmp_path, shared_data / "transcripts", bench / "projects")
    servers = {name: arm.get("servers") for name, arm in manifest["arms"].items()}
    assert servers == {"baseline": None, "vectors": ["vectors"], "symbols": ["symbols"], "symbols-v1": ["symbols"]}
    assert manifest["control"] == "baseline"
    by_hand = runs_in(bench / "study.toml")
    assert len(runs) == 25
    assert {(r.arm, r.task): r.figures.cost_usd for r in runs} == pytest.approx(
        {(r.arm, r.task): r.figures.cost_usd for r in by_hand}
    )


def test_a_table_that_raises_a_question_is_drafted_with_the_control_that_it_would_get(tmp_path):
    (tmp_path / "mine.csv").write_text("Variant,Case,Cost\nnew,a,0.7\nOld,a,1\nnew,b,1.4\nOld,b,2\n")
    asked = costreplay("compare", "mine.csv", cwd=tmp_path, status=2).stderr
    assert ("rename 'Cost' to cost_usd" in asked, "sources[1]" in asked) == (True, False)
    drafted = costreplay("study", "init", "mine.csv", "-o", "study.toml", cwd=tmp_path)
    assert "Next: make that change" in drafted.stderr
    manifest = tmp_path / "study.toml"
    manifest.write_text(manifest.read_text().replace('"Case" }', '"Case", cost_usd = "Cost" }'))
    assert json.loads(costreplay("compare", manifest, "--json").stdout)["control"] == "Old"


@pytest.mark.parametrize("command", ["compare", "study init"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Variant,Test,cost_usd\nnew,a,0.7\nold,a,1\n", "no column for the task; it has 'Variant', 'Test', 'cost_usd'"),
        ("arm,Task,cost_usd\nnew,,0.7\nold,,1\n", "the column 'Task' is empty"),
        ("arm,task,cost_usd\nnew,a,0.7\n", "has 1 row under its header"),
    ],
)
def test_a_table_is_told_what_it_lacks(tmp_path, command, text, cause):
    (tmp_path / "mine.csv").write_text(text)
    assert cause in costreplay(*command.split(), tmp_path / "mine.csv", status=2).stderr
