"""What a tool call asks for, and how it ended."""

import re
import shlex
from contextlib import suppress
from typing import Any, NamedTuple, cast

import msgspec

from ....models.tool_input import ToolInput
from ...rows import Call, Place, signature_of
from .records import DECODE_ERRORS, Item

_USERS_SHELL_TOOLS = ("exec_command", "shell_command")
_SHELL_TOOLS = (*_USERS_SHELL_TOOLS, "shell", "local_shell", "container.exec")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_SHELL = re.compile(r"(?:.*[/\\])?(?:ba|z|da|k)?sh(?:\.exe)?")
_PATCHED_FILE = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.MULTILINE)
_decode_arguments = msgspec.json.Decoder(dict[str, Any]).decode

_HEADER_CHARACTERS = 20_000
_EXIT_CODE = re.compile(r"\n(?:Process exited with code|Exit code:) (-?\d+)\n")
_OLD_EXIT_CODE = re.compile(r'"metadata": ?\{"exit_code": ?(-?\d+)[^{}]*\}\}$')
_OUTCOMES = {
    "rejected": re.compile(r"[^\n]{0,200}\b(?:rejected|aborted|cancelled) by user|aborted$|Wall time.*\naborted by"),
    "denied": re.compile(
        r"(?:\w+ failed|execution error)[^\n]*(?:Denied|Rejected)|failed in sandbox|patch rejected"
        r"|[^\n]{0,200}(?:blocked by policy|blocked by PreToolUse hook)|approval policy is "
    ),
    "unavailable": re.compile(r"unsupported (?:custom tool )?call"),
    "error": re.compile(r"Script (?:failed|error)|\w+ (?:verification )?failed\b|failed to parse|execution error"),
}


class _Asked(NamedTuple):
    tool: str
    given: dict[str, Any]
    command: str | None


def call_of(place: Place, item: Item, tool_call_id: str, cwd: str | None = None) -> Call:
    tool, given, command = _asked(item)
    # On Windows, Codex gives a command to PowerShell unless the call names another shell.
    if tool in _USERS_SHELL_TOOLS and cwd and _WINDOWS_PATH.match(cwd):
        given = {"shell": "powershell"} | given
    if tool == "apply_patch" and (patched := _PATCHED_FILE.search(_text(given, "input") or "")):
        given = given | {"path": patched[1]}
    # Under the key that rules know from other clients.
    kept = ToolInput.of(given | {"command": command} if command else given)
    call = Call(
        *place,
        tool_call_id=tool_call_id,
        request_name=None,
        request_id=None,
        tool_name=tool,
        signature=signature_of(tool, command, kept),
        command=command,
    )
    call.path, call.pattern, call.input = kept
    if tool == "spawn_agent":
        call.agent_type, call.agent_description = _text(given, "agent_type"), _text(given, "task_name")
        call.agent_prompt = _text(given, "message")
    return call


def input_of(item: Item) -> str:
    given = item.input or item.arguments or item.action or ""
    return given if isinstance(given, str) else msgspec.json.encode(given).decode()


def _asked(item: Item) -> _Asked:
    tool = item.name or item.type.removesuffix("_call")
    if item.namespace and item.namespace.startswith("mcp__") and not tool.startswith("mcp__"):
        tool = f"{item.namespace.rstrip('_')}__{tool.lstrip('_')}"
    if tool == "exec" and item.input is not None:
        return _asked_by_script(item.input)
    given: dict[str, Any] = {"input": item.input} if item.input is not None else item.action or {}
    if isinstance(item.arguments, dict):
        given = item.arguments
    elif item.arguments:
        given = {"input": item.arguments}
        with suppress(*DECODE_ERRORS):
            given = _decode_arguments(item.arguments)
    return _with_command(tool, given)


def _with_command(tool: str, given: dict[str, Any]) -> _Asked:
    command = given.get("cmd") or given.get("command") if tool in _SHELL_TOOLS else None
    if isinstance(command, list):
        words = [str(word) for word in cast("list[object]", command)]
        if words[0] in ("apply_patch", "applypatch"):
            return _Asked("apply_patch", {"input": words[-1]}, None)
        is_wrapped = len(words) == 3 and _SHELL.fullmatch(words[0]) and words[1] in ("-c", "-lc")
        command = words[2] if is_wrapped else shlex.join(words)
    return _Asked(tool, given, command if isinstance(command, str) else None)


def _asked_by_script(source: str) -> _Asked:
    """A script is one call, named for the tool in it that says most: a shell, then a patch, then a server's."""
    # Its parser takes time to load, and a question about costs does not need it.
    from .scripts import calls_in

    calls = [_with_command(*call) for call in calls_in(source)]
    if shells := [call for call in calls if call.tool in _SHELL_TOOLS]:
        commands = "\n".join(call.command for call in shells if call.command)
        return _Asked(shells[0].tool, {"input": source} | shells[0].given, commands or None)
    if not calls:
        return _Asked("exec", {"input": source}, None)
    first = min(calls, key=lambda call: (call.tool != "apply_patch", not call.tool.startswith("mcp__")))
    return _Asked(first.tool, first.given or {"input": source}, None)


def _text(given: dict[str, Any], key: str) -> str | None:
    return value if isinstance(value := given.get(key), str) else None


def outcome_of(text: str) -> str:
    """Codex records it only in the lines that it puts before a tool's own output."""
    if text.startswith(("Script completed", "Script running")):
        return "ok"
    header = text[:_HEADER_CHARACTERS].partition("Output:\n")[0]
    is_json = text.startswith('{"output"')
    if code := _OLD_EXIT_CODE.search(text[-200:]) if is_json else _EXIT_CODE.search(f"\n{header}\n"):
        return "ok" if code[1] == "0" else "error"
    return next((outcome for outcome, sign in _OUTCOMES.items() if sign.match(header)), "ok")
