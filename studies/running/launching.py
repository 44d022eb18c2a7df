"""How the client is started for an arm, so that it has the arm's treatment and nothing of the user's own."""

import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

from ...models.errors import InputError
from ...models.files import read_user_text
from ...models.manifest import Manifest
from ...probe.hiding import Hider
from ...probe.scopes import as_object, declared_servers
from ...store.rule_history import RuleSet
from ..run_records import STUDY_FOLDER
from .denials import deny_rules
from .repository import GIT_PLACES

# In this mode, whatever is not allowed is denied and not asked about.
PERMISSION_MODE = "dontAsk"
COLD_SERVER = "cold-cache"
_STREAMING = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/**")
# These would change a run behind the manifest's back, or tie it to the session that the study was started from.
_NOT_INHERITED = re.compile(
    r"CLAUDECODE|(?:DIS|EN)ABLE_PROMPT_CACHING\w*|FORCE_PROMPT_CACHING\w*|ANTHROPIC_MODEL|CLAUDE_ENV_FILE"
    r"|CLAUDE_CODE_(?:ENTRYPOINT|SSE_PORT|SESSION_ID|SIMPLE|SAFE_MODE|EFFORT_LEVEL|SUBAGENT_MODEL|PLUGIN_DIRS"
    r"|SKIP_PROMPT_HISTORY|ADDITIONAL_DIRECTORIES_CLAUDE_MD|DISABLE_CLAUDE_MDS|\w*PROMPT_CACHE_TTL)"
)
# Where Claude Code looks in a plugin's folder. It says nothing if it finds none of them.
_PLUGIN_PARTS = (
    *(".claude-plugin/plugin.json", "*/.claude-plugin/plugin.json", "SKILL.md", "skills/*/SKILL.md", "bin/*"),
    *("commands/**/*.md", "agents/**/*.md", "output-styles/*.md", "hooks/hooks.json", ".mcp.json", ".lsp.json"),
)
_HELPERS = ("Helper", "Refresh", "Export")
_LIFETIMES = {"5m": "FORCE_PROMPT_CACHING_5M", "1h": "ENABLE_PROMPT_CACHING_1H"}


class Launch(NamedTuple):
    argv: list[str]
    env: dict[str, str]
    folder: Path
    # The names of the MCP servers that must be connected before a prompt is sent.
    servers: list[str]


@dataclass(frozen=True)
class Setup:
    """All that one arm, or the judge, is started with."""

    client: Path
    flags: list[str]
    env: dict[str, str] = field(repr=False)
    settings: dict[str, Any] = field(repr=False)
    # The repository's own settings and instructions apply to a run, and not to a judge.
    setting_sources: str = "project"
    mcp_files: tuple[Path, ...] = ()
    more_servers: dict[str, Any] = field(default_factory=dict[str, Any], repr=False)
    servers: tuple[str, ...] = ()
    allowed: tuple[str, ...] = ()
    is_cold: bool = False
    # What its servers, settings and plugin would execute, each with what it is.
    commands: tuple[tuple[str, str], ...] = field(default=(), repr=False)

    @property
    def deny_rules(self) -> list[str]:
        return self.settings["permissions"]["deny"]

    def settings_for(self, root: Path) -> dict[str, Any]:
        above = [(parent / name).as_posix() for parent in root.parents for name in _INSTRUCTIONS]
        return self.settings | {"claudeMdExcludes": [*self.settings.get("claudeMdExcludes", ()), *above]}

    def isolation(self, private: Path) -> list[str]:
        return ["--setting-sources", self.setting_sources, "--settings", str(private / "settings.json")]

    def argv(self, private: Path, session_id: str, limits: list[str]) -> list[str]:
        files = [*self.mcp_files, *[private / "servers.json"] * bool(self.more_servers or self.is_cold)]
        return [
            *(str(self.client), *_STREAMING, "--session-id", session_id, *self.isolation(private)),
            *("--strict-mcp-config", *(["--mcp-config", *map(str, files)] if files else [])),
            *(["--allowedTools", *self.allowed] if self.allowed else []),
            *self.flags,
            *limits,
        ]

    def write_files(self, private: Path, root: Path, session_id: str) -> list[str]:
        """`root` is that of the copy. Returns the names of all the servers."""
        servers = dict(self.more_servers)
        if self.is_cold:
            arguments = ["-I", str(Path(__file__).with_name("cold_server.py")), f"unused_{session_id[:8]}"]
            servers[COLD_SERVER] = {"command": sys.executable, "args": arguments, "alwaysLoad": True}
        (private / "settings.json").write_text(json.dumps(self.settings_for(root)), encoding="utf-8")
        (private / "servers.json").write_text(json.dumps({"mcpServers": servers}), encoding="utf-8")
        return [*self.servers, *[COLD_SERVER] * self.is_cold]


def arm_setup(manifest: Manifest, name: str, folder: Path, client: Path, rules: RuleSet) -> Setup:
    assert manifest.run
    run, arm, key = manifest.run, manifest.arm(name), f"arms.{name}"
    if not (model := arm.model or run.model):
        raise InputError(f"run.model: name a model, since the one in your own settings does not reach {name}")
    tools = run.tools if arm.tools is None else arm.tools
    plugin = _existing(folder, arm.plugin_dir, f"{key}.plugin_dir")
    if plugin and plugin.suffix != ".zip" and not any(any(plugin.glob(part)) for part in _PLUGIN_PARTS):
        raise InputError(
            f"{key}.plugin_dir: Claude Code would load nothing from {plugin}. "
            "Name one skill's folder, which has a SKILL.md, or a plugin with skills/NAME/SKILL.md"
        )
    options = {
        "--model": model,
        "--effort": arm.effort or run.effort,
        "--tools": None if tools is None else ",".join(tools),
        "--plugin-dir": plugin and str(plugin),
        "--append-system-prompt": arm.instructions,
    }
    config = _existing(folder, arm.mcp_config, f"{key}.mcp_config")
    servers = as_object(_json_object(config, f"{key}.mcp_config").get("mcpServers"))
    if config and not servers:
        raise InputError(f'{key}.mcp_config: {config} has no servers; expected {{"mcpServers": {{"NAME": …}}}}')
    of_plugin = _servers_of_plugin(plugin) if plugin else {}
    # Otherwise the agent is not told where the checks and the other runs' answers are.
    place = {STUDY_FOLDER: str(folder)} if config and STUDY_FOLDER in read_user_text(config) else {}
    settings = _json_object(_existing(folder, arm.settings, f"{key}.settings"), f"{key}.settings")
    own_tools = [f"mcp__{_as_in_tools(server)}" for server in (*servers, *of_plugin)]
    # The rule for every server would also take away the tool that keeps the cache cold.
    denied = [rule for given in deny_rules(arm.forbid, rules) for rule in (own_tools if given == "mcp__*" else [given])]
    return Setup(
        client,
        [word for flag, value in options.items() if value is not None for word in (flag, value)],
        _environment(run.cache_lifetime, run.env | arm.env | place),
        _with_permissions(_with_lifetime(settings, run.cache_lifetime), denied, f"{key}.settings"),
        mcp_files=(config,) if config else (),
        more_servers=of_plugin,
        servers=(*servers, *of_plugin),
        allowed=(*run.allow, *arm.allow, *own_tools, *([f"Read(/{plugin.resolve().as_posix()}/**)"] if plugin else [])),
        is_cold=run.cache == "cold",
        commands=(
            *((f"server {server}", _command_of(as_object(entry))) for server, entry in (servers | of_plugin).items()),
            *(("settings", command) for command in commands_in(settings)),
            *([("plugin", f"whatever {plugin} runs")] if plugin else []),
        ),
    )


def judge_setup(manifest: Manifest, control: Setup, flags: list[str]) -> Setup:
    """It has nothing of the control's but its way to log in."""
    assert manifest.run
    assert manifest.run.judge
    flags = ["--model", manifest.run.judge.model, "--tools", "", *flags]
    login = {name: value for name, value in control.settings.items() if name == "env" or name.endswith(_HELPERS)}
    return Setup(control.client, flags, control.env, _with_permissions(login, [], ""), setting_sources="")


def _with_lifetime(settings: dict[str, Any], lifetime: str) -> dict[str, Any]:
    """These outrank the environment, and the repository's own settings too."""
    env = {name: value for name, value in as_object(settings.get("env")).items() if "PROMPT_CACH" not in name}
    env |= {variable: str(int(its == lifetime)) for its, variable in _LIFETIMES.items()}
    return settings | {"env": env, "promptCacheTtl": lifetime, "subagentPromptCacheTtl": lifetime}


def _environment(lifetime: str, own: dict[str, str]) -> dict[str, str]:
    inherited = {k: v for k, v in os.environ.items() if not _NOT_INHERITED.fullmatch(k) and k not in GIT_PLACES}
    pinned = {"CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1", "DISABLE_AUTOUPDATER": "1", _LIFETIMES[lifetime]: "1"}
    # The client's ten retries would outlast the cache, and add their minutes to the run's.
    return {"CLAUDE_CODE_MAX_RETRIES": "3"} | inherited | own | pinned


def _with_permissions(settings: dict[str, Any], denied: list[str], key: str) -> dict[str, Any]:
    """The file's own `allow` is dropped, so that the plan shows all that may run."""
    permissions = as_object(settings.get("permissions"))
    lists = {"permissions.deny": permissions.get("deny", []), "claudeMdExcludes": settings.get("claudeMdExcludes", [])}
    for name, value in lists.items():
        if not isinstance(value, list):
            raise InputError(f"{key}: {name} must be a list")
    own = {"allow": [], "deny": [*lists["permissions.deny"], *denied], "defaultMode": PERMISSION_MODE}
    return settings | {"permissions": permissions | own}


def _servers_of_plugin(root: Path) -> dict[str, Any]:
    """`--strict-mcp-config` drops a plugin's own servers, so they are given again, under their usual names."""
    files = [path for path in (root / ".claude-plugin" / "plugin.json", root / ".mcp.json") if path.is_file()]
    found: dict[str, Any] = {}
    for server in declared_servers(files[0], ()) if files else ():
        text = json.dumps(server.entry)
        for name in server.variables.keys() - {"CLAUDE_PROJECT_DIR"}:
            text = text.replace(f"${{{name}}}", json.dumps(server.variables[name])[1:-1])
        found[server.prefix + server.name] = json.loads(text)
    return found


def _command_of(server: dict[str, Any]) -> str:
    words = [str(word) for word in (server.get("command") or server.get("url"), *(server.get("args") or ()))]
    return " ".join(Hider(words, None, [as_object(server.get("env"))]).names(words))


def commands_in(value: Any) -> Iterator[str]:
    """Those of hooks, and of helpers such as `apiKeyHelper`."""
    for name, item in as_object(value).items():
        if isinstance(item, str) and (name == "command" or name.endswith(_HELPERS)):
            yield item
        for inner in cast("list[Any]", item) if isinstance(item, list) else [item]:
            yield from commands_in(inner)


def _as_in_tools(server: str) -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", server)


def _existing(folder: Path, given: str | None, key: str) -> Path | None:
    path = folder / os.path.expanduser(given) if given else None  # noqa: PTH111 (pathlib raises on an unknown `~name`)
    if path and not os.path.exists(path):  # noqa: PTH110 (Path.exists raises on some paths)
        raise InputError(f"{key}: {path} does not exist")
    return path


def _json_object(path: Path | None, key: str) -> dict[str, Any]:
    try:
        document: object = json.loads(read_user_text(path)) if path else {}
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(f"{key}: {path} cannot be read as JSON: {error}") from error
    if not isinstance(document, dict):
        raise InputError(f"{key}: {path} is not a JSON object")
    return cast("dict[str, Any]", document)
