"""Runs the probe on these servers. The `log` fixture fails a test that leaves a process or calls a tool."""

import json
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from costreplay.cli.probe import probe
from costreplay.models.errors import CostreplayError

pytest.importorskip("mcp")
psutil = pytest.importorskip("psutil")

SERVERS = Path(__file__).parent
HANDSHAKE = {"initialize", "notifications/initialized", "server/discover", "notifications/cancelled"}
LISTINGS = {"tools/list", "resources/list", "resources/templates/list", "prompts/list"}
ECHO = {"name": "echo", "inputSchema": {"type": "object"}}

app = typer.Typer()
app.command()(probe)


def sdk(*traits):
    return [sys.executable, str(SERVERS / "sdk_server.py"), *traits]


def raw(answers=None):
    return [sys.executable, "-S", str(SERVERS / "raw_server.py"), json.dumps(answers or {})]


def python(code):
    return [sys.executable, "-S", "-c", code]


def greeting(**changes):
    usual = {"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "", "version": ""}}
    return {"initialize": {"result": usual | changes}}


def run(*arguments):
    result = CliRunner().invoke(app, [str(argument) for argument in arguments])
    if not isinstance(result.exception, CostreplayError | SystemExit | None):
        raise result.exception
    return result


def once(command, *options):
    """The summary of one start of a command."""
    result = run("--json", "--repeats", 1, *options, "--", *command)
    [server] = json.loads(result.stdout)["servers"]
    assert (result.exit_code == 1) == (server["status"] == "failed")
    return server


def diagnosed(server):
    return {diagnosis["name"]: diagnosis["message"] for diagnosis in server["diagnoses"]}


def write_config(folder, **servers):
    entries = {name: {"command": s[0], "args": s[1:]} if isinstance(s, list) else s for name, s in servers.items()}
    path = folder / ".mcp.json"
    path.write_text(json.dumps({"mcpServers": entries}))
    return path


@pytest.fixture(autouse=True)
def log(tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PROBE_LOG", str(tmp_path))
    # Where the SDK is installed without bytecode, compiling it is most of a server's start.
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path_factory.getbasetemp() / "bytecode"))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)

    def read(name):
        return (tmp_path / name).read_text().splitlines() if (tmp_path / name).exists() else []

    children_before = set(psutil.Process().children())
    yield read
    left = set(psutil.Process().children()) - children_before
    for pid in read("pids"):
        with suppress(psutil.NoSuchProcess):
            if (process := psutil.Process(int(pid))).status() != psutil.STATUS_ZOMBIE:
                left.add(process)
    for process in left:
        process.kill()
    assert not left
    assert set(read("methods")) <= HANDSHAKE | LISTINGS
