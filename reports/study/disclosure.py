"""The sections that a reader needs to judge or repeat a study: cohort, discards, limits and provenance."""

import hashlib
import json
import shlex
from collections import Counter
from collections.abc import Callable, Iterable

from ... import __version__
from ...models.formats import LIST_PRICE_NOTE, UNKNOWN, counted, duration, listed, whole
from ...models.preflight import Preflight
from ...studies.comparison import ADJUSTED_METRICS
from ...studies.runs import Run, grouped, server_of
from ..page import Block, Code, CodeBlock, Downloads, Fold, Heading, Items, Paragraph, Table, Text
from ..page_files import csv_download, json_download
from .conduct import describe_run
from .data import RUN_KEYS, study_data
from .wording import Voice

_SEARCH_TOOLS = ("Grep", "Glob", "Bash", "PowerShell")


def cohort_blocks(voice: Voice) -> list[Block]:
    study, redactor = voice.study, voice.redactor
    traits: dict[str, Callable[[Run], Iterable[str | None] | None]] = {
        "Model": lambda run: [redactor.model(run.model)] if run.model else None,
        "Client": lambda run: [run.client_version] if run.client_version else None,
        "Cache lifetime": lambda run: [duration(s)] if (s := run.cache_lifetime_seconds) else None,
        "Tools that can search": lambda run: (
            [t for t in _SEARCH_TOOLS if t in run.cohort.tools] if run.cohort and run.cohort.tools else None
        ),
        "MCP servers offered": lambda run: _servers_offered(voice, run),
        "Instructions": lambda run: (
            None
            if not run.cohort or run.cohort.instructions is None
            else [redactor.name("file", p) for p in run.cohort.instructions]
        ),
        "Deny rules": lambda run: (
            [redactor.name("rule", r) for r in study.deny_rules[run.arm]] if run.arm in study.deny_rules else None
        ),
        "Commit": lambda run: [redactor.name("commit", run.commit)] if run.commit else None,
    }
    blocks: list[Block] = []
    for setting, runs in study.by_setting().items():
        arms = grouped(runs, lambda run: run.arm)
        rows = [[name, *(_seen(its, read) for its in arms.values())] for name, read in traits.items()]
        if rows := [row for row in rows if set(row[1:]) != {UNKNOWN}]:
            caption = setting if voice.within(setting) and setting else ""
            blocks.append(Table(["", *map(voice.label, arms)], rows, range(len(arms) + 1), caption=caption))
    for arm, preflight in study.preflights.items():
        blocks += [Heading(f"At preflight{f': {voice.label(arm)}' if arm else ''}"), _preflight_table(voice, preflight)]
    if not study.preflights and any(run.model or run.members for run in study.runs):
        missing: Text = [
            "There is no preflight, so settings and feature flags are unknown; ",
            Code("costreplay study preflight"),
            " records them.",
        ]
        blocks.append(Paragraph(missing, is_aside=True))
    return blocks


def discarded_blocks(voice: Voice) -> list[Block]:
    study = voice.study
    blocks: list[Block] = []
    for (arm, reason), runs in grouped((r for r in study.runs if r.discarded), lambda r: (r.arm, r.discarded)).items():
        what = "The whole arm" if study.manifest.arm(arm).discarded else counted(len(runs), "run")
        blocks += [
            Paragraph([voice.swatch(arm), f". {what}: {reason}"]),
            Items([describe_run(voice, run) for run in runs]),
        ]
    blocks += [
        Paragraph(f"{voice.label(name)}. The whole arm, of which no run was found: {arm.discarded}")
        for name, arm in study.manifest.arms.items()
        if arm.discarded and name not in study.arms
    ]
    return blocks or [Paragraph("The manifest discards no arm and no run.")]


def limit_blocks(voice: Voice) -> list[Block]:
    study, results, runs = voice.study, voice.results, voice.study.kept
    reps = sorted({len(its) for its in grouped(runs, lambda run: (run.setting, run.arm, run.task)).values()}) or [0]
    tasks = sorted({len(study.tasks_of(its)) for its in study.by_setting().values()}) or [0]
    models = sorted({voice.redactor.model(run.model) for run in runs if run.model})
    graded = sum(run.passed is not None for run in runs)
    is_costed = any(run.value(study.metric) is not None for run in runs) and not results.scaling
    how_often = "once" if reps == [1] else f"{_range(reps)} times"
    followed = [f"{voice.label(run.arm)} on {run.task}" for run in runs if len(run.prompts) > 1]
    limits = [
        f"It has {_range(tasks)} {'size' if results.scaling else 'task'}{'' if tasks == [1] else 's'}"
        f"{' a setting' if len(study.by_setting()) > 1 else ''}, each run {how_often} in an arm. "
        "What it shows holds for cases like these, which are not a random sample of anyone's work.",
        reps == [1] and "With one run of each, the noise between runs cannot be told from differences between tasks.",
        models and f"It used only {listed(models, 4)}. Other models may behave differently.",
        is_costed
        and not graded
        and not results.trials
        and "No run is graded, so a cheaper run may simply have done less.",
        0 < graded < len(runs)
        and f"Only {graded} of {len(runs)} runs are graded; the others may not have done their task.",
        any(run.follows_tasks for run in runs)
        and "Tasks shared sessions, so a later one paid for earlier ones' context and may have profited from it. The intervals treat tasks as independent.",
        followed and f"Follow-up prompts count with their task: {listed(followed, 4)}.",
        any(c.metric in ADJUSTED_METRICS for c in results.comparisons)
        and "The costs without pauses and in isolation are computed, not measured. They assume that the agent would have done the same work.",
        study.metric == "token_equiv"
        and "Token equivalents are input + 1.25 × cache writes + 0.1 × cache reads: a convention that leaves out output, not a price.",
        study.metric == "reported_usd" and _reported_limit(voice),
        is_costed
        and all(run.requests is None for run in runs)
        and "The sources hold totals and no requests, so pauses, carried context and a warm cache cannot be seen or taken out.",
        (lines := sum(run.unreadable_lines for run in runs))
        and f"{counted(lines, 'line')} of the runs could not be read. Counts of calls are lower bounds, and the adjusted costs are approximate.",
        study.judges
        and "The scores and verdicts are a model's opinion, given with the answers always in the same order.",
        results.selection and "A hit means that a gold server was called, not that the task was done.",
        any(run.cost_usd is not None or run.reported_usd is not None for run in runs) and LIST_PRICE_NOTE,
    ]
    return [Items([limit for limit in limits if isinstance(limit, str) and limit])]


def provenance_blocks(voice: Voice, output_name: str) -> list[Block]:
    study, is_redacted = voice.study, voice.redactor.is_on
    digest = hashlib.sha256("\n".join(sorted(file.sha256 or "" for file in study.inputs)).encode()).hexdigest()
    facts: list[list[Text]] = [
        ["costreplay", __version__],
        [
            "Prices",
            f"list prices as of {study.prices_as_of}{', with the author’s own' if study.has_own_prices else ''}",
        ],
        ["Rule set", voice.rule_set],
        ["Inputs", [f"{counted(len(study.inputs), 'file')}; SHA-256 of their sorted hashes ", Code(digest[:16])]],
    ]
    files: list[list[Text]] = [
        [
            voice.redactor.name("file", file.path),
            whole(file.byte_count),
            Code(file.sha256) if file.sha256 else "deleted; read from the archive",
        ]
        for file in study.inputs
    ]
    manifest = "study.toml" if is_redacted else study.path.name
    command = shlex.join(["costreplay", "report", manifest, "-o", output_name, *(["--redact"] if is_redacted else [])])
    data = study_data(voice)
    metrics = list(dict.fromkeys(name for run in study.runs for name in run.metrics))
    rows = ([*(run[key] for key in RUN_KEYS), *(run["metrics"].get(name) for name in metrics)] for run in data["runs"])
    notices = (
        [counted(len(study.notices), "notice") + " about the inputs, left out here."] if is_redacted else study.notices
    )
    return [
        Paragraph(
            "Costs are recomputed from each request's tokens. Repetitions are averaged first, so the task is the unit. "
            "The typical ratio has a t interval on the logs of the per-task ratios; rates have Wilson intervals."
            if voice.results.comparisons and any(run.members for run in study.runs)
            else "Repetitions are averaged first, so the task is the unit. Ratios have t intervals on their logs; rates have Wilson intervals."
        ),
        Table(["Made with", ""], facts, (0, 1)),
        *([Heading("Notices"), Items(notices)] if study.notices else []),
        Fold("Each input, with its hash", [Table(["File", "Bytes", "SHA-256"], files, (0, 2))]),
        Paragraph("The same inputs give this report again, byte for byte:"),
        CodeBlock(command, "sh"),
        Downloads(
            [
                csv_download("Runs", "runs.csv", [*RUN_KEYS, *metrics], rows),
                json_download("All results", "results.json", data),
            ]
        ),
    ]


def _reported_limit(voice: Voice) -> str:
    both = [
        (run.reported_usd, run.cost_usd, run.short_cache_usd or 0)
        for run in voice.study.kept
        if run.reported_usd is not None and run.cost_usd is not None
    ]
    reported, recomputed, short = (sum(column) for column in zip(*both, strict=True)) if both else (0, 0, 0)
    if abs(recomputed - reported) <= 0.02 * reported:
        return "The metric is what the client reported."
    cause = (
        " The client priced one-hour cache writes as five-minute ones."
        if abs(short - reported) < 0.2 * abs(recomputed - reported)
        else ""
    )
    return f"The metric is what the client reported: {voice.amount(reported)} in all, where our prices give {voice.amount(recomputed)}.{cause}"


def _servers_offered(voice: Voice, run: Run) -> list[str] | None:
    if not run.cohort or not run.cohort.tools:
        return None
    return [voice.server(server) for server in sorted({s for tool in run.cohort.tools if (s := server_of(tool))})]


def _seen(runs: list[Run], read: Callable[[Run], Iterable[str | None] | None]) -> str:
    """Each value, with its number of runs where not all had it."""
    known = [list(values) for run in runs if (values := read(run)) is not None]
    counts = Counter(value for values in known for value in values if value)
    named = [
        value if count == len(known) else f"{value} ({counted(count, 'run')})" for value, count in counts.most_common()
    ]
    return listed(named, 8) or ("none" if known else UNKNOWN)


def _preflight_table(voice: Voice, preflight: Preflight) -> Table:
    redactor = voice.redactor
    commit = preflight.commit and redactor.name("commit", preflight.commit)
    entries = {
        "Client": [preflight.client_version or UNKNOWN],
        "Commit": [f"{commit or UNKNOWN}{', with uncommitted changes' if preflight.has_uncommitted_changes else ''}"],
        "Settings": [
            f"{name} = {redactor.text(json.dumps(value)) if isinstance(value, str) else json.dumps(value)}"
            for name, value in preflight.settings.items()
        ],
        "Feature flags": [f"{name} = {json.dumps(value)}" for name, value in preflight.feature_flags.items()],
        "Deny rules": [redactor.name("rule", rule) for rule in preflight.deny_rules],
        "MCP servers": [voice.server(server) for server in preflight.mcp_servers],
        "Instructions": [redactor.name("file", file.path) for file in preflight.instructions],
        "Index age": [
            f"{redactor.name('file', index.path)}: {duration(index.age_hours * 3600)}" for index in preflight.indexes
        ],
    }
    return Table(["Recorded", ""], [[name, ", ".join(values) or "none"] for name, values in entries.items()], (0, 1))


def _range(counts: list[int]) -> str:
    return f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
