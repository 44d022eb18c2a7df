"""The order of runs, the budget, retries and going on after a stop. No client runs here."""

import os
import shutil
import subprocess
import sys
import threading
import time
import tomllib
import uuid
from collections import Counter
from datetime import UTC, datetime

import psutil
import pytest
from builders import Transcript, costreplay
from hypothesis import given
from hypothesis import strategies as st
from lab import git, make_repository, wait_until
from study_builders import TABLE, write_table

from costreplay.classify.defaults import default_rules_text
from costreplay.pricing.table import PriceBook
from costreplay.store.opening import open_writer
from costreplay.store.rule_history import RuleSet
from costreplay.studies.loading import load_study
from costreplay.studies.run_records import Record
from costreplay.studies.running.denials import deny_rules
from costreplay.studies.running.execution import count_unfinished, is_settled
from costreplay.studies.running.halting import Halt
from costreplay.studies.running.preparing import prepare
from costreplay.studies.running.repository import Copy, Repository
from costreplay.studies.running.rounds import Rounds
from costreplay.studies.running.schedule import Budget, round_order

pytestmark = pytest.mark.slow

MANIFEST = """control = "a"
[run]
model = "claude-sonnet-4-6"
repeats = 2
budget_usd = 100
[arms.a]
[arms.b]
instructions = "Be brief."
[tasks.x]
prompt = "Do x."
[tasks.y]
prompt = "Do y."
check = "touch {marker}"
"""


@given(st.integers(1, 5), st.integers(1, 9), st.integers())
def test_each_round_has_each_cell_once_and_each_arm_has_each_place_equally_often(arms, tasks, seed):
    arms, tasks = [f"a{n}" for n in range(arms)], [f"t{n}" for n in range(tasks)]
    places = Counter()
    for rep in range(1, len(arms) + 1):
        order = round_order(arms, tasks, rep, seed)
        assert order == round_order(arms[::-1], tasks[::-1], rep, seed)
        assert sorted(order) == [(arm, task, rep) for arm in arms for task in tasks]
        firsts = Counter(arm for arm, _, _ in order[:: len(arms)])
        assert max(firsts.values()) - min(firsts[arm] for arm in arms) <= 1
        places.update((arm, task, place % len(arms)) for place, (arm, task, _) in enumerate(order))
    assert set(places.values()) == {1}


class Study:
    """Its runs cost a dollar each, and end as `endings` says."""

    def __init__(self, folder):
        self.repo, self.client, self.marker = make_repository(folder / "repo"), folder / "client", folder / "ran"
        self.client.write_text(
            '#!/bin/sh\n[ "$1" = --version ] && echo 2.1.358 || echo \'{"authMethod": "api_key"}\'\n'
        )
        self.client.chmod(0o700)
        self.path = self.repo / "study.toml"
        self.path.write_text(MANIFEST.format(marker=self.marker))
        self.made, self.endings, self.at_once, self._lock = [], [], [0], threading.Lock()

    def edit(self, old, new):
        self.path.write_text(self.path.read_text().replace(old, new, 1))

    def plan(self, jobs=1):
        return prepare(self.path, self.client, jobs)

    def go(self, jobs=1, is_settled=lambda: False):
        self._plan, self.halt, self.made = self.plan(jobs), Halt(), []
        self.budget = Budget(self._plan.settings.budget_usd, self._plan.records.values())
        return Rounds(self._plan, self, self.budget, self.halt, lambda _: None, waits=[0, 0]).run_all(is_settled)

    def record(self, cell, status, **facts):
        arm, task, rep = cell
        plan = self.plan() if status == "started" else self._plan
        return Record(
            kind="run",
            status=status,
            arm=arm,
            task=task,
            rep=rep,
            session_id=str(uuid.uuid4()),
            started_at=datetime.now(UTC),
            fingerprint=plan.fingerprints[arm, task],
            commit=plan.repository.commit,
            source=plan.source,
            **facts,
        )

    def run(self, cell):
        with self._lock:
            self.made.append(cell)
            self.at_once.append(self.at_once[-1] + 1)
            status = self.endings.pop(0) if self.endings else "finished"
        time.sleep(0.1 * (self._plan.jobs > 1))
        record = self.record(cell, status, cost_usd=1, ending=None if status == "finished" else status)
        self._plan.out.save(record)
        (self._plan.out.path / "_other").mkdir(exist_ok=True)
        self.budget.note(record)
        with self._lock:
            self.at_once.append(self.at_once[-1] - 1)
        return record


@pytest.fixture
def study(tmp_path):
    return Study(tmp_path)


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_run_starts_only_if_the_budget_covers_its_task_in_every_arm(study, jobs):
    study.edit("100", "5.5")
    study.go(jobs)
    assert (len(study.made), study.budget.spent_usd) == (4, 4)
    assert "$1.50 left of the budget" in study.halt.reason
    study.edit("5.5", "8")
    study.go(jobs)
    assert ({rep for _, _, rep in study.made}, len(study.made), study.halt.reason) == ({2}, 4, None)
    assert max(study.at_once) == jobs


def test_an_outage_is_tried_again_and_counts_toward_the_budget(study):
    study.endings = ["finished", "outage", "outage"]
    study.go()
    assert (len(study.made), len(set(study.made)), study.budget.spent_usd, study.halt.reason) == (10, 8, 10, None)
    assert study.plan().pending == []


@pytest.mark.parametrize(("endings", "attempts"), [(["outage"] * 3, 3), (["refused"], 1), (["interrupted"], 1)])
def test_what_keeps_failing_stops_the_study_and_is_made_next_time(study, endings, attempts):
    study.endings = ["finished", *endings]
    study.go()
    failed = study.made[-1]
    assert (len(study.made), len(study.plan().pending)) == (1 + attempts, 7)
    study.go()
    assert (study.made[0], len(study.made)) == (failed, 7)


@pytest.mark.parametrize(
    ("old", "new", "again"),
    [
        ("Do x.", "Do x now.", {("a", "x"), ("b", "x")}),
        ("Be brief.", "Be very brief.", {("b", "x"), ("b", "y")}),
        ("touch", "touch -a", {("a", "y"), ("b", "y")}),
        ("sonnet-4-6", "haiku-4-5", {(arm, task) for arm in "ab" for task in "xy"}),
        ("[arms.a]", '[arms.a]\nlabel = "First"', set()),
        ('"Do x."', '"Do x."\nexpect = "done"', set()),
        ("100", "200", set()),
    ],
)
def test_only_what_a_change_touches_is_run_again(study, old, new, again):
    study.go()
    study.edit(old, new)
    plan = study.plan()
    assert {(arm, task) for arm, task, _ in plan.pending} == {(r.arm, r.task) for r in plan.changed} == again


def test_more_repeats_add_rounds_at_the_same_commit(study):
    study.go()
    commit = study.plan().repository.commit
    git(study.repo, "commit", "--allow-empty", "-qm", "Move on")
    study.edit("repeats = 2", "repeats = 3")
    assert ({rep for _, _, rep in study.plan().pending}, study.plan().repository.commit) == ({3}, commit)


@pytest.mark.parametrize(("is_asked", "rounds"), [("true", 3), ("false", 5)])
def test_it_stops_early_only_if_asked_and_not_before_the_third_round(study, is_asked, rounds):
    study.edit("repeats = 2", f"repeats = 5\nstop_early = {is_asked}")
    study.go(is_settled=lambda: True)
    assert len(study.made) == 4 * rounds


@pytest.mark.parametrize(("ratio", "expected"), [(0.5, True), (0.85, False)])
def test_stopping_early_takes_far_more_than_significance(tmp_path, store, ratio, expected):
    rows = [
        {"arm": arm, "task": task, "cost_usd": cost * noise}
        for arm, cost in (("base", 1), ("new", ratio))
        for task in "xyz"
        for noise in (0.9, 1, 1.1)
    ]
    write_table(tmp_path, rows)
    (tmp_path / "study.toml").write_text(TABLE)
    with open_writer(store) as writer:
        assert is_settled(load_study(writer, tmp_path)) == expected


def test_what_a_killed_run_spent_is_read_from_its_transcript(study, projects):
    record = study.record(("a", "x", 1), "started", projects=str(projects))
    study.plan().out.save(record)
    Transcript(record.session_id).prompt("Do x.").reply(output=1000, write=10_000).save(projects)
    Transcript(record.session_id, agent="a1").prompt("Help.").reply(output=2000).save(projects)
    count_unfinished(plan := study.plan(), PriceBook())
    assert [r.cost_usd for r in plan.records.values()] == [pytest.approx((3000 * 15 + 10_000 * 3.75) / 1e6)]


def test_nothing_of_the_manifest_runs_before_the_user_agrees(study):
    study.edit("[arms.a]", f'[arms.a]\nsetup = "touch {study.marker}"')
    command = ["study", "run", study.path, "--client", study.client]
    shown = costreplay(*command, "--dry-run").stdout
    assert [f"setup of a: touch {study.marker}" in shown, "at most $100.00" in shown] == [True, True]
    assert (shown.count("--strict-mcp-config"), "Is told     Be brief." in shown) == (8, True)
    assert "Nothing was run" in costreplay(*command, stdin="n\n", status=1).stderr
    assert "--yes" in costreplay(*command, stdin="", status=2).stderr
    assert "no run has finished" in costreplay("compare", study.path, status=2).stderr
    assert (study.marker.exists(), (study.repo / "runs").exists()) == (False, False)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("budget_usd = 100", "", "run.budget_usd"),
        ("[arms.a]", '[arms."../a"]', "suit a folder"),
        ('control = "a"', 'control = "c"', "no arm 'c'"),
        ('prompt = "Do x."', "", "tasks.x.prompt"),
        ("touch", "if touch", "sh cannot read it"),
        ("[arms.a]", '[arms.a]\nforbid = "bash-serch"', "did you mean 'bash-search'"),
        ("[arms.a]", '[arms.a]\nmcp_config = "gone.json"', "does not exist"),
        ("[arms.a]", '[arms.a]\nplugin_dir = "."', "would load nothing"),
        ("[arms.a]", '[arms.a]\nplugin_dir = "CLAUDE.md"', "would load nothing"),
        ("[run]", '[run]\ncommit = "nowhere"', "no commit 'nowhere'"),
        ("[run]", '[run]\nout = "."', "holds other files"),
        ("[run]", '[run]\nrepo = ".."', "not in a git repository"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(study, old, new, message):
    study.edit(old, new)
    assert message in costreplay("study", "run", study.path, "--client", study.client, "--yes", status=2).stderr


def test_the_starter_is_a_plan_as_it_stands(study):
    (study.repo / "bench").mkdir()
    costreplay("study", "init", "--run", "-o", "bench/study.toml", cwd=study.repo)
    assert tomllib.loads((study.repo / "bench" / "study.toml").read_text())["run"]["repo"] == ".."
    assert len(prepare(study.repo / "bench", study.client, 1).pending) == 4


def test_a_starter_without_a_repository_or_a_commit_says_so_and_names_no_key(tmp_path):
    outside = costreplay("study", "init", "--run", cwd=tmp_path, status=2).stderr
    git(tmp_path, "init", "-q")
    empty = costreplay("study", "init", "--run", cwd=tmp_path, status=2).stderr
    assert ("is not in a git repository" in outside, "commit your files first" in empty) == (True, True)
    assert [key for key in ("run.repo", "run.commit") if key in outside + empty] == []


@pytest.mark.parametrize("obstacle", ["is not on PATH", "is not logged in"])
def test_a_dry_run_shows_the_plan_with_what_would_stop_a_real_one(study, tmp_path, monkeypatch, obstacle):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    if "logged" in obstacle:
        study.client.write_text('#!/bin/sh\n[ "$1" = --version ] && echo 2.1.358\n')
        study.client.rename(tmp_path / "bin" / "claude")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    shown = " ".join(costreplay("study", "run", study.path, "--dry-run").stdout.split())
    assert (shown.count("--strict-mcp-config"), "cannot start yet" in shown, obstacle in shown) == (8, True, True)
    assert obstacle in costreplay("study", "run", study.path, "--yes", status=1).stderr
    assert not (study.repo / "runs").exists()


def test_forbidden_buckets_become_deny_rules():
    rules = RuleSet(default_rules_text(), '[[rules]]\nname = "own"\nbucket = "bash-search/own"\nprogram = "seek"')
    found = set(deny_rules(("bash-search", "native-search", "WebFetch"), rules))
    assert found >= {"Bash(grep:*)", "Bash(rg:*)", "Bash(git grep:*)", "Bash(seek:*)", "Grep", "Glob", "WebFetch"}
    assert not found & {"Bash", "Bash(git:*)", "Bash(sed:*)", "Bash(cat:*)", "Bash(python:*)", "Read"}


def test_a_copy_knows_nothing_after_its_commit_and_its_diff_outlasts_its_git_folder(study, tmp_path):
    git(study.repo, "commit", "--allow-empty", "-qm", "The answer")
    repository = Repository.find(study.repo, "HEAD~1")
    repository.write_template(tmp_path / "template")
    (tmp_path / "space").mkdir()
    copy = Copy(repository, tmp_path / "template", tmp_path / "space")
    assert (git(copy.folder, "log", "--all", "--format=%s"), git(copy.folder, "remote")) == ("Start\n", "")
    before = copy.state()
    (copy.folder / "b.py").write_text("hay\n")
    (copy.folder / ".git").rename(tmp_path / "gone")
    assert copy.changes_since(before).decode().endswith("+++ b/b.py\n@@ -0,0 +1 @@\n+hay\n")


def test_a_kill_ends_even_a_detached_job_and_removes_the_copies(tmp_path):
    code = """
import pathlib, sys, time
from costreplay.studies.running.halting import Halt
from costreplay.studies.running.workspace import guarded_scratch
with guarded_scratch(Halt()) as scratch, scratch.workspace() as space:
    space.shell("nohup sleep 999 >/dev/null 2>&1 & echo $!", space.folder, {}, space.folder / "pid", 30)
    print((space.folder / "pid").read_text(), end="", flush=True)
    time.sleep(999)
"""
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-P", "-c", code], stdout=subprocess.PIPE, env=env) as process:
        job = psutil.Process(int(process.stdout.readline()))
        process.kill()
    wait_until(lambda: not list(tmp_path.iterdir()))
    assert not job.is_running() or job.status() == psutil.STATUS_ZOMBIE
