"""The section of results by task: what each cost in each arm, and what the gap between two arms is made of."""

import math
from itertools import accumulate
from statistics import fmean

from ...models.formats import UNKNOWN, counted, percent, times, usd
from ...studies.runs import Run, grouped, is_sparse
from ...studies.statistics.comparison import Comparison
from ...studies.statistics.estimates import Estimate
from ...studies.statistics.gap import CIRCUMSTANCES, Gap
from ..page.blocks import (
    Block,
    Chart,
    Fold,
    Heading,
    Muted,
    Strong,
    Swatch,
    Table,
    Text,
    series_colour,
)
from .forest import forest, forest_row
from .verdicts import shown_comparisons
from .wording import BASES, Voice, grades, relative

_MOST_TASKS_DRAWN = 40
# A chart takes far longer than its table, and nobody opens hundreds.
_MOST_COMPARISONS_DRAWN = 20
_MOST_WORK_PARTS = 6
_LESS, _MORE = series_colour(2), series_colour(5)
_PART_NAMES = {
    "pauses": "Pauses",
    "carried": "Earlier tasks' context",
    "opening": "A warm cache at the start",
    "rebuilds": "Other cache rebuilds",
    "prefix-tax": "Loading its tools",
    "prefix": "Work: number of requests",
    "unrecorded": "Work: not in transcripts",
    "input_tokens": "Uncached input",
    "cache_write_tokens": "Cache writes × 1.25",
    "cache_read_tokens": "Cache reads × 0.1",
}


def task_blocks(voice: Voice) -> list[Block]:
    study = voice.study
    blocks: list[Block] = []
    compared = grouped(voice.results.main_comparisons, lambda comparison: comparison.setting)
    drawn = set(map(id, voice.results.main_comparisons[:_MOST_COMPARISONS_DRAWN]))
    for setting, runs in study.by_setting().items():
        if (table := main_table(voice, runs)) is None:
            continue
        blocks += [*([Heading(setting)] if voice.within(setting) and setting else []), table]
        others = [
            m for m in (*BASES, "cost_usd", "reported_usd") if m != study.metric and _differs(runs, m, study.metric)
        ]
        blocks += [
            Fold(f"The same for {voice.noun_beside(metric)}", [task_table(voice, runs, metric)]) for metric in others
        ]
        for comparison in (comparison for comparison in compared.get(setting, ()) if comparison.pairs):
            is_first = comparison is voice.results.main_comparisons[0]
            summary: Text = [voice.swatch(comparison.arm), f" vs {voice.label(comparison.against)}, task by task"]
            ratio = relative(comparison.total_ratio, comparison.metric)
            parts = _comparison_blocks(voice, comparison)
            if id(comparison) not in drawn:
                parts = [part.table if isinstance(part, Chart) and part.table else part for part in parts]
            blocks.append(Fold(summary, parts, ratio, is_open=is_first))
    if kinds := kinds_table(voice, shown_comparisons(voice)):
        blocks += [Heading("By kind of task"), kinds]
    return blocks + outside_blocks(voice)


def main_table(voice: Voice, runs: list[Run]) -> Table | None:
    if voice.study.is_by_size:
        return None
    if any(run.value(voice.study.metric) is not None for run in runs):
        return task_table(voice, runs, voice.study.metric)
    return None if voice.results.selection else _grades_table(voice, runs)


def task_table(voice: Voice, runs: list[Run], metric: str) -> Table:
    arms = list(grouped(runs, lambda run: run.arm))
    cells = grouped(runs, lambda run: (run.arm, run.task))
    means = {
        key: fmean(values)
        for key, its in cells.items()
        if (values := [v for r in its if (v := r.value(metric)) is not None])
    }
    tasks = voice.study.tasks_of(runs)
    is_repeated = len(cells) < len(runs)
    notes = [f"{voice.noun_beside(metric).capitalize()}, {'as the mean of the runs' if is_repeated else 'run by run'}."]
    notes += ["✗ counts failed runs."] if any(run.outcome.passed is False for run in runs) else []
    notes += ["≥ means at least."] if any(_is_short(run, metric) for run in runs) else []
    notes += (
        ["Each is a difference of two snapshots, exact to a cent."]
        if metric == "reported_usd" and any(run.doubts.reported_precision_usd for run in runs)
        else []
    )
    if is_sparse(len(tasks), len(arms), len(cells)):
        lines = [
            [task, voice.label(arm), _cell(voice, its, means.get((arm, task)), metric)]
            for (arm, task), its in cells.items()
        ]
        return Table(["Task", "Arm", voice.noun_beside(metric).capitalize()], lines, (0, 1), footnote=" ".join(notes))
    rows: list[list[Text]] = [
        [task, *(_cell(voice, cells.get((arm, task), []), means.get((arm, task)), metric) for arm in arms)]
        for task in tasks
    ]
    common = [task for task in tasks if all((arm, task) in means for arm in arms)]
    total = [voice.amount(math.fsum(means[arm, task] for task in common), metric) for arm in arms]
    label = "All tasks" if common == tasks else f"{counted(len(common), 'shared task')}"
    return Table(
        ["Task", *map(voice.label, arms)], rows, total=[label, *total] if common else None, footnote=" ".join(notes)
    )


def _grades_table(voice: Voice, runs: list[Run]) -> Table | None:
    """For runs that have grades and no figures."""
    cells = grouped((run for run in runs if run.grade is not None), lambda run: (run.arm, run.task))
    arms, tasks = list(grouped(cells, lambda cell: cell[0])), voice.study.tasks_of(runs)
    if not cells or is_sparse(len(tasks), len(arms), len(cells)):
        return None
    means = {cell: percent(fmean(run.grade or 0 for run in its)) for cell, its in cells.items()}
    rows = [[task, *(means.get((arm, task), UNKNOWN) for arm in arms)] for task in tasks]
    return Table(
        ["Task", *map(voice.label, arms)], rows, footnote="The share of runs that passed, or their mean score."
    )


def kinds_table(voice: Voice, comparisons: list[Comparison]) -> Table | None:
    rows: list[list[Text]] = [
        [
            f"{kind}: {voice.pair(comparison)}" if len(comparisons) > 1 else kind,
            str(own.tasks or len(own.quality.tasks if own.quality else ())),
            relative(own.total_ratio, own.metric),
            f"{own.cheaper_on} of {own.tasks}",
            grades(own.quality) if own.quality else "not graded",
        ]
        for comparison in comparisons
        for kind, own in comparison.by_kind.items()
    ]
    headers = ["Kind of task", "Tasks", "Difference", "Tasks where lower", "The work"]
    footnote = "These prove nothing: among several kinds, one can stand out by chance."
    return Table(headers, rows, (0, 4), footnote=footnote, is_stacked=True) if rows else None


def gap_parts(gap: Gap) -> list[tuple[str, float]]:
    """The circumstances, then the largest parts of the work, then the rest of it as one."""
    parts = gap.parts
    work = [name for name in parts if name not in CIRCUMSTANCES]
    folded = work[_MOST_WORK_PARTS:] if len(work) > _MOST_WORK_PARTS + 1 else []
    named = [(_PART_NAMES.get(name, f"Work: {name}"), amount) for name, amount in parts.items() if name not in folded]
    return named + ([("Work: the rest", sum(parts[name] for name in folded))] if folded else [])


def outside_blocks(voice: Voice) -> list[Block]:
    outside = voice.study.outside
    if not outside:
        return []
    rows: list[list[Text]] = []
    for arms, entries in grouped(outside, lambda entry: entry.arms).items():
        prompts, costs = sum(entry.prompts for entry in entries), [entry.cost_usd for entry in entries]
        what = counted(prompts, "prompt") if prompts else "the parent session" if voice.results.trials else "no prompt"
        rows.append(
            [", ".join(map(voice.label, arms)), what, usd(None if None in costs else sum(filter(None, costs)), 3)]
        )
    footnote = "Spent in the same sessions, but part of no run and no comparison."
    return [
        Heading("Spend outside any task"),
        Table(["In the sessions of", "Spent on", "Cost"], rows, (0, 1), footnote=footnote),
    ]


def _comparison_blocks(voice: Voice, comparison: Comparison) -> list[Block]:
    colour = voice.colour(comparison.arm)
    rows: list[list[Text]] = [
        [
            pair.task,
            voice.amount(pair.value),
            voice.amount(pair.against),
            times(math.exp(pair.log_ratio)) if pair.log_ratio is not None else "none",
            voice.change(pair.value - pair.against),
        ]
        for pair in comparison.pairs
    ]
    table = Table(["Task", voice.label(comparison.arm), voice.label(comparison.against), "Ratio", "Difference"], rows)
    points = [
        forest_row(pair.task, Estimate(math.exp(pair.log_ratio)), colour, is_summary=False)
        for pair in comparison.pairs
        if pair.log_ratio is not None
    ]
    blocks: list[Block] = []
    if comparison.ratio and len(points) <= _MOST_TASKS_DRAWN:
        test = comparison.tests.get(comparison.scope)
        total = test.ratio if test else Estimate(comparison.total_ratio or 1)
        caption = f"Left of the line, {voice.label(comparison.arm)} took less. The bar is the range (95% interval)."
        blocks.append(forest("Ratio by task", [*points, forest_row("All tasks", total, colour)], table, caption))
    elif rows:
        blocks.append(table)
    gap = voice.results.gap_of(comparison)
    return [*blocks, _waterfall(voice, gap)] if gap and gap.parts else blocks


def _waterfall(voice: Voice, gap: Gap) -> Chart:
    steps: list[dict[str, object]] = []
    level = 0.0
    for name, amount in gap_parts(gap):
        steps.append(_step(voice, gap, name, level, level + amount, _MORE if amount > 0 else _LESS))
        level += amount
    steps.append(_step(voice, gap, "The difference", 0, level, series_colour(None)))
    totals = f"{voice.amount(gap.total, gap.metric)} against {voice.amount(gap.against_total, gap.metric)}"
    noun = voice.noun_beside(gap.metric).capitalize()
    about = f"{noun} for one run of each of {counted(gap.tasks, 'task')}: {totals}."
    if gap.metric == "cost_usd":
        about += (
            " “Loading its tools” is what the arm paid for starting with a larger context. "
            "“Work” is shared out by what filled the context, and priced as if each task had run alone."
        )
    rows = [[name, voice.change(amount, gap.metric)] for name, amount in gap_parts(gap)]
    total = [f"{voice.label(gap.arm)} minus {voice.label(gap.against)}", voice.change(level, gap.metric)]
    table = Table(["Part of the difference", noun], rows, total=total, footnote=about)
    levels = list(accumulate((amount for _, amount in gap_parts(gap)), initial=0.0))
    params = {"is_money": gap.metric == "cost_usd", "low": min(levels), "high": max(levels)}
    legend = [
        Swatch(f"{voice.label(gap.arm)} took {word}", colour) for word, colour in (("less", _LESS), ("more", _MORE))
    ]
    caption = about
    return Chart("study_waterfall", "Where the difference comes from", {"steps": steps}, table, legend, caption, params)


def _step(voice: Voice, gap: Gap, name: str, start: float, end: float, colour: str) -> dict[str, object]:
    text = voice.change(end - start, gap.metric)
    return {
        "name": name,
        "start": start,
        "end": end,
        "right": max(start, end),
        "text": text,
        "colour": colour,
        "about": f"{name}: {text}",
    }


def _cell(voice: Voice, runs: list[Run], mean: float | None, metric: str) -> Text:
    if not runs:
        return Muted("not run")
    failed = sum(run.outcome.passed is False for run in runs)
    mark = "" if not failed else "✗ " if len(runs) == 1 else f"✗{failed} "
    amount = (
        UNKNOWN
        if mean is None
        else f"{'≥' if any(_is_short(run, metric) for run in runs) else ''}{voice.amount(mean, metric)}"
    )
    return [Strong(mark), amount] if mark else amount


def _is_short(run: Run, metric: str) -> bool:
    return (
        run.doubts.is_counter_reset
        if metric == "reported_usd"
        else run.doubts.is_lower_bound and metric.endswith("_usd")
    )


def _differs(runs: list[Run], metric: str, main: str) -> bool:
    base = "cost_usd" if metric == "paced_usd" else main
    return any(run.value(metric) is not None and run.value(metric) != run.value(base) for run in runs)
