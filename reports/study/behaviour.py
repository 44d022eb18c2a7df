"""The sections on how the arms behaved: their tools, their pacing, and where they went wrong."""

from collections import Counter
from dataclasses import replace

from ...models.formats import counted, duration, listed, one_line, percent, usd
from ...models.rules import base_of
from ...studies.runs import Call, Run, grouped, is_sparse
from ..page.blocks import INDENT, Block, Chart, Fold, Heading, Items, Link, Paragraph, Swatch, Table, Text
from ..page.privacy import is_shown
from .wording import Voice

_EXCERPT = 200
_MOST_RUNS_OPEN = 8
# On one clock, arms that ran further apart than this many times their length would be slivers.
_WIDEST_SPREAD = 10
_OF_CONDUCT = ("leak", "server-unused", "server-unavailable", "idle-rebuild", "parse-failure", "self-report")


def tool_blocks(voice: Voice) -> list[Block]:
    arms = _by_arm([run for run in voice.study.kept if run.work.calls is not None])
    if not any(run.work.calls for runs in arms.values() for run in runs) or voice.results.selection:
        return []
    counts = {
        key: Counter(row for r in runs for c in r.work.calls or () if not c.was_stopped for row in _rows_of(c))
        for key, runs in arms.items()
    }
    blocks: list[Block] = []
    for setting, keys in grouped(arms, lambda key: key[0]).items():
        footnote = (
            "Calls that were made, by bucket or MCP server; those known to be denied or unavailable are left out."
        )
        if unreadable := sum(run.doubts.unreadable_lines for key in keys for run in arms[key]):
            footnote += (
                f" {counted(unreadable, 'line')} of the runs could not be read, so the true counts may be higher."
            )
        caption = setting if voice.within(setting) and setting else ""
        table = _calls_table([(voice.label(arm), counts[setting, arm]) for _, arm in keys])
        blocks.append(replace(table, caption=caption, footnote=footnote))
    return blocks + _adoption(voice) + _compliance(voice)


def adoption_table(voice: Voice) -> Table | None:
    rows: list[list[Text]] = [
        [
            [voice.swatch(arm.arm), voice.within(arm.setting)],
            ", ".join(voice.study.manifest.arm(arm.arm).servers),
            f"{arm.called_server}/{arm.with_calls}",
            percent(arm.called_server / arm.with_calls),
        ]
        for arm in voice.results.arms
        if arm.called_server is not None
    ]
    return Table(["Arm", "Server", "Runs that called it", "Share of runs"], rows, (0, 1)) if rows else None


def pacing_blocks(voice: Voice) -> list[Block]:
    arms = _by_arm([run for run in voice.study.kept if run.pacing.cache_state or run.pacing.started_at])
    if not arms:
        return []
    rows: list[list[Text]] = []
    for (setting, arm), runs in arms.items():
        states = Counter(run.pacing.cache_state for run in runs if run.pacing.cache_state)
        pauses = [seconds for run in runs for seconds in run.pacing.pauses]
        paused = [run.figures.shares for run in runs if run.pacing.pauses]
        rebuilds = None if None in paused else sum((shares or {}).get("pauses", 0) for shares in paused)
        is_timed = any(run.pacing.is_timed for run in runs)
        rows.append(
            [
                [voice.swatch(arm), voice.within(setting)],
                ", ".join(f"{count} {state}" for state, count in states.most_common()) or "unknown",
                f"{sum(run.pacing.follows_tasks for run in runs)} of {len(runs)}" if states else "unknown",
                str(len(pauses)) if is_timed else "unknown",
                usd(rebuilds, 3) if is_timed else "unknown",
            ]
        )
    footnote = (
        "The first run of a session is cold if it read nothing from the cache, and shared if another session had "
        "cached its opening context. Later runs are warm, or expired if they began with a cache miss."
    )
    headers = ["Arm", "Cache at the start", "Runs after another task", "Misses from pauses", "Cost of pauses"]
    has_requests = any(run.pacing.cache_state for runs in arms.values() for run in runs)
    return [*_timeline(voice, arms), *([Table(headers, rows, (0, 1), footnote=footnote)] if has_requests else [])]


def failure_blocks(voice: Voice) -> list[Block]:
    study = voice.study
    findings = [finding for finding in voice.results.audit.findings if finding.check.name in _OF_CONDUCT]
    if not findings and not any(
        run.outcome.passed is not None or run.outcome.ending or run.outcome.note for run in study.runs
    ):
        return []
    is_brief = sum(map(_went_wrong, study.kept)) <= _MOST_RUNS_OPEN
    blocks: list[Block] = []
    if not any(run.outcome.passed is not None for run in study.kept):
        blocks.append(Paragraph("No run is graded, so a wrong answer would not show here."))
    found = grouped(findings, lambda finding: finding.fault.arm)
    for arm, all_runs in grouped(study.kept, lambda run: run.arm).items():
        for setting, runs in grouped(all_runs, lambda run: run.setting).items():
            title: Text = [voice.swatch(arm), f"{voice.within(setting)} {_summary(runs)}."]
            if wrong := list(filter(_went_wrong, runs)):
                blocks.append(Fold(title, [describe_runs(voice, wrong)], is_open=is_brief))
            elif any(run.outcome.passed for run in runs):
                blocks.append(Paragraph(title))
        if checks := dict.fromkeys(finding.check for finding in found.get(arm, ())):
            links = [part for check in checks for part in (" ", Link(f"{check.title}.", check.name))]
            blocks.append(Paragraph([f"In the audit of {voice.label(arm)}:", *links], is_aside=True))
    return blocks


def describe_runs(voice: Voice, runs: list[Run]) -> Items:
    return Items([_describe_run(voice, run, voice.repeats[run.setting, run.arm, run.task]) for run in runs])


def _rows_of(call: Call) -> list[tuple[str, str]]:
    """A call counts in the row of its bucket or server, and again in that of its split."""
    base = base_of(call.bucket)
    name = f"mcp:{call.server}" if call.server and base == "mcp" else base
    return [(name, ""), *[(name, call.bucket)] * (call.bucket != base)]


def _calls_table(arms: list[tuple[str, Counter[tuple[str, str]]]]) -> Table:
    everything = Counter[tuple[str, str]]()
    for _, counts in arms:
        everything.update(counts)
    if is_sparse(len(everything), len(arms), sum(len(counts) for _, counts in arms)):
        lines = [[arm, _row_name(*row), f"{counts[row]:,}"] for arm, counts in arms for row in _in_order(counts)]
        return Table(["Arm", "Called", "Calls"], lines, (0, 1))
    rows = [[_row_name(*row), *(f"{counts[row]:,}" for _, counts in arms)] for row in _in_order(everything)]
    total = ["All", *(f"{sum(n for (_, split), n in counts.items() if not split):,}" for _, counts in arms)]
    return Table(["Calls", *(arm for arm, _ in arms)], rows, total=total)


def _in_order(counts: Counter[tuple[str, str]]) -> list[tuple[str, str]]:
    return sorted(counts, key=lambda row: (-counts[row[0], ""], row))


def _row_name(name: str, split: str) -> str:
    return f"{INDENT}{split}" if split else name


def _went_wrong(run: Run) -> bool:
    return run.outcome.passed is False or bool(run.outcome.ending or run.outcome.note)


def _summary(runs: list[Run]) -> str:
    graded = [run for run in runs if run.outcome.passed is not None]
    passed, stopped = sum(bool(run.outcome.passed) for run in graded), sum(bool(run.outcome.ending) for run in runs)
    facts = [f"passed {passed} of {counted(len(graded), 'graded run')}"] if graded else []
    facts += [f"had {counted(stopped, 'run')} cut short"] if stopped else []
    return " and ".join(facts) or "has notes from the author"


def _describe_run(voice: Voice, run: Run, reps: int) -> str:
    facts = [
        {True: "passed", False: "failed", None: ""}[run.outcome.passed],
        f"cut short ({run.outcome.ending})" if run.outcome.ending else "",
        f"{voice.noun} {voice.amount(value)}" if (value := run.value(voice.study.metric)) is not None else "",
    ]
    sentences = [
        f"{run.task}{f', repeat {run.rep}' if reps > 1 else ''}: {', '.join(filter(None, facts)) or 'no figures'}."
    ]
    if not all(map(is_shown, run.outcome.missing_from_answer)):
        sentences.append(f"Its answer lacks {counted(len(run.outcome.missing_from_answer), 'expected string')}.")
    elif run.outcome.missing_from_answer:
        sentences.append(f"Its answer lacks {listed(list(run.outcome.missing_from_answer))}.")
    if run.outcome.passed is False:
        answer, origin = run.outcome.answer, run.place.origin
        sentences += [f"It said: “{one_line(answer, _EXCERPT)}”"] if answer and is_shown(answer) else []
        sentences += [f"See {origin}."] if origin and is_shown(origin) else []
    return " ".join([*sentences, run.outcome.note or ""]).strip()


def _adoption(voice: Voice) -> list[Block]:
    table = adoption_table(voice)
    return [Heading("Was the server used?"), table] if table else []


def _compliance(voice: Voice) -> list[Block]:
    study = voice.study
    if "leak" in voice.results.audit.skipped:
        return []
    rows: list[list[Text]] = []
    for (setting, arm), runs in _by_arm([run for run in study.kept if study.manifest.arm(run.arm).forbid]).items():
        calls = study.forbidden_in(runs)
        made = [call for call in calls if call.has_run]
        clean = len(runs) - len({call.run for call in made})
        forbid = ", ".join(study.manifest.arm(arm).forbid)
        rows.append(
            [
                [voice.swatch(arm), voice.within(setting)],
                forbid,
                str(len(made)),
                str(len(calls) - len(made)),
                f"{clean}/{len(runs)}",
            ]
        )
    headers = ["Arm", "Forbidden", "Calls that ran", "Calls that were stopped", "Runs in which none ran"]
    return [Heading("Did forbidden calls run?"), Table(headers, rows, (0, 1))] if rows else []


def _timeline(voice: Voice, arms: dict[tuple[str | None, str], list[Run]]) -> list[Block]:
    starts = {
        key: times
        for key, runs in arms.items()
        if (times := [run.pacing.started_at for run in runs if run.pacing.started_at])
    }
    if not starts:
        return [Paragraph("The runs record no times, so there is no timeline, and a pause would not show.")]
    first, last = min(map(min, starts.values())), max(map(max, starts.values()))
    longest = max((max(times) - min(times)).total_seconds() for times in starts.values())
    longest += max(run.figures.wall_ms or 0 for runs in arms.values() for run in runs) / 1000
    is_one_clock = (last - first).total_seconds() <= _WIDEST_SPREAD * longest
    reach = max((last - first).total_seconds(), longest) if is_one_clock else longest
    unit, seconds = ("Seconds", 1) if reach < 120 else ("Minutes", 60) if reach < 18_000 else ("Hours", 3600)
    origins = {key: first if is_one_clock else min(times) for key, times in starts.items()}
    bars = [
        _bar(voice, run, (run.pacing.started_at - origin).total_seconds(), seconds)
        for key, origin in origins.items()
        for run in arms[key]
        if run.pacing.started_at
    ]
    has_expired = any(bar["expired"] for bar in bars)
    return [
        Chart(
            "study_timeline",
            "When each run took place",
            {"runs": bars},
            legend=[Swatch("a run whose cache expired in a pause", "var(--text)", "▼")] if has_expired else [],
            caption="Each bar is a run.",
            params={"clock": f"{unit} since the {'study' if is_one_clock else 'arm'}'s first run"},
        )
    ]


def _bar(voice: Voice, run: Run, start_seconds: float, unit_seconds: int) -> dict[str, object]:
    paused = f", after a pause of {duration(max(run.pacing.pauses))}" if run.pacing.pauses else ""
    return {
        "arm": f"{voice.label(run.arm)}{voice.within(run.setting)}",
        "start": start_seconds / unit_seconds,
        "end": (start_seconds + (run.figures.wall_ms or 0) / 1000) / unit_seconds,
        "colour": voice.colour(run.arm),
        "expired": run.task if run.pacing.pauses else None,
        "about": f"{run.task}: {run.pacing.cache_state or 'cache unknown'}{paused}",
    }


def _by_arm(runs: list[Run]) -> dict[tuple[str | None, str], list[Run]]:
    return grouped(runs, lambda run: (run.setting, run.arm))
