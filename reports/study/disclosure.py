"""The sections that a reader needs to judge or repeat a study: cohort, discards and provenance."""

import hashlib
import json
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterable

from ... import __version__
from ...models.formats import UNKNOWN, counted, duration, listed, whole
from ...models.preflight import Preflight
from ...studies.runs import Run, grouped, server_of
from ..page import Block, Code, CodeBlock, Downloads, Fold, Heading, Items, Paragraph, Table, Text
from ..page_files import csv_download, json_download
from .conduct import describe_runs
from .data import RUN_KEYS, study_data
from .verdicts import shown_comparisons
from .wording import Voice

_SEARCH_TOOLS = ("Grep", "Glob", "Bash", "PowerShell")
# More would not fit in a post.
_MOST_FILES_IN_MARKDOWN = 100
_METHOD = (
    "Repetitions are averaged first, so the task is the unit. "
    "Ratios have t intervals on their logs, and rates have Wilson intervals."
)


def cohort_blocks(voice: Voice) -> list[Block]:
    study, redactor = voice.study, voice.redactor
    traits: dict[str, Callable[[Run], Iterable[str | None] | None]] = {
        "Model": lambda run: [redactor.model(run.model)] if run.model else None,
        "Client": lambda run: [run.client_version] if run.client_version else None,
        "Cache lifetime": lambda run: [duration(s)] if (s := run.cache_lifetime_seconds) else None,
        "Built-in search": lambda run: (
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
        "Commit": lambda run: [redactor.name("commit", _abbreviated(run.commit))] if run.commit else None,
    }
    arms = grouped(study.kept, lambda run: (run.setting, run.arm))
    rows: list[list[str]] = []
    for name, read in traits.items():
        sharing: dict[str, list[tuple[str | None, str]]] = {}
        for key, runs in arms.items():
            sharing.setdefault(_seen(runs, read), []).append(key)
        if set(sharing) != {UNKNOWN}:
            rows += [
                [name * (n == 0), value, _who(voice, its, list(arms))] for n, (value, its) in enumerate(sharing.items())
            ]
    blocks: list[Block] = [Table(["", "Was", "In"], rows, (0, 1, 2))] if rows else []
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
        what = "the whole arm is" if study.manifest.arm(arm).discarded else counted(len(runs), "run is", "runs are")
        blocks += [
            Paragraph([voice.swatch(arm), f": {what} discarded. {reason}"]),
            describe_runs(voice, runs),
        ]
    blocks += [
        Paragraph(f"{voice.label(name)}: the whole arm is discarded, and no run of it was found. {arm.discarded}")
        for name, arm in study.manifest.arms.items()
        if arm.discarded and name not in study.arms
    ]
    return blocks or [Paragraph("The manifest discards no arm and no run.")]


def provenance_blocks(voice: Voice, suffix: str) -> list[Block]:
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
    command = shlex.join(
        ["costreplay", "report", manifest, "-o", f"report{suffix}", *(["--redact"] if is_redacted else [])]
    )
    data = study_data(voice)
    metrics = list(dict.fromkeys(name for run in study.runs for name in run.metrics))
    rows = ([*(run[key] for key in RUN_KEYS), *(run["metrics"].get(name) for name in metrics)] for run in data["runs"])
    notices = (
        [counted(len(study.notices), "notice") + " about the inputs, left out here."] if is_redacted else study.notices
    )
    return [
        *([Paragraph(_METHOD)] if shown_comparisons(voice) else []),
        Table(["Made with", ""], facts, (0, 1)),
        *([Heading("Notices"), Items(notices)] if study.notices else []),
        Paragraph("The HTML form of this report lists each input with its hash.")
        if suffix == ".md" and len(files) > _MOST_FILES_IN_MARKDOWN
        else Fold("Each input, with its hash", [Table(["File", "Bytes", "SHA-256"], files, (0, 2))]),
        Paragraph("The same inputs give this report again, byte for byte:"),
        CodeBlock(command, "sh"),
        Downloads(
            [
                csv_download("Runs", "runs.csv", [*RUN_KEYS, *metrics], rows),
                json_download("All results", "results.json", data),
            ]
        ),
    ]


def _servers_offered(voice: Voice, run: Run) -> list[str] | None:
    if not run.cohort or not run.cohort.tools:
        return None
    servers = set(filter(None, map(server_of, run.cohort.tools)))
    return [voice.server(server) for server in sorted(servers)]


def _seen(runs: list[Run], read: Callable[[Run], Iterable[str | None] | None]) -> str:
    """Each value, with its number of runs where not all had it."""
    known = [list(values) for run in runs if (values := read(run)) is not None]
    counts = Counter(value for values in known for value in values if value)
    groups = [
        listed([value for value in counts if counts[value] == count], 8)
        + f" ({counted(count, 'run')}{' each' * (list(counts.values()).count(count) > 1)})" * (count < len(known))
        for count in sorted(set(counts.values()), reverse=True)
    ]
    return "; ".join(groups) or ("none" if known else UNKNOWN)


def _who(voice: Voice, some: list[tuple[str | None, str]], everyone: list[tuple[str | None, str]]) -> str:
    """Arms by setting, in the fewest words."""
    if some == everyone:
        return "every arm"
    settings = list(dict.fromkeys(setting for setting, _ in some))
    if all(settings) and some == [key for key in everyone if key[0] in settings]:
        return listed([f"“{setting}”" for setting in settings])
    arms = list(dict.fromkeys(arm for _, arm in some))
    if some == [key for key in everyone if key[1] in arms]:
        return listed([voice.label(arm) for arm in arms])
    return listed([f"{voice.label(arm)}{voice.within(setting)}" for setting, arm in some])


def _abbreviated(commit: str) -> str:
    """Git shortens one commit to different lengths as a repository grows."""
    return commit[:7] if re.fullmatch(r"[0-9a-f]{7,64}", commit) else commit


def _preflight_table(voice: Voice, preflight: Preflight) -> Table:
    redactor = voice.redactor
    commit = preflight.commit and redactor.name("commit", preflight.commit)
    entries = {
        "Client": [preflight.client_version or UNKNOWN],
        "Commit": [f"{commit or UNKNOWN}{', with uncommitted changes' if preflight.has_uncommitted_changes else ''}"],
        "Settings": [
            f"{name} = {json.dumps(value) if isinstance(value, int | float) else redactor.text(json.dumps(value))}"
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
