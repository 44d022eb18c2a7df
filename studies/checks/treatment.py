"""Checks that each arm got the treatment that it is named for, and no other."""

import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...models.clients import CODEX
from ...models.formats import counted, listed
from ...models.preflight import InstructionFile
from ..compliance import names_tool
from ..mentions import servers_named
from ..runs import Run, grouped, server_key, server_of
from .framework import DoesNotApplyError, Fault, LacksDataError, Scope, by_arm, check, needing, only_task, tasks_of

_NO_CALLS = "the runs do not say which tools they called"
_FOR_CODEX = "Keep these programs and tools from Codex in this arm, and run it again."
_EXAMPLES = 8
# A tool's name is all that we know of it, so any that may search text counts.
_MAY_SEARCH_TEXT = re.compile(r"grep|search(?!_?(?:graph|symbol))|pattern|regex|find_?(?:text|string|in)|shell|exec")


@check(
    "leak",
    "Forbidden calls ran",
    "no forbidden call ran",
    "Add deny rules to the arm's settings, and run it again. A rule misses other spellings, such as `git grep` or "
    "a full path.",
    looks_for="Forbidden calls that ran, with the deny rules that would have stopped them. A command is forbidden if "
    "any part of it is.",
    counts="calls",
    blocks="always",
)
def leak(scope: Scope) -> Iterator[Fault]:
    study = scope.study
    bound = needing(
        scope.runs, lambda run: study.manifest.arm(run.arm).forbid, DoesNotApplyError("no arm has a `forbid` list")
    )
    for arm, runs in by_arm(needing(bound, lambda run: _shows_forbidden(scope, run), _NO_CALLS)).items():
        calls = study.forbidden_in(runs)
        if not (leaks := [call for call in calls if call.has_run]):
            continue
        leaky = {call.run for call in leaks}
        at_least = "at least " if any(run.doubts.unreadable_lines for run in runs) else ""
        message = (
            f"{scope.label(arm)} ran {at_least}{counted(len(leaks), 'forbidden call')} "
            f"({listed(list(study.manifest.arm(arm).forbid))}) in {len(leaky)} of {counted(len(runs), 'run')}"
            f"{f'; {len(calls) - len(leaks)} more did not run' if len(calls) > len(leaks) else ''}."
            f"{' Some lines are unreadable, so there may be more.' if at_least else ''}"
        )
        needed = dict.fromkeys(rule for call in leaks for rule in call.deny_rules)
        missing = [rule for rule in needed if rule not in study.deny_rules.get(arm, ())]
        detail = (
            f"These deny rules would have stopped them, along with any other use of those programs: {listed(missing)}."
            if missing
            else "Its settings deny them all, so check that the runs used those settings."
        )
        examples = tuple(f"{call.run.task}: {call.command or call.tool_name}" for call in leaks[:_EXAMPLES])
        fault = Fault("blocking", arm, only_task(leaky), len(leaks), message, detail=detail, examples=examples)
        # Deny rules are Claude Code's.
        is_codex = all(run.setup.client == CODEX for run in leaky)
        yield replace(fault, detail="", remedy=_FOR_CODEX) if is_codex else fault


@check(
    "not-allowed",
    "Calls were denied that no arm was forbidden",
    "no call was denied because it lacked permission",
    "Add those tools to `allow`, or list them under `forbid` if they are meant to be denied.",
    looks_for="In `study run`, calls that were denied only because `allow` does not list them.",
    counts="calls",
)
def not_allowed(scope: Scope) -> Iterator[Fault]:
    driven = needing(
        scope.runs, lambda run: run.place.is_driven, DoesNotApplyError("`study run` did not make the runs")
    )
    for arm, runs in by_arm(driven).items():
        forbidden = {(call.run, call.position) for call in scope.study.forbidden_in(runs)}
        denied = [
            (run, call)
            for run in runs
            for position, call in enumerate(run.work.calls or ())
            if call.outcome == "denied" and (run, position) not in forbidden
        ]
        if hit := list(dict.fromkeys(run for run, _ in denied)):
            failed = sum(run.outcome.passed is False for run in hit)
            message = (
                f"{counted(len(denied), 'call')} of {scope.label(arm)} lacked permission, in {counted(len(hit), 'run')}"
            )
            message += f", of which {failed:,} failed." if failed else "."
            detail = f"They were to {listed(sorted({call.tool_name for _, call in denied}), 6)}."
            yield Fault("warning" if failed else "note", arm, only_task(hit), len(denied), message, detail=detail)


@check(
    "rules-moved",
    "The study's own rules excuse forbidden calls",
    "the study's own rules excuse no forbidden call",
    "Say so beside the result, or keep those calls forbidden with a split bucket, such as `bash-search/awk`.",
    looks_for="Calls that the default rules would forbid, and that the study's own `rules` do not.",
    counts="calls",
)
def rules_moved(scope: Scope) -> Iterator[Fault]:
    study = scope.study
    if not (study.rules_text and any(arm.forbid for arm in study.manifest.arms.values())):
        raise DoesNotApplyError("the study has no rules of its own, or forbids nothing")
    in_scope = set(scope.runs)
    for arm, excused in grouped((c for c in study.excused if c.run in in_scope), lambda c: c.run.arm).items():
        ran = [call for call in excused if call.has_run] or excused
        calls = [(call.run.work.calls or [])[call.position] for call in ran]
        runs, costs = [call.run for call in ran], [call.carry_usd for call in calls]
        effect = f"would be forbidden calls in {listed(tasks_of(runs), 8)}" if ran[0].has_run else "would be attempts"
        message = (
            f"The study's own rules take {counted(len(ran), 'call')} of {scope.label(arm)} out of "
            f"{listed(list(study.manifest.arm(arm).forbid))}, which it was forbidden. "
            f"By the default rules, those {effect}."
        )
        yield Fault(
            "warning" if ran[0].has_run else "note",
            arm,
            only_task(runs),
            len(ran),
            message,
            usd=None if None in costs else sum(filter(None, costs)),
            detail=f"They count as {listed(sorted({call.bucket for call in calls}))} instead.",
            examples=tuple(dict.fromkeys(call.subject for call in calls))[:_EXAMPLES],
        )


@check(
    "no-search-path",
    "An arm could not search for a string",
    "every arm had some way to search for a string",
    "Give the arm a text search, or it will miss string literals and look cheap for it.",
    looks_for="An arm with no Grep, no shell search, and no server tool whose name suggests a text search. It goes by "
    "names, so it can miss a tool that searches text without saying so.",
    counts="runs",
)
def no_search_path(scope: Scope) -> Iterator[Fault]:
    listing = needing(
        scope.runs, lambda run: run.setup.cohort and run.setup.cohort.tools, "the runs do not list their tools"
    )
    for arm, runs in by_arm(listing).items():
        forbid = scope.study.manifest.arm(arm).forbid
        denied = [*forbid, *scope.study.deny_rules.get(arm, ())]
        if stranded := [run for run in runs if not _can_search(run, denied)]:
            some = f" in {len(stranded)} of {len(runs)} runs" if len(stranded) < len(runs) else ""
            message = (
                f"{scope.label(arm)} had no way to search for a string{some}: no Grep tool, no shell search that it "
                "was allowed, and no server tool whose name suggests a text search."
            )
            yield Fault("warning", arm, None, len(stranded), message)


@check(
    "server-unused",
    "Some runs never called their server",
    "every run called its arm's server",
    "Say in the arm's instructions when to use the server and run it again, or publish how often it was used.",
    looks_for="Runs that never called their arm's server. It says whether the model had to fetch the descriptions of "
    "the server's tools first (deferred schemas).",
    counts="runs",
    blocks="if no run of the arm called it",
)
def server_unused(scope: Scope) -> Iterator[Fault]:
    study = scope.study
    mounting = needing(
        scope.runs, lambda run: study.manifest.arm(run.arm).servers, DoesNotApplyError("no arm has `servers`")
    )
    for arm, runs in by_arm(needing(mounting, lambda run: run.work.calls is not None, _NO_CALLS)).items():
        if not (unused := [run for run in runs if study.left_server_unused(run)]):
            continue
        servers = list(study.manifest.arm(arm).servers)
        loading, remedy = _loading(unused, servers)
        message = (
            f"{len(unused)} of {counted(len(runs), 'run')} of {scope.label(arm)} never called {' or '.join(servers)} "
            f"({listed(tasks_of(unused), 4)}).{loading}"
        )
        if damaged := sum(bool(run.doubts.unreadable_lines) for run in unused):
            message += f" In {damaged} of them some lines are unreadable, so a call may be missing."
        severity = "blocking" if len(unused) == len(runs) else "warning"
        yield Fault(severity, arm, only_task(unused), len(unused), message, remedy=remedy)


@check(
    "server-unavailable",
    "A server or tool was not there",
    "every server was there, and every tool that was called exists",
    "Check with /mcp that the server is connected and lists its tools, then run those tasks again.",
    looks_for="A server that failed, offered no tools or dropped out. Also a call to a tool that does not exist.",
    counts="runs",
    blocks="if a server was missing",
)
def server_unavailable(scope: Scope) -> Iterator[Fault]:
    known = needing(
        scope.runs,
        lambda run: run.setup.cohort or any(call.outcome for call in run.work.calls or ()),
        "the runs record neither their servers nor how their calls ended",
    )
    for arm, runs in by_arm(known).items():
        servers = scope.study.manifest.arm(arm).servers
        down = [(run, trouble) for run in runs for server in servers if (trouble := _trouble_with(run, server))]
        lost = [(run, call) for run in runs for call in run.work.calls or () if call.outcome == "unavailable"]
        sentences = [
            f"In {counted(count, 'run')} of {scope.label(arm)}, {trouble}."
            for trouble in dict.fromkeys(trouble for _, trouble in down)
            for count in [sum(trouble == other for _, other in down)]
        ]
        if lost:
            in_runs = counted(len({run for run, _ in lost}), "run")
            sentences.append(
                f"{scope.label(arm)} made {counted(len(lost), 'call')} to a tool that was not there, in {in_runs}."
            )
        if hit := {run for run, _ in [*down, *lost]}:
            tools = sorted({call.tool_name for _, call in lost})
            others = {
                server_of(tool) for run, _ in down for tool in (run.setup.cohort.tools if run.setup.cohort else ())
            }
            # The name in the manifest may be what is wrong.
            offered = sorted(filter(None, others - set(servers)))
            detail = f"It asked for {listed(tools, 4)}. " if tools else ""
            detail = f"{detail}It had {listed(offered, 4)}." if offered else detail.strip()
            yield Fault(
                "blocking" if down else "warning", arm, only_task(hit), len(hit), " ".join(sentences), None, detail
            )


@check(
    "instruction-bleed",
    "The control read another arm's instructions",
    "the control's instructions name no other arm's server or tools",
    "Move the checkout out from under that file, give its rule only to the other arm, and run the control again.",
    looks_for="Instructions that the control loaded, and that name another arm's server or its tools. It misses "
    "instructions that describe a server without naming it.",
    counts="files",
    blocks="always",
)
def instruction_bleed(scope: Scope) -> Iterator[Fault]:
    study, control = scope.study, scope.study.control
    own = {server_key(server) for server in study.manifest.arm(control or "").servers}
    servers = [
        s
        for s in dict.fromkeys(s for arm in study.manifest.arms.values() for s in arm.servers)
        if server_key(s) not in own
    ]
    if control is None or not servers:
        raise DoesNotApplyError("there is no control, or no other arm has `servers`")
    runs = [run for run in scope.runs if run.arm == control]
    loaded = [
        run.setup.cohort.instructions for run in runs if run.setup.cohort and run.setup.cohort.instructions is not None
    ]
    preflight = study.preflight_of(control)
    if not loaded and preflight is None:
        raise LacksDataError("the control's runs do not record their instructions, and there is no preflight")
    # What the runs really loaded outranks what lay above the folder at preflight.
    texts = dict.fromkeys(file for instructions in loaded for file in instructions.items())
    if not loaded and preflight:
        texts = dict.fromkeys((file.path, _text_at_preflight(file)) for file in preflight.instructions)
    tools = {
        tool
        for run in scope.runs
        for tool in [
            *(run.setup.cohort.tools if run.setup.cohort else ()),
            *(c.tool_name for c in run.work.calls or ()),
        ]
    }
    named = [(path, *found) for path, text in texts for found in servers_named(text, servers, sorted(tools)).items()]
    if named:
        files = counted(len({path for path, _, _ in named}), "file")
        message = (
            f"The control, {scope.label(control)}, loaded {files} of instructions naming "
            f"{listed(list(dict.fromkeys(server for _, server, _ in named)))}, so it had part of another arm's setup."
        )
        detail = f"See {listed(list(dict.fromkeys(path for path, _, _ in named)))}."
        examples = tuple(dict.fromkeys(line for _, _, line in named))[:_EXAMPLES]
        yield Fault("blocking", control, None, len({path for path, _, _ in named}), message, None, detail, examples)


def _shows_forbidden(scope: Scope, run: Run) -> bool:
    """A table that names `Bash` without its command cannot clear an arm of a shell bucket."""
    if run.work.calls is None:
        return False
    is_from_table = not run.place.members
    return not is_from_table or any(not entry.startswith("bash-") for entry in scope.study.manifest.arm(run.arm).forbid)


def _can_search(run: Run, denied: list[str]) -> bool:
    offered = run.setup.cohort.tools if run.setup.cohort else set[str]()
    tools = {tool for tool in offered if not any(names_tool(entry, tool) for entry in denied)}
    is_shell_search_barred = "bash-search" in denied or {"Bash(grep:*)", "Bash(rg:*)"} <= set(denied)
    return (
        ("Grep" in tools and "native-search" not in denied)
        or (bool(tools & {"Bash", "PowerShell"}) and not is_shell_search_barred)
        or any(server_of(tool) and _MAY_SEARCH_TEXT.search(tool.rpartition("__")[2].lower()) for tool in tools)
    )


def _tools_of(server: str, tools: set[str]) -> set[str]:
    return {tool for tool in tools if server_key(server_of(tool) or "") == server_key(server)}


def _loading(runs: list[Run], servers: list[str]) -> tuple[str, str]:
    """A sentence on whether the model could see the server's tools, and the remedy if that is the trouble."""
    cohorts = [run.setup.cohort for run in runs if run.setup.cohort and run.setup.cohort.tools]
    load = "Load the server's tools from the start, with `ENABLE_TOOL_SEARCH=false`, and run the arm again."
    if any(_tools_of(server, cohort.deferred_tools or set()) for cohort in cohorts for server in servers):
        return " Its tool descriptions were deferred: the model had to fetch them before any call.", load
    if cohorts and not any(_tools_of(server, cohort.tools) for cohort in cohorts for server in servers):
        return " None of its tools was offered.", "Check the server's name under `servers`, and that it starts."
    if any(cohort.deferred_tools is None and "ToolSearch" in cohort.tools for cohort in cohorts):
        return " ToolSearch was on, so its tool descriptions may have been deferred.", load
    return " Its tool descriptions were loaded, not deferred." * bool(cohorts), ""


def _trouble_with(run: Run, server: str) -> str | None:
    cohort = run.setup.cohort
    if cohort is None:
        return None
    statuses = {
        s for name, its in cohort.server_statuses.items() if server_key(name) == server_key(server) for s in its
    }
    tools = _tools_of(server, cohort.tools)
    if tools and tools <= cohort.removed_tools:
        return f"{server} dropped out"
    if server_key(server) in run.servers_used():
        return None
    if statuses & {"failed", "needs-auth", "disabled"}:
        return f"{server} failed to connect"
    return f"{server} offered no tools" if cohort.tools and not tools else None


def _text_at_preflight(file: InstructionFile) -> str:
    """A preflight keeps no text, but the file may still be as it was."""
    names = "\n".join(f"mcp__{server}__" for server in file.servers_named)
    path = Path(os.path.expanduser(file.path))  # noqa: PTH111 (pathlib raises on an unknown `~name`)
    try:
        content = path.read_bytes() if path.is_file() else b""
    except OSError:
        return names
    return content.decode(errors="replace") if hashlib.sha256(content).hexdigest() == file.sha256 else names
