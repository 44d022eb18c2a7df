"""`costreplay probe` against real subprocesses. After every test no server is left, and none had a tool called."""

import json
import math
import re
import shlex
import signal
import subprocess
import sys
import time

import pytest
from probe_servers import harness
from probe_servers.harness import ECHO, SERVERS, diagnosed, greeting, once, python, raw, run, sdk, write_config

from costreplay.models.errors import CostreplayError, InputError

pytestmark = pytest.mark.slow

log = harness.log


def test_every_page_of_every_listing_is_measured(log):
    document = json.loads(run("--json", "--repeats", 1, "--server", "big", "--", *sdk()).stdout)
    [sample], [server] = document["samples"], document["servers"]
    phases = sample["phases"]
    assert {name: (phase["requests"], phase["items"]) for name, phase in phases.items()} == {
        "connect": (1, 0),
        "tools": (3, 60),
        "resources": (2, 30),
        "resource_templates": (1, 0),
        "prompts": (1, 1),
    }
    assert sample["requests"] == len([method for method in log("methods") if "notifications" not in method]) == 8
    assert (sample["arm"], sample["task"], sample["rep"], sample["size"]) == ("big", "discovery", 1, 60)
    assert sample["list_bytes"] + sample["connect_bytes"] == sum(phase["result_bytes"] for phase in phases.values())
    heaviest = '{"name":"mcp__big__tool_59","description":"' + "é" * 59 + '","input_schema":{"type":"object"}}'
    assert server["tools"][0]["characters"] == len(heaviest)
    assert server["tools"][0]["estimated_tokens"] == math.ceil(len(heaviest) / 4)
    assert sum(tool["estimated_tokens"] for tool in server["tools"]) == server["estimated_tokens"]
    assert server["estimated_tokens"] == sample["estimated_tokens"]
    assert not diagnosed(server).keys() - {"lingers"}  # a busy machine can make any server slow to exit


def test_bytes_are_the_compact_utf8_result_with_keys_the_sdk_does_not_know():
    result = {"tools": [ECHO | {"description": "日本語", "extra": 1}]}
    server = once(raw({"tools/list": {"result": result}}))
    assert server["list_bytes"] == len(json.dumps(result, ensure_ascii=False, separators=(",", ":")).encode())


def test_servers_are_fresh_and_their_order_alternates(tmp_path, log):
    remote = {"type": "http", "url": "https://example.invalid/mcp"}
    result = run(write_config(tmp_path, a=raw(), remote=remote, b=raw()), "--json")
    document = json.loads(result.stdout)
    assert [f"{row['arm']}{row['rep']}" for row in document["samples"]] == ["a1", "b1", "b2", "a2", "a3", "b3"]
    assert len(set(log("pids"))) == 6
    assert [server["status"] for server in document["servers"]] == ["ok", "skipped", "ok"]
    assert "remote: not-stdio" in result.stderr
    assert result.exit_code == 0


def test_a_server_gets_its_env_and_starts_beside_its_file(tmp_path, monkeypatch):
    monkeypatch.setenv("WORDS", "x" * 400)
    (tmp_path / "here.py").write_text((SERVERS / "raw_server.py").read_text())
    entry = {"command": sys.executable, "args": ["here.py"], "env": {"DESCRIPTION": "${WORDS}"}}
    result = run("--config", write_config(tmp_path, s=entry), "--json", "--repeats", 1)
    assert json.loads(result.stdout)["servers"][0]["estimated_tokens"] > 100


def page(names, cursor=None):
    return {"result": {"tools": [ECHO | {"name": name} for name in names], "nextCursor": cursor}}


@pytest.mark.parametrize(
    ("pages", "size"),
    [
        ({"": page("a", ""), "@": page("b", "next"), "@next": page("c")}, 3),
        ({"": page("a", ""), "@": page("", "next"), "@next": page("c")}, 2),
        ({"": page("ab", "")}, 2),
        ({"": page("a", "next"), "@next": page("b", "")}, 2),
        ({"": page("a", ""), "@": {"error": {"code": -32602, "message": "Invalid cursor"}}}, 1),
        ({"": page("a", ""), "@": page("b", "")}, None),
    ],
)
def test_an_empty_cursor_is_followed_and_no_page_counts_twice(pages, size):
    server = once(raw({f"tools/list{cursor}": answer for cursor, answer in pages.items()}))
    assert (server["size"], "endless-pages" in diagnosed(server)) == (size, size is None)


@pytest.mark.parametrize(
    ("limit", "characters"),
    [("", [4182, 2138, 4173, 4183, 3075]), ("100", [186, 140, 190, 187, 188])],
)
def test_descriptions_weigh_what_the_client_sends(monkeypatch, limit, characters):
    """The sizes are those of the definitions in a request of Claude Code 2.1.358."""
    monkeypatch.setenv("CLAUDE_CODE_MAX_MCP_DESCRIPTION_LENGTH", limit)
    texts = {"a": "a" * 9000, "emoji": "😀" * 3000, "exact": "e" * 4096, "jp": "日" * 5000, "mid": "m" * 3000}
    tools = [ECHO | {"name": name, "description": text} for name, text in texts.items()]
    answers = greeting(capabilities={"tools": {}}, instructions="i" * 9000)
    server = once(raw(answers | {"tools/list": {"result": {"tools": tools}}}), "--server", "user")
    assert {tool["name"]: tool["characters"] for tool in server["tools"]} == dict(zip(texts, characters, strict=True))
    assert server["instructions_estimated_tokens"] == (29 if limit else 1028)
    assert server["list_bytes"] > 43_000
    assert diagnosed(server)["cut-description"].endswith(": 5" if limit else ": 3")


def test_a_server_is_told_its_project(tmp_path, monkeypatch, log):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", "of another session")
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    tells = python("import os; e = os.environ; print(e['CLAUDE_PROJECT_DIR'], file=open(e['PROBE_LOG'] + '/dir', 'a'))")
    once(tells)
    own = {"command": tells[0], "args": tells[1:], "env": {"CLAUDE_PROJECT_DIR": "own"}}
    run(write_config(tmp_path, plain=tells, own=own))
    assert log("dir") == [str(tmp_path / "shop"), str(tmp_path), "own"]


def test_a_plugins_server_starts_and_its_tools_carry_the_plugins_name(tmp_path):
    (plugin := tmp_path / "kit").mkdir()
    (plugin / "here.py").write_text((SERVERS / "raw_server.py").read_text())
    path = write_config(plugin, s=[sys.executable, "${CLAUDE_PLUGIN_ROOT}/here.py"])
    [server] = json.loads(run(path, "--json", "--repeats", 1).stdout)["servers"]
    sent = '{"name":"mcp__plugin_kit_s__echo","description":"Say it.","input_schema":{"type":"object"}}'
    assert (server["name"], server["tools"][0]["characters"]) == ("s", len(sent))


def test_tokens_are_priced_as_read_and_as_written():
    server = once(raw(), "--model", "claude-sonnet-4-5")
    millions = server["estimated_tokens"] / 1e6
    expected = {"read_usd": 0.3 * millions, "write_5m_usd": 3.75 * millions, "write_1h_usd": 6 * millions}
    assert server["cost_per_request"] == server["tools"][0]["cost_per_request"] == pytest.approx(expected)


def test_an_unknown_model_is_unpriced_not_free():
    assert once(raw(), "--model", "gpt-9")["cost_per_request"] is None
    result = run("--repeats", 1, "--model", "gpt-9", "--", *raw())
    assert "no price for 'gpt-9'" in result.stderr
    assert "unpriced" in result.stdout
    assert "$0" not in result.stdout


def test_a_server_that_exits_is_quoted_safely_and_does_not_stop_the_others(tmp_path):
    command = sdk("exits", "grandchild")
    dies = {"command": command[0], "args": command[1:], "env": {"API_KEY": "sk-hunter2"}}
    result = run(write_config(tmp_path, dies=dies, fine=raw()), "--json", "--repeats", 2)
    document = json.loads(result.stdout)
    assert type(result.exception) is CostreplayError
    assert "status 3 before answering tools/list" in diagnosed(document["servers"][0])["exited"]
    rows = [(row["arm"], row["passed"], row["size"]) for row in document["samples"]]
    assert rows == [("dies", False, None), ("fine", True, 1), ("fine", True, 1)]
    assert "bad key ${API_KEY}" in result.stderr
    assert "[bold]" in result.stderr
    assert "hunter2" not in result.output
    assert "\x1b" not in result.output


@pytest.mark.parametrize("form", [["--json"], []])
def test_no_argument_is_echoed(tmp_path, form):
    given = ["--token", "open-sesame", "hunter2x", "postgres://ann:swordfish@db/shop"]
    key = f"-----BEGIN PRIVATE {'KEY'}-----\\n{'Planted0' * 8}\\n{'Planted1' * 8}"
    refusal = {"error": {"code": 7, "message": "x" * 295 + " open-sesame"}}
    servers = {
        "echoes": [*python("import sys; print(sys.argv[1:], flush=True); sys.exit(' '.join(sys.argv[1:]))"), *given],
        "prints-a-key": python(f"raise SystemExit('{key}')"),
        "refuses": [*raw({"initialize": refusal}), *given],
        "names": [*raw({"tools/list": {"result": {"tools": [ECHO | {"name": "as:hunter2x"}]}}}), *given],
        "one-word": [" ".join(["no-such-program", *given])],
    }
    result = run(write_config(tmp_path, **servers), "--repeats", 1, *form)
    assert [part for part in ("open", "hunter2x", "swordfish", "Planted") if part in result.output] == []
    assert "stderr ends: --token [secret] [secret] postgres://ann:[secret]@db/shop" in result.stderr
    assert "cannot-start: no-such-program --token [secret]" in result.stderr
    assert "as:[secret]" in result.stdout


def test_a_mistake_is_quoted_without_its_secret():
    assert "cannot read TOKEN=[secret]" in str(run("TOKEN=swordfish.json").exception)
    assert "swordfish" not in str(run("https://ann:swordfish@host/a.json").exception)


def test_a_server_that_hangs_and_ignores_sigterm_is_killed():
    server = once(sdk("hangs", "ignores-sigterm", "grandchild"), "--timeout", 3)
    assert list(diagnosed(server)) == ["timeout"]
    assert server["estimated_tokens"] is None


def test_children_of_a_server_that_exits_politely_are_stopped(log):
    server = once(sdk("grandchild", "detached-grandchild"))
    assert (server["status"], list(diagnosed(server)), len(log("pids"))) == ("ok", ["lingers"], 3)


@pytest.mark.parametrize(
    ("trait", "name", "size"),
    [("noisy", "stdout-noise", 60), ("floods-stderr", "stderr-flood", 60), ("no-tools", "no-tools", 0)],
)
def test_a_server_with_bad_manners_is_still_measured(trait, name, size):
    server = once(sdk(trait))
    assert (server["status"], server["size"], diagnosed(server).keys() - {"lingers"}) == ("ok", size, {name})


@pytest.mark.parametrize(
    ("command", "name", "words"),
    [
        (["no-such-program", "x"], "cannot-start", "no-such-program"),
        ([sys.executable, "\0"], "cannot-start", "null"),
        (python("raise SystemExit('no config')"), "exited", "status 1 before answering initialize; stderr ends: no"),
        (python("import os, sys; os.close(1); sys.stdin.read()"), "exited", "closed its pipes"),
        (python("print('x' * 40_000_000)"), "stdout-flood", "32 MiB"),
        (raw({"tools/list": {"result": {"tools": [], "nextCursor": "a"}}}), "endless-pages", "tools/list"),
        (raw({"tools/list": {"result": {"tools": [{"name": "x"}]}}}), "protocol-error", "tools[1].inputSchema"),
        (raw({"tools/list": {"error": {"code": 7, "message": "log in"}}}), "protocol-error", "error 7: log in"),
        (raw({"initialize": {"error": {"code": 7, "message": "log in"}}}), "protocol-error", "initialize was answered"),
        (raw(greeting(protocolVersion="1999")), "protocol-error", "1999"),
    ],
)
def test_a_failure_is_named(command, name, words):
    server = once(command)
    assert server["status"] == "failed"
    assert words in diagnosed(server)[name]


def test_endless_noise_does_not_hold_off_the_deadline():
    server = once(python("while True: print('y\\n' * 1000)"), "--timeout", 0.5)
    assert "timeout" in diagnosed(server)


def test_a_server_that_refuses_the_handshake_is_discovered():
    cache = {"resultType": "complete", "ttlMs": 0, "cacheScope": "public"}
    answers = {
        "initialize": {"error": {"code": -32601, "message": "Method not found"}},
        "server/discover": {"result": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, **cache}},
        "tools/list": {"result": {"tools": [ECHO], **cache}},
    }
    server = once(raw(answers))
    assert (server["status"], server["size"], server["requests"]) == ("ok", 1, 3)


def test_a_broken_listing_of_prompts_does_not_lose_the_tools():
    answers = greeting(capabilities={"tools": {}, "prompts": {}}) | {"prompts/list": {"result": {"prompts": 3}}}
    server = once(raw(answers))
    assert (server["status"], server["size"]) == ("ok", 1)
    assert "prompts/list" in diagnosed(server)["listing-failed"]


def test_tools_that_change_between_starts_are_noticed():
    server = once(raw({"tools/list": {"result": {"tools": [ECHO | {"description": "PID"}]}}}), "--repeats", 2)
    assert "unstable-tools" in diagnosed(server)


def test_the_tables_fit_and_names_stay_text(tmp_path):
    names = ["[/bold]\x1b[2J", "long_" * 40, *(f"t{n}" for n in range(12))]
    tools = [ECHO | {"name": name, "description": "x" * (900 - n * 60)} for n, name in enumerate(names)]
    servers = {"server-" * 12: raw({"tools/list": {"result": {"tools": tools}}}), "dead": python("")}
    result = run(write_config(tmp_path, **servers), "--repeats", 1)
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert "\x1b" not in result.output
    for words in ("[/bold]", "characters / 4", "4 more", "failed"):
        assert words in result.stdout


def test_a_command_may_come_in_quotes():
    for arguments in (["--command", shlex.join(raw())], [shlex.join(raw())]):
        assert json.loads(run(*arguments, "--json", "--repeats", 1).stdout)["servers"][0]["size"] == 1


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["missing.json"],
        ["a.json", "b.json"],
        ["."],
        [""],
        ["x", "--config", "a.json"],
        ["--command", "'unclosed"],
        ["x", "--server", "a", "--server", "b"],
        ["x", "--timeout", "0"],
        ["x", "--timeout", "nan"],
    ],
)
def test_wrong_usage(arguments):
    assert isinstance(run(*arguments).exception, InputError)


def test_a_file_with_nothing_to_start_fails(tmp_path):
    result = run(write_config(tmp_path, remote={"type": "http", "url": "https://example.invalid/mcp"}))
    assert "no stdio server" in str(result.exception)


def test_without_the_extra_the_message_says_how_to_install_it(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("costreplay.probe.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "mcp", None)
    *commands, from_git = [line.strip() for line in str(run("--", *raw()).exception).splitlines()[1:]]
    assert commands == [f'{tool} ".[mcp]"' for tool in ("pipx install --force", "uv tool install", "pip install")]
    assert '"costreplay[mcp] @ git+URL"' in from_git


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_stopping_the_probe_stops_the_server(log):
    main = "import typer; from costreplay.cli.probe import probe; typer.run(probe)"
    command = [sys.executable, "-c", main, "--", *sdk("hangs", "grandchild")]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while not log("hanging") and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130


def test_the_example_in_the_manual(monkeypatch):
    root = SERVERS.parents[1]
    monkeypatch.chdir(root)
    example = re.search(r"```console\n\$ costreplay probe (.*?)\n(.*?)```", (root / "docs/probe.md").read_text(), re.S)
    arguments = [sys.executable if word == "python" else word for word in example[1].split()]
    printed, shown = (
        [line.split() for line in text.splitlines()] for text in (run("--repeats", 1, *arguments).stdout, example[2])
    )
    del printed[2][-4:], shown[2][-4:]  # the times
    assert printed == shown
