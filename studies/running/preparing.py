"""Checks a manifest, and works out what is left to do. It runs none of the manifest's commands, and changes nothing."""

import json
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...ingest.clients.claude_code.folders import config_folders
from ...models.clients import CODEX
from ...models.documents import parse_toml, suggest
from ...models.errors import CostreplayError, InputError, about
from ...models.files import read_user_text
from ...models.manifest import Manifest
from ...models.run_settings import RunSettings
from ...probe.scopes import as_object
from ..compliance import check_forbidden_names
from ..rules import rules_of
from ..run_records import OTHER, PREFLIGHT, Cell, Record, RunFolder, fingerprint, judge_fingerprint, rubric_of
from ..runs import BUILT_IN_METRICS, SUMMED_METRICS
from .judging import JUDGE_FLAGS
from .launching import Setup, arm_setup, commands_in, judge_setup
from .repository import Repository, root_of
from .schedule import round_order

_DEFAULT_SECONDS = 1800
_NOT_INSTALLED = Path("claude")
# Each becomes the name of a folder.
_NAME = re.compile(r"[^\W_][\w .+-]{0,99}(?<![ .])")


@dataclass
class Plan:
    path: Path
    manifest: Manifest
    settings: RunSettings
    repository: Repository
    out: RunFolder
    client_version: str | None
    login: str
    # Why the client cannot start. Only a dry run is planned in spite of one.
    obstacle: str | None
    setups: dict[str, Setup]
    judge: Setup | None
    # Where the client keeps each arm's transcripts.
    projects: dict[str, Path]
    # Of each arm on each task.
    fingerprints: dict[tuple[str, str], str]
    records: dict[Path, Record]
    jobs: int

    @property
    def tasks(self) -> list[str]:
        return [name for name, task in self.manifest.tasks.items() if not task.discarded]

    @property
    def source(self) -> str:
        return _source_of(self.settings)

    @property
    def finished(self) -> dict[Cell, Record]:
        return {record.cell: record for record in self._runs() if not self._has_changed(record)}

    @property
    def unchecked(self) -> dict[Cell, Record]:
        """Runs that were stopped between their answer and the end of their check."""
        return {
            record.cell: record
            for record in self.records.values()
            if record.status == "unchecked" and record.fingerprint == self.fingerprints.get((record.arm, record.task))
        }

    @property
    def changed(self) -> list[Record]:
        return list(filter(self._has_changed, self._runs()))

    @property
    def pending(self) -> list[Cell]:
        finished, reps = self.finished, range(1, self.settings.repeats + 1)
        return [cell for rep in reps for cell in self.round(rep) if cell not in finished]

    @property
    def unjudged(self) -> list[Record]:
        judged = {
            (r.judged, r.fingerprint) for r in self.records.values() if (r.kind, r.status) == ("judge", "finished")
        }
        return [
            run
            for run in self.finished.values()
            if rubric_of(self.manifest, run.task)
            and (run.session_id, judge_fingerprint(self.manifest, run.task)) not in judged
        ]

    @property
    def earlier_versions(self) -> set[str]:
        return {record.client_version for record in self.finished.values() if record.client_version}

    @property
    def repository_commands(self) -> list[str]:
        """Those of the repository's own hooks."""
        try:
            return list(commands_in(json.loads(self.repository.text_of(".claude/settings.json"))))
        except (ValueError, RecursionError):
            return []

    def round(self, rep: int) -> list[Cell]:
        return round_order(list(self.setups), self.tasks, rep, self.settings.seed)

    def timeout_seconds(self, task: str) -> float:
        return self.manifest.task(task).timeout_seconds or self.settings.timeout_seconds or _DEFAULT_SECONDS

    def max_usd(self, task: str) -> float | None:
        return self.manifest.task(task).max_usd or self.settings.max_usd

    def limits(self, task: str, turns: int | None = None) -> list[str]:
        turns = turns or self.manifest.task(task).max_turns or self.settings.max_turns
        given = {"--max-budget-usd": self.max_usd(task), "--max-turns": turns}
        return [word for flag, value in given.items() if value for word in (flag, f"{value:.10g}")]

    def _runs(self) -> list[Record]:
        return [
            record
            for record in self.records.values()
            if (record.kind, record.status) == ("run", "finished") and (record.arm, record.task) in self.fingerprints
        ]

    def _has_changed(self, record: Record) -> bool:
        return record.fingerprint != self.fingerprints[record.arm, record.task]


def prepare(path: Path, client: Path | None, jobs: int, *, is_dry_run: bool = False) -> Plan:
    path = path.absolute() / "study.toml" if path.is_dir() else path.absolute()
    manifest, folder = parse_toml(read_user_text(path), Manifest, path.name), path.parent
    with about(path.name):
        settings = _checked(manifest)
        out = _out_folder(folder / os.path.expanduser(settings.out))  # noqa: PTH111 (pathlib raises on an unknown `~name`)
        records = out.read()
        # A study stays at its commit when HEAD moves on.
        made = [r for r in records.values() if r.kind == "run" and r.status in ("finished", "unchecked")]
        pinned = next((record.commit for record in made if record.source == _source_of(settings)), None)
        for other in {record.manifest for record in records.values() if record.manifest} - {path.name}:
            if (folder / other).is_file():
                raise InputError(f"run.out: {out.path} holds the runs of {other}; name another folder")
        repository = _repository(folder / os.path.expanduser(settings.repo), pinned or settings.commit)  # noqa: PTH111
        rules, program = rules_of(manifest, folder), _program(client)
        check_forbidden_names(manifest, rules.buckets, set())
        arms = [name for name, arm in manifest.arms.items() if not arm.discarded]
        setups = {name: arm_setup(manifest, name, folder, program, rules) for name in arms}
    version = obstacle = None
    logins: dict[str, dict[str, Any]] = {}
    try:
        version = _version(program)
        logins = {name: _login(name, setup) for name, setup in setups.items()}
    except CostreplayError as error:
        if not is_dry_run:
            raise
        obstacle = str(error)
    judge = settings.judge and judge_setup(manifest, setups[manifest.control or arms[0]], JUDGE_FLAGS)
    tasks = [name for name, task in manifest.tasks.items() if not task.discarded]
    return Plan(
        path,
        manifest,
        settings,
        repository,
        out,
        version,
        login=", ".join(dict.fromkeys(str(login.get("authMethod")) for login in logins.values())),
        obstacle=obstacle,
        setups=setups,
        judge=judge,
        projects={
            name: Path(login.get("projectsDirectory") or config_folders()[0] / "projects")
            for name, login in logins.items()
        },
        fingerprints={(arm, task): fingerprint(manifest, folder, arm, task) for arm in arms for task in tasks},
        records=records,
        jobs=jobs,
    )


def _repository(folder: Path, commit: str) -> Repository:
    with about("run.repo"):
        root_of(folder)
    with about("run.commit"):
        return Repository.find(folder, commit)


def _source_of(settings: RunSettings) -> str:
    return f"{settings.repo} at {settings.commit}"


def _checked(manifest: Manifest) -> RunSettings:
    """Whatever `compare` would refuse afterwards is refused now, before it costs anything."""
    if (settings := manifest.run) is None:
        raise InputError("it has no [run] table; `costreplay study init --run` writes a manifest with one")
    for key, entries in (("arms", manifest.arms), ("tasks", manifest.tasks)):
        if all(entry.discarded for entry in entries.values()):
            raise InputError(f"{key}: there is nothing to run; add a table such as [{key}.first]")
        if odd := next((name for name in entries if not _NAME.fullmatch(name) or name == PREFLIGHT), None):
            raise InputError(f"{key}.{odd}: a name must start with a letter or digit, and suit a folder")
        if len({name.casefold() for name in entries}) < len(entries):
            raise InputError(f"{key}: two names differ only in letter case")
    for name in filter(None, [manifest.control, *(arm for pair in manifest.contrasts for arm in pair)]):
        if name not in manifest.arms or manifest.arm(name).discarded:
            raise InputError(f"there is no arm {name!r} to compare; {suggest(name, list(manifest.arms))}")
    if manifest.metric not in (metrics := [*BUILT_IN_METRICS, *SUMMED_METRICS]):
        raise InputError(f"metric: there is no metric {manifest.metric!r}; {suggest(manifest.metric, metrics)}")
    _check_work(manifest, settings)
    return settings


def _check_work(manifest: Manifest, settings: RunSettings) -> None:
    for name, task in manifest.tasks.items():
        if not (task.prompt or "").strip() and not task.discarded:
            raise InputError(f"tasks.{name}.prompt: this key is required")
        if task.rubric and not settings.judge:
            raise InputError(f"tasks.{name}.rubric: a rubric needs a model under [run.judge]")
    if settings.judge and not any(rubric_of(manifest, task) for task in manifest.tasks):
        raise InputError("run.judge: give a `rubric` here, or under a task")
    commands = {"run.setup": settings.setup} | {f"arms.{name}.setup": arm.setup for name, arm in manifest.arms.items()}
    for key, command in (
        commands | {f"tasks.{name}.check": task.check for name, task in manifest.tasks.items()}
    ).items():
        if command and os.name == "posix":
            parsed = subprocess.run(["/bin/sh", "-n"], input=command.encode(), capture_output=True, check=False)
            if parsed.returncode or "\0" in command:
                raise InputError(f"{key}: sh cannot read it: {parsed.stderr.decode(errors='replace').strip()}")


def _out_folder(path: Path) -> RunFolder:
    is_ours = (path / OTHER).is_dir() or (path.is_dir() and {entry.name for entry in path.iterdir()} <= {".lock"})
    if path.exists() and not (is_ours or RunFolder(path).read()):
        raise InputError(f"run.out: {path} holds other files; name a new folder")
    return RunFolder(path)


def _program(given: Path | None) -> Path:
    if given and given.stem.lower() == CODEX:
        raise InputError(
            "`study run` drives only Claude Code so far. Run Codex yourself, and give its rollouts to the study as a "
            'source of kind "sessions", "files" or "harbor"'
        )
    if found := shutil.which(given or "claude"):
        return Path(found).absolute()
    if given:
        raise CostreplayError(f"--client {given} is not a program")
    return _NOT_INSTALLED


def _version(program: Path) -> str:
    if program == _NOT_INSTALLED:
        raise CostreplayError("`claude` is not on PATH. Install Claude Code, or name the program with --client.")
    if version := re.search(r"\d+\.\d+\.\d+", _asked([str(program), "--version"], dict(os.environ), None).stdout):
        return version[0]
    raise CostreplayError(f"{program} --version gave no version; is it Claude Code?")


def _login(arm: str, setup: Setup) -> dict[str, Any]:
    """The client is asked, with the flags that a run will have. Its credentials are never opened."""
    with tempfile.TemporaryDirectory(prefix="costreplay-") as name:
        setup.write_files(Path(name), Path(name), "")
        done = _asked([str(setup.client), *setup.isolation(Path(name)), "auth", "status"], setup.env, name)
    if done.returncode:
        raise CostreplayError(
            f"Claude Code is not logged in for the arm {arm}. Run `claude auth login`, or set ANTHROPIC_API_KEY. "
            "A key or an `apiKeyHelper` in your own settings does not count, as runs do not load those settings."
        )
    try:
        return as_object(json.loads(done.stdout))
    except ValueError:
        return {}


def _asked(argv: list[str], env: dict[str, str], folder: str | None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            argv,
            env=env,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=60,
            check=False,
        )
    except (subprocess.TimeoutExpired, ValueError) as error:
        raise CostreplayError(f"{argv[0]} did not answer: {error}") from error
