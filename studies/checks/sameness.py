"""Checks that the arms differed in nothing but their treatment."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache

from ...models.formats import counted, duration, listed, usd
from ..compliance import names_tool
from ..runs import Run, differ_by_client, grouped, server_key, server_of
from .framework import (
    DoesNotApplyError,
    Fault,
    LacksDataError,
    Scope,
    Severity,
    by_arm,
    by_task,
    check,
    needing,
    only_task,
)

# These come and go with MCP servers, which are the treatment.
_MCP_HELPERS = ("ToolSearch", "DeferredToolPlaceholder", "WaitForMcpServers", "ListMcpResource", "ReadMcpResource")
_STALE_HOURS = 24
_REMEDIES = {
    "client": "Give each client an arm of its own.",
    "model": "Pin the model with `--model` and run the odd ones again, or put each model in a setting of its own.",
    "client version": "Set `DISABLE_AUTOUPDATER=1`, and run the odd ones again on the same version.",
    "cache lifetime": "Give every run one `promptCacheTtl` and one kind of account, and run the odd ones again.",
    "set of built-in tools": "Give every run the same `--tools`, or list those that differ by design under `forbid`.",
}


@check(
    "cohort-mismatch",
    "The runs did not all have the same versions and settings",
    "the runs of a setting had one model, client version, cache lifetime and set of built-in tools",
    "Pin the model and the client, and run the odd ones again; or put them in a setting of their own.",
    looks_for="Runs with another model, client version, cache lifetime or set of built-in tools than most. It accepts "
    "the model of an arm that is named after it or gives it as `model`, and the tools that an arm of `study "
    "run` sets. Arms that differ by client are checked apart.",
    counts="runs",
    blocks="for another model, two clients in one arm, or a comparison of two clients' tokens",
)
def cohort_mismatch(scope: Scope) -> Iterator[Fault]:
    clients = {arm: {run.setup.client for run in runs} - {None} for arm, runs in by_arm(scope.kept).items()}
    if not differ_by_client(scope.kept) or any(len(its) > 1 for its in clients.values()):
        yield from _mismatches(scope)
        return
    if "token" in scope.study.metric:
        message = "The arms differ by client, and their tokens are not comparable."
        yield Fault("blocking", None, None, len(scope.kept), message, remedy="Take `metric` out, to compare dollars.")
    # The client is the treatment, and brings its own models, versions and tools.
    for runs in grouped(scope.kept, lambda run: frozenset(clients[run.arm])).values():
        with suppress(LacksDataError):
            yield from _mismatches(replace(scope, runs=runs))


def _mismatches(scope: Scope) -> Iterator[Fault]:
    traits: list[tuple[str, Severity, Callable[[Run], str | None]]] = [
        ("client", "blocking", lambda run: run.setup.client if is_mixed else None),
        ("model", "blocking", lambda run: None if _is_the_model(scope, run) else run.setup.model),
        ("client version", "warning", lambda run: run.setup.client_version or _version_at_preflight(scope, run)),
        ("cache lifetime", "warning", lambda run: duration(s) if (s := run.setup.cache_lifetime_seconds) else None),
        ("set of built-in tools", "warning", _built_in_tools(scope)),
    ]
    is_mixed = differ_by_client(scope.kept)
    needing(scope.kept, lambda run: any(read(run) for *_, read in traits), "the runs record no model, client or tools")
    odd = {name: _odd_ones(scope, read) for name, _, read in traits}
    arms = by_arm(scope.kept)
    for arm, runs in arms.items():
        faults: list[Fault] = []
        affected: set[Run] = set()
        for name, severity, _ in traits:
            usual, others = odd[name]
            if own := others.get(arm):
                affected |= {run for run, _ in own}
                # A difference of tools that every arm has some of favours none.
                is_even = "tools" in name and len(others) == len(arms)
                message = (
                    f"{len(own)} of {counted(len(runs), 'run')} of {scope.label(arm)} had another {name} than most."
                )
                detail = _contrast(name, usual, [value for _, value in own])
                size = _for_long_writes([run for run, _ in own]) if name == "cache lifetime" else None
                message += f" Their one-hour writes added {usd(size)}." if size else ""
                faults.append(
                    Fault("note" if is_even else severity, arm, None, 0, message, size, detail, remedy=_REMEDIES[name])
                )
        # The audit joins the faults of one arm and task.
        yield from (replace(fault, task=only_task(affected), count=len(affected)) for fault in faults)


@check(
    "prompt-mismatch",
    "A prompt differed between arms",
    "each task's first prompt was identical in every arm",
    "Keep each prompt in a file, and send it unchanged in every arm.",
    looks_for="A task whose first prompt differs between runs.",
    counts="runs",
    blocks="unless only the spacing differs",
)
def prompt_mismatch(scope: Scope) -> Iterator[Fault]:
    if all(run.place.is_driven for run in scope.runs):
        raise DoesNotApplyError("`study run` sends every arm the same prompts")
    for task, runs in by_task(
        needing(scope.kept, lambda run: run.work.prompts, "the runs do not record prompts")
    ).items():
        wordings = Counter(run.work.prompts[0].strip() for run in runs)
        controls = {run.work.prompts[0].strip() for run in runs if run.arm == scope.study.control}
        usual = max(wordings, key=lambda wording: (wordings[wording], wording in controls))
        for arm, odd in by_arm(run for run in runs if run.work.prompts[0].strip() != usual).items():
            is_only_spacing = all(run.work.prompts[0].split() == usual.split() for run in odd)
            how = "spaced" if is_only_spacing else "worded"
            message = f"The prompt of {task} was {how} differently in {scope.label(arm)}."
            examples = (f"Usually: {usual}", f"In {scope.label(arm)}: {odd[0].work.prompts[0]}")
            yield Fault("note" if is_only_spacing else "blocking", arm, task, len(odd), message, examples=examples)


@check(
    "stale-index",
    "An index was stale",
    "no index was over 24 hours old at preflight",
    "Rebuild the index, then run the tasks again.",
    looks_for="An index that was over 24 hours old when `study preflight` recorded it.",
    counts="indexes",
)
def stale_index(scope: Scope) -> Iterator[Fault]:
    preflights = {arm: preflight for arm, preflight in scope.study.preflights.items() if preflight.indexes}
    if not preflights:
        has_servers = any(arm.servers for arm in scope.study.manifest.arms.values()) and not scope.study.runner
        raise (LacksDataError if has_servers else DoesNotApplyError)("no preflight records an index")
    for arm, preflight in preflights.items():
        if stale := [index for index in preflight.indexes if index.age_hours > _STALE_HOURS]:
            age = duration(max(index.age_hours for index in stale) * 3600)
            message = f"An index{f' of {scope.label(arm)}' if arm else ''} was {age} old at preflight."
            yield Fault("warning", arm, None, len(stale), message, detail=f"See {listed([i.path for i in stale])}.")


def _is_the_model(scope: Scope, run: Run) -> bool:
    """Whether the arm is meant to have this model: it says so, or is named after it."""
    if (declared := scope.study.manifest.arm(run.arm).model) and run.place.is_driven:
        return True
    model, names = server_key(run.setup.model or ""), map(server_key, filter(None, (declared, run.arm)))
    return bool(model) and any(model in name or (len(name) > 3 and name in model) for name in names)


def _is_chosen(scope: Scope, run: Run, *keys: str) -> bool:
    """What an arm sets for itself in `study run` is its treatment."""
    return run.place.is_driven and not scope.study.manifest.arm(run.arm).model_fields_set.isdisjoint(keys)


def _odd_ones(scope: Scope, read: Callable[[Run], str | None]) -> tuple[str, dict[str, list[tuple[Run, str]]]]:
    """The commonest value, the control's if there is a tie, and by arm the runs that had another."""
    values = [(run, value) for run in scope.kept if (value := read(run)) is not None]
    counts = Counter(value for _, value in values)
    controls = {value for run, value in values if run.arm == scope.study.control}
    usual = max(counts, key=lambda value: (counts[value], value in controls), default="")
    return usual, grouped(((run, value) for run, value in values if value != usual), lambda entry: entry[0].arm)


def _built_in_tools(scope: Scope) -> Callable[[Run], str | None]:
    """Tools that an arm is forbidden or denied differ by design, as do those of subagents."""
    study = scope.study
    by_design = {
        entry for name, arm in study.manifest.arms.items() for entry in (*arm.forbid, *study.deny_rules.get(name, ()))
    }
    by_design |= {"Grep", "Glob"} if "native-search" in by_design else set()

    @cache
    def is_by_design(tool: str) -> bool:
        return any(names_tool(entry, tool) for entry in by_design)

    def read(run: Run) -> str | None:
        if (
            run.work.subagent
            or _is_chosen(scope, run, "tools", "allow")
            # With no reply, only the stream lists its tools, and under other names.
            or (run.place.is_driven and not run.figures.requests)
            or not run.setup.cohort
            or not run.setup.cohort.tools
        ):
            return None
        built_in = (
            tool for tool in run.setup.cohort.tools if not server_of(tool) and not tool.startswith(_MCP_HELPERS)
        )
        return "\n".join(["", *sorted(tool for tool in built_in if not is_by_design(tool))])

    return read


def _contrast(trait: str, usual: str, odd: list[str]) -> str:
    if not any("\n" in value for value in (usual, *odd)):
        return f"The {trait} was {listed(sorted(set(odd)))} instead of {usual}."
    usual_tools, odd_sets = set(usual.split()), [set(value.split()) for value in odd]
    extra = sorted({tool for tools in odd_sets for tool in tools - usual_tools})
    lacking = sorted({tool for tools in odd_sets for tool in usual_tools - tools})
    changes = [f"{verb} {listed(tools, 6)}" for verb, tools in (("also had", extra), ("lacked", lacking)) if tools]
    return f"They {' and '.join(changes)}."


def _for_long_writes(runs: list[Run]) -> float | None:
    return (
        sum(
            run.figures.cost_usd - run.doubts.short_cache_usd
            for run in runs
            if run.figures.cost_usd and run.doubts.short_cache_usd
        )
        or None
    )


def _version_at_preflight(scope: Scope, run: Run) -> str | None:
    preflight = scope.study.preflights.get(run.arm)
    return preflight.client_version if preflight else None
