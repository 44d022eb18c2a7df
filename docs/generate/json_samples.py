"""Runs each command with --json, on inputs that between them bring out every key."""

import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.testing import CliRunner

from ...cli.app import build_app
from .markdown import UndescribedError
from .sample_sessions import write_recent_sessions, write_subagent_trial

_ROOT = Path(__file__).resolve().parents[2]
# Each command, and the ways to call it. `study run` prints by calling `compare`, and the keys of `sql` are the user's.
_CALLS = {
    "daily": ["--instances", "--by-agent", "--client codex"],
    "weekly": ["--by-label"],
    "monthly": ["--by pr --client claude"],
    "session": ["--by-label", "--client codex"],
    "session --id": ["recent", "unpriced"],
    "blocks": ["", "--by-label --token-limit 1000"],
    "diff": ["2000-01-01..2d yesterday..", "2000-01 2000-02"],
    "tools": ["--by path", "--session unpriced"],
    "search": ["tide"],
    "cache": ["", "--session unpriced"],
    "whatif": ["", "--model claude-haiku-4-5", "--session unpriced"],
    "limits": ["", "--budget 300"],
    "classify": ["ls"],
    "reclassify": ["--rules rules.toml --calls"],
    "rules compare": ["1 2"],
    "snapshot": ["cost.txt", "cost.txt --arm a --task t --after", "other-cost.txt --arm a --task t --after"],
    "snapshots": ["--all"],
    "compare": ["demo/study.toml", "study.toml"],
    "study plan": ["", "repeats.csv"],
    "probe": [".mcp.json --repeats 1"],
}


def outputs() -> Iterator[tuple[str, Any]]:
    """In the current folder, which must be a scratch home."""
    _write_inputs(Path.home())
    _run("ingest --workers 1")
    for command, calls in _CALLS.items():
        for arguments in calls:
            yield command, json.loads(_run(f"{command} {arguments} --json"))


def _write_inputs(home: Path) -> None:
    projects, screens = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects"), _ROOT / "fixtures/recorded/cost-text"
    shutil.copytree(Path(__file__).with_name("samples"), home, dirs_exist_ok=True)
    shutil.copytree(home / "codex", Path(os.environ["CODEX_HOME"], "sessions"))
    shutil.copytree(_ROOT / "fixtures/demo", home / "demo")
    shutil.copytree(home / "demo/projects", projects)
    shutil.copy(screens / "wrapped-panel.txt", home / "cost.txt")
    shutil.copy(screens / "large-with-colour.txt", home / "other-cost.txt")
    write_recent_sessions(projects / "shop")
    write_subagent_trial(home / "paired")
    server = {
        "command": sys.executable,
        "args": [str(_ROOT / "tests/probe_servers/raw_server.py")],
        "env": {"PROBE_LOG": str(home)},
    }
    servers = {"echo": server, "skipped": {"type": "http"}}
    (home / ".mcp.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")


def _run(line: str) -> str:
    words = shlex.split(line)
    done = CliRunner().invoke(build_app(words), words)
    if done.exit_code:
        reason = f"{done.exception!r} {done.stderr}".strip()
        raise UndescribedError([f"`costreplay {line}` failed; mend that, or docs/generate/json_samples.py: {reason}"])
    return done.stdout
