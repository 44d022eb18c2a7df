"""The sections that a reader needs to judge or repeat a study: versions, discards and provenance."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable

from ... import __version__
from ...models.commands import command_line
from ...models.formats import UNKNOWN, counted, duration, listed, whole
from ...models.preflight import Preflight
from ...studies.runs import Run, grouped, server_of
from ..page.blocks import Block, Code, CodeBlock, Fold, Heading, Items, Paragraph, Table, Text
from .behaviour import describe_runs
from .wording import Voice

_SEARCH_TOOLS = ("Grep", "Glob", "Bash", "PowerShell")
# More would not fit in a post.
_MOST_FILES_IN_MARKDOWN = 100


def cohort_blocks(voice: Voice) -> list[Block]:
    study = voice.study
    traits: dict[str, Callable[[Run], Iterable[str | None] | None]] = {
        "Model": lambda run: [run.setup.model] if run.setup.model else None,
        "Client version": lambda run: [run.setup.client_version] if run.setup.client_version else None,
        "Cache lifetime": lambda run: [duration(s)] if (s := run.setup.cache_lifetime_seconds) else None,
        "Built-in search": lambda run: (
            [t for t in _SEARCH_TOOLS if t in run.setup.cohort.tools]
            if run.setup.cohort and run.setup.cohort.tools
            else None
        ),
        "MCP servers offered": _servers_offered,
        "Instructions": lambda run: (
            None
            if not run.setup.cohort or run.setup.cohort.instructions is None
            else list(run.setup.cohort.instructions)
        ),
        "Deny rules": lambda run: study.deny_rules.get(run.arm),
        "Commit": lambda run: [run.setup.commit] if run.setup.commit else None,
    }
    arms = grouped(study.kept, lambda run: (run.setting, run.arm))
    sizes = (Counter(setting for setting, _ in arms), Counter(arm for _, arm in arms))
    rows: list[list[str]] = []
    for name, read in traits.items():
        sharing: dict[str, list[tuple[str | None, str]]] = {}
        for key, runs in arms.items():
            sharing.setdefault(_seen(runs, read), []).append(key)
        if set(sharing) != {UNKNOWN}:
            rows += [
                [name * (n == 0), value, _who(voice, its, *sizes)] for n, (value, its) in enumerate(sharing.items())
            ]
    blocks: list[Block] = [Table(["Version or setting", "Value", "Arms"], rows, (0, 1, 2))] if rows else []
    for arm, preflight in study.preflights.items():
        blocks += [
            Heading(f"Recorded before the runs{f': {voice.label(arm)}' if arm else ''}"),
            _preflight_table(preflight),
        ]
    if not study.preflights and any(run.setup.model or run.place.members for run in study.runs):
        missing: Text = [
            "Settings and feature flags were not recorded before the runs; ",
            Code("costreplay study preflight"),
            " records them.",
        ]
        blocks.append(Paragraph(missing, is_aside=True))
    return blocks


def discarded_blocks(voice: Voice) -> list[Block]:
    study = voice.study
    blocks: list[Block] = []
    for (arm, reason), runs in grouped(
        (r for r in study.runs if r.outcome.discarded), lambda r: (r.arm, r.outcome.discarded)
    ).items():
        what = "the whole arm is" if study.manifest.arm(arm).discarded else counted(len(runs), "run is", "runs are")
        blocks += [
            Paragraph([voice.swatch(arm), f": {what} discarded. {reason}"]),
            describe_runs(voice, runs),
        ]
    found = set(study.arms)
    blocks += [
        Paragraph(f"{voice.label(name)}: the whole arm is discarded, and no run of it was found. {arm.discarded}")
        for name, arm in study.manifest.arms.items()
        if arm.discarded and name not in found
    ]
    return blocks or [Paragraph("The manifest discards no arm and no run.")]


def provenance_blocks(voice: Voice, suffix: str, is_redacted: bool) -> list[Block]:
    study = voice.study
    digest = hashlib.sha256("\n".join(sorted(file.sha256 or "" for file in study.inputs)).encode()).hexdigest()
    facts: list[list[Text]] = [
        ["costreplay", __version__],
        [
            "Prices",
            f"{'the author’s own, over those' if study.has_own_prices else 'list prices'} as of {study.prices_as_of}",
        ],
        ["Rule set", voice.study.rule_set],
        ["Inputs", [f"{counted(len(study.inputs), 'file')}; SHA-256 of their sorted hashes ", Code(digest[:16])]],
    ]
    files: list[list[Text]] = [
        [
            file.path,
            whole(file.byte_count),
            Code(file.sha256) if file.sha256 else "deleted; read from the archive",
        ]
        for file in study.inputs
    ]
    manifest = "study.toml" if is_redacted else study.path.name
    command = command_line("costreplay", "report", manifest, "-o", f"report{suffix}", *["--redact"] * is_redacted)
    notices = (
        [counted(len(study.notices), "notice") + " about the inputs, left out here."] if is_redacted else study.notices
    )
    return [
        Table(["Made with", ""], facts, (0, 1)),
        *([Heading("Notices"), Items(notices)] if study.notices else []),
        Paragraph("The HTML form of this report lists each input with its hash.")
        if suffix == ".md" and len(files) > _MOST_FILES_IN_MARKDOWN
        else Fold("Each input, with its hash", [Table(["File", "Bytes", "SHA-256"], files, (0, 2))]),
        Paragraph(f"The same inputs{_from_the_store(voice)} give this report again, byte for byte:"),
        CodeBlock(command, "sh"),
    ]


def _from_the_store(voice: Voice) -> str:
    """What a reader would need beside the study's folder."""
    study = voice.study
    needs = {
        "own prices": study.has_own_prices,
        "archived transcripts": any(run.place.is_archived for run in study.runs),
        "recorded snapshots": any(s.kind == "snapshots" and not s.path for s in study.manifest.sources),
    }
    names = [name for name, is_needed in needs.items() if is_needed]
    return f", with the {listed(names)} of the author's store," if names else ""


def _servers_offered(run: Run) -> list[str] | None:
    if not run.setup.cohort or not run.setup.cohort.tools:
        return None
    return sorted(set(filter(None, map(server_of, run.setup.cohort.tools))))


def _seen(runs: list[Run], read: Callable[[Run], Iterable[str | None] | None]) -> str:
    """Each value, with its number of runs where not all had it."""
    known = [list(values) for run in runs if (values := read(run)) is not None]
    counts = Counter(value for values in known for value in values if value)
    groups = [
        listed(values, 8) + f" ({counted(count, 'run')}{' each' * (len(values) > 1)})" * (count < len(known))
        for count, values in sorted(grouped(counts, counts.__getitem__).items(), reverse=True)
    ]
    return "; ".join(groups) or ("none" if known else UNKNOWN)


def _who(
    voice: Voice, some: list[tuple[str | None, str]], by_setting: Counter[str | None], by_arm: Counter[str]
) -> str:
    """Arms by setting, in the fewest words. The counters say how many of them there are in all."""
    if len(some) == by_setting.total():
        return "every arm"
    settings = list(dict.fromkeys(setting for setting, _ in some))
    if all(settings) and len(some) == sum(by_setting[setting] for setting in settings):
        return listed([f"“{setting}”" for setting in settings])
    arms = list(dict.fromkeys(arm for _, arm in some))
    if len(some) == sum(by_arm[arm] for arm in arms):
        return listed([voice.label(arm) for arm in arms])
    return listed([f"{voice.label(arm)}{voice.within(setting)}" for setting, arm in some])


def _preflight_table(preflight: Preflight) -> Table:
    commit = preflight.commit
    entries = {
        "Client version": [preflight.client_version or UNKNOWN],
        "Commit": [f"{commit or UNKNOWN}{', with uncommitted changes' if preflight.has_uncommitted_changes else ''}"],
        "Settings": [f"{name} = {json.dumps(value)}" for name, value in preflight.settings.items()],
        "In effect": [f"{name} = {json.dumps(value)}" for name, value in preflight.effective.items()],
        "Feature flags": [f"{name} = {json.dumps(value)}" for name, value in preflight.feature_flags.items()],
        "Deny rules": preflight.deny_rules,
        "MCP servers": preflight.mcp_servers,
        "Instructions": [file.path for file in preflight.instructions],
        "Index age": [f"{index.path}: {duration(index.age_hours * 3600)}" for index in preflight.indexes],
    }
    return Table(["Recorded", ""], [[name, ", ".join(values) or "none"] for name, values in entries.items()], (0, 1))
